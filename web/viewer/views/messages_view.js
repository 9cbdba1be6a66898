// The program's messages, in the order of time.

import { cached } from "../data/cached.js";
import { patternOf } from "../data/labels.js";
import { MESSAGE } from "../data/spans.js";
import { el, swatch } from "../widgets/dom.js";
import { formatCount, formatMoment } from "../widgets/format.js";
import { Table } from "../widgets/table.js";

/** @import { App, View } from "../app.js" */
/** @import { Recording } from "../data/recording.js" */
/** @import { Scope } from "../data/weights.js" */
/** @import { TableColumn } from "../widgets/table.js" */

/** @typedef {{time: number, track: number, text: string, colour: number}} Message */

/** How much time is shown on either side of a message, in ns. */
const SURROUNDINGS = 1e7;

/**
 * @param {Recording} recording
 * @param {Scope} scope
 * @param {string} search
 */
function messagesOf({ spans, tracks }, { range, tracks: chosen }, search) {
  const pattern = patternOf(search);
  /** @type {Message[]} */
  const messages = [];
  for (const track of tracks.keys()) {
    for (const level of chosen[track] ? spans.levelsOf(track) : []) {
      for (let box = spans.firstUntil(level, range.from); box < level.end; box++) {
        const [{ name, text, colour }, time] = [spans.lookOf(box), spans.time[box]];
        if (name !== MESSAGE || time >= range.until || !pattern.test(text)) continue;
        const count = spans.countOf(box);
        const shown = count > 1 ? `${formatCount(count)} × ${text || "various messages"}` : text;
        messages.push({ time, track, text: shown, colour });
      }
    }
  }
  return messages.sort((a, b) => a.time - b.time);
}

/**
 * @param {App} app
 * @returns {View}
 */
export function messagesView(app) {
  /** @type {Message | undefined} */
  let chosen;
  /** @type {Table<Message>} */
  const table = new Table({
    isSelected: (message) => message === chosen,
    select(message) {
      chosen = message;
      app.show({ from: message.time - SURROUNDINGS, until: message.time + SURROUNDINGS }, false);
    },
  });
  /** @type {TableColumn<Message>[]} */
  const columns = [
    {
      title: "At",
      ...{ width: "110px", isNumber: true },
      cell: ({ time }) => el("div", "number", formatMoment(time, 1000)),
    },
    {
      title: "Thread",
      width: "180px",
      cell: ({ track }) => el("div", "muted", app.whole.trackName(track)),
    },
    {
      title: "Message",
      width: "1fr",
      cell: ({ text, colour }) =>
        el("div", { title: text }, colour && swatch(app.palette.ofRgb(colour)), text),
    },
  ];
  const rows = cached(messagesOf);
  return {
    element: table.element,
    update: () => table.show(columns, rows(app.whole, app.analysis.scope, app.state.search)),
    onKey: (key) => table.onKey(key),
  };
}
