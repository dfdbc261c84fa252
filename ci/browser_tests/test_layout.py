"""Every page reads well, on a phone too."""

import re

import expectations
import hostile
import mishaps
import pitfalls
import tables
from case import SiteCase
from playwright.sync_api import expect

PHONE = {"width": 320, "height": 700}

# The page, and whatever scrolls inside it, but for source code and a story's own tables.
SIDEWAYS = """() => [...document.querySelectorAll("html, main *:not(svg *, .source, .source *, .story *)")]
    .filter(e => e === document.documentElement || getComputedStyle(e).overflowX !== "visible")
    .filter(e => e.scrollWidth > e.clientWidth + 1 && !e.matches("select, input"))
    .map(e => e.outerHTML.slice(0, 80))"""

# For each text that is drawn, its size on the screen and whether it lies inside its figure.
PLOT_TEXTS = """() => [...document.querySelectorAll("svg text")].filter(text => text.getClientRects().length)
    .map(text => {
        const [own, figure] = [text, text.ownerSVGElement].map(e => e.getBoundingClientRect());
        const scale = text.getScreenCTM();
        const size = parseFloat(getComputedStyle(text).fontSize) * Math.hypot(scale.a, scale.b);
        return [text.textContent, size, own.left >= figure.left && own.right <= figure.right && own.top >= figure.top];
    })"""

# Pairs of labels with no space between them, as a screen reader or the clipboard would have them.
RUN_TOGETHER = r"""() => {
    const blocks = "p, div, li, td, th, dt, dd, h1, h2, h3, nav, summary, figcaption, option, pre, form, footer, header";
    const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
    const found = [];
    for (let before, node; (node = walker.nextNode()); before = node) {
        const block = node.parentElement.closest(blocks);
        if (node.parentElement.closest("svg, .source, .output, .claim, .story")) continue;
        if (node.previousSibling?.nodeName === "WBR") continue;
        if (/[a-z\d)]\.[A-Z][a-z]+ /.test(node.data)) found.push(node.data);
        if (before?.parentElement.closest(blocks) !== block) continue;
        if (/[\w.:,)]$/.test(before.data) && /^[\w(]/.test(node.data)) found.push(`${before.data}|${node.data}`);
    }
    return found;
}"""

# How many lines the text of each matching element takes.
LINES = """selector => [...document.querySelectorAll(selector)].map(element => {
    const range = document.createRange();
    range.selectNodeContents(element);
    return range.getClientRects().length;
})"""

SCROLL_TO_THE_LINK_BEFORE = """() => {
    const links = [...document.querySelectorAll("table.proofs tbody a")];
    scrollBy(0, links[links.indexOf(document.activeElement) - 1].getBoundingClientRect().top - 1);
}"""

FOCUS_IS_ON_TOP = """() => {
    const {left, top} = document.activeElement.getBoundingClientRect();
    return document.activeElement.contains(document.elementFromPoint(left + 4, top + 4));
}"""


class Layout(SiteCase):
    def setUp(self) -> None:
        self.start(mishaps.project())

    def test_nothing_scrolls_sideways(self) -> None:
        for project in (
            mishaps.project(),
            hostile.project(),
            expectations.project(),
            pitfalls.project(),
            tables.project(),
        ):
            self.start(project)
            for name in self.visit_every_page():
                for width in (320, 768, 980, 1280):
                    self.page.set_viewport_size({"width": width, "height": 800})
                    self.assertEqual(self.page.evaluate(SIDEWAYS), [], f"{name} at {width}")

    def test_plot_text_is_legible_on_a_phone(self) -> None:
        self.page.set_viewport_size(PHONE)
        for name, whole in {"compare.html": "narrow", "proofs/S1.html": f"{mishaps.MEASUREMENT}≥0.5"}.items():
            self.open(name)
            texts = self.page.evaluate(PLOT_TEXTS)
            self.assertIn(whole, "".join(text for text, _, _ in texts).replace(" ", "").replace(">=", "≥"))
            self.assertEqual([text for text, size, inside in texts if size < 11 or not inside], [], name)

    def test_the_trend_is_legible_on_a_phone(self) -> None:
        self.start(expectations.project())
        self.page.set_viewport_size(PHONE)
        self.open("proofs/M1.html")
        texts = self.page.evaluate(PLOT_TEXTS)
        self.assertIn(self.project.git("rev-parse", "HEAD")[:7], [text for text, _, _ in texts])
        self.assertEqual([text for text, size, inside in texts if size < 11 or not inside], [])

    def test_no_value_needs_hovering(self) -> None:
        self.page.set_viewport_size(PHONE)
        checked = 0
        for name in self.visit_every_page():
            tooltips = self.page.eval_on_selector_all(
                "circle title, [title]", "all => all.map(e => e.getAttribute('title') ?? e.textContent)"
            )
            self.page.eval_on_selector_all("svg, .source, #history", "all => all.forEach(e => e.remove())")
            values = set(re.findall(r"\d+\.\d+", " ".join(tooltips)))
            shown = set(re.findall(r"\d+\.\d+", self.page.locator("main").inner_text()))
            self.assertEqual(values - shown, set(), name)
            checked += len(values)
        self.assertGreater(checked, 20)
        self.expect_in_view(self.page.locator("#run"), "0.123456789")

    def test_table_headings_stay_in_view(self) -> None:
        self.page.set_viewport_size({"width": 1280, "height": 200})
        for name, selector in {
            "index.html": ".proofs",
            "compare.html": ".effects",
            "proofs/M1.html": ".runs",
        }.items():
            self.open(name)
            self.page.eval_on_selector_all("details", "all => all.forEach(details => details.open = true)")
            table = self.page.locator(selector).first
            table.evaluate("table => table.scrollIntoView({block: 'end'})")
            self.assertLess(table.bounding_box()["y"], -40, name)
            expect(table.locator("thead th").last).to_be_in_viewport(ratio=0.9)

    def test_a_phone_labels_every_variant(self) -> None:
        self.page.set_viewport_size(PHONE)
        self.open("compare.html")
        names = self.page.locator(".effects tbody th:visible")
        expect(names).to_contain_text(sorted(["narrow", *mishaps.HARMLESS]))

    def test_a_long_title_lies_whole_inside_its_plot(self) -> None:
        self.start(pitfalls.project())
        self.open("proofs/A1.html")
        texts = self.page.evaluate(PLOT_TEXTS)
        self.assertIn(pitfalls.SECOND, "".join(text for text, _, _ in texts))
        self.assertEqual([text for text, _, inside in texts if not inside], [])

    def test_the_history_breaks_no_seed_or_device(self) -> None:
        self.start(pitfalls.project())
        self.open("proofs/A1.html")
        for width in (320, 980, 1280):
            self.page.set_viewport_size({"width": width, "height": 800})
            self.assertEqual(
                set(self.page.evaluate(LINES, "#history :is([data-label=Seed], [data-label=Device])")), {1}
            )

    def test_the_focus_is_never_under_a_heading(self) -> None:
        self.page.set_viewport_size({"width": 1280, "height": 240})
        links = self.page.locator("table.proofs tbody a")
        links.last.focus()
        for _ in range(links.count() - 1):
            # This leaves the link before at the very top of the window, where a browser calls it visible.
            self.page.evaluate(SCROLL_TO_THE_LINK_BEFORE)
            self.page.keyboard.press("Shift+Tab")
            self.assertTrue(self.page.evaluate(FOCUS_IS_ON_TOP))

    def test_adjacent_labels_have_a_space_between_them(self) -> None:
        for project in (mishaps.project(), expectations.project(), pitfalls.project()):
            self.start(project)
            for name in self.visit_every_page():
                self.assertEqual(self.page.evaluate(RUN_TOGETHER), [], name)
