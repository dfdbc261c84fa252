"""Plain numbers from whatever a library returns, without importing any library."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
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
    plain = _plain(value)
    if isinstance(plain, (Mapping, list, tuple)):
        for key, item in plain.items() if isinstance(plain, Mapping) else enumerate(plain):
            yield from _below(f"{name}.{key}", item, depth + 1)
    else:
        yield name, plain


def _plain(value: Any) -> Any:
    # pandas and named tuples keep their labels; NumPy, PyTorch and JAX have `tolist`; TensorFlow gives an array first.
    if hasattr(value, "to_dict"):
        return value.to_dict()
    if hasattr(value, "_asdict"):
        return value._asdict()
    if not hasattr(value, "tolist") and hasattr(value, "numpy"):
        value = value.numpy()
    return value.tolist() if hasattr(value, "tolist") else value


def number(value: Any, what: str) -> float:
    # `float` would also parse a string.
    if isinstance(value, complex) or not hasattr(value, "__float__"):
        raise TypeError(f"{what} must be a real number, not {value!r:.60}")
    return float(value)
