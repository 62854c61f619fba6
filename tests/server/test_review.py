"""`fewpair review`: its routes, and its page for translations in headless Chromium."""

import io
import os
import shutil
import subprocess
import sys
import zipfile
from threading import Event

import pytest
import requests
from browsing import MARKUP
from reviewed import with_new_word
from selenium.webdriver import Keys
from serving import serving
from toy import write_lines

import fewpair
from fewpair.server import http
from fewpair.server import review as routes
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
    change = {"id": [pairs[0][0], 0, ""], "version": 0, "action": "confirm", "text": "Mine"}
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
    faults = [{"id": ["Moved", 0, ""]}, {"text": " "}, {"text": "\ud800"}, {"id": "first"}, {"seconds": -1}]
    assert [requests.post(url, json=change | each).status_code for each in faults] == [
        410,
        400,
        400,
        400,
        425,
    ]
    assert saved(review, 0)[0] == "draft"
    assert requests.post(url, json=change).json()["progress"]["confirmed"] == 1
    assert requests.get(api(address, "export/file")).text.startswith("Mine\n")
    model = zipfile.ZipFile(io.BytesIO(requests.get(api(address, "export/model")).content))
    assert "manifest.json" in model.namelist()


def test_what_was_acknowledged_survives_a_kill(folders, tmp_path):
    file = write_lines(tmp_path / "texts.txt", ["music and music"])
    command = [sys.executable, "-m", "fewpair", "review", folders[1], file]
    change = {"id": ["music and music", 0, ""], "version": 0, "action": "confirm", "seconds": 9}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = server.stdout.readline().strip()
            assert requests.post(api(address, "change"), json=change | {"labels": ["sailing"]}).ok
        finally:
            server.kill()
    with fewpair.review(folders[1], file) as review:
        assert address == f"http://127.0.0.1:{review.store.setting('port')}/?token={review.token}"
        assert (review.item(0).status, review.item(0).labels) == ("confirmed", ["sailing"])


def test_a_stop_during_slow_work_logs_nothing(review, pairs, monkeypatch, capfd):
    stopped = Event()
    monkeypatch.setattr(http, "SHUTDOWN_SECONDS", 0.1)
    monkeypatch.setattr(review, "after_confirming", lambda: stopped.wait(1))
    change = {"id": [pairs[0][0], 0, ""], "version": 0, "action": "confirm", "text": "Mine"}
    with serving(review_app(review)) as url:
        assert requests.post(f"{url}api/change?token={review.token}", json=change).ok
    stopped.set()
    assert capfd.readouterr().err == ""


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
    browser.press("#9999", Keys.ENTER)
    browser.wait_for(".active .number", "55")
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


def test_the_drafts_use_a_new_word_at_once(browser, address, toy_model, tmp_path):
    browser.get(address)
    browser.wait_for("#new-words li:first-child", "zuzuki ×2")
    browser.one("#new-words input").send_keys("quogel bird", Keys.ENTER)
    browser.wait_for(".row:nth-child(3) textarea", "quogel bird")
    assert learned(toy_model, browser.export("confirmed.tsv", tmp_path)) == [("zuzuki", "quogel bird")]


def test_parallel_texts_stand_beside_the_source(browser, toy_model, pairs, tmp_path):
    file = write_lines(tmp_path / "text.txt", [source for source, _ in pairs[:2]])
    parallel = {"he": write_lines(tmp_path / "he.txt", ["", f"שלום עולם {MARKUP}"])}
    with fewpair.review(toy_model, file, parallel=parallel) as review, serving(review_app(review)) as url:
        browser.get(f"{url}?token={review.token}")
        browser.wait_for(".row:nth-child(2) .parallel", f"he שלום עולם {MARKUP}")
        assert len(browser.texts(".parallel")) == 1
        browser.wait_for("#notices", "not trained to draft from")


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
    browser.until(lambda: browser.texts(".active .completion") == [draft[4:]])
    browser.press(Keys.TAB)
    assert browser.texts(".active textarea") == [" ".join(draft.split()[:2])]
    browser.press(Keys.END, " 77", Keys.ENTER)
    browser.wait_for(".row .warning", "77")
    assert saved(review, 0) == ("confirmed", f"{draft} 77")

    browser.refresh()
    browser.wait_for(".row:first-child .status", "Check it")
    assert browser.one(".row:nth-child(10) textarea").value_of_css_property("direction") == "rtl"


def learned(toy_model, pairs_file):
    """What an update takes from an export."""
    return [tuple(pair) for pair in fewpair.update(toy_model, pairs=pairs_file).pairs[len(toy_model.pairs) :]]


@pytest.mark.skipif(not shutil.which("msgfmt"), reason="needs gettext")
def test_nothing_unread_or_invalid_is_confirmed(browser, toy_model, tmp_path, monkeypatch):
    entries = [f'#, c-format\nmsgid "Na %d wa{end} %s"\nmsgstr ""\n\n' for end in ("", " wa", " na")]
    (file := tmp_path / "app.po").write_text("".join(entries))
    monkeypatch.setattr(routes, "SHORTEST_READING", 600)
    with fewpair.review(toy_model, file) as review, serving(review_app(review)) as url:
        browser.get(f"{url}?token={review.token}")
        browser.one(".active")
        for text, why in (
            ("The %d a", "lacks the placeholder %s"),
            ("%s a %d", "order"),
            (Keys.DELETE, "empty"),
        ):
            browser.press(ALL, text, Keys.ENTER)
            browser.wait_for(".row:first-child.active .problem", why)
        browser.press("%2$s a %1$d", Keys.ENTER)
        browser.wait_for(".row:first-child .status", "Confirmed")
        browser.wait_for(".active .number", "2")
        browser.press(Keys.ENTER * 5)
        browser.wait_for(".row:nth-child(2).active .problem", "too soon")
        exported = browser.export("file", tmp_path)
    checked = subprocess.run(
        ["msgfmt", "--check-format", "--statistics", "-o", tmp_path / "mo", exported],
        capture_output=True,
        env={"PATH": os.environ["PATH"]},
    )
    assert (checked.returncode, checked.stderr) == (0, b"1 translated message, 2 fuzzy translations.\n")


def test_undo_keeps_to_its_segment_and_its_tab(browser, address, review, pairs, toy_model, tmp_path):
    browser.get(address)
    browser.one(".active")
    browser.press(ALL, "Mine", Keys.ENTER)
    browser.wait_for(".active .number", "2")
    review.confirm(3, "Of another tab")
    browser.press("x")
    browser.press(Keys.CONTROL, "z")
    browser.press(Keys.CONTROL, "z")
    browser.wait_for(".row:first-child.active .status", "Edited")
    assert [saved(review, 0), saved(review, 1)[0]] == [("edited", "Mine"), "draft"]
    assert not browser.one("#undo").is_enabled()
    assert learned(toy_model, browser.export("confirmed.csv", tmp_path)) == [(pairs[3][0], "Of another tab")]


def test_two_tabs_lose_no_text_even_without_a_connection(browser, address, pairs, toy_model, tmp_path):
    browser.get(address)
    browser.one(".active")
    browser.connect(False)
    with browser.second_tab(address) as (first, _):
        browser.one(".active")
        browser.connect(False)
        browser.press(ALL, "Second")
        browser.switch_to.window(first)
        browser.press(ALL, "First", Keys.ENTER)
        browser.wait_for("#saved", "Not saved yet")
        browser.until(lambda: browser.one("#offline").is_displayed())
    browser.get("about:blank")
    browser.connect(True)
    browser.get(address)
    browser.wait_for(".problem", "Written elsewhere")
    assert sorted(browser.texts(".row:first-child :is(textarea, .problem bdi)")) == ["First", "Second"]
    assert "Two tabs" in browser.export("file", tmp_path)
    other = browser.one(".problem bdi").text
    browser.one(".problem button").click()
    browser.until(lambda: not browser.texts(".problem button"))
    browser.press(Keys.ENTER)
    browser.wait_for("#count", "1 of")
    assert learned(toy_model, browser.export("confirmed.tmx", tmp_path)) == [(pairs[0][0], other)]


def test_a_conflict_in_a_pages_last_row_stays_in_view(browser, address, review):
    browser.get(address)
    browser.one(".row:last-child textarea").click()
    review.confirm(39, "Theirs")
    browser.press(ALL, "Mine", Keys.ENTER)
    browser.wait_for(".active .problem", "Theirs")
    browser.one(".problem button:last-of-type").click()
    browser.until(lambda: not browser.texts(".problem button"))
    assert (browser.texts(".active .number"), saved(review, 39)) == (["40"], ("edited", "Mine"))


def test_marks_and_completion_on_a_phone(browser, toy_model, pairs, tmp_path):
    file = write_lines(tmp_path / f"{'a-long-name-' * 4}.txt", ["Na 😀 zuzuki किताबें wa zuzuki.", pairs[1][0]])
    with fewpair.review(toy_model, file) as review, serving(review_app(review)) as url, browser.on_a_phone():
        browser.get(f"{url}?token={review.token}")
        browser.wait_for(".active .target .copied", "zuzuki")
        draft = saved(review, 0)[1]
        assert browser.is_in_view(".active .source")
        browser.press(Keys.HOME, "So ")
        assert browser.texts(".active .target .copied") == ["zuzuki", "किताबें", "zuzuki"]
        browser.wait_for(".active .status", "Edited")
        cut = draft.index("किताबें") + 1
        browser.execute_script("document.activeElement.value = arguments[0]", draft[: cut - 1])
        place = browser.one(".active .primary").location
        browser.press("क")
        browser.wait_for(".active .completion", "किताबें")
        assert browser.one(".active .primary").location == place
        browser.one(".active .completion span").click()
        browser.one(".active .primary").click()
        browser.wait_for("#count", "1 of")
        assert browser.execute_script("return document.documentElement.scrollWidth") == 360
        exported = browser.export("file", tmp_path)
    assert exported.read_text().splitlines()[0] == draft[: cut + 6]
