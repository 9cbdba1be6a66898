// The roofline. The plot is the one that `sonde roofline` saves, with a button over each function.

import { el, withBar } from "../widgets/dom.js";
import { formatDuration } from "../widgets/format.js";

/** @import { App, View } from "../app.js" */
/** @import { RooflinePoint } from "../data/recording.js" */

const TITLES = ["Time", "GFLOP/s", "GB/s", "FLOPs per byte", "Roof", "Reached", "Function"];

/** @param {number | undefined} value */
const figure = (value) => (value ? String(Number(value.toPrecision(3))) : "–");

/** @param {RooflinePoint} point */
function drawRow({ name, time, flops, bytes, intensity, roof, reached }) {
  const cells = [formatDuration(time), figure(flops / time), figure(bytes[roof] / time)];
  return el(
    "tr",
    {},
    ...[...cells, figure(intensity), roof].map((text) => el("td", {}, text)),
    withBar(el("td", {}, `${(100 * reached).toFixed(1)}%`), reached),
    el("td", {}, name),
  );
}

/**
 * @param {App} app
 * @returns {View}
 */
export function rooflineView(app) {
  const { rooflinePlot: plot, report, functions } = app.whole;
  const marks = (plot?.marks ?? []).map(({ function: id, x, y }) => {
    const label = app.analysis.labels.ofFunctions[0][id];
    const mark = el("button", { title: functions.name[id], onclick: () => app.select(label) });
    Object.assign(mark.style, { left: `${100 * x}%`, top: `${100 * y}%` });
    return { label, mark };
  });
  const picture = el("img", {
    src: `data:image/svg+xml,${encodeURIComponent(plot?.svg ?? "")}`,
    alt: "The roofline, whose figures are in the table below",
  });
  const table = el(
    "table",
    {},
    el("tr", {}, ...TITLES.map((title) => el("th", {}, title))),
    ...(report.roofline?.functions ?? []).map(drawRow),
  );
  return {
    element: el(
      "div",
      "prose",
      el("div", "roofline", picture, ...marks.map(({ mark }) => mark)),
      el("section", {}, table),
      el("p", "muted", "Of the whole run. Bytes are those that the roof's level delivered."),
    ),
    update() {
      for (const { label, mark } of marks) mark.ariaPressed = String(label === app.state.selected);
    },
  };
}
