// The page on which to try the served models.

import { $, debounced, directionOf, element, percent, textIn } from "./dom.js";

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
  $("output").textContent = text;
  $("output").dir = $("pieces").dir = directionOf(text); // The pieces are in the order of the output.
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
  if (!reply.ok) throw new Error(answer.error);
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
      heading: "Translation",
      path: "translate",
      fields: { source: code, target, details: true },
      show: (answer) => showTranslation(answer.details),
    })),
  );
  const classifications = settings.classifiers.map((model) => ({
    title: `Classify: ${model}`,
    heading: "Label",
    path: "classify",
    fields: { model, explain: true },
    show: showClass,
  }));
  jobs = [...translations, ...classifications];
  $("job").replaceChildren(...jobs.map((job) => new Option(job.title)));
  $("key-field").hidden = !settings.keyRequired;
}

let jobs;
let latest = new AbortController();
let staleTimer;

function reverseIndex() {
  const { source, target } = jobs[$("job").selectedIndex].fields;
  return source ? jobs.findIndex(({ fields }) => fields.source === target && fields.target === source) : -1;
}

/** From now on, what is shown does not answer what is typed. */
function outdate() {
  latest.abort(); // A slow answer must not replace a newer one.
  $("input").style.height = "auto";
  $("input").style.height = `${$("input").scrollHeight + 2}px`;
  $("output").ariaBusy = true;
  staleTimer ??= setTimeout(() => show({}), STALE_MS);
}

async function refresh() {
  outdate();
  const { signal } = (latest = new AbortController());
  try {
    if (!jobs) await loadJobs(signal);
    const job = jobs[$("job").selectedIndex];
    const q = $("input").value;
    const alternatives = q.length <= MAX_CHARACTERS_WITH_ALTERNATIVES ? ALTERNATIVES : 0;
    $("output-title").textContent = job.heading;
    $("swap").hidden = reverseIndex() < 0;
    if (q.trim()) job.show(await ask(job.path, { ...job.fields, q, alternatives, api_key: $("key").value }, signal));
    else show({});
  } catch (error) {
    if (signal.aborted) return;
    show({ error: error.name === "Error" ? error.message : "The server does not answer." });
  }
  staleTimer = clearTimeout(staleTimer);
  $("output").ariaBusy = false;
}

const refreshSoon = debounced(PAUSE_MS, refresh);
$("job").onchange = $("retry").onclick = refresh;
$("input").oninput = $("key").oninput = () => {
  outdate();
  refreshSoon();
};
$("swap").onclick = () => {
  $("job").selectedIndex = reverseIndex();
  if ($("output").ariaBusy === "false") $("input").value = $("output").textContent || $("input").value;
  show({});
  refresh();
};
$("copy").onclick = () => {
  getSelection().selectAllChildren($("output"));
  // The clipboard's newer interface is missing on plain HTTP from another computer.
  $("copy").textContent = document.execCommand("copy") ? "Copied" : "Press Ctrl+C";
};
refresh();
