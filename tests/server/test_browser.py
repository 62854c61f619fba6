"""The try-out page and the report in headless Chromium."""

from urllib.parse import urlsplit

from browsing import MARKUP
from selenium.webdriver import Keys
from selenium.webdriver.support.ui import Select
from serving import running, serving
from toy import write_lines

import fewpair
from fewpair.server.app import create_app

# The next request hangs until its time is up, which is made soon.
HANG_ONCE = """
const [realFetch, realTimeout] = [window.fetch, AbortSignal.timeout];
AbortSignal.timeout = () => realTimeout.call(AbortSignal, 1500);
window.fetch = (_, { signal }) => {
  [window.fetch, AbortSignal.timeout] = [realFetch, realTimeout];
  return new Promise((_, reject) => signal.addEventListener("abort", () => reject(signal.reason)));
};
"""


def test_typing_shows_the_translation_and_its_details(browser, url, toy, toy_model):
    (expected,) = toy_model.translate([toy.test[0].source], nbest=5)
    browser.get(url)
    browser.one("#input").send_keys(toy.test[0].source)
    browser.wait_for("#output", expected.text)
    assert browser.one("#confidence").text == f"{expected.confidence:.0%}"
    assert browser.texts("#pieces span") == [text for pair in expected.alignment for text in pair]
    browser.one("#choices li:nth-child(2) button").click()
    assert browser.one("#output").text == expected.alternatives[0].text
    browser.one("#copy").click()
    assert browser.one("#copy").text == "Copied"

    browser.one("#swap").click()
    browser.wait_for("#output", toy_model.translate([expected.alternatives[0].text], reverse=True)[0].text)
    assert browser.texts("#input") == [expected.alternatives[0].text]
    browser.one("#input").send_keys(f" {MARKUP}")
    browser.wait_for("#output", MARKUP)
    assert (browser.texts("img"), browser.title) == ([], "fewpair")
    assert all(address.startswith(url) for address in browser.resources())


def test_a_server_that_hangs_leaves_no_old_answer_and_can_be_tried_again(browser, url):
    browser.get(url)
    browser.one("#input").send_keys("Na")
    browser.wait_for("#output", "The")
    browser.execute_script(HANG_ONCE)
    browser.execute_script("input.value += ' שלום עולם גדול'; input.oninput()")
    browser.wait_for("#error", "does not answer")
    assert browser.texts("#output") == [""]
    browser.one("#retry").click()
    browser.wait_for("#output", "שלום")
    assert browser.one("#pieces").value_of_css_property("direction") == "rtl"


def test_a_swap_waits_for_the_answer_and_can_be_undone(browser, url, toy, toy_model):
    source = toy.test[0].source
    browser.get(url)
    browser.wait_for("#output-title", "from German to English")
    typing = "input.value = arguments[0]; input.oninput(); swap.click(); return copy.disabled"
    assert browser.execute_script(typing, source)
    browser.wait_for("#output-title", "from English to German")
    assert browser.texts("#input") == [toy_model.translate([source])[0].text]
    browser.press(Keys.CONTROL, "z")
    browser.wait_for("#output-title", "from German to English")
    assert browser.texts("#input") == [source]
    browser.press(Keys.CONTROL, "y")
    browser.wait_for("#output-title", "from English to German")
    browser.get("about:blank")
    browser.back()
    browser.wait_for("#output-title", "from English to German")


def test_a_long_text_leaves_the_controls_in_view_on_a_phone(browser, url):
    with browser.on_a_phone():
        browser.get(url)
        browser.wait_for("#output-title", "from German to English")  # Or the page may answer twice.
        browser.execute_script("input.value = 'שלום עולם\\n' + 'Na wa.\\n'.repeat(200); input.oninput()")
        browser.wait_for("#output", "The")
        assert browser.is_in_view("#copy")
    directions = browser.execute_script("return [...output.querySelectorAll('.paragraph')].map((p) => p.dir)")
    assert directions[:2] == ["rtl", "ltr"]


def test_a_server_that_comes_back_with_a_key_asks_for_it(browser, folders):
    with running(folders[:1]) as url:
        browser.get(url)
        browser.wait_for("#job", "German")
    with serving(create_app(folders[:1], api_key="new"), urlsplit(url).port):
        browser.press("Na")
        browser.wait_for("#error", "API key")
        browser.one("#key").send_keys("new")
        browser.wait_for("#output", "The")


def test_the_page_asks_for_the_key_and_classifies(browser, guarded_url):
    browser.get(guarded_url)
    browser.wait_for("#job", "topics")
    Select(browser.one("#job")).select_by_visible_text("Classify: topics")
    browser.one("#input").send_keys("music and music")
    browser.wait_for("#error", "API key")
    browser.one("#key").send_keys("sésame")
    browser.wait_for("#output", "music")
    assert len(browser.texts("#choices li")) == 3


def test_the_report_loads_nothing_and_runs_nothing(browser, toy, folders, tmp_path):
    test = write_lines(tmp_path / "test.tsv", [*toy.test[:5], (f"Na {MARKUP}", "Other words")])
    fewpair.evaluate(folders[0], test, report=tmp_path / "report.html")
    with browser.on_a_phone():
        browser.get((tmp_path / "report.html").as_uri())
        assert browser.is_in_view("#scores .note")
    assert MARKUP in browser.one("#worst").text
    assert "6 lines, from German to English" in browser.one(".note").text
    assert (browser.texts("img"), browser.resources(), browser.title) == ([], [], "de-en on test.tsv")


def test_a_classifiers_report_explains_each_score(browser, folders, tmp_path):
    result = fewpair.evaluate(folders[1], [("music and music", "music")], report=tmp_path / "report.html")
    browser.get((tmp_path / "report.html").as_uri())
    assert "1 text." in browser.one(".note").text
    assert [len(each.split()) > 4 for each in browser.texts("#scores .note")] == [True] * len(result.scores)
