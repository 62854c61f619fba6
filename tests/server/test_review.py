"""`fewpair review`: its routes, and its two pages in headless Chromium."""

import io
import subprocess
import sys
import zipfile
from urllib.parse import urlsplit

import pytest
import requests
from browsing import MARKUP
from reviewed import with_new_word
from selenium.webdriver import Keys
from serving import serving
from toy import write_lines

import fewpair
from fewpair.server.review import review_app

ALL = Keys.CONTROL + "a" + Keys.NULL


@pytest.fixture
def pairs(toy):
    return with_new_word(toy)


@pytest.fixture
def file(pairs, tmp_path):
    lines = [source for source, _ in pairs] + [f"Na {MARKUP}", "Na שלום עולם גדול"]
    return write_lines(tmp_path / "text.txt", lines + [f"Na {number}." for number in range(45)])


@pytest.fixture
def review(toy_model, file):
    with fewpair.review(toy_model, file) as opened:
        yield opened


@pytest.fixture
def address(review):
    with serving(review_app(review)) as url:
        yield f"{url}?token={review.token}"


def api(address, route):
    return address.replace("/?", f"/api/{route}?")


def saved(review, position):
    (segment,) = review.segments_at([position])
    return segment.status, segment.text


def test_only_its_own_page_with_the_token_gets_in(address, review, pairs):
    change = {"position": 0, "source": pairs[0][0], "version": 0, "action": "confirm", "text": "Mine"}
    url, bare = api(address, "change"), api(address, "change").split("?")[0]
    refused = [
        requests.get(address.split("?")[0]),
        requests.get(api(address, "export/file") + "x"),
        requests.post(bare, json=change),
        requests.post(bare, json=change, headers={"Authorization": "Bearer é".encode()}),
        requests.post(url, json=change, headers={"Origin": "https://example.org"}),
        requests.post(url, json=change, headers={"Host": "example.org", "Origin": "http://example.org"}),
    ]
    assert [each.status_code for each in refused] == [403] * len(refused)
    faults = [{"version": 7}, {"source": "Moved"}, {"text": " "}, {"text": "\ud800"}, {"position": "first"}]
    assert [requests.post(url, json=change | each).status_code for each in faults] == [
        409,
        410,
        400,
        400,
        400,
    ]
    assert saved(review, 0)[0] == "draft"
    assert requests.post(url, json=change).json()["progress"]["confirmed"] == 1
    assert requests.get(api(address, "export/file")).text.startswith("Mine\n")
    model = zipfile.ZipFile(io.BytesIO(requests.get(api(address, "export/model")).content))
    assert "manifest.json" in model.namelist()


def test_what_was_acknowledged_survives_a_kill(folders, tmp_path):
    file = write_lines(tmp_path / "texts.txt", ["music and music"])
    command = [sys.executable, "-m", "fewpair", "review", folders[1], file]
    change = {"position": 0, "source": "music and music", "version": 0, "action": "confirm"}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = server.stdout.readline().strip()
            assert requests.post(api(address, "change"), json=change | {"labels": ["sailing"]}).ok
        finally:
            server.kill()
    with fewpair.review(folders[1], file) as review:
        assert address == f"http://127.0.0.1:{review.store.setting('port')}/?token={review.token}"
        assert (review.item(0).status, review.item(0).labels) == ("confirmed", ["sailing"])


def test_a_translator_works_by_keyboard(browser, address, review, pairs):
    browser.get(address)
    browser.wait_for(".active .target .copied", "zuzuki")
    browser.press(Keys.ALT, Keys.DOWN)
    browser.press(ALL, "Zuzuki, mine")
    browser.press(Keys.ALT, Keys.UP)
    browser.press(ALL, pairs[0][1], Keys.ENTER)
    browser.wait_for(".row:nth-child(3) textarea", "quogel")
    browser.wait_for("#saved", "All saved")
    assert browser.texts("textarea")[:2] == [pairs[0][1], "Zuzuki, mine"]
    assert [saved(review, 0), saved(review, 1)] == [("confirmed", pairs[0][1]), ("edited", "Zuzuki, mine")]
    assert browser.texts("#count, .active .number") == ["1 of 55 confirmed", "2"]

    browser.press(Keys.CONTROL, "z")
    browser.wait_for(".row:nth-child(3) textarea", "zuzuki")
    browser.wait_for(".active .number", "1")
    browser.wait_for(".active .status", "Edited")
    assert browser.texts("#count") == ["0 of 55 confirmed"]

    browser.press(Keys.CONTROL, "f")
    browser.press("#40", Keys.ENTER)
    browser.wait_for(".active .number", "40")
    browser.press(Keys.ENTER)
    browser.wait_for(".active .number", "41")
    browser.press(Keys.CONTROL, "f")
    browser.press("img")
    browser.until(lambda: browser.texts(".source") == [f"Na {MARKUP}"])
    assert (browser.texts("img"), browser.title) == ([], "text.txt · fewpair review")
    assert all(each.startswith(address.split("?")[0]) for each in browser.resources())


def test_the_aids_to_a_translator(browser, address, review, pairs):
    browser.get(address)
    browser.wait_for("#similar", " ".join(pairs[0][0].split()[2:]))
    browser.one(".active .source span:nth-child(5)").click()
    adjective, translation = pairs[0][0].split()[2], pairs[0][1].split()[1]
    assert (
        {adjective, translation}
        <= set(browser.texts(".lit"))
        < {*pairs[0][0].split(), *pairs[0][1].split(), " "}
    )
    browser.wait_for("#translations bdi", translation)
    browser.wait_for("#uses mark", adjective)

    draft = saved(review, 0)[1]
    browser.press(ALL, draft[:6])
    browser.until(lambda: browser.texts(".active .completion") == [draft[6:]])
    browser.press(Keys.TAB)
    assert browser.texts(".active textarea") == [" ".join(draft.split()[:2])]
    browser.press(Keys.END, " 77", Keys.ENTER)
    browser.wait_for(".row .warning", "77")
    assert saved(review, 0) == ("confirmed", f"{draft} 77")

    assert browser.one(".row:nth-child(10) textarea").value_of_css_property("direction") == "rtl"
    browser.set_window_size(360, 700)
    assert browser.execute_script("return document.body.scrollWidth <= innerWidth")
    browser.set_window_size(1280, 800)


def test_a_change_from_another_tab_is_never_overwritten_in_silence(browser, address, review):
    browser.get(address)
    browser.one(".active")
    review.confirm(0, "Theirs")
    browser.press(ALL, "Mine", Keys.ENTER)
    browser.wait_for(".conflict", "Theirs")
    assert saved(review, 0) == ("confirmed", "Theirs")
    browser.one(".conflict button").click()
    browser.wait_for("#saved", "All saved")
    assert saved(review, 0) == ("confirmed", "Mine")


def test_text_typed_without_a_connection_outlives_the_page(browser, review):
    with serving(review_app(review)) as url:
        browser.get(address := f"{url}?token={review.token}")
        browser.one(".active")
    browser.press(ALL, "Mine", Keys.ENTER)
    browser.wait_for("#offline", "does not answer")
    assert browser.texts("#saved, .row:first-child .status") == ["Not saved yet", "Saving…"]
    browser.get("about:blank")
    with serving(review_app(review), urlsplit(url).port):
        browser.get(address)
        browser.wait_for(".row:first-child .status", "Confirmed")
    assert saved(review, 0) == ("confirmed", "Mine")


def test_labelling_by_keyboard(browser, folders, tmp_path):
    file = write_lines(tmp_path / "texts.txt", [f"music {MARKUP} {number}" for number in range(4)])

    def press(*keys, count):
        before = browser.texts("#text")
        browser.press(*keys)
        browser.until(lambda: browser.texts("#text") != before)
        browser.wait_for("#count", f"{count} of 4")

    with fewpair.review(folders[1], file) as review, serving(review_app(review)) as url:
        browser.get(f"{url}?token={review.token}")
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
