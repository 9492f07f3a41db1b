// One turn on the page, built from its events or from the log.
import { avatar, nameOf } from "./assistant.js";
import { copyButton, h, icon } from "./dom.js";
import { Reply } from "./reply.js";
import { literally, showOutput, showValue } from "./values.js";

const WHY = {
  match: "best match for your message",
  stay: "carrying on",
  triage: "chosen after reading your message",
  handoff: "passed on by another specialist",
};

function picture({ uri, name, media_type }) {
  const inline = /^data:image\/(png|jpeg|gif|webp);base64,/.test(uri);
  return inline ? h("img", { src: uri, alt: name ?? "Attached image" }) : h("span.file", {}, name ?? media_type);
}

const pictures = (attachments) => (attachments?.length ? h("div.pictures", {}, attachments.map(picture)) : "");

function isJson(text) {
  try {
    return typeof JSON.parse(text) === "object";
  } catch {
    return false;
  }
}

export class TurnView {
  element = h("article.turn");
  #message;
  #speaker = null;
  #heading = null;
  #reply = null;
  #replies = [];
  #calls = [];

  constructor(message = {}) {
    this.#message = message;
  }

  static of({ entries, value, error }) {
    const view = new TurnView();
    for (const entry of entries) view.#recall(entry);
    view.#finish(value);
    if (error) view.element.append(h("p.aside", {}, error === "cancelled" ? "Stopped." : `This turn failed: ${error}.`));
    return view;
  }

  /** What a screen reader should hear once the turn has ended. */
  get summary() {
    const said = [...this.element.querySelectorAll(".prose, .output")].map((part) => part.innerText).join("\n");
    return said && `${nameOf(this.#speaker)} says: ${said}`;
  }

  ask({ text, attachments }) {
    const bubble = text && h("p", { dir: "auto" }, text);
    this.element.append(h("div.user", {}, h("h2.unseen", {}, "You"), pictures(attachments), bubble));
    this.#speaker = this.#heading = null;
  }

  show(event) {
    if (event.type === "html") return this.#reply.render(event);
    if (event.type === "text") return this.#replyBy(event.agent).write(event.delta);
    this.#reply = null;
    if (event.type === "route") this.#route(event);
    if (event.type === "tool_call") this.#call(event);
    if (event.type === "tool_result") this.#result(event);
    if (event.type === "done") this.#finish(event.value);
  }

  #route(event) {
    if (this.#message.mode !== "delegate") return this.#introduce(event.agent, this.#why(event));
    this.#introduce("triage");
    if (event.agent !== "triage") this.element.append(h("p.aside", {}, avatar(event.agent), `Asked ${nameOf(event.agent)}`));
  }

  #why({ agent, by }) {
    if (agent === "triage") return "";
    if (agent === this.#message.agent) return "chosen by you";
    return by === "handoff" && this.#speaker && this.#speaker !== "triage" ? `passed on by ${nameOf(this.#speaker)}` : WHY[by];
  }

  #recall(entry) {
    if (entry.type === "user") this.ask(entry);
    if (entry.type === "tool") this.#result(entry);
    if (entry.type === "reply") {
      const reply = this.#replyBy(entry.agent);
      reply.text = entry.text;
      reply.render({ settled: entry.html });
      reply.element.append(pictures(entry.attachments));
      this.#reply = null;
    }
  }

  #introduce(agent, why) {
    if (agent === this.#speaker) return;
    // Someone who only passed the message on needs no heading.
    if (this.#heading && this.#heading === this.element.lastChild) this.#heading.remove();
    this.#speaker = agent;
    this.#heading = h("h2.speaker", {}, avatar(agent), h("span", {}, nameOf(agent)), " ", why && h("span.why", {}, why));
    this.element.append(this.#heading);
  }

  #replyBy(agent) {
    if (!this.#reply) {
      this.#introduce(agent);
      this.#replies.push((this.#reply = new Reply()));
      this.element.append(this.#reply.element);
    }
    return this.#reply;
  }

  #call({ agent, tool, arguments: given = {} }) {
    if (this.#message.mode !== "delegate") this.#introduce(agent);
    const summary = h("summary", {}, icon("bolt"), h("code", {}, literally(tool)), icon("down"));
    const element = h("details.tool.running", {}, summary, h("h3", {}, "Arguments"), showValue(given));
    this.element.append(element);
    this.#calls.push({ agent, tool, element });
  }

  #result(event) {
    const find = () => this.#calls.findIndex((call) => call.agent === event.agent && call.tool === event.tool);
    if (find() < 0) this.#call(event);
    const [{ element }] = this.#calls.splice(find(), 1);
    element.classList.remove("running");
    element.append(h("h3", {}, "Result"), h("pre", {}, event.result));
  }

  #finish(value) {
    const last = this.#replies.at(-1);
    if (!last) return;
    if (value != null) {
      if (isJson(last.text)) last.element.remove();
      this.element.append(h("div.output", {}, showOutput(value)));
    }
    const read = () => this.#replies.map((reply) => reply.text.trim()).join("\n\n");
    this.element.append(copyButton(value == null ? "Copy reply" : "Copy as JSON", read));
  }
}
