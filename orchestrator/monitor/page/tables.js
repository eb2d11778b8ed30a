// A workflow's tables, and how they came to be.
import {api, workflowPath} from "./api.js";
import {counted, el, fileLink, reason, table, when, workflowLink} from "./elements.js";

/**
 * @typedef {import("./api.js").Table} Table
 * @typedef {import("./api.js").Database} Database
 * @typedef {import("./api.js").Owner} Owner
 * @typedef {import("./api.js").Child} Child
 */

/** @param {Table[]} tables @param {Table[]} level @param {Set<Table>} shown @returns {Child[]} */
function branches(tables, level, shown) {
  return level.map((each) => {
    if (shown.has(each)) return null;
    shown.add(each);
    const rows = each.rows === null ? "" : `${each.has_more_rows ? "more than " : ""}${counted(each.rows, "row")}, `;
    const children = branches(tables, tables.filter((child) => child.parent === each.name), shown);
    return el("li", el("details",
      el("summary", el("strong", each.name), el("span.soft", each.columns.length ? ` ${rows}${counted(each.columns.length, "column")}` : " is not there")),
      el("div.columns", ...each.columns.map((name, i) => el("div", name, " ", el("span.soft", each.types[i]))))), children.some(Boolean) && el("ul", ...children));
  });
}

/** @param {Owner} owner */
export async function tablesView(owner) {
  /** @type {Database[]} */
  const databases = await api(workflowPath(owner, "tables"));
  return [el("h1", "Tables of ", workflowLink(owner)), !databases.length && el("section", el("p.soft", "It has not loaded anything yet.")),
    ...databases.flatMap(({database, tables, changes, problem}) => [
      el("section", el("h2", database), reason(problem),
        el("ul.tree", ...branches(tables, [...tables.filter((each) => !each.parent), ...tables], new Set()))),
      el("section", el("h2", "Layout changes"), changes.length
        ? table(["At", "File", "Path", "Change"], changes.map((each) => [when(each.at), fileLink(each.file), el("span.name", each.path), el("span.name", each.change)]))
        : table(["At", "Change"], tables.map((each) => [when(each.first_loaded_at), `first load of ${each.name}`]))),
    ])];
}
