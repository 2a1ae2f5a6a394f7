// The file that is being written. Drafts may hold passwords, so they are kept in memory only.
import { attempt, badge, button, card, fill, h, notice } from "../shared/dom.js";
import { t } from "../shared/language.js";
import { openDialog } from "./config-dialog.js";
import { example } from "./config-example.js";
import { someNames, stationCount } from "./config-targets.js";
import { NumberedText } from "./config-text.js";

/** @typedef {import("./config-targets.js").Version} Version */
/** @typedef {{name: string, text: string}} ConfigFile */

/** The center's limit. */
const maxFileBytes = 1 << 20;
const typedName = "editor.toml";

/** By caller and targets. @type {Map<string, ConfigFile>} */
const drafts = new Map();
addEventListener("beforeunload", (event) => drafts.size > 0 && event.preventDefault());

/** @param {File} file @returns {Promise<ConfigFile>} */
async function readFile(file) {
  if (file.size > maxFileBytes) throw new Error(t(`${file.name} is over 1 MiB; check that it is the right file.`, `${file.name} 超过 1 MiB，请确认文件是否正确。`));
  const reader = new FileReader(); // which, unlike file.text(), heeds a UTF-16 BOM
  await new Promise((resolve, reject) => Object.assign(reader, { onload: resolve, onerror: () => reject(reader.error) }).readAsText(file));
  const text = String(reader.result);
  if (/[\0\uFFFD]/.test(text)) throw new Error(t(`${file.name} is not UTF-8 text; save it as UTF-8.`, `${file.name} 不是 UTF-8 文本，请另存为 UTF-8 编码。`));
  return { name: file.name, text };
}

/** @param {Version} version */
function versionName({ text, revision, unknown }) {
  if (unknown) return t("a push of which the center has no record", "中心没有记录的配置");
  return text ? t(`the text of revision ${revision}`, `版本 ${revision} 的内容`) : t("station.toml alone", "仅 station.toml");
}

export class Editor {
  /** @param {import("./config.js").Subject} subject */
  constructor(subject) {
    this.subject = subject;
    this.key = JSON.stringify([subject.caller.name, subject.targets]);
    this.box = new NumberedText("text", t("Pushed file", "下发文件"), !subject.mayPush);
    this.name = typedName;
    /** What the editor holds when there is no draft. */
    this.start = "";
    this.onchange = () => {};
    this.origin = h("div", { className: "stack" });
    this.trouble = h("div", { className: "stack" });
    this.draftTools = h("span", { className: "tools", hidden: true }, badge("warning", t("Draft", "草稿")),
      button(t("Discard", "放弃"), () => this.load({ name: typedName, text: this.start })));
    this.box.area.oninput = () => this.changed();
    const chooser = h("input", { type: "file", name: "file", hidden: true, "aria-label": t("File", "文件") });
    chooser.onchange = () => attempt(subject.signal, async () => {
      const [file] = chooser.files ?? [];
      chooser.value = "";
      if (file) this.load(await readFile(file));
    }, (message) => fill(this.trouble, notice("critical", message)));
    this.element = card(t("Pushed file", "下发文件"), subject.mayPush && [this.draftTools, chooser, button(t("Open a file…", "打开文件…"), () => chooser.click())],
      this.origin, this.trouble, this.box.element);
    const draft = drafts.get(this.key);
    if (draft) this.put(draft);
  }

  /** Says what the stations run, and starts from the commonest text unless there is a draft. @param {Version[]} inForce */
  follow(inForce) {
    const { mayPush, members } = this.subject;
    const pushed = inForce.find((version) => version.text);
    this.start = pushed?.text.replace(/\r\n?/g, "\n") ?? example(members);
    if (!drafts.has(this.key) && this.box.text !== this.start) this.put({ name: typedName, text: this.start });
    this.box.element.hidden = !mayPush && !pushed;
    if (inForce.length === 1) {
      const name = versionName(inForce[0]);
      return fill(this.origin, h("p", { className: "soft" }, t(`In force at ${stationCount(inForce[0].stations.length)}: ${name}.`, `${stationCount(inForce[0].stations.length)}当前运行：${name}。`)));
    }
    fill(this.origin, notice("warning", h("strong", {}, t("These stations differ. ", "这些站点的配置不一致。")), mayPush && t("A push gives them all the same file.", "下发后它们将使用同一份文件。"),
      h("ul", {}, inForce.map((version) => h("li", {}, `${someNames(version.stations)}${t(": ", "：")}${versionName(version)} `,
        version.text !== "" && button(mayPush ? t("Start from this", "以此为基础") : t("Show", "查看"), () => this.load({ name: typedName, text: version.text }), "link"))))));
  }

  /** Asks first, if a draft would be lost. @param {ConfigFile} file */
  load(file) {
    const replace = () => {
      this.put(file);
      this.box.area.focus();
    };
    if (!drafts.has(this.key)) return replace();
    const dialog = openDialog(t("Discard the draft?", "放弃草稿？"), this.subject.signal, h("p", {}, t("What is in the editor has not been pushed, and will be lost.", "编辑器中的内容尚未下发，将会丢失。")),
      button(t("Discard the draft", "放弃草稿"), () => {
        dialog.close();
        replace();
      }, "primary"));
  }

  /** @param {ConfigFile} file */
  put({ name, text }) {
    [this.name, this.box.text] = [name, text];
    this.changed();
  }

  /** @returns {ConfigFile} */
  file() {
    return { name: this.name, text: this.box.text };
  }

  changed() {
    if (this.subject.mayPush && this.box.text !== this.start) drafts.set(this.key, this.file());
    else drafts.delete(this.key);
    this.draftTools.hidden = !drafts.has(this.key);
    fill(this.trouble);
    this.onchange();
  }

  /** Forgets the draft, unless more was typed meanwhile. @param {ConfigFile} file */
  pushed({ text }) {
    if (drafts.get(this.key)?.text === text) drafts.delete(this.key);
  }
}
