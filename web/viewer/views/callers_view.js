// One function between all that calls it and all that it calls.

import { cached } from "../data/cached.js";
import { calleeTree, callerTree } from "../data/branch.js";
import { el } from "../widgets/dom.js";
import { Table } from "../widgets/table.js";
import { costColumn, moduleColumns, nameColumn } from "./cells.js";
import { FlameGraph } from "./flame_graph.js";
import { functionsView } from "./functions_view.js";

/** @import { App, View } from "../app.js" */
/** @import { Branch } from "../data/branch.js" */
/** @import { Neighbour } from "../data/costs.js" */

/** @typedef {{element: HTMLElement, show: (label: number) => void}} Half */

/**
 * @param {App} app
 * @param {"callers" | "callees"} side
 * @returns {Half}
 */
function graphOf(app, side) {
  const rootOf = cached(side === "callers" ? callerTree : calleeTree);
  const open = (/** @type {Branch} */ branch) =>
    app.store.set({ selected: branch.label, view: "callers" });
  const graph = new FlameGraph(app, { select() {}, open });
  const show = (/** @type {number} */ label) =>
    graph.show(rootOf(app.analysis.shown, label), [], side === "callers");
  return { element: graph.element, show };
}

/**
 * Arcs tell only the next call in each direction.
 * @param {App} app
 * @param {"callers" | "callees"} side
 * @returns {Half}
 */
function tableOf(app, side) {
  const labelOf = (/** @type {Neighbour} */ row) => row.label;
  /** @type {Table<Neighbour>} */
  const table = new Table(
    { isSelected: () => false, select: (row) => app.select(row.label) },
    "Cost",
  );
  const show = (/** @type {number} */ label) => {
    const cost = costColumn(app, "Cost", (/** @type {Neighbour} */ row) => row.cost);
    const columns = [cost, nameColumn(app, labelOf), ...moduleColumns(app, labelOf)];
    table.show(columns, app.analysis.neighbours(label)[side]);
  };
  return { element: table.element, show };
}

/**
 * @param {App} app
 * @returns {View}
 */
export function callersView(app) {
  const list = functionsView(app, true);
  const halfOf = app.whole.arcs.count ? tableOf : graphOf;
  const [callers, callees] = [halfOf(app, "callers"), halfOf(app, "callees")];
  const halves = el(
    "div",
    "halves",
    el("h3", {}, "Callers"),
    callers.element,
    el("h3", {}, "Callees"),
    callees.element,
  );
  return {
    element: el("div", "split", list.element, halves),
    update() {
      list.update();
      for (const half of [callers, callees]) half.show(app.state.selected);
    },
    onKey: list.onKey,
  };
}
