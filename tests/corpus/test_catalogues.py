"""XLIFF, PO and Qt, as their specifications say."""

import shutil
import subprocess

import polib
import pytest
from lxml import etree

from fewpair.common.errors import InputError
from fewpair.corpus import ReadOptions, open_document, read_pairs

DONE = "<trans-unit id='0'><source>done</source><target>fertig</target></trans-unit>"


def version_1(*units, language="de"):
    file = (
        f"<file source-language='en' target-language='{language}'><body>{DONE}{''.join(units)}</body></file>"
    )
    return f"<xliff version='1.2'>{file}</xliff>"


def version_2(*segments, more="trgLang='de'"):
    done = "<segment><source>done</source><target>fertig</target></segment>"
    file = f"<file><unit id='u'>{done}{''.join(segments)}</unit></file>"
    return f"<xliff version='2.0' srcLang='en' {more}>{file}</xliff>"


def unit(target, attributes=""):
    return f"<trans-unit id='1' {attributes}><source>open</source>{target}</trans-unit>"


def shouted(path, language="de", confirmed=()):
    catalogue = open_document(path, ReadOptions(target_lang=language))
    return catalogue.with_translations([text.upper() for text in catalogue.texts], confirmed).decode()


@pytest.mark.parametrize(
    "text",
    [
        version_1(unit("<target state='new'>open</target>")),
        version_1(unit("<target state='needs-translation'>open</target>")),
        version_2("<segment state='initial'><source>open</source><target>open</target></segment>"),
        version_2("<segment><source>open</source><target>open</target></segment>"),
    ],
)
def test_an_untranslated_copy_is_filled_and_never_trained_on(text, write):
    assert read_pairs(write("a.xlf", text)).items == [("done", "fertig")]
    filled = shouted(write("a.xlf", text))
    assert [each.text for each in etree.fromstring(filled).iter("target")] == ["fertig", "OPEN"]
    assert read_pairs(write("a.xlf", filled)).items == [("done", "fertig")]
    confirmed = shouted(write("a.xlf", text), confirmed={0})
    assert read_pairs(write("a.xlf", confirmed)).items == [("done", "fertig"), ("open", "OPEN")]


@pytest.mark.parametrize(
    "text",
    [
        version_1(unit("<target>auf</target>", "approved='no'")),
        version_1(unit("<target state-qualifier='fuzzy-match'>auf</target>")),
        version_1(unit("<target state='new'>auf</target>")),
        version_1(unit("", "translate='no'")),
        version_2("<segment state='initial'><source>open</source><target>auf</target></segment>"),
    ],
)
def test_an_unfinished_translation_is_neither_trained_on_nor_overwritten(text, write):
    assert read_pairs(write("a.xlf", text)).items == [("done", "fertig")]
    assert shouted(write("a.xlf", text)) == text


def test_each_file_has_its_own_languages(write):
    german, french = version_1(unit("")), version_1(unit(""), language="fr").replace("fertig", "fini")
    path = write("a.xlf", german.removesuffix("</xliff>") + french.partition(">")[2])
    assert read_pairs(path, ReadOptions(target_lang="fr")).items == [("done", "fini")]
    with pytest.raises(InputError, match="'de', 3 = 'fr'"):
        read_pairs(path)
    files = etree.fromstring(shouted(path, "fr"))
    assert [[each.text for each in file.iter("target")] for file in files] == [["fertig"], ["fini", "OPEN"]]
    with pytest.raises(InputError, match="has parts in de and fr, and the model writes it"):
        shouted(path, "it")


@pytest.mark.parametrize(
    ("target", "first"),
    [
        ("", "A."),
        ("<target/>", "A."),
        ("<target><mrk mtype='seg' mid='1'>Eins.</mrk> <mrk mtype='seg' mid='2'/></target>", "Eins."),
        ("<target><mrk mtype='seg' mid='1'>Eins.</mrk></target>", "Eins."),
    ],
)
def test_each_marked_segment_is_a_pair_or_is_filled(target, first, write):
    cut = "<seg-source><mrk mtype='seg' mid='1'>a.</mrk> <mrk mtype='seg' mid='2'>b.</mrk></seg-source>"
    path = write("a.sdlxliff", version_1(unit(cut + target)))
    assert read_pairs(path).items[1:] == ([("a.", first)] if first == "Eins." else [])
    marks = etree.fromstring(shouted(path)).findall(".//target/mrk")
    assert [(mark.get("mid"), mark.text) for mark in marks] == [("1", first), ("2", "B.")]


def test_version_2_gains_its_target_language_and_keeps_locked_text(write):
    source = "<source xml:space='preserve'>a <sm id='1' translate='no'/>Acme<em startRef='1'/> b</source>"
    catalogue = open_document(
        write("a.xlf", version_2(f"<segment>{source}</segment>", more="")), ReadOptions(target_lang="pt_BR")
    )
    assert catalogue.texts == ["a <g1/> b"]
    root = etree.fromstring(catalogue.with_translations(["x <g1/> y"]))
    target = root.findall(".//target")[-1]
    assert (root.get("trgLang"), "".join(target.itertext())) == ("pt-BR", "x Acme y")
    assert target.get("{http://www.w3.org/XML/1998/namespace}space") == "preserve"


HEADER = 'msgid ""\nmsgstr "Language: pl\\nContent-Type: text/plain; charset=UTF-8\\n{}"\n\n'
RULE = "Plural-Forms: nplurals=3; plural=n==1 ? 0 : n%10>=2 && n%10<=4 ? 1 : 2;\\n"
PLURAL = 'msgid "file"\nmsgid_plural "files"\nmsgstr[0] "{}"\nmsgstr[1] ""\nmsgstr[2] ""\n'


def test_no_plural_form_is_removed_or_overwritten(write):
    path = write("a.po", HEADER.format("") + PLURAL.format(""))
    assert list(polib.pofile(shouted(path))[0].msgstr_plural.values()) == ["FILE", "FILES", "FILES"]
    assert "no Plural-Forms rule" in open_document(path).parsed.notes[0]
    path = write("a.po", HEADER.format(RULE) + PLURAL.format("plik"))
    assert list(polib.pofile(shouted(path))[0].msgstr_plural.values()) == ["plik", "FILES", "FILES"]


ODD = 'domain "app"\n\nmsgid "a" "b"\nmsgstr\n"c" # a comment\n\nmsgid "d" msgstr ""\n\n'
ODD += '#, fuzzy\nmsgid "e"\nmsgstr "e"\n'


def test_all_that_msgfmt_accepts_is_read_and_filled(write):
    path = write("a.po", ODD)
    assert read_pairs(path).items == [("ab", "c")]
    assert shouted(path) == ODD.replace('msgid "d" msgstr ""', '#, fuzzy\nmsgid "d" msgstr "D"').replace(
        'str "e"', 'str "E"'
    )


def test_a_confirmed_entry_is_not_fuzzy_and_a_failed_one_says_so(write):
    catalogue = open_document(
        write("a.po", '#, fuzzy, c-format\nmsgid "a"\nmsgstr ""\n\nmsgid "b"\nmsgstr ""\n')
    )
    first, second = polib.pofile(catalogue.with_translations(["x", ""], confirmed={0}).decode())
    assert (first.msgstr, first.flags) == ("x", ["c-format"])
    assert (second.msgstr, second.fuzzy, "failed its checks" in second.tcomment) == ("b", True, True)


@pytest.mark.skipif(not shutil.which("msgfmt"), reason="needs GNU gettext")
def test_msgfmt_accepts_a_filled_catalogue(write):
    text = HEADER.format(RULE) + PLURAL.format("") + '\nmsgid "\\n\\"a\\"\\tb\\n"\nmsgstr ""\n'
    command = ["msgfmt", "--check", "--use-fuzzy", "-o", "-", write("b.po", shouted(write("a.po", text)))]
    assert b'\n"A"\tB\n' in subprocess.run(command, check=True, capture_output=True).stdout


QT = """<!DOCTYPE TS><TS version="2.1" language="de"><context><name>Window</name>
<message><source>done</source><translation>fertig</translation></message>
<message><source>unsure</source><translation type="unfinished">unsicher</translation></message>
<message><source>gone</source><translation type="vanished"></translation></message>
<message><source>a &amp; b</source><translation type="unfinished">{}</translation></message>
<message numerus="yes"><source>files</source><translation type="unfinished">
<numerusform>{}</numerusform><numerusform>{}</numerusform></translation></message>
</context></TS>"""


def test_qt_gives_its_finished_messages_and_gains_the_empty_ones(write):
    path = write("app_de.ts", QT.format("", "", ""))
    assert (read_pairs(path).items, read_pairs(path.parent).languages) == ([("done", "fertig")], (None, "de"))
    assert shouted(path) == QT.format("A &amp; B", "FILES", "FILES")
    assert read_pairs(write("b.ts", shouted(path, confirmed={0}))).items[1:] == [("a & b", "A & B")]


def test_a_source_of_nothing_but_a_placeholder_gets_its_target(write):
    catalogue = open_document(
        write("a.xlf", version_1("<trans-unit><source><x id='1'/></source></trans-unit>"))
    )
    content, failed = catalogue.filled(catalogue.texts)
    assert (etree.fromstring(content).find(".//target/x").get("id"), failed) == ("1", [])
