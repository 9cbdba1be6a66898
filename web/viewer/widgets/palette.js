// Colours for canvases. The theme's own come from the style sheet.

/** @import { Label } from "../data/labels.js" */

const THEME_COLOURS = /** @type {const} */ ([
  "text",
  "ink",
  "muted",
  "line",
  "surface",
  "accent",
  "faded",
  "busy",
  "waiting",
  "found",
  "marked",
  "series",
  "slow",
]);

/** Modules get these in the order of their cost. Red is kept for the kernel. */
const MODULE_HUES = [80, 235, 150, 305, 190, 340, 120, 270];
const KIND_HUES = { user: undefined, kernel: 35, generated: 140, gpu: 290 };

/** @param {string} text */
function scatter(text) {
  let hash = 0x811c9dc5;
  for (let i = 0; i < text.length; i++) hash = Math.imul(hash ^ text.charCodeAt(i), 0x01000193);
  return (Math.imul(hash ^ (hash >>> 15), 0x2c1b3c6d) >>> 0) / 2 ** 32;
}

export class Palette {
  /** @type {Map<Label | string, string>} */
  #known = new Map();

  /** @param {string[]} moduleNames The costliest first. */
  constructor(moduleNames) {
    const style = getComputedStyle(document.documentElement);
    this.isDark = style.colorScheme === "dark";
    this.theme = /** @type {Record<(typeof THEME_COLOURS)[number], string>} */ (
      Object.fromEntries(THEME_COLOURS.map((name) => [name, style.getPropertyValue(`--${name}`)]))
    );
    this.hues = new Map(moduleNames.map((name, i) => [name, MODULE_HUES[i % MODULE_HUES.length]]));
  }

  /**
   * @param {number} hue
   * @param {number} chroma
   * @param {number} [shade] From 0 to 1, to tell neighbours apart.
   */
  #colour(hue, chroma, shade = 0.5) {
    const lightness = (this.isDark ? 0.8 : 0.9) - 0.08 * shade;
    return `oklch(${lightness.toFixed(3)} ${chroma.toFixed(3)} ${hue.toFixed(0)})`;
  }

  /** @param {Label} label */
  #choose({ name, module, isMarker }) {
    if (isMarker) return this.#colour(260, 0.01);
    const shade = scatter(name);
    const hue = KIND_HUES[module.kind] ?? this.hues.get(module.name) ?? MODULE_HUES[0];
    const spread = this.hues.size > 1 ? 22 : 70;
    return this.#colour(hue + spread * (scatter(`${name} `) - 0.5), 0.08 + 0.035 * shade, shade);
  }

  /**
   * The hue tells the module, and the shade the function.
   * @param {Label} label
   */
  ofLabel(label) {
    let colour = this.#known.get(label);
    if (!colour) this.#known.set(label, (colour = this.#choose(label)));
    return colour;
  }

  /**
   * The colours of a box and of its text. A search fades what it does not find.
   * @param {string} usual
   * @param {number | undefined} isMatch Undefined if there is no search.
   * @returns {[string, string]}
   */
  ofBox(usual, isMatch) {
    const { found, faded, ink, muted } = this.theme;
    return isMatch === 0 ? [faded, muted] : [isMatch ? found : usual, ink];
  }

  /** @param {string} name */
  ofName(name) {
    let colour = this.#known.get(name);
    if (!colour) this.#known.set(name, (colour = this.#colour(360 * scatter(name), 0.085)));
    return colour;
  }

  /**
   * A colour of the program's choosing, made light enough to write on.
   * @param {number} rgb
   */
  ofRgb(rgb) {
    const lighten = (/** @type {number} */ shift) => 135 + 0.45 * ((rgb >> shift) & 255);
    return `rgb(${lighten(16)} ${lighten(8)} ${lighten(0)})`;
  }

  /**
   * Red for growth and blue for shrinkage, stronger the larger it is.
   * @param {number} change From -1 to 1.
   */
  ofChange(change) {
    const strength = Math.sqrt(Math.abs(change));
    return this.#colour(change > 0 ? 25 : 250, 0.005 + 0.15 * strength, 2.2 * strength - 0.2);
  }
}
