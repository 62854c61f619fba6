// The page on which to try the served models.

import { $, debounced, directionOf, element, paragraphsOf, percent, textIn } from "./dom.js";
import { History } from "./history.js";

const ALTERNATIVES = 4;
const MAX_CHARACTERS_WITH_ALTERNATIVES = 400;
const PAUSE_MS = 200;
const STALE_MS = 1000; // An answer to an earlier text is taken away after this long.
const TIMEOUT_MS = 10_000; // And a millisecond more for each character.

const spans = (...texts) => texts.map((text) => textIn("span", text));

function fill(id, items) {
  $(id).replaceChildren(...items);
  $(id).parentElement.hidden = !items.length;
}

function show({ text = "", confidence, unfamiliar = false, marks = {}, pieces = [], choices = [], error = "" }) {
  $("output").replaceChildren(...paragraphsOf(text));
  $("pieces").dir = directionOf(text); // The pieces are in the order of the output.
  $("error").textContent = error;
  $("failure").hidden = !error;
  $("trust").hidden = confidence === undefined;
  $("meter").value = confidence ?? 0;
  $("confidence").textContent = percent(confidence ?? 0);
  $("copy").textContent = "Copy";
  $("unfamiliar").hidden = !unfamiliar;
  const marked = Object.entries(marks).filter(([, words]) => words.length);
  $("marks").replaceChildren(
    ...marked.map(([kind, words]) => element("span", {}, `Words ${kind}: `, element("bdi", {}, words.join(", ")))),
  );
  fill(
    "pieces",
    pieces.map((piece) => element("li", {}, ...spans(...piece))),
  );
  fill(
    "choices",
    choices.map((choice) => element("li", {}, choice)),
  );
}

function showTranslation(ranked, chosen = ranked[0]) {
  const choices = ranked.map((each, rank) => {
    const button = element("button", { ariaPressed: each === chosen }, ...spans(each.text, percent(each.confidence)));
    button.onclick = () => {
      showTranslation(ranked, each);
      $("choices").children[rank].firstChild.focus();
    };
    return button;
  });
  $("pieces-title").textContent = "Alignment";
  show({ ...chosen, pieces: chosen.alignment, choices: ranked.length > 1 ? choices : [] });
}

function showClass({ label, labels, probabilities, unfamiliar, explanation }) {
  const ranked = Object.entries(probabilities).sort((a, b) => b[1] - a[1]);
  $("pieces-title").textContent = `Words for ${label} rather than ${explanation?.against}`;
  show({
    text: labels ? labels.join(", ") || "No label" : label,
    confidence: probabilities[label],
    unfamiliar,
    pieces: Object.entries(explanation?.words ?? {}).map(([word, odds]) => [word, `+${odds.toFixed(2)}`]),
    choices: ranked.slice(0, 1 + ALTERNATIVES).map(([name, p]) => element("div", {}, ...spans(name, percent(p)))),
  });
}

async function ask(path, fields, signal) {
  const headers = { "Content-Type": "application/json" };
  const timeout = AbortSignal.timeout(TIMEOUT_MS + (fields.q?.length ?? 0));
  const options = { method: "POST", headers, body: JSON.stringify(fields), signal: AbortSignal.any([signal, timeout]) };
  const reply = await fetch(path, options);
  const answer = await reply.json();
  if (!reply.ok) throw new Error(answer.error, { cause: reply.status });
  return answer;
}

async function loadJobs(signal) {
  const [languages, settings] = await Promise.all([ask("languages", {}, signal), ask("settings", {}, signal)]);
  const nameOf = (code) => {
    const { name } = languages.find((each) => each.code === code);
    return languages.filter((each) => each.name === name).length > 1 ? `${name} (${code})` : name;
  };
  const translations = languages.flatMap(({ code, targets }) =>
    targets.map((target) => ({
      title: `${nameOf(code)} → ${nameOf(target)}`,
      heading: `Translation from ${nameOf(code)} to ${nameOf(target)}`,
      path: "translate",
      fields: { source: code, target, details: true },
      show: (answer) => showTranslation(answer.details),
    })),
  );
  const classifications = settings.classifiers.map((model) => ({
    title: `Classify: ${model}`,
    heading: `Label by ${model}`,
    path: "classify",
    fields: { model, explain: true },
    show: showClass,
  }));
  jobs = [...translations, ...classifications];
  $("job").replaceChildren(...jobs.map((job) => new Option(job.title)));
  if (jobs.some((job) => job.title === history.state)) $("job").value = history.state;
  $("key-field").hidden = !settings.keyRequired;
}

let jobs;
let latest = new AbortController();
let staleTimer;

function reverseIndex() {
  const { source, target } = jobs[$("job").selectedIndex].fields;
  return source ? jobs.findIndex(({ fields }) => fields.source === target && fields.target === source) : -1;
}

function showBusy(isBusy) {
  $("output").ariaBusy = isBusy;
  $("copy").disabled = isBusy;
  for (const section of document.querySelectorAll(".wide")) section.inert = isBusy;
}

/** From now on, what is shown does not answer what is typed. */
function outdate() {
  latest.abort(); // A slow answer must not replace a newer one.
  $("input").style.height = "auto";
  $("input").style.height = `${$("input").scrollHeight + 2}px`;
  $("output").classList.remove("late");
  $("copy").textContent = "Copy";
  showBusy(true);
  staleTimer ??= setTimeout(() => show({}), STALE_MS);
}

async function refresh() {
  outdate();
  const { signal } = (latest = new AbortController());
  const lateTimer = setTimeout(() => signal.aborted || $("output").classList.add("late"), STALE_MS);
  try {
    if (!jobs) await loadJobs(signal);
    const job = jobs[$("job").selectedIndex];
    const q = $("input").value;
    const alternatives = q.length <= MAX_CHARACTERS_WITH_ALTERNATIVES ? ALTERNATIVES : 0;
    history.replaceState(job.title, ""); // For a reload, and for coming back to this page.
    $("output-title").textContent = job.heading;
    $("swap").hidden = reverseIndex() < 0;
    if (q.trim()) job.show(await ask(job.path, { ...job.fields, q, alternatives, api_key: $("key").value }, signal));
    else show({});
  } catch (error) {
    if (signal.aborted) return;
    if (error.cause === 403) $("key-field").hidden = false;
    show({ error: error.name === "Error" ? error.message : "The server does not answer." });
  }
  clearTimeout(lateTimer);
  staleTimer = clearTimeout(staleTimer);
  $("output").classList.remove("late");
  showBusy(false);
}

const isAnswered = () => $("output").ariaBusy === "false" && $("failure").hidden;
const refreshSoon = debounced(PAUSE_MS, refresh);
const edits = new History(
  $("input"),
  (job) => {
    $("job").value = job;
    refresh();
  },
  () => $("job").value,
);

$("job").onchange = $("retry").onclick = refresh;
$("input").oninput = $("key").oninput = () => {
  outdate();
  refreshSoon();
};
$("swap").onclick = async () => {
  refreshSoon.cancel();
  if (!isAnswered()) await refresh();
  if (!isAnswered() || reverseIndex() < 0) return;
  edits.remember();
  $("job").selectedIndex = reverseIndex();
  $("input").value = $("output").textContent;
  $("input").focus();
  show({});
  refresh();
};
$("copy").onclick = () => {
  getSelection().selectAllChildren($("output"));
  // The clipboard's newer interface is missing on plain HTTP from another computer.
  $("copy").textContent = document.execCommand("copy") ? "Copied" : "Press Ctrl+C";
};
addEventListener("pageshow", refresh); // By then the browser has put back what was typed.
