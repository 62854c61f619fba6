import shutil
import sqlite3
import subprocess
from contextlib import closing, nullcontext
from pathlib import Path

import pytest
from reviewed import with_new_word
from toy import write_lines

import fewpair
from fewpair.corpus import read_pairs
from fewpair.reviewing import session
from fewpair.reviewing.session import ConflictError
from fewpair.translation import update

FIXTURE = Path(__file__).parents[1] / "fixtures" / "review-1"


@pytest.fixture
def pairs(toy):
    return with_new_word(toy)


@pytest.fixture
def file(pairs, tmp_path):
    return write_lines(tmp_path / "text.txt", [source for source, _ in pairs])


@pytest.fixture
def review(toy_model, file):
    with fewpair.review(toy_model, file) as opened:
        yield opened


def states(review):
    return [(each.status, each.text) for each in review.segments().segments]


def test_a_correction_reaches_later_drafts_but_no_edited_segment(review, pairs, toy_model):
    before = states(review)
    assert "zuzuki" in before[2][1]
    review.edit(1, "my zuzuki")
    review.confirm(0, pairs[0][1])
    after = states(review)
    assert after[:2] == [("confirmed", pairs[0][1]), ("edited", "my zuzuki")]
    assert "quogel" in after[2][1]
    assert toy_model.translate([pairs[2][0]])[0].text == before[2][1]


@pytest.mark.parametrize("kept_models", [0, 20])
def test_undo_makes_the_model_forget_and_keeps_what_was_typed(
    toy_model, file, pairs, monkeypatch, kept_models
):
    monkeypatch.setattr(session, "KEPT_MODELS", kept_models)
    with fewpair.review(toy_model, file) as review:
        before = states(review)
        review.confirm(1, before[1][1])
        review.confirm(0, pairs[0][1])
        assert (review.undo(), review.undo()) == (0, 1)
        assert states(review) == [("edited", pairs[0][1]), *before[1:]]
        with pytest.raises(fewpair.InputError, match="nothing to undo"):
            review.undo()


def test_discarding_gives_the_draft_back_and_can_be_undone(review, pairs):
    before = states(review)
    review.confirm(0, pairs[0][1])
    review.edit(0, "second thoughts")
    review.discard(0)
    assert states(review) == before
    review.undo()
    assert states(review)[0] == ("edited", "second thoughts")


def test_many_corrections_are_aligned_with_the_pairs_in_the_background(review, pairs, toy_model, monkeypatch):
    def table():
        return review.model.forward.system.proposers["phrases"].table

    monkeypatch.setattr(update, "MAX_INCREMENTAL_PAIRS", 1)
    monkeypatch.setattr(update, "MAX_UNALIGNED_SHARE", 0)
    first = table()
    for position in range(2):
        review.confirm(position, pairs[position][1])
        assert table() is first
        review.after_confirming()
    assert table() is not first
    assert "quogel" in states(review)[2][1]
    assert (review.undo(), review.undo(), table()) == (1, 0, first)


def test_the_same_call_resumes(toy_model, file, pairs):
    with fewpair.review(toy_model, file) as review:
        review.confirm(0, pairs[0][1])
        review.edit(3, "half a")
        expected, token = states(review), review.token
        with pytest.raises(fewpair.InputError, match="open in another review"):
            fewpair.review(toy_model, file)
    with fewpair.review(toy_model, file) as review:
        assert (states(review), review.token, review.progress().notices) == (expected, token, [])
    assert sorted(each.name for each in file.parent.iterdir()) == ["text.txt", "text.txt.review.sqlite"]


def test_a_stale_version_is_refused_and_a_repeated_request_is_not(review):
    version = review.confirm(0, "one tab", version=0)
    assert review.confirm(0, "one tab", version=0) == version
    with pytest.raises(ConflictError):
        review.edit(0, "another tab", version=0)
    review.confirm(0, "later")
    with pytest.raises(ConflictError):
        review.undo(version)
    assert states(review)[0] == ("confirmed", "later")


def test_an_earlier_decision_is_undone_and_later_ones_stay(review, pairs):
    version = review.confirm(0, pairs[0][1])
    review.confirm(1, "later")
    assert review.undo(version) == 0
    assert states(review)[:2] == [("edited", pairs[0][1]), ("confirmed", "later")]
    assert "zuzuki" in states(review)[2][1]
    assert review.model.translate([pairs[1][0]])[0].text == "later"


def test_rival_texts_are_kept_until_one_is_chosen(toy_model, file, tmp_path):
    with fewpair.review(toy_model, file) as review:
        review.confirm(0, "Theirs")
        review.edit_beside(0, "Mine")
    with fewpair.review(toy_model, file) as review:
        assert (states(review)[0], review.segments_at([0])[0].rivals) == (("edited", "Mine"), ["Theirs"])
        for export in review.export_file, review.export_confirmed:
            with pytest.raises(ConflictError, match="segment 1"):
                export(tmp_path / "out.txt")
        review.settle(0, "Theirs")
        assert (states(review)[0], review.segments_at([0])[0].rivals) == (("confirmed", "Theirs"), [])


PO_ENTRY = 'msgctxt "{}"\nmsgid "Na wa"\nmsgstr "{}"\n\n'


@pytest.mark.parametrize(
    ("name", "before", "after", "expected"),
    [
        ("a.json", '{"b":"Na wa","c":"Na wa"}', '{"a":"Na wa","b":"Na wa"}', ["draft", "confirmed"]),
        ("a.csv", "key,text\nb.x,Na wa\n", "key,text\na.x,Na wa\nb.x,Na wa\n", ["draft", "confirmed"]),
        ("a.json", '{"b":"Na wa"}', '{"a":"Na wa","b":"Na wa wa"}', ["draft", "edited"]),
        (
            "a.po",
            PO_ENTRY.format("a", ""),
            PO_ENTRY.format("a", "Mine") + PO_ENTRY.format("b", ""),
            ["draft"],
        ),
    ],
)
def test_work_belongs_to_its_key(toy_model, tmp_path, name, before, after, expected):
    (file := tmp_path / name).write_text(before)
    with fewpair.review(toy_model, file) as review:
        review.confirm(0, "Mine")
    file.write_text(after)
    for _ in range(2):
        with fewpair.review(toy_model, file) as review:
            segments = review.segments().segments
        assert [each.status for each in segments] == expected
        assert {each.text for each in segments if each.status != "draft"} <= {"Mine"}
        assert [each.earlier_source for each in segments] == [
            {"edited": "Na wa"}.get(each) for each in expected
        ]


@pytest.mark.parametrize(
    ("name", "source", "text", "written"),
    [
        ("a.md", "Na **wa** na *wa*.", "<g2>Two</g2> and <g1>one</g1>.", "*Two* and **one**."),
        ("a.md", "Na **wa** na.", "A <g1>dog </g1>runs.", "A **dog** runs."),
        ("a.md", "Na _wa_ na.", "The <g1>dog</g1>s run.", None),
        ("a.md", "Na **wa** na.", "A dog runs.", None),
        ("a.usfm", "\\id MAT\n\\c 1\n\\p\n\\v 1 Na wa.\n", "A dog // runs.", None),
        ("a.txt", "Na wa.", "Two\nlines", None),
        ("a.json", '{"a": "Na {name} wa"}', "The {nom} a", None),
        ("a.json", '{"a": "Na {name} wa {n}"}', "{n} a {name}s", "{n} a {name}s"),
        ("a.po", 'msgid "Na <b>wa</b>"\nmsgstr ""\n', "The <b>a", None),
        ("a.po", 'msgid "Na <b>wa</b>"\nmsgstr ""\n', "<b>The</b> a", "<b>The</b> a"),
        ("a.json", '{"a": "Na %d %B %Y"}', "The %B %e, %Y", "The %B %e, %Y"),
        ("a.json", '{"a": "Na 100%ig @wa"}', "The whole", "The whole"),
        ("a.json", '{"a": "{n, plural, other {# wa}}"}', "{n, plural, few {# a} other {# b}}", "few {# a}"),
        ("a.json", '{"a": "{n, plural, other {# wa}}"}', "{n, plural, other {# b}", None),
    ],
)
def test_a_text_is_refused_at_once_or_else_exported(toy_model, tmp_path, name, source, text, written):
    (file := tmp_path / name).write_text(source)
    with fewpair.review(toy_model, file) as review:
        if written is None:
            with pytest.raises(fewpair.InputError):
                review.confirm(0, text)
            return
        review.confirm(0, text)
        review.export_file(tmp_path / f"out-{name}")
        review.export_confirmed(tmp_path / "pairs.tmx")
    assert written in (tmp_path / f"out-{name}").read_text()
    assert "g1" not in (tmp_path / "pairs.tmx").read_text()


@pytest.mark.skipif(not shutil.which("msgfmt"), reason="needs gettext")
@pytest.mark.parametrize("language", ["c", "python"])
@pytest.mark.parametrize("form", [0, 1])
def test_just_what_msgfmt_accepts_is_confirmed(toy_model, tmp_path, language, form):
    def catalogue(*forms):
        header = "Content-Type: text/plain; charset=UTF-8\\nPlural-Forms: nplurals=2; plural=n != 1;\\n"
        entry = f'#, {language}-format\nmsgid "Na %s wa"\nmsgid_plural "Na %s wa %d"\n'
        entry += "".join(f'msgstr[{number}] "{text}"\n' for number, text in enumerate(forms))
        (tmp_path / "a.po").write_text(f'msgid ""\nmsgstr "{header}"\n\n{entry}')
        return tmp_path / "a.po"

    texts = [
        "%s a %d",
        "%d a %s",
        "%2$d a %1$s",
        "%2$d a %s",
        "%d a",
        "%s %d %s",
        "%s %d, 5 %",
        "%s %d, 5 %%",
    ]
    texts += ["%s a"] * (language == "c" or form == 1)
    with fewpair.review(toy_model, catalogue("", "")) as review:
        for text in texts:
            forms = [text if number == form else "%s %d" for number in range(2)]
            checked = subprocess.run(["msgfmt", "--check", "-o", tmp_path / "a.mo", catalogue(*forms)])
            with nullcontext() if checked.returncode == 0 else pytest.raises(fewpair.InputError):
                review.confirm(form, text)


def test_an_export_has_all_the_users_text_and_the_format_of_its_name(toy_model, tmp_path):
    (file := tmp_path / "a.md").write_text("Na **wa** na.\n\n- Na wa.\n\n@na wa\n")
    with fewpair.review(toy_model, file) as review:
        review.edit(0, "No tags yet")
        review.edit(1, "")
        review.confirm(2, "@anna = a")
        with pytest.raises(fewpair.InputError, match="segment 1 cannot be written"):
            review.export_file(tmp_path / "out.md")
        review.discard(0)
        with pytest.raises(fewpair.InputError, match="xlsx"):
            review.export_file(tmp_path / "out.xlsx")
        review.export_file(tmp_path / "out.md")
        review.export_confirmed(tmp_path / "pairs.csv")
    assert "- The a." in (tmp_path / "out.md").read_text()
    assert read_pairs(tmp_path / "pairs.csv").items == [("@na wa", "@anna = a")]


def test_a_catalogues_segments_have_their_numbers_and_comments(toy_model, tmp_path):
    header = 'msgid ""\nmsgstr "Plural-Forms: nplurals=3; plural=n==1 ? 0 : n==2 ? 1 : 2;\\n"\n\n'
    entry = '#. A title,\n#. so be short\nmsgid "Na"\nmsgid_plural "%d wa"\nmsgstr[0] ""\n'
    with fewpair.review(toy_model, write_lines(tmp_path / "a.po", [header + entry])) as review:
        notes = [each.note for each in review.segments().segments]
    assert notes == [f"(n = {numbers}) A title, so be short" for numbers in ("1", "2", "0, 3, 4, 5, 6…")]


def test_fuzzy_entries_are_offered_with_their_texts_and_stay_fuzzy_until_confirmed(toy_model, tmp_path):
    entries = [
        'msgid ""\nmsgstr "Plural-Forms: nplurals=2; plural=n != 1;\\n"\n',
        '#, fuzzy\nmsgid "Na\\n"\nmsgstr "Old\\n"\n',
        '#, fuzzy, c-format\n#| msgid "Wa"\nmsgid "Wa %s"\nmsgstr "It has no placeholder"\n',
        '#, fuzzy\nmsgid "Na wa"\nmsgid_plural "Na na"\nmsgstr[0] "One"\nmsgstr[1] "Many"\n',
        'msgid "Wa wa"\nmsgstr "Done"\n',
    ]
    (file := tmp_path / "a.po").write_text("\n".join(entries))
    with fewpair.review(toy_model, file) as review:
        found = [each.text for each in review.segments().segments]
        assert found == ["Old", "It has no placeholder", "One", "Many"]
        review.export_file(tmp_path / "same.po")
        review.confirm(0, "New")
        review.export_file(tmp_path / "out.po")
    assert (tmp_path / "same.po").read_text() == file.read_text()
    assert (tmp_path / "out.po").read_text().endswith("\n".join(entries[2:]))
    assert read_pairs(tmp_path / "out.po").items == [("Na", "New"), ("Wa wa", "Done")]


def test_a_catalogue_for_another_language_is_refused(toy_folder, tmp_path):
    (file := tmp_path / "a.po").write_text(
        'msgid ""\nmsgstr "Language: ru\\n"\n\n' + PO_ENTRY.format("a", "")
    )
    with pytest.raises(fewpair.InputError, match="asks for ru"):
        fewpair.review(shutil.copytree(toy_folder, tmp_path / "de-en"), file)


def test_what_is_no_text_or_count_is_refused(review):
    for mistake in (
        lambda: review.edit(0, None),
        lambda: review.confirm(0, "half \ud800"),
        lambda: review.segments(count=-1),
    ):
        with pytest.raises(fewpair.InputError):
            mistake()
    assert states(review)[0][0] == "draft"


def test_work_follows_its_segments_through_a_changed_file(toy_model, file, pairs, tmp_path):
    with fewpair.review(toy_model, file) as review:
        review.confirm(0, "gone")
        review.confirm(1, "moved")
        write_lines(file, ["Na wa.", "", pairs[3][0], pairs[1][0], pairs[1][0]])
        assert "changed on disk" in review.progress().notices[0]
    with fewpair.review(toy_model, file) as review:
        progress = review.progress()
        assert (progress.total, progress.confirmed, len(progress.notices)) == (4, 1, 2)
        assert [each.position for each in review.segments(show="confirmed").segments] == [3]
        review.export_confirmed(tmp_path / "pairs.tsv")
    assert [target for _, target in read_pairs(tmp_path / "pairs.tsv").items] == ["gone", "moved"]


def test_search_filters_and_pages(review, pairs):
    def positions(*arguments, **options):
        return [each.position for each in review.segments(*arguments, **options).segments]

    assert (positions(1, 2), review.segments(1, 2).next, review.segments(6, 2).next) == ([1, 2], 3, None)
    review.edit(4, "A ZUZUKI of mine")
    assert positions(search="Zuzuki") == [0, 2, 4]
    confidence = {each.position: each.draft.confidence for each in review.segments().segments}
    assert positions(show="doubtful") == sorted(sorted(confidence, key=confidence.get)[:2])
    assert {0, 2} <= set(positions(show="marked")) < set(confidence)
    review.confirm(0, pairs[0][1])
    assert positions(show="unconfirmed", search="zuzuki") == [2, 4]


def test_look_ups_include_what_was_confirmed(review, pairs, toy):
    review.confirm(0, pairs[0][1])
    entry = review.look_up("Zuzuki ")
    assert (entry.translations[0][0], entry.uses) == ("quogel", [pairs[0]])
    assert sum(probability for _, probability in entry.translations) <= 1 + 1e-9
    closest = review.similar(0)[0]
    assert closest[:2] in toy.pairs
    assert closest.source.split()[2:] == pairs[0][0].split()[2:]
    assert "The qu" + review.complete(2, "The qu") != "The qu"
    assert "77" in " ".join(review.check(1, pairs[1][1] + " 77").reasons)


def test_a_chapter_has_its_headings(toy_model, tmp_path):
    chapters = (f"\\c {n}\n\\s1 Na zuzuki\n\\p\n\\v 1 Na wa.\n" for n in (1, 10))
    file = write_lines(tmp_path / "a.usfm", ["\\id MAT", "\\mt1 Wa", *chapters])
    with fewpair.review(toy_model, file) as review:
        assert review.chapter_at(0) == review.chapter_at(2) == ("MAT 1", [0, 1, 2])
        assert review.chapter_at(3) == ("MAT 10", [3, 4])


def test_a_review_in_reverse_teaches_the_right_direction(toy_model, pairs, tmp_path):
    file = write_lines(tmp_path / "text.txt", [target for _, target in pairs])
    with fewpair.review(toy_model, file, reverse=True) as review:
        review.confirm(0, pairs[0][0])
        assert "zuzuki" in states(review)[2][1]
    with pytest.raises(fewpair.InputError, match="a review of reverse translations"):
        fewpair.review(toy_model, file)


def test_exports_hold_the_work_and_leave_the_inputs_alone(toy_folder, pairs, tmp_path):
    file = tmp_path / "app.po"
    file.write_text("".join(f'msgid "{source}"\nmsgstr ""\n\n' for source, _ in pairs[:3]), "utf-8")
    inputs = {path: path.read_bytes() for path in (file, *toy_folder.iterdir())}
    with fewpair.review(toy_folder, file) as review:
        review.confirm(0, pairs[0][1])
        review.edit(1, "=1+1 <b>")
        review.export_file(tmp_path / "out.po")
        review.confirm(1, "=1+1 <b>")
        for suffix in ("tmx", "xlsx"):
            review.export_confirmed(tmp_path / f"pairs.{suffix}")
            assert read_pairs(tmp_path / f"pairs.{suffix}").items == [pairs[0], (pairs[1][0], "=1+1 <b>")]
        review.export_model(tmp_path / "better")
        for export, place in ((review.export_file, file), (review.export_model, toy_folder)):
            with pytest.raises(fewpair.InputError, match="Name a"):
                export(place)
    entries = (tmp_path / "out.po").read_text("utf-8").strip().split("\n\n")
    assert ["fuzzy" in each for each in entries] == [False, True, True]
    assert "=1+1 <b>" in entries[1]
    assert "quogel" in entries[2]
    assert "quogel" in fewpair.load(tmp_path / "better").translate([pairs[2][0]])[0].text
    assert inputs == {path: path.read_bytes() for path in (file, *toy_folder.iterdir())}


@pytest.mark.parametrize("version", [1, 2])
def test_a_store_of_each_format_opens(toy_model, tmp_path, version):
    file = shutil.copytree(FIXTURE.with_name(f"review-{version}"), tmp_path / "copy") / "text.txt"
    with fewpair.review(toy_model, file) as review:
        assert states(review)[:2] == [("confirmed", "The quogel."), ("edited", "Hälf")]
        assert review.segments_at([1])[0].rivals == ["Other"] * (version - 1)
        assert review.progress().notices == []


def test_the_work_of_format_1_gets_its_keys(toy_model, tmp_path):
    store = shutil.copy(FIXTURE / "text.txt.review.sqlite", tmp_path / "store")
    for added in "", '"new": "Na zuzuki.", ':
        (file := tmp_path / "a.json").write_text(f'{{{added}"a": "Na zuzuki.", "b": "Na wa."}}')
        with fewpair.review(toy_model, file, store=store) as review:
            work = {each.key: each.text for each in review.segments().segments if each.status != "draft"}
        assert work == {"a": "The quogel.", "b": "Hälf"}


def test_a_damaged_store_is_named(toy_model, file, tmp_path):
    store = shutil.copy(FIXTURE / "text.txt.review.sqlite", tmp_path / "store")
    with closing(sqlite3.connect(store)) as connection, connection:
        connection.execute("UPDATE decisions SET answer = '{cut'")
    with pytest.raises(fewpair.InputError, match="store is damaged"):
        fewpair.review(toy_model, file, store=store)


@pytest.mark.parametrize(
    ("script", "message"),
    [("PRAGMA user_version = 3", "has format 3"), ("PRAGMA application_id = 0", "another program's")],
)
def test_a_foreign_store_is_refused_and_left_alone(toy_model, file, tmp_path, script, message):
    store = Path(shutil.copy(FIXTURE / "text.txt.review.sqlite", tmp_path / "store"))
    with closing(sqlite3.connect(store)) as connection:
        connection.execute(script)
    content = store.read_bytes()
    with pytest.raises(fewpair.InputError, match=message):
        fewpair.review(toy_model, file, store=store)
    assert store.read_bytes() == content


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("-", "There is no file"),
        ("{blank}", "no text"),
        ("{file} --store {file}", "would replace the input"),
        ("{file} --store {other}", "not a database"),
        ("{file} --store {file}/no/store", "Cannot keep the review"),
    ],
)
def test_mistakes_get_a_message(cli, toy_folder, file, tmp_path, arguments, message):
    files = {name: write_lines(tmp_path / name, lines) for name, lines in (("blank", " "), ("other", "ab"))}
    status, out, err = cli("review", toy_folder, *arguments.format(file=file, **files).split())
    assert (status, out, message in err) == (2, "", True)
