// The page while the game changes under it: typing, menus, errors, times, rewinding, and keeping one's place.
import assert from "node:assert/strict";
import test, { after } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { LONG, startBrowser } from "./browser.mjs";
import { eventually, startCommand, startHost } from "./host.mjs";

const CONTROL = 2;

const browser = await startBrowser();
after(browser.close);

async function inspect(t, script = "restless.lua", fragment = "#1") {
  const host = await startHost(t, script);
  const page = await browser.open(t, host.url, fragment);
  const number = async (selector, property) => Number((await page.read(selector, property)).replaceAll(",", ""));
  return {
    host,
    page,
    number,
    keys: async (...keys) => {
      for (const key of keys) await page.press(key);
    },
  };
}

const field = (path, inside = "input") => `[data-path="${path}"] ${inside}`;
const QUEUE =
  "(function() local t = {} for i = 1, #unit.queue do t[i] = unit.queue[i] end return table.concat(t, ' ') end)()";

test("typing lands on what was seen while a system shifts a list, reorders a map and flips a flag", async (t) => {
  const { host, page, keys } = await inspect(t);
  await page.type(field("/queue/2"), "3");
  await host.run("orders.shifts = 1");
  await page.expect(field("/queue/0"), "value", "20");
  await keys("3", "Enter");
  await host.expect(QUEUE, "20 33 40 50");

  await page.expect(field("/queue/2"), "value", "40");
  await page.type(field("/queue/0"), "7");
  await host.run("orders.shifts = 1");
  await page.expect(field("/queue", ".count"), "textContent", "3 items");
  await page.press("Enter");
  await page.matches(field("/queue/0", ".problem"), /has changed or removed item 1/);
  assert.equal(await host.read(QUEUE), "33 40 50");
  await page.press("Escape");
  assert.equal(await page.visible(field("/queue/0", ".problem")), false);

  await page.enter(field("/buffs/1/power"), "8");
  await host.expect("unit.buffs[2].power", 8);

  await page.type(field("/stock/fig"), "15");
  await host.run("orders.reorder, orders.flip = true, true");
  await host.waitFrames(40);
  assert.equal(await host.read("unit.stock.fig"), "2");
  await keys("0", "0", "Enter");
  await host.expect("unit.stock.fig", 1500);

  for (const on of [true, false, true]) {
    await page.click(field("/moves", "[name=fly]"));
    await host.expect("unit.moves.fly", on);
    await page.expect(field("/moves", "[name=fly]"), "checked", on);
  }
  assert.equal(await host.read("orders.clobbered"), "nil");
});

test("slips of the hand change nothing", async (t) => {
  const { host, page, keys } = await inspect(t);
  const at = await page.click(field("/queue/0", ".remove"));
  await page.expect(field("/queue/0"), "value", "20");
  await page.clickAt(at, 2);

  await host.run("unit.shape.circle.radius = 5");
  for (const menu of [field("/shape", "select"), ".add-type", "#filter"]) {
    await page.read(menu, "focus()");
    await keys("ArrowDown", "ArrowUp", "ArrowDown");
  }
  await page.read(field("/mood", "select"), "focus()");
  await host.run("unit.mood = 'angry'");
  await page.expect(field("/mood", "select"), "value", "angry");
  await keys("ArrowUp", "Enter");
  await host.expect("unit.mood", "calm");
  assert.equal(await host.read(`${QUEUE} .. unit.shape.circle.radius`), "20 30 40 505.0");
  assert.equal((await host.api("GET", "entities/1")).components.length, 2);
  assert.deepEqual(await page.texts("#filters .chip"), []);

  await page.click(field("/stock", ".add"));
  await page.matches(field("/stock", "> .problem"), /^a key of stock must be typed in first/);
  await page.enter(field("/threat", ".key"), "0");
  await page.matches(field("/threat", "> .problem"), /^a key of threat must be an entity's id/);
  await page.enter(field("/speed", ".number"), "NaN");
  await page.matches(field("/speed", ".problem"), /^speed has bounds/);
  assert.equal(await page.visible(field("/secrets", ".line")), false);
  assert.ok(await page.read(field("/mood", "[value=dead]"), "disabled"));
  assert.match(await page.read(field("/seconds_until_the_next_attack", ".label"), "title"), /^seconds_until_the_next_/);

  await page.type(field("/pos/x"), "15");
  await host.run("world:component('Body', { { 'pos', ecs.vec2 }, { 'mass', 'f32' } })");
  await page.waitFor("[data-type=Body] .outdated");
  await keys("0", "0", "Enter");
  await page.waitFor(field("/mass"));
  assert.equal(await host.read("world:get(hero, 'Body').pos.x"), "1500.0");
  assert.equal(await page.visible(field("/speed", ".problem")), false);
  await page.press("z", CONTROL);
  await host.expect("world:get(hero, 'Body').pos.x", "0.0");

  await page.click('#tree [data-id="2"]');
  await page.expect("input.name", "value", "Chest");
  await page.type(field("/pos/x"), "15");
  await page.evaluate("history.back()");
  await page.matches("#toast", /“15” was not applied/);
  await keys(".", "5");
  await host.waitFrames(10);
  assert.equal(await host.read("world:get(chest, 'Body').pos.x"), "-50.0");
});

const game = (speed, more = "") => `local world = require("ecs").world()
local trip = world:resource("Trip", { miles = "i32" })
world:system { name = "drive", run = function() trip.miles = trip.miles + ${speed} ${more} end }`;

test("rewind, edit the script, resume, and see the new result", { skip: !process.env.TIDE }, async (t) => {
  const { url, save } = await startCommand(t, game(1));
  const page = await browser.open(t, url);
  const frame = async () => Number((await page.read("#frame")).replaceAll(",", ""));
  await page.click("#record");
  await eventually(async () => (await page.read("#track", "max")) - (await page.read("#track", "min")) > 20);
  assert.match(await page.read("#not-rewound", "innerText"), /Not rewound: code, Lua variables/);
  await page.drag("#track", 0.6, 0);
  await eventually(async () => (await frame()) === Number(await page.read("#track", "min")));
  await page.expect("#state", "textContent", "Rewound");
  const past = await frame();
  await page.expect(field("/miles"), "value", String(past));

  await save(game("= 1"));
  await page.matches("#stale", /old code is running.*unexpected symbol/s);
  await save(game(1000, `assert(world:frame() < ${past + 6}, "out of fuel")`));
  await page.expect("#stale", "hidden", true);
  await page.click("#pause-on-error");
  await page.click("#pause");
  await page.matches("#error", /out of fuel/);
  await page.expect(field("/miles"), "value", String(past + 5000));
  await page.matches("[data-name=drive].failing .failure", /out of fuel/);
});

test("times, the map, plots, links, timers and switches", async (t) => {
  const { host, page, number } = await inspect(t);
  await host.run(`world:set_fixed_step(1 / 120) world:phase("ai", { after = "update" })
    world:system { name = "held", phase = "ai", when = function() return false end, run = print }
    world:system { name = "rare", every = 1e6, run = print }
    world:system { name = "fixed", phase = "fixed_update", run = function()
      local sum = 0 for i = 1, 20000 do sum = sum + math.sin(i) end orders.sum = sum end }
    world:destroy_after(1000, hero)`);
  await page.expect("[data-name=fixed] .amount:last-child", "title", "2 runs in the latest frame");
  await page.expect("[data-name=held] .amount:last-child", "title", "0 runs in the latest frame");
  assert.equal(await number("[data-name=rare] .amount:last-child"), 0);
  await page.click("#sort");
  await page.expect("#systems .name", "textContent", "fixed");
  await page.click("#profile");
  await page.matches("[data-name=fixed] .lines", /\d+% .*:\d+/);
  await page.click("#phases [data-name=fixed_update] input");
  await page.expect("[data-name=fixed] .amount:last-child", "textContent", "0.000");

  await page.choose(".add-link", "Likes");
  await page.enter("[data-type=Likes] .key", "#3");
  await page.enter(field("/amount"), "2.5");
  await host.expect("world:linked(hero, 'Likes', sword).amount", 2.5);
  await page.click("input.enabled");
  await eventually(async () => (await host.api("GET", "entities/1")).enabled, false);
  await page.waitFor("#tree .row.disabled");

  await page.click(field("/pos/x", ".plot"));
  await page.matches("#plots figcaption", /^Hero: Body\.pos\.x0/);
  await page.enter(".timers .timer input", "0");
  await page.waitFor(".gone");
  await page.click("#map-toggle");
  await page.matches("#map-note", /^2 entities/);
  await page.click("#map-canvas", 0.925);
  await page.expect("input.name", "value", "Sword");
});

test("a frozen game says so, and drops the clicks made meanwhile", LONG, async (t) => {
  const { host, page } = await inspect(t);
  const frozen = host.run("spin(3)");
  await sleep(100);
  await page.click(".destroy");
  await page.expect("#state", "textContent", "Not responding");
  await frozen;
  await page.matches("#toast", /was not responding/);
  await page.expect("#state", "textContent", "Running");
  assert.equal(await host.read("world:alive(hero)"), "true");
});

test("the tree reveals the selected entity, and keeps its place", LONG, async (t) => {
  const { host, page } = await inspect(t);
  await host.run(
    "kids = {} for i = 1, 250 do kids[i] = world:spawn { Marked = true } world:set_parent(kids[i], chest) end",
  );
  const label = ".level .level > .pager span";
  await page.evaluate(`location.hash = ${await host.read("kids[240]")}`);
  await page.expect("#tree [aria-current=true] .name", "textContent", `Entity ${await host.read("kids[240]")}`);
  await eventually(async () => (await page.read("#tree", "scrollTop")) > 1000);
  await page.click(".level .level .next");
  await page.expect(label, "textContent", "101–200");
  await host.run("world:destroy(kids[100])");
  await page.expect(".level .level .name", "textContent", `Entity ${await host.read("kids[102]")}`);
  assert.equal(await page.read(label), "101–200");

  await page.choose("#filter", "Marked");
  await page.click("#tree > .level > .pager .next");
  await page.expect("#tree .pager span", "textContent", "101–200");
  await page.evaluate("document.getElementById('tree').scrollTop = 700");
  await sleep(200);
  await page.evaluate("window.old = true");
  await page.call("Page.reload");
  await eventually(() => page.evaluate("!window.old && document.getElementById('tree')?.scrollTop"), 700);
  assert.deepEqual(await page.texts("#filters .mode, #tree .pager span"), ["with Marked", "101–200"]);
});

test("pages of large items skip none", LONG, async (t) => {
  const { host, page } = await inspect(t);
  await host.run(`world:component("Grid", { rows = ecs.list(ecs.array("string", 1)) })
    local rows = {} for i = 1, 40 do rows[i] = { ("x"):rep(13000) } end world:set(hero, "Grid", { rows = rows })`);
  const label = field("/rows", "> .nested > .pager span");
  await page.expect(label, "textContent", "1–20");
  await page.click(field("/rows", "> .nested > .pager .next"));
  await page.expect(label, "textContent", "21–40");
});

test("the map of a million entities is thinned", LONG, async (t) => {
  const { host, page } = await inspect(t);
  await host.run("world:spawn_many(1000000, { Body = {} })");
  await page.expect("#count", "textContent", "1,000,003");
  await page.click("#map-toggle");
  await page.matches("#map-note", /1 in 256/);
  await page.type("#search", "sword");
  await page.matches("#map-note", /^1 entity$/);
});
