"""The model and its data: logistic regression on words and pairs of words. It knows nothing of proofs."""

from __future__ import annotations

import csv
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

BUCKETS = 1024
SUBJECTS = ["the film", "the plot", "the cast", "the ending", "the music"]

# A sentence, and whether it is positive.
Review = tuple[str, bool]
Array = NDArray[np.float32]


def draw(seed: int, count: int, negated: float = 0.25) -> list[Review]:
    """Such as "the plot was not dull". `negated` is the share that have a "not"."""
    with Path(__file__).with_name("adjectives.csv").open(newline="") as file:
        words = [(row["adjective"], row["sentiment"] == "positive") for row in csv.DictReader(file)]
    rng = np.random.default_rng(seed)
    reviews = []
    for _ in range(count):
        (adjective, positive), has_not = words[rng.integers(len(words))], rng.random() < negated
        reviews.append((f"{rng.choice(SUBJECTS)} was {'not ' * has_not}{adjective}", positive != has_not))
    return reviews


def features(reviews: list[Review]) -> Array:
    counts = np.zeros((len(reviews), BUCKETS), np.float32)
    for row, (sentence, _) in zip(counts, reviews, strict=True):
        words = sentence.lower().split()
        for term in [*words, *map(" ".join, pairwise(words))]:
            row[zlib.crc32(term.encode()) % BUCKETS] += 1
    return counts


@dataclass
class Model:
    weights: Array

    @classmethod
    def train(cls, reviews: list[Review], steps: int, on_loss: Callable[[float], None]) -> Model:
        inputs, labels = features(reviews), np.array([label for _, label in reviews], np.float32)
        weights = np.zeros(BUCKETS, np.float32)
        for _ in range(steps):
            logits = inputs @ weights
            on_loss(np.mean(np.logaddexp(0, logits) - labels * logits))
            weights -= inputs.T @ (1 / (1 + np.exp(-logits)) - labels) / len(labels)
        return cls(weights)

    @classmethod
    def load(cls, folder: Path) -> Model:
        return cls(np.load(folder / "weights.npy"))

    def save(self, folder: Path) -> None:
        np.save(folder / "weights.npy", self.weights)

    def accuracy(self, reviews: list[Review], edit: Callable[[str], str] = str) -> np.float32:
        """On the reviews as `edit` rewrites them, against the labels as they were."""
        answers = features([(edit(sentence), label) for sentence, label in reviews]) @ self.weights > 0
        return np.float32(np.mean(answers == [label for _, label in reviews]))
