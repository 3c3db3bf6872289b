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
  throw new Refusal(response.status, message);
}

export const get = (route, query) => request("GET", route, query);

let changes = Promise.resolve();
let changesBegun = 0;
const wakers = new Set();
const listeners = [];
let stalls;

/** How often the game has stalled, by its latest status. It refuses a change that was made before or during a stall. */
export const noteStalls = (count) => (stalls = count);

/** Calls `listener` after each change, with whether it was accepted. */
export const onChanged = (listener) => listeners.push(listener);

/**
 * Changes are sent one at a time, so that they arrive in order. `query` may be a function, which is called when it is
 * this change's turn, and `heed` gets the reply before the next is sent. `body` is JSON text.
 */
export function change(method, route, query = {}, body = undefined, heed = () => {}) {
  const known = stalls === undefined ? {} : { stalls };
  changesBegun++;
  const result = changes.then(async () => {
    const reply = await request(method, route, { ...(query.call?.() ?? query), ...known }, body);
    heed(reply);
    return reply;
  });
  function tell(accepted) {
    for (const listener of listeners) listener(accepted);
    for (const wake of wakers) wake();
  }
  changes = result.then(
    () => tell(true),
    () => tell(false),
  );
  return result;
}

/** A change that has no field to show its refusal in. Gives undefined if it is refused. */
export function command(method, route, body, query = {}) {
  return change(method, route, query, body).catch((error) => toast(error.message.replace(/^value:\d+:\d+: /, "")));
}

/** Gives undefined if a change began meanwhile, since showing the older reply would seem to undo it. */
export async function getFresh(route, query, heed = () => {}) {
  const begun = changesBegun;
  await changes;
  const reply = await get(route, query);
  heed(reply);
  return begun === changesBegun ? reply : undefined;
}

export const IDLE = Symbol("idle");

/**
 * Calls `refresh` again and again while the page is visible, and at once after a change or a call of the function
 * returned. A slow refresh is followed by a longer rest, which keeps the load on the game low.
 * One that gives IDLE has nothing to follow, and rests longer too.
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
      let least = milliseconds;
      try {
        if (document.hidden || (await refresh()) === IDLE) least = 2000;
      } catch (error) {
        // The toolbar reports a game that is gone; anything else is a fault of the page.
        if (!(error instanceof Silence || error instanceof Refusal)) reportError(error);
      }
      if (woken) continue;
      await new Promise((resolve) => {
        endRest = resolve;
        setTimeout(resolve, Math.max(least, Math.min(2 * (performance.now() - start), 5000)));
      });
    }
  });
  return wake;
}
