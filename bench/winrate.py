#!/usr/bin/env python3
"""Time `winrate` on generated battles among 100 models, and report its peak memory.

The goal is a million battles in under 2 s and 500 MB in every layout, and about ten times
that at ten million.
"""

import argparse
import json
import math
import random
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from timer import Timing, timed

MODELS = 100
STRATA = 10


@dataclass(frozen=True)
class Layout:
    """How the battles are stored and clustered."""

    name: str
    suffix: str
    cluster: str | None


LAYOUTS = [
    Layout("CSV, 100 battles a prompt", "csv", "prompt"),
    Layout("CSV, a named cluster a row", "csv", "battle"),
    Layout("CSV, no cluster column", "csv", None),
    Layout("JSON Lines, a named cluster a row", "jsonl", "battle"),
]


def battles(count: int) -> Iterator[dict[str, str]]:
    """Battles in random order, between models of evenly spaced strength."""
    rng = random.Random(1)
    for index in range(count):
        a = rng.randrange(MODELS)
        b = (a + rng.randrange(1, MODELS)) % MODELS
        prompt = rng.randrange(max(count // 100, 1))
        a_wins = rng.random() < 1 / (1 + math.exp((a - b) / 30))
        yield {
            "battle": f"battle-{index}",
            "prompt": f"prompt-{prompt}",
            "stratum": f"topic-{prompt % STRATA}",
            "model_a": f"model-{a}",
            "model_b": f"model-{b}",
            "winner": "tie" if index % 10 == 0 else "model_a" if a_wins else "model_b",
        }


def write(folder: Path, count: int) -> None:
    """Write the same battles as battles.csv and battles.jsonl."""
    with (
        (folder / "battles.csv").open("w") as table,
        (folder / "battles.jsonl").open("w") as lines,
    ):
        for index, battle in enumerate(battles(count)):
            if index == 0:
                print(",".join(battle), file=table)
            print(",".join(battle.values()), file=table)
            print(json.dumps(battle), file=lines)


def measure(command: list[str], count: int) -> Timing:
    """One run, which must count every battle."""
    run = timed(command)
    if json.loads(run.stdout)["comparisons"] != count:
        sys.exit(f"{' '.join(command)} did not analyse all {count} battles")
    return run


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", help="a release build of proof-runner or proofs")
    parser.add_argument("--battles", type=int, nargs="+", default=[1_000_000, 10_000_000])
    parser.add_argument("--repeats", type=int, default=3, help="the fastest is shown")
    options = parser.parse_args()

    print("| Battles | Layout | Seconds | Peak MB |\n|---:|---|---:|---:|")
    for count in options.battles:
        with tempfile.TemporaryDirectory() as folder:
            write(Path(folder), count)
            for layout in LAYOUTS:
                file = f"{folder}/battles.{layout.suffix}"
                command = [options.binary, "winrate", file, "--json"]
                if layout.cluster:
                    command += ["--cluster", layout.cluster]
                runs = [measure(command, count) for _ in range(options.repeats)]
                seconds = min(run.seconds for run in runs)
                peak = max(run.peak_megabytes for run in runs)
                row = f"| {count:,} | {layout.name} | {seconds:.2f} | {peak:.0f} |"
                print(row, flush=True)


if __name__ == "__main__":
    main()
