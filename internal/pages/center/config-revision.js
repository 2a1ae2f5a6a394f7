// One push, live: how it fares at each station, and its text.
import { attempt, button, card, fill, h, notice, repeat, table } from "../shared/dom.js";
import { dateTime } from "../shared/format.js";
import { t } from "../shared/language.js";
import { lines } from "./api.js";
import { countBadges, outcomeBadge, reasonOf } from "./config-outcomes.js";
import { askToRollBack } from "./config-review.js";
import { parametersOf, someNames, versions } from "./config-targets.js";
import { NumberedText } from "./config-text.js";
import { change } from "./route.js";

/** @typedef {import("./config-outcomes.js").Outcome} Outcome */

const refreshMillis = 700;

/** @param {Outcome} outcome */
function restored({ restores }) {
  return restores !== undefined && h("div", { className: "soft" }, restores ? t(`Back to revision ${restores}`, `回滚到版本 ${restores}`) : t("Back to station.toml alone", "回滚到仅 station.toml"));
}

/** @type {import("../shared/dom.js").Column<Outcome>[]} */
const columns = [
  { title: t("Station", "站点"), className: "name", cell: (o) => o.station },
  { title: t("State", "状态"), cell: outcomeBadge },
  { title: t("Details", "说明"), className: "reason", cell: (o) => [restored(o), reasonOf(o) || null] },
  { title: t("Since", "时间"), className: "wide soft nowrap", cell: (o) => o.at && dateTime(o.at) },
];

/** @param {import("./config.js").Subject} subject @param {number} revision @param {import("./config-editor.js").Editor} editor @param {() => void} changed */
export function revisionCard({ targets, members, mayPush, signal }, revision, editor, changed) {
  const [summary, trouble, list, texts] = [h("span", { role: "status" }), h("div", { className: "stack" }), h("div", { className: "outcomes" }), h("div", { className: "stack" })];
  /** @type {Outcome[]} */
  let outcomes = [];
  const rollBack = button(t("Roll back to this…", "回滚到此版本…"), () => {
    const stations = members.map((s) => s.station).filter((id) => outcomes.some((o) => o.station === id));
    askToRollBack(stations.length === members.length ? targets : { stations }, revision, signal);
  });
  rollBack.hidden = true;

  /** @param {import("./config-targets.js").Version} version @param {number} _ @param {unknown[]} all */
  const textBlock = ({ stations, text }, _, all) => {
    if (!text) return null;
    const title = all.length > 1 ? t(`The file for ${someNames(stations)}`, `${someNames(stations)} 的文件`) : t("The file", "文件内容");
    const box = new NumberedText("revision", title, true);
    box.text = text;
    return h("div", { className: "revision-text" }, h("details", { open: !mayPush }, h("summary", {}, title), box.element),
      mayPush && button(t("Load into the editor", "载入编辑器"), () => editor.load({ name: `revision-${revision}.toml`, text }), "link"));
  };

  repeat(refreshMillis, signal, async () => {
    /** @type {Outcome[]} */
    const fresh = await lines("config/status", { ...parametersOf(targets), revision }, signal);
    fill(trouble);
    if (JSON.stringify(fresh) === JSON.stringify(outcomes)) return;
    if (outcomes.length === 0 && fresh[0].state !== "refused") {
      attempt(signal, async () => fill(texts, (await versions(targets, revision, signal)).map(textBlock)), (message) => fill(texts, notice("critical", message)));
    }
    outcomes = fresh;
    /** @type {Record<string, number>} */
    const counts = {};
    for (const { state } of outcomes) counts[state] = (counts[state] ?? 0) + 1;
    rollBack.hidden = !counts.applied && !counts["applied, untried"];
    fill(summary, countBadges(counts));
    fill(list, table(columns, outcomes));
    changed();
  }, (message) => fill(trouble, notice("critical", outcomes.length > 0 && t("This list is out of date. ", "列表未能更新。"), message)));

  const element = card(t(`Revision ${revision}`, `版本 ${revision}`), [summary, mayPush && rollBack, button(t("Close", "关闭"), () => change({ revision: undefined }))], trouble, list, texts);
  element.classList.add("revision");
  return element;
}
