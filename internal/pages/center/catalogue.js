// Which stations and tasks there are, and the controls that choose among them and their times.
import { button, field, h, notice, select } from "../shared/dom.js";
import { dateTime, frequencies } from "../shared/format.js";
import { t } from "../shared/language.js";
import { lines, now } from "./api.js";
import { change } from "./route.js";

/** @typedef {{name: string, address: string, device?: string, tasks: {name: string, function: string, state: string}[]}} Receiver */
/**
 * @typedef {object} Report
 * @property {string} [name] @property {string} version @property {string} platform @property {number} uptime_s
 * @property {{accepted: number, delivered: number, queued: number, dropped: number, disk_bytes: number, room_bytes: number}} queue
 * @property {{source: string, uncertainty_ms: number, system_offset_ms: number}} clock
 * @property {Receiver[]} receivers
 */
/**
 * @typedef {object} Health
 * @property {string} station @property {string[]} labels @property {"critical" | "warning" | "ok" | "unused"} health
 * @property {string} [last_seen] @property {number} [full_in_s] @property {Report} [report]
 * @property {{state: string, revision?: number, running?: number, reason?: string}} config
 * @property {import("../shared/problems.js").Problem[]} problems
 */
/** @typedef {{station: string, latitude: number | null, longitude: number | null}} Place */
/** @typedef {{task: string, function: string, device?: string, unit: string, points: number, start_hz: number, stop_hz: number, last: string}} Task */
/** @typedef {{id: string, label: string, hasData: boolean, health?: Health}} Station */

/** @param {Health} health */
export function nameOf({ station, report }) {
  return report?.name ? `${station} ${report.name}` : station;
}

/** Those that were added, and those known only by their data, such as imported or forwarded ones. @param {AbortSignal} signal @returns {Promise<Station[]>} */
export async function stations(signal) {
  /** @type {[Health[], Place[]]} */
  const [fleet, withData] = await Promise.all([lines("fleet", {}, signal), lines("stations", { positions: false }, signal)]);
  /** @type {Map<string, Station>} */
  const all = new Map(withData.map(({ station }) => [station, { id: station, label: station, hasData: true }]));
  for (const health of fleet) all.set(health.station, { id: health.station, label: nameOf(health), hasData: all.has(health.station), health });
  return [...all.values()].sort((a, b) => a.id.localeCompare(b.id, undefined, { numeric: true }));
}

/** @param {string} station @param {URLSearchParams} parameters @param {AbortSignal} signal @returns {Promise<Task[]>} */
export async function tasksOf(station, parameters, signal) {
  const [from, to] = [parameters.get("from"), parameters.get("to")];
  /** @type {Task[][]} */
  const lists = await Promise.all([{}, ...(from && to && Date.parse(from) < Date.parse(to) ? [{ from: new Date(Date.parse(from) - 900_000).toISOString(), to }] : [])]
    .map((times) => lines("tasks", { station, ...times }, signal)));
  return lists.flat().filter((task, i, all) => all.findIndex((other) => other.task === task.task) === i);
}

/** Says so if another task is shown than the link names. @param {URLSearchParams} parameters @param {Task | undefined} shown */
export function otherTaskNotice(parameters, shown) {
  const asked = parameters.get("task");
  return asked && shown && asked !== shown.task && notice("warning", t(`Task ${asked} has no recent data here, so ${shown.task} is shown.`, `任务 ${asked} 近期没有数据，现显示 ${shown.task}。`));
}

/** @param {Station[]} all @param {string} id */
export function stationPicker(all, id) {
  const gone = { task: undefined, min: undefined, max: undefined, at: undefined, width: undefined, series: undefined };
  return field(t("Station", "站点"), select("station", all.map((s) => [s.id, s.label]), id, (station) => change({ station, ...gone })));
}

/** @param {Task[]} all @param {Task} chosen */
export function taskPicker(all, chosen) {
  return field(t("Task", "任务"), select("task", all.map((k) => [k.task, `${k.task} · ${k.function} · ${frequencies(k.start_hz, k.stop_hz)}`]), chosen.task,
    (task) => change({ task, min: undefined, max: undefined, at: undefined, width: undefined, series: undefined })));
}

const [minute, hour, day] = [60_000, 3_600_000, 86_400_000];
/** @type {Record<string, [millis: number, label: string]>} */
const spans = {
  "5m": [5 * minute, t("5 min", "5 分钟")], "1h": [hour, t("1 h", "1 小时")], "6h": [6 * hour, t("6 h", "6 小时")],
  "24h": [day, t("24 h", "24 小时")], "7d": [7 * day, t("7 days", "7 天")], "30d": [30 * day, t("30 days", "30 天")],
};

/** The times of a view: either from and to, or the last so long. */
export class TimeRange {
  /** @param {URLSearchParams} parameters @param {string[]} offered @param {string} usual @param {Task} task */
  constructor(parameters, offered, usual, task) {
    const [from, to] = ["from", "to"].map((name) => Date.parse(parameters.get(name) ?? ""));
    this.offered = offered;
    this.last = from < to ? undefined : offered.find((name) => name === parameters.get("last")) ?? usual;
    const length = this.last ? spans[this.last][0] : to - from;
    // Of a task that has long ended, such as an imported one, the last hours are those that it has.
    const ended = Date.parse(task.last) + minute;
    this.moves = this.last !== undefined && now() - ended < length;
    this.end = this.last ? ended : to;
    this.length = length;
  }

  times() {
    const to = this.moves ? now() : this.end;
    return { from: new Date(to - this.length).toISOString(), to: new Date(to).toISOString() };
  }

  /** @param {[number, number]} range */
  static parametersOf([from, to]) {
    return { from: new Date(from).toISOString(), to: new Date(Math.max(to, from + 10)).toISOString(), last: undefined };
  }

  controls() {
    const [from, to] = Object.entries(this.times()).map(([name, time]) => h("input", { name, type: "datetime-local", step: "1", value: dateTime(time).replace(" ", "T") }));
    // On leaving the field, since a change comes with every digit that is typed.
    for (const input of [from, to]) {
      const before = input.value;
      input.onkeydown = (event) => event.key === "Enter" && input.blur();
      input.onblur = () => {
        const [start, end] = [Date.parse(from.value), Date.parse(to.value)];
        if (input.value === before || Number.isNaN(start + end)) return;
        change(TimeRange.parametersOf(start < end ? [start, end] : input === from ? [start, start + this.length] : [end - this.length, end]));
      };
    }
    return [
      h("div", { className: "segmented" }, this.offered.map((last) => {
        const choice = button(spans[last][1], () => change({ last, from: undefined, to: undefined }));
        choice.setAttribute("aria-pressed", String(last === this.last));
        return choice;
      })),
      field(t("From", "开始"), from), field(t("To", "结束"), to),
    ];
  }
}

/** The changes that a drag over frequency, time or both asks for. @param {[number, number] | undefined} hz @param {[number, number] | undefined} times */
export function zoomTo(hz, times) {
  change({ ...(hz && { min: Math.max(1, Math.floor(hz[0])), max: Math.max(2, Math.ceil(hz[1])) }), ...(times && TimeRange.parametersOf(times)) });
}

/** @param {URLSearchParams} parameters */
export function zoomReset(parameters) {
  return (parameters.has("min") || parameters.has("from")) &&
    button(t("Reset zoom", "取消缩放"), () => change({ min: undefined, max: undefined, from: undefined, to: undefined }));
}
