// One run: its tasks, the rows through its steps, and its log.
import {api, query} from "./api.js";
import {badge, count, counted, el, facts, fileLink, instant, link, make, ownerQuery, reason, runLink, span, table, tone, when, workflowLink} from "./elements.js";
import {recoverButton, replayButton, stopButton, unloadButton, workflowFinder} from "./actions.js";
import {taskGraph} from "./graph.js";
import {logSection} from "./log.js";
import {durationOf, runsTable} from "./runs.js";
import {stepTable} from "./steps.js";

/**
 * @typedef {import("./api.js").Task} Task
 * @typedef {import("./api.js").RunDetails} RunDetails
 * @typedef {import("./api.js").Workflow} Workflow
 * @typedef {import("./api.js").Delivery} Delivery
 * @typedef {import("./api.js").Owner} Owner
 */

/**
 * Today's tasks, with only the alerts that have run, and with those that the file no longer has.
 * @param {RunDetails} run
 */
function nodesOf(run) {
  const latest = new Map(run.tasks.map((task) => [task.name, task]));
  const nodes = run.graph.filter((node) => !node.list.startsWith("on_") || latest.has(node.name));
  for (const {name, type, status} of latest.values()) {
    if (!nodes.some((node) => node.name === name)) nodes.push({name, type, list: "removed", needs: [], status});
  }
  return nodes.map((node) => ({...node, status: node.status || "not run"}));
}

/** @param {RunDetails} run */
function timeline(run) {
  const start = instant(run.has_earlier_tasks ? run.tasks[0].started_at : run.started_at);
  const ends = run.tasks.map((task) => instant(task.ended_at || task.started_at));
  const end = run.ended_at || run.status === "running" ? instant(run.ended_at) : Math.max(...ends);
  const length = Math.max(end - start, 1);
  /** @param {Task} task */
  function bar(task) {
    const from = Math.max(instant(task.started_at), start);
    const took = (task.ended_at ? instant(task.ended_at) : end) - from;
    return make(`i.${tone(task.status)}`, {
      title: `${task.pass ? `pass ${task.pass}: ` : ""}${task.status}, ${span(took)}`,
      style: {left: `min(${(from - start) / length * 100}%, 100% - 3px)`, width: `${took / length * 100}%`},
    });
  }
  return el("div.timeline", ...[...new Set(run.tasks.map((task) => task.name))].flatMap((name) =>
    [el("span", name), el("div.track", ...run.tasks.filter((task) => task.name === name).map(bar))]),
  el("span"), el("div.axis", el("span", "0"), el("span", span(length))));
}

/**
 * A task reports all rows of its files, but the run counts only those that no earlier run has.
 * @param {RunDetails} run
 */
function carriedRows(run) {
  const carried = run.tasks.flatMap((task) => Object.values(task.rows)).reduce((sum, rows) => sum + rows, 0) - run.rows;
  return run.status !== "running" && run.status !== "interrupted" && carried > 0 &&
    el("p.soft", `Its tasks also report ${counted(carried, "row")} that an earlier run had written and counted.`);
}

/** @param {RunDetails} run @returns {[string, string][]} */
function loadCounts(run) {
  const {progress} = run;
  return [
    ["Files loaded", progress && progress.files_expected ? `${count(progress.files_done)} of ${count(progress.files_expected)}` : count(run.files.loaded)],
    ["Duplicates", count(run.files.duplicates)],
    [run.started_by === "replay" ? "Refused" : "Quarantined", count(run.files.quarantined)],
    ["Rows", count(progress ? progress.rows : run.rows)]];
}

/** @param {RunDetails} run */
function givenValues(run) {
  const values = Object.entries(run.parameters);
  return (values.length > 0 || run.parameter_file) && el("section", el("h2", "Parameters"), facts([
    ...values.map(([name, value]) => /** @type {[string, Node]} */ ([name,
      value === null ? el("span.soft", "not kept, since it may be secret") : el("span.name", value)])),
    ["Parameter file", run.parameter_file]]));
}

/** @param {string} number */
export async function runView(number) {
  /** @type {[RunDetails, HTMLElement, Delivery[], import("./api.js").Run[], (owner: Owner) => Workflow | undefined]} */
  const [run, log, bad, children, find] = await Promise.all([api(`runs/${number}`), logSection(number),
    api(`files${query({run: number, status: "quarantined"})}`), api(`runs${query({parent: number})}`), workflowFinder()]);
  const workflow = find(run);
  const canRecover = run.status !== "running" && workflow && workflow.recoverable && workflow.recoverable.run === run.run;
  const pass = Math.max(0, ...run.tasks.map((task) => task.pass));
  const {progress} = run;
  const files = run.files.loaded + run.files.duplicates + run.files.quarantined;
  return [
    el("div.bar", el("h1", `Run ${run.run} of `, workflowLink(run)), badge(run.outcome), el("div.actions",
      (files > 0 || pass > 0 || run.started_by === "unload") && link(`files${query({run: run.run})}`, "Its files"),
      files > 0 && run.status !== "running" && replayButton(workflow, "Replay", `the files of run ${run.run}`, {run: run.run}),
      run.files.loaded > 0 && run.status !== "running" && unloadButton(workflow, `the files of run ${run.run}`, {run: run.run}),
      workflow && canRecover ? recoverButton(workflow) : null, progress && stopButton(run, workflow))),
    el("section", facts([
      ["Started", when(run.started_at)], ["By", runLink(run.parent) || run.started_by],
      ["Took", durationOf(run)],
      // An unload counts no rows here. Each of its files says how many were removed.
      ...(run.started_by === "unload" && run.rows === 0 ? [] : loadCounts(run)),
      ["Rejected rows", run.rejected > 0 && (workflow ? link(`rejects${query(ownerQuery(run))}`, count(run.rejected)) : count(run.rejected))]]),
    carriedRows(run),
    progress && progress.files_expected > 0 &&
      make("progress", {value: progress.files_done, max: progress.files_expected, "aria-label": "Files done"}),
    reason(run.error)),
    givenValues(run),
    bad.length > 0 && el("section", el("h2", "Quarantined"), table(["File", "Reason"], bad.map((file) => [fileLink(file.name), file.error]))),
    el("section", el("h2", pass > 1 ? `Tasks, in pass ${count(pass)}` : "Tasks"), taskGraph(nodesOf(run), run.run), run.tasks.length > 0 && el("div", el("h3", "Timeline"), timeline(run)),
      run.has_earlier_tasks && el("p.soft", "The timeline and the steps cover the last 1,000 tasks.")),
    children.length > 0 && el("section", el("h2", "Workflows that it ran"), runsTable(children)),
    stepTable(run.tasks),
    log,
  ];
}
