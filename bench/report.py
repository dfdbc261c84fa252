"""How long `report` takes: on this repository's evidence, on many records, and on many examples.

python bench/report.py target/release/proofs
"""

from __future__ import annotations

import argparse
import json
import random
import statistics
import tempfile
from pathlib import Path

from examples import CHECKS, REGISTRY, TEMPLATES
from runner import make_records
from timer import timed

REPOSITORY = Path(__file__).resolve().parent.parent


def measure(binary: str, root: Path, label: str, repeats: int) -> None:
    """Each build is into a new folder, and is followed by one over the same folder."""
    fresh, again = [], []
    for _ in range(repeats):
        with tempfile.TemporaryDirectory() as site:
            command = [binary, "report", "--out", site]
            fresh.append(timed(command, cwd=root))
            again.append(timed(command, cwd=root).seconds)
            records = len(list(Path(site).glob("records/*/*.json")))
            size = sum(path.stat().st_size for path in Path(site).rglob("*"))
    if records != len(list(root.glob("results/*/*.json"))):
        raise SystemExit(f"the site of {label} has {records} records, which is not all")
    seconds, peak = statistics.median(run.seconds for run in fresh), max(run.peak_megabytes for run in fresh)
    print(
        f"{label}, {records:,} records: {seconds:.2f} s, again {statistics.median(again):.2f} s, "
        f"{peak:.0f} MB of memory, a site of {size / 1e6:.0f} MB"
    )


def make_examples(binary: str, root: Path, rows: int) -> None:
    """Fills a project with one run of so many examples."""
    command = json.dumps(["sh", "proof.sh"])
    (root / "proof.sh").write_text('cat rows.jsonl >> "$PROOF_EXAMPLES"')
    (root / "registry.toml").write_text(REGISTRY.format(command=command, checks=CHECKS))
    draws = random.Random(0)
    with (root / "rows.jsonl").open("w") as file:
        for row in range(rows):
            score, template = draws.random(), TEMPLATES[row % len(TEMPLATES)]
            example = {"id": row, "correct": score > 0.2, "p_true": score, "template": template, "passage": row // 10}
            print(json.dumps({**example, "text": f"Sentence {row} was not as good as I had hoped."}), file=file)
    timed([binary, "run", "X001"], cwd=root)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("--root", type=Path, default=REPOSITORY, help="the project whose evidence to build")
    parser.add_argument("--records", type=int, nargs="+", default=[10_000])
    parser.add_argument("--examples", type=int, nargs="+", default=[100_000, 1_000_000])
    parser.add_argument("--repeats", type=int, default=3, help="the median is reported")
    arguments = parser.parse_args()
    binary = str(arguments.binary.resolve())
    measure(binary, arguments.root, "committed evidence", arguments.repeats)
    for records in arguments.records:
        with tempfile.TemporaryDirectory() as folder:
            make_records(binary, Path(folder), records)
            measure(binary, Path(folder), "generated evidence", arguments.repeats)
    for rows in arguments.examples:
        with tempfile.TemporaryDirectory() as folder:
            make_examples(binary, Path(folder), rows)
            measure(binary, Path(folder), f"{rows:,} examples", arguments.repeats)


if __name__ == "__main__":
    main()
