"""A test that reads a site from file://, in the Chromium that ci/browser names in BROWSER."""

import os
import unittest
from collections.abc import Iterator
from pathlib import Path
from typing import ClassVar
from urllib.parse import unquote, urlparse

from playwright.sync_api import Browser, Locator, expect, sync_playwright
from project import Project

OFFLINE = ["--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync"]


class SiteCase(unittest.TestCase):
    """It starts on the index, and fails on a script's error or a request that leaves the project."""

    browser: ClassVar[Browser]
    project: Project

    @classmethod
    def setUpClass(cls) -> None:
        cls.browser = cls.enterClassContext(sync_playwright()).chromium.launch(
            executable_path=os.environ["BROWSER"], args=OFFLINE
        )

    def start(self, project: Project) -> None:
        self.project, self.site = project, project.site
        self.problems: list[str] = []
        self.addCleanup(self.assertEqual, self.problems, [])
        self.page = self.enterContext(self.browser.new_page())
        self.page.on("console", lambda message: self.problems.append(message.text))
        self.page.on("pageerror", lambda error: self.problems.append(error.message))
        self.page.on("request", lambda request: self.check_local(request.url))
        self.open("index.html")

    def check_local(self, url: str) -> None:
        path = Path(unquote(urlparse(url).path))
        if not (url.startswith("file:") and path.is_relative_to(self.site) and path.is_file()):
            self.problems.append(f"{url} is no file of the site")

    def open(self, name: str) -> None:
        self.page.goto((self.site / name).as_uri())

    def visit_every_page(self) -> Iterator[str]:
        """Opens each page, with everything unfolded."""
        names = sorted(str(path.relative_to(self.site)) for path in self.site.rglob("*.html"))
        self.assertGreater(len(names), len(list(self.project.root.glob("*.sh"))))
        for name in names:
            self.open(name)
            self.page.eval_on_selector_all("details", "all => all.forEach(details => details.open = true)")
            yield name

    def row(self, id_: str) -> Locator:
        return self.page.locator(f"table.proofs tr:has(.id:text-is('{id_}'))")

    def expect_listed(self, *ids: str) -> None:
        expect(self.page.locator("table.proofs .id:visible")).to_have_text(list(ids))

    def expect_in_view(self, locator: Locator, text: str) -> None:
        """Text that is folded away, or only in a tooltip, does not do."""
        expect(locator).to_contain_text(text, use_inner_text=True)
