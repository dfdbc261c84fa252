"""How long `report` takes: on this repository's evidence, and on many records.

python bench/report.py target/release/proofs
"""

from __future__ import annotations

import argparse
import statistics
import tempfile
from pathlib import Path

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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("--root", type=Path, default=REPOSITORY, help="the project whose evidence to build")
    parser.add_argument("--records", type=int, nargs="+", default=[10_000])
    parser.add_argument("--repeats", type=int, default=3, help="the median is reported")
    arguments = parser.parse_args()
    binary = str(arguments.binary.resolve())
    measure(binary, arguments.root, "committed evidence", arguments.repeats)
    for records in arguments.records:
        with tempfile.TemporaryDirectory() as folder:
            make_records(binary, Path(folder), records)
            measure(binary, Path(folder), "generated evidence", arguments.repeats)


if __name__ == "__main__":
    main()
