"""What befell a seed other than the default one is in plain sight."""

import mishaps
from case import SiteCase
from playwright.sync_api import expect


class Standing(SiteCase):
    def setUp(self) -> None:
        self.start(mishaps.project())

    def test_the_headline_badges_and_filters_follow_the_standing(self) -> None:
        self.expect_in_view(self.page.locator(".totals"), "Proofs met 7 of 9")
        self.expect_in_view(self.page.locator(".totals"), "Promoted 5 of 9")
        expect(self.page.locator(".legend .badge")).to_have_text(["7 met", "1 not met", "1 error"])
        for status, ids in {"met": "F1 L1 F2 R1 R2 S1 T1", "not-met": "M1", "error": "C1"}.items():
            self.open("index.html")
            self.page.get_by_label("Status").select_option(status)
            self.expect_listed(*ids.split())
            first = ids.split()[0]
            expect(self.row(first).locator(".badge")).to_have_class(f"badge {status}")
            self.open(f"proofs/{first}.html")
            expect(self.page.locator(".verdict .badge")).to_have_class(f"badge {status}")

    def test_a_page_shows_every_matrix_and_a_row_those_with_a_miss_or_a_crash(self) -> None:
        self.expect_in_view(self.page.locator(".matrices"), "core: 6 pass, 3 incomplete")
        self.expect_in_view(self.page.locator(".matrices"), "promotion: 1 pass, 1 miss, 7 incomplete")
        matrices = {
            "M1": ["core: pass, 3 of 3 met", "promotion: miss, 3 of 10 met"],
            "L1": ["core: pass, 3 of 3 met", "promotion: pass, 9 of 10 met"],
            "C1": ["core: incomplete, 2 of 3 met", "promotion: incomplete, 2 of 10 met"],
        }
        for id_, texts in {**matrices, "M1": matrices["M1"][1:], "L1": matrices["L1"][1:], "S1": []}.items():
            expect(self.row(id_).locator(".matrix:visible")).to_have_text(texts)
        self.page.get_by_label("Evidence").select_option("promotion:miss")
        self.expect_listed("M1")
        for id_, texts in matrices.items():
            self.open(f"proofs/{id_}.html")
            expect(self.page.locator(".verdict .matrix:visible")).to_have_text(texts)
        self.expect_in_view(self.page.locator(".verdict"), "2 of 10 met (1 crashed, 7 with no current run).")

    def test_a_crash_is_called_a_crash_with_its_cause_in_view(self) -> None:
        self.page.get_by_role("link", name="1 with a crashed seed").click()
        self.expect_listed("C1")
        for text in ("Seed 2 crashed", mishaps.CAUSE, "2/3 1 crashed"):
            self.expect_in_view(self.row("C1"), text)
        self.open("proofs/C1.html")
        notice = self.page.locator(".crashed")
        expect(notice).to_be_in_viewport()
        self.expect_in_view(notice, "Seed 2 crashed:")
        self.expect_in_view(notice, mishaps.CAUSE)
        expect(self.page.locator("#history .badge.error")).to_have_text("crashed")
        self.assertNotIn("Missed", self.page.locator("main").inner_text())

    def test_a_retraction_leaves_a_mark_even_after_a_rerun(self) -> None:
        self.page.get_by_label("Evidence").select_option("retracted")
        self.expect_listed("R1", "R2")
        for id_ in ("R1", "R2"):
            self.open("index.html")
            self.expect_in_view(self.row(id_), "1 retracted")
            expect(self.row(id_).locator(".pips .withdrawn")).to_be_visible()
            self.open(f"proofs/{id_}.html")
            self.expect_in_view(self.page.locator(".hero"), f"Seed 3: a record was retracted. {mishaps.REASON}")
            self.expect_in_view(self.page.locator("#reproduce"), f"sweep {id_} --seeds 1..=3 ")

    def test_stale_seeds_are_named_and_not_counted(self) -> None:
        self.page.get_by_label("Evidence").select_option("stale")
        self.expect_listed("T1")
        self.expect_in_view(self.row("T1"), "1/1 2 stale")
        self.open("proofs/T1.html")
        self.expect_in_view(self.page.locator("#seeds"), "Stale: 2, 3.")

    def test_each_variant_says_which_proofs_it_breaks(self) -> None:
        self.open("compare.html")
        rows = self.page.locator(".effects tbody", has_text="narrow").locator("tr")
        expect(rows.locator(".id")).to_have_text(["S1", "F1", "M1", "F2"])
        expect(rows.locator(".effect")).to_contain_text(
            ["breaks it", "crashes", "misses only at seeds that base has not met", "breaks nothing"]
        )
        # A variant has a row only for the proofs that it ran on.
        expect(self.page.locator(".effects tbody tr")).to_have_count(4 + len(mishaps.HARMLESS))
        self.assertNotIn("not run", self.page.locator("main").inner_text())
        rows.get_by_role("link", name="S1").click()
        self.expect_in_view(self.page.locator("#variants tr", has_text="narrow"), "Missed: 2.")

    def test_unverified_is_explained_wherever_it_appears(self) -> None:
        explanation = "the command did not report which accelerator it used"
        self.open("proofs/S1.html")
        self.expect_in_view(self.page.locator(".verdict"), "(unverified)")
        self.expect_in_view(self.page.locator(".verdict"), explanation)
        self.site = self.project.root / "gpu"
        self.project.run(0, "report", "--out", "gpu", "--accelerator", "gpu")
        self.open("index.html")
        self.expect_in_view(self.row("S1"), f"unverified device Unverified: {explanation}")
