// Occupancy over frequency and time, under that of each channel.
import { Chart } from "../shared/chart.js";
import { attempt, card, fill, h } from "../shared/dom.js";
import { dateTime, frequency, percent } from "../shared/format.js";
import { Grid, heatMap, palettes } from "../shared/grid.js";
import { t } from "../shared/language.js";
import { colours } from "../shared/lines.js";
import { get } from "./api.js";
import { zoomReset, zoomTo } from "./catalogue.js";
import { Downloads, fileName, pictureOf } from "./occupancy-files.js";
import { caption, percentAxis, unsureText, words } from "./occupancy-figures.js";
import { change } from "./route.js";

/** @typedef {{id: string, windows: {from: string, to: string, band: number | null}[]}} Series */
/** @typedef {import("../shared/grid.js").GridReply & {by: "15m" | "hour" | "day", series: Series[]}} HeatReply */
/** @typedef {import("./occupancy-figures.js").Channel} Channel */

/** A month still has a row for each hour, so that the rhythm of its days shows. */
export const mostRows = 32 * 24;
const mostColumns = 1024;
const periods = { "15m": t("15 minutes", "15 分钟"), hour: t("an hour", "1 小时"), day: t("a day", "1 天") };

/** @param {import("./occupancy-figures.js").Subject} subject @param {Promise<import("./occupancy-figures.js").Line | undefined>} chosen */
export function heatCard(subject, chosen) {
  const [title, note, downloads] = [t("Occupancy by frequency and time", "频率-时间占用度"), h("p", { className: "soft" }, "\u00a0"), new Downloads(subject.signal)];
  /** @type {Channel[]} */
  let channels = [];
  const onPick = (/** @type {number} */ hz) => channels.length > 0 && change({ at: nearest(channels, hz).frequency_hz });
  const bars = new Chart({ name: "channels", label: t("Occupancy of each channel", "各信道占用度"), roomForScale: true, zooms: "x", onZoom: ({ x }) => zoomTo(x, undefined), onPick });
  const map = new Chart({ name: "heat", label: title, roomForScale: true, zooms: "xy", onZoom: ({ x, y }) => zoomTo(x, y), onPick });
  /** @type {Promise<HeatReply>} */
  const answer = get("heat", { ...subject.asked, rows: mostRows, columns: Math.min(mostColumns, innerWidth) }, subject.signal);
  attempt(subject.signal, async () => {
    const reply = await answer;
    const grid = reply.values ? new Grid(reply) : undefined;
    if (!grid || grid.isEmpty) {
      map.say(t("No channel has a figure at these times and frequencies.", "所选时间和频率范围内没有信道的占用度。"));
      bars.element.hidden = true;
      return;
    }
    const picture = heatMap(grid, percentAxis(100), palettes.occupancy, (value) => `${value.toFixed(2)}%`);
    // Days are not all of one length, so a row's middle names its date.
    const rowName = (/** @type {number} */ row) => (reply.by === "day" ? dateTime(grid.times.min + (row + 0.5) * grid.rowMillis, 10) : grid.rowName(row));
    map.show({ ...picture, readout: (hz, time, area) => [...picture.readout(hz, time, area).slice(0, 2), rowName(grid.rowAt(time))] });
    fill(note, t(`Above, each channel over the whole time; below, ${periods[reply.by]} at a time. A pixel shows the highest figure in it, and hatched areas have none. Drag to zoom; click for a channel's levels.`,
      `上图为各信道在整个时段的占用度，下图按每 ${periods[reply.by]}统计。每个像素显示其中的最高值，斜线区域没有数据。拖动可缩放；单击可查看该信道的电平分布。`));
    const line = await chosen.catch(() => undefined);
    const name = caption(subject.asked.station, subject.asked.task, unsureText(line));
    downloads.offer(fileName(subject, "occupancy percent"), { csv: () => grid.csv(), png: () => pictureOf([bars, map], [[name, colours[0]]]) });
    channels = line?.channels ?? [];
    if (channels.length > 0) bars.show(channelBars(channels, grid, Number(subject.parameters.get("at"))));
    else bars.element.hidden = true;
  }, (message) => {
    bars.element.hidden = true;
    map.say(message);
  });
  return { answer, card: card(title, [zoomReset(subject.parameters), downloads.tools], downloads.trouble, h("div", {}, bars.element, map.element), note) };
}

/** @param {Channel[]} channels @param {number} hz */
function nearest(channels, hz) {
  return channels.reduce((best, c) => (Math.abs(c.frequency_hz - hz) < Math.abs(best.frequency_hz - hz) ? c : best));
}

/** The distance to a channel's nearer neighbour. @param {Channel[]} channels @param {number} i */
export function spacingAt(channels, i) {
  return Math.min(...[channels[i - 1], channels[i + 1]].map((c) => Math.abs(c?.frequency_hz - channels[i].frequency_hz) || Infinity));
}

/** @param {Channel[]} channels @param {Grid} grid @param {number} pickedHz @returns {import("../shared/chart.js").Picture} */
function channelBars(channels, grid, pickedHz) {
  const widest = 24;
  return {
    x: grid.frequencies, y: percentAxis(100 * channels.reduce((most, c) => Math.max(most, c.occupancy ?? 0), 0)),
    paint(pen, { x, y }) {
      channels.forEach(({ frequency_hz: hz, occupancy }, i) => {
        if (!occupancy) return;
        const [width, height] = [Math.max(1, Math.min(widest, 0.85 * (x(hz + spacingAt(channels, i)) - x(hz)))), Math.max(1, y(0) - y(100 * occupancy))];
        pen.fillStyle = colours[hz === pickedHz ? 1 : 0];
        pen.fillRect(x(hz) - width / 2, y(0) - height, width, height);
      });
    },
    readout(hz, _, { x }) {
      // Of the channels under the pointer, the one whose bar is seen.
      const c = channels.filter((other) => Math.abs(x(other.frequency_hz) - x(hz)) <= 1).reduce((best, other) => ((other.occupancy ?? -1) > (best.occupancy ?? -1) ? other : best), nearest(channels, hz));
      return [`${words.occupancy} ${percent(c.occupancy)}`, caption(frequency(c.frequency_hz), c.name, unsureText(c))];
    },
  };
}
