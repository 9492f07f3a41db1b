// Everything that waits for the caller's decision, or that the caller waits for.
import { get, runTurn } from "./api.js";
import { approvalCard, stateOf } from "./approval.js";
import { $, announce, h, icon } from "./dom.js";
import { linkTo } from "./sidebar.js";

const empty = h("div.welcome", {}, icon("shield"), h("h2", {}, "Nothing is waiting"), h("p", {}, "Requests for approval appear here."));
export const inbox = h("div.inbox", {}, empty);
const rows = new Map();

/** Fetch the open approvals and return them. Rows stay in place, so that no button moves under the pointer. */
export async function refreshInbox() {
  const { approvals } = await get("approvals");
  const mine = approvals.filter((approval) => approval.status === "pending" && approval.can_approve).length;
  Object.assign($("count"), { hidden: !mine, textContent: mine });
  $("menu").classList.toggle("flagged", mine > 0);
  for (const [id, row] of rows) {
    if (approvals.some((approval) => approval.id === id)) continue;
    if (inbox.isConnected) row.querySelector(".actions:enabled")?.replaceWith(h("p.aside", {}, "No longer waiting."));
    else {
      row.remove();
      rows.delete(id);
    }
  }
  for (const approval of approvals) if (!inbox.isConnected || !rows.has(approval.id)) show(approval);
  empty.hidden = rows.size > 0;
  return approvals;
}

function show(approval, problem) {
  if (!rows.has(approval.id)) rows.set(approval.id, inbox.appendChild(h("div", { tabIndex: -1 })));
  const source = approval.conversation ? h("a", { href: linkTo(approval.conversation) }, "Open the conversation") : "";
  rows.get(approval.id).replaceChildren(approvalCard(approval, decide), problem ? h("p.problem", {}, problem) : "", source);
}

async function decide(approval, yes) {
  let problem;
  await runTurn({ decisions: { [approval.id]: yes } }, () => {}).catch((error) => (problem = error.message));
  const now = await get(`approvals/${approval.id}`).catch(() => approval);
  show(now, problem);
  rows.get(approval.id).focus();
  announce(problem ?? stateOf(now));
  await refreshInbox().catch(() => {});
}
