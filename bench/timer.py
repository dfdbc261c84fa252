"""The timer that every benchmark uses."""

import os
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

MAXRSS_BYTES = 1 if sys.platform == "darwin" else 1024
ERROR_BYTES_SHOWN = 2000


@dataclass(frozen=True)
class Timing:
    seconds: float
    peak_megabytes: float
    stdout: str
    cpu_seconds: float


def timed(
    command: Sequence[str],
    *,
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
    expected_exit: int = 0,
    exact_peak: bool = False,
) -> Timing:
    """Runs a command with `env` added to the environment. Another exit code ends the benchmark.

    A child starts with its parent's peak memory, so the peak is at least this script's own.
    `exact_peak` puts GNU time between the two, which costs another process.
    """
    with tempfile.TemporaryFile() as stdout, tempfile.TemporaryFile() as stderr, tempfile.NamedTemporaryFile() as peak:
        wrapper = ["time", "--quiet", "--format=%M", f"--output={peak.name}"] if exact_peak else []
        environment = {**os.environ, **(env or {})}
        started = time.perf_counter()
        process = subprocess.Popen([*wrapper, *command], cwd=cwd, env=environment, stdout=stdout, stderr=stderr)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        process.returncode = os.waitstatus_to_exitcode(status)

        stdout.seek(0)
        stderr.seek(0)
        if process.returncode != expected_exit:
            output = "".join(file.read()[-ERROR_BYTES_SHOWN:].decode(errors="replace") for file in (stdout, stderr))
            sys.exit(f"{shlex.join(command)} exited with {process.returncode}:\n{output}")
        peak_bytes = int(peak.read()) * 1024 if exact_peak else usage.ru_maxrss * MAXRSS_BYTES
        return Timing(
            seconds, peak_bytes / 1e6, stdout.read().decode(errors="replace"), usage.ru_utime + usage.ru_stime
        )
