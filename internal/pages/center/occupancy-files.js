// Downloads of what the occupancy pages show.
import { ink } from "../shared/chart.js";
import { attempt, button, download, fill, h, notice } from "../shared/dom.js";
import { dateTime } from "../shared/format.js";
import { t } from "../shared/language.js";
import { request } from "./api.js";

/** Buttons that save files, and a place for their failure. */
export class Downloads {
  /** @param {AbortSignal} signal */
  constructor(signal) {
    this.signal = signal;
    this.tools = h("span", { className: "tools" });
    this.trouble = h("div", { className: "stack" });
  }

  /** @param {string} name @param {Record<string, () => Blob | Promise<Blob>>} makers By the file's ending. */
  offer(name, makers) {
    fill(this.tools, Object.entries(makers).map(([ending, make]) => button(ending.toUpperCase(), () => attempt(this.signal, async () => {
      fill(this.trouble);
      download(`${name}.${ending}`, await make());
    }, (message) => fill(this.trouble, notice("critical", message))))));
  }
}

/** @param {import("./occupancy-figures.js").Subject} subject @param {string} what */
export function fileName({ asked }, what) {
  return `${asked.station} ${asked.task} ${what} ${dateTime(asked.from, 16)}`;
}

/** @param {string} path @param {import("./api.js").Parameters} parameters @param {AbortSignal} signal */
export async function sheetOf(path, parameters, signal) {
  return (await request(path, { ...parameters, format: "csv" }, signal)).blob();
}

/** Charts under each other, and their legend. @param {import("../shared/chart.js").Chart[]} charts @param {[name: string, colour: string][]} [legend] @returns {Promise<Blob>} */
export function pictureOf(charts, legend = []) {
  const [shown, lineHeight] = [charts.map((chart) => chart.canvas).filter((canvas) => canvas.height > 0), 20];
  const all = h("canvas", { width: shown[0].width, height: shown.reduce((sum, canvas) => sum + canvas.height, legend.length * lineHeight * devicePixelRatio) });
  const pen = /** @type {CanvasRenderingContext2D} */ (all.getContext("2d"));
  pen.fillStyle = "#fff";
  pen.fillRect(0, 0, all.width, all.height);
  for (const canvas of shown) {
    pen.drawImage(canvas, 0, 0);
    pen.translate(0, canvas.height);
  }
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = ink.font;
  legend.forEach(([name, colour], i) => {
    pen.fillStyle = colour;
    pen.fillText(`■ ${name}`, lineHeight, (i + 0.6) * lineHeight);
  });
  return new Promise((resolve, reject) => all.toBlob((blob) => (blob ? resolve(blob) : reject(new Error(t("There is no picture.", "没有图像。"))))));
}
