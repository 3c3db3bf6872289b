// The phases, and the table of systems: how each runs, what it costs, and what went wrong in it.
import { command, getFresh, poll } from "./api.js";
import { checkBox } from "./controls.js";
import { byId, element, formatCount, setText, sync } from "./dom.js";
import { kept } from "./kept.js";

const LEAST_SHARE = 0.05; // of the systems, and of the lines in them, whose lines are listed

const settings = kept("systems");

/** In four digits, which is what the column holds. */
const formatMilliseconds = (ms) => ms.toFixed([999.95, 99.995, 9.9995].filter((limit) => ms < limit).length);

const formatShare = (share) => `${Math.round(100 * share)}%`;

/** A folder would fill the line. */
const withoutFolders = (text) => text.replace(/(?<=^|\s)\S*[\\/](?=[^\\/:]+:\d+)/gm, "");

/** A row under a system's own, with one line of text that unfolds to all of it. */
function noteRow(kind) {
  const button = element(`button.fold.${kind}`, { ariaExpanded: "false" });
  button.addEventListener("click", () => (button.ariaExpanded = String(button.ariaExpanded === "false")));
  const node = element("tr.note-row", {}, element("td"), element("td", { colSpan: 5 }, button));
  function show(text) {
    node.hidden = !text;
    button.title = text ?? "";
    setText(button, withoutFolders(button.title));
  }
  return { node, show };
}

function linesRow() {
  const text = element("td.lines", { colSpan: 5 });
  const node = element("tr.note-row", {}, element("td"), text);
  function show({ lines, share }) {
    const costly = share < LEAST_SHARE ? [] : lines.filter((line) => line.share >= LEAST_SHARE);
    const describe = (cost) =>
      `${formatShare(cost.share).padStart(4)} ${cost.source.split(/[\\/]/).pop()}:${cost.line}`;
    node.hidden = !costly.length;
    setText(text, costly.map(describe).join("\n"));
  }
  return { node, show };
}

function systemView({ id }) {
  const toggle = checkBox({ role: "switch" }, (on) => command("PUT", `systems/${id}/enabled`, String(on)));
  const name = element("span.name");
  const phase = element("span.muted.phase");
  const mode = element("span.badge");
  const tier = element("span.muted.tier");
  const [entities, share, time] = ["", ".share", ""].map((more) => element(`td.amount${more}`));
  const [error, lines, reason] = [noteRow("failure"), linesRow(), noteRow("reason")];
  const cell = (...children) => element("td", {}, ...children);
  const title = cell(name, phase);
  const head = element("tr", {}, cell(toggle.node), title, cell(mode, tier), entities, share, time);
  const node = element("tbody", {}, head, error.node, lines.node, reason.node);

  function update(system) {
    const exits = system.mode === "compiled" && system.interpreted > 0;
    node.dataset.name = toggle.node.ariaLabel = system.name;
    node.classList.toggle("off", !system.enabled || system.phaseOff);
    node.classList.toggle("failing", Boolean(system.error));
    toggle.show(system.enabled);
    setText(name, system.name ?? `System ${id}`);
    title.title = `${name.textContent}, in ${system.phase}`;
    setText(phase, system.phase === "update" ? "" : system.phase);
    setText(mode, system.mode);
    mode.dataset.mode = system.mode;
    setText(tier, system.mode === "compiled" ? system.tier : "");
    setText(entities, formatCount(system.entities));
    entities.title = exits ? `${formatCount(system.interpreted)} of them went through the interpreter` : "";
    setText(share, formatShare(system.share));
    share.style.setProperty("--share", formatShare(system.share));
    share.title = `${formatMilliseconds(system.mean_seconds * 1000)} ms a frame, on average`;
    setText(time, formatMilliseconds(system.seconds * 1000));
    time.title = `${system.runs} ${system.runs === 1 ? "run" : "runs"} in the latest frame`;
    time.classList.toggle("muted", !system.runs);
    error.show(system.error?.replace(`system '${system.name}': `, ""));
    lines.show(system);
    reason.show(system.reason);
  }
  return { node, update };
}

function phaseView({ id }) {
  const toggle = checkBox({ role: "switch" }, (on) => command("PUT", `phases/${id}/enabled`, String(on)));
  const name = element("span");
  const node = element("label.chip", {}, toggle.node, name);
  function update(phase) {
    const traits = [phase.fixed && "fixed", phase.presentation && "presentation", phase.conditional && "has a when"];
    node.dataset.name = phase.name;
    node.title = [`${phase.count} ${phase.count === 1 ? "system" : "systems"}`, ...traits].filter(Boolean).join(", ");
    node.classList.toggle("muted", !phase.count);
    toggle.show(phase.enabled);
    setText(name, phase.name);
  }
  return { node, update };
}

export function startSystems() {
  const table = byId("systems");
  let systems = [];
  let ranks = new Map();

  // Rows that kept swapping could not be read or clicked, so they go by a rounded share, and wait under the pointer.
  function show() {
    const rank = ({ id }) => (settings.sorted ? (ranks.get(id) ?? 0) : 0);
    if (!table.querySelector("tbody:hover")) {
      ranks = new Map(systems.map(({ id, share }) => [id, Math.round(50 * Math.sqrt(share))]));
    }
    byId("sort").ariaPressed = String(Boolean(settings.sorted));
    const sorted = [...systems].sort((a, b) => rank(b) - rank(a));
    sync(table, sorted, ({ id }) => id, systemView);
  }
  byId("sort").addEventListener("click", () => {
    settings.sorted = !settings.sorted;
    show();
  });
  byId("profile").addEventListener("click", () => command("POST", "profile"));
  poll(400, async () => {
    const reply = await getFresh("systems");
    if (!reply) return;
    const phases = new Map(reply.phases.map((phase) => [phase.name, { ...phase, count: 0 }]));
    systems = reply.systems.map((system) => ({ ...system, phaseOff: !phases.get(system.phase).enabled }));
    for (const { phase } of systems) phases.get(phase).count++;
    sync(byId("phases"), [...phases.values()], ({ id }) => id, phaseView);
    byId("profile").disabled = reply.profiling;
    setText(byId("profile"), reply.profiling ? "Timing lines…" : "Time lines");
    show();
  });
}
