// Lists of runs.
import {api, query} from "./api.js";
import {badge, count, el, inReadersZone, instant, link, older, runLink, span, table, titleOf, when, workflowLink} from "./elements.js";

/**
 * @typedef {import("./api.js").Run} Run
 */

/**
 * A run that an older release found killed has no end on record.
 * @param {Run} run
 */
export const durationOf = (run) => run.ended_at || run.status === "running"
  ? span(instant(run.ended_at) - instant(run.started_at)) : "–";

/**
 * A watcher tries again every few seconds, and would bury everything else. So tries that failed in
 * the same way and changed nothing go with the latest of them, and so do repeated deadline alerts.
 * @param {Run[]} runs newest first
 */
function foldRetries(runs) {
  /** @type {Run[][]} */
  const groups = [];
  /** @type {Map<string, Run[]>} */
  const latest = new Map();
  /** @param {Run} run */
  const isRetry = (run) => run.status === "failed" && ["watch", "deadline"].includes(run.started_by) &&
    run.rows + run.files.loaded + run.files.quarantined === 0;
  for (const run of runs) {
    const group = latest.get(titleOf(run));
    if (group && isRetry(run) && isRetry(group[0]) && group[0].error === run.error) {
      group.push(run);
    } else {
      groups.push([run]);
      latest.set(titleOf(run), groups[groups.length - 1]);
    }
  }
  return groups;
}

/**
 * The run whose counts stand for the workflow: the latest that has ended with any rows.
 * @param {Run[]} runs newest first @returns {Promise<?import("./api.js").RunDetails>}
 */
export async function countedRun(runs) {
  const run = runs.find((each) => each.ended_at && each.rows + each.rejected > 0);
  return run ? api(`runs/${run.run}`) : null;
}

/** @param {Run[]} runs */
export function runsTable(runs) {
  if (!runs.length) return el("p.soft", "No such run is on record.");
  const groups = foldRetries(runs);
  const rows = groups.map(([run, ...tries]) => [
    el("span.whole", runLink(run.run)),
    el("div.name", workflowLink(run), run.error && el("small", inReadersZone(run.error)), tries.length > 0 &&
      el("details", el("summary", `and ${tries.length} more like it`), ...tries.flatMap((each) => [runLink(each.run), " "]))),
    badge(run.outcome), when(run.started_at), run.started_by, el("span.whole", durationOf(run)), count(run.files.loaded),
    el(run.files.quarantined ? "strong.bad" : "span", count(run.files.quarantined)), count(run.rows)]);
  return table(["Run", "Workflow", "Status", "Started", "By", "#Took", "#Loaded", "#Not loaded", "#Rows"], rows,
    groups.map((group) => group[group.length - 1].run));
}

/** @param {Object<string, string>} wanted */
export async function runsView(wanted) {
  /** @type {Run[]} */
  const runs = await api(`runs${query(wanted)}`);
  const choices = ["", "running", "failed", "interrupted", "succeeded"].map((status) => status === (wanted.status || "")
    ? el("strong", status || "all") : link(`runs${query({...wanted, before: null, status})}`, status || "all"));
  return [
    el("div.bar", el("h1", wanted.workflow ? `Runs of ${titleOf({workflow: wanted.workflow, folder: wanted.folder})}` : "Runs"),
      el("div.actions", ...choices)),
    el("section", runsTable(runs), older("runs", wanted, runs.map((run) => run.run)))];
}
