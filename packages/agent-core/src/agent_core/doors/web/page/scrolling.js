// Follows a growing reply, until the reader scrolls up.
import { $ } from "./dom.js";

const scroller = $("scroller");
let following = false;
let top = 0;

export function follow(yes = true) {
  following = yes;
  scroller.scrollTop = yes ? scroller.scrollHeight : 0;
  top = scroller.scrollTop;
  $("latest").hidden = true;
}

scroller.onscroll = () => {
  if (!$("view").querySelector(":scope > .thread")) return;
  const atEnd = scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < 24;
  following = atEnd || (following && scroller.scrollTop >= top);
  top = scroller.scrollTop;
  $("latest").hidden = following;
};
// What someone unfolds should stay where they are looking.
$("view").onclick = (event) => event.target.closest("summary") && (following = false);
$("latest").onclick = () => follow();

const observer = new ResizeObserver(() => following && follow());
observer.observe($("view"));
observer.observe(scroller);
