"""Follows a page of the manual in an empty folder, and fails where it no longer holds.

In a `console` block, each `$` line is run by bash. It must exit 0, unless the next line is `$ echo $?`,
and it must print the lines below it in order, with `…` for any text. A `diff` block edits the file that
its first line names. A block whose first line is a comment such as `# train.py` is written to that file,
or added to it if it is TOML.
"""

from __future__ import annotations

import argparse
import os
import re
import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parent.parent
FILE_NAME = re.compile(r"(?:#|//) ([\w/]+\.(?:py|rs|sh|toml))\n")


@dataclass
class Step:
    command: str
    printed: list[str]
    exit_code: int = 0


def blocks(page: str) -> list[tuple[str, str]]:
    """The language and the text of each block of code."""
    return re.findall(r"^```(\w*)\n(.*?)^```", page, flags=re.DOTALL | re.MULTILINE)


def steps(block: str) -> Iterator[Step]:
    found = [
        Step(lines[0], lines[1:]) for lines in map(str.splitlines, re.split(r"^\$ ", block, flags=re.MULTILINE)[1:])
    ]
    for step, following in zip(found, [*found[1:], None], strict=True):
        if following and following.command == "echo $?":
            step.exit_code = int(following.printed[0])
        if step.command != "echo $?":
            yield step


def edit(block: str, folder: Path) -> None:
    name, *lines = block.splitlines()
    path = folder / name.removeprefix("--- ")
    old, new = ("\n".join(line[1:] for line in lines if not line.startswith(sign)) for sign in "+-")
    text = path.read_text()
    if text.count(old) != 1:
        raise SystemExit(f"{path.name} does not hold this once:\n{old}")
    path.write_text(text.replace(old, new))


def share_builds(folder: Path) -> None:
    """With the repository's versions and profile, its builds of the dependencies serve a new Cargo project."""
    if not (folder / "Cargo.lock").exists():
        shutil.copy(REPOSITORY / "Cargo.lock", folder)
        manifest = (REPOSITORY / "Cargo.toml").read_text()
        # Cargo builds the runner anew for another workspace, and this one hardly runs it.
        profiles = re.sub(r"proof-runner = .*", "proof-runner.opt-level = 0", manifest[manifest.index("[profile.") :])
        (folder / ".cargo").mkdir()
        (folder / ".cargo/config.toml").write_text(profiles)


class Shell:
    """Keeps the working folder and the variables from one command to the next."""

    def __init__(self, binary: Path, scratch: Path) -> None:
        self.folder, self.state = scratch / "page", scratch / "state"
        self.folder.mkdir()
        (scratch / "bin").mkdir()
        (scratch / "bin/proof-runner").symlink_to(binary)
        self.variables = os.environ | {"PATH": f"{scratch}/bin:{os.environ['PATH']}"}

    def run(self, step: Step) -> None:
        print(f"$ {step.command}", flush=True)
        command = step.command
        if command.startswith("cargo run --release"):
            share_builds(self.folder)
            command = command.replace("--release", f"--profile {os.environ.get('PROFILE', 'release')}", 1)
        done = subprocess.run(
            [
                "bash",
                "-o",
                "pipefail",
                "-c",
                f"{command}\ncode=$?; env -0 > {shlex.quote(str(self.state))}; exit $code",
            ],
            cwd=self.folder,
            env=self.variables,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            check=False,
        )
        self.variables = dict(entry.split("=", 1) for entry in self.state.read_text().split("\0") if entry)
        self.folder = Path(self.variables["PWD"])
        lines = iter(done.stdout.splitlines())
        patterns = [".*".join(map(re.escape, line.split("…"))) for line in step.printed]
        is_printed = all(any(re.fullmatch(pattern, line) for line in lines) for pattern in patterns)
        if done.returncode != step.exit_code or not is_printed:
            wanted = "\n".join(step.printed)
            raise SystemExit(
                f"Expected exit {step.exit_code} and:\n{wanted}\n\nGot exit {done.returncode} and:\n{done.stdout}"
            )


def follow(page: str, shell: Shell) -> int:
    """Returns how many commands ran."""
    commands = 0
    for language, block in blocks(page):
        if language == "console":
            for step in steps(block):
                shell.run(step)
                commands += 1
        elif language == "diff":
            edit(block, shell.folder)
        elif named := FILE_NAME.match(block):
            with (shell.folder / named[1]).open("a" if language == "toml" else "w") as file:
                file.write(block[named.end() :])
    return commands


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path, help="stands in for proof-runner")
    parser.add_argument("page", type=Path)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if not follow(arguments.page.read_text(), Shell(arguments.binary.resolve(), Path(scratch).resolve())):
            raise SystemExit(f"{arguments.page} has no commands")


if __name__ == "__main__":
    main()
