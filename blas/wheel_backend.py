"""maturin's build backend, which also puts `libproof_blas.so` in a wheel for x86-64 Linux.

maturin builds one crate, so the library is left beforehand in the folder from which maturin takes
a wheel's data. Where maturin is run directly, run this first, from the repository's root:

    python3 blas/wheel_backend.py [LIBRARY]    # builds the library, unless one is given
"""

from __future__ import annotations

import json
import platform
import shutil
import subprocess
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

DATA = Path("proof_runner.data")
# An installer puts `data` in the environment's prefix, where the runner looks from its own `bin`.
DESTINATION = DATA / "data/lib/proof-runner/libproof_blas.so"


def stage(library: str | None = None, environment: Mapping[str, str] | None = None) -> None:
    shutil.rmtree(DATA, ignore_errors=True)
    if (sys.platform, platform.machine(), platform.libc_ver()[0]) == ("linux", "x86_64", "glibc"):
        library = library or build(environment)
        DESTINATION.parent.mkdir(parents=True)
        shutil.copy(library, DESTINATION)


def build(environment: Mapping[str, str] | None) -> str:
    command = "cargo build --release --locked --package proof-blas --message-format json-render-diagnostics"
    built = subprocess.run(command.split(), env=environment, stdout=subprocess.PIPE, check=True)
    files: list[str] = [name for line in built.stdout.splitlines() for name in json.loads(line).get("filenames", [])]
    return next(name for name in files if Path(name).name == DESTINATION.name)


def __getattr__(name: str) -> Callable[..., Any]:
    """Every hook is maturin's. It is imported late, so that the script runs without it."""
    import maturin

    hook: Callable[..., Any] = getattr(maturin, name)

    def with_library(*arguments: Any, **options: Any) -> Any:
        try:
            # On a machine without Rust, this environment has the toolchain that maturin fetches.
            stage(environment=maturin._get_env())
            return hook(*arguments, **options)
        finally:
            shutil.rmtree(DATA, ignore_errors=True)

    return with_library if name in ("build_wheel", "build_editable") else hook


if __name__ == "__main__":
    stage(sys.argv[1] if sys.argv[1:] else None)
