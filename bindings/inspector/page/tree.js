// The left pane: the entity tree, or a flat list of matches while there is a search or a filter. Each level holds one
// page of rows, so the size of the world does not matter to it. If the selected entity, or the ancestor that leads to
// it, is on another page, its row is added below those of the page on show.
import { Refusal, command, get, poll } from "./api.js";
import { actionMenu } from "./controls.js";
import { select, selected } from "./detail.js";
import { byId, element, entityTitle, pager, setText, sync } from "./dom.js";
import { kept } from "./kept.js";
import { fillTypeMenu, labelOf, onTypesChanged, relations, resolve, structs } from "./types.js";

const PAGE = 100;

const expanded = kept("expanded"); // by id
const keptStarts = kept("entity pages"); // by parent, or "found"
const settings = kept("tree"); // { search, filters, scroll }
const filters = new Map(settings.filters); // type name to "with" or "without"

let lineage = []; // the selected entity and its ancestors
let revealing = false; // the selected row is still to be scrolled to
let scrollBack = settings.scroll; // from before the page was reloaded, until there are rows to scroll
let root;
let wake;

/** The search and the filters, as the arguments of a route. */
export function currentQuery() {
  const query = [...filters].map(([name, mode]) => [mode, name]);
  const search = settings.search?.trim();
  return search ? [...query, ["search", search]] : query;
}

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
    if (open) expanded[id] = true;
    else delete expanded[id];
    showChildren();
    wake();
  }

  function showChildren() {
    const open = Boolean(expanded[id]) && !twisty.disabled;
    twisty.ariaExpanded = String(open);
    if (open === Boolean(children)) return;
    children?.node.remove();
    children = open ? level(id) : undefined;
    if (open) node.append(children.node);
  }

  function update(entity) {
    const visible = entity.types.map(resolve).filter((type) => !type.hidden);
    setText(title, entityTitle(entity));
    setText(types, visible.map(labelOf).join(", "));
    title.classList.toggle("muted", entity.name === null);
    link.title = `Id ${id}\n${types.textContent}`;
    node.classList.toggle("elsewhere", Boolean(entity.elsewhere));
    link.classList.toggle("disabled", entity.enabled === false);
    twisty.disabled = !entity.has_children;
    showChildren();
  }
  return { node, update, refresh: () => children?.refresh() };
}

/** The children of an entity, with zero the roots, or with no `parent` the entities that the query finds. */
function level(parent) {
  const query = parent === undefined ? currentQuery() : [["parent", parent]];
  const starts = (keptStarts[parent ?? "found"] ??= [0]); // the cursor at which each page up to this one begins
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
    if (!parent) byId("tree").scrollTop = 0;
    wake();
  }

  function show(entities, searching) {
    const leading = lineage.find((entity) => (entity.parent ?? 0) === parent);
    const elsewhere = leading && !searching && !entities.some(({ id }) => id === leading.id);
    const rows = sync(
      list,
      elsewhere ? [...entities, { ...leading, elsewhere }] : entities,
      ({ id }) => id,
      ({ id }) => entityRow(id),
    );
    setText(note, searching ? "Searching…" : "No entities");
    note.hidden = !searching && entities.length > 0;
    markSelected();
    return rows;
  }

  // The server searches for a moment in each frame and hands back a cursor, so one page may take many requests.
  async function fetchPage(start, onProgress) {
    const turnsBefore = turns;
    const entities = [];
    let after = start;
    while (after !== null && entities.length < PAGE) {
      const reply = await get("entities", [...query, ["after", after], ["limit", PAGE - entities.length]]);
      if (turns !== turnsBefore || !node.isConnected) return undefined;
      entities.push(...reply.entities);
      after = reply.next;
      if (after !== null && entities.length < PAGE) onProgress?.(entities);
    }
    return { entities, after };
  }

  // The child that a page follows may be gone, and then the page begins wherever the one before it now ends.
  async function fetchNumbered(number, onProgress) {
    try {
      return await fetchPage(starts[number], onProgress);
    } catch (error) {
      if (!(error instanceof Refusal) || !number) throw error;
    }
    const before = await fetchNumbered(number - 1);
    if (!before?.after || number >= starts.length) return before && { entities: [], after: null };
    starts[number] = before.after;
    return fetchPage(before.after, onProgress);
  }

  async function refresh() {
    const page = await fetchNumbered(starts.length - 1, (entities) => filled || show(entities, true)).catch((error) => {
      if (!(error instanceof Refusal)) throw error;
    });
    if (!page) return;
    if (!page.entities.length && starts.length > 1) return turn(() => starts.pop());
    filled = true;
    next = page.after;
    pages.update((starts.length - 1) * PAGE, page.entities.length, next !== null);
    await Promise.all(show(page.entities, false).map((row) => row.refresh()));
  }
  return { node, refresh };
}

function filterChip([name, mode]) {
  function set(next) {
    if (next) filters.set(name, next);
    else filters.delete(name);
    searchAnew();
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
    element("button.icon.remove", { title: "Remove the filter", onclick: () => set() }, "×"),
  );
}

function restart() {
  root = level(currentQuery().length ? undefined : 0);
  byId("tree").replaceChildren(root.node);
  byId("filters").replaceChildren(...[...filters].map(filterChip));
  wake();
}

function searchAnew() {
  Object.assign(settings, { search: byId("search").value, filters: [...filters] });
  delete keptStarts.found;
  revealing = !currentQuery().length;
  restart();
}

async function refreshTree() {
  const id = selected();
  const reveals = revealing;
  const reply = id && (await get(`entities/${id}/lineage`).catch(() => undefined));
  lineage = reply ? reply.entities : [];
  if (reveals) for (const ancestor of lineage.slice(1)) expanded[ancestor.id] = true;
  await root.refresh();
  if (scrollBack !== undefined) byId("tree").scrollTop = scrollBack;
  scrollBack = undefined;
  if (!reveals || id !== selected()) return;
  byId("tree").querySelector("[aria-current=true]")?.scrollIntoView({ block: "nearest" });
  revealing = false;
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
  wake = poll(500, refreshTree);
  revealing = scrollBack === undefined;
  byId("search").value = settings.search ?? "";
  restart();
  addEventListener("hashchange", () => {
    markSelected();
    revealing = true;
    wake();
  });
  byId("tree").addEventListener("scroll", ({ target }) => (settings.scroll = target.scrollTop));
  byId("browser").addEventListener("keydown", moveSelection);
  byId("search").addEventListener("input", searchAnew);
  byId("spawn").addEventListener("click", async () => {
    const reply = await command("POST", "entities");
    if (reply) select(reply.id);
  });
  actionMenu(byId("filter"), (name) => {
    filters.set(name, "with");
    searchAnew();
  });
  onTypesChanged(() => {
    fillTypeMenu(byId("filter"), "Filter by component…", [...structs(), ...relations()]);
    byId("filters").replaceChildren(...[...filters].map(filterChip));
  });
}
