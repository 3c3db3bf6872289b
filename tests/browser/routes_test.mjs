// The JSON routes, as docs/inspector.md promises them to other tools.
import assert from "node:assert/strict";
import test from "node:test";
import { startHost } from "./host.mjs";

async function start(t) {
  const host = await startHost(t, "kinds.lua", "paused");
  const idOf = async (name) => Number(await host.read(`world:find "${name}"`));
  const hero = await idOf("Hero");
  async function refused(status, message, method, route, body) {
    const before = await host.read("world:hash()");
    const reply = await host.send(method, `api/${route}`, { body });
    assert.equal(reply.status, status, `${method} ${route}: ${reply.text}`);
    assert.match(reply.json.error, message);
    assert.equal(await host.read("world:hash()"), before);
  }
  const at = (path) => `entities/${hero}/components/Kinds?path=${encodeURIComponent(path)}`;
  return { ...host, idOf, hero, refused, at };
}

test("types carry their attributes", async (t) => {
  const { types } = await (await start(t)).api("GET", "types");
  const type = (wanted) => types.find(({ name }) => name === wanted);
  const field = (wanted) => type("Kinds").fields.find(({ name }) => name === wanted);
  const hints = { min: 0, max: 100, label: "Hit points", tooltip: "<b>Life</b>", category: "Combat" };
  assert.deepEqual(field("hp"), { name: "hp", type: "i32", ...hints });
  assert.deepEqual([field("prices").type.kind, field("prices").type.key], ["map", "string"]);
  assert.deepEqual(type("Element").members[0], { name: "fire", label: "Flame" });
  assert.deepEqual([type("Clock").native, type("Kinds").native, type("Heading").proxy], [true, false, "f64"]);
});

test("the types' version moves with a new type, a new hint and a migration", async (t) => {
  const { api, run } = await start(t);
  const versions = new Set([(await api("GET", "status")).types_version]);
  for (const fields of ['{ a = "i32" }', '{ a = { "i32", max = 5 } }', '{ b = "i32" }']) {
    await run(`world:component("New", ${fields})`);
    versions.add((await api("GET", "status")).types_version);
  }
  assert.equal(versions.size, 4);
});

test("a startup system is no part of later frames' time", async (t) => {
  const { api, run, expect } = await start(t);
  await run(`world:system { name = "load", phase = "startup",
    run = function() local t = os.clock() repeat until os.clock() > t + 0.02 end }`);
  for (const frame of [1, 2]) {
    await api("POST", "step");
    await expect("world:frame()", frame);
  }
  const { frames } = await api("GET", "frames");
  assert.equal(frames.length, 2);
  assert.ok(frames[1].systems_us <= frames[1].total_us);
});

test("entities are listed by parent, name, id and component", async (t) => {
  const { api, hero, refused } = await start(t);
  const names = async (query) => (await api("GET", `entities?${query}`)).entities.map(({ name }) => name.slice(0, 5));
  assert.deepEqual(await names(""), ["Hero", "Sword", "Mover", "<scri"]);
  assert.deepEqual(await names("parent=0"), ["Hero", "Mover", "<scri"]);
  assert.deepEqual(await names(`parent=${hero}`), ["Sword"]);
  assert.deepEqual(await names("search=WOR"), ["Sword"]);
  assert.equal((await names(`search=${hero}`))[0], "Hero");
  assert.deepEqual(await names("with=Position&with=Frozen"), ["Sword"]);
  assert.deepEqual(await names("with=Position&without=Frozen"), ["Mover"]);
  await refused(404, /no struct named 'Element'/, "GET", "entities?with=Element");
  await refused(400, /limit must be from 1 to 1000/, "GET", "entities?limit=1001");
  await refused(400, /whole number/, "GET", "entities?after=-1");
  await refused(404, /not a child/, "GET", `entities?parent=${hero}&after=${hero}`);
});

test("a search of a million entities is spread over frames", async (t) => {
  const { api, run } = await start(t);
  await run("world:spawn_many(1000000, { Position = {} }) world:set_name(world:spawn(), 'Needle')");
  const page = await api("GET", "entities?with=Position");
  assert.equal(page.entities.length, 100);
  assert.equal(page.next, page.entities[99].id);
  const found = [];
  let requests = 0;
  for (let after = 0; after !== null; requests++) {
    const reply = await api("GET", `entities?search=needle&after=${after}`);
    found.push(...reply.entities.map(({ name }) => name));
    after = reply.next;
  }
  assert.deepEqual(found, ["Needle"]);
  assert.ok(requests > 1);
});

test("values are exact, and what has no JSON spoils nothing else", async (t) => {
  const { api, send, run, hero, at } = await start(t);
  await run("kinds.text, kinds.extra, kinds.precise, kinds.target = 'a\\255\\0\"', print, 0/0, hero");
  await run("world:set_name(hero, 'H\\xC0\\x80\\n\\u{1F30A}')");
  const { text, json } = await send("GET", `api/entities/${hero}`);
  assert.match(text, /"big":-9223372036854775807,"huge":18446744073709551615,"ratio":0.1,"precise":"NaN"/);
  const { value, links } = json.components.find(({ type }) => type === "Kinds");
  assert.equal(value.text, 'a\ufffd\0"');
  assert.ok(value.extra.$opaque);
  assert.deepEqual(links, [{ id: hero, name: "H\ufffd\ufffd\n\u{1F30A}" }]);
  assert.equal(String((await api("GET", at("/prices/a~1b~0c"))).value), "1");
  await run("kinds.text = ('x'):rep(20000)");
  assert.deepEqual((await api("GET", at(""))).omitted, [{ path: "/text", reason: "too long to show" }]);
});

test("long containers come in pages", async (t) => {
  const { api, run, hero } = await start(t);
  await run(
    "local l, s = {}, {} for i = 1, 5000 do l[i], s[i] = i, true end world:set(hero, 'Log', { lines = l, seen = s })",
  );
  const log = `entities/${hero}/components/Log`;
  const whole = await api("GET", log);
  assert.equal(whole.value.lines.length, 100);
  assert.deepEqual(whole.omitted, [
    { path: "/lines", count: 5000 },
    { path: "/seen", count: 5000 },
  ]);
  assert.deepEqual((await api("GET", `${log}?path=/lines&offset=4998`)).value, [4999, 5000]);
  assert.deepEqual((await api("GET", `${log}?path=/seen&offset=10&limit=1`)).value, { 11: true });
});

test("white space around a body makes no difference", async (t) => {
  const { api, read, at, hero } = await start(t);
  await api("PUT", `entities/${hero}/name`, " null\r\n");
  await api("POST", at("/slots/-"), "\n");
  assert.equal(await read(`world:name(${hero}) == nil and #world:get(${hero}, "Kinds").slots`), "2");
});

test("a rejected edit says why and changes nothing", async (t) => {
  const { refused, at, hero, idOf } = await start(t);
  await refused(422, /300/, "PATCH", at("/small"), "300");
  await refused(422, /7\.5/, "PATCH", at("/hp"), "7.5");
  await refused(422, /mud/, "PATCH", at("/element"), '"mud"');
  await refused(422, /nope/, "PATCH", at(""), '{"hp": 1, "nope": 2}');
  await refused(422, /./, "PATCH", at("/at"), '{"x": 1');
  await refused(422, /300/, "POST", at("/slots/-"), '{"count": 300}');
  await refused(422, /nothing can be added/, "POST", at("/pair/-"));
  await refused(422, /nothing can be removed/, "DELETE", at("/hp"));
  await refused(422, /Heading/, "PATCH", `entities/${await idOf("Mover")}/components/Compass?path=/heading`, "400");
  await refused(422, /./, "PUT", `entities/${hero}/parent`, String(await idOf("Sword")));
  await refused(422, /zero byte/, "PUT", `entities/${hero}/name`, '"a\\u0000b"');
  await refused(400, /body/, "PATCH", at("/hp"));
  await refused(400, /starts with/, "PATCH", at("hp"), "1");
  await refused(400, /no argument 'pth'/, "DELETE", `entities/${hero}/components/Kinds?pth=/slots/0`);
  await refused(400, /no argument 'serch'/, "GET", "entities?serch=a");
  await refused(400, /is empty/, "POST", "entities", '{"name": "Bob"}');
  await refused(400, /~0/, "PATCH", at("/prices/~"), "1");
  await refused(404, /no field 'z'/, "PATCH", at("/at/z"), "1");
  await refused(404, /has 1 items/, "DELETE", at("/slots/1"));
  await refused(404, /no key 'pear'/, "DELETE", at("/prices/pear"));
  await refused(404, /does not hold 'box'/, "PATCH", at("/shape/box/width"), "1");
  await refused(404, /has no Position/, "PATCH", `entities/${hero}/components/Position`, "{}");
  await refused(404, /not alive/, "DELETE", "entities/999");
  await refused(404, /no system/, "PUT", "systems/999/enabled", "true");
  await refused(404, /no route/, "POST", "eval", "os.exit(1)");
  await refused(405, /does not take GET/, "GET", "step");
  await refused(409, /already/, "POST", at("/prices/a~1b~0c"));
  await refused(409, /already/, "POST", `entities/${hero}/components/Kinds`);
  await refused(409, /no snapshot/, "POST", "restore");
});

test("what is read-only cannot be written, by any way round", async (t) => {
  const { api, refused, at, read, idOf, hero } = await start(t);
  const sealed = `entities/${await idOf("Mover")}/components/Sealed`;
  for (const attempt of [
    ["PATCH", at("/serial"), "8"],
    ["PATCH", at("/origin/x"), "1"],
    ["PATCH", at(""), '{"origin": {"y": 1}}'],
    ["PATCH", at("/slots/0"), '{"serial": 12}'],
    ["PATCH", at("/slots"), '[{"count": 2}]'],
    ["PATCH", at("/slots"), '[{"serial": 11}, {"serial": 12}]'],
    ["POST", at("/slots/0"), '{"serial": 12}'],
    ["POST", `entities/${await idOf("Sword")}/components/Kinds`, '{"serial": 8}'],
    ["PATCH", `${sealed}?path=/n`, "1"],
    ["DELETE", sealed],
    ["POST", `entities/${hero}/components/Sealed`],
  ]) {
    await refused(403, /is read-only/, ...attempt);
  }
  await api("PATCH", at(""), '{"serial": 7, "hp": 500, "slots": [{"count": 2, "serial": 11}]}');
  assert.equal(await read("kinds.hp + kinds.slots[1].count"), "502");
});

test("an edit is a set: observers see it, and their errors do not undo it", async (t) => {
  const { api, at, read, run } = await start(t);
  await run("world:observe('Kinds', 'replace', function(_, k) error('saw ' .. k.hp) end)");
  await api("PATCH", at("/hp"), "9");
  assert.equal(await read("kinds.hp"), "9");
  assert.match((await api("GET", "status")).latest_error.message, /saw 9/);
});

test("random edits are either carried out or change nothing", async (t) => {
  const { send, read, at } = await start(t);
  let seed = 1;
  const pick = (choices) => choices[(seed = (seed * 48271) % 2147483647) % choices.length];
  const fields = ["slots", "prices", "threat", "weak_to", "shape", "pair", "at", "extra", "moves", "text", ""];
  const steps = ["", "", "/0", "/1", "/-", "/ice", "/box", "/x", "/", "/0/count", "/18446744073709551616", "/\0"];
  const bodies = [
    undefined,
    "1",
    "null",
    '"ice"',
    "[]",
    "{}",
    '[{"count": 3}]',
    '{"box": {}}',
    '["swim"]',
    "[[",
    "1e99",
  ];
  const codes = new Set();
  for (let i = 0; i < 400; i++) {
    const before = await read("world:hash()");
    const method = pick(["PATCH", "POST", "DELETE", "GET"]);
    const body = method === "PATCH" || method === "POST" ? pick(bodies) : undefined;
    const { status } = await send(method, `api/${at(`/${pick(fields)}${pick(steps)}`)}`, { body });
    codes.add(status);
    if (status !== 200 || method === "GET") assert.equal(await read("world:hash()"), before);
  }
  assert.ok(codes.has(200) && codes.has(404) && codes.has(422) && Math.max(...codes) < 500);
});
