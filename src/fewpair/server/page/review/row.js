// One segment: its source, an editor for its translation, and notes on both.
// The editor is a plain textarea. Behind it lies a copy of its text, which carries the marks and the completion.

import { debounced, directionOf, element, percent, textIn } from "../dom.js";
import { announce, ask, withControl } from "./shell.js";
import { link, mark, spansOf, tokenAt, tokensOf } from "./words.js";

const STATUS = { draft: "Draft", edited: "Edited", confirmed: "✓ Confirmed" };
const STATUS_AFTER = { edit: "edited", confirm: "confirmed", discard: "draft" };
const TARGET_MARKS = ["guessed", "copied", "transliterated"];

export class Row {
  completion = "";
  warnings = [];
  /** Counts the user's changes, so that an answer to an earlier question can be told apart. */
  revision = 0;
  hasTyped = false;
  #completeSoon = debounced(120, () => this.#complete());
  #checkSoon = debounced(700, () => this.#check());

  /** `page` has the `outbox`, the `languages`, and what to do when a row is entered or a word is chosen. */
  constructor(segment, page) {
    Object.assign(this, { segment, page, position: segment.position });
    const [sourceLanguage, targetLanguage] = page.languages.map((code) => code?.replaceAll("_", "-") ?? "");
    const id = (part) => `${part}-${this.position}`;
    this.source = textIn("p", segment.source, { className: "source", id: id("source"), lang: sourceLanguage });
    this.backdrop = element("div", { className: "backdrop", ariaHidden: true });
    this.editor = element("textarea", { rows: 1, spellcheck: false, ariaLabel: `Translation ${this.position + 1}` });
    this.editor.setAttribute("aria-describedby", `${id("source")} ${id("status")} ${id("notes")}`);
    this.status = element("p", { className: "status", id: id("status") });
    this.notes = element("div", { className: "notes", id: id("notes") });
    this.conflict = element("div", { className: "conflict", role: "alert" });
    this.discard = element("button", { onclick: () => this.#change("discard") }, "Back to the draft");
    const confirm = element("button", { className: "primary", onclick: () => this.confirm() }, "Confirm ");
    confirm.append(element("kbd", { ariaHidden: true }, "Enter"));
    this.target = element("div", { className: "target", lang: targetLanguage }, this.backdrop, this.editor);
    const details = element("div", { className: "details" }, this.notes, this.discard, confirm);
    const number = element("span", { className: "number" }, this.position + 1);
    this.node = element("li", { className: "row" });
    this.node.append(number, this.source, this.target, this.status, this.conflict, details);
    this.#listen();
    this.editor.value = this.pending && this.pending.action !== "discard" ? this.pending.text : segment.text;
    this.render();
  }

  get pending() {
    const change = this.page.outbox.changes.get(this.position);
    return change?.source === this.segment.source ? change : undefined;
  }

  get isConfirmed() {
    return this.pending ? this.pending.action === "confirm" : this.segment.status === "confirmed";
  }

  /** Takes what the server has, unless the user has changes of their own. */
  update(segment) {
    if (this.pending || segment.source !== this.segment.source) return;
    const isNew = segment.text !== this.editor.value;
    if (isNew) this.isRedrafted = this.segment.text === this.editor.value;
    this.segment = segment;
    if (isNew) {
      this.editor.value = segment.text;
      Object.assign(this, { completion: "", warnings: [], hasTyped: false });
    }
    this.render();
  }

  saved(change, version) {
    this.revision++;
    this.segment = { ...this.segment, version, status: STATUS_AFTER[change.action] };
    this.render();
    if (change.action === "confirm" && change.text !== this.segment.draft.text) this.#check();
  }

  enter() {
    this.isRedrafted = false;
    this.hasTyped = false;
    if (this.segment.status !== "draft") this.#check();
    this.render();
  }

  confirm() {
    if (!this.editor.value.trim()) return announce("The translation is empty.");
    this.#change("confirm");
    this.page.confirmed(this);
  }

  /** Types on the user's behalf. Only this way does the browser's own undo see it. */
  type(text, start = this.editor.selectionStart, end = this.editor.selectionEnd) {
    this.editor.focus();
    this.editor.setSelectionRange(start, end);
    document.execCommand(text ? "insertText" : "delete", false, text);
  }

  render() {
    const { source, draft, status } = this.segment;
    const text = this.editor.value;
    const isDraft = status === "draft" && !this.pending;
    this.sourceTokens = tokensOf(source);
    this.targetTokens = tokensOf(text);
    const [sourcePieces, targetPieces] = [0, 1].map((side) => draft.alignment.map((pair) => pair[side]));
    link(source, this.sourceTokens, sourcePieces);
    link(text, this.targetTokens, targetPieces);
    const marks = isDraft ? draft.marks : {};
    mark(source, this.sourceTokens, "dropped", marks.dropped ?? []);
    for (const kind of this.isConfirmed ? [] : TARGET_MARKS) mark(text, this.targetTokens, kind, draft.marks[kind]);
    this.source.replaceChildren(...spansOf(this.sourceTokens));
    const completion = element("span", { className: "completion" }, this.completion);
    // The last space gives an empty last line its height.
    this.backdrop.replaceChildren(...spansOf(this.targetTokens), element("wbr"), completion, " ");
    if (document.activeElement === this.editor) this.#light(this.#tokenAtCaret());
    if (text.trim()) this.target.dir = this.editor.dir = directionOf(text);

    this.node.dataset.status = this.pending ? "pending" : status;
    this.discard.hidden = isDraft;
    this.#renderStatus(isDraft);
    this.#renderNotes(marks, isDraft && draft.unfamiliar);
    this.#renderConflict();
  }

  #renderNotes(marks, isUnfamiliar) {
    const notes = Object.entries(marks)
      .filter(([, words]) => words.length)
      .map(([kind, words]) =>
        element("p", {}, element("span", { className: kind }, kind), ": ", element("bdi", {}, words.join(", "))),
      );
    if (isUnfamiliar) notes.push(element("p", {}, "The source is unlike what the model has seen."));
    // A line's number says nothing new, but a verse or a string's name is context.
    if (!/^(line|row) \d+$/.test(this.segment.key)) notes.unshift(textIn("p", this.segment.key));
    this.notes.replaceChildren(...notes, ...this.warnings.map((each) => element("p", { className: "warning" }, each)));
  }

  #renderStatus(isDraft) {
    if (this.pending) {
      return this.status.replaceChildren(this.pending.theirs || this.pending.error ? "Not saved" : "Saving…");
    }
    if (!isDraft) {
      const warning = element("strong", { title: this.warnings.join(" ") }, "Check it");
      return this.status.replaceChildren(STATUS[this.segment.status], ...(this.warnings.length ? [warning] : []));
    }
    const { confidence } = this.segment.draft;
    const meter = element("meter", { value: confidence, low: 0.3, high: 0.5, optimum: 1, ariaHidden: true });
    const label = element("span", { className: "unseen" }, "Draft, confidence ");
    const figure = element("span", { title: "The model's confidence in its draft" }, meter, label, percent(confidence));
    this.status.replaceChildren(figure, ...(this.isRedrafted ? [element("em", {}, "Redrafted")] : []));
  }

  #renderConflict() {
    const theirs = this.pending?.theirs;
    if (!theirs) return this.conflict.replaceChildren();
    if (this.conflict.children.length) return;
    const settle = (keepsMine) => () => {
      const mine = this.pending;
      this.page.outbox.drop(this.position);
      this.segment = theirs;
      if (keepsMine) this.#change(mine.action);
      else this.update(theirs);
      this.editor.focus();
    };
    this.conflict.append(
      element("p", {}, "Another tab has changed this segment to: ", element("bdi", {}, theirs.text)),
      element("button", { onclick: settle(true) }, "Keep mine"),
      element("button", { onclick: settle(false) }, "Take the other"),
    );
  }

  #listen() {
    const { editor, node } = this;
    node.addEventListener("focusin", () => this.page.entered(this));
    editor.oninput = () => this.#typed();
    editor.onkeydown = (event) => this.#key(event);
    editor.onblur = () => this.#showCompletion("");
    editor.onkeyup = editor.onclick = () => this.#caretMoved();
    node.onpointermove = ({ clientX, clientY }) =>
      this.#light(document.elementsFromPoint(clientX, clientY).find((each) => each.token)?.token);
    node.onpointerleave = () => this.#light();
    this.source.onclick = ({ target: { token } }) => {
      const selected = getSelection().toString().trim();
      if (selected) return this.page.entered(this).chose(selected);
      editor.focus();
      const aligned = this.targetTokens.filter((each) => each.links.some((number) => token?.links.includes(number)));
      if (aligned.length) editor.setSelectionRange(aligned[0].start, aligned.at(-1).end);
      this.#light(token);
      if (token?.isWord) this.page.chose(token.text);
    };
  }

  #key(event) {
    if (event.isComposing || event.keyCode === 229) return; // The key belongs to an input method.
    const { editor, completion } = this;
    if (event.key === "Enter" && !event.shiftKey) this.confirm();
    else if (withControl(event, "j")) this.#draftFromCaret();
    else if (completion && event.key === "Tab" && !event.shiftKey) {
      const word = tokensOf(completion).find((each) => each.text.trim());
      this.type(completion.slice(0, word?.end), editor.value.length, editor.value.length);
    } else if (completion && event.key === "End") this.type(completion, editor.value.length, editor.value.length);
    else if (completion && event.key === "Escape") this.#showCompletion("");
    else return;
    event.preventDefault();
  }

  #typed() {
    const text = this.editor.value;
    const offered = this.completedText + this.completion;
    // While the user types what was offered, the rest of it stays.
    const follows = this.completion && text.startsWith(this.completedText) && offered.startsWith(text);
    Object.assign(this, { hasTyped: true, warnings: [], completedText: text });
    this.#change("edit", follows ? offered.slice(text.length) : "");
    if (!follows) this.#completeSoon();
    this.#checkSoon();
  }

  #change(action, completion = "") {
    const { position, source } = this.segment;
    const version = this.pending?.version ?? this.segment.version;
    this.revision++;
    this.completion = completion;
    this.page.outbox.put({ position, source, version, action, text: this.editor.value });
    if (action === "discard") this.editor.focus();
    this.render();
  }

  #isTypingAtEnd() {
    return document.activeElement === this.editor && this.editor.selectionStart === this.editor.value.length;
  }

  async #complete() {
    const text = this.editor.value;
    if (!this.#isTypingAtEnd() || this.isConfirmed) return;
    const { rest } = await ask("complete", { position: this.position, text });
    if (text !== this.editor.value || !this.#isTypingAtEnd() || this.isConfirmed) return;
    this.completedText = text;
    this.#showCompletion(rest);
    if (rest) announce(`Completion: ${rest}`);
  }

  #showCompletion(rest) {
    // Not a new rendering, which would take a clicked word from under the pointer.
    this.completion = this.backdrop.querySelector(".completion").textContent = rest;
  }

  async #draftFromCaret() {
    const { value, selectionStart } = this.editor;
    const { rest } = await ask("complete", { position: this.position, text: value.slice(0, selectionStart) });
    if (value !== this.editor.value || !rest) return;
    this.type(rest, selectionStart, value.length);
    this.editor.setSelectionRange(selectionStart, selectionStart);
  }

  async #check() {
    const text = this.editor.value;
    // A translation that is still being typed lacks words, which is no news.
    const isUnfinished = !text.trim() || /[\p{L}\p{N}]/u.test(this.completion);
    if (isUnfinished || this.warnings.length) return;
    const { reasons } = await ask("check", { position: this.position, text });
    if (text !== this.editor.value || !reasons.length) return;
    this.warnings = reasons;
    this.render();
    announce(`Segment ${this.position + 1}: ${reasons.join(" ")}`);
  }

  #tokenAtCaret() {
    const { selectionStart, selectionEnd } = this.editor;
    return tokenAt(this.targetTokens, selectionStart === selectionEnd ? selectionStart : selectionStart + 1);
  }

  #caretMoved() {
    if (!this.#isTypingAtEnd()) this.#showCompletion("");
    const token = this.#tokenAtCaret();
    this.#light(token);
    const aligned = this.sourceTokens.filter(
      (each) => each.isWord && each.links.some((number) => token?.links.includes(number)),
    );
    if (aligned.length) this.page.chose(aligned.reduce((a, b) => (b.text.length > a.text.length ? b : a)).text);
  }

  /** Lights a word, and those that are aligned with it. */
  #light(token) {
    for (const each of [...this.sourceTokens, ...this.targetTokens]) {
      each.span.classList.toggle(
        "lit",
        each.links.some((number) => token?.links.includes(number)),
      );
    }
  }

  /** Puts a word in place of the selection, or of the word at the cursor. */
  replaceWord(word) {
    const { selectionStart, selectionEnd, value } = this.editor;
    const token = selectionStart === selectionEnd && tokenAt(this.targetTokens, selectionStart);
    const [start, end] = token ? [token.start, token.end] : [selectionStart, selectionEnd];
    const wasCapital = /^\p{Lu}/u.test(value.slice(start, end));
    this.type(wasCapital ? word.replace(/^./u, (first) => first.toUpperCase()) : word, start, end);
  }
}
