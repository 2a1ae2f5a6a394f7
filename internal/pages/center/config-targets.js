// Which stations the Configuration page is about, and the pushed texts that they have.
import { field, h } from "../shared/dom.js";
import { count } from "../shared/format.js";
import { t } from "../shared/language.js";
import { get, post } from "./api.js";
import { nameOf } from "./catalogue.js";
import { linkTo } from "./route.js";

/** @typedef {import("./catalogue.js").Health} Health */
/** @typedef {{stations?: string[], group?: string, all?: boolean}} Targets */
/** @typedef {{stations: string[], diff: string, unknown?: boolean}} Difference */
/** @typedef {{stations: string[], text: string, revision: number, unknown?: boolean}} Version */

/** More names than this are a wall of text. */
const namesShown = 6;

/** @param {URLSearchParams} parameters @returns {Targets} */
export function targetsOf(parameters) {
  const [stations, group] = [parameters.getAll("station"), parameters.get("group")];
  return stations.length > 0 ? { stations } : group ? { group } : { all: true };
}

/** @param {Targets} targets */
export function parametersOf({ stations, group }) {
  return { station: stations, group };
}

/** @param {Targets} targets @param {Health[]} fleet */
export function membersOf({ stations, group }, fleet) {
  return fleet.filter((s) => (stations ? stations.includes(s.station) : !group || s.labels.includes(group)));
}

/** @param {number} n */
export function stationCount(n) {
  return t(n === 1 ? "1 station" : `${count(n)} stations`, `${count(n)} 个站点`);
}

/** @param {string[]} ids */
export function someNames(ids) {
  const [first, more] = [ids.slice(0, namesShown).join(t(", ", "、")), ids.length - namesShown];
  return more > 0 ? t(`${first} and ${count(more)} more`, `${first} 等 ${stationCount(ids.length)}`) : first;
}

/** @param {Targets} targets */
export function targetsName({ stations, group, all }) {
  return all ? t("All stations", "全部站点") : group ? t(`Group ${group}`, `分组 ${group}`) : someNames(stations ?? []);
}

/** @param {Health[]} fleet @param {Targets} chosen */
export function targetPicker(fleet, chosen) {
  const linkOf = (/** @type {Targets} */ targets) => linkTo("config", parametersOf(targets));
  const option = (/** @type {Targets} */ targets, label = `${targetsName(targets)} (${membersOf(targets, fleet).length})`) => h("option", { value: linkOf(targets) }, label);
  const groups = [...new Set(fleet.flatMap((s) => s.labels))].sort();
  const picker = h("select", { name: "targets", onchange: () => (location.hash = picker.value) }, option({ all: true }),
    groups.length > 0 && h("optgroup", { label: t("Groups", "分组") }, groups.map((group) => option({ group }))),
    h("optgroup", { label: t("Stations", "站点") }, fleet.map((s) => option({ stations: [s.station] }, nameOf(s)))));
  if (![...picker.options].some((o) => o.value === linkOf(chosen))) picker.append(option(chosen));
  picker.value = linkOf(chosen);
  return field(t("Stations", "站点"), picker);
}

/** The largest group comes first. Stations that differ only in a hidden password are in one. @param {object} request @param {AbortSignal} signal */
export async function differences(request, signal) {
  /** @type {{groups: Difference[]}} */
  const { groups } = await post("config/diff", request, signal);
  /** @type {Map<string, Difference>} */
  const alike = new Map();
  for (const group of groups) {
    const key = `${group.unknown} ${group.diff}`;
    alike.set(key, { ...group, stations: [...(alike.get(key)?.stations ?? []), ...group.stations] });
  }
  return [...alike.values()].sort((a, b) => b.stations.length - a.stations.length);
}

/**
 * The different texts of a revision or, with none, those in force. Stations have the same text if they differ alike from an empty one.
 * @param {Targets} targets @param {number | undefined} revision @param {AbortSignal} signal @returns {Promise<Version[]>}
 */
export async function versions(targets, revision, signal) {
  const groups = await differences({ ...targets, ...(revision ? { from: 0, to: revision } : { rollback: true, to: 0 }) }, signal);
  return Promise.all(groups.map(async ({ stations }) => {
    /** @type {Omit<Version, "stations">} */
    const shown = await get("config", { station: stations[0], revision }, signal);
    return { stations, text: shown.text, revision: shown.revision, unknown: shown.unknown };
  }));
}
