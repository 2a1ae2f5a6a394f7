// The busiest channels of a series.
import { attempt, card, empty, fill, h, notice, table } from "../shared/dom.js";
import { count, frequency, none, unitName } from "../shared/format.js";
import { t } from "../shared/language.js";
import { shareBar, unsureMark, words } from "./occupancy-figures.js";
import { Downloads, fileName, sheetOf } from "./occupancy-files.js";
import { spacingAt } from "./occupancy-heat.js";
import { change, linkTo, linkWith } from "./route.js";

/** @typedef {import("./occupancy-figures.js").Channel} Channel */

const [mostListed, neighboursShown, loneWidthHz] = [50, 20, 1000];

/** @param {import("./occupancy-figures.js").Subject} subject @param {Promise<import("./occupancy-figures.js").Line | undefined>} chosen */
export function busiestCard(subject, chosen) {
  const [body, downloads] = [h("div", { className: "stack" }, empty(t("Loading…", "加载中…"))), new Downloads(subject.signal)];
  /** @type {HTMLInputElement} */
  const peaks = h("input", { type: "checkbox", checked: subject.parameters.has("peaks"), onchange: () => change({ peaks: peaks.checked || undefined }) });
  attempt(subject.signal, async () => {
    const line = await chosen;
    if (!line) return;
    const { channels } = line;
    // An unsure channel may have no figure, and may yet be a carrier that is always on.
    const busy = channels.filter((c, i) => (c.occupancy || c.unsure > 0) && (!peaks.checked || isPeak(channels, i))).sort(busierFirst);
    const [listed, total, ever] = [busy.slice(0, mostListed), count(channels.filter((c) => c.occupancy != null).length), count(channels.filter((c) => c.occupancy).length)];
    if (channels.length === 0) return fill(body, empty(t("No channel of the plan lies among these frequencies.", "信道规划中没有信道位于此频率范围内。")));
    downloads.offer(fileName(subject, "channels"), { csv: () => sheetOf("occupancy", { ...subject.asked, by: "all", channels: true }, subject.signal) });
    fill(body, listed.length > 0 ? table(columns(subject, line), listed) : empty(t("No channel was busy.", "没有信道被占用。")), h("p", { className: "soft" },
      total !== "0" && t(`${ever} of ${total} channels with a figure were busy at some time; the CSV has all. `, `${total} 个有占用度的信道中有 ${ever} 个曾被占用；CSV 包含全部信道。`),
      line.plan ? t(`The plan is ${line.plan}. `, `信道规划：${line.plan}。`) : t("With no plan, each point of a sweep is a channel. ", "没有信道规划时，每个频点即一个信道。"),
      t(`Levels are in ${unitName(line.unit)}.`, `电平单位为 ${unitName(line.unit)}。`)));
  }, (message) => fill(body, notice("critical", message)));
  const hint = t("Leaves out a channel beside a busier one, so that a wide signal is listed once", "略去紧邻更忙信道的信道，使宽带信号只列出一次");
  const made = card(t("Busiest channels", "最忙信道"), [h("label", { title: hint }, peaks, t(" Peaks only", " 仅峰值")), downloads.tools], downloads.trouble, body);
  made.classList.add("busiest");
  return made;
}

/** @param {Channel} a @param {Channel} b */
function busierFirst(a, b) {
  return (b.occupancy ?? -1) - (a.occupancy ?? -1) || (b.mean_db ?? 0) - (a.mean_db ?? 0);
}

/** @param {Channel[]} channels @param {number} i */
function isPeak(channels, i) {
  return [channels[i - 1], channels[i + 1]].every((other) => !other || busierFirst(channels[i], other) <= 0);
}

/** @param {import("./occupancy-figures.js").Subject} subject @param {import("./occupancy-figures.js").Line} line @returns {import("../shared/dom.js").Column<Channel>[]} */
function columns({ asked: { station, task } }, { channels, from, to }) {
  const spectrumOf = (/** @type {Channel} */ c) => {
    const [at, spacing] = [c.frequency_hz, spacingAt(channels, channels.indexOf(c))];
    const width = Number.isFinite(spacing) ? spacing : loneWidthHz;
    return linkTo("station", { station, task, from, to, at, width, min: Math.max(1, at - neighboursShown * width), max: at + neighboursShown * width });
  };
  return [
    { title: t("Channel", "信道"), cell: (c) => [h("a", { className: "nowrap", href: spectrumOf(c), title: t("Show its spectrum", "查看频谱") }, frequency(c.frequency_hz)), c.name && h("div", { className: "soft" }, c.name)] },
    { title: words.occupancy, cell: (c) => [shareBar(c.occupancy), unsureMark(c)] },
    { title: t("Mean", "平均电平"), className: "number", cell: (c) => h("a", { href: linkWith({ at: c.frequency_hz }), title: t("Show its level distribution", "查看电平分布") }, c.mean_db?.toFixed(1) ?? none) },
    { title: t("Highest", "最高电平"), className: "number", cell: (c) => c.max_db?.toFixed(1) ?? none },
  ];
}
