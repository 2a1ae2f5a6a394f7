// Calls to the agent. Each is a POST of JSON, which no other site can send.
import { t } from "../shared/language.js";

/** @typedef {{key: string, text: string}} Mistake */
/** @typedef {{name: string, function: string, state: string, measurements: number, last_measured?: string}} Task */
/** @typedef {{name: string, address: string, device?: string, tasks: Task[], paused_until?: string}} Receiver */
/** @typedef {{table?: string, name?: string, key: string, file: string, line: number}} Source */
/**
 * @typedef {object} Status
 * @property {string} station @property {string} [name] @property {string} version @property {string} started @property {string} now
 * @property {number} queued @property {number} delivered @property {number} dropped @property {number} room_bytes
 * @property {{url: string, last_delivery?: string, error?: string}} uplink
 * @property {{source: string, server?: string, uncertainty_ms?: number}} clock
 * @property {Receiver[]} receivers @property {import("../shared/problems.js").Problem[]} problems
 * @property {{state: string, revision?: number, running?: number, reason?: string, disabled?: string[], sources: Source[]}} config
 * @property {string} file_version @property {boolean} unapplied
 */
/** @typedef {Record<string, string>} Entry A receiver or task of station.toml. */
/** @typedef {{path: string, version: string, receiver: Entry[], task: Entry[]}} File */
/** @typedef {{status: Status, file: File}} Station */

export class Refusal extends Error {
  /** @param {Mistake[]} mistakes @param {boolean} stale */
  constructor(mistakes, stale) {
    super(mistakes.map((m) => m.text).join("\n"));
    this.mistakes = mistakes;
    this.stale = stale;
  }
}

/** @template Result @param {string} name @param {object} [request] @param {AbortSignal} [signal] @returns {Promise<Result>} */
export async function call(name, request = {}, signal) {
  const response = await fetch(`/page/${name}`, { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(request), signal }).catch(() => {
    throw new Error(t("The agent does not answer.", "程序没有响应。"));
  });
  if (!response.ok) throw new Error(await response.text());
  const { result, mistakes, stale } = await response.json();
  if (mistakes) throw new Refusal(mistakes, Boolean(stale));
  return result;
}

/** The keys of a receiver or task that the center has pushed. @param {Status} status @param {string} table @param {string} name */
export function pushedKeys({ config }, table, name) {
  return config.sources.filter((s) => s.table === table && s.name === name && s.file === `revision ${config.running}`).map((s) => s.key);
}

/** @param {{address?: string} | undefined} receiver */
export function readsFiles(receiver) {
  return /^file:/i.test(receiver?.address ?? "");
}
