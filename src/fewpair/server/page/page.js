// Users' text reaches the page only through textContent, so it is never read as HTML.

const ALTERNATIVES = 4;
const PAUSE_MS = 200;

const $ = (id) => document.getElementById(id);
const percent = (share) => `${Math.round(100 * share)}%`;

function element(name, ...children) {
  const made = document.createElement(name);
  made.append(...children);
  return made;
}

function spans(...texts) {
  return texts.map((textContent) => Object.assign(element("span"), { textContent, dir: "auto" }));
}

function fill(id, items) {
  $(id).replaceChildren(...items);
  $(id).parentElement.hidden = !items.length;
}

function show({ text = "", confidence, unfamiliar = false, pieces = [], choices = [], error = "" }) {
  $("output").textContent = text;
  $("error").textContent = error;
  $("error").hidden = !error;
  $("trust").hidden = confidence === undefined;
  $("meter").value = confidence ?? 0;
  $("confidence").textContent = percent(confidence ?? 0);
  $("unfamiliar").hidden = !unfamiliar;
  fill("pieces", pieces.map((piece) => element("li", ...spans(...piece))));
  fill("choices", choices.map((choice) => element("li", choice)));
}

function showTranslation(ranked, chosen = ranked[0]) {
  const choices = ranked.map((each, rank) => {
    const button = element("button", ...spans(each.text, percent(each.confidence)));
    button.ariaPressed = each === chosen;
    button.onclick = () => {
      showTranslation(ranked, each);
      $("choices").children[rank].firstChild.focus();
    };
    return button;
  });
  $("pieces-title").textContent = "Alignment";
  show({ ...chosen, pieces: chosen.alignment, choices: ranked.length > 1 ? choices : [] });
}

function showClass({ label, probabilities, unfamiliar, explanation }) {
  const ranked = Object.entries(probabilities).sort((a, b) => b[1] - a[1]);
  $("pieces-title").textContent = `Words for ${label} rather than ${explanation?.against}`;
  show({
    text: label,
    confidence: probabilities[label],
    unfamiliar,
    pieces: Object.entries(explanation?.words ?? {}).map(([word, odds]) => [word, `+${odds.toFixed(2)}`]),
    choices: ranked.slice(0, 1 + ALTERNATIVES).map(([name, p]) => element("div", ...spans(name, percent(p)))),
  });
}

async function ask(path, fields, signal) {
  const headers = { "Content-Type": "application/json" };
  const reply = await fetch(path, fields && { method: "POST", headers, body: JSON.stringify(fields), signal });
  const answer = await reply.json();
  if (!reply.ok) throw new Error(answer.error);
  return answer;
}

const [languages, settings] = await Promise.all([ask("languages"), ask("settings")]);
const nameOf = (code) => {
  const { name } = languages.find((each) => each.code === code);
  return languages.filter((each) => each.name === name).length > 1 ? `${name} (${code})` : name;
};
const jobs = [
  ...languages.flatMap(({ code, targets }) =>
    targets.map((target) => ({
      title: `${nameOf(code)} → ${nameOf(target)}`,
      heading: "Translation",
      path: "translate",
      fields: { source: code, target, alternatives: ALTERNATIVES, details: true },
      show: (answer) => showTranslation(answer.details),
    })),
  ),
  ...settings.classifiers.map((model) => ({
    title: `Classify: ${model}`,
    heading: "Label",
    path: "classify",
    fields: { model, explain: true },
    show: showClass,
  })),
];

let latest = new AbortController();
let timer;

async function refresh() {
  const job = jobs[$("job").selectedIndex];
  const q = $("input").value;
  latest.abort(); // A slow answer must not replace a newer one.
  const { signal } = (latest = new AbortController());
  $("output-title").textContent = job.heading;
  $("output").ariaBusy = true;
  try {
    if (q.trim()) job.show(await ask(job.path, { ...job.fields, q, api_key: $("key").value }, signal));
    else show({});
  } catch (error) {
    if (signal.aborted) return;
    show({ error: error instanceof TypeError ? "The server does not answer." : error.message });
  }
  $("output").ariaBusy = false;
}

$("job").append(...jobs.map((job) => new Option(job.title)));
$("key-field").hidden = !settings.keyRequired;
$("job").onchange = refresh;
$("input").oninput = $("key").oninput = () => {
  clearTimeout(timer);
  timer = setTimeout(refresh, PAUSE_MS);
};
refresh();
