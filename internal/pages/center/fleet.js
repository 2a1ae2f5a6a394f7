// Every station's health, worst first, and where they are.
import { attempt, badge, card, empty, fill, h, notice, repeat, table } from "../shared/dom.js";
import { ago, count, duration, none } from "../shared/format.js";
import { t } from "../shared/language.js";
import { problemTitle } from "../shared/problems.js";
import { lines, now } from "./api.js";
import { nameOf } from "./catalogue.js";
import { configBadge, grades, healthBadge } from "./health.js";
import { PositionPlot } from "./positions.js";
import { linkTo, linkWith } from "./route.js";

/** @typedef {import("./catalogue.js").Health} Health */

const refreshMillis = 5000;

/** @type {import("../shared/dom.js").Column<Health>[]} */
const columns = [
  { title: t("Station", "站点"), cell: (s) => [h("a", { href: linkTo("station", { station: s.station }) }, nameOf(s)), h("div", { className: "soft" }, s.labels.join(", "))] },
  { title: t("Health", "状态"), cell: (s) => [healthBadge(s), h("div", { className: "soft" }, [...new Set(s.problems.map(problemTitle))].join(t(", ", "，")))] },
  { title: t("Last seen", "最近联系"), className: "nowrap", cell: (s) => ago(s.last_seen, now()) },
  { title: t("Queued", "队列"), className: "number wide", cell: (s) => (s.report ? count(s.report.queue.queued) : none) },
  { title: t("Queue lasts", "可缓存"), className: "number wide", cell: (s) => (s.full_in_s === undefined ? none : duration(s.full_in_s)) },
  { title: t("Lost", "丢失"), className: "number wide", cell: ({ report }) => (report?.queue.dropped ? badge("warning", count(report.queue.dropped)) : report ? 0 : none) },
  { title: t("Configuration", "配置"), className: "wide", cell: (s) => configBadge(s.config.state) },
  { title: t("Version", "版本"), className: "wide soft nowrap", cell: (s) => s.report?.version ?? none },
];

/** @param {import("./route.js").Visit} visit @returns {Promise<import("./route.js").View>} */
export async function fleetView({ parameters, signal }) {
  const [trouble, tiles, list, plot] = [h("div", { className: "stack" }), h("div", { className: "tiles" }), h("div"), new PositionPlot()];
  const search = h("input", { name: "search", type: "search", placeholder: t("Id, name or label", "编号、名称或标签"), "aria-label": t("Search", "搜索"), value: parameters.get("search") ?? "" });
  /** @type {Health[]} */
  let fleet = await lines("fleet", {}, signal);

  const draw = () => {
    const words = search.value.trim().toLowerCase();
    const shown = fleet.filter((s) => [nameOf(s), ...s.labels].some((text) => text.toLowerCase().includes(words)));
    fill(tiles, Object.entries(grades).map(([grade, name]) => {
      const stations = shown.filter((s) => s.health === grade).length;
      return h("div", { className: `tile ${stations ? grade : ""}` }, h("b", {}, stations), name);
    }));
    plot.show(shown, words === "");
    // A link that is replaced while it is pressed loses its click.
    if (list.matches(":active")) return;
    const focused = list.contains(document.activeElement) && document.activeElement?.getAttribute("href");
    fill(list, shown.length > 0 ? table(columns, shown) : fleet.length > 0 ? empty(t("No station matches.", "没有匹配的站点。"))
      : empty(t("No station has been added yet. Make a join code with ", "尚未添加站点。请用以下命令生成加入码："), h("code", {}, "rfcenter station add ID")));
    if (focused) [...list.querySelectorAll("a")].find((link) => link.getAttribute("href") === focused)?.focus({ preventScroll: true });
  };
  search.oninput = () => {
    history.replaceState(null, "", linkWith({ search: search.value }));
    draw();
  };
  draw();
  const failed = (/** @type {string} */ message) => fill(trouble, notice("critical", t("This list is out of date. ", "列表未能更新。"), message));
  setTimeout(() => repeat(refreshMillis, signal, async () => {
    fleet = await lines("fleet", {}, signal);
    fill(trouble);
    draw();
  }, failed), refreshMillis);
  attempt(signal, async () => {
    plot.places = await lines("stations", {}, signal);
    draw();
  }, (message) => plot.chart.say(message));

  const title = t("Fleet", "站点总览");
  return { title, content: [h("h1", {}, title), trouble, tiles, h("div", { className: "fleet" }, card(t("Stations", "站点"), search, list), card(t("Positions", "位置"), null, plot.chart.element))] };
}
