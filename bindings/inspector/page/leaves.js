// Editors for values that fit on one line. Each takes a place (see place.js) and gives { node, update(value, notes) }.
import { checkBox, menu, slider, textBox } from "./controls.js";
import { element, entityTitle, setText } from "./dom.js";
import { currentGesture } from "./focus.js";
import { numberJson, stringify } from "./json.js";
import { nameOf } from "./place.js";
import { labelOf, option } from "./types.js";

export const isInteger = (type) => /^[iu]\d+$/.test(type.kind);
export const isNumber = (type) => /^[iuf]\d+$/.test(type.kind);
export const hasRange = ({ min, max }) => Number.isFinite(min) && Number.isFinite(max) && min < max;

/** Those of the hints that pass from a container or a vector to its parts. */
export const rangeOf = (hints) =>
  Object.fromEntries(["min", "max", "step"].filter((name) => hints[name] !== undefined).map((n) => [n, hints[n]]));

const inputProperties = (place) => ({ disabled: place.readonly, ariaLabel: place.label });

function boolEditor(place) {
  const box = checkBox(inputProperties(place), (checked) => place.write(String(checked)));
  return { node: box.node, update: box.show };
}

function rangeProblem({ min, max }, number) {
  if (Number.isNaN(number) && (min !== undefined || max !== undefined)) return "has bounds, so it cannot be NaN";
  if (number < min) return `must be at least ${min}`;
  return number > max ? `must be at most ${max}` : undefined;
}

/** A hundredth to a thousandth of the range, as a power of ten, so that the digits stay short. */
const sliderStep = ({ min, max }) => Number(`1e${Math.floor(Math.log10((max - min) / 100))}`);

function numberEditor(place) {
  const { hints, type } = place;
  function write(text, gesture) {
    const json = numberJson(text);
    const special = !isInteger(type) && /^"(NaN|-?Infinity)"$/.test(json);
    const wanted = isInteger(type) ? "must be a whole number" : "must be a number";
    const problem = json.startsWith('"') && !special ? wanted : rangeProblem(hints, Number(text));
    return problem ? place.reject(`${nameOf(place)} ${problem}`) : place.write(json, gesture);
  }
  const box = textBox("input.number", inputProperties(place), write);
  box.node.addEventListener("keydown", (event) => {
    const direction = { ArrowUp: 1, ArrowDown: -1 }[event.key];
    const step = (hints.step ?? (isInteger(type) ? 1 : 0.1)) * (event.shiftKey ? 10 : 1);
    const next = Number((Number(box.node.value) + direction * step).toPrecision(15));
    if (!(Math.abs(next) < 1e15) || rangeProblem(hints, next)) return;
    event.preventDefault();
    box.put(String(next));
    write(String(next), currentGesture());
  });

  const controls = [box];
  if (hasRange(hints) && !hints.narrow) {
    const step = hints.step ?? (isInteger(type) ? 1 : sliderStep(hints));
    const range = slider({ ...inputProperties(place), min: hints.min, max: hints.max, step }, (text) => {
      box.show(text);
      return write(text, currentGesture());
    });
    controls.unshift(range);
  }
  return {
    node: element("div.inline", {}, ...controls.map((control) => control.node)),
    update: (value) => controls.forEach((control) => control.show(String(value))),
  };
}

function stringEditor(place) {
  // An input element would drop the line breaks.
  const box = textBox("textarea", { ...inputProperties(place), rows: 1 }, (text) => place.write(JSON.stringify(text)));
  function update(value) {
    box.show(String(value));
    box.node.rows = Math.min(box.node.value.split("\n").length, 6);
  }
  return { node: box.node, update };
}

function anyEditor(place) {
  const box = textBox("input.code", { ...inputProperties(place), placeholder: "JSON" }, (text) =>
    place.write(text.trim() || "null"),
  );
  return { node: box.node, update: (value) => box.show(stringify(value)) };
}

/** Shows an id as a link to its entity. `links` has those that are alive. */
export function entityLink() {
  const node = element("a.link");
  function update(id, links) {
    const target = links.get(String(id));
    node.classList.toggle("dead", !target);
    if (target) node.href = `#${id}`;
    else node.removeAttribute("href");
    setText(node, target ? entityTitle(target) : id ? `Entity ${id} (destroyed)` : "");
  }
  return { node, update };
}

/** The digits of an id that is typed as "4", "#4" or "Entity 4". It is "" for no entity, and undefined for other text. */
export function typedId(text) {
  return /^(?:entity)?[ #]*0*(\d*)$/i.exec(text.trim())?.[1];
}

function entityEditor(place) {
  const box = textBox("input.number.id", { ...inputProperties(place), placeholder: "none" }, (text) => {
    const id = typedId(text);
    return id === undefined ? place.reject(`${nameOf(place)} must be an entity's id`) : place.write(id || "null");
  });
  const link = entityLink();
  function update(value, notes) {
    box.show(String(value ?? ""));
    link.update(value, notes.links);
  }
  return { node: element("div.inline", {}, box.node, link.node), update };
}

/** A hidden choice is not offered, and a read-only one is greyed. Either is shown when it is the one held. */
export function choices(described) {
  return described.map((choice) =>
    Object.assign(option(choice), { hidden: choice.hidden, disabled: choice.hidden || choice.readonly }),
  );
}

function enumEditor(place) {
  const select = menu(inputProperties(place), choices(place.type.members), (name) => place.write(JSON.stringify(name)));
  return { node: select.node, update: (value) => select.show(String(value)) };
}

function flagsEditor(place) {
  const node = element("div.flags");
  const boxes = new Map();
  for (const member of place.type.members.filter(({ hidden }) => !hidden)) {
    const box = checkBox({ disabled: place.readonly || member.readonly, name: member.name }, (checked) =>
      place.edit(checked ? "POST" : "DELETE", { step: member.name }),
    );
    boxes.set(member.name, box);
    node.append(element("label", { title: member.tooltip ?? "" }, box.node, labelOf(member)));
  }
  function update(value) {
    const held = new Set(Array.isArray(value) ? value : []);
    for (const [name, box] of boxes) box.show(held.has(name));
  }
  return { node, update };
}

const editors = new Map([
  ["bool", boolEditor],
  ["string", stringEditor],
  ["any", anyEditor],
  ["entity", entityEditor],
  ["enum", enumEditor],
  ["flags", flagsEditor],
]);

export function leafEditor(place) {
  const make = isNumber(place.type) ? numberEditor : editors.get(place.type.kind);
  return make?.(place) ?? { node: element("span.muted", {}, place.type.name), update() {} };
}
