// The rest of a translation, offered under the editor while the user types at its end.
// It starts with the whole word that is being typed, since half a word cannot be drawn in scripts whose letters join.

import { debounced, element } from "../dom.js";
import { announce, ask } from "./shell.js";
import { tokensOf } from "./words.js";

export class Completion {
  /** The typed text and its rest, or nothing. */
  #offered = "";
  #asking;
  #askSoon = debounced(120, () => (this.#asking = this.#ask()));

  constructor(row) {
    Object.assign(this, { row, editor: row.editor });
    this.node = element("p", { className: "completion", title: "Take it up to this word" });
    this.node.onmousedown = (event) => event.preventDefault(); // The editor keeps the focus, and a phone its keyboard.
    this.node.onclick = ({ target }) => this.#take(target.end ?? this.#offered.length);
  }

  get isWanted() {
    const { editor } = this;
    return document.activeElement === editor && editor.selectionStart === editor.value.length && !this.row.isConfirmed;
  }

  /** A translation that is still being typed lacks words, which is no news. */
  async isUnfinished() {
    await this.#asking;
    return /[\p{L}\p{N}]/u.test(this.#offered.slice(this.editor.value.length));
  }

  /** While the user types what was offered, the rest of it stays. */
  follow() {
    const isFollowing = this.#offered.startsWith(this.editor.value) && this.editor.value.startsWith(this.typed);
    this.#show(isFollowing ? this.#offered : "");
    if (!this.#offered) this.#askSoon();
  }

  hide() {
    this.#show("");
  }

  /** Acts on a key, and says whether it did. */
  takes({ key, shiftKey }) {
    if (!this.#offered || shiftKey) return false;
    if (key === "Tab") this.#take([...this.node.children].find((each) => each.textContent.trim())?.end);
    else if (key === "End") this.#take();
    else if (key === "Escape") this.hide();
    else return false;
    return true;
  }

  async draftFromCaret() {
    const { value, selectionStart } = this.editor;
    const rest = await this.#restOf(value.slice(0, selectionStart));
    if (value !== this.editor.value || !rest) return;
    this.row.type(rest, selectionStart, value.length);
    this.editor.setSelectionRange(selectionStart, selectionStart);
  }

  #take(end) {
    const { length } = this.editor.value;
    this.row.type(this.#offered.slice(length, end), length, length);
  }

  async #restOf(text) {
    return (await ask("complete", { position: this.row.position, text })).rest;
  }

  async #ask() {
    const text = this.editor.value;
    const rest = this.isWanted && (await this.#restOf(text));
    if (!rest || text !== this.editor.value || !this.isWanted) return;
    this.#show(text + rest);
    announce(`Completion: ${rest}`);
  }

  #show(offered) {
    this.typed = this.editor.value;
    const words = tokensOf(offered).filter(({ end }) => end > this.typed.length);
    this.#offered = words.length ? offered : "";
    this.node.replaceChildren(...words.map(({ text, end }) => element("span", { end }, text)));
  }
}
