// The grids that both programs answer with, and how they are drawn as heat maps.
import { dateTime, frequencies, frequency } from "./format.js";
import { t } from "./language.js";

/**
 * @typedef {object} GridReply
 * @property {string} from @property {string} to @property {number} min_hz @property {number} max_hz
 * @property {number} rows @property {number} columns @property {string} unit @property {string} values
 * @property {number} [other_unit] @property {boolean} [by_minute] @property {number[]} [listed_hz]
 */

const missing = -32768;

export class Grid {
  /** @param {GridReply} reply */
  constructor(reply) {
    const [text, bytes] = [atob(reply.values), new DataView(new ArrayBuffer(reply.values.length))];
    for (let i = 0; i < text.length; i++) bytes.setUint8(i, text.charCodeAt(i));
    /** In whole units, with NaN where nothing was measured. */
    this.values = new Float32Array(text.length / 2).map((_, i) => (bytes.getInt16(2 * i, true) === missing ? NaN : bytes.getInt16(2 * i, true) / 100));
    this.isEmpty = this.values.every(Number.isNaN);
    this.rows = reply.rows;
    this.columns = reply.columns;
    this.unit = reply.unit;
    this.columnHz = (reply.max_hz - reply.min_hz) / reply.columns;
    /** The frequencies of a list that are in view. They are drawn wider than they are, so a column's middle does not name them. */
    this.listed = (reply.listed_hz ?? []).filter((hz) => hz >= reply.min_hz && hz <= reply.max_hz);
    /** @type {import("./axes.js").Axis} */
    this.frequencies = { kind: "frequency", min: reply.min_hz, max: reply.max_hz };
    /** @type {import("./axes.js").Axis} */
    this.times = { kind: "time", min: Date.parse(reply.from), max: Date.parse(reply.to) };
    this.rowMillis = (this.times.max - this.times.min) / reply.rows;
  }

  /** @param {number} index */
  row(index) {
    return this.values.subarray(index * this.columns, (index + 1) * this.columns);
  }

  /** @param {number} hz */
  columnAt(hz) {
    return Math.min(this.columns - 1, Math.max(0, Math.floor((hz - this.frequencies.min) / this.columnHz)));
  }

  /** @param {number} time */
  rowAt(time) {
    return Math.min(this.rows - 1, Math.max(0, Math.floor((time - this.times.min) / this.rowMillis)));
  }

  /** The middle of a column. @param {number} column */
  hzOf(column) {
    return this.frequencies.min + (column + 0.5) * this.columnHz;
  }

  /** Needs a list. @param {number} hz */
  nearestListed(hz) {
    return this.listed.reduce((best, other) => (Math.abs(other - hz) < Math.abs(best - hz) ? other : best));
  }

  /** @param {number} column */
  listedIn(column) {
    return this.listed.filter((hz) => this.columnAt(hz) === column);
  }

  /** @param {number} column */
  columnName(column) {
    const own = this.listedIn(column);
    if (own.length > 0) return frequencies(Math.min(...own), Math.max(...own));
    const isPainted = this.listed.length > 0 && Array.from({ length: this.rows }, (_, row) => this.row(row)[column]).some(Number.isFinite);
    return isPainted ? frequency(this.nearestListed(this.hzOf(column))) : frequency(this.hzOf(column), this.columnHz / 100);
  }

  /** @param {number} row */
  rowName(row) {
    return dateTime(this.times.min + row * this.rowMillis, this.rowMillis < 1000 ? 23 : this.rowMillis < 60_000 ? 19 : 16);
  }

  /** The lowest value but for a few, and the highest. @returns {[number, number]} */
  range() {
    const stride = 2 * Math.floor(this.values.length / 20_000) + 1;
    const highest = this.values.reduce((most, v) => (v > most ? v : most), -Infinity);
    const some = this.values.filter((v, i) => i % stride === 0 && !Number.isNaN(v)).sort();
    return [some[Math.floor(some.length / 50)] ?? highest, highest];
  }

  /** A row for each time, and a column for each frequency. */
  csv() {
    const columns = this.listed.length > 0 ? [...new Set(this.listed.map((hz) => this.columnAt(hz)))] : [...Array(this.columns).keys()];
    const lines = [["time_utc", ...columns.map((column) => this.listedIn(column).map(Math.round).join(" ") || Math.round(this.hzOf(column)))].join()];
    for (let row = 0; row < this.rows; row++) {
      const time = new Date(this.times.min + row * this.rowMillis).toISOString().replace("T", " ").slice(0, -1);
      lines.push([time, ...columns.map((column) => this.values[row * this.columns + column]).map((v) => (Number.isNaN(v) ? "" : v.toFixed(2)))].join());
    }
    return new Blob([lines.join("\r\n"), "\r\n"], { type: "text/csv" });
  }
}

/** Each grows steadily lighter or darker, so that it reads in grey and to the colour-blind too. */
export const palettes = {
  levels: blend([[8, 14, 44], [24, 52, 128], [16, 116, 168], [30, 172, 140], [150, 210, 66], [252, 228, 60], [255, 252, 224]]),
  occupancy: blend([[240, 246, 252], [254, 224, 144], [250, 160, 70], [226, 84, 52], [164, 22, 64], [74, 6, 62]]),
};

/** @param {number[][]} stops */
function blend(stops) {
  return Array.from({ length: 256 }, (_, i) => {
    const at = (i / 256) * (stops.length - 1);
    return stops[Math.floor(at)].map((v, part) => Math.round(v + (stops[Math.floor(at) + 1][part] - v) * (at % 1)));
  });
}

/**
 * Time runs upward, so that the newest is next to a spectrum above it. What was not measured is hatched.
 * @param {Grid} grid @param {import("./axes.js").Axis} axis @param {number[][]} palette @param {(value: number) => string} name
 * @returns {import("./chart.js").Picture}
 */
export function heatMap(grid, axis, palette, name) {
  const colourOf = (/** @type {number} */ share) => palette[Math.min(255, Math.max(0, Math.floor(share * 256)))];
  return {
    x: grid.frequencies, y: grid.times, scale: { axis, colour: (share) => `rgb(${colourOf(share).join()})` },
    paint(pen, area) {
      const [left, top, width, height] = [area.left, area.top, area.width, area.height].map((n) => Math.round(n * devicePixelRatio));
      const [image, peaks] = [new ImageData(width, height), new Float32Array(grid.columns)];
      for (let y = 0; y < height; y++) {
        peaks.fill(-Infinity);
        for (let [row, end] = cellsOf(height - 1 - y, height, grid.rows); row < end; row++) {
          grid.row(row).forEach((v, column) => v > peaks[column] && (peaks[column] = v));
        }
        for (let x = 0, at = 4 * y * width; x < width; x++, at += 4) {
          let peak = -Infinity;
          for (let [column, end] = cellsOf(x, width, grid.columns); column < end; column++) peak = Math.max(peak, peaks[column]);
          const rgb = peak > -Infinity ? colourOf((peak - axis.min) / (axis.max - axis.min)) : hatching[Math.floor((x + y) / devicePixelRatio) % 8 < 2 ? 0 : 1];
          image.data[at] = rgb[0];
          image.data[at + 1] = rgb[1];
          image.data[at + 2] = rgb[2];
          image.data[at + 3] = 255;
        }
      }
      pen.putImageData(image, left, top);
    },
    readout(hz, time) {
      const [row, column] = [grid.rowAt(time), grid.columnAt(hz)];
      const value = grid.row(row)[column];
      return [Number.isNaN(value) ? t("Not measured", "无数据") : name(value), grid.columnName(column), grid.rowName(row)];
    },
  };
}

const hatching = [[176, 184, 196], [214, 219, 227]];

/** The cells that a pixel shows: at least one, and each cell is in some pixel. @param {number} pixel @param {number} pixels @param {number} cells */
function cellsOf(pixel, pixels, cells) {
  const first = Math.floor((pixel * cells) / pixels);
  return [first, Math.max(first + 1, Math.floor(((pixel + 1) * cells) / pixels))];
}
