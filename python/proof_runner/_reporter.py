"""Speaks the command protocol to the runner."""

from __future__ import annotations

import atexit
import json
import math
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from _proof_runner_observer import watch
from _proof_runner_observer.journal import Lock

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
        self._versions = {"python": sys.version.split()[0]}
        self._journal_offset = 0
        self._examples: int | None = None

        self._observer = watch(late=True)
        if "PROOF_INPUTS" in os.environ:
            self._observer.publish(os.environ["PROOF_INPUTS"])
        when_imported("torch.serialization", self._observe_saves)
        atexit.register(self._write, self._write_meta)

    def is_interactive(self) -> bool:
        return False

    def folder(self, variable: str) -> Path:
        folder = Path(os.environ.get(variable) or self._meta.with_name(variable.lower()))
        folder.mkdir(exist_ok=True)
        return folder

    def declare(self, path: str) -> None:
        self._observer.declare(path)

    def used(self, accelerator: str, device: str | None) -> None:
        self._used = accelerator, device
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
            self._observer.quietly(write)

    def _write_output(self) -> None:
        # The runner refuses a run in which two processes leave this mark.
        Path(f"{self._output}.writer.{os.getpid()}").touch()
        with Lock(str(self._meta.parent)):
            _replace(self._output, self._measurements)

    def _write_meta(self) -> None:
        """Adds to what is there, which may come from the process that launched this one, or from its child."""
        used = self._used or _devices.detect()
        with Lock(str(self._meta.parent)):
            meta = json.loads(self._meta.read_bytes()) if self._meta.exists() else {}
            meta["versions"] = {**self._read_versions(), **meta.get("versions", {})}
            diverged = {stage: curve for stage, curve in meta.get("curves", {}).items() if not _is_finite(curve)}
            own = self._curves.as_json()
            meta["curves"] = {**meta.get("curves", {}), **own}
            meta["curves"].update({stage: curve for stage, curve in diverged.items() if _is_finite(own.get(stage))})
            if meta.get("accelerator", "cpu") == "cpu":
                meta["accelerator"], meta["device"] = used or (None, None)
            _replace(self._meta, {key: value for key, value in meta.items() if value is not None})

    def _read_versions(self) -> dict[str, str]:
        """From the journal, which also has what other processes imported."""
        with open(self._observer.journal.path, "a+b") as journal:
            journal.seek(self._journal_offset)
            for line in journal:
                if line.startswith(b'{"distributions"'):
                    self._versions.update(json.loads(line)["distributions"])
            self._journal_offset = journal.tell()
        return self._versions

    def _observe_saves(self, serialization: Any) -> None:
        """`torch.save` writes from native code, so a checkpoint that is loaded again would seem to be an input."""
        open_writer: Any = getattr(serialization, "_open_zipfile_writer", None)

        def noting(target: object, *arguments: object, **options: object) -> object:
            self._observer.note_created(target)
            return open_writer(target, *arguments, **options)

        if open_writer is not None:
            serialization._open_zipfile_writer = noting


def _is_finite(curve: object) -> bool:
    if isinstance(curve, (dict, list, tuple)):
        return all(map(_is_finite, curve.values() if isinstance(curve, dict) else curve))
    return not isinstance(curve, float) or math.isfinite(curve)


def _replace(path: Path, value: object) -> None:
    draft = Path(f"{path}.draft")
    draft.write_text(json.dumps(value))
    draft.replace(path)
