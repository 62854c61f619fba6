"""Between two drafts: asking for words, choosing chapters, and learning and scoring a finished book."""

import json

import pytest

import fewpair


def book(path, *chapters):
    lines = ["\\id ACT"]
    for number, verses in enumerate(chapters, 1):
        lines += [f"\\c {number}", "\\p", *(f"\\v {n} {text}" for n, text in enumerate(verses, 1))]
    path.write_text("\n".join(lines) + "\n")
    return path


@pytest.mark.parametrize("suffix", [".tsv", ".txt"])
def test_the_answers_to_unknown_words_go_back_into_the_model(cli, toy, toy_folder, tmp_path, suffix):
    noun = toy.pairs[0].source.split()[1]
    verses = [toy.pairs[0].source.replace(noun, word) for word in ("ferret", "lynx", "lynx", "Zorro {name}")]
    source, asked = book(tmp_path / "a.sfm", verses), tmp_path / f"ask{suffix}"
    command = ["suggest", toy_folder, source, "--words", "-o", asked]
    cli(*command)
    rows = [line.split("\t")[:4] for line in asked.read_text().splitlines()[1:]]
    assert rows == [
        ["lynx", "", "2", "ACT 1:2"],
        ["ferret", "", "1", "ACT 1:1"],
        ["Zorro", "", "1", "ACT 1:4"],
    ]
    asked.write_text(asked.read_text().replace("lynx\t\t", "lynx\tluchs\t"))
    assert "--overwrite" in cli(*command).err
    assert "Took in 1 word." in cli("update", toy_folder, "--lexicon", asked, "-o", tmp_path / "model").err
    model = fewpair.load(tmp_path / "model")
    assert "luchs" in model.translate(verses[1:2])[0].text
    assert [each.word for each in fewpair.suggest_words(model, source)] == ["ferret", "Zorro"]


def test_the_chapter_that_teaches_most_of_the_others_comes_first(toy, toy_model, tmp_path):
    finished = [source for source, _ in toy.pairs[:3]]
    source = book(
        tmp_path / "a.sfm", finished, ["ant elk", "yak"], ["ant bee", "cow"], ["bee emu cow"], ["cow gnu"]
    )
    ranked = fewpair.suggest_chapters(toy_model, source)
    assert (ranked[0], {each.name for each in ranked}) == (
        ("ACT 3", 3, 3),
        {f"ACT {n}" for n in (2, 3, 4, 5)},
    )
    with pytest.raises(fewpair.InputError, match="has no chapters"):
        fewpair.suggest_chapters(toy_model, finished)


def test_two_books_are_scored_and_learned_verse_by_verse(cli, toy, toy_folder, tmp_path):
    sources, targets = zip(*toy.test[:4], strict=True)
    books = book(tmp_path / "a.sfm", sources), book(tmp_path / "b.sfm", ["Something else.", *targets[1:3]])
    scored = cli("evaluate", toy_folder, *books, "--json", "--report", tmp_path / "report.html")
    assert (json.loads(scored.out)["lines"], "ACT 1:4, which" in scored.err) == (3, True)
    assert "ACT 1:1" in (tmp_path / "report.html").read_text()
    assert cli("suggest", toy_folder, books[0], "-n", 1).out.startswith("ACT 1:")
    assert (
        "Took in 3 pairs" in cli("update", toy_folder, "--pair-files", *books, "-o", tmp_path / "model").err
    )
    assert fewpair.evaluate(tmp_path / "model", *books)["accuracy"] == 100


@pytest.mark.parametrize(
    "present",
    ["", "\\id ACT\n\\c 1\n\\p\n\\v 1 Mine.\n", "\\id ACT\n\\c 1\n\\p\n\\v 1 Mine.\n\\v 2\n\\v 3\n"],
)
def test_a_verse_whose_number_is_repeated_is_drafted_too(toy, toy_model, tmp_path, present):
    texts = [source for source, _ in toy.test[:4]]
    source, target = book(tmp_path / "source.sfm", texts), tmp_path / "target.sfm"
    source.write_text(source.read_text().replace("\\v 3", "\\v 2").replace("\\v 4", "\\v 3"))
    target.write_text(present)
    fewpair.translate_file(toy_model, source, target)
    drafts = [each.text for each in toy_model.translate(texts)]
    assert target.read_text().splitlines()[-3:] == [
        f"\\v {n} {text}" for n, text in zip("223", drafts[1:], strict=True)
    ]
