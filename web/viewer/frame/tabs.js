// The views, and the options of the one in sight. A new view is a row of this table.

import { MESSAGE } from "../data/spans.js";
import { callersView } from "../views/callers_view.js";
import { ChartView } from "../views/chart_view.js";
import { faultsView } from "../views/faults_view.js";
import { flameView } from "../views/flame_view.js";
import { framesView } from "../views/frames_view.js";
import { functionsView } from "../views/functions_view.js";
import { histogramsView } from "../views/histograms_view.js";
import { messagesView } from "../views/messages_view.js";
import { rooflineView } from "../views/roofline_view.js";
import { SourceView } from "../views/source_view.js";
import { summaryView } from "../views/summary_view.js";
import { TreeView } from "../views/tree_view.js";
import { zonesView } from "../views/zones_view.js";
import { button, byId, el, fill } from "../widgets/dom.js";

/** @import { App, View } from "../app.js" */

export const OPTIONS = {
  inverted: { title: "Inverted", key: "i", help: "Start from the innermost functions" },
  byModule: { title: "By module", key: "b", help: "Modules in place of functions" },
  folded: { title: "Fold recursion", key: "r", help: "Each function once on a path" },
  upward: { title: "Upward", key: "u", help: "Flames in place of icicles" },
};

/**
 * @typedef {object} Tab
 * @property {string} id
 * @property {string} title
 * @property {(app: App) => View} create
 * @property {(app: App) => unknown} applies
 * @property {(keyof OPTIONS)[]} [options]
 * @property {boolean} [needsFunction]
 * @property {boolean} [canFollow] It keeps up with a recording that grows.
 */

const hasCosts = (/** @type {App} */ app) => app.analysis.metrics.length;
const hasStacks = (/** @type {App} */ app) => hasCosts(app) && !app.whole.arcs.count;

/** @type {Tab[]} */
const TABS = [
  { id: "summary", title: "Summary", create: summaryView, applies: () => true },
  {
    id: "flame",
    title: "Flame graph",
    create: flameView,
    applies: hasStacks,
    options: ["inverted", "byModule", "folded", "upward"],
  },
  {
    id: "chart",
    title: "Flame chart",
    create: (app) => new ChartView(app),
    applies: (app) => hasStacks(app) && app.hasTimeline && app.whole.duration,
    options: ["byModule"],
  },
  {
    id: "functions",
    title: "Functions",
    create: functionsView,
    applies: hasCosts,
    options: ["byModule"],
  },
  {
    id: "tree",
    title: "Call tree",
    create: (app) => new TreeView(app),
    applies: hasStacks,
    options: ["inverted", "byModule", "folded"],
  },
  {
    id: "callers",
    title: "Callers",
    create: callersView,
    applies: hasCosts,
    options: ["byModule", "folded"],
    needsFunction: true,
  },
  {
    id: "source",
    title: "Source",
    create: (app) => new SourceView(app),
    applies: (app) => hasCosts(app) && !app.analysis.baseline && app.hasCode,
    needsFunction: true,
  },
  {
    id: "roofline",
    title: "Roofline",
    create: rooflineView,
    applies: (app) => app.whole.rooflinePlot && !app.analysis.baseline,
  },
  {
    id: "frames",
    title: "Frames",
    create: framesView,
    applies: (app) => app.hasTimeline && app.whole.frameSets.length,
    canFollow: true,
  },
  {
    id: "zones",
    title: "Zones",
    create: zonesView,
    applies: (app) => app.hasTimeline && app.whole.report.zones,
    canFollow: true,
  },
  {
    id: "messages",
    title: "Messages",
    create: messagesView,
    applies: (app) => app.hasTimeline && app.whole.spans.looks.some(({ name }) => name === MESSAGE),
    canFollow: true,
  },
  {
    id: "histograms",
    title: "Histograms",
    create: histogramsView,
    applies: (app) => app.whole.histograms.length,
  },
  { id: "errors", title: "Errors", create: faultsView, applies: (app) => app.whole.faults.length },
];

/** The page opens on the first of these that applies. */
const OPENING = [
  "errors",
  "roofline",
  "frames",
  "flame",
  "functions",
  "histograms",
  "zones",
  "summary",
];

export class Tabs {
  /** @type {Map<Tab, View>} */
  #views = new Map();

  /** @param {App} app */
  constructor(app) {
    this.app = app;
    this.all = TABS.filter((tab) =>
      app.whole.live?.isFollowing ? tab.canFollow : tab.applies(app),
    );
    this.buttons = this.all.map(({ id, title }, i) => {
      const open = button(title, `Key: ${i + 1}`, () => app.store.set({ view: id }));
      return Object.assign(open, { role: "tab" });
    });
    fill(byId("tabs"), ...this.buttons);
  }

  get #current() {
    const named = (/** @type {string} */ id) => this.all.filter((tab) => tab.id === id);
    return [this.app.state.view, ...OPENING].flatMap(named)[0];
  }

  get view() {
    const tab = this.#current;
    const view = this.#views.get(tab) ?? tab.create(this.app);
    if (!this.#views.has(tab)) byId("view").append(view.element);
    this.#views.set(tab, view);
    return view;
  }

  update() {
    const { app, view } = this;
    const current = this.#current;
    if (current.needsFunction && !app.state.selected && app.analysis.hottest)
      return app.select(app.analysis.hottest);
    this.all.forEach((tab, i) => (this.buttons[i].ariaSelected = String(tab === current)));
    for (const { element } of this.#views.values()) element.hidden = element !== view.element;
    const boxes = (current.options ?? []).map((option) => {
      const { title, key, help } = OPTIONS[option];
      const box = el("input", {
        type: "checkbox",
        checked: app.state[option],
        onchange: () => app.toggle(option),
      });
      return el("label", { title: `${help} (${key})` }, box, title);
    });
    fill(byId("options"), ...boxes);
    view.update();
  }
}
