// What a page that `sonde view` serves can ask for, and a saved page cannot.

import { inflatePacket } from "./data/packet.js";
import { Recording } from "./data/recording.js";
import { Spans } from "./data/spans.js";

/** @import { App } from "./app.js" */
/** @import { Range } from "./data/recording.js" */

/** Waits for a drag to come to rest. */
const SETTLE_MS = 120;
/** Crowds may take up this share of the timeline before finer boxes are fetched: a few pixels. */
const COARSEST = 1 / 1000;

export class Server {
  /** Why the last request failed, if it did. */
  failure = "";
  #timer = 0;
  /** @type {Range | undefined} */
  #wanted;
  /** @type {Spans | undefined} Those around what the timeline shows, in more detail. */
  #spans;
  #isFetchingSpans = false;

  /** @param {App} app */
  constructor(app) {
    this.app = app;
    app.store.listen(() => this.#followRange());
    app.store.listen(() => void this.#followWindow());
  }

  /** Whether the figures for the range are estimates until the server has answered. */
  get lacksDetail() {
    const { recording, range } = this.app.analysis;
    if (!recording.isAbridged || !Number.isFinite(range.from)) return false;
    return recording.part?.from !== range.from || recording.part.until !== range.until;
  }

  /** @param {string} path */
  async get(path) {
    try {
      const response = await fetch(path);
      this.failure = response.ok ? "" : await response.text();
      if (response.ok) return await inflatePacket(new Uint8Array(await response.arrayBuffer()));
    } catch {
      this.failure = "sonde view is no longer running";
    }
    return undefined;
  }

  /**
   * The finest that are here of all of that time.
   * @param {Range} window
   */
  spansOf({ from, until }) {
    const [near, all] = [this.#spans, this.app.whole.spans];
    const covers = near && near.range.from <= from && until <= near.range.until;
    return covers && near.grain < all.grain ? near : all;
  }

  /** One request at a time, with room to pan on either side. */
  async #followWindow() {
    const { window, whole } = this.app;
    const width = window.until - window.from;
    const range = { from: Math.max(window.from - width, 0), until: window.until + width };
    const isFine = this.spansOf(window).grain <= COARSEST * width;
    const isAsked =
      this.#spans?.range.from === range.from && this.#spans.range.until === range.until;
    if (isFine || isAsked || this.#isFetchingSpans || whole.live?.isFollowing) return;
    this.#isFetchingSpans = true;
    const packet = await this.get(`spans?from=${range.from}&until=${range.until}`);
    this.#isFetchingSpans = false;
    if (!packet) return;
    this.#spans = new Spans(packet, range);
    this.app.store.notify();
  }

  #followRange() {
    const range = this.app.analysis.range;
    if (range === this.#wanted) return;
    this.#wanted = range;
    clearTimeout(this.#timer);
    if (this.lacksDetail) this.#timer = setTimeout(() => this.#fetchDetail(range), SETTLE_MS);
  }

  /** @param {Range} range */
  async #fetchDetail(range) {
    const packet = await this.get(`part?from=${range.from}&until=${range.until}`);
    if (packet && range === this.#wanted)
      this.app.analysis.detail = new Recording(packet, this.app.whole);
    this.app.store.notify();
  }
}
