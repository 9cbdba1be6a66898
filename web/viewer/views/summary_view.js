// The whole recording in words and figures, below the figures of what the filters let through.

import { stackWeights } from "../data/weights.js";
import { selectedZones } from "../data/zones.js";
import { asText } from "../frame/alerts.js";
import { activeFilters } from "../frame/status.js";
import { definitions, el, fill } from "../widgets/dom.js";
import { formatCount, formatDuration, formatShare, formatValue } from "../widgets/format.js";

/** @import { App, View } from "../app.js" */
/** @import { Recording, Zone } from "../data/recording.js" */
/** @import { Child } from "../widgets/dom.js" */

/** @typedef {[string, Child][]} Pairs */

/** Shown in other ways. */
const INNER_PROPERTIES = ["start", "end", "paused", "default-metric"];
const MOST_ZONES = 50;

/**
 * @param {string} title
 * @param {Child[]} content
 */
function section(title, ...content) {
  return (
    content.some(Boolean) && el("section", { ariaLabel: title }, el("h2", {}, title), ...content)
  );
}

/** @param {Recording} recording */
function findings({ report }) {
  return (report.findings ?? []).map(({ id, evidence, next }) =>
    el(
      "div",
      "card finding",
      el("b", {}, id),
      el("p", {}, asText(evidence)),
      Boolean(next) && el("code", {}, asText(next)),
    ),
  );
}

/**
 * @param {Recording} recording
 * @returns {Pairs}
 */
function circumstances({ properties, duration }) {
  /** @type {Pairs} */
  const pairs = Object.entries(properties)
    .filter(([key]) => !INNER_PROPERTIES.includes(key))
    .map(([key, value]) => [
      key,
      key === "date" ? new Date(1000 * Number(value)).toLocaleString() : value,
    ]);
  return duration ? [...pairs, ["duration", formatDuration(duration)]] : pairs;
}

/**
 * @param {Recording} recording
 * @returns {Pairs}
 */
function totals(recording) {
  return Object.entries(recording.report.totals).map(([name, total]) => {
    const metric = recording.metricNamed(name);
    return [name, metric ? formatValue(total * 10 ** metric.decimals, metric) : formatCount(total)];
  });
}

/** @param {Recording} recording */
function quality({ heading, omissions }) {
  const cards = omissions.map(({ text, remedy }) =>
    el("p", "card doubt", text, remedy && `; ${remedy}`),
  );
  return [el("div", "card heading", heading.trim()), ...cards];
}

/** @param {Zone[]} zones */
function spans(zones) {
  const row = (/** @type {"th" | "td"} */ tag, /** @type {string[]} */ cells) =>
    el("tr", {}, ...cells.map((text) => el(tag, {}, text)));
  const rows = zones
    .slice(0, MOST_ZONES)
    .map(({ name, count, total, self, longest }) =>
      row("td", [formatCount(count), ...[total, self, longest].map(formatDuration), name]),
    );
  const rest = zones.length - rows.length;
  return [
    rows.length &&
      el("table", {}, row("th", ["Count", "Total", "Self", "Longest", "Name"]), ...rows),
    rest && el("p", "muted", "The view Zones lists the shorter ones too."),
  ];
}

/** @param {Recording} recording */
function sections(recording) {
  const facts = circumstances(recording);
  const efficiency = Object.entries(recording.report.efficiency ?? {});
  return [
    section("Findings", ...findings(recording)),
    section("Quality", ...quality(recording)),
    section("Recording", facts.length && definitions(facts)),
    section("Totals", definitions(totals(recording))),
    section(
      "Efficiency",
      efficiency.length &&
        definitions(efficiency.map(([key, share]) => [key, formatShare(share, 1)])),
    ),
    section("Spans", ...spans(recording.report.zones ?? [])),
  ];
}

/**
 * @param {App} app
 * @returns {Pairs}
 */
function selectedTotals({ analysis: { recording, scope, metrics, exact } }) {
  return metrics.map((metric) => {
    const [total] = exact.tree.weigh(0, stackWeights(recording, { ...scope, metric })).total;
    return [metric.name, formatValue(total, metric)];
  });
}

/** @param {App} app */
function selection(app) {
  const { metrics } = app.analysis;
  const filters = activeFilters(app).filter(([, undo]) => Object.keys(undo).join() !== "zoom");
  if (!filters.length) return [];
  const { zones, isExact } = selectedZones(app);
  return [
    el("h1", {}, `Selected: ${filters.map(([text]) => text).join(", ")}`),
    section("Selected totals", metrics.length && definitions(selectedTotals(app))),
    section(
      "Selected spans",
      ...spans(zones),
      !isExact && el("p", "doubt", "Spans that the timeline has joined are not counted."),
    ),
    el("h1", {}, "The whole recording"),
  ];
}

/**
 * @param {App} app
 * @returns {View}
 */
export function summaryView(app) {
  const { whole, analysis } = app;
  const side = (/** @type {string} */ title, /** @type {Recording} */ recording) =>
    el("div", {}, el("h1", {}, `${title}: ${recording.name}`), ...sections(recording));
  if (analysis.baseline) {
    const sides = [side("Before", analysis.baseline.recording), side("After", whole)];
    return { element: el("div", "prose sides", ...sides), update() {} };
  }
  const element = el("div", "prose");
  const ofTheWhole = sections(whole);
  return { element, update: () => fill(element, ...selection(app), ...ofTheWhole) };
}
