// Starts the panes, and runs the toolbar and the banners that show errors.
import { Refusal, command, getFresh, noteStalls, poll } from "./api.js";
import { select, startDetail } from "./detail.js";
import { byId, formatCount, setText, toast } from "./dom.js";
import { isStrayKey, isTextBox } from "./focus.js";
import { startMap } from "./map.js";
import { startPlots } from "./plots.js";
import { startStats } from "./stats.js";
import { startSystems } from "./systems.js";
import { showTimeline, startTimeline } from "./timeline.js";
import { startTimers } from "./timers.js";
import { startTree } from "./tree.js";
import { refreshTypes } from "./types.js";

let paused = false;
let patience = 1000;
let advanced = { frame: -1, at: 0 }; // when the frame last changed, or the world was last paused

function showState(state, text) {
  document.body.dataset.state = state;
  setText(byId("state"), text);
}

function showProgress(status) {
  const now = performance.now();
  if (status.paused || status.frame !== advanced.frame) advanced = { frame: status.frame, at: now };
  if (status.paused) showState("paused", status.recording.rewound ? "Rewound" : "Paused");
  else if (now - advanced.at > patience) showState("paused", "The game is not stepping");
  else showState("running", "Running");
}

function showError(id, error, title) {
  byId(id).hidden = !error;
  if (!error) return;
  setText(byId(`${id}-title`), title(formatCount(error.frame)));
  setText(byId(`${id}-text`), error.message);
}

function showStatus(status) {
  const { snapshot } = status;
  paused = status.paused;
  patience = 1000 * status.patience;
  showProgress(status);
  setText(byId("pause"), paused ? "Resume" : "Pause");
  setText(byId("frame"), formatCount(status.frame));
  setText(byId("time"), `${Number(status.time).toFixed(1)} s`);
  setText(byId("count"), formatCount(status.entities));
  setText(byId("restore"), snapshot ? `Restore frame ${formatCount(snapshot.frame)}` : "Restore");
  byId("restore").disabled = !snapshot;
  byId("undo").disabled = !status.undo;
  byId("undo").title = status.undo ? `Undo ${status.undo} (Ctrl+Z)` : "There is nothing to undo";
  showTimeline(status);
  showError("error", status.run_error, (frame) => `Error in frame ${frame}`);
  showError("stale", status.reload_error, () => "Reload failed: old code is running");
}

async function refreshStatus() {
  const timer = setTimeout(() => showState("gone", "Not responding"), patience);
  let status;
  try {
    status = await getFresh("status", {}, (reply) => noteStalls(reply.stalls));
  } catch (error) {
    const restarted = error instanceof Refusal && error.status === 403;
    showState("gone", restarted ? "The game was restarted: open its new URL" : "Disconnected");
  }
  clearTimeout(timer);
  if (!status) return;
  showStatus(status);
  await refreshTypes(status.types_version);
}

async function undo() {
  const reply = await command("POST", "undo");
  if (!reply) return;
  const revival = reply.id ? ` It is back under a new id, ${reply.id}.` : "";
  toast(`Undid ${reply.undone}.${revival}`, "news");
  if (reply.id) select(reply.id);
}

function onShortcut(event) {
  if (isTextBox(event.target) || event.altKey || isStrayKey()) return;
  const modified = event.ctrlKey || event.metaKey;
  if (modified && event.key === "z") byId("undo").click();
  else if (modified || event.target.tagName === "SELECT") return;
  else if (event.key === "/") byId("search").focus();
  else if (event.key === "p") byId("pause").click();
  else if (event.key === "m") byId("map-toggle").click();
  else if (event.key === ".") byId("step").click();
  else return;
  event.preventDefault();
}

byId("pause").addEventListener("click", () => command("POST", paused ? "resume" : "pause"));
for (const route of ["step", "snapshot", "restore"])
  byId(route).addEventListener("click", () => command("POST", route));
byId("undo").addEventListener("click", undo);
byId("error-clear").addEventListener("click", () => command("DELETE", "error/run"));
byId("stale-clear").addEventListener("click", () => command("DELETE", "error/reload"));
document.addEventListener("keydown", onShortcut);

startDetail();
startTree();
startStats();
startSystems();
startTimeline();
startTimers();
startMap();
startPlots();
poll(200, refreshStatus);
