// Talks to the daemon.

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

export class Unauthorised extends Error {}

/** @param {Object<string, string | number | null>} values */
export function query(values) {
  const given = Object.entries(values).filter(([, value]) => value);
  return given.length ? `?${new URLSearchParams(given.map(([k, v]) => [k, `${v}`]))}` : "";
}

/** @param {string} path @param {object} [body] @returns {Promise<any>} */
export async function api(path, body) {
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
export const workflowPath = (owner, what) =>
  `workflows/${encodeURIComponent(owner.workflow)}/${what}${query({folder: owner.folder})}`;
