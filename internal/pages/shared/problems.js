// Named problems, as both programs report them.
import { h, notice } from "./dom.js";
import { chinese, t } from "./language.js";

/** @typedef {{name: string, detail: string, remedy: string}} Problem */

/** The English remedy comes with the problem. @type {Record<string, [tone: import("./dom.js").Tone, english: string, chinese: string, chineseRemedy: string]>} */
const known = {
  station_silent: ["critical", "Station is silent", "站点失联", "请检查供电和链路。如果只是链路中断，数据会在站点队列中等待。"],
  receiver_unreachable: ["critical", "Receiver is unreachable", "接收机无法连接", "请检查电源、线缆和地址。程序会自动重连。"],
  receiver_silent: ["critical", "Receiver sends nothing", "接收机无数据", "请检查接收机及其数据流上的防火墙。程序会自动重新打开。"],
  task_refused: ["critical", "Task was refused", "任务被拒绝", "请修正任务或登录设置。"],
  disk_failing: ["critical", "Disk is failing", "磁盘故障", "请清理或更换磁盘。在此之前，新数据只保存在内存中。"],
  queue_full: ["critical", "Queue is full", "队列已满", "请恢复链路、清理磁盘或调大 [queue] max_size。"],
  queue_filling: ["warning", "Queue is filling up", "队列即将写满", "请在写满之前恢复链路，或用 rfgate queue export 导出数据。"],
  uplink_down: ["warning", "Link is down", "上行链路中断", "请检查链路和中心；若凭据被拒绝或吊销，请联系中心管理员。数据在队列中等待，并会一直重试。"],
  not_joined: ["warning", "No center joined", "尚未加入中心", "请向管理员索取加入码并运行 rfgate join。数据在队列中等待，无需重启。"],
  clock_unsynced: ["warning", "Clock is not synced", "时钟未同步", "请加入中心或设置 [clock] servers。首次同步后，队列中数据的时间会被校正。"],
  clock_sources_disagree: ["warning", "Time servers disagree", "时间源不一致", "请修正或删除有误的时间服务器。"],
  frames_lost: ["warning", "Frames were lost", "有数据丢失", "用 rfcenter gaps 查看丢失的内容和原因。"],
  frames_set_aside: ["warning", "Frames were set aside", "有数据被搁置", "中心的缺口记录说明了原因。请在中心导入这些文件，或将其删除。"],
  config_rejected: ["warning", "Push was rejected", "配置被拒绝", "站点仍按上一份有效配置运行。请修正文件后重新下发。"],
  push_unfit: ["warning", "Pushed file no longer fits", "下发的配置不再适用", "站点仅按 station.toml 运行。请修正 station.toml，或重新下发合适的配置。"],
  move_pending: ["warning", "Move is pending", "地址迁移未完成", "请保持旧地址可用。中心在新地址应答后，站点会自动迁移。"],
  not_started: ["warning", "Agent has not started", "程序尚未启动", "请在站点上启动 rfgate。"],
  recordings_unread: ["warning", "Recordings cannot be read", "记录文件无法读取", "请检查文件、访问权限和接收机的 zone 设置。"],
  recorded_time_off: ["warning", "Recorded times are off", "记录时间有偏差", "请检查接收机的 zone 设置和记录设备的时钟。"],
  receiver_held: ["info", "Receiver is in use", "接收机被占用", "无需处理。接收机空闲后任务会自动恢复。"],
  never_joined: ["unused", "Has not joined", "尚未加入", "请在站点上运行 rfgate join。"],
  revoked: ["unused", "Revoked", "已吊销", "数据在站点等待。可用 rfcenter station revoke --undo 或新的加入码恢复。"],
};

/** @param {Problem} problem */
export function problemTitle({ name }) {
  return known[name] ? t(known[name][1], known[name][2]) : name;
}

/** @param {Problem} problem */
export function problemNotice(problem) {
  const remedy = (chinese && known[problem.name]?.[3]) || problem.remedy;
  return notice(known[problem.name]?.[0] ?? "warning",
    h("strong", {}, problemTitle(problem)), h("p", {}, problem.detail), h("p", {}, h("b", {}, t("What to do: ", "处理方法：")), remedy));
}

/** @type {Record<string, [import("./dom.js").Tone, string]>} */
const taskStates = {
  starting: ["info", "启动中"], measuring: ["ok", "测量中"], waiting: ["unused", "等待中"], paused: ["info", "已暂停"], ended: ["unused", "已结束"],
  silent: ["critical", "无数据"], failing: ["critical", "故障"], refused: ["critical", "被拒绝"], held: ["info", "被占用"],
};

/** @param {string} state @returns {[import("./dom.js").Tone, string]} */
export function taskState(state) {
  const [tone, name] = taskStates[state] ?? ["info", state];
  return [tone, t(state, name)];
}
