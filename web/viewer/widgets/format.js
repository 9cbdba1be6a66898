// Numbers as people read them.

/** @import { Metric } from "../data/recording.js" */

const GROUPED = new Intl.NumberFormat("en-US", { maximumFractionDigits: 3 });

/**
 * Three significant digits, in the largest unit that fits.
 * @param {number} value
 * @param {number} step
 * @param {string[]} units
 */
function scaled(value, step, units) {
  let unit = 0;
  for (; Math.abs(value) >= step - 0.5 && unit < units.length - 1; unit++) value /= step;
  const size = Math.abs(value);
  const digits = size >= 99.95 || (!unit && Number.isInteger(value)) ? 0 : size >= 9.995 ? 1 : 2;
  return `${value.toFixed(digits)} ${units[unit]}`.trim();
}

/** @param {number} ns */
export function formatDuration(ns) {
  return ns ? scaled(ns, 1000, ["ns", "µs", "ms", "s"]) : "0";
}

/**
 * A moment, with as many digits as tell apart moments that are `step` ns apart.
 * @param {number} ns
 * @param {number} step
 */
export function formatMoment(ns, step) {
  const digits = Math.min(9, Math.max(0, 9 - Math.floor(Math.log10(step))));
  return `${(ns / 1e9).toFixed(digits)} s`;
}

/** @param {number} count */
export function formatCount(count) {
  return Math.abs(count) < 1e7
    ? GROUPED.format(count)
    : scaled(count, 1000, ["", "k", "M", "G", "T", "P"]);
}

/** @param {number} bytes */
export function formatBytes(bytes) {
  return scaled(bytes, 1024, ["B", "KiB", "MiB", "GiB", "TiB"]);
}

/**
 * The error of an estimate, after a space; empty if there is none.
 * @param {number} cost
 * @param {Metric} metric
 */
export function formatMargin(cost, { unitMargin }) {
  if (!unitMargin || cost <= 0) return "";
  const percent = (100 * unitMargin) / Math.sqrt(cost);
  return ` ±${percent.toFixed(percent < 10 ? 1 : 0)}%`;
}

/**
 * @param {number} stored
 * @param {Metric} metric
 */
export function formatValue(stored, metric) {
  const value = stored / 10 ** metric.decimals;
  if (metric.unit === "ns") return formatDuration(value);
  if (metric.unit === "bytes") return formatBytes(value);
  if (metric.unit === "percent") return `${GROUPED.format(value)}%`;
  return `${formatCount(value)} ${metric.unitName}`.trim();
}

/**
 * With every digit.
 * @param {number} stored
 * @param {Metric} metric
 */
export function formatExact(stored, metric) {
  const unit = { count: "", ns: "ns", bytes: "bytes", percent: "%", other: metric.unitName };
  return `${GROUPED.format(stored / 10 ** metric.decimals)} ${unit[metric.unit]}`.trim();
}

/**
 * @param {number} part
 * @param {number} whole
 */
export function formatShare(part, whole) {
  const percent = whole ? (100 * part) / whole : 0;
  if (percent > 0 && percent < 0.005) return "<0.01%";
  return `${percent.toFixed(percent && Math.abs(percent) < 0.995 ? 2 : 1)}%`;
}

/**
 * @param {number} change
 * @param {Metric} metric
 */
export function formatChange(change, metric) {
  return (change > 0 ? "+" : change < 0 ? "−" : "") + formatValue(Math.abs(change), metric);
}

/**
 * @param {number} before
 * @param {number} after
 */
export function formatGrowth(before, after) {
  if (before === after) return "0%";
  if (!before || !after) return before ? "vanished" : "appeared";
  return (after > before ? "+" : "−") + formatShare(Math.abs(after - before), before);
}
