"""Sheets of answers and their labels, as survey tools and analysts keep them."""

import pytest

import fewpair
from fewpair.corpus import ReadOptions, open_document, read_labelled
from fewpair.corpus.answers.labelled import labels_in, read_examples
from fewpair.corpus.answers.labels import label_cell, split_cells

ANSWERS = ["The parcel came late", "My invoice is wrong", "The courier lost the box", "I was charged twice"]
CODES = ["delivery", "billing"] * 2
QUESTION = "What, if anything, went wrong with the order that you placed last?"
IMPORT_IDS = ",".join(['"{""ImportId"":""x""}"'] * 4)


def rows(form):
    return "".join(form.format(n, ANSWERS[n], CODES[n]) + "\n" for n in range(4))


def answers(path, columns=None):
    return open_document(path, ReadOptions(columns=columns), segmented=False)


QUALTRICS = f'StartDate,ResponseId,Q1,Code\nStart Date,Response ID,"{QUESTION}",Code\n'
RESPONSES = rows("2024-03-0{0} 10:00:00,R_a{0},{1},{2}")
SHEETS = {
    "three rows": f"{QUALTRICS}{IMPORT_IDS}\n{RESPONSES}",
    "two rows": QUALTRICS + RESPONSES,
    "open-ended": f'Respondent ID,"{QUESTION}",Where?,\n,Open-Ended Response,Shop,Web\n'
    + rows("11{},{},Shop,"),
    "choices": "Befragter,Was ging schief?,Wo?,\n,Offene Antwort,Laden,Netz\n" + rows("11{},{},Laden,"),
    "a question": "Respondent,Region,Age,What should we improve?\n" + rows("{0},North,3{0},{1}"),
    "a long question": f'Person,"{QUESTION}"\n' + rows("{},{}"),
    "no numbers": "Region,What should we improve?\n" + rows("North,{1}"),
    "a question's number": "id,area,Q5\n" + rows("{},town,{}"),
    "only numbered questions": "Q1,Q2\n" + rows("{},{}"),
    "comment": "id,wave,comment\n" + rows("{},1,{}"),
    "comments": "id,region,comments\n" + rows("{},North,{}"),
    "names": "id,name,answer\n" + rows("{0},Ann Lee{0},{1}"),
    "one question to all": "id,question,answer\n" + rows("{},What went wrong with your last order?,{}"),
}


@pytest.mark.parametrize("name", SHEETS)
def test_the_answers_are_found_below_the_whole_header(name, write):
    document = answers(write("survey.csv", SHEETS[name]))
    assert document.texts == ANSWERS
    lines = document.with_columns({"label": CODES}).decode().splitlines()
    assert lines[0].endswith(",label")
    assert [line.rpartition(",")[2] for line in lines[1:]] == [""] * (len(lines) - 5) + CODES


@pytest.mark.parametrize("columns", [None, "Q1,Code", ["Q1", 4], f'"{QUESTION}",Code'])
def test_a_header_of_three_rows_gives_no_class(columns, write):
    sheet = read_examples(write("survey.csv", SHEETS["three rows"]), ReadOptions(columns=columns))
    assert sheet.items == list(zip(ANSWERS, CODES, strict=True))


@pytest.mark.parametrize("first", ["Why so late?,rare", "NA,Why so late?"])
def test_an_unusual_first_answer_is_no_header(first, write):
    body = rows("{0},{1}") if first.startswith("NA") else rows("{1},{2}")
    assert answers(write("survey.csv", f"{first}\n{body}")).texts == ["Why so late?", *ANSWERS]


def test_inspect_finds_the_answers_with_and_without_codes(write):
    head, form = "id,date,region,wave,message", "{0},2026-03-1{0},North,1,{1}"
    for text in f"{head}\n{rows(form)}", f"{head},code\n{rows(form + ',')}":
        found = fewpair.inspect(write("raw.csv", text))
        assert (found.kind, found.rows) == ("texts", list(zip(ANSWERS)))
    found = fewpair.inspect(write("coded.csv", f"{head},code\n{rows(form + ',{2}')}{rows(form + ',')}"))
    assert (found.labels, found.understood["unlabelled"]) == ({"delivery": 2, "billing": 2}, "4 more rows")


@pytest.mark.parametrize("mark", ["-1", "-1.0", "NA", "n/a", "NaN", "None", "null", None, float("nan"), -1])
def test_a_mark_for_a_missing_label_is_no_class_unless_declared(mark, messages):
    given = [("a", "x"), ("b", mark), ("c", "y")]
    assert read_examples(given).unlabelled == ["b"]
    if isinstance(mark, str | int):
        assert f"'{mark}' (1 of the rows)" in messages.text
        assert read_examples(given, classes=[str(mark)]).items[1].label == str(mark)


def test_an_odd_cell_is_named_and_drops_no_class(write, messages):
    text = "text,billing,delivery\n" + rows("{1},1,0") + rows("{1}!,0,1") + "what now,0,?\n"
    sheet = read_examples(write("ticks.csv", text), multi_label=True)
    assert [row.labels for row in sheet.items] == [("billing",)] * 4 + [("delivery",)] * 4
    assert sheet.unlabelled == ["what now"]
    assert "line 10: '?' under delivery" in messages.text


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["a, b", "a; b", "a", "c, a"], [["a", "b"], ["a", "b"], ["a"], ["c", "a"]]),
        (["C#", "Java", "C#,Java", "F#"], [["C#"], ["Java"], ["C#", "Java"], ["F#"]]),
        (["C##Java", "issue #2"], [["C#", "Java"], ["issue #2"]]),
        (["Yes, often; No", "Yes, often"], [["Yes, often", "No"], ["Yes, often"]]),
    ],
)
def test_separators(cells, expected):
    assert split_cells(cells) == expected


def test_a_declared_class_is_never_split():
    assert split_cells(["food, drink, staff"], ["Food, drink"]) == [["food, drink", "staff"]]


@pytest.mark.parametrize("multi_label", [False, True])
def test_labels_are_read_back_as_they_were_written(multi_label):
    classes = [
        "hurt; upset",
        "hurt",
        "issue #2",
        "delays, fares",
        "delays",
        "fares",
        "NA",
        "-1",
        "[1]",
        "a#b",
    ]
    given = [(name,) for name in classes] + ([(), tuple(classes), ("delays", "fares")] if multi_label else [])
    cells = [("text", label_cell(labels, classes, multi_label)) for labels in given]
    read = [row[1] for row in read_examples(cells, multi_label=multi_label).items]
    assert read == (given if multi_label else classes)


def test_a_models_guesses_are_no_labels(write):
    reviewed = write("reviewed.csv", "text,label,confirmed\nlate,delivery,yes\ndear,delivery,no\n")
    assert read_examples(reviewed).unlabelled == ["dear"]
    assert labels_in(answers(reviewed), CODES, multi_label=False) == [("delivery",), None]
    classified = write(
        "coded.csv", "text,code,label,probability\nlate,delivery,billing,0.6\ndear,,billing,0.9\n"
    )
    assert read_examples(classified).items == [("late", "delivery")]


@pytest.mark.parametrize(
    "date", ["{} Mar 2024 10:00:00", "March {}, 2024", "3/{}/2024 9:05:00 AM GMT+1", "{}-Mar-24"]
)
def test_a_column_of_dates_is_no_text_however_it_is_written(date, write):
    rows = [(f"After {n} days it had not come", ["late", "lost"][n % 2]) for n in range(1, 7)]
    text = "".join(f'"{date.format(n)}",{text},{label}\n' for n, (text, label) in enumerate(rows, 1))
    assert read_labelled(write("a.csv", "Started,Q1,Q2\n" + text)).items == rows
