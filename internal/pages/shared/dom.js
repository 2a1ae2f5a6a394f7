// Building blocks. Text always goes in as text, never as markup.
import { t } from "./language.js";

/** @typedef {Node | string | number | null | undefined | false} Child */

/**
 * Makes an element. A property with a dash in its name is set as an attribute.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]> & {[attribute: `${string}-${string}`]: string}} [properties]
 * @param {...(Child | Child[])} children
 */
export function h(tag, properties = {}, ...children) {
  const element = document.createElement(tag);
  fill(element, ...children);
  for (const [name, value] of Object.entries(properties)) {
    if (name.includes("-") || name === "role") element.setAttribute(name, String(value));
    else Object.assign(element, { [name]: value });
  }
  return element;
}

/** Replaces an element's children. @param {Element} element @param {...(Child | Child[])} children */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat().flatMap((child) => (child == null || child === false ? [] : [child instanceof Node ? child : String(child)])));
}

/** @param {string} title @param {Child | Child[]} tools @param {...(Child | Child[])} children */
export function card(title, tools, ...children) {
  return h("section", { className: "card" }, h("header", {}, h("h2", {}, title), h("div", { className: "tools" }, tools)), ...children);
}

/** @param {string} label @param {() => unknown} onclick @param {string} [className] */
export function button(label, onclick, className = "") {
  return h("button", { type: "button", className, onclick }, label);
}

/** @param {string} label @param {HTMLElement} control */
export function field(label, control) {
  return h("label", { className: "field" }, h("span", {}, label), control);
}

/** @param {string} name @param {[value: string, label: string][]} options @param {string} value @param {(value: string) => unknown} choose */
export function select(name, options, value, choose) {
  const element = h("select", { name, onchange: () => choose(element.value) }, options.map(([v, label]) => h("option", { value: v, selected: v === value }, label)));
  return element;
}

/** @typedef {"critical" | "warning" | "ok" | "unused" | "info"} Tone */

/** @param {Tone} tone @param {string} text */
export function badge(tone, text) {
  return h("span", { className: `badge ${tone}` }, text);
}

/** @param {Tone} tone @param {...(Child | Child[])} children */
export function notice(tone, ...children) {
  return h("div", { className: `notice ${tone}`, role: tone === "critical" ? "alert" : "status" }, ...children);
}

/** @param {...(Child | Child[])} children */
export function empty(...children) {
  return h("p", { className: "empty" }, ...children);
}

/** @param {[label: string, value: Child | Child[]][]} pairs */
export function facts(pairs) {
  return h("dl", { className: "facts" }, pairs.flatMap(([label, value]) => [h("dt", {}, label), h("dd", {}, value)]));
}

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} title
 * @property {(row: Row) => Child | Child[]} cell
 * @property {string} [className] "number" aligns right, and "wide" is left out on a phone.
 */

/** @template Row @param {Column<Row>[]} columns @param {Row[]} rows */
export function table(columns, rows) {
  const head = h("tr", {}, columns.map((c) => h("th", { className: c.className ?? "", scope: "col" }, c.title)));
  const body = rows.map((row) => h("tr", {}, columns.map((c) => h("td", { className: c.className ?? "" }, c.cell(row)))));
  return h("div", { className: "scroll" }, h("table", {}, h("thead", {}, head), h("tbody", {}, body)));
}

/** @param {string} name @param {Blob} content */
export function download(name, content) {
  const href = URL.createObjectURL(content);
  h("a", { href, download: name.replace(/[\\/:*?"<>|\s]+/g, "-") }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** @param {unknown} error */
export function messageOf(error) {
  if (error instanceof TypeError && /fetch|network|load/i.test(error.message)) return t("There is no answer from the server.", "服务器没有响应。");
  return error instanceof Error ? error.message : String(error);
}

/**
 * Runs work now, and again after each pause while the page can be seen, until the signal ends.
 * @param {number} pauseMillis @param {AbortSignal} signal @param {() => Promise<unknown>} work @param {(message: string) => void} failed
 */
export async function repeat(pauseMillis, signal, work, failed) {
  for (let first = true; !signal.aborted; first = false) {
    if (first || !document.hidden) await attempt(signal, work, failed);
    await new Promise((resolve) => setTimeout(resolve, pauseMillis));
  }
}

/** Runs work, and reports a failure unless the view has been left. @param {AbortSignal} signal @param {() => Promise<unknown>} work @param {(message: string) => void} failed */
export async function attempt(signal, work, failed) {
  try {
    await work();
  } catch (error) {
    if (!signal.aborted) failed(messageOf(error));
  }
}
