// The left pane: the entity tree, or a flat list of matches while there is a search or a filter. Each level holds one
// page of rows, so the size of the world does not matter to it.
import { Refusal, command, get, poll } from "./api.js";
import { select, selected } from "./detail.js";
import { byId, element, entityTitle, pager, setText, sync } from "./dom.js";
import { fillStructMenu, labelOf, onStructChosen, onTypesChanged, resolve } from "./types.js";

const PAGE = 100;

const expanded = new Set();
const filters = new Map(); // type name to "with" or "without"
let root;
let wake;

function markSelected() {
  for (const link of document.querySelectorAll("#browser a.row")) {
    link.ariaCurrent = String(Number(link.dataset.id ?? 0) === selected());
  }
}

function entityRow(id) {
  const twisty = element("button.fold", { ariaLabel: "Children", tabIndex: -1, onclick: () => expand(!children) });
  const title = element("span.name");
  const types = element("span.types");
  const link = element("a.row", { href: `#${id}` }, title, types);
  const node = element("div.entity", {}, element("div.line", {}, twisty, link));
  let children;
  link.dataset.id = id;
  link.addEventListener("keydown", ({ key }) => {
    if (key === "ArrowRight" || key === "ArrowLeft") expand(key === "ArrowRight");
  });

  function expand(open) {
    if (open) expanded.add(id);
    else expanded.delete(id);
    showChildren();
    wake();
  }

  function showChildren() {
    const open = expanded.has(id) && !twisty.disabled;
    twisty.ariaExpanded = String(open);
    if (open === Boolean(children)) return;
    children?.node.remove();
    children = open ? level([["parent", id]]) : undefined;
    if (open) node.append(children.node);
  }

  function update(entity) {
    const visible = entity.types.map(resolve).filter((type) => !type.hidden);
    setText(title, entityTitle(entity));
    setText(types, visible.map(labelOf).join(", "));
    title.classList.toggle("muted", entity.name === null);
    link.title = `Id ${id}\n${types.textContent}`;
    twisty.disabled = !entity.has_children;
    showChildren();
  }
  return { node, update, refresh: () => children?.refresh() };
}

function level(query) {
  const starts = [0]; // the cursor at which each page up to this one begins
  let next = null;
  let turns = 0;
  let filled = false;
  const list = element("div");
  const note = element("p.muted.note", { hidden: true });
  const pages = pager(
    () => turn(() => starts.length > 1 && starts.pop()),
    () => turn(() => next && starts.push(next)),
  );
  const node = element("div.level", {}, list, note, pages.node);

  function turn(move) {
    move();
    next = null;
    turns++;
    filled = false;
    wake();
  }

  function show(entities, searching) {
    const rows = sync(
      list,
      entities,
      ({ id }) => id,
      ({ id }) => entityRow(id),
    );
    setText(note, searching ? "Searching…" : "No entities");
    note.hidden = !searching && entities.length > 0;
    markSelected();
    return rows;
  }

  // The server searches for a moment in each frame and hands back a cursor, so one page may take many requests.
  async function fetchPage() {
    const turnsBefore = turns;
    const entities = [];
    let after = starts.at(-1);
    while (after !== null && entities.length < PAGE) {
      const reply = await get("entities", [...query, ["after", after], ["limit", PAGE - entities.length]]);
      if (turns !== turnsBefore || !node.isConnected) return undefined;
      entities.push(...reply.entities);
      after = reply.next;
      if (!filled) show(entities, true);
    }
    next = after;
    return entities;
  }

  async function refresh() {
    const entities = await fetchPage().catch((error) => {
      if (!(error instanceof Refusal)) throw error;
      starts.length = 1; // the child that this page followed is gone
    });
    if (!entities) return;
    filled = true;
    pages.update((starts.length - 1) * PAGE, entities.length, next !== null);
    await Promise.all(show(entities, false).map((row) => row.refresh()));
  }
  return { node, refresh };
}

function filterChip([name, mode]) {
  function set(next) {
    if (next) filters.set(name, next);
    else filters.delete(name);
    restart();
  }
  const flip = () => set(mode === "with" ? "without" : "with");
  return element(
    "span.chip",
    {},
    element(
      "button.mode",
      { title: "Switch between with and without", onclick: flip },
      `${mode} ${labelOf(resolve(name))}`,
    ),
    element("button.icon", { title: "Remove the filter", onclick: () => set() }, "×"),
  );
}

function restart() {
  const search = byId("search").value.trim();
  const query = [...filters].map(([name, mode]) => [mode, name]);
  if (search) query.push(["search", search]);
  root = level(query.length ? query : [["parent", 0]]);
  byId("tree").replaceChildren(root.node);
  byId("filters").replaceChildren(...[...filters].map(filterChip));
  wake();
}

function moveSelection(event) {
  const direction = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!direction || event.target.tagName === "SELECT") return;
  const links = [...document.querySelectorAll("#browser a.row")];
  const target = links[Math.max(links.indexOf(document.activeElement), 0) + direction];
  event.preventDefault();
  target?.focus();
  target?.click();
}

export function startTree() {
  wake = poll(500, () => root.refresh());
  restart();
  addEventListener("hashchange", markSelected);
  byId("browser").addEventListener("keydown", moveSelection);
  byId("search").addEventListener("input", restart);
  byId("spawn").addEventListener("click", async () => {
    const reply = await command("POST", "entities");
    if (reply) select(reply.id);
  });
  onStructChosen(byId("filter"), (name) => {
    filters.set(name, "with");
    restart();
  });
  onTypesChanged(() => fillStructMenu(byId("filter"), "Filter by component…", () => true));
}
