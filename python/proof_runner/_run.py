"""What a script sees of its run."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

from . import _examples, _numbers, _params, _seeds
from ._alone import Alone, BuiltFixtures
from ._curves import Curves
from ._devices import ACCELERATORS
from ._reporter import Reporter

_under_runner: Run | None = None


def start(*, seed: int = 1, params: Mapping[str, Any] | None = None) -> Run:
    """Begins a run. Under the runner, every call in a process gives the same one.

    A script also runs on its own, and then prints its measurements. `seed` and `params` are for
    that case alone: the runner's own, in `PROOF_SEED` and `PROOF_PARAMS`, always win.
    """
    global _under_runner
    if "PROOF_OUTPUT" not in os.environ:
        return Run(seed, params or {}, is_alone=True)
    if _under_runner is None:
        _under_runner = Run(seed, {}, is_alone=False)
    return _under_runner


class Run:
    """One seed of one proof or fixture. Get it from `start`."""

    seed: int
    """Up to 2⁶⁴ − 1. Give a library `seed_for(name)` instead."""
    params: dict[str, Any]
    """The variant's parameters, which are empty for `base`. One that is never read makes the run an error."""
    accelerator: str
    """What the runner asks for: `cpu`, `gpu` or `mps`."""
    threads: int
    """How many threads to use. NumPy and PyTorch have been told already."""
    needs: Mapping[str, Path]
    """The folder of each fixture that the registry's `needs` names. Only read from it."""

    def __init__(self, seed: int, params: Mapping[str, Any], *, is_alone: bool) -> None:
        self.seed = _setting("PROOF_SEED", int, seed)
        self.params = _setting("PROOF_PARAMS", dict, dict(params))
        self.accelerator = os.environ.get("PROOF_ACCELERATOR", "cpu")
        self.threads = _setting("PROOF_THREADS", int, 1)
        needs = {name: Path(folder) for name, folder in _setting("PROOF_NEEDS", dict, {}).items()}
        self.needs = BuiltFixtures(needs, self.seed) if is_alone else _Needs(needs)
        self._measured: set[str] = set()
        self._curves = Curves()
        self._sink = Alone() if is_alone else Reporter(self._curves)
        if self.params and not is_alone:
            self.params = _params.tracked(self.params)

    def __repr__(self) -> str:
        return f"Run(seed={self.seed}, params={self.params}, accelerator={self.accelerator!r})"

    @property
    def device(self) -> str:
        """The accelerator as PyTorch spells it: `cpu`, `cuda` or `mps`."""
        return "cuda" if self.accelerator == "gpu" else self.accelerator

    @property
    def directory(self) -> Path:
        """Where a fixture saves what it builds. For a proof, a folder that lasts as long as the run."""
        return self._sink.folder("PROOF_DIRECTORY")

    @property
    def artifacts(self) -> Path:
        """A folder for plots and the like, which are kept beside the record."""
        return self._sink.folder("PROOF_ARTIFACTS")

    def seed_for(self, name: str) -> int:
        """32 bits, keyed by the seed and the name, so that one seed's test set is no other's training set."""
        return _seeds.derive(self.seed, name)

    def seed_everything(self) -> None:
        """Seeds the global generators of Python, NumPy and PyTorch, and makes PyTorch deterministic.

        A library that has not been imported yet is seeded when it is.
        """
        _seeds.seed_everything(self.seed)

    def steps(self, full: int) -> int:
        """`full`, or the cap of a smoke or ladder run if that is less. It is 0 in the `untrained` variant.

        Then do not train at all. Some trainers, such as Hugging Face's, still train with `max_steps=0`.
        """
        steps = full if self._cap is None else min(full, self._cap)
        self._curves.traces.budgets.add(steps)
        return steps

    @cached_property
    def _cap(self) -> int | None:
        """It is not looked up sooner, since the lookup is how the runner learns that the script asked."""
        cap: int | None = _setting("PROOF_STEPS", int, None)
        return cap

    def loss(self, value: object, *, stage: str = "train", step: int | None = None) -> None:
        """Adds a training loss, by default at the next step. One that is not finite makes the run a miss."""
        if self._curves.add(stage, "loss", _numbers.scalar(value, "the loss"), step):
            self._sink.diverged(stage)
        self._curves.traces.hear_loss(stage, self._curves.step(stage))

    def validation_loss(self, value: object, *, stage: str = "train", step: int | None = None) -> None:
        """Adds a validation loss, by default at the step of the last training loss."""
        if self._curves.add(stage, "validation_loss", _numbers.scalar(value, "the validation loss"), step):
            self._sink.diverged(stage)

    def trace(self, model: object, *, stage: str = "train", step: int | None = None) -> None:
        """Keeps digests of the weights at steps 1, 2, 4, 8… and the last, so that `replay` can say where runs part.

        Call it once before training, and a step is an update of the weights by a PyTorch optimiser, or else a
        call of `loss`. Or call it after each step. `model` is a PyTorch module, tensors or arrays, lists or
        dicts of those, or a function that returns any of them.
        """
        self._curves.traces.follow(model, stage, step, self._curves.step(stage))

    def measure(self, values: Mapping[str, object] | None = None, /, **named: object) -> None:
        """Reports final numbers, each name once. Mappings, lists, arrays and tensors get dotted names."""
        new: dict[str, float] = {}
        faults: list[Exception] = []
        for name, value in (*_numbers.flatten(values), *_numbers.flatten(named)):
            try:
                # A notebook's cell is run again and again.
                if name in new or (name in self._measured and not self._sink.is_interactive()):
                    raise ValueError(f"`{name}` is measured twice; give each value a name of its own")
                new[name] = _numbers.number(value, f"`{name}`")
            except (TypeError, ValueError) as fault:
                faults.append(fault)
        # The sound values go out first, since one of them may be a miss.
        self._measured.update(new)
        self._sink.measure(new)
        if faults:
            raise faults[0]

    def example(self, /, id: str | int, **columns: object) -> None:
        """Reports one example, under an id of its own. A check on a column's name bounds its mean."""
        self._sink.examples(_examples.line({"id": id, **columns}))

    def examples(self, table: Iterable[Mapping[str, object]] | Any) -> None:
        """Reports many examples: a data frame, a dict of columns or an iterable of dicts, with an `id` column."""
        _examples.send(table, self._sink.examples)

    def input(self, path: str | os.PathLike[str]) -> Path:
        """Makes a file or a whole folder an input, whether or not the run is seen to read it, and returns it."""
        os.stat(path)
        self._sink.declare(os.fspath(path))
        return Path(path)

    def link(self, name: str, url: str) -> None:
        """Keeps a web address in the record, such as that of this run in MLflow or Weights & Biases."""
        if not (isinstance(url, str) and url.lower().startswith(("http://", "https://"))):
            raise ValueError(f"the link `{name}` must be an http:// or https:// address, not {url!r}")
        self._sink.link(name, url)

    def used(self, accelerator: str, device: str | None = None) -> None:
        """Says what the work ran on, for libraries other than PyTorch: `run.used("gpu", "NVIDIA H100")`."""
        if accelerator.partition(":")[0] not in ACCELERATORS:
            raise ValueError(f"the accelerator {accelerator!r} is none of {', '.join(ACCELERATORS)}")
        self._sink.used(accelerator, device)


class _Needs(dict[str, Path]):
    def __missing__(self, name: str) -> Path:
        raise KeyError(f"add {name!r} to `needs` in this script's entry in registry.toml")


def _setting(variable: str, kind: type, default: Any) -> Any:
    text = os.environ.get(variable)
    if not text:
        return default
    try:
        value = json.loads(text)
    except ValueError:
        value = None
    if type(value) is not kind:
        raise ValueError(f"{variable} must be {'a whole number' if kind is int else 'a JSON object'}, not {text!r}")
    return value
