// Draws tasks or steps, and what each needs.
import {query} from "./api.js";
import {badge, el, link, make, tone} from "./elements.js";

/**
 * @typedef {{name: string, needs: string[], list: string, tone: string, route?: string,
 *   lines: import("./api.js").Child[]}} Box
 */

/**
 * Each box stands right of those it needs, and each list right of the one before.
 * @param {Box[]} nodes
 */
export function graph(nodes) {
  // Imported names are long and often differ only at their ends, so they get up to three lines.
  /** @param {Box} node */
  const linesOf = (node) => Math.min(Math.ceil(node.name.length / 20), 3) + node.lines.filter(Boolean).length;
  const boxHeight = 14 + 18 * Math.max(0, ...nodes.map(linesOf));
  const [width, height, middle] = [210, boxHeight + 12, boxHeight / 2];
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
    const y = Math.max(filled[x] || 0, needs.length ? Math.min(...needs.map((need) => need.y)) : 0);
    filled[x] = y + 1;
    for (const need of needs) {
      const [left, top, right, bottom] = [need.x * width + 170, need.y * height + middle, x * width, y * height + middle];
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
    const style = {left: `${x * width}px`, top: `${y * height}px`, height: `${boxHeight}px`};
    return make(`div.node.${node.tone}`, {title: node.name, style},
      el("div.title", node.route ? link(node.route, node.name) : node.name), ...node.lines.map((line) => line && el("div", line)));
  })));
}

/** @param {import("./api.js").GraphNode[]} tasks @param {number} [run] in which each task has a page */
export const taskGraph = (tasks, run) => graph(tasks.map(({name, type, list, needs, status}) => ({
  name, needs, list, tone: tone(status || ""), route: run ? `run/${run}${query({task: name})}` : "",
  lines: [el("span.soft", list === "tasks" ? type : `${type}, in ${list}`), status && badge(status)],
})));
