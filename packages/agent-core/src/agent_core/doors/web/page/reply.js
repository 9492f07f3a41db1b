// One reply's Markdown, as the server rendered it. No other module makes markup of a string.
import { copyButton, h } from "./dom.js";

const policy = globalThis.trustedTypes?.createPolicy("server-html", { createHTML: (html) => html });

function blocks(html) {
  const { content } = h("template", { innerHTML: policy?.createHTML(html) ?? html });
  for (const table of content.querySelectorAll("table")) {
    const frame = h("div.table");
    table.replaceWith(frame);
    frame.append(table);
  }
  for (const pre of content.querySelectorAll("pre")) {
    const language = h("span", {}, pre.firstChild.className.replace("language-", ""));
    const copy = copyButton("Copy code", () => pre.textContent.replace(/\n$/, ""));
    const frame = h("div.code", {}, h("div.bar", {}, language, copy));
    pre.replaceWith(frame);
    frame.append(pre);
  }
  for (const block of content.children) if (!block.matches(".code")) block.dir = "auto";
  return [...content.children];
}

export class Reply {
  element = h("div.prose");
  text = "";
  #open = [];

  /** Show text as it is, until its `html` comes. */
  write(delta) {
    this.text += delta;
    if (!this.#open.length) this.#open = [this.element.appendChild(h("p"))];
    let last = this.#open.at(-1);
    while (last.lastElementChild?.matches("ul, ol, li, p, pre, pre > code")) last = last.lastElementChild;
    // Half a row of a table reads worse than none.
    if (!last.matches(".table, hr")) last.append(delta);
  }

  render({ settled, open = "" }) {
    for (const block of this.#open) block.remove();
    this.#open = blocks(open);
    for (const block of [...blocks(settled), ...this.#open]) this.element.append(block);
  }
}
