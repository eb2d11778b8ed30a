// The rows that a workflow has set aside, and how its checks have fared.
import {api, query, workflowPath} from "./api.js";
import {count, el, fileLink, link, older, ownerQuery, reason, runLink, table, when, workflowLink} from "./elements.js";
import {countedRun} from "./runs.js";
import {countsOf} from "./steps.js";

/**
 * @typedef {import("./api.js").Session} Session
 * @typedef {import("./api.js").Delivery} Delivery
 * @typedef {import("./api.js").Owner} Owner
 * @typedef {{id: number, file: string, line: ?number, step: string, reason: string, data: Object<string, ?string>}} RejectedRow
 * @typedef {{database: string, table: string, problem: ?string, rows: RejectedRow[]}} Rejects
 */

/** @param {RejectedRow} row */
const valuesOf = (row) => el("div.values", ...Object.entries(row.data).map(([name, value]) =>
  el("div", el("span.soft", `${name} `), value === null ? el("span.soft", "NULL") : value)));

/** @param {RejectedRow} row @param {Object<string, string>} wanted */
const cellsOf = (row, wanted) => [el("span", fileLink(row.file), row.line !== null && el("small", `line ${count(row.line)}`)),
  el("span.name", link(`rejects${query({...wanted, before: null, step: row.step})}`, row.step), el("small", row.reason)), valuesOf(row)];

/** @param {Rejects} rejects @param {Object<string, string>} wanted */
function rejectsSection({table: name, database, problem, rows}, wanted) {
  const ids = rows.map((row) => row.id);
  return el("section", el("div.bar", el("h2", `Table ${name}`), el("span.soft.name", database)), reason(problem),
    rows.length ? table(["File", "Step and reason", "Row"], rows.map((row) => cellsOf(row, wanted)), ids)
      : !problem && el("p.soft", "It has no such row."),
    older("rejects", wanted, ids));
}

/**
 * A check that fails rejects a row, warns, or has the whole file quarantined.
 * @param {Owner} owner
 */
async function checkSections(owner) {
  /** @type {Session[]} */
  const sessions = await api(workflowPath(owner, "steps"));
  const checks = sessions.flatMap(({session, steps}) => steps.filter((step) => step.type === "check").map(({name}) => ({session, name})));
  if (!checks.length) return [];
  /** @type {[import("./api.js").Run[], Delivery[]]} */
  const [runs, quarantined] = await Promise.all([api(`runs${query(owner)}`), api(`quarantine${query({...owner, limit: 200})}`)]);
  const run = await countedRun(runs);
  const refused = quarantined.filter((file) => checks.some(({name}) => (file.error || "").includes(`step ${name}: `)));
  const rows = checks.map(({session, name}) => {
    const counts = run && countsOf(run.tasks, session).get(name);
    return [el("span.name", link(`rejects${query({...owner, step: name})}`, name), el("small", session)),
      ...["in", "rejected", "warned"].map((counter) => counts ? count(counts[counter]) : "–")];
  });
  return [el("section", el("div.bar", el("h2", "Checks"), run && el("span.soft", "with the rows of ", runLink(run.run))),
    table(["Check", "#Checked", "#Rejected", "#Warned"], rows)),
  refused.length > 0 && el("section", el("h2", "In quarantine for a failed check"),
    table(["File", "At"], refused.map((file) => [el("span", fileLink(file.name), el("small", file.error)), when(file.at)])))];
}

/** @param {Object<string, string>} wanted */
export async function rejectsView(wanted) {
  const {workflow, folder, name, step, before} = wanted;
  const owner = {workflow, folder};
  const isNarrowed = Boolean(name || step || before);
  /** @type {[Rejects[], import("./api.js").Child[]]} */
  const [tables, checks] = await Promise.all([api(workflowPath(owner, "rejects", {name, step, before})), isNarrowed ? [] : checkSections(owner)]);
  return [el("div.bar", el("h1", isNarrowed ? "Rejected rows of " : "Rejects and checks of ", workflowLink(owner), name && ` from ${name}`, step && ` at step ${step}`),
    el("div.actions", isNarrowed && link(`rejects${query(ownerQuery(owner))}`, "All"))),
    ...checks, ...tables.map((each) => rejectsSection(each, wanted)),
    !tables.length && el("section", el("p.soft", "It has no table of rejected rows. A session has one with on_error: reject, once it has loaded."))];
}
