// The buttons that change something, and their dialogs.
import {api, workflowPath} from "./api.js";
import {button, el, make, refresh, titleOf} from "./elements.js";
import {dryRunFindings, verificationFindings} from "./findings.js";

/**
 * @typedef {import("./api.js").Run} Run
 * @typedef {import("./api.js").Workflow} Workflow
 * @typedef {import("./api.js").Owner} Owner
 * @typedef {import("./api.js").Child} Child
 */

export const dialog = /** @type {HTMLDialogElement} */ (document.querySelector("dialog"));

/**
 * There is no button for a reader whose token may only read.
 * @param {string} label @param {() => void} onclick
 */
const actionButton = (label, onclick) => localStorage.getItem("may_act") === "false" ? null : button(label, onclick);

/**
 * Asks before it acts, and keeps the dialog open to show why the daemon refused. An action that
 * changes nothing returns what it has found, which the dialog then shows.
 * @typedef {(values: FormData) => Promise<Child[] | void>} Action
 * @param {string} question @param {string} verb @param {Child[]} fields
 * @param {Action} act @param {Action} [rehearse] the same as a dry run
 */
function ask(question, verb, fields, act, rehearse) {
  const answer = make("div", {role: "alert"});
  const waiting = el("p.soft", "Waiting for the daemon…");
  /** @param {Action} action */
  async function submit(action) {
    if (waiting.isConnected || !form.reportValidity()) return;
    answer.replaceChildren(waiting);
    const found = await action(new FormData(form)).catch((error) => [el("p.reason", error.message)]);
    if (found) answer.replaceChildren(el("div", ...found));
    else if (form.isConnected) dialog.close();
  }
  const form = /** @type {HTMLFormElement} */ (el("form",
    make("h2", {id: "question"}, question), ...fields, answer,
    el("div.actions", button("Cancel", () => dialog.close()), rehearse ? button("Dry run", () => submit(rehearse)) : null, el("button.primary", verb))));
  form.onsubmit = (event) => {
    event.preventDefault();
    submit(act);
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
}

/** @param {Owner} owner @param {string} operation */
const change = (owner, operation) => api(workflowPath(owner, operation), {}).then(refresh);

/** @param {Workflow} workflow @param {string} kind */
const has = (workflow, kind) => workflow.problems.some((problem) => problem.kind === kind);

/** @param {Workflow} workflow */
const editWarning = (workflow) => has(workflow, "invalid") &&
  el("p.reason", "Its file is not valid, so its last good version will run.");

/** @param {Workflow} workflow */
export const startButton = (workflow) => actionButton("Start", () => ask(
  `Start ${titleOf(workflow)}?`, "Start", [editWarning(workflow), ...parameterFields(workflow)],
  (values) => perform(workflow, "start", {parameters: parametersIn(values)})));

/** @param {Workflow} workflow */
export function pauseButton(workflow) {
  if (!workflow.watched && !workflow.scheduled) return null;
  const [verb, operation, effect] = workflow.paused
    ? ["Resume", "schedule", "It starts by itself again."]
    : ["Pause", "unschedule", "It no longer starts by itself, even after a restart of the daemon. A run that is under way goes on."];
  return actionButton(verb, () => ask(`${verb} ${titleOf(workflow)}?`, verb, [el("p", effect)], () => change(workflow, operation)));
}

/** @param {Run} run @param {Workflow | undefined} workflow */
export const stopButton = (run, workflow) => actionButton("Stop", () => ask(
  `Stop run ${run.run} of ${titleOf(run)}?`, "Stop", [el("p", "Whole files stay loaded, and the one in hand is undone."),
    Boolean(workflow && workflow.watched && !workflow.paused) && el("label", make("input", {type: "checkbox", name: "pause", checked: ""}),
      "Pause the workflow too. Otherwise its waiting files start it again within seconds.")],
  async (values) => {
    if (values.get("pause")) await change(run, "unschedule");
    await perform(run, "stop", {run: run.run});
  }));

/** @param {Workflow} workflow */
export function recoverButton(workflow) {
  const run = workflow.recoverable;
  if (!run) return null;
  const values = () => Object.entries(run.parameters).map(([name, value]) => value === null
    ? el("label", `${name} was not kept, since it may be secret. Give it again:`,
      make("input", {name: `$${name}`, type: "password", required: "", autocomplete: "off"}))
    : el("p.name", `${name} = ${value}`));
  return actionButton("Recover", () => ask(`Recover run ${run.run} of ${titleOf(run)}?`, "Recover",
    [el("p", "The tasks that had not succeeded run again."), editWarning(workflow), ...values()],
    (given) => perform(run, "recover", {run: run.run, parameters: parametersIn(given)})));
}

/** @param {Workflow} workflow */
export const dismissButton = (workflow) => actionButton("Dismiss", () => ask(
  `Dismiss the rejected rows of ${titleOf(workflow)}?`, "Dismiss",
  [el("p", "They stay in their table, and no longer count as a problem.")], () => change(workflow, "dismiss")));

/** @param {Workflow | undefined} workflow @param {string} label @param {string} what @param {object} choice */
export function replayButton(workflow, label, what, choice) {
  if (!workflow || !workflow.staging) return null;
  const tasks = workflow.replay_hazard && el("label", `Take care: ${workflow.replay_hazard}.`,
    make("select", {name: "tasks", required: ""}, make("option", {value: ""}, "Choose what runs"),
      make("option", {value: "sessions"}, "Only the sessions that load the files"),
      make("option", {value: "all"}, "All tasks")));
  const effect = has(workflow, "invalid")
    ? el("p.reason", "The workflow's file is not valid. Mend it first, since a replay is refused until then.")
    : el("p", "Today's mapping loads the rows in place of the earlier ones.");
  return actionButton(label, () => ask(`Replay ${what}?`, "Replay", [effect, tasks, ...parameterFields(workflow)],
    (values) => perform(workflow, "replay",
      {...choice, tasks: values.get("tasks") || "", parameters: parametersIn(values)})));
}

/** @param {Workflow | undefined} workflow @param {string} what @param {object} choice */
export function unloadButton(workflow, what, choice) {
  if (!workflow || !workflow.loads_files) return null;
  const hazard = workflow.unload_hazard && el("label", make("input", {type: "checkbox", name: "tasks", value: "sessions", required: ""}),
    `Take care: ${workflow.unload_hazard}. Only remove the rows that carry the file's _file_id.`);
  /** @param {FormData} values */
  const body = (values) => ({...choice, tasks: values.get("tasks") || "", parameters: parametersIn(values)});
  return actionButton("Unload", () => ask(`Unload ${what}?`, "Unload",
    [el("p", "The rows leave the tables, and those that they had overwritten come back. The archive stays as it is."), hazard, ...parameterFields(workflow)],
    (values) => perform(workflow, "unload", body(values)),
    (values) => api(workflowPath(workflow, "unload"), {...body(values), dry_run: true}).then(dryRunFindings)));
}

/** @param {Workflow} workflow */
export const verifyButton = (workflow) => workflow.loads_files && actionButton("Verify", () => ask(
  `Verify ${titleOf(workflow)}?`, "Verify",
  [el("p", "This holds the ledger, the tables and the archive against each other. It changes nothing, but reads every archived file."), ...parameterFields(workflow)],
  (values) => api(workflowPath(workflow, "verify"), {parameters: parametersIn(values)}).then(verificationFindings)));

/** @returns {Promise<(owner: Owner) => Workflow | undefined>} */
export async function workflowFinder() {
  /** @type {Workflow[]} */
  const all = (await api("workflows")).workflows;
  return (owner) => all.find((each) => each.workflow === owner.workflow && each.folder === owner.folder);
}
