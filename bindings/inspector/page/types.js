// The world's types, as the server describes them.
import { get } from "./api.js";
import { element } from "./dom.js";

let byName = new Map();
let version;
let text;
const listeners = [];

export const onTypesChanged = (listener) => listeners.push(listener);

export async function refreshTypes(latest) {
  if (latest === version) return;
  const { types } = await get("types");
  version = latest;
  const latestText = JSON.stringify(types);
  if (latestText === text) return;
  text = latestText;
  byName = new Map(types.map((type) => [type.name, type]));
  for (const listener of listeners) listener();
}

/** What a form shows for a reference to a type. A name that is not declared is a primitive's, and so its own kind. */
export function resolve(reference) {
  const type = typeof reference === "string" ? byName.get(reference) : reference;
  if (!type) return { name: reference, kind: reference };
  if (!type.proxy) return type;
  const proxy = resolve(type.proxy);
  return { ...proxy, ...type, kind: proxy.kind, proxy: undefined, element: proxy.element, fields: proxy.fields };
}

export const labelOf = (described) => described.label ?? described.name;

export function option(described) {
  return element("option", { value: described.name, title: described.tooltip ?? "" }, labelOf(described));
}

/** The items by category, in order of first appearance after those that have none. */
export function byCategory(items) {
  const groups = new Map([["", []]]);
  for (const item of items) {
    const category = item.category ?? "";
    if (!groups.has(category)) groups.set(category, []);
    groups.get(category).push(item);
  }
  return groups;
}

/** Makes `select` a menu of the visible structs that pass `wanted`. */
export function fillStructMenu(select, prompt, wanted) {
  const structs = [...byName.values()].filter((type) => type.kind === "struct" && !type.hidden && wanted(type));
  const contents = JSON.stringify(structs.map((type) => [type.name, type.label, type.category]));
  if (select.contents === contents) return;
  select.contents = contents;
  structs.sort((a, b) => labelOf(a).localeCompare(labelOf(b)));
  select.replaceChildren(element("option", { value: "" }, prompt));
  for (const [label, types] of byCategory(structs)) {
    select.append(...(label ? [element("optgroup", { label }, ...types.map(option))] : types.map(option)));
  }
}

/** Calls `chosen` with a type's name, and puts the menu back to its prompt. */
export function onStructChosen(select, chosen) {
  select.addEventListener("change", () => {
    const name = select.value;
    select.value = "";
    if (name) chosen(name);
  });
}
