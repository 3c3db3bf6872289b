// Talks to the game. Routes are relative to the page, whose own address holds the token.
import { toast } from "./dom.js";
import { parse } from "./json.js";

/** The server's no, as opposed to its silence. */
export class Refusal extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

class Silence extends Error {}

async function request(method, route, query = {}, body = undefined) {
  const search = String(new URLSearchParams(query)).replaceAll("+", "%20");
  let response, text;
  try {
    response = await fetch(`api/${route}${search && "?"}${search}`, { method, body });
    text = await response.text();
  } catch {
    throw new Silence("The game does not answer.");
  }
  if (response.ok) return parse(text);
  const message = text.startsWith("{") ? parse(text).error : response.statusText;
  // A position at the very start of the body says nothing to a person.
  throw new Refusal(response.status, message.replace(/^value:1:1: /, ""));
}

export const get = (route, query) => request("GET", route, query);

let changes = Promise.resolve();
let changesBegun = 0;
const wakers = new Set();

/** Changes are sent one at a time, so that they arrive in order. `body` is JSON text. */
export function change(method, route, query, body) {
  changesBegun++;
  const result = changes.then(() => request(method, route, query, body));
  changes = result.catch(() => {}).then(() => wakers.forEach((wake) => wake()));
  return result;
}

/** A change that has no field to show its refusal in. Gives undefined if it is refused. */
export const command = (method, route, body) => change(method, route, {}, body).catch((error) => toast(error.message));

/** Gives undefined if a change began meanwhile, since showing the older reply would seem to undo it. */
export async function getFresh(route, query) {
  const begun = changesBegun;
  await changes;
  const reply = await get(route, query);
  return begun === changesBegun ? reply : undefined;
}

/**
 * Calls `refresh` again and again while the page is visible, and at once after a change or a call of the function
 * returned. A slow refresh is followed by a longer rest, which keeps the load on the game low.
 */
export function poll(milliseconds, refresh) {
  let woken = false;
  let endRest = () => {};
  function wake() {
    woken = true;
    endRest();
  }
  wakers.add(wake);
  document.addEventListener("visibilitychange", wake);
  queueMicrotask(async () => {
    for (;;) {
      woken = false;
      const start = performance.now();
      try {
        if (!document.hidden) await refresh();
      } catch (error) {
        // The toolbar reports a game that is gone; anything else is a fault of the page.
        if (!(error instanceof Silence || error instanceof Refusal)) reportError(error);
      }
      if (woken) continue;
      await new Promise((resolve) => {
        endRest = resolve;
        setTimeout(resolve, Math.max(milliseconds, Math.min(2 * (performance.now() - start), 5000)));
      });
    }
  });
  return wake;
}
