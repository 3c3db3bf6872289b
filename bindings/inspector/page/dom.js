// Helpers for building and updating the page. Text from the world enters it only as text nodes and property values:
// nothing here, or in any other file, parses a string as HTML.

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
 * key is, and is moved only if the order changes, so focus and half-typed text survive.
 */
export function sync(parent, items, keyOf, make) {
  const old = viewsOf.get(parent) ?? new Map();
  const views = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!views.has(key)) views.set(key, old.get(key) ?? make(item));
  }
  for (const [key, view] of old) if (!views.has(key)) view.node.remove();
  let next = [...old].find(([key]) => views.has(key))?.[1].node ?? null;
  for (const view of views.values()) {
    if (view.node === next) next = next.nextSibling;
    else parent.insertBefore(view.node, next);
  }
  viewsOf.set(parent, views);
  for (const item of items) views.get(keyOf(item)).update(item);
  return [...views.values()];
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

export const entityTitle = ({ id, name }) => name ?? `Entity ${id}`;

let toastTimer;

export function toast(message) {
  const node = byId("toast");
  node.textContent = message;
  node.hidden = false;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (node.hidden = true), 6000);
}
