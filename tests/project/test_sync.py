"""A project from week to week. In all tests but the last two, the model is a stand-in that shouts."""

import json
import os
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import pytest
from rapidfuzz import fuzz

import fewpair
from fewpair.api.translation.sync import _Run
from fewpair.corpus import read_aligned
from fewpair.translation.translator import Translator
from fewpair.translation.update import lexicon_of

SETTINGS = 'source = "{}"\nsource_lang = "en"\n\n[targets]\nfr = "{}"\n'
PO = 'msgid ""\nmsgstr "Content-Type: text/plain; charset=UTF-8\\n"\n'
UNIT = '<trans-unit id="{0}"><source>{1}</source>{2}</trans-unit>\n'


def xliff(entries, sources):
    units = (
        UNIT.format(key, (sources or entries)[key], f"<target>{text}</target>" if sources else "")
        for key, text in entries.items()
    )
    return f'<xliff version="1.2"><file source-language="en"><body>\n{"".join(units)}</body></file></xliff>'


def po(entries, sources):
    return PO + "".join(
        f'\nmsgid "{(sources or entries)[key]}"\nmsgstr "{text if sources else ""}"\n'
        for key, text in entries.items()
    )


def lines(pattern, before="", after=""):
    return lambda entries, _: before + "".join(pattern.format(*each) for each in entries.items()) + after


FORMATS = {
    "json": lambda entries, _: json.dumps(entries, indent=1),
    "yml": lines("{}: {}\n"),
    "properties": lines("{}={}\n"),
    "strings": lines('"{}" = "{}";\n'),
    "ftl": lines("{} = {}\n"),
    "xml": lines('  <string name="{}">{}</string>\n', "<resources>\n", "</resources>\n"),
    "usfm": lambda entries, _: (
        "\\id MRK\n\\c 1\n\\p\n" + "".join(f"\\v {k[1]} {v}\n" for k, v in entries.items())
    ),
    "txt": lambda entries, _: "".join(entries.get(f"k{n}", "") + "\n" for n in range(1, 5)),
    "xlf": xliff,
    "po": po,
}
ENGLISH = {"k1": "Open the file", "k2": "Close the window", "k3": "Print a page", "k4": "Save your work"}
FRENCH = {"k1": "Ouvrir le fichier", "k2": "Fermer la fenetre"}


@pytest.fixture
def learned(toy_model, tmp_path, monkeypatch):
    """The pairs of the latest lesson."""
    pairs, translate = [], Translator.translate

    def learn(run, threads):
        pairs[:] = run.lesson.pairs()
        return toy_model if pairs else None

    def shout(model, texts, **_):
        return [
            replace(each, text=text.upper(), scores={}, confidence=0.1 if "work" in text else 0.8)
            for text, each in zip(texts, translate(model, [""] * len(texts)), strict=True)
        ]

    monkeypatch.setattr(_Run, "learn", learn)
    monkeypatch.setattr(Translator, "translate", shout)
    monkeypatch.chdir(tmp_path)
    return pairs


def start(suffix="json"):
    source, target = Path(f"en.{suffix}"), Path(f"fr.{suffix}")
    Path("fewpair.toml").write_text(SETTINGS.format(source, target))
    source.write_text(FORMATS[suffix](ENGLISH, None))
    target.write_text(FORMATS[suffix](FRENCH, ENGLISH))
    return source, target


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def synced(**options):
    """The table's row. A check must have foreseen the run, and must find nothing after it."""
    before = snapshot()
    foreseen = fewpair.sync(check=True, **options).changed
    assert snapshot() == before
    found = fewpair.sync(**options).languages["fr"]
    assert bool(foreseen) == (snapshot() != before)
    again = fewpair.sync(check=True, **options)
    assert (again.changed, again.languages["fr"]) == ([], found)
    return found.done, found.drafted, found.stale, found.left


def snapshot():
    return {
        path: path.read_bytes()
        for path in Path().rglob("*")
        if path.is_file() and ".fewpair" not in path.parts
    }


@pytest.mark.parametrize("suffix", FORMATS)
def test_two_weeks_of_a_project(learned, suffix):
    source, target = start(suffix)
    people = [(ENGLISH[key], text) for key, text in FRENCH.items()]
    assert (synced(), learned, "PRINT A PAGE" in target.read_text()) == ((2, 2, 0, 0), people, True)
    assert synced() == (2, 2, 0, 0)

    edit(target, "PRINT A PAGE", "Imprimer une page")
    edit(source, "Close the window", "Close this window")
    edit(source, "Save your work", "Keep it safe")
    assert synced() == (2, 1, 1, 0)
    assert all(
        text in target.read_text() for text in ("Imprimer une page", "Fermer la fenetre", "KEEP IT SAFE")
    )
    assert ("SAVE YOUR WORK" in target.read_text()) == (suffix == "po")  # There, it is another entry.
    assert (
        {people[0], ("Print a page", "Imprimer une page")}
        <= set(learned)
        <= {*people, ("Print a page", "Imprimer une page")}
    )
    marks = {"po": '#, fuzzy\nmsgid "Close this window"\nmsgstr "Fermer', "xlf": 'state="needs-review'}
    assert marks.get(suffix, "") in target.read_text()

    edit(target, "Fermer la fenetre", "Fermer cette fenetre")
    assert (synced(), ("Close this window", "Fermer cette fenetre") in learned) == ((3, 1, 0, 0), True)

    before = target.read_bytes()
    Path("fewpair.lock").unlink()
    synced()
    assert target.read_bytes() == before


@pytest.mark.parametrize("suffix", ["json", "xml", "usfm"])
def test_other_commands_do_not_learn_from_a_projects_drafts(learned, suffix):
    source, target = start(suffix)
    synced()
    edit(target, "PRINT A PAGE", "Imprimer")
    assert [pair.target for pair in read_aligned(source, target).items] == [*FRENCH.values(), "Imprimer"]


def test_a_doubtful_entry_is_left_until_there_is_more_to_learn(learned):
    _, target = start()
    assert synced(min_confidence=0.5) == (2, 1, 0, 1)
    assert "k4" not in json.loads(target.read_text())
    edit(target, "Ouvrir", "Ouvrez")
    assert fewpair.sync(check=True, min_confidence=0.5).changed
    assert synced() == (2, 2, 0, 0)


def test_a_draft_is_known_under_a_new_key_and_in_a_renamed_file(learned):
    source, target = start()
    synced()
    for path in source, target:
        edit(path, "k3", "print")
    source.rename("english.json")
    edit(Path("fewpair.toml"), "en.json", "english.json")
    assert (synced(), len(learned)) == ((2, 2, 0, 0), 2)


def test_a_file_in_an_older_encoding_stays_in_it(learned):
    _, target = start("properties")
    target.write_bytes("k1=Ouvrir\nk2=Fenêtre\n".encode("latin-1"))
    edit(Path("fewpair.toml"), "[targets]", 'encoding = "latin-1"\n[targets]')
    assert (synced(), learned[1].target) == ((2, 2, 0, 0), "Fenêtre")
    assert target.read_bytes().startswith("k1=Ouvrir\nk2=Fenêtre\nk3=".encode("latin-1"))


def test_a_cleared_mark_approves_a_draft(learned):
    _, target = start("po")
    synced()
    edit(target, '#, fuzzy\nmsgid "Print', 'msgid "Print')
    assert (synced(), ("Print a page", "PRINT A PAGE") in learned) == ((3, 1, 0, 0), True)


@pytest.mark.parametrize("suffix", ["json", "xlf", "usfm"])
def test_a_run_may_die_at_any_write(learned, suffix, monkeypatch):
    source, target = start(suffix)
    synced()
    edit(source, "Close the window", "Close this window")
    edit(source, "Save your work", "Keep it safe")
    before, rename, survivors = snapshot(), os.replace, []
    for writes in range(5):
        for path, content in before.items():
            path.write_bytes(content)
        allowed = iter(range(writes))
        with monkeypatch.context() as patch, suppress(StopIteration, RuntimeError):
            patch.setattr(Path, "replace", lambda *names, allowed=allowed: (next(allowed), rename(*names)))
            survivors.append(fewpair.sync())
        assert (synced(), learned) == ((1, 2, 1, 0), [(ENGLISH["k1"], FRENCH["k1"])])
        assert "KEEP IT SAFE" in target.read_text()
    assert 0 < len(survivors) < 4


def test_a_file_that_is_saved_during_the_drafting_is_left_alone(learned, monkeypatch):
    _, target = start()
    shout = Translator.translate

    def while_someone_saves(model, texts, **_):
        target.write_text('{"k3": "Mine"}') if texts else None
        return shout(model, texts)

    monkeypatch.setattr(Translator, "translate", while_someone_saves)
    with pytest.raises(fewpair.InputError, match="changed during this run"):
        fewpair.sync()
    assert target.read_text() == '{"k3": "Mine"}'


def test_folders_and_a_language_with_nothing_to_learn_from(learned, cli):
    for name, entries in ("en/a.json", ENGLISH), ("en/more/b.json", ENGLISH), ("fr/a.json", FRENCH):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(json.dumps(entries))
    Path("fewpair.toml").write_text(SETTINGS.format("en", "fr") + 'de = "de"\n')
    assert cli("sync", "--check").status == 1
    result = cli("sync")
    assert [row.split() for row in result.out.splitlines()][1:] == [
        ["fr", "2", "6", "0", "0"],
        ["de", "0", "0", "0", "8"],
    ]
    assert ("de: there is no translation" in result.err, cli("sync", "--check").status) == (True, 0)
    assert json.loads(Path("fr/more/b.json").read_text())["k3"] == "PRINT A PAGE"


@pytest.mark.parametrize("suffix", ["json", "po", "usfm"])
def test_a_review_lists_the_entries_and_writes_its_work_back(learned, suffix):
    start(suffix)
    synced()
    project = fewpair.Project()
    *_, third, fourth = [each for each in project.entries("fr") if each.state == "drafted"]
    assert (third.sources, third.texts) == (["Print a page"], ["PRINT A PAGE"])
    project.confirm("fr", {(third.file, third.key): third.texts, (fourth.file, fourth.key): ["Enregistrer"]})
    assert (synced(), fewpair.api.translation.sync.current_model(project, "fr")[1]) == ((4, 0, 0, 0), {})
    assert learned[2:] == [("Print a page", "PRINT A PAGE"), ("Save your work", "Enregistrer")]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            "source_lang",
            "source_language",
            "line 2: there is no setting named 'source_language'. Did you mean",
        ),
        ('"en.json"', '"english.json"', "line 1: there is no english.json"),
        ('"fr.json"', "3", "line 5: fr cannot be 3"),
        ('"fr.json"', '"en.json"', "line 5: en.json is the source or another text"),
        ('"fr.json"', '"fr.json"\nglossary = "a.tsv"', r"line 6: glossary stands among the targets. Move it"),
        (
            'fr = "fr.json"',
            '[targets.fr]\npath = "fr.json"\nmin_confidence = 50',
            "line 7: min_confidence must",
        ),
        ('"fr.json"', "fr.json", "line 5"),
        ('"fr.json"', '"fr.json"\n[parallel]\nes = "es.json"', "line 7: there is no es.json"),
        ("[targets]", 'parallel = "es.json"\n[targets]', "line 4: parallel cannot be"),
        ('"fr.json"', '"fr.yml"', "cannot be a .yml file"),
        (
            "[targets]",
            'glossary = "a.tsv"\n[targets]\nde = "de.json"',
            "line 4: a.tsv does not say which target",
        ),
    ],
)
def test_a_mistake_gets_its_line_and_its_mend(learned, old, new, message):
    start()
    Path("a.tsv").write_text("open the door\touvrir la porte\n")
    edit(Path("fewpair.toml"), old, new)
    with pytest.raises(fewpair.InputError, match=message):
        fewpair.sync()


def test_a_real_model_is_trained_once_and_then_updated(toy, tmp_path, monkeypatch, caplog):
    monkeypatch.chdir(tmp_path)
    caplog.set_level("INFO", "fewpair")
    source, target = start()
    sources, targets = ({f"k{n}": pair[side] for n, pair in enumerate(toy.pairs[:15])} for side in (0, 1))
    source.write_text(json.dumps(sources | {"new": "Na lynx."}))
    target.write_text(json.dumps(targets | {"k0": "Wrong."}))
    synced()
    written = json.loads(target.read_text()) | {"new": "The luchs.", "k0": ""}
    source.write_text(json.dumps(sources | {"new": "Na lynx.", "next": "Na lynx?"}))
    target.write_text(json.dumps(written))
    assert synced() == (15, 2, 0, 0)
    drafts = json.loads(target.read_text())
    assert ("luchs" in drafts["next"], "Wrong" in drafts["k0"], caplog.text.count("training on")) == (
        True,
        False,
        1,
    )
    with pytest.raises(fewpair.InputError, match="belongs to a project"):
        fewpair.update(".fewpair/fr", pairs=toy.pairs[:1], output=".fewpair/fr")

    edit(Path("fewpair.toml"), "[targets]", 'lexicon = "words.tsv"\n[targets]')
    for word in "elk", "yak":
        Path("words.tsv").write_text(f"{word}\t{word}us\n")
        fewpair.sync()
    assert lexicon_of(fewpair.load(".fewpair/fr")) == [("yak", "yakus")]


@pytest.mark.parametrize("setting", ['[parallel]\nes = "es.json"\n', 'es = "es.json"\n'])
def test_a_parallel_text_or_a_finished_language_serves_the_drafts(setting, toy, tmp_path, monkeypatch):
    """The source says nothing, so only the other language can tell the new entry."""
    monkeypatch.chdir(tmp_path)
    plain = [pair.target for pair in toy.pairs if not any(map(str.isdigit, pair.target))]
    texts = {f"k{n}": text for n, text in enumerate(plain[:61])}
    Path("en.json").write_text(
        json.dumps({key: f"Text {chr(97 + int(key[1:]) % 26) * (int(key[1:]) // 26 + 2)}" for key in texts})
    )
    Path("es.json").write_text(
        related := json.dumps({key: text.replace("o", "u") for key, text in texts.items()})
    )
    Path("fr.json").write_text(json.dumps(texts | {"k60": ""}))
    Path("fewpair.toml").write_text(SETTINGS.format("en.json", "fr.json") + setting)
    assert synced() == (60, 1, 0, 0)
    assert fuzz.ratio(json.loads(Path("fr.json").read_text())["k60"], texts["k60"]) > 80
    assert Path("es.json").read_text() == related
