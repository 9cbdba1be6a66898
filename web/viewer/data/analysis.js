// Everything that views show, derived from the recordings and the state, and kept until what it
// depends on changes.

import { Baseline } from "./baseline.js";
import { calleeTree, callerTree } from "./branch.js";
import { cached } from "./cached.js";
import { arcsOf, labelCosts, neighbours, ranked } from "./costs.js";
import { Labels } from "./labels.js";
import { Tree } from "./tree.js";
import { ALL_TIME, stackWeights, sum } from "./weights.js";
import { sumZones } from "./zones.js";

/** @import { State, Store } from "../state.js" */
/** @import { Weighed } from "./branch.js" */
/** @import { Metric, Range, Recording } from "./recording.js" */
/** @import { Costs } from "./tree.js" */
/** @import { Scope } from "./weights.js" */

export class Analysis {
  /** @type {Recording | undefined} A range of time in more detail, from the server. */
  detail;

  /**
   * @param {Recording[]} recordings The recording, then the one that it is compared with.
   * @param {Store} store
   */
  constructor(recordings, store) {
    this.whole = recordings[0];
    this.store = store;
    this.labels = new Labels(recordings);
    this.baseline = recordings[1]
      ? new Baseline(recordings[1], this.whole, this.labels)
      : undefined;
    this.metrics = this.whole
      .stackMetrics()
      .filter(({ name }) => recordings.every((recording) => recording.metricNamed(name)));
  }

  /**
   * The most detailed recording of that time.
   * @param {Range} range
   */
  covering({ from, until }) {
    const { detail } = this;
    return detail?.part && detail.part.from <= from && until <= detail.part.until
      ? detail
      : this.whole;
  }

  get recording() {
    return this.covering(this.range);
  }

  /** @returns {Metric} */
  get metric() {
    const named = (/** @type {string} */ name) => this.metrics.find((m) => m.name === name);
    const usual = this.whole.defaultMetric;
    return named(this.store.state.metric) ?? named(usual.name) ?? this.metrics[0] ?? usual;
  }

  #range = cached((/** @type {number[]} */ [from, until]) =>
    from < until ? { from, until } : ALL_TIME,
  );

  /** @returns {Range} */
  get range() {
    return this.#range(this.store.state.range);
  }

  #scope = cached(
    /** @type {(metric: Metric, range: Range, tracks: number[]) => Scope} */
    (metric, range, tracks) => ({ metric, range, tracks: this.whole.trackMask(tracks) }),
  );

  get scope() {
    return this.#scope(this.metric, this.range, this.store.state.tracks);
  }

  #zoneSums = cached(sumZones);

  get zoneSums() {
    return this.#zoneSums(this.whole, this.scope);
  }

  #stackWeights = cached(stackWeights);

  get stackWeights() {
    return this.#stackWeights(this.recording, this.scope);
  }

  /** @param {boolean} folded */
  #weighedTree(folded) {
    const build = cached(
      /** @type {(r: Recording, f: number, h: number[], d: number[], m: boolean) => Tree} */
      (recording, focus, hidden, dropped, byModule) => {
        const sides = this.baseline ? [recording, this.baseline.recording] : [recording];
        return new Tree(sides, this.labels, { focus, hidden, dropped, byModule, folded });
      },
    );
    const weigh = cached(
      /** @type {(tree: Tree, now: Float64Array, before?: Float64Array) => Weighed} */
      (tree, now, before) => ({
        tree,
        costs: tree.weigh(0, now),
        before: before && tree.weigh(1, before),
      }),
    );
    return (/** @type {State} */ { focus, hidden, dropped, byModule }) =>
      weigh(
        build(this.recording, focus, hidden, dropped, byModule),
        this.stackWeights,
        this.baseline?.stackWeights(this.metric),
      );
  }

  #unfolded = this.#weighedTree(false);
  #folded = this.#weighedTree(true);

  /** For figures by function, which folding recursion must not change. */
  get exact() {
    return this.#unfolded(this.store.state);
  }

  /** For views of trees. */
  get shown() {
    return this.store.state.folded ? this.#folded(this.store.state) : this.exact;
  }

  /** What shares are shares of: all that the filters let through. */
  get total() {
    return this.exact.costs.total[0];
  }

  #grandTotal = cached((/** @type {Metric} */ metric) => sum(this.whole.samples.weights(metric)));

  get grandTotal() {
    return this.#grandTotal(this.metric);
  }

  #callees = cached(calleeTree);
  #inverted = cached(callerTree);

  get root() {
    return (this.store.state.inverted ? this.#inverted : this.#callees)(this.shown, 0);
  }

  #arcs = cached(arcsOf);

  get arcs() {
    return this.#arcs(this.recording, this.scope, this.exact.tree, 0);
  }

  #byLabel = cached(labelCosts);

  get byLabel() {
    return this.#byLabel(this.exact.tree, this.exact.costs, this.arcs);
  }

  get byLabelBefore() {
    const { tree, before } = this.exact;
    return before && this.baseline?.byLabel(tree, before, this.metric);
  }

  #ranking = cached((/** @type {Costs} */ now, /** @type {Costs | undefined} */ before) =>
    ranked(now.self.map((self, label) => self - (before?.self[label] ?? 0))),
  );

  /** Labels by their own cost; in a difference, by its change. */
  get ranking() {
    return this.#ranking(this.byLabel, this.byLabelBefore);
  }

  get hottest() {
    return this.ranking[0]?.label ?? 0;
  }

  /**
   * What `sonde diff` says of a function, if the page shows just what it compared.
   * @param {number} label
   */
  verdictOf(label) {
    const { focus, hidden, dropped, byModule } = this.store.state;
    const isFiltered = focus || hidden.length || dropped.length || byModule;
    return isFiltered ? undefined : this.baseline?.verdictOf(label, this.metric);
  }

  #neighbours = cached(neighbours);

  /** @param {number} label */
  neighbours(label) {
    return this.#neighbours(this.exact.tree, this.exact.costs, this.arcs, label);
  }

  #matches = cached((/** @type {string} */ query) =>
    query ? this.labels.matching(query) : undefined,
  );

  /** The labels that the search finds, if there is one. */
  get matches() {
    return this.#matches(this.store.state.search);
  }

  #matched = cached((/** @type {Weighed} */ { tree, costs }, /** @type {Uint8Array} */ matches) => {
    const matched = new Float64Array(tree.count);
    for (const node of tree.outermost(matches)) matched[node] = costs.total[node];
    for (let node = tree.count - 1; node; node--) matched[tree.parent[node]] += matched[node];
    return matched;
  });

  /** By node of the shown tree: the cost of the matches at or below it. */
  get matchedByNode() {
    return this.matches && this.#matched(this.shown, this.matches);
  }

  #matchedInAll = cached(
    (/** @type {Weighed} */ { tree, costs }, /** @type {Uint8Array} */ matches) =>
      tree.outermost(matches).reduce((cost, node) => cost + costs.total[node], 0),
  );

  /** The cost of the stacks that hold a match. */
  get matched() {
    return this.matches ? this.#matchedInAll(this.exact, this.matches) : 0;
  }

  #highlighted = cached(
    /** @type {(tree: Tree, marked: Uint8Array | number) => Uint8Array} */
    (tree, marked) => {
      if (typeof marked === "number") {
        const label = marked;
        (marked = new Uint8Array(tree.labelCount))[label] = 1;
      }
      const nodes = new Uint8Array(tree.count);
      for (const node of tree.outermost(marked)) nodes.fill(1, node, tree.end[node]);
      return nodes;
    },
  );

  /** Marks the nodes at or below a match, or else the selected function. */
  get highlighted() {
    const marked = this.matches ?? this.store.state.selected;
    return marked ? this.#highlighted(this.exact.tree, marked) : undefined;
  }
}
