import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from reviewed import with_new_word
from toy import write_lines

import fewpair
from fewpair.corpus import read_pairs
from fewpair.reviewing import session
from fewpair.reviewing.session import ConflictError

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
    review.confirm(1, "later")
    with pytest.raises(ConflictError):
        review.undo(version)
    assert states(review)[:2] == [("confirmed", "one tab"), ("confirmed", "later")]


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
    closest = review.similar(0)[0]
    assert closest[:2] in toy.pairs
    assert closest.source.split()[2:] == pairs[0][0].split()[2:]
    assert "The qu" + review.complete(2, "The qu") != "The qu"
    assert "77" in " ".join(review.check(1, pairs[1][1] + " 77").reasons)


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


def test_a_store_of_format_1_opens(toy_model, tmp_path):
    file = shutil.copytree(FIXTURE, tmp_path / "copy") / "text.txt"
    with fewpair.review(toy_model, file) as review:
        assert states(review)[:2] == [("confirmed", "The quogel."), ("edited", "Hälf")]
        assert review.progress().notices == []


@pytest.mark.parametrize(
    ("script", "message"),
    [("PRAGMA user_version = 2", "has format 2"), ("PRAGMA application_id = 0", "another program's")],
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
