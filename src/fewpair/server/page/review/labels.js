// One text at a time, with a key for each class.

import { $, directionOf, element, percent, textIn } from "../dom.js";
import { announce, insist, keyOf, notify, showSaved, start, withControl } from "./shell.js";

const KEYS = "1234567890abcdefghijklmnopqrstuvwxyz";

let item;
let classes = [];
let chosen = new Set();
/** The decision under way. Keys are ignored until the next text shows, since they would label it unread. */
let saving;

const { multi_label: isMultiLabel } = await start({
  settled: () => saving,
  undone: (position) => (position === null ? load("next") : load("item", { position })),
});

async function load(path, body) {
  ({ item, classes } = await insist(path, body));
  $("item").hidden = !item;
  $("empty").hidden = Boolean(item);
  $("empty").textContent = "Every text is labelled or skipped. Export has the results.";
  if (item) {
    chosen = new Set(item.labels);
    $("class-name").value = "";
    $("place").textContent = `Text ${item.position + 1}${item.status === "confirmed" ? ", confirmed" : ""}`;
    Object.assign($("text"), { textContent: item.source, dir: directionOf(item.source) }).focus();
    $("unfamiliar").hidden = !item.unfamiliar;
    showClasses();
    announce(`${item.source} Proposed: ${item.labels.join(", ") || "no label"}.`);
  }
  showSummary();
}

function matching() {
  const sought = $("class-name").value.trim().toLowerCase();
  const exact = classes.filter((name) => name.toLowerCase() === sought);
  return [...new Set([...exact, ...classes.filter((name) => name.toLowerCase().includes(sought))])];
}

function showClasses() {
  const buttons = matching().map((name) => {
    const key = KEYS[classes.indexOf(name)];
    const probability = item.probabilities[name] ?? 0;
    const button = element("button", { ariaPressed: chosen.has(name), value: name, onclick: () => choose(name) });
    button.style.setProperty("--share", percent(probability));
    button.append(
      key ? element("kbd", {}, key) : "",
      element("bdi", {}, name),
      element("small", {}, percent(probability)),
    );
    return button;
  });
  const typed = $("class-name").value.trim();
  if (typed && !classes.some((name) => name.toLowerCase() === typed.toLowerCase())) {
    buttons.push(element("button", { onclick: () => choose(typed) }, "New class: ", element("bdi", {}, typed)));
  }
  $("classes").replaceChildren(...buttons.map((button) => element("li", {}, button)));
  $("accepted").textContent = `Confirm ${[...chosen].join(", ") || "no label"}`;
}

function choose(name) {
  if (saving) return;
  if (!isMultiLabel) return decide("confirm", [name]);
  if (!classes.includes(name)) classes.push(name);
  if (!chosen.delete(name)) chosen.add(name);
  const cameFromList = $("classes").contains(document.activeElement);
  $("class-name").value = "";
  showClasses();
  (cameFromList ? [...$("classes").querySelectorAll("button")].find((each) => each.value === name) : $("text")).focus();
  announce(`${name} is ${chosen.has(name) ? "on" : "off"}.`);
}

function decide(action, labels = []) {
  const { position, source, version } = item;
  const save = async () => {
    showSaved(false);
    try {
      await insist("change", { position, source, version, action, labels });
      await load("next");
    } catch (error) {
      notify(`Text ${position + 1} is not saved. ${error.message}`);
      await (error.status === 410 ? load("next") : load("item", { position }));
    }
    showSaved(true);
  };
  saving ??= save().finally(() => (saving = undefined));
}

const interval = ([, low, high]) => `${Math.round(100 * low)} to ${percent(high)}`;

async function showSummary() {
  const { estimates, recent } = await insist("summary");
  const { texts, accuracy, shares } = estimates;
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
    `From your labels on a random sample (${texts} so far), with 95% intervals. Texts chosen for being hard do not count.`;
  const items = recent.map(({ position, source, labels, status }) => {
    const label = element("bdi", {}, status === "skipped" ? "skipped" : labels.join(", ") || "no label");
    return element(
      "li",
      {},
      element("button", { onclick: () => load("item", { position }) }, textIn("span", source), label),
    );
  });
  $("recent").replaceChildren(...items);
  $("recent-card").hidden = !items.length;
}

$("accept").onclick = () => decide("confirm", [...chosen]);
$("skip").onclick = () => decide("skip");
$("class-name").oninput = showClasses;
$("class-name").onkeydown = (event) => {
  if (event.isComposing) return;
  if (event.key === "Enter" && $("class-name").value.trim()) $("classes").querySelector("button").click();
  if (event.key === "Escape") $("text").focus();
};
addEventListener("keydown", (event) => {
  if (event.repeat || event.target.matches("input") || document.querySelector("dialog[open]")) return;
  const name = classes[KEYS.indexOf(/^Digit/.test(event.code) && event.key !== "/" ? event.code.at(-1) : keyOf(event))];
  if (withControl(event, "z")) $("undo").click();
  else if (!item || event.ctrlKey || event.metaKey || event.altKey) return;
  else if (event.key === "/") $("class-name").focus();
  else if (event.key === "ArrowRight") $("skip").click();
  else if (event.key === "Enter" && !event.target.matches("button")) $("accept").click();
  else if (name !== undefined) choose(name);
  else return;
  event.preventDefault();
});
addEventListener("beforeunload", (event) => saving && event.preventDefault());

showSaved(true);
await load("next");
