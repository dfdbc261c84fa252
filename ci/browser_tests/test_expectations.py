"""Ablations, known misses of a check, means and the trend are in plain sight."""

import expectations
from case import SiteCase
from hostile import HOSTILE
from playwright.sync_api import expect


class Expectations(SiteCase):
    def setUp(self) -> None:
        self.start(expectations.project())

    def test_a_proof_that_nothing_breaks_is_marked(self) -> None:
        self.expect_in_view(self.row("B1"), "broken by blind")
        self.page.get_by_role("link", name="1 never seen to break").click()
        self.expect_listed("U1")
        self.open("proofs/U1.html")
        self.expect_in_view(self.page.locator(".verdict"), "Never seen to break")

    def test_an_ablation_is_green_only_where_it_misses(self) -> None:
        self.expect_in_view(self.row("V1"), "it must miss, but no ordinary check fails")
        for id_, count in {"B1": 5, "V1": 0}.items():
            self.open(f"proofs/{id_}.html")
            variant = self.page.locator("#variants tr", has_text="blind")
            self.expect_in_view(variant, f"{count}/5 as required")
            expect(variant.locator(".pips .met")).to_have_count(count)
            expect(self.page.locator("#history tr", has_text="blind").locator(".badge.met")).to_have_count(count)
        self.open("compare.html")
        expect(self.page.locator(".effects .id")).to_have_text(["V1", "B1"])
        expect(self.page.locator(".effects .effect")).to_contain_text(
            ["must miss, and at some seed does not", "breaks"]
        )

    def test_a_known_miss_gives_its_reason_as_text(self) -> None:
        self.expect_in_view(self.row("K1"), HOSTILE)
        self.open("proofs/K1.html")
        check = self.page.locator(".checks tr", has_text="0.99")
        self.expect_in_view(check, HOSTILE)
        expect(check.locator(".badge")).to_have_text("known miss")

    def test_a_missed_mean_is_explained_though_every_seed_is_met(self) -> None:
        self.expect_in_view(self.row("M1"), "core: miss, 5 of 5 met, and the mean of score is 0.65")
        self.open("proofs/M1.html")
        expect(self.page.locator(".verdict .badge")).to_have_text("not met")
        self.expect_in_view(self.page.locator(".checks"), "Judged by a matrix")
        expect(self.page.locator("#seeds circle.tone2, #trend circle.tone2")).to_have_count(0)

    def test_the_trend_has_each_seed_of_each_commit_against_the_bound(self) -> None:
        self.open("proofs/B1.html")
        marks = [mark.bounding_box() for mark in self.page.locator("#trend circle").all()]
        bound = self.page.locator("#trend .dashed").bounding_box()
        assert bound
        from_the_left = sorted((mark["x"], mark["y"] + mark["height"] / 2) for mark in marks if mark)
        below = [y > bound["y"] + bound["height"] / 2 for _, y in from_the_left]
        self.assertEqual(below, [True] * 5 + [False] * 15)
        self.page.get_by_text("Values by commit").click()
        commits = self.project.git("log", "--format=%h", "--abbrev=7").split()
        expect(self.page.locator("#trend dt code")).to_have_text(commits)
