// What a page that `sonde view` serves can ask for, and a saved page cannot.

import { inflatePacket } from "./data/packet.js";
import { Recording } from "./data/recording.js";

/** @import { App } from "./app.js" */
/** @import { Range } from "./data/recording.js" */

/** Waits for a drag to come to rest. */
const SETTLE_MS = 120;

export class Server {
  /** Why the last request failed, if it did. */
  failure = "";
  #timer = 0;
  /** @type {Range | undefined} */
  #wanted;

  /** @param {App} app */
  constructor(app) {
    this.app = app;
    app.store.listen(() => this.#followRange());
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
    if (packet && range === this.#wanted) this.app.analysis.detail = new Recording(packet);
    this.app.store.notify();
  }
}
