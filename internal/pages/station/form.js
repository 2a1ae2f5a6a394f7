// What the forms for a receiver and a task share: fields, mistakes in place, and saving only what was changed.
import { button, field, fill, h, messageOf, notice } from "../shared/dom.js";
import { t } from "../shared/language.js";
import { call, pushedKeys, Refusal } from "./api.js";

/** @typedef {import("../shared/dom.js").Child} Child */
/** @typedef {{control: HTMLInputElement | HTMLSelectElement, label: HTMLElement, mistake: HTMLElement, first: string, saved: boolean}} Field */
/** @typedef {{hint?: string, example?: string, options?: [string, string][], initial?: string, saved?: boolean, type?: string, whole?: boolean}} Look */

const lists = ["frequencies", "hours"];
// A comma between digits is a decimal sign.
const separators = /\s*(?:[;；，、]|,\s|,$|(?<=\D),)\s*/;
// The field itself shows the value that a mistake begins with.
const quotedValue = /^\w+ = "(?:[^"\\]|\\.)*": /;

export class Form {
  /** @param {import("./api.js").Station} station @param {"receiver" | "task"} table @param {string} name Empty for a new one. @param {import("./main.js").Actions} actions */
  constructor({ status, file }, table, name, actions) {
    this.table = table;
    this.name = name;
    this.actions = actions;
    this.version = file.version;
    /** @type {import("./api.js").Entry} */
    this.entry = file[table].find((entry) => entry.name === name) ?? {};
    this.pushed = pushedKeys(status, table, name);
    /** @type {Map<string, Field>} */
    this.fields = new Map();
    /** Keys to remove, whatever their fields say. @type {Set<string>} */
    this.cleared = new Set();
    this.outcome = h("div", { className: "stack" });
    this.controls = h("fieldset", { className: "stack" });
    this.saving = h("button", { className: "primary" }, t("Save", "保存"));
    this.closed = new AbortController();
  }

  /** @param {string} key @param {string} title @param {Look} [look] */
  field(key, title, { hint = "", example = "", options, initial = "", saved = true, type = "text", whole = false } = {}) {
    const stored = (this.name && saved ? this.entry[key] ?? "" : initial).replaceAll("\n", "; ");
    // The file may spell a choice in its own way.
    const first = options?.find(([value]) => value.toLowerCase() === stored.toLowerCase() && (key !== "receiver" || value === stored))?.[0] ?? stored;
    const choices = options && (options.some(([value]) => value === first) ? options : [[first, first], ...options]);
    const control = choices ? h("select", { name: key, value: first }, choices.map(([value, text]) => h("option", { value }, text)))
      : h("input", { name: key, type, value: first, placeholder: example, spellcheck: false, autocomplete: type === "password" ? "new-password" : "off" });
    const [label, mistake] = [field(title, control), h("div", { className: "mistake", role: "alert" })];
    label.classList.toggle("whole", whole);
    label.append(mistake, h("small", {}, this.pushed.includes(key) ? t("The center has pushed this setting, and its value wins.", "中心已下发此项设置，以中心的值为准。") : hint));
    this.fields.set(key, { control, label, mistake, first, saved });
    return label;
  }

  /** @param {string} key */
  value(key) {
    return this.fields.get(key)?.control.value ?? "";
  }

  /** @param {string} key @param {string} value */
  set(key, value) {
    const control = this.fields.get(key)?.control;
    if (control) control.value = value;
  }

  edit() {
    const settings = [...this.fields].flatMap(([key, { control, label, first, saved }]) => {
      const typed = label.hidden ? "" : control.value;
      const value = lists.includes(key) ? typed.split(separators).filter(Boolean).join("\n") : typed;
      return saved && (typed !== (this.name ? first : "") || this.cleared.has(key)) ? [{ key, value }] : [];
    });
    return { table: this.table, name: this.name, settings };
  }

  /** Shows each mistake at its field, and the others in a place. With no error it clears them. @param {HTMLElement} place @param {unknown} [error] */
  showMistakes(place, error) {
    const mistakes = error instanceof Refusal ? error.mistakes : error ? [{ key: "", text: messageOf(error) }] : [];
    for (const [key, { control, mistake }] of this.fields) {
      const own = mistakes.filter((m) => m.key === key);
      fill(mistake, own.map((m) => h("p", {}, m.text.replace(quotedValue, ""))));
      control.setAttribute("aria-invalid", String(own.length > 0));
      if (own.length > 0) control.closest("details")?.setAttribute("open", "");
    }
    const elsewhere = mistakes.filter((m) => this.fields.get(m.key)?.label.hidden ?? true);
    fill(place, elsewhere.length > 0 && notice("critical", elsewhere.map((m) => h("p", {}, m.text))));
    this.controls.querySelector(/** @type {"input"} */ ('[aria-invalid="true"]'))?.focus();
  }

  /** @param {object} edit @param {() => unknown} then */
  async send(edit, then) {
    this.controls.disabled = true;
    try {
      await call("save", { ...edit, version: this.version });
      this.closed.abort();
      await then();
    } catch (error) {
      this.controls.disabled = false;
      this.showMistakes(this.outcome, error);
      if (!(error instanceof Refusal && error.stale)) return;
      this.version = (await call("status")).file_version;
      fill(this.outcome, notice("warning", t("Nothing was saved: station.toml was changed, or the agent restarted, since this form opened. Cancel to look, or try again to make your changes to the file as it is now.",
        "未保存：打开此表单后，station.toml 已被修改或程序已重启。可取消后查看，或再试一次，在文件当前内容上应用你的修改。")));
    }
  }

  askToRemove() {
    const { table, name } = this;
    const remove = () => this.send({ table, name, remove: true }, () => this.actions.close(t(`${name} was removed.`, `已删除 ${name}。`)));
    fill(this.outcome, notice("warning", h("div", { className: "tools" }, t(`Remove ${name} from station.toml? What it has measured is kept.`, `从 station.toml 中删除 ${name}？已测量的数据会保留。`),
      button(t("Yes, remove it", "确认删除"), remove), button(t("Keep it", "保留"), () => fill(this.outcome)))));
  }

  /** @param {string} title @param {(name: string) => unknown} saved @param {...Child} content */
  element(title, saved, ...content) {
    const cancel = () => {
      this.closed.abort();
      this.actions.close();
    };
    fill(this.controls, ...content, this.outcome,
      h("footer", { className: "tools" }, this.saving, button(t("Cancel", "取消"), cancel), Boolean(this.name) && button(t("Remove", "删除"), () => this.askToRemove(), "danger")));
    const onsubmit = (/** @type {SubmitEvent} */ event) => {
      event.preventDefault();
      const [missing, text] = [[...this.fields].filter(([, f]) => f.control.required && !f.label.hidden && !f.control.value.trim()), t("This is needed.", "此项必填。")];
      if (missing.length > 0) this.showMistakes(this.outcome, new Refusal(missing.map(([key]) => ({ key, text })), false));
      else this.send(this.edit(), () => saved(this.name || this.value("name").trim()));
    };
    return h("form", { className: "card editor", noValidate: true, onsubmit }, h("h1", {}, title), this.controls);
  }

  /** @param {string[]} keys */
  require(keys) {
    for (const [key, { control }] of this.fields) control.required = keys.includes(key);
  }
}

/** @param {...Child} labels */
export function fields(...labels) {
  return h("div", { className: "fields" }, labels);
}

/** @param {string} stem @param {{name?: string}[]} taken */
export function freeName(stem, taken) {
  for (let n = 1; ; n++) if (!taken.some(({ name }) => name === stem + n)) return stem + n;
}

export const savedText = t("Saved in station.toml, and applied.", "已保存到 station.toml 并生效。");
