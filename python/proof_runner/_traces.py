"""Digests of the weights at steps 1, 2, 4, 8… and the last, and how a script's steps are counted for them."""

from __future__ import annotations

import operator
import sys
import weakref
from typing import Any

from . import _weights
from ._imports import when_imported

Point = tuple[int, str]


class Traces:
    def __init__(self) -> None:
        # What `run.steps` has returned, since each is likely to be the last step of some stage.
        self.budgets: set[int] = set()
        self._stages: dict[str, _Stage] = {}

    def follow(self, model: object, stage: str, step: int | None, loss_step: int) -> None:
        if step is not None and operator.index(step) < 0:
            raise ValueError(f"a step cannot be negative, and this is {step}")
        if stage in self._stages:
            self._stages[stage].call(model, step, loss_step)
            return
        new = _Stage(model, step, loss_step, self.budgets)
        for earlier in self._stages.values():
            earlier.hand_over(model)
        if not self._stages:
            when_imported("torch", self._hear_optimisers)
        self._stages[stage] = new

    def hear_loss(self, stage: str, step: int) -> None:
        if stage in self._stages:
            self._stages[stage].hear_loss(step)

    def points(self) -> dict[str, list[Point]]:
        return {name: stage.points() for name, stage in self._stages.items()}

    def _hear_optimisers(self, _torch: Any) -> None:
        # PyTorch 1 has no such hook, and its steps are then counted by the losses.
        register = getattr(sys.modules["torch.optim.optimizer"], "register_optimizer_step_post_hook", None)
        if register is not None:
            register(self._hear_update)

    def _hear_update(self, optimiser: Any, *_: object) -> None:
        for stage in self._stages.values():
            stage.hear_update(optimiser)


class _Stage:
    """The first call of `trace` cannot tell whether it stands before the loop or in it, nor whether an optimiser
    will follow. So there is a series for each way of counting, and the best that has begun is the stage's."""

    def __init__(self, model: object, step: int | None, loss_step: int, budgets: set[int]) -> None:
        self._model = model
        self._calls, self._updates, self._losses = (_Series(loss_step, budgets) for _ in range(3))
        self._calls.advance(max(loss_step, 1) if step is None else operator.index(step), model)
        self._is_counted_by_calls = step is not None
        self._is_over = False
        self._is_updated_by: weakref.WeakKeyDictionary[Any, bool] = weakref.WeakKeyDictionary()

    def call(self, model: object, step: int | None, loss_step: int) -> None:
        self._model, self._is_counted_by_calls = model, True
        self._calls.advance(max(loss_step, self._calls.step + 1) if step is None else operator.index(step), model)

    def hear_update(self, optimiser: Any) -> None:
        if self._is_over or self._is_counted_by_calls:
            return
        if optimiser not in self._is_updated_by:
            theirs = (weight for group in optimiser.param_groups for weight in group["params"])
            ours = {_address(weight) for _, weight in _weights.leaves(self._model) if _weights.is_tensor(weight)}
            self._is_updated_by[optimiser] = not ours.isdisjoint(map(_address, theirs))
        if self._is_updated_by[optimiser]:
            self._updates.advance(self._updates.step + 1, self._model)

    def hear_loss(self, step: int) -> None:
        if not (self._is_over or self._is_counted_by_calls or self._updates.has_begun()):
            self._losses.advance(step, self._model)

    def hand_over(self, model: object) -> None:
        """Once its model goes on in another stage, this one has had its last step."""
        if model is self._model:
            self.points()
            self._is_over = True

    def points(self) -> list[Point]:
        if self._is_counted_by_calls:
            return self._calls.points(self._model)
        for series in filter(_Series.has_begun, (self._updates, self._losses)):
            return series.points(self._model)
        # No step has followed the one call, which came after the last loss or before an untrained run.
        return [(self._losses.step, digest) for _, digest in self._calls.points(self._model)]


class _Series:
    def __init__(self, step: int, budgets: set[int]) -> None:
        self.step = step
        self._budgets = budgets
        self._kept: dict[int, str] = {}
        self._due = 0
        self._last: Point | None = None

    def has_begun(self) -> bool:
        return bool(self._kept)

    def advance(self, step: int, model: object) -> None:
        """Steps may be reported with gaps, so the first at or past each power of two is kept."""
        self.step, self._last = step, None
        if step >= self._due:
            self._kept[step] = _weights.digest(model)
            self._due = 1 << step.bit_length()
        elif step in self._budgets:
            self._last = step, _weights.digest(model)

    def points(self, model: object) -> list[Point]:
        """A last step that nothing foretold is digested now, when the script first reports after it."""
        if self._last is None and self.step not in self._kept:
            try:
                self._last = self.step, _weights.digest(model)
            except Exception as error:  # noqa: BLE001
                # What is being reported may be a miss, which must get out whatever became of the model.
                print(f"proof_runner: the trace lacks its last step: {error}", file=sys.stderr)
        return [*self._kept.items(), *filter(None, [self._last])]


def _address(tensor: Any) -> int:
    """A state dict has other objects than the optimiser, over the same memory. Some tensors have no memory."""
    try:
        return tensor.data_ptr() or id(tensor)
    except (RuntimeError, ValueError):
        return id(tensor)
