// What views are made of. Everything from the daemon enters the document as text, never as markup.
import {query} from "./api.js";

/**
 * @typedef {import("./api.js").Owner} Owner
 * @typedef {import("./api.js").Child} Child
 */

const PAGE_SIZE = 50;

/**
 * @param {string} spec a tag and its classes, such as "p.soft"
 * @param {Object<string, any>} attributes `style` is an object, and `onclick` and `oninput` are functions
 * @param {...Child} children
 */
export function make(spec, attributes, ...children) {
  const [tag, ...classes] = spec.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes.filter(Boolean));
  for (const [name, value] of Object.entries(attributes)) {
    if (name === "style") Object.assign(element.style, value);
    else if (name === "onclick") element.onclick = value;
    else if (name === "oninput") element.oninput = value;
    else element.setAttribute(name, value);
  }
  for (const child of children) if (child) element.append(child);
  return element;
}

/** @param {string} spec @param {...Child} children */
export const el = (spec, ...children) => make(spec, {}, ...children);
/** @param {string} route @param {...Child} children */
export const link = (route, ...children) => make("a", {href: `#/${route}`}, ...children);
/** @param {string} label @param {() => void} onclick */
export const button = (label, onclick) => make("button", {type: "button", "data-key": label, onclick}, label);
/** @param {number} n */
export const count = (n) => n.toLocaleString("en");
/** @param {number} n @param {string} noun */
export const counted = (n, noun) => `${count(n)} ${noun}${n === 1 ? "" : "s"}`;
/** @param {string} name */
export const fileLink = (name) => link(`file${query({name})}`, el("span.name", name));
/** @param {Owner} owner */
export const ownerQuery = (owner) => ({workflow: owner.workflow, folder: owner.folder});
/** @param {Owner} owner */
export const titleOf = (owner) => (!owner.folder || owner.folder === "default" ? "" : `${owner.folder} / `) + owner.workflow;
/** @param {Owner} owner */
export const workflowLink = (owner) => link(`workflow${query(ownerQuery(owner))}`, el("span.name", titleOf(owner)));
/** @param {?number} run */
export const runLink = (run) => run ? link(`run/${run}`, `Run ${run}`) : null;
/** Has the view drawn again now. */
export const refresh = () => void window.dispatchEvent(new Event("refresh"));

/**
 * A field that narrows the view as the reader types.
 * @param {string} label @param {string} value @param {(text: string) => void} keep
 */
export const filterField = (label, value, keep) => make("input.filter", {
  type: "search", placeholder: label, "aria-label": label, value,
  oninput: (/** @type {Event} */ event) => {
    keep(/** @type {HTMLInputElement} */ (event.target).value);
    refresh();
  },
});

/** @type {Object<string, string>} */
const TONES = {
  succeeded: "good", loaded: "good", processed: "good", watching: "good", scheduled: "good",
  failed: "bad", quarantined: "bad", refused: "bad", late: "bad", running: "busy",
  stopped: "warn", aborted: "warn", interrupted: "warn", waiting: "warn", paused: "warn",
  failing: "bad", killed: "bad", invalid: "bad", lost: "bad", "loaded nothing": "bad",
  quarantine: "warn", rejects: "warn", unfinished: "warn", "partly loaded": "warn",
};
/** @param {string} word */
export const tone = (word) => TONES[word] || "";
/** @param {string} word */
export const badge = (word) => el(`span.status.${tone(word)}`, word);

/** @param {number} milliseconds */
export function span(milliseconds) {
  const seconds = Math.max(milliseconds, 0) / 1000;
  if (seconds < 10) return `${seconds.toFixed(seconds < 1 ? 2 : 1)} s`;
  if (seconds < 120) return `${Math.round(seconds)} s`;
  if (seconds < 7200) return `${Math.round(seconds / 60)} min`;
  return seconds < 172800 ? `${Math.round(seconds / 3600)} h` : `${Math.round(seconds / 86400)} days`;
}

/** @param {?string} text */
export const instant = (text) => text ? Date.parse(text.replace(/([+-]\d\d)$/, "$1:00")) : Date.now();

/**
 * In the reader's zone.
 * @param {?string} text
 */
export function when(text) {
  if (!text) return "–";
  const time = new Date(instant(text));
  const day = time.toDateString() === new Date().toDateString() ? "" : `${time.toLocaleDateString("sv")} `;
  return make("time", {datetime: text}, day + time.toLocaleTimeString("sv"));
}

/** @param {number} time */
export const localTime = (time) => new Date(time).toLocaleString("sv");

/**
 * The alert of a deadline is the one message of ours that has a time in it, which is in UTC.
 * @param {string} text
 */
export const inReadersZone = (text) => text.replace(/(no file has been loaded since )([\d-]+T[\d:.]+Z)/g,
  (_, words, time) => words + localTime(Date.parse(time)));

/** @param {[string, Child][]} pairs */
export const facts = (pairs, spec = "dl.facts") => el(spec, ...pairs.map(
  ([label, value]) => value ? el("div", el("dt", label), el("dd", value)) : null));

/**
 * A heading that starts with # is over numbers.
 * @param {string[]} headings @param {Child[][]} rows
 * @param {(string | number)[]} keys tell the rows apart, where new ones push the others down
 */
export function table(headings, rows, keys = []) {
  const kinds = headings.map((heading) => heading.startsWith("#") ? ".number" : "");
  return make("div.scroll", {tabindex: 0}, el("table",
    el("thead", el("tr", ...headings.map((text, i) => el(`th${kinds[i]}`, text.replace("#", ""))))),
    el("tbody", ...rows.map((row, n) => make("tr", {"data-key": keys[n] || ""},
      ...row.map((cell, i) => make(`td${kinds[i]}`, {"data-heading": headings[i].replace("#", "")}, cell)))))));
}

/** @param {?string} text */
export const reason = (text) => text ? el("p.reason", inReadersZone(text)) : null;

/** @param {string} route @param {Object<string, string>} wanted @param {number[]} numbers */
export const older = (route, wanted, numbers) => numbers.length === PAGE_SIZE &&
  el("p", link(route + query({...wanted, before: numbers[PAGE_SIZE - 1]}), "Older"));
