"""Seeds by name, and the global generators."""

from __future__ import annotations

import functools
import hashlib
import itertools
import os
import random
import sys
from collections.abc import Callable, Iterable, Sized
from typing import Any

from ._imports import when_imported

# joblib's backends that start processes on this machine, where this package can be imported.
PROCESS_BACKENDS = ("LokyBackend", "MultiprocessingBackend")

# What this process was last seeded with, and a count of its calls of joblib since.
_seed = 0
_parallel_calls = itertools.count()
_awaited: set[str] = set()


def derive(seed: int, name: str) -> int:
    """Stored records depend on this, and no fingerprint covers it, so it may never change."""
    return int.from_bytes(hashlib.sha256(f"{seed}/{name}".encode()).digest()[:4], "little")


def seed_everything(seed: int) -> None:
    global _seed, _parallel_calls
    _seed, _parallel_calls = seed, itertools.count()
    # Without it, cuBLAS chooses kernels whose sums have no fixed order.
    os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
    random.seed(derive(seed, "global/python"))
    _seed_once_loaded("numpy.random", _seed_numpy)
    _seed_once_loaded("torch", _seed_torch)
    _seed_once_loaded("joblib", _seed_joblib)


def _seed_once_loaded(name: str, action: Callable[[Any], None]) -> None:
    # A worker is seeded for each of its tasks, and must not wait for a library once for each.
    if sys.modules.get(name) is not None or name not in _awaited:
        _awaited.add(name)
        when_imported(name, action)


def _seed_numpy(generator: Any) -> None:
    generator.seed(derive(_seed, "global/numpy"))


def _seed_torch(torch: Any) -> None:
    torch.manual_seed(derive(_seed, "global/torch"))
    torch.use_deterministic_algorithms(True)
    torch.backends.cudnn.benchmark = False
    torch.backends.cudnn.deterministic = True


@functools.cache
def _seed_joblib(joblib: Any) -> None:
    """Gives each task a seed by its place in the work, since which worker takes it is a matter of timing.

    scikit-learn's `n_jobs` starts such workers, and offers no way to seed them.
    """
    run = joblib.Parallel.__call__

    @functools.wraps(run)
    def run_seeded(parallel: Any, iterable: Iterable[Any]) -> Any:
        if type(getattr(parallel, "_backend", None)).__name__ not in PROCESS_BACKENDS:
            return run(parallel, iterable)
        seed = derive(_seed, f"joblib/{next(_parallel_calls)}")
        tasks = (
            (_SeededTask(function, seed << 32 | index), arguments, options)
            for index, (function, arguments, options) in enumerate(iterable)
        )
        # joblib shows how much is left only for tasks that it can count.
        return run(parallel, list(tasks) if isinstance(iterable, Sized) else tasks)

    joblib.Parallel.__call__ = run_seeded


class _SeededTask:
    def __init__(self, function: Callable[..., Any], seed: int) -> None:
        self._function = function
        self._seed = seed
        self._sender = os.getpid()

    def __call__(self, /, *arguments: Any, **options: Any) -> Any:
        # With one job, joblib runs the task in the caller, whose generators go on as they were.
        if os.getpid() != self._sender:
            seed_everything(self._seed)
        return self._function(*arguments, **options)
