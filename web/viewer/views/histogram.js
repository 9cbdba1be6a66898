// A histogram of durations, as a table with bars.

import { el, withBar } from "../widgets/dom.js";
import { formatCount, formatDuration } from "../widgets/format.js";

/** @import { LengthBucket } from "../data/recording.js" */

/** @param {LengthBucket[]} buckets */
export function lengthHistogram(buckets) {
  const peak = buckets.reduce((most, { count }) => Math.max(most, count), 0);
  const rows = buckets.map(({ low, high, count }) =>
    el(
      "tr",
      {},
      el("td", {}, `${formatDuration(low)} to ${formatDuration(high)}`),
      el("td", {}, formatCount(count)),
      withBar(el("td"), Math.max(count / peak, 0.01)),
    ),
  );
  return el("table", "histogram", ...rows);
}

/**
 * Into buckets of 1, 2, 5, 10 and so on.
 * @param {number[]} durations
 */
export function bucketsOf(durations) {
  /** @type {Map<number, LengthBucket>} */
  const buckets = new Map();
  for (const duration of durations) {
    const power = 10 ** Math.floor(Math.log10(Math.max(duration, 1)));
    const [low, high] = duration < 2 * power ? [1, 2] : duration < 5 * power ? [2, 5] : [5, 10];
    const bucket = buckets.get(low * power) ?? { low: low * power, high: high * power, count: 0 };
    buckets.set(bucket.low, bucket);
    bucket.count++;
  }
  return [...buckets.values()].sort((a, b) => a.low - b.low);
}
