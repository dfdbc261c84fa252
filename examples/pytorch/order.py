"""Does a GRU learn which of two symbols came first? The checks are in registry.toml."""

import hashlib
import json
import os
from pathlib import Path

import torch
from torch import Tensor, nn

STEPS = 300
LENGTH = 8
SYMBOLS = 8
A, B = 0, 1


def stream(name: str) -> torch.Generator:
    """A generator for each purpose. All draw on the CPU, so that every device gets the same data."""
    digest = hashlib.sha256(f"{os.environ['PROOF_SEED']}/{name}".encode()).digest()
    return torch.Generator().manual_seed(int.from_bytes(digest[:8], "little"))


def permutations(rng: torch.Generator, count: int) -> Tensor:
    return torch.rand(count, LENGTH, generator=rng).argsort(dim=1)


def draw(rng: torch.Generator, count: int) -> tuple[Tensor, Tensor]:
    """Sequences with one A and one B among other symbols, and whether the A is first."""
    sequences = torch.randint(B + 1, SYMBOLS, (count, LENGTH), generator=rng)
    places = permutations(rng, count)
    sequences.scatter_(1, places[:, :1], A).scatter_(1, places[:, 1:2], B)
    return sequences, places[:, 0] < places[:, 1]


class Reader(nn.Module):  # type: ignore[misc, unused-ignore]
    def __init__(self, width: int) -> None:
        super().__init__()
        self.embedding = nn.Embedding(SYMBOLS, width)
        self.gru = nn.GRU(width, width, batch_first=True)
        self.head = nn.Linear(width, 1)

    def forward(self, sequences: Tensor) -> Tensor:
        _, state = self.gru(self.embedding(sequences))
        logits: Tensor = self.head(state[0])
        return logits.squeeze(1)


def main() -> None:
    device = torch.device({"cpu": "cpu", "gpu": "cuda", "mps": "mps"}[os.environ["PROOF_ACCELERATOR"]])
    steps = min(STEPS, int(os.environ.get("PROOF_STEPS", STEPS)))
    torch.set_num_threads(int(os.environ["PROOF_THREADS"]))
    # On a GPU, cuDNN and cuBLAS otherwise choose kernels whose sums have no fixed order.
    os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
    torch.use_deterministic_algorithms(True)
    torch.manual_seed(stream("weights").initial_seed())
    model = Reader(json.loads(os.environ["PROOF_PARAMS"]).get("width", 16)).to(device)

    optimiser = torch.optim.AdamW(model.parameters(), lr=0.01)
    batches, losses = stream("train"), []
    for _ in range(steps):
        sequences, labels = draw(batches, 64)
        loss = nn.functional.binary_cross_entropy_with_logits(model(sequences.to(device)), labels.float().to(device))
        optimiser.zero_grad()
        torch.autograd.backward(loss)
        optimiser.step()
        losses.append(loss.item())

    # The controls keep each row's symbols and label, and change only the order.
    test, truth = draw(stream("test"), 2000)
    tests = {
        "accuracy": test,
        "shuffled_accuracy": test.gather(1, permutations(stream("control"), len(test))),
        "reversed_accuracy": test.flip(1),
    }
    with torch.no_grad():
        answers = {name: model(rows.to(device)).cpu() > 0 for name, rows in tests.items()}
    measured = {name: (answer == truth).double().mean().item() for name, answer in answers.items()}

    meta = {
        "accelerator": str(model.head.weight.device.type),
        "device": torch.cuda.get_device_name(device) if device.type == "cuda" else device.type.upper(),
        "versions": {"torch": torch.__version__},
        "curves": {"train": losses},
    }
    Path(os.environ["PROOF_OUTPUT"]).write_text(json.dumps(measured))
    Path(os.environ["PROOF_META"]).write_text(json.dumps(meta))


if __name__ == "__main__":
    main()
