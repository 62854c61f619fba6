import json

import pytest

from fewpair.common.errors import InputError
from fewpair.corpus import ReadOptions, read_aligned, read_any, read_pairs, read_terms, read_text

ENGLISH = r"""\id GEN
\c 1
\s A heading
\p \v 1 One\f + \ft a note\f* day. \v 2 Two
\q1 \nd lines\nd*. \v 3 Three. \v 4 Four. \v 5 Five.
\c 2 \p \v 1 Again.
"""
GERMAN = r"""\id GEN Genesis
\c 1 \p \v 1 Ein Tag. \v 2 Zwei Zeilen. \v 3-4 Drei und vier. \v 5
\c 2 \p \v 1 Wieder.
"""
VERSES = [
    ("One day.", "Ein Tag."),
    ("Two lines.", "Zwei Zeilen."),
    ("Three. Four.", "Drei und vier."),
    ("Again.", "Wieder."),
]


def test_books_pair_by_verse(write):
    rows = read_aligned(write("en.usfm", ENGLISH), write("de.sfm", GERMAN))
    assert (rows.items, rows.dropped.total()) == (VERSES, 3)


def test_folders_pair_their_books_by_code(write, tmp_path, messages):
    write("en/01GENWEB.SFM", ENGLISH)
    write("en/02EXOWEB.SFM", ENGLISH.replace("GEN", "EXO"))
    write("en/Settings.xml", "<ScriptureText/>")
    write("de/genesis.usfm", GERMAN)
    assert read_aligned(tmp_path / "en", tmp_path / "de").items == VERSES
    assert "02EXOWEB.SFM" in messages.text
    assert read_text(tmp_path / "de").items == [target for _, target in VERSES]


def test_a_range_of_verses_is_joined_on_both_sides(write, messages):
    left = ["A.", "B.", "C.", "D.", "E.", "<range>", "", "H.", "I."]
    right = ["a.", "b c d.", "<range>", "<range>", "e.", "f.", "g h.", "<range>", "i."]
    files = write("en.txt", "\n".join(left)), write("de.txt", "\n".join(right))
    expected = [("A.", "a."), ("B. C. D.", "b c d."), ("E.", "e. f."), ("I.", "i.")]
    assert read_aligned(*files).items == expected
    assert "<range>" in messages.text
    table = write("a.tsv", "".join(f"{a}\t{b}\n" for a, b in zip(left, right, strict=True)))
    assert read_pairs(table).items == expected
    assert "<range>" not in read_text(files[1]).items


def test_app_strings_pair_by_key_in_any_order_and_format(write):
    english = {"menu": {"open": "Open", "close": "Close", "same": "Not done yet"}, "new": "New"}
    german = "de:\n  menu:\n    same: Not done yet\n    close: Schließen\n    open: Öffnen\n"
    rows = read_aligned(write("en.json", json.dumps(english)), write("de.yml", german))
    assert (rows.items, rows.dropped.total()) == ([("Open", "Öffnen"), ("Close", "Schließen")], 2)


@pytest.mark.parametrize(
    "strings",
    [{"menu": {"open": "Open it", "close": "Close it"}}, {"menu.open": "Open it", "menuClose": "Close it"}],
)
def test_one_file_of_app_strings_is_text_and_no_pairs(strings, write):
    path = write("en.json", json.dumps(strings))
    with pytest.raises(InputError, match=r"holds one language.*--pair-files"):
        read_pairs(path)
    assert read_any(path, ReadOptions()).items == read_text(path).items == ["Open it", "Close it"]


def srt(*cues):
    return "\n".join(f"00:00:{start:02},000 --> 00:00:{end:02},000\n{text}\n" for start, end, text in cues)


def test_subtitles_pair_by_cue_or_by_time(write):
    english = write("en.srt", srt((1, 3, "When it rained,"), (3, 5, "we left."), (8, 9, "Yes.")))
    same = srt((11, 13, "Es regnete."), (13, 15, "Wir gingen."), (18, 19, "Ja."))
    fewer = srt((1, 5, "Es regnete. Wir gingen."), (8, 9, "Ja."))
    for german in same, fewer:
        assert read_aligned(english, write("de.srt", german)).items == [
            ("When it rained, we left.", "Es regnete. Wir gingen."),
            ("Yes.", "Ja."),
        ]


def test_documents_pair_by_position_or_not_at_all(write):
    english = write("en.md", "# Title\n\nRun `ls` in\na **shell**.\n")
    german = write("de.html", "<h1>Titel</h1><p>Starte <code>ls</code>.</p>")
    assert read_aligned(english, german).items == [("Title", "Titel"), ("Run ls in a shell.", "Starte ls.")]
    with pytest.raises(InputError, match=r"has 2 paragraphs.* has 1"):
        read_aligned(english, write("de.md", "# Titel\n"))
    with pytest.raises(InputError, match="different formats"):
        read_aligned(english, write("de.txt", "a\nb\nc\nd\n"))


def po(language, target):
    return f'msgid ""\nmsgstr "Language: {language}\\n"\n\nmsgid "Save"\nmsgstr "{target}"\n'


@pytest.mark.parametrize(("first", "second"), [("de", "fr"), ("zh_CN", "zh_TW")])
def test_a_folder_of_several_languages_gives_the_one_asked_for(first, second, write, tmp_path):
    for language in first, second:
        write(f"locale/{language}/app.po", po(language, f"in {language}"))
    folder = tmp_path / "locale"
    for options in ReadOptions(), ReadOptions(source_lang="en"):
        with pytest.raises(InputError, match=f"several languages: {first}, {second}"):
            read_pairs(folder, options)
    for language in first, second:
        tag = language.replace("_", "-")
        assert read_pairs(folder, ReadOptions(target_lang=tag)).items == [("Save", f"in {language}")]
        assert read_pairs(folder, ReadOptions(source_lang=tag)).items == [(f"in {language}", "Save")]


def test_a_catalogue_is_turned_round_only_into_english(write):
    path = write("fr.po", po("fr", "Fermer"))
    assert read_pairs(path, ReadOptions(target_lang="en")).items == [("Fermer", "Save")]
    with pytest.raises(InputError, match="holds fr, not de"):
        read_pairs(path, ReadOptions(target_lang="de"))


@pytest.mark.parametrize(("first", "second"), [("zh-CN", "zh-TW"), ("pt-PT", "pt-BR")])
def test_a_memory_gives_only_the_variant_asked_for(first, second, write):
    unit = '<tu><tuv xml:lang="en"><seg>Save</seg></tuv><tuv xml:lang="{0}"><seg>in {0}</seg></tuv></tu>'
    path = write("a.tmx", f'<tmx version="1.4"><body>{unit.format(first)}{unit.format(second)}</body></tmx>')
    assert read_pairs(path, ReadOptions(target_lang=second)).items == [("Save", f"in {second}")]


TBX = """<martif type="TBX"><text><body><termEntry>
<langSet xml:lang="en"><tig><term>file</term></tig><tig><term>record</term></tig></langSet>
<langSet xml:lang="de">
  <tig><term>File</term><termNote type="administrativeStatus">deprecatedTerm-admn-sts</termNote></tig>
  <tig><term>Datei</term></tig>
  <tig><term>Akte</term><termNote type="administrativeStatus">preferredTerm-admn-sts</termNote></tig>
</langSet></termEntry>
<termEntry><langSet xml:lang="en"><tig><term>file</term></tig></langSet>
<langSet xml:lang="de"><tig><term>Feile</term></tig></langSet></termEntry></body></text></martif>"""


def test_a_term_base_gives_each_synonym_the_preferred_term(write, messages):
    third = TBX.replace("martif", "tbx").replace("termEntry", "conceptEntry").replace("langSet", "langSec")
    for text in TBX, third.replace("tig", "termSec"):
        path = write("terms.tbx", text)
        assert dict(read_terms(path).items) == {"file": "Akte", "record": "Akte"}
        assert dict(read_terms(path, ReadOptions(source_lang="de")).items) == dict.fromkeys(
            ["Akte", "Datei", "Feile"], "file"
        )
    assert "second entry, such as 'file'" in messages.text


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            "a.txt",
            "# Glossary -*- coding: utf-8 -*-\nHund\thound\tonly for hunting\nMann\tman\nWasser\tsea\n",
        ),
        ("a.tsv", "Hund\thound\tan animal\nMann\tman\ta person\nWasser\tsea\n"),
        ("a.csv", "Hund,hound\nMann,man,a note,and more\nWasser,sea\n"),
        ("a.csv", "de;en;Hinweis\nHund;hound;an animal\nMann;man;a person\nWasser;sea;wet\n"),
    ],
)
def test_notes_on_some_rows_of_a_glossary_are_ignored(name, text, write):
    assert read_terms(write(name, text)).items == [("Hund", "hound"), ("Mann", "man"), ("Wasser", "sea")]
