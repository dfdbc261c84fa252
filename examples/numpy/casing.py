import proof_runner
from sentiment import Model, draw

run = proof_runner.start()
model, reviews = Model.load(run.needs["model"]), draw(run.seed_for("test"), 1000)
run.measure(accuracy=model.accuracy(reviews), change=model.accuracy(reviews, str.upper) - model.accuracy(reviews))
