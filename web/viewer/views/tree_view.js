// The call tree as a table whose rows open.

import { el } from "../widgets/dom.js";
import { Table } from "../widgets/table.js";
import { changeColumn, costColumn, moduleColumns, nameCell } from "./cells.js";

/** @import { App } from "../app.js" */
/** @import { Branch } from "../data/branch.js" */
/** @import { TableColumn } from "../widgets/table.js" */

/** Deeper rows start again from the left, with their depth beside them. */
const INDENT_LEVELS = 48;
/** The most rows that one action opens. */
const MOST_OPENED = 20000;

export class TreeView {
  /** @type {Branch | undefined} */
  #root;
  /** @type {Branch | undefined} */
  #cursor;
  /** @type {Set<Branch>} */
  #opened = new Set();
  /** @type {Branch[]} */
  #rows = [];

  /** @param {App} app */
  constructor(app) {
    this.app = app;
    /** @type {Table<Branch>} */
    this.table = new Table({
      isSelected: (branch) => branch === this.#cursor,
      select: (branch) => this.#moveCursor(branch),
      open: (branch) => this.#toggle(branch),
    });
    this.element = this.table.element;
  }

  update() {
    const { root } = this.app.analysis;
    if (root !== this.#root) this.#replaceRoot(root);
    this.table.show(this.#columns(), this.#rows);
  }

  /** @param {Branch} root */
  #replaceRoot(root) {
    const path = this.#cursor?.path();
    this.#root = root;
    this.#opened = new Set([root]);
    this.#cursor = path && root.descend(path);
    for (let at = this.#cursor?.parent; at; at = at.parent) this.#opened.add(at);
    if (!this.#cursor?.parent && !this.app.state.inverted) this.#openHotPath(root);
    this.#listRows();
  }

  /**
   * Opens calls as long as one of them holds most of the cost.
   * @param {Branch} branch
   */
  #openHotPath(branch) {
    for (let at = branch; at && at.size > branch.size / 3; at = at.children[0])
      this.#opened.add(at);
  }

  /** @param {Branch} branch */
  #openAll(branch) {
    const reached = [branch];
    for (let i = 0; i < reached.length && reached.length < MOST_OPENED; i++) {
      this.#opened.add(reached[i]);
      for (const child of reached[i].children) reached.push(child);
    }
  }

  #listRows() {
    this.#rows = [];
    const pending = this.#root ? [this.#root] : [];
    for (let branch; (branch = pending.pop());) {
      if (branch.parent) this.#rows.push(branch);
      if (this.#opened.has(branch))
        for (let i = branch.children.length; i--;) pending.push(branch.children[i]);
    }
  }

  /** @param {Branch} branch */
  #moveCursor(branch) {
    this.#cursor = branch;
    this.app.select(branch.label);
    this.table.reveal(this.#rows.indexOf(branch));
    this.table.draw();
  }

  /** @param {Branch} branch */
  #toggle(branch) {
    if (!this.#opened.delete(branch)) this.#openHotPath(branch);
    this.#refresh();
  }

  #refresh() {
    this.#listRows();
    this.update();
  }

  /** @param {Branch} branch */
  #nameCell(branch) {
    const level = branch.depth - 1;
    const twisty = el("span", "twisty");
    if (branch.children.length) {
      twisty.ariaExpanded = String(this.#opened.has(branch));
      twisty.onmousedown = (event) => {
        event.stopPropagation();
        this.#toggle(branch);
      };
    }
    const cell = nameCell(this.app, branch.label);
    cell.style.paddingLeft = `${10 * (level % INDENT_LEVELS)}px`;
    cell.prepend(twisty);
    if (level >= INDENT_LEVELS) cell.append(el("span", "muted", ` depth ${branch.depth}`));
    return cell;
  }

  /** @returns {TableColumn<Branch>[]} */
  #columns() {
    const { app } = this;
    /** @type {TableColumn<Branch>[]} */
    const columns = [
      costColumn(app, "Total", (branch) => branch.total),
      app.analysis.baseline
        ? changeColumn(app, "Change", (branch) => [branch.before, branch.total, branch.label])
        : costColumn(app, "Self", (branch) => branch.self),
      {
        title: app.state.inverted ? "Function, then its callers" : "Function, then its callees",
        width: "minmax(120px, 1fr)",
        cell: (branch) => this.#nameCell(branch),
      },
      ...moduleColumns(app, (/** @type {Branch} */ branch) => branch.label),
    ];
    return columns.map((column) => ({ ...column, key: undefined }));
  }

  /** @param {string} key */
  onKey(key) {
    const at = this.#cursor;
    if (!at || !["ArrowLeft", "ArrowRight", "*"].includes(key)) return this.table.onKey(key);
    const isOpen = this.#opened.has(at) && at.children.length > 0;
    if (key === "*") this.#openAll(at);
    else if (key === "ArrowRight" && isOpen) this.#moveCursor(at.children[0]);
    else if (key === "ArrowRight") this.#opened.add(at);
    else if (isOpen) this.#opened.delete(at);
    else if (at.parent?.parent) this.#moveCursor(at.parent);
    this.#refresh();
    return true;
  }
}
