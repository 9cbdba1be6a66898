// What the samples weigh in a range of time, on some tracks.

/** @import { Facts, Metric, Range, Recording } from "./recording.js" */

/** @typedef {{metric: Metric, range: Range, tracks: Uint8Array}} Scope */

/** @type {Range} */
export const ALL_TIME = { from: -Infinity, until: Infinity };

/**
 * In whole numbers, so that it comes out as in `sonde report`.
 * @param {number} weight
 * @param {number} part
 * @param {number} whole
 */
function portion(weight, part, whole) {
  return weight && Number((BigInt(weight) * BigInt(part)) / BigInt(whole));
}

/**
 * The part of each fact's weight that is in scope. One with a duration counts by its overlap;
 * a snapshot counts as it stood when the range ended.
 * @param {Facts} facts
 * @param {Scope} scope
 */
export function weightsInScope(facts, { metric, range, tracks }) {
  const { time, duration, track } = facts;
  const weights = facts.weights(metric);
  if (range === ALL_TIME && !tracks.includes(0)) return weights;
  const from = metric.snapshot ? -Infinity : range.from;
  const until = range.until;
  const counted = new Float64Array(facts.count);
  for (let i = 0; i < counted.length; i++) {
    const start = time[i];
    const end = metric.snapshot ? start : start + duration[i];
    if (start >= until || end < from || !tracks[track[i]]) continue;
    counted[i] = weights[i];
    if (end > until) counted[i] = portion(weights[i], until - start, duration[i]);
    if (start < from) counted[i] -= portion(weights[i], from - start, duration[i]);
  }
  return counted;
}

/**
 * @param {Int32Array} keys
 * @param {Float64Array} weights
 * @param {number} keyCount
 */
export function sumByKey(keys, weights, keyCount) {
  const sums = new Float64Array(keyCount);
  for (let i = 0; i < keys.length; i++) sums[keys[i]] += weights[i];
  return sums;
}

/**
 * @param {Recording} recording
 * @param {Scope} scope
 */
export function stackWeights({ samples, stacks }, scope) {
  const sums = sumByKey(samples.stack, weightsInScope(samples, scope), stacks.caller.length);
  return scope.metric.onlyGains ? sums.map((weight) => Math.max(weight, 0)) : sums;
}

/** @param {Float64Array} values */
export function sum(values) {
  let total = 0;
  for (let i = 0; i < values.length; i++) total += values[i];
  return total;
}
