"""Times a sweep with one job and with two, a large plan, and the refusal of an absurd one.

Usage: python3 bench/sweep.py target/release/proofs
"""

import argparse
import statistics
import tempfile
from pathlib import Path

from timer import timed


def sweep_seconds(binary: Path, arguments: list[str], expected_exit: int = 0) -> float:
    """Times one sweep in an empty folder, where the binary uses its own registry."""
    with tempfile.TemporaryDirectory() as folder:
        command = [str(binary), "sweep", "--accelerator", "cpu", *arguments]
        return timed(command, cwd=Path(folder), expected_exit=expected_exit).seconds


def report(label: str, samples: list[float]) -> float:
    """Prints the median and the range, and returns the median."""
    median = statistics.median(samples)
    print(f"{label:<28}{median:8.3f} s  ({min(samples):.3f} to {max(samples):.3f})")
    return median


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("--proof", default="P029")
    parser.add_argument("--seeds", type=int, default=4, help="cells in the timed sweep")
    parser.add_argument("--steps", type=int, help="cap the steps, for a quick look")
    parser.add_argument("--plan", type=int, default=100_000, help="cells in the plan")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    binary, repeats = options.binary.resolve(), range(options.repeats)

    cells = [options.proof, "--seeds", f"1..={options.seeds}", "--threads", "1"]
    if options.steps:
        cells += ["--steps", str(options.steps)]
    samples: dict[int, list[float]] = {1: [], 2: []}
    # Alternating spreads any drift of the machine over both.
    for _ in repeats:
        for jobs, seconds in samples.items():
            seconds.append(sweep_seconds(binary, [*cells, "--jobs", str(jobs)]))
    one, two = (report(f"{options.seeds} cells, --jobs {jobs}", seconds) for jobs, seconds in samples.items())
    print(f"{'speed-up':<28}{one / two:8.2f} x")

    plan = [options.proof, "--dry-run", "--seeds", f"1..={options.plan}"]
    report(
        f"plan of {options.plan:,} cells",
        [sweep_seconds(binary, plan) for _ in repeats],
    )
    absurd = [options.proof, "--seeds", f"0..={2**64 - 1}"]
    report("refusing 2^64 seeds", [sweep_seconds(binary, absurd, 2) for _ in repeats])


if __name__ == "__main__":
    main()
