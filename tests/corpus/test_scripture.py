"""Books that number their verses differently, and Paratext projects."""

import random

import pytest

from fewpair.common.errors import InputError
from fewpair.corpus import ReadOptions, open_document, read_aligned
from fewpair.corpus.aligned.filling import Target
from fewpair.corpus.formats.fieldwork.paratext import key_terms, project_of
from fewpair.translation.training.inputs import Inputs

DRAW = random.Random(0)
TEXTS = [f"verse {number} " + "word " * DRAW.randrange(1, 30) + "end" for number in range(60)]


def book(code, chapters, title="", shout=False):
    """`chapters` maps a chapter's number to the texts of its verses."""
    lines = [f"\\id {code}"]
    for number, texts in chapters.items():
        lines += [f"\\c {number}", *[f"\\d {title}"] * bool(title), "\\p"]
        lines += [f"\\v {verse} {text.upper() if shout else text}" for verse, text in enumerate(texts, 1)]
    return "\n".join(lines) + "\n"


def settings(versification=4, encoding=65001, naming='PrePart="" PostPart="Tes.SFM" BookNameForm="41MAT"'):
    return (
        f"<ScriptureText><Versification>{versification}</Versification><Encoding>{encoding}</Encoding>"
        f"<LanguageIsoCode>wal:Latn::</LanguageIsoCode><Naming {naming} /></ScriptureText>"
    )


def paired(write, source, target):
    pairs = read_aligned(write("a/book.sfm", source), write("b/book.sfm", target)).items
    assert all(source.upper() == target for source, target in pairs)
    return len(pairs)


def test_a_title_that_one_book_counts_as_a_verse_is_realigned(write):
    source, target = book("PSA", {3: TEXTS[1:7]}, title=TEXTS[0]), book("PSA", {3: TEXTS[:7]}, shout=True)
    assert paired(write, source, target) == 7


def test_a_known_versification_is_told_from_where_its_chapters_end(write):
    source = book("MAL", {3: TEXTS[:18], 4: TEXTS[18:24]})
    assert paired(write, source, book("MAL", {3: TEXTS[:24]}, shout=True)) == 24


def test_a_projects_versification_holds_for_a_book_that_is_only_begun(write):
    write("a/Settings.xml", settings(4)), write("b/Settings.xml", settings(1))
    assert paired(write, book("GEN", {32: TEXTS[1:4]}), book("GEN", {32: TEXTS[:3]}, shout=True)) == 2


def test_a_projects_own_changes_to_its_versification_count(write):
    write("a/Settings.xml", settings()), write("b/Settings.xml", settings())
    write("b/custom.vrs", "# ours\nRUT 1:2-3 = RUT 1:1-2\nRUT 1:1 = RUT 1:9\n")
    assert paired(write, book("RUT", {1: TEXTS[1:3]}), book("RUT", {1: TEXTS[:3]}, shout=True)) == 2


def test_a_chapter_that_is_shifted_is_left_out_and_one_that_is_begun_is_not(write, messages):
    source = book("RUT", {1: TEXTS[:20], 2: TEXTS[21:40], 3: TEXTS[40:]})
    target = book("RUT", {1: TEXTS[:20], 2: TEXTS[20:40], 3: TEXTS[40:48]}, shout=True)
    assert paired(write, source, target) == 28
    assert messages.text.count("differ in versification") == 1
    assert "not paired: RUT 2." in messages.text


def test_a_verse_that_only_seems_to_be_missing_is_not_filled(write, messages):
    source = open_document(write("a.sfm", book("PSA", {3: TEXTS[:7], 5: TEXTS[7:9]}))).parsed
    target = open_document(write("b.sfm", book("PSA", {3: TEXTS[1:7]}, title=TEXTS[0]))).parsed
    assert target.lacking(source) == ["PSA 5:1", "PSA 5:2"]
    assert "not filled: PSA 3." in messages.text


@pytest.mark.parametrize(
    ("naming", "names"),
    [
        ('PostPart="Tes.SFM" BookNameForm="41MAT"', ["08RUTTes.SFM", "41MATTes.SFM", "A9GLOTes.SFM"]),
        ('PrePart="x" PostPart=".ptx" BookNameForm="MAT"', ["xRUT.ptx", "xMAT.ptx", "xGLO.ptx"]),
        ('BookNameForm="41"', ["08.SFM", "41.SFM", "A9.SFM"]),
    ],
)
def test_a_projects_books_are_found_and_named_by_its_settings(naming, names, write):
    project = project_of(write("p/Settings.xml", settings(naming=naming)).parent)
    write(f"p/{names[0].lower()}", "\\id RUT"), write("p/08RUT copy.SFM", "\\id RUT")
    assert {code: path.name for code, path in project.books.items()} == {"RUT": names[0].lower()}
    assert [project.path_of(code).name for code in ("MAT", "GLO")] == names[1:]
    assert (project.language, project.encoding) == ("wal-Latn", "utf-8")


def test_a_projects_books_are_read_in_its_encoding(write):
    write("a/Settings.xml", settings(encoding=1250)), write("b/Settings.xml", settings().replace("wal", "sw"))
    source = write("a/08RUTTes.SFM", book("RUT", {1: ["ő"]}).encode("cp1250")).parent
    rows = read_aligned(source, write("b/08RUTTes.SFM", book("RUT", {1: ["x"]})).parent)
    assert rows.items == [("ő", "x")]
    inputs = Inputs.read(ReadOptions(), pair_files=[(source, source.parent / "b")])
    assert inputs.languages == ("wal-Latn", "sw-Latn")


@pytest.mark.parametrize(
    ("text", "message"),
    [(settings(encoding="legacy.tec"), "Convert the project"), (settings(naming='PrePart="../"'), "slash")],
)
def test_settings_that_cannot_be_followed_are_refused(text, message, write):
    with pytest.raises(InputError, match=message):
        project_of(write("p/Settings.xml", text).parent)


def test_key_terms_with_one_approved_rendering_are_a_glossary(write):
    def project(name, guessed="", **terms):
        written = "".join(
            f'<TermRendering Id="{key}" Guess="{str(key == guessed).lower()}"><Renderings>{text}</Renderings>'
            "</TermRendering>"
            for key, text in terms.items()
        )
        write(f"{name}/TermRenderings.xml", f"<TermRenderingsList>{written}</TermRenderingsList>")
        return project_of(write(f"{name}/Settings.xml", settings()).parent)

    source = project("a", a="Paul*", b="temple (the building)", c="love", d="spirit", e="Rome", f="spirit")
    target = project(
        "b", "e", a="Phawuloos*", b="beeta||kawo", c="siiq*", d="x", e="Roome", f="y", g="bahire"
    )
    write("b/ProjectBiblicalTerms.xml", '<List><Term Id="g"><Gloss>sea; lake (large)</Gloss></Term></List>')
    assert key_terms(source, target) == [("Paul", "Phawuloos"), ("sea", "bahire"), ("lake", "bahire")]
    assert key_terms(None, project("c", Paul="Paulo")) == [("Paul", "Paulo")]


def test_a_book_stays_in_its_projects_encoding(write):
    write("b/Settings.xml", settings(encoding=1250))
    source = open_document(write("a.sfm", book("RUT", {1: ["one", "two"]})))
    path = write("b/08RUTTes.SFM", book("RUT", {1: ["ő"]}).encode("cp1250"))
    target = Target.of(source, path, None)
    blanks = target.blanks(target.lacking)
    with pytest.raises(InputError, match="cannot hold 'я'"):
        target.saved_as(target.merged(blanks, ["я"]).parsed, path)
    target.saved_as(target.merged(blanks, ["ű"]).parsed, path)
    assert "\\v 1 ő\n\\v 2 ű" in path.read_text("cp1250")
