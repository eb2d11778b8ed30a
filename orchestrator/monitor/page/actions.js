// The buttons that change something, and their dialogs.
import {api, workflowPath} from "./api.js";
import {button, el, make} from "./elements.js";

/**
 * @typedef {import("./api.js").Run} Run
 * @typedef {import("./api.js").Workflow} Workflow
 * @typedef {import("./api.js").Owner} Owner
 * @typedef {import("./api.js").Child} Child
 */

export const dialog = /** @type {HTMLDialogElement} */ (document.querySelector("dialog"));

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
}

/** @param {Workflow} workflow */
export const startButton = (workflow) => button("Start", () => ask(
  `Start ${workflow.workflow}?`, "Start", parameterFields(workflow),
  (values) => perform(workflow, "start", {parameters: parametersIn(values)})));

/** @param {Run} run */
export const stopButton = (run) => button("Stop", () => ask(
  `Stop run ${run.run}?`, "Stop", [el("p", "Whole files stay loaded, and the one in hand is undone.")],
  () => perform(run, "stop", {run: run.run})));

/** @param {?Run} run */
export const canRecover = (run) => run && ["failed", "stopped", "aborted", "interrupted"].includes(run.status) &&
  !["replay", "unload", "deadline"].includes(run.started_by);

/** @param {Run} run */
export const recoverButton = (run) => button("Recover", () => ask(
  `Recover run ${run.run}?`, "Recover", [el("p", "The tasks that had not succeeded run again.")],
  () => perform(run, "recover", {run: run.run})));

/** @param {Workflow | undefined} workflow @param {string} label @param {string} what @param {object} choice */
export function replayButton(workflow, label, what, choice) {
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
export async function workflowFinder() {
  /** @type {Workflow[]} */
  const all = (await api("workflows")).workflows;
  return (owner) => all.find((each) => each.workflow === owner.workflow && each.folder === owner.folder);
}
