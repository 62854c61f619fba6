import pytest

from fewpair.common.errors import InputError
from fewpair.corpus import ReadOptions, read_pairs
from fewpair.corpus.lexicon import read_lexicon

ENTRIES = {("kana", "dog"), ("kana", "hound"), ("keetta", "house"), ("keetta asa", "family member")}
LIFT = """<?xml version="1.0" encoding="UTF-8"?>
<lift version="0.13">
<entry><lexical-unit><form lang="wal"><text>kana</text></form></lexical-unit>
  <sense><gloss lang="en"><text>dog</text></gloss><gloss lang="fr"><text>chien</text></gloss>
    <example><form lang="wal"><text>Kanai woxxiis.</text></form></example></sense>
  <sense><gloss lang="en"><text>hound</text></gloss></sense></entry>
<entry><lexical-unit><form lang="wal"><text>keetta</text></form></lexical-unit>
  <sense><gloss lang="en"><text>house</text></gloss>
    <definition><form lang="en"><text>a building</text></form></definition></sense></entry>
<entry><lexical-unit><form lang="wal"><text>keetta asa</text></form></lexical-unit>
  <sense><definition><form lang="en"><text>family <span>member</span></text></form></definition></sense>
</entry>
<entry dateDeleted="2020-01-01"><lexical-unit><form lang="wal"><text>x</text></form></lexical-unit>
  <sense><gloss lang="en"><text>gone</text></gloss></sense></entry>
</lift>"""
MDF = r"""\_sh v3.0  400  MDF 4.0

\lx kana
\ps n
\ge dog
\de an animal that barks
\sn 2
\ge hound
\xv Kanai woxxiis.
\xe The dog ran.

\lx keetta
\de house
\se keetta asa
\ge family_member
"""
LISTS = {
    "cell.tsv": "kana\tdog; hound\nkeetta\thouse (of wood)\nkeetta asa\tfamily member\n",
    "commas.tsv": "kana\tdog, hound\nkeetta\thouse\nkeetta asa\tfamily member\n",
    "numbered.tsv": "kana\t1. dog 2. hound\nkeetta\thouse\nkeetta asa\tfamily member\n",
    "rows.csv": "kana,dog\nkana,hound\nkana,dog\nkeetta,house\nkeetta asa,family member\n",
    "cells.tsv": "kana\tdog\thound\nkeetta\thouse\nkeetta asa\tfamily member\n",
    "tagged.tsv": "kana\tn.\tdog; hound\nkeetta\tn.\thouse\nkeetta asa\tn.\tfamily member\n",
    "header.csv": "word,pos,gloss\nkana,n,dog; hound\nkeetta,n,house\nkeetta asa,phr,family member\n",
    "words.lift": LIFT,
    "words.xml": LIFT,
    "words.db": MDF,
    "words.sfm": MDF.replace("\n", "\r\n"),
}


def written(folder, name, text):
    (folder / name).write_bytes(text.encode())
    return folder / name


@pytest.mark.parametrize("name", LISTS)
def test_each_layout_gives_a_pair_for_each_sense(name, tmp_path):
    assert sorted(read_lexicon(written(tmp_path, name, LISTS[name])).items) == sorted(ENTRIES)


def test_lift_is_read_in_the_languages_that_are_asked_for(tmp_path):
    path = written(tmp_path, "words.lift", LIFT)
    assert read_lexicon(path, ReadOptions(source_lang="fr", target_lang="wal")).items == [("chien", "kana")]


def test_a_phrase_keeps_its_comma():
    assert read_lexicon([("ja, bitte", "yes, please")]).items == [("ja, bitte", "yes, please")]


def test_sentences_are_refused():
    with pytest.raises(InputError, match="Give it as --pairs"):
        read_lexicon([("Ein Hund läuft heute über die nasse Wiese.", "A dog runs over the wet grass today.")])


INTERLINEAR = r"""\_sh v3.0  400  Text

\ref 001
\tx Hunde    bellen
\mb Hund -e  bell -en
\ge dog  -PL bark -3PL
\ps n    -nf v    -vf

\tx ungern
\mb un-  gern
\ge NEG- gladly
\ft Dogs dislike
barking.

\ref 002
\tx Türschloß   klemmt
\mb Tür  Schloß klemm -t
\ge door lock   stick -3SG
\ft The lock sticks.
"""


def test_interlinear_text_has_a_gloss_for_each_word(tmp_path):
    path = written(tmp_path, "story.txt", INTERLINEAR)
    assert read_pairs(path).items[0] == ("Hunde bellen ungern", "dog-PL bark-3PL NEG-gladly")
    free = read_pairs(path, ReadOptions(columns="source,free")).items
    assert [target for _, target in free] == ["Dogs dislike barking.", "The lock sticks."]


@pytest.mark.parametrize("gap", ["  ", "    "], ids=["letters", "bytes"])
def test_the_parts_of_a_compound_are_found_by_their_columns(gap, tmp_path):
    text = f"\\t Türschloß  klemmt\n\\g door lock{gap}stick -3SG\n\n\\t Es klemmt\n\\g it stick-3SG\n"
    assert read_pairs(written(tmp_path, "story.txt", text)).items == [
        ("Türschloß klemmt", "door-lock stick-3SG"),
        ("Es klemmt", "it stick-3SG"),
    ]
