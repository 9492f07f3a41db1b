// Follows a growing reply, until the reader scrolls up.
import { $ } from "./dom.js";

const scroller = $("scroller");
const room = () => scroller.scrollHeight - scroller.clientHeight;
let following = false;
let last = { top: 0, room: 0 };

export function follow(yes = true) {
  following = yes;
  scroller.scrollTop = yes ? room() : 0;
  last = { top: scroller.scrollTop, room: room() };
  $("latest").hidden = true;
}

function leave() {
  if (room() > 0) following = false;
}

scroller.addEventListener("scroll", () => {
  if (!$("view").querySelector(":scope > .thread")) return;
  const now = { top: scroller.scrollTop, room: room() };
  // The page also scrolls up by itself, when something above gets shorter.
  if (now.top < last.top && now.room === last.room) following = false;
  else if (now.room - now.top < 24) following = true;
  last = now;
  $("latest").hidden = following;
});
scroller.addEventListener("wheel", (event) => event.deltaY < 0 && leave(), { passive: true });
scroller.addEventListener("touchmove", leave, { passive: true });
// What someone unfolds should stay where they are looking.
scroller.addEventListener("click", (event) => event.target.closest("summary") && leave());
$("latest").onclick = () => follow();

const observer = new ResizeObserver(() => following && follow());
observer.observe($("view"));
observer.observe(scroller);
