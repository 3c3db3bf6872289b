// Starts the tests' host, and talks to it both through the inspector and behind its back.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import http from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { isDeepStrictEqual } from "node:util";

const PATIENCE = 30_000;

/** Waits until `read` gives `expected`. */
export async function eventually(read, expected = true) {
  const deadline = Date.now() + PATIENCE;
  let actual;
  while (!isDeepStrictEqual((actual = await read()), expected) && Date.now() < deadline) await sleep(20);
  assert.deepEqual(actual, expected);
}

/** Starts `tide run --watch --inspect` on a script. Gives its URL, and a function that saves a file beside it. */
export async function startCommand(test, script, files = {}) {
  const folder = await mkdtemp(join(tmpdir(), "tide-command-"));
  const path = join(folder, "game.lua");
  const save = (text, name = "game.lua") => writeFile(join(folder, name), text);
  await Promise.all([save(script), ...Object.entries(files).map(([name, text]) => save(text, name))]);
  const child = spawn(process.env.TIDE, ["run", path, "--watch", "--inspect"], { stdio: ["ignore", "ignore", "pipe"] });
  const exit = once(child, "exit");
  test.after(async () => {
    child.kill("SIGINT");
    assert.deepEqual(await exit, [0, null]);
    await rm(folder, { recursive: true });
  });
  const [line] = await once(createInterface(child.stderr), "line");
  return { url: line.split(" ")[1], save };
}

/** The host ends with the test, which fails unless it ends cleanly. */
export async function startHost(test, script, mode = "running") {
  const path = fileURLToPath(new URL(script, import.meta.url));
  const child = spawn(process.env.TIDE_HOST, [path, mode], { stdio: ["pipe", "pipe", "inherit"] });
  const exit = once(child, "exit");
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
  const url = (await lines.next()).value;
  test.after(async () => {
    child.stdin.end();
    assert.deepEqual(await exit, [0, null]);
  });

  async function run(lua) {
    child.stdin.write(`${lua.replaceAll("\n", " ")}\n`);
    const { value } = await lines.next();
    assert.doesNotMatch(value, /^error: /);
    return value;
  }

  /** `route` is relative to the inspector's URL. Only the headers may name another host. */
  function send(method, route, { body, headers } = {}) {
    return new Promise((resolve, reject) => {
      const request = http.request(new URL(route, url), { method, headers, agent: false }, async (response) => {
        const text = Buffer.concat(await response.toArray()).toString();
        const json = response.headers["content-type"] === "application/json" ? JSON.parse(text) : undefined;
        resolve({ status: response.statusCode, headers: response.headers, text, json });
      });
      request.on("error", reject).end(body);
    });
  }

  async function api(method, route, body) {
    const { status, json } = await send(method, `api/${route}`, { body });
    assert.equal(status, 200, json?.error);
    return json;
  }

  /** The value of a Lua expression, as `tostring` writes it. */
  const read = (expression) => run(`return ${expression}`);
  const frame = async () => Number(await read("world:frame()"));
  return {
    url,
    run,
    read,
    frame,
    send,
    api,
    expect: (expression, expected = true) => eventually(() => read(expression), String(expected)),
    async waitFrames(count) {
      const end = (await frame()) + count;
      await eventually(async () => (await frame()) >= end);
    },
  };
}
