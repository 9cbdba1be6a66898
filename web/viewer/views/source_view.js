// The selected function's lines and instructions, with their costs.

import { cached } from "../data/cached.js";
import { listInstructions, listLines } from "../data/listing.js";
import { el, fill } from "../widgets/dom.js";
import { Table } from "../widgets/table.js";
import { costColumn } from "./cells.js";

/** @import { App } from "../app.js" */
/** @import { Annotation, Entry } from "../data/listing.js" */
/** @import { TableColumn } from "../widgets/table.js" */

/** @param {Entry[]} entries */
function byCost(entries) {
  return entries.toSorted((a, b) => b.total - a.total);
}

export class SourceView {
  /** @type {Entry | undefined} Rows of its line are marked in both tables. */
  #cursor;
  /** @type {Map<number, Annotation | undefined>} */
  #annotations = new Map();
  #caption = el("div", "caption");
  #lines = this.#createTable();
  #instructions = this.#createTable();

  /** @param {App} app */
  constructor(app) {
    this.app = app;
    const tables = el("div", "split even", this.#lines.element, this.#instructions.element);
    this.element = el("div", "stacked listing", this.#caption, tables);
  }

  /** @returns {Table<Entry>} */
  #createTable() {
    return new Table({
      isSelected: (entry) => this.#isAtCursor(entry),
      isCursor: (entry) => entry === this.#cursor,
      select: (entry) => this.#moveCursor(entry),
    });
  }

  /** @param {Entry} entry */
  #moveCursor(entry) {
    this.#cursor = entry;
    for (const table of [this.#lines, this.#instructions]) {
      const counterparts = table.rows.filter((row) => this.#isAtCursor(row));
      const shown = counterparts.includes(entry) ? entry : byCost(counterparts)[0];
      table.reveal(table.rows.indexOf(shown), shown !== entry);
      table.draw();
    }
  }

  /** @param {Entry} entry */
  #isAtCursor(entry) {
    const cursor = this.#cursor;
    return (
      entry === cursor ||
      (entry.line > 0 && entry.line === cursor?.line && entry.file === cursor.file)
    );
  }

  /** @param {number} id A function's. */
  #annotationOf(id) {
    const { server, whole, store } = this.app;
    if (!server) return whole.annotations?.[id];
    if (!this.#annotations.has(id)) {
      this.#annotations.set(id, undefined);
      void server.get(`annotation?function=${id}`).then((packet) => {
        this.#annotations.set(id, packet?.header.annotation);
        store.notify();
      });
    }
    return this.#annotations.get(id);
  }

  #weights = cached(
    /** @type {(weights: Float64Array, nodeOf: Int32Array) => Float64Array} */
    (weights, nodeOf) => weights.map((weight, stack) => (nodeOf[stack] < 0 ? 0 : weight)),
  );
  #listLines = cached(listLines);
  #listInstructions = cached(listInstructions);

  update() {
    const { analysis, state, labels } = this.app;
    const labelOf = analysis.labels.ofFunctions[0];
    const weights = this.#weights(analysis.stackWeights, analysis.exact.tree.nodeOf[0]);
    const id = labelOf.indexOf(state.selected);
    const annotation = id > 0 ? this.#annotationOf(id) : undefined;
    const lines = this.#listLines(analysis.recording, weights, labelOf, state.selected, annotation);
    this.#show(this.#lines, "Line", lines);
    this.#show(
      this.#instructions,
      "Address",
      this.#listInstructions(analysis.recording, weights, annotation),
    );
    const remarks = [
      "shares are of its total",
      ...(lines.length ? [] : ["no line numbers were recorded for it"]),
      ...(annotation?.remarks ?? [this.#whyNoAnnotation()]),
    ];
    fill(
      this.#caption,
      el("b", {}, labels[state.selected].name),
      " ",
      remarks.filter(Boolean).join("; "),
    );
  }

  #whyNoAnnotation() {
    const { server, whole } = this.app;
    if (server) return server.failure;
    return whole.annotations
      ? "a saved page has the code of the costliest functions; sonde view serves that of all"
      : "save the page with --with-source to have source text and machine code in it";
  }

  /**
   * @param {Table<Entry>} table
   * @param {string} title
   * @param {Entry[]} entries
   */
  #show(table, title, entries) {
    const isNew = entries !== table.rows;
    const whole = this.app.analysis.byLabel.total[this.app.state.selected];
    /** @type {TableColumn<Entry>[]} */
    const columns = [
      costColumn(this.app, "Self", (entry) => entry.self, whole),
      costColumn(this.app, "Total", (entry) => entry.total, whole),
      {
        title,
        width: title === "Line" ? "56px" : "84px",
        isNumber: true,
        cell: (entry) => el("div", "number muted", entry.place),
      },
      {
        title: "",
        width: "minmax(max-content, 1fr)",
        cell: (entry) =>
          el(
            "div",
            entry.place ? "code" : "file",
            entry.text,
            entry.inlined && el("span", "muted", `  # ${entry.inlined}`),
          ),
      },
    ];
    table.element.hidden = !entries.length;
    table.show(
      columns.map((column) => ({ ...column, key: undefined })),
      entries,
    );
    if (isNew) table.reveal(entries.indexOf(byCost(entries)[0]), true);
  }

  /** @param {string} key */
  onKey(key) {
    const { rows } = this.#instructions;
    const isInCode = !this.#lines.rows.length || rows.some((row) => row === this.#cursor);
    const table = isInCode ? this.#instructions : this.#lines;
    if (key !== "n") return table.onKey(key);
    const costly = byCost(table.rows.filter((row) => row.total));
    const next = costly[costly.findIndex((row) => row === this.#cursor) + 1] ?? costly[0];
    if (!next) return true;
    table.reveal(table.rows.indexOf(next), true);
    this.#moveCursor(next);
    return true;
  }
}
