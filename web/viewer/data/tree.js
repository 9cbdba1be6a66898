// The call tree: stacks with inlined calls spelled out, and the user's filters applied.
//
// Nodes are numbered in preorder, so the descendants of `node` are those from `node + 1` up to
// `end[node]`. That makes every question a loop over arrays, however deep the stacks are.

/** @import { Labels } from "./labels.js" */
/** @import { Recording } from "./recording.js" */

/**
 * @typedef {object} Shape
 * @property {number} focus Keep only the stacks through this label, and start them there.
 * @property {number[]} hidden Leave these frames out; their callers get their cost.
 * @property {number[]} dropped Leave out the stacks through these.
 * @property {boolean} byModule
 * @property {boolean} folded A call to a function that is already running returns to that node.
 * @typedef {{self: Float64Array, total: Float64Array}} Costs
 */

// In place of a node: a stack that has not met the focus yet, and one that is left out for good.
const BEFORE_FOCUS = -1;
const DROPPED = -2;
const [HIDE, DROP, FOCUS] = [1, 2, 4];

/** Grows a tree in the order that its nodes are met. */
class Builder {
  count = 1;

  /**
   * @param {Labels} labels
   * @param {Shape} shape
   * @param {number} capacity
   */
  constructor(labels, shape, capacity) {
    this.shape = shape;
    this.parent = new Int32Array(capacity);
    this.label = new Int32Array(capacity);
    this.slots = new Int32Array(2 ** Math.ceil(Math.log2(capacity * 1.5)));
    this.shown = Int32Array.from(labels.all, (label, id) =>
      shape.byModule ? label.moduleLabel : id,
    );
    const rules = new Uint8Array(labels.all.length);
    for (const label of shape.hidden) rules[label] |= HIDE;
    for (const label of shape.dropped) rules[label] |= DROP;
    rules[shape.focus] |= FOCUS;
    this.rules = rules.map((rule, id) => rule | rules[labels.all[id].moduleLabel]);
  }

  /**
   * @param {number} parent
   * @param {number} label
   */
  #child(parent, label) {
    const mask = this.slots.length - 1;
    const hash = Math.imul(parent, 0x9e3779b1) ^ Math.imul(label, 0x85ebca6b);
    for (let slot = (hash ^ (hash >>> 15)) & mask; ; slot = (slot + 1) & mask) {
      const node = this.slots[slot];
      if (!node) {
        this.parent[this.count] = parent;
        this.label[this.count] = label;
        return (this.slots[slot] = this.count++);
      }
      if (this.parent[node] === parent && this.label[node] === label) return node;
    }
  }

  /**
   * Where a call of that function leads from `node`.
   * @param {number} node
   * @param {number} callee
   */
  #follow(node, callee) {
    const rule = this.rules[callee];
    if (node === DROPPED || rule & DROP) return DROPPED;
    if (node === BEFORE_FOCUS && !(rule & FOCUS)) return BEFORE_FOCUS;
    if (node === BEFORE_FOCUS) node = 0;
    const label = this.shown[callee];
    if (rule & HIDE || (this.shape.byModule && this.label[node] === label)) return node;
    if (this.shape.folded)
      for (let above = node; above; above = this.parent[above])
        if (this.label[above] === label) return above;
    return this.#child(node, label);
  }

  /**
   * Returns the node of each stack.
   * @param {Recording} recording
   * @param {Int32Array} labelOf
   */
  add({ stacks, frames, sites }, labelOf) {
    const nodes = new Int32Array(stacks.caller.length);
    nodes[0] = this.shape.focus ? BEFORE_FOCUS : 0;
    const chain = [];
    for (let stack = 1; stack < nodes.length; stack++) {
      let length = 0;
      let site = frames.site[stacks.frame[stack]];
      do chain[length++] = labelOf[sites.function[site]];
      while ((site = sites.caller[site]));
      let node = nodes[stacks.caller[stack]];
      while (length) node = this.#follow(node, chain[--length]);
      nodes[stack] = node;
    }
    return nodes;
  }
}

/** @param {Recording} recording */
function mostNodes({ stacks, frames, sites }) {
  const inlineDepth = new Int32Array(sites.caller.length).fill(1);
  sites.caller.forEach((caller, site) => (inlineDepth[site] += caller && inlineDepth[caller]));
  let count = 0;
  for (let i = 1; i < stacks.frame.length; i++) count += inlineDepth[frames.site[stacks.frame[i]]];
  return count;
}

/**
 * Each node's number in preorder, and the size of its subtree.
 * @param {Builder} builder
 */
function preorder({ count, parent }) {
  const size = new Int32Array(count).fill(1);
  for (let node = count - 1; node; node--) size[parent[node]] += size[node];
  const place = new Int32Array(count);
  const used = new Int32Array(count);
  for (let node = 1; node < count; node++) {
    place[node] = place[parent[node]] + 1 + used[parent[node]];
    used[parent[node]] += size[node];
  }
  return { place, size };
}

export class Tree {
  /**
   * @param {Recording[]} recordings
   * @param {Labels} labels
   * @param {Shape} shape
   */
  constructor(recordings, labels, shape) {
    const capacity = recordings.reduce((nodes, recording) => nodes + mostNodes(recording), 1);
    const builder = new Builder(labels, shape, capacity);
    /** For each recording, the node of each stack; negative if the filters leave it out. */
    this.nodeOf = recordings.map((recording, i) => builder.add(recording, labels.ofFunctions[i]));
    this.shape = shape;
    this.labelCount = labels.all.length;
    this.count = builder.count;
    this.parent = new Int32Array(this.count);
    this.label = new Int32Array(this.count);
    this.end = new Int32Array(this.count);
    this.depth = new Int32Array(this.count);
    /** How many levels lie below each node. */
    this.height = new Int32Array(this.count);
    this.#arrange(builder);
    this.#measure();
  }

  /** @param {Builder} builder */
  #arrange(builder) {
    const { place, size } = preorder(builder);
    for (let built = 0; built < this.count; built++) {
      const node = place[built];
      this.parent[node] = place[builder.parent[built]];
      this.label[node] = builder.label[built];
      this.end[node] = node + size[built];
    }
    for (const nodes of this.nodeOf)
      for (let i = 0; i < nodes.length; i++) if (nodes[i] > 0) nodes[i] = place[nodes[i]];
  }

  #measure() {
    const { parent, depth, height } = this;
    for (let node = 1; node < this.count; node++) depth[node] = depth[parent[node]] + 1;
    for (let node = this.count - 1; node; node--)
      height[parent[node]] = Math.max(height[parent[node]], height[node] + 1);
  }

  /**
   * @param {number} side Which recording the stacks are of.
   * @param {Float64Array} stackWeights
   * @returns {Costs}
   */
  weigh(side, stackWeights) {
    const nodes = this.nodeOf[side];
    const self = new Float64Array(this.count);
    for (let i = 0; i < nodes.length; i++) if (nodes[i] >= 0) self[nodes[i]] += stackWeights[i];
    const total = self.slice();
    for (let node = this.count - 1; node; node--) total[this.parent[node]] += total[node];
    return { self, total };
  }

  /**
   * The nodes with a marked label that have no such node above them.
   * @param {Uint8Array} marked
   */
  outermost(marked) {
    const nodes = [];
    for (let node = 1; node < this.count;) {
      if (marked[this.label[node]]) {
        nodes.push(node);
        node = this.end[node];
      } else node++;
    }
    return nodes;
  }
}
