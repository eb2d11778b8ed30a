// Chooses the view, and keeps it up to date.
import {Unauthorised, query} from "./api.js";
import {el, make} from "./elements.js";
import {dialog} from "./actions.js";
import {morph} from "./morph.js";
import {adoptLink, lockedView} from "./token.js";
import {overview} from "./overview.js";
import {workflowView} from "./workflow.js";
import {runsView} from "./runs.js";
import {runView} from "./run.js";
import {fileView, filesView, quarantineView, waitingView} from "./files.js";
import {tablesView} from "./tables.js";
import {taskView} from "./task.js";
import {rejectsView} from "./rejects.js";

/**
 * @typedef {import("./api.js").Child} Child
 */

const main = /** @type {HTMLElement} */ (document.querySelector("main"));
const trouble = /** @type {HTMLElement} */ (document.querySelector("#trouble"));
const finder = /** @type {HTMLInputElement} */ (document.querySelector("#find input"));

/** @returns {Promise<Child[]>} */
function view() {
  const [route, search] = location.hash.slice(2).split("?");
  const wanted = Object.fromEntries(new URLSearchParams(search));
  const section = {run: "runs", file: "files", waiting: "files", quarantine: "files", tables: "", rejects: "", workflow: ""}[route.split("/")[0]];
  document.querySelectorAll("nav a").forEach((each) => each.getAttribute("href") === `#/${section === undefined ? route : section}`
    ? each.setAttribute("aria-current", "page") : each.removeAttribute("aria-current"));
  if (/^run\/\d+$/.test(route)) return wanted.task ? taskView(route.slice(4), wanted.task) : runView(route.slice(4));
  if (route === "runs") return runsView(wanted);
  if (route === "files") return filesView(wanted);
  if (route === "waiting") return waitingView(wanted);
  if (route === "quarantine") return quarantineView(wanted);
  if (route === "workflow") return workflowView({workflow: wanted.workflow, folder: wanted.folder});
  if (route === "file") return fileView(wanted.name);
  if (route === "tables") return tablesView({workflow: wanted.workflow, folder: wanted.folder});
  if (route === "rejects") return rejectsView(wanted);
  return overview();
}

let shownRoute = "";
let turn = 0;

let notice = "";  // about a link's token; it stays until the reader goes elsewhere

async function show() {
  const own = ++turn;
  const began = Date.now();
  let route = location.hash || "#/";
  let problem = "";
  const parts = await view().catch((error) => {
    if (error instanceof Unauthorised) {
      route = "locked";
      return lockedView();
    }
    problem = error.message;
    return route === shownRoute ? null : [];
  });
  if (own !== turn) return;
  trouble.textContent = problem || notice;
  trouble.hidden = !trouble.textContent;
  if (parts && route === shownRoute && route !== "locked") morph(main, make("main", {tabindex: -1}, ...parts));
  if (parts && route !== shownRoute) {
    main.replaceChildren(...el("div", ...parts).childNodes);
    main.querySelectorAll("pre.log").forEach((log) => { log.scrollTop = log.scrollHeight; });
    if (shownRoute) main.focus({preventScroll: true});
    if (document.activeElement !== finder) finder.value = new URLSearchParams(route.split("?")[1]).get("search") || "";
    window.scrollTo(0, 0);
  }
  shownRoute = route;
  document.title = `${(main.querySelector("h1") || {textContent: "Monitor"}).textContent} · Millrace`;
  // A view that is slow to answer is asked for less often.
  const pause = Math.max(1000, 20 * Math.min(Date.now() - began, 500));
  if (route !== "locked" && !document.hidden) setTimeout(() => own === turn && show(), pause);
}

async function arrive() {
  notice = await adoptLink();
  show();
}

/** @type {HTMLFormElement} */ (finder.form).onsubmit = (event) => {
  event.preventDefault();
  location.hash = `#/files${query({search: finder.value})}`;
};
document.addEventListener("keydown", (event) => {
  if (event.key !== "/" || dialog.open || event.target instanceof HTMLInputElement) return;
  event.preventDefault();
  finder.select();
  finder.focus();
});
document.addEventListener("visibilitychange", show);
window.addEventListener("refresh", () => {
  notice = "";
  show();
});
window.addEventListener("hashchange", arrive);
/** @type {HTMLElement} */ (document.querySelector("footer")).textContent =
  `Times are in this browser's zone, ${Intl.DateTimeFormat().resolvedOptions().timeZone}.`;
arrive();
