// The side panel's questions about the words of a chapter that the model does not know.

import { $, element, textIn } from "../dom.js";
import { History } from "../history.js";
import { announce, ask, decided, insist } from "./shell.js";

let positions = [];

/** Asks anew when `position` lies in another chapter. `defined` is called after each answer. */
export async function askForWords(position, defined) {
  if (positions.includes(position)) return;
  positions = [position];
  const answer = await ask("new-words", { position });
  if (positions[0] !== position) return;
  positions = answer.positions;
  $("new-words-title").textContent = `New words in ${answer.chapter} (${answer.words.length})`;
  $("new-words").replaceChildren(...answer.words.map((each) => question(each, defined)));
  const hasRoom = getComputedStyle($("lookup").parentElement).display === "grid";
  Object.assign($("new-words-card"), { hidden: !answer.words.length, open: hasRoom });
}

function question({ word, uses, example }, defined) {
  const field = element("input", { dir: "auto", autocomplete: "off", enterKeyHint: "next" });
  const name = element("span", { title: example }, textIn("bdi", word), element("small", {}, uses > 1 ? ` ×${uses}` : ""));
  const item = element("li", {}, element("label", {}, name, field));
  let sent = "";
  const send = async () => {
    const translation = field.value.trim();
    if (!translation || translation === sent) return;
    item.className = "";
    decided((await insist("define", { word, translation: (sent = translation) })).version);
    item.className = "answered";
    announce(`${word} is learned.`);
    defined();
  };
  new History(field, () => {});
  field.onblur = send;
  field.onkeydown = (event) => {
    if (event.key !== "Enter" || event.isComposing) return;
    send();
    item.nextElementSibling?.querySelector("input").focus();
  };
  return item;
}
