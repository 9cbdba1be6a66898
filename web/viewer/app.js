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

  /**
   * For a page that follows a recording as it grows.
   * @param {Recording} recording
   */
  replace(recording) {
    this.analysis = new Analysis([recording], this.store);
    this.whole = recording;
    this.labels = this.analysis.labels.all;
    this.#palette = undefined;
    // Labels are numbered anew, and the timeline keeps its width but moves to the end.
    const [from, until] = this.state.window;
    const end = this.allTime.until;
    this.store.state = {
      ...this.state,
      ...{ selected: 0, focus: 0, hidden: [], dropped: [] },
      window: from < until ? [Math.max(end - (until - from), 0), end] : [],
    };
    this.store.notify();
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
    const { live, duration } = this.whole;
    return { from: live?.isFollowing ? live.from : 0, until: duration + 1 };
  }

  /**
   * What the timeline shows.
   * @returns {Range}
   */
  get window() {
    const [from, until] = this.state.window;
    return from < until ? { from, until } : this.allTime;
  }

  /** The finest boxes that are here of what the timeline shows. */
  get spans() {
    return this.server?.spansOf(this.window) ?? this.whole.spans;
  }

  /**
   * Zooms the timeline to that time, with a little around it.
   * @param {Range} range
   * @param {boolean} selects It also becomes the range that is counted.
   */
  show({ from, until }, selects = true) {
    const margin = Math.ceil(Math.max((until - from) / 8, 50));
    const window = [Math.max(from - margin, 0), Math.min(until + margin, this.allTime.until)];
    const stopsFollowing = this.whole.live?.isFollowing;
    this.store.set({
      window,
      ...((selects || stopsFollowing) && { range: this.#snapped([from, until]) }),
    });
  }

  /** @param {number} selected */
  select(selected) {
    if (selected !== this.state.selected) this.store.set({ selected, zone: "" });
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
