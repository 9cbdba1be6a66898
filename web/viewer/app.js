// What every part of the page shares, and the actions that several of them offer.

import { Analysis } from "./data/analysis.js";
import { sumByKey } from "./data/weights.js";
import { Server } from "./server.js";
import { Store } from "./state.js";
import { Palette } from "./widgets/palette.js";

/** @import { Range, Recording } from "./data/recording.js" */
/** @import { State } from "./state.js" */

/**
 * @typedef {object} View
 * @property {HTMLElement} element
 * @property {() => void} update Called after every change of the state while it is in sight.
 * @property {(key: string) => boolean} [onKey] Returns whether it took the key.
 */

export class App {
  /** @type {Palette | undefined} */
  #palette;

  /**
   * @param {Recording[]} recordings
   * @param {boolean} isServed
   */
  constructor(recordings, isServed) {
    this.store = new Store(recordings.map((recording) => recording.fingerprint).join(""));
    this.analysis = new Analysis(recordings, this.store);
    this.whole = this.analysis.whole;
    this.labels = this.analysis.labels.all;
    this.server = isServed ? new Server(this) : undefined;
    const system = matchMedia("(prefers-color-scheme: dark)");
    system.onchange = () => this.store.notify();
    this.store.listen(() => this.#applyTheme(system.matches));
  }

  get state() {
    return this.store.state;
  }

  get palette() {
    return (this.#palette ??= new Palette(this.#modulesByCost()));
  }

  /** @param {boolean} systemIsDark */
  #applyTheme(systemIsDark) {
    const theme = this.state.theme || (systemIsDark ? "dark" : "light");
    if (document.documentElement.dataset.theme !== theme) this.#palette = undefined;
    document.documentElement.dataset.theme = theme;
  }

  #modulesByCost() {
    const { samples, stacks, frames, sites, functions, modules } = this.whole;
    const weights = samples.weights(this.analysis.metrics[0] ?? this.whole.defaultMetric);
    const moduleOf = samples.stack.map(
      (stack) => functions.module[sites.function[frames.site[stacks.frame[stack]]]],
    );
    const costs = sumByKey(moduleOf, weights, modules.length);
    return [...modules.keys()]
      .filter((id) => id && modules[id].kind === "user")
      .sort((a, b) => costs[b] - costs[a])
      .map((id) => modules[id].name);
  }

  /**
   * Leaves out what names nothing in this recording.
   * @param {State} state
   * @returns {State}
   */
  check(state) {
    const isLabel = (/** @type {number} */ label) => label > 0 && label < this.labels.length;
    const isFilter = (/** @type {number} */ label) => this.canFilterStacks && isLabel(label);
    const times = (/** @type {number[]} */ range) =>
      this.hasTimeline && this.whole.duration && range[0] < range[1] ? range : [];
    return {
      ...state,
      theme: ["light", "dark"].includes(state.theme) ? state.theme : "",
      range: this.#snapped(times(state.range)),
      window: times(state.window),
      tracks: state.tracks.filter((track) => this.hasTimeline && track in this.whole.tracks),
      focus: isFilter(state.focus) ? state.focus : 0,
      selected: isLabel(state.selected) ? state.selected : 0,
      hidden: state.hidden.filter(isFilter),
      dropped: state.dropped.filter(isFilter),
    };
  }

  get hasTimeline() {
    return !this.analysis.baseline;
  }

  /** Arcs cannot tell what a filter on stacks would keep. */
  get canFilterStacks() {
    return !this.whole.arcs.count;
  }

  /** Whether functions may have lines or instructions to show. */
  get hasCode() {
    return this.whole.modules.length > 1 || this.whole.sites.line.some(Boolean);
  }

  /** The whole recording, its last moment included. */
  get allTime() {
    return { from: 0, until: this.whole.duration + 1 };
  }

  /** @param {number} selected */
  select(selected) {
    if (selected !== this.state.selected) this.store.set({ selected });
  }

  /**
   * Where samples were added up in slices, a range grows to whole ones, so that it stays exact.
   * @param {number[]} range
   */
  #snapped([from, until]) {
    const step = (this.server ? 0 : this.whole.slice) || 1;
    const first = this.whole.firstSlice;
    from = Math.max(first + Math.floor((from - first) / step) * step, 0);
    until = Math.min(first + Math.ceil((until - first) / step) * step, this.allTime.until);
    return from < until && until - from < this.allTime.until ? [from, until] : [];
  }

  /** @param {Range} range */
  selectRange({ from, until }) {
    this.store.set({ range: this.#snapped([from, until]) });
  }

  focus() {
    const { selected, focus } = this.state;
    if (this.canFilterStacks)
      this.store.set({ focus: selected === focus ? 0 : selected, zoom: [] });
  }

  /**
   * Of the selected function.
   * @param {"hidden" | "dropped"} list
   */
  leaveOut(list) {
    const label = this.state.selected;
    if (!label || !this.canFilterStacks || this.state[list].includes(label)) return;
    this.store.set({ [list]: [...this.state[list], label], selected: 0, zoom: [] });
  }

  /** @param {"inverted" | "byModule" | "folded" | "upward"} option */
  toggle(option) {
    this.store.set({
      [option]: !this.state[option],
      ...(option !== "upward" && { zoom: [] }),
      ...(option === "byModule" && { selected: 0 }),
    });
  }

  toggleTheme() {
    this.store.set({ theme: this.palette.isDark ? "light" : "dark" });
  }
}
