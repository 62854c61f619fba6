"""Headless Chromium, and short ways to read a page and to type."""

import os
import shutil
from contextlib import contextmanager

import pytest
from selenium import webdriver
from selenium.common.exceptions import StaleElementReferenceException
from selenium.webdriver.support.ui import WebDriverWait

MARKUP = "<img src=x onerror=\"document.title='ran'\">"
FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--disable-background-networking",
    "--disable-component-update",
    "--no-first-run",
    "--window-size=1280,800",
]


class Browser(webdriver.Chrome):
    def __init__(self):
        chromium, driver = shutil.which("chromium"), shutil.which("chromedriver")
        if not (chromium and driver):
            give_up = pytest.fail if os.environ.get("FEWPAIR_REQUIRE_BROWSER") else pytest.skip
            give_up("needs chromium and chromedriver on PATH")
        options = webdriver.ChromeOptions()
        options.binary_location = chromium
        options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
        for flag in FLAGS:
            options.add_argument(flag)
        if hasattr(os, "geteuid") and os.geteuid() == 0:
            options.add_argument("--no-sandbox")  # Chromium's sandbox refuses root.
        super().__init__(options, webdriver.ChromeService(driver))

    def one(self, selector):
        return self.until(lambda: self.find_elements("css selector", selector))[0]

    def texts(self, selector):
        """The text or the value of each match."""
        script = "return [...document.querySelectorAll(arguments[0])]"
        script += ".map((each) => each.matches('textarea, input') ? each.value : each.textContent)"
        return self.execute_script(script, selector)

    def until(self, condition):
        return WebDriverWait(self, 30, 0.05, [StaleElementReferenceException]).until(lambda _: condition())

    def wait_for(self, selector, text):
        self.until(lambda: any(text in each for each in self.texts(selector)))

    def press(self, *keys):
        self.switch_to.active_element.send_keys(*keys)

    @contextmanager
    def on_a_phone(self):
        """A window cannot be made so narrow."""
        screen = {"width": 360, "height": 700, "deviceScaleFactor": 1, "mobile": True}
        self.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
        try:
            yield
        finally:
            self.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})

    def connect(self, is_connected):
        """Cut this tab off from the review's routes, or let it through again."""
        self.execute_cdp_cmd("Network.enable", {})
        self.execute_cdp_cmd("Network.setBlockedURLs", {"urls": [] if is_connected else ["*/api/*"]})

    def is_in_view(self, selector):
        """Whether the first match lies whole on the screen, and nothing covers its top."""
        script = """const found = document.querySelector(arguments[0]), box = found.getBoundingClientRect();
            return box.right <= document.documentElement.clientWidth && box.bottom <= innerHeight
              && found.contains(document.elementFromPoint(box.left + box.width / 2, box.top + 3))"""
        return self.execute_script(script, selector)

    def export(self, what, folder):
        """Download through the review's dialog. Gives the file, or else the page's message."""
        self.execute_cdp_cmd("Page.setDownloadBehavior", {"behavior": "allow", "downloadPath": str(folder)})
        self.one("#open-export").click()
        self.one(f"[data-export='{what}']").click()
        said = self.until(
            lambda: next((each for each in self.texts("#exporting") if each.endswith(".")), None)
        )
        assert self.is_in_view("#export .last button")
        self.one("#export .last button").click()
        if not said.startswith("Downloaded"):
            return said
        file = folder / said.removeprefix("Downloaded ").removesuffix(".")
        self.until(lambda: file.exists() and file.stat().st_size)
        return file

    @contextmanager
    def second_tab(self, address):
        """Gives the handles of both tabs, and starts in the new one."""
        first = self.current_window_handle
        self.switch_to.new_window("tab")
        second = self.current_window_handle
        try:
            self.get(address)
            yield first, second
        finally:
            self.switch_to.window(second)
            self.close()
            self.switch_to.window(first)

    def resources(self):
        return self.execute_script("return performance.getEntriesByType('resource').map(each => each.name)")

    def script_errors(self):
        """Since the last call. A failed request, or a prompt that the browser withheld, is no error."""
        entries = self.get_log("browser")
        return [each["message"] for each in entries if each["source"] not in ("network", "intervention")]
