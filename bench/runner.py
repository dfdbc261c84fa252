"""The runner's own costs: overhead per cell, and `status` over many records.

python bench/runner.py target/release/proof-runner
python bench/runner.py target/release/proofs --smoke P029    # what being in a checkout adds to a smoke run
"""

from __future__ import annotations

import argparse
import json
import statistics
import tempfile
from pathlib import Path

from timer import timed

SCRIPT = 'echo \'{"score": 1, "control": 0.5, "parameters": 275042}\' > "$PROOF_OUTPUT"\n'
ENTRY = """
[proof.{id}]
title = "Does nothing"
command = ["sh", "proof.sh"]
sources = ["proof.sh", "src"]
seed = 0
checks = [{{ measurement = "score", at_least = 0.5 }}]
"""
# Records are padded to the size of a real model's: this many inputs, and points in a loss curve.
INPUTS = 120
POINTS = 100
PROOFS = 40


def make_project(root: Path, proofs: int, inputs: int) -> list[str]:
    ids = [f"X{number:04}" for number in range(proofs)]
    (root / "registry.toml").write_text("schema = 1\n" + "".join(ENTRY.format(id=id_) for id_ in ids))
    (root / "proof.sh").write_text(SCRIPT)
    (root / "src").mkdir()
    for number in range(inputs):
        (root / "src" / f"module_{number}.py").write_text(f"NUMBER = {number}\n")
    return ids


def overhead(binary: str, cells: int, repeats: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        make_project(root, cells, inputs=1)
        env = {"PROOF_OUTPUT": str(root / "output.json")}
        bare = statistics.median(timed(["sh", "proof.sh"], cwd=root, env=env).seconds for _ in range(cells))
        runs = ([binary, "run", "--all", "--results", f"results-{repeat}"] for repeat in range(repeats))
        each = statistics.median(timed(run, cwd=root).seconds for run in runs) / cells
    print(f"overhead per cell: {(each - bare) * 1e3:.1f} ms, beyond the {bare * 1e3:.1f} ms of the command itself")


def smoke(binary: str, proof: str, runs: int) -> None:
    """Outside its checkout, a suite uses the registry that is compiled in, and has no sources to compare."""
    with tempfile.TemporaryDirectory() as folder:
        command = [binary, "run", proof, "--steps", "2", "--threads", "1", "--results", f"{folder}/results"]
        places = {"here": Path.cwd(), "in an empty folder": Path(folder)}
        rounds = [{place: timed(command, cwd=cwd) for place, cwd in places.items()} for _ in range(runs)]
    for place in places:
        seconds = statistics.median(timings[place].seconds for timings in rounds)
        cpu = statistics.median(timings[place].cpu_seconds for timings in rounds)
        print(f"a smoke run of {proof} {place}: {seconds * 1e3:.0f} ms, and {cpu * 1e3:.0f} ms of processor time")


def make_records(binary: str, root: Path, records: int) -> tuple[int, int]:
    """Fills a project with about so many records. Returns the seeds of each proof, and a record's length."""
    ids = make_project(root, PROOFS, INPUTS)
    timed([binary, "run", "--all"], cwd=root)
    seeds = records // PROOFS
    loss = [[step, 1 / (step + 2)] for step in range(POINTS)]
    for id_ in ids:
        (path,) = (root / "results" / id_).glob("*.json")
        record = json.loads(path.read_text())
        del record["digest"]
        record["curves"] = [
            {
                "stage": "train",
                "steps": POINTS,
                "loss": loss,
                "validation_loss": loss[::20],
            }
        ]
        text = json.dumps(record)
        for seed in range(1, seeds):
            path.with_name(f"copy-{seed}.json").write_text(text.replace('"seed": 0', f'"seed": {seed}'))
    return seeds, len(text)


def status(binary: str, records: int, repeats: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        seeds, length = make_records(binary, root, records)
        table = timed([binary, "status"], cwd=root).stdout
        if table.count(f" {seeds} of {seeds}") != PROOFS:
            raise SystemExit(f"status did not count every record:\n{table}")
        runs = [timed([binary, "status"], cwd=root, exact_peak=True) for _ in range(repeats)]
    seconds, peak = statistics.median(run.seconds for run in runs), max(run.peak_megabytes for run in runs)
    size = f"{seeds * PROOFS:,} records of {length / 1e3:.0f} kB"
    print(f"status on {size}: {seconds:.2f} s, {peak:.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("--cells", type=int, default=200)
    parser.add_argument("--records", type=int, nargs="+", default=[10_000, 100_000])
    parser.add_argument("--repeats", type=int, default=3, help="the median is reported")
    parser.add_argument("--smoke", metavar="ID", help="time only smoke runs of this compiled proof")
    arguments = parser.parse_args()
    binary = str(arguments.binary.resolve())
    if arguments.smoke:
        smoke(binary, arguments.smoke, 7 * arguments.repeats)
        return
    overhead(binary, arguments.cells, arguments.repeats)
    for records in arguments.records:
        status(binary, records, arguments.repeats)


if __name__ == "__main__":
    main()
