// The editor of an array, a list, a map or a set: a page of items, with Add and ×.
import { getFresh } from "./api.js";
import { element, formatCount, pager, setText, sync } from "./dom.js";
import { isEngaged } from "./focus.js";
import { notesOf, row } from "./form.js";
import { kept } from "./kept.js";
import { choices, entityLink, isInteger, rangeOf, typedId } from "./leaves.js";
import { escapeStep, isSameItem, nameOf, partOf } from "./place.js";
import { resolve } from "./types.js";

const PAGE = 25;

// By route and path, the offset at which each page up to the one on show begins. Large items make short pages.
const keptStarts = kept("item pages");

/** The key, the value and the stamp of each item. A set's items are their own keys. */
function itemsOf(place, value, notes, offset) {
  if (value instanceof Map) return [...value].map(([key, item]) => ({ key, value: item, notes }));
  if (!Array.isArray(value)) return [];
  const stamps = notes.stamps.get(place.path);
  const keyOf = (item, index) => String(place.type.kind === "set" ? item : offset + index);
  return value.map((item, index) => ({ key: keyOf(item, index), value: item, stamp: stamps?.[index], notes }));
}

function itemView(place, key) {
  const { type } = place;
  const keyType = resolve(type.key);
  const member = keyType.members?.find(({ name }) => name === key);
  // A range on a container is meant for its items. Lists count from 1, as they do in Lua.
  const label = type.key ? (member?.label ?? key) : String(Number(key) + 1);
  const item = partOf(place, key, type.element ?? type.key, rangeOf(place.hints), label);
  const remove =
    type.kind !== "array" &&
    !place.readonly &&
    element("button.icon.remove", { title: "Remove", onclick: () => place.edit("DELETE", { of: item }) }, "×");
  const link = keyType.kind === "entity" && entityLink();
  const view =
    type.kind === "set"
      ? { node: element("div.chip", {}, link ? link.node : element("span", {}, label), remove), update() {} }
      : row(item, { remove, title: link?.node });
  view.node.dataset.path = item.path;
  view.node.hidden = Boolean(member?.hidden);

  function update({ value, stamp, notes }) {
    // While it is being edited, the row stays with its item, even if another has taken that index.
    const same = item.step === escapeStep(key) && isSameItem(item.stamp, stamp);
    if (!same && isEngaged(view.node)) return;
    Object.assign(item, { step: escapeStep(key), stamp });
    if (link) link.update(key, notes.links);
    view.update(value, notes);
  }
  return { node: view.node, update };
}

/** Gives the key as the server takes it, or undefined if the text is none. */
function typedKey(type, text) {
  if (type.kind === "entity") return typedId(text) || undefined;
  if (isInteger(type)) return /^[-+]?\d+$/.test(text.trim()) ? String(BigInt(text.trim())) : undefined;
  return text.trim() ? text : undefined;
}

function adder(place) {
  if (place.readonly || place.type.kind === "array") return undefined;
  if (place.type.kind === "list") {
    return element("button.small.add", { onclick: () => place.edit("POST", { step: "-" }) }, "Add");
  }
  const type = resolve(place.type.key);
  const input =
    type.kind === "enum"
      ? element("select.key", { ariaLabel: "New key" }, ...choices(type.members.filter(({ hidden }) => !hidden)))
      : element("input.key", { ariaLabel: "New key", placeholder: `new key (${type.name})`, spellcheck: false });
  if (type.kind !== "enum") input.discard = () => input.blur();
  async function onsubmit(event) {
    event.preventDefault();
    const step = typedKey(type, input.value);
    const name = `a key of ${nameOf(place)}`;
    const wanted = type.kind === "entity" ? "an entity's id" : isInteger(type) ? "a whole number" : "typed in first";
    if (step === undefined) place.reject(`${name} must be ${wanted}`);
    else if ((await place.edit("POST", { step, name, type })) && type.kind !== "enum") input.value = "";
  }
  return element("form.inline", { onsubmit }, input, element("button.small.add", {}, "Add"));
}

export function containerEditor(place) {
  const summary = element("span.muted.count");
  const list = element(place.type.kind === "set" ? "div.chips" : "div.fields");
  const keptAs = place.owner.route + place.path;
  const starts = keptStarts[keptAs] ?? [0];
  let shown = 0; // zero until the page that was turned to has come
  let count = 0;
  let fetching = false;
  const pages = pager(
    () => turn(() => starts.length > 1 && starts.pop()),
    () => turn(() => shown && starts.push(starts.at(-1) + shown)),
  );
  const body = element("div", {}, list, pages.node);

  function showPage(items) {
    shown = items.length;
    sync(
      list,
      items,
      ({ key }) => key,
      ({ key }) => itemView(place, key),
    );
    pages.update(starts.at(-1), shown, starts.at(-1) + shown < count);
  }

  async function fetchPage() {
    if (fetching) return;
    fetching = true;
    const offset = starts.at(-1);
    const query = { path: place.path, offset, limit: PAGE, stamps: 1 };
    // If this fails, the value is gone, and the next refresh takes this editor away.
    const reply = await getFresh(place.owner.route, query).catch(() => undefined);
    fetching = false;
    if (reply && offset === starts.at(-1)) showPage(itemsOf(place, reply.value, notesOf(reply), offset));
  }

  function turn(move) {
    move();
    shown = 0;
    keptStarts[keptAs] = starts;
    fetchPage();
  }

  function update(value, notes) {
    const items = itemsOf(place, value, notes, 0);
    count = notes.omitted.get(place.path)?.count ?? items.length;
    setText(summary, `${formatCount(count)} ${count === 1 ? "item" : "items"}`);
    while (starts.length > 1 && starts.at(-1) >= count && !isEngaged(list)) starts.pop();
    if (body.hidden) return;
    const offset = starts.at(-1);
    if (items.length >= Math.min(count, offset + PAGE)) showPage(items.slice(offset, offset + PAGE));
    else fetchPage();
  }
  return { node: element("div.inline", {}, summary, adder(place)), body, update };
}
