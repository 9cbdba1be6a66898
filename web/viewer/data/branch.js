// The trees that views show. A branch merges many nodes of the call tree, and finds its children
// only when asked: written out, an inverted tree would be as large as all stacks laid end to end.

/** @import { Costs, Tree } from "./tree.js" */

/**
 * @typedef {object} Weighed
 * @property {Tree} tree
 * @property {Costs} costs
 * @property {Costs} [before] The first recording of a difference.
 */

/** For each label, where its branch is among those being gathered. */
let places = new Int32Array();

export class Branch {
  total = 0;
  self = 0;
  before = 0;
  /** How many levels may lie beyond it. */
  reach = 0;
  /** @type {Branch[] | undefined} */
  #children;

  /**
   * @param {Weighed} weighed
   * @param {number} label
   * @param {Branch} [parent]
   */
  constructor(weighed, label, parent) {
    this.weighed = weighed;
    this.label = label;
    this.parent = parent;
    /** @type {number} */
    this.depth = parent ? parent.depth + 1 : 0;
  }

  /** Both sides of a difference count, so that what vanished has a width too. */
  get size() {
    return Math.max(this.total, 0) + Math.max(this.before, 0);
  }

  /**
   * The largest first.
   * @returns {Branch[]}
   */
  get children() {
    if (places.length < this.weighed.tree.labelCount)
      places = new Int32Array(this.weighed.tree.labelCount);
    return (this.#children ??= this.gather().sort((a, b) => b.size - a.size || a.label - b.label));
  }

  /** @returns {Branch[]} */
  gather() {
    return [];
  }

  /**
   * The sum over its nodes, where the nodes below it in the call tree lie beyond it here.
   * @type {(byNode: Float64Array) => number}
   */
  sumOf() {
    return 0;
  }

  /** The labels that lead here from the root. */
  path() {
    const labels = [];
    for (let at = /** @type {Branch} */ (this); at.parent; at = at.parent) labels.push(at.label);
    return labels.reverse();
  }

  /**
   * Follows as much of the path as exists.
   * @param {number[]} path
   */
  descend(path) {
    let at = /** @type {Branch} */ (this);
    for (const label of path) {
      const next = at.children.find((child) => child.label === label);
      if (!next) break;
      at = next;
    }
    return at;
  }
}

/** Its children are what it calls. */
class CalleeBranch extends Branch {
  /** @type {number[]} */
  nodes = [];

  /** @param {number} node */
  add(node) {
    const { tree, costs, before } = this.weighed;
    this.nodes.push(node);
    this.total += costs.total[node];
    this.self += costs.self[node];
    if (before) this.before += before.total[node];
    this.reach = Math.max(this.reach, tree.height[node]);
  }

  /**
   * @override
   * @param {Float64Array} byNode
   */
  sumOf(byNode) {
    return this.nodes.reduce((sum, node) => sum + byNode[node], 0);
  }

  /** @override */
  gather() {
    const { tree, costs, before } = this.weighed;
    /** @type {CalleeBranch[]} */
    const found = [];
    for (const node of this.nodes) {
      for (let child = node + 1; child < tree.end[node]; child = tree.end[child]) {
        if (!costs.total[child] && !before?.total[child]) continue;
        const label = tree.label[child];
        if (found[places[label]]?.label !== label)
          places[label] = found.push(new CalleeBranch(this.weighed, label, this)) - 1;
        found[places[label]].add(child);
      }
    }
    return found;
  }
}

/** Its children are its callers. */
class CallerBranch extends Branch {
  /** @type {number[]} In pairs: the node that a cost comes from, and its next caller. */
  climbs = [];
  /** @type {keyof Costs} */
  measure = "self";

  /**
   * @param {number} origin
   * @param {number} next
   */
  add(origin, next) {
    const { tree, costs, before } = this.weighed;
    const own = this.measure === "self";
    this.climbs.push(origin, next);
    this.total += (own ? costs.self : costs.total)[origin];
    if (before) this.before += (own ? before.self : before.total)[origin];
    this.reach = Math.max(this.reach, tree.depth[next]);
  }

  /** @override */
  gather() {
    const { climbs, weighed } = this;
    /** @type {CallerBranch[]} */
    const found = [];
    for (let i = 0; i < climbs.length; i += 2) {
      const node = climbs[i + 1];
      if (!node) continue;
      const label = weighed.tree.label[node];
      if (found[places[label]]?.label !== label) {
        places[label] = found.push(new CallerBranch(weighed, label, this)) - 1;
        found[places[label]].measure = this.measure;
      }
      found[places[label]].add(climbs[i], weighed.tree.parent[node]);
    }
    if (!this.parent && !this.label) for (const leaf of found) leaf.self = leaf.total;
    return found;
  }
}

/**
 * @param {Tree} tree
 * @param {number} label
 */
function outermostCalls(tree, label) {
  const marked = new Uint8Array(tree.labelCount);
  marked[label] = 1;
  return tree.outermost(marked);
}

/**
 * All that a function calls, wherever it ran; for label 0, the whole tree.
 * @param {Weighed} weighed
 * @param {number} label
 * @returns {Branch}
 */
export function calleeTree(weighed, label) {
  const root = new CalleeBranch(weighed, label);
  for (const node of label ? outermostCalls(weighed.tree, label) : [0]) root.add(node);
  return root;
}

/**
 * The ways to a function; for label 0, the inverted tree, which starts from every own cost.
 * @param {Weighed} weighed
 * @param {number} label
 * @returns {Branch}
 */
export function callerTree(weighed, label) {
  const { tree, costs, before } = weighed;
  const root = new CallerBranch(weighed, label);
  if (label) {
    root.measure = "total";
    for (const node of outermostCalls(tree, label))
      if (costs.total[node] || before?.total[node]) root.add(node, tree.parent[node]);
  } else {
    for (let node = 0; node < tree.count; node++)
      if (costs.self[node] || before?.self[node]) root.add(node, node);
  }
  return root;
}
