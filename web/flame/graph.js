// The frames of a flame graph, and their drawing. The SVG is a whole picture without any script;
// this takes over its elements, and adds those of narrower frames as zooming makes room for them.

/**
 * @typedef {object} Frame
 * @property {string} name
 * @property {number} depth
 * @property {number} start Its left edge, in units of weight.
 * @property {number} weight
 * @property {number} self
 * @property {number} baseline In a comparison, its weight before.
 * @property {number} baselineSelf
 * @property {string} fill
 * @property {Frame | null} parent
 * @property {Frame[]} children
 * @property {SVGGElement | null} element
 * @property {string | null} note What --nameattr gives as its tooltip.
 */

/** @param {Set<Frame>} frames */
function deepestOf(frames) {
  return [...frames].reduce((deepest, frame) => Math.max(deepest, frame.depth), 0);
}

export class Graph {
  /** @readonly */
  static NAMESPACE = "http://www.w3.org/2000/svg";
  static MIN_PIXELS = 0.1;
  static LABEL_INSET = 4;

  /** @param {SVGSVGElement} svg */
  constructor(svg) {
    this.svg = svg;
    this.layer = /** @type {SVGGElement} */ (svg.querySelector("#frames"));
    this.settings = this.layer.dataset;
    this.width = svg.viewBox.baseVal.width;
    this.height = svg.viewBox.baseVal.height;
    this.margin = Number(this.settings.margin);
    this.rowHeight = Number(this.settings.rowHeight);
    this.growsDown = "growsDown" in this.settings;
    /** @type {Frame[]} Callers come before their callees. */
    this.frames = [];
    /** @type {Map<Element, Frame>} */
    this.frameOfElement = new Map();
    this.#readFrames();
    this.roots = this.frames.filter((frame) => !frame.parent);
    this.shown = new Set(this.frameOfElement.values());
    this.names = new Set(this.frames.flatMap((frame) => (frame.parent ? frame.name : [])));
    this.picturedDepth = deepestOf(this.shown);
    this.extraHeight = 0;
    /** How far the frames are moved down, to make room above them. */
    this.lift = 0;
    /** @type {Frame | null} */
    this.zoomed = null;
    /** @type {Frame | null} The one that the keyboard is on. */
    this.cursor = null;
    /** @type {Set<string> | null} The names that a search found. */
    this.found = null;
  }

  /** @param {string} id */
  #linesOf(id) {
    return (this.svg.querySelector(id)?.textContent ?? "").split("\n").slice(0, -1);
  }

  #readFrames() {
    const names = this.#linesOf("#names");
    const elements = [...this.layer.querySelectorAll("g")].values();
    /** @type {Frame[]} */
    const path = [];
    for (const row of this.#linesOf("#rows")) {
      const columns = row.split(" ").map(Number);
      const [name, depth, gap, weight, self, fill, drawn, baseline, baselineSelf] = columns;
      const parent = path[depth - 1] ?? null;
      const left = path[depth];
      /** @type {Frame} */
      const frame = {
        name: names[name],
        depth,
        start: gap + (left ? left.start + left.weight : (parent?.start ?? 0)),
        weight,
        self,
        baseline,
        baselineSelf,
        fill: `#${fill.toString(16).padStart(6, "0")}`,
        parent,
        children: [],
        element: null,
        note: null,
      };
      parent?.children.push(frame);
      path.length = depth;
      path.push(frame);
      this.frames.push(frame);
      if (drawn) this.#adopt(frame, /** @type {SVGGElement} */ (elements.next().value));
    }
  }

  /**
   * @param {Frame} frame
   * @param {SVGGElement} element
   */
  #adopt(frame, element) {
    const title = element.querySelector("title");
    if (title && "custom" in title.dataset) frame.note = title.textContent;
    title?.remove();
    frame.element = element;
    this.frameOfElement.set(element, frame);
    return element;
  }

  /** @param {Frame} frame */
  #createElement(frame) {
    const element = this.layer.appendChild(document.createElementNS(Graph.NAMESPACE, "g"));
    const rect = element.appendChild(document.createElementNS(Graph.NAMESPACE, "rect"));
    rect.setAttribute("y", String(this.topOf(frame.depth)));
    rect.setAttribute("height", String(Math.max(this.rowHeight - 1, 1)));
    rect.setAttribute("rx", "2");
    rect.setAttribute("fill", frame.fill);
    return this.#adopt(frame, element);
  }

  /** @param {number} depth */
  topOf(depth) {
    return Number(this.settings.rootTop) + (this.growsDown ? depth : -depth) * this.rowHeight;
  }

  /** @param {EventTarget | null} target */
  frameAt(target) {
    const element = target instanceof Element ? target.closest("g") : null;
    return (element && this.frameOfElement.get(element)) ?? null;
  }

  /**
   * @param {string} name
   * @param {number} width
   */
  #fit(name, width) {
    const room = Math.floor((width - 1.5 * Graph.LABEL_INSET) / Number(this.settings.letterWidth));
    if (room < 3) return "";
    const letters = [...name];
    return letters.length <= room ? name : `${letters.slice(0, room - 1).join("")}..`;
  }

  /**
   * @param {Frame} frame
   * @param {number} left
   * @param {number} width
   * @param {boolean} isAncestor
   */
  #place(frame, left, width, isAncestor) {
    const element = frame.element ?? this.#createElement(frame);
    const rect = /** @type {SVGRectElement} */ (element.querySelector("rect"));
    rect.setAttribute("x", left.toFixed(2));
    rect.setAttribute("width", (width - Math.min(width / 4, 0.6)).toFixed(2));
    element.querySelector("text")?.remove();
    const label = this.#fit(frame.name, width);
    if (label) {
      const text = element.appendChild(document.createElementNS(Graph.NAMESPACE, "text"));
      text.setAttribute("x", (left + Graph.LABEL_INSET).toFixed(2));
      text.setAttribute("y", String(this.topOf(frame.depth) + Number(this.settings.labelDrop)));
      text.textContent = label;
    }
    element.classList.toggle("hidden", false);
    element.classList.toggle("ancestor", isAncestor);
    this.shown.add(frame);
  }

  draw() {
    const wereShown = this.shown;
    this.shown = new Set();
    const room = this.width - 2 * this.margin;
    const start = this.zoomed?.start ?? 0;
    const scale = room / (this.zoomed?.weight ?? Number(this.settings.extent));
    for (let frame = this.zoomed?.parent; frame; frame = frame.parent)
      this.#place(frame, this.margin, room, true);
    const pending = this.zoomed ? [this.zoomed] : [...this.roots];
    for (let frame; (frame = pending.pop());) {
      const width = frame.weight * scale;
      if (width < Graph.MIN_PIXELS && frame.parent) continue;
      this.#place(frame, this.margin + (frame.start - start) * scale, width, false);
      for (const child of frame.children) pending.push(child);
    }
    for (const frame of wereShown)
      if (!this.shown.has(frame)) frame.element?.classList.add("hidden");
    this.#makeRoom();
  }

  /** The picture has rows only for the frames that it came with. */
  #makeRoom() {
    this.extraHeight = Math.max(deepestOf(this.shown) - this.picturedDepth, 0) * this.rowHeight;
    this.lift = this.growsDown ? 0 : this.extraHeight;
    this.layer.setAttribute("transform", `translate(0 ${this.lift})`);
  }

  /** Shows what the search found and where the cursor is. */
  mark() {
    for (const frame of this.shown) {
      frame.element?.classList.toggle("match", this.found?.has(frame.name) ?? false);
      frame.element?.classList.toggle("cursor", frame === this.cursor);
    }
    this.layer.classList.toggle("searching", this.found !== null);
  }

  /**
   * The frames in view that the search found, less those inside another such, which would count
   * the same weight again.
   */
  outermostMatches() {
    const matches = [];
    const pending = [this.zoomed ?? this.roots[0]];
    for (let frame; (frame = pending.pop());) {
      if (frame.parent && this.found?.has(frame.name)) matches.push(frame);
      else for (const child of frame.children) pending.push(child);
    }
    return matches.reverse();
  }
}
