// Sums of the spans in a range of time and on some tracks, as `sonde report` would give them.

/** @import { Recording, Zone } from "./recording.js" */
/** @import { Scope } from "./weights.js" */

/**
 * Cut down to the range. Outer spans come before those within them.
 * @param {Recording} recording
 * @param {Scope} scope
 */
function spansInScope({ spans: { time, duration, track, name } }, { range, tracks }) {
  const cut = [...time.keys()]
    .filter((i) => tracks[track[i]] && time[i] < range.until)
    .filter((i) => time[i] >= range.from || time[i] + duration[i] > range.from);
  return cut.map((i) => ({
    start: Math.max(time[i], range.from),
    end: Math.min(time[i] + duration[i], range.until),
    track: track[i],
    name: name[i],
  }));
}

/**
 * The longest in all come first. A span within another of its name adds nothing to the total.
 * @param {Recording} recording
 * @param {Scope} scope
 */
export function sumSpans(recording, scope) {
  /** @type {Map<number, Zone & {coveredUntil: number[]}>} */
  const zones = new Map();
  /** @type {{zone: Zone, end: number}[][]} */
  const openByTrack = [];
  for (const { start, end, track, name } of spansInScope(recording, scope)) {
    const zone = zones.get(name) ?? {
      name: recording.strings[name],
      ...{ count: 0, total: 0, self: 0, longest: 0, coveredUntil: [] },
    };
    zones.set(name, zone);
    zone.count++;
    zone.self += end - start;
    zone.longest = Math.max(zone.longest, end - start);
    const covered = Math.max(zone.coveredUntil[track] ?? 0, start);
    zone.total += Math.max(end - covered, 0);
    zone.coveredUntil[track] = Math.max(end, covered);

    const open = (openByTrack[track] ??= []);
    while (open.length && open[open.length - 1].end < Math.max(end, start + 1)) open.pop();
    if (open.length) open[open.length - 1].zone.self -= end - start;
    open.push({ zone, end });
  }
  return [...zones.values()].sort((a, b) => b.total - a.total);
}
