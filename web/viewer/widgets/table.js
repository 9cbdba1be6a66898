// A table that builds only the rows in sight, so that its length does not matter.

import { el, fill } from "./dom.js";

const TABLE_ROW_HEIGHT = 22;

/**
 * @template Row
 * @typedef {object} TableColumn
 * @property {string} title
 * @property {string} width As in `grid-template-columns`.
 * @property {(row: Row) => HTMLElement} cell
 * @property {boolean} [isNumber]
 * @property {(row: Row) => number | string} [key] To sort by.
 */

/**
 * @template Row
 * @typedef {object} RowActions
 * @property {(row: Row) => boolean} isSelected
 * @property {(row: Row) => boolean} [isCursor] Where keys move from, if several are selected.
 * @property {(row: Row) => void} select
 * @property {(row: Row) => void} [open]
 */

/** @template Row */
export class Table {
  /** @type {Row[]} */
  rows = [];
  /** @type {TableColumn<Row>[]} */
  #columns = [];
  /** @type {Row[]} */
  #unsorted = [];
  #head = el("div", { className: "row head", role: "row" });
  #window = el("div", { role: "rowgroup" });
  #body = el("div", "body", this.#window);
  element = el("div", { className: "table", role: "table", tabIndex: 0 }, this.#head, this.#body);

  /**
   * @param {RowActions<Row>} actions
   * @param {string} sortedBy The title of a column.
   */
  constructor(actions, sortedBy = "") {
    this.actions = actions;
    this.order = { title: sortedBy, reversed: false };
    this.element.onscroll = () => this.draw();
    new ResizeObserver(() => this.draw()).observe(this.element);
    // Rows are rebuilt between the two clicks of a double click, so the body listens.
    this.#body.onmousedown = (event) => {
      const top = this.#body.getBoundingClientRect().top;
      const row = this.rows[Math.floor((event.clientY - top) / TABLE_ROW_HEIGHT)];
      if (row === undefined || event.button) return;
      (event.detail === 2 && actions.open ? actions.open : actions.select)(row);
    };
  }

  /**
   * @param {TableColumn<Row>[]} columns
   * @param {Row[]} rows
   */
  show(columns, rows) {
    this.#columns = columns;
    this.element.style.setProperty("--columns", columns.map((column) => column.width).join(" "));
    fill(this.#head, ...columns.map((column) => this.#heading(column)));
    if (rows !== this.#unsorted) this.rows = this.#sorted((this.#unsorted = rows));
    this.#body.style.height = `${rows.length * TABLE_ROW_HEIGHT}px`;
    this.draw();
  }

  /** @param {Row[]} rows */
  #sorted(rows) {
    const column = this.#columns.find(({ title }) => title === this.order.title);
    if (!column?.key) return rows;
    const keys = rows.map(column.key);
    const sign = Boolean(column.isNumber) === this.order.reversed ? 1 : -1;
    return [...rows.keys()]
      .sort((a, b) => (keys[a] < keys[b] ? -sign : keys[a] > keys[b] ? sign : 0))
      .map((i) => rows[i]);
  }

  /** @param {TableColumn<Row>} column */
  #heading({ title, key, isNumber }) {
    const heading = el("div", { role: "columnheader", className: isNumber ? "number" : "" }, title);
    if (!key) return heading;
    const isCurrent = title === this.order.title;
    const descends = Boolean(isNumber) !== this.order.reversed;
    heading.ariaSort = !isCurrent ? "none" : descends ? "descending" : "ascending";
    heading.onclick = () => {
      this.order = { title, reversed: isCurrent && !this.order.reversed };
      this.element.scrollTop = 0;
      this.show(this.#columns, [...this.#unsorted]);
    };
    return heading;
  }

  draw() {
    const first = Math.floor(this.element.scrollTop / TABLE_ROW_HEIGHT);
    const count = Math.ceil(this.element.clientHeight / TABLE_ROW_HEIGHT) + 1;
    const rows = this.rows.slice(first, first + count).map((row) => {
      const cells = this.#columns.map((column) =>
        Object.assign(column.cell(row), { role: "cell" }),
      );
      const ariaSelected = String(this.actions.isSelected(row));
      return el("div", { className: "row", role: "row", ariaSelected }, ...cells);
    });
    this.#window.style.translate = `0 ${first * TABLE_ROW_HEIGHT}px`;
    fill(this.#window, ...rows);
  }

  /**
   * Scrolls a row into sight, if it is not.
   * @param {number} index
   * @param {boolean} centred
   */
  reveal(index, centred = false) {
    const { scrollTop, clientHeight } = this.element;
    const top = index * TABLE_ROW_HEIGHT;
    const lowest = top + 2 * TABLE_ROW_HEIGHT + 4 - clientHeight;
    if (index < 0 || (scrollTop <= top && scrollTop >= lowest)) return;
    this.element.scrollTop = centred ? top - clientHeight / 2 : scrollTop > top ? top : lowest;
    this.draw();
  }

  /** @param {string} key */
  onKey(key) {
    const at = this.rows.findIndex(this.actions.isCursor ?? this.actions.isSelected);
    const page = Math.floor(this.element.clientHeight / TABLE_ROW_HEIGHT) - 2;
    /** @type {Record<string, number>} */
    const steps = {
      ArrowUp: -1,
      ArrowDown: 1,
      PageUp: -page,
      PageDown: page,
      Home: -Infinity,
      End: Infinity,
    };
    if (key === "Enter" && at >= 0) this.actions.open?.(this.rows[at]);
    if (!(key in steps) || !this.rows.length) return key === "Enter";
    const next = Math.max(0, Math.min(at + steps[key], this.rows.length - 1));
    this.actions.select(this.rows[next]);
    this.reveal(next);
    return true;
  }
}
