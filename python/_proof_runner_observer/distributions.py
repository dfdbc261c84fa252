"""Finds the distribution that installed a module.

`importlib.metadata.packages_distributions` would parse the file list of everything installed, which
takes a second beside PyTorch.
"""

from __future__ import annotations

import os

# Environments import these at startup, whatever the script does, or they are this package.
IGNORED = ("_distutils_hack", "_virtualenv", "__editable__", "_editable_impl", "proof_runner", "_proof_runner")


class Distributions:
    def __init__(self) -> None:
        self._metadata: dict[str, list[str]] = {}
        self._packages: set[str] = set()

    def newly_imported(self, site: str, file: str) -> tuple[str, str] | None:
        """The name and version of the owner of `file`, unless its package has been asked about before."""
        first, *rest = file.split("/")
        package = site + first
        # Several distributions share a namespace such as `google`, so go down to a regular package.
        while package not in self._packages and rest and not os.path.exists(package + "/__init__.py"):
            package += "/" + rest.pop(0)
        if package in self._packages or file.startswith(IGNORED) or not os.path.isfile(site + file):
            return None
        self._packages.add(package)

        if site not in self._metadata:
            self._metadata[site] = sorted(name for name in os.listdir(site) if name.endswith((".dist-info", ".egg-info")))
        top = first.partition(".")[0]
        for folder in sorted(self._metadata[site], key=lambda folder: _unlikeness(folder, top)):
            if _owns(site + folder, file, top):
                return _name_and_version(site + folder)
        return None


def _unlikeness(folder: str, top: str) -> tuple[bool, ...]:
    """Only an order to search in: `yaml` comes from `PyYAML`, and `sklearn` from `scikit_learn`."""
    name, top = folder.partition("-")[0].lower(), top.lower().lstrip("_")
    return name != top, top not in name, name[:1] != top[:1]


def _owns(metadata: str, file: str, top: str) -> bool:
    record = _read(metadata + "/RECORD")
    if record:
        line = os.fsencode(file) + b","
        return record.startswith(line) or b"\n" + line in record
    # Debian and conda leave out the list of files.
    name = os.path.basename(metadata).partition("-")[0]
    return name.lower() == top.lower() or os.fsencode(top) in _read(metadata + "/top_level.txt").split()


def _name_and_version(metadata: str) -> tuple[str, str] | None:
    text = _read(metadata + "/METADATA") or _read(metadata + "/PKG-INFO") or _read(metadata)
    name, version = (b"".join((b"\n" + text).partition(key)[2].split(None, 1)[:1]) for key in (b"\nName:", b"\nVersion:"))
    return (name.decode().lower().replace("_", "-").replace(".", "-"), version.decode()) if name and version else None


def _read(path: str) -> bytes:
    try:
        with open(path, "rb") as file:
            return file.read()
    except OSError:
        return b""
