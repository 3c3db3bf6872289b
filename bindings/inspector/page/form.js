// Builds a live form from a type. The form is made once and then only updated, and what is folded costs nothing.
//
// Editors take a place (see place.js). Notes are what the server says beside a value: { omitted, stamps, links }, by
// path and by id.
import { containerEditor } from "./containers.js";
import { menu } from "./controls.js";
import { element, setText, sync } from "./dom.js";
import { kept } from "./kept.js";
import { choices, hasRange, isNumber, leafEditor, rangeOf } from "./leaves.js";
import { makeEditable, partOf } from "./place.js";
import { plotButton } from "./plots.js";
import { byCategory, isHidden, labelOf } from "./types.js";

const OPEN_DEPTH = 3;
const SHORT_LABEL = 12;

// By type and path, so that a field stays as it was left from one entity to the next.
const unfolded = kept("fields");

export function notesOf({ omitted, stamps = [], links }) {
  return {
    omitted: new Map(omitted.map((note) => [note.path, note])),
    stamps: new Map(stamps.map(({ path, items }) => [path, items])),
    links: new Map(links.map((link) => [String(link.id), link])),
  };
}

const fieldOf = (place, field, hints = field) => partOf(place, field.name, field.type, hints, labelOf(field));

// A value may be of an older or newer shape than its form for a moment, around a migration.
const member = (value, name) => (value instanceof Map ? value.get(name) : undefined);

function isVector(places) {
  const small = (place) => isNumber(place.type) && !hasRange(place.hints) && place.label.length <= 2;
  return places.length > 1 && places.length <= 4 && places.every(small);
}

function structEditor(place) {
  const node = element("div.fields");
  const rows = new Map();
  const visible = (place.type.fields ?? []).filter((field) => !field.hidden && !isHidden(field.type));
  const vector = !visible.some((field) => field.category) && isVector(visible.map((field) => fieldOf(place, field)));
  for (const [category, fields] of byCategory(visible)) {
    if (category) node.append(element("h4", {}, category));
    for (const field of fields) {
      // A range on a vector is meant for its coordinates, which have no room for sliders.
      const hints = vector ? { ...rangeOf(place.hints), ...field, narrow: true } : field;
      rows.set(field.name, row(fieldOf(place, field, hints)));
      node.append(rows.get(field.name).node);
    }
  }
  node.classList.toggle("vector", vector);
  const update = (value, notes) => rows.forEach((view, name) => view.update(member(value, name), notes));
  return vector ? { node, update } : { body: node, update };
}

function variantEditor(place) {
  const { cases } = place.type;
  const select = menu({ disabled: place.readonly, ariaLabel: place.label }, choices(cases), (name) =>
    place.edit("POST", { step: name }),
  );
  const body = element("div");
  function caseView(held) {
    const inner = fieldOf(place, held);
    if (inner.type.fields?.length === 0 || isHidden(held.type)) return { node: element("div"), update() {} };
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

/** Gives { node, body, update }: what goes beside the label, and what goes below it. Either may be missing. */
export function editorFor(place) {
  const { kind } = place.type;
  if (kind === "struct") return structEditor(place);
  if (kind === "variant") return variantEditor(place);
  return ["array", "list", "map", "set"].includes(kind) ? containerEditor(place) : leafEditor(place);
}

function tooltipOf({ label, hints, type, readonly }) {
  const facts = [type.name, readonly && "read-only", hints.transient && "not saved"].filter(Boolean).join(", ");
  return [label.length > SHORT_LABEL && label, hints.tooltip, facts].filter(Boolean).join("\n");
}

/** A long name wraps after an underscore. */
const breakable = (name) => name.split(/(?<=_)/).flatMap((word, index) => [index && element("wbr"), word]);

export function row(place, { remove, title } = {}) {
  const problem = makeEditable(place);
  const editor = editorFor(place);
  const missing = element("span.muted", { hidden: true });
  const label = element(
    editor.body ? "button.label.fold" : "span.label",
    { title: tooltipOf(place) },
    ...(title ? [title] : breakable(place.label)),
  );
  const control = element("div.control", {}, editor.node);
  const plot = isNumber(place.type) && plotButton(place);
  const line = element("div.line", {}, label, control, missing, plot, remove);
  const node = element("div.field", {}, line, problem, editor.body);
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
    const keptAs = place.owner.name + place.path;
    editor.body.classList.add("nested");
    label.addEventListener("click", () => fold((unfolded[keptAs] = editor.body.hidden)));
    fold(unfolded[keptAs] ?? place.depth < OPEN_DEPTH);
  }
  return { node, update };
}
