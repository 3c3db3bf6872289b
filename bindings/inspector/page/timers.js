// Lists of timers, for the world and for one entity. Each can be given another time, or cancelled.
import { IDLE, command, getFresh, poll } from "./api.js";
import { textBox } from "./controls.js";
import { byId, element, entityTitle, formatCount, setText, sync, toast } from "./dom.js";
import { numberJson, stringify } from "./json.js";

export const MOST_TIMERS = 10;

/** Whether the world has had any since the page was opened. */
export const hasTimers = () => !byId("timers").hidden;

/** Gives undefined, having said why, unless the text is a number of seconds. */
function secondsJson(text) {
  if (text.trim() && Number(text) >= 0) return numberJson(text);
  return toast("A timer's time must be a number of seconds, and not negative.");
}

function timerView({ id, kind, type, entity }, linked) {
  const action = element("span.name", {}, kind === "destroy" ? "destroy" : `${kind} ${type}`);
  const whose = element("a.link", { href: `#${entity}`, hidden: !linked || !entity });
  const box = textBox("input.number", { ariaLabel: "Seconds left" }, (text) => {
    const json = secondsJson(text);
    return json && command("PUT", `timers/${id}/seconds`, json);
  });
  const onclick = () => command("DELETE", `timers/${id}`);
  const cancel = element("button.icon.remove", { title: "Cancel", onclick }, "×");
  const what = element("div.inline", {}, action, whose);
  const node = element("div.timer", {}, what, box.node, element("span.muted", {}, "s"), cancel);
  function update(timer) {
    action.title = timer.value ? `${type} ${stringify(timer.value)}` : action.textContent;
    setText(whose, entityTitle({ id: entity, name: timer.name }));
    box.show(timer.seconds.toFixed(2));
  }
  return { node, update };
}

function showTimers(list, timers, linked) {
  sync(
    list,
    timers,
    ({ id }) => id,
    (timer) => timerView(timer, linked),
  );
}

/** The card of an entity's timers. It shows once there is one, or `open` is called. */
export function timersCard(id) {
  const list = element("div");
  const what = element("select.key", { ariaLabel: "What to do" });
  const seconds = element("input.key", { ariaLabel: "Seconds", placeholder: "in seconds" });
  seconds.discard = () => seconds.blur();
  let offered = [""];
  async function onsubmit(event) {
    event.preventDefault();
    if (!offered.includes(what.value)) {
      toast(`This entity no longer has ${what.value}, so no timer can remove it.`);
      return;
    }
    const json = secondsJson(seconds.value);
    const query = what.value ? { type: what.value } : {};
    if (json && (await command("POST", `entities/${id}/timers`, json, query))) seconds.value = "";
  }
  const form = element("form.inline", { onsubmit }, what, seconds, element("button.small.add", {}, "Start"));
  const head = element("header", {}, element("span.label", {}, "Timers"));
  const node = element("article.card.timers", { hidden: true }, head, element("div.body", {}, list, form));
  function update(timers, removable) {
    if (timers.length) node.hidden = false;
    showTimers(list, timers, false);
    const action = (type) =>
      element("option", { value: type, defaultSelected: !type }, type ? `remove ${type}` : "destroy");
    offered = ["", ...removable];
    // The choice stays when its component goes, or else the browser would choose "destroy" in its place.
    const chosen = what.value;
    const shown = offered.includes(chosen) ? offered : [...offered, chosen];
    sync(what, shown, String, (type) => ({ node: action(type), update() {} }));
    if (what.value !== chosen) what.value = chosen;
  }
  function open() {
    node.hidden = false;
    seconds.focus();
  }
  return { node, update, open };
}

export function startTimers() {
  poll(400, async () => {
    const reply = await getFresh("timers", { limit: MOST_TIMERS });
    if (!reply) return undefined;
    const { count, timers } = reply;
    showTimers(byId("timer-list"), timers, true);
    byId("timers").hidden &&= !count;
    const of = count > timers.length ? `the next ${timers.length} of ` : "";
    setText(byId("timer-count"), `${of}${formatCount(count)}`);
    return hasTimers() || IDLE;
  });
}
