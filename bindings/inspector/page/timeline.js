// The bar that records frames, and goes back to them.
import { command } from "./api.js";
import { menuOn, slider } from "./controls.js";
import { byId, element, formatBytes, formatCount, setText } from "./dom.js";

const put = (part, value) => command("PUT", `recording/${part}`, String(value));

const track = slider({ id: "track", ariaLabel: "Frame", disabled: true }, (frame) => command("POST", "rewind", frame));
const budget = menuOn(byId("budget"), (bytes) => put("budget", bytes));

function summaryOf({ on, frames, first, last, bytes, problem }) {
  if (problem) return `Not recording: ${problem}`;
  if (!on) return "";
  const which = frames > last - first ? "Frames" : `${formatCount(frames)} of frames`;
  return `${which} ${formatCount(first)}–${formatCount(last)}, in ${formatBytes(bytes)} of`;
}

export function showTimeline({ recording, frame }) {
  byId("record").checked = recording.on;
  byId("pause-on-error").checked = recording.pause_on_error;
  track.node.disabled = recording.frames < 2;
  track.show(frame, { min: recording.first, max: recording.last });
  setText(byId("recorded"), summaryOf(recording));
  byId("recorded").classList.toggle("bad", Boolean(recording.problem));
  const bytes = String(recording.budget);
  if (![...budget.node.options].some(({ value }) => value === bytes)) {
    budget.node.append(element("option", { value: bytes }, formatBytes(recording.budget)));
  }
  budget.show(bytes);
  byId("not-rewound").hidden = !recording.on;
  byId("rewound").hidden = !recording.rewound;
}

export function startTimeline() {
  byId("track").replaceWith(track.node);
  byId("record").addEventListener("change", ({ target }) => put("on", target.checked));
  byId("pause-on-error").addEventListener("change", ({ target }) => put("pause_on_error", target.checked));
}
