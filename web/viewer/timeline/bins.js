// Samples added up by pixel of the timeline.

/** @import { Facts, Metric, Range, Recording } from "../data/recording.js" */

/**
 * @typedef {object} Binning
 * @property {Range} window
 * @property {number} width In bins.
 * @property {number[]} tracks Parents first. Each gets bins, for itself and the tracks below it.
 */

/** A sample shorter than this share of a bin goes whole into the bin where it starts. */
const POINT = 0.05;

/**
 * For each track, the position in `wanted` of itself or else of the nearest track above it, or -1.
 * @param {Recording} recording
 * @param {number[]} wanted
 */
function holdersOf({ tracks }, wanted) {
  const holders = new Int32Array(tracks.length).fill(-1);
  wanted.forEach((track, position) => (holders[track] = position));
  for (let track = 1; track < holders.length; track++)
    if (holders[track] < 0) holders[track] = holders[tracks[track].parent];
  return holders;
}

/**
 * Adds a rise of the graph's height at a position between bins.
 * @param {Float64Array} rises
 * @param {number} at
 * @param {number} rise
 */
function addRise(rises, at, rise) {
  const bin = Math.floor(at);
  rises[bin] += rise * (bin + 1 - at);
  rises[bin + 1] += rise * (at - bin);
}

/**
 * Each sample is spread over the time that it stands for; a snapshot lasts from its time on.
 * @param {Facts} facts
 * @param {Metric} metric
 * @param {Binning} binning
 * @param {Int32Array} holders
 * @param {Uint8Array | undefined} stackCounts
 */
function binByHolder(facts, metric, { window, width, tracks }, holders, stackCounts) {
  const { time, duration, track, stack, count } = facts;
  const weights = facts.weights(metric);
  const stride = width + 2;
  const heights = new Float64Array(tracks.length * stride);
  const rises = new Float64Array(tracks.length * stride);
  const { from } = window;
  const scale = width / (window.until - from);
  const { snapshot } = metric;
  const timePerWeight = metric.unit === "ns" ? 1 : 0;
  for (let i = 0; i < count; i++) {
    if (stackCounts !== undefined && stackCounts[stack[i]] === 0) continue;
    const first = holders[track[i]] * stride;
    const left = (time[i] - from) * scale;
    const length = snapshot ? Infinity : (duration[i] || weights[i] * timePerWeight) * scale;
    if (first < 0 || left >= width) continue;
    if (length < POINT) {
      if (left >= 0) heights[first + (left | 0)] += weights[i];
    } else if (left + length > 0) {
      const rise = snapshot ? weights[i] : weights[i] / length;
      addRise(rises, first + Math.max(left, 0), rise);
      addRise(rises, first + Math.min(left + length, width), -rise);
    }
  }
  return tracks.map((_, holder) => {
    const bins = heights.subarray(holder * stride, holder * stride + width);
    for (let bin = 0, level = 0; bin < width; bin++)
      bins[bin] += level += rises[holder * stride + bin];
    return bins;
  });
}

/**
 * @param {Recording} recording
 * @param {Facts} facts
 * @param {Metric} metric
 * @param {Binning} binning
 * @param {Uint8Array} [stackCounts] By stack: whether its samples count.
 * @returns {Float64Array[]} For each of the tracks, the weight in each bin.
 */
export function binSamples(recording, facts, metric, binning, stackCounts) {
  const holders = holdersOf(recording, binning.tracks);
  const bins = binByHolder(facts, metric, binning, holders, stackCounts);
  for (let i = bins.length; i--;) {
    const track = binning.tracks[i];
    const above = track ? bins[holders[recording.tracks[track].parent]] : undefined;
    above?.forEach((_, bin) => (above[bin] += bins[i][bin]));
  }
  return bins;
}

/**
 * The first position at which `isPast` holds, given that it then holds to the end.
 * @param {number} length
 * @param {(index: number) => boolean} isPast
 */
export function bisect(length, isPast) {
  let low = 0;
  for (let high = length; low < high;) {
    const middle = (low + high) >> 1;
    if (isPast(middle)) high = middle;
    else low = middle + 1;
  }
  return low;
}
