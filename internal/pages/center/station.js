// One station: what it hears now, what it has heard, and how it is.
import { card, empty, h } from "../shared/dom.js";
import { t } from "../shared/language.js";
import { otherTaskNotice, stationPicker, stations, taskPicker, tasksOf, TimeRange } from "./catalogue.js";
import { healthParts } from "./health.js";
import { bearingsCard } from "./polar.js";
import { levelCard, spectrumCard, waterfallCard } from "./signals.js";

/** @param {import("./route.js").Visit} visit @returns {Promise<import("./route.js").View>} */
export async function stationView({ parameters, signal }) {
  const [all, id] = [await stations(signal), parameters.get("station")];
  const station = id ? all.find((s) => s.id === id) : all.find((s) => s.hasData) ?? all[0];
  if (!station) {
    const title = id ?? t("Spectrum", "频谱");
    return { title, content: [h("h1", {}, title), card(t("Spectrum", "频谱"), null, empty(id ? t("There is no such station.", "没有这个站点。") : t("No station has sent data yet.", "还没有站点上传数据。")))] };
  }
  const tasks = await tasksOf(station.id, parameters, signal);
  const task = tasks.find((k) => k.task === parameters.get("task")) ?? tasks.find((k) => k.points > 1) ?? tasks[0];
  const health = station.health && healthParts(station.health, signal);
  const toolbar = h("div", { className: "toolbar" }, stationPicker(all, station.id));
  /** @type {import("../shared/dom.js").Child[]} */
  let cards = [card(t("Spectrum", "频谱"), null, empty(t("This station has sent no measurements yet.", "该站点还没有上传测量数据。")))];
  if (task) {
    const range = new TimeRange(parameters, ["5m", "1h", "6h", "24h", "7d"], "1h", task);
    const subject = { station: station.id, task, range, parameters, signal };
    toolbar.append(taskPicker(tasks, task), ...range.controls());
    const sweeps = task.points > 1;
    const beside = [(!sweeps || parameters.has("at") || task.function === "MSCAN") && levelCard(subject), task.function.endsWith("DF") && bearingsCard(subject)];
    cards = [sweeps && spectrumCard(subject), sweeps && waterfallCard(subject), beside.some(Boolean) && h("div", { className: "columns" }, beside)];
  }
  return { title: station.label, content: [h("div", { className: "heading" }, h("h1", {}, station.label), health?.grade), toolbar, otherTaskNotice(parameters, task), health?.problems, ...cards, health?.cards] };
}
