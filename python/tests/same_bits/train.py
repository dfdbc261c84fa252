"""Trains five small models, and traces each as a stage. With `--operations`, it also traces the operations.

They share one process, because an emulated processor takes minutes to import their libraries.
"""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import Any

import operations
import torch
from torch import nn
from torch.nn.functional import cross_entropy

import proof_runner

PRETRAINED = "cross-encoder/ms-marco-MiniLM-L6-v2"
# A model, and the function that gives its next loss.
Task = tuple[Any, Callable[[], Any]]


def classifier(model: Any, *shape: int) -> Task:
    return model, lambda: cross_entropy(model(torch.randn(shape)), torch.randint(10, shape[:1]))


def mlp() -> Task:
    """Its first product has more than one chunk, and is large enough to be shared between threads."""
    model = nn.Sequential(nn.Linear(300, 75), nn.GELU(), nn.Linear(75, 37), nn.Tanh(), nn.Linear(37, 10))
    return classifier(model, 61, 300)


def cnn() -> Task:
    first = [nn.Conv2d(3, 8, 3, padding=1), nn.BatchNorm2d(8), nn.ReLU(), nn.MaxPool2d(2)]
    second = [nn.Conv2d(8, 12, 3), nn.BatchNorm2d(12), nn.SiLU()]
    return classifier(nn.Sequential(*first, *second, nn.Flatten(), nn.Linear(192, 10)), 16, 3, 12, 12)


def transformer() -> Task:
    layer = nn.TransformerEncoderLayer(40, 2, 72, dropout=0.1, activation="gelu", batch_first=True)
    return classifier(nn.Sequential(nn.TransformerEncoder(layer, 2), nn.Flatten(), nn.Linear(760, 10)), 4, 19, 40)


def lstm() -> Task:
    model = nn.LSTM(20, 35, num_layers=2, batch_first=True)
    return model, lambda: cross_entropy(model(torch.randn(6, 9, 20))[0][:, -1], torch.randint(10, (6,)))


def fine_tune() -> Task:
    """Only the top layer and the head are trained, which keeps an emulated run short."""
    from transformers import AutoTokenizer, BertForSequenceClassification

    model = BertForSequenceClassification.from_pretrained(PRETRAINED).train().requires_grad_(False)
    tuned = nn.ModuleList([model.bert.encoder.layer[-1], model.bert.pooler, model.classifier]).requires_grad_()
    tokenise = AutoTokenizer.from_pretrained(PRETRAINED)
    pairs = tokenise(["tea", "tea"], ["a hot drink", "snow"], padding=True, return_tensors="pt")
    return tuned, lambda: model(**pairs, labels=torch.tensor([1.0, 0.0])).loss


def main() -> None:
    run = proof_runner.start()
    for task, steps in [(mlp, 3), (cnn, 3), (transformer, 3), (lstm, 3), (fine_tune, 2)]:
        torch.manual_seed(0)
        model, next_loss = task()
        optimiser = torch.optim.AdamW(model.parameters(), lr=1e-3)
        for step in range(1, steps + 1):
            optimiser.zero_grad()
            next_loss().backward()
            optimiser.step()
            run.trace(model, stage=task.__name__, step=step)
    if "--operations" in sys.argv:
        for family in operations.FAMILIES:
            torch.manual_seed(0)
            run.trace(family(), stage=family.__name__, step=1)
    run.measure(finished=1)


if __name__ == "__main__":
    main()
