"""What examples cost: the time that they add to a run, and `gate` over many records that have them.

python bench/examples.py target/release/proof-runner
"""

from __future__ import annotations

import argparse
import json
import statistics
import sys
import tempfile
from pathlib import Path

from timer import Timing, timed

PACKAGE = Path(__file__).resolve().parent.parent / "python"
TEMPLATES = ["plain", "negation", "names", "typos", "question"]
REGISTRY = """\
schema = 1

[proof.X001]
title = "Reports examples"
command = {command}
sources = ["proof.*"]
seed = 1
cluster = "passage"
checks = [{checks}]
"""
CHECKS = """
  { measurement = "correct", at_least = 0.5 },
  { measurement = "correct", at_least = 0.5, by = "template" },
  { measurement = "p_true", at_least = 0.3, confidence = 0.95 },
"""
NEW_CHECK = '{ measurement = "p_true", at_least = 0.3, by = "template" },'
# Each script makes the same rows, so that only reporting them is timed.
MAKE_ROWS = """\
import random, proof_runner
run = proof_runner.start()
rows = [
    dict(id=f"row-{{row}}", correct=(p := random.random()) > 0.2, p_true=p, template={templates}[row % 5],
         passage=row // 10, text=f"Sentence {{row}} was not as good as I had hoped.")
    for row in range({rows})
]
"""
WAYS = {
    "hardly any": "run.examples(rows[:500])",
    "run.example": "for row in rows: run.example(**row)",
    "run.examples": "run.examples(rows)",
}


def median(runs: list[Timing]) -> tuple[float, float, float]:
    seconds, cpu = statistics.median(run.seconds for run in runs), statistics.median(run.cpu_seconds for run in runs)
    return seconds, cpu, max(run.peak_megabytes for run in runs)


def added_to_a_run(binary: str, rows: int, repeats: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        command = json.dumps([sys.executable, "proof.py"])
        (root / "registry.toml").write_text(REGISTRY.format(command=command, checks=CHECKS))

        def run(way: str) -> Timing:
            (root / "proof.py").write_text(MAKE_ROWS.format(rows=rows, templates=TEMPLATES) + WAYS[way])
            with tempfile.TemporaryDirectory() as results:
                arguments = ["run", "X001", "--results", results]
                return timed([binary, *arguments], cwd=root, env={"PYTHONPATH": str(PACKAGE)}, exact_peak=True)

        # In turns, so that a busy moment slows each.
        turns = [[run(way) for way in WAYS] for _ in range(repeats)]
    (bare, bare_cpu, _), *others = (median(list(runs)) for runs in zip(*turns, strict=True))
    for way, (seconds, cpu, peak) in zip(list(WAYS)[1:], others, strict=True):
        added = f"{seconds - bare:+.2f} s ({cpu - bare_cpu:+.2f} s of processor time)"
        print(f"{rows:,} examples by {way}: {added}, and {peak:.0f} MB at the peak")


def gate(binary: str, records: int, rows: int, repeats: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        with (root / "rows.jsonl").open("w") as file:
            for row in range(1, rows):
                p_true = row * 0.6180339887 % 1
                text = f"Sentence {row} was not as good as I had hoped."
                example = {"correct": p_true > 0.2, "p_true": p_true, "template": TEMPLATES[row % 5], "text": text}
                print(json.dumps({"id": f"row-{row}", "passage": row // 10, **example}), file=file)
        # A row of its own gives each record a table of its own.
        own = '{"id": "seed-%s", "passage": 0, "correct": true, "p_true": 1, "template": "plain"}'
        (root / "proof.sh").write_text(f"(cat rows.jsonl; printf '{own}' $PROOF_SEED) > $PROOF_EXAMPLES")
        seeds = ["--seeds", f"1..={records}"]
        for case, checks in {"the checks of their day": CHECKS, "a new slice": CHECKS + NEW_CHECK}.items():
            (root / "registry.toml").write_text(REGISTRY.format(command='["sh", "proof.sh"]', checks=checks))
            timed([binary, "sweep", *seeds], cwd=root)
            runs = [timed([binary, "gate", *seeds], cwd=root, exact_peak=True) for _ in range(repeats)]
            seconds, cpu, peak = median(runs)
            cost = f"{seconds:.2f} s ({cpu:.2f} s of processor time), {peak:.0f} MB"
            print(f"gate on {records:,} records of {rows:,} examples, by {case}: {cost}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("--examples", type=int, nargs="*", default=[100_000, 1_000_000], help="for one run")
    parser.add_argument("--records", type=int, nargs="*", default=[100, 1000], help="each takes 1.7 MB of disk")
    parser.add_argument("--rows", type=int, default=10_000, help="for each record")
    parser.add_argument("--repeats", type=int, default=3, help="the median is reported")
    arguments = parser.parse_args()
    binary = str(arguments.binary.resolve())
    for rows in arguments.examples:
        added_to_a_run(binary, rows, arguments.repeats)
    for records in arguments.records:
        gate(binary, records, arguments.rows, arguments.repeats)


if __name__ == "__main__":
    main()
