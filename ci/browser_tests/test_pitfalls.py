"""The site says what fails and why, and gives no comfort that was not earned."""

import pitfalls
from case import SiteCase
from pitfalls import MISSED_SEED, SECOND
from playwright.sync_api import expect

MISS = f"Seed {MISSED_SEED} missed {SECOND} ≤ 0.5 with 0.84."
CLEAR = "rgba(0, 0, 0, 0)"


class Pitfalls(SiteCase):
    def setUp(self) -> None:
        self.start(pitfalls.project())

    def test_the_first_screen_names_what_fails_and_why(self) -> None:
        failing = self.page.locator(".failing li")
        expect(failing.locator(".id")).to_have_text(["T1", "A1", "K1"])
        for item, reason in zip(failing.all(), ["Seed 0 timed out after 1s", MISS, "It is too small"], strict=True):
            self.expect_in_view(item, reason)
            expect(item).to_be_in_viewport(ratio=1)
        self.assertNotIn("timed out: timed out", self.page.locator("main").inner_text())
        failing.get_by_role("link", name="A1").click()
        expect(self.page.locator("h1")).to_have_text("Misses afresh")

    def test_badges_are_links_and_tab_reaches_the_tiles(self) -> None:
        self.page.get_by_role("link", name="Skip the tiles").focus()
        self.page.keyboard.press("Tab")
        expect(self.page.locator(":focus")).to_have_accessible_name("A1 Misses afresh: not met")
        self.page.locator(".legend").get_by_role("link", name="1 not met").click()
        self.expect_listed("A1")
        expect(self.row("A1")).to_be_in_viewport()

    def test_a_failing_page_starts_with_the_miss_and_shows_that_run(self) -> None:
        self.open("proofs/A1.html")
        verdict = self.page.locator(".verdict")
        self.expect_in_view(verdict, MISS)
        expect(verdict.get_by_role("link", name="wrong.txt")).to_be_in_viewport()
        expect(self.page.locator("#run h2")).to_have_text(f"Run of seed {MISSED_SEED}")
        expect(self.page.locator("#run .badge.not-met")).to_have_count(1)
        self.expect_in_view(self.page.locator("#run"), "The end of standard output")

    def test_a_missed_seed_leads_to_its_run_in_the_history(self) -> None:
        self.open("proofs/A1.html")
        self.page.eval_on_selector_all("details", "all => all.forEach(details => details.open = false)")
        self.page.get_by_role("link", name=f"Missed: {MISSED_SEED}").first.click()
        expect(self.page.locator("tr:target")).to_be_in_viewport()
        self.expect_in_view(self.page.locator("tr:target + tr"), f"It missed {SECOND} ≤ 0.5 with 0.84.")

    def test_only_a_pass_with_no_caveat_is_solid_green(self) -> None:
        self.assertNotIn("all their seeds", self.page.locator("main").inner_text())
        expect(self.page.locator(".mosaic a[title^=B1]")).not_to_have_css("background-color", CLEAR)
        self.page.get_by_role("link", name="2 with a caveat").click()
        self.expect_listed("R1", "S1")
        for id_, tag in {"R1": "retracted ablation", "S1": "stale seeds"}.items():
            self.expect_in_view(self.row(id_), tag)
            expect(self.page.locator(f".mosaic a[title^={id_}]")).to_have_css("background-color", CLEAR)
            expect(self.row(id_).locator(".badge")).to_have_css("background-color", CLEAR)
        self.open("proofs/S1.html")
        self.expect_in_view(self.page.locator(".verdict"), "1 of 1 seed met, and 2 stale.")

    def test_a_matrix_counts_as_passed_only_what_it_tested(self) -> None:
        matrices = self.page.locator(".matrices")
        self.expect_in_view(matrices, "ablations: 1 pass, 7 with no ablation to run, 1 incomplete.")
        self.expect_in_view(matrices, "fresh: 1 pass, 1 known miss, 1 miss, 6 incomplete.")
        self.expect_in_view(self.row("K1"), "provisional")
        self.open("proofs/B1.html")
        self.expect_in_view(self.page.locator(".verdict"), "passes the matrices ablations, fresh and core.")

    def test_a_retracted_ablation_that_survived_is_pointed_out(self) -> None:
        self.open("proofs/R1.html")
        self.expect_in_view(self.page.locator(".hero"), "An ablation that did not miss was retracted.")
        self.expect_in_view(self.page.locator(".hero"), "Seed 1 of blind: a record was retracted. Wrong mask")

    def test_an_ablation_names_the_check_that_it_breaks(self) -> None:
        broken = f"{SECOND} ≤ 0.5 with 0.77"
        self.open("proofs/B1.html")
        self.expect_in_view(self.page.locator(".verdict"), f"Broken by blind, which misses {broken}.")
        self.expect_in_view(self.page.locator("#variants"), broken)
        self.open("compare.html")
        self.expect_in_view(self.page.locator(".effects"), broken)

    def test_a_value_that_never_varies_is_not_fragile(self) -> None:
        self.expect_in_view(self.row("C1"), "always on the bound")
        self.page.get_by_role("link", name="1 fragile").click()
        self.expect_listed("D1")

    def test_the_trend_labels_each_column_with_its_own_commit_and_ends_today(self) -> None:
        self.open("proofs/V1.html")
        log = dict(line.split(" ", 1)[::-1] for line in self.project.git("log", "--format=%h %s").splitlines())
        # The runs before the first commit have none, and today's code has moved from its old place to the end.
        subjects = [*(f"Level {level}" for level in range(1, 10)), "Level 11", "Go back"]
        plot = self.page.locator("#trend svg").first
        labels = plot.locator("text.version").all()[1:]
        self.assertEqual([label.text_content() for label in labels], [log[subject][:7] for subject in subjects])
        for label in labels:
            mark = plot.locator("circle", has_text=label.text_content()).first.bounding_box()
            box = label.bounding_box()
            assert box and mark
            self.assertLess(abs(box["x"] + box["width"] / 2 - mark["x"] - mark["width"] / 2), 8)
        expect(plot.locator("circle title").last).to_contain_text("0.8")
        expect(self.page.locator(".versions tbody tr")).to_contain_text(subjects[::-1])
