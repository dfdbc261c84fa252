"""What watching costs, beside the same command with no runner, and how it grows with the files that a run reads.

python bench/inputs.py BINARY    # in an environment that has the wheel and PyTorch
"""

from __future__ import annotations

import argparse
import json
import statistics
import sys
import tempfile
import time
from pathlib import Path

from timer import timed

REGISTRY = """\
schema = 1
[proof.X]
title = "Reads"
command = {command}
seed = 1
checks = [{{ measurement = "score", at_least = 0.5 }}]
"""
TRAINS = """\
import proof_runner, torch
run = proof_runner.start()
torch.set_num_threads(1)
model = torch.nn.Sequential(torch.nn.Linear(256, 256), torch.nn.ReLU(), torch.nn.Linear(256, 1))
optimiser, rows = torch.optim.Adam(model.parameters()), torch.randn(256, 256)
for step in range({steps}):
    optimiser.zero_grad()
    model(rows).square().mean().backward()
    optimiser.step()
run.measure(score=1)
"""
READS = """\
import glob, json, os, time
names = glob.glob("data/*/*")
started = time.perf_counter()
for name in names:
    os.close(os.open(name, os.O_RDONLY))
with open(os.environ["PROOF_OUTPUT"], "w") as output:
    json.dump({"score": 1, "seconds": time.perf_counter() - started}, output)
"""
LOOKS_FOR_EVER = "import itertools, os\nfor number in itertools.count(): os.path.exists(f'data/{number}')\n"
TRAINING_SECONDS = 5
# A digest is cached only once its file is this old.
SETTLING_SECONDS = 3.5


def project(folder: Path, script: str, files: int = 0) -> Path:
    folder.mkdir(exist_ok=True)
    (folder / "proof.py").write_text(script)
    (folder / "registry.toml").write_text(REGISTRY.format(command=json.dumps([sys.executable, "proof.py"])))
    for number in range(files):
        path = folder / "data" / str(number // 1000) / str(number)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"{number:01000}")
    return folder


def training(binary: str, folder: Path, repeats: int) -> None:
    def alone(steps: int) -> float:
        return timed([sys.executable, "proof.py"], cwd=project(folder, TRAINS.format(steps=steps))).seconds

    alone(1)
    steps = round(2000 * TRAINING_SECONDS / (alone(2001) - alone(1)))
    # In turns, so that a busy moment slows both.
    pairs = [(alone(steps), timed([binary, "run", "X"], cwd=folder).seconds) for _ in range(repeats)]
    plain, ratio = statistics.median(a for a, _ in pairs), statistics.median(b / a for a, b in pairs)
    print(f"importing torch and training: {plain:.1f} s alone, and {ratio - 1:+.1%} under the runner")


def reading(binary: str, folder: Path, files: int, repeats: int) -> float:
    project(folder, READS, files)
    time.sleep(SETTLING_SECONDS)
    output = folder.with_suffix(".json")
    alone = timed([sys.executable, "proof.py"], cwd=folder, env={"PROOF_OUTPUT": str(output)}).seconds
    opening = json.loads(output.read_text())["seconds"]

    def run(seed: int) -> tuple[float, float]:
        with tempfile.TemporaryDirectory() as cache:
            done = timed([binary, "run", "X", "--seed", str(seed), "--json"], cwd=folder, env={"XDG_CACHE_HOME": cache})
        return done.seconds, json.loads(done.stdout)[0]["measurements"]["seconds"]

    runs = [run(seed) for seed in range(1, repeats + 1)]
    whole, watched = (statistics.median(column) for column in zip(*runs, strict=True))
    print(
        f"{files:,} files: {whole:.2f} s. For each, watching adds {(watched - opening) / files * 1e6:.0f} µs, "
        f"and {(whole - alone) / files * 1e6:.0f} µs with hashing it and writing the record"
    )
    return float(whole)


def gating(binary: str, folder: Path, repeats: int) -> None:
    cache = {"XDG_CACHE_HOME": str(folder.with_suffix(".cache"))}
    timed([binary, "sweep", "--seeds", "1..=10"], cwd=folder, env=cache)
    gates = [timed([binary, "gate", "--seeds", "1..=10"], cwd=folder, env=cache) for _ in range(repeats)]
    sizes = [file.stat().st_size for file in folder.glob("results/X/_files/*")]
    print(f"ten seeds store {len(sizes)} list of {sum(sizes) / 1e6:.1f} MB")
    print(f"gate: {statistics.median(gate.seconds for gate in gates):.2f} s, {gates[0].peak_megabytes:.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=lambda path: str(Path(path).resolve()))
    parser.add_argument("--files", type=int, default=100_000)
    parser.add_argument("--repeats", type=int, default=3, help="the median is reported")
    arguments = parser.parse_args()
    binary, files, repeats = arguments.binary, arguments.files, arguments.repeats
    with tempfile.TemporaryDirectory() as scratch:
        training(binary, Path(scratch, "trains"), repeats)
        few = reading(binary, Path(scratch, "few"), files // 10, repeats)
        many = reading(binary, Path(scratch, "many"), files, repeats)
        print(f"ten times the files take {many / few:.1f} times as long")
        gating(binary, Path(scratch, "many"), repeats)
        endless = timed([binary, "run", "X"], cwd=project(Path(scratch, "endless"), LOOKS_FOR_EVER), expected_exit=3)
        print(f"a run that would never end is stopped at the limit after {endless.seconds:.0f} s")


if __name__ == "__main__":
    main()
