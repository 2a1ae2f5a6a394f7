// Bearings on a compass rose: each degree's spoke is as long as it was often found.
import { Chart, ink } from "../shared/chart.js";
import { card, fill, h } from "../shared/dom.js";
import { count, dateTime, percent } from "../shared/format.js";
import { t } from "../shared/language.js";
import { colours, legend } from "../shared/lines.js";
import { get } from "./api.js";
import { keepDrawn, selectionOf } from "./signals.js";

/** @typedef {{counts: number[], latest_deg: number | null, until?: string}} Bearings */

const radians = (/** @type {number} */ degrees) => ((degrees - 90) * Math.PI) / 180;

/** @param {import("./signals.js").Subject} subject */
export function bearingsCard(subject) {
  const [title, note] = [t("Bearings", "示向度"), h("p", { className: "soft" })];
  const chart = new Chart({ name: "polar", label: title, bare: true });
  keepDrawn(subject, chart, async () => {
    const { parameters } = subject;
    const [hz, width] = [Number(parameters.get("at")), Math.max(1, Number(parameters.get("width")) || 1)];
    /** @type {Bearings} */
    const { counts, latest_deg: lastCounted, until } = await get("bearings",
      { ...selectionOf(subject), ...subject.range.times(), ...(hz > 0 && { min: Math.max(0, hz - width / 2), max: hz + width / 2 }) }, subject.signal);
    const latest = until ? null : lastCounted;
    const [total, most] = [counts.reduce((sum, n) => sum + n), Math.max(...counts)];
    if (total === 0) return chart.say(t("No bearing was taken at these times.", "所选时间内没有测向数据。"));
    /** @type {import("../shared/axes.js").Axis} */
    const unit = { kind: "number", min: -1, max: 1 };
    chart.show({
      x: unit, y: unit, paint: (pen, area) => drawRose(pen, area, counts.map((n) => n / most), latest),
      readout(x, y, area) {
        const degrees = (Math.round((Math.atan2(x * area.width, y * area.height) * 180) / Math.PI) + 360) % 360;
        return [`${degrees}°`, `${count(counts[degrees])} (${percent(counts[degrees] / total)})`];
      },
    });
    const usual = counts.indexOf(most);
    fill(note, t(`${count(total)} bearings, most often ${usual}°.`, `共 ${count(total)} 次测向，最多为 ${usual}°。`),
      latest !== null && t(` The latest is ${latest.toFixed(1)}°.`, `最新为 ${latest.toFixed(1)}°。`),
      until ? t(` There are too many, so those after ${dateTime(until)} are left out.`, `数据过多，${dateTime(until)} 之后的未计入。`) : "");
  });
  return card(title, legend([[t("How often", "出现次数"), colours[0]], [t("Latest", "最新"), colours[1]]]), chart.element, note);
}

/** @param {CanvasRenderingContext2D} pen @param {import("../shared/chart.js").Area} area @param {number[]} shares @param {number | null} latest */
function drawRose(pen, area, shares, latest) {
  const radius = Math.max(1, Math.min(area.width, area.height) / 2 - 26);
  /** @param {number} degrees @param {number} length @returns {[number, number]} */
  const at = (degrees, length) => [length * Math.cos(radians(degrees)), length * Math.sin(radians(degrees))];
  const spoke = (/** @type {number} */ degrees) => {
    pen.beginPath();
    pen.moveTo(0, 0);
    pen.lineTo(...at(degrees, radius));
    pen.stroke();
  };
  pen.translate(area.x(0), area.y(0));
  pen.fillStyle = ink.text;
  pen.textAlign = "center";
  for (const ring of [0.25, 0.5, 0.75, 1]) {
    pen.strokeStyle = ring === 1 ? ink.frame : ink.grid;
    pen.beginPath();
    pen.arc(0, 0, radius * ring, 0, 2 * Math.PI);
    pen.stroke();
  }
  pen.strokeStyle = ink.grid;
  for (let degrees = 0; degrees < 360; degrees += 30) {
    spoke(degrees);
    pen.fillText(degrees % 90 ? `${degrees}°` : t("NESW", "北东南西")[degrees / 90], ...at(degrees, radius + 15));
  }
  pen.fillStyle = colours[0];
  pen.beginPath();
  shares.forEach((share, degrees) => {
    pen.moveTo(0, 0);
    pen.arc(0, 0, radius * share, radians(degrees - 0.5), radians(degrees + 0.5));
  });
  pen.fill();
  pen.strokeStyle = colours[1];
  pen.lineWidth = 2;
  if (latest !== null) spoke(latest);
}
