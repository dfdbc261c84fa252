"""Times whole runs of our proofs beside relflow's, in turn, on one thread.

    python bench/speed.py target/release/proofs PEER.py --backends tuned,flex,tch

Run it with a Python that has relflow 0.4.0 and torch 2.9.0. PEER.py takes a proof's ID and speaks
the command-proof protocol. A run that misses a check stops the benchmark.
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

from timer import timed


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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("binary", type=Path, help="the proofs binary")
    parser.add_argument("peer", type=Path, help="the same experiments on relflow")
    parser.add_argument("--backends", default="tuned,flex", help="ours to time, with commas")
    parser.add_argument("--tch-binary", type=Path, help="a separate build for tch, so that the others do not load it")
    parser.add_argument("--only", action="append", choices=[case.name for case in CASES])
    arguments = parser.parse_args()

    print("| Case | Runs on | Seconds | Times the peer's speed | Peak MB | Share of the floor |")
    print("|---|---|---:|---:|---:|---:|")
    for case in CASES:
        if arguments.only and case.name not in arguments.only:
            continue
        floor = case.flops / matrix_rate(case)
        cap = {"PROOF_STEPS": str(case.steps)} if case.smoke else {}
        with tempfile.TemporaryDirectory() as results:
            commands = {"relflow": [sys.executable, str(arguments.peer), case.proof]}
            for backend in arguments.backends.split(","):
                binary = arguments.tch_binary if backend == "tch" and arguments.tch_binary else arguments.binary
                commands[backend] = [str(binary), "run", case.proof, "--results", results, "--threads", "1"]
                commands[backend] += ["--accelerator", "cpu", "--backend", backend]
                commands[backend] += ["--steps", str(case.steps)] if case.smoke else []
            times: dict[str, float] = {}
            for name, command in commands.items():
                environment = {"PROOF_SEED": str(case.seed), "PROOF_THREADS": "1", **cap} if name == "relflow" else {}
                runs = [timed(command, env=environment, exact_peak=True) for _ in range(3 if case.smoke else 1)]
                times[name] = statistics.median(run.seconds for run in runs)
                ratio, share = times["relflow"] / times[name], "" if case.smoke else f"{floor / times[name]:.0%}"
                peak = runs[0].peak_megabytes
                print(f"| {case.name} | {name} | {times[name]:.2f} | {ratio:.1f} | {peak:.0f} | {share} |", flush=True)


if __name__ == "__main__":
    main()
