"""Times a sweep with one job and with two, the gain from idle cores, a large plan, and the refusal of an absurd one.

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
    print(f"{label:<32}{median:8.3f} s  ({min(samples):.3f} to {max(samples):.3f})")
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

    def compare(cells: int, slower: str, faster: str) -> None:
        steps = ["--steps", str(options.steps)] if options.steps else []
        arguments = [options.proof, "--seeds", f"1..={cells}", *steps]
        samples: dict[str, list[float]] = {slower: [], faster: []}
        # Alternating spreads any drift of the machine over both.
        for _ in repeats:
            for flags, seconds in samples.items():
                seconds.append(sweep_seconds(binary, [*arguments, *flags.split()]))
        slow, fast = (report(f"{cells} cells, {flags}", seconds) for flags, seconds in samples.items())
        print(f"{'speed-up':<32}{slow / fast:8.2f} x")

    compare(options.seeds, "--jobs 1 --threads 1", "--jobs 2 --threads 1")
    # The third cell runs alone, and can have both cores.
    compare(3, "--jobs 2 --threads 1", "--jobs 2")

    plan = [options.proof, "--dry-run", "--seeds", f"1..={options.plan}"]
    report(
        f"plan of {options.plan:,} cells",
        [sweep_seconds(binary, plan) for _ in repeats],
    )
    absurd = [options.proof, "--seeds", f"0..={2**64 - 1}"]
    report("refusing 2^64 seeds", [sweep_seconds(binary, absurd, 2) for _ in repeats])


if __name__ == "__main__":
    main()
