// Costs by function, by caller and callee, and by line. A total counts each sample once, however
// often recursion puts the thing on its stack.

import { ALL_TIME, sumByKey, weightsInScope } from "./weights.js";

/** @import { Recording } from "./recording.js" */
/** @import { Costs, Tree } from "./tree.js" */
/** @import { Scope } from "./weights.js" */

/**
 * @typedef {{label: number, cost: number}} Neighbour
 * @typedef {{callers: Neighbour[], callees: Neighbour[]}} Neighbours
 * @typedef {{self: number, total: number}} Cost
 */

/**
 * @typedef {object} Arc
 * @property {number} caller
 * @property {number} callee
 * @property {number} cost
 * @property {number} cycle Shared by the callers that can reach one another.
 * @property {boolean} leavesCycle
 * @property {boolean} addsToCaller
 */

/**
 * @param {Recording} recording
 * @param {Scope} scope
 * @param {Tree} tree
 * @param {number} side
 * @returns {Arc[]}
 */
export function arcsOf({ arcs }, scope, tree, side) {
  const labelOf = (/** @type {number} */ stack) => tree.label[tree.nodeOf[side][stack]];
  const cycles = tree.shape.byModule ? arcs.moduleCycles : arcs.functionCycles;
  return Array.from(weightsInScope(arcs, { ...scope, range: ALL_TIME }), (cost, i) => {
    const [caller, callee] = [labelOf(arcs.caller[i]), labelOf(arcs.stack[i])];
    const leavesCycle = cycles.caller[i] !== cycles.callee[i];
    const addsToCaller = caller !== callee && !scope.metric.countsCalls;
    return { caller, callee, cost, cycle: cycles.caller[i], leavesCycle, addsToCaller };
  });
}

/**
 * Arcs count a cycle of calls once a round, so a total is held to what its whole cycle cost.
 * @param {Costs} costs By label.
 * @param {Arc[]} arcs
 */
function addArcs({ self, total }, arcs) {
  /** @type {Map<number, number>} */
  const cycleOf = new Map();
  /** @type {number[]} */
  const cycleCosts = [];
  for (const { caller, cost, cycle, leavesCycle, addsToCaller } of arcs) {
    if (!addsToCaller) continue;
    cycleCosts[cycle] ??= 0;
    cycleCosts[cycle] += (cycleOf.has(caller) ? 0 : self[caller]) + (leavesCycle ? cost : 0);
    cycleOf.set(caller, cycle);
    total[caller] += cost;
  }
  for (const [label, cycle] of cycleOf)
    total[label] = Math.min(total[label], cycleCosts[cycle], total[0]);
}

/** Adds up the totals of nodes that come in preorder, but not of one below another of its key. */
class Totals {
  /**
   * @param {Tree} tree
   * @param {Costs} costs
   */
  constructor(tree, costs) {
    this.end = tree.end;
    this.total = costs.total;
    this.sums = new Float64Array(tree.labelCount);
    this.countedUpTo = new Int32Array(tree.labelCount);
  }

  /**
   * @param {number} key
   * @param {number} node
   */
  add(key, node) {
    if (node < this.countedUpTo[key]) return;
    this.sums[key] += this.total[node];
    this.countedUpTo[key] = this.end[node];
  }
}

/**
 * @param {Tree} tree
 * @param {Costs} costs
 * @param {Arc[]} arcs
 * @returns {Costs} By label.
 */
export function labelCosts(tree, costs, arcs) {
  const totals = new Totals(tree, costs);
  for (let node = 0; node < tree.count; node++) totals.add(tree.label[node], node);
  const byLabel = { self: sumByKey(tree.label, costs.self, tree.labelCount), total: totals.sums };
  addArcs(byLabel, arcs);
  return byLabel;
}

/**
 * The labels that have a sum, the largest in size first.
 * @param {Float64Array} sums
 */
export function ranked(sums) {
  /** @type {Neighbour[]} */
  const found = [];
  sums.forEach((cost, label) => cost && label && found.push({ label, cost }));
  return found.sort((a, b) => Math.abs(b.cost) - Math.abs(a.cost));
}

/**
 * @param {Tree} tree
 * @param {Costs} costs
 * @param {Arc[]} arcs
 * @param {number} label
 * @returns {Neighbours}
 */
export function neighbours(tree, costs, arcs, label) {
  const callers = new Totals(tree, costs);
  const callees = new Totals(tree, costs);
  for (let node = 1; node < tree.count; node++) {
    const caller = tree.label[tree.parent[node]];
    if (tree.label[node] === label) callers.add(caller, node);
    if (caller === label) callees.add(tree.label[node], node);
  }
  for (const { caller, callee, cost } of arcs) {
    if (callee === label) callers.sums[caller] += cost;
    if (caller === label) callees.sums[callee] += cost;
  }
  return { callers: ranked(callers.sums), callees: ranked(callees.sums) };
}

/**
 * Costs by places in the code, such as lines or instructions.
 * @template Place
 * @param {Recording} recording
 * @param {Float64Array} weights By stack.
 * @param {Map<number, {places: Place[], own: Place | undefined}>} byFrame The places that a frame
 *   is in, and the one that has a sample there as its own cost.
 */
export function placeCosts({ stacks }, weights, byFrame) {
  /** @type {Map<Place, Cost & {countedFor: number}>} */
  const costs = new Map();
  const costOf = (/** @type {Place} */ place) => {
    let cost = costs.get(place);
    if (!cost) costs.set(place, (cost = { self: 0, total: 0, countedFor: 0 }));
    return cost;
  };
  // For each stack, the longest part of it that ends in one of the frames.
  const nearest = new Int32Array(weights.length);
  for (let stack = 1; stack < nearest.length; stack++) {
    const frame = byFrame.get(stacks.frame[stack]);
    nearest[stack] = frame ? stack : nearest[stacks.caller[stack]];
    if (frame?.own !== undefined && weights[stack]) costOf(frame.own).self += weights[stack];
  }
  sumByKey(nearest, weights, weights.length).forEach((weight, stack) => {
    for (let at = weight ? stack : 0; at; at = nearest[stacks.caller[at]]) {
      for (const place of byFrame.get(stacks.frame[at])?.places ?? []) {
        const cost = costOf(place);
        if (cost.countedFor !== stack) cost.total += weight;
        cost.countedFor = stack;
      }
    }
  });
  return costs;
}
