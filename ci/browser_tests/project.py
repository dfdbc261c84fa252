"""A temporary project of command proofs. ci/browser names the runner in BINARY."""

import atexit
import os
import shutil
import subprocess
import tempfile
from pathlib import Path


class Project:
    def __init__(self, *flags: str) -> None:
        """Every command is given `flags`."""
        folder = tempfile.mkdtemp()
        atexit.register(shutil.rmtree, folder)
        self.root = Path(folder).resolve() / "project"
        self.root.mkdir()
        self.site = self.root / "the site"
        self.flags = flags

    def append(self, name: str, text: str) -> None:
        with (self.root / name).open("a") as file:
            file.write(text)

    def run(self, code: int, *arguments: str) -> None:
        run(self.root, code, *arguments, *self.flags)

    def git(self, *arguments: str) -> str:
        author = ["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
        return subprocess.check_output(["git", *author, *arguments], cwd=self.root, text=True, stderr=subprocess.PIPE)


def run(folder: Path, code: int, *arguments: str) -> None:
    done = subprocess.run([os.environ["BINARY"], *arguments], cwd=folder, capture_output=True, text=True, check=False)
    assert done.returncode == code, f"{arguments} exited {done.returncode}: {done.stdout}{done.stderr}"
