"""`ci/python` runs these where the wheel is installed, with its path in `WHEEL`."""

import os
import sys
from pathlib import Path

import pytest
from project import Project


@pytest.fixture
def project(tmp_path: Path) -> Project:
    return Project(tmp_path / "my project")


@pytest.fixture
def fresh(project: Project, tmp_path: Path) -> Project:
    """A project whose environment holds only the wheel, and whose path has no Rust on it."""
    folder = tmp_path / "environment"
    uv = f"{sys.executable} -m uv"
    project.shell(f"{uv} venv --python {sys.executable} {folder}")
    project.shell(f"{uv} pip install --offline --python {folder} {os.environ['WHEEL']}")
    project.environment["PATH"] = f"{folder / 'bin'}:{os.defpath}"
    return project
