// The inspector as `tide run --inspect` serves it.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import test from "node:test";
import { eventually } from "./host.mjs";

const script = (body) => `require("ecs").world():system { name = "only", run = function() ${body} end }`;

test("the latest error is that of a broken edit, though the old code keeps failing", async (t) => {
  const folder = await mkdtemp(join(tmpdir(), "tide-command-"));
  const path = join(folder, "game.lua");
  await writeFile(path, script("error 'boom'"));
  const child = spawn(process.env.TIDE, ["run", path, "--watch", "--inspect"], { stdio: ["ignore", "ignore", "pipe"] });
  const exit = once(child, "exit");
  t.after(async () => {
    child.kill("SIGINT");
    await rm(folder, { recursive: true });
    assert.deepEqual(await exit, [0, null]);
  });
  const [line] = await once(createInterface(child.stderr), "line");
  const status = async () => (await fetch(`${line.split(" ")[1]}api/status`)).json();
  const shows = (text) => eventually(async () => (await status()).latest_error?.message.includes(text));

  await shows("boom");
  await writeFile(path, script("x = = 1"));
  await shows("unexpected symbol");
  const { frame } = await status();
  await eventually(async () => (await status()).frame > frame + 2);
  await shows("unexpected symbol");
  await writeFile(path, script(""));
  await eventually(async () => (await status()).latest_error, null);
});
