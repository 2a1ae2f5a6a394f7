// The monthly report: each station's named bands, to be read or printed.
import { attempt, button, empty, field, fill, h, notice, select } from "../shared/dom.js";
import { dateTime, frequencies, percent, zoneAt } from "../shared/format.js";
import { chinese, t } from "../shared/language.js";
import { lines, now, zone } from "./api.js";
import { stations } from "./catalogue.js";
import { caption, figureColumns, figureTable, listed, twoLines, words } from "./occupancy-figures.js";
import { Downloads, sheetOf } from "./occupancy-files.js";
import { change, linkTo } from "./route.js";

/** @typedef {import("./occupancy-figures.js").Judged & {from: string, to: string, station: string, band_name: string, tasks: string[], occupancy: number | null, covered: number}} Line */

const monthsOffered = 60;
const isMonth = /^[1-9]\d{3}-(0[1-9]|1[0-2])$/;

/** @param {string} month */
function nameOfMonth(month) {
  return isMonth.test(month) ? new Date(`${month}-15T12:00`).toLocaleDateString(chinese ? "zh-CN" : "en-GB", { year: "numeric", month: "long" }) : month;
}

/** @param {import("./route.js").Visit} visit @returns {Promise<import("./route.js").View>} */
export async function reportView({ parameters, signal }) {
  const [all, today] = [await stations(signal), new Date(now())];
  const recent = Array.from({ length: monthsOffered }, (_, back) => dateTime(new Date(today.getFullYear(), today.getMonth() - back, 15).getTime(), 7));
  const [month, group] = [parameters.get("month") || recent[0], parameters.get("group") ?? ""];
  const groups = [...new Set([...all.flatMap((s) => s.health?.labels ?? []), group])].filter(Boolean).sort();
  const asked = { month, zone, station: all.filter((s) => s.health?.labels.includes(group)).map((s) => s.id) };
  const title = t(`Spectrum occupancy, ${nameOfMonth(month)}`, `${nameOfMonth(month)}频谱占用度月报`);
  const [body, downloads] = [h("div", { className: "stack" }, empty(t("Loading…", "加载中…"))), new Downloads(signal)];
  attempt(signal, async () => {
    if (group && asked.station.length === 0) return fill(body, empty(t("No station is in this group.", "该分组中没有站点。")));
    /** @type {Line[]} */
    const report = await lines("report", asked, signal);
    if (!report.some(wasMeasured)) {
      return fill(body, empty(report.length === 0 ? t("No station has sent data yet.", "还没有站点上传数据。")
        : t("No named band was measured in this month. Bands are named in bands.toml, in the center's data folder.", "该月没有任何已命名频段的数据。频段在中心数据目录的 bands.toml 中定义。")));
    }
    fill(body, contents(report, (id) => all.find((s) => s.id === id)?.label ?? id));
    downloads.offer(`occupancy ${month} ${group}`.trim(), { csv: () => sheetOf("report", asked, signal) });
    downloads.tools.append(button(t("Print", "打印"), () => print(), "primary"));
  }, (message) => fill(body, notice("critical", message)));

  const toolbar = h("div", { className: "toolbar" },
    field(t("Month", "月份"), select("month", [...new Set([...recent, month])].map((m) => [m, nameOfMonth(m)]), month, (m) => change({ month: m }))),
    groups.length > 0 && field(t("Group", "分组"), select("group", ["", ...groups].map((g) => [g, g || t("All stations", "全部站点")]), group, (g) => change({ group: g }))),
    downloads.tools);
  const about = [group && `${t("Group ", "分组：")}${group}`, `${t("Times in ", "时区：")}${zone}`, `${t("Made ", "生成时间：")}${dateTime(now(), 16)} ${zoneAt(now())}`];
  return { title, content: [h("div", { className: "stack report" }, toolbar, downloads.trouble,
    h("section", { className: "card" }, h("div", {}, h("h1", {}, title), h("p", { className: "soft" }, caption(...about))), body))] };
}

/** @param {Line} line */
function wasMeasured(line) {
  return line.samples > 0;
}

/** @param {Line[]} report @param {(id: string) => string} labelOf */
function contents(report, labelOf) {
  const measured = report.filter(wasMeasured);
  const absent = (/** @type {"station" | "band_name"} */ key) => {
    const present = new Set(measured.map((line) => line[key]));
    return [...new Set(report.map((line) => line[key]))].filter((name) => !present.has(name));
  };
  const [silent, unheard] = [absent("station"), absent("band_name")];
  const firsts = new Set(measured.filter((line, i) => line.station !== measured[i - 1]?.station));
  const pageOf = (/** @type {Line} */ line) => linkTo("occupancy", { station: line.station, task: line.tasks[0], from: line.from, to: line.to, min: line.start_hz, max: line.stop_hz });
  return [
    now() < Date.parse(report[0].to) && notice("info", t("The month is not over; the time observed is a share of all of it.", "本月尚未结束；监测时间占比按全月计算。")),
    figureTable([
      { title: words.station, className: "subject", cell: (line) => h(firsts.has(line) ? "b" : "small", {}, labelOf(line.station)) },
      { title: t("Band", "频段"), className: "subject", cell: (line) => twoLines(
        h("span", {}, h("a", { href: pageOf(line) }, line.band_name), h("small", {}, ` · ${listed(line.tasks)}`)), frequencies(line.start_hz, line.stop_hz)) },
      ...figureColumns(words.occupancy, (/** @type {Line} */ line) => line.occupancy),
      { title: t("Covered", "频率覆盖"), className: "number", cell: (line) => percent(line.covered) },
    ], measured),
    h("div", { className: "stack method" },
      h("p", {}, t("A band that is not listed for a station was not measured there. ", "站点下未列出的频段，表示该站未测量。"),
        unheard.length > 0 && t(`Measured nowhere: ${listed(unheard)}. `, `各站均未测量：${listed(unheard)}。`),
        silent.length > 0 && t(`Stations with no figures: ${listed(silent.map(labelOf))}.`, `没有数据的站点：${listed(silent.map(labelOf))}。`)),
      h("h2", {}, t("Method", "统计方法")),
      h("p", {}, t("The definitions are after ITU-R SM.2256. A sample is busy if its level is above the threshold, whose mean is given. Occupancy is the busy share of the time observed at all measured frequencies of a band; time not observed counts as neither busy nor free. Under it is its 95% interval, which takes each sweep as independent, and so is too narrow where signals outlast many sweeps.",
        "定义参照 ITU-R SM.2256。电平高于门限的样本计为占用，表中给出门限的平均值。占用度是频段内所有已测频点在监测时间内被占用的比例；未监测的时间既不计为占用，也不计为空闲。其下为 95% 置信区间，按每次扫描相互独立计算，信号持续多次扫描时该区间偏窄。")),
      h("p", {}, t("The busy hour is the busiest four consecutive quarters of an hour. Time observed is a share of the whole month, and covered a share of the band's width. Tasks that measured a band alike are added; others have lines of their own.",
        "忙时是占用度最高的连续四个 15 分钟时段。监测时间占比按全月计算，频率覆盖按频段宽度计算。测量方式相同的任务合并统计，其余各占一行。")),
      measured.some((line) => line.unsure > 0) && h("p", {}, words.unsure)),
  ];
}
