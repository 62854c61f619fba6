import bz2
import gzip
import lzma
import unicodedata

import pytest

from fewpair.common.errors import InputError
from fewpair.corpus import ReadOptions, read_pairs, read_text

SAVED_AS = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "windows line ends": lambda text: text.replace("\n", "\r\n").encode(),
    "doubled carriage returns": lambda text: text.replace("\n", "\r\r\n").encode(),
    "mac line ends": lambda text: text.replace("\n", "\r").encode(),
    "mixed line ends": lambda text: text.replace("\n", "\r\n", 2).encode(),
    "no final newline": lambda text: text.rstrip().encode(),
    "ctrl-z": lambda text: text.encode() + b"\x1a",
    "joined files with marks": lambda text: b"".join(
        line.encode("utf-8-sig") for line in text.splitlines(True)
    ),
    "padded with NULs": lambda text: text.replace("\t", "\0\0\t", 1).encode(),
    "decomposed": lambda text: unicodedata.normalize("NFD", text).encode(),
    "gzip": lambda text: gzip.compress(text.encode()),
    "bzip2": lambda text: bz2.compress(text.encode()),
    "xz": lambda text: lzma.compress(text.encode("utf-16")),
    **{
        name: lambda text, name=name: text.encode(name)
        for name in ["utf-16", "utf-16-le", "utf-16-be", "utf-32"]
    },
}


@pytest.mark.parametrize("way", SAVED_AS)
def test_same_result_as_the_clean_file(way, pairs, write):
    text = "".join(f"{source}\t{target}\n" for source, target in pairs)
    assert read_pairs(write("pairs.tsv", SAVED_AS[way](text))).items == pairs


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1252", "L’été, ça coûte 5 € – « très » cher."),
        ("cp1252", "¿Dónde está el niño? Über die Straße."),
        ("cp1250", "Łódź leży bliżej, więc pojadę tam pociągiem."),
        ("cp1250", "Večer přijdu domů a uvařím ještě čaj."),
        ("cp1254", "Yarın sabah çarşıya gideceğim, akşam dönüş için hazırım."),
        ("cp1251", "Сегодня вечером мы пойдём в театр, а завтра останемся дома и будем читать."),
        ("cp932", "今日は天気がいいので、みんなで公園へ散歩に行きましょう。"),
    ],
)
def test_an_older_encoding_is_read_with_the_flag_that_its_message_gives(encoding, text, write):
    path = write("text.txt", text.encode(encoding))
    with pytest.raises(InputError, match="line 1") as refusal:
        read_text(path)
    named = str(refusal.value).split("--encoding ")[1].rstrip(".")
    assert read_text(path, ReadOptions(encoding=named)).items == [text]


@pytest.mark.parametrize("line", [1, 2, 500])
@pytest.mark.parametrize("text", ["schön", "plain", "नमस्ते"])
def test_one_bad_byte_names_its_line(text, line, write):
    lines = [text.encode()] * 500
    lines[line - 1] = b"sp\xe4t"
    with pytest.raises(InputError, match=f"line {line}: the text is not valid utf-8"):
        read_text(write("text.txt", b"\n".join(lines)))


def test_a_bad_byte_in_the_named_encoding_names_its_line(write):
    path = write("text.txt", "schön\nfrüh\n".encode() + b"sp\xe4t\n")
    with pytest.raises(InputError, match="line 3: the text is not valid utf-8"):
        read_text(path, ReadOptions(encoding="utf-8"))


@pytest.mark.parametrize("text", ["a +AGE- b", "a ~{ab~} b", "BM and ID3", "a\x1b[0m"])
def test_ascii_is_never_taken_for_another_encoding(text, write):
    rows = read_text(write("text.txt", text))
    assert (rows.items, rows.understood["encoding"]) == ([text], "utf-8")


def test_a_declared_charset_needs_no_flag(write):
    po = 'msgid ""\nmsgstr ""\n"Content-Type: text/plain; charset=ISO-8859-2\\n"\n\nmsgid "a"\nmsgstr "ű"\n'
    tmx = (
        '<?xml version="1.0" encoding="ISO-8859-2"?><tmx version="1.4"><body><tu><tuv lang="en"><seg>a</seg>'
    )
    tmx += '</tuv><tuv lang="hu"><seg>ű</seg></tuv></tu></body></tmx>'
    for name, text in ("a.po", po), ("a.tmx", tmx):
        assert read_pairs(write(name, text.encode("iso-8859-2"))).items == [("a", "ű")]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_unicode_outranks_the_flag(encoding, write):
    path = write("text.txt", "früh".encode(encoding))
    assert read_text(path, ReadOptions(encoding="cp1252")).items == ["früh"]


@pytest.mark.parametrize("name", ["klingon", "rot13", "hex", ""])
def test_an_unknown_encoding_is_refused(name):
    with pytest.raises(InputError, match="no encoding named"):
        ReadOptions(encoding=name)


@pytest.mark.parametrize("inside", ["\r", "\u2028", "\u2029", "\x85", "\f", "\v", "\x1c"])
@pytest.mark.parametrize("suffix", ["tsv", "csv"])
def test_only_a_line_feed_ends_a_line(inside, suffix, write):
    path = write(f"pairs.{suffix}", f"a{inside}b\tc\nd\te\n".replace("\t", "," if suffix == "csv" else "\t"))
    assert read_pairs(path).items == [(f"a{inside}b", "c"), ("d", "e")]
    assert read_text(write("text.txt", f"a{inside}b\nc\n")).items == [f"a{inside}b", "c"]


def test_joiners_emoji_and_rare_letters_are_unchanged(write):
    lines = ["می\u200cخواهم", "👩\u200d🔬", "diſem ʰ ！ ﬁ", "a\u00a0b"]
    assert read_text(write("text.txt", "\n".join(lines))).items == lines


def test_unpaired_text_in_an_unknown_format_is_refused(write):
    with pytest.raises(InputError, match="markup that would be learned"):
        read_text(write("paper.tex", "\\section{One}\nA dog runs.\n"))
