// The monitor page. Everything from the daemon enters the document as text, never as markup.
"use strict";

/**
 * The API's objects; docs/api.md describes them.
 * @typedef {{loaded: number, duplicates: number, quarantined: number}} Tally
 * @typedef {{run: number, workflow: string, folder: string, status: string, started_by: string,
 *   started_at: string, ended_at: ?string, files: Tally, rows: number, error: ?string}} Run
 * @typedef {{name: string, type: string, pass: number, status: string, started_at: string,
 *   ended_at: ?string, steps: Object<string, Object<string, number>>, error: ?string}} Task
 * @typedef {{name: string, type: string, list: string, needs: string[]}} GraphNode
 * @typedef {Run & {tasks: Task[], has_earlier_tasks: boolean, graph: GraphNode[],
 *   progress: ?{files_done: number, files_expected: number, rows: number}}} RunDetails
 * @typedef {{workflow: string, folder: string, staging: ?string, watched: boolean, paused: boolean,
 *   next_start: ?string, late: boolean, last_load: ?string, run: ?Run, waiting: ?number,
 *   oldest_waiting: ?string, quarantined: ?number, problem: ?string, replay_hazard: ?string,
 *   parameters: {name: string, has_default: boolean}[]}} Workflow
 * @typedef {{number: number, name: string, status: string, workflow: string, folder: string,
 *   run: number, at: string, size: number, hash: ?string, file_id: ?number, location: ?string,
 *   rows: Object<string, number>, error: ?string, excerpt: ?string}} Delivery
 * @typedef {{name: string, parent: ?string, columns: string[], rows: ?number,
 *   has_more_rows: boolean, first_loaded_at: string}} Table
 * @typedef {{database: string, tables: Table[], problem: ?string,
 *   changes: {at: string, file: string, path: string, change: string}[]}} Database
 * @typedef {{hour: string, loaded: number, quarantined: number, rows: number}} Hour
 * @typedef {{workflow: string, folder: string}} Owner
 * @typedef {Node | string | null | false} Child
 */

const PAGE_SIZE = 50;
const main = /** @type {HTMLElement} */ (document.querySelector("main"));
const trouble = /** @type {HTMLElement} */ (document.querySelector("#trouble"));
const dialog = /** @type {HTMLDialogElement} */ (document.querySelector("dialog"));
const finder = /** @type {HTMLInputElement} */ (document.querySelector("#find input"));

// ---- Talking to the daemon

class Unauthorised extends Error {}

/** @param {Object<string, string | number | null>} values */
function query(values) {
  const given = Object.entries(values).filter(([, value]) => value);
  return given.length ? `?${new URLSearchParams(given.map(([k, v]) => [k, `${v}`]))}` : "";
}

/** @param {string} path @param {object} [body] @returns {Promise<any>} */
async function api(path, body) {
  const reply = await fetch(`api/${path}`, {
    method: body ? "POST" : "GET",
    headers: {Authorization: `Bearer ${localStorage.getItem("token")}`},
    body: body && JSON.stringify(body),
  }).catch(() => { throw new Error("The daemon does not answer. This is what it said last."); });
  if (reply.status === 401) throw new Unauthorised();
  const result = await reply.json();
  if (!reply.ok) throw new Error(result.error);
  return result;
}

/** @param {Owner} owner @param {string} what */
const workflowPath = (owner, what) =>
  `workflows/${encodeURIComponent(owner.workflow)}/${what}${query({folder: owner.folder})}`;

// ---- Building blocks

/**
 * @param {string} spec a tag and its classes, such as "p.soft"
 * @param {Object<string, any>} attributes `style` is an object, and `onclick` a function
 * @param {...Child} children
 */
function make(spec, attributes, ...children) {
  const [tag, ...classes] = spec.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes.filter(Boolean));
  for (const [name, value] of Object.entries(attributes)) {
    if (name === "style") Object.assign(element.style, value);
    else if (name === "onclick") element.onclick = value;
    else element.setAttribute(name, value);
  }
  for (const child of children) if (child) element.append(child);
  return element;
}

/** @param {string} spec @param {...Child} children */
const el = (spec, ...children) => make(spec, {}, ...children);
/** @param {string} route @param {...Child} children */
const link = (route, ...children) => make("a", {href: `#/${route}`}, ...children);
/** @param {string} label @param {() => void} onclick */
const button = (label, onclick) => make("button", {type: "button", onclick}, label);
/** @param {number} n */
const count = (n) => n.toLocaleString("en");
/** @param {number} n @param {string} noun */
const counted = (n, noun) => `${count(n)} ${noun}${n === 1 ? "" : "s"}`;
/** @param {string} name */
const fileLink = (name) => link(`file${query({name})}`, el("span.name", name));
/** @param {Owner} owner */
const ownerQuery = (owner) => ({workflow: owner.workflow, folder: owner.folder});

/** @type {Object<string, string>} */
const TONES = {
  succeeded: "good", loaded: "good", processed: "good", watching: "good", scheduled: "good",
  failed: "bad", quarantined: "bad", refused: "bad", late: "bad", running: "busy",
  stopped: "warn", aborted: "warn", interrupted: "warn", waiting: "warn", paused: "warn",
};
/** @param {string} word */
const tone = (word) => TONES[word] || "";
/** @param {string} word */
const badge = (word) => el(`span.status.${tone(word)}`, word);

/** @param {number} milliseconds */
function span(milliseconds) {
  const seconds = Math.max(milliseconds, 0) / 1000;
  if (seconds < 10) return `${seconds.toFixed(seconds < 1 ? 2 : 1)} s`;
  if (seconds < 120) return `${Math.round(seconds)} s`;
  if (seconds < 7200) return `${Math.round(seconds / 60)} min`;
  return seconds < 172800 ? `${Math.round(seconds / 3600)} h` : `${Math.round(seconds / 86400)} days`;
}

/** @param {?string} text */
const instant = (text) => text ? Date.parse(text.replace(/([+-]\d\d)$/, "$1:00")) : Date.now();

/** In the reader's zone. @param {?string} text */
function when(text) {
  if (!text) return "–";
  const time = new Date(instant(text));
  const day = time.toDateString() === new Date().toDateString() ? "" : `${time.toLocaleDateString("sv")} `;
  return make("time", {datetime: text, title: text}, day + time.toLocaleTimeString("sv"));
}

/** @param {[string, Child][]} pairs */
const facts = (pairs, spec = "dl.facts") => el(spec, ...pairs.map(
  ([label, value]) => value ? el("div", el("dt", label), el("dd", value)) : null));

/** A heading that starts with # is over numbers. @param {string[]} headings @param {Child[][]} rows */
function table(headings, rows) {
  const kinds = headings.map((heading) => heading.startsWith("#") ? ".number" : "");
  return make("div.scroll", {tabindex: 0}, el("table",
    el("thead", el("tr", ...headings.map((text, i) => el(`th${kinds[i]}`, text.replace("#", ""))))),
    el("tbody", ...rows.map((row) => el("tr", ...row.map((cell, i) => el(`td${kinds[i]}`, cell)))))));
}

/** @param {?string} text */
const reason = (text) => text ? el("p.reason", text) : null;

// ---- Actions

/**
 * Asks before it acts, and keeps the dialog open to show why the daemon refused.
 * @param {string} question @param {string} verb @param {Child[]} fields
 * @param {(values: FormData) => Promise<void>} act
 */
function ask(question, verb, fields, act) {
  const problem = make("p.reason", {role: "alert"});
  const form = /** @type {HTMLFormElement} */ (el("form",
    make("h2", {id: "question"}, question), ...fields, problem,
    el("div.actions", button("Cancel", () => dialog.close()), el("button.primary", verb))));
  form.onsubmit = (event) => {
    event.preventDefault();
    act(new FormData(form)).then(() => dialog.close(), (error) => { problem.textContent = error.message; });
  };
  dialog.replaceChildren(form);
  dialog.showModal();
}

/** @param {Workflow} workflow */
const parameterFields = (workflow) => workflow.parameters.map((each) => el("label", each.name,
  make("input", {name: `$${each.name}`, placeholder: each.has_default ? "its default" : "", autocomplete: "off"})));

/** @param {FormData} values */
const parametersIn = (values) => Object.fromEntries([...values]
  .filter(([name, value]) => name.startsWith("$") && value).map(([name, value]) => [name.slice(1), value]));

/** @param {Owner} owner @param {string} operation @param {object} body */
async function perform(owner, operation, body) {
  const reply = await api(workflowPath(owner, operation), body);
  location.hash = `#/run/${reply.run.run}`;
  show();
}

/** @param {Workflow} workflow */
const startButton = (workflow) => button("Start", () => ask(
  `Start ${workflow.workflow}?`, "Start", parameterFields(workflow),
  (values) => perform(workflow, "start", {parameters: parametersIn(values)})));

/** @param {Run} run */
const stopButton = (run) => button("Stop", () => ask(
  `Stop run ${run.run}?`, "Stop", [el("p", "Whole files stay loaded, and the one in hand is undone.")],
  () => perform(run, "stop", {run: run.run})));

/** @param {?Run} run */
const canRecover = (run) => run && ["failed", "stopped", "aborted", "interrupted"].includes(run.status) &&
  !["replay", "unload", "deadline"].includes(run.started_by);

/** @param {Run} run */
const recoverButton = (run) => button("Recover", () => ask(
  `Recover run ${run.run}?`, "Recover", [el("p", "The tasks that had not succeeded run again.")],
  () => perform(run, "recover", {run: run.run})));

/** @param {Workflow | undefined} workflow @param {string} label @param {string} what @param {object} choice */
function replayButton(workflow, label, what, choice) {
  if (!workflow || !workflow.staging) return null;
  const tasks = workflow.replay_hazard && el("label", `Take care: ${workflow.replay_hazard}.`,
    make("select", {name: "tasks", required: ""}, make("option", {value: ""}, "Choose what runs"),
      make("option", {value: "sessions"}, "Only the sessions that load the files"),
      make("option", {value: "all"}, "All tasks")));
  const effect = el("p", "Today's mapping loads the rows in place of the earlier ones.");
  return button(label, () => ask(`Replay ${what}?`, "Replay", [effect, tasks, ...parameterFields(workflow)],
    (values) => perform(workflow, "replay",
      {...choice, tasks: values.get("tasks") || "", parameters: parametersIn(values)})));
}

/** @returns {Promise<(owner: Owner) => Workflow | undefined>} */
async function workflowFinder() {
  /** @type {Workflow[]} */
  const all = (await api("workflows")).workflows;
  return (owner) => all.find((each) => each.workflow === owner.workflow && each.folder === owner.folder);
}

// ---- Overview

/** @param {Workflow} workflow */
function stateOf(workflow) {
  if (workflow.run && workflow.run.status === "running") return "running";
  if (workflow.late) return "late";
  if (workflow.run && workflow.run.status === "failed") return "failed";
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

async function overview() {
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

// ---- Runs

/** @param {string} route @param {Object<string, string>} wanted @param {number[]} numbers */
const older = (route, wanted, numbers) => numbers.length === PAGE_SIZE &&
  el("p", link(route + query({...wanted, before: numbers[PAGE_SIZE - 1]}), "Older"));

/** @param {Object<string, string>} wanted */
async function runsView(wanted) {
  /** @type {Run[]} */
  const runs = await api(`runs${query(wanted)}`);
  const rows = runs.map((run) => [
    link(`run/${run.run}`, `Run ${run.run}`), el("span", run.workflow, run.error && el("small", run.error)),
    badge(run.status), when(run.started_at), run.started_by, span(instant(run.ended_at) - instant(run.started_at)),
    count(run.files.loaded), count(run.files.quarantined), count(run.rows)]);
  return [el("h1", wanted.workflow ? `Runs of ${wanted.workflow}` : "Runs"), el("section",
    runs.length ? table(["Run", "Workflow", "Status", "Started", "By", "#Took", "#Loaded", "#Quarantined", "#Rows"], rows)
      : el("p.soft", "Nothing has run yet."),
    older("runs", wanted, runs.map((run) => run.run)))];
}

/** Each task stands right of those it needs, and each list right of the one before. @param {RunDetails} run */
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

/** Summed over the passes. @param {Task[]} tasks */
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
async function runView(number) {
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
      ["Files loaded", progress ? `${count(progress.files_done)} of ${count(progress.files_expected)}` : count(run.files.loaded)],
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

// ---- Files

/** @param {Delivery} file */
const rowsOf = (file) => Object.values(file.rows).reduce((sum, rows) => sum + rows, 0);

/** @param {Object<string, string>} wanted */
async function filesView(wanted) {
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
async function fileView(name) {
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

// ---- Tables

/** @param {Table[]} tables @param {Table[]} level @param {Set<Table>} shown @returns {Child[]} */
function branches(tables, level, shown) {
  return level.map((each) => {
    if (shown.has(each)) return null;
    shown.add(each);
    const rows = each.rows === null ? "" : `${each.has_more_rows ? "more than " : ""}${counted(each.rows, "row")}, `;
    const children = branches(tables, tables.filter((child) => child.parent === each.name), shown);
    return el("li", el("details",
      el("summary", el("strong", each.name), el("span.soft", each.columns.length ? ` ${rows}${counted(each.columns.length, "column")}` : " is not there")),
      el("p", each.columns.join(", "))), children.some(Boolean) && el("ul", ...children));
  });
}

/** @param {Owner} owner */
async function tablesView(owner) {
  /** @type {Database[]} */
  const databases = await api(workflowPath(owner, "tables"));
  return [el("h1", `Tables of ${owner.workflow}`), !databases.length && el("section", el("p.soft", "It has not loaded anything yet.")),
    ...databases.flatMap(({database, tables, changes, problem}) => [
      el("section", el("h2", database), reason(problem),
        el("ul.tree", ...branches(tables, [...tables.filter((each) => !each.parent), ...tables], new Set()))),
      el("section", el("h2", "Layout changes"), changes.length
        ? table(["At", "File", "Path", "Change"], changes.map((each) => [when(each.at), fileLink(each.file), el("span.name", each.path), each.change]))
        : table(["At", "Change"], tables.map((each) => [when(each.first_loaded_at), `first load of ${each.name}`]))),
    ])];
}

// ---- Routing and refreshing

function lockedView() {
  const input = /** @type {HTMLInputElement} */ (make("input", {type: "password", required: "", "aria-label": "Token"}));
  const form = el("form.bar", el("span", input), el("button.primary", "Open"));
  form.onsubmit = (event) => {
    event.preventDefault();
    localStorage.setItem("token", input.value.trim());
    show();
  };
  return [el("h1", "This page needs the token"), el("section",
    el("p", "Open the link that the daemon printed, or paste the file “token” from its home folder."), form)];
}

/** @returns {Promise<Child[]>} */
function view() {
  const [route, search] = location.hash.slice(2).split("?");
  const wanted = Object.fromEntries(new URLSearchParams(search));
  const section = {run: "runs", file: "files", tables: ""}[route.split("/")[0]];
  document.querySelectorAll("nav a").forEach((each) => each.getAttribute("href") === `#/${section === undefined ? route : section}`
    ? each.setAttribute("aria-current", "page") : each.removeAttribute("aria-current"));
  if (/^run\/\d+$/.test(route)) return runView(route.slice(4));
  if (route === "runs") return runsView(wanted);
  if (route === "files") return filesView(wanted);
  if (route === "file") return fileView(wanted.name);
  if (route === "tables") return tablesView({workflow: wanted.workflow, folder: wanted.folder});
  return overview();
}

/** Changes only what differs, so that focus, selection and scrolling stay. @param {Node} old @param {Node} fresh */
function morph(old, fresh) {
  if (old.nodeName !== fresh.nodeName) return void /** @type {ChildNode} */ (old).replaceWith(fresh);
  if (!(old instanceof Element && fresh instanceof Element)) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
    return;
  }
  const follows = old.scrollTop + old.clientHeight >= old.scrollHeight - 4;
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === "open" || value === old.getAttribute(name)) continue;
    if (value === null) old.removeAttribute(name);
    else if (name === "style") /** @type {HTMLElement} */ (old).style.cssText = value;
    else old.setAttribute(name, value);
  }
  if (old instanceof HTMLElement && fresh instanceof HTMLElement) old.onclick = fresh.onclick;
  const children = [...fresh.childNodes];
  while (old.childNodes.length > children.length) old.childNodes[children.length].remove();
  children.forEach((child, i) => i < old.childNodes.length ? morph(old.childNodes[i], child) : old.append(child));
  if (follows && old.matches("pre.log")) old.scrollTop = old.scrollHeight;
}

let shownRoute = "";
let turn = 0;
let timer = 0;

async function show() {
  const token = /^#token=(.+)/.exec(location.hash);
  if (token) {
    localStorage.setItem("token", token[1]);
    history.replaceState(null, "", "#/");
  }
  const own = ++turn;
  const began = Date.now();
  let route = location.hash || "#/";
  let problem = "";
  clearTimeout(timer);
  const parts = await view().catch((error) => {
    if (error instanceof Unauthorised) {
      route = "locked";
      return lockedView();
    }
    problem = error.message;
    return route === shownRoute ? null : [];
  });
  if (own !== turn) return;
  trouble.textContent = problem;
  trouble.hidden = !problem;
  if (parts && route === shownRoute) morph(main, make("main", {tabindex: -1}, ...parts));
  if (parts && route !== shownRoute) {
    main.replaceChildren(...el("div", ...parts).childNodes);
    main.querySelectorAll("pre.log").forEach((log) => { log.scrollTop = log.scrollHeight; });
    if (shownRoute) main.focus({preventScroll: true});
    window.scrollTo(0, 0);
  }
  shownRoute = route;
  document.title = `${(main.querySelector("h1") || {textContent: "Monitor"}).textContent} · Millrace`;
  // A view that is slow to answer is asked for less often.
  if (route !== "locked" && !document.hidden) timer = window.setTimeout(show, Math.max(1000, 20 * Math.min(Date.now() - began, 500)));
}

/** @type {HTMLFormElement} */ (finder.form).onsubmit = (event) => {
  event.preventDefault();
  location.hash = `#/files${query({search: finder.value})}`;
};
document.addEventListener("keydown", (event) => {
  if (event.key !== "/" || dialog.open || event.target instanceof HTMLInputElement) return;
  event.preventDefault();
  finder.select();
  finder.focus();
});
document.addEventListener("visibilitychange", show);
window.addEventListener("hashchange", show);
show();
