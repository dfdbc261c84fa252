import proof_runner
from sentiment import Model, draw

run = proof_runner.start()
model, reviews = Model.load(run.needs["model"]), draw(run.seed_for("test"), 1000, negated=1)
run.measure(accuracy=model.accuracy(reviews), without=model.accuracy(reviews, lambda text: text.replace("not ", "")))
