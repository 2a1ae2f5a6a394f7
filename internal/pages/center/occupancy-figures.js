// How the figures of occupancy read, the same on every page.
import { badge, h, table } from "../shared/dom.js";
import { dateTime, level, none, percent } from "../shared/format.js";
import { t } from "../shared/language.js";

/** @typedef {{from: string, to: string, band: number}} BusyHour */
/**
 * @typedef {object} Judged
 * @property {(number | null)[]} interval @property {number} observed @property {BusyHour | null} [busy_hour]
 * @property {string} unit @property {number | null} threshold_db @property {string} threshold_rule
 * @property {number} samples @property {number} unsure @property {number} start_hz @property {number} stop_hz
 */
/**
 * @typedef {object} Channel
 * @property {number} frequency_hz @property {string} [name] @property {number | null} occupancy
 * @property {number | null} mean_db @property {number | null} max_db @property {number} samples @property {number} unsure
 */
/**
 * One series, or a mean of stations, summed over the view's time.
 * @typedef {Judged & {from: string, to: string, station?: string, task?: string, mean_of?: string[], band: number | null, sweeps: number, plan?: string, channels: Channel[]}} Line
 */
/**
 * @typedef {object} Subject
 * @property {{station: string, task: string, from: string, to: string, zone: string, min?: string, max?: string}} asked
 * @property {URLSearchParams} parameters @property {AbortSignal} signal
 */

export const words = {
  occupancy: t("Occupancy", "占用度"), band: t("Band occupancy", "频段占用度"), busyHour: t("Busy hour", "忙时"),
  observed: t("Time observed", "监测时间占比"), threshold: t("Threshold", "门限"), frequencies: t("Frequencies", "频率范围"), station: t("Station", "站点"),
  unsure: t("Unsure: noise could not be told from a steady signal. A fixed threshold for the task settles it.", "存疑：无法区分噪声与持续信号。为任务设置固定门限即可确定。"),
};

/** Empty if all is sure. @param {{samples: number, unsure: number} | undefined} figures */
export function unsureText(figures) {
  return figures?.unsure ? `${percent(figures.unsure / figures.samples)} ${t("unsure", "存疑")}` : "";
}

/** @param {{samples: number, unsure: number}} figures */
export function unsureMark(figures) {
  return figures.unsure > 0 && Object.assign(badge("warning", unsureText(figures)), { title: words.unsure });
}

/** @param {...(string | undefined)} parts Those that are empty are left out. */
export function caption(...parts) {
  return parts.filter(Boolean).join(" · ");
}

/** @param {Judged} figures */
export function intervalOf({ interval: [low, high] }) {
  return low == null || high == null ? none : `${(100 * low).toFixed(1)}–${(100 * high).toFixed(1)}%`;
}

/** @param {Judged} figures */
export function ruleOf({ threshold_rule: rule }) {
  return t(rule, rule.replace("measured", "实测噪声").replace("fixed", "固定").replace("textbook", "经典算法"));
}

/** @param {BusyHour} hour */
export function hourOf({ from, to }) {
  return `${dateTime(from, 16).slice(5)}–${dateTime(to, 16).slice(11)}`;
}

/** @param {number | null} share */
export function shareBar(share) {
  const bar = h("i");
  bar.style.width = `${100 * (share ?? 0)}%`;
  return h("div", { className: "share" }, h("b", {}, percent(share)), share != null && h("span", {}, bar));
}

/** @param {import("../shared/dom.js").Child} first @param {import("../shared/dom.js").Child} second */
export function twoLines(first, second) {
  return [first, h("div", { className: "soft" }, second)];
}

/** @template {Judged} Row @param {string} title @param {(row: Row) => number | null} share @returns {import("../shared/dom.js").Column<Row>[]} */
export function figureColumns(title, share) {
  return [
    { title, className: "nowrap", cell: (r) => [...twoLines(shareBar(share(r)), share(r) != null && intervalOf(r)), unsureMark(r)] },
    { title: words.busyHour, className: "nowrap", cell: ({ busy_hour: hour }) => (hour ? twoLines(percent(hour.band), hourOf(hour)) : none) },
    { title: words.threshold, className: "nowrap", cell: (r) => twoLines(level(r.threshold_db, r.unit), ruleOf(r)) },
    { title: words.observed, className: "number", cell: (r) => percent(r.observed) },
  ];
}

/** A table whose rows become blocks on a phone, each cell under its title. @template Row @param {import("../shared/dom.js").Column<Row>[]} columns @param {Row[]} rows */
export function figureTable(columns, rows) {
  const made = table(columns, rows);
  made.classList.add("figures");
  for (const cell of made.querySelectorAll("td")) cell.dataset.title = columns[cell.cellIndex].title;
  return made;
}

/** @param {number} highest In percent. @returns {import("../shared/axes.js").Axis} */
export function percentAxis(highest, label = words.occupancy) {
  return { kind: "number", label: `${label} (%)`, min: 0, max: [1, 2, 5, 10, 20, 30, 50].find((top) => top >= highest) ?? 100 };
}

/** @param {string[]} names */
export function listed(names) {
  return names.join(t(", ", "、"));
}
