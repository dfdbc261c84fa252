"""Runs P029, P014 or P026 on relflow, which is built on PyTorch, as a command proof would.

    pip install relflow==0.4.0 torch==2.9.0
    python bench/relflow_peer.py P029

The data, widths, batches, budgets and validation are those of our proofs. It reads PROOF_SEED,
PROOF_STEPS and PROOF_THREADS, and prints its measurements. A full run that has not learned exits 1,
since the time of a failure would say nothing.
"""

import argparse
import importlib
import json
import os
import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

# By name, so that the type checker needs none of them installed.
lightning, relflow, torch = map(importlib.import_module, ["lightning.pytorch", "relflow", "torch"])

Row = dict[str, Any]
Random = np.random.Generator


@dataclass(frozen=True)
class Experiment:
    # Gives the rows of a split, from the split's name and a number of draws.
    draw: Callable[[Random, str, int], list[Row]]
    draws: tuple[int, int, int]
    model: Callable[[], Any]
    target: str
    steps: int
    epochs_per_validation: int


def identifier_pairs(random: Random, split: str, count: int) -> list[Row]:
    rows = []
    for index, is_equal in enumerate(random.permutation([True, False] * (count // 2)).tolist()):
        left, other = (f"{split}-{index}-{side}" for side in ("left", "right"))
        rows.append({"left_id": left, "right_id": left if is_equal else other, "equal": is_equal})
    return rows


def weighted_lists(random: Random, _split: str, count: int) -> list[Row]:
    rows = []
    for _ in range(count):
        items = [{"value": random.uniform(-1, 1), "weight": random.uniform(0.15, 1.5)} for _ in range(6)]
        rows.append({"items": items, "weighted_sum": sum(item["value"] * item["weight"] for item in items)})
    return rows


def group_requests(random: Random, _split: str, count: int) -> list[Row]:
    """Each draw is a list of three groups, and gives a row that asks for the mean of each."""
    rows = []
    for _ in range(count):
        groups = {group: random.uniform(-1.5, 1.5) + random.uniform(-0.15, 0.15, 2) for group in "abc"}
        items = [{"value": value, "group": group} for group, pair in groups.items() for value in pair.tolist()]
        items = [items[place] for place in random.permutation(len(items))]
        for group, pair in groups.items():
            rows.append({"items": items, "operation": "mean", "selected_group": group, "answer": float(pair.mean())})
    return rows


def pair_model() -> Any:
    sides = {name: relflow.Hash(n_hashes=4, n_bands=8) for name in ("left_id", "right_id")}
    return relflow.Model(
        d_model=48,
        n_layers=2,
        n_heads=4,
        batch_size=128,
        optimizer=lambda module: torch.optim.AdamW(module.parameters(), lr=0.003),
        equal=relflow.Boolean(mask=True),
        **sides,
    )


def list_model(width: int, batch: int, target: str, numbers: list[str], labels: list[str], requests: list[str]) -> Any:
    """Lists of six items with these numbers and labels, beside labels that say what is asked."""

    def categories(names: list[str]) -> dict[str, Any]:
        return {name: relflow.Category(p_unavailable=0.0) for name in names}

    fields = dict.fromkeys(numbers, relflow.Number) | categories(labels)
    return relflow.Model(
        d_model=width,
        n_layers=2,
        n_heads=4,
        batch_size=batch,
        optimizer=lambda module: torch.optim.Adam(module.parameters(), lr=0.001),
        reduction=relflow.Attention(n_layers=2),
        items=relflow.Branch(length=6, n_layers=2, reduction=relflow.Attention(n_layers=2), **fields),
        **{target: relflow.Number(mask=True, objective="mse")},
        **categories(requests),
    )


EXPERIMENTS = {
    "P029": Experiment(identifier_pairs, (3072, 768, 1024), pair_model, "equal", 600, 5),
    "P014": Experiment(
        weighted_lists,
        (1024, 256, 512),
        lambda: list_model(32, 64, "weighted_sum", ["value", "weight"], [], []),
        "weighted_sum",
        900,
        1,
    ),
    "P026": Experiment(
        group_requests,
        (512, 64, 128),
        lambda: list_model(64, 128, "answer", ["value"], ["group"], ["operation", "selected_group"]),
        "answer",
        800,
        1,
    ),
}
# An error this far below that of always answering the mean shows learning.
LEARNED = 0.5


def error_beside_the_mean(model: Any, target: str, train: list[Row], test: list[Row]) -> float:
    """The root mean square error, as a share of what the mean training answer would give."""
    answers = [row[target]["content"] for row in model.predict(test)["predictions"].to_pylist()]
    predicted = np.array([answer["probability"] if isinstance(answer, dict) else answer for answer in answers])
    truth = np.array([float(row[target]) for row in test])
    mean = np.mean([float(row[target]) for row in train])
    return float(np.sqrt(np.mean((predicted - truth) ** 2) / np.mean((mean - truth) ** 2)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("proof", choices=EXPERIMENTS)
    experiment = EXPERIMENTS[parser.parse_args().proof]
    seed, cap = int(os.environ.get("PROOF_SEED", "1")), os.environ.get("PROOF_STEPS")
    torch.set_num_threads(int(os.environ.get("PROOF_THREADS", "1")))
    lightning.seed_everything(seed, verbose=False)

    random = np.random.default_rng(seed)
    splits = zip(("train", "validation", "test"), experiment.draws, strict=True)
    train, validation, test = (experiment.draw(random, split, count) for split, count in splits)
    model = experiment.model()
    quiet = dict.fromkeys(["logger", "enable_checkpointing", "enable_model_summary", "enable_progress_bar"], False)
    trainer = lightning.Trainer(
        accelerator="cpu",
        deterministic=True,
        max_epochs=-1,
        max_steps=int(cap) if cap else experiment.steps,
        check_val_every_n_epoch=experiment.epochs_per_validation,
        **quiet,
    )
    data = relflow.SyntheticDataModule(model=model, train=train.__iter__, validate=validation.__iter__)
    trainer.fit(model, datamodule=data)

    error = error_beside_the_mean(model, experiment.target, train, test)
    print(json.dumps({"nrmse": error, "parameters": sum(weights.numel() for weights in model.parameters())}))
    if not cap and not error < LEARNED:
        sys.exit(f"relflow did not learn: its error is {error:.2f} of the mean's")


if __name__ == "__main__":
    main()
