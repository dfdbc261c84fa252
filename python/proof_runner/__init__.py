"""Write a proof in Python. It only measures: the checks are in registry.toml.

run = proof_runner.start()
rng = numpy.random.default_rng(run.seed_for("train"))
for step in range(run.steps(400)):
    run.loss(train_step(rng))
run.measure(accuracy=accuracy, control={"auc": auc})
"""

from ._run import Run, start

__all__ = ["Run", "start"]
