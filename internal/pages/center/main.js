// The frame around the center's pages: login, navigation and routing.
import { button, field, fill, h, messageOf, notice } from "../shared/dom.js";
import { t } from "../shared/language.js";
import { get, keepToken, Refusal, token } from "./api.js";
import { configView } from "./config.js";
import { fleetView } from "./fleet.js";
import { occupancyView } from "./occupancy.js";
import { reportView } from "./report.js";
import { here, linkTo, linkWith } from "./route.js";
import { stationView } from "./station.js";

/** @type {Record<string, {label: string, view: (visit: import("./route.js").Visit) => Promise<import("./route.js").View>}>} */
const pages = {
  fleet: { label: t("Fleet", "站点总览"), view: fleetView },
  station: { label: t("Spectrum", "频谱"), view: stationView },
  occupancy: { label: t("Occupancy", "占用度"), view: occupancyView },
  report: { label: t("Report", "月报"), view: reportView },
  config: { label: t("Configuration", "配置"), view: configView },
};

const [bar, main] = [h("header", { className: "bar" }), h("main")];
let visit = new AbortController();
let shownPage = "";

/** @param {...import("../shared/dom.js").Child} more */
function showBar(...more) {
  fill(bar, h("a", { className: "brand", href: "#/" }, h("img", { src: "/shared/icon.svg", alt: "" }), "rfcenter"), ...more);
}

/** @param {string} why */
function showLogin(why) {
  visit.abort();
  keepToken("", false);
  const typed = h("input", { name: "token", type: "password", required: true, autocomplete: "current-password" });
  const lasting = h("input", { type: "checkbox" });
  const onsubmit = (/** @type {SubmitEvent} */ event) => {
    event.preventDefault();
    keepToken(typed.value, lasting.checked);
    show();
  };
  showBar();
  fill(main, h("form", { className: "card login", onsubmit },
    h("h1", {}, t("Log in", "登录")), why && notice("critical", why), field(t("Token", "令牌"), typed),
    h("label", {}, lasting, t(" Stay logged in on this computer", " 在这台电脑上保持登录")),
    h("button", { className: "primary" }, t("Log in", "登录")),
    h("p", { className: "soft" }, t("An admin makes a token with ", "管理员可用以下命令生成令牌："), h("code", {}, "rfcenter token add NAME"))));
  typed.focus();
}

async function show() {
  visit.abort();
  visit = new AbortController();
  const [{ signal }, given] = [visit, here().parameters.get("token")];
  if (given) {
    keepToken(given, false);
    history.replaceState(null, "", linkWith({ token: undefined }));
  }
  if (!token()) return showLogin("");
  const { parameters } = here();
  const page = Object.keys(pages).find((name) => name === here().page) ?? "fleet";
  try {
    /** @type {import("./route.js").Caller} */
    const caller = await get("caller", {}, signal);
    const station = parameters.get("station") ?? undefined;
    showBar(
      h("nav", {}, Object.entries(pages).map(([name, { label }]) =>
        h("a", { href: linkTo(name, ["station", "occupancy"].includes(name) ? { station } : {}), "aria-current": name === page ? "page" : "false" }, label))),
      h("div", { className: "who" }, caller.name, button(t("Log out", "退出"), () => showLogin(""))));
    const view = await pages[page].view({ parameters, signal, caller });
    if (signal.aborted) return;
    document.title = `${view.title} · rfcenter`;
    const scrolled = page === shownPage ? scrollY : 0;
    fill(main, view.content);
    scrollTo(0, scrolled);
    shownPage = page;
  } catch (error) {
    if (signal.aborted) return;
    if (error instanceof Refusal && error.status === 403 && !bar.querySelector("nav")) return showLogin(error.message);
    fill(main, notice("critical", messageOf(error)), h("p", {}, button(t("Try again", "重试"), show)));
  }
}

fill(document.body, bar, main);
showBar();
addEventListener("hashchange", show);
addEventListener("refused", () => showLogin(t("The center does not know this token, or it was revoked.", "中心不认识此令牌，或它已被吊销。")));
show();
