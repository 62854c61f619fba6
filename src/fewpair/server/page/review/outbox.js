// Changes that the server has not acknowledged. The browser's storage has a copy, so they outlive the tab.

import { debounced } from "../dom.js";
import { decided, insist, notify, Refusal, showSaved, token } from "./shell.js";

const TYPING_PAUSE_MS = 500;
const ADOPTION_MS = 2000;
const PREFIX = `fewpair:${token}:`;
// Each tab stores under a name of its own, and holds a lock of that name for as long as it lives.
const OWN = `${PREFIX}${crypto.randomUUID()}:`;
navigator.locks.request(OWN, () => new Promise((release) => addEventListener("pagehide", release)));
addEventListener("pageshow", (event) => event.persisted && location.reload());

const slotOf = (id) => OWN + JSON.stringify(id);

export class Outbox {
  /** By slot in the storage. Each has a segment's `id`, the `version` that was seen, an `action` and a `text`. */
  #changes = new Map();
  #sending = Promise.resolve();
  #sendSoon = debounced(TYPING_PAUSE_MS, () => this.send());

  /** `answered` is called with each change and the segment as the server has it, or else with the refusal. */
  constructor(answered) {
    this.answered = answered;
    addEventListener("beforeunload", (event) => this.#changes.size && event.preventDefault());
    addEventListener("blur", () => this.send());
    setInterval(() => this.#changes.size || this.sendAll(), ADOPTION_MS);
  }

  get(id) {
    return this.#changes.get(slotOf(id));
  }

  put(change) {
    this.#keep(slotOf(change.id), change);
    return change.action === "edit" ? this.#sendSoon() : this.send();
  }

  /** Sends one change at a time, and resolves when only those are left that the server will not take. */
  send() {
    const sendAll = async () => {
      for (let next; (next = [...this.#changes].find(([, change]) => !change.error));) await this.#deliver(...next);
      showSaved(!this.#changes.size);
    };
    return (this.#sending = this.#sending.then(sendAll, sendAll));
  }

  /** Also sends what closed tabs have left behind. */
  async sendAll() {
    const living = (await navigator.locks.query()).held.map((lock) => lock.name);
    for (const [slot, value] of Object.entries(localStorage)) {
      const isLeft = slot.startsWith(PREFIX) && ![OWN, ...living].some((name) => slot.startsWith(name));
      if (isLeft && !this.#changes.has(slot)) this.#changes.set(slot, JSON.parse(value));
    }
    await this.send();
  }

  /** For an export. */
  async requireSent() {
    await this.sendAll();
    if (this.#changes.size) throw new Refusal("Some of your text is not saved. The notice at the top has it.");
  }

  #keep(slot, change) {
    this.#changes.set(slot, change);
    showSaved(false);
    localStorage.setItem(slot, JSON.stringify({ ...change, error: undefined }));
  }

  #drop(slot) {
    this.#changes.delete(slot);
    localStorage.removeItem(slot);
    showSaved(!this.#changes.size);
  }

  async #deliver(slot, change) {
    const isLatest = () => this.#changes.get(slot) === change;
    try {
      const { version, segment } = await insist("change", change);
      if (isLatest()) this.#drop(slot);
      else this.#keep(slot, { ...this.#changes.get(slot), version });
      if (change.isDecision && version !== change.version && segment.status !== "edited") decided(version);
      this.answered(change, segment);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      if (!isLatest()) return; // What was typed since takes its place.
      if (change.action === "discard" || change.untouched) {
        this.#drop(slot); // It holds no text of the user's.
      } else if (error.status !== 410 && change.action === "confirm") {
        this.#keep(slot, { ...change, action: "edit", isDecision: false }); // It can still be kept.
      } else {
        this.#keep(slot, { ...change, error });
        return notify(`Not saved. ${error.message} Your text was: ${change.text}`, () => this.#drop(slot));
      }
      this.answered(change, undefined, error);
    }
  }
}
