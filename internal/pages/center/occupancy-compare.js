// Band occupancy over time, and other stations beside this one.
import { Chart } from "../shared/chart.js";
import { attempt, button, card, fill, h, notice, select } from "../shared/dom.js";
import { dateTime, frequencies, percent } from "../shared/format.js";
import { t } from "../shared/language.js";
import { colours, legend } from "../shared/lines.js";
import { get, lines } from "./api.js";
import { zoomTo } from "./catalogue.js";
import { caption, figureColumns, figureTable, listed, percentAxis, twoLines, unsureText, words } from "./occupancy-figures.js";
import { Downloads, fileName, pictureOf, sheetOf } from "./occupancy-files.js";
import { mostRows } from "./occupancy-heat.js";
import { change } from "./route.js";

/** @typedef {import("./occupancy-figures.js").Line} Line */
/** @typedef {import("./occupancy-heat.js").Series} Series */
/** @typedef {Series & {name: string}} Curve */

/**
 * @param {import("./occupancy-figures.js").Subject} subject @param {import("./catalogue.js").Station[]} all
 * @param {import("./catalogue.js").Task} task @param {Promise<import("./occupancy-heat.js").HeatReply>} own @param {Promise<Line[]>} ownLines
 */
export function comparisonCard(subject, all, task, own, ownLines) {
  const { asked, parameters, signal } = subject;
  const others = [...new Set(parameters.getAll("with"))].filter((id) => id && id !== asked.station);
  const labelOf = (/** @type {string | undefined} */ id) => all.find((s) => s.id === id)?.label ?? id ?? "";
  const title = others.length > 0 ? t("Stations side by side", "多站对比") : t("Band occupancy over time", "频段占用度随时间变化");
  const chart = new Chart({ name: "curves", label: title, zooms: "x", onZoom: ({ x }) => zoomTo(undefined, x) });
  const [key, below, downloads] = [h("div", { className: "stack" }), h("div", { className: "stack" }), new Downloads(signal)];
  // Other stations name their tasks as they like, so the frequencies choose them.
  const together = { ...asked, station: [asked.station, ...others], task: undefined, min: asked.min ?? task.start_hz, max: asked.max ?? task.stop_hz };

  /** @param {Line[]} of One task's. @param {Series[]} series @returns {Curve[]} */
  const named = (of, series) => series.map((s, i) => ({ ...s, name: caption(labelOf(of[0]?.station), numbered(of[0]?.task, i, series.length), unsureText(of[i])) }));
  /** @param {Curve[]} curves @param {() => Promise<Blob>} csv */
  const draw = (curves, csv) => {
    const shown = curves.slice(0, colours.length);
    if (!shown.some(({ windows }) => windows.some((w) => w.band != null))) return chart.say(t("There are no figures for these times and frequencies.", "所选时间和频率范围内没有统计数据。"));
    /** @type {[string, string][]} */
    const names = shown.map((curve, i) => [curve.name, colours[i]]);
    chart.show(picture(shown, asked));
    fill(key, legend(names), curves.length > shown.length && h("p", { className: "soft" }, t(`Only the first ${shown.length} series are drawn.`, `仅绘制前 ${shown.length} 个序列。`)));
    downloads.offer(fileName(subject, others.length > 0 ? "stations" : "band"), { csv, png: () => pictureOf([chart], names) });
  };
  attempt(signal, async () => {
    if (others.length === 0) {
      const { series, by } = await own;
      return draw(named(await ownLines, series), () => sheetOf("occupancy", { ...asked, by }, signal));
    }
    /** @type {Line[]} */
    const summed = await lines("occupancy", { ...together, by: "all" }, signal);
    const rows = together.station.flatMap((id) => summed.filter((line) => line.station === id));
    const means = summed.filter((line) => line.mean_of);
    const alike = (/** @type {Line} */ line) => rows.filter((other) => other.station === line.station && other.task === line.task);
    fill(below, summed.length > 0 && figureTable([
      { title: words.station, className: "subject", cell: (line) => (line.mean_of ? twoLines(h("b", {}, t(`Mean of ${line.mean_of.length}`, `${line.mean_of.length} 站平均`)), listed(line.mean_of))
        : twoLines(labelOf(line.station), numbered(line.task, alike(line).indexOf(line), alike(line).length))) },
      { title: words.frequencies, className: "nowrap", cell: (line) => twoLines(frequencies(line.start_hz, line.stop_hz), line.plan) },
      ...figureColumns(words.band, (/** @type {Line} */ line) => line.band)], [...rows, ...means]), remarks(together.station, rows, means, labelOf));
    const tasks = rows.filter((line) => alike(line)[0] === line).slice(0, colours.length + 1);
    /** @type {import("./occupancy-heat.js").HeatReply[]} */
    const replies = await Promise.all(tasks.map((line) => get("heat", { ...together, station: line.station, task: line.task, rows: mostRows, columns: 1 }, signal)));
    draw(tasks.flatMap((line, i) => named(alike(line), replies[i].series)), () => sheetOf("occupancy", { ...together, by: replies[0].by }, signal));
  }, (message) => chart.say(message));

  const offered = all.filter((s) => s.hasData && !together.station.includes(s.id));
  const adder = select("with", [["", t("Compare with…", "添加对比站点…")], ...offered.map((s) => /** @type {[string, string]} */ ([s.id, s.label]))], "", (id) => change({ with: [...others, id] }));
  adder.setAttribute("aria-label", t("Compare with another station", "添加对比站点"));
  const removers = others.map((id) => Object.assign(button(`${labelOf(id)} ×`, () => change({ with: others.filter((other) => other !== id) }), "remove"), { title: t("Remove", "移除") }));
  const made = card(title, [...removers, offered.length > 0 && adder, downloads.tools], downloads.trouble, chart.element, key, below);
  made.classList.add("comparison");
  return made;
}

/** @param {string | undefined} task @param {number} index @param {number} series */
function numbered(task, index, series) {
  return series > 1 ? `${task} (${index + 1})` : task;
}

/** @param {string[]} asked @param {Line[]} rows @param {Line[]} means @param {(id: string) => string} labelOf */
function remarks(asked, rows, means, labelOf) {
  const silent = asked.filter((id) => !rows.some((line) => line.station === id));
  const heard = asked.length - silent.length;
  return [
    silent.length > 0 && notice("info", t("No figures for these times and frequencies: ", "所选时间和频率范围内没有统计数据："), listed(silent.map(labelOf))),
    heard > 1 && !means.some((mean) => mean.mean_of?.length === heard) && notice("warning",
      t("These stations are not all comparable: they differ in frequencies, settings, unit, threshold or plan, and so are not in one mean.", "这些站点并非都可比：频率、设置、单位、门限或信道规划不同，因此不能一起取平均。")),
    means.length > 0 && h("p", { className: "soft" }, t("A mean takes only series that were measured alike. It adds them within a station, and every station weighs the same.", "平均值只包含测量方式相同的序列：同一站点内先合并，各站点权重相同。")),
  ];
}

/** Each period is a step, apart from the one before if time between them has no figure. @param {Curve[]} curves @param {{from: string, to: string}} asked @returns {import("../shared/chart.js").Picture} */
function picture(curves, asked) {
  const steps = curves.map(({ windows }) => windows.flatMap(({ from, to, band }) => (band == null ? [] : [{ from: Date.parse(from), to: Date.parse(to), band }])));
  const every = steps.flat();
  const axis = percentAxis(100 * every.reduce((most, s) => Math.max(most, s.band), 0), words.band);
  return {
    x: { kind: "time", min: Math.min(Date.parse(asked.from), ...every.map((s) => s.from)), max: Math.max(Date.parse(asked.to), ...every.map((s) => s.to)) },
    // The margin keeps a curve at either end off the frame.
    y: { ...axis, min: -0.02 * axis.max, max: 1.02 * axis.max },
    paint(pen, { x, y }) {
      steps.forEach((curve, i) => {
        [pen.strokeStyle, pen.lineWidth, pen.lineCap] = [colours[i], 1.6, "round"];
        pen.beginPath();
        curve.forEach(({ from, to, band }, n) => {
          pen[curve[n - 1]?.to === from ? "lineTo" : "moveTo"](x(from), y(100 * band));
          pen.lineTo(x(to), y(100 * band));
        });
        pen.stroke();
      });
    },
    readout(time) {
      const found = steps.map((curve) => curve.find((s) => s.from <= time && time < s.to));
      return [dateTime(found.find(Boolean)?.from ?? time, 16), ...curves.map(({ name }, i) => `${percent(found[i]?.band)}  ${name}`)];
    },
  };
}
