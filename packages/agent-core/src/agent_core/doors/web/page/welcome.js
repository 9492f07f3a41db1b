// What a new conversation shows: who can help, and what to ask them.
import { assistant, avatar } from "./assistant.js";
import { h, icon, spoken } from "./dom.js";
import { openPicker } from "./picker.js";

const MOST = 6;

export function welcome(suggest) {
  const { specialists, description } = assistant;
  const example = (text) => h("button.example", { onclick: () => suggest(text) }, h("span", {}, text), icon("send"));
  const card = ({ name, description, examples }) =>
    h("li", {}, h("h3", {}, avatar(name), spoken(name)), h("p", {}, description), examples.slice(0, 2).map(example));
  const all = h("button.button", { onclick: openPicker }, `Browse all ${specialists.length} specialists`);
  return h(
    "div.welcome",
    {},
    h("h2", {}, "What can I help you with?"),
    h("p", {}, description),
    h("ul.specialists", { ariaLabel: "Specialists" }, specialists.slice(0, MOST).map(card)),
    specialists.length > MOST && all,
  );
}
