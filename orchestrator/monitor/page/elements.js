// What views are made of. Everything from the daemon enters the document as text, never as markup.
import {query} from "./api.js";

/**
 * @typedef {import("./api.js").Owner} Owner
 * @typedef {import("./api.js").Child} Child
 */

const PAGE_SIZE = 50;

/**
 * @param {string} spec a tag and its classes, such as "p.soft"
 * @param {Object<string, any>} attributes `style` is an object, and `onclick` a function
 * @param {...Child} children
 */
export function make(spec, attributes, ...children) {
  const [tag, ...classes] = spec.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes.filter(Boolean));
  for (const [name, value] of Object.entries(attributes)) {
    if (name === "style") Object.assign(element.style, value);
    else if (name === "onclick") element.onclick = value;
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
export const button = (label, onclick) => make("button", {type: "button", onclick}, label);
/** @param {number} n */
export const count = (n) => n.toLocaleString("en");
/** @param {number} n @param {string} noun */
export const counted = (n, noun) => `${count(n)} ${noun}${n === 1 ? "" : "s"}`;
/** @param {string} name */
export const fileLink = (name) => link(`file${query({name})}`, el("span.name", name));
/** @param {Owner} owner */
export const ownerQuery = (owner) => ({workflow: owner.workflow, folder: owner.folder});

/** @type {Object<string, string>} */
const TONES = {
  succeeded: "good", loaded: "good", processed: "good", watching: "good", scheduled: "good",
  failed: "bad", quarantined: "bad", refused: "bad", late: "bad", running: "busy",
  stopped: "warn", aborted: "warn", interrupted: "warn", waiting: "warn", paused: "warn",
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
  return make("time", {datetime: text, title: text}, day + time.toLocaleTimeString("sv"));
}

/** @param {[string, Child][]} pairs */
export const facts = (pairs, spec = "dl.facts") => el(spec, ...pairs.map(
  ([label, value]) => value ? el("div", el("dt", label), el("dd", value)) : null));

/**
 * A heading that starts with # is over numbers.
 * @param {string[]} headings @param {Child[][]} rows
 */
export function table(headings, rows) {
  const kinds = headings.map((heading) => heading.startsWith("#") ? ".number" : "");
  return make("div.scroll", {tabindex: 0}, el("table",
    el("thead", el("tr", ...headings.map((text, i) => el(`th${kinds[i]}`, text.replace("#", ""))))),
    el("tbody", ...rows.map((row) => el("tr", ...row.map((cell, i) => el(`td${kinds[i]}`, cell)))))));
}

/** @param {?string} text */
export const reason = (text) => text ? el("p.reason", text) : null;

/** @param {string} route @param {Object<string, string>} wanted @param {number[]} numbers */
export const older = (route, wanted, numbers) => numbers.length === PAGE_SIZE &&
  el("p", link(route + query({...wanted, before: numbers[PAGE_SIZE - 1]}), "Older"));
