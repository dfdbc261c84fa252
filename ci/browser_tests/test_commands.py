"""What the Copy buttons give runs in a shell as it is."""

import os
import shutil
import subprocess
from pathlib import Path

import mishaps
from case import SiteCase
from playwright.sync_api import expect
from project import Project, run


class Commands(SiteCase):
    def setUp(self) -> None:
        # The commands add records, which the other tests must not see.
        project = Project()
        shutil.copytree(mishaps.project().root, project.root, dirs_exist_ok=True)
        self.start(project)
        self.page.context.grant_permissions(["clipboard-read", "clipboard-write"])
        self.results = project.root / mishaps.RESULTS

    def paste_each(self, id_: str, folder: Path) -> list[tuple[str, int]]:
        """The subcommand and the exit code of every command on a proof's page."""
        self.open(f"proofs/{id_}.html")
        environment = {**os.environ, "PATH": f"{Path(os.environ['BINARY']).parent}:{os.environ['PATH']}"}
        outcomes = []
        for button in self.page.locator(".command button").all():
            button.click()
            expect(button).to_have_text("Copied")
            command = self.page.evaluate("navigator.clipboard.readText()")
            done = subprocess.run(["sh", "-c", command], cwd=folder, env=environment, capture_output=True, check=False)
            outcomes.append((command.split()[1], done.returncode))
        return outcomes

    def expect_to_work_in(self, folder: Path) -> None:
        before = len(list(self.results.glob("F2/*.json")))
        self.assertEqual(self.paste_each("F2", folder), [("run", 0), ("replay", 0), ("sweep", 0), ("gate", 0)])
        self.assertEqual(len(list(self.results.glob("F2/*.json"))), before + 4)
        self.assertFalse((self.project.root / "results").exists())
        for path in self.site.rglob("*.html"):
            self.assertNotIn(str(self.project.root.parent), path.read_text())

    def test_they_use_the_results_that_the_site_was_built_from(self) -> None:
        self.expect_to_work_in(self.project.root)

    def test_they_work_in_the_project_when_the_site_was_built_in_a_subfolder(self) -> None:
        (self.project.root / "docs").mkdir()
        run(self.project.root / "docs", 0, "report", "--out", str(self.site), "--results", f"../{mishaps.RESULTS}")
        self.expect_to_work_in(self.project.root)

    def test_they_repeat_a_root(self) -> None:
        outside = self.project.root.parent
        run(outside, 0, "report", "--out", str(self.site), "--root", "project", f"--results=project/{mishaps.RESULTS}")
        self.expect_to_work_in(outside)
        self.expect_in_view(self.page.locator("#reproduce"), "the folder that the site was built from")

    def test_they_bring_back_a_miss_a_crash_and_a_retracted_miss(self) -> None:
        expected = {
            "M1": [("run", 0), ("run", 1), ("replay", 0), ("sweep", 1), ("gate", 1)],
            "C1": [("run", 0), ("run", 3), ("replay", 0), ("sweep", 3)],
            "R1": [("run", 0), ("replay", 0), ("sweep", 1)],
        }
        for id_, outcomes in expected.items():
            self.assertEqual(self.paste_each(id_, self.project.root), outcomes, id_)
