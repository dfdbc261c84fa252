"""Pages lead to one another, and users' text stays text."""

import hostile
from case import SiteCase
from hostile import HOSTILE
from playwright.sync_api import expect


class Pages(SiteCase):
    def setUp(self) -> None:
        self.start(hostile.project())

    def test_filters_combine(self) -> None:
        self.expect_listed("H1", "H2", "A1", "A2", "A3", "A4", "A5")
        statuses = {"met": "A1", "not-met": "A2 A5", "stale": "A3", "missing": "A4", "known-miss": "H1", "error": "H2"}
        for status, ids in statuses.items():
            self.page.get_by_label("Status").select_option(status)
            self.expect_listed(*ids.split())
        self.page.get_by_label("Status").select_option("not-met")
        for evidence, ids in {"promoted": "", "provisional": "A2 A5", "misses": "A2 A5"}.items():
            self.page.get_by_label("Evidence").select_option(evidence)
            self.expect_listed(*ids.split())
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
        self.page.get_by_role("link", name="H1").last.click()
        self.page.locator(".eyebrow a").click()
        self.expect_listed("H1", "H2")

    def test_hostile_text_stays_text(self) -> None:
        places = {
            "index.html": ["h1", ".family h2", "table.proofs tbody th", "th .crash", ".failing .miss code"],
            "compare.html": [".effects .proof:has-text('H1')"],
            "proofs/H1.html": ["h1", ".notice", ".checks .under", ".facts dd:text('script')", "#loss title", ".source"],
            "proofs/H2.html": ["#run .output", "#history .remark:has-text('Retracted')", ".retraction"],
        }
        for name, selectors in places.items():
            self.open(name)
            self.assertIn(HOSTILE, self.page.title())
            for selector in selectors:
                # In what a proof reports, the runner shortens anything that looks like a path.
                text = (self.page.locator(selector).first.text_content() or "").replace("…/", "/")
                self.assertIn(HOSTILE, text, f"{name} {selector}")

    def test_no_page_has_foreign_markup_or_a_dead_link(self) -> None:
        for _ in self.visit_every_page():
            expect(self.page.locator("body img, body script, [onerror]")).to_have_count(0)
            for url in self.page.eval_on_selector_all("a", "links => links.map(link => link.href)"):
                self.check_local(url)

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
