"""A script on its own, under a debugger or in a notebook: it prints, and leaves no evidence."""

from __future__ import annotations

import os
import sys
from pathlib import Path

from . import _devices


class Alone:
    def __init__(self) -> None:
        self._folders: dict[str, Path] = {}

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

    def diverged(self, stage: str) -> None:
        _note(f"a loss of `{stage}` is not finite, which under the runner is a miss")

    def measure(self, new: dict[str, float]) -> None:
        if _devices.is_rank_zero():
            for name, value in new.items():
                print(f"{name} = {value:.6g}")


class BuiltFixtures(dict[str, Path]):
    """Falls back on what the runner built last."""

    def __missing__(self, name: str) -> Path:
        raise KeyError(name)


def _note(text: str) -> None:
    print(f"proof_runner: {text}", file=sys.stderr)
