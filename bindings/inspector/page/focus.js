// Knows what a person is in the middle of, so that the page neither disturbs it nor mistakes it for something else.

const QUIET_MILLISECONDS = 1500;
const DOUBLE_CLICK_MILLISECONDS = 500;
const HAS_OPEN = CSS.supports("selector(:open)");

let pressed = null;
let backPressed = false;
let gesture = Date.now();
let quietUntil = 0;
let removal = { at: -Infinity, x: 0, y: 0 };

export const isTextBox = (node) => node.matches("input:not([type=checkbox], [type=range]), textarea");

/** Whether a menu is open, or shows a choice that is not yet made. */
export const isChoosing = (select) => "pending" in select.dataset || (HAS_OPEN && select.matches(":open"));

/** Whether something inside `node` is being typed in, chosen from or pressed. */
export function isEngaged(node) {
  const active = document.activeElement;
  const busy = active && (isTextBox(active) || (active.tagName === "SELECT" && isChoosing(active)));
  return node.contains(pressed) || (busy && node.contains(active));
}

/** Whether the mouse's Back or Forward button is down, which takes the focus as a click would. */
export const isNavigating = () => backPressed;

/** A number that stays the same for one drag, or one stay in a box. */
export const currentGesture = () => gesture;

/** Takes the focus from a box without applying its text. The keys that were meant for it then do nothing. */
export function dropDraft() {
  const box = document.activeElement;
  if (!box?.discard) return;
  box.discard();
  quietUntil = performance.now() + QUIET_MILLISECONDS;
}

/** Whether a key is the rest of what was being typed when its box went. */
export function isStrayKey() {
  if (performance.now() > quietUntil) return false;
  quietUntil = performance.now() + QUIET_MILLISECONDS;
  return true;
}

function onPress(event) {
  // A menu's popup takes the release, so the page would never hear of it.
  pressed = event.target.tagName === "SELECT" ? null : event.target;
  backPressed = event.button > 2;
  quietUntil = 0;
  gesture++;
}

function onRelease() {
  pressed = null;
  backPressed = false;
}

// What is removed gives its place to something else, which the second half of a double click would then hit.
function onClick(event) {
  if (!event.detail) return; // a key's
  const { timeStamp: at, clientX: x, clientY: y } = event;
  const near = Math.hypot(x - removal.x, y - removal.y) < 5;
  const again = event.detail > 1 || at - removal.at < DOUBLE_CLICK_MILLISECONDS;
  if (near && again && Number.isFinite(removal.at)) {
    event.preventDefault();
    event.stopPropagation();
  } else {
    removal = { at: event.target.closest(".remove, .destroy, .clone") ? at : -Infinity, x, y };
  }
}

addEventListener("pointerdown", onPress, true);
for (const name of ["pointerup", "pointercancel", "contextmenu"]) addEventListener(name, onRelease, true);
addEventListener("focusin", () => gesture++);
addEventListener("click", onClick, true);
addEventListener("hashchange", dropDraft);
