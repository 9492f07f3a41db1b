// A request for approval: every argument in full, and then the buttons.
import { assistant, nameOf } from "./assistant.js";
import { h, icon, spoken } from "./dom.js";
import { literally, showValue } from "./values.js";

const OUTCOMES = {
  running: "and running",
  failed: "but it failed",
  unknown: "but interrupted. Check whether it took effect",
};

const when = (seconds) => new Date(seconds * 1000).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });

export const isOpen = ({ status, outcome }) => status === "pending" || outcome === "running";

export function stateOf({ status, outcome, approvers, can_approve, decided_by, requested_by }) {
  if (status === "pending") return can_approve ? "Needs your approval" : `Waiting for ${approvers.join(" or ")}`;
  if (approvers && decided_by === requested_by) return "Withdrawn";
  const by = decided_by ? ` by ${decided_by === assistant.user ? "you" : decided_by}` : "";
  return spoken(status) + by + (outcome in OUTCOMES ? `, ${OUTCOMES[outcome]}` : "");
}

/** `decide(approval, yes)` returns a promise, and the buttons are off until it ends. */
export function approvalCard(approval, decide) {
  const { agent, tool, status, outcome, requested_by } = approval;
  const title = [icon("shield"), h("span.state", {}, stateOf(approval)), " ", h("code", {}, literally(tool))];
  const asker = requested_by === assistant.user ? "" : [" for ", h("b", {}, literally(requested_by))];
  const request = h("p", {}, `${nameOf(agent)} asks to run this`, asker, ":");
  const given = showValue(approval.arguments);
  if (status !== "pending") {
    const summary = h("summary", {}, title, icon("down"));
    return h(`details.tool.decided.${outcome ?? status}`, { open: outcome === "unknown" }, summary, given);
  }
  const actions = h("fieldset.actions");
  function button(label, yes) {
    async function onclick() {
      actions.disabled = true;
      await decide(approval, yes);
      actions.disabled = false;
    }
    return h(yes ? "button.button.primary" : "button.button", { onclick }, label);
  }
  actions.append(...(approval.can_approve ? [button("Approve", true), button("Reject", false)] : [button("Withdraw", false)]));
  actions.append(h("small", {}, `Expires ${when(approval.expires_at)}`));
  const label = { ariaLabel: `${stateOf(approval)}: ${tool}`, tabIndex: -1 };
  return h("section.approval", label, h("h3", {}, title), request, given, actions);
}
