// Starts the panes, and runs the toolbar and the banner that shows the latest error.
import { Refusal, command, getFresh, poll } from "./api.js";
import { startDetail } from "./detail.js";
import { byId, formatCount, setText } from "./dom.js";
import { startStats } from "./stats.js";
import { startTree } from "./tree.js";
import { refreshTypes } from "./types.js";

let paused = false;

function showState(state, text) {
  document.body.dataset.state = state;
  setText(byId("state"), text);
}

function showStatus(status) {
  const { snapshot, latest_error: error } = status;
  paused = status.paused;
  showState(paused ? "paused" : "running", paused ? "Paused" : "Running");
  setText(byId("pause"), paused ? "Resume" : "Pause");
  setText(byId("frame"), formatCount(status.frame));
  setText(byId("time"), `${Number(status.time).toFixed(1)} s`);
  setText(byId("count"), formatCount(status.entities));
  setText(byId("restore"), snapshot ? `Restore frame ${formatCount(snapshot.frame)}` : "Restore");
  byId("restore").disabled = !snapshot;
  byId("error").hidden = !error;
  if (!error) return;
  setText(byId("error-title"), `Error in frame ${formatCount(error.frame)}`);
  setText(byId("error-text"), error.message);
}

async function refreshStatus() {
  let status;
  try {
    status = await getFresh("status");
  } catch (error) {
    const restarted = error instanceof Refusal && error.status === 403;
    showState("gone", restarted ? "The game was restarted: open its new URL" : "Disconnected");
  }
  if (!status) return;
  showStatus(status);
  await refreshTypes(status.types_version);
}

function onShortcut(event) {
  const typing = event.target.matches("input:not([type=checkbox], [type=range]), textarea, select");
  if (typing || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === "/") byId("search").focus();
  else if (event.key === "p") byId("pause").click();
  else if (event.key === ".") byId("step").click();
  else return;
  event.preventDefault();
}

byId("pause").addEventListener("click", () => command("POST", paused ? "resume" : "pause"));
for (const route of ["step", "snapshot", "restore"])
  byId(route).addEventListener("click", () => command("POST", route));
byId("error-clear").addEventListener("click", () => command("DELETE", "error"));
document.addEventListener("keydown", onShortcut);

startDetail();
startTree();
startStats();
poll(200, refreshStatus);
