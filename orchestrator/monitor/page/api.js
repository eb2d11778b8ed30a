// Talks to the daemon.

/**
 * The API's objects; docs/api.md describes them.
 * @typedef {{loaded: number, duplicates: number, quarantined: number}} Tally
 * @typedef {{run: number, workflow: string, folder: string, status: string, started_by: string,
 *   started_at: string, ended_at: ?string, files: Tally, rows: number, error: ?string,
 *   parent: ?number, outcome: string, rejected: number, parameters: Object<string, ?string>, parameter_file: ?string}} Run
 * @typedef {{kind: string, text: string, run: ?number}} Problem
 * @typedef {{name: string, type: string, pass: number, status: string, started_at: string,
 *   ended_at: ?string, rows: Object<string, number>, steps: Object<string, Object<string, number>>,
 *   error: ?string}} Task
 * @typedef {{name: string, type: string, list: string, needs: string[], status: ?string}} GraphNode
 * @typedef {{session: string, steps: {name: string, type: string, needs: string[]}[]}} Session
 * @typedef {{path: string, text: ?string, schedule: ?string, deadline: ?string}} Definition
 * @typedef {Run & {tasks: Task[], has_earlier_tasks: boolean, graph: GraphNode[],
 *   progress: ?{files_done: number, files_expected: number, rows: number}}} RunDetails
 * @typedef {{workflow: string, folder: string, staging: ?string, watched: boolean, paused: boolean,
 *   next_start: ?string, late: boolean, last_load: ?string, run: ?Run, waiting: ?number,
 *   oldest_waiting: ?string, quarantined: ?number, problem: ?string, replay_hazard: ?string,
 *   scheduled: boolean, unload_hazard: ?string, loads_files: boolean, problems: Problem[], recoverable: ?Run,
 *   recent_runs: {run: number, outcome: string, started_at: string}[],
 *   parameters: {name: string, has_default: boolean}[]}} Workflow
 * @typedef {{number: number, name: string, status: string, workflow: string, folder: string,
 *   run: number, at: string, size: number, hash: ?string, file_id: ?number, location: ?string,
 *   rows: Object<string, number>, error: ?string, excerpt: ?string, standing: ?string,
 *   has_later_load?: boolean}} Delivery
 * @typedef {{name: string, parent: ?string, columns: string[], types: string[], rows: ?number,
 *   has_more_rows: boolean, first_loaded_at: string}} Table
 * @typedef {{database: string, tables: Table[], problem: ?string,
 *   changes: {at: string, file: string, path: string, change: string}[]}} Database
 * @typedef {{hour: string, loaded: number, quarantined: number, rows: number}} Hour
 * @typedef {{workflow: string, folder: string}} Owner
 * @typedef {Node | string | null | false} Child
 */

export class Unauthorised extends Error {}

/** @param {Object<string, string | number | null>} values */
export function query(values) {
  const given = Object.entries(values).filter(([, value]) => value);
  return given.length ? `?${new URLSearchParams(given.map(([k, v]) => [k, `${v}`]))}` : "";
}

/**
 * @param {string} path @param {object} [body]
 * @param {?string} token in place of the one that the browser keeps @returns {Promise<any>}
 */
export async function api(path, body, token = localStorage.getItem("token")) {
  // fetch() cannot send other characters, and would fail as if the daemon were down.
  if (!token || !/^[\w-]+$/.test(token)) throw new Unauthorised();
  const reply = await fetch(`api/${path}`, {
    method: body ? "POST" : "GET",
    headers: {Authorization: `Bearer ${token}`},
    body: body && JSON.stringify(body),
  }).catch(() => { throw new Error("The daemon does not answer. This is what it said last."); });
  if (reply.status === 401) throw new Unauthorised();
  const result = await reply.json();
  if (!reply.ok) throw new Error(result.error);
  return result;
}

/** @param {Owner} owner @param {string} what @param {Object<string, string>} more */
export const workflowPath = (owner, what, more = {}) =>
  `workflows/${encodeURIComponent(owner.workflow)}/${what}${query({folder: owner.folder, ...more})}`;
