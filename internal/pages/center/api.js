// Requests to the center. The token is kept in this origin's storage and sent as a header,
// so no other site, not even one on another port, can make a request with it.

/** @typedef {Record<string, string | number | boolean | string[] | undefined>} Parameters */

const tokenKey = "rfcenter.token";
let clockAhead = 0;

export class Refusal extends Error {
  /** @param {number} status @param {string} message */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

export function token() {
  return sessionStorage.getItem(tokenKey) ?? localStorage.getItem(tokenKey) ?? "";
}

/** @param {string} text None logs out. @param {boolean} lasting Whether it outlasts the tab. */
export function keepToken(text, lasting) {
  sessionStorage.removeItem(tokenKey);
  localStorage.removeItem(tokenKey);
  if (text) (lasting ? localStorage : sessionStorage).setItem(tokenKey, text.replace(/[^0-9a-z]/gi, "").toUpperCase());
}

/** The center's time, in Unix ms, since a browser's clock may be wrong. */
export function now() {
  return Date.now() + clockAhead;
}

export const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;

/** @param {Parameters} parameters */
export function queryOf(parameters) {
  return new URLSearchParams(Object.entries(parameters).flatMap(([name, value]) => [value].flat().flatMap((v) => (v === undefined || v === "" ? [] : [[name, String(v)]]))));
}

/** @param {string} path @param {Parameters} parameters @param {AbortSignal | undefined} signal @param {unknown} [body] */
export async function request(path, parameters, signal, body) {
  const response = await fetch(`/v1/${path}?${queryOf(parameters)}`, {
    signal, cache: "no-store", headers: { Authorization: `Bearer ${token()}` }, ...(body === undefined ? {} : { method: "POST", body: JSON.stringify(body) }),
  });
  // The header has whole seconds, so a small difference says nothing.
  const ahead = Date.parse(response.headers.get("Date") ?? "") + 500 - Date.now();
  clockAhead = Math.abs(ahead) > 3000 ? ahead : 0;
  if (response.ok) return response;
  const refusal = new Refusal(response.status, (await response.json().catch(() => ({}))).error ?? response.statusText);
  if (refusal.status === 401) dispatchEvent(new CustomEvent("refused", { detail: refusal.message }));
  throw refusal;
}

/** @template Reply @param {string} path @param {Parameters} parameters @param {AbortSignal} [signal] @returns {Promise<Reply>} */
export async function get(path, parameters, signal) {
  return (await request(path, parameters, signal)).json();
}

/** @template Reply @param {string} path @param {unknown} body @param {AbortSignal} [signal] @returns {Promise<Reply>} */
export async function post(path, body, signal) {
  return (await request(path, {}, signal, body)).json();
}

/** @template Line @param {string} path @param {Parameters} parameters @param {AbortSignal} [signal] @returns {Promise<Line[]>} */
export async function lines(path, parameters, signal) {
  return (await (await request(path, parameters, signal)).text()).split("\n").filter(Boolean).map((line) => JSON.parse(line));
}
