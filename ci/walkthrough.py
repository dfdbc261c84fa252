"""Follows a page of the manual in an empty folder, and fails where it no longer holds.

In a `console` block, each `$` line must exit 0 and print the lines below it in order, with `…` for
any text. A `diff` block edits the file that its first line names. A `python` or `toml` block whose first
line is such as `# train.py` is added to that file.

With `--suite`, the binary stands in for `cargo run --release --`, and a record's name
matches any other. The suite brings its own registry, so only `console` blocks count.
"""

from __future__ import annotations

import argparse
import os
import re
import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parent.parent


def edit(block: str, folder: Path) -> None:
    name, *lines = block.splitlines()
    path = folder / name.removeprefix("--- ")
    old, new = ("\n".join(line[1:] for line in lines if line.startswith(sign)) for sign in "-+")
    text = path.read_text()
    if text.count(old) != 1:
        raise SystemExit(f"{path.name} does not hold this once:\n{old}")
    path.write_text(text.replace(old, new))


def add(block: str, folder: Path) -> None:
    named = re.match(r"# (\S+\.(?:py|toml))\n", block)
    if named:
        with (folder / named[1]).open("a") as file:
            file.write(block)


def without_record_names(line: str) -> str:
    return " ".join(re.sub(r"[^/ ]+\.json", "#", line).split())


def run(words: list[str], expected: list[str], folder: Path, masked: Callable[[str], str] = str) -> None:
    done = subprocess.run(words, cwd=folder, capture_output=True, text=True, check=False)
    printed = map(masked, done.stdout.splitlines())
    patterns = [".*".join(map(re.escape, masked(line).split("…"))) for line in expected]
    if done.returncode != 0 or not all(any(re.fullmatch(each, line) for line in printed) for each in patterns):
        wanted = "\n".join(expected)
        raise SystemExit(
            f"Expected exit 0 and:\n{wanted}\n\nGot exit {done.returncode} and:\n{done.stdout}{done.stderr}"
        )


def follow(page: str, binary: str, folder: Path, is_suite: bool) -> int:
    """Returns how many commands ran."""
    commands = 0
    for kind, block in re.findall(r"^```(console|diff|python|toml)\n(.*?)^```", page, flags=re.DOTALL | re.MULTILINE):
        if kind != "console":
            if not is_suite:
                (edit if kind == "diff" else add)(block, folder)
            continue
        for step in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]:
            command, *expected = step.splitlines()
            print(f"$ {command}", flush=True)
            commands += 1
            match shlex.split(os.path.expandvars(command)):
                case ["cd", place]:
                    folder = (folder / place).resolve(strict=True)
                case ["proof-runner", *arguments]:
                    run([binary, *arguments], expected, folder)
                case ["cargo", "run", "--release", "--", *arguments] if is_suite:
                    run([binary, *arguments], expected, folder, without_record_names)
                case ["cargo", "run", "--release", *arguments]:
                    # With the repository's versions and profile, its builds of the dependencies serve.
                    if not (folder / "Cargo.lock").exists():
                        shutil.copy(REPOSITORY / "Cargo.lock", folder)
                        manifest = (REPOSITORY / "Cargo.toml").read_text()
                        (folder / ".cargo").mkdir()
                        # Cargo builds the runner anew for another workspace, and this one hardly runs it.
                        profiles = manifest[manifest.index("[profile.") :]
                        profiles = profiles.replace("proof-runner = { opt-level = 3", "proof-runner = { opt-level = 0")
                        (folder / ".cargo/config.toml").write_text(profiles)
                    run(
                        ["cargo", "run", "--profile", os.environ.get("PROFILE", "release"), *arguments],
                        expected,
                        folder,
                    )
                case words:
                    run(words, expected, folder)
    return commands


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path, help="stands in for proof-runner")
    parser.add_argument("page", type=Path)
    parser.add_argument("--suite", action="store_true", help="the binary has the page's proofs compiled in")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if not follow(arguments.page.read_text(), str(arguments.binary.resolve()), Path(folder), arguments.suite):
            raise SystemExit(f"{arguments.page} has no commands")


if __name__ == "__main__":
    main()
