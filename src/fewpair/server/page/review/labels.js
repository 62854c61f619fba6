// One text at a time, with a key for each class.

import { $, debounced, directionOf, element, keyOf, percent, textIn, withControl } from "../dom.js";
import { editClasses } from "./classes.js";
import { announce, decided, insist, showSaved, start, Stopwatch } from "./shell.js";

const KEYS = "1234567890abcdefghijklmnopqrstuvwxyz";
const LISTED = 10;

let item;
let classes = [];
let chosen = new Set();
let listed = LISTED;
/** The decision under way. */
let saving;
const reading = new Stopwatch();

const { multi_label: isMultiLabel } = await start({
  settled: () => saving,
  undone: (position) => show(position ?? item?.position),
});

/** Shows the text at a position, or else the next one to label. */
async function show(position) {
  ({ item, classes } = await insist("item", { position }));
  $("item").hidden = !item;
  $("empty").hidden = Boolean(item);
  $("empty").textContent = "Every text is labelled or skipped. Export has the results.";
  if (item) {
    chosen = new Set(item.labels);
    $("class-name").value = $("refusal").textContent = "";
    const remarks = [item.repeats > 1 && `in ${item.repeats} rows`, item.status === "confirmed" && "confirmed"];
    $("place").textContent = [`Text ${item.position + 1}`, ...remarks].filter(Boolean).join(", ");
    $("skip-name").textContent = item.status === "confirmed" ? "Leave as it is" : "Skip";
    Object.assign($("text"), { textContent: item.source, dir: directionOf(item.source), scrollTop: 0 });
    if (!$("class-editor").open) $("text").focus({ preventScroll: true });
    scrollTo(0, 0);
    $("unfamiliar").hidden = !item.unfamiliar;
    showClasses();
    reading.restart();
    announce(`${item.source} Proposed: ${item.labels.join(", ") || "no label"}.`);
  }
  showSummary();
  showThemes();
  return classes;
}

async function showThemes() {
  const { themes } = await insist("themes");
  const buttons = themes.map(([name, words, examples]) =>
    element("button", { title: examples.join("\n"), onclick: () => choose(name) }, textIn("bdi", name), textIn("small", words.join(", "))),
  );
  $("themes").replaceChildren(...buttons.map((button) => element("li", {}, button)));
  $("themes-part").hidden = !buttons.length;
}

/** The name that is typed, spelled as the class that has it, if any does. */
function typedName() {
  const typed = $("class-name").value.trim();
  return classes.find((name) => name.toLowerCase() === typed.toLowerCase()) ?? typed;
}

/** What Enter and the Confirm button give. */
function toConfirm() {
  const typed = typedName();
  return typed ? [...new Set([...(isMultiLabel ? chosen : []), typed])] : [...chosen];
}

function classButton(name, key, ...remarks) {
  const button = element("button", { ariaPressed: toConfirm().includes(name), value: name, onclick: () => choose(name) });
  button.append(key ? element("kbd", {}, key) : "", element("bdi", {}, name), element("small", {}, ...remarks));
  return button;
}

function showClasses() {
  const typed = typedName();
  const buttons = classes
    .filter((name) => name.toLowerCase().includes(typed.toLowerCase()))
    .map((name) => {
      const probability = item.probabilities[name];
      const button = classButton(name, KEYS[classes.indexOf(name)], probability === undefined ? "" : percent(probability));
      button.style.setProperty("--share", percent(probability ?? 0));
      return button;
    });
  if (typed && !classes.includes(typed)) buttons.push(classButton(typed, "", "new class"));
  $("classes").replaceChildren(...buttons.map((button) => element("li", {}, button)));
  const names = toConfirm().map((name) => (classes.includes(name) ? name : `${name} (new)`));
  $("accepted").textContent = `Confirm ${names.join(", ") || (isMultiLabel ? "no label" : "")}`;
  $("accept").disabled = !isMultiLabel && !names.length;
}

function choose(name) {
  if (!isMultiLabel) return decide("confirm", [name]);
  if (saving) return;
  if (!classes.includes(name)) classes.push(name);
  if (!chosen.delete(name)) chosen.add(name);
  const cameFromList = $("classes").contains(document.activeElement);
  $("class-name").value = "";
  showClasses();
  (cameFromList ? [...$("classes").querySelectorAll("button")].find((each) => each.value === name) : $("text")).focus();
  announce(`${name} is ${chosen.has(name) ? "on" : "off"}.`);
}

function decide(action, labels = []) {
  const { id, position, version } = item;
  const change = { id, version, action, labels, seconds: reading.read(), typed: Boolean(typedName()) };
  const save = async () => {
    showSaved(false);
    try {
      const answer = await insist("change", change);
      if (answer.version !== version) decided(answer.version);
      await show();
    } catch (error) {
      if (error.status === 409 || error.status === 410) await show(error.status === 409 ? position : undefined);
      $("refusal").textContent = `Not saved. ${error.message}`;
    }
    showSaved(true);
  };
  saving ??= save().finally(() => (saving = undefined));
}

const interval = ([, low, high]) => `${Math.round(100 * low)} to ${percent(high)}`;

function showEstimates({ texts, accuracy, shares }) {
  const figure = accuracy
    ? [element("strong", {}, percent(accuracy[0])), element("small", {}, interval(accuracy))]
    : ["Not known yet"];
  $("accuracy").replaceChildren(...figure);
  const rows = Object.entries(shares)
    .sort((a, b) => b[1][0] - a[1][0])
    .map(([name, share]) =>
      element(
        "tr",
        {},
        textIn("th", name, { scope: "row" }),
        element("td", {}, percent(share[0])),
        element("td", { className: "faint" }, interval(share)),
      ),
    );
  $("shares").replaceChildren(...rows);
  $("sample").textContent =
    `From the labels that the file came with, and a random sample of the rest (${texts} so far), with 95% intervals. Texts chosen for being hard do not count.`;
}

async function showSummary() {
  const search = $("search").value;
  const { estimates, recent } = await insist("summary", { search, count: listed + 1 });
  if (search !== $("search").value) return;
  showEstimates(estimates);
  const items = recent.slice(0, listed).map(({ position, source, labels, status }) => {
    const label = element("bdi", {}, status === "skipped" ? "skipped" : labels.join(", ") || "no label");
    return element("li", {}, element("button", { onclick: () => show(position) }, textIn("span", source), label));
  });
  $("recent").replaceChildren(...items);
  $("more").hidden = recent.length <= listed;
  $("recent-card").hidden = !items.length && !search;
}

$("accept").onclick = () => decide("confirm", toConfirm());
$("skip").onclick = () => decide("skip");
$("open-classes").onclick = () => editClasses(classes, () => show(item?.position));
$("search").oninput = debounced(200, showSummary);
$("more").onclick = () => {
  listed *= 3;
  showSummary();
};
$("class-name").oninput = showClasses;
$("class-name").onkeydown = (event) => {
  if (event.isComposing || event.repeat) return;
  if (event.key === "Enter") $("accept").click();
  else if (event.key === "ArrowDown") $("classes").querySelector("button")?.focus();
  else if (event.key === "Escape") $("text").focus();
  else return;
  event.preventDefault();
};
addEventListener("keydown", (event) => {
  if (event.target.matches("input") || document.querySelector("dialog[open]")) return;
  if (event.repeat) return event.key === "Enter" ? event.preventDefault() : undefined;
  const name = classes[KEYS.indexOf(/^Digit/.test(event.code) && event.key !== "/" ? event.code.at(-1) : keyOf(event))];
  // With several labels, the space bar switches a class, and Enter confirms wherever the focus is in the list.
  const pressesButton = event.target.matches(isMultiLabel ? "button:not(#classes *)" : "button");
  if (withControl(event, "z")) $("undo").click();
  else if (withControl(event, "f") && !$("recent-card").hidden) $("search").select();
  else if (!item || event.ctrlKey || event.metaKey || event.altKey) return;
  else if (event.key === "/") $("class-name").focus();
  else if (event.key === "ArrowRight") $("skip").click();
  else if (event.key === "Enter" && !pressesButton) $("accept").click();
  else if (name !== undefined) choose(name);
  else return;
  event.preventDefault();
});
addEventListener("beforeunload", (event) => saving && event.preventDefault());

showSaved(true);
await show();
