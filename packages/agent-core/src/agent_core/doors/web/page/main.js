// Shows what the address names: a new conversation, `#c=ID`, or `#approvals`.
import { signAs } from "./api.js";
import { assistant } from "./assistant.js";
import * as composer from "./composer.js";
import { Conversation } from "./conversation.js";
import { $, h, notify } from "./dom.js";
import { inbox, refreshInbox } from "./inbox.js";
import { follow } from "./scrolling.js";
import { linkTo, markCurrent, refreshList } from "./sidebar.js";
import { welcome } from "./welcome.js";

const POLL_SECONDS = 15;
const running = new Map();
let current = null;

function show(element, title) {
  if (element !== $("view").firstChild) $("view").replaceChildren(element);
  $("title").textContent = title;
  document.title = title ? `${title} · ${assistant.name}` : assistant.name;
  $("dock").hidden = element === inbox;
  composer.showRunning(current?.running);
  markCurrent();
}

function watched(conversation) {
  conversation.addEventListener("failed", ({ detail }) => conversation === current && composer.restore(detail));
  conversation.addEventListener("resent", ({ detail }) => composer.withdraw(detail));
  conversation.addEventListener("change", () => {
    if (conversation.running) running.set(conversation.id, conversation);
    else running.delete(conversation.id);
    if (conversation === current) {
      const address = linkTo(conversation.id);
      if (location.hash !== address) history.pushState(null, "", address);
      show(conversation.element, conversation.title);
      if (conversation.running) follow();
    }
    if (!conversation.running) refresh();
  });
  return conversation;
}

function startNew() {
  current = watched(new Conversation());
  show(welcome(composer.suggest), "");
  follow(false);
  composer.focusBox();
}

async function open(id) {
  const conversation = (current = running.get(id) ?? watched(new Conversation(id)));
  try {
    if (!conversation.running) {
      show(h("p.aside", {}, "Loading…"), "");
      composer.showRunning({});
      await conversation.load();
    }
    if (conversation !== current) return;
    show(conversation.element, conversation.title);
    follow();
  } catch (error) {
    if (conversation !== current) return;
    if (error.code === "not_found") history.replaceState(null, "", "#");
    startNew();
    notify(error.code === "not_found" ? "That conversation was deleted, was never saved, or is not yours." : error.message);
  }
}

async function navigate() {
  const address = new URLSearchParams(location.hash.slice(1));
  notify();
  if (address.get("c")) return open(address.get("c"));
  if (!address.has("approvals")) return startNew();
  current = null;
  await refreshInbox().catch(() => {});
  if (current) return;
  show(inbox, "Approvals");
  follow(false);
}

const refreshApprovals = () => refreshInbox().then((open) => current?.update(open));

function refresh() {
  Promise.all([refreshList(), refreshApprovals()]).catch((error) => error.code === "offline" || notify(error.message));
}

$("user").textContent = assistant.user;
$("account").hidden = !assistant.signed_in;
$("sign-out").onclick = () => signAs(null);
$("app").hidden = false;
composer.onSend((message) => current.send(message));
addEventListener("hashchange", navigate);
addEventListener("beforeunload", (event) => running.size && event.preventDefault());
document.addEventListener("visibilitychange", () => document.hidden || refresh());
setInterval(() => document.hidden || refreshApprovals().catch(() => {}), POLL_SECONDS * 1000);
navigate();
refresh();
