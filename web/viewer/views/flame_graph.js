// Draws a tree of branches as a flame graph, and lets the user move about in it.

import { hideTooltip, showTooltip } from "../widgets/dom.js";
import { ROW_HEIGHT, Surface, zoomed } from "../widgets/surface.js";
import { changeText, costText, describe } from "./cells.js";

/** @import { App } from "../app.js" */
/** @import { Branch } from "../data/branch.js" */
/** @import { Point } from "../widgets/surface.js" */

/** @typedef {{branch: Branch, left: number, right: number, y: number}} Box */

/** In pixels. Narrower siblings are drawn as one faded box, or they would look like own cost. */
const NARROWEST_BOX = 1;

/**
 * Where a branch lies along the root's width, in units of cost.
 * @param {Branch} branch
 */
function extentOf(branch) {
  let from = 0;
  for (let at = branch; at.parent; at = at.parent) {
    for (const sibling of at.parent.children) {
      if (sibling === at) break;
      from += sibling.size;
    }
  }
  return { from, until: from + branch.size };
}

export class FlameGraph {
  /** @type {Branch | undefined} */
  #root;
  /** @type {Branch | undefined} The one that fills the width, unless the user has since moved. */
  #widest;
  /** @type {Branch | undefined} */
  #cursor;
  /** @type {Box[]} */
  #boxes = [];
  #view = { from: 0, until: 1 };
  #limits = this.#view;
  #levels = 0;
  #upward = false;

  /**
   * @param {App} app
   * @param {{select: (branch: Branch) => void, open: (branch: Branch) => void}} actions
   */
  constructor(app, actions) {
    this.app = app;
    this.actions = actions;
    this.surface = new Surface(() => this.draw(), {
      hover: (point, event) => this.#hover(point, event),
      click: (point) => this.#moveCursor(this.#branchAt(point)),
      doubleClick: (point) => this.#open(this.#branchAt(point)),
      drag: (start) => this.#drag(start),
      zoom: (...gesture) => this.#zoom(...gesture),
    });
    this.element = this.surface.element;
  }

  /**
   * @param {Branch} root
   * @param {number[]} zoom
   * @param {boolean} upward
   */
  show(root, zoom, upward) {
    if (root !== this.#root) this.#cursor = this.#cursor && root.descend(this.#cursor.path());
    this.#root = root;
    this.#upward = upward;
    this.element.classList.toggle("upward", upward);
    const widest = root.descend(zoom);
    if (widest !== this.#widest) this.#fill(widest);
    this.draw();
  }

  /** @param {Branch} branch */
  #fill(branch) {
    this.#widest = branch;
    this.#view = extentOf(branch);
    this.#limits = { from: 0, until: this.#root?.size ?? 0 };
    this.#levels = branch.depth + branch.reach + 1;
    this.surface.clear(this.#levels * ROW_HEIGHT);
    const room = Math.min(branch.reach, this.surface.height / ROW_HEIGHT - 4);
    this.#reveal(branch.depth + Math.floor(room));
    this.#reveal(Math.max(branch.depth - 1, 0));
  }

  /** @param {number} depth */
  #reveal(depth) {
    const { offset, height, scroller } = this.surface;
    const top = depth * ROW_HEIGHT;
    const wanted = Math.min(top, Math.max(offset, top + ROW_HEIGHT - height));
    scroller.scrollTop = this.#upward ? -wanted : wanted;
  }

  /** @param {Branch} branch */
  #colour(branch) {
    const { palette, labels, analysis } = this.app;
    if (!analysis.baseline) return palette.ofLabel(labels[branch.label]);
    const change = (branch.total - branch.before) / Math.max(branch.total, branch.before, 1);
    return palette.ofChange(analysis.verdictOf(branch.label)?.isNoise ? 0 : change);
  }

  /** @param {Box} box */
  #paint(box) {
    const { palette, labels, state } = this.app;
    const { branch } = box;
    const colours = palette.ofBox(this.#colour(branch), this.app.analysis.matches?.[branch.label]);
    this.surface.box(box, colours, labels[branch.label].name);
    this.#underlineMatches(box);
    if (branch.label && branch.label === state.selected)
      this.surface.outline(box, palette.theme.text, branch === this.#cursor ? 2 : 1);
    this.#boxes.push(box);
  }

  /**
   * Shows how much of a box is matches further on, which may be too deep or narrow to see.
   * @param {Box} box
   */
  #underlineMatches({ branch, left, right, y }) {
    const { analysis, palette } = this.app;
    const byNode = analysis.matches && !analysis.matches[branch.label] && analysis.matchedByNode;
    const matched = byNode ? branch.sumOf(byNode) : 0;
    if (matched <= 0) return;
    this.surface.context.fillStyle = palette.theme.found;
    this.surface.context.fillRect(
      left,
      y + ROW_HEIGHT - 3,
      Math.max(((right - left - 1) * matched) / branch.total, 1),
      2,
    );
  }

  draw() {
    const { surface } = this;
    const root = this.#root;
    surface.clear(this.#levels * ROW_HEIGHT);
    this.#boxes = [];
    if (!root?.size || !surface.width) return;
    const { width, height, offset } = surface;
    const scale = width / (this.#view.until - this.#view.from);
    const rowAt = (/** @type {number} */ depth) => {
      const top = depth * ROW_HEIGHT - offset;
      return this.#upward ? height - top - ROW_HEIGHT : top;
    };
    const inSight = (/** @type {number} */ depth) => (depth + 1) * ROW_HEIGHT > offset;
    const start = -this.#view.from * scale;
    const pending = [{ branch: root, left: start, right: start + root.size * scale, y: rowAt(0) }];
    for (let box; (box = pending.pop());) {
      const depth = box.branch.depth + 1;
      if (inSight(depth - 1)) this.#paint(box);
      if (depth * ROW_HEIGHT >= offset + height) continue;
      const y = rowAt(depth);
      let [left, right] = [box.left, box.left];
      for (const branch of box.branch.children) {
        right += branch.size * scale;
        if (branch.size * scale < NARROWEST_BOX) continue;
        if (right > 0 && left < width) pending.push({ branch, left, right, y });
        left = right;
      }
      if (right - left > 0.25 && right > 0 && left < width && inSight(depth))
        surface.box({ left, right, y }, [this.app.palette.theme.faded]);
    }
  }

  /** @param {Point} point */
  #branchAt({ x, y }) {
    return this.#boxes.find(
      (box) => y >= box.y && y < box.y + ROW_HEIGHT && x >= box.left && x < box.right,
    )?.branch;
  }

  /**
   * @param {Point} point
   * @param {MouseEvent} event
   */
  #hover(point, event) {
    const { app } = this;
    const branch = this.#branchAt(point);
    if (!branch) return hideTooltip();
    const { total, before, self, label } = branch;
    const content = describe(app, label, [
      ["Total", app.analysis.baseline ? changeText(app, before, total) : costText(app, total)],
      !app.analysis.baseline && self && ["Self", costText(app, self)],
      app.analysis.verdictOf(label)?.isNoise && [
        "",
        "Its change, over all stacks, is within noise.",
      ],
    ]);
    showTooltip(event, ...content);
  }

  /** @param {Branch | undefined} branch */
  #moveCursor(branch) {
    this.#cursor = branch;
    if (branch) this.actions.select(branch);
    this.draw();
  }

  /** @param {Branch | undefined} branch */
  #open(branch) {
    hideTooltip();
    this.#widest = undefined;
    if ((branch ??= this.#root)) this.actions.open(branch);
  }

  /** @type {import("../widgets/surface.js").Gestures["zoom"]} */
  #zoom(...gesture) {
    this.#view = zoomed(this.#view, this.#limits, this.#limits.until / 1e7, ...gesture);
    this.#levels = (this.#root?.reach ?? 0) + 1;
    this.draw();
  }

  /** @param {Point} last */
  #drag(last) {
    return (/** @type {Point} */ point) => {
      this.surface.scroller.scrollTop += last.y - point.y;
      this.#zoom(0, 1, (last.x - point.x) / this.surface.width);
      last = point;
    };
  }

  /** @param {string} key */
  onKey(key) {
    const at = this.#cursor ?? this.#widest;
    if (!at) return false;
    const siblings = at.parent?.children ?? [];
    /** @type {Record<string, Branch | undefined>} */
    const moves = {
      ArrowLeft: siblings[siblings.indexOf(at) - 1],
      ArrowRight: siblings[siblings.indexOf(at) + 1],
      [this.#upward ? "ArrowDown" : "ArrowUp"]: at.parent,
      [this.#upward ? "ArrowUp" : "ArrowDown"]: at.children[0],
    };
    if (key in moves) {
      const next = moves[key] ?? at;
      this.#reveal(next.depth);
      this.#moveCursor(next);
    } else if (key === "Enter") this.#open(at);
    else if (key === "0") this.#open(undefined);
    else if (key === "+" || key === "=" || key === "-") this.#zoom(0.5, key === "-" ? 2 : 0.5, 0);
    else return false;
    return true;
  }
}
