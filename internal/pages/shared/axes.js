// Where an axis has its ticks, and what they say.
import { dateTime, frequencyUnit, zoneAt } from "./format.js";
import { t } from "./language.js";

/**
 * @typedef {object} Axis
 * @property {"frequency" | "time" | "number"} kind
 * @property {number} min In Hz, or Unix ms.
 * @property {number} max
 * @property {string} [label] A number's.
 */
/** @typedef {{at: number, text: string}} Tick */

const [minute, hour, day] = [60_000, 3_600_000, 86_400_000];
const timeSteps = [1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 2000, 5000, 10_000, 15_000, 30_000,
  ...[1, 2, 5, 10, 15, 30].map((n) => n * minute), ...[1, 2, 3, 6, 12].map((n) => n * hour), ...[1, 2, 5, 7, 14, 30, 91, 365].map((n) => n * day)];

/** @param {number} least */
function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(least));
  return power * ([1, 2, 5].find((n) => n * power >= least) ?? 10);
}

/** Widens a range to round numbers. @param {number} min @param {number} max @param {number} step @returns {{min: number, max: number}} */
export function rounded(min, max, step) {
  const low = Math.floor(min / step) * step;
  return { min: low, max: Math.max(Math.ceil(max / step) * step, low + step) };
}

/** @param {Axis} axis */
export function labelOf(axis) {
  if (axis.kind === "frequency") return `${t("Frequency", "频率")} (${frequencyUnit(axis.max)[1]})`;
  if (axis.kind === "number") return axis.label ?? "";
  const [first, last] = [dateTime(axis.min, 10), dateTime(axis.max - 1, 10)];
  const zones = new Set([zoneAt(axis.min), zoneAt(axis.max - 1)]);
  return `${first === last ? first : t("Time", "时间")} (${[...zones].join(t(", then ", "，之后 "))})`;
}

/** @param {Axis} axis @param {number} most @returns {Tick[]} */
export function ticksOf(axis, most) {
  const least = (axis.max - axis.min) / Math.max(most, 1);
  if (!(least > 0 && least < Infinity)) return [];
  if (axis.kind === "time") return timeTicks(axis, timeSteps.find((step) => step >= least) ?? roundStep(least / day / 365) * 365 * day);
  const [step, scale] = [roundStep(least), axis.kind === "frequency" ? frequencyUnit(axis.max)[0] : 1];
  const digits = Math.min(12, Math.max(0, Math.ceil(Math.log10(scale / step) - 1e-9)));
  const ticks = [];
  for (let n = Math.ceil(axis.min / step - 1e-9); n * step <= axis.max + step * 1e-9 && ticks.length <= most + 1; n++) {
    ticks.push({ at: n * step, text: ((n * step) / scale + 0).toFixed(digits) });
  }
  return ticks;
}

/** Ticks lie on round times of the local clock, which skips some and repeats some when it changes. @param {Axis} axis @param {number} step @returns {Tick[]} */
function timeTicks(axis, step) {
  const offsetAt = (/** @type {number} */ time) => -new Date(time).getTimezoneOffset() * minute;
  const ticks = [];
  const [january, july] = [0, 6].map((month) => Date.UTC(new Date(axis.min).getFullYear(), month));
  const times = [...new Set([axis.min, axis.max, january, july].map(offsetAt))].flatMap((offset) => {
    const first = Math.ceil((axis.min + offset) / step) * step - offset;
    return Array.from({ length: Math.floor((axis.max - first) / step) + 1 }, (_, i) => first + i * step).filter((at) => offsetAt(at) === offset);
  });
  for (const at of times.sort((a, b) => a - b)) {
    const text = dateTime(at, 23);
    const [from, to] = step >= 91 * day ? [0, 10] : step >= day || (step >= minute && text.includes(" 00:00:00")) ? [5, 10] : step >= minute ? [11, 16] : step >= 1000 ? [11, 19] : [14, 23];
    ticks.push({ at, text: text.slice(from, to) });
  }
  return ticks;
}
