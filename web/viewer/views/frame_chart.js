// A bar for each frame of a set, as tall as the frame was long. A click shows it in the timeline.

import { isSlow } from "../data/frames.js";
import { describeFrame } from "../timeline/tips.js";
import { hideTooltip, showTooltip } from "../widgets/dom.js";
import { Surface } from "../widgets/surface.js";

/** @import { App } from "../app.js" */
/** @import { FrameSet } from "../data/frames.js" */

const HEIGHT = 96;
const WIDEST_BAR = 12;
const LABEL_WIDTH = 56;
/** Longer frames are cut off, so that the usual ones can still be told apart. */
const MOST_MEDIANS = 8;

export class FrameChart {
  /** @type {FrameSet | undefined} */
  #set;
  /** @type {number[]} For each bar, the longest of its frames. */
  #bars = [];
  #barWidth = 1;

  /** @param {App} app */
  constructor(app) {
    this.app = app;
    this.surface = new Surface(() => this.#draw(), {
      hover: ({ x }, event) => {
        const box = this.#frameAt(x);
        if (box === undefined || !this.#set) hideTooltip();
        else showTooltip(event, ...describeFrame(app.whole, this.#set, box));
      },
      click: ({ x }) => this.#choose(x),
      doubleClick() {},
      drag:
        () =>
        ({ x }) =>
          this.#choose(x),
      zoom() {},
    });
    this.element = this.surface.element;
    this.element.classList.add("frame-chart");
  }

  /** @param {FrameSet} set */
  show(set) {
    this.#set = set;
    this.#draw();
  }

  /**
   * @param {number} x
   * @returns {number | undefined}
   */
  #frameAt(x) {
    return this.#bars[Math.floor(x / this.#barWidth)];
  }

  /** @param {number} x */
  #choose(x) {
    const box = this.#frameAt(x);
    const { spans } = this.app.whole;
    if (box !== undefined) this.app.show({ from: spans.time[box], until: spans.endOf(box) });
  }

  /** @param {FrameSet} set */
  #layOut({ level: { first, end } }) {
    const { spans } = this.app.whole;
    const room = this.surface.width - LABEL_WIDTH;
    const count = Math.max(Math.min(end - first, Math.floor(room / 2)), 1);
    this.#barWidth = Math.min(room / count, WIDEST_BAR);
    this.#bars = [];
    for (let box = first; box < end; box++) {
      const bar = Math.floor(((box - first) * count) / (end - first));
      if (spans.longestIn(box) >= spans.longestIn(this.#bars[bar] ?? box)) this.#bars[bar] = box;
    }
  }

  #draw() {
    const set = this.#set;
    const { surface, app } = this;
    surface.clear(HEIGHT);
    if (!set) return;
    this.#layOut(set);
    const { context } = surface;
    const { spans } = app.whole;
    const { theme } = app.palette;
    const top = Math.min(Math.max(set.longest, 2 * set.median), MOST_MEDIANS * set.median);
    const heightOf = (/** @type {number} */ time) => Math.min(time / top, 1) * HEIGHT;
    const [from, until] = app.state.range;
    const width = this.#barWidth - Number(this.#barWidth > 3);
    this.#bars.forEach((box, bar) => {
      const duration = spans.longestIn(box);
      const isChosen = spans.time[box] < until && spans.endOf(box) > from;
      context.fillStyle = theme[isChosen ? "marked" : isSlow(set, duration) ? "slow" : "series"];
      context.fillRect(bar * this.#barWidth, HEIGHT - heightOf(duration), width, HEIGHT);
    });
    const y = Math.round(HEIGHT - heightOf(set.median));
    context.fillStyle = theme.muted;
    context.fillRect(0, y, surface.width - LABEL_WIDTH, 1);
    context.fillText("median", surface.width - LABEL_WIDTH + 6, y);
  }
}
