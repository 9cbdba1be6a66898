// Opens the profile that is in the page, and keeps every part of the page up to date.

import { App } from "./app.js";
import { decodePacket } from "./data/packet.js";
import { Recording } from "./data/recording.js";
import { showAlerts } from "./frame/alerts.js";
import { updateDetails } from "./frame/details.js";
import { header } from "./frame/header.js";
import { listenToKeys } from "./frame/keys.js";
import { updateStatus } from "./frame/status.js";
import { Tabs } from "./frame/tabs.js";
import { startLive } from "./live.js";
import { Timeline } from "./timeline/timeline.js";
import { byId, fill, hideTooltip } from "./widgets/dom.js";

async function open() {
  const holders = [byId("profile"), byId("baseline")].filter(Boolean);
  const packets = await Promise.all(holders.map((holder) => decodePacket(holder.textContent)));
  for (const holder of holders) holder.remove();
  const app = new App(
    packets.map((packet) => new Recording(packet)),
    packets[0].header.isServed,
  );

  const tabs = new Tabs(app);
  const timeline = new Timeline(app);
  const updateHeader = header(app);
  byId("timeline").append(timeline.element);
  byId("waiting").hidden = true;
  byId("page").hidden = false;
  showAlerts(app);
  listenToKeys(app, tabs, timeline);
  app.store.listen(() => {
    hideTooltip();
    updateHeader();
    updateStatus(app);
    updateDetails(app);
    byId("timeline").hidden = timeline.isPointless;
    if (!timeline.isPointless) timeline.update();
    tabs.update();
  });
  app.store.followUrl((state) => app.check(state));
  startLive(app);
  requestAnimationFrame(() => performance.mark("first-picture"));
}

open().catch((error) => {
  byId("waiting").hidden = false;
  fill(byId("waiting"), `This profile cannot be opened; the file may be cut short. (${error})`);
  throw error;
});
