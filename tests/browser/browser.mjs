// Drives headless Chromium over its DevTools pipe, with the clicks and keys of a person.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { eventually } from "./host.mjs";

const FLAGS = [
  "--headless",
  "--remote-debugging-pipe",
  "--disable-gpu",
  "--disable-quic",
  "--disable-sync",
  "--disable-background-networking",
  "--disable-component-update",
  "--no-first-run",
  ...(process.getuid() === 0 ? ["--no-sandbox"] : []), // it refuses to start as root otherwise
];
const KEY_CODES = { Tab: 9, Enter: 13, Escape: 27, End: 35, ArrowLeft: 37, ArrowUp: 38, ArrowRight: 39, ArrowDown: 40 };

function connect(child, onEvent) {
  const waiting = new Map();
  let lastId = 0;
  let unread = "";
  child.stdio[4].setEncoding("utf8").on("data", (data) => {
    const messages = (unread + data).split("\0");
    unread = messages.pop();
    for (const message of messages.map((text) => JSON.parse(text))) (waiting.get(message.id) ?? onEvent)(message);
  });
  return (method, params = {}, sessionId = undefined) =>
    new Promise((resolve, reject) => {
      waiting.set(++lastId, ({ error, result }) => (error ? reject(new Error(error.message)) : resolve(result)));
      child.stdio[3].write(`${JSON.stringify({ id: lastId, method, params, sessionId })}\0`);
    });
}

function pageOf(call) {
  async function evaluate(expression) {
    const { result, exceptionDetails } = await call("Runtime.evaluate", { expression, returnByValue: true });
    assert.equal(exceptionDetails, undefined, result.description);
    return result.value;
  }
  const find = (selector) => `document.querySelector(${JSON.stringify(selector)})`;
  const read = (selector, property = "textContent") => evaluate(`${find(selector)}?.${property}`);
  const visible = async (selector) => Boolean(await read(selector, "checkVisibility()"));
  const waitFor = (selector) => eventually(async () => ((await visible(selector)) ? selector : "nothing"), selector);

  async function pointOf(selector, across) {
    await waitFor(selector);
    // In one call, so that the page cannot move it between the two.
    const box = await evaluate(
      `${find(selector)}.scrollIntoView({ block: "nearest" }), ${find(selector)}.getBoundingClientRect().toJSON()`,
    );
    return { x: box.x + box.width * across, y: box.y + box.height / 2 };
  }

  const mouse = (type, at, clickCount = 1) =>
    call("Input.dispatchMouseEvent", { type, ...at, button: "left", clickCount });
  const clickAt = (at, count) => Promise.all(["mousePressed", "mouseReleased"].map((type) => mouse(type, at, count)));

  /** `across` is how far along the element to press, from 0 to 1. Gives the point. */
  async function click(selector, across = 0.5) {
    const at = await pointOf(selector, across);
    await clickAt(at);
    return at;
  }

  async function drag(selector, from, to) {
    await mouse("mousePressed", await pointOf(selector, from));
    const end = await pointOf(selector, to);
    await mouse("mouseMoved", end);
    await mouse("mouseReleased", end);
  }

  async function press(key, modifiers = 0) {
    const text = key === "Enter" ? "\r" : key.length === 1 && !modifiers ? key : undefined;
    const windowsVirtualKeyCode = KEY_CODES[key];
    await call("Input.dispatchKeyEvent", { type: "keyDown", key, text, modifiers, windowsVirtualKeyCode });
    await call("Input.dispatchKeyEvent", { type: "keyUp", key, windowsVirtualKeyCode });
  }

  async function type(selector, text) {
    await click(selector);
    await read(selector, "select()");
    await call("Input.insertText", { text });
  }

  return {
    call,
    evaluate,
    read,
    visible,
    waitFor,
    click,
    clickAt,
    drag,
    press,
    type,
    expect: (selector, property, expected) => eventually(() => read(selector, property), expected),
    matches: (selector, pattern) =>
      eventually(async () => {
        const text = (await visible(selector)) && (await read(selector));
        return pattern.test(text) || text;
      }),
    texts: (selector) =>
      evaluate(`[...document.querySelectorAll(${JSON.stringify(selector)})].map((n) => n.textContent)`),
    async enter(selector, text) {
      await type(selector, text);
      await press("Enter");
    },
    // A menu's popup is outside the page, where the protocol's input does not reach.
    async choose(selector, value) {
      await eventually(() => evaluate(`Boolean(${find(`${selector} option[value="${value}"]`)})`));
      // In one call, so that the page cannot refresh the menu between the two.
      const menu = find(selector);
      await evaluate(`${menu}.value = ${JSON.stringify(value)}; ${menu}.dispatchEvent(new Event("change"))`);
    },
  };
}

/** For a test that the quick run leaves out, since each page that is opened costs seconds. */
export const LONG = { skip: !process.env.TIDE_LONG };

export async function startBrowser() {
  const profile = await mkdtemp(join(tmpdir(), "tide-browser-"));
  const stdio = ["ignore", "ignore", "ignore", "pipe", "pipe"];
  const child = spawn(process.env.CHROMIUM, [...FLAGS, `--user-data-dir=${profile}`], { stdio });
  const exit = once(child, "exit");
  let events = [];
  const call = connect(child, (event) => events.push(event));

  /** The test fails if the page throws, breaks its security policy, or asks anything of another server. */
  async function open(test, url, fragment = "") {
    events = [];
    const { targetId } = await call("Target.createTarget", { url: "about:blank" });
    const { sessionId } = await call("Target.attachToTarget", { targetId, flatten: true });
    const page = pageOf((method, params) => call(method, params, sessionId));
    const paramsOf = (name) =>
      events.filter((event) => event.method === name && event.sessionId === sessionId).map(({ params }) => params);
    for (const domain of ["Runtime", "Network", "Log"]) await page.call(`${domain}.enable`);
    await page.call("Emulation.setDeviceMetricsOverride", {
      width: 1280,
      height: 800,
      deviceScaleFactor: 1,
      mobile: false,
    });
    await page.call("Emulation.setFocusEmulationEnabled", { enabled: true });
    await page.call("Page.navigate", { url: url + fragment });
    test.after(async () => {
      await call("Target.closeTarget", { targetId });
      assert.deepEqual(
        paramsOf("Runtime.exceptionThrown").map((e) => e.exceptionDetails.exception.description),
        [],
      );
      assert.deepEqual(
        paramsOf("Log.entryAdded").filter(({ entry }) => entry.source === "security"),
        [],
      );
      const asked = paramsOf("Network.requestWillBeSent").map(({ request }) => request.url);
      assert.deepEqual(
        asked.filter((address) => !address.startsWith(url) && !address.startsWith("data:")),
        [],
      );
    });
    await page.waitFor("#detail .title");
    return page;
  }

  async function close() {
    call("Browser.close");
    await exit;
    await rm(profile, { recursive: true, force: true, maxRetries: 5 });
  }
  return { open, close };
}
