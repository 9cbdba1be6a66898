// Draws the lanes of the timeline that are in sight.

import { cached } from "../data/cached.js";
import { sumByKey } from "../data/weights.js";
import { formatShare, formatValue } from "../widgets/format.js";
import { binSamples, bisect } from "./bins.js";
import { GRAPH_HEIGHT, SPAN_HEIGHT } from "./lanes.js";
import { SpanPainter } from "./span_painter.js";

/** @import { App } from "../app.js" */
/** @import { Range, Recording, Series } from "../data/recording.js" */
/** @import { Surface } from "../widgets/surface.js" */
/** @import { Binning } from "./bins.js" */
/** @import { Lane } from "./lanes.js" */

/** The width of the lanes' names, as in the style sheet. */
export const GUTTER = 190;
const BIN_WIDTH = 2;
/** More links than this would only blacken the picture. */
const MOST_LINKS = 3000;

/** @param {Float64Array} values */
const highest = (values) => values.reduce((a, b) => Math.max(a, b), 0);

export class Painter {
  /**
   * @param {App} app
   * @param {Surface} surface
   */
  constructor(app, surface) {
    this.app = app;
    this.surface = surface;
    this.context = surface.context;
    /** @type {Range} */
    this.window = app.allTime;
    this.recording = app.whole;
    this.spanPainter = new SpanPainter(this);
  }

  get #width() {
    return Math.max(this.surface.width - GUTTER, BIN_WIDTH);
  }

  /** @param {number} time */
  xOf(time) {
    const { from, until } = this.window;
    return GUTTER + ((time - from) / (until - from)) * this.#width;
  }

  /** @param {number} time */
  visibleXOf(time) {
    return Math.max(this.xOf(time), GUTTER);
  }

  /** The time from one pixel to the next. */
  get pixel() {
    return (this.window.until - this.window.from) / this.#width;
  }

  /** @param {number} x */
  timeAt(x) {
    const { from, until } = this.window;
    return from + Math.max(0, Math.min((x - GUTTER) / this.#width, 1)) * (until - from);
  }

  /**
   * @param {Lane[]} lanes
   * @param {Recording} recording That they are of.
   * @param {Range} window
   */
  paint(lanes, recording, window) {
    const { offset, height, width } = this.surface;
    this.window = window;
    this.recording = recording;
    const inSight = lanes.filter(
      (lane) => lane.top + lane.height > offset && lane.top < offset + height,
    );
    this.context.save();
    this.context.translate(0, -offset);
    this.context.fillStyle = this.app.palette.theme.line;
    for (const lane of inSight) this.context.fillRect(0, lane.top + lane.height - 1, width, 1);
    if (recording.frameSets.length) this.spanPainter.paintBoundaries(recording.frameSets[0]);
    const graphs = inSight.filter((lane) => lane.hasGraph);
    if (this.app.whole.duration) this.#paintGraphs(graphs);
    else this.#paintShares(graphs);
    for (const lane of inSight) {
      this.#paintSpans(lane);
      if (lane.frames) this.spanPainter.paintFrames(lane.frames, lane.top);
      if (lane.series) this.#paintSeries(lane.series, lane.top);
    }
    this.#paintLinks(lanes);
    this.context.restore();
    this.context.clearRect(0, 0, GUTTER, height);
  }

  #binning = cached(
    /** @type {(from: number, until: number, width: number, tracks: string) => Binning} */
    (from, until, width, tracks) => ({
      window: { from, until },
      width,
      tracks: JSON.parse(tracks),
    }),
  );
  #allBins = cached(binSamples);
  #waitingBins = cached(binSamples);
  #markedBins = cached(binSamples);
  #markedStacks = cached((/** @type {Int32Array} */ nodeOf, /** @type {Uint8Array} */ nodes) => {
    const stacks = new Uint8Array(nodeOf.length);
    for (let i = 0; i < stacks.length; i++) if (nodeOf[i] > 0) stacks[i] = nodes[nodeOf[i]];
    return stacks;
  });

  /**
   * The weights over time; those of waiting, if they are a part; and those of what is highlighted.
   * @param {Binning} binning
   */
  #layers(binning) {
    const { analysis, whole } = this.app;
    const { metric, recording, highlighted, exact } = analysis;
    const { activity } = this.recording;
    const blocked = whole.metricNamed("blocked");
    const waits = blocked && [blocked.id, blocked.partOf].includes(metric.id);
    const stacks =
      highlighted && !recording.slice && this.#markedStacks(exact.tree.nodeOf[0], highlighted);
    return {
      all: this.#allBins(whole, activity, metric, binning),
      waiting: waits && this.#waitingBins(whole, activity, blocked, binning),
      marked: stacks && this.#markedBins(whole, recording.samples, metric, binning, stacks),
    };
  }

  /** @param {Lane[]} lanes */
  #paintGraphs(lanes) {
    const { analysis, palette, whole } = this.app;
    const { from, until } = this.window;
    const width = Math.floor(this.#width / BIN_WIDTH);
    const tracks = JSON.stringify(lanes.map((lane) => lane.track));
    const { all, waiting, marked } = this.#layers(this.#binning(from, until, width, tracks));
    // Threads share a scale, on which the full height is all of the time; groups have their own.
    const isThread = lanes.map((lane) => whole.tracks[lane.track].kind === "thread");
    const peaks = all.map(highest);
    const binTime = analysis.metric.unit === "ns" ? (until - from) / width : 0;
    const threadPeak = binTime || Math.max(...peaks.filter((_, i) => isThread[i]));
    lanes.forEach(({ top }, i) => {
      const peak = isThread[i] ? threadPeak : Math.max(peaks[i], binTime);
      if (waiting) this.#paintBins(all[i], peak, top, palette.theme.waiting);
      const busy = waiting ? all[i].map((weight, bin) => weight - waiting[i][bin]) : all[i];
      this.#paintBins(busy, peak, top, palette.theme.busy);
      if (marked)
        this.#paintBins(marked[i], peak, top, palette.theme[analysis.matches ? "found" : "marked"]);
    });
  }

  /**
   * @param {Float64Array} bins
   * @param {number} peak
   * @param {number} top
   * @param {string} colour
   */
  #paintBins(bins, peak, top, colour) {
    const { context } = this;
    const step = this.#width / bins.length;
    const bottom = top + GRAPH_HEIGHT - 1;
    context.beginPath();
    context.moveTo(GUTTER, bottom);
    bins.forEach((weight, bin) => {
      const share = Math.min(weight / peak, 1);
      const y = bottom - (share > 1e-6 ? Math.max(share * (GRAPH_HEIGHT - 4), 1) : 0);
      context.lineTo(GUTTER + bin * step, y);
      context.lineTo(GUTTER + (bin + 1) * step, y);
    });
    context.lineTo(GUTTER + this.#width, bottom);
    context.fillStyle = colour;
    context.fill();
  }

  /**
   * Without times, a lane shows its share of the cost.
   * @param {Lane[]} lanes
   */
  #paintShares(lanes) {
    const { whole, analysis, palette } = this.app;
    const { samples, tracks } = whole;
    const costs = sumByKey(samples.track, samples.weights(analysis.metric), tracks.length);
    for (let track = tracks.length - 1; track; track--) costs[tracks[track].parent] += costs[track];
    for (const { track, top } of lanes) {
      const right = GUTTER + (this.#width * costs[track]) / costs[0];
      this.surface.box({ left: GUTTER, right, y: top + 4 }, [palette.theme.waiting]);
      this.#write(
        `${formatValue(costs[track], analysis.metric)} (${formatShare(costs[track], costs[0])})`,
        top + 13,
      );
    }
  }

  /**
   * @param {string} text
   * @param {number} y
   */
  #write(text, y) {
    this.context.fillStyle = this.app.palette.theme.text;
    this.context.fillText(text, GUTTER + 4, y);
  }

  /** @param {Lane} lane */
  #paintSpans(lane) {
    const { spans } = this.app;
    const { offset, height } = this.surface;
    spans
      .levelsOf(lane.track)
      .slice(0, lane.depth)
      .forEach((level, depth) => {
        const y = spanTop(lane, depth);
        if (y + SPAN_HEIGHT > offset && y < offset + height)
          this.spanPainter.paintLevel(spans, level, y);
      });
  }

  /** The lowest and the highest value, with 0 among them. */
  #extremes = cached(
    (/** @type {Series[]} */ all) =>
      new Map(
        all.map((series) => [
          series,
          [-highest(series.value.map((v) => -v)), highest(series.value)],
        ]),
      ),
  );

  /**
   * A value stands until the next; a bin shows the highest that stood in it.
   * @param {Series} series
   * @param {number} top
   */
  #paintSeries(series, top) {
    const { time, value, metric } = series;
    const bins = new Float64Array(Math.floor(this.#width / BIN_WIDTH));
    let next = bisect(time.length, (i) => time[i] > this.window.from);
    for (let bin = 0; bin < bins.length; bin++) {
      const end = this.timeAt(GUTTER + ((bin + 1) * this.#width) / bins.length);
      bins[bin] = value[next - 1] ?? 0;
      for (; time[next] < end; next++) bins[bin] = Math.max(bins[bin], value[next]);
    }
    const [floor, peak] = this.#extremes(this.recording.series).get(series) ?? [0, 0];
    this.#paintBins(
      bins.map((highestThere) => highestThere - floor),
      Math.max(peak, metric.unit === "percent" ? 100 * 10 ** metric.decimals : 0) - floor,
      top,
      this.app.palette.theme.series,
    );
    const opening = floor ? `from ${formatValue(floor, metric)} to` : "at most";
    this.#write(`${opening} ${formatValue(peak, metric)}`, top + 9);
  }

  /** @param {Lane[]} lanes */
  #paintLinks(lanes) {
    const { context, window } = this;
    const { time, duration, track, peerTrack } = this.recording.links;
    const inSight = [...time.keys()].filter(
      (i) =>
        track[i] && peerTrack[i] && time[i] < window.until && time[i] + duration[i] >= window.from,
    );
    if (!inSight.length || inSight.length > MOST_LINKS) return;
    const middles = new Map(
      lanes.map((lane) => [lane.track, lane.top + Math.min(lane.height, GRAPH_HEIGHT) / 2]),
    );
    context.beginPath();
    for (const i of inSight) {
      const [x, y] = [this.xOf(time[i] + duration[i]), middles.get(peerTrack[i]) ?? 0];
      context.moveTo(this.xOf(time[i]), middles.get(track[i]) ?? 0);
      context.lineTo(x, y);
      context.rect(x - 1, y - 1, 2, 2);
    }
    Object.assign(context, {
      strokeStyle: this.app.palette.theme.muted,
      lineWidth: 1,
      globalAlpha: 0.6,
    });
    context.stroke();
  }
}

/**
 * @param {Lane} lane
 * @param {number} depth
 */
export function spanTop({ top, hasGraph }, depth) {
  return top + (hasGraph ? GRAPH_HEIGHT : 1) + depth * SPAN_HEIGHT;
}
