// Stations by latitude and longitude, with equal distances both ways and no map behind them.
import { Chart, ink } from "../shared/chart.js";
import { t } from "../shared/language.js";
import { nameOf } from "./catalogue.js";
import { grades } from "./health.js";
import { linkTo } from "./route.js";

/** @typedef {{id: string, name: string, health?: keyof typeof grades, x: number, y: number}} Dot */

const tones = { critical: "#d42a3a", warning: "#e89a0c", ok: "#12905f", unused: "#8895a9" };
const [reachPixels, kmPerDegree] = [16, 111.2];

export class PositionPlot {
  constructor() {
    this.chart = new Chart({ name: "map", label: t("Positions of the stations", "站点位置"), onPick: (x, y, area) => {
      const dot = this.nearest(x, y, area);
      if (dot) location.hash = linkTo("station", { station: dot.id });
    } });
    /** @type {import("./catalogue.js").Place[] | undefined} */
    this.places = undefined;
    /** @type {Dot[]} */
    this.dots = [];
    new ResizeObserver(() => this.draw()).observe(this.chart.element);
  }

  /** @param {import("./catalogue.js").Health[]} fleet @param {boolean} withOthers Those that are known only by their data. */
  show(fleet, withOthers) {
    if (!this.places) return;
    const [order, known] = [Object.keys(grades), new Map(fleet.map((s) => [s.station, s]))];
    this.dots = this.places.flatMap(({ station, latitude, longitude }) => {
      const health = known.get(station);
      return latitude === null || longitude === null || (!health && !withOthers) ? [] : [{ id: station, name: health ? nameOf(health) : station, health: health?.health, x: longitude, y: latitude }];
    }).sort((a, b) => order.indexOf(a.health ?? "unused") - order.indexOf(b.health ?? "unused"));
    if (this.dots.length === 0) this.chart.say(t("No station has a position. Set latitude and longitude in its station.toml.", "没有站点提供位置。请在 station.toml 中设置 latitude 和 longitude。"));
    this.draw();
  }

  draw() {
    const { dots } = this;
    if (dots.length === 0) return;
    const { width, height } = this.chart.area();
    const [[west, east], [south, north]] = [dots.map((d) => d.x), dots.map((d) => d.y)].map((values) => [Math.min(...values), Math.max(...values)]);
    const squeeze = Math.max(0.05, Math.cos((((south + north) / 2) * Math.PI) / 180));
    const degreesPerPixel = 1.4 * Math.max(((east - west) * squeeze) / width, (north - south) / height, 0.05 / height);
    /** @param {string} label @param {number} middle @param {number} span @returns {import("../shared/axes.js").Axis} */
    const axis = (label, middle, span) => ({ kind: "number", label, min: middle - span / 2, max: middle + span / 2 });
    this.chart.show({
      x: axis(t("Longitude (°E)", "东经 (°)"), (west + east) / 2, (degreesPerPixel * width) / squeeze), y: axis(t("Latitude (°N)", "北纬 (°)"), (south + north) / 2, degreesPerPixel * height),
      paint(pen, area) {
        drawDots(pen, area, dots);
        drawDistance(pen, area, degreesPerPixel * kmPerDegree);
      },
      readout: (x, y, area) => {
        const dot = this.nearest(x, y, area);
        return dot ? [dot.name, `${dot.y.toFixed(4)}°, ${dot.x.toFixed(4)}°`, ...(dot.health ? [grades[dot.health]] : [])] : [];
      },
    });
  }

  /** @param {number} x @param {number} y @param {import("../shared/chart.js").Area} area */
  nearest(x, y, area) {
    const away = (/** @type {Dot} */ dot) => Math.hypot(area.x(dot.x) - area.x(x), area.y(dot.y) - area.y(y));
    return this.dots.filter((dot) => away(dot) < reachPixels).sort((a, b) => away(a) - away(b))[0];
  }
}

/** The worst lie on top, and get their names first. @param {CanvasRenderingContext2D} pen @param {import("../shared/chart.js").Area} area @param {Dot[]} dots */
function drawDots(pen, area, dots) {
  const radius = dots.length > 100 ? 3.5 : 6;
  pen.strokeStyle = "#fff";
  pen.lineWidth = 1.5;
  for (const dot of [...dots].reverse()) {
    pen.beginPath();
    pen.arc(area.x(dot.x), area.y(dot.y), radius, 0, 2 * Math.PI);
    pen.fillStyle = tones[dot.health ?? "unused"];
    pen.fill();
    pen.stroke();
  }
  /** @type {{x: number, y: number, half: number}[]} */
  const taken = dots.map((dot) => ({ x: area.x(dot.x), y: area.y(dot.y), half: radius }));
  pen.fillStyle = ink.text;
  pen.textAlign = "center";
  for (const dot of dots) {
    const half = pen.measureText(dot.name).width / 2;
    const name = { x: Math.max(area.left + half + 2, Math.min(area.x(dot.x), area.left + area.width - half - 2)), y: area.y(dot.y) - 15, half };
    if (taken.every((other) => Math.abs(other.y - name.y) > 13 || Math.abs(other.x - name.x) > other.half + half + 4)) {
      pen.fillText(dot.name, name.x, name.y);
      taken.push(name);
    }
  }
}

/** @param {CanvasRenderingContext2D} pen @param {import("../shared/chart.js").Area} area @param {number} kmPerPixel */
function drawDistance(pen, area, kmPerPixel) {
  const km = Number((70 * kmPerPixel).toPrecision(1));
  const [x, y] = [area.left + 10, area.top + area.height - 10];
  pen.textAlign = "left";
  pen.fillRect(x, y, km / kmPerPixel, 2);
  pen.fillText(`${km} km`, x, y - 9);
}
