// The table of functions.

import { cached } from "../data/cached.js";
import { el } from "../widgets/dom.js";
import { Table } from "../widgets/table.js";
import { changeColumn, costColumn, moduleColumns, nameColumn } from "./cells.js";

/** @import { App, View } from "../app.js" */
/** @import { Costs } from "../data/tree.js" */
/** @import { TableColumn } from "../widgets/table.js" */

/** @param {number} label */
const itself = (label) => label;

/**
 * @param {Costs} now
 * @param {Costs | undefined} before
 * @param {Uint8Array | undefined} matches
 */
function listedLabels(now, before, matches) {
  const costs = (/** @type {Costs | undefined} */ side, /** @type {number} */ label) =>
    side?.total[label] || side?.self[label];
  const labels = [];
  for (let label = 1; label < now.total.length; label++)
    if ((!matches || matches[label]) && (costs(now, label) || costs(before, label)))
      labels.push(label);
  return labels;
}

/**
 * @param {App} app
 * @param {Costs} before
 * @param {boolean} isNarrow
 * @returns {TableColumn<number>[]}
 */
function changeColumns(app, before, isNarrow) {
  const { analysis } = app;
  const { self, total } = analysis.byLabel;
  /** @type {TableColumn<number>} */
  const selfChange = changeColumn(app, "Self change", (id) => [before.self[id], self[id], id]);
  if (isNarrow) return [selfChange];
  return [
    selfChange,
    {
      title: "Verdict",
      width: "110px",
      key: (id) => analysis.verdictOf(id)?.rank ?? -Math.abs(self[id] - before.self[id]),
      cell: (id) => el("div", "muted", analysis.verdictOf(id)?.text ?? ""),
    },
    changeColumn(app, "Total change", (id) => [before.total[id], total[id], id]),
    costColumn(app, "Self before", (id) => before.self[id], before.total[0]),
    costColumn(app, "Self after", (id) => self[id]),
  ];
}

/**
 * @param {App} app
 * @param {boolean} isNarrow
 * @returns {TableColumn<number>[]}
 */
function functionColumns(app, isNarrow) {
  const { byLabel, byLabelBefore } = app.analysis;
  return [
    ...(byLabelBefore
      ? changeColumns(app, byLabelBefore, isNarrow)
      : [
          costColumn(app, "Self", (/** @type {number} */ id) => byLabel.self[id]),
          costColumn(app, "Total", (/** @type {number} */ id) => byLabel.total[id]),
        ]),
    nameColumn(app, itself),
    ...(isNarrow ? [] : moduleColumns(app, itself)),
  ];
}

/**
 * @param {App} app
 * @param {boolean} isNarrow It shares the page with another view.
 * @returns {Required<View>}
 */
export function functionsView(app, isNarrow = false) {
  const { analysis } = app;
  const isSelected = (/** @type {number} */ label) => label === app.state.selected;
  const table = new Table(
    {
      isSelected,
      select: (label) => app.select(label),
      open: (selected) => app.store.set({ selected, view: isNarrow ? "source" : "callers" }),
    },
    !analysis.baseline ? "Self" : isNarrow ? "Self change" : "Verdict",
  );
  const rows = cached(listedLabels);
  const reveal = cached((/** @type {number} */ label) =>
    table.reveal(table.rows.indexOf(label), true),
  );
  return {
    element: table.element,
    update() {
      const labels = rows(analysis.byLabel, analysis.byLabelBefore, analysis.matches);
      table.show(functionColumns(app, isNarrow), labels);
      reveal(app.state.selected);
    },
    onKey: (key) => table.onKey(key),
  };
}
