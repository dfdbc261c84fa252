"""PyTorch's tensors, checkpoints, data loaders and ranks. Each import takes seconds, so a test covers much."""

import platform
import shutil
import socket
import sys
from importlib.util import find_spec

import pytest
from project import REPOSITORY, Project

pytestmark = pytest.mark.skipif(find_spec("torch") is None, reason="PyTorch is not installed")


def test_the_example_is_met_and_repeats(project: Project) -> None:
    shutil.copytree(REPOSITORY / "examples/pytorch", project.root, dirs_exist_ok=True)
    if (sys.platform, platform.machine()) == ("linux", "x86_64"):
        project.append("registry.toml", "same_bits = true\n")
    record = project.json("run T001")[0]
    assert [step for step, _ in record["curves"][0]["trace"]] == [1, 2, 4, 8, 16, 32, 64, 128, 256, 300]
    assert record["environment"]["accelerator_verified"] and "torch" in record["environment"]["versions"]
    project.shell("proof-runner replay T001")
    project.shell("proof-runner run T001 --variant untrained")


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


def test_a_trace_follows_the_optimiser_and_covers_buffers_and_every_dtype(project: Project) -> None:
    project.proof("""
        import torch
        from proof_runner._weights import digest
        model, other = torch.nn.BatchNorm1d(2), torch.nn.Linear(1, 1)
        run.trace(model)
        run.trace(model.state_dict(), stage="state")
        optimisers = [torch.optim.SGD(each.parameters()) for each in (model, other)]
        for _ in range(5):
            model(torch.randn(3, 2))
            [optimiser.step() for optimiser in optimisers]
            run.loss(1), run.loss(1)

        for dtype in (torch.float8_e5m2, torch.bfloat16, torch.float16, torch.float64, torch.complex64):
            def square(corner): return torch.tensor([[1, 2], [3, corner]]).to(dtype)
            assert digest(square(torch.nan)) == digest(square(-torch.nan)) == digest(square(torch.nan).T.contiguous().T)
            assert len({digest(it) for it in (square(0.0), square(-0.0), square(0.0).T, square(0.0)[:0])}) == 4
        odd = [torch.eye(2).to_sparse(), torch.tensor(True), torch.ones(1, device="meta"), torch.ones(2, 2)[:1, 0]]
        assert len({digest(it) for it in (*odd, torch.nn.LazyLinear(1), optimisers[0])}) == 6
        run.measure(score=1)
    """)
    module, state = (curve["trace"] for curve in project.record()["curves"])
    assert module == state and [step for step, _ in module] == [1, 2, 4, 5]
    assert len({digest for _, digest in module}) == 4
