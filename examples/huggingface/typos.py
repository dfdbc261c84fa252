"""Two swapped letters do not change an opinion. The seed chooses which two."""

import random

import proof_runner
from sentiment import OPINIONS, probabilities

run = proof_runner.start()
rng = random.Random(run.seed_for("typos"))


def mistype(word: str) -> str:
    at = rng.choice([at for at in range(len(word) - 1) if word[at] != word[at + 1]])
    return word[:at] + word[at + 1] + word[at] + word[at + 2 :]


cases = [(place, opinion) for place in ("thing", "adjective") for opinion in OPINIONS]
words = [opinion._asdict() | {place: mistype(getattr(opinion, place))} for place, opinion in cases]
texts = ["The {thing} was {adjective}.".format(**each) for each in words]
for (place, opinion), text, scores in zip(cases, texts, probabilities(run, texts), strict=True):
    p_true = scores[opinion.label]
    run.example(
        f"{place}-{opinion.adjective}-{opinion.thing}",
        correct=p_true > 0.5,
        p_true=p_true,
        typo_in=place,
        adjective=opinion.adjective,
        text=text,
    )
