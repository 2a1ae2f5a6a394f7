// Curves, and the live spectrum that is made of two.
import { rounded } from "./axes.js";
import { h } from "./dom.js";
import { level, unitName } from "./format.js";
import { t } from "./language.js";

export const colours = ["#1668c7", "#e8710a", "#12905f", "#b8329a", "#6b54d3", "#8a6d1f", "#0e9aa7", "#c9303c"];

/**
 * Draws values that are evenly spaced across the area. NaN is a gap, and a narrow run between gaps gets a dot.
 * @param {CanvasRenderingContext2D} pen @param {import("./chart.js").Area} area @param {ArrayLike<number>} values @param {string} colour @param {boolean} [filled]
 */
export function drawCurve(pen, area, values, colour, filled = false) {
  const [xOf, bottom] = [(/** @type {number} */ i) => area.left + ((i + 0.5) * area.width) / values.length, area.top + area.height];
  pen.strokeStyle = pen.fillStyle = colour;
  pen.lineWidth = 1.2;
  pen.lineJoin = "round";
  for (let start = 0, end = 0; start < values.length; start = end + 1) {
    pen.beginPath();
    for (end = start; end < values.length && !Number.isNaN(values[end]); end++) pen.lineTo(xOf(end), area.y(values[end]));
    const isNarrow = end > start && xOf(end - 1) - xOf(start) < 3;
    if (isNarrow) pen.fillRect(xOf((start + end - 1) / 2) - 2, area.y(Math.max(...Array.prototype.slice.call(values, start, end))) - 2, 4, 4);
    pen.stroke();
    if (filled && end > start) {
      pen.lineTo(xOf(end - 1), bottom);
      pen.lineTo(xOf(start), bottom);
      pen.globalAlpha = 0.14;
      pen.fill();
      pen.globalAlpha = 1;
    }
  }
}

/** @param {[name: string, colour: string][]} entries */
export function legend(entries) {
  return h("div", { className: "legend" }, entries.map(([name, colour]) => {
    const swatch = h("i");
    swatch.style.background = colour;
    return h("span", {}, swatch, name);
  }));
}

/** @param {Iterable<number>} values @param {string} unit @returns {import("./axes.js").Axis} */
export function levelAxis(values, unit) {
  let [low, high] = [Infinity, -Infinity];
  for (const v of values) [low, high] = [v < low ? v : low, v > high ? v : high];
  return { kind: "number", label: `${t("Level", "电平")} (${unitName(unit)})`, ...(low <= high ? rounded(low - 1, high + 2, 10) : { min: 0, max: 10 }) };
}

/** The latest sweep, under the highest levels since the last reset. */
export class LiveSpectrum {
  /** @param {import("./chart.js").Chart} chart */
  constructor(chart) {
    this.chart = chart;
    this.legend = legend([[t("Latest", "最新"), colours[0]], [t("Max-hold", "最大保持"), colours[1]]]);
    /** @type {import("./grid.js").Grid | undefined} */
    this.grid = undefined;
    this.hold = new Float32Array();
    this.lowest = Infinity;
  }

  reset() {
    const { grid } = this;
    this.grid = undefined;
    grid?.row(0).set(grid.row(1));
    if (grid) this.add(grid);
  }

  /** @param {import("./grid.js").Grid} grid Its rows are the highest levels since the last call, and the latest sweep. */
  add(grid) {
    const [before, latest] = [this.grid, grid.row(1)];
    if (before?.unit !== grid.unit || before.columns !== grid.columns || before.frequencies.min !== grid.frequencies.min || before.frequencies.max !== grid.frequencies.max) {
      [this.hold, this.lowest] = [new Float32Array(grid.columns).fill(NaN), Infinity];
    }
    const { hold } = this;
    this.grid = grid;
    grid.row(0).forEach((v, i) => (v > hold[i] || Number.isNaN(hold[i])) && (hold[i] = v));
    // The axis only ever widens, so that it does not jump with every sweep.
    const sorted = latest.filter((v) => !Number.isNaN(v)).sort();
    this.lowest = Math.min(this.lowest, sorted[Math.floor(sorted.length / 100)] ?? Infinity);
    this.chart.show({
      x: grid.frequencies, y: levelAxis([this.lowest, ...hold].filter(Number.isFinite), grid.unit),
      paint(pen, area) {
        drawCurve(pen, area, hold, colours[1]);
        drawCurve(pen, area, latest, colours[0], true);
      },
      readout(hz) {
        const i = grid.columnAt(hz);
        return [grid.columnName(i), `${t("Latest", "最新")}  ${level(latest[i], grid.unit)}`, `${t("Max-hold", "最大保持")}  ${level(hold[i], grid.unit)}`];
      },
    });
  }
}
