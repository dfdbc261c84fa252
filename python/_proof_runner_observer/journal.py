"""The lines that every process of a run adds to `PROOF_INPUTS`."""

from __future__ import annotations

import fcntl
import os
from _json import encode_basestring_ascii as quoted


class Journal:
    """Holds its lines back until some process of the run calls `publish`.

    A script of the bare protocol never does, so its records are the same with or without the package.
    """

    def __init__(self, scratch: str) -> None:
        self._scratch = scratch
        self.path = os.path.join(scratch, "python-inputs")
        self._lines: set[bytes] = set()
        self._inode = self._offset = 0

    def add_path(self, kind: str, path: str) -> None:
        self._add(f'{{"{kind}":[{quoted(path)}]}}\n'.encode())

    def add_distribution(self, name: str, version: str) -> None:
        self._add(f'{{"distributions":{{{quoted(name)}:{quoted(version)}}}}}\n'.encode())

    def publish(self, target: str) -> None:
        """Moves the lines to `target`, and leaves a link that sends later ones there too."""
        with Lock(self._scratch):
            if not self.is_published():
                with open(self.path, "a+b") as held, open(target, "ab") as published:
                    held.seek(0)
                    # Without this word that none has been imported, the whole lock file would be an input.
                    published.write(b'{"distributions":{}}\n' + held.read())
                os.remove(self.path)
                os.symlink(target, self.path)

    def is_published(self) -> bool:
        return os.path.islink(self.path)

    def _add(self, line: bytes) -> None:
        if line in self._lines:
            return
        try:
            with Lock(self._scratch), open(self.path, "a+b", buffering=0) as file:
                # A data loader starts new workers for each epoch, and they would repeat every line.
                inode = os.fstat(file.fileno()).st_ino
                file.seek(self._offset if inode == self._inode else 0)
                self._lines.update(file.readall().splitlines(keepends=True))
                if line not in self._lines and file.write(line) != len(line):
                    raise OSError(f"there is no room to report an input in {self.path}")
                self._inode, self._offset = inode, file.tell()
        except FileNotFoundError:
            pass  # This process has outlived its run.
        self._lines.add(line)


class Lock:
    """Excludes the run's other threads and processes. No descriptor stays open for a script to close."""

    def __init__(self, scratch: str) -> None:
        self._scratch = scratch

    def __enter__(self) -> None:
        self._descriptor = os.open(os.path.join(self._scratch, "python-lock"), os.O_WRONLY | os.O_CREAT, 0o666)
        fcntl.flock(self._descriptor, fcntl.LOCK_EX)

    def __exit__(self, *_: object) -> None:
        # Closing is not enough if another thread has forked meanwhile.
        fcntl.flock(self._descriptor, fcntl.LOCK_UN)
        os.close(self._descriptor)
