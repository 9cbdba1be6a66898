// What the reader should know before believing any view: findings, doubts and notes.

import { button, byId, el, fill } from "../widgets/dom.js";
import { formatShare } from "../widgets/format.js";

/** @import { App } from "../app.js" */
/** @import { Recording } from "../data/recording.js" */

/** Smaller shares are in the summary only. */
const WORTH_A_WARNING = 0.01;
const MOST_ALERTS = 3;

/** @type {Record<string, string>} */
const QUALITY_MEANINGS = {
  truncated: "of the cost is in stacks that were cut short, so their outer callers are missing",
  unnamed: "of the cost is in code that has no symbols",
  lost: "of the samples were lost",
};

/**
 * Evidence is a sentence, or figures by name.
 * @param {unknown} value
 * @returns {string}
 */
export function asText(value) {
  if (Array.isArray(value)) return value.map(asText).join("; ");
  if (!value || typeof value !== "object") return String(value ?? "");
  return Object.entries(value)
    .map(([key, part]) => `${key}: ${asText(part)}`)
    .join(", ");
}

/** @param {Recording} recording */
function doubtsOf({ report, notes, omissions }) {
  const shortfalls = Object.entries(QUALITY_MEANINGS)
    .filter(([key]) => report.quality[key] >= WORTH_A_WARNING)
    .map(([key, meaning]) => `${formatShare(report.quality[key], 1)} ${meaning}`);
  return [...shortfalls, ...[...omissions, ...notes].map((note) => note.text)];
}

/** @param {NonNullable<Recording["difference"]>} difference */
function conclusion({ metric, totalVerdict, changed, byShares }) {
  const total = totalVerdict === "same" ? "did not change by more than noise" : totalVerdict;
  const opening = byShares
    ? `Shares of ${metric} are compared.`
    : `The total of ${metric} ${total}.`;
  const functions = `${changed || "No"} function${changed > 1 ? "s" : ""} changed by more than noise.`;
  return `${opening} ${functions} Red grew and blue shrank; a box is as wide as both runs together.`;
}

/** @param {App} app */
export function showAlerts({ whole, analysis, store }) {
  const doubts = [
    ...doubtsOf(whole),
    ...(analysis.baseline
      ? doubtsOf(analysis.baseline.recording).map((text) => `before: ${text}`)
      : []),
  ];
  const [finding] = whole.report.findings ?? [];
  const lines = [
    ...(whole.difference ? [el("p", "finding", conclusion(whole.difference))] : []),
    ...(finding
      ? [el("p", "finding", el("b", {}, finding.id), " ", asText(finding.evidence))]
      : []),
    ...doubts.map((text) => el("p", "doubt", text)),
  ];
  const more = lines.length > MOST_ALERTS ? `${lines.length - MOST_ALERTS} more` : "Details";
  byId("alerts").hidden = !lines.length || Boolean(whole.live?.isFollowing);
  fill(
    byId("alerts"),
    el("div", {}, ...lines.slice(0, MOST_ALERTS)),
    button(more, "Open the summary", () => store.set({ view: "summary" })),
  );
}
