// Finds aligned and marked words in a text, which the user may have changed since it was drafted.

import { element } from "../dom.js";

const segmenter = new Intl.Segmenter(undefined, { granularity: "word" });

/** The words, spaces and marks of a text, each with the aligned pairs and the kinds of mark that it is in. */
export function tokensOf(text) {
  return Array.from(segmenter.segment(text), ({ segment, index, isWordLike }) => ({
    text: segment,
    start: index,
    end: index + segment.length,
    isWord: isWordLike,
    links: [],
    marks: [],
  }));
}

/** The runs of tokens that hold a piece. Parts of words count only if it is nowhere whole. */
function occurrences(text, tokens, piece) {
  const whole = [];
  const partial = [];
  for (let start = piece ? text.indexOf(piece) : -1; start >= 0; start = text.indexOf(piece, start + 1)) {
    const end = start + piece.length;
    const run = tokens.filter((each) => each.end > start && each.start < end);
    (run[0].start === start && run.at(-1).end === end ? whole : partial).push(run);
  }
  // In scripts without spaces, the browser's idea of a word need not be the model's.
  return whole.length || /[\p{Script=Latin}\p{Script=Cyrillic}\p{Script=Greek}]/u.test(piece) ? whole : partial;
}

/** Gives the n-th piece's number to the first of its occurrences that is still free. */
export function link(text, tokens, pieces) {
  pieces.forEach((piece, number) => {
    const runs = occurrences(text, tokens, piece);
    const run = runs.find((each) => each.every((token) => !token.links.length)) ?? runs.at(-1) ?? [];
    for (const token of run) token.links.push(number);
  });
}

export function mark(text, tokens, kind, words) {
  for (const token of words.flatMap((word) => occurrences(text, tokens, word).flat())) token.marks.push(kind);
}

export function spansOf(tokens) {
  return tokens.map((token) => {
    token.span = element("span", { className: token.marks.join(" "), token }, token.text);
    return token.span;
  });
}

export function tokenAt(tokens, offset) {
  return tokens.find((each) => each.isWord && each.start <= offset && offset <= each.end);
}
