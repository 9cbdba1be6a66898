// The target's errors, with their stacks.

import { el } from "../widgets/dom.js";
import { formatCount } from "../widgets/format.js";

/** @import { App, View } from "../app.js" */
/** @import { Fault, FaultStack, Recording } from "../data/recording.js" */

/**
 * Innermost first, inlined calls included.
 * @param {Recording} recording
 * @param {FaultStack} stack
 */
function drawStack({ frames, sites, functions, modules, strings }, stack) {
  const list = el("ol", "code");
  for (const frame of stack.frames) {
    for (let site = frames.site[frame]; site; site = sites.caller[site]) {
      const id = sites.function[site];
      const place = sites.line[site]
        ? `${strings[sites.file[site]]}:${sites.line[site]}`
        : modules[functions.module[id]].name;
      list.append(
        el(
          "li",
          { title: functions.name[id] },
          functions.shortName[id],
          " ",
          el("span", "muted", place),
        ),
      );
    }
  }
  if (stack.isCut) list.append(el("li", "muted", "…"));
  return el("div", {}, stack.title !== "" && el("h3", {}, stack.title), list);
}

/**
 * @param {Recording} recording
 * @param {Fault} fault
 */
function drawFault(recording, { kind, count, detail, stacks }) {
  const times = count > 1 && el("span", "muted", ` ${formatCount(count)} times`);
  const drawn = stacks.map((stack) => drawStack(recording, stack));
  return el("section", "card fault", el("b", {}, kind), times, el("p", {}, detail), ...drawn);
}

/**
 * @param {App} app
 * @returns {View}
 */
export function faultsView({ whole }) {
  return {
    element: el("div", "prose", ...whole.faults.map((fault) => drawFault(whole, fault))),
    update() {},
  };
}
