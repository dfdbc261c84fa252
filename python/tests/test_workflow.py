"""The workflow of `init --ci github` is green on the first push, however the project is laid out."""

import shutil
import sys
import zipfile
from pathlib import Path

import pytest
from github import GitHub
from project import Project

INIT = "proof-runner init --ci github --runner $WHEEL"
SCRIPT = "experiments/x001_finds_the_signal.py"
PROJECT = '[project]\nname = "lab"\nversion = "1"\nrequires-python = ">=3.11"\ndependencies = ["six"]\n'
SETUPTOOLS = '[build-system]\nrequires = ["setuptools"]\nbuild-backend = "setuptools.build_meta"\n'
POETRY = '[tool.poetry]\nname = "lab"\nversion = "1"\n[tool.poetry.dependencies]\npython = "^3.11"\nsix = "*"\n'

# The files, a command that completes them, and what the proof then imports.
LAYOUTS = {
    "only a linter's settings": ({"pyproject.toml": "[tool.ruff]\n"}, "", "json"),
    "no package": ({"pyproject.toml": PROJECT, "main.py": ""}, "", "six"),
    "a flat package": ({"pyproject.toml": PROJECT + SETUPTOOLS, "lab/__init__.py": ""}, "", "six, lab"),
    "a locked flat package": ({"pyproject.toml": PROJECT + SETUPTOOLS, "lab/__init__.py": ""}, "uv lock", "six, lab"),
    "requirements and a package in src": (
        {"requirements.txt": "six\n", "pyproject.toml": PROJECT + SETUPTOOLS, "src/lab/__init__.py": ""},
        "",
        "six, lab",
    ),
    "setup.py": (
        {
            "setup.py": "import setuptools\nsetuptools.setup(name='lab', packages=['lab'], install_requires=['six'])",
            "lab/__init__.py": "",
        },
        "",
        "six, lab",
    ),
    "poetry with no package": ({"pyproject.toml": POETRY}, "uvx poetry lock", "six"),
    "poetry with a package": ({"pyproject.toml": POETRY, "src/lab/__init__.py": ""}, "uvx poetry lock", "six, lab"),
    "pylock": ({"in.txt": "six\n"}, "uv pip compile --quiet in.txt --output-file pylock.toml", "six"),
    "conda": ({"environment.yml": "channels: [conda-forge]\ndependencies: [python=3.11, six]\n"}, "", "six"),
}


@pytest.fixture
def github(project: Project, tmp_path: Path) -> GitHub:
    project.environment |= {"UV_PYTHON": f"{tmp_path}/python/bin/python3", "POETRY_VIRTUALENVS_PATH": str(tmp_path)}
    return GitHub(project, tmp_path)


def assert_green(github: GitHub, imports: str, folder: str = ".") -> None:
    project = github.repository
    project.shell(f"cd {folder} && {INIT}")
    project.append(f"{folder}/{SCRIPT}", f"import {imports}\n")
    github.push()
    assert github.run() == 0, github.log
    assert "6 of 6" in github.summary
    if shutil.which("actionlint"):
        project.shell("actionlint")


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_layout_is_green(project: Project, github: GitHub, layout: str) -> None:
    if layout == "conda" and not shutil.which("micromamba"):
        pytest.skip("micromamba is not installed")
    files, command, imports = LAYOUTS[layout]
    for name, text in files.items():
        project.write(name, text)
    project.shell(command)
    assert_green(github, imports)


def test_a_member_of_a_uv_workspace_is_green(project: Project, github: GitHub) -> None:
    project.write("pyproject.toml", '[project]\nname = "all"\nversion = "1"\n[tool.uv.workspace]\nmembers = ["lab"]\n')
    project.write("lab/pyproject.toml", PROJECT)
    project.shell("uv lock")
    assert_green(github, "six", folder="lab")


def test_requirements_that_need_both_of_two_indexes_are_green(project: Project, github: GitHub, tmp_path: Path) -> None:
    """The extra index has an old `six` beside the package that it is there for, as PyTorch's has."""
    for name, version in (("lab_wheels", "1+cpu"), ("six", "0.1")):
        folder = tmp_path / "index" / name.replace("_", "-")
        folder.mkdir(parents=True)
        file = f"{name}-{version}-py3-none-any.whl"
        (folder / "index.html").write_text(f'<!DOCTYPE html><a href="{file}">{file}</a>')
        with zipfile.ZipFile(folder / file, "w") as wheel:
            info = f"{name}-{version}.dist-info"
            wheel.writestr(f"{name}.py", "")
            wheel.writestr(f"{info}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n")
            wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
            wheel.writestr(f"{info}/RECORD", "")
    project.write("requirements.txt", f"--extra-index-url file://{tmp_path}/index\nlab-wheels==1+cpu\nsix>=1.16\n")
    assert_green(github, "six, lab_wheels")


@pytest.mark.skipif(not shutil.which("git-lfs"), reason="git-lfs is not installed")
def test_data_in_lfs_and_code_in_a_submodule_are_green(project: Project, github: GitHub, tmp_path: Path) -> None:
    project.shell(f"git init --quiet {tmp_path}/shared && cd {tmp_path}/shared && touch tools.py")
    project.shell(f"cd {tmp_path}/shared && git add . && git commit --quiet --message tools")
    project.shell(f"git submodule add --quiet file://{tmp_path}/shared experiments/shared")
    project.shell("git lfs install --local && git lfs track '*.json' && echo '[1]' > data.json")
    assert_green(github, "json, shared.tools; json.load(open('data.json'))")


def test_a_dead_shard_or_a_committed_miss_is_not_green(project: Project, github: GitHub, tmp_path: Path) -> None:
    project.shell(INIT)
    github.push()
    assert [github.job("shard", shard=f"{shard}/4") for shard in (2, 3, 4)] == [0, 0, 0]
    assert github.job("gate") == 3
    assert (github.job("shard", shard="1/4"), github.job("gate")) == (0, 0)

    # The same code, on a machine where it misses.
    project.shell(f"uv venv --python {sys.executable} ../odd && uv pip install --python ../odd $WHEEL")
    (site,) = tmp_path.glob("odd/lib/*/site-packages")
    (site / "quirk.pth").write_text("import random; random.Random.shuffle = lambda *_: None")
    project.shell(f"PATH={tmp_path}/odd/bin:$PATH proof-runner run X001", exits=1)
    github.push()
    assert github.run() == 1


@pytest.mark.parametrize("has_store", [False, True])
def test_a_pull_request_is_told_what_got_worse(
    project: Project, github: GitHub, tmp_path: Path, has_store: bool
) -> None:
    project.write("README.md")
    before_proofs = github.push()
    project.proof("run.measure(score=0.9 + run.seed / 1000)")
    project.append("registry.toml", "[matrix.core]\ncount = 5\n")
    if has_store:
        (tmp_path / "store").mkdir()
        project.shell(f"sed -i '1i store = \"file://{tmp_path}/store\"' registry.toml")
    else:
        project.shell("proof-runner sweep --matrix core")
    project.shell(INIT)
    base = github.push()
    assert github.run(shards=2, base=before_proofs) == 0, github.log
    assert "Not everything could be compared" in github.summary

    project.shell("sed -i s/0.9/0.7/ proof.py")
    github.push()
    assert github.run(shards=2, base=base) == 0, github.log
    assert "::warning::A measurement has got worse" in github.log.rpartition("esac")[2]
    assert "worse" in github.summary and "5 of 5" in github.summary


@pytest.mark.skipif(not shutil.which("actionlint"), reason="actionlint is not installed")
@pytest.mark.parametrize("store", ["s3://bucket/a", "gs://bucket/a", "az://container/a"])
def test_a_cloud_store_names_its_secrets(project: Project, github: GitHub, store: str) -> None:
    project.proof("")
    project.write("pixi.lock")
    project.shell(f"sed -i '1i store = \"{store}\"' registry.toml")
    assert "repository secrets" in project.shell(INIT).stderr
    project.shell("actionlint")
