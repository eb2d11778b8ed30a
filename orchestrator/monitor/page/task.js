// One task of a run: its steps, and its own log.
import {api, workflowPath} from "./api.js";
import {badge, count, el, facts, instant, link, reason, span, when, workflowLink} from "./elements.js";
import {logSection} from "./log.js";
import {stepGraph, stepTable} from "./steps.js";

/**
 * @typedef {import("./api.js").Task} Task
 */

/** @param {Task} task */
const timeOf = (task) => task.ended_at || task.status === "running" ? instant(task.ended_at) - instant(task.started_at) : 0;

/** @param {string} number @param {string} name */
export async function taskView(number, name) {
  /** @type {[import("./api.js").RunDetails, HTMLElement]} */
  const [run, log] = await Promise.all([api(`runs/${number}`), logSection(number, name)]);
  const passes = run.tasks.filter((task) => task.name === name);
  const last = passes[passes.length - 1];
  /** @type {import("./api.js").Session[]} */
  const sessions = run.graph.some((node) => node.name === name) ? await api(workflowPath(run, "steps", {task: name})) : [];
  const rows = passes.flatMap((task) => Object.values(task.rows)).reduce((sum, each) => sum + each, 0);
  return [
    el("div.bar", el("h1", `Task ${name} in `, link(`run/${run.run}`, `run ${run.run}`), " of ", workflowLink(run)), badge(last ? last.status : "not run")),
    last && el("section", facts([["Type", last.type], ["Started", when(passes[0].started_at)],
      ["Took", span(passes.reduce((sum, task) => sum + timeOf(task), 0))],
      ["Passes", last.pass > 0 && count(passes.length)], ["Rows", rows > 0 && count(rows)]]), reason(last.error),
    run.has_earlier_tasks && el("p.soft", "These figures cover the run's last 1,000 tasks.")),
    ...sessions.map((session) => el("section", el("h2", "Steps, as they are today"), stepGraph(session, passes))),
    stepTable(passes),
    log,
  ];
}
