// The list of runs, and one run.
import {api, query} from "./api.js";
import {badge, count, el, facts, fileLink, instant, link, make, older, reason, span, table, tone, when} from "./elements.js";
import {canRecover, recoverButton, replayButton, stopButton, workflowFinder} from "./actions.js";

/**
 * @typedef {import("./api.js").Run} Run
 * @typedef {import("./api.js").Task} Task
 * @typedef {import("./api.js").RunDetails} RunDetails
 * @typedef {import("./api.js").Workflow} Workflow
 * @typedef {import("./api.js").Delivery} Delivery
 * @typedef {import("./api.js").Owner} Owner
 */

/** @param {Object<string, string>} wanted */
export async function runsView(wanted) {
  /** @type {Run[]} */
  const runs = await api(`runs${query(wanted)}`);
  const rows = runs.map((run) => [
    link(`run/${run.run}`, `Run ${run.run}`), el("span", run.workflow, run.error && el("small", run.error)),
    badge(run.status), when(run.started_at), run.started_by, span(instant(run.ended_at) - instant(run.started_at)),
    count(run.files.loaded), el(run.files.quarantined ? "strong.bad" : "span", count(run.files.quarantined)), count(run.rows)]);
  return [el("h1", wanted.workflow ? `Runs of ${wanted.workflow}` : "Runs"), el("section",
    runs.length ? table(["Run", "Workflow", "Status", "Started", "By", "#Took", "#Loaded", "#Quarantined", "#Rows"], rows)
      : el("p.soft", "Nothing has run yet."),
    older("runs", wanted, runs.map((run) => run.run)))];
}

/**
 * Each task stands right of those it needs, and each list right of the one before.
 * @param {RunDetails} run
 */
function graph(run) {
  const [width, height] = [210, 68];
  const latest = new Map(run.tasks.map((task) => [task.name, task]));
  const nodes = run.graph.filter((node) => !node.list.startsWith("on_") || latest.has(node.name));
  for (const {name, type} of latest.values()) {
    if (!nodes.some((node) => node.name === name)) nodes.push({name, type, list: "removed", needs: []});
  }
  /** @type {Map<string, {x: number, y: number}>} */
  const places = new Map();
  /** @type {number[]} */
  const filled = [];
  let lines = "";
  /** @param {string} name @param {number} first @returns {{x: number, y: number}} */
  function place(name, first) {
    const node = nodes.find((each) => each.name === name);
    const known = places.get(name);
    if (known || !node) return known || {x: first - 1, y: 0};
    const needs = node.needs.map((need) => place(need, first));
    const x = Math.max(first, ...needs.map((need) => need.x + 1));
    const y = filled[x] || 0;
    filled[x] = y + 1;
    for (const need of needs) {
      const [left, top, right, bottom] = [need.x * width + 170, need.y * height + 28, x * width, y * height + 28];
      lines += `M${left} ${top}C${left + 24} ${top} ${right - 24} ${bottom} ${right} ${bottom}m-6 -4l6 4l-6 4`;
    }
    places.set(name, {x, y});
    return {x, y};
  }
  for (const list of new Set(nodes.map((node) => node.list))) {
    const first = filled.length;
    for (const node of nodes) if (node.list === list) place(node.name, first);
  }
  const svg = document.createElementNS("http://www.w3.org/2000/svg", "svg");
  svg.appendChild(document.createElementNS(svg.namespaceURI, "path")).setAttribute("d", lines);
  const size = {width: `${filled.length * width - 40}px`, height: `${Math.max(0, ...filled) * height - 10}px`};
  return make("div.scroll", {tabindex: 0}, make("div.graph", {style: size}, svg, ...nodes.map((node) => {
    const {x, y} = place(node.name, 0);
    const status = (latest.get(node.name) || {status: "not run"}).status;
    return make(`div.node.${tone(status)}`, {title: `${node.name}: ${node.type}`, style: {left: `${x * width}px`, top: `${y * height}px`}},
      el("div", node.name), el("div", badge(status), el("span.soft", ` ${node.list === "tasks" ? node.type : node.list}`)));
  })));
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
 * Summed over the passes.
 * @param {Task[]} tasks
 */
function stepRows(tasks) {
  const counters = ["in", "added", "filtered", "merged", "rejected", "out"];
  /** @type {Map<string, {names: string[], sums: number[]}>} */
  const steps = new Map();
  for (const task of tasks) {
    for (const [name, counts] of Object.entries(task.steps)) {
      const step = steps.get(`${task.name}\n${name}`) || {names: [task.name, name], sums: counters.map(() => 0)};
      counters.forEach((counter, i) => { step.sums[i] += counts[counter] || 0; });
      steps.set(`${task.name}\n${name}`, step);
    }
  }
  return steps.size > 0 && el("section", el("h2", "Rows through each step"), table(
    ["Session", "Step", "#In", "#Added", "#Filtered", "#Merged", "#Rejected", "#Out"],
    [...steps.values()].map((step) => [...step.names, ...step.sums.map(count)])));
}

/** @param {string} number */
export async function runView(number) {
  /** @type {[RunDetails, {from: number, text: string}, Delivery[], (owner: Owner) => Workflow | undefined]} */
  const [run, log, bad, find] = await Promise.all([api(`runs/${number}`), api(`runs/${number}/log`),
    api(`files${query({run: number, status: "quarantined"})}`), workflowFinder()]);
  const workflow = find(run);
  const isLatest = workflow && workflow.run && workflow.run.run === run.run;
  const {progress} = run;
  const files = run.files.loaded + run.files.duplicates + run.files.quarantined;
  return [
    el("div.bar", el("h1", `Run ${run.run} of ${run.workflow}`), badge(run.status), el("div.actions",
      files > 0 && link(`files${query({run: run.run})}`, "Its files"),
      files > 0 && run.status !== "running" && replayButton(workflow, "Replay", `the files of run ${run.run}`, {run: run.run}),
      Boolean(isLatest && canRecover(run)) && recoverButton(run), progress && stopButton(run))),
    el("section", facts([
      ["Started", when(run.started_at)], ["By", run.started_by],
      ["Took", (run.ended_at || progress) && span(instant(run.ended_at) - instant(run.started_at))],
      ["Files loaded", progress && progress.files_expected ? `${count(progress.files_done)} of ${count(progress.files_expected)}` : count(run.files.loaded)],
      ["Duplicates", count(run.files.duplicates)], ["Quarantined", count(run.files.quarantined)],
      ["Rows", count(progress ? progress.rows : run.rows)]]),
    progress && progress.files_expected > 0 &&
      make("progress", {value: progress.files_done, max: progress.files_expected, "aria-label": "Files done"}),
    reason(run.error)),
    bad.length > 0 && el("section", el("h2", "Quarantined"), table(["File", "Reason"], bad.map((file) => [fileLink(file.name), file.error]))),
    el("section", el("h2", "Tasks"), graph(run), run.tasks.length > 0 && el("div", el("h3", "Timeline"), timeline(run)),
      run.has_earlier_tasks && el("p.soft", "The timeline and the steps cover the last 1,000 tasks.")),
    stepRows(run.tasks),
    el("section", el("h2", log.from ? "The end of the log" : "Log"), make("pre.log", {tabindex: 0}, log.text || "Nothing is logged.")),
  ];
}
