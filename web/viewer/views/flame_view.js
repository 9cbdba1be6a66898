// The flame graph of the whole selection.

import { FlameGraph } from "./flame_graph.js";

/** @import { App, View } from "../app.js" */

/**
 * @param {App} app
 * @returns {View}
 */
export function flameView(app) {
  const graph = new FlameGraph(app, {
    select: (branch) => app.select(branch.label),
    open: (branch) => app.store.set({ zoom: branch.path() }),
  });
  return {
    element: graph.element,
    update: () => graph.show(app.analysis.root, app.state.zoom, app.state.upward),
    onKey: (key) => graph.onKey(key),
  };
}
