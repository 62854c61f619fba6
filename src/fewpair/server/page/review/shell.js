// What both kinds of review share: requests, the state of the connection, progress, notices, undo and export.

import { $, element, withControl } from "../dom.js";

const TIMEOUT_MS = 20_000;
const HEARTBEAT_MS = 3000;

export const token = new URLSearchParams(location.search).get("token");
const headers = { Authorization: `Bearer ${token}`, "Content-Type": "application/json" };
const noticesShown = new Set();
/** The versions of this tab's own decisions. Undo never reaches those of another tab. */
const DECISIONS_KEY = `fewpair-decisions:${token}`;
const decisions = JSON.parse(sessionStorage.getItem(DECISIONS_KEY)) ?? [];

class NoAnswer extends Error {}

export class Refusal extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

async function request(path, body, signal) {
  const options = body ? { method: "POST", body: JSON.stringify(body) } : {};
  const reply = await fetch(`api/${path}`, { ...options, headers, signal, cache: "no-store" });
  if (reply.status === 503) throw new Error("The server is stopping.");
  if (!reply.ok) throw new Refusal((await reply.json()).error, reply.status);
  return reply;
}

export async function ask(path, body) {
  try {
    const answer = await (await request(path, body, AbortSignal.timeout(TIMEOUT_MS))).json();
    $("offline").hidden = true;
    if (answer.progress) showProgress(answer.progress);
    return answer;
  } catch (error) {
    $("offline").hidden = error instanceof Refusal;
    throw error instanceof Refusal ? error : new NoAnswer(error.message);
  }
}

export const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

/** Asks again until the server answers. */
export async function insist(path, body) {
  for (;;) {
    try {
      return await ask(path, body);
    } catch (error) {
      if (error instanceof Refusal) throw error;
      await pause(1000);
    }
  }
}

function showProgress({ total, confirmed, notices }) {
  Object.assign($("progress"), { max: total, value: confirmed });
  $("count").textContent = `${confirmed.toLocaleString("en")} of ${total.toLocaleString("en")} confirmed`;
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

/** Tells the server for how long a text has been in front of the user. */
export class Stopwatch {
  #started = performance.now();

  restart() {
    this.#started = performance.now();
  }

  /** Each reading restarts it, so a key that is pressed over and over never adds up to enough. */
  read() {
    const seconds = (performance.now() - this.#started) / 1000;
    this.restart();
    return seconds;
  }
}

function keepDecisions() {
  sessionStorage.setItem(DECISIONS_KEY, JSON.stringify(decisions));
  $("undo").disabled = !decisions.length;
}

export function decided(version) {
  decisions.push(version);
  keepDecisions();
}

async function undo({ settled, undone }) {
  await settled();
  if (!decisions.length) return;
  try {
    const { position } = await ask("undo", { version: decisions.at(-1) });
    decisions.pop();
    announce("Your last decision is undone.");
    await undone(position);
  } catch (error) {
    if (error instanceof Refusal) decisions.pop();
    throw error;
  } finally {
    keepDecisions();
  }
}

/** `settled` throws if any of the user's text has not reached the server, since the file would lack it. */
async function download(what, settled) {
  $("exporting").textContent = "Preparing…";
  try {
    await ask("state");
    await settled();
    const reply = await request(`export/${what}`);
    const name = decodeURIComponent(reply.headers.get("Content-Disposition").split("''")[1]);
    element("a", { href: URL.createObjectURL(await reply.blob()), download: name }).click();
    $("exporting").textContent = `Downloaded ${name}.`;
  } catch (error) {
    $("exporting").textContent = `Not exported. ${error instanceof Refusal ? error.message : "The server does not answer."}`;
  }
}

/** `settled` waits until all changes are saved, and `undone` shows the position that an undo went back to. */
export async function start(page) {
  addEventListener("unhandledrejection", (event) => {
    if (event.reason instanceof Refusal) notify(event.reason.message);
    // A request without an answer has its banner already.
    if (event.reason instanceof Refusal || event.reason instanceof NoAnswer) event.preventDefault();
  });
  let undoing;
  $("undo").onclick = () => (undoing ??= undo(page).finally(() => (undoing = undefined)));
  keepDecisions();
  const openExport = () => {
    $("exporting").textContent = "";
    $("export").showModal();
  };
  $("open-export").onclick = openExport;
  $("open-keys").onclick = () => $("keys").showModal();
  for (const button of document.querySelectorAll("[data-export]")) {
    button.onclick = () => download(button.dataset.export, page.settled);
  }
  addEventListener("keydown", (event) => {
    if (event.key !== "F1" && !withControl(event, "s")) return;
    event.preventDefault();
    if (!document.querySelector("dialog[open]")) $(event.key === "F1" ? "open-keys" : "open-export").click();
  });
  // The header stays on the screen, and must not cover what is scrolled to.
  const header = document.querySelector("header");
  new ResizeObserver(() => document.documentElement.style.setProperty("--header", `${header.offsetHeight}px`)).observe(header);

  const state = await insist("state");
  $("file").textContent = $("file").title = state.file;
  $("column").textContent = state.part && `${$("column").dataset.kind}: ${state.part}`;
  document.title = `${state.file} · fewpair review`;
  setInterval(async () => {
    if ((await ask("state")).fingerprint === state.fingerprint) return;
    await page.settled(); // The server has come back with a changed file, so positions mean something else.
    location.reload();
  }, HEARTBEAT_MS);
  return state;
}
