"""Speaks the command protocol to the runner."""

from __future__ import annotations

import atexit
import fcntl
import json
import math
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import _proof_runner_observer as observer

from . import _devices
from ._curves import Curves
from ._imports import when_imported


class Reporter:
    """Writes a measurement or a divergence at once, so that a run which is then killed still shows its miss."""

    def __init__(self, curves: Curves) -> None:
        self._output = Path(os.environ["PROOF_OUTPUT"])
        self._meta = Path(os.environ["PROOF_META"])
        self._curves = curves
        self._measurements: dict[str, float] = {}
        self._used: tuple[str, str | None] | None = None
        self._links: dict[str, str] = {}
        self._examples: int | None = None

        observer.start(is_late=True)
        if not observer.is_watched():
            when_imported("torch.serialization", self._observe_saves)
        atexit.register(self._write, self._write_meta)

    def is_interactive(self) -> bool:
        return False

    def folder(self, variable: str) -> Path:
        folder = Path(os.environ.get(variable) or self._meta.with_name(variable.lower()))
        folder.mkdir(exist_ok=True)
        return folder

    def declare(self, path: str) -> None:
        observer.report_path("inputs", path)

    def used(self, accelerator: str, device: str | None) -> None:
        self._used = accelerator, device
        self._write(self._write_meta)

    def link(self, name: str, url: str) -> None:
        self._links[name] = url
        self._write(self._write_meta)

    def diverged(self, stage: str) -> None:
        self._write(self._write_meta)

    def measure(self, new: dict[str, float]) -> None:
        self._measurements.update(new)
        self._write(self._write_output)
        # A child of `multiprocessing` runs no exit handlers.
        self._write(self._write_meta)

    def examples(self, lines: bytes) -> None:
        """Every rank adds its own. One write to the end of a file does not mingle with another's."""
        if self._examples is None:
            self._examples = os.open(os.environ["PROOF_EXAMPLES"], os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o666)
            self._write(self._write_meta)
        if os.write(self._examples, lines) != len(lines):
            raise OSError("there is no room for the examples in PROOF_EXAMPLES")

    def _write(self, write: Callable[[], None]) -> None:
        if _devices.is_rank_zero():
            write()

    def _write_output(self) -> None:
        # The runner refuses a run in which two processes leave this mark.
        Path(f"{self._output}.writer.{os.getpid()}").touch()
        with _locked(self._meta.with_name("python-lock")):
            _replace(self._output, self._measurements)

    def _write_meta(self) -> None:
        """Adds to what is there, which may come from the process that launched this one, or from its child."""
        used = self._used or _devices.detect()
        with _locked(self._meta.with_name("python-lock")):
            meta = json.loads(self._meta.read_bytes()) if self._meta.exists() else {}
            meta["versions"] = {"python": sys.version.split()[0], **meta.get("versions", {})}
            meta["links"] = {**meta.get("links", {}), **self._links}
            diverged = {stage: curve for stage, curve in meta.get("curves", {}).items() if not _is_finite(curve)}
            own = self._curves.as_json()
            meta["curves"] = {**meta.get("curves", {}), **own}
            meta["curves"].update({stage: curve for stage, curve in diverged.items() if _is_finite(own.get(stage))})
            if meta.get("accelerator", "cpu") == "cpu":
                meta["accelerator"], meta["device"] = used or (None, None)
            _replace(self._meta, {key: value for key, value in meta.items() if value is not None})

    def _observe_saves(self, serialization: Any) -> None:
        """`torch.save` writes from native code, so a checkpoint that is loaded again would seem to be an input."""
        open_writer: Any = getattr(serialization, "_open_zipfile_writer", None)

        def noting(target: object, *arguments: object, **options: object) -> object:
            observer.report_path("created", target)
            return open_writer(target, *arguments, **options)

        if open_writer is not None:
            serialization._open_zipfile_writer = noting


@contextmanager
def _locked(path: Path) -> Iterator[None]:
    """Excludes the run's other threads and processes. No descriptor stays open for a script to close."""
    with path.open("a") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        try:
            yield
        finally:
            # Closing is not enough if another thread has forked meanwhile.
            fcntl.flock(file, fcntl.LOCK_UN)


def _is_finite(curve: object) -> bool:
    if isinstance(curve, (dict, list, tuple)):
        return all(map(_is_finite, curve.values() if isinstance(curve, dict) else curve))
    return not isinstance(curve, float) or math.isfinite(curve)


def _replace(path: Path, value: object) -> None:
    draft = Path(f"{path}.draft")
    draft.write_text(json.dumps(value))
    draft.replace(path)
