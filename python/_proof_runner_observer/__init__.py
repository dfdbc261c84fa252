"""Tells the runner what a run imports and reads. Private to `proof_runner`.

Under the runner, `proof_runner.pth` starts this in every interpreter, ahead of the script's first
import. It must not disturb a script that knows nothing of it, so it is a package apart, and imports
no module that a project's own could shadow.
"""

from __future__ import annotations

import os
import sys

from .journal import Journal
from .observer import Observer
from .places import Places

_observer: Observer | None = None


def at_startup() -> None:
    # This is how uv asks an interpreter about itself, with modules that it then removes.
    if not (sys.flags.isolated and sys.argv[:1] == ["-c"]):
        watch()


def watch(*, late: bool = False) -> Observer:
    """The observer of this process. With `late`, a new one first catches up on the imports so far."""
    global _observer
    if _observer is None:
        _observer = Observer(Places(os.environ), Journal(os.path.dirname(os.environ.get("PROOF_META", ""))))
        sys.addaudithook(_observer.hook())
        sys.meta_path.append(_observer)
        if late:
            _observer.catch_up()
    return _observer
