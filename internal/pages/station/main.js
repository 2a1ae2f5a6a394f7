// The technician's page: it follows the agent, and shows either the station or a form.
import { fill, h, messageOf, notice, repeat } from "../shared/dom.js";
import { t } from "../shared/language.js";
import { call, Refusal } from "./api.js";
import { Overview } from "./overview.js";
import { receiverForm } from "./receiver.js";
import { taskForm } from "./task.js";

/**
 * @typedef {object} Actions
 * @property {(name: string) => void} receiver Opens a receiver's form, or with no name a new one's.
 * @property {(name: string, receiver: string) => void} task
 * @property {() => Promise<void>} refresh
 * @property {(said?: string, watch?: string) => Promise<void>} close Returns to the station, as it is now.
 */

const [refreshMillis, patienceMillis] = [1000, 8000];
const [alert, view] = [h("div", { className: "stack" }), h("div", { className: "stack" })];
/** @type {import("./api.js").Station | undefined} */
let station;
let [fileTrouble, asked, answered] = ["", 0, 0];

/** @type {Actions} */
const actions = {
  receiver: (name) => station && open(receiverForm(station, name, actions)),
  task: (name, receiver) => station && open(taskForm(station, name, receiver, actions)),
  refresh: () => refresh().catch(showGone),
  async close(said = "", watch = "") {
    await actions.refresh();
    overview.announce(said, watch);
    fill(view, overview.element);
  },
};
const overview = new Overview(actions);

/** @param {HTMLElement} form */
function open(form) {
  fill(view, form);
  scrollTo(0, 0);
  form.querySelector("input")?.focus();
}

async function refresh() {
  const [turn, patience] = [++asked, new AbortController()];
  setTimeout(() => patience.abort(), patienceMillis);
  /** @type {import("./api.js").Status} */
  const status = await call("status", {}, patience.signal);
  let [file, trouble] = [station?.file, fileTrouble];
  if (file?.version !== status.file_version || trouble) {
    try {
      [file, trouble] = [await call("file", {}, patience.signal), ""];
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      [file, trouble] = [undefined, messageOf(error)];
    }
  }
  if (turn < answered) return;
  answered = turn;
  [station, fileTrouble] = [{ status, file: file ?? { path: "", version: "", receiver: [], task: [] } }, trouble];
  document.title = `${status.station} · rfgate`;
  fill(alert);
  view.classList.remove("gone");
  overview.show(station, fileTrouble);
  if (!view.firstChild) fill(view, overview.element);
}

function showGone() {
  view.classList.add("gone");
  if (alert.firstChild) return;
  fill(alert, notice("critical", h("strong", {}, t("The agent does not answer", "程序没有响应")),
    h("p", {}, t("What is shown below is out of date. Start the rfgate service; this page carries on by itself.", "以下内容已过时。请启动 rfgate 服务，本页面会自动恢复。"))));
}

fill(document.body,
  h("header", { className: "bar" }, h("span", { className: "brand" }, h("img", { src: "/shared/icon.svg", alt: "" }), "rfgate"), t("This station", "本站")),
  h("main", {}, alert, view));
repeat(refreshMillis, new AbortController().signal, refresh, showGone);
