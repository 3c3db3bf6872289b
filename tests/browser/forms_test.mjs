// Edits a field of each kind in the page, and sees the world change from Lua.
import assert from "node:assert/strict";
import test, { after } from "node:test";
import { startBrowser } from "./browser.mjs";
import { eventually, startHost } from "./host.mjs";

const browser = await startBrowser();
after(browser.close);

async function inspect(t, name) {
  const host = await startHost(t, "kinds.lua");
  return { host, page: await browser.open(t, host.url, `#${await host.read(`world:find "${name}"`)}`) };
}

const field = (path, inside = "input") => `[data-path="${path}"] ${inside}`;

test("booleans, numbers, strings and script values", async (t) => {
  const { host, page } = await inspect(t, "Hero");
  await page.click(field("/on"));
  await host.expect("kinds.on");
  await page.enter(field("/small"), " -012 ");
  await host.expect("kinds.small", -12);
  await page.enter(field("/ratio"), ".25");
  await host.expect("kinds.ratio", 0.25);
  await page.enter(field("/precise"), "-Infinity");
  await host.expect("kinds.precise == -math.huge");
  await page.type(field("/at/x"), "3");
  await page.press("Tab");
  await page.press("ArrowUp");
  await host.expect("kinds.at.x == 3 and math.abs(kinds.at.y - 0.1) < 1e-6");
  await page.enter(field("/text", "textarea"), 'Grüße "🌊"\nagain');
  await host.expect(`kinds.text == 'Grüße "🌊"\\nagain'`);
  await page.enter(field("/extra"), '{"n": 9007199254740993, "f": 1.0}');
  await host.expect("kinds.extra and kinds.extra.n == 9007199254740993 and math.type(kinds.extra.f)", "float");
  await page.expect(field("/extra"), "value", '{"f": 1.0, "n": 9007199254740993}');
});

test("64-bit integers are exact both ways", async (t) => {
  const { host, page } = await inspect(t, "Hero");
  await page.expect(field("/big"), "value", "-9223372036854775807");
  await page.expect(field("/huge"), "value", "18446744073709551615");
  await page.enter(field("/big"), "9007199254740993");
  await page.enter(field("/huge"), "18446744073709551613");
  await host.expect("kinds.big .. ' ' .. kinds.huge", "9007199254740993 -3");
});

test("sliders, enums, flags and variants", async (t) => {
  const { host, page } = await inspect(t, "Hero");
  await page.click(field("/hp", "[type=range]"), 0.99);
  await host.expect("kinds.hp", 100);
  await page.expect(field("/hp", ".number"), "value", "100");
  await page.choose(field("/element", "select"), "ice");
  await host.expect("kinds.element", "ice");
  await page.click(field("/moves", "[name=swim]"));
  await page.click(field("/moves", "[name=fly]"));
  await host.expect("kinds.moves.swim and kinds.moves.fly and not kinds.moves.walk");
  await page.choose(field("/shape", "select"), "box");
  await page.expect(field("/shape/box/width"), "value", "3");
  await page.enter(field("/shape/box/height"), "4");
  await host.expect("kinds.shape.box.height", "4.0");
});

test("arrays, lists, maps and sets", async (t) => {
  const { host, page } = await inspect(t, "Hero");
  await page.enter(field("/pair/1"), "5");
  await host.expect("kinds.pair[2]", 5);

  await page.click(field("/slots", ".add"));
  await page.enter(field("/slots/1/count"), "9");
  await host.expect("kinds.slots[2].count", 9);
  await page.click(field("/slots/0", ".remove"));
  await host.expect("#kinds.slots == 1 and kinds.slots[1].count", 9);
  await eventually(() => page.visible(field("/slots/1")), false);

  await page.enter(field("/prices/a~1b~0c"), "2");
  await page.enter(field("/prices", ".key"), "1 + 1 & #");
  await page.enter(field("/prices/1 + 1 & #"), "6");
  await host.expect("kinds.prices['a/b~c'] + kinds.prices['1 + 1 & #']", 8);
  await page.click(field("/prices/a~1b~0c", ".remove"));
  await host.expect("kinds.prices['a/b~c']", "nil");
  await eventually(() => page.visible(field("/prices/a~1b~0c")), false);

  await page.choose(field("/weak_to", ".key"), "ice");
  await page.click(field("/weak_to", ".add"));
  await host.expect("kinds.weak_to.ice");
  await page.click(field("/weak_to/ice", ".remove"));
  await host.expect("#kinds.weak_to", 0);
});

test("a long list is edited a page at a time", async (t) => {
  const { host, page } = await inspect(t, "Sword");
  await host.run("local l = {} for i = 1, 130 do l[i] = i end world:set(world:find 'Sword', 'Log', { lines = l })");
  await page.expect(field("/lines", ".count"), "textContent", "130 items");
  for (let first = 25; first < 130; first += 25) {
    await page.click(field("/lines", ".next"));
    await page.expect(field(`/lines/${first}`), "value", String(first + 1));
  }
  await page.enter(field("/lines/129"), "-1");
  await host.expect("world:get(world:find 'Sword', 'Log').lines[130]", -1);
});

test("an entity field is a link", async (t) => {
  const { host, page } = await inspect(t, "Hero");
  const mover = await host.read("world:find 'Mover'");
  await page.enter(field("/threat", ".key"), mover);
  await page.expect(field(`/threat/${mover}`, "a"), "textContent", "Mover");
  await page.enter(field("/target"), mover);
  await host.expect("kinds.target", mover);
  await page.click(field("/target", "a[href]"));
  await page.expect("input.name", "value", "Mover");
  await host.run(`world:destroy(${mover})`);
  await page.waitFor(".gone");
  await page.evaluate("history.back()");
  await page.expect(field("/target", "a"), "textContent", `Entity ${mover} (destroyed)`);
});

test("an opaque type is edited, plotted and undone as its proxy, and is rewound with a native type", async (t) => {
  const { host, page } = await inspect(t, "Mover");
  await page.enter(field("/heading"), "90.5");
  await host.expect("world:get(world:find 'Mover', 'Compass').heading", 90.5);
  assert.match(await page.read(field("/handle", ".line"), "innerText"), /opaque/);
  await page.click(field("/heading", ".plot"));
  await page.matches("#plots figcaption", /Compass\.heading90\.5/);
  await page.click("#record");
  await host.waitFrames(10);
  await page.click("#undo");
  await host.expect("world:get(world:find 'Mover', 'Compass').heading", "0.0");
  await page.expect(field("/heading"), "value", "0");
  await page.expect("#track", "disabled", false);
  await page.drag("#track", 0.5, 0);
  await page.expect(field("/heading"), "value", "90.5");
  await page.expect(field("/ticks"), "value", await page.read("#track", "min"));
});

test("labels, tooltips and categories show, and hidden and read-only are respected", async (t) => {
  const { page } = await inspect(t, "Hero");
  assert.equal(await page.read(field("/hp", ".label")), "Hit points");
  assert.equal(await page.read(field("/hp", ".label"), "title"), "<b>Life</b>\ni32");
  assert.deepEqual(await page.texts("h4"), ["Combat"]);
  assert.deepEqual(await page.texts(field("/element", "option:not([hidden])")), ["Flame", "ice"]);
  assert.equal(await page.visible(field("/secret")), false);
  assert.equal(await page.visible("[data-type=Internal]"), false);
  for (const path of ["/serial", "/origin/x", "/slots/0/serial"]) assert.ok(await page.read(field(path), "disabled"));
});

test("a rejected edit shows why and changes nothing", async (t) => {
  const { host, page } = await inspect(t, "Hero");
  await page.enter(field("/small"), "300");
  await page.waitFor(field("/small", ".problem"));
  assert.match(await page.read(field("/small", ".problem")), /^small is i8 and cannot hold 300/);
  await page.press("Escape");
  await page.expect(field("/small"), "value", "0");
  await page.enter(field("/hp", ".number"), "101");
  await page.expect(field("/hp", ".problem"), "textContent", "Hit points must be at most 100");
  assert.equal(await host.read("kinds.small + kinds.hp"), "50");
});

test("live values do not disturb typing", async (t) => {
  const { host, page } = await inspect(t, "Mover");
  const ticks = async () => Number(await page.read(field("/ticks"), "value"));
  await page.type(field("/x"), "-10000");
  await host.run("world:set(world:find 'Mover', 'Log')");
  const before = await ticks();
  await eventually(async () => (await ticks()) > before + 60);
  await page.call("Input.insertText", { text: "00" });
  assert.equal(await page.read(field("/x"), "value"), "-1000000");
  await page.press("Enter");
  await host.expect("world:get(world:find 'Mover', 'Position').x < -900000");
  await eventually(async () => (await page.read(field("/x"), "value")) > -1000000);
});

test("forms follow a migration", async (t) => {
  const { host, page } = await inspect(t, "Sword");
  await host.run(`world:component("Position", { { "x", "f32" }, { "depth", "i32", default = 4 } })`);
  await page.expect(field("/depth"), "value", "4");
  assert.equal(await page.visible(field("/y")), false);
});
