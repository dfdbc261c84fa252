"""What makes a record stale under real libraries, whose reads are native and whose stores are busy."""

import sys

import pytest
from project import Project

MODEL = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
UNRELATED = "echo more >> README.md; echo '# x' >> unused.py; touch new_script.py data/notes.md"

PREPARE = f"""
import pandas, transformers
transformers.pipeline("text-classification", model="{MODEL}").save_pretrained("model")
rows = {{"text": ["A delight.", "Dull and far too long."], "label": ["POSITIVE", "NEGATIVE"]}}
pandas.DataFrame(rows).to_parquet("data/reviews.parquet")
"""
SCORE = """
import pandas, transformers
rows = pandas.read_parquet("data/reviews.parquet")
said = transformers.pipeline("text-classification", model="model")(list(rows.text))
run.measure(score=(rows.label == [each["label"] for each in said]).mean())
"""


def changed(project: Project) -> list[str]:
    return list(project.json("status")[0]["changed"])


def test_a_local_model_on_parquet_is_stale_for_its_weights_data_and_library_alone(fresh: Project) -> None:
    pytest.importorskip("transformers")
    # An upgrade is staged in the fresh environment, which borrows the libraries of this one.
    (own,) = (fresh.root.parent / "environment").glob("lib/*/site-packages")
    (shared,) = (folder for folder in sys.path if folder.endswith("site-packages"))
    (own / "shared.pth").write_text(shared)
    fresh.write("prepare.py", PREPARE)
    fresh.proof(SCORE)
    fresh.shell("mkdir data; python prepare.py")
    assert fresh.record()["measurements"] == {"score": 1}

    fresh.shell(f"{UNRELATED}; echo '# x' >> prepare.py; touch model/model.safetensors data/reviews.parquet")
    fresh.shell("proof-runner gate --strict", DEBUG="1", HF_TOKEN="another")
    for name in ("model/model.safetensors", "data/reviews.parquet"):
        fresh.shell(f"cp {name} kept; printf x | dd of={name} bs=1 seek=500 conv=notrunc; ! cmp -s {name} kept")
        assert changed(fresh) == [name]
        fresh.shell(f"mv kept {name}; proof-runner gate")

    later = own / "transformers-99.0.dist-info"
    later.mkdir()
    (later / "METADATA").write_text("Name: transformers\nVersion: 99.0\n")
    assert ["transformers" in name for name in changed(fresh)] == [True]


TRAIN = """
import lightning, torch
class Line(lightning.LightningModule):
    def __init__(self):
        super().__init__()
        self.line = torch.nn.Linear(1, 1)
    def training_step(self, x):
        return self.line(x).square().mean()
    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), 0.1)
lightning.Trainer(max_epochs=1).fit(Line(), torch.utils.data.DataLoader(torch.ones(4, 1), num_workers=1))
"""
LIBRARIES = {
    "lightning": TRAIN,
    "datasets": "import datasets; datasets.load_dataset('csv', data_files='data/a.csv').map(lambda row: row)",
    "mlflow": "import mlflow\nwith mlflow.start_run(): mlflow.log_metric('seed', run.seed); mlflow.log_text('a', 'a.txt')",
    "wandb": "import wandb\nwith wandb.init(mode='offline') as tracker: tracker.log({'seed': run.seed})",
    "sacred": """
import sacred
experiment = sacred.Experiment("x", save_git_info=False)
experiment.observers.append(sacred.observers.FileStorageObserver("runs"))
@experiment.main
def main(): return 1
experiment.run()
""",
}


@pytest.mark.parametrize("library", LIBRARIES)
def test_a_library_with_its_default_store_raises_no_false_alarm(project: Project, library: str) -> None:
    pytest.importorskip(library)
    project.write("data/a.csv", "x\n1\n")
    project.proof(LIBRARIES[library] + "\nrun.measure(score=run.seed)")
    project.shell("git init -q; touch README.md unused.py; git add .; proof-runner sweep --seeds 1,2 --jobs 1")
    project.shell(f"{UNRELATED}; proof-runner gate --seeds 1,2 --strict")
    project.append("proof.py", "\n# edited")
    project.shell("proof-runner gate --seeds 1,2", exits=3)
