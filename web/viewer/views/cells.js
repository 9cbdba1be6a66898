// How costs and names look in tables and tooltips.

import { definitions, el, swatch, withBar } from "../widgets/dom.js";
import {
  formatChange,
  formatExact,
  formatGrowth,
  formatMargin,
  formatShare,
  formatValue,
} from "../widgets/format.js";

/** @import { App } from "../app.js" */
/** @import { TableColumn } from "../widgets/table.js" */

/**
 * @template Row
 * @param {App} app
 * @param {string} title
 * @param {(row: Row) => number} costOf
 * @param {number} whole
 * @returns {TableColumn<Row>}
 */
export function costColumn({ analysis }, title, costOf, whole = analysis.total) {
  const cell = (/** @type {Row} */ row) => {
    const cost = costOf(row);
    const element = el("div", { className: "cost", title: formatExact(cost, analysis.metric) });
    if (!cost) return element;
    element.append(
      el("span", {}, formatValue(cost, analysis.metric) + formatMargin(cost, analysis.metric)),
      el("span", "muted", formatShare(cost, whole)),
    );
    return withBar(element, cost / whole);
  };
  const width = analysis.metric.unitMargin ? "190px" : "140px";
  return { title, width, isNumber: true, key: costOf, cell };
}

/**
 * @template Row
 * @param {App} app
 * @param {string} title
 * @param {(row: Row) => [before: number, after: number, label: number]} sidesOf
 * @returns {TableColumn<Row>}
 */
export function changeColumn({ analysis }, title, sidesOf) {
  const cell = (/** @type {Row} */ row) => {
    const [before, after, label] = sidesOf(row);
    const direction = after > before ? "grew" : "shrank";
    const className = `cost change ${analysis.verdictOf(label)?.isNoise ? "muted" : direction}`;
    const element = el("div", { className, title: formatExact(after - before, analysis.metric) });
    if (before === after) return element;
    element.append(
      el("span", {}, formatChange(after - before, analysis.metric)),
      el("span", {}, formatGrowth(before, after)),
    );
    return element;
  };
  const key = (/** @type {Row} */ row) => Math.abs(sidesOf(row)[1] - sidesOf(row)[0]);
  return { title, width: "160px", isNumber: true, key, cell };
}

/**
 * @param {App} app
 * @param {number} id
 */
export function nameCell({ labels, palette, analysis }, id) {
  const label = labels[id];
  const name = el(analysis.matches?.[id] ? "mark" : "span", {}, label.name);
  return el(
    "div",
    { className: "name", title: label.fullName },
    swatch(palette.ofLabel(label)),
    name,
  );
}

/**
 * @template Row
 * @param {App} app
 * @param {(row: Row) => number} labelOf
 * @returns {TableColumn<Row>}
 */
export function nameColumn(app, labelOf) {
  return {
    title: app.state.byModule ? "Module" : "Function",
    width: "minmax(120px, 1fr)",
    key: (row) => app.labels[labelOf(row)].name,
    cell: (row) => nameCell(app, labelOf(row)),
  };
}

/**
 * None if it would say nothing.
 * @template Row
 * @param {App} app
 * @param {(row: Row) => number} labelOf
 * @returns {TableColumn<Row>[]}
 */
export function moduleColumns({ labels, state, whole }, labelOf) {
  if (state.byModule || whole.modules.length < 2) return [];
  const moduleOf = (/** @type {Row} */ row) => labels[labelOf(row)].module;
  /** @type {TableColumn<Row>} */
  const column = {
    title: "Module",
    width: "minmax(80px, 170px)",
    key: (row) => moduleOf(row).name,
    cell: (row) => el("div", { className: "muted", title: moduleOf(row).path }, moduleOf(row).name),
  };
  return [column];
}

/**
 * @param {App} app
 * @param {number} cost
 */
export function costText({ analysis }, cost) {
  const { metric, total } = analysis;
  return `${formatValue(cost, metric)}${formatMargin(cost, metric)} (${formatShare(cost, total)})`;
}

/**
 * @param {App} app
 * @param {number} before
 * @param {number} after
 */
export function changeText({ analysis }, before, after) {
  const [from, to] = [before, after].map((cost) => formatValue(cost, analysis.metric));
  return `${from} → ${to} (${formatGrowth(before, after)})`;
}

/**
 * A tooltip's content.
 * @param {App} app
 * @param {number} id
 * @param {Parameters<typeof definitions>[0]} facts
 */
export function describe({ labels }, id, facts) {
  const { fullName, module, file } = labels[id];
  const place = [module.name, file].filter((part) => part && part !== fullName).join(" · ");
  return [el("div", "title", fullName), el("div", "muted", place), definitions(facts)];
}
