"""Examples, from the values and tables that real libraries give."""

import shutil
from typing import Any

import pytest
from project import REPOSITORY, Project


def rows(project: Project) -> Any:
    return project.json("examples X001")["examples"]


def test_values_of_any_library_become_plain(project: Project) -> None:
    project.proof("""
        import datetime, pathlib, numpy
        run.example(numpy.int64(1), score=numpy.bool_(True), p=numpy.float32(0.5), text="é\\n\\ud83d")
        run.example(id=2, score=1, p=float("nan"), tokens=numpy.arange(2), day=datetime.date(2020, 1, 2))
        run.examples({"id": i, "score": 0.5, "text": pathlib.Path("a")} for i in [3])
    """)
    assert project.record()["examples"]["means"]["score"] == pytest.approx(2.5 / 3)
    assert [{name: value for name, value in row.items() if value is not None} for row in rows(project)] == [
        {"id": 1, "score": True, "p": 0.5, "text": "é\n?"},
        {"id": 2, "score": 1, "tokens": [0, 1], "day": "2020-01-02"},
        {"id": 3, "score": 0.5, "text": "a"},
    ]


@pytest.mark.parametrize(
    ("library", "table"),
    [
        ("numpy", "columns"),
        ("pandas", "pandas.DataFrame(columns)"),
        ("pandas", "pandas.DataFrame(columns).convert_dtypes().set_index('id')"),
        ("polars", "polars.DataFrame(columns)"),
        ("pyarrow", "pyarrow.table(columns)"),
    ],
)
def test_a_table_goes_in_whole(project: Project, library: str, table: str) -> None:
    pytest.importorskip(library)
    project.proof(f"""
        import numpy, {library}
        columns = dict(id=["a", "b"], score=numpy.array([True, False]), note=["x", None])
        run.examples({table})
    """)
    project.record()
    assert rows(project) == [{"id": "a", "score": True, "note": "x"}, {"id": "b", "score": False, "note": None}]


def test_pandas_reads_the_kept_table_in_one_call(project: Project) -> None:
    pandas = pytest.importorskip("pandas")
    project.proof("run.example('a', score=1, p=float('inf')); run.example('b', score=0, p=0.25)")
    project.record()
    frame = pandas.read_json(project.root / project.json("examples X001")["table"], lines=True)
    assert (list(frame["id"]), frame["score"].mean(), frame["p"].mean()) == (["a", "b"], 0.5, 0.25)


@pytest.mark.parametrize(
    "body",
    [
        "run.example('a', score=0); os.kill(os.getpid(), 9)",
        "run.examples({'id': i, 'score': 0} if i == 0 else os._exit(1) for i in range(2))",
        "run.examples([{'id': 'odd', 'score': object()}, {'id': 'a', 'score': 0}])",
    ],
)
def test_a_miss_is_out_before_the_script_dies(project: Project, body: str) -> None:
    project.proof(body, before="import os")
    assert project.record(exits=1)["unfinished"]


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("run.example('a', score=1, model=object())", "the column `model` of the example 'a'"),
        ("run.examples({'score': [1]})", "need a column named `id`"),
        ("run.examples({'id': [1, 2], 'score': [1]})", "`score` has 1 values, and `id` has 2"),
        ("run.examples({'id': 'a', 'score': 1})", "for one example, use run.example"),
        ("run.examples([1])", "an example is a dict"),
    ],
)
def test_a_slip_is_named(project: Project, body: str, message: str) -> None:
    project.proof(body)
    assert message in project.record(exits=3)["error"]


def test_every_process_adds_its_own_examples(project: Project) -> None:
    project.proof("""
        import os
        rank = int(os.fork() == 0)
        os.environ["RANK"] = str(rank)
        for row in range(2000):
            run.example(f"{rank}-{row}", score=rank, text="x" * 100)
        os._exit(0) if rank else os.wait()
    """)
    examples = project.record()["examples"]
    assert (examples["rows"], examples["means"]) == (4000, {"score": 0.5})


def test_on_its_own_a_script_prints_the_means(project: Project) -> None:
    project.proof("run.example('a', score=True, text='x'); run.examples([{'id': 7, 'score': False}])")
    assert project.shell("python3 proof.py").stdout == "score = 0.5, the mean of 2\n"


def test_the_pretrained_model_fails_where_its_readme_says(project: Project) -> None:
    pytest.importorskip("transformers")
    shutil.copytree(REPOSITORY / "examples/huggingface", project.root, dirs_exist_ok=True)
    (record,) = project.json("run negation")
    missed = [{"template": "expected"}, {"template": "would-not-say"}]
    assert [check["slice"] for check in record["checks"] if not check["met"]] == missed
    assert project.json("examples negation --failing --where template=expected")["selected"] == 40
