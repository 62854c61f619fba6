"""The review's page for labels in headless Chromium, and its exports on to training."""

from contextlib import contextmanager

import pytest
from browsing import MARKUP
from selenium.webdriver import Keys
from serving import serving
from topics import examples, two_topics, write

import fewpair
from fewpair.corpus.answers.labelled import read_examples
from fewpair.corpus.output import write_table
from fewpair.server import review as routes


@pytest.fixture
def labelling(browser):
    @contextmanager
    def opened(model, file, **options):
        with fewpair.review(model, file, **options) as review, serving(routes.review_app(review)) as url:
            browser.get(f"{url}?token={review.token}")
            browser.wait_for("#place", "Text")
            yield review

    return opened


@contextmanager
def moving_on(browser):
    before = browser.texts("#text")
    yield before[0]
    browser.until(lambda: browser.texts("#text") != before and browser.texts("#saved") == ["All saved"])


def test_labelling_by_keyboard(browser, labelling, folders, tmp_path):
    def press(*keys, count):
        with moving_on(browser):
            browser.press(*keys)
        browser.wait_for("#count", f"{count} of 4")

    with labelling(
        folders[1], write(tmp_path / "a.txt", [f"music {MARKUP} {n}" for n in range(4)])
    ) as review:
        browser.wait_for("#text", MARKUP)
        press("1", count=1)
        press(Keys.RIGHT, count=1)
        browser.press("/")
        press("<i>new</i>", Keys.ENTER, count=2)
        assert (
            browser.texts("#classes bdi") == review.classes == ["cooking", "music", "sailing", "<i>new</i>"]
        )
        press(Keys.CONTROL, "z", count=1)
        press("3", count=2)
        browser.until(lambda: browser.texts("#recent bdi") == ["sailing", "skipped", "cooking"])
        assert browser.texts("#accuracy strong") == [f"{review.estimates().accuracy.value:.0%}"]
        assert browser.texts("img, i") == []


def test_a_half_labelled_sheet_on_a_phone(browser, labelling, folders, tmp_path, monkeypatch):
    rows = examples(6, seed=3)
    cells = [
        (number, "north", text, label if number < 14 else "") for number, (text, label) in enumerate(rows)
    ]
    write_table(
        ["id", "region", "What should we improve?", "code"], cells, file := tmp_path / f"{'survey-' * 6}.csv"
    )
    with browser.on_a_phone(), labelling(folders[1], file):
        assert browser.texts("#column, #count") == ["Column: What should we improve?", "14 of 18 confirmed"]
        assert browser.is_in_view("#text")
        monkeypatch.setattr(routes, "SHORTEST_READING", 600)
        browser.one("#classes button").click()
        browser.wait_for("#refusal", "too soon")
        with moving_on(browser) as text:
            browser.one("#class-name").send_keys("cook")
            browser.one("#accept").click()
        monkeypatch.setattr(routes, "SHORTEST_READING", 0)

        browser.one("#open-classes").click()
        browser.one("#class-list li:last-child input").send_keys(Keys.END, "; delays, #2", Keys.ENTER)
        browser.wait_for("#renaming", "renamed")
        browser.one("#class-editor .last button").click()
        browser.one("#search").send_keys(rows[13].text)
        browser.until(lambda: len(browser.texts("#recent li")) == 1)
        with moving_on(browser):
            browser.one("#recent button").click()
        with moving_on(browser):
            browser.one("#skip").click()
        exported = browser.export("file", tmp_path)
    assert (
        exported.read_text("utf-8-sig").splitlines()[0] == "id,region,What should we improve?,code,confirmed"
    )
    assert set(read_examples(exported).items) == {*rows[:14], (text, "cook; delays, #2")}
    assert "cook; delays, #2" in fewpair.update(folders[1], labelled=exported).classes_


def test_several_labels_from_no_codes(browser, labelling, tmp_path):
    file = write(tmp_path / "a.txt", [text for text, _ in two_topics(60)])
    with labelling(None, file, multi_label=True):
        theme = browser.one("#themes bdi").text
        with moving_on(browser) as first:
            browser.one("#class-name").send_keys("+ praise")
            browser.one("#accept").click()
        with moving_on(browser) as second:
            browser.one("#classes button").click()
            browser.press(Keys.ENTER)
        with moving_on(browser) as third:
            browser.press(Keys.ENTER)
        with moving_on(browser) as fourth:
            browser.until(lambda: browser.one("#themes button").click() or True)
            browser.one("#accept").click()
        exported = browser.export("confirmed.csv", tmp_path)
    expected = [(first, ("+ praise",)), (second, ("+ praise",)), (third, ()), (fourth, (theme,))]
    assert read_examples(exported, multi_label=True).items == expected
