"""Runs the project in `same_bits/` under the installed wheel. `ci/same-bits` runs this to compare processors."""

from __future__ import annotations

import json
import shutil
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from project import Project

MODELS = ("mlp", "cnn", "transformer", "lstm", "fine_tune")
REGISTRY = """\
schema = 1

[proof.X001]
title = "Models train"
command = {command}
seed = 7
same_bits = {same_bits}
checks = [{{ measurement = "finished", at_least = 1 }}]
"""
# Each stage's digest after each of its steps.
Traces = dict[str, list[str]]


def traces(project: Project, *, same_bits: bool, launcher: Sequence[str] = (), flags: Sequence[str] = ()) -> Traces:
    shutil.copytree(Path(__file__).with_name("same_bits"), project.root, dirs_exist_ok=True)
    command = json.dumps([*launcher, sys.executable, "train.py", *flags])
    project.write("registry.toml", REGISTRY.format(command=command, same_bits=json.dumps(same_bits)))
    # Threads that spin while they wait would take most of an emulated run's time.
    record = project.record("--accelerator cpu --threads 2", OMP_WAIT_POLICY="passive")
    return {curve["stage"]: [digest for _, digest in curve["trace"]] for curve in record["curves"]}


def compare(qemu: str, glibc: str) -> None:
    launchers = {
        "Native": [],
        "Intel": [qemu, "-cpu", "Haswell-v4"],
        "AMD": [qemu, "-cpu", "EPYC-Rome"],
        "Other glibc": [f"{glibc}/ld-linux-x86-64.so.2", "--library-path", glibc],
    }
    agreements = {}
    for same_bits in (True, False):
        found = {}
        for name, launcher in launchers.items():
            with tempfile.TemporaryDirectory() as folder:
                project = Project(Path(folder))
                found[name] = traces(project, same_bits=same_bits, launcher=launcher, flags=["--operations"])
        native = found.pop("Native")
        agreements[same_bits] = {stage: [each[stage] == native[stage] for each in found.values()] for stage in native}
        print(f"\n{'With' if same_bits else 'Without'} same_bits".ljust(21), f"{'Native':16}", *found, sep="  ")
        for stage, equal in agreements[same_bits].items():
            verdicts = (("same" if each else "OTHER") for each in equal)
            print(f"{stage:20}", native[stage][-1], *(f"{each:5}" for each in verdicts), sep="  ", flush=True)

    if not all(all(equal) for equal in agreements[True].values()):
        sys.exit("same_bits does not hold")
    if any(all(agreements[False][model]) for model in MODELS):
        sys.exit("a model agrees everywhere without same_bits, so it shows nothing on this machine")


if __name__ == "__main__":
    compare(*sys.argv[1:])
