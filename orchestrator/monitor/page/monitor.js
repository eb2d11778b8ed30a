// Chooses the view, and keeps it up to date.
import {Unauthorised, query} from "./api.js";
import {el, make} from "./elements.js";
import {dialog} from "./actions.js";
import {overview} from "./overview.js";
import {runView, runsView} from "./runs.js";
import {fileView, filesView} from "./files.js";
import {tablesView} from "./tables.js";

/**
 * @typedef {import("./api.js").Child} Child
 */

const main = /** @type {HTMLElement} */ (document.querySelector("main"));
const trouble = /** @type {HTMLElement} */ (document.querySelector("#trouble"));
const finder = /** @type {HTMLInputElement} */ (document.querySelector("#find input"));

function lockedView() {
  const input = /** @type {HTMLInputElement} */ (make("input", {type: "password", required: "", "aria-label": "Token"}));
  const form = el("form.bar", el("span", input), el("button.primary", "Open"));
  form.onsubmit = (event) => {
    event.preventDefault();
    localStorage.setItem("token", input.value.trim());
    show();
  };
  return [el("h1", "This page needs the token"), el("section",
    el("p", "Open the link that the daemon printed, or paste the file “token” from its home folder."), form)];
}

/** @returns {Promise<Child[]>} */
function view() {
  const [route, search] = location.hash.slice(2).split("?");
  const wanted = Object.fromEntries(new URLSearchParams(search));
  const section = {run: "runs", file: "files", tables: ""}[route.split("/")[0]];
  document.querySelectorAll("nav a").forEach((each) => each.getAttribute("href") === `#/${section === undefined ? route : section}`
    ? each.setAttribute("aria-current", "page") : each.removeAttribute("aria-current"));
  if (/^run\/\d+$/.test(route)) return runView(route.slice(4));
  if (route === "runs") return runsView(wanted);
  if (route === "files") return filesView(wanted);
  if (route === "file") return fileView(wanted.name);
  if (route === "tables") return tablesView({workflow: wanted.workflow, folder: wanted.folder});
  return overview();
}

/**
 * Changes only what differs, so that focus, selection and scrolling stay.
 * @param {Node} old @param {Node} fresh
 */
function morph(old, fresh) {
  if (old.nodeName !== fresh.nodeName) return void /** @type {ChildNode} */ (old).replaceWith(fresh);
  if (!(old instanceof Element && fresh instanceof Element)) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
    return;
  }
  const follows = old.scrollTop + old.clientHeight >= old.scrollHeight - 4;
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === "open" || value === old.getAttribute(name)) continue;
    if (value === null) old.removeAttribute(name);
    else if (name === "style") /** @type {HTMLElement} */ (old).style.cssText = value;
    else old.setAttribute(name, value);
  }
  if (old instanceof HTMLElement && fresh instanceof HTMLElement) old.onclick = fresh.onclick;
  const children = [...fresh.childNodes];
  while (old.childNodes.length > children.length) old.childNodes[children.length].remove();
  children.forEach((child, i) => i < old.childNodes.length ? morph(old.childNodes[i], child) : old.append(child));
  if (follows && old.matches("pre.log")) old.scrollTop = old.scrollHeight;
}

let shownRoute = "";
let turn = 0;

async function show() {
  const token = /^#token=(.+)/.exec(location.hash);
  if (token) {
    localStorage.setItem("token", token[1]);
    history.replaceState(null, "", "#/");
  }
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
  trouble.textContent = problem;
  trouble.hidden = !problem;
  if (parts && route === shownRoute) morph(main, make("main", {tabindex: -1}, ...parts));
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
window.addEventListener("hashchange", show);
show();
