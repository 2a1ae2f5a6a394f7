// How busy a task's band was: its controls, its headline figures, and the parts below them.
import { attempt, card, empty, field, fill, h, notice, select } from "../shared/dom.js";
import { count, dateTime, frequencies, level, none, percent } from "../shared/format.js";
import { t } from "../shared/language.js";
import { lines, zone } from "./api.js";
import { otherTaskNotice, stationPicker, stations, taskPicker, tasksOf, TimeRange, zoomReset } from "./catalogue.js";
import { busiestCard } from "./occupancy-channels.js";
import { comparisonCard } from "./occupancy-compare.js";
import { figureColumns, figureTable, hourOf, intervalOf, ruleOf, twoLines, unsureMark, words } from "./occupancy-figures.js";
import { heatCard } from "./occupancy-heat.js";
import { levelsCard } from "./occupancy-levels.js";
import { change } from "./route.js";

/** @typedef {import("./occupancy-figures.js").Line} Line */
/** @typedef {import("./catalogue.js").Task} Task */

/** @param {import("./route.js").Visit} visit @returns {Promise<import("./route.js").View>} */
export async function occupancyView({ parameters, signal }) {
  const id = parameters.get("station");
  const [all, named] = await Promise.all([stations(signal), id ? tasksOf(id, parameters, signal) : undefined]);
  const station = id ? all.find((s) => s.id === id) : all.find((s) => s.hasData) ?? all[0];
  const nothing = (/** @type {string} */ why) => card(words.occupancy, zoomReset(parameters), empty(why));
  if (!station) {
    const title = id ?? words.occupancy;
    return { title, content: [h("h1", {}, title), nothing(id ? t("There is no such station.", "没有这个站点。") : t("No station has sent data yet.", "还没有站点上传数据。"))] };
  }
  const tasks = named ?? await tasksOf(station.id, parameters, signal);
  const task = tasks.find((k) => k.task === parameters.get("task")) ?? tasks.find((k) => k.points > 1) ?? tasks[0];
  const [title, toolbar] = [`${station.label} · ${words.occupancy}`, h("div", { className: "toolbar" }, stationPicker(all, station.id))];
  const top = [h("h1", {}, station.label), toolbar, otherTaskNotice(parameters, task)];
  if (!task) return { title, content: [...top, nothing(t("This station has sent no measurements yet.", "该站点还没有上传测量数据。"))] };

  const range = new TimeRange(parameters, ["6h", "24h", "7d", "30d"], "24h", task);
  const [min, max] = ["min", "max"].map((name) => parameters.get(name) ?? undefined);
  const subject = { asked: { station: station.id, task: task.task, ...range.times(), zone, min, max }, parameters, signal };
  /** @type {Promise<Line[]>} */
  const summed = lines("occupancy", { ...subject.asked, by: "all" }, signal);
  /** @type {Promise<Line>} */
  const chosen = summed.then(async (list) => {
    const series = parameters.has("series") ? (await heat.answer).series : [];
    return list[series.findIndex(({ id }) => id === parameters.get("series"))] ?? [...list].sort((a, b) => b.observed - a.observed)[0];
  });
  const [headline, heat] = [h("div", { className: "stack" }, tiles(undefined)), heatCard(subject, chosen)];
  const parts = h("div", { className: "stack parts" }, heat.card, h("div", { className: "columns" }, busiestCard(subject, chosen), levelsCard(subject, chosen)));
  attempt(signal, async () => {
    const [list, line] = [await summed, await chosen];
    parts.hidden = !line;
    fill(headline, line ? [tiles(line), line.unsure > 0 && notice("warning", words.unsure), list.length > 1 && seriesCard(list, line, heat.answer)]
      : nothing(t("There are no figures for these times and frequencies. A station sends them when a 15-minute window ends, or its task stops.", "所选时间和频率范围内没有统计数据。站点在每个 15 分钟时段结束或任务停止时上传。")));
  }, (message) => {
    parts.hidden = true;
    fill(headline, notice("critical", message));
  });
  toolbar.append(taskPicker(tasks, task), bandPicker(subject, tasks, task), h("div", { className: "toolbar" }, range.controls()));
  return { title, content: [...top, headline, parts, comparisonCard(subject, all, task, heat.answer, summed)] };
}

/** Offers the bands that some task of the station reaches into. @param {import("./occupancy-figures.js").Subject} subject @param {Task[]} tasks @param {Task} task */
function bandPicker({ asked: { min, max }, signal }, tasks, task) {
  const place = h("div");
  const show = (/** @type {{name: string, start_hz: number, stop_hz: number}[]} */ all) => {
    const bands = all.map((b) => ({ ...b, task: [task, ...tasks].find((k) => k.start_hz <= b.stop_hz && k.stop_hz >= b.start_hz) })).filter((b) => b.task);
    const value = bands.find((b) => b.start_hz === Number(min) && b.stop_hz === Number(max))?.name ?? (min || max ? " " : "");
    /** @type {[string, string][]} */
    const options = bands.map((b) => [b.name, `${b.name} · ${frequencies(b.start_hz, b.stop_hz)}`]);
    if (value === " ") options.push([value, t("Zoomed in", "已缩放")]);
    fill(place, field(t("Band", "频段"), select("band", [["", t("All of the task", "任务的全部频率")], ...options], value, (name) => {
      const band = bands.find((b) => b.name === name);
      change({ task: (band?.task ?? task).task, min: band?.start_hz, max: band?.stop_hz, at: undefined });
    })));
  };
  show([]);
  attempt(signal, async () => show(await lines("bands", {}, signal)), (message) => place.append(notice("warning", message)));
  return place;
}

/** @param {Line | undefined} line None while it loads. */
function tiles(line) {
  /** @param {string} name @param {string | undefined} figure @param {...(import("../shared/dom.js").Child)} detail */
  const tile = (name, figure, ...detail) => h("div", { className: "tile" }, name, h("b", {}, figure ?? "…"), h("small", {}, line ? detail : "\u00a0"));
  const hour = line?.busy_hour;
  return h("div", { className: "tiles" },
    tile(words.band, line && percent(line.band), line?.band != null && `${t("95% interval", "95% 区间")} ${intervalOf(line)} `, line && unsureMark(line)),
    tile(words.busyHour, line && (hour ? percent(hour.band) : none), hour ? hourOf(hour) : t("Needs a whole hour of figures", "需要连续一小时的数据")),
    tile(words.observed, line && percent(line.observed), line && `${count(line.sweeps)} ${t("sweeps", "次扫描")}`),
    tile(words.threshold, line && level(line.threshold_db, line.unit), line && ruleOf(line)));
}

/** @param {Line[]} list @param {Line} chosen @param {Promise<import("./occupancy-heat.js").HeatReply>} overTime */
function seriesCard(list, chosen, overTime) {
  const times = list.map(() => h("span"));
  overTime.then(({ series }) => series.length === list.length && series.forEach(({ windows }, i) =>
    fill(times[i], `${dateTime(windows[0].from, 16)} – ${dateTime(windows[windows.length - 1].to, 16)}`)), () => {});
  const choice = (/** @type {Line} */ line, i = list.indexOf(line)) => twoLines(
    h("label", {}, h("input", { type: "radio", name: "series", checked: line === chosen, onchange: () => overTime.then(({ series }) => change({ series: series[i]?.id }), () => {}) }), ` ${t("Series", "序列")} ${i + 1}`), times[i]);
  const made = card(t(`${list.length} series of this task`, `该任务有 ${list.length} 个序列`), null,
    h("p", { className: "soft" }, t("Their receiver, settings, threshold or plan differ, as when history was imported, so they are not added. The figures above and the channels below are those of the chosen one; the heat map shows all.",
      "它们的接收机、设置、门限或信道规划不同（例如导入的历史数据），因此不合并。上方指标和下方信道属于所选序列；热力图显示全部序列。")),
    figureTable([{ title: t("Series", "序列"), className: "subject", cell: (line) => choice(line) },
      { title: words.frequencies, className: "nowrap", cell: (line) => twoLines(frequencies(line.start_hz, line.stop_hz), line.plan) },
      ...figureColumns(words.band, (/** @type {Line} */ line) => line.band)], list));
  made.classList.add("series");
  return made;
}
