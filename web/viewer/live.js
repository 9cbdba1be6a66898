// The page of `sonde view --live`. It follows the last seconds of the recording. Looking closer at
// anything leads to a snapshot of the whole, which stands still.

import { Recording } from "./data/recording.js";
import { button, byId, el, fill } from "./widgets/dom.js";

/** @import { App } from "./app.js" */
/** @import { Server } from "./server.js" */

const PAUSE_MS = 250;

/** @param {App} app */
function openSnapshot({ store }) {
  location.assign(`snapshot#${store.fragment()}`);
}

/**
 * @param {App} app
 * @param {Server} server
 * @param {HTMLElement} label
 */
async function follow(app, server, label) {
  while (!app.whole.live?.hasEnded) {
    const start = performance.now();
    const packet = document.hidden ? undefined : await server.get("latest");
    if (packet) app.replace(new Recording(packet));
    fill(byId("title"), app.whole.title);
    fill(label, server.failure || "● Live");
    // The program under observation has a better use for the CPU.
    await new Promise((done) => setTimeout(done, PAUSE_MS + 2 * (performance.now() - start)));
  }
  openSnapshot(app);
}

/** @param {App} app */
export function startLive(app) {
  const { live } = app.whole;
  if (!live || !app.server || (live.hasEnded && !live.isFollowing)) return;
  const label = el("b", "live", live.isFollowing ? "● Live" : "Paused");
  const toggle = live.isFollowing
    ? button("Pause", "Explore all that is recorded so far", () => openSnapshot(app))
    : button("Go live", "Follow the program again", () => location.assign("./"));
  byId("title").after(label, toggle);
  if (!live.isFollowing) return;
  byId("metric").closest("label")?.toggleAttribute("hidden");
  app.store.listen(() => app.state.range.length && openSnapshot(app));
  void follow(app, app.server, label);
}
