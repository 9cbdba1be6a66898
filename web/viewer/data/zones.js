// Sums of the spans in a range of time and on some tracks, as `sonde report` would give them.

/** @import { App } from "../app.js" */
/** @import { Recording, Zone } from "./recording.js" */
/** @import { Spans } from "./spans.js" */
/** @import { Scope } from "./weights.js" */

/**
 * @typedef {Zone & {durations: number[], coveredUntil: number}} Sum
 * @typedef {{zones: Zone[], isExact: boolean, durations: Map<string, number[]>}} ZoneSums
 */

/**
 * The boxes of a track that touch the range, with the outer before those within them.
 * @param {Spans} spans
 * @param {number} track
 * @param {Scope["range"]} range
 */
function boxesWithin(spans, track, { from, until }) {
  const boxes = [];
  for (const level of spans.levelsOf(track))
    for (let box = spans.firstUntil(level, from); box < level.end && spans.time[box] < until; box++)
      if (spans.time[box] >= from || spans.endOf(box) > from) boxes.push(box);
  return boxes.sort((a, b) => spans.time[a] - spans.time[b] || a - b);
}

/**
 * A span within another of its name adds nothing to the total.
 * @param {Map<string, Sum>} sums
 * @param {Spans} spans
 * @param {number[]} boxes
 * @param {Scope["range"]} range
 */
function addTrack(sums, spans, boxes, { from, until }) {
  /** @type {{sum: Sum, end: number}[]} */
  const open = [];
  for (const sum of sums.values()) sum.coveredUntil = -Infinity;
  for (const box of boxes) {
    const { name, source, isUnfinished } = spans.lookOf(box);
    const [start, end] = [Math.max(spans.time[box], from), Math.min(spans.endOf(box), until)];
    const sum = sums.get(name) ?? {
      ...{ name, source, count: 0, total: 0, self: 0, unfinished: 0, coveredUntil: -Infinity },
      ...{ median: 0, p99: 0, longest: 0, longest_start: 0, durations: [] },
    };
    sums.set(name, sum);
    sum.durations.push(end - start);
    sum.unfinished = (sum.unfinished ?? 0) + Number(isUnfinished);
    sum.self += end - start;
    if (end - start >= sum.longest) [sum.longest, sum.longest_start] = [end - start, start];
    sum.total += Math.max(end - Math.max(sum.coveredUntil, start), 0);
    sum.coveredUntil = Math.max(end, sum.coveredUntil);

    while (open.length && open[open.length - 1].end < Math.max(end, start + 1)) open.pop();
    if (open.length) open[open.length - 1].sum.self -= end - start;
    open.push({ sum, end });
  }
}

/**
 * The longest in all come first. Crowds are left out, and then the sums are not exact.
 * @param {Recording} recording
 * @param {Scope} scope
 * @returns {ZoneSums}
 */
export function sumZones({ spans, tracks }, scope) {
  /** @type {Map<string, Sum>} */
  const sums = new Map();
  let isExact = true;
  tracks.forEach(({ kind }, track) => {
    if (!scope.tracks[track] || kind === "frames") return;
    const boxes = boxesWithin(spans, track, scope.range);
    const singles = boxes.filter((box) => spans.countOf(box) === 1);
    isExact &&= singles.length === boxes.length;
    addTrack(sums, spans, singles, scope.range);
  });
  const zones = [...sums.values()].sort((a, b) => b.total - a.total);
  for (const zone of zones) {
    const sorted = new Float64Array(zone.durations).sort();
    zone.count = sorted.length;
    zone.median = sorted[Math.ceil(zone.count / 2) - 1];
    zone.p99 = sorted[zone.count - 1 - Math.floor(zone.count / 100)];
  }
  return { zones, isExact, durations: new Map(zones.map((zone) => [zone.name, zone.durations])) };
}

/**
 * The zones that the filters let through. Sums that sonde made itself are taken where they apply.
 * @param {App} app
 * @returns {{zones: Zone[], isExact: boolean}}
 */
export function selectedZones({ analysis, state }) {
  const { recording, range } = analysis;
  const isOfRange = state.range.length
    ? recording.part?.from === range.from && recording.part.until === range.until
    : true;
  if (isOfRange && !state.tracks.length)
    return { zones: recording.report.zones ?? [], isExact: true };
  return analysis.zoneSums;
}
