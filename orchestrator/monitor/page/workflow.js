// One workflow, and the parts of it that the overview shows too.
import {api, query, workflowPath} from "./api.js";
import {badge, counted, el, facts, instant, link, make, ownerQuery, runLink, span, titleOf, tone, when} from "./elements.js";
import {dismissButton, pauseButton, recoverButton, startButton, stopButton, verifyButton, workflowFinder} from "./actions.js";
import {taskGraph} from "./graph.js";
import {countedRun, runsTable} from "./runs.js";
import {stepGraph} from "./steps.js";

/**
 * @typedef {import("./api.js").Workflow} Workflow
 * @typedef {import("./api.js").Problem} Problem
 * @typedef {import("./api.js").Owner} Owner
 */

/** @param {Workflow} workflow */
const isRunning = (workflow) => Boolean(workflow.run && workflow.run.status === "running");

/**
 * A word for each open problem. Only a workflow that has none is called watching or scheduled.
 * @param {Workflow} workflow
 */
export function statesOf(workflow) {
  const words = [...new Set(workflow.problems.map((problem) => problem.kind))];
  if (isRunning(workflow)) words.push("running");
  if (words.length) return words;
  if (workflow.next_start) return ["scheduled"];
  return [workflow.watched ? "watching" : "idle"];
}

/** @param {Workflow} workflow */
export const buttonsOf = (workflow) => [isRunning(workflow) ? null : recoverButton(workflow), pauseButton(workflow),
  workflow.run && isRunning(workflow) ? stopButton(workflow.run, workflow) : startButton(workflow)];

/** @param {Workflow} workflow */
export const waitingLink = (workflow) => workflow.waiting
  ? link(`waiting${query(ownerQuery(workflow))}`, `${counted(workflow.waiting, "file")} waiting`) : null;

/** @param {Workflow} workflow @param {Problem} problem */
function problemLine(workflow, problem) {
  const [first, ...details] = problem.text.split("\n");
  return make(`li.${tone(problem.kind)}`, {"data-key": problem.kind}, el("span", first), " ", runLink(problem.run),
    problem.kind === "quarantine" && link(`quarantine${query(ownerQuery(workflow))}`, "Show them"),
    problem.kind === "rejects" && el("span", " · ", link(`rejects${query(ownerQuery(workflow))}`, "Show them")),
    problem.kind === "rejects" && dismissButton(workflow),
    details.length > 0 && make("pre", {tabindex: 0}, details.join("\n")));
}

/** @param {Workflow} workflow @param {Problem[]} problems */
export const problemList = (workflow, problems) => problems.length > 0 &&
  el("ul.problems", ...problems.map((problem) => problemLine(workflow, problem)));

/** @param {import("./api.js").Definition} definition */
const fileSection = ({path, text}) => make("section", {"data-key": "file"}, el("div.bar", el("h2", "Its file"), el("span.soft.name", path)),
  text ? make("pre.source", {tabindex: 0}, ...text.trimEnd().split("\n").map((line) => el("span", `${line}\n`)))
    : el("p.soft", "It is shown only while it is valid, since only then can its secrets be found and hidden."));

/** @param {Owner} owner */
export async function workflowView(owner) {
  const [find, runs] = await Promise.all([workflowFinder(), api(`runs${query({...owner, limit: 20})}`)]);
  const workflow = find(owner);
  if (!workflow) return [el("h1", titleOf(owner)), el("section", el("p.soft", "The daemon's folder has no such workflow."))];
  /** @type {[import("./api.js").GraphNode[], import("./api.js").Session[], import("./api.js").Definition, ?import("./api.js").RunDetails]} */
  const [nodes, sessions, definition, counts] = await Promise.all([api(workflowPath(workflow, "graph")),
    api(workflowPath(workflow, "steps")), api(workflowPath(workflow, "definition")), countedRun(runs)]);
  const own = query(ownerQuery(workflow));
  const oldest = workflow.oldest_waiting;
  return [
    el("div.bar", el("h1", titleOf(workflow)), ...statesOf(workflow).map(badge), el("div.actions",
      link(`runs${own}`, "Runs"), link(`files${own}`, "Files"), link(`tables${own}`, "Tables"),
      sessions.length > 0 && link(`rejects${own}`, "Rejects and checks"), verifyButton(workflow), ...buttonsOf(workflow))),
    workflow.problems.length > 0 && el("section", el("h2", "Open problems"), problemList(workflow, workflow.problems)),
    el("section", facts([
      ["Staging", workflow.staging && el("span.name", workflow.staging)],
      ["Last file loaded", when(workflow.last_load)],
      ["In staging", workflow.waiting !== null && el("span", waitingLink(workflow) || "No file",
        oldest && el("small", `the oldest for ${span(Date.now() - instant(oldest))}`))],
      ["Schedule", definition.schedule], ["A new file is due", definition.deadline],
      ["Next run", workflow.watched && !workflow.paused && !workflow.next_start ? "When a file comes" : when(workflow.next_start)],
      ["Parameters", workflow.parameters.map((each) => each.name).join(", ")],
    ])),
    el("section", el("h2", "Tasks"), taskGraph(nodes)),
    ...sessions.map((session) => make("section", {"data-key": `steps ${session.session}`},
      el("div.bar", el("h2", `Steps of ${session.session}`), counts && el("span.soft", "with the rows of ", link(`run/${counts.run}`, `run ${counts.run}`))),
      stepGraph(session, counts ? counts.tasks : []))),
    el("section", el("h2", "Latest runs"), runsTable(runs)),
    fileSection(definition),
  ];
}
