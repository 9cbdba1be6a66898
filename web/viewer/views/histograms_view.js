// The recording's histograms.

import { el, withBar } from "../widgets/dom.js";
import { formatBytes, formatCount, formatValue } from "../widgets/format.js";

/** @import { App, View } from "../app.js" */
/** @import { Histogram, Metric } from "../data/recording.js" */

/**
 * The ends of the range of 64 bits stand for no bound.
 * @param {number} bound
 */
const formatBound = (bound) =>
  Math.abs(bound) >= 2 ** 63 ? (bound < 0 ? "−∞" : "∞") : formatCount(bound);

/**
 * @param {Histogram} histogram
 * @param {Metric} metric
 */
function draw({ name, detail, ofBytes, buckets }, metric) {
  const spell = ofBytes ? formatBytes : formatBound;
  const peak = buckets.reduce((most, { value }) => Math.max(most, value), 0);
  const table = el("table", "histogram");
  for (const { low, high, value } of buckets) {
    const range = el("td", {}, `[${spell(low)}, ${spell(high)})`);
    table.append(
      el(
        "tr",
        {},
        range,
        el("td", {}, formatValue(value, metric)),
        withBar(el("td"), value / peak),
      ),
    );
  }
  const about = [metric.name, detail].filter(Boolean).join(" · ");
  return el("section", {}, el("h2", {}, name), el("p", "muted", about), table);
}

/**
 * @param {App} app
 * @returns {View}
 */
export function histogramsView({ whole }) {
  const element = el("div", "prose");
  for (const histogram of whole.histograms)
    element.append(draw(histogram, whole.metrics[histogram.metric]));
  return { element, update() {} };
}
