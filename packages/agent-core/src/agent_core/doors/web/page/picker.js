// Chooses who answers: a mode, or one specialist alone.
import { assistant, avatar } from "./assistant.js";
import { $, h, icon, spoken } from "./dom.js";

const KEY = "agent-core.choice";
const options = [
  ...assistant.modes.map(({ name, label, description }) => ({ label, description, turn: { mode: name } })),
  ...assistant.specialists.map(({ name, description }) => ({ label: spoken(name), description, turn: { agent: name } })),
];
let chosen = options.find(({ turn }) => JSON.stringify(turn) === sessionStorage.getItem(KEY)) ?? options[0];
let found = [];
let active = 0;

/** The `mode` or `agent` of the next turn. */
export const choice = () => chosen?.turn;

export function openPicker() {
  $("search").value = "";
  $("picker").showModal();
  search();
  activate(found.indexOf(chosen));
}

function choose(option) {
  chosen = option;
  sessionStorage.setItem(KEY, JSON.stringify(option.turn));
  $("chosen").textContent = option.label;
  $("picker").close();
  $("message").focus();
}

function search() {
  const words = $("search").value.toLowerCase().split(/[\s_-]+/);
  const holdsAll = (text) => words.every((word) => text.toLowerCase().includes(word));
  found = options.filter(({ label, description }) => holdsAll(`${label} ${description}`));
  const groups = Map.groupBy(found, ({ turn }) => (turn.mode ? "Modes" : "Talk to one specialist"));
  for (const group of groups.values()) group.sort((a, b) => holdsAll(b.label) - holdsAll(a.label));
  found = [...groups.values()].flat();
  const group = ([name, all]) => h("div", { role: "group", ariaLabel: name }, h("p", { ariaHidden: "true" }, name), all.map(row));
  $("options").replaceChildren(...[...groups].map(group));
  $("found").textContent = found.length ? "" : "Nothing matches.";
  activate(Math.max(0, found.findIndex(({ label }) => holdsAll(label))));
}

function row(option) {
  const words = h("span.words", {}, h("b", {}, option.label), h("small", {}, option.description));
  const properties = { id: `option-${found.indexOf(option)}`, role: "option", onclick: () => choose(option) };
  return h("div", properties, avatar(option.turn.agent ?? "triage"), words, option === chosen && icon("check"));
}

function activate(index) {
  $(`option-${active}`)?.removeAttribute("aria-selected");
  active = (index + found.length) % found.length;
  const element = $(`option-${active}`);
  element?.setAttribute("aria-selected", "true");
  element?.scrollIntoView({ block: "nearest" });
  $("search").setAttribute("aria-activedescendant", element?.id ?? "");
}

$("chosen").textContent = chosen?.label;
$("choice").hidden = options.length < 2;
$("choice").onclick = openPicker;
$("picker").addEventListener("click", (event) => event.target === $("picker") && $("picker").close());
$("search").oninput = search;
$("search").onkeydown = (event) => {
  if (event.isComposing || !found.length) return;
  if (event.key === "ArrowDown") activate(active + 1);
  else if (event.key === "ArrowUp") activate(active - 1);
  else if (event.key === "Enter") choose(found[active]);
  else return;
  event.preventDefault();
};
