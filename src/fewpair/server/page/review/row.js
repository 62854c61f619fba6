// One segment: its source, an editor for its translation, and notes on both.
// The editor is a plain textarea. Behind it lies a copy of its text, which carries the marks.

import { $, debounced, directionOf, element, percent, textIn, withControl } from "../dom.js";
import { History } from "../history.js";
import { Completion } from "./completion.js";
import { announce, ask, pause, Stopwatch } from "./shell.js";
import { areLinked, followed, inUnits, spansOf, tokenAt, tokensOf } from "./words.js";

const STATUS = { draft: "Draft", edited: "Edited", confirmed: "✓ Confirmed" };
const LONGEST_WAIT_MS = 2000; // For the server's verdict. After that the user goes on, and is called back if need be.

export class Row {
  warnings = [];
  /** Why the server would not confirm the text. */
  refusal = "";
  /** Counts the user's changes, so that an answer to an earlier question can be told apart. */
  revision = 0;
  #hasTyped = false;
  #reading = new Stopwatch();
  #checkSoon = debounced(700, async () => (await this.completion.isUnfinished()) || this.check());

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
    this.problem = element("div", { className: "problem", role: "alert" });
    this.discard = element("button", { onclick: () => this.#discard() }, "Back to the draft");
    const confirm = element("button", { className: "primary", onclick: () => this.confirm() }, "Confirm ");
    confirm.append(element("kbd", { ariaHidden: true }, "Enter"));
    this.target = element("div", { className: "target", lang: targetLanguage }, this.backdrop, this.editor);
    this.completion = new Completion(this);
    this.completion.node.lang = targetLanguage;
    this.history = new History(this.editor, () => this.#typed());
    const remarks = element("div", { className: "remarks" }, this.discard, this.notes);
    const number = element("span", { className: "number" }, this.position + 1);
    this.node = element("li", { className: "row" });
    const others = Object.entries(segment.parallel).map(([name, text]) =>
      element("p", { className: "parallel", dir: directionOf(text) }, element("small", {}, name), " ", textIn("bdi", text)),
    );
    this.node.append(number, element("div", { className: "sources" }, this.source, ...others), this.target, this.status, this.problem, this.completion.node, confirm, remarks);
    this.#listen();
    this.editor.value = this.pending && this.pending.action !== "discard" ? this.pending.text : segment.text;
    this.render();
  }

  get pending() {
    return this.page.outbox.get(this.segment.id);
  }

  get isConfirmed() {
    return this.pending ? this.pending.action === "confirm" : this.segment.status === "confirmed";
  }

  has(id) {
    return JSON.stringify(id) === JSON.stringify(this.segment.id);
  }

  /** Takes what the server has. The user's own changes, if they are still to be sent, stay in the editor. */
  update(segment) {
    if (!this.has(segment.id) || this.pending) return this.render();
    if (segment.text !== this.editor.value) {
      this.isRedrafted = this.segment.status === "draft" && segment.status === "draft";
      if (this.segment.status === "edited") this.history.remember();
      this.editor.value = segment.text;
      this.completion.hide();
      this.#reading.restart();
      this.warnings = [];
      this.#hasTyped = false;
    }
    this.segment = segment;
    this.render();
  }

  saved(change, segment) {
    this.revision++;
    this.update(segment);
    if (change.action !== "confirm" || !this.isConfirmed) return;
    this.history.clear();
    if (!change.untouched) this.check();
  }

  refused(error) {
    this.refusal = `Not confirmed. ${error.message}`;
    this.render();
  }

  enter() {
    this.isRedrafted = this.#hasTyped = false;
    this.history.clear(); // Ctrl+Z now means the confirmation that led here.
    this.#reading.restart();
    this.render();
  }

  async confirm() {
    const seconds = this.#reading.read();
    if (this.editor.readOnly) return;
    if (this.isConfirmed) return this.page.confirmed(this);
    const untouched = this.segment.status === "draft" && !this.pending;
    this.editor.readOnly = true;
    const sent = this.#change("confirm", { seconds, typed: this.#hasTyped, untouched, isDecision: true });
    await Promise.race([sent, pause($("offline").hidden ? LONGEST_WAIT_MS : 0)]);
    this.editor.readOnly = false;
    if (this.isConfirmed && this.node.contains(document.activeElement)) this.page.confirmed(this);
  }

  /** Types on the user's behalf. */
  type(text, start = this.editor.selectionStart, end = this.editor.selectionEnd) {
    this.editor.focus();
    this.history.remember();
    this.editor.setRangeText(text, start, end, "end");
    this.#typed();
  }

  /** Puts a word in place of the selection, or of the word at the cursor. */
  replaceWord(word) {
    const { selectionStart, selectionEnd, value } = this.editor;
    const token = selectionStart === selectionEnd && tokenAt(this.targetTokens, selectionStart);
    const [start, end] = token ? [token.start, token.end] : [selectionStart, selectionEnd];
    const wasCapital = /^\p{Lu}/u.test(value.slice(start, end));
    this.type(wasCapital ? word.replace(/^./u, (first) => first.toUpperCase()) : word, start, end);
  }

  /** Shows what `fewpair check` finds in the user's text. */
  async check() {
    const text = this.editor.value;
    if (!text.trim() || this.warnings.length) return;
    const { reasons } = await ask("check", { position: this.position, text });
    if (text !== this.editor.value || !reasons.length) return;
    this.warnings = reasons;
    this.render();
    if (document.activeElement === this.editor) announce(`Segment ${this.position + 1}: ${reasons.join(" ")}`);
  }

  render() {
    const { source, draft, status } = this.segment;
    const text = this.editor.value;
    const isDraft = status === "draft" && !this.pending;
    const rangesIn = (side, whole) => inUnits(whole, draft.links.map((link) => link[side]));
    this.sourceTokens = tokensOf(source, rangesIn("source", source));
    this.targetTokens = tokensOf(text, followed(rangesIn("output", draft.text), draft.text, text));
    const markOf = (number) => draft.links[number].mark ?? "";
    this.source.replaceChildren(...spansOf(this.sourceTokens, (n) => (isDraft && markOf(n) === "dropped" ? "dropped" : "")));
    // The last space gives an empty last line its height.
    this.backdrop.replaceChildren(...spansOf(this.targetTokens, (n) => (this.isConfirmed ? "" : markOf(n))), " ");
    if (document.activeElement === this.editor) this.#light(this.#tokenAtCaret());
    this.target.dir = this.editor.dir = this.completion.node.dir = directionOf(text.trim() ? text : draft.text);

    this.node.dataset.status = this.pending ? "pending" : status;
    this.discard.disabled = isDraft;
    this.#renderStatus(isDraft);
    this.#renderNotes(isDraft);
    this.#renderProblem();
  }

  #renderNotes(isDraft) {
    const { key, note, source, draft, earlier_source: earlier } = this.segment;
    const notes = Object.entries(isDraft ? draft.marks : {})
      .filter(([, words]) => words.length)
      .map(([kind, words]) =>
        element("p", {}, element("span", { className: kind }, kind), ": ", element("bdi", {}, words.join(", "))),
      );
    if (isDraft && draft.unfamiliar) notes.push(element("p", {}, "The source is unlike what the model has seen."));
    // A line's number says nothing new, but a verse or a string's name is context.
    if (!/^(line|row) \d+$/.test(key) && key.replace(/ \[\d+\]$/, "").trim() !== source) notes.unshift(textIn("p", key));
    if (note) notes.unshift(textIn("p", note));
    if (earlier) notes.push(element("p", { className: "warning" }, "The source was: ", element("bdi", {}, earlier)));
    this.notes.replaceChildren(...notes, ...this.warnings.map((each) => element("p", { className: "warning" }, each)));
  }

  #renderStatus(isDraft) {
    if (this.pending) return this.status.replaceChildren(this.pending.error ? "Not saved" : "Saving…");
    if (!isDraft) {
      const flag = this.segment.earlier_source !== null ? "New source" : this.warnings.length ? "Check it" : "";
      return this.status.replaceChildren(STATUS[this.segment.status], element("strong", { title: this.warnings.join(" ") }, flag));
    }
    const { confidence } = this.segment.draft;
    const meter = element("meter", { value: confidence, low: 0.3, high: 0.5, optimum: 1, ariaHidden: true });
    const label = element("span", { className: "unseen" }, "Draft, confidence ");
    const figure = element("span", { title: "The model's confidence in its draft" }, meter, label, percent(confidence));
    this.status.replaceChildren(figure, ...(this.isRedrafted ? [element("em", {}, "Redrafted")] : []));
  }

  #renderProblem() {
    const { rivals } = this.segment;
    const shown = JSON.stringify([rivals, this.refusal]);
    if (shown === this.problem.shown) return; // A button must not vanish from under the pointer or the focus.
    this.problem.shown = shown;
    const settle = (text) => () => {
      if (text !== undefined) this.type(text, 0, this.editor.value.length);
      this.editor.focus();
      this.#change("settle");
    };
    this.problem.replaceChildren(
      ...rivals.flatMap((text) => [
        element("p", {}, "Written elsewhere at the same time: ", element("bdi", {}, text)),
        element("button", { onclick: settle(text) }, "Take that one"),
      ]),
      ...(rivals.length ? [element("button", { onclick: settle() }, "Keep the one above")] : []),
      ...(this.refusal ? [element("p", {}, this.refusal)] : []),
    );
  }

  #listen() {
    const { editor, node } = this;
    node.addEventListener("focusin", () => this.page.entered(this));
    editor.oninput = () => this.#typed();
    editor.onkeydown = (event) => this.#key(event);
    editor.onkeyup = editor.onclick = () => this.#caretMoved();
    node.onpointermove = ({ clientX, clientY }) =>
      this.#light(document.elementsFromPoint(clientX, clientY).find((each) => each.token)?.token);
    node.onpointerleave = () => this.#light();
    this.source.onclick = ({ target: { token } }) => {
      const selected = getSelection().toString().trim();
      if (selected) return this.page.entered(this).chose(selected);
      editor.focus();
      const aligned = this.targetTokens.filter((each) => areLinked(each, token));
      if (aligned.length) editor.setSelectionRange(aligned[0].start, aligned.at(-1).end);
      this.#light(token);
      if (token?.isWord) this.page.chose(token.text);
    };
  }

  #key(event) {
    if (event.isComposing || event.keyCode === 229) return; // The key belongs to an input method.
    if (event.key === "Enter" && !event.shiftKey) event.repeat || this.confirm();
    else if (withControl(event, "j")) this.completion.draftFromCaret();
    else if (!this.completion.takes(event)) return;
    event.preventDefault();
  }

  /** A draft that is typed back to what it was is the model's again. */
  #typed() {
    const { status, draft } = this.segment;
    this.#hasTyped = true;
    this.warnings = [];
    this.#change(this.editor.value === draft.text && status !== "confirmed" && this.wasDraft ? "discard" : "edit");
    this.completion.follow();
    this.#checkSoon();
  }

  #discard() {
    this.editor.focus();
    this.#change("discard", { isDecision: true });
  }

  #change(action, details = {}) {
    const { id, status } = this.segment;
    if (!this.pending && status !== "edited") this.wasDraft = status === "draft";
    this.revision++;
    this.refusal = "";
    if (action !== "edit") this.completion.hide();
    const version = this.pending?.version ?? this.segment.version;
    const sent = this.page.outbox.put({ id, position: this.position, version, action, text: this.editor.value, ...details });
    this.render();
    return sent;
  }

  #tokenAtCaret() {
    const { selectionStart, selectionEnd } = this.editor;
    return tokenAt(this.targetTokens, selectionStart === selectionEnd ? selectionStart : selectionStart + 1);
  }

  #caretMoved() {
    if (!this.completion.isWanted) this.completion.hide();
    const token = this.#tokenAtCaret();
    this.#light(token);
    const aligned = this.sourceTokens.filter((each) => each.isWord && areLinked(each, token));
    if (aligned.length) this.page.chose(aligned.reduce((a, b) => (b.text.length > a.text.length ? b : a)).text);
  }

  /** Lights a word, and those that are aligned with it. */
  #light(token) {
    for (const each of [...this.sourceTokens, ...this.targetTokens]) each.span.classList.toggle("lit", areLinked(each, token));
  }
}
