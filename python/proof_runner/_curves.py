"""Loss curves that stay small however long training lasts."""

from __future__ import annotations

import math
import operator
from collections.abc import Sequence

from ._traces import Traces

# Several times what a record keeps.
POINTS = 500

Point = tuple[int, float]


class Curves:
    def __init__(self) -> None:
        self.traces = Traces()
        self._stages: dict[str, dict[str, _Series]] = {}

    def add(self, stage: str, kind: str, loss: float, step: int | None) -> bool:
        """Returns whether this is the first loss of its series that is not finite."""
        series = self._series(stage)
        if step is None:
            trained = series["loss"].step
            step = trained if kind == "validation_loss" and trained else series[kind].step + 1
        if operator.index(step) < 0:
            raise ValueError(f"a step cannot be negative, and this is {step}")
        return series[kind].add(operator.index(step), loss)

    def step(self, stage: str) -> int:
        """That of the stage's last training loss, or 0."""
        return self._series(stage)["loss"].step

    def as_json(self) -> dict[str, dict[str, Sequence[tuple[int, object]]]]:
        curves: dict[str, dict[str, Sequence[tuple[int, object]]]] = {
            stage: {kind: each.points() for kind, each in series.items()} for stage, series in self._stages.items()
        }
        for stage, points in self.traces.points().items():
            curves[stage]["trace"] = points
        return curves

    def _series(self, stage: str) -> dict[str, _Series]:
        if stage not in self._stages:
            self._stages[stage] = {"loss": _Series(), "validation_loss": _Series()}
        return self._stages[stage]


class _Series:
    """Keeps evenly spaced points, the last, and the first that is not finite."""

    def __init__(self) -> None:
        self.step = 0
        self._count = 0
        self._stride = 1
        self._spaced: dict[int, Point] = {}
        self._last: dict[int, Point] = {}
        self._diverged: dict[int, Point] = {}

    def add(self, step: int, loss: float) -> bool:
        self.step = step
        self._last = {self._count: (step, loss)}
        if self._count % self._stride == 0:
            self._spaced.update(self._last)
        if len(self._spaced) > POINTS:
            self._stride *= 2
            self._spaced = {index: point for index, point in self._spaced.items() if index % self._stride == 0}
        self._count += 1
        diverges = not self._diverged and not math.isfinite(loss)
        if diverges:
            self._diverged = self._last
        return diverges

    def points(self) -> list[Point]:
        return [point for _, point in sorted({**self._spaced, **self._diverged, **self._last}.items())]
