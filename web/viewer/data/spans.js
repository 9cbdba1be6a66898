// The boxes of the timeline, as src/present/page/spans.c writes them. A box is one span, or a crowd
// of short ones. They lie level by level, and within a level in the order of time.

/** @import { Packet } from "./packet.js" */
/** @import { Range } from "./recording.js" */

/**
 * @typedef {{first: number, end: number}} Level
 * @typedef {object} Look What boxes have in common.
 * @property {string} name Empty for a crowd of several names.
 * @property {string} text
 * @property {string} source
 * @property {string} detail Other attributes.
 * @property {number} colour 0 for none.
 * @property {boolean} isUnfinished
 */

export const MESSAGE = "[message]";

/**
 * @param {Packet} packet
 * @returns {Look[]}
 */
function readLooks(packet) {
  const { looks } = packet.header.spans;
  const [text, source, detail] = [looks.text, looks.source, looks.detail].map((column) =>
    packet.texts(column),
  );
  const [colour, unfinished] = [packet.ids(looks.colour), packet.ids(looks.isUnfinished)];
  return packet.texts(looks.name).map((name, i) => ({
    name,
    ...{ text: text[i], source: source[i], detail: detail[i] },
    ...{ colour: colour[i], isUnfinished: unfinished[i] !== 0 },
  }));
}

export class Spans {
  /** @type {Level[][]} By track, and then by depth. */
  #levels = [];
  /** @type {{hasValue: Int32Array, valueOrLongest: Float64Array} | undefined} */
  #extras;

  /**
   * @param {Packet} packet
   * @param {Range} range Of the time that they cover.
   */
  constructor(packet, range) {
    const { spans } = packet.header;
    this.packet = packet;
    this.range = range;
    /** @type {number} No crowd is longer; 0 if there are none. */
    this.grain = spans.grain;
    this.time = packet.numbers(spans.time);
    this.duration = packet.numbers(spans.duration);
    this.look = packet.ids(spans.look);
    this.looks = readLooks(packet);
    /** How many spans there are up to each box, and in it. */
    this.runningCount = packet.numbers({ ...spans.count, deltas: true });
    const sizes = packet.numbers(spans.levelSize);
    let first = 0;
    packet.ids(spans.levelTrack).forEach((track, i) => {
      (this.#levels[track] ??= []).push({ first, end: (first += sizes[i]) });
    });
  }

  /** @param {number} track */
  levelsOf(track) {
    return this.#levels[track] ?? [];
  }

  /** @param {number} box */
  lookOf(box) {
    return this.looks[this.look[box]];
  }

  /** @param {number} box */
  endOf(box) {
    return this.time[box] + this.duration[box];
  }

  /**
   * The spans in these boxes.
   * @param {number} first
   */
  countOf(first, last = first) {
    return this.runningCount[last] - (first ? this.runningCount[first - 1] : 0);
  }

  get #rareColumns() {
    const { hasValue, valueOrLongest } = this.packet.header.spans;
    return (this.#extras ??= {
      hasValue: this.packet.ids(hasValue),
      valueOrLongest: this.packet.numbers(valueOrLongest),
    });
  }

  /** @param {number} box */
  valueOf(box) {
    const { hasValue, valueOrLongest } = this.#rareColumns;
    return hasValue[box] ? valueOrLongest[box] : undefined;
  }

  /** @param {number} box */
  longestIn(box) {
    return this.countOf(box) > 1 ? this.#rareColumns.valueOrLongest[box] : this.duration[box];
  }

  /**
   * The first box of the level, from `low` on, that has not ended before that time.
   * @param {Level} level
   * @param {number} moment
   */
  firstUntil(level, moment, low = level.first) {
    for (let high = level.end; low < high;) {
      const middle = (low + high) >> 1;
      if (this.endOf(middle) >= moment) high = middle;
      else low = middle + 1;
    }
    return low;
  }
}
