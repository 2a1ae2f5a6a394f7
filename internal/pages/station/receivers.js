// A card for each receiver, with its tasks.
import { badge, button, card, empty, fill, h, messageOf, notice, select, table } from "../shared/dom.js";
import { ago, count, dateTime, none } from "../shared/format.js";
import { t } from "../shared/language.js";
import { taskState } from "../shared/problems.js";
import { call, pushedKeys, readsFiles } from "./api.js";
import { Part } from "./part.js";
import { functions } from "./task.js";

/** @typedef {import("./api.js").Station} Station */
/** @typedef {import("./api.js").Receiver} Receiver */

/** @type {[string, string][]} */
const pauses = [["15", t("for 15 min", "15 分钟")], ["60", t("for 1 h", "1 小时")], ["240", t("for 4 h", "4 小时")], ["1440", t("for 24 h", "24 小时")]];

export class Receivers {
  /** @param {import("./main.js").Actions} actions @param {(task: string) => void} watch */
  constructor(actions, watch) {
    this.actions = actions;
    this.watch = watch;
    this.part = new Part();
    /** What changes by the second, by task and by receiver. @type {Map<string, {state: HTMLElement, measured: HTMLElement}>} */
    this.cells = new Map();
    /** @type {Map<string, HTMLElement>} */
    this.notes = new Map();
    this.minutes = "60";
  }

  /** @param {Station} station */
  show(station) {
    const { receivers, config } = station.status;
    const shape = receivers.map((r) => [r.name, r.address, r.device, r.paused_until && Math.round(Date.parse(r.paused_until) / 60_000), r.tasks.map((task) => [task.name, task.function])]);
    this.part.show([shape, station.file, config.running, config.disabled], () => {
      this.cells.clear();
      return receivers.map((r) => this.card(station, r));
    });
    for (const task of receivers.flatMap((r) => r.tasks)) {
      const cells = this.cells.get(task.name);
      if (!cells) continue;
      fill(cells.state, badge(...taskState(task.state)));
      fill(cells.measured, count(task.measurements), h("small", {}, task.last_measured ? ago(task.last_measured, Date.now()) : ""));
    }
  }

  /** @param {Station} station @param {Receiver} receiver */
  card({ status, file }, receiver) {
    const { name, paused_until: until } = receiver;
    const note = this.notes.get(name) ?? h("div", { className: "stack" });
    this.notes.set(name, note);
    const editable = !readsFiles(receiver) && file.receiver.some((r) => r.name === name);
    const pause = async (/** @type {number} */ minutes) => {
      fill(note, minutes > 0 && notice("info", t("Putting the receiver's settings back…", "正在恢复接收机的原有设置…")));
      await call("pause", { receiver: name, length_ns: minutes * 60e9 }).then(() => fill(note), (error) => fill(note, notice("critical", messageOf(error))));
      await this.actions.refresh();
    };
    const length = select("pause", pauses, this.minutes, (minutes) => (this.minutes = minutes));
    length.setAttribute("aria-label", t("How long to pause", "暂停时长"));
    const disabled = file.task.filter((task) => status.config.disabled?.includes(task.name) && (task.receiver ?? file.receiver[0]?.name) === name);
    const tasks = [...receiver.tasks, ...disabled.map((task) => ({ name: task.name, function: task.function?.toUpperCase(), off: true }))].map((task) => {
      const row = { off: false, ...task, state: h("span", {}, badge("unused", t("disabled", "已停用"))), measured: h("span", {}, none) };
      this.cells.set(task.name, row);
      return { ...row, local: file.task.find((entry) => entry.name === task.name), pushed: pushedKeys(status, "task", task.name).length > 0 };
    });
    const element = card(name, [
      until ? button(t("Resume", "恢复"), () => pause(0), "primary") : h("span", { className: "tools" }, button(t("Pause", "暂停"), () => pause(Number(length.value))), length),
      editable && button(t("Change receiver", "修改接收机"), () => this.actions.receiver(name)),
      editable && button(t("Add a task", "添加任务"), () => this.actions.task("", name), tasks.length ? "" : "primary"),
    ],
    h("p", {}, receiver.device ?? "", " ", h("small", {}, receiver.address), " ", pushedKeys(status, "receiver", name).length > 0 && fromCenter()), note,
    until && notice("info", t(`Paused for an operator until ${dateTime(until, 16)}, when its tasks resume by themselves.`, `已暂停，供操作员使用至 ${dateTime(until, 16)}，届时任务自动恢复。`)),
    tasks.length === 0 ? empty(t("It has no task, so it measures nothing yet.", "尚无任务，因此还没有测量。")) : table([
      { title: t("Task", "任务"), cell: (task) => [task.name, " ", task.pushed ? fromCenter() : h("small", {}, tuning(task.local))] },
      { title: t("Function", "功能"), className: "wide", cell: (task) => functions[task.function]?.label ?? none },
      { title: t("State", "状态"), cell: (task) => task.state },
      { title: t("Measured", "测量次数"), className: "number wide", cell: (task) => task.measured },
      { title: "", cell: (task) => h("div", { className: "tools" }, !task.off && button(t("Watch", "查看"), () => this.watch(task.name)),
        task.local && editable && button(t("Change", "修改"), () => this.actions.task(task.name, name))) },
    ], tasks));
    element.classList.add("tasks");
    return element;
  }
}

function fromCenter() {
  return badge("info", t("pushed", "中心下发"));
}

/** @param {import("./api.js").Entry | undefined} task */
function tuning(task) {
  const listed = task?.frequencies?.split("\n") ?? [];
  return task?.start ? `${task.start} – ${task.stop}` : task?.frequency ?? listed.slice(0, 3).join(", ") + (listed.length > 3 ? ", …" : "");
}
