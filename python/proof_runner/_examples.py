"""Examples as JSON Lines, from whatever a library returns, without importing any library."""

from __future__ import annotations

import json
import os
from _json import encode_basestring, make_encoder
from collections.abc import Callable, Iterable, Mapping
from enum import Enum
from typing import Any

# Rows that are already in memory go out so many at a time.
BATCH = 1000


def _plain(value: Any) -> object:
    """What the encoder does not know, as something that it does."""
    # The missing values of pandas have no other mark in common.
    if type(value).__name__ in ("NAType", "NaTType"):
        return None
    if hasattr(value, "tolist"):
        return value.tolist()
    if hasattr(value, "numpy"):
        return value.numpy()
    if hasattr(value, "isoformat"):
        return value.isoformat()
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, os.PathLike) or type(value).__name__ == "UUID":
        return str(value)
    if hasattr(value, "__float__") and not isinstance(value, complex):
        return float(value)
    raise TypeError(f"{value!r:.60} is no number, truth value, text, list or dict")


# `json.dumps` makes this anew for each call, which takes longer than encoding a row does.
_encode: Any = make_encoder(None, _plain, encode_basestring, None, ":", ",", False, False, True)


def line(row: Any) -> bytes:
    try:
        # Half of a surrogate pair, as a tokenizer may leave, becomes a question mark.
        return ("".join(_encode(row, 0)) + "\n").encode("utf-8", "replace")
    except TypeError as fault:
        column = next((name for name, value in row.items() if not _is_plain({name: value})), None)
        raise TypeError(f"the column `{column}` of the example {row.get('id')!r:.60}: {fault}") from None


def _is_plain(value: object) -> bool:
    try:
        json.dumps(value, default=_plain)
    except TypeError:
        return False
    return True


def send(table: Any, write: Callable[[bytes], None]) -> None:
    """Every sound row goes out before the first fault is raised, since one of them may be a miss."""
    columns = _columns(table)
    rows: Iterable[object] = table if columns is None else (dict(zip(columns, row)) for row in zip(*columns.values()))
    # A generator may be scoring as it goes, and be killed before it ends.
    batch = BATCH if columns is not None or isinstance(table, list) else 1
    lines: list[bytes] = []
    first_fault = None
    try:
        for row in rows:
            try:
                if type(row) is not dict and not isinstance(row, Mapping):
                    raise TypeError(f"an example is a dict with an `id`, and not {row!r:.60}")
                lines.append(line(row))
            except TypeError as fault:
                first_fault = first_fault or fault
            if len(lines) == batch:
                full, lines = lines, []
                write(b"".join(full))
    finally:
        if lines:
            write(b"".join(lines))
    if first_fault:
        raise first_fault


def _columns(table: Any) -> dict[str, list[object]] | None:
    """Those of a table that is kept by columns: a frame of pandas, Polars or Arrow, or a dict of lists."""
    if hasattr(table, "to_pydict"):
        named = list(table.to_pydict().items())
    elif hasattr(table, "get_columns"):
        named = [(column.name, column.to_list()) for column in table.get_columns()]
    elif hasattr(table, "reset_index"):
        named = list((table.reset_index() if table.index.name == "id" and "id" not in table else table).items())
    elif isinstance(table, Mapping):
        named = list(table.items())
    else:
        return None
    columns: dict[str, list[object]] = {}
    for name, values in named:
        if str(name) in columns:
            raise ValueError(f"the examples have two columns named `{name}`")
        if isinstance(values, (str, bytes)) or not isinstance(values, Iterable):
            raise TypeError(f"the column `{name}` needs a value for each example; for one example, use run.example")
        columns[str(name)] = values.tolist() if hasattr(values, "tolist") else list(values)
    if "id" not in columns:
        raise ValueError(f"the examples need a column named `id`, and have {', '.join(columns) or 'none'}")
    for name, values in columns.items():
        if len(values) != len(columns["id"]):
            raise ValueError(f"the column `{name}` has {len(values)} values, and `id` has {len(columns['id'])}")
    return columns
