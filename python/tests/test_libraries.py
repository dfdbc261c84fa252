"""What the package makes of other libraries' values, workers and devices."""

from __future__ import annotations

import sys
from types import SimpleNamespace

import pytest
from project import Project

import proof_runner
from proof_runner import _devices, _numbers


class RepeatedLabels:
    """As a pandas `Series` is after `concat`."""

    def items(self) -> list[tuple[int, float]]:
        return [(0, 0.1), (0, 0.9)]

    def to_dict(self) -> dict[int, float]:
        return dict(self.items())


def test_a_repeated_label_hides_no_value() -> None:
    with pytest.raises(ValueError, match=r"`score\.0` is measured twice"):
        proof_runner.start().measure(score=RepeatedLabels())


def test_a_result_of_scipy_gives_only_its_public_fields() -> None:
    stats = pytest.importorskip("scipy.stats")
    measured = dict(_numbers.flatten({"r": stats.pearsonr([1, 2, 3], [2, 4, 6])}))
    assert measured["r.statistic"] == pytest.approx(1)
    assert "r.pvalue" in measured and not any("._" in name for name in measured)


def test_each_task_of_joblib_is_seeded_whichever_worker_takes_it(project: Project) -> None:
    project.proof("""
        run.seed_everything()
        import joblib, numpy, random

        def draw():
            return random.random(), numpy.random.rand()

        def draws(jobs):
            return joblib.Parallel(jobs)(joblib.delayed(draw)() for _ in range(4))

        run.measure(score=1, first=draws(run.seed % 2 + 2), second=draws(2))
        run.seed_everything()
        alone = draws(1)
        run.seed_everything()
        assert alone == [draw() for _ in range(4)]
    """)
    first, other = project.record()["measurements"], project.record("--seed 8")["measurements"]
    assert len({*first.values(), *other.values()}) == 33
    project.shell("sed -i.old 's/run.seed % 2 + 2/2/' proof.py")
    assert project.record()["measurements"] == first


@pytest.mark.parametrize(
    ("variables", "reports"),
    [({"RANK": "8"}, True), ({"RANK": "1", "WORLD_SIZE": "2"}, False), ({"JSM_NAMESPACE_RANK": "1"}, False)],
)
def test_a_rank_is_what_a_launcher_sets(
    monkeypatch: pytest.MonkeyPatch, variables: dict[str, str], reports: bool
) -> None:
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert _devices.is_rank_zero() == reports


def test_work_on_another_of_pytorchs_devices_is_not_taken_for_the_cpus(monkeypatch: pytest.MonkeyPatch) -> None:
    idle = SimpleNamespace(is_initialized=lambda: False)
    busy = SimpleNamespace(
        is_initialized=lambda: True,
        device_count=lambda: 1,
        max_memory_allocated=lambda index: 512,
        memory_reserved=lambda index: 512,
        get_device_name=lambda index: "Arc",
    )
    backends = SimpleNamespace(mps=SimpleNamespace(is_available=lambda: False))
    torch = SimpleNamespace(cuda=idle, xpu=busy, backends=backends)
    monkeypatch.setitem(sys.modules, "torch", torch)
    assert _devices.detect() == ("gpu", "Arc")
    torch.xpu = idle
    assert _devices.detect() == ("cpu", None)
    monkeypatch.setitem(sys.modules, "torch_xla", SimpleNamespace())
    assert _devices.detect() is None
