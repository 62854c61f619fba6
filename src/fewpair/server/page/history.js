// Undo and redo for one text field. The browser's own history is shared by all fields of a page,
// so it would run on into another field, and it forgets all when a script sets the text.

import { withControl } from "./dom.js";

const PAUSE_MS = 1000; // Typing is undone a word, or a stretch without a pause, at a time.

export class History {
  #past = [];
  #future = [];
  #typedAt = -Infinity;

  /** `read` gives the state to keep beside the text, and `restored` is called with it after each step. */
  constructor(field, restored, read = () => undefined) {
    Object.assign(this, { field, restored, read });
    field.addEventListener("beforeinput", (event) => this.#beforeInput(event));
    field.addEventListener("keydown", (event) => {
      if (withControl(event, "z") && this.#past.length) this.#move(this.#past, this.#future);
      else if (withControl(event, "y") || withControl(event, "z", true)) this.#move(this.#future, this.#past);
      else return;
      event.preventDefault();
    });
  }

  clear() {
    this.#past = [];
    this.#future = [];
    this.#typedAt = -Infinity;
  }

  /** To be called before a script changes the text. */
  remember() {
    this.#past.push(this.#present());
    this.#future = [];
    this.#typedAt = -Infinity;
  }

  #beforeInput(event) {
    if (event.inputType.startsWith("history")) {
      event.preventDefault();
      if (event.inputType === "historyUndo") this.#move(this.#past, this.#future);
      else this.#move(this.#future, this.#past);
      return;
    }
    const isTyping = /^(insertText|insertCompositionText|deleteContent)/.test(event.inputType);
    const replacesText = this.field.selectionStart !== this.field.selectionEnd && !event.isComposing;
    if (!isTyping || replacesText || event.data === " " || event.timeStamp - this.#typedAt > PAUSE_MS) this.remember();
    if (isTyping) this.#typedAt = event.timeStamp;
  }

  #present() {
    const { value, selectionStart, selectionEnd } = this.field;
    return { value, selectionStart, selectionEnd, state: this.read() };
  }

  #move(from, to) {
    if (!from.length) return;
    to.push(this.#present());
    const { value, selectionStart, selectionEnd, state } = from.pop();
    this.field.value = value;
    this.field.setSelectionRange(selectionStart, selectionEnd);
    this.#typedAt = -Infinity;
    this.restored(state);
  }
}
