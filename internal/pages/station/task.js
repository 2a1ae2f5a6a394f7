// The form that adds or changes a task.
import { h } from "../shared/dom.js";
import { t } from "../shared/language.js";
import { readsFiles } from "./api.js";
import { fields, Form, freeName, savedText } from "./form.js";

/** The keys that each function needs, and those that some receiver takes for it. The agent judges them. @type {Record<string, {label: string, needs: string[], takes: string[]}>} */
export const functions = {
  FSCAN: { label: t("Frequency scan", "频段扫描"), needs: ["start", "stop"], takes: ["step", "ifbw", "rbw", "detector", "upload"] },
  MSCAN: { label: t("Memory scan", "离散扫描"), needs: ["frequencies"], takes: ["ifbw", "demodulation", "upload"] },
  FIXFQ: { label: t("Fixed frequency", "单频测量"), needs: ["frequency"], takes: ["ifbw", "detector", "demodulation", "upload"] },
  IF_FQ: { label: t("IF spectrum", "中频分析"), needs: ["frequency"], takes: ["span", "ifbw", "detector", "demodulation", "upload"] },
  WB_FQ: { label: t("Wideband spectrum", "宽带频谱"), needs: ["start", "stop"], takes: ["step", "rbw", "upload"] },
  FIXDF: { label: t("Fixed-frequency bearing", "单频测向"), needs: ["frequency"], takes: ["dfbw", "ifbw", "demodulation"] },
  IF_DF: { label: t("IF bearings", "中频测向"), needs: ["frequency"], takes: ["span", "dfbw", "ifbw", "demodulation"] },
  WB_DF: { label: t("Wideband bearings", "宽带测向"), needs: ["start", "stop"], takes: ["step", "rbw", "dfbw"] },
};
const byFunction = new Set(Object.values(functions).flatMap((f) => [...f.needs, ...f.takes]));
const automatic = t("automatic", "自动");

/** @type {Map<string, Record<string, string>>} */
const tested = new Map();

/** Makes a receiver's next task begin as the sweep that its test took. @param {string} receiver @param {Record<string, string>} sweep */
export function suggest(receiver, sweep) {
  tested.set(receiver, sweep.function === "FSCAN" ? sweep : { ...sweep, step: "" });
}

/** @param {import("./api.js").Station} station @param {string} name @param {string} receiver @param {import("./main.js").Actions} actions */
export function taskForm(station, name, receiver, actions) {
  const [form, sweep] = [new Form(station, "task", name, actions), tested.get(receiver) ?? {}];
  const receivers = station.file.receiver.filter((r) => !readsFiles(r));
  if (name) form.entry = { receiver, ...form.entry };
  const main = fields(
    !name && form.field("name", t("Name", "名称"), { initial: freeName("scan", [...station.file.task, ...station.status.receivers.flatMap((r) => r.tasks)]) }),
    form.field("receiver", t("Receiver", "接收机"), { initial: receiver, options: receivers.map((r) => [r.name, r.name]) }),
    form.field("function", t("Function", "功能"), { initial: sweep.function ?? "FSCAN", options: Object.entries(functions).map(([key, { label }]) => [key, `${label} (${key})`]) }),
    Boolean(name) && form.field("enabled", t("State", "状态"), { options: [["", t("Enabled", "启用")], ["false", t("Disabled", "停用")]] }),
    form.field("start", t("Start", "起始频率"), { example: "88 MHz", initial: sweep.start }),
    form.field("stop", t("Stop", "终止频率"), { example: "108 MHz", initial: sweep.stop }),
    form.field("step", t("Step", "步进"), { example: "25 kHz", initial: sweep.step }),
    form.field("frequency", t("Frequency", "频率"), { example: "97.1 MHz" }),
    form.field("span", t("Span", "跨距"), { example: automatic }),
    form.field("frequencies", t("Frequencies", "频率列表"), { example: "121.5 MHz; 243 MHz", whole: true }));
  const more = h("details", {}, h("summary", {}, t("More settings", "更多设置")), fields(
    form.field("ifbw", t("IF bandwidth", "中频带宽"), { example: automatic }),
    form.field("rbw", t("Resolution bandwidth", "分辨率带宽"), { example: automatic }),
    form.field("dfbw", t("DF bandwidth", "测向带宽"), { example: automatic }),
    form.field("detector", t("Detector", "检波方式"), { options: [["", automatic], ["peak", t("peak", "峰值")], ["average", t("average", "平均值")], ["rms", t("RMS", "均方根")], ["sample", t("sample", "采样")], ["quasi-peak", t("quasi-peak", "准峰值")]] }),
    form.field("demodulation", t("Demodulation", "解调方式"), { options: ["", "FM", "AM", "PM", "LSB", "USB", "SSB", "CW"].map((mode) => [mode, mode || automatic]) }),
    form.field("attenuation", t("Attenuation", "衰减"), { example: automatic }),
    form.field("interval", t("Interval", "测量间隔"), { example: t("all the time", "连续测量"), hint: t("Such as 15m", "例如 15m") }),
    form.field("duration", t("Duration", "每次时长"), { example: automatic, hint: t("Such as 30s", "例如 30s") }),
    form.field("hours", t("Hours", "每日时段"), { example: t("all day", "全天"), hint: t("Such as 08:00-20:00", "例如 08:00-20:00") }),
    form.field("upload", t("Upload", "上传内容"), { options: [["", t("every sweep", "全部数据")], ["max-hold", t("max-hold and statistics", "最大保持和统计")], ["statistics", t("statistics only", "仅统计")]] }),
    "upload_every" in form.entry && form.field("upload_every", t("Max-hold every", "最大保持上传间隔"))));

  const original = form.value("function");
  const fit = () => {
    const { needs, takes } = functions[form.value("function")] ?? { needs: [], takes: [...byFunction] };
    for (const [key, { label }] of form.fields) {
      // What the file has stays in view, and so is kept, until the function changes.
      label.hidden = byFunction.has(key) && ![...needs, ...takes].includes(key) && !(key in form.entry && form.value("function") === original);
    }
    form.require(["name", ...(name ? [] : needs)]);
  };
  form.fields.get("function")?.control.addEventListener("change", fit);
  fit();
  return form.element(name ? t(`Task ${name}`, `任务 ${name}`) : t(`Add a task for ${receiver}`, `为 ${receiver} 添加任务`),
    (saved) => actions.close(savedText, form.value("enabled") === "false" ? "" : saved), main, more);
}
