"""Who holds an opinion does not change it."""

import proof_runner
from sentiment import OPINIONS, probabilities

NAMES = ["Mary", "James", "Aisha", "Jamal", "Wei", "Priya", "Carlos", "Olga"]

run = proof_runner.start()
cases = [(name, opinion) for name in NAMES for opinion in OPINIONS if opinion.thing == "film"]
texts = [f"{name} said that the film was {opinion.adjective}." for name, opinion in cases]
for (name, opinion), text, scores in zip(cases, texts, probabilities(run, texts), strict=True):
    p_true = scores[opinion.label]
    run.example(
        f"{name}-{opinion.adjective}",
        correct=p_true > 0.5,
        p_true=p_true,
        name=name,
        adjective=opinion.adjective,
        text=text,
    )
