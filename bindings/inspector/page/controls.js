// Inputs that show a live value, yet leave alone what a person is in the middle of. Each is { node, show(value) }.
// `commit` gives a promise of whether the edit was accepted.
import { element } from "./dom.js";

/** Enter or leaving the box commits, and Escape goes back. While it has the focus it is not refreshed. */
export function textBox(selector, properties, commit) {
  const node = element(selector, { spellcheck: false, autocomplete: "off", ...properties });
  let live = "";
  let edited = false;

  function submit() {
    if (!edited) return true;
    edited = false;
    return commit(node.value);
  }

  node.addEventListener("input", () => (edited = true));
  node.addEventListener("blur", () => {
    // The window losing the focus is no decision: the box keeps its text, and has the focus again afterwards.
    if (document.activeElement === node) return;
    if (edited) submit();
    else node.value = live;
  });
  node.addEventListener("keydown", async (event) => {
    if (event.key === "Escape") {
      edited = false;
      node.blur();
    } else if (event.key === "Enter" && !event.shiftKey && !event.isComposing) {
      event.preventDefault();
      const typed = (live = node.value);
      if ((await submit()) && node.value === typed) node.blur();
    }
  });

  function show(text) {
    live = text;
    const held = document.activeElement === node;
    if (!held && node.value !== text) node.value = text;
  }
  return { node, show };
}

/** While it is dragged, it commits as fast as the game answers and skips the positions in between. */
export function slider(properties, commit) {
  const node = element("input", { type: "range", ...properties });
  let dragging = false;
  let sending = false;
  node.addEventListener("pointerdown", () => (dragging = true));
  for (const name of ["pointerup", "pointercancel", "blur"]) node.addEventListener(name, () => (dragging = false));
  node.addEventListener("input", async () => {
    if (sending) return;
    sending = true;
    for (let sent; sent !== node.value; ) await commit((sent = node.value));
    sending = false;
  });

  function show(text) {
    if (!dragging && !sending) node.value = text;
  }
  return { node, show };
}

export function menu(properties, options, commit) {
  const node = element("select", properties, ...options);
  let choosing = false;
  for (const name of ["focus", "pointerdown"]) node.addEventListener(name, () => (choosing = true));
  for (const name of ["blur", "change"]) node.addEventListener(name, () => (choosing = false));
  node.addEventListener("change", () => commit(node.value));

  function show(value) {
    if (!choosing && node.value !== value) node.value = value;
  }
  return { node, show };
}

export function checkBox(properties, commit) {
  const node = element("input", { type: "checkbox", ...properties, onchange: () => commit(node.checked) });
  return { node, show: (checked) => (node.checked = checked) };
}
