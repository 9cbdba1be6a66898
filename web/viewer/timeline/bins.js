// Samples added up by pixel of the timeline.

/** @import { Facts, Metric, Range, Recording } from "../data/recording.js" */

/**
 * @typedef {object} Binning
 * @property {Range} window
 * @property {number} width In bins.
 * @property {number[]} tracks Each gets bins, for itself and the tracks below it.
 */

/**
 * For each track, the positions in `wanted` of itself and of the tracks above it.
 * @param {Recording} recording
 * @param {number[]} wanted
 */
function holdersOf({ tracks }, wanted) {
  /** @type {number[][]} */
  const holders = [];
  tracks.forEach(({ parent }, track) => {
    const above = track ? holders[parent] : [];
    holders.push(wanted.includes(track) ? [...above, wanted.indexOf(track)] : above);
  });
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
 * @param {Recording} recording
 * @param {Facts} facts
 * @param {Metric} metric
 * @param {Binning} binning
 * @param {Uint8Array} [stackCounts] By stack: whether its samples count.
 * @returns {Float64Array[]} For each of the tracks, the weight in each bin.
 */
export function binSamples(recording, facts, metric, { window, width, tracks }, stackCounts) {
  const { time, duration, track, stack } = facts;
  const weights = facts.weights(metric);
  const holders = holdersOf(recording, tracks);
  const bins = tracks.map(() => new Float64Array(width + 2));
  const scale = width / (window.until - window.from);
  const weighsTime = metric.unit === "ns";
  for (let i = 0; i < facts.count; i++) {
    if (!weights[i] || (stackCounts && !stackCounts[stack[i]])) continue;
    const left = (time[i] - window.from) * scale;
    const length = Math.max((duration[i] || (weighsTime ? weights[i] : 0)) * scale, 1);
    const right = metric.snapshot ? Infinity : left + length;
    if (left >= width || right <= 0) continue;
    const rise = metric.snapshot ? weights[i] : weights[i] / length;
    for (const holder of holders[track[i]]) {
      addRise(bins[holder], Math.max(left, 0), rise);
      addRise(bins[holder], Math.min(right, width), -rise);
    }
  }
  for (const rises of bins)
    for (let bin = 1; bin < rises.length; bin++) rises[bin] += rises[bin - 1];
  return bins.map((heights) => heights.subarray(0, width));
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
