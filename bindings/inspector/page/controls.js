// Inputs that show a live value, yet leave alone what a person is in the middle of. Each is { node, show(value) }.
// `commit` gives a promise of whether the edit was accepted.
import { element, toast } from "./dom.js";
import { isChoosing, isNavigating } from "./focus.js";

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

  node.discard = () => {
    if (edited) toast(`“${node.value}” was not applied, as its box went away.`);
    edited = false;
    node.blur();
  };
  node.addEventListener("input", () => (edited = true));
  node.addEventListener("blur", async () => {
    // The window losing the focus is no decision: the box keeps its text, and has the focus again afterwards.
    if (document.activeElement === node) return;
    // Nor is the page taking the box away, which is only seen once the code that does so has finished.
    await undefined;
    if (isNavigating() || !node.checkVisibility() || node.matches(":disabled")) node.discard();
    if (edited) submit();
    else node.value = live;
  });
  node.addEventListener("keydown", async (event) => {
    if (event.key === "Escape") {
      edited = false;
      node.blur();
    } else if (event.key === "Enter" && !event.shiftKey && !event.isComposing) {
      event.preventDefault();
      const typed = node.value;
      if (!(await submit()) || node.value !== typed) return;
      live = typed;
      node.blur();
    }
  });

  function show(text) {
    live = text;
    const held = document.activeElement === node;
    if (!held && node.value !== text) node.value = text;
  }

  /** Shows text that has been committed by other means. */
  function put(text) {
    live = node.value = text;
    edited = false;
  }
  return { node, show, put };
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
    for (let sent; sent !== node.value; ) if (!(await commit((sent = node.value)))) break;
    sending = false;
  });

  function show(value, bounds = {}) {
    if (!dragging && !sending) Object.assign(node, bounds, { value });
  }
  return { node, show };
}

/**
 * Makes a select element a menu. A browser takes each key on a closed one for a choice; here keys only browse, until
 * Enter chooses. Escape or leaving goes back.
 */
export function menuOn(node, commit) {
  let live = node.value;
  let browsing = false;

  function cancel() {
    if (!("pending" in node.dataset)) return;
    delete node.dataset.pending;
    node.value = live;
  }

  function choose() {
    delete node.dataset.pending;
    if (node.value !== live) commit((live = node.value));
  }

  // A closed menu changes as part of handling the key, before any timer runs.
  function noteKey({ key }) {
    browsing = /^(\S$|Arrow|Page|Home|End)/u.test(key);
    setTimeout(() => (browsing = false));
  }

  node.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && "pending" in node.dataset) {
      event.preventDefault();
      choose();
    } else if (event.key === "Escape" || event.key === " " || event.altKey) {
      cancel();
    }
  });
  for (const name of ["keydown", "keypress"]) node.addEventListener(name, noteKey);
  for (const name of ["pointerdown", "blur"]) node.addEventListener(name, cancel);
  node.addEventListener("change", () => {
    if (browsing) node.dataset.pending = "";
    else choose();
  });

  function show(value) {
    live = value;
    if (!isChoosing(node) && node.value !== value) node.value = value;
  }
  return { node, show };
}

export const menu = (properties, options, commit) => menuOn(element("select", properties, ...options), commit);

/** A menu that does something, and then goes back to its prompt. */
export function actionMenu(node, act) {
  const { show } = menuOn(node, (value) => {
    show("");
    node.value = "";
    act(value);
  });
}

export function checkBox(properties, commit) {
  const node = element("input", { type: "checkbox", ...properties, onchange: () => commit(node.checked) });
  return { node, show: (checked) => (node.checked = checked) };
}
