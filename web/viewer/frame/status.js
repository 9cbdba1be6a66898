// The bottom line: how much is counted, and each filter that narrows it, to be clicked away.

import { button, byId, el, fill } from "../widgets/dom.js";
import {
  formatDuration,
  formatExact,
  formatMargin,
  formatMoment,
  formatShare,
  formatValue,
} from "../widgets/format.js";
import { changeText } from "../views/cells.js";

/** @import { App } from "../app.js" */
/** @import { State } from "../state.js" */

/**
 * Each filter in words, with the change that undoes it.
 * @param {App} app
 * @returns {[string, Partial<State>][]}
 */
export function activeFilters({ state, labels, whole }) {
  /** @type {[string, Partial<State>][]} */
  const filters = [];
  /** @type {(list: "tracks" | "hidden" | "dropped", describe: (id: number) => string) => void} */
  const addEach = (list, describe) => {
    for (const id of state[list])
      filters.push([describe(id), { [list]: state[list].filter((other) => other !== id) }]);
  };
  if (state.range.length) {
    const [from, until] = state.range;
    const start = formatMoment(from, (until - from) / 100);
    filters.push([`${formatDuration(until - from)} from ${start}`, { range: [] }]);
  }
  addEach("tracks", (track) => whole.trackName(track));
  addEach("dropped", (label) => `without ${labels[label].name}`);
  addEach("hidden", (label) => `hiding ${labels[label].name}`);
  if (state.focus) filters.push([`focus on ${labels[state.focus].name}`, { focus: 0, zoom: [] }]);
  if (state.zoom.length) filters.push(["zoomed in", { zoom: [] }]);
  return filters;
}

/** @param {App} app */
function totalText(app) {
  const { total, grandTotal, metric, exact } = app.analysis;
  if (exact.before) return `${metric.name} ${changeText(app, exact.before.total[0], total)}`;
  const share = total === grandTotal ? "" : `, ${formatShare(total, grandTotal)} of the recording`;
  return `${metric.name} ${formatValue(total, metric)}${formatMargin(total, metric)}${share}`;
}

/** @param {App} app */
export function updateStatus(app) {
  const { analysis, server, store } = app;
  const chips = activeFilters(app).map(([text, undo]) =>
    button(text, "Remove", () => store.set(undo)),
  );
  const title = formatExact(analysis.total, analysis.metric);
  fill(
    byId("status"),
    analysis.metrics.length && el("b", { id: "total", title }, totalText(app)),
    ...chips,
    analysis.metric.isEstimate &&
      !analysis.metric.unitMargin &&
      el("span", "doubt", "Estimated from samples; `sonde report` gives the errors"),
    server?.lacksDetail &&
      el("span", "doubt", `Estimated: ${server.failure || "fetching detail…"}`),
  );
}
