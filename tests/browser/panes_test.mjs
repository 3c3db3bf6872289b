// The tree, the toolbar, the table of systems and the rest of the page.
import assert from "node:assert/strict";
import test, { after } from "node:test";
import { startBrowser } from "./browser.mjs";
import { eventually, startHost } from "./host.mjs";

const HTML_NAME = "<script>window.injected = 1</script><img src=x onerror='window.injected = 1'>";

const browser = await startBrowser();
after(browser.close);

async function inspect(t, script = "kinds.lua") {
  const host = await startHost(t, script);
  const page = await browser.open(t, host.url);
  const expectRows = (names) => eventually(() => page.texts("#tree .name"), names);
  const row = async (name) => `#tree a[data-id="${await host.read(`world:find [[${name}]]`)}"]`;
  return { host, page, expectRows, row };
}

test("names and strings from the world stay text", async (t) => {
  const { host, page, expectRows, row } = await inspect(t);
  await expectRows(["Hero", "Mover", HTML_NAME]);
  await page.click(await row(HTML_NAME));
  await page.expect("input.name", "value", HTML_NAME);
  await host.run(`kinds.target = world:find [[${HTML_NAME}]] kinds.prices["<img src=x>"] = 1`);
  await page.click(await row("Hero"));
  await page.expect('[data-path="/target"] a', "textContent", HTML_NAME);
  await host.run("world:state('test').fail = true");
  await page.waitFor("#error");
  assert.match(await page.read("#error-text"), /<h1>broken<\/h1>/);
  assert.ok((await page.texts("#systems .name")).includes("<i>slow</i>"));
  assert.deepEqual(await page.texts("main img, main script, main i, main b, #error h1"), []);
  assert.equal(await page.evaluate("window.injected"), undefined);

  await host.run("world:state('test').fail = false");
  await page.click("#error-clear");
  await page.expect("#error", "hidden", true);
});

test("the tree unfolds, searches and filters", async (t) => {
  const { page, expectRows } = await inspect(t);
  await page.click("#tree .fold:enabled");
  await expectRows(["Hero", "Sword", "Mover", HTML_NAME]);
  await page.choose("#filter", "Frozen");
  await expectRows(["Sword", HTML_NAME]);
  await page.click("#filters .mode");
  await page.type("#search", "mov");
  await expectRows(["Mover"]);
  await page.press("ArrowDown");
  await page.expect("input.name", "value", "Mover");
});

test("the tree pages and searches a million entities", async (t) => {
  const { host, page, expectRows } = await inspect(t);
  await host.run("world:spawn_many(1000000, { Frozen = true }) world:set_name(world:spawn(), 'Needle')");
  await page.expect("#count", "textContent", "1,000,005");
  await page.click("#tree > .level > .pager .next");
  await page.expect("#tree > .level > .pager span", "textContent", "101–200");
  assert.equal((await page.texts("#tree .name")).length, 100);
  await page.type("#search", "needle");
  await expectRows(["Needle"]);
});

test("entities are spawned, named, given components, cloned and destroyed", async (t) => {
  const { host, page } = await inspect(t);
  await page.click("#spawn");
  await page.enter("input.name", "Newt");
  await page.enter("input.parent", await host.read("hero"));
  await page.choose(".add-type", "Frozen");
  await host.expect("world:has(world:find 'Newt', 'Frozen') and world:parent(world:find 'Newt') == hero");
  await page.click("[data-type=Frozen] .remove");
  await host.expect("world:has(world:find 'Newt', 'Frozen')", false);
  await page.click(".clone");
  await host.expect("#world:children(hero)", 3);
  await page.expect(".facts span", "textContent", `Id ${await host.read("world:children(hero)[3]")}`);
  await page.click(".destroy");
  await host.expect("#world:children(hero) == 2 and world:children(hero)[2] == world:find 'Newt'");
});

test("resources are edited, added and removed", async (t) => {
  const { host, page } = await inspect(t);
  await page.enter('[data-path="/gravity"] input', "1.5");
  await host.expect("world:resource('Rules').gravity", 1.5);
  await page.choose(".add-type", "Position");
  await page.waitFor("[data-type=Position]"); // which moves the card below it
  await page.click("[data-type=Rules] .remove");
  await host.expect("world:resource 'Position' ~= nil and world:resource 'Rules' == nil");
});

test("pause, step, snapshot and restore", async (t) => {
  const { host, page } = await inspect(t);
  await page.click("#pause");
  await page.expect("#state", "textContent", "Paused");
  const [frame, hash] = [await host.frame(), await host.read("world:hash()")];
  await page.click("#snapshot");
  await page.expect("#restore", "disabled", false);
  await page.click("#step");
  await page.click("#step");
  await page.expect("#frame", "textContent", (frame + 2).toLocaleString("en-US"));
  assert.equal(await host.frame(), frame + 2);
  await page.click("#restore");
  await host.expect("world:hash()", hash);
  await page.click("#pause");
  await host.waitFrames(5);
});

test("systems show how they run and switch off; frame time and memory show", async (t) => {
  const { host, page } = await inspect(t);
  const modes = ["native", process.env.TIDE_COMPILE === "0" ? "interpreted" : "compiled", "interpreted"];
  await eventually(() => page.texts("#systems .badge"), modes);
  const reason = await host.read("world:find_system('<i>slow</i>'):info().reason");
  assert.equal(await page.read("#systems tbody:last-child .reason", "title"), reason);
  assert.ok(await page.visible("#systems tbody:last-child .reason"));
  await page.expect("[data-name=move] .amount", "textContent", "1");
  await page.click("[data-name=move] input");
  await host.expect("world:find_system('move'):info().enabled", false);
  await host.run(
    "world:system { name = 'heavy', run = function() local t = os.clock() repeat until os.clock() > t + 0.05 end }",
  );
  await eventually(async () => parseFloat(await page.read("[data-name=heavy] .amount:last-child")) > 40);
  assert.match(await page.read("[data-name=heavy] .amount:last-child"), /^(\d\d\.\d\d|\d{3}\.\d|\d{4,})$/);
  await page.click("#sort");
  await page.expect("#systems .name", "textContent", "heavy");
  await eventually(async () => parseFloat(await page.read("#frame-total")) > 0);
  await eventually(async () => (await page.texts("#memory .name")).includes("Kinds"));
});

test("looking leaves every frame's hash unchanged", async (t) => {
  const alone = await startHost(t, "busy.lua", "alone");
  const { host, page } = await inspect(t, "busy.lua");
  for (const type of ["Unqueried", "Value", "Clock"]) {
    await page.choose("#filter", type);
    const { entities } = await host.api("GET", `entities?with=${type}`);
    for (const { id } of entities.slice(0, 5)) {
      await page.evaluate(`location.hash = ${id}`);
      await host.send("PATCH", `api/entities/${id}/components/Value?path=/n`, { body: "0.5" });
      await host.waitFrames(3);
    }
    await page.click("#snapshot");
    await page.click("#pause");
    await page.expect("#state", "textContent", "Paused");
    await page.click("#step");
    await page.click("#pause");
    await page.expect("#state", "textContent", "Running");
  }
  await host.waitFrames(30);
  const frames = await host.frame();
  await alone.expect(`#hashes >= ${frames}`);
  const [seen, unseen] = await Promise.all([host, alone].map((h) => h.read(`table.concat(hashes, " ", 1, ${frames})`)));
  assert.equal(new Set(seen.split(" ")).size, frames);
  assert.equal(seen, unseen);
});
