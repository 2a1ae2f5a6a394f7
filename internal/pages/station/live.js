// What a task measures now, straight from the receiver.
import { Chart } from "../shared/chart.js";
import { button, card, fill, h, repeat, select } from "../shared/dom.js";
import { dateTime, frequency, level } from "../shared/format.js";
import { Grid } from "../shared/grid.js";
import { t } from "../shared/language.js";
import { colours, drawCurve, levelAxis, LiveSpectrum } from "../shared/lines.js";
import { taskState } from "../shared/problems.js";
import { call } from "./api.js";
import { Part } from "./part.js";

const [pollMillis, mostColumns, staleMillis] = [250, 4096, 10_000];
const [slotMillis, slots] = [1000, 120];

/** @param {string} name @param {string} value */
function figure(name, value) {
  return h("span", { className: "soft" }, name, h("b", {}, value));
}

export class Live {
  constructor() {
    const title = t("Live", "实时测量");
    this.viewer = String(Math.random());
    this.task = "";
    this.state = "";
    this.seen = 0;
    /** @type {string[]} */
    this.names = [];
    /** @type {[number, number] | undefined} */
    this.zoom = undefined;
    /** @type {Chart} */
    this.chart = new Chart({ name: "spectrum", label: title, zooms: "x", onZoom: ({ x }) => this.spectrum.grid && this.restart(x) });
    this.spectrum = new LiveSpectrum(this.chart);
    /** A fixed frequency's highest level in each slot of time. @type {Map<number, number>} */
    this.levels = new Map();
    this.chooser = new Part("tools");
    this.figures = h("p", { className: "figures" });
    this.age = h("small");
    this.legend = this.spectrum.legend;
    this.unzoom = button(t("Reset zoom", "重置缩放"), () => this.restart(undefined));
    this.reset = button(t("Reset max-hold", "重置最大保持"), () => this.spectrum.reset());
    this.element = card(title, [this.age, this.legend, this.unzoom, this.reset, this.chooser.element], this.figures, this.chart.element);
    repeat(pollMillis, new AbortController().signal, () => this.poll(), (message) => fill(this.age, message));
  }

  /** @param {import("./api.js").Status} status */
  show(status) {
    const tasks = status.receivers.flatMap((r) => r.tasks);
    this.names = tasks.map((task) => task.name);
    this.element.hidden = tasks.length === 0;
    if (!this.names.includes(this.task)) this.switchTo(this.names[0] ?? "");
    this.state = tasks.find((task) => task.name === this.task)?.state ?? "";
    this.showChooser();
  }

  showChooser() {
    this.chooser.show([this.names, this.task], () => {
      const chooser = select("watched", this.names.map((name) => [name, name]), this.task, (task) => this.switchTo(task));
      chooser.setAttribute("aria-label", t("Task to watch", "要查看的任务"));
      return chooser;
    });
  }

  /** @param {string} task */
  choose(task) {
    this.switchTo(task);
    this.showChooser();
    this.element.scrollIntoView({ block: "nearest" });
  }

  /** @param {string} task */
  switchTo(task) {
    this.task = task;
    this.restart(undefined);
  }

  /** @param {[number, number] | undefined} zoom */
  restart(zoom) {
    [this.zoom, this.seen, this.spectrum.grid] = [zoom, 0, undefined];
    this.levels.clear();
    this.unzoom.hidden = !zoom;
    this.figures.hidden = this.reset.hidden = this.legend.hidden = true;
    this.chart.say(t("Waiting for the next measurement…", "正在等待下一次测量…"));
  }

  async poll() {
    const { viewer, task, zoom } = this;
    if (!task || !this.element.isConnected) return;
    const columns = Math.min(mostColumns, Math.floor(this.chart.area().width));
    /** @type {{grid: import("../shared/grid.js").GridReply | null, bearing?: number}} */
    const { grid: reply, bearing } = await call("watch", { viewer, task, columns, min_hz: Math.max(0, zoom?.[0] ?? 0), max_hz: zoom?.[1] });
    if (task !== this.task || zoom !== this.zoom) return;
    if (reply) {
      const [grid, isFixed] = [new Grid(reply), reply.columns === 1 && !zoom];
      this.seen = Date.now();
      this.reset.hidden = this.legend.hidden = isFixed;
      this.figures.hidden = !isFixed && bearing === undefined;
      fill(this.figures, isFixed && figure(t(`Level at ${frequency(grid.hzOf(0))}`, `${frequency(grid.hzOf(0))} 的电平`), level(grid.row(1)[0], grid.unit)),
        bearing !== undefined && figure(t("Bearing", "示向度"), `${bearing.toFixed(1)}°`));
      if (isFixed) this.addLevel(grid);
      else this.spectrum.add(grid);
    }
    const [state, time] = [taskState(this.state)[1], dateTime(this.seen).slice(11)];
    const isLive = ["measuring", "starting"].includes(this.state) && Date.now() - this.seen < staleMillis;
    fill(this.age, isLive ? time : this.seen ? t(`${state}; this is from ${time}`, `${state}；图中为 ${time} 的数据`) : state);
  }

  /** @param {Grid} grid */
  addLevel(grid) {
    const [last, peak] = [Math.floor(grid.times.max / slotMillis), grid.row(0)[0]];
    const first = last - slots + 1;
    if (!((this.levels.get(last) ?? NaN) >= peak) && !Number.isNaN(peak)) this.levels.set(last, peak);
    for (const slot of this.levels.keys()) if (slot < first || slot > last) this.levels.delete(slot);
    const values = Array.from({ length: slots }, (_, i) => this.levels.get(first + i) ?? NaN);
    this.chart.show({
      x: { kind: "time", min: first * slotMillis, max: (last + 1) * slotMillis }, y: levelAxis(values, grid.unit),
      paint: (pen, area) => drawCurve(pen, area, values, colours[0], true),
      readout: (time) => [level(values[Math.floor(time / slotMillis) - first], grid.unit), dateTime(time)],
    });
  }
}
