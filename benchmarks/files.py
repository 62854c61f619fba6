"""Structured files: a New Testament in USFM, each format at one and ten times a size, and hard inputs.

    python -m benchmarks.files DATA testament      drafts 27 books, and has usfmtc and LibreOffice read drafts
    python -m benchmarks.files DATA sizes hard     reads, fills and checks files, without a model

Each file of `sizes` and `hard` gets a process of its own, under a cap of 4 GB. Needs Linux, and python-docx.
"""

import io
import json
import resource
import shutil
import subprocess
import sys
import tempfile
import time
import zipfile
from pathlib import Path

from benchmarks.common import FEWPAIR, measure, parser, print_table
from fewpair import InputError
from fewpair.corpus import open_document

CAP = 4 << 30
VERSES = 7957
BOOKS = """MAT MRK LUK JHN ACT ROM 1CO 2CO GAL EPH PHP COL 1TH 2TH 1TI 2TI TIT PHM HEB JAS 1PE 2PE 1JN 2JN
    3JN JUD REV"""
TEXT = "The king went to the city and saw the people there"
W = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'


def word(body):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("word/document.xml", f"<w:document {W}><w:body>{body}</w:body></w:document>")
    return content.getvalue()


def times(n):
    return " --> ".join(f"{at // 3600:02}:{at // 60 % 60:02}:{at % 60:02},000" for at in (n, n + 1))


def repeated(entry, n, around="{}"):
    return around.replace("{}", "".join(entry.replace("#", str(k)).replace("~", TEXT) for k in range(n)))


SIZES = {
    "a.usfm": lambda n: repeated("\\v # ~ \\nd Lord\\nd*.\n", n, "\\id GEN\n\\c 1\n\\p\n{}"),
    "a.srt": lambda n: "".join(f"{k}\n{times(k)}\n{TEXT}\n<i>at home.</i>\n\n" for k in range(n)),
    "a.md": lambda n: repeated("~ **at** [home](#.md).\n\n", n),
    "a.html": lambda n: repeated("<p>~ <b>at</b> home.</p>\n", n),
    "a.docx": lambda n: word(repeated("<w:p><w:r><w:t>~ #</w:t></w:r></w:p>", n)),
    "a.json": lambda n: json.dumps({f"key.{k}": TEXT for k in range(n)}, indent=1),
    "a.yml": lambda n: repeated("key#: ~\n", n),
    "a.xml": lambda n: repeated('<string name="k#">~</string>\n', n, "<resources>{}</resources>"),
    "a.properties": lambda n: repeated("key#=~\n", n),
    "a.strings": lambda n: repeated('"key#" = "~";\n', n),
    "a.ftl": lambda n: repeated("key# = ~\n", n),
    "a.ts": lambda n: repeated("<message><source>~</source><translation/></message>\n", n, "<TS >{}</TS>"),
    "a.xlf": lambda n: repeated(
        '<trans-unit id="#"><source>~</source></trans-unit>\n', n, "<xliff >{}</xliff>"
    ),
    "a.po": lambda n: repeated('msgid "~ #"\nmsgstr ""\n\n', n),
}
HARD = {
    "nested JSON": ("a.json", lambda n: '{"a":' * n + '"b"' + "}" * n),
    "nested YAML": ("a.yml", lambda n: "a: " + "[" * n + "]" * n),
    "YAML aliases that double": (
        "a.yml",
        lambda n: "a0: &a0 the\n" + "".join(f"a{k + 1}: &a{k + 1} [*a{k}, *a{k}]\n" for k in range(n // 10)),
    ),
    "nested XML": ("a.xml", lambda n: "<resources>" + "<b>" * n),
    "XML entities": ("a.xml", lambda n: repeated('<!ENTITY e# "~">', n, "<!DOCTYPE r [{}]><resources />")),
    "nested Fluent": ("a.ftl", lambda n: "a = " + "{ " * n),
    "nested quotes in Markdown": ("a.md", lambda n: "> " * n + TEXT),
    "open brackets in Markdown": ("a.md", lambda n: "[" * n + TEXT),
    "open emphasis in Markdown": ("a.md", lambda n: "*the " * n),
    "open tags in Markdown": ("a.md", lambda n: "the <a " * n),
    "drafts that all break Markdown": ("a.md", lambda n: "x*ere*x\n\n" * (n // 10)),
    "nested HTML": ("a.html", lambda n: "<div><b>the " * n),
    "unfinished tags in HTML": ("a.html", lambda n: "<a " * n),
    "unfinished quotes in HTML": ("a.html", lambda n: '<a b="> ' * n),
    "comments in HTML": ("a.html", lambda n: "the <!-- a -->" * n),
    "USFM on one line": ("a.usfm", lambda n: repeated("\\v # ~ ", n, "\\id GEN\n\\c 1 \\p {}")),
    "open footnotes in USFM": ("a.usfm", lambda n: "\\id GEN\n\\c 1 \\p \\v 1 " + "the \\f + " * n),
    "one cue of many lines": ("a.srt", lambda n: f"1\n{times(0)}\n" + "the king\n" * n),
    "open comments in .strings": ("a.strings", lambda n: "/* " * n),
    "one Word paragraph of many runs": (
        "a.docx",
        lambda n: word(
            repeated('<w:r><w:rPr><w:sz w:val="#"/></w:rPr><w:t>the </w:t></w:r>', n, "<w:p>{}</w:p>")
        ),
    ),
    "a Word file that expands": ("a.docx", lambda n: word(" " * n * 10_000)),
}


def main():
    arguments = parser(__doc__)
    arguments.add_argument("parts", nargs="+", choices=["testament", "sizes", "hard"])
    arguments.add_argument("--only", default="", help="a part of the names of the inputs to try")
    arguments.add_argument("--model", type=Path, help="a model of bible-en-hi, in place of a new one")
    chosen = arguments.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if "testament" in chosen.parts:
            testament(chosen.data / "bible-en-hi", Path(scratch), chosen.model)
        if "sizes" in chosen.parts:
            table({name: (name, make) for name, make in SIZES.items() if chosen.only in name}, 2000, scratch)
        if "hard" in chosen.parts:
            table({name: case for name, case in HARD.items() if chosen.only in name}, 5000, scratch)


def table(cases, size, scratch):
    def row(title, name, make):
        cells = []
        for count in size, 10 * size:
            content, path = make(count), Path(scratch) / name
            path.write_bytes(content.encode() if isinstance(content, str) else content)
            run = measure([sys.executable, "-m", "benchmarks.files", "--fill", path])
            cost, result = run.output.splitlines()
            cells.append(cost)
        return [title, *cells, result]

    header = ["Input", f"n = {size:,}", f"n = {10 * size:,}", "Result"]
    print_table(header, (row(title, *case) for title, case in cases.items()))


def fill(path):
    """All that `translate` does with a file but for the translating, in CPU seconds."""
    resource.setrlimit(resource.RLIMIT_AS, (CAP, CAP))
    resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
    started = time.process_time()
    try:
        document = open_document(path)
        drafts = [text.replace("the", "thé").replace(">ere<", ">.<") for text in document.texts]
        failed = document.filled(drafts).failed
        result = f"{len(drafts) - len(failed):,} filled, {len(failed):,} kept"
    except InputError as error:
        result = "refused: " + str(error).removeprefix(path).lstrip(", ").partition(". ")[0]
    # The peak that the parent is told would include its own memory at the fork.
    kilobytes = int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0])
    print(f"{time.process_time() - started:.1f} s, {kilobytes >> 10} MB\n{result}")


def testament(data, work, model):
    """The verses are real. The books that they are put in, and their markup, are made up."""
    import usfmtc

    verses = (data / "source.txt").read_text(encoding="utf-8").splitlines()[-VERSES:]
    (work / "en").mkdir()
    for number, code in enumerate(books := BOOKS.split()):
        its = verses[number * VERSES // len(books) : (number + 1) * VERSES // len(books)]
        (work / "en" / f"{code}.usfm").write_text(book(code, its), encoding="utf-8")
    if model:
        shutil.copytree(model, work / "model")
    else:
        subprocess.run([*FEWPAIR, "train", "--pairs", data / "pairs.tsv", "-o", work / "model"], check=True)
    run = measure([*FEWPAIR, "translate", work / "model", work / "en", "-o", work / "hi", "--threads", "1"])

    def structure(path):
        parsed = usfmtc.readFile(str(path), informat="usfm", keepparser=True)
        parts = [(each.tag, each.attrib) for each in parsed.getroot().iter() if each.get("style") != "rem"]
        return parsed.parser.errors, parts

    drafts = sorted((work / "hi").glob("*.usfm"))
    same = sum(structure(path) == ([], structure(work / "en" / path.name)[1]) for path in drafts)
    print(f"{len(verses):,} verses in {run.cpu_seconds:.0f} CPU seconds and {run.megabytes:.0f} MB")
    print(f"usfmtc reads {same} of {len(drafts)} books without error and with the source's structure")
    if shutil.which("soffice"):
        print(opened_by_libreoffice(verses[:200], work))


def book(code, verses):
    lines = [f"\\id {code}", "\\h The book", "\\mt1 The book of the people"]
    for index, verse in enumerate(verses):
        lines += [f"\\c {index // 30 + 1}", "\\s1 The word of God"] if index % 30 == 0 else []
        lines += ["\\p"] if index % 5 == 0 else []
        verse = verse.replace("LORD", "\\nd LORD\\nd*")
        if index % 10 == 3:
            verse = verse.replace(",", ",\\f + \\fr 1:1 \\ft Or the house of the king\\f*", 1)
        elif index % 10 == 6:
            verse = f"\\wj {verse}\\wj*"
        elif index % 10 == 9:
            verse = verse.replace("; ", ";\n\\q2 ")
        lines.append(f"\\v {index % 30 + 1} {verse}")
    return "\n".join(lines) + "\n"


def opened_by_libreoffice(verses, work):
    import docx

    document = docx.Document()
    for verse in verses:
        paragraph = document.add_paragraph()
        for number, piece in enumerate(verse.split(" ")):
            paragraph.add_run(piece + " ").bold = number % 7 == 0 or None
    document.save(work / "en.docx")
    subprocess.run(
        [*FEWPAIR, "translate", work / "model", work / "en.docx", "-o", work / "hi.docx"], check=True
    )
    convert = [
        "soffice",
        f"-env:UserInstallation={(work / 'profile').as_uri()}",
        "--headless",
        "--convert-to",
    ]
    subprocess.run([*convert, "txt:Text (encoded):UTF8", "--outdir", work, work / "hi.docx"], check=True)
    shown = (work / "hi.txt").read_text(encoding="utf-8-sig").splitlines()
    written = [paragraph.text for paragraph in docx.Document(work / "hi.docx").paragraphs]
    same = sum(first == second for first, second in zip(shown, written, strict=True))
    return f"LibreOffice shows {same} of {len(written)} paragraphs of a Word draft as they were written"


if __name__ == "__main__":
    fill(sys.argv[2]) if sys.argv[1:2] == ["--fill"] else main()
