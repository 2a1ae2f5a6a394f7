// The form that adds, tests or changes a receiver.
import { Chart } from "../shared/chart.js";
import { button, field, fill, h, messageOf, notice, select } from "../shared/dom.js";
import { count, level } from "../shared/format.js";
import { Grid } from "../shared/grid.js";
import { t } from "../shared/language.js";
import { colours, drawCurve, levelAxis } from "../shared/lines.js";
import { call } from "./api.js";
import { fields, Form, freeName, savedText } from "./form.js";
import { suggest } from "./task.js";

/** @typedef {{address: string, device: string, function: string, points: number, grid: import("../shared/grid.js").GridReply}} Found */

/** @param {import("./api.js").Station} station @param {string} name @param {import("./main.js").Actions} actions */
export function receiverForm(station, name, actions) {
  const form = new Form(station, "receiver", name, actions);
  const hasPassword = "password" in form.entry;
  const forget = h("input", { type: "checkbox", onchange: () => form.cleared[forget.checked ? "add" : "delete"]("password") });
  const content = [
    fields(
      form.field("address", t("Address", "地址"), { whole: true, example: "192.0.2.5",
        hint: t("A host, whose kind the test finds out, or rmtp://HOST:PORT, scpi://HOST:PORT, serial://COM3?baud=115200.", "填写主机地址，由测试识别其类型；或 rmtp://主机:端口、scpi://主机:端口、serial://COM3?baud=115200。") }),
      portChooser(form),
      !name && form.field("name", t("Name", "名称"), { initial: freeName("rx", [...station.file.receiver, ...station.status.receivers]) }),
      form.field("antenna", t("Antenna", "天线"), { example: t("optional", "可选") }),
      form.field("model", t("Model", "型号"), { example: t("detected", "自动识别") }),
      form.field("user", t("User", "用户名"), { example: t("if an RMTP server wants one", "RMTP 服务器要求登录时填写") }),
      form.field("password", t("Password", "密码"), { type: "password", example: hasPassword ? t("stored; type to replace it", "已保存；输入即可替换") : "" })),
    hasPassword && h("label", {}, forget, t(" Remove the stored password", " 删除已保存的密码")),
    tester(form),
  ];
  form.require(["name", "address"]);
  return form.element(name ? t(`Receiver ${name}`, `接收机 ${name}`) : t("Add a receiver", "添加接收机"), async (saved) => {
    await actions.close(savedText);
    if (!name) actions.task("", saved);
  }, ...content);
}

/** @param {Form} form */
function portChooser(form) {
  const chooser = select("port", [], "", (address) => address && form.set("address", address));
  let listed = "";
  const list = async () => {
    /** @type {{name: string, product: string, address: string}[]} */
    const ports = await call("ports");
    if (listed === (listed = JSON.stringify(ports))) return;
    fill(chooser, h("option", { value: "" }, ports.length ? t("Choose…", "请选择…") : t("None found", "未发现串口")),
      ports.map((port) => h("option", { value: port.address }, `${port.name} ${port.product}`)));
  };
  // An adapter may be plugged in while the form is open.
  const look = () => list().catch((error) => fill(chooser, h("option", { value: "" }, (listed = messageOf(error)))));
  chooser.onfocus = chooser.onpointerenter = look;
  look();
  return field(t("Or a serial port", "或选择串口"), chooser);
}

/** @param {Form} form */
function tester(form) {
  const result = h("div", { className: "stack" });
  let running = new AbortController();
  form.closed.signal.addEventListener("abort", () => running.abort());
  const showRunning = (/** @type {boolean} */ is) => ([start.hidden, stop.hidden, form.saving.disabled] = [is, !is, is]);
  const test = async () => {
    const { signal } = (running = new AbortController());
    const [typed, range] = [form.value("address"), { start: form.value("start"), stop: form.value("stop"), step: form.value("step") }];
    form.showMistakes(form.outcome);
    fill(result, notice("info", t("Connecting, and taking one sweep…", "正在连接并扫描一次…")));
    showRunning(true);
    try {
      /** @type {Found} */
      const found = await call("test", { ...form.edit(), ...range }, signal);
      if (form.value("address") === typed) form.set("address", found.address);
      suggest(form.name || form.value("name").trim(), { ...range, function: found.function });
      fill(result, describe(found));
    } catch (error) {
      if (signal.aborted) fill(result, notice("unused", t("The test was stopped.", "测试已停止。")));
      else form.showMistakes(result, error);
    }
    showRunning(false);
  };
  const [start, stop] = [button(t("Test", "测试"), test), button(t("Stop the test", "停止测试"), () => running.abort())];
  stop.hidden = true;
  return h("div", { className: "stack test" }, h("h2", {}, t("Test it", "测试接收机")),
    h("p", { className: "soft" }, t("A test takes one sweep, and puts the instrument's settings back. Make sure that no operator is using it.", "测试会扫描一次，然后恢复仪器的原有设置。请确认没有操作员正在使用。")),
    fields(form.field("start", t("Start", "起始频率"), { initial: "88 MHz", saved: false }), form.field("stop", t("Stop", "终止频率"), { initial: "108 MHz", saved: false }),
      form.field("step", t("Step", "步进"), { initial: "25 kHz", saved: false })),
    h("div", { className: "tools" }, start, stop), result);
}

/** @param {Found} found */
function describe({ address, device, points, grid: reply }) {
  const [grid, chart] = [new Grid(reply), new Chart({ name: "tested", label: t("The test's sweep", "测试扫描结果") })];
  const sweep = grid.row(1);
  chart.show({
    x: grid.frequencies, y: levelAxis(sweep, grid.unit), paint: (pen, area) => drawCurve(pen, area, sweep, colours[0], true),
    readout: (hz) => [grid.columnName(grid.columnAt(hz)), level(sweep[grid.columnAt(hz)], grid.unit)],
  });
  const highest = level(grid.isEmpty ? null : grid.range()[1], grid.unit);
  return [notice("ok", h("strong", {}, t(`Found ${device || "a receiver"} at ${address}.`, `在 ${address} 发现${device ? ` ${device}` : "接收机"}。`)), " ",
    t(`${count(points)} points; the highest is ${highest}.`, `共 ${count(points)} 个频点，最高电平 ${highest}。`)), chart.element];
}
