"""Every sample in the manual is executed, and every link leads somewhere."""

import re
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest
from project import REPOSITORY, Project
from walkthrough import FILE_NAME, blocks

WALKTHROUGH = f"{sys.executable} {REPOSITORY}/ci/walkthrough.py $(command -v proof-runner)"
PAGES = {
    str(path.relative_to(REPOSITORY)): path.read_text()
    for pattern in ("*.md", "docs/**/*.md", "examples/*/README.md")
    for path in sorted(REPOSITORY.glob(pattern))
}
# `ci/examples` follows the first, which needs Cargo. Each recipe of the second starts in a folder of its own.
RUST, RECIPES = "docs/guides/compiled-proofs.md", "docs/guides/libraries.md"
WALKS = {name: text for name, text in PAGES.items() if "```console" in text and name not in (RUST, RECIPES)}
WALKS |= {section.partition("\n")[0]: section for section in PAGES[RECIPES].split("\n## ")[1:]}
# The samples that a walk passes over, by page and language, with what runs them instead.
RUN_ELSEWHERE = {
    ("README.md", "sh"): "ci/test and ci/smoke",
    ("docs/guides/team.md", "yaml"): "python/tests/test_store.py",
    ("docs/guides/thresholds.md", "sh"): "runner/tests/cli/regress/bisect.rs",
    ("docs/reference/commands.md", "text"): "runner/src/cli/reference.rs",
}


@pytest.mark.parametrize("walk", WALKS)
def test_a_page_holds(project: Project, tmp_path: Path, walk: str) -> None:
    for library in re.findall(r"^(?:import|from) (torch|transformers|lm_eval|inspect_ai)\b", WALKS[walk], re.MULTILINE):
        if find_spec(library) is None:
            pytest.skip(f"{library} is not installed")
    project.write("page.md", WALKS[walk])
    project.environment |= {"MLFLOW_DISABLE_TELEMETRY": "true", "WANDB_ERROR_REPORTING": "false"}
    project.shell(f"{WALKTHROUGH} page.md", UV_CACHE_DIR=str(tmp_path / "uv"))


def test_the_first_guide_needs_only_the_wheel(fresh: Project) -> None:
    fresh.shell(f"{WALKTHROUGH} {REPOSITORY}/docs/guides/training.md")


def test_no_sample_of_the_manual_goes_unexecuted() -> None:
    for name in (name for name in PAGES if name == "README.md" or name.startswith("docs/")):
        for language, block in blocks(PAGES[name]):
            named = FILE_NAME.match(block)
            if named and named[1].startswith("examples/"):
                assert block[named.end() :] in (REPOSITORY / named[1]).read_text(), f"{name} misquotes {named[1]}"
            elif language not in ("mermaid", "math") and (name, language) not in RUN_ELSEWHERE:
                is_walked = "```console" in PAGES[name] and (named or language in ("console", "diff"))
                assert is_walked, f"nothing executes this sample of {name}:\n{block}"


def test_the_readme_starts_with_the_commands_that_ci_runs() -> None:
    run, test = blocks(PAGES["README.md"])[0][1].splitlines()
    assert run.removeprefix("cargo run --release -- ") in (REPOSITORY / "ci/smoke").read_text()
    assert test in (REPOSITORY / "ci/test").read_text()


def test_every_link_leads_to_a_file_and_a_heading() -> None:
    broken = []
    for name, text in PAGES.items():
        prose = re.sub(r"^```.*?^```", "", text, flags=re.DOTALL | re.MULTILINE)
        for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
            path = ((REPOSITORY / name).parent / file) if file else REPOSITORY / name
            headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE) if anchor and path.exists() else []
            anchors = [re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings]
            if not path.exists() or (anchor and anchor not in anchors):
                broken.append(f"{name}: {file}#{anchor}")
    assert not broken
