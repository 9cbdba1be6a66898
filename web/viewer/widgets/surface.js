// A canvas as large as what is visible, under a scrolling element as tall as the whole picture.

import { el, hideTooltip } from "./dom.js";

/** @import { Range } from "../data/recording.js" */

export const ROW_HEIGHT = 18;
const FONT = "12px system-ui, sans-serif";
const PADDING = 4;
/** A press that moves less than this is a click. */
const DRAG_THRESHOLD = 4;

/** @type {Map<string, number>} */
const textWidths = new Map();

/**
 * @typedef {{x: number, y: number}} Point
 * @typedef {object} Gestures
 * @property {(point: Point, event: MouseEvent) => void} hover
 * @property {(point: Point, event: MouseEvent) => void} click
 * @property {(point: Point) => void} doubleClick
 * @property {(start: Point) => (point: Point) => void} drag
 * @property {(at: number, factor: number, shift: number) => void} zoom `at` and `shift` are
 *   shares of the width.
 */

/**
 * The range after a zoom gesture, kept within `limits`.
 * @param {Range} range
 * @param {Range} limits
 * @param {number} narrowest
 * @param {Parameters<Gestures["zoom"]>} gesture
 * @returns {Range}
 */
export function zoomed({ from, until }, limits, narrowest, ...[at, factor, shift]) {
  const width = Math.min(Math.max((until - from) * factor, narrowest), limits.until - limits.from);
  const start = from + at * (until - from - width) + shift * width;
  const kept = Math.max(limits.from, Math.min(start, limits.until - width));
  return { from: kept, until: kept + width };
}

/** @param {WheelEvent} event */
export function wheelFactor({ deltaY }) {
  return Math.exp(Math.max(-40, Math.min(deltaY, 40)) / 100);
}

export class Surface {
  width = 0;
  height = 0;
  canvas = el("canvas");
  content = el("div", "content");
  scroller = el("div", { className: "scroller", tabIndex: 0 }, this.content);
  element = el("div", "surface", this.canvas, this.scroller);
  context = /** @type {CanvasRenderingContext2D} */ (this.canvas.getContext("2d"));

  /**
   * @param {() => void} draw
   * @param {Gestures} gestures
   */
  constructor(draw, gestures) {
    new ResizeObserver(() => {
      const { clientWidth, clientHeight } = this.scroller;
      if (clientWidth && (clientWidth !== this.width || clientHeight !== this.height)) draw();
    }).observe(this.scroller);
    this.scroller.onscroll = draw;
    this.#watchPointer(gestures);
    this.#watchWheel(gestures);
  }

  /** How far it is scrolled from the edge where the picture starts. */
  get offset() {
    return Math.abs(this.scroller.scrollTop);
  }

  /** @param {MouseEvent} event */
  #point(event) {
    const { left, top } = this.scroller.getBoundingClientRect();
    return { x: event.clientX - left, y: event.clientY - top };
  }

  /** @param {Gestures} gestures */
  #watchPointer(gestures) {
    const scroller = this.scroller;
    /** @type {Point | undefined} */
    let pressed;
    /** @type {((point: Point) => void) | undefined} */
    let dragTo;
    scroller.onpointerdown = (event) => {
      const point = this.#point(event);
      pressed = event.button === 0 && point.x < this.width ? point : undefined;
      dragTo = undefined;
    };
    scroller.onpointermove = (event) => {
      const point = this.#point(event);
      if (!pressed || !event.buttons) return gestures.hover(point, event);
      if (!dragTo && Math.hypot(point.x - pressed.x, point.y - pressed.y) >= DRAG_THRESHOLD) {
        scroller.setPointerCapture(event.pointerId);
        hideTooltip();
        dragTo = gestures.drag(pressed);
      }
      dragTo?.(point);
    };
    scroller.onclick = (event) => dragTo || gestures.click(this.#point(event), event);
    scroller.ondblclick = (event) => gestures.doubleClick(this.#point(event));
    scroller.onpointerleave = hideTooltip;
  }

  /** @param {Gestures} gestures */
  #watchWheel(gestures) {
    const onWheel = (/** @type {WheelEvent} */ event) => {
      hideTooltip();
      const zooms = event.ctrlKey || event.metaKey;
      if (!zooms && Math.abs(event.deltaX) <= Math.abs(event.deltaY)) return;
      event.preventDefault();
      const factor = zooms ? wheelFactor(event) : 1;
      gestures.zoom(this.#point(event).x / this.width, factor, event.deltaX / this.width);
    };
    this.scroller.addEventListener("wheel", onWheel, { passive: false });
  }

  /**
   * Starts a new picture.
   * @param {number} fullHeight
   */
  clear(fullHeight) {
    this.content.style.height = `${fullHeight}px`;
    const { canvas, context, scroller } = this;
    this.width = scroller.clientWidth;
    this.height = scroller.clientHeight;
    const [width, height] = [this.width, this.height].map((n) => Math.round(n * devicePixelRatio));
    if (canvas.width !== width || canvas.height !== height) {
      Object.assign(canvas, { width, height });
      Object.assign(canvas.style, { width: `${this.width}px`, height: `${this.height}px` });
    }
    context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    context.clearRect(0, 0, this.width, this.height);
    context.font = FONT;
    context.textBaseline = "middle";
  }

  /** @param {string} text */
  #measure(text) {
    let width = textWidths.get(text);
    if (width === undefined) textWidths.set(text, (width = this.context.measureText(text).width));
    return width;
  }

  /**
   * Shortens a name to fit. Scopes go first and then the middle, as many names share a prefix.
   * @param {string} name
   * @param {number} room
   */
  #fit(name, room) {
    if (this.#measure(name) <= room) return name;
    const scope = name.lastIndexOf("::");
    const text = scope > 0 ? name.slice(scope + 2) : name;
    if (scope > 0 && this.#measure(`…${text}`) <= room) return `…${text}`;
    let [head, tail, used] = [0, 0, this.#measure("…")];
    while (head + tail < text.length) {
      const isTail = tail < head;
      if ((used += this.#measure(text[isTail ? text.length - 1 - tail : head])) > room) break;
      if (isTail) tail++;
      else head++;
    }
    return tail > 1 ? `${text.slice(0, head)}…${text.slice(-tail)}` : "";
  }

  /**
   * A box one row high, cut to the canvas.
   * @param {{left: number, right: number, y: number}} box
   * @param {[string, string?]} colours Of the box, and of its text.
   * @param {string} [name]
   */
  box({ left, right, y }, [colour, textColour = ""], name) {
    const context = this.context;
    const x = Math.max(left, 0);
    const width = Math.min(right, this.width) - x;
    context.fillStyle = colour;
    context.fillRect(x, y, width > 3 ? width - 1 : width, ROW_HEIGHT - 1);
    if (!name || width < 26) return;
    context.fillStyle = textColour;
    context.fillText(this.#fit(name, width - 2 * PADDING), x + PADDING, y + ROW_HEIGHT / 2);
  }

  /**
   * @param {{left: number, right: number, y: number}} box
   * @param {string} colour
   * @param {number} lineWidth
   */
  outline({ left, right, y }, colour, lineWidth) {
    const x = Math.max(left, 0) + lineWidth / 2;
    const width = Math.max(Math.min(right, this.width) - 1 - x - lineWidth / 2, 0);
    Object.assign(this.context, { strokeStyle: colour, lineWidth });
    this.context.strokeRect(x, y + lineWidth / 2, width, ROW_HEIGHT - 1 - lineWidth);
  }
}
