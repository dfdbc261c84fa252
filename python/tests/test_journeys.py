"""Whole paths through the product: the wheel as a tool, and the example of fixtures."""

import os
import shutil
import sys
from pathlib import Path

import pytest
from project import REPOSITORY, START, Project

PROOFS = ["S001", "S002", "S003"]


def test_as_a_tool_it_starts_a_project_that_needs_no_package(project: Project, tmp_path: Path) -> None:
    project.shell(f"uv venv --python {sys.executable} {tmp_path}/bare")
    folders = {"UV_TOOL_DIR": f"{tmp_path}/tools", "UV_TOOL_BIN_DIR": f"{tmp_path}/bin"}
    project.environment |= folders
    project.shell("uv tool install --offline $WHEEL")
    project.environment["PATH"] = f"{tmp_path}/bin:{tmp_path}/bare/bin:{os.defpath}"
    project.shell("proof-runner init && proof-runner run X001")
    assert "without proof_runner" in project.shell("proof-runner doctor").stdout

    project.write("experiments/x001_finds_the_signal.py", START)
    assert f"{tmp_path}/bare/bin/python3 lacks" in project.json("doctor", exits=2)["problems"][0]


@pytest.fixture
def example(fresh: Project) -> Project:
    """examples/numpy, where its requirements and the wheel are all that is installed."""
    shutil.copytree(REPOSITORY / "examples/numpy", fresh.root, dirs_exist_ok=True)
    fresh.shell(f"{sys.executable} -m uv pip install --python ../environment --requirements requirements.txt")
    return fresh


def test_three_claims_take_under_forty_lines() -> None:
    folder = REPOSITORY / "examples/numpy"
    files = {folder / "registry.toml", *folder.glob("*.py")} - {folder / "sentiment.py"}
    assert sum(bool(line) for file in files for line in file.read_text().splitlines()) < 40


def test_three_claims_share_a_training_and_go_stale_with_what_they_used(example: Project) -> None:
    example.append("train.py", "print(run.seed, file=open('trainings.log', 'a'))\n")
    example.shell("proof-runner sweep --seeds 1,2,3 --jobs 2")
    assert sorted((example.root / "trainings.log").read_text().split()) == ["1", "2", "3"]
    assert example.shell("python3 casing.py").stdout.endswith("\nchange = 0\n")
    assert "3 of 3 cells as required" in example.shell("proof-runner sweep --variants untrained").stdout

    for file, stale in {
        "README.md": [],
        "unused.py": [],
        "casing.py": ["S003"],
        "sentiment.py": PROOFS,
        "adjectives.csv": PROOFS,
        "train.py": PROOFS,
    }.items():
        example.shell(f"touch {file}; cp {file} ../kept; echo >> {file}")
        assert example.stale() == stale, file
        example.shell("proof-runner gate --seeds 1,2,3", exits=3 if stale else 0)
        example.shell(f"mv ../kept {file}")
    example.write("requirements.txt", "numpy==2.0.0\n")
    assert example.stale() == PROOFS
