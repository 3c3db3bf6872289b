// The right pane: the plot of frame time, the systems, and memory by type.
import { command, get, getFresh, poll } from "./api.js";
import { checkBox } from "./controls.js";
import { byId, element, formatCount, setText, sync } from "./dom.js";

const PLOT_FRAMES = 240;

/** 1, 2 or 5 times a power of ten, so that the scale holds still. */
function roundUp(value) {
  const power = 10 ** Math.floor(Math.log10(value));
  return power * [1, 2, 5, 10].find((factor) => factor * power >= value);
}

function drawPlot(frames) {
  const canvas = byId("plot");
  const { clientWidth: width, clientHeight: height } = canvas;
  const style = getComputedStyle(canvas);
  const colour = (name) => style.getPropertyValue(name);
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);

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
  pen.font = `10px ${style.fontFamily}`;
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

/** In four digits, which is what the column holds. */
const formatMilliseconds = (ms) => ms.toFixed([999.95, 99.995, 9.9995].filter((limit) => ms < limit).length);

function systemView({ id }) {
  const toggle = checkBox({ role: "switch" }, (on) => command("PUT", `systems/${id}/enabled`, String(on)));
  const name = element("span.name");
  const phase = element("span.muted.phase");
  const mode = element("span.badge");
  const entities = element("td.amount");
  const time = element("td.amount");
  const reason = element("button.fold.reason", { ariaExpanded: "false" });
  reason.addEventListener("click", () => (reason.ariaExpanded = String(reason.ariaExpanded === "false")));
  const cell = (...children) => element("td", {}, ...children);
  const why = element("tr", {}, cell(), element("td", { colSpan: 4 }, reason));
  const node = element(
    "tbody",
    {},
    element("tr", {}, cell(toggle.node), cell(name, phase), cell(mode), entities, time),
    why,
  );

  function update(system) {
    const exits = system.mode === "compiled" && system.interpreted > 0;
    node.dataset.name = toggle.node.ariaLabel = system.name;
    node.classList.toggle("off", !system.enabled);
    toggle.show(system.enabled);
    setText(name, system.name ?? `System ${id}`);
    setText(phase, system.phase === "update" ? "" : system.phase);
    setText(mode, system.mode);
    mode.dataset.mode = system.mode;
    setText(entities, formatCount(system.entities));
    entities.title = exits ? `${formatCount(system.interpreted)} of them went through the interpreter` : "";
    setText(time, formatMilliseconds(system.seconds * 1000));
    reason.title = system.reason ?? "";
    setText(reason, reason.title.replace(/^[^\n]*?[\\/](?=[^\\/:]+:\d+: )/gm, "")); // a folder would fill the line
    why.hidden = !system.reason;
  }
  return { node, update };
}

function formatBytes(bytes) {
  const unit = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), 3);
  return unit ? `${(bytes / 1024 ** unit).toFixed(1)} ${"KMG"[unit - 1]}iB` : `${bytes} B`;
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

function startSystems() {
  let systems = [];
  // By id, as they were when the sort was asked for: rows that kept swapping could not be read or clicked.
  let weights = new Map();
  function show() {
    const weight = ({ id }) => weights.get(id) ?? 0;
    const sorted = [...systems].sort((a, b) => weight(b) - weight(a));
    sync(byId("systems"), sorted, ({ id }) => id, systemView);
  }
  byId("sort").addEventListener("click", () => {
    const repeating = systems.filter(({ phase }) => phase !== "startup");
    weights = new Map(weights.size ? [] : repeating.map(({ id, seconds }) => [id, seconds]));
    byId("sort").ariaPressed = String(weights.size > 0);
    show();
  });
  poll(400, async () => {
    const reply = await getFresh("systems");
    if (!reply) return;
    systems = reply.systems;
    show();
  });
}

export function startStats() {
  poll(200, async () => showFrames(await get("frames")));
  poll(1000, async () => showMemory(await get("memory")));
  startSystems();
}
