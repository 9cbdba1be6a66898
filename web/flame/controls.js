// Zoom, search, tooltips, the keyboard and the URL.

import { Graph } from "./graph.js";
import { Words } from "./words.js";

/** @import { Frame } from "./graph.js" */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {(Node | string)[]} children
 */
function html(tag, properties, ...children) {
  const element = document.createElementNS("http://www.w3.org/1999/xhtml", tag);
  element.append(...children);
  return /** @type {HTMLElementTagNameMap[Tag]} */ (Object.assign(element, properties));
}

class Controls {
  static HINT = [
    "Click a frame to zoom",
    "/ searches",
    "Arrows move, Enter zooms",
    "Esc goes back",
  ].join("  \u00b7  ");

  matched = html("output", { id: "matched" });
  search = html("input", { id: "search", placeholder: "Search (regex)", spellcheck: false });
  ignoreCase = html("button", { id: "ignorecase", title: "Ignore case (Ctrl-I)" }, "aA");
  unzoom = html("button", { id: "unzoom", title: "Show everything (0)" }, "Reset zoom");
  details = html("output", { id: "details" });
  tooltip = html("div", { id: "tooltip", hidden: true });
  // It lies over the part of the graph that is in the window.
  overlay = document.createElementNS(Graph.NAMESPACE, "foreignObject");

  /** @param {Graph} graph */
  constructor(graph) {
    this.graph = graph;
    this.words = new Words(graph);
    const tools = [this.matched, this.unzoom, this.search, this.ignoreCase];
    this.overlay.id = "overlay";
    this.overlay.append(html("nav", {}, ...tools), this.details, this.tooltip);
    graph.svg.append(this.overlay);
    this.#listen();
    this.#readUrl();
    this.#fitWindow();
    this.#find();
    this.#point(null);
    if (!graph.growsDown) scrollTo(0, graph.height + graph.extraHeight);
  }

  #listen() {
    const { layer } = this.graph;
    layer.addEventListener("click", (event) => {
      if (event.target instanceof Element && event.target.closest("a")) return;
      this.#zoom(this.graph.frameAt(event.target));
    });
    layer.addEventListener("mousemove", (event) => this.#point(event));
    layer.addEventListener("mouseleave", () => this.#point(null));
    this.unzoom.addEventListener("click", () => this.#zoom(null));
    this.ignoreCase.addEventListener("click", () => this.#toggleCase());
    this.search.addEventListener("input", () => this.#find());
    addEventListener("keydown", (event) => this.#press(event));
    addEventListener("resize", () => this.#fitWindow());
    addEventListener("scroll", () => this.#followScroll());
  }

  #fitWindow() {
    const { graph } = this;
    if ("fillsWindow" in graph.settings) {
      graph.width =
        Math.max(visualViewport?.width ?? innerWidth, 400) * (visualViewport?.scale ?? 1);
      graph.svg.viewBox.baseVal.width = graph.width;
      graph.svg.setAttribute("width", String(graph.width));
    }
    this.#draw();
  }

  #followScroll() {
    const box = {
      x: scrollX,
      y: scrollY,
      width: Math.min(innerWidth, this.graph.width),
      height: innerHeight,
    };
    for (const [name, value] of Object.entries(box)) this.overlay.setAttribute(name, String(value));
  }

  #draw() {
    const { graph } = this;
    const scrolled = scrollY - graph.lift;
    graph.draw();
    graph.svg.viewBox.baseVal.height = Math.max(graph.height + graph.extraHeight, innerHeight);
    graph.svg.setAttribute("height", String(graph.svg.viewBox.baseVal.height));
    scrollTo(scrollX, scrolled + graph.lift);
    this.#followScroll();
    this.#update();
  }

  #update() {
    this.graph.mark();
    this.unzoom.hidden = !this.graph.zoomed;
    this.matched.textContent = this.words.matched();
    this.#writeUrl();
  }

  /** @param {Frame | null} frame */
  #zoom(frame) {
    this.graph.zoomed = frame === this.graph.roots[0] ? null : frame;
    this.graph.cursor = this.graph.cursor && frame;
    this.tooltip.hidden = true;
    this.#draw();
  }

  get #ignoresCase() {
    return this.ignoreCase.classList.contains("on");
  }

  #toggleCase() {
    this.ignoreCase.classList.toggle("on");
    this.#find();
  }

  /** What is no regular expression, such as `operator(`, is sought as it stands. */
  #pattern() {
    const flags = this.#ignoresCase ? "i" : "";
    try {
      return new RegExp(this.search.value, flags);
    } catch {
      return new RegExp(this.search.value.replace(/\W/g, "\\$&"), flags);
    }
  }

  #find() {
    const pattern = this.#pattern();
    this.graph.found = this.search.value
      ? new Set([...this.graph.names].filter((name) => pattern.test(name)))
      : null;
    this.#update();
  }

  /** @param {MouseEvent | null} event */
  #point(event) {
    const frame = event && this.graph.frameAt(event.target);
    this.#describe(frame ?? this.graph.cursor);
    this.tooltip.hidden = !frame;
    if (!frame) return;
    const cells = this.words.figures(frame).flat();
    this.tooltip.replaceChildren(
      html("strong", {}, frame.note ?? frame.name),
      ...cells.map((cell) => html("span", {}, cell)),
    );
    const area = this.overlay.getBoundingClientRect();
    const { offsetWidth: width, offsetHeight: height } = this.tooltip;
    const below = event.clientY + 18;
    const top = below + height < area.height ? below : event.clientY - height - 10;
    this.tooltip.style.left = `${Math.max(Math.min(event.clientX + 12, area.width - width - 4), 0)}px`;
    this.tooltip.style.top = `${Math.max(top, 0)}px`;
  }

  /** @param {Frame | null} frame */
  #describe(frame) {
    this.details.textContent = frame ? this.words.status(frame) : Controls.HINT;
    this.details.classList.toggle("hint", !frame);
  }

  /** @param {Frame | null | undefined} frame */
  #moveTo(frame) {
    if (!frame) return;
    if (!this.graph.shown.has(frame)) this.#zoom(frame.parent);
    this.graph.cursor = frame;
    this.graph.mark();
    this.#describe(frame);
    const top = this.graph.topOf(frame.depth) + this.graph.lift;
    if (top < scrollY + 48 || top > scrollY + innerHeight - 48)
      scrollTo(scrollX, top - innerHeight / 2);
  }

  /** @param {string} key */
  #neighbour(key) {
    const { cursor, growsDown, shown, zoomed, roots } = this.graph;
    if (!cursor) return zoomed ?? roots[0];
    if (key === (growsDown ? "ArrowUp" : "ArrowDown")) return cursor.parent;
    if (key === "ArrowUp" || key === "ArrowDown")
      return cursor.children
        .filter((child) => shown.has(child))
        .sort((a, b) => b.weight - a.weight)[0];
    const row = this.graph.frames.filter(
      (frame) => frame.depth === cursor.depth && shown.has(frame),
    );
    return row[row.indexOf(cursor) + (key === "ArrowRight" ? 1 : -1)];
  }

  /** @param {number} step */
  #nextMatch(step) {
    const matches = this.graph.outermostMatches().filter((frame) => this.graph.shown.has(frame));
    const index = matches.findIndex((frame) => frame === this.graph.cursor);
    this.#moveTo(matches.at(index < 0 ? Math.min(step, 0) : (index + step) % matches.length));
  }

  #goBack() {
    if (!this.search.value) return this.#zoom(null);
    this.search.value = "";
    this.search.blur();
    this.#find();
  }

  /**
   * @param {KeyboardEvent} event
   * @returns {(() => void) | undefined}
   */
  #actionOf({ key, ctrlKey, metaKey, altKey, shiftKey, target }) {
    const startSearch = () => (this.search.focus(), this.search.select());
    if (ctrlKey || metaKey) return { f: startSearch, i: () => this.#toggleCase() }[key];
    if (altKey) return undefined;
    if (key === "F3") return startSearch;
    if (key === "Escape") return () => (this.search.blur(), this.#goBack());
    if (target === this.search)
      return key === "Enter" ? () => (this.search.blur(), this.#nextMatch(1)) : undefined;
    if (key.startsWith("Arrow") && !shiftKey) return () => this.#moveTo(this.#neighbour(key));
    return {
      "/": startSearch,
      0: () => this.#zoom(null),
      n: () => this.#nextMatch(1),
      N: () => this.#nextMatch(-1),
      Backspace: () => this.#zoom(this.graph.zoomed?.parent ?? null),
      Enter: this.graph.cursor ? () => this.#zoom(this.graph.cursor) : undefined,
    }[key];
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    const action = this.#actionOf(event);
    if (!action) return;
    event.preventDefault();
    action();
  }

  #readUrl() {
    const state = new URLSearchParams(location.search);
    this.search.value = state.get("s") ?? "";
    this.ignoreCase.classList.toggle("on", state.has("i"));
    this.graph.zoomed =
      this.graph.frames.find(
        (frame) => String(frame.start) === state.get("x") && String(frame.depth) === state.get("y"),
      ) ?? null;
  }

  #writeUrl() {
    const url = new URL(location.href);
    const { zoomed } = this.graph;
    const state = {
      s: this.search.value || undefined,
      i: this.#ignoresCase ? 1 : undefined,
      x: zoomed?.start,
      y: zoomed?.depth,
    };
    for (const [name, value] of Object.entries(state)) {
      if (value === undefined) url.searchParams.delete(name);
      else url.searchParams.set(name, String(value));
    }
    try {
      if (url.href !== location.href) history.replaceState(null, "", url);
    } catch {
      // A sandboxed frame may not change its URL, and loses nothing but the link.
    }
  }
}

new Controls(new Graph(/** @type {SVGSVGElement} */ (document.querySelector("svg"))));
