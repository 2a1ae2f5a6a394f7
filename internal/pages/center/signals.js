// A task's levels: the live spectrum, the waterfall, and one frequency over time.
import { rounded } from "../shared/axes.js";
import { Chart } from "../shared/chart.js";
import { badge, button, card, download, fill, h, notice, repeat } from "../shared/dom.js";
import { ago, dateTime, frequency, level, unitName } from "../shared/format.js";
import { Grid, heatMap, palettes } from "../shared/grid.js";
import { t } from "../shared/language.js";
import { colours, drawCurve, levelAxis, LiveSpectrum } from "../shared/lines.js";
import { get, now, Refusal } from "./api.js";
import { zoomReset, zoomTo } from "./catalogue.js";
import { change } from "./route.js";

/**
 * @typedef {object} Subject
 * @property {string} station @property {import("./catalogue.js").Task} task @property {import("./catalogue.js").TimeRange} range
 * @property {URLSearchParams} parameters @property {AbortSignal} signal
 */
/** @typedef {import("../shared/grid.js").GridReply} GridReply */

const [liveMillis, retryMillis, mostPixels] = [1000, 3000, 4096];
// A minute's max-hold is only sent once the minute is over.
const [staleMillis, staleHoldMillis] = [10_000, 90_000];
const otherUnit = t(" Sweeps in another unit are left out; zoom to their times.", "单位不同的扫描未显示，请缩放到其时间段。");
const nothingMeasured = t("Nothing was measured at these times and frequencies.", "所选时间和频率范围内没有测量数据。");

/** @param {Subject} subject */
export function selectionOf({ station, task, parameters }) {
  return { station, task: task.task, min: parameters.get("min") ?? undefined, max: parameters.get("max") ?? undefined };
}

/** @param {number} cssPixels */
const pixels = (cssPixels) => Math.min(mostPixels, Math.max(1, Math.floor(cssPixels)));

/** Loads once the chart has a size, and again now and then while the range follows the present. @param {Subject} subject @param {Chart} chart @param {() => Promise<void>} load */
export async function keepDrawn({ range, signal }, chart, load) {
  await chart.placed;
  // About once for each row that the picture gains.
  const pause = range.moves ? Math.max(2000, range.length / 400) : Infinity;
  let due = 0;
  repeat(liveMillis / 2, signal, async () => {
    if (performance.now() < due) return;
    try {
      await load();
      due = performance.now() + pause;
    } catch (error) {
      due = performance.now() + (error instanceof Refusal && error.status < 500 ? pause : retryMillis);
      throw error;
    }
  }, (message) => chart.say(message));
}

/** @param {Grid | undefined} grid @param {number} hz */
function pick(grid, hz) {
  if (grid?.listed.length) change({ at: grid.nearestListed(hz), width: undefined });
  else if (grid) change({ at: Math.round(grid.hzOf(grid.columnAt(hz))), width: Math.max(1, Math.floor(grid.columnHz)) });
}

/** @param {Subject} subject */
export function spectrumCard(subject) {
  const title = t("Live spectrum", "实时频谱");
  /** @type {Chart} */
  const chart = new Chart({ name: "spectrum", label: title, roomForScale: true, zooms: "x", onZoom: ({ x }) => zoomTo(x, undefined), onPick: (hz) => pick(live.grid, hz) });
  const [live, age, trouble] = [new LiveSpectrum(chart), h("small"), h("div", { className: "stack" })];
  let [last, byMinute] = [Date.parse(subject.task.last), false];
  const markStale = (/** @type {boolean} */ stale) => {
    const since = ago(new Date(last).toISOString(), now());
    chart.element.classList.toggle("stale", stale);
    fill(age, stale ? badge("warning", t(`Last sweep ${since}`, `最近一次扫描：${since}`))
      : [byMinute && t("A minute's max-hold, until ", "一分钟的最大保持，截至 "), dateTime(last).slice(11)]);
  };
  const ask = async (/** @type {number} */ from, /** @type {number | undefined} */ to) => {
    const times = { from: new Date(from).toISOString(), to: to && new Date(to).toISOString() };
    /** @type {GridReply} */
    const reply = await get("spectrum", { ...selectionOf(subject), ...times, columns: pixels(chart.area().width) }, subject.signal);
    if (reply.values) {
      live.add(new Grid(reply));
      [last, byMinute] = [Date.parse(reply.to), reply.by_minute ?? false];
    }
  };
  chart.placed.then(() => repeat(liveMillis, subject.signal, async () => {
    if (!live.grid) await ask(last - 1000, last + 1);
    await ask(last + 1, undefined);
    if (!live.grid) chart.say(t("There is no recent sweep.", "最近没有扫描数据。"));
    fill(trouble);
    markStale(now() - last > (byMinute ? staleHoldMillis : staleMillis));
  }, (message) => {
    if (!live.grid) return chart.say(message);
    fill(trouble, notice("critical", t("This spectrum is out of date. ", "频谱未能更新。"), message));
    markStale(true);
  }));
  return card(title, [age, live.legend, button(t("Reset max-hold", "重置最大保持"), () => live.reset())], trouble, chart.element);
}

/** @param {Subject} subject @param {Chart} chart @param {() => Grid | undefined} shown @param {string} what */
function downloads({ station, task }, chart, shown, what) {
  const save = (/** @type {string} */ ending, /** @type {(grid: Grid) => Blob | Promise<Blob>} */ make) => async () => {
    const grid = shown();
    if (grid) download(`${station} ${task.task} ${what} ${dateTime(grid.times.min, 16)} ${grid.unit}.${ending}`, await make(grid));
  };
  return [button("CSV", save("csv", (grid) => grid.csv())), button("PNG", save("png", () => chart.image()))];
}

/** @param {Subject} subject */
export function waterfallCard(subject) {
  const [title, note] = [t("Waterfall", "瀑布图"), h("p", { className: "soft" }, "\u00a0")];
  /** @type {Grid | undefined} */
  let grid;
  const chart = new Chart({ name: "waterfall", label: title, roomForScale: true, zooms: "xy", onZoom: ({ x, y }) => zoomTo(x, y), onPick: (hz) => pick(grid, hz) });
  keepDrawn(subject, chart, async () => {
    const { width, height } = chart.area();
    /** @type {GridReply} */
    const reply = await get("waterfall", { ...selectionOf(subject), ...subject.range.times(), columns: pixels(width), rows: pixels(height) }, subject.signal);
    grid = new Grid(reply);
    if (grid.isEmpty) {
      grid = undefined;
      return chart.say(nothingMeasured);
    }
    const [low, high] = grid.range();
    chart.show(heatMap(grid, { kind: "number", label: unitName(reply.unit), ...rounded(low, Math.max(high, low + 20), 5) }, palettes.levels, (db) => level(db, reply.unit)));
    fill(note, reply.by_minute ? t("Each pixel shows its highest level, in part or whole from each minute's max-hold. ", "每个像素显示其中的最高电平，部分或全部来自每分钟的最大保持。")
      : t("Each pixel shows its highest level. ", "每个像素显示其中的最高电平。"),
    t("Hatched areas were not measured. Drag to zoom; click for a frequency's level over time.", "斜线区域没有数据。拖动可缩放；单击可查看该频率的电平随时间变化。"),
    reply.other_unit ? h("b", {}, otherUnit) : "");
  });
  return card(title, [zoomReset(subject.parameters), ...downloads(subject, chart, () => grid, "waterfall")], chart.element, note);
}

/** @param {Subject} subject */
export function levelCard(subject) {
  const { task, parameters } = subject;
  const [hz, width] = [Number(parameters.get("at")) || task.start_hz, Math.max(1, Number(parameters.get("width")) || 1)];
  const title = t(`Level at ${frequency(hz, width / 100)}`, `${frequency(hz, width / 100)} 的电平`);
  /** @type {Grid | undefined} */
  let shown;
  const leftOut = h("b");
  const chart = new Chart({ name: "level", label: title, zooms: "x", onZoom: ({ x }) => zoomTo(undefined, x) });
  keepDrawn(subject, chart, async () => {
    const only = { min: Math.max(0, hz - width / 2), max: hz + width / 2, columns: 1, rows: pixels(chart.area().width) };
    /** @type {GridReply} */
    const reply = await get("waterfall", { ...selectionOf(subject), ...subject.range.times(), ...only }, subject.signal);
    const grid = new Grid(reply);
    fill(leftOut, reply.other_unit ? otherUnit : "");
    shown = grid.isEmpty ? undefined : grid;
    if (!shown) return chart.say(nothingMeasured);
    chart.show({
      x: grid.times, y: levelAxis(grid.values, grid.unit), paint: (pen, area) => drawCurve(pen, area, grid.values, colours[0], true),
      readout: (time) => [level(grid.values[grid.rowAt(time)], grid.unit), grid.rowName(grid.rowAt(time))],
    });
  });
  return card(title, [task.points === 1 && zoomReset(parameters), ...downloads(subject, chart, () => shown, "level")], chart.element,
    h("p", { className: "soft" }, t("The highest level in each pixel's time. The line breaks where nothing was measured.", "每个像素显示该时段的最高电平。没有数据处曲线断开。"), leftOut));
}
