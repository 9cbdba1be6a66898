// The title, the metric switch and the search box.

import { byId, el, fill } from "../widgets/dom.js";
import { formatShare, formatValue } from "../widgets/format.js";

/** @import { App } from "../app.js" */

/** @param {App} app */
function matchedText({ analysis, whole }) {
  const { matches, matched, total, metric } = analysis;
  if (!matches) return "";
  const found = `${formatShare(matched, total)} · ${formatValue(matched, metric)}`;
  return whole.arcs.count ? `${found} self` : found;
}

/**
 * Returns the function that updates it.
 * @param {App} app
 */
export function header(app) {
  const { analysis, store, whole } = app;
  const metric = /** @type {HTMLSelectElement} */ (byId("metric"));
  const search = /** @type {HTMLInputElement} */ (byId("search"));
  const title = analysis.baseline
    ? `${analysis.baseline.recording.name} → ${whole.name}`
    : whole.title;
  document.title = `${title} · sonde`;
  Object.assign(byId("title"), { textContent: title, title });
  fill(metric, ...analysis.metrics.map(({ name }) => el("option", { value: name }, name)));
  metric.disabled = analysis.metrics.length < 2;
  metric.onchange = () => {
    store.set({ metric: metric.value });
    metric.blur();
  };
  search.oninput = () => store.set({ search: search.value });
  byId("theme").onclick = () => app.toggleTheme();
  return () => {
    metric.value = analysis.metric.name;
    if (search.value !== app.state.search) search.value = app.state.search;
    fill(byId("matched"), matchedText(app));
  };
}
