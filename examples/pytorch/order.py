"""Does a GRU learn which of two symbols came first? The checks are in registry.toml."""

import torch
from torch import Tensor, nn

import proof_runner

STEPS = 300
LENGTH = 8
SYMBOLS = 8
A, B = 0, 1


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
    run = proof_runner.start()
    run.seed_everything()

    def stream(name: str) -> torch.Generator:
        """All draw on the CPU, so that every device gets the same data."""
        return torch.Generator().manual_seed(run.seed_for(name))

    model = Reader(run.params.get("width", 16)).to(run.device)
    optimiser = torch.optim.AdamW(model.parameters(), lr=0.01)
    batches = stream("train")
    run.trace(model)
    for _ in range(run.steps(STEPS)):
        sequences, labels = (part.to(run.device) for part in draw(batches, 64))
        loss = nn.functional.binary_cross_entropy_with_logits(model(sequences), labels.float())
        optimiser.zero_grad()
        torch.autograd.backward(loss)
        optimiser.step()
        run.loss(loss)

    test, truth = draw(stream("test"), 2000)

    def accuracy(rows: Tensor) -> Tensor:
        with torch.no_grad():
            return ((model(rows.to(run.device)).cpu() > 0) == truth).double().mean()

    # The controls keep each row's symbols and label, and change only the order.
    shuffled = test.gather(1, permutations(stream("control"), len(test)))
    run.measure(accuracy=accuracy(test), shuffled_accuracy=accuracy(shuffled), reversed_accuracy=accuracy(test.flip(1)))


if __name__ == "__main__":
    main()
