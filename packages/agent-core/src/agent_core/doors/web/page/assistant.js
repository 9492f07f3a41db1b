// What the server says of itself. The modules that import this wait for it, and so for sign-in.
import { get } from "./api.js";
import { h, icon, spoken } from "./dom.js";

export const assistant = await get("assistant").catch((error) => {
  const again = h("button.button", { onclick: () => location.reload() }, "Try again");
  document.body.append(h("div.welcome", { role: "alert" }, h("p", {}, error.message), again));
  throw error;
});

export const nameOf = (agent) => (agent === "triage" ? assistant.name : spoken(agent));

// Steps of the golden angle keep neighbours' colours apart.
const hues = new Map(assistant.specialists.map(({ name }, n) => [name, (20 + n * 137.5) % 360]));

export function avatar(agent) {
  if (agent === "triage") return h("span.avatar.logo", { ariaHidden: "true" }, icon("spark"));
  const element = h("span.avatar", { ariaHidden: "true" }, agent.charAt(0).toUpperCase());
  element.style.setProperty("--hue", hues.get(agent) ?? 0);
  return element;
}
