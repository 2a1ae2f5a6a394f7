// Numbers and times for people. Times are in the browser's zone.
import { t } from "./language.js";

export const none = "–";

/** @param {number} hz @returns {[scale: number, unit: string]} */
export function frequencyUnit(hz) {
  const size = Math.abs(hz);
  return size >= 1e10 ? [1e9, "GHz"] : size >= 1e6 ? [1e6, "MHz"] : size >= 1e3 ? [1e3, "kHz"] : [1, "Hz"];
}

/** @param {number} hz @param {number} [withinHz] Digits finer than this are left out. */
export function frequency(hz, withinHz = 1) {
  const [scale, unit] = frequencyUnit(hz);
  const digits = Math.min(9, Math.max(0, Math.ceil(Math.log10(scale / withinHz))));
  return `${Number((hz / scale).toFixed(digits))} ${unit}`;
}

/** @param {number} fromHz @param {number} toHz */
export function frequencies(fromHz, toHz) {
  return fromHz === toHz ? frequency(fromHz) : `${frequency(fromHz)} – ${frequency(toHz)}`;
}

/** A share that is not quite 0 or 1 never reads as either. @param {number | null | undefined} share */
export function percent(share) {
  if (share == null || Number.isNaN(share)) return none;
  if (share > 0 && share < 0.0005) return "<0.1%";
  return share < 1 && share >= 0.9995 ? ">99.9%" : `${(100 * share).toFixed(1)}%`;
}

/** @param {string} stored */
export function unitName(stored) {
  return stored.replace("uV", "µV");
}

/** @param {number | null | undefined} db @param {string} unit */
export function level(db, unit) {
  return db == null || Number.isNaN(db) ? none : `${db.toFixed(1)} ${unitName(unit)}`;
}

/** @param {number} n */
export function count(n) {
  return n.toLocaleString("en-US");
}

/** @param {number} n */
export function bytes(n) {
  const power = Math.min(4, Math.floor(Math.log2(Math.max(n, 1)) / 10));
  return `${(n / 1024 ** power).toFixed(power ? 1 : 0)} ${["B", "KiB", "MiB", "GiB", "TiB"][power]}`;
}

/** @param {number} seconds */
export function duration(seconds) {
  if (seconds < 120) return `${Math.max(0, Math.round(seconds))} ${t("s", "秒")}`;
  if (seconds < 7200) return `${Math.round(seconds / 60)} ${t("min", "分钟")}`;
  if (seconds < 172_800) return `${Math.round(seconds / 3600)} ${t("h", "小时")}`;
  return seconds < 730 * 86_400 ? `${Math.round(seconds / 86_400)} ${t("days", "天")}` : t("over 2 years", "2 年以上");
}

/** @param {string | undefined} time @param {number} now */
export function ago(time, now) {
  if (!time) return t("never", "从未");
  const since = duration((now - Date.parse(time)) / 1000);
  return t(`${since} ago`, `${since}前`);
}

/** Gives 2027-01-04 13:05:09.250, cut to a length. @param {number | string} time @param {number} [length] */
export function dateTime(time, length = 19) {
  const at = new Date(time);
  return new Date(at.getTime() - at.getTimezoneOffset() * 60_000).toISOString().replace("T", " ").slice(0, length);
}

/** @param {number} time */
export function zoneAt(time) {
  const east = -new Date(time).getTimezoneOffset();
  const minutes = Math.abs(east) % 60;
  return east === 0 ? "UTC" : `UTC${east < 0 ? "-" : "+"}${Math.floor(Math.abs(east) / 60)}${minutes ? `:${minutes}` : ""}`;
}
