// Changes that the server has not acknowledged. The browser's storage has a copy, so they outlive the tab.

import { debounced } from "../dom.js";
import { insist, notify, showSaved, token } from "./shell.js";

const TYPING_PAUSE_MS = 500;
const PREFIX = `fewpair:${token}:`;

export class Outbox {
  /** For each position: its `source`, the `version` that was seen, the `action` and the `text`. */
  changes = new Map();
  #sending = Promise.resolve();
  #sendSoon = debounced(TYPING_PAUSE_MS, () => this.send());

  /** `saved` is called with a change and its new version, and `refused` with a change that is in conflict. */
  constructor({ saved, refused }) {
    Object.assign(this, { saved, refused });
    for (const [key, value] of Object.entries(localStorage)) {
      if (key.startsWith(PREFIX)) this.changes.set(JSON.parse(value).position, JSON.parse(value));
    }
    addEventListener("beforeunload", (event) => this.changes.size && event.preventDefault());
  }

  put(change) {
    // Typing on does not settle a conflict.
    this.#keep({ theirs: this.changes.get(change.position)?.theirs, ...change });
    if (change.action === "edit") this.#sendSoon();
    else this.send();
  }

  drop(position) {
    this.changes.delete(position);
    localStorage.removeItem(PREFIX + position);
    showSaved(!this.changes.size);
  }

  /** Sends one change at a time, and resolves when only refused ones are left. */
  send() {
    const sendAll = async () => {
      for (let next; (next = [...this.changes.values()].find((each) => !each.theirs && !each.error));) {
        await this.#deliver(next);
      }
      showSaved(!this.changes.size);
    };
    return (this.#sending = this.#sending.then(sendAll, sendAll));
  }

  #keep(change) {
    this.changes.set(change.position, change);
    showSaved(false);
    const { theirs, error, ...stored } = change;
    localStorage.setItem(PREFIX + change.position, JSON.stringify(stored));
  }

  async #deliver(change) {
    const { position } = change;
    try {
      const { version } = await insist("change", change);
      const latest = this.changes.get(position);
      if (latest === change) this.drop(position);
      else if (latest) this.#keep({ ...latest, version });
      this.saved(change, version);
    } catch (error) {
      if (error.status === 409) {
        const [theirs] = (await insist("drafts", { positions: [position] })).segments;
        this.#keep({ ...this.changes.get(position), theirs });
      } else if (error.status !== 410 && change.action === "confirm") {
        // The text cannot be confirmed as it is, but it can be kept.
        if (this.changes.get(position) === change) this.#keep({ ...change, action: "edit" });
        notify(`Segment ${position + 1} is not confirmed. ${error.message}`);
      } else {
        this.#keep({ ...this.changes.get(position), error });
        const forget = error.status === 410 ? () => this.drop(position) : undefined;
        notify(`Segment ${position + 1} is not saved. ${error.message} Your text was: ${change.text}`, forget);
      }
      this.refused(change);
    }
  }
}
