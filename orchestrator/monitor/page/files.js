// The list of files, and the deliveries of one.
import {api, query} from "./api.js";
import {badge, count, counted, el, facts, fileLink, link, make, older, reason, table, when} from "./elements.js";
import {replayButton, workflowFinder} from "./actions.js";

/**
 * @typedef {import("./api.js").Workflow} Workflow
 * @typedef {import("./api.js").Delivery} Delivery
 * @typedef {import("./api.js").Owner} Owner
 */

/** @param {Delivery} file */
const rowsOf = (file) => Object.values(file.rows).reduce((sum, rows) => sum + rows, 0);

/** @param {Object<string, string>} wanted */
export async function filesView(wanted) {
  /** @type {[Delivery[], (owner: Owner) => Workflow | undefined]} */
  const [files, find] = await Promise.all([api(`files${query(wanted)}`), workflowFinder()]);
  const onlyBad = wanted.status === "quarantined";
  const title = [onlyBad ? "Files that were quarantined" : "Files", wanted.workflow && `of ${wanted.workflow}`,
    wanted.run && `of run ${wanted.run}`, wanted.search && `with “${wanted.search}”`];
  const rows = files.map((file) => [el("span", fileLink(file.name), file.error && el("small", file.error)),
    badge(file.status), file.workflow, when(file.at), link(`run/${file.run}`, `Run ${file.run}`), count(rowsOf(file))]);
  return [
    el("div.bar", el("h1", title.filter(Boolean).join(" ")), el("div.actions",
      link(`files${query({...wanted, before: null, status: onlyBad ? null : "quarantined"})}`, onlyBad ? "Show all" : "Only quarantined"),
      onlyBad && files.length > 0 && replayButton(find({workflow: wanted.workflow, folder: wanted.folder}),
        "Replay the quarantine", "every file in the quarantine", {quarantined: true}))),
    el("section", files.length ? table(["File", "Status", "Workflow", "At", "Run", "#Rows"], rows) : el("p.soft", "No such file is on record."),
      older("files", wanted, files.map((file) => file.number))),
  ];
}

/** @param {string} name */
export async function fileView(name) {
  /** @type {[Delivery[], (owner: Owner) => Workflow | undefined]} */
  const [files, find] = await Promise.all([api(`files${query({name})}`), workflowFinder()]);
  /** @param {Delivery} file @param {number} i */
  const isSuperseded = (file, i) => files.slice(0, i).some((later) => later.hash === file.hash && later.workflow === file.workflow);
  return [el("h1", el("span.name", name)), !files.length && el("section", el("p.soft", "No such file is on record.")),
    ...files.map((file, i) => el("section",
      el("div.bar", badge(file.status), el("span", when(file.at), " in ", link(`run/${file.run}`, `run ${file.run}`), ` of ${file.workflow}`),
        el("div.actions", !isSuperseded(file, i) && !["waiting", "refused"].includes(file.status) &&
          replayButton(find(file), "Replay", file.name, {names: [file.name], run: file.run}))),
      reason(file.error), file.excerpt && make("pre", {tabindex: 0, "aria-label": "The offending line"}, file.excerpt),
      facts([["Location", file.location && el("span.name", file.location)], ["Size", counted(file.size, "byte")],
        ["Hash", file.hash], ["_file_id", file.file_id ? `${file.file_id}` : null]]),
      rowsOf(file) > 0 && el("div", el("h3", file.status === "unloaded" ? "Rows removed" : "Rows"),
        facts(Object.entries(file.rows).map(([tableName, rows]) => [tableName, count(rows)])))))];
}
