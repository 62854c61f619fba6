import json

import pytest

from fewpair.common.errors import InputError
from fewpair.corpus import ReadOptions, open_document, read_pairs


def unit(value, state="translated"):
    return {"stringUnit": {"state": state, "value": value}}


def plural(state="translated", **forms):
    return {"variations": {"plural": {name: unit(text, state) for name, text in forms.items()}}}


def as_xcode_writes(**strings):
    catalogue = {"sourceLanguage": "en", "strings": strings, "version": "1.0"}
    return json.dumps(catalogue, indent=2, separators=(",", " : "), sort_keys=True, ensure_ascii=False)


def strings(**polish):
    """With a translation into Polish for each key that is named."""
    count = {"argNum": 1, "formatSpecifier": "lld", **plural(one="%arg dog", other="%arg dogs")}
    localizations = {
        "Open": {"de": unit("Öffnen"), "sv": unit("Öppna", "needs_review")},
        "Close": {"pl": unit("", "new")},
        "done": {"en": unit("All done"), "pl": unit("Gotowe")},
        "files": {"en": plural(one="%lld file", other="%lld files")},
        "seen": {"en": {**unit("Saw %#@n@"), "substitutions": {"n": count}}},
        "Help": {},
    }
    for key, value in polish.items():
        localizations[key]["pl"] = value
    entries = {key: {"localizations": each} if each else {} for key, each in localizations.items()}
    return as_xcode_writes(**entries, Brand={"shouldTranslate": False}, Old={"extractionState": "stale"})


def test_the_targets_missing_strings_are_added_as_xcode_would_write_them(write):
    catalogue = open_document(write("a.xcstrings", strings()), ReadOptions(target_lang="pl"))
    filled = catalogue.with_translations([text.replace("o", "ó") for text in catalogue.texts], confirmed=[0])
    files, dogs = "%lld files", "%arg dógs"
    count = plural("needs_review", one="%arg dóg", few=dogs, many=dogs, other=dogs)
    assert filled.decode() == strings(
        Close=unit("Clóse"),
        Help=unit("Help", "needs_review"),
        Open=unit("Open", "needs_review"),
        files=plural("needs_review", one="%lld file", few=files, many=files, other=files),
        seen={
            **unit("Saw %#@n@", "needs_review"),
            "substitutions": {"n": {"argNum": 1, "formatSpecifier": "lld", **count}},
        },
    )
    assert open_document(write("b.json", filled), ReadOptions(target_lang="pl")).texts == []


def test_only_finished_translations_are_learned_from(write):
    path = write("a.xcstrings", strings(Open=unit("Draft", "needs_review"), files=plural(few="A", other="B")))
    pairs = read_pairs(path, ReadOptions(source_lang="en", target_lang="pl")).items
    assert pairs == [("All done", "Gotowe"), ("%lld files", "B")]


def test_a_translation_can_be_marked_or_made_new(write):
    parsed = open_document(write("a.xcstrings", strings()), ReadOptions(target_lang="pl")).parsed
    assert parsed.marked_stale(parsed, ["done"]) == strings(done=unit("Gotowe", "needs_review"))
    assert parsed.with_entries(parsed, ["done", "Help"]) == strings(done=unit("All done", "new"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (strings(), "--target-lang"),
        ('{"strings": {}}', "not a string catalogue"),
        (strings(Open={"stringUnit": {"value": 1}}), "not a string catalogue"),
        ("{\n", "line 2"),
    ],
)
def test_what_cannot_be_filled_is_refused(text, message, write):
    with pytest.raises(InputError, match=message):
        open_document(write("a.xcstrings", text))
