// The words for how a push has fared.
import { badge, h } from "../shared/dom.js";
import { count } from "../shared/format.js";
import { t } from "../shared/language.js";

/** @typedef {{station: string, state: string, reason?: string, restores?: number, at?: string}} Outcome */

/** Worst first. @type {Record<string, [import("../shared/dom.js").Tone, string]>} */
const states = {
  refused: ["critical", "中心已拒收"], rejected: ["critical", "已拒绝"], stopped: ["warning", "已中止"], pending: ["info", "待生效"],
  "applied, untried": ["info", "已生效，未验证"], revoked: ["unused", "已吊销"], superseded: ["unused", "已被取代"], applied: ["ok", "已生效"],
};

const onTrial = "the station is trying it";

/** The center's own reasons. A station's are shown as it gave them. @type {[RegExp, string][]} */
const reasons = [
  [/^the station is trying it$/, "站点正在试运行"],
  [/^station (.*) tries it first$/, "先由站点 $1 试运行"],
  [/^a station of another group tries it first$/, "先由其他分组的站点试运行"],
  [/^the station has not fetched it yet.*/, "站点尚未获取，下次联系时获取"],
  [/^the station has not joined yet$/, "站点尚未加入"],
  [/^it was not sent, since station (.*?) rejected it: /, "未发送，因为站点 $1 已拒绝："],
  [/^it was not sent, since a station of another group.*/, "未发送，因为其他分组的站点已拒绝"],
  [/^a later push came in its place$/, "已被之后的下发取代"],
  [/^revision (\d+) is to come in its place$/, "将由版本 $1 取代"],
  [/^revision (\d+) rolled it back$/, "已被版本 $1 回滚"],
  [/^the station was revoked.*/, "站点已吊销，恢复后将获取"],
];

/** @param {Outcome} outcome */
export function reasonOf({ reason = "" }) {
  const known = reasons.find(([pattern]) => pattern.test(reason));
  return t(reason, known ? reason.replace(...known) : reason);
}

/** @param {string} state @param {string} [before] */
function stateBadge(state, before = "") {
  const [tone, name] = states[state] ?? ["unused", state];
  return badge(tone, before + t(state, name));
}

/** @param {Outcome} outcome */
export function outcomeBadge({ state, reason }) {
  return state === "pending" && reason === onTrial ? badge("info", t("on trial", "试运行中")) : stateBadge(state);
}

/** @param {Record<string, number>} counts */
export function countBadges(counts) {
  return h("span", { className: "counts" }, Object.keys(states).filter((state) => counts[state]).map((state) => stateBadge(state, `${count(counts[state])} `)));
}
