// A profile as the page holds it: the tables of src/profile/tables.h, a typed array per column.
// Times are nanoseconds since the recording began.

import { frameSetsOf } from "./frames.js";
import { Spans } from "./spans.js";

/** @import { FrameSet } from "./frames.js" */
/** @import { Annotation } from "./listing.js" */
/** @import { Column, Packet } from "./packet.js" */

/**
 * @typedef {{from: number, until: number}} Range
 * @typedef {object} Metric
 * @property {number} id
 * @property {string} name
 * @property {"count" | "ns" | "bytes" | "percent" | "other"} unit
 * @property {string} unitName
 * @property {boolean} snapshot Its samples hold the change since the one before.
 * @property {boolean} countsCalls Of arcs: a function's cost is how often it was called.
 * @property {boolean} onlyGains A stack whose sum is negative counts as nothing.
 * @property {boolean} isEstimate Of sampled allocations.
 * @property {number} unitMargin Times the square root of a cost, it gives its error; 0 if unknown.
 * @property {number} decimals
 * @property {number} partOf
 * @typedef {{parent: number, kind: string, number: number, name: string}} Track
 * @typedef {{path: string, name: string, kind: "user" | "kernel" | "generated" | "gpu"}} Module
 * @typedef {{track: number, metric: Metric, time: Float64Array, value: Float64Array}} Series
 * @typedef {{low: number, high: number, value: number}} Bucket
 * @typedef {{name: string, detail: string, ofBytes: boolean, metric: number, buckets: Bucket[]}}
 *   Histogram
 * @typedef {{title: string, frames: number[], isCut: boolean}} FaultStack
 * @typedef {{kind: string, count: number, detail: string, stacks: FaultStack[]}} Fault
 * @typedef {{text: string, remedy: string}} Note
 */

/**
 * @typedef {object} Zone
 * @property {string} name
 * @property {number} count
 * @property {number} total
 * @property {number} self
 * @property {number} median
 * @property {number} p99
 * @property {number} longest
 * @property {number} longest_start
 * @property {number} [unfinished]
 * @property {string} [source]
 * @typedef {{low: number, high: number, count: number}} LengthBucket
 * @typedef {{name: string, thread: string, tid: number, time: number, typical: number}} Growth
 * @typedef {object} SlowFrame
 * @property {number} number
 * @property {number} start
 * @property {number} duration
 * @property {number} tid
 * @property {Growth[]} zones
 * @property {Growth[]} functions
 * @typedef {object} FrameReport
 * @property {string} name
 * @property {number} pid
 * @property {number} count
 * @property {number} first The number of the first frame,
 * @property {number} start and its time.
 * @property {number} median
 * @property {number} p99
 * @property {number} longest
 * @property {number} slow
 * @property {LengthBucket[]} histogram
 * @property {SlowFrame[]} slowest
 */

/**
 * @typedef {object} RooflinePoint
 * @property {string} name
 * @property {number} time
 * @property {number} flops
 * @property {Record<string, number>} bytes By level of memory.
 * @property {number} intensity
 * @property {string} roof
 * @property {number} reached
 */

/**
 * @typedef {object} Report As in `sonde report --json`.
 * @property {Record<string, number>} totals
 * @property {Record<string, number>} quality
 * @property {Zone[]} [zones]
 * @property {FrameReport[]} [frames]
 * @property {{functions: RooflinePoint[]}} [roofline]
 * @property {{id: string, evidence: unknown, next: unknown}[]} [findings]
 * @property {Record<string, number>} [efficiency]
 */

/** Rows of weights in time: samples, or arcs. */
export class Facts {
  /** @type {Map<number, Float64Array>} */
  #weights = new Map();

  /**
   * @param {Packet} packet
   * @param {any} table
   * @param {Metric[]} metrics
   */
  constructor(packet, table, metrics) {
    this.packet = packet;
    this.metrics = metrics;
    this.time = packet.numbers(table.time);
    this.duration = packet.numbers(table.duration);
    this.track = packet.ids(table.track);
    this.stack = packet.ids(table.stack);
    this.count = this.time.length;
    /** @type {{metric: number, values: Column}[]} */
    this.columns = table.weights;
  }

  /** @param {Metric} metric */
  #columnsOf(metric) {
    return this.columns.filter((column) => {
      let part = column.metric;
      while (part && part !== metric.id) part = this.metrics[part].partOf;
      return part;
    });
  }

  /** @param {Metric} metric */
  has(metric) {
    return this.#columnsOf(metric).length > 0;
  }

  /**
   * What each fact weighs, the metric's parts included.
   * @param {Metric} metric
   */
  weights(metric) {
    const known = this.#weights.get(metric.id);
    if (known) return known;
    const parts = this.#columnsOf(metric).map((column) => this.packet.numbers(column.values));
    const sums = parts.pop() ?? new Float64Array(this.count);
    for (const part of parts) for (let i = 0; i < sums.length; i++) sums[i] += part[i];
    this.#weights.set(metric.id, sums);
    return sums;
  }
}

/** @param {Packet} packet */
function readCode(packet) {
  const { functions, sites, frames, stacks } = packet.header;
  return {
    functions: {
      name: packet.texts(functions.name),
      shortName: packet.texts(functions.shortName),
      module: packet.ids(functions.module),
      file: packet.texts(functions.file),
      flags: packet.ids(functions.flags),
    },
    sites: {
      caller: packet.ids(sites.caller),
      function: packet.ids(sites.function),
      file: packet.ids(sites.file),
      line: packet.ids(sites.line),
    },
    frames: { site: packet.ids(frames.site) },
    stacks: { caller: packet.ids(stacks.caller), frame: packet.ids(stacks.frame) },
  };
}

/** @param {Packet} packet */
function readLinks(packet) {
  const { links } = packet.header;
  return {
    time: packet.numbers(links.time),
    duration: packet.numbers(links.duration),
    track: packet.ids(links.track),
    peerTrack: packet.ids(links.peerTrack),
  };
}

/**
 * @param {Packet} packet
 * @param {Metric[]} metrics
 */
function readArcs(packet, metrics) {
  const { arcs } = packet.header;
  const cycles = (/** @type {Record<"caller" | "callee", Column>} */ ends) => ({
    caller: packet.ids(ends.caller),
    callee: packet.ids(ends.callee),
  });
  // Their weights have their parts added in already.
  const wholes = metrics.map((metric) => ({ ...metric, partOf: 0 }));
  return Object.assign(new Facts(packet, arcs, wholes), {
    caller: packet.ids(arcs.caller),
    functionCycles: cycles(arcs.functionCycles),
    moduleCycles: cycles(arcs.moduleCycles),
  });
}

/**
 * What `sonde diff` concludes, with a row for each function: its IDs on either side, or 0.
 * Real changes come first.
 * @param {Packet} packet
 */
function readDifference(packet) {
  const { difference } = packet.header;
  if (!difference) return undefined;
  return {
    metric: String(difference.metric),
    scale: Number(difference.scale),
    byShares: Boolean(difference.byShares),
    changed: Number(difference.changed),
    totalVerdict: String(difference.totalVerdict),
    before: packet.ids(difference.before),
    after: packet.ids(difference.after),
    inTotal: packet.ids(difference.inTotal),
    verdict: packet.texts(difference.verdict),
  };
}

export class Recording {
  /**
   * @param {Packet} packet
   * @param {Recording} [whole] That it is a part of.
   */
  constructor(packet, whole) {
    const header = packet.header;
    this.strings = packet.strings;
    /** @type {string} */
    this.title = header.title;
    /** @type {string} Of its file. */
    this.name = header.name;
    /** @type {string} Tells this recording from another that is saved under its name. */
    this.fingerprint = header.fingerprint;
    /** @type {Record<string, string>} */
    this.properties = header.properties;
    /** @type {number} 0 if it has no times. */
    this.duration = header.duration;
    /** @type {number} The width of the slices of time that samples were added up in, or 0. */
    this.slice = header.slice;
    /** @type {number} Where they start. */
    this.firstSlice = header.firstSlice;
    /** @type {Range | undefined} Set if only this part is here. */
    this.part = header.part;
    /** @type {boolean} Whether a shorter range of time would come in more detail. */
    this.isAbridged = header.isAbridged;
    /** @type {Note[]} */
    this.notes = header.notes;
    /** @type {Note[]} What the page leaves out. */
    this.omissions = header.omissions;
    /** @type {Metric[]} */
    this.metrics = header.metrics;
    /** @type {Metric} */
    this.defaultMetric = this.metrics[header.defaultMetric];
    /** @type {Track[]} */
    this.tracks = header.tracks;
    /** @type {Module[]} */
    this.modules = header.modules;
    /** @type {Histogram[]} */
    this.histograms = header.histograms;
    /** @type {Fault[]} */
    this.faults = header.faults;
    /** @type {Report} */
    this.report = header.report;
    /** @type {string} What `sonde report` opens with: quality, losses, notes and remedies. */
    this.heading = header.heading;
    /** @type {{svg: string, marks: {function: number, x: number, y: number}[]} | undefined} */
    this.rooflinePlot = header.rooflinePlot;
    this.difference = readDifference(packet);
    /** @type {Record<number, Annotation | undefined> | undefined} By function. */
    this.annotations = header.annotations;

    const code = readCode(packet);
    this.functions = code.functions;
    this.sites = code.sites;
    this.frames = code.frames;
    this.stacks = code.stacks;

    this.samples = new Facts(packet, header.samples, this.metrics);
    /** Samples without their stacks, in finer slices. */
    this.activity = header.activity
      ? new Facts(packet, header.activity, this.metrics)
      : this.samples;
    this.arcs = readArcs(packet, this.metrics);

    /** @type {{isFollowing: boolean, hasEnded: boolean, from: number} | undefined} */
    this.live = header.live;
    /** @type {Spans} A part has those of the whole. */
    this.spans = whole?.spans ?? new Spans(packet, { from: -Infinity, until: Infinity });
    /** @type {FrameSet[]} */
    this.frameSets = whole?.frameSets ?? frameSetsOf(this);
    this.links = readLinks(packet);
    /** @type {Series[]} */
    this.series = header.series.map((/** @type {any} */ series) => ({
      track: series.track,
      metric: this.metrics[series.metric],
      time: packet.numbers(series.time),
      value: packet.numbers(series.value),
    }));
  }

  /** The metrics that stacks can be weighed by. */
  stackMetrics() {
    return this.metrics.filter((metric) => metric.id && this.samples.has(metric));
  }

  /** @param {string} name */
  metricNamed(name) {
    return this.metrics.find((metric) => metric.id && metric.name === name);
  }

  /**
   * Marks these tracks and all that belong to them. With none given, it marks every track.
   * @param {number[]} chosen
   */
  trackMask(chosen) {
    const mask = new Uint8Array(this.tracks.length).fill(chosen.length ? 0 : 1);
    for (const track of chosen) mask[track] = 1;
    this.tracks.forEach(({ parent }, track) => (mask[track] |= parent && mask[parent]));
    return mask;
  }

  /** @param {number} track */
  trackName(track) {
    const { kind, number, name } = this.tracks[track];
    if (!track) return "no thread";
    return number || !name ? `${name || kind} ${number}` : name;
  }
}
