"""What a script asks of its run, and what the record then holds."""

import math
import random

import pytest
from project import Project

import proof_runner
from proof_runner._curves import POINTS, Curves


def test_seeds_by_name_never_change() -> None:
    # The first four bytes of `printf 1/train | sha256sum`, least significant first.
    assert proof_runner.start(seed=1).seed_for("train") == 0xA82599ED
    assert proof_runner.start(seed=2**64 - 1).seed_for("é") == 0xD990487D


def test_a_script_gets_its_seed_variant_and_step_cap(project: Project) -> None:
    project.proof("run.measure(score=1, seed=run.seed, steps=run.steps(400), width=run.params.get('width', 0))")
    project.append("registry.toml", "[variant.wide]\nwidth = 64\n")
    assert project.record()["measurements"] == {"score": 1, "seed": 7, "steps": 400, "width": 0}
    smoke = project.record("--seed 9 --steps 3 --variant wide")
    assert smoke["measurements"] == {"score": 1, "seed": 9, "steps": 3, "width": 64}


def test_arrays_and_tables_get_dotted_names_and_their_library_a_version(project: Project) -> None:
    project.proof("""
        import collections, numpy as np
        run.measure(score=np.float32(0.75), count=np.int64(3), ok=np.bool_(True), half=np.array(0.5, np.float16))
        run.measure({"by class": np.eye(2)[:1]}, control={"auc": [0.25]})
        run.measure(test=collections.namedtuple("Result", "p")(0.125))
    """)
    record = project.record()
    assert record["measurements"] == {
        "score": 0.75,
        "count": 3,
        "ok": 1,
        "half": 0.5,
        "by class.0.0": 1,
        "by class.0.1": 0,
        "control.auc.0": 0.25,
        "test.p": 0.125,
    }
    environment = record["environment"]
    assert environment["versions"]["numpy"] == pytest.importorskip("numpy").__version__
    assert "pytest" not in environment["versions"]
    assert environment["accelerator_verified"]


@pytest.mark.parametrize("value", ["0.9", None, 1j, object()])
def test_what_is_no_number_is_refused_by_name(value: object) -> None:
    with pytest.raises(TypeError, match=r"`test\.auc` must be a real number"):
        proof_runner.start().measure(test={"auc": value})


def test_a_name_is_measured_once() -> None:
    run = proof_runner.start()
    run.measure(test={"auc": 0.1})
    with pytest.raises(ValueError, match=r"`test\.auc` is measured twice"):
        run.measure({"test.auc": 0.9})


@pytest.mark.parametrize(
    "body",
    [
        "run.measure(score=0.1); os.kill(os.getpid(), 9)",
        "run.measure(broken=None, score=0.1)",
        "run.measure(score=0.1); run.measure(score=0.9)",
        "run.loss(float('nan')); os.kill(os.getpid(), 9)",
        "run.validation_loss(float('inf')); run.measure(score=1)",
        "[run.loss(float('nan') if step == 1001 else 1) for step in range(5000)]; run.measure(score=1)",
    ],
)
def test_a_miss_stands_whatever_follows_it(project: Project, body: str) -> None:
    project.proof(body, before="import os")
    project.shell("proof-runner run X001 || true")
    assert project.json("status")[0]["standing"] == "not_met"


def test_each_stage_has_its_curves(project: Project) -> None:
    project.proof("""
        run.loss(9, stage="pretrain", step=10)
        for loss in (3, 2):
            run.loss(loss)
        run.validation_loss(2.5)
        run.measure(score=1)
        run.loss(1)
    """)
    curves = {curve["stage"]: (curve["loss"], curve["validation_loss"]) for curve in project.record()["curves"]}
    assert curves == {"pretrain": ([[10, 9]], []), "train": ([[1, 3], [2, 2], [3, 1]], [[2, 2.5]])}


@pytest.mark.parametrize("seed", range(20))
def test_a_thinned_curve_keeps_its_ends_and_its_divergence(seed: int) -> None:
    rng = random.Random(seed)
    losses = [rng.random() for _ in range(rng.randrange(1, 5000))]
    diverged = rng.randrange(len(losses))
    losses[diverged] = math.inf
    curves = Curves()
    assert [curves.add("train", "loss", loss, None) for loss in losses].index(True) == diverged
    points = curves.as_json()["train"]["loss"]
    assert min(len(losses), POINTS // 2) <= len(points) <= POINTS + 2
    assert {1, diverged + 1, len(losses)} <= {step for step, _ in points}
    assert all(losses[step - 1] == loss for step, loss in points)


def test_the_global_generators_are_seeded_whenever_they_are_imported(project: Project) -> None:
    draw = "import random, numpy\nrun.measure(score=1, python=random.random(), numpy=numpy.random.rand())"
    project.proof(f"run.seed_everything()\n{draw}")
    late, other = project.record()["measurements"], project.record("--seed 8")["measurements"]
    project.proof(f"run.seed_everything()\n{draw}", before="import numpy.random")
    assert project.record()["measurements"] == late
    assert late["python"] != other["python"] and late["numpy"] != other["numpy"]


def test_the_device_is_what_was_used_and_not_what_was_asked_for(project: Project) -> None:
    project.proof("run.measure(score=1)")
    assert "asked for gpu" in project.record("--accelerator gpu", exits=3)["error"]

    project.write("jax.py")
    project.proof("import jax; run.measure(score=1)")
    assert not project.record("--accelerator gpu")["environment"]["accelerator_verified"]

    project.proof("run.used(run.device, 'A card'); run.measure(score=1)")
    environment = project.record("--accelerator gpu")["environment"]
    assert (environment["device"], environment["accelerator_verified"]) == ("A card", True)


@pytest.mark.parametrize("variable", ["RANK", "LOCAL_RANK", "SLURM_PROCID", "OMPI_COMM_WORLD_RANK"])
def test_only_rank_zero_writes(project: Project, variable: str) -> None:
    ranks = f"sh -c 'for rank in 0 1; do WORLD_SIZE=2 {variable}=$rank python3 proof.py; done'"
    project.proof(f"run.measure(score=[0.75, 0.25][int(os.environ['{variable}'])])", ranks, before="import os")
    assert project.record()["measurements"] == {"score": 0.75}


def test_the_rank_of_the_runner_itself_silences_no_script(project: Project) -> None:
    project.proof("run.measure(score=1)")
    assert project.record(SLURM_PROCID="3")["outcome"] == "met"


def test_two_processes_that_both_measure_are_refused(project: Project) -> None:
    project.proof("run.measure(score=1)", "sh -c 'python3 proof.py && python3 proof.py'")
    assert project.record(exits=3)["outcome"] == "error"


def test_an_artifact_is_kept(project: Project) -> None:
    project.proof("(run.artifacts / 'wrong.csv').write_text('row 3'); run.measure(score=1)")
    project.record()
    assert "wrong.csv" in project.shell("proof-runner show X001").stdout


def test_on_its_own_a_script_prints_and_leaves_nothing(project: Project) -> None:
    project.proof("run.loss(1); run.measure(score=run.seed / 4, steps={'full': run.steps(400)})")
    assert project.shell("python3 proof.py").stdout == "score = 0.25\nsteps.full = 400\n"
    assert project.shell("python3 proof.py", PROOF_SEED="2", PROOF_STEPS="3").stdout == "score = 0.5\nsteps.full = 3\n"
    assert "score = 0.25" in project.shell("printf 'continue\\nquit\\n' | python3 -m pdb proof.py").stdout
    assert "PROOF_SEED must be a whole number" in project.shell("python3 proof.py", 1, PROOF_SEED="x").stderr
    assert sorted(path.name for path in project.root.iterdir()) == ["proof.py", "registry.toml"]


def test_at_a_prompt_a_name_may_be_measured_again(project: Project) -> None:
    project.proof("run.measure(score=1)\nrun.measure(score=2)\n")
    assert project.shell("python3 -i < proof.py").stdout == "score = 1\nscore = 2\n"


def test_an_untrained_script_gets_no_steps_and_must_have_asked(project: Project) -> None:
    project.proof("run.measure(score=run.steps(100), params=len(run.params))")
    assert project.record("--variant untrained", exits=1)["measurements"] == {"score": 0, "params": 0}
    project.proof("import os; dict(os.environ); run.measure(score=0)")
    assert "never asked for its steps" in project.record("--variant untrained", exits=3)["error"]
    project.proof("[run.loss(1) for _ in range(run.steps(3) or 3)]; run.measure(score=0)")
    assert "reported a training loss" in project.record("--variant untrained", exits=3)["error"]
