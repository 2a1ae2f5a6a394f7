// A push or a rollback is sent only from the difference that it makes.
import { attempt, badge, button, card, empty, fill, h, messageOf, notice } from "../shared/dom.js";
import { t } from "../shared/language.js";
import { post, Refusal } from "./api.js";
import { openDialog } from "./config-dialog.js";
import { differences, someNames, stationCount } from "./config-targets.js";
import { change } from "./route.js";

/** @typedef {import("./config-targets.js").Difference} Difference */

/** @param {string} diff A unified one. */
function diffLines(diff) {
  return h("div", { className: "diff", tabIndex: 0 }, diff.split("\n").slice(2, -1).map((line) => {
    const from = /^@@ .*\+(\d+)/.exec(line)?.[1];
    if (from) return h("div", { className: "unused" }, t(`From line ${Math.max(1, Number(from))}`, `自第 ${Math.max(1, Number(from))} 行`));
    const [sign, text] = [line[0], line.slice(1)];
    return h(sign === "+" ? "ins" : sign === "-" ? "del" : "div", { className: { "+": "ok", "-": "critical" }[sign] ?? "" }, `${sign} ${text}`);
  }));
}

/** @param {Difference} difference */
function differenceBlock({ stations, diff, unknown }) {
  return h("div", { className: "stack difference" },
    h("div", { className: "heading" }, h("h3", { title: stations.join(", ") }, someNames(stations)), !diff && !unknown && badge("unused", t("No difference", "无差异"))),
    unknown && notice("warning", t("The center has no record of what runs there, so this is the whole file.", "中心没有这些站点当前配置的记录，以下为完整文件。")),
    diff !== "" && diffLines(diff));
}

/**
 * @typedef {object} Order
 * @property {"push" | "rollback"} verb
 * @property {object} request
 * @property {(stations: string) => string} label
 * @property {() => void} [sent]
 */

/** Shows what an order changes, and returns the button that sends it. @param {Order} order @param {HTMLElement} place @param {AbortSignal} signal */
async function review({ verb, request, label, sent }, place, signal) {
  const compare = () => differences({ ...request, rollback: verb === "rollback" }, signal);
  const key = crypto.getRandomValues(new Uint32Array(4)).join("-");
  const trouble = h("div", { className: "stack" });
  let shown = await compare();
  const send = button("", async () => {
    send.disabled = true;
    try {
      const fresh = await compare();
      if (JSON.stringify(fresh) === JSON.stringify(shown)) {
        /** @type {{revision: number}} */
        const { revision } = await post(`config/${verb}`, { ...request, key });
        sent?.();
        if (!signal.aborted) change({ revision });
        return;
      }
      shown = fresh;
      draw();
      fill(trouble, notice("warning", t("The stations have changed since you looked, so this was not sent. Look at the difference again.", "查看差异后站点已有变化，本次未下发。请重新核对差异。")));
    } catch (error) {
      fill(trouble, notice("critical", messageOf(error)));
    }
    send.disabled = false;
  }, "primary");
  // The second half of a double click may land on a button that the first half brought up.
  send.addEventListener("click", (event) => event.detail > 1 && event.stopImmediatePropagation(), { capture: true });
  const draw = () => {
    const stations = shown.flatMap((group) => group.stations).length;
    send.textContent = label(stationCount(stations));
    fill(place, shown.map(differenceBlock),
      stations > 1 && h("p", { className: "soft" }, t("One station tries it first. If it rejects it, the others keep what they have.", "先由一个站点试运行；若被拒绝，其余站点保持原配置。")), trouble);
  };
  draw();
  return send;
}

/** @param {string} message @param {import("./config-editor.js").Editor} editor */
function mistakesNotice(message, editor) {
  const mistakes = message.split("\n").map((text) => {
    const found = text.startsWith(editor.name) ? /^(?::|, line )(\d+): (.*)/.exec(text.slice(editor.name.length)) : null;
    return { line: Number(found?.[1] ?? 0), text: found?.[2] ?? text };
  });
  editor.box.number(mistakes.map(({ line }) => line));
  return notice("critical", h("strong", {}, t("This file cannot be pushed.", "此文件无法下发。")), h("ul", {}, mistakes.map(({ line, text }) =>
    h("li", {}, line > 0 && button(t(`Line ${line}`, `第 ${line} 行`), () => editor.box.goTo(line), "link"), line > 0 && " ", text))));
}

/** @param {import("./config.js").Subject} subject @param {import("./config-editor.js").Editor} editor */
export function reviewCard({ targets, signal }, editor) {
  const place = h("div", { className: "stack" });
  let current = new AbortController();
  const reset = () => {
    current.abort();
    current = new AbortController();
    fill(place, empty(t("Nothing is pushed until you have seen the difference.", "核对差异之后才能下发。")));
  };
  const compare = async () => {
    reset();
    const [file, valid] = [editor.file(), AbortSignal.any([signal, current.signal])];
    const [blocks, label] = [h("div", { className: "stack" }), (/** @type {string} */ stations) => t(`Push to ${stations}`, `下发到 ${stations}`)];
    try {
      const send = await review({ verb: "push", request: { ...targets, ...file }, label, sent: () => editor.pushed(file) }, blocks, valid);
      if (!valid.aborted) fill(place, blocks, h("div", { className: "tools" }, send));
    } catch (error) {
      if (!valid.aborted) fill(place, error instanceof Refusal && error.status === 400 ? mistakesNotice(error.message, editor) : notice("critical", messageOf(error)));
    }
  };
  editor.onchange = reset;
  reset();
  return card(t("Difference", "差异"), button(t("See the difference", "查看差异"), compare), place);
}

/** @param {import("./config-targets.js").Targets} targets @param {number | undefined} to None undoes the last push. @param {AbortSignal} signal */
export function askToRollBack(targets, to, signal) {
  const title = to ? t(`Roll back to revision ${to}?`, `回滚到版本 ${to}？`) : to === 0 ? t("Roll back to station.toml alone?", "回滚到仅 station.toml？") : t("Undo the last push?", "撤销上一次下发？");
  const [place, action] = [h("div", { className: "stack" }, empty(t("Comparing…", "正在比较…"))), h("span")];
  const calledOff = h("p", { className: "soft", hidden: true }, t("Any push that is still pending at these stations is called off.", "这些站点上尚未生效的下发将被取消。"));
  openDialog(title, signal, h("div", { className: "stack" }, place, calledOff), action);
  attempt(signal, async () => {
    fill(action, await review({ verb: "rollback", request: { ...targets, to }, label: (stations) => t(`Roll back ${stations}`, `回滚 ${stations}`) }, place, signal));
    calledOff.hidden = false;
  }, (message) => fill(place, message.startsWith("there is nothing to roll back")
    ? notice("info", t("There is nothing to undo: no pushed file is in force there.", "没有可撤销的下发：这些站点没有生效中的下发文件。")) : notice("critical", message)));
}
