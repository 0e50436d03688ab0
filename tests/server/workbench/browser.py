"""Debian's Chromium on the workbench's page. Every step waits for a condition."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from selenium.common.exceptions import StaleElementReferenceException
from selenium.webdriver.chrome.options import Options
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.chrome.webdriver import WebDriver
from selenium.webdriver.common.action_chains import ActionChains
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.remote.webelement import WebElement
from selenium.webdriver.support.select import Select
from selenium.webdriver.support.wait import WebDriverWait

T = TypeVar("T")
PATIENCE_SECONDS = 60
SHOWN = "//*[@data-screen and not(@hidden)]"
FLAGS = (
    "--headless=new",
    "--no-sandbox",  # Its sandbox refuses root, and it opens only our own page.
    "--disable-gpu",
    "--disable-dev-shm-usage",
    "--disable-component-update",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
)
# One answer leads to the next request within a frame or two, so it takes several quiet ones.
SETTLE = """
    const done = arguments[0];
    let quiet = 0;
    (function look() {
      const busy = !document.querySelector("nav") || document.querySelector('[aria-busy="true"]');
      quiet = busy ? 0 : quiet + 1;
      if (quiet > 4) done(); else requestAnimationFrame(look);
    })();"""
TABLE = """return [...arguments[0].querySelectorAll("tbody tr")].map((row) =>
    [...row.cells].map((cell) => cell.querySelector("input")?.value ?? cell.textContent.trim()))"""


class Browser:
    def __init__(self, downloads: Path) -> None:
        options = Options()
        options.binary_location = "/usr/bin/chromium"
        for flag in FLAGS:
            options.add_argument(flag)
        options.add_experimental_option("prefs", {"download.default_directory": str(downloads)})
        options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
        self.downloads = downloads
        self.driver = WebDriver(service=Service("/usr/bin/chromedriver"), options=options)
        self.driver.set_script_timeout(PATIENCE_SECONDS)
        self.resize(1280)

    def close(self) -> None:
        self.driver.quit()

    def resize(self, width: int, height: int = 900) -> None:
        metrics = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)

    def script(self, text: str, *arguments: object) -> Any:
        return self.driver.execute_script(text, *arguments)

    def until(self, condition: Callable[[], T | None]) -> T:
        """Returns the condition's first true value."""
        ignored = [StaleElementReferenceException]
        wait = WebDriverWait(self.driver, PATIENCE_SECONDS, 0.02, ignored)
        value: T = wait.until(lambda _: condition())
        return value

    def settle(self) -> None:
        self.driver.execute_async_script(SETTLE)

    def open(self, address: str) -> None:
        self.driver.get(address)
        self.settle()

    def go(self, screen: str, *, settle: bool = True) -> None:
        self.driver.find_element("link text", screen).click()
        self.find(f"[@data-screen='{screen.lower()}']")
        if settle:
            self.settle()

    def all(self, path: str, card: str = "") -> list[WebElement]:
        """By XPath, on the screen that is shown."""
        within = card and f"//section[@aria-label={json.dumps(card)}]"
        return self.driver.find_elements("xpath", SHOWN + within + path)

    def find(self, path: str, card: str = "") -> WebElement:
        return self.until(lambda: self.all(path, card))[0]

    def text(self, path: str, card: str = "") -> str:
        return str(self.until(lambda: self.find(path, card).get_property("textContent")))

    def click(self, path: str, card: str = "", *, settle: bool = True) -> None:
        element = self.find(path, card)
        self.script("arguments[0].scrollIntoView({block: 'center'})", element)
        element.click()
        if settle:
            self.settle()

    def press(self, name: str, card: str = "", *, settle: bool = True) -> None:
        self.click(f"//button[starts-with(., {json.dumps(name)})]", card, settle=settle)

    def field(self, name: str) -> WebElement:
        name = json.dumps(name)
        return self.find(f"//*[self::input or self::select][@aria-label={name} or ../span={name}]")

    def choose(self, name: str, option: str) -> None:
        Select(self.field(name)).select_by_visible_text(option)
        self.settle()

    def type(self, name: str, text: str) -> None:
        self.field(name).send_keys(Keys.CONTROL, "a", Keys.NULL, text)
        self.settle()

    def keys(self, *keys: str, settle: bool = True) -> None:
        ActionChains(self.driver).send_keys(*keys).perform()
        if settle:
            self.settle()

    def write_query(self, query: str) -> None:
        editor = self.find("//div[contains(@class, 'CodeMirror ')]")
        self.script("arguments[0].CodeMirror.setValue(arguments[1])", editor, query)
        self.settle()

    def upload(self, path: Path) -> None:
        self.find("//input[@type='file']").send_keys(str(path))
        self.settle()

    def table(self, card: str) -> list[list[str]]:
        return list(self.script(TABLE, self.find("//table", card)))

    def stat(self, name: str) -> str:
        return self.text(f"//*[@data-stat={json.dumps(name)}]/dd")

    def error(self, card: str) -> str:
        return self.text("//*[@role='alert']", card)

    def sql(self) -> str:
        return self.text("//pre", "SQL")
