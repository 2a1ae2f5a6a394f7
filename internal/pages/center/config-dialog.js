// Questions that must be answered before anything else is done.
import { button, h } from "../shared/dom.js";
import { t } from "../shared/language.js";

/** Opens a dialog, which also closes when the view is left. @param {string} title @param {AbortSignal} signal @param {import("../shared/dom.js").Child} content @param {HTMLElement} action */
export function openDialog(title, signal, content, action) {
  const cancel = button(t("Cancel", "取消"), () => dialog.close());
  const dialog = h("dialog", { className: "config-dialog", "aria-label": title, onclose: () => dialog.remove() },
    h("div", { className: "stack" }, h("h2", {}, title), content, h("div", { className: "tools" }, cancel, action)));
  document.body.append(dialog);
  dialog.showModal();
  cancel.focus({ preventScroll: true });
  signal.addEventListener("abort", () => dialog.close());
  return dialog;
}
