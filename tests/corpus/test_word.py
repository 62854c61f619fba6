"""python-docx writes and reads the documents here, so that our parser is not its own oracle."""

import io
import re
import zipfile

import docx
import pytest

from fewpair.common.errors import InputError
from fewpair.corpus import ReadOptions, open_document, read_aligned, read_pairs

W = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'


@pytest.fixture(scope="module")
def letter():
    document, content = docx.Document(), io.BytesIO()
    document.add_heading("A letter")
    paragraph = document.add_paragraph("The b")
    paragraph.add_run("ig ")
    paragraph.add_run("dog").bold = True
    paragraph.add_run(" runs.\tAway")
    document.add_paragraph().add_run("Red").italic = True
    document.paragraphs[-1].add_run(" houses stand here")
    document.add_table(1, 2).cell(0, 1).text = "A cell"
    document.sections[0].header.paragraphs[0].text = "A header"
    document.save(content)
    return content.getvalue()


def archive(**parts):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as zipped:
        for name, body in parts.items():
            zipped.writestr(f"word/{name}.xml", f"<w:{name} {W}>{body}</w:{name}>")
    return content.getvalue()


def members(content):
    with zipfile.ZipFile(io.BytesIO(content)) as zipped:
        return {name: zipped.read(name) for name in zipped.namelist()}


def test_an_unchanged_document_has_the_same_parts(letter):
    document = open_document(letter, ReadOptions(target_lang="en"))
    assert members(document.with_translations(document.texts)) == members(letter)


def test_runs_keep_their_formatting_in_the_body_a_table_and_a_header(letter):
    document = open_document(letter)
    assert document.texts == [
        *(
            "A letter",
            "The big <g1>dog</g1> runs.",
            "Away",
            "<g1>Red</g1> houses stand here",
            "A cell",
            "A header",
        )
    ]
    translations = ["Brief", "Der <g1>Hund</g1> <&> läuft.", "Fort", "Hier <g1>rote</g1>", "Zelle", "Kopf"]
    result = docx.Document(io.BytesIO(document.with_translations(translations)))
    heading, first, second = result.paragraphs
    assert (heading.text, heading.style.name) == ("Brief", "Heading 1")
    assert [(run.text, run.bold) for run in first.runs if run.text] == [
        ("Der ", None),
        ("Hund", True),
        (" <&> läuft.\tFort", None),
    ]
    assert [(run.text, run.italic) for run in second.runs if run.text] == [("Hier ", None), ("rote", True)]
    assert (result.tables[0].cell(0, 1).text, result.sections[0].header.paragraphs[0].text) == (
        "Zelle",
        "Kopf",
    )


def test_footnotes_links_fields_and_deleted_text():
    body = """<w:p><w:r><w:t xml:space="preserve">See all of </w:t></w:r><w:bookmarkStart/>
    <w:hyperlink w:anchor="a"><w:r><w:t>this</w:t></w:r></w:hyperlink>
    <w:r><w:footnoteReference w:id="1"/></w:r>
    <w:del><w:r><w:delText>gone</w:delText></w:r></w:del><w:r><w:instrText>PAGE</w:instrText></w:r>
    <w:r><w:rPr><w:lang w:val="en"/></w:rPr><w:t xml:space="preserve"> now</w:t></w:r></w:p>"""
    note = "<w:footnote><w:p><w:r><w:footnoteRef/></w:r><w:r><w:t>A note</w:t></w:r></w:p></w:footnote>"
    before = archive(document=body, footnotes=note)
    document = open_document(before, ReadOptions(target_lang="en"))
    assert document.texts == ["See all of <g1>this</g1><g2/> now", "A note"]
    after = document.with_translations(["Sieh <g1>das</g1><g2/> jetzt", "Notiz"])
    assert open_document(after).texts == ["Sieh <g1>das</g1><g2/> jetzt", "Notiz"]
    for old, new in zip(members(before).values(), members(after).values(), strict=True):
        assert re.sub(rb"<w:t[ >].*?</w:t>", b"", old) == re.sub(rb"<w:t[ >].*?</w:t>", b"", new)


def test_two_documents_pair_by_position(letter, write):
    document = open_document(letter)
    shouted = document.with_translations([re.sub("g(?!1)|e", "X", text) for text in document.texts])
    pairs = read_aligned(write("en.docx", letter), write("xx.docx", shouted)).items
    assert (len(pairs), pairs[1]) == (6, ("The big dog runs.", "ThX biX doX runs."))
    with pytest.raises(InputError, match="--pair-files"):
        read_pairs(write("en.docx", letter))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (archive(document="<w:p>")[:-30], "not a readable Word document"),
        (archive(document="<w:p>"), "not valid XML"),
        (b"plain text", "not a .docx file"),
    ],
    ids=["cut short", "bad XML", "text"],
)
def test_a_damaged_document_is_refused(content, message, write):
    with pytest.raises(InputError, match=message):
        open_document(write("a.docx", content))


def run(content):
    return f'<w:r><w:t xml:space="preserve">{content}</w:t></w:r>'


def field(instruction, result):
    marks = [f'<w:r><w:fldChar w:fldCharType="{each}"/></w:r>' for each in ("begin", "separate", "end")]
    return f"{marks[0]}<w:r><w:instrText>{instruction}</w:instrText></w:r>{marks[1]}{result}{marks[2]}"


@pytest.mark.parametrize("kind", ["bookmark", "commentRange"])
def test_a_range_stays_around_its_words(kind):
    def paragraph(before, inside, after):
        ends = [f'<w:{kind}{end} w:id="1"/>' for end in ("Start", "End")]
        cursor = '<w:bookmarkStart w:id="0" w:name="_GoBack"/><w:bookmarkEnd w:id="0"/>'
        return f"<w:p>{run(before)}{cursor}{ends[0]}{run(inside)}{ends[1]}{run(after)}</w:p>"

    document = open_document(archive(document=paragraph("The ", "big dog", " runs")))
    assert document.texts == ["The <g1>big dog</g1> runs"]
    after = document.with_translations(["Der <g1>Hund</g1> rennt"])
    assert members(after) == members(archive(document=paragraph("Der ", "Hund", " rennt")))


def test_a_citation_is_kept_and_the_text_of_a_link_is_not():
    bibliography = field("ADDIN ZOTERO_BIBL", f"{run('Dogs')}</w:p><w:p>{run('Cats')}")
    body = f"<w:p>{run('As ')}{field(' ADDIN CSL_CITATION', run('Young on dogs'))}{run(' says')}</w:p>"
    body += f"<w:p>{field('HYPERLINK x', run('A link'))}</w:p><w:p>{bibliography}</w:p>"
    body += f'<w:p>{run("By ")}<w:fldSimple w:instr="AUTHOR">{run("Young")}</w:fldSimple></w:p>'
    document = open_document(archive(document=body))
    assert document.texts == ["As <g1/> says", "A link", "By <g1/>"]
    after = members(document.with_translations([None, None, "<g1/> schrieb"]))["word/document.xml"].decode()
    assert f"{run('Young')}</w:fldSimple>{run(' schrieb')}" in after


def test_a_draft_has_the_targets_language_its_charts_and_no_bound_data():
    control = '<w:sdt><w:sdtPr><w:dataBinding w:xpath="/a"/></w:sdtPr><w:sdtContent>{}</w:sdtContent></w:sdt>'
    parts = {
        "document": f"<w:p>{control.format(run('Title'))}</w:p>",
        "styles": '<w:lang w:val="en-US" w:bidi="he-IL"/>',
    }
    content = io.BytesIO(archive(**parts))
    with zipfile.ZipFile(content, "a") as zipped:
        zipped.writestr("word/charts/chart1.xml", "<c:c><a:p><a:r><a:t>Sales</a:t></a:r></a:p></c:c>")
    document = open_document(content.getvalue(), ReadOptions(target_lang="de"))
    after = members(document.with_translations(["Titel", "Umsatz"]))
    assert b'<w:lang w:val="de-DE" w:bidi="he-IL"/>' in after["word/styles.xml"]
    assert b"<a:t>Umsatz</a:t>" in after["word/charts/chart1.xml"]
    assert b"dataBinding" not in after["word/document.xml"]
