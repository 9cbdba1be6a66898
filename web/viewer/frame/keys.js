// The keyboard. The view in sight gets the first look at a key.

import { byId, definitions, el, fill } from "../widgets/dom.js";
import { activeFilters } from "./status.js";
import { OPTIONS } from "./tabs.js";

/** @import { App } from "../app.js" */
/** @import { Timeline } from "../timeline/timeline.js" */
/** @import { Tabs } from "./tabs.js" */

/** @typedef {[key: string, meaning: string, action: () => void]} Binding */

/** @type {[string, string][]} */
const OTHER_CONTROLS = [
  ["1 to 9", "Choose a view"],
  ["Arrows", "Move; in the call tree, open and close"],
  ["*", "In the call tree, open all below"],
  ["n", "In the source, the next costliest line or instruction"],
  ["Enter, double click", "Zoom to the box, or open the row"],
  ["+ − 0, Ctrl+wheel", "Zoom in, out, and all the way out"],
  ["Drag", "Pan a graph; select a range of the timeline"],
  ["Right drag, wheel on the ruler", "Pan and zoom the timeline"],
  ["Ctrl+click", "Add a thread to those chosen"],
  ["Back", "Undo"],
];

/** @param {App} app */
function nextMetric({ analysis, store }) {
  const { metrics, metric } = analysis;
  if (metrics.length)
    store.set({ metric: metrics[(metrics.indexOf(metric) + 1) % metrics.length].name });
}

/** @param {App} app */
function stepBack(app) {
  const { search, selected, zoom, zone } = app.state;
  const undo = activeFilters(app).at(-1)?.[1];
  if (search) app.store.set({ search: "" });
  else if (zone) app.store.set({ zone: "" });
  else if (selected && !zoom.length && !["callers", "source"].includes(app.state.view))
    app.select(0);
  else if (undo) app.store.set(undo);
}

/**
 * @param {App} app
 * @param {Timeline} timeline
 * @param {HTMLDialogElement} help
 * @returns {Binding[]}
 */
function bindingsOf(app, timeline, help) {
  const options = /** @type {(keyof OPTIONS)[]} */ (Object.keys(OPTIONS));
  /** @type {(option: keyof OPTIONS) => Binding} */
  const toggle = (option) => [OPTIONS[option].key, OPTIONS[option].title, () => app.toggle(option)];
  return [
    ["/", "Search, by text or regular expression", () => byId("search").focus()],
    ["Escape", "Clear the search, the zoom, the selection, then the filters", () => stepBack(app)],
    ["f", "Focus on the selected function", () => app.focus()],
    ["h", "Hide it: its callers get its cost", () => app.leaveOut("hidden")],
    ["d", "Drop the stacks through it", () => app.leaveOut("dropped")],
    ["c", "Its callers and callees", () => app.store.set({ view: "callers" })],
    ["s", "Its source", () => app.store.set({ view: "source" })],
    ...options.map(toggle),
    ["m", "Next metric", () => nextMetric(app)],
    ["z", "Zoom the timeline to the range, or out", () => timeline.zoomToRange()],
    ["[", "The previous frame", () => timeline.stepFrame(-1)],
    ["]", "The next frame", () => timeline.stepFrame(1)],
    ["t", "Light or dark", () => app.toggleTheme()],
    ["?", "These keys", () => help.showModal()],
  ];
}

/**
 * @param {App} app
 * @param {Tabs} tabs
 * @param {Timeline} timeline
 */
export function listenToKeys(app, tabs, timeline) {
  const help = /** @type {HTMLDialogElement} */ (byId("help"));
  const search = byId("search");
  const bindings = bindingsOf(app, timeline, help);
  const meanings = [...OTHER_CONTROLS, ...bindings];
  fill(help, el("h2", {}, "Keys"), definitions(meanings.map(([key, meaning]) => [key, meaning])));
  byId("help-button").onclick = () => help.showModal();
  help.onclick = () => help.close();
  // A clicked button would otherwise keep the focus, and take Enter from the view.
  addEventListener("click", ({ target, detail }) => {
    if (detail && target instanceof HTMLButtonElement) target.blur();
  });

  /** @param {KeyboardEvent} event */
  function handle({ key, target, ctrlKey, metaKey, altKey }) {
    if (ctrlKey || metaKey) return key === "f" && (search.focus(), true);
    if (target === search && ["Enter", "Escape"].includes(key)) search.blur();
    if (altKey || help.open || target instanceof HTMLSelectElement) return false;
    if (target === search && key !== "Escape") return false;
    if (target instanceof HTMLButtonElement && key === "Enter") return false;
    if (tabs.view.onKey?.(key)) return true;
    const tab = tabs.all[Number(key) - 1];
    const action = tab
      ? () => app.store.set({ view: tab.id })
      : bindings.find(([bound]) => bound === key)?.[2];
    action?.();
    return Boolean(action);
  }
  addEventListener("keydown", (event) => handle(event) && event.preventDefault());
}
