"""Plain numbers from whatever a library returns, without importing any library."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

NESTING = 32


def flatten(values: Mapping[str, object] | None) -> Iterator[tuple[str, object]]:
    """The dotted names of the protocol, and their values."""
    if values is not None and not isinstance(values, Mapping):
        raise TypeError("a measurement needs a name, as in run.measure(accuracy=0.9)")
    for name, value in (values or {}).items():
        yield from _below(str(name), value, 1)


def scalar(value: object, what: str) -> float:
    plain = _plain(value)
    while isinstance(plain, list) and len(plain) == 1:
        plain = plain[0]
    return number(plain, what)


def _below(name: str, value: object, depth: int) -> Iterator[tuple[str, object]]:
    if depth > NESTING:
        raise ValueError(f"`{name:.40}…` nests deeper than the limit of {NESTING} levels")
    parts = _labelled(value)
    if parts is None:
        plain = _plain(value)
        if not isinstance(plain, (list, tuple)):
            yield name, plain
            return
        parts = enumerate(plain)
    for key, item in parts:
        yield from _below(f"{name}.{key}", item, depth + 1)


def _labelled(value: Any) -> Iterable[tuple[object, object]] | None:
    """The parts of a value that has labels for them."""
    # pandas allows a label twice, and its `to_dict` would keep only the last value.
    if isinstance(value, Mapping) or (hasattr(value, "to_dict") and hasattr(value, "items")):
        return list(value.items())
    if hasattr(value, "to_dict"):
        return list(value.to_dict().items())
    if hasattr(value, "_asdict"):
        # SciPy's results also keep their private workings there.
        fields = getattr(value, "_fields", ())
        return [(key, item) for key, item in value._asdict().items() if key in fields or not key.startswith("_")]
    return None


def _plain(value: Any) -> Any:
    # NumPy, PyTorch and JAX have `tolist`, and TensorFlow gives an array first.
    if not hasattr(value, "tolist") and hasattr(value, "numpy"):
        value = value.numpy()
    return value.tolist() if hasattr(value, "tolist") else value


def number(value: Any, what: str) -> float:
    # `float` would also parse a string.
    if isinstance(value, complex) or not hasattr(value, "__float__"):
        raise TypeError(f"{what} must be a real number, not {value!r:.60}")
    return float(value)
