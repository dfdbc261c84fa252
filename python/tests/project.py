"""A temporary project, driven through the installed wheel."""

from __future__ import annotations

import json
import os
import shlex
import subprocess
import textwrap
from pathlib import Path
from typing import Any

REPOSITORY = Path(__file__).resolve().parents[2]
START = "import proof_runner\nrun = proof_runner.start()\n"
REGISTRY = """\
schema = 1

[proof.X001]
title = "A claim"
command = {command}
seed = 7
checks = [{{ measurement = "score", at_least = 0.5 }}]
"""


class Project:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.environment = dict(os.environ)
        self.environment.pop("PYTHONDONTWRITEBYTECODE", None)
        root.mkdir(exist_ok=True)

    def write(self, name: str, text: str = "") -> None:
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text))

    def append(self, name: str, text: str) -> None:
        with (self.root / name).open("a") as file:
            file.write(text)

    def proof(self, body: str, command: str = "python3 proof.py", before: str = "") -> None:
        """X001, which passes with a `score` of 0.5. `before` comes ahead of the package's import."""
        self.write("registry.toml", REGISTRY.format(command=json.dumps(shlex.split(command))))
        self.write("proof.py", textwrap.dedent(before) + "\n" + START + textwrap.dedent(body))

    def shell(self, command: str, exits: int = 0, **environment: str) -> subprocess.CompletedProcess[str]:
        done = subprocess.run(
            ["bash", "-e", "-c", command],
            cwd=self.root,
            env=self.environment | environment,
            capture_output=True,
            text=True,
            check=False,
        )
        assert done.returncode == exits, f"`{command}` exited with {done.returncode}:\n{done.stdout}{done.stderr}"
        return done

    def json(self, arguments: str, exits: int = 0, **environment: str) -> Any:
        return json.loads(self.shell(f"proof-runner {arguments} --json", exits, **environment).stdout)

    def record(self, flags: str = "", exits: int = 0, **environment: str) -> Any:
        return self.json(f"run X001 {flags}", exits, **environment)[0]

    def stale(self) -> list[str]:
        return [row["proof"] for row in self.json("status") if row["standing"] == "stale"]

    def use_environment(self, folder: Path) -> None:
        self.environment["PATH"] = f"{folder / 'bin'}:{self.environment['PATH']}"
