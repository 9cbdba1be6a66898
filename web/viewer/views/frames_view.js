// Each set of frames: their times as a series and as a histogram, and why the slowest were slow.

import { cached } from "../data/cached.js";
import { button, el, fill } from "../widgets/dom.js";
import { formatCount, formatDuration } from "../widgets/format.js";
import { FrameChart } from "./frame_chart.js";
import { lengthHistogram } from "./histogram.js";

/** @import { App, View } from "../app.js" */
/** @import { FrameSet } from "../data/frames.js" */
/** @import { Growth, SlowFrame } from "../data/recording.js" */

/**
 * @param {SlowFrame} frame
 * @param {Growth} growth
 * @param {string} kind
 */
function growthRow(frame, { name, thread, tid, time, typical }, kind) {
  return el(
    "tr",
    {},
    el("td", "grew", formatDuration(time)),
    el("td", "muted", `against ${formatDuration(typical)}`),
    el("td", "muted", kind),
    el("td", { title: name }, tid !== frame.tid && el("i", "muted", `on ${thread}: `), name),
  );
}

/**
 * @param {App} app
 * @param {SlowFrame} frame
 */
function slowFrame(app, frame) {
  const { number, start, duration, zones, functions } = frame;
  const rows = [
    ...zones.map((growth) => growthRow(frame, growth, "zone")),
    ...functions.map((growth) => growthRow(frame, growth, "function")),
  ];
  return el(
    "div",
    "card slow",
    button(`Frame ${number} took ${formatDuration(duration)}`, "Show it in the timeline", () =>
      app.show({ from: start, until: start + duration }),
    ),
    rows.length ? el("table", {}, ...rows) : el("p", "muted", "Nothing in it stands out."),
  );
}

/** @param {FrameSet} set */
function figures({ count, median, p99, longest, slow }) {
  const times = Object.entries({ median, p99, longest }).map(
    ([name, time]) => `${name} ${formatDuration(time)}`,
  );
  return [formatCount(count), ...times, `${formatCount(slow)} slow`].join(" · ");
}

/** @param {App} app */
function panel(app) {
  const [title, lengths, slowest] = [el("h2"), el("div"), el("div")];
  const chart = new FrameChart(app);
  const describe = cached((/** @type {FrameSet} */ set) => {
    fill(title, `${set.name} `, el("span", "muted", figures(set)));
    fill(lengths, el("h3", {}, "Frame times"), lengthHistogram(set.histogram));
    fill(
      slowest,
      el("h3", {}, set.slow ? "What grew in the slowest frames" : "No frame was slow"),
      ...set.slowest.map((frame) => slowFrame(app, frame)),
    );
  });
  return {
    element: el("section", "frames", title, chart.element, el("div", "beside", lengths, slowest)),
    show(/** @type {FrameSet} */ set) {
      describe(set);
      chart.show(set);
    },
  };
}

/**
 * @param {App} app
 * @returns {View}
 */
export function framesView(app) {
  const waiting = el("p", "muted", "No frames have been marked in the last seconds.");
  const element = el("div", "prose", waiting);
  /** @type {ReturnType<typeof panel>[]} */
  const panels = [];
  return {
    element,
    update() {
      const sets = app.whole.frameSets;
      waiting.hidden = sets.length > 0;
      while (panels.length < sets.length)
        element.append(panels[panels.push(panel(app)) - 1].element);
      panels.forEach(({ element: section }, i) => (section.hidden = i >= sets.length));
      sets.forEach((set, i) => panels[i].show(set));
    },
  };
}
