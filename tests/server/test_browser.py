"""The page and the report in headless Chromium."""

import os
import shutil

import pytest
from selenium import webdriver
from selenium.webdriver.support.ui import Select, WebDriverWait
from toy import write_lines

CHROMIUM, DRIVER = shutil.which("chromium"), shutil.which("chromedriver")
MARKUP = "<img src=x onerror=\"document.title='ran'\">"
FLAGS = "--headless --disable-gpu --disable-background-networking --disable-component-update --no-first-run"

pytestmark = pytest.mark.skipif(not (CHROMIUM and DRIVER), reason="needs chromium and chromedriver on PATH")


@pytest.fixture(scope="module")
def browser():
    options = webdriver.ChromeOptions()
    options.binary_location = CHROMIUM
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0  # Chromium's sandbox refuses root.
    for flag in [*FLAGS.split(), *["--no-sandbox"] * is_root]:
        options.add_argument(flag)
    with webdriver.Chrome(options, webdriver.ChromeService(DRIVER)) as driver:
        yield driver


def find(browser, selector):
    return browser.find_elements("css selector", selector)


def wait_for(browser, selector, text):
    WebDriverWait(browser, 60, 0.1).until(lambda _: text in find(browser, selector)[0].text)


def resources(browser):
    return browser.execute_script("return performance.getEntriesByType('resource').map(each => each.name)")


def test_typing_shows_the_translation_and_its_details(browser, url, toy, toy_model):
    (expected,) = toy_model.translate([toy.test[0].source], nbest=5)
    browser.get(url)
    find(browser, "#input")[0].send_keys(toy.test[0].source)
    wait_for(browser, "#output", expected.text)
    assert find(browser, "#confidence")[0].text == f"{expected.confidence:.0%}"
    assert [each.text for each in find(browser, "#pieces span")] == [
        t for pair in expected.alignment for t in pair
    ]
    find(browser, "#choices button")[1].click()
    assert find(browser, "#output")[0].text == expected.alternatives[0].text

    find(browser, "#input")[0].send_keys(f" {MARKUP}")
    wait_for(browser, "#output", MARKUP)
    assert (find(browser, "img"), browser.title) == ([], "fewpair")
    assert all(address.startswith(url) for address in resources(browser))


def test_the_page_asks_for_the_key_and_classifies(browser, guarded_url):
    browser.get(guarded_url)
    wait_for(browser, "#job", "topics")
    Select(find(browser, "#job")[0]).select_by_visible_text("Classify: topics")
    find(browser, "#input")[0].send_keys("music and music")
    wait_for(browser, "#error", "API key")
    find(browser, "#key")[0].send_keys("sésame")
    wait_for(browser, "#output", "music")
    assert len(find(browser, "#choices li")) == 3


def test_the_report_loads_nothing_and_runs_nothing(browser, cli, toy, toy_folder, tmp_path):
    test = write_lines(tmp_path / "test.tsv", [*toy.test[:5], (f"Na {MARKUP}", "Other words")])
    assert cli("evaluate", toy_folder, test, "--report", tmp_path / "report.html").status == 0
    browser.get((tmp_path / "report.html").as_uri())
    assert MARKUP in find(browser, "#worst")[0].text
    assert (find(browser, "img"), resources(browser), browser.title) == ([], [], "model on test.tsv")
