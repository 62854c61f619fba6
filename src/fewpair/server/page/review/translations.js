// The list of segments, a page at a time: searching, moving about, and fresh drafts after each confirmation.

import { $, debounced, withControl } from "../dom.js";
import { History } from "../history.js";
import { Lookup } from "./lookup.js";
import { askForWords } from "./new-words.js";
import { Outbox } from "./outbox.js";
import { Row } from "./row.js";
import { announce, insist, notify, start, token } from "./shell.js";

const PAGE_SIZE = 40;
const REDRAFTED_FIRST = 3;
const PLACE_KEY = `fewpair-place:${token}`;

let rows = [];
let active;
/** Where this page starts, where the next does, and where the earlier ones of a search did. */
let place = { start: 0, next: null, trail: [] };
let loads = 0;
let sought = "";

const rowAt = (position) => rows.find((row) => row.position === position);
const isFiltered = () => $("show").value !== "all" || $("search").value.trim() !== "";
const lookup = new Lookup();
const outbox = new Outbox(async (change, segment, refusal) => {
  const row = rows.find((each) => each.has(change.id));
  if (segment) {
    row?.saved(change, segment);
    if (segment.status === "confirmed") announce(`Segment ${segment.position + 1} is confirmed.`);
    if (segment.rivals.length && row !== active) notify(`Two tabs have written in segment ${segment.position + 1}.`);
    if (change.action !== "edit" || segment.rivals.length) redraft();
    return;
  }
  row?.refused(refusal);
  if (row !== active || !row) notify(`Segment ${change.position + 1} needs another look. ${refusal.message}`);
  if (refusal.status === 409) redraft();
});
const state = await start({
  settled: () => outbox.requireSent(),
  async undone(position) {
    await redraft();
    if (position !== null) await goTo(position);
  },
});
const page = {
  outbox,
  languages: state.languages,
  chose: (word) => lookup.chose(word),
  confirmed(row) {
    $("new-words-card").open = false; // The chapter is under way, and the look-ups need the room.
    step(row, 1, (each) => !each.isConfirmed);
  },
  entered(row) {
    if (row === active) return page;
    active?.node.classList.remove("active");
    active?.completion.hide();
    (active = row).node.classList.add("active");
    localStorage.setItem(PLACE_KEY, row.position);
    row.enter();
    lookup.showSimilar(row);
    askForWords(row.position, redraft);
    return page;
  },
};

/** A search for doubtful segments drafts a stretch of the file at a time, so its results come in parts. */
async function load(from, trail = []) {
  const thisLoad = ++loads;
  const query = { search: $("search").value, show: $("show").value };
  sought = query.search;
  const found = [];
  let next = from;
  do {
    const answer = await insist("segments", { ...query, start: next, count: PAGE_SIZE });
    if (thisLoad !== loads) return;
    found.push(...answer.segments);
    next = answer.next;
    $("empty").textContent = next === null ? "No segment matches." : `Looking, at segment ${next + 1}…`;
    $("empty").hidden = found.length > 0;
  } while (!found.length && next !== null);
  place = { start: from, next, trail };
  rows = found.map((segment) => new Row(segment, page));
  $("rows").replaceChildren(...rows.map((row) => row.node));
  $("earlier").hidden = from === 0;
  $("later").hidden = next === null;
  scrollTo(0, 0);
  checkAll(rows);
}

async function checkAll(loaded) {
  for (const row of loaded) if (loaded === rows && row.segment.status !== "draft") await row.check();
}

const loadLater = () => load(place.next, [...place.trail, place.start]);

function loadEarlier() {
  const fallback = isFiltered() ? 0 : Math.max(0, place.start - PAGE_SIZE);
  return load(place.trail.at(-1) ?? fallback, place.trail.slice(0, -1));
}

function focus(row) {
  if (!row) return;
  page.entered(row); // A tab in the background gets no event for the focus.
  row.editor.focus({ preventScroll: true });
  row.node.scrollIntoView({ block: "nearest" });
}

/** Shows a segment among its neighbours, whatever was searched for. */
async function loadAround(position) {
  $("search").value = "";
  $("show").value = "all";
  position = Math.min(position, state.size - 1);
  // A whole page may be blank lines.
  for (let from = position - (position % PAGE_SIZE); from >= 0; from -= PAGE_SIZE) {
    await load(from);
    if (rows.length) break;
  }
  focus(rows.find((row) => row.position >= position) ?? rows.at(-1));
}

const goTo = (position) => (rowAt(position) ? focus(rowAt(position)) : loadAround(position));

/** Goes to the nearest fitting row in a direction, on this page or another. */
async function step(from, direction, fits = () => true) {
  const beyond = (row) => (row.position - from.position) * direction > 0 && fits(row);
  const nearest = () => (direction > 0 ? rows.find(beyond) : rows.findLast(beyond));
  while (!nearest() && (direction > 0 ? place.next !== null : place.start > 0)) {
    await outbox.send(); // The next page is drafted by a model that has learned this one.
    await (direction > 0 ? loadLater() : loadEarlier());
  }
  if (!nearest()) announce("There is no further segment.");
  focus(nearest() ?? rowAt(from.position));
}

/** The rows at the cursor come first, since the user is about to read them. */
async function redraft() {
  const first = Math.max(rows.indexOf(active), 0);
  const ordered = [...rows.slice(first), ...rows.slice(0, first)];
  for (const batch of [ordered.slice(0, REDRAFTED_FIRST), ordered.slice(REDRAFTED_FIRST)]) {
    const revisions = batch.map((row) => row.revision);
    const { segments } = await insist("drafts", { positions: batch.map((row) => row.position) });
    batch.forEach((row, index) => row.revision === revisions[index] && row.update(segments[index]));
  }
}

const numberSought = () => /^#(\d+)$/.exec($("search").value.trim())?.[1];

$("search").oninput = debounced(250, () => {
  if (numberSought() || $("search").value === sought) return;
  load(0);
});
$("search").onkeydown = async (event) => {
  if (event.key !== "Enter" || event.isComposing) return;
  event.preventDefault();
  const number = numberSought();
  if (!number) return focus(rows[0]);
  await loadAround(Math.max(number - 1, 0));
};
for (const field of [$("search"), $("word")]) new History(field, () => field.oninput());
$("show").onchange = () => load(0);
$("earlier").onclick = () => loadEarlier().then(() => focus(rows.at(-1)));
$("later").onclick = () => loadLater().then(() => focus(rows[0]));
addEventListener("keydown", (event) => {
  if (document.querySelector("dialog[open]")) return;
  const isUndoingText = event.target.matches("input") || event.defaultPrevented;
  if (event.altKey && active && /^Arrow(Up|Down)$/.test(event.key)) step(active, event.key === "ArrowUp" ? -1 : 1);
  else if (withControl(event, "f")) $("search").select();
  else if (withControl(event, "k")) lookup.focus();
  else if (withControl(event, "z") && !isUndoingText) event.repeat || $("undo").click();
  else return;
  event.preventDefault();
});
// Another tab may have worked on these segments meanwhile.
document.addEventListener("visibilitychange", () => document.hidden || redraft());

await outbox.sendAll();
const firstOpen = async () => (await insist("segments", { count: 1, show: "unconfirmed" })).segments[0]?.position;
await goTo(Number(localStorage.getItem(PLACE_KEY) ?? (await firstOpen()) ?? 0));
