// The side panel: the selected function with its callers and callees, or else the hottest ones.

import { selectedZones } from "../data/zones.js";
import { changeText, costText, describe, nameCell } from "../views/cells.js";
import { describeZone } from "../views/zones_view.js";
import { button, byId, el, fill, withBar } from "../widgets/dom.js";
import { formatChange, formatExact, formatShare } from "../widgets/format.js";

/** @import { App } from "../app.js" */
/** @import { Neighbour } from "../data/costs.js" */

const MOST_NEIGHBOURS = 12;
const MOST_HOT = 30;

/**
 * @param {App} app
 * @param {string} title
 * @param {Neighbour[]} all
 * @param {number} most
 * @param {(cost: number) => string} [spell]
 */
function list(app, title, all, most, spell = (cost) => formatShare(cost, app.analysis.total)) {
  const items = all.slice(0, most).map(({ label, cost }) => {
    const figure = el("span", { title: formatExact(cost, app.analysis.metric) }, spell(cost));
    const item = el("button", { onclick: () => app.select(label) }, figure, nameCell(app, label));
    return withBar(item, cost / app.analysis.total);
  });
  const rest = all.length > most && el("p", "muted", `and ${all.length - most} more`);
  return (
    items.length > 0 && el("section", { ariaLabel: title }, el("h3", {}, title), ...items, rest)
  );
}

/**
 * The real changes: of functions' own costs, and then of those that changed only in their callees.
 * @param {App} app
 * @param {(label: number) => boolean} isListed
 */
function changes(app, isListed) {
  const { analysis } = app;
  const { ranking, metric, byLabel, byLabelBefore } = analysis;
  const spell = (/** @type {number} */ cost) => formatChange(cost, metric);
  const inSelf = ranking.filter(
    ({ label }) => isListed(label) && analysis.verdictOf(label)?.cost !== "total",
  );
  const inTotal = Array.from(byLabel.total, (total, label) => ({
    label,
    cost: total - (byLabelBefore?.total[label] ?? 0),
    verdict: analysis.verdictOf(label),
  }))
    .filter(({ label, verdict }) => label && isListed(label) && verdict?.cost === "total")
    .filter(({ verdict }) => !verdict?.isNoise)
    .sort((a, b) => (a.verdict?.rank ?? 0) - (b.verdict?.rank ?? 0));
  return [
    list(app, "Changes in self", inSelf, MOST_HOT, spell),
    list(app, "Changes in total", inTotal, MOST_HOT, spell),
  ];
}

/** @param {App} app */
function overview(app) {
  const { ranking, matches, baseline } = app.analysis;
  const listed = matches ? ranking.filter(({ label }) => matches[label]) : ranking;
  if (baseline) return changes(app, (label) => !matches || Boolean(matches[label]));
  return [list(app, matches ? "Matches, by self" : "Hottest, by self", listed, MOST_HOT)];
}

/**
 * @param {App} app
 * @param {number} label
 */
function actions(app, label) {
  const { store, state, analysis } = app;
  const filters = [
    button(
      state.focus === label ? "Unfocus" : "Focus",
      "Only stacks through it, starting there (f)",
      () => app.focus(),
    ),
    button("Hide", "Give its cost to its callers (h)", () => app.leaveOut("hidden")),
    button("Drop", "Leave out the stacks through it (d)", () => app.leaveOut("dropped")),
  ];
  return el(
    "div",
    "actions",
    ...(app.canFilterStacks ? filters : []),
    button("Callers", "Every way to it and from it (c)", () => store.set({ view: "callers" })),
    !analysis.baseline &&
      app.hasCode &&
      button("Source", "Its lines (s)", () => store.set({ view: "source" })),
  );
}

/**
 * @param {App} app
 * @param {number} label
 */
function selection(app, label) {
  const { byLabel, byLabelBefore } = app.analysis;
  const { callers, callees } = app.analysis.neighbours(label);
  const text = (/** @type {"self" | "total"} */ kind) =>
    byLabelBefore
      ? changeText(app, byLabelBefore[kind][label], byLabel[kind][label])
      : costText(app, byLabel[kind][label]);
  const verdict = app.analysis.verdictOf(label);
  return [
    Object.assign(
      button("×", "Deselect (Escape)", () => app.select(0)),
      { className: "close" },
    ),
    ...describe(app, label, [
      ["Self", text("self")],
      ["Total", text("total")],
      verdict && ["Verdict", verdict.text],
    ]),
    actions(app, label),
    list(app, "Called by", callers, MOST_NEIGHBOURS),
    list(app, "Calls", callees, MOST_NEIGHBOURS),
  ];
}

/** @param {App} app */
export function updateDetails(app) {
  const { selected, zone: name } = app.state;
  const zone = name && selectedZones(app).zones.find((other) => other.name === name);
  byId("details").hidden = !app.analysis.metrics.length && !zone;
  if (zone) fill(byId("details"), ...describeZone(app, zone));
  else fill(byId("details"), ...(selected ? selection(app, selected) : overview(app)));
}
