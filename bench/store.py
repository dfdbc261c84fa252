"""bench/store.py BINARY: times `push` and `pull` beside rclone, against an S3 server on loopback.

It needs `weed` and `rclone` on the path, which conda-forge has as `seaweedfs` and `rclone`.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from timer import timed

REGISTRY = """\
schema = 1
[proof.X001]
title = "It trains"
command = ["sh", "proof.sh"]
seed = 1
checks = [{ measurement = "score", at_least = 0.5 }]
"""
SCRIPT = """cp curves.json "$PROOF_META"; echo '{"score": 1}' > "$PROOF_OUTPUT"\n"""
TURNS = 3
# Started apart, so that the tests and the benchmark have one definition of the server.
SERVER = Path(__file__).resolve().parent.parent / "ci/s3_server.py"


def make_project(binary: str, root: Path, records: int) -> int:
    """Fills a results folder with copies of one real record, and returns its size in bytes."""
    root.mkdir()
    (root / "registry.toml").write_text(REGISTRY)
    (root / "proof.sh").write_text(SCRIPT)
    curves = {stage: [1 / (step + 3) for step in range(100)] for stage in ("first", "second", "third")}
    (root / "curves.json").write_text(json.dumps({"curves": curves}))
    timed([binary, "run", "X001"], cwd=root)
    (record,) = root.glob("results/X001/*.json")
    text = record.read_bytes()
    for seed in range(2, records + 1):
        record.with_name(f"2026-01-01T000000Z-seed{seed}-cpu-{seed:012x}.json").write_bytes(text)
    return len(text)


def measure(binary: str, root: Path, records: int, variables: dict[str, str], *, with_peer: bool) -> None:
    size = make_project(binary, root, records)
    os.sync()

    def show(what: str, command: list[str], repeats: int = 1) -> float:
        timings = [timed(command, cwd=root, env=variables) for _ in range(repeats)]
        seconds = statistics.median(it.seconds for it in timings)
        print(f"{records:>7} of {size} B  {what:26} {seconds:7.2f} s {timings[0].peak_megabytes:6.0f} MB", flush=True)
        return seconds

    ours = "evidence/ours"
    # The server takes many seconds over its first writes, whoever makes them.
    timed(["rclone", "copy", "results", "s3:evidence/warm", "--include=*0.json"], cwd=root, env=variables)
    show("push", [binary, "push", f"s3://{ours}"])
    if with_peer:
        # Alternating spreads any drift of the machine over both.
        ratios = [
            show("push", [binary, "push", f"s3://evidence/ours-{turn}"])
            / show("rclone copy", ["rclone", "copy", "results", f"s3:evidence/rclone-{turn}"])
            for turn in range(TURNS)
        ]
        print(f"{records:>7} push takes {statistics.median(ratios):.2f} of rclone's time")
    show("push, with nothing new", [binary, "push", f"s3://{ours}"], repeats=3)
    pull = [binary, "pull", f"s3://{ours}", "--results", "pulled"]
    show("pull", pull)
    show("pull, with nothing new", pull, repeats=3)
    if len(list(root.glob("pulled/X001/*.json"))) != records:
        sys.exit("the pull did not bring every record")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("--records", type=int, nargs="+", default=[10_000, 100_000], help="rclone gets the first")
    arguments = parser.parse_args()
    for records in arguments.records:
        with (
            tempfile.TemporaryDirectory() as folder,
            subprocess.Popen([sys.executable, SERVER], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server,
        ):
            variables = json.loads(server.stdout.readline() if server.stdout else "")
            with_peer = records == arguments.records[0]
            measure(str(arguments.binary.resolve()), Path(folder) / "project", records, variables, with_peer=with_peer)


if __name__ == "__main__":
    main()
