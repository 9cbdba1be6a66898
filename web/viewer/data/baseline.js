// The earlier recording of a difference, and what `sonde diff` concluded.

import { cached } from "./cached.js";
import { arcsOf, labelCosts } from "./costs.js";
import { ALL_TIME, stackWeights } from "./weights.js";

/** @import { Labels } from "./labels.js" */
/** @import { Metric, Recording } from "./recording.js" */
/** @import { Costs, Tree } from "./tree.js" */

/**
 * `cost` is the one that the verdict is about.
 * @typedef {{text: string, isNoise: boolean, rank: number, cost: "self" | "total"}} Verdict
 */

/**
 * @param {string} word
 * @param {number} rank
 * @param {number} inTotal
 * @returns {Verdict}
 */
function verdictOf(word, rank, inTotal) {
  const isNoise = word === "same";
  return { text: isNoise ? "within noise" : word, isNoise, rank, cost: inTotal ? "total" : "self" };
}

export class Baseline {
  /** @type {Map<number, Verdict>} */
  #verdicts = new Map();

  /**
   * @param {Recording} recording
   * @param {Recording} later
   * @param {Labels} labels
   */
  constructor(recording, { difference }, labels) {
    this.recording = recording;
    this.difference = difference;
    const [after, before] = labels.ofFunctions;
    difference?.verdict.forEach((verdict, i) => {
      const label = difference.after[i] ? after[difference.after[i]] : before[difference.before[i]];
      this.#verdicts.set(label, verdictOf(verdict, i, difference.inTotal[i]));
    });
    if (difference) this.#verdicts.set(0, verdictOf(difference.totalVerdict, 0, 1));
  }

  /**
   * @param {number} label
   * @param {Metric} metric
   */
  verdictOf(label, metric) {
    return metric.name === this.difference?.metric ? this.#verdicts.get(label) : undefined;
  }

  /**
   * By which its weights are multiplied, if the difference compares shares.
   * @param {Metric} metric
   */
  #scale(metric) {
    const own = this.recording.metricNamed(metric.name) ?? metric;
    return (this.difference?.scale ?? 1) * 10 ** (metric.decimals - own.decimals);
  }

  #scope = cached((/** @type {Metric} */ metric) => ({
    metric: this.recording.metricNamed(metric.name) ?? metric,
    range: ALL_TIME,
    tracks: this.recording.trackMask([]),
  }));

  stackWeights = cached((/** @type {Metric} */ metric) => {
    const scale = this.#scale(metric);
    return stackWeights(this.recording, this.#scope(metric)).map((weight) => weight * scale);
  });

  byLabel = cached(
    /** @type {(tree: Tree, costs: Costs, metric: Metric) => Costs} */
    (tree, costs, metric) => {
      const arcs = arcsOf(this.recording, this.#scope(metric), tree, 1);
      for (const arc of arcs) arc.cost *= this.#scale(metric);
      return labelCosts(tree, costs, arcs);
    },
  );
}
