"""Times whole runs of our proofs beside relflow's, in turn, on each number of threads.

    pip install relflow==0.4.0 torch==2.9.0
    python bench/speed.py target/release/proofs

Run it from the repository's root, on an idle machine. It needs GNU time. Our runs are short, so each
is timed before and after the peer's, which evens out a machine that drifts. A run that misses a check
stops the benchmark.
"""

import argparse
import importlib
import os
import statistics
import sys
import tempfile
import timeit
from dataclasses import dataclass
from pathlib import Path

from timer import Timing, timed

PEER = Path(__file__).with_name("relflow_peer.py")
SMOKE_REPEATS = 5


@dataclass(frozen=True)
class Case:
    proof: str
    seed: int
    width: int
    batch: int
    steps: int
    # Multiply-adds in one row's forward pass, in units of width squared: 20 for each token in each
    # block, and what the summaries, the sibling context and the decoder add.
    work_per_row: int
    smoke: bool = False

    @property
    def name(self) -> str:
        return f"{self.proof} smoke" if self.smoke else self.proof

    @property
    def flops(self) -> int:
        """Two operations to a multiply-add, once forward and twice backward."""
        return 6 * self.work_per_row * self.width**2 * self.batch * self.steps


CASES = [
    Case("P029", 3701, 48, 128, 600, 183),
    Case("P014", 3304, 32, 64, 900, 944),
    Case("P026", 16, 64, 128, 800, 1077),
    Case("P029", 3701, 48, 128, 2, 183, smoke=True),
]


def matrix_rate(case: Case) -> float:
    """The best operations a second that OpenBLAS reaches on the case's feed-forward products."""
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    numpy = importlib.import_module("numpy")
    narrow, wide = (numpy.ones((256, columns), "float32") for columns in (case.width, 8 * case.width))
    up, down = numpy.ones((case.width, 8 * case.width), "float32"), numpy.ones((8 * case.width, case.width), "float32")
    middle, out = numpy.empty_like(wide), numpy.empty_like(narrow)

    def both() -> None:
        numpy.matmul(narrow, up, out=middle)
        numpy.matmul(wide, down, out=out)

    return 100 * 4 * 256 * 8 * case.width**2 / min(timeit.repeat(both, number=100, repeat=20))


def ours(binary: Path, backend: str, case: Case, threads: int) -> list[Timing]:
    with tempfile.TemporaryDirectory() as results:
        command = [str(binary), "run", case.proof, "--results", results, "--threads", str(threads)]
        command += ["--accelerator", "cpu", "--backend", backend]
        command += ["--steps", str(case.steps)] if case.smoke else []
        return [timed(command, exact_peak=True) for _ in range(SMOKE_REPEATS if case.smoke else 1)]


def peer(case: Case, threads: int) -> list[Timing]:
    environment = {"PROOF_SEED": str(case.seed), "PROOF_THREADS": str(threads)}
    environment |= {"PROOF_STEPS": str(case.steps)} if case.smoke else {}
    command = [sys.executable, str(PEER), case.proof]
    return [timed(command, env=environment, exact_peak=True) for _ in range(3 if case.smoke else 1)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("binary", type=Path, help="the proofs binary")
    parser.add_argument("--backends", default="tuned", help="ours to time, with commas")
    parser.add_argument("--threads", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--baseline", type=Path, help="an earlier build of the binary, to time on one thread")
    parser.add_argument("--only", action="append", choices=[case.name for case in CASES])
    arguments = parser.parse_args()

    print("| Case | Threads | Runs on | Seconds | Times relflow's speed | Peak MB | Share of the floor |")
    print("|---|---:|---|---:|---:|---:|---:|")
    for case in CASES:
        if arguments.only and case.name not in arguments.only:
            continue
        for threads in arguments.threads[:1] if case.smoke else arguments.threads:
            floor = case.flops / matrix_rate(case) / threads
            builds = {backend: (arguments.binary, backend) for backend in arguments.backends.split(",")}
            if arguments.baseline and threads == 1:
                builds["baseline"] = (arguments.baseline, "tuned")
            before = {name: ours(*build, case, threads) for name, build in builds.items()}
            runs = {"relflow": peer(case, threads)}
            runs |= {name: before[name] + ours(*build, case, threads) for name, build in builds.items()}
            seconds = {name: statistics.median(run.seconds for run in each) for name, each in runs.items()}
            for name, each in runs.items():
                share = "" if case.smoke else f"{floor / seconds[name]:.0%}"
                figures = f"{seconds[name]:.3g} | {seconds['relflow'] / seconds[name]:.1f}"
                peak = max(run.peak_megabytes for run in each)
                print(f"| {case.name} | {threads} | {name} | {figures} | {peak:.0f} | {share} |", flush=True)


if __name__ == "__main__":
    main()
