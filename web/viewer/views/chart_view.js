// The flame chart: one thread's stacks in the order of time.

import { cached } from "../data/cached.js";
import { sumByKey } from "../data/weights.js";
import { el, fill, hideTooltip, showTooltip } from "../widgets/dom.js";
import { formatDuration, formatMoment } from "../widgets/format.js";
import { ROW_HEIGHT, Surface, zoomed } from "../widgets/surface.js";
import { describe } from "./cells.js";

/** @import { App } from "../app.js" */
/** @import { Range, Recording } from "../data/recording.js" */
/** @import { Tree } from "../data/tree.js" */
/** @import { Scope } from "../data/weights.js" */
/** @import { Point } from "../widgets/surface.js" */

/**
 * @typedef {{track: number, from: number[], until: number[], stack: number[]}} Course
 * @typedef {{label: number, left: number, right: number, y: number}} Call
 */

/** A sample is drawn up to the next one if that comes within this many usual intervals. */
const BRIDGED_GAP = 2.5;
/** Narrower gaps are closed too, or a thread that shares its CPU would be drawn in shreds. */
const BRIDGED_PIXELS = 24;

/**
 * What the costliest of the chosen tracks ran, and when.
 * @param {Recording} recording
 * @param {Scope["metric"]} metric
 * @param {number[]} tracks
 * @returns {Course}
 */
function courseOf(recording, metric, tracks) {
  const { samples } = recording;
  const { time, duration } = samples;
  const weights = samples.weights(metric);
  const mask = recording.trackMask(tracks);
  const costs = sumByKey(samples.track, weights, mask.length).map((cost, i) =>
    mask[i] ? cost : -1,
  );
  const track = costs.indexOf(costs.reduce((a, b) => Math.max(a, b)));
  const rows = [];
  for (let i = 0; i < samples.count; i++)
    if (samples.track[i] === track && weights[i]) rows.push(i);
  rows.sort((a, b) => time[a] - time[b]);
  const from = rows.map((row) => time[row]);
  const gaps = Float64Array.from(from.slice(1, 1000), (start, i) => start - from[i]).sort();
  const usual = gaps[gaps.length >> 1] || recording.duration / 100;
  const until = rows.map((row, i) => {
    if (duration[row]) return from[i] + duration[row];
    return from[i + 1] - from[i] < BRIDGED_GAP * usual ? from[i + 1] : from[i] + usual;
  });
  return { track, from, until, stack: rows.map((row) => samples.stack[row]) };
}

/**
 * The node that ran at each pixel; 0 for none.
 * @param {Course} course
 * @param {Int32Array} nodeOf
 * @param {Range} range
 * @param {number} width
 */
function nodesByPixel({ from, until, stack }, nodeOf, range, width) {
  const nodes = new Int32Array(width + 1);
  const pixel = (range.until - range.from) / width;
  for (let x = 0, i = 0; x < width; x++) {
    const moment = range.from + (x + 0.5) * pixel;
    while (from[i + 1] <= moment) i++;
    const end = from[i + 1] - until[i] < BRIDGED_PIXELS * pixel ? from[i + 1] : until[i];
    if (from[i] <= moment && moment < end) nodes[x] = Math.max(nodeOf[stack[i]], 0);
  }
  return nodes;
}

/**
 * Reports each call when it ends, with the pixels that it covered.
 * @param {Tree} tree
 * @param {Int32Array} nodes
 * @param {(node: number, left: number, right: number) => void} report
 */
function forEachCall({ parent, end, depth }, nodes, report) {
  /** @type {number[]} */
  const began = [];
  let running = 0;
  nodes.forEach((node, x) => {
    for (; node < running || node >= end[running]; running = parent[running])
      report(running, began[depth[running]], x);
    for (let level = depth[running] + 1; level <= depth[node]; level++) began[level] = x;
    running = node;
  });
}

export class ChartView {
  /** @type {Call[]} */
  #calls = [];
  #course = cached(courseOf);
  #caption = el("div", "caption");

  /** @param {App} app */
  constructor(app) {
    this.app = app;
    this.surface = new Surface(() => this.update(), {
      hover: (point, event) => this.#hover(point, event),
      click: (point) => app.select(this.#callAt(point)?.label ?? 0),
      doubleClick: (point) => this.#open(this.#callAt(point)),
      drag: (start) => this.#drag(start),
      zoom: (...gesture) => app.selectRange(zoomed(this.#range, app.allTime, 1000, ...gesture)),
    });
    this.element = el("div", "stacked", this.#caption, this.surface.element);
  }

  get #range() {
    const { range } = this.app.analysis;
    return Number.isFinite(range.from) ? range : this.app.allTime;
  }

  /** @param {number} x */
  #momentAt(x) {
    const { from, until } = this.#range;
    return from + (x / this.surface.width) * (until - from);
  }

  update() {
    const { analysis, state } = this.app;
    const { recording, metric, exact } = analysis;
    const course = this.#course(recording, metric, state.tracks);
    const width = recording.slice ? 0 : this.surface.scroller.clientWidth;
    const nodes = nodesByPixel(course, exact.tree.nodeOf[0], this.#range, width);
    this.surface.clear(
      ROW_HEIGHT * nodes.reduce((most, n) => Math.max(most, exact.tree.depth[n]), 0),
    );
    this.#draw(exact.tree, nodes);
    const { from, until } = this.#range;
    const [start, end] = [from, until].map((ns) => formatMoment(ns, (until - from) / 100));
    const caption = recording.slice
      ? "There are too many samples to keep their order. Under sonde view, select a shorter range."
      : `${recording.trackName(course.track)}, from ${start} to ${end}`;
    fill(this.#caption, caption);
  }

  /**
   * @param {Tree} tree
   * @param {Int32Array} nodes
   */
  #draw(tree, nodes) {
    const { palette, labels, state } = this.app;
    const { matches } = this.app.analysis;
    const { offset, height } = this.surface;
    this.#calls = [];
    forEachCall(tree, nodes, (node, left, right) => {
      const label = tree.label[node];
      const call = { label, left, right, y: (tree.depth[node] - 1) * ROW_HEIGHT - offset };
      if (call.y <= -ROW_HEIGHT || call.y >= height) return;
      const colours = palette.ofBox(palette.ofLabel(labels[label]), matches?.[label]);
      this.surface.box(call, colours, labels[label].name);
      if (label === state.selected) this.surface.outline(call, palette.theme.text, 1);
      this.#calls.push(call);
    });
  }

  /** @param {Point} point */
  #callAt({ x, y }) {
    return this.#calls.find(
      (call) => y >= call.y && y < call.y + ROW_HEIGHT && x >= call.left && x < call.right,
    );
  }

  /**
   * @param {Point} point
   * @param {MouseEvent} event
   */
  #hover(point, event) {
    const call = this.#callAt(point);
    if (!call) return hideTooltip();
    const length = this.#momentAt(call.right) - this.#momentAt(call.left);
    showTooltip(
      event,
      ...describe(this.app, call.label, [["Seen for about", formatDuration(length)]]),
    );
  }

  /** @param {Call | undefined} call */
  #open(call) {
    hideTooltip();
    this.app.selectRange(
      call
        ? { from: this.#momentAt(call.left), until: this.#momentAt(call.right) }
        : this.app.allTime,
    );
  }

  /** @param {Point} last */
  #drag(last) {
    return (/** @type {Point} */ point) => {
      this.surface.scroller.scrollTop += last.y - point.y;
      const shift = (last.x - point.x) / this.surface.width;
      this.app.selectRange(zoomed(this.#range, this.app.allTime, 1000, 0, 1, shift));
      last = point;
    };
  }
}
