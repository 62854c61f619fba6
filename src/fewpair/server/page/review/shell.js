// What both kinds of review share: requests, the state of the connection, progress, notices, undo and export.

import { $, element, keyOf, withControl } from "../dom.js";

const TIMEOUT_MS = 20_000;
const HEARTBEAT_MS = 3000;
const OFFLINE = "The server does not answer. What you type is kept here, and is saved when it is back.";

export const token = new URLSearchParams(location.search).get("token");
const headers = { Authorization: `Bearer ${token}`, "Content-Type": "application/json" };
const noticesShown = new Set();
let lastDecision = 0;

class NoAnswer extends Error {}

class Refusal extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

async function request(path, body, signal) {
  const options = body ? { method: "POST", body: JSON.stringify(body) } : {};
  const reply = await fetch(`api/${path}`, { ...options, headers, signal, cache: "no-store" });
  if (!reply.ok) throw new Refusal((await reply.json()).error, reply.status);
  return reply;
}

export async function ask(path, body) {
  try {
    const answer = await (await request(path, body, AbortSignal.timeout(TIMEOUT_MS))).json();
    showConnection(true);
    if (answer.progress) showProgress(answer.progress);
    return answer;
  } catch (error) {
    showConnection(error instanceof Refusal);
    throw error instanceof Refusal ? error : new NoAnswer(error.message);
  }
}

/** Asks again until the server answers. */
export async function insist(path, body) {
  for (;;) {
    try {
      return await ask(path, body);
    } catch (error) {
      if (error instanceof Refusal) throw error;
      await new Promise((resolve) => setTimeout(resolve, 1000));
    }
  }
}

function showConnection(isUp) {
  if ($("offline").hidden === isUp) return;
  $("offline").textContent = isUp ? "" : OFFLINE;
  $("offline").hidden = isUp;
}

function showProgress({ total, confirmed, last_decision, notices }) {
  Object.assign($("progress"), { max: total, value: confirmed });
  $("count").textContent = `${confirmed.toLocaleString("en")} of ${total.toLocaleString("en")} confirmed`;
  lastDecision = last_decision;
  $("undo").disabled = !lastDecision;
  for (const text of notices.filter((each) => !noticesShown.has(each))) {
    noticesShown.add(text);
    notify(text);
  }
}

export function notify(text, onDismiss) {
  if ([...$("notices").children].some((each) => each.firstChild.textContent === text)) return;
  const dismiss = element("button", {}, "Dismiss");
  const notice = element("p", { className: "warning" }, element("span", {}, text), dismiss);
  dismiss.onclick = () => {
    notice.remove();
    onDismiss?.();
  };
  $("notices").append(notice);
}

/** Says something to screen readers alone. */
export function announce(text) {
  $("announcement").textContent = text;
}

export function showSaved(isSaved) {
  $("saved").textContent = isSaved ? "All saved" : "Not saved yet";
}

export { keyOf, withControl };

async function download(what, settled) {
  $("exporting").textContent = "Preparing…";
  try {
    await settled();
    const reply = await request(`export/${what}`);
    const name = decodeURIComponent(reply.headers.get("Content-Disposition").split("''")[1]);
    element("a", { href: URL.createObjectURL(await reply.blob()), download: name }).click();
    $("exporting").textContent = `Downloaded ${name}.`;
  } catch (error) {
    $("exporting").textContent = error instanceof Refusal ? error.message : "The server does not answer.";
  }
}

/** `settled` waits until all changes are saved, and `undone` shows the position that an undo went back to. */
export async function start({ settled, undone }) {
  addEventListener("unhandledrejection", (event) => {
    if (event.reason instanceof Refusal) notify(event.reason.message);
    // A request without an answer has its banner already.
    if (event.reason instanceof Refusal || event.reason instanceof NoAnswer) event.preventDefault();
  });
  $("undo").onclick = async () => {
    await settled();
    const { position } = await ask("undo", { version: lastDecision });
    announce("The last decision is undone.");
    await undone(position);
  };
  $("open-export").onclick = () => $("export").showModal();
  $("open-keys").onclick = () => $("keys").showModal();
  for (const button of document.querySelectorAll("[data-export]")) {
    button.onclick = () => download(button.dataset.export, settled);
  }
  addEventListener("keydown", (event) => {
    if (event.key !== "F1" && !withControl(event, "s")) return;
    event.preventDefault();
    if (!document.querySelector("dialog[open]")) $(event.key === "F1" ? "keys" : "export").showModal();
  });
  const state = await insist("state");
  $("file").textContent = state.file;
  document.title = `${state.file} · fewpair review`;
  setInterval(() => ask("state"), HEARTBEAT_MS);
  return state;
}
