"""Which paths belong to the project, and what the runner calls them."""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

SITE_FOLDERS = ("/site-packages/", "/dist-packages/")
TOOL_FOLDERS = ("/__pycache__/", "/.git/", "/.pytest_cache/", "/.proof-runner/", ".egg-info/", ".dist-info/")


def as_folder(path: str) -> str:
    """With a final slash, so that a prefix is always a whole number of names."""
    return path.rstrip("/") + "/"


def split_installed(path: str) -> tuple[str, str] | None:
    """For a file of an installed package: the folder that it is installed in, and its path from there."""
    for folder in SITE_FOLDERS:
        before, found, after = path.rpartition(folder)
        if found:
            return before + found, after
    return None


class Places:
    """The project is the registry's folder, the repository around it, and packages imported from source."""

    def __init__(self, environment: Mapping[str, str]) -> None:
        self._root = as_folder(os.path.realpath(environment.get("PROOF_ROOT", ".")))
        self._home = as_folder(os.path.realpath(os.path.expanduser("~")))
        self._project: tuple[str, ...] = (
            self._root,
            self._enclosing(".git") or self._enclosing("pyproject.toml") or self._root,
        )
        self._links: list[tuple[str, str]] | None = None

        foreign = [os.path.dirname(os.__file__), os.path.dirname(__file__), "/proc", "/sys", "/dev"]
        foreign += [os.path.join(os.path.dirname(os.path.dirname(__file__)), "proof_runner")]
        foreign += [environment.get(name, "") for name in ("PROOF_DIRECTORY", "PROOF_ARTIFACTS")]
        foreign += [os.path.dirname(environment.get("PROOF_META", "")), sys.pycache_prefix or ""]
        # Fixtures, where their cache is a link to another disk.
        foreign += [self._root + ".proof-runner"]
        for prefix in {sys.prefix, sys.base_prefix}:
            # A project may lie within the prefix, as /usr/src/app does.
            holds_project = self._root.startswith(as_folder(os.path.realpath(prefix)))
            foreign.append(os.path.join(prefix, "bin") if holds_project else prefix)
        self._foreign = tuple({as_folder(form) for path in foreign if path for form in (path, os.path.realpath(path))})

    def name(self, given: str) -> str | None:
        """The path from the registry's folder, if this is the project's."""
        path = absolute(given)
        if self._is_foreign(path):
            return None
        if self._holds(path) or (not os.path.isabs(given) and self._holds(os.getcwd())):
            return self.relative(path)
        real = os.path.realpath(path)
        if self._is_foreign(real):
            return None
        return self.relative(real) if self._holds(real) else self._through_link(real)

    def name_module(self, given: str) -> str | None:
        """As `name`, but code that is imported from source is the project's wherever it lies."""
        name, path = self.name(given), absolute(given)
        if name is not None or self._is_foreign(path) or path.startswith(self._home + "."):
            return name
        folder, file = os.path.split(path)
        if file == "__init__.py":
            self._project += (as_folder(folder),)
        return self.relative(path)

    def relative(self, path: str) -> str:
        return path[len(self._root) :] if path.startswith(self._root) else os.path.relpath(path, self._root)

    def _holds(self, path: str) -> bool:
        return as_folder(path).startswith(self._project)

    def _is_foreign(self, path: str) -> bool:
        folder = as_folder(path)
        below_root = folder[len(self._root) - 1 :] if folder.startswith(self._root) else folder
        return folder.startswith(self._foreign) or any(part in below_root for part in SITE_FOLDERS + TOOL_FOLDERS)

    def _enclosing(self, marker: str) -> str | None:
        folder = self._root
        # A repository of dotfiles does not make a project of the home folder.
        while folder not in ("/", self._home):
            if os.path.exists(folder + marker):
                return folder
            folder = as_folder(os.path.dirname(folder[:-1]))
        return None

    def _through_link(self, real: str) -> str | None:
        """Names a path that a script resolved, where `data` beside the registry links to another disk."""
        if self._links is None:
            with os.scandir(self._root) as entries:
                links = [(entry.name, as_folder(os.path.realpath(entry))) for entry in entries if entry.is_symlink()]
            self._links = sorted(links)
        for name, target in self._links:
            if as_folder(real).startswith(target):
                return os.path.normpath(os.path.join(name, real[len(target) :]))
        return None


def absolute(path: str) -> str:
    """Keeps links, which may be pointed elsewhere later, except where `..` goes back through one."""
    before, back, after = f"/{path}/".rpartition("/../")
    if not back:
        return os.path.abspath(path)
    return os.path.normpath(os.path.realpath((before + back)[1:]) + "/" + after).replace("//", "/")
