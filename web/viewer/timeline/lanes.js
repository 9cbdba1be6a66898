// The rows of the timeline: which there are, in what order, and what each holds.

import { sumByKey } from "../data/weights.js";

/** @import { Metric, Recording, Series } from "../data/recording.js" */

/**
 * @typedef {object} Lane
 * @property {string} name
 * @property {number} track What choosing it selects; -1 for all.
 * @property {number} indent
 * @property {number} top
 * @property {number} height
 * @property {boolean} hasGraph Of samples over time, of its track and those below.
 * @property {number[][]} spans By depth, in the order of time.
 * @property {Series} [series]
 */

export const GRAPH_HEIGHT = 26;
export const SPAN_HEIGHT = 18;
const MOST_SPAN_LEVELS = 64;

/**
 * For each track, its spans on the first level where they overlap no other.
 * @param {Recording} recording
 */
function stackSpans({ spans, tracks }) {
  const { time, duration, track } = spans;
  /** @type {number[][][]} */
  const byTrack = tracks.map(() => []);
  const order = [...time.keys()].sort((a, b) => time[a] - time[b] || duration[b] - duration[a]);
  const endOf = (/** @type {number[]} */ level) => {
    const last = level[level.length - 1];
    return time[last] + duration[last];
  };
  for (const span of order) {
    const levels = byTrack[track[span]];
    let depth = 0;
    while (depth < levels.length && endOf(levels[depth]) > time[span]) depth++;
    if (depth < MOST_SPAN_LEVELS) (levels[depth] ??= []).push(span);
  }
  return byTrack;
}

/**
 * Tracks below their parents, the costliest first. A track that only holds one other is left out.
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
  const arranged = [];
  const pending = [{ track: 0, indent: 0 }];
  for (let next; (next = pending.pop());) {
    const below = children[next.track].sort((a, b) => costs[a] - costs[b] || b - a);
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

/**
 * @param {Recording} recording
 * @param {Metric} metric
 * @returns {Lane[]}
 */
export function lanesOf(recording, metric) {
  const { activity, tracks, links } = recording;
  const spans = stackSpans(recording);
  const costs = sumByKey(activity.track, activity.weights(metric).map(Math.abs), tracks.length);
  const hasContent = spans.map((levels, track) => levels.length > 0 || costs[track] > 0);
  for (const ends of [links.track, links.peerTrack])
    for (const track of ends) hasContent[track] = true;

  /** @type {Lane[]} */
  const lanes = arrangeTracks(recording, costs, hasContent).map(({ track, indent }) => {
    const hasGraph = costs[track] > 0 || !spans[track].length;
    const height = (hasGraph ? GRAPH_HEIGHT : 2) + spans[track].length * SPAN_HEIGHT;
    const name = track ? recording.trackName(track) : "All";
    return { name, track, indent, top: 0, height, hasGraph, spans: spans[track] };
  });
  const seriesLanes = recording.series.map((series) => ({
    name: seriesName(recording, series),
    ...{ track: -1, indent: 0, top: 0, height: GRAPH_HEIGHT, hasGraph: false, spans: [], series },
  }));
  const all = lanes.concat(seriesLanes);
  all.reduce((top, lane) => (lane.top = top) + lane.height, 0);
  return all;
}
