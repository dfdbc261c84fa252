"""A proof's slices, and its examples to filter and search."""

import tables
from case import SiteCase
from hostile import HOSTILE
from playwright.sync_api import Locator, expect
from tables import AWKWARD, MANY


class ExamplesCase(SiteCase):
    def expect_summary(self, text: str) -> None:
        expect(self.page.locator("#examples output")).to_have_text(text, timeout=60_000)

    def ids(self) -> Locator:
        return self.page.locator(".examples dl div:first-child dd")

    def search(self, words: str) -> None:
        self.page.get_by_role("searchbox").fill(words)


class Examples(ExamplesCase):
    def setUp(self) -> None:
        self.start(tables.project())

    def test_the_first_screen_names_the_slice_that_missed(self) -> None:
        miss = "Seed 2 missed correct [template=negation] ≥ 0.7 with 0.4 on 50 examples."
        self.expect_in_view(self.page.locator(".failing"), miss)
        self.open("proofs/E1.html")
        self.page.get_by_role("link", name="See its failing examples").click()
        self.expect_summary("Seed 2: 42 of 200 examples, 42 failing.")
        expect(self.ids().first).to_be_in_viewport()

    def test_slices_lie_against_their_bound_with_the_worst_first(self) -> None:
        self.open("proofs/E1.html")
        rows = self.page.locator(".slices").nth(1).locator("tbody tr:not(.remark)")
        expect(rows.get_by_role("link")).to_have_text(["template=negation", "template=names", "template=plain"])
        # Wilson's interval for 20 of 50.
        for text in ("Seed 2; met at 1 of 2", "0.276 to 0.538", "not met"):
            self.expect_in_view(rows.first, text)
        self.expect_in_view(rows.nth(1).locator("+ .remark"), "The interval straddles the bound. About 225")
        sides = []
        for row in rows.all():
            interval, bound = row.locator(".interval").bounding_box(), row.locator(".threshold").bounding_box()
            assert interval and bound
            sides.append((interval["x"] > bound["x"], interval["x"] + interval["width"] > bound["x"]))
        self.assertEqual(sides, [(False, False), (False, True), (True, True)])

    def test_a_slice_that_no_check_is_on_qualifies_a_pass(self) -> None:
        self.page.get_by_role("link", name="1 with a caveat").click()
        self.expect_listed("E2")
        self.open("proofs/E2.html")
        self.expect_in_view(self.page.locator(".slices tbody tr").first, "no check")
        self.page.get_by_role("link", name="template=typos").click()
        self.expect_summary("Seed 1: 20 of 200 examples, 20 failing.")

    def test_a_slice_leads_to_its_examples_with_the_failing_ones_first(self) -> None:
        self.open("proofs/E1.html")
        self.page.get_by_role("link", name="template=negation").click()
        self.expect_summary("Seed 2: 50 of 200 examples, 30 failing.")
        expect(self.ids()).to_have_text([f"negation-{index}" for index in range(20, 40)])
        self.page.get_by_role("button", name="Next").click()
        expect(self.page.locator(".examples .badge")).to_have_text(["fails"] * 10 + ["passes"] * 10)
        self.page.get_by_role("link", name="long=1").click()
        self.expect_summary("Seed 2: 100 of 200 examples, 21 failing.")

    def test_the_search_and_the_filters_combine_and_survive_a_reload(self) -> None:
        self.open("proofs/E1.html")
        self.search("DULL film")
        self.expect_summary("Seed 2: 20 of 200 examples, 5 failing.")
        self.page.get_by_label("template", exact=True).select_option("template=negation")
        self.page.get_by_label("Outcome").select_option("failing")
        expect(self.ids()).to_have_text(["negation-29", "negation-39", "negation-49"])
        self.page.get_by_label("Run", exact=True).select_option(label="Seed 1")
        expect(self.ids()).to_have_text(["negation-49"])
        self.page.reload()
        expect(self.ids()).to_have_text(["negation-49"])
        self.check_local(self.page.get_by_role("link", name="Download the table").evaluate("link => link.href"))
        self.search("no such words")
        self.expect_summary("Seed 1: 0 of 200 examples, 0 failing.")

    def test_an_address_that_makes_no_sense_does_no_harm(self) -> None:
        self.open("proofs/E2.html")
        for address, found in {"table=x&where={": "200 examples, 20", 'where={"x":1}': "0 of 200 examples, 0"}.items():
            self.page.evaluate("address => location.hash = address", address)
            self.expect_summary(f"Seed 1: {found} failing.")

    def test_hostile_text_stays_text(self) -> None:
        self.page.on("dialog", lambda dialog: self.problems.append(dialog.message))
        self.open("proofs/H1.html")
        self.page.locator(".slices").get_by_role("link").first.click()
        self.expect_summary("Seed 1: 4 of 8 examples, 3 failing.")
        self.page.get_by_label(HOSTILE, exact=True).select_option(index=0)
        self.search("猫")
        first = self.page.locator(".examples li").first
        values = [f"{HOSTILE}1", "false", AWKWARD]
        self.assertEqual(first.locator("dd").all_text_contents()[:3], values)
        self.assertEqual(first.locator("dt").all_text_contents()[2:4], [HOSTILE, "__proto__"])
        expect(first.locator("dd").last).to_have_text("a\\u{202e}b")
        expect(self.page.locator("body img, body script, [onerror]")).to_have_count(0)

    def test_the_first_failing_examples_need_no_script(self) -> None:
        self.page = self.enterContext(self.browser.new_page(java_script_enabled=False))
        self.open("proofs/E2.html")
        self.expect_summary("Seed 1: 200 examples, 20 failing. These are the first 20.")
        expect(self.ids()).to_have_text([f"typos-{index}" for index in range(20)])
        self.open("proofs/H1.html")
        expect(self.ids().first).to_have_text(f"{HOSTILE}0")
        expect(self.page.locator("body img, body script, [onerror]")).to_have_count(0)


class ManyExamples(ExamplesCase):
    def test_a_large_table_is_loaded_late_and_drawn_a_page_at_a_time(self) -> None:
        self.start(tables.large_project())
        loaded: list[str] = []
        self.page.on("request", lambda request: loaded.append(request.url))
        self.open("proofs/L1.html")
        self.assertEqual([url for url in loaded if "/examples/" in url], [])
        self.assertLess((self.site / "proofs/L1.html").stat().st_size, 600_000)
        expect(self.page.locator(".checks tbody tr")).to_have_count(2)

        self.page.locator("#examples").scroll_into_view_if_needed()
        self.expect_summary(f"Seed 1: {MANY} examples, 100 failing.")
        expect(self.ids()).to_have_text([str(row) for row in range(999, 20_000, 1000)])
        self.search("sentence 9999")
        self.expect_summary(f"Seed 1: 19 of {MANY} examples, 10 failing.")
        self.search("")
        self.page.get_by_label("group", exact=True).select_option("group=499")
        self.expect_summary(f"Seed 1: 200 of {MANY} examples, 100 failing.")
        expect(self.ids()).to_have_count(20)
        self.assertEqual(len([url for url in loaded if "/examples/" in url]), 1)
