// The middle pane: the entity that the address names (#17), or else the resources, as one card for each value.
import { Refusal, command, getFresh, poll } from "./api.js";
import { actionMenu, checkBox, textBox } from "./controls.js";
import { byId, element, sync, toast } from "./dom.js";
import { dropDraft, isEngaged } from "./focus.js";
import { editorFor, notesOf } from "./form.js";
import { kept } from "./kept.js";
import { typedId } from "./leaves.js";
import { LINK_PAGE, linkCards } from "./links.js";
import { makeEditable, wholePlace } from "./place.js";
import { MOST_TIMERS, hasTimers, timersCard } from "./timers.js";
import { fillTypeMenu, isKnown, onTypesChanged, relations, resolve, signatureOf, structs } from "./types.js";

export const selected = () => Number(/^#(\d+)$/.exec(location.hash)?.[1] ?? 0);

export function select(id) {
  location.hash = id || "";
}

// By type name, so that a card stays folded from one entity to the next.
const foldedCards = kept("cards");
const scrolls = kept("detail scrolls");

function card(entity, base, name) {
  const type = resolve(name);
  const place = wholePlace({ route: `${base}/${encodeURIComponent(name)}`, entity, name }, type);
  const { label } = place;
  const problem = makeEditable(place);
  const isTag = type.fields?.length === 0;
  const editor = isTag ? undefined : editorFor(place);
  const body = element("div.body", {}, editor?.node, editor?.body);
  const title = element(isTag ? "span.label" : "button.label.fold", { title: type.tooltip ?? name }, label);
  const badges = [isTag && "tag", type.category, type.readonly && "read-only", type.transient && "not saved"];
  const outdated = element("span.badge.outdated", { hidden: true }, "its type has changed");
  const remove =
    !type.readonly &&
    element("button.icon.remove", { title: `Remove ${label}`, onclick: () => place.edit("DELETE") }, "×");
  const head = element("header", {}, title, ...badges.map((text) => text && element("span.badge", {}, text)));
  const node = element("article.card", { hidden: Boolean(type.hidden) }, head, problem, body);
  head.append(...[outdated, remove].filter(Boolean));
  node.dataset.type = name;
  node.signature = signatureOf(name);

  function showFold() {
    body.hidden = isTag || Object.hasOwn(foldedCards, name);
    if (!isTag) title.ariaExpanded = String(!body.hidden);
  }
  title.addEventListener("click", () => {
    if (body.hidden) delete foldedCards[name];
    else foldedCards[name] = true;
    showFold();
  });
  showFold();

  function update(shown) {
    outdated.hidden = node.signature === signatureOf(name);
    if (!body.hidden && outdated.hidden) editor.update(shown.value, notesOf(shown));
  }
  return { node, update };
}

function cardList(entity, base, prompt) {
  const list = element("div.cards");
  const add = element("select.add-type", { ariaLabel: prompt });
  actionMenu(add, (name) => command("POST", `${base}/${encodeURIComponent(name)}`));
  function update(values) {
    // A card is made anew when its type changes, but not while it is being typed in.
    const engaged = [...list.children].find(isEngaged);
    sync(
      list,
      values.filter(({ type }) => isKnown(type)),
      ({ type }) => (engaged?.dataset.type === type ? engaged.signature : signatureOf(type)),
      ({ type }) => card(entity, base, type),
    );
    const held = new Set(values.map(({ type }) => type));
    const missing = structs().filter((type) => !held.has(type.name) && !type.readonly);
    fillTypeMenu(add, prompt, missing);
  }
  return { node: list, add, update };
}

function resourcesView() {
  const cards = cardList(0, "resources", "Add a resource…");
  const head = element("header.title", {}, element("h2", {}, "Resources"));
  return {
    node: element("div", {}, head, cards.node, cards.add),
    route: "resources",
    ask: () => getFresh("resources", { stamps: 1 }),
    update: (reply) => cards.update(reply.resources),
  };
}

function entityHead(id) {
  const route = `entities/${id}`;
  const put = (part, json) => command("PUT", `${route}/${part}`, json);
  const name = textBox("input.name", { ariaLabel: "Name", placeholder: `Entity ${id}` }, (text) =>
    put("name", JSON.stringify(text)),
  );
  const parent = textBox("input.number.id.parent", { placeholder: "none" }, (text) =>
    typedId(text) === undefined ? toast("The parent must be an entity's id.") : put("parent", typedId(text) || "null"),
  );
  const up = element("a.link", {}, "Go to parent");
  const enabled = checkBox({ className: "enabled", role: "switch" }, (on) => put("enabled", String(on)));
  const inherited = element("span.badge.outdated", { hidden: true }, "an ancestor is disabled");
  const facts = [
    element("span", {}, `Id ${id}`),
    element("label", { title: "Queries pass over a disabled entity and its subtree" }, enabled.node, "Enabled"),
    inherited,
    element("label", {}, "Parent", parent.node),
  ];
  async function clone() {
    const reply = await command("POST", `${route}/clone`);
    if (reply) select(reply.id);
  }
  async function destroy() {
    if (await command("DELETE", route)) select(0);
  }
  const node = element(
    "header.title",
    {},
    name.node,
    element("button.clone", { onclick: clone, title: "Copy it and its children" }, "Clone"),
    element("button.destroy", { onclick: destroy, title: "Destroy it and its children" }, "Destroy"),
    element("div.facts", {}, ...facts, up),
  );
  function update(entity) {
    name.show(entity.name ?? "");
    parent.show(String(entity.parent ?? ""));
    enabled.show(!entity.disabled_itself);
    inherited.hidden = entity.enabled || entity.disabled_itself;
    up.hidden = !entity.parent;
    up.href = `#${entity.parent}`;
  }
  return { node, update };
}

function entityView(id) {
  const head = entityHead(id);
  const cards = cardList(id, `entities/${id}/components`, "Add a component…");
  const gone = element("p.gone", { hidden: true }, `Entity ${id} is not alive.`);
  const links = linkCards(id);
  const timers = timersCard(id);
  const addLink = element("select.add-link", { ariaLabel: "Add a link" });
  const addTimer = element("button.add-timer", { onclick: timers.open }, "Add a timer…");
  const adders = element("div.adders", {}, cards.add, addLink, addTimer);
  const contents = element("fieldset", { hidden: true }, head.node, cards.node, links.node, timers.node, adders);
  actionMenu(addLink, links.open);

  async function ask() {
    const replies = await Promise.all([
      getFresh(`entities/${id}`, { stamps: 1 }),
      relations().length ? getFresh(`entities/${id}/links`, { limit: LINK_PAGE, stamps: 1 }) : { relations: [] },
      hasTimers() ? getFresh(`entities/${id}/timers`, { limit: MOST_TIMERS }) : { timers: [] },
    ]);
    return replies.includes(undefined) ? undefined : Object.assign({}, ...replies);
  }

  // A dead entity's last values stay on show, and it comes back to life if a snapshot is restored.
  function update(entity) {
    gone.hidden = Boolean(entity);
    if (!entity && contents.contains(document.activeElement)) dropDraft();
    contents.disabled = !entity;
    if (!entity) return;
    contents.hidden = false;
    head.update(entity);
    cards.update(entity.components);
    links.update(entity.relations);
    const removable = entity.components.map(({ type }) => resolve(type)).filter((t) => !t.hidden && !t.readonly);
    timers.update(
      entity.timers,
      removable.map(({ name }) => name),
    );
    const linkable = relations().filter((type) => !type.readonly);
    addLink.hidden = !linkable.length;
    fillTypeMenu(addLink, "Add a link…", linkable);
  }
  return { node: element("div", {}, gone, contents), route: `entities/${id}`, ask, update };
}

export function startDetail() {
  const pane = byId("detail");
  let view;
  const wake = poll(100, async () => {
    const asked = view;
    if (!asked) return;
    const reply = await asked.ask().catch((error) => {
      if (error instanceof Refusal && error.status === 404) return null;
      throw error;
    });
    if (reply === undefined || asked !== view) return;
    view.update(reply);
    if (view.node.isConnected) return;
    // Shown only once it is filled, so that the pane does not flash.
    pane.replaceChildren(view.node);
    pane.scrollTop = scrolls[view.route] ?? 0;
  });
  function rebuild() {
    view = selected() ? entityView(selected()) : resourcesView();
    wake();
  }
  pane.addEventListener("scroll", () => view?.node.isConnected && (scrolls[view.route] = pane.scrollTop));
  addEventListener("hashchange", rebuild);
  onTypesChanged(() => (view ? wake() : rebuild()));
}
