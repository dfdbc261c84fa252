"""PyTorch's tensors, checkpoints, data loaders and ranks. Each import takes seconds, so a test covers much."""

import shutil
import socket
from importlib.util import find_spec

import pytest
from project import REPOSITORY, Project

pytestmark = pytest.mark.skipif(find_spec("torch") is None, reason="PyTorch is not installed")


def test_the_example_is_met_and_repeats(project: Project) -> None:
    shutil.copytree(REPOSITORY / "examples/pytorch", project.root, dirs_exist_ok=True)
    record = project.json("run T001")[0]
    assert record["environment"]["accelerator_verified"] and "torch" in record["environment"]["versions"]
    project.shell("proof-runner replay T001")


def test_tensors_are_numbers_a_checkpoint_is_no_input_and_a_worker_is_seen(project: Project) -> None:
    project.write("row.txt", "1")
    project.proof("""
        run.seed_everything()
        import torch
        assert torch.are_deterministic_algorithms_enabled() and torch.initial_seed() == run.seed_for("global/torch")
        rows = torch.utils.data.DataLoader(["row.txt"], num_workers=1, collate_fn=lambda rows: open(rows[0]).read())
        torch.save(torch.tensor([0.5, 0.25], dtype=torch.bfloat16), "last.pt")
        run.loss(torch.ones(1, requires_grad=True) * 2)
        run.measure(score=torch.tensor(float(*rows)), saved=torch.load("last.pt"))
    """)
    record = project.record()
    assert record["measurements"] == {"score": 1, "saved.0": 0.5, "saved.1": 0.25}
    assert record["curves"][0]["loss"] == [[1, 2]]
    project.shell("rm last.pt")
    assert project.stale() == []
    project.write("row.txt", "0")
    assert project.stale() == ["X001"]


def test_under_torchrun_the_first_rank_reports(project: Project) -> None:
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    launcher = f"torchrun --nproc-per-node=2 --master-addr=127.0.0.1 --master-port={port} proof.py"
    project.proof("import os; run.measure(score=[0.75, 0.25][int(os.environ['RANK'])])", launcher)
    assert project.record()["measurements"] == {"score": 0.75}
