"""How the time of `regress` grows with the records, against a folder and a revision, and with the examples.

python bench/regress.py target/release/proof-runner
"""

from __future__ import annotations

import argparse
import json
import statistics
import tempfile
from pathlib import Path

from timer import timed

REGISTRY = """schema = 1
[proof.X001]
title = "Each seed reads a file of its own"
command = ["sh", "proof.sh"]
sources = ["proof.sh"]
seed = 1
checks = [{ measurement = "score", at_least = 0.5 }]
"""
SCRIPT = r"""read -r noise < "data/$PROOF_SEED"
echo "{\"inputs\": [\"data/$PROOF_SEED\"]}" > "$PROOF_META"
echo "{\"score\": LEVEL$noise}" > "$PROOF_OUTPUT"
"""
EXAMPLES_REGISTRY = """schema = 1
[proof.X001]
title = "Reports a table"
command = ["sh", "-c", "cat rows >> $PROOF_EXAMPLES"]
sources = ["rows"]
seed = 1
cluster = "passage"
checks = [{ measurement = "correct", at_least = 0.5, by = "template" }]
"""
GIT = ["git", "-c", "user.name=Bench", "-c", "user.email=bench@example.com", "-c", "gc.auto=0"]


def make_project(binary: str, root: Path, seeds: int) -> None:
    """Commits so many records, clones them to `../old`, and then records as many that are worse."""
    (root / "data").mkdir(parents=True)
    (root / "registry.toml").write_text(REGISTRY)
    for seed in range(1, seeds + 1):
        (root / "data" / str(seed)).write_text(f"{seed * 7 % 10}\n")

    def sweep(level: str) -> None:
        (root / "proof.sh").write_text(SCRIPT.replace("LEVEL", level))
        timed([binary, "sweep", "--seeds", f"1..={seeds}"], cwd=root)

    sweep("0.9")
    for arguments in ("init", "add --all", "commit -m Baseline", "gc", "clone . ../old"):
        timed([*GIT, *arguments.split()], cwd=root)
    sweep("0.8")


def make_examples(binary: str, root: Path, examples: int) -> None:
    """Records so many examples in `../old`, and then the same ones with one in eleven broken."""
    root.mkdir()
    (root / "registry.toml").write_text(EXAMPLES_REGISTRY)
    for results, is_broken in (("../old", False), ("results", True)):
        with (root / "rows").open("w") as rows:
            for number in range(examples):
                correct = not (is_broken and number % 11 == 0)
                row = {"id": f"example-{number}", "correct": correct, "template": number % 20, "passage": number // 5}
                print(json.dumps({**row, "text": f"This is sentence {number} of the test set."}), file=rows)
        timed([binary, "sweep", "--results", results], cwd=root)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("--seeds", type=int, nargs="*", default=[1_000, 10_000])
    parser.add_argument("--examples", type=int, nargs="*", default=[100_000, 1_000_000])
    parser.add_argument("--repeats", type=int, default=5, help="the median is reported")
    arguments = parser.parse_args()
    binary = str(arguments.binary.resolve())
    first: dict[str, float] = {}

    def measure(root: Path, baseline: str, size: int, kind: str, expected: str) -> None:
        command = [binary, "regress", "--baseline", baseline]
        runs = [timed(command, cwd=root, expected_exit=1) for _ in range(arguments.repeats)]
        if expected not in runs[0].stdout:
            raise SystemExit(f"regress did not pair everything:\n{runs[0].stdout}")
        seconds = statistics.median(run.seconds for run in runs)
        cpu = statistics.median(run.cpu_seconds for run in runs)
        growth, peak = cpu / first.setdefault(kind, cpu), max(run.peak_megabytes for run in runs)
        print(f"{size:,} {kind}: {seconds:.2f} s, {cpu:.2f} s of CPU ({growth:.1f} times), {peak:.0f} MB")

    for seeds in arguments.seeds:
        with tempfile.TemporaryDirectory() as folder:
            root = Path(folder) / "project"
            make_project(binary, root, seeds)
            measure(root, "../old", seeds, "seeds against a folder", f": {seeds} cells paired")
            measure(root, "HEAD", seeds, "seeds against a revision", f": {seeds} cells paired")
    for examples in arguments.examples:
        with tempfile.TemporaryDirectory() as folder:
            root = Path(folder) / "project"
            make_examples(binary, root, examples)
            measure(root, "../old", examples, "examples", f" {examples} examples")


if __name__ == "__main__":
    main()
