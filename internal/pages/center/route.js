// The URL holds the whole view, as #/page?parameters, so that it can be shared and Back undoes a zoom.
import { queryOf } from "./api.js";

/** @typedef {{name: string, role: "admin" | "read", group?: string}} Caller */
/**
 * @typedef {object} Visit
 * @property {URLSearchParams} parameters
 * @property {AbortSignal} signal Ends when the view is left.
 * @property {Caller} caller
 */
/** @typedef {{title: string, content: import("../shared/dom.js").Child[]}} View */

export function here() {
  const [, page, query] = /^#?\/?([^?]*)\??(.*)$/.exec(location.hash) ?? [];
  return { page, parameters: new URLSearchParams(query) };
}

/** @param {string} page @param {import("./api.js").Parameters} [parameters] */
export function linkTo(page, parameters = {}) {
  return `#/${page}?${queryOf(parameters)}`.replace(/\?$/, "");
}

/** The link to this view with some parameters changed. Undefined removes one. @param {import("./api.js").Parameters} changes */
export function linkWith(changes) {
  const { page, parameters } = here();
  return linkTo(page, { ...Object.fromEntries([...parameters.keys()].map((name) => [name, parameters.getAll(name)])), ...changes });
}

/** @param {import("./api.js").Parameters} changes */
export function change(changes) {
  location.hash = linkWith(changes);
}
