// A label is what a box or a row stands for: a function, or a whole module. Label 0 is the root.
// The two recordings of a difference share labels, which is what lines them up.

/** @import { Module, Recording } from "./recording.js" */

/**
 * @typedef {object} Label
 * @property {string} name Short, for display.
 * @property {string} fullName
 * @property {Module} module
 * @property {number} moduleLabel Its own, if it stands for a module.
 * @property {string} file
 * @property {boolean} isMarker It is not code, like `[truncated]`.
 */

const FUNCTION_MARKER = 2;

/**
 * A search is text or a regular expression. Case matters only if it has a capital.
 * @param {string} query
 */
export function patternOf(query) {
  const flags = query === query.toLowerCase() ? "i" : "";
  const literal = query.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  try {
    return new RegExp(`${literal}|${query}`, flags);
  } catch {
    return new RegExp(literal, flags);
  }
}

export class Labels {
  /** @type {Map<string, number>} */
  #byKey = new Map();

  /** @param {Recording[]} recordings */
  constructor(recordings) {
    this.isDifference = recordings.length > 1;
    const module = recordings[0].modules[0];
    /** @type {Label[]} */
    this.all = [{ name: "all", fullName: "all", module, moduleLabel: 0, file: "", isMarker: true }];
    /** For each recording, the label of each of its functions. */
    this.ofFunctions = recordings.map((recording) => this.#addFunctions(recording));
    // `sonde diff` also pairs functions whose names differ by a hash or an address.
    const { difference } = recordings[0];
    const [later, earlier] = this.ofFunctions;
    difference?.before.forEach((id, i) => {
      if (id && difference.after[i]) earlier[id] = later[difference.after[i]];
    });
  }

  /**
   * Only a difference merges namesakes, as it has nothing else to go by.
   * @param {string} key
   * @param {Label} label
   */
  #intern(key, label) {
    if (!this.isDifference) return this.all.push(label) - 1;
    let id = this.#byKey.get(key);
    if (id === undefined) this.#byKey.set(key, (id = this.all.push(label) - 1));
    return id;
  }

  /** @param {Module} module */
  #addModule(module) {
    const name = module.name || "[no module]";
    const label = { name, fullName: module.path || name, module, file: "", isMarker: false };
    return this.#intern(module.name, { ...label, moduleLabel: this.all.length });
  }

  /** @param {Recording} recording */
  #addFunctions({ functions, modules }) {
    const moduleLabels = modules.map((module) => this.#addModule(module));
    return functions.module.map((module, id) => {
      const isMarker = (functions.flags[id] & FUNCTION_MARKER) !== 0;
      return this.#intern(`${functions.name[id]}\0${modules[module].name}`, {
        name: functions.shortName[id],
        fullName: functions.name[id],
        module: modules[module],
        moduleLabel: isMarker ? this.all.length : moduleLabels[module],
        file: functions.file[id],
        isMarker,
      });
    });
  }

  /**
   * The labels whose names match a regular expression, or else hold the text.
   * @param {string} query
   */
  matching(query) {
    const pattern = patternOf(query);
    const matches = new Uint8Array(this.all.length);
    for (let id = 1; id < matches.length; id++) {
      const { name, fullName } = this.all[id];
      if (pattern.test(name) || (fullName !== name && pattern.test(fullName))) matches[id] = 1;
    }
    return matches;
  }
}
