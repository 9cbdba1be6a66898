// What the tooltip says of a box of the timeline.

import { frameNumber } from "../data/frames.js";
import { MESSAGE } from "../data/spans.js";
import { definitions, el } from "../widgets/dom.js";
import { formatCount, formatDuration, formatMoment } from "../widgets/format.js";

/** @import { FrameSet } from "../data/frames.js" */
/** @import { Recording } from "../data/recording.js" */
/** @import { Spans } from "../data/spans.js" */

/**
 * @param {Spans} spans
 * @param {number} box
 * @param {number} step Of time, from one pixel to the next.
 */
export function describeSpan(spans, box, step) {
  const { name, text, detail, source, isUnfinished } = spans.lookOf(box);
  const count = spans.countOf(box);
  const lasted = formatDuration(spans.duration[box]);
  const value = spans.valueOf(box);
  return [
    el("div", "title", count > 1 ? `${formatCount(count)} × ${name || "various zones"}` : name),
    text && el("div", {}, text),
    el("div", "muted", detail),
    definitions([
      ["At", formatMoment(spans.time[box], step)],
      count > 1 && ["Within", lasted],
      count > 1 && ["Longest", formatDuration(spans.longestIn(box))],
      count === 1 &&
        name !== MESSAGE && [
          "Lasted",
          isUnfinished ? `at least ${lasted}; it never ended` : lasted,
        ],
      value !== undefined && ["Value", value.toLocaleString("en-US")],
      source && ["Source", source],
    ]),
  ];
}

/**
 * @param {Recording} recording
 * @param {FrameSet} set
 * @param {number} box
 */
export function describeFrame(recording, set, box) {
  const { spans } = recording;
  const [count, number] = [spans.countOf(box), frameNumber(recording, set, box)];
  const duration = spans.longestIn(box);
  return [
    el("div", "title", count > 1 ? `Frames ${number - count + 1} to ${number}` : `Frame ${number}`),
    definitions([
      ["At", formatMoment(spans.time[box], set.median / 10)],
      [count > 1 ? "Longest" : "Lasted", formatDuration(duration)],
      ["Median", `${formatDuration(set.median)}, or ${(1e9 / set.median).toFixed(1)} a second`],
    ]),
  ];
}
