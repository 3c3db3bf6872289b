// Builds a live form from a type. The form is made once and then only updated, and what is folded costs nothing.
//
// A place is where a value lies: { route, path, type, hints, label, readonly, depth }. `route` leads to the component
// or resource, and `path` is a JSON Pointer into it. Its row adds write(json), edit(method, path) and reject(message).
// Notes are what the server says beside a value: { omitted, links }, by path and by id.
import { change, getFresh } from "./api.js";
import { menu } from "./controls.js";
import { element, formatCount, pager, setText, sync } from "./dom.js";
import { choices, entityLink, hasRange, isNumber, leafEditor } from "./leaves.js";
import { byCategory, labelOf, resolve } from "./types.js";

const PAGE = 25;
const OPEN_DEPTH = 3;

export function notesOf({ omitted, links }) {
  return {
    omitted: new Map(omitted.map((note) => [note.path, note])),
    links: new Map(links.map((link) => [String(link.id), link])),
  };
}

const pathTo = (place, step) => `${place.path}/${String(step).replaceAll("~", "~0").replaceAll("/", "~1")}`;

/** `hints` are a field's attributes, which come before those of its type. */
function partOf(place, step, reference, hints, label) {
  const type = resolve(reference);
  const { min, max, step: stride, tooltip } = type;
  return {
    route: place.route,
    path: pathTo(place, step),
    type,
    hints: { min, max, step: stride, tooltip, ...hints },
    label,
    readonly: Boolean(place.readonly || hints.readonly || type.readonly),
    depth: place.depth + 1,
  };
}

const fieldOf = (place, field) => partOf(place, field.name, field.type, field, labelOf(field));

// A value may be of an older or newer shape than its form for a moment, around a migration.
const member = (value, name) => (value instanceof Map ? value.get(name) : undefined);

function isVector(places) {
  const small = (place) => isNumber(place.type) && !hasRange(place.hints) && place.label.length <= 2;
  return places.length > 1 && places.length <= 4 && places.every(small);
}

export function structEditor(place) {
  const node = element("div.fields");
  const rows = new Map();
  const visible = (place.type.fields ?? []).filter((field) => !field.hidden && !resolve(field.type).hidden);
  for (const [category, fields] of byCategory(visible)) {
    if (category) node.append(element("h4", {}, category));
    for (const field of fields) {
      rows.set(field.name, row(fieldOf(place, field)));
      node.append(rows.get(field.name).node);
    }
  }
  const vector = !visible.some((field) => field.category) && isVector(visible.map((field) => fieldOf(place, field)));
  node.classList.toggle("vector", vector);
  const update = (value, notes) => rows.forEach((view, name) => view.update(member(value, name), notes));
  return vector ? { node, update } : { body: node, update };
}

function variantEditor(place) {
  const { cases } = place.type;
  const select = menu({ disabled: place.readonly, ariaLabel: place.label }, choices(cases), (name) =>
    place.edit("POST", pathTo(place, name)),
  );
  const body = element("div");
  function caseView(held) {
    const inner = fieldOf(place, held);
    if (inner.type.fields?.length === 0) return { node: element("div"), update() {} };
    const view = row(inner);
    return { node: view.node, update: ({ value, notes }) => view.update(value, notes) };
  }
  function update(value, notes) {
    const held = cases.find(({ name }) => member(value, name) !== undefined);
    if (!held) return;
    select.show(held.name);
    const current = { value: value.get(held.name), notes };
    sync(
      body,
      [current],
      () => held.name,
      () => caseView(held),
    );
  }
  return { node: select.node, body, update };
}

/** The key and the value of each item. A set's items are their own keys. */
function itemsOf(type, value, offset) {
  if (value instanceof Map) return [...value];
  if (!Array.isArray(value)) return [];
  return value.map((item, index) => [String(type.kind === "set" ? item : offset + index), item]);
}

function itemView(place, key) {
  const { type, hints } = place;
  const path = pathTo(place, key);
  const remove =
    type.kind !== "array" &&
    !place.readonly &&
    element("button.icon.remove", { title: "Remove", onclick: () => place.edit("DELETE", path) }, "×");
  const keyType = resolve(type.key);
  const keyLabel = keyType.members?.find(({ name }) => name === key)?.label ?? key;
  const link = keyType.kind === "entity" && entityLink();
  let view;
  if (type.kind === "set") {
    view = { node: element("div.chip", {}, link ? link.node : element("span", {}, keyLabel), remove), update() {} };
    view.node.dataset.path = path;
  } else {
    // A range on a container is meant for its items. Lists count from 1, as they do in Lua.
    const range = Object.fromEntries(
      ["min", "max", "step"].filter((n) => hints[n] !== undefined).map((n) => [n, hints[n]]),
    );
    const label = type.kind === "map" ? keyLabel : String(Number(key) + 1);
    view = row(partOf(place, key, type.element, range, label), { remove, title: link?.node });
  }
  function update({ value, notes }) {
    if (link) link.update(key, notes.links);
    view.update(value, notes);
  }
  return { node: view.node, update };
}

function adder(place) {
  if (place.readonly || place.type.kind === "array") return undefined;
  if (place.type.kind === "list") {
    return element("button.small.add", { onclick: () => place.edit("POST", pathTo(place, "-")) }, "Add");
  }
  const key = resolve(place.type.key);
  const input =
    key.kind === "enum"
      ? element("select.key", { ariaLabel: "New key" }, ...choices(key.members.filter(({ hidden }) => !hidden)))
      : element("input.key", { ariaLabel: "New key", placeholder: `new key (${key.name})`, spellcheck: false });
  async function onsubmit(event) {
    event.preventDefault();
    if ((await place.edit("POST", pathTo(place, input.value))) && key.kind !== "enum") input.value = "";
  }
  return element("form.inline", { onsubmit }, input, element("button.small.add", {}, "Add"));
}

function containerEditor(place) {
  const summary = element("span.muted.count");
  const list = element(place.type.kind === "set" ? "div.chips" : "div.fields");
  let offset = 0;
  let count = 0;
  let fetching = false;
  const pages = pager(
    () => turn(-PAGE),
    () => turn(PAGE),
  );
  const body = element("div", {}, list, pages.node);

  function showPage(items, notes) {
    const entries = items.slice(0, PAGE).map(([key, value]) => ({ key, value, notes }));
    sync(
      list,
      entries,
      ({ key }) => key,
      ({ key }) => itemView(place, key),
    );
    pages.update(offset, entries.length, offset + entries.length < count);
  }

  async function fetchPage() {
    if (fetching) return;
    fetching = true;
    const from = offset;
    // If this fails, the value is gone, and the next refresh takes this editor away.
    const reply = await getFresh(place.route, { path: place.path, offset, limit: PAGE }).catch(() => undefined);
    fetching = false;
    if (reply && from === offset) showPage(itemsOf(place.type, reply.value, from), notesOf(reply));
  }

  function turn(by) {
    offset = Math.max(0, offset + by);
    fetchPage();
  }

  function update(value, notes) {
    const items = itemsOf(place.type, value, 0);
    count = notes.omitted.get(place.path)?.count ?? items.length;
    setText(summary, `${formatCount(count)} ${count === 1 ? "item" : "items"}`);
    if (offset >= count) offset = Math.max(0, Math.ceil(count / PAGE) - 1) * PAGE;
    if (body.hidden) return;
    if (items.length >= Math.min(count, offset + PAGE)) showPage(items.slice(offset), notes);
    else fetchPage();
  }
  return { node: element("div.inline", {}, summary, adder(place)), body, update };
}

/** Gives { node, body, update }: what goes beside the label, and what goes below it. Either may be missing. */
export function editorFor(place) {
  const { kind } = place.type;
  if (kind === "struct") return structEditor(place);
  if (kind === "variant") return variantEditor(place);
  return ["array", "list", "map", "set"].includes(kind) ? containerEditor(place) : leafEditor(place);
}

/** Gives the place its ways of editing, and returns the node that shows why an edit was rejected. */
export function makeEditable(place) {
  const node = element("p.problem", { hidden: true, role: "alert", onclick: () => (node.hidden = true) });
  place.reject = (message) => {
    node.textContent = message;
    node.hidden = false;
    return false;
  };
  place.edit = (method, path, json) =>
    change(method, place.route, { path }, json).then(
      () => (node.hidden = true),
      (error) => place.reject(error.message),
    );
  place.write = (json) => place.edit("PATCH", place.path, json);
  return node;
}

function tooltipOf({ hints, type, readonly }) {
  const facts = [type.name, readonly && "read-only", hints.transient && "not saved"].filter(Boolean).join(", ");
  return hints.tooltip ? `${hints.tooltip}\n${facts}` : facts;
}

function row(place, { remove, title } = {}) {
  const problem = makeEditable(place);
  const editor = editorFor(place);
  const missing = element("span.muted", { hidden: true });
  const label = element(
    editor.body ? "button.label.fold" : "span.label",
    { title: tooltipOf(place) },
    title || place.label,
  );
  const control = element("div.control", {}, editor.node);
  const node = element("div.field", {}, element("div.line", {}, label, control, missing, remove), problem, editor.body);
  node.dataset.path = place.path;
  label.classList.toggle("explained", Boolean(place.hints.tooltip));

  let latest;
  function update(value, notes) {
    latest = [value, notes];
    const reason = notes.omitted.get(place.path)?.reason ?? (place.type.kind !== "map" && member(value, "$opaque"));
    setText(missing, reason || "");
    missing.hidden = !reason;
    control.hidden = Boolean(reason);
    const folded = editor.body?.hidden && !editor.node;
    if (!reason && !folded && value !== undefined) editor.update(value, notes);
  }
  function fold(open) {
    editor.body.hidden = !open;
    label.ariaExpanded = String(open);
    if (latest) update(...latest);
  }
  if (editor.body) {
    editor.body.classList.add("nested");
    label.addEventListener("click", () => fold(editor.body.hidden));
    fold(place.depth < OPEN_DEPTH);
  }
  return { node, update };
}
