// The routes that involve time: edits against a moving world, undo, rewind, the systems' times, plots and timers.
import assert from "node:assert/strict";
import test from "node:test";
import { eventually, startHost } from "./host.mjs";

async function start(t, script = "restless.lua") {
  const host = await startHost(t, script, "paused");
  async function step(frames = 1) {
    const end = (await host.frame()) + frames;
    for (let i = 0; i < frames; i++) await host.api("POST", "step");
    await host.expect("world:frame()", end);
  }
  async function refused(status, message, method, route, body) {
    const reply = await host.send(method, `api/${route}`, { body });
    assert.equal(reply.status, status, `${method} ${route}: ${reply.text}`);
    assert.match(reply.json.error, message);
  }
  const unit = (path, more = "") => `entities/1/components/Unit?path=${path}${more}`;
  const value = async (path) => (await host.api("GET", unit(path))).value;
  const seen = async (path, index) => `&seen=${(await host.api("GET", unit(path, "&stamps"))).stamps[0].items[index]}`;
  return { ...host, step, refused, unit, value, seen, status: () => host.api("GET", "status") };
}

test("an edit of an item follows it, or is refused", async (t) => {
  const { api, run, step, refused, unit, value, seen } = await start(t);
  const [first, third] = [await seen("/queue", 0), await seen("/queue", 2)];
  await run("unit.queue:remove(1)");
  assert.equal((await api("PATCH", unit("/queue/2", third), "33")).path, "/queue/1");
  await refused(409, /changed or removed item 1/, "DELETE", unit("/queue/0", first));
  await refused(400, /stamps/, "DELETE", unit("/queue/0", "&seen=abc"));
  assert.deepEqual(await value("/queue"), [20, 33, 40, 50]);

  await run("unit.queue = { 0, 0, 0, 7 }");
  const twin = await seen("/queue", 1);
  await run("unit.queue[4] = 8");
  const { seen: edited } = await api("PATCH", unit("/queue/1", twin), "0");
  await run("unit.queue:remove(1)");
  await refused(409, /item 2/, "PATCH", unit("/queue/1", `&seen=${edited}`), "5");

  const aging = await seen("/buffs", 0);
  await step(2);
  await api("PATCH", unit("/buffs/0/power", aging), "9");
  assert.deepEqual(await value("/buffs/0"), { id: 1, power: 9, age: 2 });
  await run("unit.buffs:remove(1) unit.buffs:push { id = 3 }");
  await refused(409, /item 1/, "PATCH", unit("/buffs/0/power", aging), "5");
});

test("what a script could not live with is refused", async (t) => {
  const { refused, unit } = await start(t);
  await refused(422, /0 is none/, "POST", unit("/threat/0"));
  await refused(422, /0 is none|key/, "PATCH", unit("/threat"), '{"0": 1}');
  await refused(403, /dead is read-only/, "PATCH", unit("/mood"), '"dead"');
  await refused(404, /no flag 'dig'/, "POST", unit("/moves/dig"));
  await refused(409, /not responding/, "POST", "step?stalls=1000");
  await refused(404, /is a relation/, "POST", "entities/1/components/Likes");
  await refused(404, /not a relation/, "POST", "entities/1/links/2/Marked");
  await refused(409, /no frames/, "POST", "rewind", "0");
});

test("each kind of edit is undone, last first, and what the game did stays", async (t) => {
  const { api, run, read, refused, unit } = await start(t);
  await run("world:link(sword, 'StoredIn', chest) world:send_after(5, 'Ping', { n = 3 }, hero)");
  const [{ id: timer }] = (await api("GET", "timers")).timers;
  const { systems, phases } = await api("GET", "systems");
  async function picture() {
    const routes = ["entities", "entities/1", "entities/1/links", "entities/3/links", "resources"];
    const replies = await Promise.all(routes.map((route) => api("GET", route)));
    const timers = (await api("GET", "timers")).timers.map((each) => ({ ...each, id: 0 }));
    const switches = await api("GET", "systems");
    return [replies, timers, [...switches.systems, ...switches.phases].map(({ enabled }) => enabled)];
  }
  const edits = [
    ["PATCH", unit("/speed"), "3"],
    ["POST", unit("/queue/-"), "60"],
    ["DELETE", unit("/queue/1")],
    ["POST", unit("/stock/kiwi")],
    ["DELETE", unit("/stock/apple")],
    ["POST", unit("/moves/fly")],
    ["DELETE", unit("/moves/fly")],
    ["PATCH", unit("/shape/circle/radius"), "7"],
    ["POST", unit("/shape/square")],
    ["POST", "entities/1/components/Marked"],
    ["POST", "entities/1/timers?type=Marked", "4"],
    ["POST", "entities/1/timers?type=Marked", "6"],
    ["DELETE", `timers/${timer}`],
    ["DELETE", "entities/1/components/Unit"],
    ["POST", "resources/Body"],
    ["PUT", "entities/1/name", '"Zed"'],
    ["PUT", "entities/1/parent", "2"],
    ["PUT", "entities/2/enabled", "false"],
    ["POST", "entities/1/links/2/Likes", '{"amount": 2}'],
    ["PATCH", "entities/1/links/2/Likes?path=/amount", "4"],
    ["DELETE", "entities/1/links/2/Likes"],
    ["POST", "entities/3/links/1/StoredIn"],
    ["POST", "entities"],
    ["POST", "entities/1/clone"],
    ["PUT", `systems/${systems[0].id}/enabled`, "false"],
    ["PUT", `phases/${phases[0].id}/enabled`, "false"],
  ];
  const pictures = [await picture()];
  for (const edit of edits) {
    await api(...edit);
    pictures.push(await picture());
    assert.notDeepEqual(pictures.at(-1), pictures.at(-2), String(edit));
  }
  for (const edit of edits.toReversed()) {
    pictures.pop();
    await api("POST", "undo");
    assert.deepEqual(await picture(), pictures.at(-1), String(edit));
  }
  await refused(409, /nothing to undo/, "POST", "undo");

  for (const speed of [1, 2, 3]) await api("PATCH", unit("/speed", "&gesture=7"), String(speed));
  await api("PATCH", unit("/queue/2"), "31");
  await run("unit.queue:remove(1) unit.mood = 'angry'");
  await run("world:component('Unit', { queue = ecs.list 'i64', mood = 'Mood', speed = 'f64' })");
  await api("POST", "undo");
  await api("POST", "undo");
  assert.equal(await read("unit.queue[2] .. unit.mood .. unit.speed"), "30angry0.0");
});

test("what was destroyed comes back whole, under new ids", async (t) => {
  const { api, run, read } = await start(t);
  await run(`lid = world:spawn { Unit = { threat = { [chest] = 2 } } } world:set_parent(lid, chest)
    world:link(sword, "StoredIn", chest) world:link(hero, "Likes", sword, { amount = 3 }) world:destroy_after(9, sword)`);
  await api("PUT", `entities/${await read("lid")}/enabled`, "false");
  await api("PATCH", "entities/2/components/Body?path=/pos/y", "4");
  await api("DELETE", "entities/2");
  assert.equal(await read("world:alive(sword)"), "false");
  const { id } = await api("POST", "undo");
  await run("chest, sword = world:find 'Chest', world:find 'Sword' lid = world:children(chest)[1]");
  assert.equal(await read("chest"), String(id));
  assert.equal(await read("world:get(lid, 'Unit').threat[chest]"), "2.0");
  assert.equal((await api("GET", `entities/${await read("lid")}`)).enabled, false);
  assert.equal(
    await read("world:target(sword, 'StoredIn') == chest and world:linked(hero, 'Likes', sword).amount"),
    "3.0",
  );
  assert.deepEqual(
    (await api("GET", "timers")).timers.map(({ name, seconds }) => [name, seconds]),
    [["Sword", 9]],
  );
  await api("POST", "undo");
  assert.equal(await read("world:get(chest, 'Body').pos.y"), "0.0");
});

test("one gesture joins only the patches of one part", async (t) => {
  const { api, run, unit, value, seen, refused } = await start(t);
  await api("PATCH", unit("/queue/0", "&gesture=7"), "11");
  await api("PATCH", unit("/queue/1", "&gesture=7"), "22");
  for (let i = 0; i < 2; i++) await api("DELETE", unit("/queue/2", "&gesture=7"));
  for (let i = 0; i < 4; i++) await api("POST", "undo");
  assert.deepEqual(await value("/queue"), [10, 20, 30, 40, 50]);

  const first = await api("PATCH", unit("/queue/2", `${await seen("/queue", 2)}&gesture=8`), "31");
  await run("unit.queue:remove(1)");
  await api("PATCH", unit(first.path, `&seen=${first.seen}&gesture=8`), "32");
  await api("POST", "undo");
  assert.deepEqual(await value("/queue"), [20, 30, 40, 50]);
  await refused(409, /nothing to undo/, "POST", "undo");
});

test("entities that were destroyed one after another know each other when they come back", async (t) => {
  const { api, run, read } = await start(t);
  await run(`unit.threat[sword] = 3 shelf = world:spawn {} world:set_name(shelf, "Shelf")
    world:set_parent(hero, shelf) world:link(hero, "StoredIn", chest)`);
  const doomed = [await read("chest"), await read("sword"), await read("shelf")];
  for (const id of doomed) await api("DELETE", `entities/${id}`);
  for (let i = 0; i < doomed.length; i++) await api("POST", "undo");
  await run("hero = world:find 'Hero'");
  assert.equal(await read("world:get(hero, 'Unit').threat[world:find 'Sword']"), "3.0");
  assert.equal(await read("world:parent(hero) == world:find 'Shelf'"), "true");
});

test("what an observer defers waits until the edit is over", async (t) => {
  const { api, run, read, unit, status } = await start(t);
  await run(`local before = world:snapshot()
    watch = world:observe("Unit", "replace", function() world:defer(function() world:restore(before) end) end)`);
  await api("PATCH", unit("/speed"), "3");
  assert.equal((await status()).undo, null);

  await run(`watch:remove() world:observe("Unit", "replace", function()
    world:defer(function() world:component("Unit", { speed = "f64" }) error "too fast" end) end)`);
  await api("PATCH", unit("/speed"), "4");
  assert.equal(await read("world:get(hero, 'Unit').speed"), "4.0");
  assert.match((await status()).run_error.message, /too fast/);
});

test("restoring the snapshot keeps the later frames until the game steps", async (t) => {
  const { api, step, status } = await start(t);
  await api("PUT", "recording/on", "true");
  await step(2);
  await api("POST", "snapshot");
  await step(5);
  await api("POST", "restore");
  assert.equal((await status()).recording.rewound, true);
  assert.equal((await api("POST", "rewind", "6")).frame, 6);
});

test("undo brings back the timers of what was removed, and follows them to their new ids", async (t) => {
  const { api, run, read } = await start(t);
  await run(`world:event("Alarm", { who = "entity" }) world:remove_after(5, hero, "Unit")
    world:send_after(7, "Alarm", { who = chest }, chest)`);
  const timers = async () => (await api("GET", "timers")).timers;
  const [removal, alarm] = await timers();
  await api("PUT", `timers/${removal.id}/seconds`, "1");
  await api("PUT", `timers/${alarm.id}/seconds`, "2");
  await api("DELETE", "entities/1/components/Unit");
  await api("DELETE", "entities/2");
  await api("DELETE", `timers/${alarm.id}`);
  for (let i = 0; i < 5; i++) await api("POST", "undo");
  const chest = Number(await read("world:find 'Chest'"));
  assert.deepEqual(
    (await timers()).map(({ kind, seconds, entity, value }) => [kind, seconds, entity, value?.who]),
    [
      ["remove", 5, 1, undefined],
      ["send", 7, chest, chest],
    ],
  );
});

test("undo puts a child back in its place", async (t) => {
  const { api, run, read } = await start(t);
  await run(`for name in ("abcd"):gmatch "." do
    local e = world:spawn() world:set_name(e, name) world:set_parent(e, chest) end`);
  const route = async (name) => `entities/${await read(`world:find "${name}"`)}`;
  const order = async () => (await api("GET", "entities?parent=2")).entities.map(({ name }) => name).join("");
  const before = await order();
  await api("PUT", `${await route("a")}/parent`, "1");
  await api("DELETE", await route("b"));
  await api("PUT", `${await route("c")}/parent`, "2");
  for (let i = 0; i < 3; i++) await api("POST", "undo");
  assert.equal(await order(), before);
});

test("undo takes away the components that an edit brought, and brings none itself", async (t) => {
  const { api, run, read } = await start(t);
  await run(`local Place = world:tag "Place" local Mass = world:tag("Mass", { requires = { Place } })
    world:tag("Solid", { requires = { Mass } }) world:tag("Seen", { requires = { Place } }) e = world:spawn()`);
  const e = await read("e");
  const undo = async () => {
    const { id = e } = await api("POST", "undo");
    return (await api("GET", `entities/${id}`)).components.map(({ type }) => type).sort();
  };
  await api("POST", `entities/${e}/components/Solid`);
  assert.deepEqual(await undo(), []);
  await api("POST", `entities/${e}/components/Solid`);
  await run("world:set(e, 'Seen')");
  assert.deepEqual(await undo(), ["Place", "Seen"]);
  await run("world:remove(e, 'Place')");
  await api("DELETE", `entities/${e}/components/Seen`);
  assert.deepEqual(await undo(), ["Seen"]);
  await api("DELETE", `entities/${e}`);
  assert.deepEqual(await undo(), ["Seen"]);
});

test("recording and looking leave every hash alone, and a rewound game runs the same frames again", async (t) => {
  const alone = await startHost(t, "busy.lua", "alone");
  const { api, read, run, step, status } = await start(t, "busy.lua");
  await api("PUT", "recording/on", "true");
  await api("POST", "plots?type=Total&path=/n");
  await api("POST", "profile");
  for (let i = 0; i < 4; i++) {
    await step(10);
    for (const route of ["map?at=Value&x=/n&y=/n", "systems", "timers", "resources?stamps"]) await api("GET", route);
  }
  await alone.expect("#hashes >= 40");
  const hashes = (host, from, to) => host.read(`table.concat(hashes, " ", ${from}, ${to})`);
  assert.equal(await hashes({ read }, 1, 40), await hashes(alone, 1, 40));

  const present = await read("world:hash()");
  assert.equal((await api("POST", "rewind", "15")).frame, 15);
  await api("POST", "rewind", "99");
  assert.equal(await read("world:hash()"), present);
  await api("POST", "rewind", "20");
  await run("for i = 21, 40 do hashes[i] = nil end");
  await step(5);
  assert.equal(await hashes({ read }, 21, 25), await hashes(alone, 21, 25));
  const { recording } = await status();
  assert.deepEqual([recording.first, recording.last, recording.rewound], [0, 25, false]);
  const [{ samples }] = (await api("GET", "plots")).plots;
  assert.deepEqual(
    samples.map(([frame]) => frame),
    [...Array(26).keys()],
  );
});

test("recording keeps to its budget", async (t) => {
  const { api, run, step, status, refused } = await start(t);
  await run("world:spawn_many(20000, { Body = {} })");
  await api("PUT", "recording/budget", String(8 << 20));
  await api("PUT", "recording/on", "true");
  await step(30);
  const { recording } = await status();
  assert.ok(recording.frames < 30 && recording.first === 0 && recording.bytes <= 8 << 20, JSON.stringify(recording));
  assert.equal((await api("POST", "rewind", "28")).frame, 28);
  assert.equal((await api("POST", "rewind", "0")).frame, recording.first);
  await run("world:spawn_many(300000, { Body = {} })");
  await step();
  assert.match((await status()).recording.problem, /two do not fit in the budget of 8 MiB/);
  await refused(422, /do not fit/, "PUT", "recording/on", "true");
});

test("an error marks its system, comes back when dismissed, and can pause the frame before", async (t) => {
  const { api, run, step, status, expect } = await start(t);
  await run("world:system { name = 'late', run = function() assert(world:frame() < 5, 'too late') end }");
  await api("PUT", "recording/pause_on_error", "true");
  await api("POST", "resume");
  await eventually(async () => (await status()).paused);
  await expect("world:frame()", 4);
  assert.equal((await status()).run_error.frame, 5);
  assert.match((await api("GET", "systems")).systems.at(-1).error, /too late/);
  await api("PUT", "recording/on", "false");
  await api("DELETE", "error");
  await step();
  assert.match((await status()).latest_error.message, /too late/);
});

test("times are this frame's, with when, every and fixed steps", async (t) => {
  const { api, run, step } = await start(t);
  await run(`world:set_fixed_step(1 / 240)
    world:system { name = "held", when = function() spin(0.002) return false end, run = print }
    world:system { name = "rare", every = 2 / 60, run = function() spin(0.002) end }
    world:system { name = "fixed", phase = "fixed_update", run = function() spin(0.002) end }`);
  for (const rare of [0, 1, 0]) {
    await step();
    const { systems } = await api("GET", "systems");
    const named = Object.fromEntries(systems.map((system) => [system.name, system]));
    assert.deepEqual([named.held.runs, named.rare.runs, named.fixed.runs], [0, rare, 4]);
    // A system cannot take less time than it spins for, so these hold on any machine.
    assert.ok(named.held.seconds > 0.0015 && named.fixed.seconds > 0.006 && named.rare.seconds > 0 === Boolean(rare));
    const sum = (key) => systems.reduce((total, system) => total + system[key], 0);
    const { systems_us, total_us } = (await api("GET", "frames")).frames.at(-1);
    assert.ok(Math.abs(sum("seconds") * 1e6 - systems_us) < 2 && systems_us <= total_us);
    assert.ok(Math.abs(sum("share") - 1) < 1e-6);
  }
});

test("a map is cut to a box and thinned, a link is plotted, and a search reads ids as people write them", async (t) => {
  const { api, run, refused } = await start(t);
  const map = (more) => api("GET", `map?at=Body&x=/pos/x&y=/pos/y&${more}`);
  assert.deepEqual((await map("min_x=-1&without=Unit")).points, [[3, 50, 0]]);
  await refused(400, /to a number/, "GET", "map?at=Body&x=/pos&y=/pos/y");
  for (const text of ["2", "%232", "entity%202", "Entity%20%232"]) {
    assert.equal((await api("GET", `entities?search=${text}`)).entities[0].name, "Chest");
  }
  await run("world:link(hero, 'Likes', sword, { amount = 2.5 })");
  await api("POST", "plots?entity=1&target=3&type=Likes&path=/amount");
  assert.deepEqual((await api("GET", "plots")).plots[0].samples, [[0, 2.5]]);
  await refused(422, /only a number/, "POST", "plots?entity=1&type=Unit&path=/mood");
  await run("world:spawn_many(800, { Body = {} })");
  const { points } = await map("thin=8");
  assert.ok(points.length > 50 && points.length < 200);
});
