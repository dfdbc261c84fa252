"""Finds the distribution that installed a module.

`importlib.metadata.packages_distributions` would parse the file list of everything installed, which
takes a second beside PyTorch.
"""

from __future__ import annotations

import os

# Environments import these at startup, whatever the script does, or they are this package.
IGNORED = ("_distutils_hack", "_virtualenv", "__editable__", "_editable_impl", "proof_runner", "_proof_runner")


class Distribution:
    def __init__(self, metadata: str) -> None:
        text = b"\n" + (read(metadata + "/METADATA") or read(metadata + "/PKG-INFO") or read(metadata))
        self.name = _field(text, b"Name").lower().replace("_", "-").replace(".", "-")
        self.version = _field(text, b"Version")
        self._origin = _local_origin(read(metadata + "/direct_url.json"))

    def source_of(self, file: str) -> str | None:
        """What `pip install FOLDER` copied `file` from."""
        places = (f"{self._origin}/{layout}{file}" for layout in ("src/", "python/", "")) if self._origin else ()
        return next(filter(os.path.isfile, places), None)


class Distributions:
    def __init__(self) -> None:
        self._metadata: dict[str, list[str]] = {}
        self._owners: dict[str, Distribution | None] = {}

    def owner(self, site: str, file: str) -> Distribution | None:
        first, *rest = file.split("/")
        package = site + first
        # Several distributions share a namespace such as `google`, so go down to a regular package.
        while package not in self._owners and rest and not os.path.exists(package + "/__init__.py"):
            package += "/" + rest.pop(0)
        if package not in self._owners and not file.startswith(IGNORED) and os.path.isfile(site + file):
            self._owners[package] = self._search(site, file, first.partition(".")[0])
        return self._owners.get(package)

    def _search(self, site: str, file: str, top: str) -> Distribution | None:
        if site not in self._metadata:
            self._metadata[site] = sorted(
                name for name in os.listdir(site) if name.endswith((".dist-info", ".egg-info"))
            )
        likeliest_first = sorted(self._metadata[site], key=lambda folder: _unlikeness(folder, top))
        owners = (Distribution(site + folder) for folder in likeliest_first if _owns(site + folder, file, top))
        return next((owner for owner in owners if owner.name and owner.version), None)


def read(path: str) -> bytes:
    try:
        with open(path, "rb") as file:
            return file.read()
    except OSError:
        return b""


def _unlikeness(folder: str, top: str) -> tuple[bool, ...]:
    """Only an order to search in: `yaml` comes from `PyYAML`, and `sklearn` from `scikit_learn`."""
    name, top = folder.partition("-")[0].lower(), top.lower().lstrip("_")
    return name != top, top not in name, name[:1] != top[:1]


def _owns(metadata: str, file: str, top: str) -> bool:
    record = read(metadata + "/RECORD")
    if record:
        line = os.fsencode(file) + b","
        return record.startswith(line) or b"\n" + line in record
    # Debian and conda leave out the list of files.
    name = os.path.basename(metadata).partition("-")[0]
    return name.lower() == top.lower() or os.fsencode(top) in read(metadata + "/top_level.txt").split()


def _field(metadata: bytes, key: bytes) -> str:
    return b"".join(metadata.partition(b"\n" + key + b":")[2].split(None, 1)[:1]).decode()


def _local_origin(direct_url: bytes) -> str | None:
    if b'"dir_info"' not in direct_url:
        return None
    # Only now, since few distributions come from a folder.
    import json
    from urllib.parse import unquote, urlsplit

    return unquote(urlsplit(str(json.loads(direct_url).get("url", ""))).path)
