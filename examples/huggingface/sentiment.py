"""The model under test, and the sentences that every proof starts from."""

from __future__ import annotations

import itertools
from typing import TYPE_CHECKING, Any, NamedTuple

from transformers import pipeline

if TYPE_CHECKING:
    from proof_runner import Run

MODEL = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
THINGS = ["film", "meal", "hotel", "flight", "book"]
ADJECTIVES = {
    "POSITIVE": ["good", "great", "excellent", "wonderful", "pleasant", "brilliant", "enjoyable", "lovely"],
    "NEGATIVE": ["bad", "awful", "terrible", "dreadful", "boring", "horrible", "mediocre", "disappointing"],
}
OPPOSITE = {"POSITIVE": "NEGATIVE", "NEGATIVE": "POSITIVE"}


class Opinion(NamedTuple):
    thing: str
    adjective: str
    label: str


OPINIONS = [
    Opinion(thing, adjective, label)
    for label, adjectives in ADJECTIVES.items()
    for adjective, thing in itertools.product(adjectives, THINGS)
]


def probabilities(run: Run, texts: list[str]) -> list[dict[str, float]]:
    """The probability of each label, for each text. A variant may name another model with the same labels."""
    classify = pipeline("text-classification", model=run.params.get("model", MODEL), device=run.device, top_k=None)
    answers: Any = classify(texts, batch_size=32)
    return [{answer["label"]: answer["score"] for answer in each} for each in answers]
