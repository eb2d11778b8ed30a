// What a dry run or a verification has found. Both are what the command's --json prints.
import {count, counted, el, make, reason, table} from "./elements.js";

/**
 * @param {{error: ?string, files: {unloaded: number},
 *   changes?: {table: string, added: number, changed: number, removed: number, examples: string[]}[]}} summary
 */
export function dryRunFindings(summary) {
  if (summary.error) return [reason(`The dry run failed: ${summary.error}`)];
  const changes = summary.changes || [];
  const examples = changes.flatMap((each) => each.examples.map((example) => `${each.table}: ${example}`));
  return [el("p", `Nothing was changed. ${counted(summary.files.unloaded, "file")} would be unloaded.`),
    changes.length > 0 && table(["Table", "#Removed", "#Changed", "#Added"],
      changes.map((each) => [each.table, count(each.removed), count(each.changed), count(each.added)])),
    examples.length > 0 && make("pre", {tabindex: 0}, examples.join("\n"))];
}

/**
 * @param {{files: number, rows: number, pruned: number, uncounted_tables: string[], tables_without_lineage: string[],
 *   disagreements: {name: string, problem: string, remedy: ?string}[]}} result
 */
export function verificationFindings(result) {
  const {disagreements} = result;
  const uncounted = [...result.uncounted_tables, ...result.tables_without_lineage];
  return [el("p", `${counted(result.files, "file")} and ${counted(result.rows, "row")} checked: `,
    disagreements.length ? el("strong.bad", counted(disagreements.length, "disagreement")) : "the ledger, the tables and the archive agree", "."),
  el("ul.problems", ...disagreements.map((each) => el("li.bad", el("strong", each.name), `: ${each.problem}.`, el("small", each.remedy)))),
  result.pruned > 0 && el("p.soft", `Pruned, so that only the database has their rows: ${counted(result.pruned, "file")}.`),
  uncounted.length > 0 && el("p.soft", `The rows of these tables cannot be counted by file: ${uncounted.join(", ")}.`)];
}
