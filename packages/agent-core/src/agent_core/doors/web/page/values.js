// Shows JSON to people: a tool's arguments, and a specialist's structured output.
import { h } from "./dom.js";

const UNSEEN = /((?![\n ])[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\u2800])/u;

/** Spell out each character that cannot be seen, or that would reorder its neighbours. */
export function literally(text) {
  const code = (character) => `U+${character.codePointAt(0).toString(16).toUpperCase().padStart(4, "0")}`;
  const mark = (character) => h("mark", { title: "A character that cannot be seen" }, code(character));
  return h("bdi.literal", { dir: "ltr" }, text.split(UNSEEN).map((part, n) => (n % 2 ? mark(part) : part)));
}

const isRecord = (value) => value !== null && typeof value === "object" && !Array.isArray(value);

const exactly = (_, value) => (typeof value === "bigint" ? JSON.rawJSON(String(value)) : value);

export function showValue(value, depth = 0) {
  if (typeof value === "string") return value ? literally(value) : h("i.atom", {}, "empty");
  if (value === null || typeof value !== "object") return h("span.atom", {}, String(value));
  if (!Object.keys(value).length) return h("i.atom", {}, "none");
  // More indents would leave a phone no room for the value.
  if (depth > 3) return h("code", {}, literally(JSON.stringify(value, exactly)));
  if (isRecord(value)) {
    const row = ([name, item]) => h("div", {}, h("dt", {}, literally(name)), h("dd", {}, showValue(item, depth + 1)));
    return h("dl.fields", {}, Object.entries(value).map(row));
  }
  return h("ol.items", {}, value.map((item) => h("li", {}, showValue(item, depth + 1))));
}

/** As `showValue`, but rows of one shape make a table. That can scroll sideways, so approvals do not use it. */
export function showOutput(value) {
  const shown = showValue(value);
  if (!isRecord(value)) return asTable(value) ?? shown;
  Object.values(value).forEach((item, n) => {
    const table = asTable(item);
    if (table) shown.children[n].lastChild.replaceChildren(table);
  });
  return shown;
}

function asTable(rows) {
  if (!Array.isArray(rows) || !rows.length || !rows.every(isRecord)) return null;
  const names = Object.keys(rows[0]);
  if (!rows.every((row) => Object.keys(row).length === names.length && names.every((name) => name in row))) return null;
  const head = h("thead", {}, h("tr", {}, names.map((name) => h("th", {}, literally(name)))));
  const body = rows.map((row) => h("tr", {}, names.map((name) => h("td", {}, showValue(row[name])))));
  return h("div.table", {}, h("table", {}, head, h("tbody", {}, body)));
}
