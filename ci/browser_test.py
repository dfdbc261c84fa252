"""The site as a reader meets it: from file://, in Chromium. ci/browser sets BINARY and BROWSER."""

from __future__ import annotations

import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import ClassVar
from urllib.parse import unquote, urlparse

from playwright.sync_api import Browser, expect, sync_playwright

HOSTILE = "</title></svg></pre>\"'><img src=x onerror=alert(1)><script>alert(2)</script> &amp; {{7*7}} #&="
LONG = "W" * 200
QUOTED = json.dumps(HOSTILE)

# The ID, title, family and script of each proof, and any other keys.
PROOFS = [
    ("A1", "Sums", "plain", "score 0.9", ""),
    ("A2", "Means", "plain", "score 0.1", 'control = "A1"'),
    ("A3", "Edited since", "plain", "score 0.9", ""),
    ("A4", f"Never run {LONG}", "plain", "score 0.9", ""),
    ("A5", "Lucky", "plain", "score 0.$((8 - 2 * PROOF_SEED))", ""),
    ("H1", HOSTILE, HOSTILE, "score 0.${#PROOF_PARAMS}; cp meta.json $PROOF_META", f"known_miss = {QUOTED}"),
    ("H2", "Crashes", HOSTILE, "cat hostile.txt >&2; exit 1", ""),
]
ENTRY = """
[proof.{id}]
title = {title}
family = {family}
command = ["sh", "{id}.sh"]
sources = ["{id}.sh"]
story = "story.md"
seed = 1
primary = {measurement}
checks = [{{ measurement = {measurement}, at_least = 0.5, name = {measurement} }}]
{more}
"""


def build_site(root: Path) -> Path:
    def runner(code: int, *arguments: str) -> None:
        done = subprocess.run([os.environ["BINARY"], *arguments], cwd=root, capture_output=True, text=True, check=False)
        assert done.returncode == code, f"{arguments}: {done.stdout}{done.stderr}"

    registry = f"schema = 1\n[matrix.core]\ncount = 3\n[variant.other]\nnote = {QUOTED}\n"
    for id_, title, family, script, more in PROOFS:
        registry += ENTRY.format(
            id=id_, title=json.dumps(title), family=json.dumps(family), measurement=QUOTED, more=more
        )
        score = 'score() { echo "{$(cat name.json): $1}" > "$PROOF_OUTPUT"; }'
        (root / f"{id_}.sh").write_text(f"# {HOSTILE}\n{score}\n{script}\n")
    meta = {"accelerator": "cpu", "device": HOSTILE, "versions": {HOSTILE: LONG}, "curves": {HOSTILE: [3, 2, 1]}}
    story = f"See A2. {HOSTILE}\n\n# {HOSTILE}\n\n[link](javascript:alert(3)) ![image](x.png)\n\n|a|\n|-|\n|{LONG}|\n"
    files = {"registry.toml": registry, "name.json": QUOTED, "meta.json": json.dumps(meta), "story.md": story}
    for name, text in {**files, "hostile.txt": f"{HOSTILE}\n{LONG}\n"}.items():
        (root / name).write_text(text)

    runner(3, "sweep", "A1", "A2", "A3", "A5", "H1", "H2", "--matrix", "core")
    runner(0, "sweep", "H1", "--matrix", "core", "--budgets", "1,2")
    runner(1, "sweep", "A1", "A2", "H1", "--matrix", "core", "--variants", "other")
    runner(0, "retract", str(next((root / "results/H2").glob("*seed3*.json"))), "--reason", HOSTILE)
    with (root / "A3.sh").open("a") as script_file:
        script_file.write("true\n")
    runner(0, "report", "--out", "the site", "--title", HOSTILE)
    return root / "the site"


class Site(unittest.TestCase):
    site: ClassVar[Path]
    browser: ClassVar[Browser]

    @classmethod
    def setUpClass(cls) -> None:
        cls.site = build_site(Path(cls.enterClassContext(tempfile.TemporaryDirectory())))
        cls.browser = cls.enterClassContext(sync_playwright()).chromium.launch(executable_path=os.environ["BROWSER"])

    def setUp(self) -> None:
        self.problems: list[str] = []
        self.page = self.enterContext(self.browser.new_page())
        self.page.on("console", lambda message: self.problems.append(message.text))
        self.page.on("pageerror", lambda error: self.problems.append(error.message))
        self.page.on("request", lambda request: self.check_local(request.url))
        self.open("index.html")

    def tearDown(self) -> None:
        self.assertEqual(self.problems, [])

    def check_local(self, url: str) -> None:
        path = Path(unquote(urlparse(url).path))
        if not (url.startswith("file:") and path.is_relative_to(self.site) and path.is_file()):
            self.problems.append(f"{url} is no file of the site")

    def open(self, name: str) -> None:
        self.page.goto((self.site / name).as_uri())

    def pages(self) -> list[str]:
        names = sorted(str(path.relative_to(self.site)) for path in self.site.rglob("*.html"))
        self.assertEqual(len(names), len(PROOFS) + 2)
        return names

    def expect_listed(self, *ids: str) -> None:
        expect(self.page.locator("table.proofs .id:visible")).to_have_text(list(ids))

    def test_filters_combine(self) -> None:
        self.expect_listed("H1", "H2", "A1", "A2", "A3", "A4", "A5")
        statuses = {"met": "A1 A5", "not-met": "A2", "stale": "A3", "missing": "A4", "known-miss": "H1", "error": "H2"}
        for status, ids in statuses.items():
            self.page.get_by_label("Status").select_option(status)
            self.expect_listed(*ids.split())
        self.page.get_by_label("Status").select_option("met")
        for evidence, id_ in {"promoted": "A1", "provisional": "A5", "misses": "A5"}.items():
            self.page.get_by_label("Evidence").select_option(evidence)
            self.expect_listed(id_)
        self.page.get_by_role("searchbox").fill("sums")
        self.expect_listed()
        expect(self.page.get_by_text("No proof matches")).to_be_visible()

    def test_a_filter_survives_a_visit_to_a_proof(self) -> None:
        self.page.get_by_role("searchbox").fill("PLAIN mean")
        self.expect_listed("A2")
        self.page.locator("table.proofs").get_by_role("link", name="Means").click()
        expect(self.page.locator(".verdict")).to_contain_text("Seed 1 on cpu (unverified): 1 of 2 checks met")
        self.page.go_back()
        self.expect_listed("A2")

    def test_pages_lead_to_one_another(self) -> None:
        heading = self.page.locator("h1")
        self.open("proofs/A1.html")
        self.page.locator(".claim").get_by_role("link", name="A2").click()
        expect(heading).to_have_text("Means")
        self.page.locator("#contents").get_by_role("link", name="Source").click()
        expect(self.page.locator("#source")).to_be_in_viewport()
        self.page.locator("[rel=next]").click()
        expect(heading).to_have_text("Edited since")
        expect(self.page.locator(".met")).to_have_count(0)
        self.page.get_by_role("navigation", name="Site").get_by_role("link", name="Variants").click()
        self.page.get_by_role("link", name="H1").click()
        self.page.locator(".eyebrow a").click()
        self.expect_listed("H1", "H2")

    def test_hostile_text_stays_text(self) -> None:
        places = {
            "index.html": ["h1", ".family h2", "table.proofs tbody th"],
            "compare.html": [".matrix tbody th"],
            "proofs/H1.html": ["h1", ".notice", ".checks .under", ".facts dd:text('script')", "#loss title", ".source"],
            "proofs/H2.html": ["#run .output", "#history .remark:has-text('Retracted')"],
        }
        for name, selectors in places.items():
            self.open(name)
            self.assertIn(HOSTILE, self.page.title())
            for selector in selectors:
                # In what a proof reports, the runner shortens anything that looks like a path.
                text = (self.page.locator(selector).first.text_content() or "").replace("…/", "/")
                self.assertIn(HOSTILE, text, f"{name} {selector}")

    def test_no_page_has_foreign_markup_or_a_dead_link(self) -> None:
        for name in self.pages():
            self.open(name)
            expect(self.page.locator("body img, body script, [onerror]")).to_have_count(0)
            for url in self.page.eval_on_selector_all("a", "links => links.map(link => link.href)"):
                self.check_local(url)

    def test_no_page_is_wider_than_the_window(self) -> None:
        for name in self.pages():
            self.open(name)
            self.page.eval_on_selector_all("details", "all => all.forEach(details => details.open = true)")
            for width in (320, 768, 1280):
                self.page.set_viewport_size({"width": width, "height": 800})
                self.assertLessEqual(self.page.evaluate("document.documentElement.scrollWidth"), width, name)

    def test_a_phone_shows_every_variant_and_the_whole_ladder(self) -> None:
        self.page.set_viewport_size({"width": 360, "height": 800})
        for name, selector in {"compare.html": ".matrix td", "proofs/H1.html": "#ladder svg:visible"}.items():
            self.open(name)
            edges = self.page.eval_on_selector_all(selector, "all => all.map(e => e.getBoundingClientRect().right)")
            self.assertLessEqual(max(edges), 360, name)

    def test_figures_follow_the_colour_scheme(self) -> None:
        self.open("proofs/H1.html")
        self.page.emulate_media(color_scheme="dark")
        expect(self.page.locator("body")).to_have_css("background-color", "rgb(13, 17, 23)")
        for section in ("seeds", "loss", "ladder"):
            expect(self.page.locator(f"#{section} .paper:visible")).to_have_css("fill", "rgb(13, 17, 23)")

    def test_it_reads_without_javascript(self) -> None:
        self.page = self.enterContext(self.browser.new_page(java_script_enabled=False))
        self.open("index.html")
        expect(self.page.locator("#filters")).to_be_hidden()
        self.page.locator("table.proofs").get_by_role("link", name="Sums").click()
        expect(self.page.locator(".verdict")).to_contain_text("3 of 3 seeds met")


if __name__ == "__main__":
    unittest.main(verbosity=2)
