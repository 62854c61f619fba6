// Cuts a text into words, and says which of a draft's links each word is in.

import { element } from "../dom.js";

const segmenter = new Intl.Segmenter(undefined, { granularity: "word" });

/** The words, spaces and marks of a text. `ranges` has a `[start, end]` for each link, or nothing. */
export function tokensOf(text, ranges = []) {
  return Array.from(segmenter.segment(text), ({ segment, index: start, isWordLike }) => {
    const end = start + segment.length;
    const links = ranges.flatMap((range, number) => (range?.[0] < end && start < range[1] ? [number] : []));
    return { text: segment, start, end, isWord: isWordLike, links };
  });
}

/** The server counts code points, and a browser UTF-16 units. */
export function inUnits(text, ranges) {
  const offsets = [0];
  for (const character of text) offsets.push(offsets.at(-1) + character.length);
  return ranges.map(([start, end]) => (start < end ? [offsets[start], offsets[end]] : undefined));
}

/** Where ranges of the draft stand in the user's text. One whose words the user has changed is gone. */
export function followed(ranges, draft, text) {
  if (draft === text) return ranges;
  const [before, after] = [tokensOf(draft), tokensOf(text)];
  const shifts = commonTokens(before, after);
  return ranges.map((range) => {
    const moves = new Set(before.filter(({ start, end }) => range?.[0] < end && start < range[1]).map((each) => shifts.get(each)));
    const [shift] = moves;
    return moves.size === 1 && shift !== undefined ? range.map((offset) => offset + shift) : undefined;
  });
}

/** The longest common subsequence: how far each token of `before` that is in it has moved. */
function commonTokens(before, after) {
  const lengths = Array.from({ length: before.length + 1 }, () => new Uint16Array(after.length + 1));
  const worth = (i, j) => (before[i].text === after[j].text ? (before[i].isWord ? 3 : 1) : 0);
  for (let i = before.length - 1; i >= 0; i--) {
    for (let j = after.length - 1; j >= 0; j--) {
      lengths[i][j] = Math.max(lengths[i + 1][j + 1] + worth(i, j), lengths[i + 1][j], lengths[i][j + 1]);
    }
  }
  const shifts = new Map();
  for (let i = 0, j = 0; i < before.length && j < after.length;) {
    if (worth(i, j) && lengths[i][j] === lengths[i + 1][j + 1] + worth(i, j)) shifts.set(before[i], after[j++].start - before[i++].start);
    else if (lengths[i + 1][j] >= lengths[i][j + 1]) i++;
    else j++;
  }
  return shifts;
}

/** `classOf` gives the mark of a link. */
export function spansOf(tokens, classOf) {
  return tokens.map((token) => {
    token.span = element("span", { className: token.links.map(classOf).join(" ").trim(), token }, token.text);
    return token.span;
  });
}

export function tokenAt(tokens, offset) {
  return tokens.find((each) => each.isWord && each.start <= offset && offset <= each.end);
}

export const areLinked = (first, second) => first.links.some((number) => second?.links.includes(number));
