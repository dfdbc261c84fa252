"""Tells the runner what it cannot learn from system calls. Private to `proof_runner`.

It reports variables that are looked up, imports that fail, and whose code lists a folder. Where the
runner cannot watch, it also reports the files that Python opens. The runner decides what counts.

It starts with every interpreter under the runner, ahead of the script's first import. So it is a
package apart, and imports no module that a project's own could shadow.
"""

import os
import sys
from _json import encode_basestring_ascii as quoted

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import Any

_STANDARD_LIBRARY = ("<frozen ", os.path.dirname(os.__file__) + "/")
_JOURNAL = os.environ.get("PROOF_INPUTS", "")
_reported: "set[bytes]" = set()
_offset = 0
_is_started = False


def at_startup() -> None:
    # The second test is for uv, which asks an interpreter about itself with modules that it then removes.
    if not (sys.flags.isolated and sys.argv[:1] == ["-c"]):
        is_first = not _is_started
        start(is_late=False)
        if is_first and _is_started and "PROOF_SAME_BITS" in os.environ:
            from proof_runner import _same_bits

            _same_bits.start()


def start(*, is_late: bool) -> None:
    global _is_started
    if _is_started or not _JOURNAL:
        return
    _is_started = True
    _append(b'{"from_start":%s}\n' % (b"false" if is_late else b"true"))
    handlers: dict[str, Callable[..., None]] = {"os.listdir": _on_list, "os.scandir": _on_list}
    if not is_watched():
        handlers |= {"open": _on_open, "os.mkdir": _on_mkdir, "os.rename": _on_rename, "import": _on_import}
        handlers |= {"ctypes.dlopen": _on_native_open, "sqlite3.connect": _on_database}
        for module in list(sys.modules.values()):
            # Not `getattr`, which would load a lazy module.
            if isinstance(module, type(sys)):
                _on_native_open(object.__getattribute__(module, "__dict__").get("__file__"))

    def hook(event: str, arguments: "tuple[Any, ...]") -> None:
        if event in handlers:
            handlers[event](*arguments)

    sys.addaudithook(hook)
    sys.meta_path.append(_LastFinder())
    _report_lookups()


def is_watched() -> bool:
    return "PROOF_WATCHED" in os.environ


def report_path(kind: str, path: object, by: "str | None" = None) -> None:
    if isinstance(path, (str, bytes, os.PathLike)):
        try:
            whole = os.path.join(os.getcwdb(), os.fsencode(path))
        except (FileNotFoundError, ValueError):
            return  # There is no working folder, or no such name can exist. The call itself will say so.
        # The runner spells a byte that is not UTF-8 as a private character.
        text = whole.decode(errors="surrogateescape")
        if not text.isascii():
            text = text.translate({0xDC00 + byte: 0x10FE00 + byte for byte in range(128, 256)})
        _report(kind, text, by)


def report_params(names: "list[str]") -> None:
    _append(f'{{"params":[{",".join(quoted(_valid(name)) for name in names)}]}}\n'.encode())


def _report(kind: str, name: str, by: "str | None") -> None:
    line = f'{{"{kind}":[{quoted(name)}]' + (f',"by":{quoted(_valid(by))}}}\n' if by else "}\n")
    _append(line.encode())


def _valid(text: str) -> str:
    """JSON cannot carry the surrogates that stand for bytes which are not UTF-8."""
    return text.encode(errors="replace").decode()


def _append(line: bytes) -> None:
    global _offset
    if line in _reported:
        return
    try:
        with open(_JOURNAL, "a+b", buffering=0) as file:
            # A data loader starts new workers for each epoch, and they would repeat every line.
            file.seek(_offset)
            new = file.readall()
            _offset = file.tell() - len(new.rpartition(b"\n")[2])
            _reported.update(new.splitlines(keepends=True))
            if line not in _reported and file.write(line) != len(line):
                raise OSError("there is no room to report an input in PROOF_INPUTS")
    except FileNotFoundError:
        pass  # This process has outlived its run, or is on another host.
    _reported.add(line)


def _caller(is_skipped: "Callable[[str], bool]") -> str:
    """The file of the nearest code that is not ours, and is not skipped."""
    frame = sys._getframe()
    while frame.f_back and (frame.f_code.co_filename == __file__ or is_skipped(frame.f_code.co_filename)):
        frame = frame.f_back
    return frame.f_code.co_filename


def _is_helper(file: str) -> bool:
    return file.startswith(_STANDARD_LIBRARY) and "importlib" not in file and "-packages/" not in file


class _LastFinder:
    """Python asks it only for a module that no other finder has."""

    def find_spec(self, module: str, _folders: object, _target: object = None) -> None:
        _report("not_imported", _valid(module), _caller(lambda file: "importlib" in file))


def _report_lookups() -> None:
    kind: Any = type(os.environ)
    get, iterate = kind.__getitem__, kind.__iter__
    wrappers = ("os>", "_collections_abc>", "posixpath>", "/os.py", "/_collections_abc.py", "/posixpath.py")
    # A copy asks for the very strings that iterating has just given it, which no script has typed.
    given: dict[object, object] = {}

    def iterate_noting(environ: object) -> "Iterator[object]":
        for name in iterate(environ):
            given[name] = name
            yield name

    def get_reporting(environ: object, name: object) -> object:
        if given.get(name) is not name and isinstance(name, (str, bytes)):
            _report("variables", _valid(os.fsdecode(name)), _caller(lambda file: file.endswith(wrappers)))
        return get(environ, name)

    kind.__getitem__, kind.__iter__ = get_reporting, iterate_noting


def _on_list(folder: object) -> None:
    report_path("listed", "." if folder is None else folder, _caller(_is_helper))


def _on_open(path: object, mode: "str | None", flags: int) -> None:
    if not isinstance(path, (str, bytes, os.PathLike)) or path == _JOURNAL:
        return
    exists = os.path.exists(path)
    if flags & os.O_TRUNC or (flags & os.O_CREAT and not exists):
        report_path("created", path)
    # `os.open` has no mode, and its path may start at a descriptor that the event leaves out.
    elif flags & os.O_ACCMODE != os.O_WRONLY and (exists or mode is not None):
        report_path("opened" if exists else "absent", path)


def _on_mkdir(path: str, _mode: int, folder: int) -> None:
    if folder == -1 and not os.path.lexists(path):
        report_path("created", path)


def _on_rename(_source: object, target: object, _source_folder: int, folder: int) -> None:
    if folder == -1:
        report_path("created", target)


def _on_import(_module: str, extension: "str | None", *_: object) -> None:
    _on_native_open(extension)


def _on_native_open(path: object) -> None:
    if isinstance(path, (str, bytes, os.PathLike)) and os.path.isfile(path):
        report_path("opened", path)


def _on_database(name: object) -> None:
    if isinstance(name, str) and name.startswith("file:"):
        from urllib.parse import unquote, urlsplit

        name = unquote(urlsplit(name).path)
    _on_native_open(name)
