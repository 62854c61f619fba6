"""A model folder from someone else cannot run code, or reach a file outside itself."""

import json
from contextlib import suppress

import pytest

from fewpair import store
from fewpair.common.errors import ModelError
from fewpair.ngram.kneser_ney import estimate_ngrams
from fewpair.phrase_based.table import PhraseTable
from fewpair.store.folder import _manifest_digest
from fewpair.text.tokens.vocabulary import RaggedIds, Vocabulary

MODEL = Vocabulary([f"word{n}" for n in range(2000)])


@pytest.fixture
def folder(tmp_path):
    store.save(MODEL, tmp_path / "model")
    return tmp_path / "model"


def manifest_of(folder):
    return json.loads((folder / "manifest.json").read_text())


def edit(folder, **changes):
    """With a checksum that fits, as a maker of such a folder would write it."""
    manifest = manifest_of(folder) | changes
    (folder / "manifest.json").write_text(json.dumps(manifest | {"checksum": _manifest_digest(manifest)}))


@pytest.mark.parametrize("kind", ["os.mkdir", "fewpair.text.tokens.vocabulary.Vocabulary", "", None, []])
def test_a_kind_is_never_an_import_path(kind, folder, tmp_path):
    edit(folder, parts={"model": {"kind": kind, "fields": {"path": {"value": str(tmp_path / "made")}}}})
    with pytest.raises(ModelError, match="damaged"):
        store.load(folder)
    assert not (tmp_path / "made").exists()


@pytest.mark.parametrize("way", ["relative", "absolute", "link"])
def test_a_file_outside_the_folder_is_not_read(way, folder):
    name = manifest_of(folder)["arrays"]
    outside = (folder / name).rename(folder.parent / name)
    if way == "link":
        (folder / name).symlink_to(outside)
    else:
        edit(folder, arrays=f"../{name}" if way == "relative" else str(outside))
    with pytest.raises(ModelError, match="damaged"):
        store.load(folder)


@pytest.mark.parametrize("name", [".lock", "manifest.json", "training-log.jsonl", "checkpoint-a.safetensors"])
def test_a_file_outside_the_folder_is_not_written(name, folder, tmp_path):
    (tmp_path / "mine").write_text("mine")
    (folder / name).unlink(missing_ok=True)
    (folder / name).symlink_to(tmp_path / "mine")
    with pytest.raises(ModelError, match="holds a link"):
        store.save(MODEL, folder)
    assert (tmp_path / "mine").read_text() == "mine"


@pytest.mark.parametrize("field", ["format", "format_version", "arrays", "blobs", "parts"])
@pytest.mark.parametrize("value", [None, "x", [1], {"model": 1}])
def test_a_malformed_manifest_is_refused(field, value, folder):
    edit(folder, **{field: value})
    with pytest.raises(ModelError):
        store.load(folder)


@pytest.mark.parametrize("pattern", ["manifest.json", "*.safetensors"])
@pytest.mark.parametrize("damage", [lambda data: data[:-5], lambda data: b"", lambda data: b"[" * 100_000])
def test_a_damaged_file_is_refused(pattern, damage, folder):
    [path] = folder.glob(pattern)
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(ModelError, match="damaged"):
        store.load(folder)


def test_a_newer_format_names_the_upgrade(folder):
    edit(folder, format_version=99)
    with pytest.raises(ModelError, match="Upgrade"):
        store.load(folder)


def test_any_changed_bit_of_a_manifest_is_refused_or_changes_nothing(tmp_path):
    store.save(Vocabulary(["one", "two"]), tmp_path)
    whole = (tmp_path / "manifest.json").read_bytes()
    for at, byte in enumerate(whole):
        (tmp_path / "manifest.json").write_bytes(whole[:at] + bytes([byte ^ 1 << at % 7]) + whole[at + 1 :])
        with suppress(ModelError):
            assert store.load(tmp_path).tokens == ["one", "two"]


def test_a_manifest_with_other_line_ends_is_not_damaged(folder):
    (folder / "manifest.json").write_bytes((folder / "manifest.json").read_bytes().replace(b"\n", b"\r\n"))
    assert store.load(folder).tokens == MODEL.tokens


def test_a_model_with_a_cut_manifest_can_be_saved_over(folder):
    (folder / "manifest.json").write_bytes((folder / "manifest.json").read_bytes()[:100])
    store.save(MODEL, folder)
    assert store.load(folder).tokens == MODEL.tokens


def test_another_programs_manifest_is_not_saved_over(tmp_path):
    (tmp_path / "manifest.json").write_text('{"name": "mine"')
    with pytest.raises(ModelError, match=r"holds manifest\.json"):
        store.save(MODEL, tmp_path)


def test_the_reverse_direction_is_built_when_it_is_first_used(toy, toy_folder, monkeypatch):
    built = []
    monkeypatch.setattr(PhraseTable, "__post_init__", lambda table: built.append(table))
    model = store.load(toy_folder)
    model.translate([toy.test[0].source])
    assert len(built) == 1
    assert not built[0].features.flags.owndata
    assert model.translate([toy.pairs[0].target], reverse=True)[0].text == toy.pairs[0].source
    assert len(built) == 2


@pytest.mark.parametrize(
    ("array", "column", "value"),
    [
        ("states", "first_arc", 10**6),
        ("states", "suffix", 5),
        ("arcs", "state", -1),
        ("arcs", "state", 10**6),
    ],
)
def test_a_language_model_cannot_point_outside_itself(array, column, value, tmp_path):
    model = estimate_ngrams(RaggedIds.of([[3, 4, 5], [5, 3]]), 6, 3)
    getattr(model, array)[column][4] = value
    store.save(model, tmp_path)
    with pytest.raises(ModelError, match="damaged"):
        store.load(tmp_path)
