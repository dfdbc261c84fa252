"""What the Python package adds to a run, beside the same script on the bare protocol.

python bench/package.py    # in an environment that has the wheel and NumPy
"""

from __future__ import annotations

import argparse
import json
import statistics
import sys
import tempfile
import venv
from pathlib import Path

from timer import timed

BARE = 'import json, os\n{work}\nwith open(os.environ["PROOF_OUTPUT"], "w") as file:\n    json.dump({{"score": 1}}, file)\n'
PACKAGE = """\
import proof_runner
run = proof_runner.start()
run.seed_for("train")
{work}
run.measure(score=1)
"""
ENTRY = """
[proof.{id}]
title = "Does little"
command = {command}
sources = ["{id}.py"]
seed = 0
checks = [{{ measurement = "score", at_least = 0.5 }}]
"""
FILES = 1000
# The work of both scripts, and what only the package's does.
CASES = {
    "an empty script": ("", ""),
    "10,000 losses": ("", "for step in range(10_000): run.loss(0.5)"),
    f"reading {FILES:,} files": (f"for number in range({FILES}): open(f'data/{{number}}').read()", ""),
    "importing NumPy": ("import numpy", ""),
}


def compare(root: Path, bare_python: Path, work: str, extra: str, repeats: int) -> tuple[float, float]:
    """The median processor time of a whole `run` with the bare protocol, and the median that the package adds."""
    (root / "bare.py").write_text(BARE.format(work=work))
    (root / "package.py").write_text(PACKAGE.format(work=f"{work}\n{extra}"))
    pythons = {"bare": str(bare_python), "package": sys.executable}
    entries = (ENTRY.format(id=id_, command=json.dumps([python, f"{id_}.py"])) for id_, python in pythons.items())
    (root / "registry.toml").write_text("schema = 1\n" + "".join(entries))

    def seconds(id_: str) -> float:
        with tempfile.TemporaryDirectory() as results:
            command = [str(Path(sys.executable).with_name("proof-runner")), "run", id_, "--results", results]
            return timed(command, cwd=root, env={"PYTHONDONTWRITEBYTECODE": ""}).cpu_seconds

    # In turns, so that a busy moment slows both. The first pair compiles bytecode.
    pairs = [(seconds("bare"), seconds("package")) for _ in range(repeats + 1)][1:]
    return statistics.median(bare for bare, _ in pairs), statistics.median(package - bare for bare, package in pairs)


def without_observer(folder: Path) -> Path:
    """A Python with this one's packages, but none of their `.pth` files."""
    venv.create(folder, symlinks=True)
    (site,) = folder.glob("lib/*/site-packages")
    (site / "borrowed.pth").write_text("\n".join(path for path in sys.path if path.endswith("site-packages")))
    return folder / "bin/python"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=21, help="the median is reported")
    repeats = parser.parse_args().repeats
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder, "project")
        (root / "data").mkdir(parents=True)
        for number in range(FILES):
            (root / "data" / str(number)).write_text("1")
        bare_python = without_observer(Path(folder, "environment"))
        for case, (work, extra) in CASES.items():
            bare, added = compare(root, bare_python, work, extra, repeats)
            print(f"{case}: {added * 1e3:+.0f} ms, on {bare * 1e3:.0f} ms")


if __name__ == "__main__":
    main()
