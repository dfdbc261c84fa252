"""Acts on a library once it is loaded, so that this package never has to import one."""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from types import ModuleType
from typing import Any


def when_imported(name: str, action: Callable[[Any], None]) -> None:
    """Calls `action` with the module: now if it is loaded, and otherwise as soon as it is."""
    if sys.modules.get(name) is not None:
        action(sys.modules[name])
    else:
        sys.meta_path.insert(0, _Waiter(name, action))


def before_imported(name: str, action: Callable[[Any], None]) -> None:
    """As `when_imported`, but ahead of the module's own code if that has not run yet."""
    if sys.modules.get(name) is not None:
        action(sys.modules[name])
    else:
        sys.meta_path.insert(0, _Waiter(name, action, is_ahead=True))


class _Waiter:
    def __init__(self, name: str, action: Callable[[Any], None], *, is_ahead: bool = False) -> None:
        self._name = name
        self._action = action
        self._is_ahead = is_ahead

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> Any:
        if name != self._name:
            return None
        later = sys.meta_path[sys.meta_path.index(self) + 1 :]
        spec: Any = next(filter(None, (finder.find_spec(name, path, target) for finder in later)), None)
        if spec is not None and spec.loader is not None:
            load = spec.loader.exec_module

            def load_and_act(module: ModuleType) -> None:
                # One loader may serve many modules.
                steps = [load, self._action] if module.__name__ == name else [load]
                for step in reversed(steps) if self._is_ahead else steps:
                    step(module)

            spec.loader.exec_module = load_and_act
        return spec
