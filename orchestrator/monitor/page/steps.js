// The steps of sessions, with the rows that went through each.
import {count, el, make, table} from "./elements.js";
import {graph} from "./graph.js";

/**
 * @typedef {import("./api.js").Task} Task
 * @typedef {import("./api.js").Session} Session
 * @typedef {Object<string, number>} Counts
 */

const COUNTERS = ["in", "added", "filtered", "merged", "rejected", "warned", "out"];

/**
 * A session's counts by step, summed over the passes.
 * @param {Task[]} tasks @param {string} session
 */
export function countsOf(tasks, session) {
  /** @type {Map<string, Counts>} */
  const steps = new Map();
  for (const [name, counts] of tasks.filter((task) => task.name === session).flatMap((task) => Object.entries(task.steps))) {
    const sums = steps.get(name) || {};
    steps.set(name, Object.fromEntries(COUNTERS.map((counter) => [counter, (sums[counter] || 0) + (counts[counter] || 0)])));
  }
  return steps;
}

/** @param {Counts} counts */
function flow(counts) {
  const trouble = ["rejected", "warned"].filter((counter) => counts[counter]).map((counter) => `, ${count(counts[counter])} ${counter}`);
  return (counts.in === counts.out ? count(counts.out) : `${count(counts.in)} → ${count(counts.out)}`) +
    (trouble.join("") || (counts.out === 1 ? " row" : " rows"));
}

/** @param {Session} session @param {Task[]} tasks of the run whose counts are shown */
export function stepGraph(session, tasks) {
  if (!session.steps.length) return el("p.soft", "Its steps depend on values that only a run has.");
  const steps = countsOf(tasks, session.session);
  return graph(session.steps.map(({name, type, needs}) => {
    const counts = steps.get(name);
    return {name, needs, list: "steps", tone: counts && (counts.rejected || counts.warned) ? "warn" : "",
      lines: [el("span.soft", type), counts ? make("span.count", {title: flow(counts)}, flow(counts)) : null]};
  }));
}

/** @param {Task[]} tasks */
export function stepTable(tasks) {
  const headings = ["Step", ...COUNTERS.map((counter) => `#${counter[0].toUpperCase()}${counter.slice(1)}`)];
  const parts = [...new Set(tasks.map((task) => task.name))].flatMap((session) => {
    const rows = [...countsOf(tasks, session)].map(([step, counts]) => [el("span.name", step), ...COUNTERS.map((counter) => count(counts[counter]))]);
    return rows.length ? [el("h3", session), table(headings, rows)] : [];
  });
  return parts.length > 0 && el("section", el("h2", "Rows through each step"), ...parts);
}
