// What all the pages share. Users' text reaches a page only as text nodes, so it is never read as HTML.

const RIGHT_TO_LEFT = /[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\u{10800}-\u{10fff}\u{1e800}-\u{1efff}]/u;

export const $ = (id) => document.getElementById(id);
export const percent = (share) => `${Math.round(100 * share)}%`;

export function element(name, properties = {}, ...children) {
  const made = Object.assign(document.createElement(name), properties);
  made.append(...children);
  return made;
}

/** The direction of most words. A browser goes by the first letter, which may be that of a foreign name. */
export function directionOf(text) {
  const words = text.match(/\p{L}[\p{L}\p{M}]*/gu) ?? [];
  const share = words.filter((word) => RIGHT_TO_LEFT.test(word)).length / words.length;
  if (!words.length || share === 0.5) return "auto";
  return share > 0.5 ? "rtl" : "ltr";
}

export function textIn(name, text, properties = {}) {
  return element(name, { dir: directionOf(text), ...properties }, text);
}

/** Calls `work` once the calls have paused. */
export function debounced(milliseconds, work) {
  let timer;
  const cancel = () => clearTimeout(timer);
  const call = (...values) => {
    cancel();
    timer = setTimeout(work, milliseconds, ...values);
  };
  return Object.assign(call, { cancel });
}

/** A paragraph for each line, so that each has its own direction. The text stays the same. */
export function paragraphsOf(text) {
  return text.split(/(?<=\n)/).flatMap((line) => (line ? textIn("span", line, { className: "paragraph" }) : []));
}

/** On a keyboard for another script, a key counts as the Latin letter or digit in its place. */
export function keyOf(event) {
  return /^[ -~]$/.test(event.key) ? event.key.toLowerCase() : /^(?:Key|Digit)(.)$/.exec(event.code)?.[1].toLowerCase();
}

export const withControl = (event, letter, withShift = false) =>
  (event.ctrlKey || event.metaKey) && !event.altKey && event.shiftKey === withShift && keyOf(event) === letter;
