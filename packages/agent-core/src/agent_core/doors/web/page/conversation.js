// A conversation's turns and approvals. It goes on running while another is on the page.
import { conversationPath, get, newId, runTurn } from "./api.js";
import { approvalCard, isOpen, stateOf } from "./approval.js";
import { nameOf } from "./assistant.js";
import { announce, h } from "./dom.js";
import { TurnView } from "./turn.js";

const FINAL = ["already_decided", "approval_closed", "outcome_unknown", "input_too_long", "too_many_turns", "forbidden"];

/** Fires "change" when a turn starts or ends, and "failed" or "resent" with a message as `detail`. */
export class Conversation extends EventTarget {
  element = h("div.thread");
  title = "";
  stored = false;
  /** While a turn runs, `{ stop }`. A decision has no `stop`: its tool's outcome would be unknown. */
  running = null;
  #cards = new Map();
  #failed = null;

  constructor(id = newId()) {
    super();
    this.id = id;
  }

  async load() {
    const { title, turns, approvals } = await get(conversationPath(this.id));
    if (this.running) return;
    Object.assign(this, { title, stored: true });
    this.element.replaceChildren();
    this.#cards.clear();
    approvals.sort((a, b) => a.requested_at - b.requested_at);
    for (const turn of turns) {
      this.element.append(TurnView.of(turn).element);
      while (approvals[0]?.requested_at <= turn.at + 0.001) this.#showCard(approvals.shift());
    }
    for (const approval of approvals) this.#showCard(approval);
  }

  /** Catch up with the caller's open approvals, which others decide too. */
  async update(open) {
    if (this.running) return;
    const listed = new Map(open.map((approval) => [approval.id, approval]));
    for (const [id, { approval }] of this.#cards) {
      if (!isOpen(approval) || (listed.has(id) && stateOf(listed.get(id)) === stateOf(approval))) continue;
      const now = await get(`approvals/${id}`);
      this.#showCard(now);
      announce(`${stateOf(now)}: ${now.tool}`);
      if (now.decided_by) return this.load();
    }
    for (const approval of open) {
      if (approval.conversation !== this.id || this.#cards.has(approval.id)) continue;
      this.#showCard(approval);
      announce(`${stateOf(approval)}: ${approval.tool}`);
    }
  }

  send(message) {
    this.title ||= message.text.slice(0, 80);
    const same = this.#failed && JSON.stringify(this.#failed.message) === JSON.stringify(message);
    return same ? this.#retry() : this.#run(message, newId());
  }

  #showCard(approval) {
    const element = approvalCard(approval, ({ id }, yes) => this.#run({ decisions: { [id]: yes } }, newId()));
    const old = this.#cards.get(approval.id)?.element;
    if (old) old.replaceWith(element);
    else this.element.append(element);
    this.#cards.set(approval.id, { approval, element });
  }

  /** With the same request id, a turn that was stored after all is replayed and not run again. */
  #retry() {
    const { message, request, view } = this.#failed;
    view.element.remove();
    this.dispatchEvent(new CustomEvent("resent", { detail: message }));
    return this.#run(message, request);
  }

  async #run(message, request) {
    if (this.running) return announce("Wait for this answer to end.");
    const view = new TurnView(message);
    const stopper = new AbortController();
    this.#failed?.again.remove();
    this.#failed = null;
    if (!message.decisions) view.ask(message);
    view.element.ariaBusy = "true";
    this.element.append(view.element);
    this.#setRunning({ stop: message.decisions ? null : () => stopper.abort() });
    function onEvent(event) {
      if (event.type === "route") announce(`${nameOf(event.agent)} is answering.`);
      view.show(event);
    }
    try {
      await runTurn({ ...message, conversation: this.id, request_id: request }, onEvent, stopper.signal);
      this.stored = true;
      announce(view.summary);
    } catch (error) {
      this.#fail({ message, request, view }, stopper.signal.aborted ? null : error);
    }
    view.element.ariaBusy = null;
    await this.#refreshCards().catch(() => {});
    this.#setRunning(null);
  }

  async #refreshCards() {
    const open = [...this.#cards.values()].filter(({ approval }) => isOpen(approval) && !approval.approvers);
    const decided = [...this.#cards.values()].filter(({ element }) => element.querySelector(":disabled"));
    for (const { approval } of new Set([...open, ...decided])) this.#showCard(await get(`approvals/${approval.id}`));
  }

  #fail(failed, error) {
    const again = h("button.button", { onclick: () => this.#retry(), hidden: FINAL.includes(error?.code) }, "Try again");
    const words = error?.message ?? "Stopped.";
    failed.view.element.append(h(error ? "div.problem" : "div.aside", {}, h("p", {}, words), again));
    announce(words);
    this.#failed = { ...failed, again };
    if (error && !failed.message.decisions) this.dispatchEvent(new CustomEvent("failed", { detail: failed.message }));
  }

  #setRunning(running) {
    this.running = running;
    this.dispatchEvent(new Event("change"));
  }
}
