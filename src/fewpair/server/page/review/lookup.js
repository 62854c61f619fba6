// The side panel: a word's translations and uses, and sentences like the present one.

import { $, debounced, directionOf, element, percent, textIn } from "../dom.js";
import { ask } from "./shell.js";
import { tokensOf } from "./words.js";

function withMarks(text, isMarked) {
  const parts = tokensOf(text).map((each) =>
    each.isWord && isMarked(each.text.toLowerCase()) ? element("mark", {}, each.text) : each.text,
  );
  return element("span", { dir: directionOf(text) }, ...parts);
}

const wordsOf = (text) => new Set(tokensOf(text.toLowerCase()).map((each) => each.text));

export class Lookup {
  #showWordSoon = debounced(150, () => this.#showWord());

  constructor() {
    $("word").oninput = () => this.#changed();
    $("lookup").onkeydown = (event) => {
      if (event.key === "Escape") this.row?.editor.focus();
    };
  }

  focus() {
    ($("lookup").querySelector(".chips:not([inert]) button") ?? $("word")).focus();
  }

  chose(word) {
    if (word === $("word").value) return;
    $("word").value = word;
    this.#changed();
  }

  /** What is shown is about another word, and must not be chosen. */
  #changed() {
    $("translations").inert = $("uses").inert = true;
    this.#showWordSoon();
  }

  async showSimilar(row) {
    this.row = row;
    $("similar").replaceChildren();
    const { matches } = await ask("similar", { position: row.position });
    if (row !== this.row) return;
    const present = wordsOf(row.segment.source);
    const items = matches.map(({ source, target, similarity }) => {
      const use = element("button", {
        title: "Use this translation",
        onclick: () => row.type(target, 0, row.editor.value.length),
      });
      use.append(
        element("small", {}, `${percent(similarity)} alike`),
        withMarks(source, (word) => !present.has(word)),
        textIn("span", target),
      );
      return element("li", {}, use);
    });
    $("similar").replaceChildren(...items);
    $("no-similar").hidden = items.length > 0;
  }

  async #showWord() {
    const word = $("word").value;
    const { translations, uses } = word.trim() ? await ask("word", { word }) : { translations: [], uses: [] };
    if (word !== $("word").value) return;
    const chips = translations.map(([text, probability]) => {
      const use = element("button", {
        title: "Put this in place of the word at the cursor",
        onclick: () => this.row?.replaceWord(text),
      });
      use.append(element("bdi", {}, text), " ", element("small", {}, percent(probability)));
      return element("li", {}, use);
    });
    const sourceWords = wordsOf(word);
    const targetWords = new Set(translations.map(([text]) => text.toLowerCase()));
    const pairs = uses.map(([source, target]) =>
      element(
        "li",
        {},
        withMarks(source, (each) => sourceWords.has(each)),
        withMarks(target, (each) => targetWords.has(each)),
      ),
    );
    $("translations").replaceChildren(...chips);
    $("uses").replaceChildren(...pairs);
    $("translations").inert = $("uses").inert = false;
    $("no-word").hidden = chips.length + pairs.length > 0;
    $("no-word").textContent = word.trim() ? "The model does not know this word." : "";
  }
}
