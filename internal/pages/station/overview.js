// The station at a glance.
import { button, fill, h, notice, table } from "../shared/dom.js";
import { ago, bytes, count, dateTime, duration, none } from "../shared/format.js";
import { t } from "../shared/language.js";
import { problemNotice } from "../shared/problems.js";
import { Live } from "./live.js";
import { Part } from "./part.js";
import { Receivers } from "./receivers.js";

/** @typedef {import("./api.js").Status} Status */

export class Overview {
  /** @param {import("./main.js").Actions} actions */
  constructor(actions) {
    this.actions = actions;
    this.title = h("h1");
    this.about = h("small");
    this.said = h("div", { className: "stack" });
    this.tiles = h("div", { className: "tiles" });
    this.problems = new Part();
    this.welcome = new Part();
    this.sources = new Part();
    this.live = new Live();
    this.receivers = new Receivers(actions, (task) => this.live.choose(task));
    this.add = button(t("Add a receiver", "添加接收机"), () => actions.receiver(""));
    this.element = h("div", { className: "stack" }, h("div", { className: "heading" }, this.title, this.about, h("div", { className: "tools" }, this.add)),
      this.said, this.welcome.element, this.tiles, this.problems.element, this.live.element, this.receivers.part.element, this.sources.element);
  }

  /** @param {string} said @param {string} watch A task to show. */
  announce(said, watch) {
    const note = said ? notice("ok", said) : null;
    fill(this.said, note);
    setTimeout(() => note?.remove(), 15_000);
    if (watch) this.live.choose(watch);
  }

  /** @param {import("./api.js").Station} station @param {string} fileTrouble */
  show(station, fileTrouble) {
    const { status } = station;
    const [now, isNew] = [Date.parse(status.now), status.receivers.length === 0 && !fileTrouble];
    const up = duration((Date.now() - Date.parse(status.started)) / 1000);
    this.title.textContent = `${status.station} ${status.name ?? ""}`.trim();
    this.about.textContent = t(`rfgate ${status.version}, up for ${up}`, `rfgate ${status.version}，已运行 ${up}`);
    this.add.hidden = isNew || Boolean(fileTrouble);
    fill(this.tiles, tiles(status, now));
    this.problems.show([status.problems, fileTrouble, status.unapplied, status.config.state, status.config.reason], () => problems(status, fileTrouble));
    this.welcome.show(isNew, () => isNew && welcome(this.actions));
    this.live.show(status);
    this.receivers.show(station);
    this.sources.show([status.config.running, status.config.sources], () => Boolean(status.config.running) && sources(status));
  }
}

/** @param {import("./main.js").Actions} actions */
function welcome(actions) {
  return h("section", { className: "card welcome" }, h("h2", {}, t("This station has no receiver yet", "本站还没有接收机")),
    h("ol", {}, [t("Connect the receiver, and switch it on.", "连接接收机并开机。"), t("Add it by its address or serial port, and test it.", "按地址或串口添加，并进行测试。"),
      t("Give it a task. Measuring starts at once.", "为它添加任务，测量立即开始。")].map((step) => h("li", {}, step))),
    button(t("Add a receiver", "添加接收机"), () => actions.receiver(""), "primary"));
}

/** @param {Status} status @param {number} now */
function tiles({ receivers, problems, uplink, clock, queued, delivered, dropped, room_bytes: room }, now) {
  const has = (/** @type {string[]} */ ...names) => problems.some((p) => names.includes(p.name));
  const tile = (/** @type {string} */ tone, /** @type {string} */ name, /** @type {string} */ value, /** @type {string} */ detail) =>
    h("div", { className: `tile ${tone}` }, name, h("b", {}, value), h("small", {}, detail));
  const tasks = receivers.flatMap((r) => r.tasks);
  const [measuring, troubled] = [["measuring"], ["failing", "silent", "refused"]].map((states) => tasks.filter((task) => states.includes(task.state)).length);
  const [tone, link] = has("not_joined") ? ["warning", t("Not joined", "未加入")] : uplink.error ? ["warning", t("Down", "中断")]
    : uplink.last_delivery ? ["ok", t("Up", "正常")] : ["unused", t("Nothing sent yet", "尚未上传")];
  const [last, within] = [ago(uplink.last_delivery, Date.now()), clock.uncertainty_ms?.toFixed(1)];
  return [
    tile(troubled ? "critical" : measuring ? "ok" : "unused", t("Tasks", "任务"), tasks.length ? t(`${measuring} of ${tasks.length} measuring`, `${measuring}/${tasks.length} 测量中`) : t("None", "无"),
      troubled ? t(`${troubled} in trouble`, `${troubled} 个异常`) : t(`${receivers.length || "No"} receiver${receivers.length === 1 ? "" : "s"}`, `${receivers.length} 台接收机`)),
    tile(has("disk_failing", "queue_full") ? "critical" : dropped ? "warning" : "", t("Queue", "队列"), t(`${count(queued)} waiting`, `${count(queued)} 帧待传`),
      t(`${count(delivered)} delivered, ${count(dropped)} lost; room for ${bytes(room)}`, `已上传 ${count(delivered)}，丢失 ${count(dropped)}；剩余 ${bytes(room)}`)),
    tile(tone, t("Link", "上行链路"), link, t(`Last delivery: ${last}`, `最近上传：${last}`)),
    tile(has("clock_unsynced", "clock_sources_disagree") ? "warning" : "ok", t("Clock", "时钟"), has("clock_unsynced") ? t("Not synced", "未同步") : t("Synced", "已同步"),
      within ? t(`within ${within} ms of ${clock.server ?? clock.source}`, `与 ${clock.server ?? clock.source} 误差 ${within} ms 以内`) : dateTime(now)),
  ];
}

/** @param {Status} status @param {string} fileTrouble */
function problems({ problems, unapplied, config }, fileTrouble) {
  return [
    fileTrouble ? notice("warning", h("strong", {}, t("Nothing can be changed here until station.toml is mended", "修正 station.toml 之前，无法在此修改设置")), h("p", {}, fileTrouble))
      : unapplied && notice("info", t("station.toml has edits that are not in force. Saving here applies them too, as does rfgate reload.", "station.toml 中有尚未生效的修改。在此保存或运行 rfgate reload 都会使其生效。")),
    config.state === "rejected" && !problems.some((p) => p.name === "push_unfit") &&
      problemNotice({ name: "config_rejected", detail: config.reason ?? "", remedy: "the station runs on as it was; have the center push a corrected file" }),
    ...problems.map(problemNotice),
  ];
}

/** @param {Status} status */
function sources({ config }) {
  /** @type {Map<string, {owner: string, pushed: string[], local: string[]}>} */
  const owners = new Map();
  const kinds = /** @type {Record<string, string>} */ ({ "": t("station", "站点"), receiver: t("receiver", "接收机"), task: t("task", "任务"), band: t("band", "频段"), watch: t("watched", "重点频率"), clock: t("clock", "时钟") });
  for (const s of config.sources) {
    const owner = `${kinds[s.table ?? ""] ?? s.table} ${s.name ?? ""}`;
    if (!owners.has(owner)) owners.set(owner, { owner, pushed: [], local: [] });
    owners.get(owner)?.[s.file === `revision ${config.running}` ? "pushed" : "local"].push(s.key);
  }
  return h("section", { className: "card sources" }, h("h2", {}, t("Where each setting comes from", "各项设置的来源")),
    h("p", { className: "soft" }, t(`The center's revision ${config.running} is laid over station.toml, and wins where both have a setting.`, `中心下发的版本 ${config.running} 叠加在 station.toml 之上，两者冲突时以中心为准。`)),
    table([
      { title: t("Of", "对象"), cell: (row) => row.owner },
      { title: t("From the center", "来自中心"), cell: (row) => row.pushed.join(", ") || none },
      { title: t("From station.toml", "来自 station.toml"), cell: (row) => row.local.join(", ") || none },
    ], [...owners.values()]));
}
