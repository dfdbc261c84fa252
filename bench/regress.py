"""How the time of `regress` grows with the records, against a folder and against a revision.

python bench/regress.py target/release/proof-runner
"""

from __future__ import annotations

import argparse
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("--seeds", type=int, nargs="+", default=[1_000, 10_000])
    parser.add_argument("--repeats", type=int, default=5, help="the median is reported")
    arguments = parser.parse_args()
    binary = str(arguments.binary.resolve())
    first: dict[str, float] = {}
    for seeds in arguments.seeds:
        with tempfile.TemporaryDirectory() as folder:
            root = Path(folder) / "project"
            make_project(binary, root, seeds)
            for kind, baseline in (("a folder", "../old"), ("a revision", "HEAD")):
                command = [binary, "regress", "--baseline", baseline]
                runs = [timed(command, cwd=root, expected_exit=1) for _ in range(arguments.repeats)]
                if f": {seeds} cells paired" not in runs[0].stdout:
                    raise SystemExit(f"regress did not pair every seed:\n{runs[0].stdout}")
                seconds = statistics.median(run.seconds for run in runs)
                cpu = statistics.median(run.cpu_seconds for run in runs)
                growth = cpu / first.setdefault(kind, cpu)
                print(f"{seeds:,} seeds against {kind}: {seconds:.2f} s, {cpu:.2f} s of CPU ({growth:.1f} times)")


if __name__ == "__main__":
    main()
