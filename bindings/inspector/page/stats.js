// The plot of frame time, and memory by type.
import { get, poll } from "./api.js";
import { roundUp, startDrawing } from "./canvas.js";
import { byId, element, formatBytes, setText, sync } from "./dom.js";

const PLOT_FRAMES = 240;

function drawPlot(frames) {
  const { pen, width, height, colour } = startDrawing(byId("plot"));
  const top = roundUp(Math.max(100, ...frames.map((frame) => frame.total_us)));
  const bar = width / PLOT_FRAMES;
  for (const [key, fill] of [
    ["total_us", "--plot"],
    ["systems_us", "--accent"],
  ]) {
    pen.beginPath();
    frames.forEach((frame, index) => {
      pen.rect(width - (frames.length - index) * bar, height, bar, (-height * frame[key]) / top);
    });
    pen.fillStyle = colour(fill);
    pen.fill();
  }
  for (const share of [0.5, 1]) {
    pen.fillStyle = colour("--line");
    pen.fillRect(0, height * (1 - share), width, 1);
    pen.fillStyle = colour("--text");
    pen.fillText(`${(top * share) / 1000} ms`, 4, height * (1 - share) + 12);
  }
}

function showFrames({ frames }) {
  const recent = frames.slice(-30);
  const mean = (key) => (recent.reduce((sum, frame) => sum + frame[key], 0) / (recent.length || 1) / 1000).toFixed(2);
  setText(byId("frame-total"), `${mean("total_us")} ms`);
  setText(byId("frame-systems"), `${mean("systems_us")} ms in systems`);
  drawPlot(frames);
}

function memoryView({ type }) {
  const bar = element("div");
  const size = element("span.amount");
  const node = element("div.usage", {}, element("span.name", {}, type), element("div.bar", {}, bar), size);
  function update({ bytes, share }) {
    bar.style.width = `${100 * share}%`;
    setText(size, formatBytes(bytes));
  }
  return { node, update };
}

function showMemory({ total, types }) {
  types.sort((a, b) => b.bytes - a.bytes);
  const rows = types.map((row) => ({ ...row, share: row.bytes / types[0].bytes }));
  setText(byId("memory-total"), formatBytes(total));
  sync(byId("memory"), rows, ({ type }) => type, memoryView);
}

export function startStats() {
  poll(200, async () => showFrames(await get("frames")));
  poll(1000, async () => showMemory(await get("memory")));
}
