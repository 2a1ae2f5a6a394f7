// Redrawing that leaves a button alone while someone is about to press it.
import { fill, h } from "../shared/dom.js";

/** A part of the page that is made anew only when what it shows has changed. */
export class Part {
  /** @param {string} [className] */
  constructor(className = "stack") {
    this.element = h("div", { className });
    this.shown = "";
  }

  /** @param {unknown} facts @param {() => import("../shared/dom.js").Child | import("../shared/dom.js").Child[]} make */
  show(facts, make) {
    const now = JSON.stringify(facts);
    if (now !== this.shown) fill(this.element, make());
    this.shown = now;
  }
}
