// The sets of frames, with their boxes and what `sonde report` says of them.

/** @import { FrameReport, Recording } from "./recording.js" */
/** @import { Level } from "./spans.js" */

/** @typedef {FrameReport & {track: number, level: Level}} FrameSet */

/** As in src/analyse/frames.h. */
const SLOW_FRAME_FACTOR = 1.5;

/**
 * @param {Recording} recording
 * @returns {FrameSet[]}
 */
export function frameSetsOf({ report, tracks, spans }) {
  const unclaimed = new Set(tracks.keys());
  return (report.frames ?? []).flatMap((set) => {
    const track = [...unclaimed].find((id) => {
      const { kind, name, parent } = tracks[id];
      const isAlike = kind === "frames" && name === set.name && tracks[parent].number === set.pid;
      return isAlike && spans.levelsOf(id).length;
    });
    if (track === undefined) return [];
    unclaimed.delete(track);
    return [{ ...set, track, level: spans.levelsOf(track)[0] }];
  });
}

/**
 * @param {FrameSet} set
 * @param {number} duration
 */
export function isSlow(set, duration) {
  return duration > SLOW_FRAME_FACTOR * set.median;
}

/**
 * Its place in the whole recording, from 1.
 * @param {Recording} recording
 * @param {FrameSet} set
 * @param {number} box
 */
export function frameNumber({ spans }, set, box) {
  const first = spans.firstUntil(set.level, set.start + 1);
  return set.first + spans.runningCount[box] - spans.runningCount[first];
}
