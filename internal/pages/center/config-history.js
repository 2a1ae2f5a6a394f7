// Who pushed what, when, where to, and how it fared.
import { empty, h, table } from "../shared/dom.js";
import { dateTime } from "../shared/format.js";
import { t } from "../shared/language.js";
import { countBadges } from "./config-outcomes.js";
import { targetsName } from "./config-targets.js";
import { linkWith } from "./route.js";

/**
 * @typedef {object} PushRecord
 * @property {number} revision @property {string} at @property {string} by @property {string} [file]
 * @property {boolean} [rollback] @property {number} [to] @property {import("./config-targets.js").Targets} targets
 * @property {Record<string, number>} states @property {string} [reason]
 */

/** @param {PushRecord} record */
function what({ file, rollback, to }) {
  if (!rollback) return file;
  return to ? t(`Rollback to revision ${to}`, `回滚到版本 ${to}`) : to === 0 ? t("Rollback to station.toml alone", "回滚到仅 station.toml") : t("Rollback", "回滚");
}

/** @type {import("../shared/dom.js").Column<PushRecord>[]} */
const columns = [
  { title: t("Revision", "版本"), className: "nowrap", cell: ({ revision }) => h("a", { href: linkWith({ revision }) }, t(`Revision ${revision}`, `版本 ${revision}`)) },
  { title: t("When", "时间"), className: "wide nowrap", cell: (p) => dateTime(p.at) },
  { title: t("By", "操作人"), className: "wide name", cell: (p) => p.by },
  { title: t("What", "内容"), className: "name", cell: (p) => [what(p), h("div", { className: "soft narrow" }, [dateTime(p.at, 16), p.by, targetsName(p.targets)].join(" · "))] },
  { title: t("Targets", "目标"), className: "wide name", cell: (p) => targetsName(p.targets) },
  { title: t("Outcome", "结果"), cell: (p) => [countBadges(p.states), Boolean(p.states.rejected || p.states.refused) && h("div", { className: "soft wide brief" }, p.reason)] },
];

/** @param {PushRecord[]} records */
export function historyTable(records) {
  return records.length > 0 ? table(columns, records) : empty(t("Nothing has been pushed to these stations yet.", "尚未向这些站点下发过配置。"));
}
