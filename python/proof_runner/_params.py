"""The variant's parameters, which tell the runner when they are read, so that a misspelt one is an error."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

import _proof_runner_observer as observer

from ._imports import when_imported


class Params(dict[str, Any]):
    """A `dict` that reports each key that is looked up. To take all its values is to read every key."""

    def __init__(self, values: Mapping[str, Any]) -> None:
        super().__init__(values)
        observer.report_params([])

    def _read(self, *keys: object) -> None:
        observer.report_params([key for key in keys if isinstance(key, str)])

    def _plain(self) -> dict[str, Any]:
        return dict(super().items())

    def __getitem__(self, key: str) -> Any:
        self._read(key)
        return super().__getitem__(key)

    def __contains__(self, key: object) -> bool:
        self._read(key)
        return super().__contains__(key)

    def get(self, key: str, default: Any = None) -> Any:
        self._read(key)
        return super().get(key, default)

    def pop(self, key: str, *default: Any) -> Any:
        self._read(key)
        return super().pop(key, *default)

    def setdefault(self, key: str, default: Any = None) -> Any:
        self._read(key)
        return super().setdefault(key, default)

    def popitem(self) -> tuple[str, Any]:
        key, value = super().popitem()
        self._read(key)
        return key, value

    def items(self) -> Any:
        self._read(*self)
        return super().items()

    def values(self) -> Any:
        self._read(*self)
        return super().values()

    def __iter__(self) -> Iterator[str]:
        """Without one of its own, CPython would copy the values for `**params` and never call `__getitem__`."""
        return super().__iter__()

    def __eq__(self, other: object) -> bool:
        return dict(self.items()) == other

    def copy(self) -> Params:
        return Params(self._plain())

    def __or__(self, other: Any) -> Any:
        return Params(self._plain() | dict(other)) if isinstance(other, dict) else NotImplemented

    def __ror__(self, defaults: Any) -> Any:
        return Params(dict(defaults) | self._plain()) if isinstance(defaults, dict) else NotImplemented

    def __reduce__(self) -> tuple[Any, ...]:
        """It is pickled as a plain `dict`, so that a checkpoint which holds it loads without this package."""
        return dict, (list(self.items()),)


def tracked(values: Mapping[str, Any]) -> Params:
    when_imported("yaml.representer", _dump_as_dict)
    return Params(values)


def _dump_as_dict(module: Any) -> None:
    """PyYAML goes by the exact type."""
    for representer in (module.SafeRepresenter, module.Representer):
        representer.add_representer(Params, representer.represent_dict)
