// The log of a run or of one of its tasks, which can be searched and saved.
import {api, query} from "./api.js";
import {button, el, filterField, inReadersZone, localTime, make} from "./elements.js";

/**
 * @typedef {{from: number, next: number, text: string, utc_offset: ?number}} LogPart
 */

let search = {log: "", text: ""};

/**
 * The file has the local time of the process that wrote it.
 * @param {LogPart} log
 */
function textInReadersZone(log) {
  const offset = log.utc_offset;
  if (offset === null) return log.text;
  return inReadersZone(log.text).replace(/^(\d{4}-\d\d-\d\d) (\d\d:\d\d:\d\d)/gm,
    (_, day, clock) => localTime(Date.parse(`${day}T${clock}Z`) - offset * 1000));
}

/**
 * A plain link could not send the token, so the page fetches the parts itself.
 * @param {string} run @param {string} task
 */
async function download(run, task) {
  const parts = [];
  for (let from = 0; ;) {
    /** @type {LogPart} */
    const part = await api(`runs/${run}/log${query({task, from: `${from}`})}`);
    if (part.next === from) break;
    parts.push(part.text);
    from = part.next;
  }
  const href = URL.createObjectURL(new Blob(parts, {type: "text/plain"}));
  make("a", {href, download: `run-${run}${task && `-${task}`}.log`}).click();
  URL.revokeObjectURL(href);
}

/**
 * The daemon does the searching, since the page has only the end of a long log.
 * @param {string} run @param {string} task empty for the whole run
 */
export async function logSection(run, task = "") {
  const own = `${run} ${task}`;
  const wanted = search.log === own ? search.text : "";
  /** @type {LogPart} */
  const log = await api(`runs/${run}/log${query({task, search: wanted})}`);
  return make("section", {"data-key": "log"},
    el("div.bar", el("h2", log.from ? "The end of the log" : "Log"), el("div.actions",
      filterField("Show only lines with", wanted, (text) => { search = {log: own, text}; }), button("Download", () => download(run, task)))),
    make("pre.log", {tabindex: 0}, textInReadersZone(log) || (wanted ? "No line has that." : "Nothing is logged.")));
}
