// Past conversations, and on a phone the drawer that holds them.
import { conversationPath, get, remove } from "./api.js";
import { $, announce, h, icon, notify } from "./dom.js";

const DAY = 86_400_000;
let listed = [];
let next = null;

export const linkTo = (id) => `#${new URLSearchParams({ c: id })}`;

export async function refreshList(offset = 0) {
  const page = await get(`conversations?offset=${offset}`);
  const fresh = new Set(page.conversations.map(({ id }) => id));
  // Older pages that are on show stay.
  const oldest = offset ? Infinity : page.next_offset ? page.conversations.at(-1).updated : 0;
  const kept = listed.filter(({ id, updated }) => !fresh.has(id) && updated <= oldest);
  listed = [...page.conversations, ...kept].sort((a, b) => b.updated - a.updated);
  if (offset || !kept.length) next = page.next_offset;
  draw();
}

export function markCurrent() {
  for (const link of $("sidebar").querySelectorAll("a")) {
    link.ariaCurrent = link.hash === location.hash ? "page" : null;
  }
}

function period({ updated }) {
  const age = new Date().setHours(24, 0, 0, 0) - updated * 1000;
  return age < DAY ? "Today" : age < 2 * DAY ? "Yesterday" : age < 7 * DAY ? "This week" : "Earlier";
}

function draw() {
  const focused = $("past").contains(document.activeElement) && document.activeElement.hash;
  const groups = [...Map.groupBy(listed, period)].flatMap(([name, all]) => [h("h2", {}, name), h("ul", {}, all.map(row))]);
  $("past").replaceChildren(...(listed.length ? groups : [h("p", {}, "Your conversations will appear here.")]));
  $("older").hidden = next === null;
  markCurrent();
  if (focused) [...$("past").querySelectorAll("a")].find((link) => link.hash === focused)?.focus();
}

function row({ id, title, pending }) {
  title ||= "Image";
  const waiting = pending.length > 0 && h("span.dot", { role: "img", ariaLabel: "Waits for approval" });
  const link = h("a.item", { href: linkTo(id), title }, h("bdi", {}, title), waiting);
  const bin = h("button.plain", { ariaLabel: `Delete ${title}`, onclick: () => confirmDeleting(id, title) }, icon("bin"));
  return h("li", {}, link, bin);
}

function confirmDeleting(id, title) {
  const dialog = $("confirm");
  $("doomed").replaceChildren("“", h("bdi", {}, title), "” and its approvals cannot be brought back.");
  dialog.returnValue = "";
  dialog.onclose = () => dialog.returnValue && erase(id).catch((error) => notify(error.message));
  dialog.showModal();
}

async function erase(id) {
  await remove(conversationPath(id));
  listed = listed.filter((each) => each.id !== id);
  next &&= next - 1;
  draw();
  announce("Deleted.");
  $("new").focus();
  if (location.hash === linkTo(id)) location.replace("#");
}

function setDrawer(open) {
  if (open === $("app").classList.contains("drawer")) return;
  $("app").classList.toggle("drawer", open);
  $("menu").ariaExpanded = open;
  document.querySelector("main").inert = open;
  $(open ? "new" : "menu").focus();
}

$("older").onclick = () => refreshList(next).catch((error) => notify(error.message));
$("menu").onclick = () => setDrawer(true);
$("shade").onclick = () => setDrawer(false);
$("sidebar").addEventListener("click", (event) => event.target.closest("a") && setDrawer(false));
$("sidebar").addEventListener("keydown", (event) => event.key === "Escape" && setDrawer(false));
matchMedia("(max-width: 760px)").onchange = () => setDrawer(false);
