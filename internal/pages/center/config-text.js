// A text area with line numbers.
import { fill, h } from "../shared/dom.js";

export class NumberedText {
  /** @param {string} name @param {string} label @param {boolean} readOnly */
  constructor(name, label, readOnly) {
    this.numbers = h("pre", { "aria-hidden": "true" });
    this.area = h("textarea", { name, readOnly, wrap: "off", spellcheck: false, autocapitalize: "off", autocomplete: "off", "aria-label": label });
    this.area.onscroll = () => (this.numbers.scrollTop = this.area.scrollTop);
    this.area.addEventListener("input", () => this.number([]));
    this.element = h("div", { className: "numbered" }, this.numbers, this.area);
  }

  get text() {
    return this.area.value;
  }

  set text(text) {
    this.area.value = text;
    this.number([]);
  }

  /** @param {number[]} marked The lines that have mistakes. */
  number(marked) {
    const runs = [""];
    const lines = this.text.split("\n").length;
    for (let line = 1; line <= lines; line++) {
      if (marked.includes(line)) runs.push(String(line), "\n");
      else runs[runs.length - 1] += `${line}\n`;
    }
    fill(this.numbers, runs.map((run, i) => (i % 2 ? h("mark", { className: "critical" }, run) : run)));
    this.area.rows = lines + 1;
    this.numbers.scrollTop = this.area.scrollTop;
  }

  /** @param {number} line */
  goTo(line) {
    const lines = this.text.split("\n").slice(0, line);
    const end = lines.join("\n").length;
    this.area.focus();
    this.area.setSelectionRange(end - lines[lines.length - 1].length, end);
    this.area.scrollTop = (line - 1) * parseFloat(getComputedStyle(this.area).lineHeight) - this.area.clientHeight / 2;
  }
}
