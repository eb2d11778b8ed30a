// The lists of files, and the deliveries of one.
import {api, query, workflowPath} from "./api.js";
import {badge, count, counted, el, facts, fileLink, link, make, older, ownerQuery, reason, runLink, table, titleOf, when, workflowLink} from "./elements.js";
import {replayButton, unloadButton, workflowFinder} from "./actions.js";

/**
 * @typedef {import("./api.js").Workflow} Workflow
 * @typedef {import("./api.js").Delivery} Delivery
 * @typedef {import("./api.js").Owner} Owner
 */

/** @param {Delivery} file */
const rowsOf = (file) => Object.values(file.rows).reduce((sum, rows) => sum + rows, 0);

const MOST_LISTED = 200;

/**
 * A file that was loaded and whose rows have gone since is called what the ledger calls it.
 * @param {Delivery} file
 */
const stateOf = (file) => file.standing === "replaced" || file.standing === "unloaded" ? file.standing : file.status;

/** @param {Owner & {name: string, number?: number}} file */
const keyOf = (file) => JSON.stringify([file.folder, file.workflow, file.name, file.number]);

/**
 * The heading of a list, with links to the other two.
 * @param {string} route @param {string} title @param {Object<string, string>} wanted @param {...import("./api.js").Child} more
 */
function heading(route, title, wanted, ...more) {
  const owner = {workflow: wanted.workflow, folder: wanted.folder};
  const words = [title, wanted.workflow && `of ${titleOf(owner)}`, wanted.run && `of run ${wanted.run}`, wanted.search && `with “${wanted.search}”`];
  return el("div.bar", el("h1", words.filter(Boolean).join(" ")), el("div.actions",
    ...[["files", "On record"], ["waiting", "Waiting"], ["quarantine", "In quarantine"]].map(([each, label]) =>
      each === route ? el("strong", label) : link(each + query(owner), label)), ...more));
}

/** @param {unknown[]} files */
const limitNote = (files) => files.length === MOST_LISTED && el("p.soft", `These are the first ${MOST_LISTED}.`);

/** @param {Object<string, string>} wanted */
export async function filesView(wanted) {
  /** @type {Delivery[]} */
  const files = await api(`files${query(wanted)}`);
  const rows = files.map((file) => [el("span", fileLink(file.name), file.error && el("small", file.error)),
    badge(stateOf(file)), workflowLink(file), when(file.at), el("span.whole", runLink(file.run)), count(rowsOf(file))]);
  return [heading("files", "Files", wanted),
    el("section", files.length ? table(["File", "Status", "Workflow", "At", "Run", "#Rows"], rows, files.map(keyOf))
      : el("p.soft", "No such file is on record."), older("files", wanted, files.map((file) => file.number)))];
}

/** @param {Object<string, string>} wanted */
export async function waitingView(wanted) {
  /** @type {(Owner & {name: string, reason: ?string})[]} */
  const files = await api(`waiting${query({...wanted, limit: MOST_LISTED})}`);
  const rows = files.map((file) => [fileLink(file.name), workflowLink(file), file.reason || "no run has come to it yet"]);
  return [heading("waiting", "Waiting files", wanted),
    el("section", files.length ? table(["File", "Workflow", "Why"], rows, files.map(keyOf)) : el("p.soft", "No file is waiting."), limitNote(files))];
}

/** @param {Object<string, string>} wanted */
export async function quarantineView(wanted) {
  /** @type {[Delivery[], (owner: Owner) => Workflow | undefined]} */
  const [files, find] = await Promise.all([api(`quarantine${query({...wanted, limit: MOST_LISTED})}`), workflowFinder()]);
  const rows = files.map((file) => [el("span", fileLink(file.name), el("small", file.error),
    Boolean(file.has_later_load) && el("small", "A later file of this name has loaded. If that was the mended one, delete this one.")),
  workflowLink(file), when(file.at), el("span.whole", runLink(file.run))]);
  return [heading("quarantine", "Quarantine", wanted, files.length > 0 && replayButton(find({workflow: wanted.workflow, folder: wanted.folder}),
    "Replay the quarantine", "every file in the quarantine", {quarantined: true})),
  el("section", files.length ? table(["File", "Workflow", "At", "Run"], rows, files.map(keyOf)) : el("p.soft", "No file is in quarantine."), limitNote(files))];
}

/**
 * The names of the tables of rejected rows, among the workflows of these deliveries.
 * @param {Delivery[]} files
 */
async function rejectsTables(files) {
  const owners = [...new Map(files.map((file) => [titleOf(file), file])).values()];
  /** @type {{table: string}[][]} */
  const found = await Promise.all(owners.map((owner) => api(workflowPath(owner, "rejects", {limit: "1"}))));
  return found.flat().map((each) => each.table);
}

/** @param {string} name */
export async function fileView(name) {
  /** @type {[Delivery[], (owner: Owner) => Workflow | undefined]} */
  const [files, find] = await Promise.all([api(`files${query({name})}`), workflowFinder()]);
  const rejects = await rejectsTables(files.filter(find));
  /** @param {Delivery} file @param {number} i */
  const isSuperseded = (file, i) => files.slice(0, i).some((later) => later.hash === file.hash && titleOf(later) === titleOf(file));
  return [el("h1", el("span.name", name)), !files.length && el("section", el("p.soft", "No such file is on record.")),
    ...files.map((file, i) => make("section", {"data-key": keyOf(file)},
      el("div.bar", badge(stateOf(file)), file.run
        ? el("span", when(file.at), " in ", link(`run/${file.run}`, `run ${file.run}`), " of ", workflowLink(file))
        : el("span", "by ", workflowLink(file), ", in a run that this home has no record of"),
        el("div.actions", !isSuperseded(file, i) && !["waiting", "refused", "unfinished"].includes(file.status) &&
          replayButton(find(file), "Replay", file.name, {names: [file.name], run: file.run}),
        !isSuperseded(file, i) && stateOf(file) === "loaded" && unloadButton(find(file), file.name, {names: [file.name], run: file.run}))),
      reason(file.error), file.excerpt && make("pre", {tabindex: 0, "aria-label": "The offending line"}, file.excerpt),
      facts([["Location", file.location && el("span.name", file.location)], ["Size", counted(file.size, "byte")],
        ["Hash", file.hash], ["_file_id", file.file_id ? `${file.file_id}` : null]]),
      rowsOf(file) > 0 && el("div", el("h3", file.status === "unloaded" ? "Rows removed" : "Rows"),
        facts(Object.entries(file.rows).map(([tableName, rows]) => [tableName, count(rows)]))),
      rejects.some((each) => file.rows[each] > 0) && !isSuperseded(file, i) && stateOf(file) === "loaded" &&
        el("p", link(`rejects${query({...ownerQuery(file), name: file.name})}`, "Its rejected rows"))))];
}
