// The rows of the timeline: which there are, in what order, and what each holds.

import { sumByKey } from "../data/weights.js";

/** @import { FrameSet } from "../data/frames.js" */
/** @import { Metric, Recording, Series } from "../data/recording.js" */

/**
 * @typedef {object} Lane
 * @property {string} name
 * @property {number} track What choosing it selects; -1 for all.
 * @property {number} indent
 * @property {number} top
 * @property {number} height
 * @property {boolean} hasGraph Of samples over time, of its track and those below.
 * @property {number} depth How many levels of spans it has.
 * @property {FrameSet} [frames]
 * @property {Series} [series]
 */

export const GRAPH_HEIGHT = 26;
export const SPAN_HEIGHT = 18;
export const FRAMES_HEIGHT = 40;
const MOST_SPAN_LEVELS = 64;

/**
 * Tracks below their parents, frames and then the costliest first. A track that only holds one other is left out.
 * @param {Recording} recording
 * @param {Float64Array} costs By track.
 * @param {boolean[]} hasContent By track.
 */
function arrangeTracks({ tracks }, costs, hasContent) {
  /** @type {number[][]} */
  const children = tracks.map(() => []);
  for (let track = tracks.length - 1; track; track--) {
    if (!hasContent[track] && !children[track].length) continue;
    children[tracks[track].parent].push(track);
    costs[tracks[track].parent] += costs[track];
  }
  const isFrames = (/** @type {number} */ track) => Number(tracks[track].kind === "frames");
  const arranged = [];
  const pending = [{ track: 0, indent: 0 }];
  for (let next; (next = pending.pop());) {
    const below = children[next.track].sort(
      (a, b) => isFrames(a) - isFrames(b) || costs[a] - costs[b] || b - a,
    );
    const isShown = hasContent[next.track] || below.length > 1;
    if (isShown) arranged.push(next);
    for (const track of below) pending.push({ track, indent: next.indent + Number(isShown) });
  }
  return arranged;
}

/**
 * @param {Recording} recording
 * @param {Series} series
 */
function seriesName(recording, { metric, track }) {
  return track ? `${metric.name} · ${recording.trackName(track)}` : metric.name;
}

/** @param {Series} series */
const isProgramsOwn = ({ metric }) => Number(/^(plot|pool): /.test(metric.name));

/**
 * @param {Recording} recording
 * @param {Metric} metric
 * @returns {Lane[]}
 */
export function lanesOf(recording, metric) {
  const { activity, tracks, links, spans, frameSets } = recording;
  const depths = tracks.map((_, track) => Math.min(spans.levelsOf(track).length, MOST_SPAN_LEVELS));
  const costs = sumByKey(activity.track, activity.weights(metric).map(Math.abs), tracks.length);
  const hasContent = depths.map((depth, track) => depth > 0 || costs[track] > 0);
  for (const ends of [links.track, links.peerTrack])
    for (const track of ends) hasContent[track] = true;

  /** @type {Lane[]} */
  const lanes = arrangeTracks(recording, costs, hasContent).map(({ track, indent }) => {
    const name = track ? recording.trackName(track) : "All";
    const frames = frameSets.find((set) => set.track === track);
    if (frames)
      return {
        name,
        track: -1,
        indent,
        top: 0,
        height: FRAMES_HEIGHT,
        hasGraph: false,
        depth: 0,
        frames,
      };
    const depth = depths[track];
    const hasGraph = costs[track] > 0 || !depth;
    const height = Math.max((hasGraph ? GRAPH_HEIGHT : 2) + depth * SPAN_HEIGHT, GRAPH_HEIGHT);
    return { name, track, indent, top: 0, height, hasGraph, depth };
  });
  const seriesLanes = recording.series
    .toSorted((a, b) => isProgramsOwn(b) - isProgramsOwn(a))
    .map((series) => ({
      name: seriesName(recording, series),
      ...{ track: -1, indent: 0, top: 0, height: GRAPH_HEIGHT, hasGraph: false, depth: 0, series },
    }));
  const all = lanes.concat(seriesLanes);
  all.reduce((top, lane) => (lane.top = top) + lane.height, 0);
  return all;
}
