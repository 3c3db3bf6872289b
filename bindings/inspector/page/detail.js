// The middle pane: the entity that the address names (#17), or else the resources, as one card for each value.
import { Refusal, change, command, getFresh, poll } from "./api.js";
import { textBox } from "./controls.js";
import { byId, element, sync, toast } from "./dom.js";
import { editorFor, makeEditable, notesOf } from "./form.js";
import { entityJson } from "./leaves.js";
import { fillStructMenu, labelOf, onStructChosen, onTypesChanged, resolve } from "./types.js";

export const selected = () => Number(/^#(\d+)$/.exec(location.hash)?.[1] ?? 0);

export function select(id) {
  location.hash = id || "";
}

// By type name, so that a card stays folded from one entity to the next.
const foldedCards = new Set();

function card(base, name) {
  const type = resolve(name);
  const label = labelOf(type);
  const route = `${base}/${encodeURIComponent(name)}`;
  const place = { route, path: "", type, hints: type, label, readonly: Boolean(type.readonly), depth: 0 };
  const problem = makeEditable(place);
  const isTag = type.fields?.length === 0;
  const editor = isTag ? undefined : editorFor(place);
  const body = element("div.body", {}, editor?.node, editor?.body);
  const title = element(isTag ? "span.label" : "button.label.fold", { title: type.tooltip ?? name }, label);
  const badges = [isTag && "tag", type.category, type.readonly && "read-only", type.transient && "not saved"];
  const remove =
    !type.readonly &&
    element("button.icon.remove", { title: `Remove ${label}`, onclick: () => place.edit("DELETE", "") }, "×");
  const head = element("header", {}, title, ...badges.map((text) => text && element("span.badge", {}, text)), remove);
  const node = element("article.card", { hidden: Boolean(type.hidden) }, head, problem, body);
  node.dataset.type = name;

  function showFold() {
    body.hidden = isTag || foldedCards.has(name);
    if (!isTag) title.ariaExpanded = String(!body.hidden);
  }
  title.addEventListener("click", () => {
    if (!foldedCards.delete(name)) foldedCards.add(name);
    showFold();
  });
  showFold();
  return { node, update: (shown) => body.hidden || editor.update(shown.value, notesOf(shown)) };
}

function cardList(base, prompt) {
  const list = element("div.cards");
  const add = element("select.add-type", { ariaLabel: prompt });
  onStructChosen(add, (name) => command("POST", `${base}/${encodeURIComponent(name)}`));
  function update(values) {
    sync(
      list,
      values,
      ({ type }) => type,
      ({ type }) => card(base, type),
    );
    const held = new Set(values.map(({ type }) => type));
    if (document.activeElement === add && add.options.length) return;
    fillStructMenu(add, prompt, (type) => !held.has(type.name) && !type.readonly);
  }
  return { node: element("div", {}, list, add), update };
}

function resourcesView() {
  const cards = cardList("resources", "Add a resource…");
  const head = element("header.title", {}, element("h2", {}, "Resources"));
  return {
    node: element("div", {}, head, cards.node),
    route: "resources",
    update: (reply) => cards.update(reply.resources),
  };
}

function entityHead(id) {
  const route = `entities/${id}`;
  const put = (part, json) => change("PUT", `${route}/${part}`, {}, json).catch((error) => toast(error.message));
  const name = textBox("input.name", { ariaLabel: "Name", placeholder: `Entity ${id}` }, (text) =>
    put("name", JSON.stringify(text)),
  );
  const parent = textBox("input.number.id.parent", { placeholder: "none" }, (text) => put("parent", entityJson(text)));
  const up = element("a.link", {}, "Go to parent");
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
    element("div.facts", {}, element("span", {}, `Id ${id}`), element("label", {}, "Parent", parent.node), up),
  );
  function update(entity) {
    name.show(entity.name ?? "");
    parent.show(String(entity.parent ?? ""));
    up.hidden = !entity.parent;
    up.href = `#${entity.parent}`;
  }
  return { node, update };
}

function entityView(id) {
  const head = entityHead(id);
  const cards = cardList(`entities/${id}/components`, "Add a component…");
  const gone = element("p.gone", { hidden: true }, `Entity ${id} is not alive.`);
  const contents = element("fieldset", { hidden: true }, head.node, cards.node);
  // A dead entity's last values stay on show, and it comes back to life if a snapshot is restored.
  function update(entity) {
    gone.hidden = Boolean(entity);
    contents.disabled = !entity;
    if (!entity) return;
    contents.hidden = false;
    head.update(entity);
    cards.update(entity.components);
  }
  return { node: element("div", {}, gone, contents), route: `entities/${id}`, update };
}

export function startDetail() {
  let view;
  const wake = poll(100, async () => {
    const asked = view;
    if (!asked) return;
    const reply = await getFresh(asked.route).catch((error) => {
      if (error instanceof Refusal && error.status === 404) return null;
      throw error;
    });
    if (reply === undefined || asked !== view) return;
    view.update(reply);
    // Shown only once it is filled, so that the pane does not flash.
    if (!view.node.isConnected) byId("detail").replaceChildren(view.node);
  });
  function rebuild() {
    view = selected() ? entityView(selected()) : resourcesView();
    wake();
  }
  addEventListener("hashchange", rebuild);
  onTypesChanged(rebuild);
}
