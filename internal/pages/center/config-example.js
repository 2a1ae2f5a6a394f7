// What the editor holds where nothing was pushed. It is all comments, so that it changes nothing by accident.
import { t } from "../shared/language.js";

/** @param {import("./catalogue.js").Health[]} members */
export function example(members) {
  const station = members.find((s) => s.report?.receivers?.length);
  const receivers = station?.report?.receivers ?? [];
  const [task] = receivers.flatMap((r) => r.tasks ?? []);
  const quoted = JSON.stringify;
  const taskList = (/** @type {import("./catalogue.js").Receiver} */ r) => r.tasks?.map((k) => `${quoted(k.name)} (${k.function})`).join(", ") || t("no task", "无任务");
  const paragraphs = [
    [t("This file is laid over station.toml.", "此文件叠加在 station.toml 之上。"), t("Remove the # from the lines that you want.", "去掉所需各行开头的 # 即可启用。")],
    station && [t(`Receivers and tasks at ${station.station}:`, `${station.station} 的接收机和任务：`), ...receivers.map((r) => `  ${quoted(r.name)}: ${taskList(r)}`)],
    [t("Add a task:", "添加任务："), "[[task]]", 'name = "airband"', ...receivers.slice(0, 1).map((r) => `receiver = ${quoted(r.name)}`),
      'function = "FSCAN"', 'start = "118 MHz"', 'stop = "137 MHz"', 'step = "25 kHz"'],
    task && [t("Stop a task:", "停用任务："), "[[task]]", `name = ${quoted(task.name)}`, "enabled = false"],
  ];
  return paragraphs.flatMap((paragraph) => (paragraph ? [paragraph.map((line) => `# ${line}\n`).join("")] : [])).join("\n");
}
