"""`run.trace`: which steps it keeps, and what a digest covers."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pytest
from project import Project

import proof_runner
from proof_runner._weights import digest

DOUBLING = [1, 2, 4, 8, 11]


def traces(run: proof_runner.Run) -> Any:
    return {stage: curve["trace"] for stage, curve in run._curves.as_json().items()}


def counting(steps: list[int]) -> list[tuple[int, str]]:
    """The trace of one weight that counts the steps."""
    return [(step, digest([np.array([step])])) for step in steps]


@pytest.mark.parametrize(
    "calls",
    ["trace | update loss", "| update loss trace", "| update trace loss", "| update trace", "| update trace_at"],
)
def test_the_one_line_may_stand_before_the_loop_or_anywhere_after_the_update(calls: str) -> None:
    run, weight = proof_runner.start(), np.array([0])
    actions: dict[str, Callable[[], object]] = {
        "update": lambda: np.add(weight, 1, out=weight),
        "loss": lambda: run.loss(0.5),
        "trace": lambda: run.trace([weight]),
        "trace_at": lambda: run.trace([weight], step=weight[0]),
    }
    before, within = calls.split("|")
    for name in before.split() + within.split() * 11:
        actions[name]()
    assert traces(run) == {"train": counting(DOUBLING)}


@pytest.mark.parametrize("steps", [0, 3])
def test_a_call_that_no_step_follows_has_the_weights_as_they_are(steps: int) -> None:
    run = proof_runner.start()
    for _ in range(steps):
        run.loss(0.5)
    run.trace([np.array([steps])])
    assert traces(run) == {"train": counting([steps])}


def test_steps_with_gaps_are_kept_as_they_pass_a_power_of_two_and_no_other_is_digested() -> None:
    run, digested = proof_runner.start(), []

    def weights() -> list[Any]:
        digested.append(step)
        return [np.array([step])]

    for step in range(10, 210, 10):
        run.loss(0.5, step=step)
        run.trace(weights)
    assert traces(run) == {"train": counting([10, 20, 40, 70, 130, 200])}
    assert set(digested) == {10, 20, 40, 70, 130, 200}


@pytest.mark.parametrize("is_foretold", [True, False])
def test_the_last_digest_of_a_stage_is_not_of_what_came_after_it(is_foretold: bool) -> None:
    run, weights = proof_runner.start(), [np.array([0])]
    run.trace(weights, stage="first")
    for _ in range(run.steps(11) if is_foretold else 11):
        weights[0] += 1
        run.loss(0.5, stage="first")
    if not is_foretold:
        run.trace(weights, stage="second")
    weights[0] += 100
    assert traces(run)["first"] == counting(DOUBLING)


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8", "g", "c8", ">f4"])
def test_a_digest_sees_each_bit_but_those_of_a_nan_and_no_layout(dtype: str) -> None:
    def square(corner: float) -> Any:
        return np.array([[1, 2], [3, corner]], dtype)

    assert digest(square(np.nan)) == digest(square(-np.nan)) == digest(np.asfortranarray(square(np.nan)))
    assert digest({"a": square(1), "b": 2}) == digest({"b": 2, "a": square(1)})
    others = [square(0.0), square(-0.0), square(np.nan), square(np.inf), square(0).T, square(0).ravel(), square(0)[:0]]
    assert len({digest(each) for each in others}) == len(others)


def test_what_holds_no_weights_is_refused_at_once_by_its_name() -> None:
    with pytest.raises(TypeError, match="`model.head.1`, which is a object"):
        proof_runner.start().trace({"head": [np.ones(1), object()]})


def test_replay_names_the_step_in_a_fixture_and_a_lost_model_hides_no_miss(project: Project) -> None:
    project.proof("run.measure(score=1)")
    project.append("registry.toml", 'needs = ["model"]\n[fixture.model]\ncommand = ["python3", "train.py"]\n')
    train = """
        import os, proof_runner
        run, weights = proof_runner.start(), [0.0]
        run.trace(lambda: weights)
        for step in range(1, 12):
            weights = [weights[0] + (os.getpid() if step > 2 else 1)]
            run.loss(1)
    """
    project.write("train.py", train)
    assert [step for step, _ in project.record()["curves"][0]["trace"]] == DOUBLING
    first = project.json("replay X001", exits=1)["trace"]["first_difference"]
    assert (first["fixture"], first["stage"], first["step"]) == ("model", "model/train", 4)

    project.append("train.py", "del weights\nrun.loss(float('nan'))\n")
    assert project.record(exits=1)["measurements"] == {"diverged_loss": "nan"}
