#!/usr/bin/env python3
"""Measure how `winrate` scales, in processor time and peak memory, on generated files.

The goals: ten million battles take under 12 times as long as one million, in every layout; a table
past the limit on comparisons is refused quickly; and JSON that is far larger than its input is
streamed. Several binaries are measured in turns, so that a busy machine slows them alike.
"""

import argparse
import json
import math
import random
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from timer import Timing, timed

MODELS = 100
STRATA = 10
# The limits of `winrate`.
MOST_MODELS = 2_000
MOST_STRATA = 1_000
MOST_ITEMS = 1_000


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
PARQUET = Layout("Parquet, a named cluster a row", "parquet", "battle")
TO_PARQUET = "import sys; from pyarrow import csv, parquet; parquet.write_table(csv.read_csv(sys.argv[1]), sys.argv[2])"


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


def write_battles(stem: Path, count: int) -> None:
    """Write the same battles as CSV and as JSON Lines."""
    with stem.with_suffix(".csv").open("w") as table, stem.with_suffix(".jsonl").open("w") as lines:
        for index, battle in enumerate(battles(count)):
            if index == 0:
                table.write(",".join(battle) + "\n")
            table.write(",".join(battle.values()) + "\n")
            lines.write(json.dumps(battle) + "\n")


def analyse(binary: str, stem: Path, layout: Layout, count: int) -> Timing:
    """One run, which must count every battle."""
    command = [binary, "winrate", f"{stem}.{layout.suffix}", "--json"]
    run = timed(command + (["--cluster", layout.cluster] if layout.cluster else []), exact_peak=True)
    if json.loads(run.stdout)["comparisons"] != count:
        sys.exit(f"{' '.join(command)} did not analyse all {count} battles")
    return run


def cost(run: Timing) -> str:
    return f"{run.cpu_seconds:.2f} s, {run.peak_megabytes:,.0f} MB"


def median(runs: Sequence[Timing]) -> Timing:
    return sorted(runs, key=lambda run: run.cpu_seconds)[len(runs) // 2]


def growth(binaries: Sequence[str], folder: Path, counts: Sequence[int], repeats: int, *, parquet: bool) -> None:
    """The cost of the smaller and the larger number of battles, in each layout."""
    for count in counts:
        stem = folder / str(count)
        write_battles(stem, count)
        if parquet:
            subprocess.run([sys.executable, "-c", TO_PARQUET, f"{stem}.csv", f"{stem}.parquet"], check=True)
    print(f"| Binary | Layout | {counts[0]:,} battles | {counts[1]:,} | Ratio |\n|---|---|---:|---:|---:|")
    for layout in [*LAYOUTS, PARQUET] if parquet else LAYOUTS:
        for binary in binaries:
            turns = [[analyse(binary, folder / str(count), layout, count) for count in counts] for _ in range(repeats)]
            small, large = (median(runs) for runs in zip(*turns, strict=True))
            ratio = large.cpu_seconds / small.cpu_seconds
            print(f"| {binary} | {layout.name} | {cost(small)} | {cost(large)} | {ratio:.1f} |", flush=True)


def refusal(binary: str, folder: Path) -> Timing:
    """The most models, on one item more than they can all be compared on."""
    file = folder / "too-many.csv"
    with file.open("w") as table:
        table.write("model,item,score\n")
        for model in range(MOST_MODELS):
            table.writelines(f"m{model},i{item},{(model * 31 + item) % 97}\n" for item in range(MOST_ITEMS + 1))
    return timed([binary, "winrate", str(file), "--shape", "scores"], expected_exit=2, exact_peak=True)


def sparse_json(binary: str, folder: Path) -> Timing:
    """The most models in the most strata, with one battle in each stratum."""
    file = folder / "sparse.csv"
    rows = (f"m{2 * stratum},m{2 * stratum + 1},left,s{stratum}\n" for stratum in range(MOST_STRATA))
    file.write_text("model_a,model_b,winner,stratum\n" + "".join(rows))
    run = timed([binary, "winrate", str(file), "--json"], exact_peak=True)
    if run.stdout.count('"win_rate"') < MOST_MODELS * MOST_STRATA:
        sys.exit(f"{binary} did not list every model in every stratum")
    return run


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binaries", nargs="+", metavar="binary", help="a release build of proof-runner or proofs")
    parser.add_argument("--battles", type=int, nargs=2, default=[1_000_000, 10_000_000], metavar=("FEW", "MANY"))
    parser.add_argument("--repeats", type=int, default=3, help="runs of each size, of which the median is shown")
    parser.add_argument("--parquet", action="store_true", help="also measure Parquet, which needs pyarrow")
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        growth(options.binaries, folder, options.battles, options.repeats, parquet=options.parquet)
        print("\n| Binary | Refusing 2,000 models by 1,001 items | JSON of 2,000 models in 1,000 strata |")
        print("|---|---:|---:|")
        for binary in options.binaries:
            print(f"| {binary} | {cost(refusal(binary, folder))} | {cost(sparse_json(binary, folder))} |", flush=True)


if __name__ == "__main__":
    main()
