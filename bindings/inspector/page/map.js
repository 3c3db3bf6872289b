// The map: a dot for each entity that the search and the filters find, and that has a position.
import { IDLE, get, poll } from "./api.js";
import { formatNumber, roundUp, startDrawing } from "./canvas.js";
import { menuOn } from "./controls.js";
import { select, selected } from "./detail.js";
import { byId, element, formatCount, setText } from "./dom.js";
import { kept } from "./kept.js";
import { isNumber } from "./leaves.js";
import { currentQuery } from "./tree.js";
import { describePath, onTypesChanged, resolve, structs } from "./types.js";

const MOST_DOTS = 6000;
const REACH = 12; // of a click, in pixels
const DEEPEST = 3;

// { open, at, up, view }. A view is { x, y, scale }, the centre and the pixels for a unit. Without one, all is in view.
const settings = kept("map");

let positions = new Map(); // { at, x, y } by their text in the menu
let points = []; // [id, x, y]
let chosen; // the selected entity's point
let thin = 1; // one entity in so many is drawn
let answered; // the question that `thin` is fitted to
let fitted = { x: 0, y: 0, scale: 1 };
let wake = () => {};

/** Every pair of coordinates in a type. A position is not seen through a proxy. */
function* positionsIn(at, type, path, depth) {
  if (type.kind !== "struct" || type.proxied || depth > DEEPEST) return;
  const fields = type.fields.filter((field) => !field.hidden);
  const isCoordinate = (inner) => isNumber(inner) && !inner.proxied;
  const has = (name) => fields.some((field) => field.name === name && isCoordinate(resolve(field.type)));
  if (has("x") && has("y") && !has("w")) {
    for (const other of has("z") ? ["y", "z"] : ["y"]) {
      const name = describePath(at, path) + (has("z") ? ` (x, ${other})` : "");
      yield [name, { at, x: `${path}/x`, y: `${path}/${other}` }];
    }
  }
  for (const field of fields) yield* positionsIn(at, resolve(field.type), `${path}/${field.name}`, depth + 1);
}

function listPositions() {
  positions = new Map(structs().flatMap((type) => [...positionsIn(type.name, type, "", 0)]));
  const names = [...positions.keys()];
  if (!positions.has(settings.at)) settings.at = names.find((name) => /pos|transl|loc/i.test(name)) ?? names[0];
  byId("map-at").replaceChildren(...names.map((name) => element("option", { value: name }, name)));
  byId("map-at").hidden = !names.length;
}

/** Between the canvas's pixels and the world's units. */
function projection() {
  const { clientWidth: width, clientHeight: height } = byId("map-canvas");
  const { x, y, scale } = settings.view ?? fitted;
  const down = settings.up ? -scale : scale;
  return {
    scale,
    toPixels: (atX, atY) => [width / 2 + (atX - x) * scale, height / 2 + (atY - y) * down],
    toWorld: (left, top) => [x + (left - width / 2) / scale, y + (top - height / 2) / down],
  };
}

/** The view changes only when the dots leave it or shrink to a corner, so that they can be aimed at. */
function fit() {
  const { clientWidth: width, clientHeight: height } = byId("map-canvas");
  if (!points.length || !width) return;
  const [[left, right], [top, bottom]] = [1, 2].map((axis) => {
    const values = points.map((point) => point[axis]);
    return [Math.min(...values), Math.max(...values)];
  });
  const scale = Math.min(width / (right - left), height / (bottom - top));
  const { toPixels } = projection();
  const inside = ([x, y]) => x >= 0 && x <= width && y >= 0 && y <= height;
  const holds = inside(toPixels(left, top)) && inside(toPixels(right, bottom));
  if (holds && (fitted.scale > scale / 2 || !Number.isFinite(scale))) return;
  fitted = { x: (left + right) / 2, y: (top + bottom) / 2, scale: Number.isFinite(scale) ? 0.85 * scale : 1 };
}

function draw() {
  const { pen, width, height, colour } = startDrawing(byId("map-canvas"));
  const { scale, toPixels, toWorld } = projection();
  const cell = roundUp(70 / scale);
  const corner = toWorld(0, settings.up ? height : 0);
  for (let line = 0; line * cell * scale < Math.max(width, height); line++) {
    const [x, y] = corner.map((start) => (Math.ceil(start / cell) + line) * cell);
    const [left, top] = toPixels(x, y).map(Math.round);
    pen.fillStyle = colour("--raised");
    pen.fillRect(left, 0, 1, height);
    pen.fillRect(0, top, width, 1);
    pen.fillStyle = colour("--muted");
    if (left > 30) pen.fillText(formatNumber(x), left + 3, height - 4);
    if (top < height - 14) pen.fillText(formatNumber(y), 3, top - 3);
  }
  const size = points.length > 1000 ? 2 : 5;
  pen.fillStyle = colour("--accent");
  for (const [, x, y] of points) {
    const [left, top] = toPixels(x, y);
    pen.fillRect(left - size / 2, top - size / 2, size, size);
  }
  if (chosen?.[0] !== selected()) return;
  pen.beginPath();
  pen.arc(...toPixels(chosen[1], chosen[2]), 7, 0, 2 * Math.PI);
  pen.strokeStyle = colour("--warn");
  pen.lineWidth = 2;
  pen.stroke();
}

function boxOfView() {
  if (!settings.view) return [];
  const { clientWidth: width, clientHeight: height } = byId("map-canvas");
  const { toWorld } = projection();
  const [[min_x, y0], [max_x, y1]] = [toWorld(0, 0), toWorld(width, height)];
  return Object.entries({ min_x, max_x, min_y: Math.min(y0, y1), max_y: Math.max(y0, y1) });
}

/** The selected entity is drawn even if it is not among those that a crowd is thinned to. */
async function fetchChosen({ at, x, y }) {
  const id = selected();
  const read = (path) => get(`entities/${id}/components/${encodeURIComponent(at)}`, { path });
  const replies = id && (await Promise.all([x, y].map(read)).catch(() => undefined));
  return replies ? [id, ...replies.map(({ value }) => Number(String(value)))] : undefined;
}

const questionOf = () => [...currentQuery(), ...Object.entries(positions.get(settings.at) ?? {})];

// The server looks for a moment in each frame, so a large world takes many requests. One that has too many dots is
// asked again for fewer.
async function refresh() {
  if (!settings.open) return IDLE;
  const position = positions.get(settings.at);
  if (!position) return setText(byId("map-note"), "No component has the numbers x and y");
  const question = questionOf();
  if (String(question) !== answered) {
    // At first it is taken that every entity matches, so that no answer has too many dots.
    const { entities } = await get("status");
    for (thin = 1; entities / thin > MOST_DOTS; ) thin *= 4;
    answered = String(question);
    setText(byId("map-note"), "Looking…");
  }
  const asked = [...question, ...boxOfView(), ["thin", thin]];
  const found = [];
  for (let after = 0; after !== null; ) {
    const reply = await get("map", [...asked, ["after", after]]);
    if (!settings.open || String(question) !== String(questionOf())) return;
    found.push(...reply.points);
    after = reply.next;
    if (found.length > MOST_DOTS) {
      thin *= 4;
      return wake();
    }
  }
  if (!found.length && thin > 1) {
    thin = 1;
    return wake();
  }
  points = found;
  chosen = found.find(([id]) => id === selected()) ?? (thin > 1 ? await fetchChosen(position) : undefined);
  const count = `${formatCount(found.length)} ${found.length === 1 ? "entity" : "entities"}`;
  setText(byId("map-note"), thin > 1 ? `${count}, 1 in ${formatCount(thin)}; zoom in for more` : count);
  if (!settings.view) fit();
  draw();
  for (let dots = found.length; thin > 1 && dots * 5 < MOST_DOTS; dots *= 4) {
    thin /= 4;
    wake();
  }
}

function pick({ offsetX, offsetY }) {
  const { toPixels } = projection();
  let best = { distance: REACH };
  for (const [id, x, y] of points) {
    const [left, top] = toPixels(x, y);
    const distance = Math.hypot(left - offsetX, top - offsetY);
    if (distance < best.distance) best = { id, distance };
  }
  if (best.id) select(best.id);
}

/** Sets the view so that the point `at` in the world is under the pointer. */
function pin(at, { offsetX, offsetY }, scale) {
  settings.view = { ...(settings.view ?? fitted), scale };
  const [x, y] = projection().toWorld(offsetX, offsetY);
  settings.view.x += at[0] - x;
  settings.view.y += at[1] - y;
  draw();
}

function listenToPointer(canvas) {
  let grip;
  canvas.addEventListener("pointerdown", (event) => {
    grip = { event, at: projection().toWorld(event.offsetX, event.offsetY), moved: false };
    canvas.setPointerCapture(event.pointerId);
  });
  canvas.addEventListener("pointermove", (event) => {
    if (!grip) return;
    grip.moved ||= Math.hypot(event.clientX - grip.event.clientX, event.clientY - grip.event.clientY) > 4;
    if (grip.moved) pin(grip.at, event, projection().scale);
  });
  canvas.addEventListener("pointerup", (event) => {
    if (grip && !grip.moved) pick(event);
    grip = undefined;
    wake();
  });
  canvas.addEventListener("pointercancel", () => (grip = undefined));
  canvas.addEventListener("wheel", (event) => {
    event.preventDefault();
    const { scale, toWorld } = projection();
    const zoomed = scale * 1.25 ** -Math.sign(event.deltaY);
    pin(toWorld(event.offsetX, event.offsetY), event, Math.min(Math.max(zoomed, 1e-12), 1e9));
  });
}

function update(changes) {
  Object.assign(settings, changes);
  byId("map").hidden = !settings.open;
  byId("map-toggle").ariaPressed = String(Boolean(settings.open));
  byId("map-up").checked = Boolean(settings.up);
  wake();
}

export function startMap() {
  const at = menuOn(byId("map-at"), (name) => update({ at: name, view: undefined }));
  onTypesChanged(() => {
    listPositions();
    at.show(settings.at ?? "");
    wake();
  });
  byId("map-toggle").addEventListener("click", () => update({ open: !settings.open }));
  byId("map-fit").addEventListener("click", () => update({ view: undefined }));
  byId("map-up").addEventListener("change", ({ target }) => update({ up: target.checked }));
  listenToPointer(byId("map-canvas"));
  wake = poll(100, refresh);
  update({});
}
