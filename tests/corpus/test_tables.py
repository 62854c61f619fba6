import csv
import io

import pytest

from fewpair.common.errors import InputError
from fewpair.corpus import ReadOptions, read_labelled, read_pairs, read_references, read_text


def table(rows, separator=",", **options):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, **options).writerows(rows)
    return text.getvalue()


SHAPES = {
    "bare": lambda rows: rows,
    "languages": lambda rows: [("Deutsch", "English (UK)"), *rows],
    "codes": lambda rows: [("de-DE", "eng_Latn"), *rows],
    "one known name": lambda rows: [("Plattdüütsch", "English"), *rows],
    "roles reversed": lambda rows: [("Target text", "SOURCE "), *(row[::-1] for row in rows)],
    "excel's names": lambda rows: [("Column1", "Column2"), *rows],
    "pandas' names": lambda rows: [(0, 1), *rows],
    "title": lambda rows: [("My phrases", ""), ("", ""), *rows],
    "title and header": lambda rows: [("My phrases",), (), ("src", "tgt"), *rows[:2], ("", ""), *rows[2:]],
    "export details": lambda rows: [("Exported by", "me"), ("Date", "2024-01-02"), (), ("de", "en"), *rows],
    "keys above no header": lambda rows: [("Author:", "me"), (), *rows],
    "close export details": lambda rows: [
        ("Words", "Unit 3"),
        ("Year", 2024),
        ("Deutsch", "Englisch"),
        *rows,
    ],
    "wordy names": lambda rows: [("Deutscher Satz", "English [en]"), *rows],
    "source as provenance": lambda rows: [
        ("text", "translation", "source"),
        *((*row, "book") for row in rows),
    ],
    "group names": lambda rows: [("Phrases", "Course"), ("German", "English"), *rows],
    "repeated header": lambda rows: [("de", "en"), *rows[:2], ("de", "en"), *rows[2:]],
    "offset": lambda rows: [("", "", "", ""), *(("", *row, "") for row in rows)],
    "pandas index": lambda rows: [("", "Satz A", "B"), *((n, *row) for n, row in enumerate(rows))],
    "ids, no header": lambda rows: [(n, a, f"s-{n}", b) for n, (a, b) in enumerate(rows)],
    "status, no header": lambda rows: [(*row, "ok") for row in rows],
    "credit, no header": lambda rows: [(*row, f"CC-BY 2.0 Attribution #{n}") for n, row in enumerate(rows)],
    "provenance": lambda rows: [("source", "de", "en"), *((f"book {row[0]}", *row) for row in rows)],
    "notes": lambda rows: [("Note", "Source", "Target", "Tag"), *((row[1], *row, row[0]) for row in rows)],
}


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("separator", [",", ";", "\t", "|"])
def test_header_title_and_columns_are_found(shape, separator, pairs, write):
    rows = read_pairs(write("pairs.csv", table(SHAPES[shape](pairs), separator)))
    assert (rows.items, rows.dropped) == (pairs, {})


@pytest.mark.parametrize(
    "first",
    [
        ("Deutsch", "German"),
        ("Quelle", "source"),
        ("Name", "name"),
        ("Text", "text"),
        ("in", "in"),
        ("Hund", "dog"),
        ("Nein", "No"),
        ("Hallo", "Hi"),
        ("Zurück", "Back"),
    ],
)
def test_a_first_row_of_words_is_not_taken_for_a_header(first, pairs, write):
    for rows in [first, ("Katze", "cat"), ("Haus", "house")], [first, *pairs]:
        assert read_pairs(write("words.tsv", table(rows, "\t"))).items == rows


@pytest.mark.parametrize(
    "text",
    [
        "sep=;\na;b\nc;d\n",
        "| de | en |\n|---|:---:|\n| a | b |\n| c | d |\n",
        "a ||| b\nc|||d\n",
        '"a", "b"\n"c", "d"\n',
        '"a"\t"b"\n"c"\t"d"\n',
        "```tsv\na\tb\nc\td\n```\n",
        "# made by hand\na\tb\n   \n\nc\td\n\n",
    ],
)
def test_forms_typed_by_hand(text, write):
    assert read_pairs(write("pairs.csv", text)).items == [("a", "b"), ("c", "d")]


@pytest.mark.parametrize(
    "rows",
    [
        [('"Komm, rief sie.', '"Come, she said.'), ("a", "b"), ("c", "d")],
        [('"Komm her', "x"), ("a", "b"), ('und geh"', "y")],
        [("a", '"Come'), ("b", "c"), ("d", 'and go"')],
        [('"Ja."', '"Yes."'), ("a", "b")],
        [('"Ja, gut."', '"Yes, fine."'), ("a", "b")],
    ],
)
def test_quotes_in_tsv_are_text_and_swallow_no_row(rows, write):
    assert read_pairs(write("pairs.tsv", "".join(f"{a}\t{b}\n" for a, b in rows))).items == rows


@pytest.mark.parametrize("separator", [",", ";", "\t"])
def test_quoted_cells_may_hold_line_breaks_quotes_and_separators(separator, pairs, write):
    rows = [*pairs, ("zwei\nZeilen", 'say "hi"'), (f"a{separator}b", "c")]
    found = read_pairs(write("pairs.csv", table(rows, separator)))
    assert (found.items, found.lines[-2:]) == (rows, [6, 8])


def test_excel_quotes_commas_in_its_unicode_text(write):
    path = write("pairs.txt", '"Ja, gut"\t"Yes, fine"\r\nNein\tNo\r\n'.encode("utf-16"))
    assert read_pairs(path).items == [("Ja, gut", "Yes, fine"), ("Nein", "No")]


def test_an_unclosed_quote_in_csv_swallows_no_row(write):
    assert read_pairs(write("pairs.csv", 'a,b\n"c,d\ne,"f"\n')).items == [("a", "b"), ('"c', "d"), ("e", "f")]


def test_cells_that_look_missing_or_numeric_stay_strings(write):
    rows = [("null", "nan"), ("NA", "None"), ("007", "1e3"), ("1.50", "TRUE")]
    assert read_pairs(write("pairs.csv", table(rows))).items == rows


def test_a_column_of_digits_can_be_a_side(write):
    rows = [("1", "one"), ("2", "two"), ("30", "thirty")]
    assert read_pairs(write("pairs.csv", table(rows))).items == rows
    assert read_pairs(write("pairs.csv", table(row[::-1] for row in rows))).items == [
        row[::-1] for row in rows
    ]


def test_a_blank_side_drops_the_pair_with_a_message(write, messages):
    rows = read_pairs(write("pairs.tsv", "a\tb\n\tc\nd\t \ne\tf\n"))
    assert (rows.items, rows.dropped) == ([("a", "b"), ("e", "f")], {"one side is blank": 2})
    assert "2 where one side is blank (first at line 2)" in messages.text


@pytest.mark.parametrize("bad", ["Ja, gut,Yes", "no separator"])
def test_a_row_of_the_wrong_width_never_shifts_its_cells(bad, write, messages):
    with pytest.raises(InputError, match=r"pairs.csv, line 3: expected 2 cells"):
        read_pairs(write("pairs.csv", f"a,b\nc,d\n{bad}\ne,f\n"))
    good = "".join(f"a {n},b {n}\n" for n in range(20))
    assert len(read_pairs(write("pairs.csv", f"{good}{bad}\n")).items) == 20
    assert "line 21" in messages.text


def test_three_languages_need_a_choice(pairs, write):
    path = write("pairs.csv", table([("French", "German", "English"), *((a + b, a, b) for a, b in pairs)]))
    with pytest.raises(InputError, match=r"1 = 'French', 2 = 'German', 3 = 'English'.*--columns"):
        read_pairs(path)
    for read_options in (
        ReadOptions(columns="2,3"),
        ReadOptions(columns="german, en"),
        ReadOptions(None, None, "de-AT", "en"),
    ):
        assert read_pairs(path, read_options).items == pairs
    with pytest.raises(InputError, match="holds French, German, English, not es"):
        read_pairs(path, ReadOptions(source_lang="es"))


def test_a_named_target_is_taken_however_few_rows_fill_it(pairs, write):
    rows = [("Source", "Target", "Draft"), (*pairs[0], "x"), *((a, "", b) for a, b in pairs[1:])]
    assert read_pairs(write("pairs.csv", table(rows))).items == pairs[:1]


def test_three_unnamed_columns_of_text_are_refused(pairs, write):
    with pytest.raises(InputError, match="--columns 1,2"):
        read_pairs(write("pairs.csv", table((a, b, b[::-1]) for a, b in pairs)))


def test_one_language_is_enough_to_turn_pairs_round(pairs, write):
    rows = read_pairs(write("pairs.csv", table([("de", "en"), *pairs])), ReadOptions(target_lang="de"))
    assert (rows.items, rows.languages) == ([pair[::-1] for pair in pairs], ("en", "de"))


def test_named_columns_reveal_an_unknown_header(pairs, write):
    assert (
        read_pairs(write("pairs.csv", table([("foo", "bar"), *pairs])), ReadOptions(columns="foo,bar")).items
        == pairs
    )


@pytest.mark.parametrize("columns", ["1", "1,3", "0,1", "de,fr", "1,1", "1,2,2", ",", "²,1"])
def test_wrong_columns_are_refused_with_those_there_are(columns, pairs, write):
    with pytest.raises(InputError, match="Its columns are: 1 = 'de', 2 = 'en'"):
        read_pairs(write("pairs.csv", table([("de", "en"), *pairs])), ReadOptions(columns=columns))


def test_prose_is_not_cut_into_pairs_at_its_commas(write):
    with pytest.raises(InputError, match="line 1: too few columns"):
        read_pairs(write("text.txt", "Yes, he did.\nNo, she did not.\nWell, who did?\n"))


def test_references_may_differ_in_number(write):
    rows = read_references(write("test.tsv", "a b\tc ☃\td e\nf g\th i\nj k\t\tl m\tn o\n"))
    assert rows.items == [("a b", ("c ☃", "d e")), ("f g", ("h i",)), ("j k", ("l m", "n o"))]


def test_references_leave_out_ids_and_notes(pairs, write):
    rows = [
        ("id", "source", "ref1", "ref2", "note"),
        *((n, a, b, b + "!", a) for n, (a, b) in enumerate(pairs)),
    ]
    assert read_references(write("test.csv", table(rows))).items == [(a, (b, b + "!")) for a, b in pairs]


@pytest.mark.parametrize(
    "shape",
    [
        lambda rows: rows,
        lambda rows: [row[::-1] for row in rows],
        lambda rows: [("Review", "Sentiment"), *rows],
        lambda rows: [("Beschwerde", "Abteilung"), *rows],
        lambda rows: [(n, label, text) for n, (text, label) in enumerate(rows)],
        lambda rows: [("label_text", "label", "text"), *((label, len(label), text) for text, label in rows)],
    ],
)
@pytest.mark.parametrize("labels", [["good news", "bad"], ["0", "1"], ["question", "answer"]])
def test_text_and_label_are_told_apart(shape, labels, pairs, write):
    rows = [(text, label) for pair in pairs for text, label in zip(pair, labels, strict=True)]
    found = read_labelled(write("labelled.csv", table(shape(rows))))
    assert found.items == rows


def test_near_duplicate_labels_merge_with_a_message(write, messages):
    text = "one a\tGood news\ntwo b\t good  NEWS \nthree c\tGood news\nfour d\tC++\nfive e\tC\n"
    labels = [row.label for row in read_labelled(write("labelled.tsv", text)).items]
    assert labels == ["Good news", "Good news", "Good news", "C++", "C"]
    assert "'good  NEWS' into 'Good news'" in messages.text


def test_unpaired_text_from_a_table(pairs, write):
    sources, targets = map(list, zip(*pairs, strict=True))
    both = write("both.csv", table([("source", "target"), *pairs]))
    assert (read_text(both).items, read_text(both, side="target").items) == (sources, targets)
    assert read_text(write("one.csv", table([("text",), *zip(sources)]))).items == sources
    assert read_text(write("bare.csv", "\n".join(sources))).items == sources
    assert read_text(write("ids.csv", table([("id", "Beschreibung"), *enumerate(sources)]))).items == sources
    with pytest.raises(InputError, match="--columns 1"):
        read_text(write("unnamed.csv", table(pairs)))


def test_a_text_file_has_no_header_columns_or_quoting(write):
    lines = ["text", '"a",b', "c\td"]
    assert read_text(write("text.txt", "\n".join(lines)), ReadOptions(columns="de,en")).items == lines
