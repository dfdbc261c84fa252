"""A script on its own, under a debugger or in a notebook: it prints, and leaves no evidence."""

from __future__ import annotations

import atexit
import json
import os
import sys
from pathlib import Path

from . import _devices

FIXTURES = ".proof-runner/fixtures"


class Alone:
    def __init__(self) -> None:
        self._folders: dict[str, Path] = {}
        self._scores: dict[str, list[float]] | None = None

    def is_interactive(self) -> bool:
        return hasattr(sys, "ps1") or "ipykernel" in sys.modules

    def folder(self, variable: str) -> Path:
        if variable not in self._folders:
            import tempfile  # Slow to import, and never needed under the runner.

            folder = Path(os.environ.get(variable) or tempfile.mkdtemp(prefix="proof-runner-")).absolute()
            folder.mkdir(parents=True, exist_ok=True)
            self._folders[variable] = folder
            _note(f"{variable} is {folder}")
        return self._folders[variable]

    def declare(self, path: str) -> None:
        """There is no record to go stale."""

    def used(self, accelerator: str, device: str | None) -> None:
        """There is no request to contradict."""

    def link(self, name: str, url: str) -> None:
        _note(f"{name} is at {url}")

    def diverged(self, stage: str) -> None:
        _note(f"a loss of `{stage}` is not finite, which under the runner is a miss")

    def measure(self, new: dict[str, float]) -> None:
        if _devices.is_rank_zero():
            for name, value in new.items():
                print(f"{name} = {value:.6g}")

    def examples(self, lines: bytes) -> None:
        """Their means are printed when the script ends."""
        if self._scores is None:
            self._scores = {}
            atexit.register(_print_means, self._scores)
        for line in lines.splitlines():
            for name, value in json.loads(line).items():
                if name != "id" and isinstance(value, (int, float)):
                    self._scores.setdefault(name, []).append(value)


def _print_means(scores: dict[str, list[float]]) -> None:
    for name, values in scores.items():
        print(f"{name} = {sum(values) / len(values):.6g}, the mean of {len(values)}")


class BuiltFixtures(dict[str, Path]):
    """Falls back on what the runner built last for this seed."""

    def __init__(self, given: dict[str, Path], seed: int) -> None:
        super().__init__(given)
        self._seed = seed

    def __missing__(self, name: str) -> Path:
        starts = Path.cwd(), Path(sys.argv[0]).absolute().parent
        for folder in (folder for start in starts for folder in (start, *start.parents)):
            builds = folder / FIXTURES / name
            for build in (builds / f"seed-{self._seed}", builds / "latest"):
                if build.is_dir():
                    _note(f"using the fixture in {build}, which may be out of date")
                    self[name] = build
                    return build
        raise KeyError(f"the fixture {name!r} has not been built; run a proof that needs it with `proof-runner run`")


def _note(text: str) -> None:
    print(f"proof_runner: {text}", file=sys.stderr)
