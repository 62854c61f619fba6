import pytest
from hypothesis import given
from hypothesis import strategies as st

from fewpair.common.types import Pair
from fewpair.text.places import Places
from fewpair.text.policy import Policy
from fewpair.text.protected import KINDS
from fewpair.text.punctuation import Punctuation

POLICY = Policy(list(KINDS), True, 60, restores_end_mark=True)
GERMAN = Punctuation([Pair('Open "a".', "„a“ öffnen."), Pair("Open", "Öffnen")], POLICY)


@pytest.mark.parametrize(
    ("source", "output", "mended"),
    [
        ('"Open it"', "»Öffne es»", "»Öffne es«"),
        ('"Open it"', '„Öffne es"', "„Öffne es“"),
        ('"Open it"', "„Öffne es", "„Öffne es“"),
        ('"Open it"', "„Öffne es “", "„Öffne es“"),
        ('"Open it"', "« Ouvre ça »", "« Ouvre ça »"),
        ("Open '%s' now.", "Öffne %s jetzt.", "Öffne „%s“ jetzt."),
        ("Open %s now", "Öffne „%s jetzt", "Öffne %s jetzt"),
        ("Open %s", "„%s“ öffnen", "„%s“ öffnen"),
        ("He said, “Go home.", "Er sagte: „Geh heim.“", "Er sagte: „Geh heim."),
        ("Come back.”", "Komm zurück.", "Komm zurück.“"),
        ("The dogs' toys", "Der Hunde Spielzeug", "Der Hunde Spielzeug"),
        ("A man (in parks) runs.", "Ein Mann in Parks) rennt.", "Ein Mann (in Parks) rennt."),
        ("It runs (to.)", "Es rennt (.)", "Es (rennt.)"),
        ("A man runs", "Ein Mann rennt :)", "Ein Mann rennt :)"),
        ('<a b="c">It</a>', '<a b="c">Es</a>', '<a b="c">Es</a>'),
        ("Where is the dog?", "Der Hund? Where ist", "Der Hund Where ist?"),
        ("(It is here!)", "(Es ist! hier)", "(Es ist hier!)"),
        ("It runs.", "Es rennt", "Es rennt."),
        ("It runs።", "Es rennt", "Es rennt።"),
        ("Delete %s?", "? Lösche %s.", "Lösche %s?"),
        ("See <b>the help</b>.", "Siehe <b>. die Hilfe</b>.", "Siehe <b>die Hilfe</b>."),
        ("<b>“Go home.”</b>", "<b>«, geh heim.”</b>.", "<b>„, geh heim.“</b>"),
        ("Open it", "Öffne es.", "Öffne es"),
        ("It runs", "Es rennt", "Es rennt"),
    ],
)
def test_marks_are_mended(source, output, mended):
    assert GERMAN.mended(Places(source), output) == mended


def test_a_language_without_quotes_and_closing_marks_gets_none():
    bare = Punctuation([Pair('Open "a".', "a öffnen")] * 50, POLICY)
    assert bare.mended(Places('Open "it".'), "es öffnen") == "es öffnen"


@given(st.text("ab \"'“”„()[].?中", min_size=1), st.text("xy \"'“”„()[].?中", min_size=1))
def test_mending_changes_no_letter(source, output):
    mended = GERMAN.mended(Places(source), output)
    assert mended == source or [c for c in mended if c.isalpha()] == [c for c in output if c.isalpha()]
