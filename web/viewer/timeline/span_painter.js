// Draws spans and frames. The work follows the pixels, not the number of boxes.

import { frameNumber, isSlow } from "../data/frames.js";
import { patternOf } from "../data/labels.js";
import { cached } from "../data/cached.js";
import { MESSAGE } from "../data/spans.js";
import { formatCount, formatDuration } from "../widgets/format.js";
import { FRAMES_HEIGHT } from "./lanes.js";

/** @import { FrameSet } from "../data/frames.js" */
/** @import { Level, Look, Spans } from "../data/spans.js" */
/** @import { Painter } from "./painter.js" */

/** Boxes narrower than this, in pixels, are drawn together with their like. */
const NARROW = 3;
const ROOM_FOR_A_LABEL = 120;
const ROOM_FOR_A_BOUNDARY = 40;
/** A frame of this many times the median fills its lane. */
const TALLEST_FRAME = 3;

export class SpanPainter {
  /** @param {Painter} painter */
  constructor(painter) {
    this.painter = painter;
    this.app = painter.app;
  }

  #pattern = cached(patternOf);

  /**
   * A chosen zone, or else a search, fades the others.
   * @param {Look} look
   * @returns {[string, string]}
   */
  #coloursOf({ name, colour }) {
    const { palette, state } = this.app;
    const { faded, ink, muted, waiting, text } = palette.theme;
    const isWanted = state.zone ? name === state.zone : this.#pattern(state.search).test(name);
    if (!isWanted) return [faded, muted];
    if (!name) return [waiting, text];
    return [colour ? palette.ofRgb(colour) : palette.ofName(name), ink];
  }

  /**
   * The last box that is drawn as one with `first`, and whether they all have its name.
   * @param {Spans} spans
   * @param {Level} level
   * @param {number} first
   * @param {number} pixel In ns.
   * @returns {[number, boolean]}
   */
  #runFrom(spans, level, first, pixel) {
    const { name } = spans.lookOf(first);
    const isSmall = (/** @type {number} */ box) =>
      spans.duration[box] < NARROW * pixel || spans.countOf(box) > 1;
    if (!isSmall(first) || name === MESSAGE) return [first, true];
    const { zone } = this.app.state;
    let [last, isUniform] = [first, true];
    while (last + 1 < level.end && spans.time[last + 1] < this.painter.window.until) {
      const end = spans.endOf(last);
      // Whatever else ends within this pixel cannot be told from it.
      const next = Math.max(spans.firstUntil(level, end + pixel, last + 1) - 1, last + 1);
      const nextName = spans.lookOf(next).name;
      if (spans.time[last + 1] - end > pixel || !isSmall(next) || nextName === MESSAGE) break;
      if (zone && (nextName === zone) !== (name === zone)) break;
      isUniform &&= nextName === name && spans.lookOf(last + 1).name === name;
      last = next;
    }
    return [last, isUniform];
  }

  /**
   * @param {Spans} spans
   * @param {Level} level
   * @param {number} y
   */
  paintLevel(spans, level, y) {
    const { painter } = this;
    const { window, surface, pixel } = painter;
    let box = spans.firstUntil(level, window.from);
    while (box < level.end && spans.time[box] < window.until) {
      const [last, isUniform] = this.#runFrom(spans, level, box, pixel);
      const look = spans.lookOf(box);
      const left = painter.visibleXOf(spans.time[box]);
      const right = Math.max(painter.xOf(spans.endOf(last)), left + 1);
      const count = spans.countOf(box, last);
      const colours = this.#coloursOf(isUniform ? look : { ...look, name: "" });
      if (look.name === MESSAGE) {
        this.#paintMessage(left, y, look);
        box = spans.firstUntil(level, spans.time[box] + pixel, box + 1);
        continue;
      }
      if (count > 1) this.#paintCrowd({ left, right, y }, colours, count);
      else surface.box({ left, right, y }, colours, this.#labelOf(look, right - left));
      box = last + 1;
    }
  }

  /**
   * @param {Look} look
   * @param {number} width
   */
  #labelOf({ name, text, isUnfinished }, width) {
    const more = isUnfinished ? "unfinished" : text;
    return more && width > 8 * (name.length + more.length) ? `${name} · ${more}` : name;
  }

  /**
   * It is lower than a span, so that it is not taken for one.
   * @param {{left: number, right: number, y: number}} box
   * @param {[string, string]} colours
   * @param {number} count
   */
  #paintCrowd({ left, right, y }, [colour, textColour], count) {
    const { context, width } = this.painter.surface;
    const shown = Math.min(right, width) - left;
    context.fillStyle = colour;
    context.fillRect(left, y + 3, shown, 12);
    if (shown < ROOM_FOR_A_LABEL) return;
    context.fillStyle = textColour;
    context.fillText(`${formatCount(count)} zones`, left + 4, y + 9.5);
  }

  /**
   * @param {number} x
   * @param {number} y
   * @param {Look} look
   */
  #paintMessage(x, y, { colour }) {
    const { context } = this.painter.surface;
    const { palette } = this.app;
    context.fillStyle = colour ? palette.ofRgb(colour) : palette.theme.accent;
    context.beginPath();
    context.moveTo(x, y + 2);
    context.lineTo(x + 5, y + 13);
    context.lineTo(x - 5, y + 13);
    context.fill();
  }

  /**
   * Calls back for each frame in sight, or for the longest of those that share a pixel.
   * @param {FrameSet} set
   * @param {(box: number, left: number, right: number) => void} paint
   */
  #eachFrame({ level }, paint) {
    const { spans } = this.app.whole;
    const { painter } = this;
    let box = spans.firstUntil(level, painter.window.from);
    while (box < level.end && spans.time[box] < painter.window.until) {
      const end = Math.max(spans.firstUntil(level, spans.time[box] + painter.pixel, box), box + 1);
      const [left, right] = [
        painter.visibleXOf(spans.time[box]),
        painter.xOf(spans.endOf(end - 1)),
      ];
      let longest = box;
      for (; box < end; box++) if (spans.longestIn(box) > spans.longestIn(longest)) longest = box;
      paint(longest, left, Math.max(Math.min(right, painter.surface.width), left + 1));
    }
  }

  /**
   * @param {FrameSet} set
   * @param {number} top
   */
  paintFrames(set, top) {
    const { whole, palette } = this.app;
    const { context } = this.painter.surface;
    this.#eachFrame(set, (box, left, right) => {
      const duration = whole.spans.longestIn(box);
      const share = Math.min(duration / (TALLEST_FRAME * set.median), 1);
      const height = Math.max(share * (FRAMES_HEIGHT - 4), 1);
      const width = right - left;
      context.fillStyle = isSlow(set, duration) ? palette.theme.slow : palette.theme.series;
      context.fillRect(
        left,
        top + FRAMES_HEIGHT - 1 - height,
        width - Number(width > NARROW),
        height,
      );
      if (width < ROOM_FOR_A_LABEL) return;
      context.fillStyle = palette.theme.text;
      const label = `Frame ${frameNumber(whole, set, box)} · ${formatDuration(duration)}`;
      context.fillText(label, left + 4, top + 11, width - 8);
    });
  }

  /**
   * Lines through all the lanes, where the frames end.
   * @param {FrameSet} set
   */
  paintBoundaries(set) {
    const { context, offset, height, width } = this.painter.surface;
    if (set.median < ROOM_FOR_A_BOUNDARY * this.painter.pixel) return;
    context.fillStyle = this.app.palette.theme.line;
    this.#eachFrame(set, (box, left, right) => {
      if (right < width) context.fillRect(right - 1, offset, 1, height);
    });
  }
}
