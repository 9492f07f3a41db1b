// Talks to the server, and asks for a key when it wants one.
import { $ } from "./dom.js";

// In a header and not a cookie, so that no other site can make the browser send it.
const KEY = "agent-core.key";
let signingIn = null;

const failure = ({ code, message }) => Object.assign(new Error(message), { code });
const offline = () => failure({ code: "offline", message: "The connection to the server was lost." });

/** Keeps the digits of a whole number that a float would round: it may be an account's. */
const parse = (text) =>
  JSON.parse(text, (_, value, context) =>
    typeof value === "number" && /^-?\d{16,}$/.test(context?.source) ? BigInt(context.source) : value,
  );

async function request(path, options = {}) {
  const key = sessionStorage.getItem(KEY);
  const headers = { "content-type": "application/json", ...(key && { authorization: `Bearer ${key}` }) };
  const response = await fetch(`api/${path}`, { ...options, headers }).catch(() => Promise.reject(offline()));
  if (response.ok) return response;
  const { error } = await response.json().catch(() => ({}));
  if (response.status !== 401) throw failure(error ?? { message: `The server answered ${response.status}.` });
  await (signingIn ??= askForKey(key ? "That key is not valid." : "").finally(() => (signingIn = null)));
  // The new key may be another person's, who must neither see this page's contents nor send what was asked.
  if (path !== "assistant" && (await get("assistant")).user !== $("user").textContent) await signAs(sessionStorage.getItem(KEY));
  return request(path, options);
}

function askForKey(problem) {
  const dialog = $("sign-in");
  sessionStorage.removeItem(KEY);
  $("refused").textContent = problem;
  dialog.onclose = () => signingIn && !sessionStorage.getItem(KEY) && !dialog.open && dialog.showModal();
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onsubmit = (event) => {
      event.preventDefault();
      const key = $("key").value.trim();
      if (!/^[ -~]+$/.test(key)) return ($("refused").textContent = "A key has only ASCII characters.");
      sessionStorage.setItem(KEY, key);
      $("key").value = "";
      dialog.close();
      resolve();
    };
  });
}

/** Start afresh with this key, or with none. Never returns. */
export function signAs(key) {
  sessionStorage.clear();
  if (key) sessionStorage.setItem(KEY, key);
  history.replaceState(null, "", location.pathname);
  location.reload();
  return new Promise(() => {});
}

export const get = async (path) => parse(await (await request(path)).text());
export const remove = (path) => request(path, { method: "DELETE" });
export const conversationPath = (id) => `conversations/${encodeURIComponent(id)}`;
export const newId = () => [...crypto.getRandomValues(new Uint32Array(3))].map((n) => n.toString(36)).join("");

/** Run a turn, hand over each event, and return `done`. An `error` event is thrown. */
export async function runTurn(turn, onEvent, signal) {
  const body = JSON.stringify({ ...turn, stream: true, html: true });
  const response = await request("turns", { method: "POST", body, signal });
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let last = null;
  for (let rest = ""; ; ) {
    const { done, value } = await reader.read().catch(() => ({ done: true }));
    if (done) break;
    const lines = value.split("\n");
    lines[0] = rest + lines[0];
    rest = lines.pop();
    for (const line of lines) if (line.startsWith("data:")) onEvent((last = parse(line.slice(5))));
  }
  if (last?.type === "done") return last;
  throw last?.type === "error" ? failure(last) : offline();
}
