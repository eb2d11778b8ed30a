// How every workflow stands.
import {api, query} from "./api.js";
import {badge, count, counted, el, facts, instant, link, make, ownerQuery, reason, span, tone, when} from "./elements.js";
import {canRecover, recoverButton, startButton, stopButton} from "./actions.js";

/**
 * @typedef {import("./api.js").Workflow} Workflow
 * @typedef {import("./api.js").Hour} Hour
 */

/** @param {Workflow} workflow */
function stateOf(workflow) {
  if (workflow.run && workflow.run.status === "running") return "running";
  if (workflow.late) return "late";
  if (workflow.problem || (workflow.run && workflow.run.status === "failed")) return "failed";
  if (workflow.paused) return "paused";
  if (workflow.next_start) return "scheduled";
  return workflow.watched ? "watching" : "idle";
}

/** @param {Workflow} workflow */
function workflowCard(workflow) {
  const {run, waiting, quarantined, oldest_waiting: oldest} = workflow;
  const own = ownerQuery(workflow);
  const title = (workflow.folder === "default" ? "" : `${workflow.folder} / `) + workflow.workflow;
  const lastRun = run && el("span", link(`run/${run.run}`, `Run ${run.run}`), ` ${run.status}`,
    el("small", when(run.started_at), `, ${counted(run.files.loaded, "file")}, ${counted(run.rows, "row")}`));
  const inQuarantine = quarantined
    ? make("a.bad", {href: `#/files${query({...own, status: "quarantined"})}`}, counted(quarantined, "file"))
    : "None";
  return el("section",
    el("div.bar", el("h2", title), badge(stateOf(workflow)), el("div.actions",
      link(`runs${query(own)}`, "Runs"), link(`files${query(own)}`, "Files"), link(`tables${query(own)}`, "Tables"),
      run && canRecover(run) && recoverButton(run),
      run && run.status === "running" ? stopButton(run) : startButton(workflow))),
    facts([
      ["Latest run", lastRun || "None yet"],
      ["Last file loaded", when(workflow.last_load)],
      ["Waiting", waiting === null ? "–" : el("span", waiting ? counted(waiting, "file") : "None",
        oldest && el("small", `the oldest for ${span(Date.now() - instant(oldest))}`))],
      ["In quarantine", quarantined === null ? "–" : inQuarantine],
      ["Next run", workflow.watched && !workflow.paused && !workflow.next_start
        ? "When a file comes" : when(workflow.next_start)],
    ], "dl.facts.even"),
    reason(run && run.error), reason(workflow.problem));
}

/** @param {Hour[]} hours */
function chart(hours) {
  /** @param {"loaded" | "quarantined" | "rows"} field */
  const total = (field) => hours.reduce((sum, hour) => sum + hour[field], 0);
  const peak = Math.max(...hours.map((hour) => hour.loaded + hour.quarantined));
  /** @param {Hour} hour */
  const clock = (hour) => new Date(hour.hour).toLocaleTimeString("sv").slice(0, 5);
  /** @param {string} kind @param {number} files */
  const bar = (kind, files) => files > 0 && make(`i.${kind}`, {style: {height: `max(2px, ${files / peak * 100}%)`}});
  const summary = `${counted(total("loaded"), "file")} and ${counted(total("rows"), "row")} loaded, ` +
    `${count(total("quarantined"))} quarantined`;
  return el("section",
    el("div.bar", el("h2", "Files by hour"), el("span.soft", `Last 24 hours: ${summary}`),
      peak > 0 && el("span.actions.soft", `Peak: ${count(peak)}`)),
    make("div.chart", {role: "img", "aria-label": summary}, ...hours.map((hour) => make("div",
      {title: `${clock(hour)}: ${counted(hour.loaded, "file")}, ${counted(hour.rows, "row")}, ${hour.quarantined} quarantined`},
      bar("bad", hour.quarantined), bar("busy", hour.loaded)))),
    el("div.axis", ...hours.filter((_, i) => i % 6 === 0).map((hour) => el("span", clock(hour))), el("span", "now")));
}

export async function overview() {
  const [all, hours] = await Promise.all([api("workflows"), api("throughput")]);
  /** @param {Workflow} workflow */
  const calm = (workflow) => Number(tone(stateOf(workflow)) !== "bad" && !workflow.quarantined && !workflow.problem);
  /** @type {Workflow[]} */
  const workflows = all.workflows.sort((/** @type {Workflow} */ a, /** @type {Workflow} */ b) => calm(a) - calm(b));
  return [
    el("div.bar", el("h1", "Overview"), el("span.soft", `on ${all.host}`)),
    all.invalid_files.length > 0 && el("section", el("h2", "Not in use"),
      reason(`${all.invalid_files.join(", ")}: millrace validate says why.`)),
    ...workflows.map(workflowCard),
    !workflows.length && el("section", el("p.soft", "No workflows yet. Put a workflow file into the daemon's folder.")),
    chart(hours),
  ];
}
