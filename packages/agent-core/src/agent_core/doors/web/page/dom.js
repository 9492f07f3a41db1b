// Builds elements. Every string given here becomes text, never markup.

export const $ = (id) => document.getElementById(id);

/** h("button.plain", { onclick, ariaLabel: "Copy" }, child, "text") */
export function h(selector, properties, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = Object.assign(document.createElement(tag), properties);
  if (classes.length) element.classList.add(...classes);
  for (const child of children.flat()) if (child) element.append(child);
  return element;
}

export function icon(name) {
  const make = (tag) => document.createElementNS("http://www.w3.org/2000/svg", tag);
  const svg = make("svg");
  svg.classList.add("icon", name);
  svg.appendChild(make("use")).setAttribute("href", `#i-${name}`);
  return svg;
}

/** "data-analyst" and "open_ticket" as people write them. */
export const spoken = (name) => name.replace(/[-_]+/g, " ").replace(/^./, (first) => first.toUpperCase());

/** Tell a screen reader. */
export function announce(text) {
  const log = $("announcer");
  log.append(h("p", {}, text));
  if (log.children.length > 5) log.firstChild.remove();
}

/** Show a problem above the message box; with no text, take it away. */
export function notify(text = "") {
  $("notice").textContent = text;
}

export function copyButton(label, read) {
  const caption = h("span", {}, "Copy");
  async function onclick() {
    try {
      await navigator.clipboard.writeText(read());
      caption.textContent = "Copied";
    } catch {
      caption.textContent = "The browser does not allow copying";
    }
    announce(caption.textContent);
    setTimeout(() => (caption.textContent = "Copy"), 2000);
  }
  return h("button.plain.copy", { onclick, ariaLabel: label }, icon("copy"), caption);
}
