"""Python trusts bytecode while its source keeps its size and its time in whole seconds.

After a quick edit the old code would run, under the digest of the new.
"""

from __future__ import annotations

import os
import sys

# Bytecode that was written this soon after an edit may have been compiled from before it.
COMPILING_SECONDS = 2


def source_of(path: str) -> str | None:
    """The module that `path` caches, if it is such a file."""
    cache, file = os.path.split(path)
    module = file.partition(".")[0] + ".py"
    prefix = (sys.pycache_prefix or "").rstrip("/")
    if prefix and path.startswith(prefix + "/"):
        return os.path.join(cache[len(prefix) :], module)
    folder, name = os.path.split(cache)
    return os.path.join(folder, module) if name == "__pycache__" else None


def discard_if_doubtful(path: str, source: str) -> None:
    try:
        if os.stat(path).st_mtime < os.stat(source).st_ctime + COMPILING_SECONDS:
            os.remove(path)
    except OSError:
        pass  # There is no bytecode yet, or the folder is read-only.
