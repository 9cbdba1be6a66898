// The table of zones. The chosen one stands out in the timeline, and is described beside it.

import { cached } from "../data/cached.js";
import { patternOf } from "../data/labels.js";
import { selectedZones } from "../data/zones.js";
import { button, definitions, el, fill, withBar } from "../widgets/dom.js";
import { formatCount, formatDuration } from "../widgets/format.js";
import { Table } from "../widgets/table.js";
import { bucketsOf, lengthHistogram } from "./histogram.js";

/** @import { App, View } from "../app.js" */
/** @import { Zone } from "../data/recording.js" */
/** @import { TableColumn } from "../widgets/table.js" */

/**
 * @param {string} title
 * @param {"total" | "self" | "median" | "p99" | "longest"} field
 * @param {number} [peak] For a bar.
 * @returns {TableColumn<Zone>}
 */
function timeColumn(title, field, peak) {
  const cell = (/** @type {Zone} */ zone) => {
    const text = el("div", "number", formatDuration(zone[field]));
    return peak ? withBar(text, zone[field] / peak) : text;
  };
  return { title, width: "84px", isNumber: true, key: (zone) => zone[field], cell };
}

/**
 * @param {Zone[]} zones
 * @returns {TableColumn<Zone>[]}
 */
function columnsOf(zones) {
  const peak = zones.reduce((most, zone) => Math.max(most, zone.total), 0);
  return [
    timeColumn("Total", "total", peak),
    timeColumn("Self", "self", peak),
    timeColumn("Median", "median"),
    timeColumn("p99", "p99"),
    timeColumn("Longest", "longest"),
    {
      title: "Count",
      ...{ width: "92px", isNumber: true, key: (zone) => zone.count },
      cell: (zone) => el("div", "number", formatCount(zone.count)),
    },
    {
      title: "Zone",
      ...{ width: "minmax(140px, 1fr)", key: (zone) => zone.name },
      cell: ({ name, unfinished }) =>
        el("div", { title: name }, name, unfinished && el("i", "muted", " unfinished")),
    },
    {
      title: "Source",
      ...{ width: "minmax(80px, 0.7fr)", key: (zone) => zone.source ?? "" },
      cell: ({ source = "" }) =>
        el("div", { className: "muted", title: source }, source.split("/").at(-1)),
    },
  ];
}

/**
 * @param {App} app
 * @param {Zone} zone
 */
function showLongest(app, { longest_start: from, longest }) {
  app.show({ from, until: from + longest }, false);
}

/**
 * @param {App} app
 * @param {Zone} zone
 */
export function describeZone(app, zone) {
  const durations = app.whole.spans.grain ? [] : app.analysis.zoneSums.durations.get(zone.name);
  const close = button("×", "Deselect (Escape)", () => app.store.set({ zone: "" }));
  return [
    Object.assign(close, { className: "close" }),
    el("div", "title", zone.name),
    el("div", "muted", zone.source),
    definitions([
      ["Count", formatCount(zone.count)],
      zone.unfinished && ["Unfinished", formatCount(zone.unfinished)],
      ["Total", formatDuration(zone.total)],
      ["Self", formatDuration(zone.self)],
      ["Median", formatDuration(zone.median)],
      ["p99", formatDuration(zone.p99)],
      ["Longest", formatDuration(zone.longest)],
    ]),
    el(
      "div",
      "actions",
      button("Show the longest", "In the timeline (Enter)", () => showLongest(app, zone)),
    ),
    durations?.length && el("section", {}, lengthHistogram(bucketsOf(durations))),
  ];
}

/**
 * @param {App} app
 * @returns {View}
 */
export function zonesView(app) {
  /** @type {Table<Zone>} */
  const table = new Table(
    {
      isSelected: (zone) => zone.name === app.state.zone,
      select: (zone) => app.store.set({ zone: zone.name, selected: 0 }),
      open: (zone) => showLongest(app, zone),
    },
    "Total",
  );
  const caption = el("div", "caption doubt");
  const found = cached((/** @type {Zone[]} */ zones, /** @type {string} */ search) => {
    const pattern = patternOf(search);
    return zones.filter((zone) => pattern.test(zone.name));
  });
  return {
    element: el("div", "stacked", caption, table.element),
    update() {
      const { zones, isExact } = selectedZones(app);
      caption.hidden = isExact;
      fill(caption, "Zones that the timeline has joined into crowds are not counted here.");
      table.show(columnsOf(zones), found(zones, app.state.search));
    },
    onKey: (key) => table.onKey(key),
  };
}
