// The inspector as `tide run --inspect` serves it.
import assert from "node:assert/strict";
import test from "node:test";
import { eventually, startCommand } from "./host.mjs";

const script = (body) => `require("ecs").world():system { name = "only", run = function() ${body} end }`;

test("the latest error is that of a broken edit, though the old code keeps failing", async (t) => {
  const { url, save } = await startCommand(t, script("error 'boom'"));
  const status = async () => (await fetch(`${url}api/status`)).json();
  const shows = (text) => eventually(async () => (await status()).latest_error?.message.includes(text));

  await shows("boom");
  await save(script("x = = 1"));
  await shows("unexpected symbol");
  const { frame } = await status();
  await eventually(async () => (await status()).frame > frame + 2);
  await shows("unexpected symbol");
  const { reload_error, run_error } = await status();
  assert.match(`${reload_error.message} ${run_error.message}`, /unexpected symbol.*boom/s);
  await save(script(""));
  await eventually(async () => (await status()).latest_error, null);
});

test("the error of a broken prefab goes once it is mended", async (t) => {
  const prefab = (name) => `{"entities": [{"name": "${name}"}]}`;
  const { url, save } = await startCommand(t, `ORC = require("ecs").world():prefab "orc.json" ${script("")}`, {
    "orc.json": prefab("Orc"),
  });
  const failed = async () => Boolean((await (await fetch(`${url}api/status`)).json()).reload_error);
  await save("{ oops", "orc.json");
  await eventually(failed);
  await save(prefab("Orc chief"), "orc.json");
  await eventually(failed, false);
});
