// One station's state and log.
import { badge, card, empty, facts, fill, h, notice, repeat, table } from "../shared/dom.js";
import { ago, bytes, count, dateTime, duration, none } from "../shared/format.js";
import { t } from "../shared/language.js";
import { problemNotice, taskState } from "../shared/problems.js";
import { lines, now } from "./api.js";

/** @typedef {import("./catalogue.js").Health} Health */
/** @typedef {{time: string, level: string, text: string}} LogLine */

const refreshMillis = 10_000;

export const grades = { critical: t("Critical", "严重"), warning: t("Warning", "警告"), ok: t("OK", "正常"), unused: t("Not in use", "未启用") };

/** @type {Record<string, [import("../shared/dom.js").Tone, string]>} */
const configStates = { pending: ["info", "待生效"], applied: ["ok", "已生效"], "applied, untried": ["info", "已生效，未验证"], rejected: ["critical", "已拒绝"] };

/** @param {Health} station */
export function healthBadge({ health }) {
  return badge(health, grades[health]);
}

/** @param {string} state */
export function configBadge(state) {
  const [tone, name] = configStates[state] ?? ["unused", state];
  return state === "none" ? h("span", { className: "soft" }, t("local", "本地")) : badge(tone, t(state, name));
}

/** @param {Health} station */
function details({ report, config, labels, last_seen: seen, full_in_s: lasts }) {
  if (!report) return empty(t("The station has not reported yet.", "站点尚未上报状态。"));
  const { queue, clock } = report;
  const [within, offset] = [clock.uncertainty_ms.toFixed(1), (clock.system_offset_ms / 1000).toFixed(3)];
  return facts([
    [t("Last seen", "最近联系"), ago(seen, now())],
    [t("Agent", "程序"), t(`${report.version} on ${report.platform}, up for ${duration(report.uptime_s)}`, `${report.version}，${report.platform}，已运行 ${duration(report.uptime_s)}`)],
    [t("Frames", "数据帧"), t(`${count(queue.delivered)} delivered, ${count(queue.queued)} queued, ${count(queue.dropped)} lost`,
      `已上传 ${count(queue.delivered)}，排队 ${count(queue.queued)}，丢失 ${count(queue.dropped)}`)],
    [t("Room", "剩余空间"), bytes(queue.room_bytes) + (lasts === undefined ? "" : t(`, enough for ${duration(lasts)} with no link`, `，断网时可缓存 ${duration(lasts)}`))],
    [t("Clock", "时钟"), clock.source === "unsynced" ? t("not synced", "未同步") : t(`within ${within} ms; system clock off by ${offset} s`, `误差 ${within} ms 以内；系统时钟偏差 ${offset} s`)],
    [t("Configuration", "配置"), [configBadge(config.state), config.revision ? t(` revision ${config.revision}`, ` 版本 ${config.revision}`) : ""]],
    [t("Labels", "标签"), labels.join(", ") || none],
    ...report.receivers.map((r) => /** @type {[string, Node[]]} */ ([r.name, [
      h("div", {}, r.device ?? "", " ", h("small", {}, r.address)), ...r.tasks.map((task) => h("div", {}, `${task.name} `, badge(...taskState(task.state))))]])),
  ]);
}

/** @param {LogLine[]} log */
function logTable(log) {
  return log.length === 0 ? empty(t("The station has sent no log yet.", "站点尚未上传日志。")) : table([
    { title: t("Time", "时间"), className: "soft nowrap", cell: (line) => dateTime(line.time).slice(5) },
    { title: t("Message", "内容"), cell: (line) => [line.level !== "INFO" && badge(line.level === "ERROR" ? "critical" : "warning", line.level), " ", h("code", {}, line.text)] },
  ], [...log].reverse());
}

/** Parts that keep themselves up to date. @param {Health} first @param {AbortSignal} signal */
export function healthParts(first, signal) {
  const [grade, problems, state, log] = [h("span"), h("div", { className: "stack" }), h("div"), h("div", { className: "log" })];
  const draw = (/** @type {Health} */ health) => {
    fill(grade, healthBadge(health));
    fill(problems, health.problems.map(problemNotice));
    fill(state, details(health));
  };
  draw(first);
  const { station } = first;
  repeat(refreshMillis, signal, async () => {
    /** @type {[Health[], LogLine[]]} */
    const [[health], logged] = await Promise.all([lines("fleet", { station }, signal), lines("fleet/logs", { station }, signal)]);
    draw(health);
    fill(log, logTable(logged));
  }, (message) => {
    fill(grade);
    fill(problems, notice("critical", t("The station's state is out of date. ", "站点状态未能更新。"), message));
  });
  return { grade, problems, cards: h("div", { className: "columns" }, card(t("State", "运行状态"), null, state), card(t("Log", "日志"), null, log)) };
}
