// An entity's links, as one card for each relation: its targets, and the sources that lead to it.
import { getFresh } from "./api.js";
import { element, entityTitle, formatCount, pager, setText, sync } from "./dom.js";
import { isEngaged } from "./focus.js";
import { editorFor, notesOf } from "./form.js";
import { typedId } from "./leaves.js";
import { makeEditable, wholePlace } from "./place.js";
import { isKnown, labelOf, resolve, signatureOf } from "./types.js";

export const LINK_PAGE = 25;

function linkPlace(source, name, target) {
  const route = `entities/${source}/links/${target}/${encodeURIComponent(name)}`;
  return wholePlace({ route, entity: source, name, target }, resolve(name));
}

function linkView(id, name, side, other) {
  const place = side === "targets" ? linkPlace(id, name, other) : linkPlace(other, name, id);
  const problem = makeEditable(place);
  const editor = place.type.fields.length ? editorFor(place) : undefined;
  const link = element("a.link", { href: `#${other}` });
  const arrow = element("span.muted", {}, place.type.symmetric ? "with" : side === "targets" ? "to" : "from");
  const unlink =
    !place.readonly && element("button.icon.remove", { title: "Unlink", onclick: () => place.edit("DELETE") }, "×");
  const value = editor && element("div.nested", {}, editor.node, editor.body);
  const node = element("div.field.end", {}, element("div.line", {}, arrow, link, unlink), problem, value);
  node.dataset[side] = other;
  function update(end) {
    setText(link, entityTitle(end));
    editor?.update(end.value, notesOf(end));
  }
  return { node, update };
}

function sideView(id, name, side) {
  const list = element("div");
  let offset = 0;
  let count = 0;
  const pages = pager(
    () => turn(-LINK_PAGE),
    () => turn(LINK_PAGE),
  );

  function show(ends) {
    sync(
      list,
      ends,
      (end) => end.id,
      (end) => linkView(id, name, side, end.id),
    );
    pages.update(offset, ends.length, offset + ends.length < count);
  }

  async function turn(by) {
    const from = (offset = Math.max(0, offset + by));
    const query = { type: name, offset, limit: LINK_PAGE, stamps: 1 };
    const reply = await getFresh(`entities/${id}/links`, query).catch(() => undefined);
    if (reply && from === offset) show(reply.relations.find((group) => group.side === side)?.entities ?? []);
  }

  function update(group) {
    count = group?.count ?? 0;
    if (offset >= count) offset = Math.max(0, Math.ceil(count / LINK_PAGE) - 1) * LINK_PAGE;
    if (offset) turn(0);
    else show(group?.entities ?? []);
  }
  return { node: element("div", {}, list, pages.node), update };
}

function adder(id, name, problem) {
  const input = element("input.key", { ariaLabel: "Target", placeholder: "target's id", spellcheck: false });
  input.discard = () => input.blur();
  async function onsubmit(event) {
    event.preventDefault();
    const target = typedId(input.value);
    if (!target) problem.reject(`a target of ${name} must be an entity's id`);
    else if (await problem.edit("POST", { of: linkPlace(id, name, target) })) input.value = "";
  }
  return element("form.inline", { onsubmit }, input, element("button.small.add", {}, "Link"));
}

function relationCard(id, name) {
  const type = resolve(name);
  const place = linkPlace(id, name, 0);
  const problem = makeEditable(place);
  const sides = ["targets", "sources"].map((side) => [side, sideView(id, name, side)]);
  const options = ["exclusive", "symmetric", "cascade"].filter((option) => type[option]);
  const badge = element("span.badge", { title: options.join(", ") });
  const title = element("span.label", { title: type.tooltip ?? name }, labelOf(type));
  const head = element("header", {}, title, badge, !type.readonly && adder(id, name, place));
  const body = element("div.body", {}, ...sides.map(([, view]) => view.node));
  const node = element("article.card.relation", { hidden: Boolean(type.hidden) }, head, problem, body);
  node.dataset.type = name;
  node.signature = signatureOf(name);
  function update({ groups }) {
    const count = groups.reduce((sum, group) => sum + group.count, 0);
    setText(badge, [`${formatCount(count)} ${count === 1 ? "link" : "links"}`, ...options].join(", "));
    if (node.signature !== signatureOf(name)) return;
    for (const [side, view] of sides) view.update(groups.find((group) => group.side === side));
  }
  return { node, update };
}

/** A relation's card stays once it has been shown, so that a link that is removed can be made again. */
export function linkCards(id) {
  const node = element("div.cards");
  const names = new Set();
  let latest = [];
  function update(relations) {
    latest = relations;
    for (const { type } of relations) names.add(type);
    const engaged = [...node.children].find(isEngaged);
    const items = [...names].filter(isKnown).map((name) => ({ name, groups: latest.filter((g) => g.type === name) }));
    sync(
      node,
      items,
      ({ name }) => (engaged?.dataset.type === name ? engaged.signature : signatureOf(name)),
      ({ name }) => relationCard(id, name),
    );
  }
  function open(name) {
    names.add(name);
    update(latest);
    [...node.children]
      .find((card) => card.dataset.type === name)
      ?.querySelector("header input")
      ?.focus();
  }
  return { node, update, open };
}
