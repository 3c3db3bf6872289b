// Helpers for building and updating the page. Text from the world enters it only as text nodes and property values:
// nothing here, or in any other file, parses a string as HTML.
import { isEngaged } from "./focus.js";

export const byId = (id) => document.getElementById(id);

/** element("button.small", { onclick }, "Add"). Strings among the children become text. */
export function element(selector, properties = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = Object.assign(document.createElement(tag), properties);
  node.classList.add(...classes);
  node.append(...children.filter(Boolean));
  return node;
}

/** Leaves equal text alone, so that a selection in it survives a refresh. */
export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

const viewsOf = new WeakMap();

/**
 * Makes `parent` hold one view, { node, update(item) }, for each item, and returns the views. A view is kept while its
 * key is. One that a person is engaged with is neither moved nor removed, so focus and half-typed text survive.
 */
export function sync(parent, items, keyOf, make) {
  const old = viewsOf.get(parent) ?? new Map();
  const views = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!views.has(key)) views.set(key, old.get(key) ?? make(item));
  }
  const wanted = [...views.values()];
  const held = isEngaged(parent) ? [...old].find(([, view]) => isEngaged(view.node)) : undefined;
  if (held) views.set(...held);
  for (const [key, view] of old) if (!views.has(key)) view.node.remove();

  // Working from the end, each view goes before the one that follows it. A held one keeps its place in the row.
  const order = wanted.filter((view) => view !== held?.[1]);
  if (held) order.splice([...old.keys()].indexOf(held[0]), 0, held[1]);
  let next = null;
  for (const { node } of order.toReversed()) {
    if (node !== held?.[1].node && (node.parentNode !== parent || node.nextSibling !== next)) {
      parent.insertBefore(node, next);
    }
    next = node;
  }
  const keys = new Map([...views].map(([key, view]) => [view, key]));
  viewsOf.set(parent, new Map(order.map((view) => [keys.get(view), view])));
  for (const view of order) view.node.classList.toggle("vanished", view === held?.[1] && !wanted.includes(view));
  for (const item of items) views.get(keyOf(item)).update(item);
  return wanted;
}

/** Previous and next buttons, which show only when there is somewhere to go. */
export function pager(onPrevious, onNext) {
  const previous = element("button.small.previous", { onclick: onPrevious }, "‹ Previous");
  const next = element("button.small.next", { onclick: onNext }, "Next ›");
  const label = element("span.muted");
  const node = element("div.pager", { hidden: true }, previous, label, next);
  function update(first, shown, more) {
    node.hidden = !first && !more;
    previous.disabled = !first;
    next.disabled = !more;
    setText(label, shown ? `${formatCount(first + 1)}–${formatCount(first + shown)}` : "");
  }
  return { node, update };
}

export const formatCount = (count) => count.toLocaleString("en-US");

export function formatBytes(bytes) {
  const unit = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), 3);
  return unit ? `${(bytes / 1024 ** unit).toFixed(1)} ${"KMG"[unit - 1]}iB` : `${bytes} B`;
}

export const entityTitle = ({ id, name }) => name ?? `Entity ${id}`;

let toastTimer;

export function toast(message, kind = "") {
  const node = byId("toast");
  node.className = kind;
  node.textContent = message;
  node.hidden = false;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (node.hidden = true), 6000);
}
