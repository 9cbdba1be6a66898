// The timeline. A drag selects a range, and a lane's name its track; both filter every view.

import { cached } from "../data/cached.js";
import { button, definitions, el, fill, hideTooltip, showTooltip } from "../widgets/dom.js";
import { formatMoment, formatValue } from "../widgets/format.js";
import { Surface, wheelFactor, zoomed } from "../widgets/surface.js";
import { bisect } from "./bins.js";
import { SPAN_HEIGHT, lanesOf } from "./lanes.js";
import { GUTTER, Painter, spanTop } from "./painter.js";
import { describeFrame, describeSpan } from "./tips.js";

/** @import { App } from "../app.js" */
/** @import { Point } from "../widgets/surface.js" */
/** @import { Lane } from "./lanes.js" */

const TICK_SPACING = 90;
/** How near a press must be to an edge of the range to move that edge, in pixels. */
const GRIP = 5;
/** And how near to a box to mean it. */
const REACH = 3;

/**
 * The next of 1, 2, 5, 10, 20 and so on.
 * @param {number} least
 */
function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(Math.max(least, 1)));
  return power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
}

export class Timeline {
  #lanesOf = cached(lanesOf);
  #ruler = el("div", "ruler");

  /** @param {App} app */
  constructor(app) {
    this.app = app;
    this.surface = new Surface(() => this.#draw(), {
      hover: (point, event) => this.#hover(point, event),
      click: (point) => point.x >= GUTTER && this.#click(point),
      doubleClick: (point) => point.x >= GUTTER && this.zoomToRange(),
      drag: (start) => this.#drag(start),
      zoom: (at, factor, shift) => this.#zoom(at, factor, shift),
    });
    this.painter = new Painter(app, this.surface);
    this.element = el("div", "stacked", this.#ruler, this.surface.element);
    this.#watchPanning();
  }

  /** The left button selects, so the others pan. Over the lanes the wheel scrolls. */
  #watchPanning() {
    const { surface } = this;
    this.element.oncontextmenu = (event) => event.preventDefault();
    this.element.onpointermove = ({ buttons, movementX }) => {
      if (buttons > 1 && movementX) this.#zoom(0, 1, -movementX / (surface.width - GUTTER));
    };
    const onWheel = (/** @type {WheelEvent} */ event) => {
      event.preventDefault();
      this.#zoom(event.clientX / surface.width, wheelFactor(event), 0);
    };
    this.#ruler.addEventListener("wheel", onWheel, { passive: false });
  }

  /**
   * Shows the frame before or after the one in the middle of the range, or else of the window.
   * @param {number} step
   */
  stepFrame(step) {
    const { whole, state, window } = this.app;
    const level = whole.frameSets[0]?.level;
    if (!level) return;
    const [from, until] = state.range.length ? state.range : [window.from, window.until];
    const wanted = whole.spans.firstUntil(level, (from + until) / 2) + step;
    const box = Math.max(level.first, Math.min(wanted, level.end - 1));
    this.app.show({ from: whole.spans.time[box], until: whole.spans.endOf(box) });
  }

  get #recording() {
    return this.app.analysis.covering(this.app.window);
  }

  get #lanes() {
    return this.#lanesOf(this.#recording, this.app.analysis.metric);
  }

  /** Whether it would offer nothing to look at or to choose. */
  get isPointless() {
    return !this.app.hasTimeline || this.#lanes.length < (this.app.whole.duration ? 1 : 2);
  }

  #nameLanes = cached((/** @type {Lane[]} */ lanes) => {
    const names = lanes.map((lane) => {
      const name = button(lane.name, lane.name, (event) => this.#choose(lane.track, event));
      Object.assign(name.style, {
        top: `${lane.top}px`,
        paddingLeft: `${12 + 10 * lane.indent}px`,
      });
      name.disabled = lane.track < 0;
      return name;
    });
    this.surface.content.replaceChildren();
    for (const name of names) this.surface.content.append(name);
    return names;
  });

  #markChosen = cached((/** @type {HTMLElement[]} */ names, /** @type {number[]} */ tracks) => {
    this.#lanes.forEach((lane, i) => (names[i].ariaPressed = String(tracks.includes(lane.track))));
  });

  update() {
    this.#markChosen(this.#nameLanes(this.#lanes), this.app.state.tracks);
    const { analysis, palette, state, spans, whole } = this.app;
    this.element.classList.toggle(
      "deep",
      whole.spans.looks.some((look) => look.source),
    );
    this.#drawIfChanged(
      ...[this.#lanes, state.window, analysis.scope, analysis.highlighted, palette],
      ...[spans, state.zone, state.search],
    );
  }

  #drawIfChanged = cached(/** @type {(...inputs: unknown[]) => void} */ (() => this.#draw()));

  #draw() {
    const last = this.#lanes.at(-1);
    const height = last ? last.top + last.height : 0;
    this.element.style.setProperty("--full-height", `${height}px`);
    this.surface.clear(height);
    this.painter.paint(this.#lanes, this.#recording, this.app.window);
    this.#shadeUncounted();
    this.#ruler.hidden = !this.app.whole.duration;
    this.#drawRuler();
  }

  #shadeUncounted() {
    const { context, width, height, offset } = this.surface;
    const { range, tracks } = this.app.analysis.scope;
    const { theme } = this.app.palette;
    const [left, right] = [range.from, range.until].map((time) =>
      Math.max(GUTTER, Math.min(this.painter.xOf(time), width)),
    );
    Object.assign(context, { fillStyle: theme.surface, globalAlpha: 0.7 });
    context.fillRect(GUTTER, 0, left - GUTTER, height);
    context.fillRect(right, 0, width - right, height);
    for (const lane of this.#lanes)
      if (lane.track >= 0 && !tracks[lane.track])
        context.fillRect(left, lane.top - offset, right - left, lane.height);
    Object.assign(context, { fillStyle: theme.accent, globalAlpha: 1 });
    for (const x of [left, right])
      if (x > GUTTER && x < width) context.fillRect(x - 0.5, 0, 1, height);
  }

  #drawRuler() {
    const { from, until } = this.app.window;
    const step = roundStep(
      ((until - from) * TICK_SPACING) / Math.max(this.surface.width - GUTTER, 1),
    );
    const ticks = [];
    for (let time = Math.ceil(from / step) * step; time < until; time += step) {
      const tick = el("span", {}, formatMoment(time, step));
      tick.style.left = `${this.painter.xOf(time)}px`;
      ticks.push(tick);
    }
    const { range, window } = this.app.state;
    const isZoomedIn = window.length > 0 && (!range.length || String(window) === String(range));
    const zoom = button(isZoomedIn ? "Zoom out" : "Zoom to range", "Key: z", () =>
      this.zoomToRange(),
    );
    fill(this.#ruler, range.length + window.length > 0 && zoom, ...ticks);
  }

  /** Or out again, if it shows just the range. */
  zoomToRange() {
    const { range, window } = this.app.state;
    this.app.store.set({ window: String(window) === String(range) ? [] : range });
  }

  /** @type {import("../widgets/surface.js").Gestures["zoom"]} */
  #zoom(at, factor, shift) {
    const { allTime, store, whole } = this.app;
    const { width } = this.surface;
    if (!whole.duration) return;
    const within = Math.max((at * width - GUTTER) / (width - GUTTER), 0);
    const { from, until } = zoomed(this.app.window, allTime, 100, within, factor, shift);
    store.set({
      window: until - from < allTime.until - allTime.from ? [from, until].map(Math.round) : [],
    });
  }

  /**
   * @param {number} track
   * @param {MouseEvent} event
   */
  #choose(track, event) {
    const { tracks } = this.app.state;
    const adds = event.ctrlKey || event.metaKey || event.shiftKey;
    const others = adds ? tracks.filter((other) => other !== track) : [];
    const removes = tracks.includes(track) && (adds || tracks.length === 1);
    this.app.store.set({ tracks: !track ? [] : removes ? others : [...others, track] });
  }

  /** @param {Point} start */
  #drag(start) {
    const { painter, app } = this;
    const { range } = app.state;
    const gripped = range.findIndex((edge) => Math.abs(painter.xOf(edge) - start.x) <= GRIP);
    const anchor = gripped < 0 ? painter.timeAt(start.x) : range[1 - gripped];
    return (/** @type {Point} */ { x }) => {
      const moment = painter.timeAt(x);
      if (app.whole.duration)
        app.selectRange({ from: Math.min(anchor, moment), until: Math.max(anchor, moment) });
    };
  }

  /** @param {Point} point */
  #laneAt({ y }) {
    return this.#lanes.findLast((lane) => lane.top <= y + this.surface.offset);
  }

  /**
   * The box there, if there is one, and the boxes that it is of.
   * @param {Point} point
   */
  #boxAt(point) {
    const lane = this.#laneAt(point);
    if (!lane) return undefined;
    const spans = lane.frames ? this.app.whole.spans : this.app.spans;
    const depth = Math.floor((point.y + this.surface.offset - spanTop(lane, 0)) / SPAN_HEIGHT);
    const level = lane.frames?.level ?? spans.levelsOf(lane.track)[depth];
    if (!level) return undefined;
    // A box right under the pointer goes before a narrow one beside it.
    const box = [0, REACH]
      .map((reach) => [spans.firstUntil(level, this.painter.timeAt(point.x - reach)), reach])
      .find(
        ([i, reach]) => i < level.end && spans.time[i] <= this.painter.timeAt(point.x + reach),
      )?.[0];
    return box === undefined ? undefined : { spans, box };
  }

  /** @param {Point} point */
  #click(point) {
    const { app } = this;
    const found = this.#boxAt(point);
    const [from, until] = app.state.range;
    const moment = this.painter.timeAt(point.x);
    if (found)
      app.selectRange({ from: found.spans.time[found.box], until: found.spans.endOf(found.box) });
    else if (moment < from || moment > until) app.store.set({ range: [] });
  }

  /**
   * @param {Point} point
   * @param {MouseEvent} event
   */
  #hover(point, event) {
    const { whole } = this.app;
    const lane = this.#laneAt(point);
    if (!lane || point.x < GUTTER || !whole.duration) return hideTooltip();
    const found = this.#boxAt(point);
    const step = this.painter.pixel;
    if (found && lane.frames)
      return showTooltip(event, ...describeFrame(whole, lane.frames, found.box));
    if (found) return showTooltip(event, ...describeSpan(found.spans, found.box, step));
    const moment = this.painter.timeAt(point.x);
    const { series } = lane;
    const value = series?.value[bisect(series.time.length, (i) => series.time[i] > moment) - 1];
    showTooltip(
      event,
      el("div", "title", lane.name),
      definitions([
        ["At", formatMoment(moment, step)],
        series && value !== undefined && ["Value", formatValue(value, series.metric)],
      ]),
    );
  }
}
