// The Configuration page: edit, compare, push, watch and roll back.
import { attempt, badge, button, card, empty, fill, h, notice, repeat } from "../shared/dom.js";
import { t } from "../shared/language.js";
import { lines } from "./api.js";
import { Editor } from "./config-editor.js";
import { historyTable } from "./config-history.js";
import { askToRollBack, reviewCard } from "./config-review.js";
import { revisionCard } from "./config-revision.js";
import { membersOf, parametersOf, targetPicker, targetsOf, versions } from "./config-targets.js";

/** @typedef {import("./catalogue.js").Health} Health */
/** @typedef {{targets: import("./config-targets.js").Targets, members: Health[], caller: import("./route.js").Caller, mayPush: boolean, signal: AbortSignal}} Subject */

const refreshMillis = 1500;
/** How many more pushes the history shows at a time. */
const historyStep = 20;

/** The history, whose every change may also be one of what the stations run. @param {Subject} subject @param {Editor} editor */
async function historyCard({ targets, mayPush, signal }, editor) {
  const [trouble, list] = [h("div", { className: "stack" }), h("div", { className: "history" })];
  let [limit, shown] = [historyStep, ""];
  const rollbacks = h("span", { className: "tools" },
    button(t("Undo the last push…", "撤销上一次下发…"), () => askToRollBack(targets, undefined, signal)),
    button(t("Back to station.toml alone…", "回滚到仅 station.toml…"), () => askToRollBack(targets, 0, signal)));
  const failed = (/** @type {string} */ message) => fill(trouble, notice("critical", t("This list is out of date. ", "列表未能更新。"), message));
  const older = button(t("Show older ones", "显示更早的记录"), () => {
    limit += historyStep;
    refreshInTurn();
  });
  const refresh = async () => {
    /** @type {import("./config-history.js").PushRecord[]} */
    const records = await lines("config/history", { ...parametersOf(targets), limit: limit + 1 }, signal);
    fill(trouble);
    const fresh = JSON.stringify([limit, records]);
    if (fresh === shown) return;
    const inForce = await versions(targets, undefined, signal);
    editor.follow(inForce);
    shown = fresh;
    rollbacks.hidden = records.length === 0 && !inForce.some((version) => version.unknown);
    fill(list, historyTable(records.slice(0, limit)), records.length > limit && older);
  };
  await refresh();
  let turn = Promise.resolve();
  const refreshInTurn = () => (turn = turn.then(() => attempt(signal, refresh, failed)));
  setTimeout(() => repeat(refreshMillis, signal, refreshInTurn, failed), refreshMillis);
  return { element: card(t("History", "历史记录"), mayPush && rollbacks, trouble, list), refresh: refreshInTurn };
}

/** @param {import("./route.js").Visit} visit @returns {Promise<import("./route.js").View>} */
export async function configView({ parameters, signal, caller }) {
  const [title, targets, mayPush] = [t("Configuration", "配置"), targetsOf(parameters), caller.role === "admin"];
  const heading = h("div", { className: "heading" }, h("h1", {}, title), !mayPush && badge("unused", t("Read only", "只读")));
  /** @type {Health[]} */
  const known = await lines("fleet", {}, signal);
  const fleet = known.filter((s) => !s.problems.some((p) => p.name === "revoked")).sort((a, b) => a.station.localeCompare(b.station, undefined, { numeric: true }));
  if (fleet.length === 0) {
    return { title, content: [heading, card(t("Stations", "站点"), null, empty(t("There is no station to configure yet. Make a join code with ", "还没有可配置的站点。请用以下命令生成加入码："), h("code", {}, "rfcenter station add ID")))] };
  }
  const [toolbar, members] = [h("div", { className: "toolbar" }, targetPicker(fleet, targets)), membersOf(targets, fleet)];
  if (members.length < (new Set(targets.stations).size || 1)) {
    return { title, content: [heading, toolbar, notice("warning", t("There is no such station or group, or it is revoked or beyond this token's reach. Choose another.", "没有这个站点或分组，或它已被吊销、不在此令牌的权限内。请另行选择。"))] };
  }

  const subject = { targets, members, caller, mayPush, signal };
  const editor = new Editor(subject);
  const history = await historyCard(subject, editor);
  const revision = Number(/^\d{1,9}$/.exec(parameters.get("revision") ?? "") ?? 0);
  const watched = revision > 0 && revisionCard(subject, revision, editor, history.refresh);
  if (watched) setTimeout(() => signal.aborted || scrollTo(0, 0));
  return { title, content: [heading, toolbar, watched, h("div", { className: "columns" }, editor.element, mayPush && reviewCard(subject, editor)), history.element] };
}
