// What the page says about a frame and about a search.

/** @import { Frame, Graph } from "./graph.js" */

export class Words {
  static TIMES = { step: 1000, units: ["ns", "us", "ms", "s"] };
  static SIZES = { step: 1024, units: ["B", "KiB", "MiB", "GiB", "TiB", "PiB"] };

  /** @param {Graph} graph */
  constructor(graph) {
    this.graph = graph;
    this.settings = graph.settings;
    this.total = Number(this.settings.total);
  }

  /** @param {number} weight */
  amount(weight) {
    let value = weight * Number(this.settings.factor);
    if (!("isTime" in this.settings || "isSize" in this.settings)) {
      const maximumFractionDigits = Number(this.settings.decimals);
      return `${value.toLocaleString("en-US", { maximumFractionDigits })} ${this.settings.unit}`;
    }
    const { step, units } = "isTime" in this.settings ? Words.TIMES : Words.SIZES;
    let unit = 0;
    for (; Math.abs(value) >= 999.5 && unit + 1 < units.length; unit++) value /= step;
    return `${value.toLocaleString("en-US", { maximumSignificantDigits: 3 })} ${units[unit]}`;
  }

  /**
   * @param {number} weight
   * @param {number} whole
   */
  share(weight, whole = this.total) {
    return `${(whole ? (100 * weight) / whole : 0).toFixed(2)}%`;
  }

  /** @param {number} difference */
  #change(difference) {
    const value = "negates" in this.settings ? -difference : difference;
    const sign = value > 0 ? "+" : "";
    return [sign + this.amount(value), sign + this.share(value)];
  }

  /** @param {Frame} frame */
  #hasVanished(frame) {
    return frame.start >= this.total;
  }

  /**
   * @param {Frame} frame
   * @returns {string[][]} Rows of a heading, an amount and a share.
   */
  figures(frame) {
    if (this.#hasVanished(frame)) return [["Vanished", ...this.#change(-frame.weight)]];
    const rows = [
      ["Total", this.amount(frame.weight), this.share(frame.weight)],
      ["Self", this.amount(frame.self), this.share(frame.self)],
    ];
    if (frame.baseline !== undefined)
      rows.push(
        ["Change in total", ...this.#change(frame.weight - frame.baseline)],
        ["Change in self", ...this.#change(frame.self - frame.baselineSelf)],
      );
    const { zoomed } = this.graph;
    if (zoomed && frame.depth > zoomed.depth)
      rows.push(["Of the zoomed frame", "", this.share(frame.weight, zoomed.weight)]);
    return rows;
  }

  /** @param {Frame} frame */
  status(frame) {
    const [, amount, share] = this.figures(frame)[0];
    return `${this.settings.nameType} ${frame.note ?? `${frame.name} (${amount}, ${share})`}`;
  }

  matched() {
    if (!this.graph.found) return "";
    const { zoomed } = this.graph;
    const weight = this.graph.outermostMatches().reduce((sum, frame) => sum + frame.weight, 0);
    const bound =
      "isPartial" in this.settings && weight < (zoomed?.weight ?? this.total) ? "at least " : "";
    return `Matched: ${bound}${this.share(weight, zoomed?.weight)}${zoomed ? " of the zoom" : ""}`;
  }
}
