"""The index's search and orders."""

import mishaps
from case import SiteCase


class Finding(SiteCase):
    def setUp(self) -> None:
        self.start(mishaps.project())

    def test_search_covers_claims_stories_measurements_and_field_kinds(self) -> None:
        queries = {
            "zebras": ("S1", "story"),
            "Okapi": ("F2", "story"),
            "spare_m1": ("M1", "measurements"),
            "hash": ("L1 T1", "model"),
            "hash edited customer": ("T1", "model"),
        }
        for query, (ids, place) in queries.items():
            self.page.get_by_role("searchbox").fill(query)
            self.expect_listed(*ids.split())
            self.expect_in_view(self.row(ids.split()[0]), f"Found in its {place}")
        self.page.get_by_role("searchbox").fill("hash okapi")
        self.expect_listed()

    def test_search_finds_whatever_a_row_shows(self) -> None:
        for query, ids in {"narrow": "S1", "MemoryError": "C1", "fragile": "F1 F2"}.items():
            self.page.get_by_role("searchbox").fill(query)
            self.expect_listed(*ids.split())

    def test_fragile_proofs_are_listed_with_the_thinnest_first(self) -> None:
        self.page.get_by_role("link", name="2 fragile").click()
        self.expect_listed("F2", "F1")
        self.page.reload()
        self.expect_listed("F2", "F1")
        self.page.get_by_label("Order").select_option("")
        self.expect_listed("F1", "F2")

    def test_an_order_spans_the_families_and_can_be_undone(self) -> None:
        orders = {
            "margin": "M1 L1 F2 F1 S1 C1 R1 R2 T1",
            "severity": "C1 M1 F1 L1 F2 R1 R2 S1 T1",
            "": "C1 F1 L1 M1 F2 R1 R2 S1 T1",
        }
        for order, ids in orders.items():
            self.page.get_by_label("Order").select_option(order)
            self.expect_listed(*ids.split())
