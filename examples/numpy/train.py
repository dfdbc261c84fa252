import proof_runner
from sentiment import Model, draw

run = proof_runner.start()
model = Model.train(draw(run.seed_for("train"), 1000), run.steps(300), on_loss=run.loss)
model.save(run.directory)
