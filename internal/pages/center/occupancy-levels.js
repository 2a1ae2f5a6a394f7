// How often each level was seen, at one channel or at all.
import { Chart, ink } from "../shared/chart.js";
import { attempt, button, card, fill, h } from "../shared/dom.js";
import { count, dateTime, frequencies, level, percent, unitName } from "../shared/format.js";
import { t } from "../shared/language.js";
import { colours, legend, levelAxis } from "../shared/lines.js";
import { lines } from "./api.js";
import { percentAxis, words } from "./occupancy-figures.js";
import { Downloads, fileName, pictureOf } from "./occupancy-files.js";
import { change } from "./route.js";

/** @typedef {{from: string, to: string, unit: string, start_hz: number, stop_hz: number, samples: number, lowest_db: number, counts: number[]}} Histogram */
/** @typedef {{first: Histogram, name: string, samples: number, counts: Map<number, number>}} Sum */

/** @param {import("./occupancy-figures.js").Subject} subject @param {Promise<import("./occupancy-figures.js").Line | undefined>} chosen */
export function levelsCard(subject, chosen) {
  const [title, at, downloads] = [t("Level distribution", "电平分布"), Number(subject.parameters.get("at")), new Downloads(subject.signal)];
  const [chart, below] = [new Chart({ name: "distribution", label: title }), h("div", { className: "stack" })];
  attempt(subject.signal, async () => {
    // It is far down the page, so the headline figures go first.
    const line = await chosen;
    if (!line) return;
    const all = sums(await lines("distribution", subject.asked, subject.signal), at);
    if (all.length === 0) return chart.say(t("There is none for this time yet. A station sends it when a task stops, and at midnight UTC.", "该时段还没有电平分布。站点在任务停止时和每天 UTC 零点上传。"));
    const { unit } = (all.find((sum) => sum.first.unit === line.unit) ?? all[0]).first;
    const shown = all.filter((sum) => sum.first.unit === unit).slice(0, colours.length);
    const threshold = unit === line.unit && !at ? line.threshold_db : null;
    /** @type {[string, string][]} */
    const names = shown.map((sum, i) => [`${sum.name} · ${count(sum.samples)} ${t("samples", "个样本")}`, colours[i]]);
    chart.show(picture(shown, unit, threshold));
    fill(below, legend(names), h("p", { className: "soft" },
      t("It covers whole UTC days or runs of the task, so it may reach beyond the chosen time. ", "按 UTC 整日或任务的整次运行统计，因此可能超出所选时段。"),
      shown.length < all.length && t(`${all.length - shown.length} more series are left out; choose one in their unit, or a shorter time.`, `另有 ${all.length - shown.length} 个序列未显示；请选择相应单位的序列或缩短时段。`)));
    downloads.offer(fileName(subject, `levels ${unit} ${at || ""}`), { csv: () => sheet(shown), png: () => pictureOf([chart], names) });
  }, (message) => chart.say(message));
  const made = card(title, [at > 0 && button(t("All channels", "全部信道"), () => change({ at: undefined })), downloads.tools], downloads.trouble, chart.element, below);
  made.classList.add("levels");
  return made;
}

/** Adds the frequencies of each series, or takes that nearest to one. @param {Histogram[]} histograms @param {number} hz @returns {Sum[]} */
function sums(histograms, hz) {
  /** @type {Histogram[][]} */
  const series = [];
  histograms.forEach((one, i) => {
    const before = histograms[i - 1];
    if (before?.from === one.from && before.to === one.to && before.unit === one.unit && series[series.length - 1][0].start_hz !== one.start_hz) series[series.length - 1].push(one);
    else series.push([one]);
  });
  const distance = (/** @type {Histogram} */ one) => Math.abs((one.start_hz + one.stop_hz) / 2 - hz);
  return series.map((whole) => {
    const [parts, counts] = [hz ? [whole.reduce((best, one) => (distance(one) < distance(best) ? one : best))] : whole, new Map()];
    for (const one of parts) one.counts.forEach((n, i) => counts.set(one.lowest_db + i, n + (counts.get(one.lowest_db + i) ?? 0)));
    const [first] = parts;
    const name = `${frequencies(first.start_hz, parts[parts.length - 1].stop_hz)} · ${dateTime(first.from, 16)} – ${dateTime(first.to, 16)}`;
    return { first, name, counts, samples: parts.reduce((sum, one) => sum + one.samples, 0) };
  }).filter((sum) => sum.samples > 0);
}

/** @param {Sum[]} shown @param {string} unit @param {number | null} threshold @returns {import("../shared/chart.js").Picture} */
function picture(shown, unit, threshold) {
  const highest = Math.max(...shown.map((sum) => Math.max(...sum.counts.values()) / sum.samples));
  return {
    x: levelAxis(shown.flatMap((sum) => [...sum.counts.keys()]), unit), y: percentAxis(100 * highest, t("Samples", "样本占比")),
    paint(pen, { x, y, top, height }) {
      pen.globalAlpha = shown.length > 1 ? 0.6 : 1;
      shown.forEach(({ counts, samples }, i) => {
        pen.fillStyle = colours[i];
        counts.forEach((n, db) => n > 0 && pen.fillRect(x(db), y(0), 0.85 * (x(db + 1) - x(db)), Math.min(-1, y((100 * n) / samples) - y(0))));
      });
      if (threshold == null) return;
      [pen.globalAlpha, pen.fillStyle, pen.textAlign] = [1, ink.text, "left"];
      pen.fillRect(x(threshold), top, 1, height);
      pen.fillText(`${words.threshold} ${level(threshold, unit)}`, x(threshold) + 6, top + 12);
    },
    readout(value) {
      const db = Math.floor(value);
      return [`${db} – ${db + 1} ${unitName(unit)}`, ...shown.map(({ counts, samples }) => {
        const above = percent([...counts].reduce((sum, [other, n]) => sum + (other >= db ? n : 0), 0) / samples);
        return `${percent((counts.get(db) ?? 0) / samples)}${t(`; ${above} at least this high`, `；不低于此电平 ${above}`)}`;
      })];
    },
  };
}

/** @param {Sum[]} shown */
function sheet(shown) {
  const rows = shown.flatMap(({ first, counts }) => [...counts].sort(([a], [b]) => a - b).map(([db, n]) => [first.from, first.to, db, n].join()));
  return new Blob([["from,to,level_db,samples", ...rows, ""].join("\r\n")], { type: "text/csv" });
}
