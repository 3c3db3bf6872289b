// A place is where a value lies: { owner, parent, step, path, type, hints, label, readonly, depth }. `owner` is the
// component or resource, as { route, entity, name }, and `path` is a JSON Pointer into it, as it was shown.
//
// An item of a list also has the `stamp` that the server gave for it. An edit sends the stamps on its way, and lands
// on those same items or is refused. Its reply says where they are now, which goes in `step`.
import { change, onChanged } from "./api.js";
import { element, toast } from "./dom.js";
import { labelOf, resolve } from "./types.js";

const WORD = /.{12}/g;
const FIRST_ANCHOR = 4;

export const escapeStep = (step) => String(step).replaceAll("~", "~0").replaceAll("/", "~1");

export function wholePlace(owner, type) {
  return { owner, path: "", type, hints: type, label: labelOf(type), readonly: Boolean(type.readonly), depth: 0 };
}

/** `hints` are a field's attributes, which come before those of its type. */
export function partOf(parent, step, reference, hints, label) {
  const type = resolve(reference);
  const { min, max, step: stride, tooltip } = type;
  return {
    owner: parent.owner,
    parent,
    step: escapeStep(step),
    path: `${parent.path}/${escapeStep(step)}`,
    type,
    hints: { min, max, step: stride, tooltip, ...hints },
    label,
    readonly: Boolean(parent.readonly || hints.readonly || type.readonly),
    depth: parent.depth + 1,
  };
}

/** Whether two stamps for one index are of the same item. stamps.c explains their words. */
export function isSameItem(stamp, other) {
  const [a, b] = [stamp, other].map((text) => text?.match(WORD) ?? []);
  return (a[0] === b[0] && a[1] === b[1]) || a.slice(FIRST_ANCHOR).some((word) => b.includes(word, FIRST_ANCHOR));
}

const lineageOf = (place) => (place.parent ? [...lineageOf(place.parent), place] : []);

/** What to call a place in a sentence. */
export function nameOf(place) {
  const kind = place.parent?.type.kind;
  if (kind === "list" || kind === "array") return `item ${place.label} of ${nameOf(place.parent)}`;
  return kind === "map" ? `${nameOf(place.parent)}[${place.label}]` : place.label;
}

/** Edits the place, or with `step` a part of it. */
export function send(place, method, { step, json, gesture } = {}) {
  const lineage = lineageOf(place);
  const items = lineage.filter((part) => part.stamp);
  // This is worked out as it is sent, since the edit before it may have brought new stamps.
  function query() {
    const steps = [...lineage.map((part) => part.step), ...(step === undefined ? [] : [escapeStep(step)])];
    const path = steps.map((text) => `/${text}`).join("");
    return { path, ...(items.length && { seen: items.map((item) => item.stamp).join() }), ...(gesture && { gesture }) };
  }
  function follow(reply) {
    if (!reply.seen) return;
    const steps = reply.path.split("/");
    const stamps = reply.seen.split(",");
    items.forEach((item, index) => {
      if (index < stamps.length) Object.assign(item, { step: steps[item.depth], stamp: stamps[index] });
    });
  }
  return change(method, place.owner.route, query, json, follow);
}

/** The server read a body of JSON, and says so. A person typed into a field. */
function plainly(message, name, type) {
  const text = message.replace(/^value:\d+:\d+: /, "");
  if (text === message) return text;
  if (text.startsWith(`${type.name} cannot hold`)) return `${name} is ${type.name} and${text.slice(type.name.length)}`;
  return `${name}: ${text.replace(`${type.name}: `, "")}`;
}

/** Gives the place write(json), edit(method, options) and reject(message), and returns the node for its refusals. */
export function makeEditable(place) {
  const node = element("p.problem", { hidden: true, role: "alert", onclick: () => (node.hidden = true) });
  place.reject = (message) => {
    node.textContent = message;
    node.hidden = false;
    return false;
  };
  place.edit = (method, { of = place, name = nameOf(of), type = of.type, ...options } = {}) =>
    send(of, method, options).then(
      () => true,
      (error) => {
        const message = plainly(error.message, name, type);
        // The game has taken the value away, and its row may go at any moment.
        if (error.status === 404 || error.status === 409 || !node.isConnected) toast(message);
        return place.reject(message);
      },
    );
  place.write = (json, gesture) => place.edit("PATCH", { json, gesture });
  return node;
}

function mend(event) {
  const problem = event.target.closest?.(".field, .card")?.querySelector(":scope > .problem");
  if (problem) problem.hidden = true;
}

addEventListener("input", mend, true);
addEventListener("keydown", (event) => event.key === "Escape" && mend(event), true);
onChanged((accepted) => {
  if (!accepted) return;
  for (const node of document.querySelectorAll(".problem, #toast")) node.hidden = true;
});
