"""FLEx's and ELAN's texts: the same three sentences in each, of which the last lacks glosses."""

from itertools import count

import pytest
from lxml import etree

from fewpair.common.errors import InputError
from fewpair.corpus import ReadOptions, open_document, read_pairs

SENTENCES = [
    ("Dogs bark.", [("kanat", {"kana": "wild dog", "-t": "PL"}), ("woxo", {"woxo": "bark"})]),
    ("And a house.", [("keettay", {"keetta": "house", "=y": "and"})]),
    ("", [("kana", {"kana": "hound"}), ("keettat", {"keetta": "", "-t": ""})]),
]


def flextext():
    def items(form, gloss):
        return f'<item type="txt" lang="wal">{form}</item>' + (
            f'<item type="gls" lang="en">{gloss}</item>' if gloss else ""
        )

    phrases = ""
    for free, words in SENTENCES:
        written = "".join(
            f"<word>{items(word, '')}<morphemes>"
            + "".join(f"<morph>{items(*each)}</morph>" for each in morphemes.items())
            + "</morphemes></word>\n"
            for word, morphemes in words
        )
        stop = '<word><item type="punct" lang="wal">.</item></word>'
        phrases += f'<phrase><words>{written}{stop}</words><item type="gls" lang="en">{free}</item></phrase>'
    body = f"<paragraphs><paragraph><phrases>{phrases}</phrases></paragraph></paragraphs>"
    return f'<document version="2"><interlinear-text>{body}</interlinear-text></document>'


def eaf(names=("tx@A", "word@A", "mb@A", "ge@A", "ft@A"), timed_words=False):
    tiers, ids, slots = [[] for _ in names], count(1), []

    def add(tier, value, parent=None, time=None):
        name, kind, place = f"a{next(ids)}", "REF", f'ANNOTATION_REF="{parent}"'
        if time is not None:
            slots.append(f'<TIME_SLOT TIME_SLOT_ID="t{name}" TIME_VALUE="{time}"/>')
            kind, place = "ALIGNABLE", f'TIME_SLOT_REF1="t{name}" TIME_SLOT_REF2="t{name}"'
        content = f'ANNOTATION_ID="{name}" {place}><ANNOTATION_VALUE>{value}</ANNOTATION_VALUE>'
        tiers[tier].append(f"<ANNOTATION><{kind}_ANNOTATION {content}</{kind}_ANNOTATION></ANNOTATION>\n")
        return name

    for number, (free, words) in enumerate(SENTENCES):
        sentence = add(0, " ".join(word for word, _ in words), time=10 * number)
        add(4, free, sentence)
        for index, (word, morphemes) in enumerate(words):
            parent = add(1, word, sentence, 10 * number + index if timed_words else None)
            for form, gloss in morphemes.items():
                morpheme = add(2, form, parent)
                if gloss or form == "-t":  # One gloss is empty, and one is missing.
                    add(3, gloss, morpheme)
    kinds, parents = ["top", "cut", "cut", "link", "link"], ["", names[0], names[1], names[2], names[0]]
    written = "".join(
        f'<TIER TIER_ID="{name}" LINGUISTIC_TYPE_REF="{kind}" PARENT_REF="{parent}">{"".join(tier)}</TIER>'
        for name, kind, parent, tier in zip(names, kinds, parents, tiers, strict=True)
    )
    types = '<LINGUISTIC_TYPE LINGUISTIC_TYPE_ID="link" CONSTRAINTS="Symbolic_Association"/>'
    head = f"<HEADER/><TIME_ORDER>{''.join(slots)}</TIME_ORDER>"
    return f"<ANNOTATION_DOCUMENT>{head}{written}{types}</ANNOTATION_DOCUMENT>"


FILES = [
    ("a.flextext", flextext()),
    ("a.xml", flextext().replace("phrase>", "word>")),
    ("a.eaf", eaf()),
    (
        "a.xml",
        eaf(["A_phrase", "A_word-txt-wal", "A_morph-txt-wal", "A_morph-gls-en", "A_phrase-gls-en"], True),
    ),
]
PAIRS = [("kanat woxo", "wild.dog-PL bark"), ("keettay", "house=and"), ("kana", "hound")]
each_file = pytest.mark.parametrize(("name", "text"), FILES, ids=range(len(FILES)))


@each_file
def test_glossed_sentences_are_pairs_with_toolboxs_columns(name, text, write):
    path = write(name, text)
    assert read_pairs(path).items == PAIRS
    assert read_pairs(path, ReadOptions(columns="morphemes,free")).items[1] == ("keetta=y", "And a house.")


@each_file
def test_only_empty_glosses_are_filled_and_a_draft_is_not_learned_from(name, text, write):
    document = open_document(write(name, text))
    assert document.texts == ["kana keettat"]
    assert document.filled(["too many words"]) == (text.encode(), [0])
    drafted, confirmed = (document.with_translations(["dog h&me-PL"], each) for each in ([], [0]))
    assert open_document(write(name, drafted)).texts == []
    assert read_pairs(write(name, drafted)).items == PAIRS
    assert read_pairs(write(name, confirmed)).items == [*PAIRS[:2], ("kana keettat", "hound h&me-PL")]
    ids = etree.fromstring(drafted).xpath("//@ANNOTATION_ID")
    assert len(ids) == len(set(ids))


def test_an_edited_draft_in_elan_is_a_persons(write):
    drafted = open_document(write("a.eaf", eaf())).with_translations(["dog hut-SG"])
    edited = drafted.replace(b">hut<", b">house<").replace(b">SG<", b">PL<")
    assert read_pairs(write("a.eaf", edited)).items[2] == ("kana keettat", "hound house-PL")


def test_without_glosses_elans_translations_are_learned_and_filled(write):
    path = write("a.eaf", eaf(["Anna", "words", "parts", "notes", "Translation"]))
    assert read_pairs(path).items == [("kanat woxo", "Dogs bark."), ("keettay", "And a house.")]
    assert b">A dog at home.<" in open_document(path).with_translations(["A dog at home."])


def test_tiers_without_a_role_are_refused(write):
    with pytest.raises(InputError, match="no tier of glosses or translations"):
        read_pairs(write("a.eaf", eaf("abcde")))
