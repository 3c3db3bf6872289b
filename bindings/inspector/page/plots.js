// Plots of numbers over time. The game samples them after every frame.
import { IDLE, change, command, get, poll } from "./api.js";
import { formatNumber, startDrawing } from "./canvas.js";
import { byId, element, entityTitle, formatCount, setText, sync, toast } from "./dom.js";
import { describePath } from "./types.js";

const LEAST_FRAMES = 60;
const MARGIN = 14;

export function plotButton({ owner, path }) {
  const query = { entity: owner.entity, target: owner.target ?? 0, type: owner.name, path };
  const onclick = () => change("POST", "plots", query).catch((error) => toast(error.message));
  return element("button.icon.plot", { title: "Plot over time", tabIndex: -1, onclick }, "∿");
}

function draw(canvas, samples, now) {
  const { pen, width, height, colour } = startDrawing(canvas);
  const values = samples.map(([, value]) => value).filter(Number.isFinite);
  if (!values.length) return;
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const last = samples.at(-1)[0];
  const span = Math.max(last - samples[0][0], LEAST_FRAMES);
  const across = (frame) => (width - 2) * (1 - (last - frame) / span);
  const down = (value) => MARGIN + (height - 2 * MARGIN) * (high > low ? (high - value) / (high - low) : 0.5);

  pen.beginPath();
  let joined = false;
  for (const [frame, value] of samples) {
    if (Number.isFinite(value)) pen[joined ? "lineTo" : "moveTo"](across(frame), down(value));
    joined = Number.isFinite(value);
  }
  pen.strokeStyle = colour("--accent");
  pen.lineWidth = 1.5;
  pen.stroke();
  pen.fillStyle = colour("--warn");
  if (now < last) pen.fillRect(across(now), 0, 1, height);
  pen.fillStyle = colour("--muted");
  pen.fillText(formatNumber(high), 4, 11);
  pen.fillText(formatNumber(low), 4, height - 4);
  pen.textAlign = "right";
  pen.fillText(`${formatCount(span)} frames`, width - 4, height - 4);
}

function plotView({ id, entity, target }) {
  const title = element("a.link", { href: `#${entity ?? ""}` });
  const value = element("span.amount");
  const close = element("button.icon.remove", { title: "Close", onclick: () => command("DELETE", `plots/${id}`) }, "×");
  const canvas = element("canvas", { role: "img" });
  function update({ name, type, path, samples, now }) {
    const field = describePath(type, path) + (target ? `, to ${target}` : "");
    setText(title, entity ? `${entityTitle({ id: entity, name })}: ${field}` : field);
    canvas.ariaLabel = title.title = title.textContent;
    const current = samples.findLast(([frame]) => frame <= now)?.[1];
    setText(value, Number.isFinite(current) ? formatNumber(current) : "–");
    draw(canvas, samples, now);
  }
  return { node: element("figure", {}, element("figcaption", {}, title, value, close), canvas), update };
}

export function startPlots() {
  poll(250, async () => {
    const { frame, plots } = await get("plots");
    byId("plots").hidden = !plots.length;
    const items = plots.map((plot) => ({ ...plot, now: frame }));
    sync(byId("plots"), items, ({ id }) => id, plotView);
    return plots.length || IDLE;
  });
}
