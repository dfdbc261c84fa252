"""A parameter that nothing reads is an error, and links are kept."""

import pytest
from project import START, Project

READS = [
    "run.params['lr']",
    "run.params.get('lr', 1)",
    "run.params.copy().pop('lr')",
    "({'lr': 1} | run.params)['lr']",
    "(run.params | {'other': 1}).setdefault('lr')",
    "(lambda lr: lr)(**run.params)",
    "dict(run.params)['lr']",
    "{'lr': 1, **run.params}['lr']",
    "sum(run.params.values())",
    "0.75 * (run.params == {'lr': 0.75})",
    "(yaml := __import__('yaml')).safe_load(yaml.safe_dump(run.params) + yaml.dump(run.params))['lr']",
    "__import__('pickle').loads(__import__('pickle').dumps(run.params))['lr']",
    "__import__('json').loads(__import__('json').dumps(run.params))['lr']",
    "__import__('json').loads(__import__('os').environ['PROOF_' + 'PARAMS'])['lr']",
]


@pytest.mark.parametrize("read", READS)
def test_each_way_to_read_a_parameter_counts(project: Project, read: str) -> None:
    project.proof(f"run.measure(score={read})")
    assert project.record("--param lr=0.75")["measurements"] == {"score": 0.75}


@pytest.mark.parametrize("read", ["run.params.get('lr', 1)", "({'lr': 1} | run.params)['lr']"])
def test_a_misspelt_parameter_is_an_error_even_where_a_miss_is_wanted(project: Project, read: str) -> None:
    project.proof(f"print(run, run.params, len(run.params))\nrun.measure(score={read} * (run.seed == 7))")
    error = project.record("--param lrr=0.75", exits=3)["error"]
    assert "`lrr`, which was never read; did you mean `lr`?" in error
    project.record("--param lrr=0.75 --steps 2", exits=3)
    project.append("registry.toml", "must_miss = ['slow']\n[variant.slow]\nlrr = 0\n")
    project.shell("proof-runner sweep --variants slow --seeds 8", exits=3)


def test_a_python_that_never_starts_a_run_reads_none(project: Project) -> None:
    project.proof("")
    project.write("proof.py", "import os\nopen(os.environ['PROOF_OUTPUT'], 'w').write('{\"score\": 1}')\n")
    project.record()
    assert "never read" in project.record("--param lr=1", exits=3)["error"]


def test_a_fixture_a_child_or_a_wrapper_may_be_the_reader(project: Project) -> None:
    project.proof("run.measure(score=run.params.get('cut', 1))")
    project.write("train.py", START + "(run.directory / 'lr').write_text(str(run.params.get('lr')))\n")
    project.append("registry.toml", "needs = ['trained']\n[fixture.trained]\ncommand = ['python3', 'train.py']\n")
    for _built_or_cached in range(2):
        project.record("--param lr=1 --param cut=1")
        assert "`width`" in project.record("--param lr=1 --param width=1", exits=3)["error"]

    child = (
        "import multiprocessing\nmultiprocessing.get_context('fork').Process(target=lambda: run.params['lr']).start()"
    )
    project.proof(f"{child}\nrun.measure(score=1)")
    project.record("--param lr=1")
    project.proof("run.measure(score=1)", command="sh wrap.sh")
    project.write("wrap.sh", 'python3 proof.py "$PROOF_PARAMS"\n')
    project.record("--param lr=1")


@pytest.mark.parametrize("code", [0, 1])
def test_a_miss_stands_if_the_run_ends_before_it_reads_the_parameter(project: Project, code: int) -> None:
    project.proof(f"run.measure(score=0)\nraise SystemExit({code})")
    assert project.record("--param lr=1", exits=1)["outcome"] == "not_met"


def test_links_are_kept_from_a_crash_and_from_a_fixture(project: Project) -> None:
    project.proof("run.link('wandb', 'https://example.com/1')\nrun.link('wandb', None)")
    project.write("train.py", START + "run.link('mlflow', 'http://example.com:5000/#/runs/2')\n")
    project.append("registry.toml", "needs = ['trained']\n[fixture.trained]\ncommand = ['python3', 'train.py']\n")
    record = project.record(exits=3)
    assert record["links"] == {"wandb": "https://example.com/1", "trained/mlflow": "http://example.com:5000/#/runs/2"}
    assert "must be an http:// or https:// address, not None" in record["error"]
