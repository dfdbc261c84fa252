"""To deny an opinion reverses it."""

import proof_runner
from sentiment import OPINIONS, OPPOSITE, probabilities

TEMPLATES = {
    "not": "The {thing} was not {adjective}.",
    "would-not-say": "I would not say that the {thing} was {adjective}.",
    "expected": "I thought the {thing} would be {adjective}, but it was not.",
}

run = proof_runner.start()
cases = [(name, opinion) for name in TEMPLATES for opinion in OPINIONS]
texts = [TEMPLATES[name].format(**opinion._asdict()) for name, opinion in cases]
for (template, opinion), text, scores in zip(cases, texts, probabilities(run, texts), strict=True):
    truth = OPPOSITE[opinion.label]
    run.example(
        f"{template}-{opinion.adjective}-{opinion.thing}",
        correct=scores[truth] > 0.5,
        p_true=scores[truth],
        template=template,
        truth=truth,
        adjective=opinion.adjective,
        text=text,
    )
