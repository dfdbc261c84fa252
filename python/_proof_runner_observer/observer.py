"""Turns the interpreter's audit events into lines of the journal. Each event comes before its deed."""

from __future__ import annotations

import os
import sys
from _thread import _local

from . import bytecode
from .distributions import Distributions, read
from .journal import Journal
from .places import Places, absolute, split_installed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from types import CodeType, FrameType
    from typing import Any

IMPORTERS = ("importlib._bootstrap", "_frozen_importlib", "runpy")
# They list every folder on `sys.path` to find one name, so an unrelated file would make the run stale.
PATH_SCANNERS = (*IMPORTERS, "importlib.metadata", "importlib_metadata", "pkg_resources")


class Observer:
    def __init__(self, places: Places, journal: Journal) -> None:
        self.journal = journal
        self._places = places
        self._distributions = Distributions()
        self._thread = _local()
        self._refusal: str | None = None

    def hook(self) -> Callable[[str, tuple[Any, ...]], None]:
        handlers: dict[str, Callable[..., None]] = {
            "open": self._on_open,
            "exec": self._on_exec,
            "import": self._on_import,
            "os.listdir": self._on_list,
            "os.scandir": self._on_list,
            "os.mkdir": self._on_mkdir,
            "os.rename": self._on_rename,
            "os.link": self._on_link,
            "os.symlink": self._on_symlink,
            "ctypes.dlopen": self._on_native_read,
            "subprocess.Popen": self._on_program,
            "sqlite3.connect": self._on_database,
        }
        thread = self._thread

        # A closure, since it is called for every `id()`, and a bound method costs several times as much.
        def hook(event: str, arguments: tuple[Any, ...]) -> None:
            if event in handlers and not getattr(thread, "busy", False):
                thread.busy = True
                try:
                    caller = sys._getframe().f_back
                    thread.caller = str(caller.f_globals.get("__name__")) if caller else "runpy"
                    handlers[event](*arguments)
                except (ValueError, FileNotFoundError):
                    pass  # A NUL in the path, or no working directory: the deed itself reports these.
                finally:
                    thread.busy = False

        return hook

    def quietly(self, deed: Callable[..., Any], *arguments: object) -> None:
        """Does something that is not the script's doing, and so is not observed."""
        self._thread.busy = True
        try:
            deed(*arguments)
        finally:
            self._thread.busy = False

    def publish(self, target: str) -> None:
        """The script uses the package, so the runner is to hear of all this."""
        self.quietly(self.journal.publish, target)
        self._refuse_if_published()

    def find_spec(self, module: str, folders: Sequence[str] | None, _target: object = None) -> None:
        """As the last of `sys.meta_path`, it hears of each import that fails. An optional one may succeed later."""
        frame: FrameType | None = sys._getframe(1)
        while frame and str(frame.f_globals.get("__name__")).startswith(("importlib", "_frozen_importlib")):
            frame = frame.f_back
        if frame and not getattr(self._thread, "busy", False):
            self.quietly(self._not_found, module, frame.f_code.co_filename, sys.path if folders is None else folders)

    def catch_up(self) -> None:
        for module in list(sys.modules.values()):
            # Not `getattr`, which would load a lazy module.
            file = (
                object.__getattribute__(module, "__dict__").get("__file__") if isinstance(module, type(sys)) else None
            )
            if isinstance(file, str):
                self.quietly(self._loaded, file, True)

    def declare(self, path: str) -> None:
        """An input wherever it lies."""
        self.quietly(self.journal.add_path, "inputs", self._places.relative(absolute(path)))

    def note_created(self, path: object) -> None:
        self.quietly(self._report, "created", path)

    def _on_open(self, given: object, mode: str | None, flags: int) -> None:
        path = _text(given)
        if path is None:
            return
        reads = flags & os.O_ACCMODE != os.O_WRONLY
        source = bytecode.source_of(path) if path.endswith(".pyc") else None
        if source is not None:
            if reads and self._report_module(source):
                bytecode.discard_if_doubtful(path, source)
            return
        # Generated code may be imported next, and then it would count wherever it lies.
        generates_code = path.endswith(".py") and flags & os.O_CREAT
        name = self._places.name_module(path) if generates_code else self._places.name(path)
        if name is None:
            return
        if os.path.isfile(path):
            if flags & os.O_EXCL:
                return
            if flags & os.O_TRUNC:
                self.journal.add_path("created", name)
            elif reads:
                self.journal.add_path("inputs", name)
        elif not os.path.exists(path):
            if flags & os.O_CREAT:
                self.journal.add_path("created", name)
            # `os.open` has no mode, and its path may start at a descriptor that the event leaves out.
            elif reads and mode is not None:
                self.journal.add_path("absent", name)

    def _on_exec(self, code: CodeType) -> None:
        file = getattr(code, "co_filename", "<")
        if not file.startswith("<"):
            self._loaded(file, self._thread.caller.startswith(IMPORTERS))

    def _on_import(self, _module: str, extension: str | None, *_: object) -> None:
        # It counts only within the project, since compilers such as PyTorch's load theirs from a cache.
        if extension is not None:
            self._loaded(extension, False)

    def _on_list(self, given: object) -> None:
        # `shutil.rmtree` goes by descriptors, and what it removes is no input.
        if isinstance(given, int) and self._thread.caller != "shutil":
            given = os.readlink(f"/proc/self/fd/{given}")
        path = "." if given is None else _text(given)
        if path is None or self._thread.caller.startswith(PATH_SCANNERS):
            return
        if self._thread.caller.startswith("_pytest") and _names_only_files(sys.argv[1:]):
            # pytest lists each folder on the way to a test, where only a new conftest.py would matter.
            path = os.path.join(path, "conftest.py")
        if os.path.isdir(path):
            self._report("listed", path)
        elif not os.path.exists(path):
            self._report("absent", path)

    def _on_mkdir(self, given: object, _mode: int, folder: int) -> None:
        path = _text(given)
        if path is not None and folder == -1 and not os.path.lexists(path):
            self._report("created", path)

    def _on_rename(self, source: object, target: object, _source_folder: int, target_folder: int) -> None:
        old, new = _text(source), _text(target)
        self._on_link(old)
        # `shutil.move` tries this first, and it fails where the target is a folder with files in it.
        if old is not None and new is not None and target_folder == -1 and not os.path.isdir(new):
            self._report("created", new)

    def _on_link(self, source: object, *_: object) -> None:
        """What is read under the new name would seem to be the run's own."""
        path = _text(source)
        if path is not None and os.path.exists(path):
            self._report("inputs", path)

    def _on_symlink(self, source: object, link: object, *_: object) -> None:
        self._on_link(os.path.join(os.path.dirname(_text(link) or ""), _text(source) or ""))

    def _on_program(self, program: object, _arguments: object, folder: object, _environment: object) -> None:
        path = _text(program) or ""
        if "/" in path:
            self._on_native_read(os.path.join(_text(folder) or "", path))

    def _on_native_read(self, given: object) -> None:
        path = _text(given)
        if path is not None and os.path.isfile(path):
            self._report("inputs", path)

    def _on_database(self, given: object) -> None:
        path = _text(given) or ":memory:"
        if path.startswith("file:"):
            self._on_native_read(path[len("file:") :].partition("?")[0])
        elif path != ":memory:":
            self._report("inputs" if os.path.isfile(path) else "created", path)

    def _loaded(self, file: str, is_imported: bool) -> None:
        installed = split_installed(file)
        if installed is not None:
            self._loaded_installed(*installed)
        elif is_imported:
            self._report_module(file)
        else:
            self._on_native_read(file)

    def _loaded_installed(self, site: str, file: str) -> None:
        owner = self._distributions.owner(site, file)
        if owner is None:
            return
        source = owner.source_of(file)
        name = None if source is None else self._places.name(source)
        if source is None or name is None:
            self.journal.add_distribution(owner.name, owner.version)
            return
        # The project has installed a copy of itself, and it is the original that people edit.
        self.journal.add_path("inputs", name)
        if read(source) != read(site + file):
            self._refusal = f"the installed {owner.name} differs from {name}; install it again, with `pip install -e`"
            self._refuse_if_published()

    def _refuse_if_published(self) -> None:
        if self._refusal is not None and self.journal.is_published():
            raise RuntimeError(self._refusal)

    def _not_found(self, module: str, importer: str, folders: Sequence[str]) -> None:
        if not importer.startswith("<") and self._places.name(importer) is not None:
            for folder in folders:
                stem = os.path.join(folder, module.rpartition(".")[2])
                for path in (stem + ".py", stem + "/__init__.py"):
                    if not os.path.lexists(path):
                        self._report("absent", path)

    def _report_module(self, file: str) -> bool:
        """Returns whether it is the project's."""
        name = self._places.name_module(file)
        if name is None or not os.path.isfile(file):
            return False
        self.journal.add_path("inputs", name)
        return True

    def _report(self, kind: str, given: object) -> None:
        path = _text(given)
        name = None if path is None else self._places.name(path)
        if name is not None:
            self.journal.add_path(kind, name)


def _names_only_files(arguments: Sequence[str]) -> bool:
    paths = [argument.partition("::")[0] for argument in arguments]
    return any(path.endswith(".py") for path in paths) and not any(map(os.path.isdir, paths))


def _text(path: object) -> str | None:
    """`None` for a descriptor, whose file was seen when it was opened."""
    return os.fsdecode(path) or None if isinstance(path, (str, bytes, os.PathLike)) else None
