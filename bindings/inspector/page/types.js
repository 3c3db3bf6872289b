// The world's types, as the server describes them.
import { get } from "./api.js";
import { element } from "./dom.js";
import { isChoosing } from "./focus.js";

let byName = new Map();
let signatures = new Map();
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
  signatures = new Map();
  for (const listener of listeners) listener();
}

/** What a form shows for a reference to a type. A name that is not declared is a primitive's, and so its own kind. */
export function resolve(reference) {
  const type = typeof reference === "string" ? byName.get(reference) : reference;
  if (!type) return { name: reference, kind: reference };
  if (!type.proxy) return type;
  const proxy = resolve(type.proxy);
  const { kind, element: inner, fields } = proxy;
  return { ...proxy, ...type, kind, element: inner, fields, proxy: undefined, proxied: true };
}

/** Whether a type is hidden, or is a container of what is. */
export function isHidden(reference) {
  const type = resolve(reference);
  const inner = type.kind === "set" ? type.key : ["array", "list", "map"].includes(type.kind) && type.element;
  return Boolean(type.hidden || (inner && isHidden(inner)));
}

/** Text that changes whenever a type does, or one that it holds. */
export function signatureOf(name) {
  if (!signatures.has(name)) {
    const names = new Set([name]);
    const collect = (key, value) => {
      if (["type", "element", "key", "proxy"].includes(key) && byName.has(value)) names.add(value);
      return value;
    };
    let signature = name;
    for (const each of names) signature += JSON.stringify(byName.get(each), collect);
    signatures.set(name, signature);
  }
  return signatures.get(name);
}

/** A JSON Pointer into a type as a script would write it, such as Bag.slots[1].count for /slots/0/count. */
export function describePath(name, path) {
  let type = resolve(name);
  let written = name;
  for (const escaped of path.split("/").slice(1)) {
    const step = escaped.replaceAll("~1", "/").replaceAll("~0", "~");
    const field = (type.fields ?? type.cases)?.find((each) => each.name === step);
    written += field ? `.${step}` : `[${type.kind === "list" || type.kind === "array" ? Number(step) + 1 : step}]`;
    type = resolve(field?.type ?? type.element);
  }
  return written;
}

const visibleStructs = () => [...byName.values()].filter((type) => type.kind === "struct" && !type.hidden);

/** The structs that a person may choose as a component or a resource. Tide's own vectors are for fields. */
export const structs = () => visibleStructs().filter((type) => !type.relation && !type.name.startsWith("ecs."));

export const relations = () => visibleStructs().filter((type) => type.relation);

export const isKnown = (name) => byName.has(name);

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

/** Makes `select` a menu of types. It is left alone while it is being chosen from. */
export function fillTypeMenu(select, prompt, offered) {
  const contents = JSON.stringify(offered.map((type) => [type.name, type.label, type.category]));
  if (select.contents === contents || isChoosing(select)) return;
  select.contents = contents;
  select.replaceChildren(element("option", { value: "" }, prompt));
  for (const [label, types] of byCategory(offered.toSorted((a, b) => labelOf(a).localeCompare(labelOf(b))))) {
    select.append(...(label ? [element("optgroup", { label }, ...types.map(option))] : types.map(option)));
  }
}
