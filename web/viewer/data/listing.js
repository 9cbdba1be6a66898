// A function's lines and instructions as rows with costs.

import { placeCosts } from "./costs.js";

/** @import { Recording } from "./recording.js" */

/**
 * @typedef {{file: string, line: number, text: string}} Line
 * @typedef {Line & {address: string, inlined: string, frames: number[]}} Instruction
 * @typedef {{lines: Line[], instructions: Instruction[], remarks: string[]}} Annotation
 */

/**
 * @typedef {object} Entry
 * @property {string} place A line number or an address; "" in a heading.
 * @property {string} text
 * @property {string} [inlined] The function that an instruction came from.
 * @property {string} file
 * @property {number} line
 * @property {number} self
 * @property {number} total
 */

/** @typedef {Map<number, {places: Entry[], own: Entry | undefined}>} EntriesByFrame */

/**
 * @param {Recording} recording
 * @param {Float64Array} weights
 * @param {EntriesByFrame} byFrame
 */
function addCosts(recording, weights, byFrame) {
  for (const [entry, { self, total }] of placeCosts(recording, weights, byFrame))
    Object.assign(entry, { self, total });
}

/** @param {Entry[]} entries In order. */
function withHeadings(entries) {
  return entries.flatMap((entry, i) => {
    const heading = { ...entry, place: "", text: entry.file, line: 0, self: 0, total: 0 };
    return entry.file === entries[i - 1]?.file || !entry.file ? [entry] : [heading, entry];
  });
}

/**
 * Every line that has text or a cost. A call that was inlined counts in its line's total.
 * @param {Recording} recording
 * @param {Float64Array} weights By stack.
 * @param {Int32Array} labelOf By function.
 * @param {number} label
 * @param {Annotation | undefined} annotation
 */
export function listLines(recording, weights, labelOf, label, annotation) {
  const { frames, sites, strings } = recording;
  /** @type {Map<string, Entry>} */
  const entries = new Map();
  const entryAt = (/** @type {string} */ file, /** @type {number} */ line, text = "") => {
    const key = `${line} ${file}`;
    const entry = entries.get(key) ?? {
      place: String(line || "?"),
      text,
      file,
      line,
      self: 0,
      total: 0,
    };
    entries.set(key, entry);
    return entry;
  };
  for (const { file, line, text } of annotation?.lines ?? []) entryAt(file, line, text);
  const shownAnyway = new Set(entries.values());

  /** @type {EntriesByFrame} */
  const byFrame = new Map();
  frames.site.forEach((innermost, frame) => {
    const places = [];
    for (let site = innermost; site; site = sites.caller[site])
      if (labelOf[sites.function[site]] === label)
        places.push(entryAt(strings[sites.file[site]], sites.line[site]));
    const own = labelOf[sites.function[innermost]] === label ? places[0] : undefined;
    if (places.length) byFrame.set(frame, { places, own });
  });
  addCosts(recording, weights, byFrame);

  const shown = [...entries.values()].filter((entry) => entry.total || shownAnyway.has(entry));
  const files = [...new Set(shown.map((entry) => entry.file))];
  shown.sort((a, b) => files.indexOf(a.file) - files.indexOf(b.file) || a.line - b.line);
  return shown.some((entry) => entry.line) ? withHeadings(shown) : [];
}

/**
 * @param {Recording} recording
 * @param {Float64Array} weights By stack.
 * @param {Annotation | undefined} annotation
 */
export function listInstructions(recording, weights, annotation) {
  /** @type {EntriesByFrame} */
  const byFrame = new Map();
  const entries = (annotation?.instructions ?? []).map(
    ({ address, text, file, line, inlined, frames }) => {
      const entry = { place: address, text, inlined, file, line, self: 0, total: 0 };
      for (const frame of frames) byFrame.set(frame, { places: [entry], own: entry });
      return entry;
    },
  );
  if (entries.length) addCosts(recording, weights, byFrame);
  return entries;
}
