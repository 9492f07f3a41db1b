// The message box.
import { assistant } from "./assistant.js";
import { attached, setAttached } from "./attachments.js";
import { $, notify } from "./dom.js";
import { choice } from "./picker.js";

const DRAFT = "agent-core.draft";
const box = $("message");
const isTouch = matchMedia("(pointer: coarse)");
let running = null;

function changed() {
  sessionStorage.setItem(DRAFT, box.value.slice(0, assistant.limits.text * 2));
  box.style.height = "auto";
  box.style.height = `${box.scrollHeight}px`;
}

function fill({ text = "", attachments = [] }) {
  box.value = text;
  setAttached(attachments);
  changed();
}

export function suggest(text) {
  fill({ text, attachments: attached });
  box.focus();
}

/** Put a message that failed back, unless something else has been typed since. */
export const restore = (message) => !box.value && !attached.length && fill(message);
export const withdraw = ({ text }) => box.value === text && fill({});

/** On a phone, focus would bring up the keyboard. */
export const focusBox = () => isTouch.matches || box.focus();

export function showRunning(now) {
  const hadFocus = $("composer").contains(document.activeElement) || document.activeElement === document.body;
  running = now;
  $("stop").hidden = !running?.stop;
  $("send").hidden = !$("stop").hidden;
  $("send").disabled = Boolean(running);
  if (hadFocus && getSelection().isCollapsed) focusBox();
}

export function onSend(send) {
  $("composer").onsubmit = (event) => {
    event.preventDefault();
    const text = box.value.toWellFormed();
    const [length, longest] = [[...text].length, assistant.limits.text];
    if (running || !(text.trim() || attached.length)) return;
    if (length > longest) {
      return notify(`This has ${length.toLocaleString()} characters. A message can have ${longest.toLocaleString()}.`);
    }
    const message = { text, attachments: attached, ...choice() };
    fill({});
    notify();
    send(message);
  };
  fill({ text: sessionStorage.getItem(DRAFT) ?? "" });
}

box.oninput = changed;
box.onkeydown = (event) => {
  // Safari ends a composition before its Enter arrives, and tells of it only by this code.
  if (event.isComposing || event.keyCode === 229) return;
  if (event.key === "Escape") running?.stop?.();
  if (event.key !== "Enter" || event.shiftKey || (isTouch.matches && !event.ctrlKey && !event.metaKey)) return;
  event.preventDefault();
  $("composer").requestSubmit();
};
$("stop").onclick = () => running?.stop?.();
$("skip").onclick = () => box.focus();
