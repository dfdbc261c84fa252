"""Which edits make a record stale."""

import os
import sys

import pytest
from project import Project

READ = "open('data/a.txt').read()"
POOL = f"""
import multiprocessing
def work(_):
    import helper
    return {READ}
if __name__ == "__main__":
    with multiprocessing.get_context("{{}}").Pool(1) as pool:
        pool.map(work, [0])
"""
MEASURE = "\nif __name__ == '__main__': run.measure(score=1)\n"

# What a script does, and an edit that it would notice.
SEEN = {
    "import": ("import helper", "echo '# x' >> helper.py"),
    "import of a package": ("import pkg.deep", "echo '# x' >> pkg/__init__.py"),
    "import by name": ("import importlib; importlib.import_module('pkg.deep')", "echo '# x' >> pkg/deep.py"),
    "optional import": ("try: import local\nexcept ImportError: pass", "touch local.py"),
    "import from elsewhere": ("sys.path.append(os.path.abspath('../lib')); import far", "echo '# x' >> ../lib/far.py"),
    "runpy": ("import runpy; runpy.run_path('helper.py')", "echo '# x' >> helper.py"),
    "open": (READ, "echo 2 > data/a.txt"),
    "removal": (READ, "rm data/a.txt"),
    "after chdir": ("os.chdir('data'); open('a.txt').read()", "echo 2 > data/a.txt"),
    "numpy": ("import numpy; numpy.loadtxt('data/a.txt')", "echo 2 > data/a.txt"),
    "copy": ("import shutil; shutil.copy('data/a.txt', run.directory)", "echo 2 > data/a.txt"),
    "link": (
        "os.symlink(os.path.abspath('data/a.txt'), at := run.directory / 'a'); at.read_text()",
        "echo 2 > data/a.txt",
    ),
    "linked folder": ("open(os.path.realpath('disk/far.py')).read()", "echo '# x' >> ../lib/far.py"),
    "optional file": ("try: open('local.cfg')\nexcept OSError: pass", "touch local.cfg"),
    "glob": ("import glob; glob.glob('data/*.txt')", "touch data/b.txt"),
    "rglob": ("import pathlib; list(pathlib.Path('data').rglob('*'))", "touch data/more/b.txt"),
    "sqlite": ("import sqlite3; sqlite3.connect('data/empty.db').close()", "echo 2 > data/empty.db"),
    "thread": (f"import threading as t; x = t.Thread(target=lambda: {READ}); x.start(); x.join()", "rm data/a.txt"),
    "forked worker": (POOL.format("fork"), "echo 2 > data/a.txt"),
    "spawned worker": (POOL.format("spawn"), "echo '# x' >> helper.py"),
    "child script": ("os.system('python3 pkg/deep.py')", "echo '# x' >> pkg/deep.py"),
    "child program": ("import subprocess; subprocess.run(['./tool'])", "echo '# x' >> tool"),
    "native read": (
        "import numpy; numpy.fromfile('data/a.txt'); os.system('cat data/empty.db')",
        "echo 2 > data/empty.db",
    ),
    "shadowing module": ("import textwrap", "touch textwrap.py"),
    "shadowing package": ("import helper", "mkdir helper; touch helper/__init__.py"),
    "optional submodule": ("try: import pkg.fast\nexcept ImportError: pass", "touch pkg/fast.py"),
    "plugins": ("import pkgutil; list(pkgutil.iter_modules(['data']))", "touch data/plugin.py"),
    "glob beside the script": ("import glob; [open(name).read() for name in glob.glob('*.csv')]", "touch b.csv"),
    "declared file": ("os.system(f'cat {run.input(\"data/a.txt\")}')", "echo 2 > data/a.txt"),
    "declared folder": ("run.input(os.path.abspath('../lib'))", "touch ../lib/new.txt"),
}


@pytest.fixture
def lab(project: Project) -> Project:
    for name in ("helper.py", "pkg/__init__.py", "pkg/deep.py", "../lib/far.py", "data/empty.db", "data/more/a.txt"):
        project.write(name)
    project.write("data/a.txt", "1\n")
    project.shell("ln -s ../lib disk; echo '#!/bin/sh' > tool; chmod +x tool; touch unused.py a.csv")
    return project


@pytest.mark.parametrize("way", SEEN)
def test_what_a_run_used_makes_it_stale_and_nothing_else_does(lab: Project, way: str) -> None:
    body, edit = SEEN[way]
    lab.proof(body + MEASURE, before="import os, sys")
    lab.record()
    lab.shell("echo '# x' >> unused.py; touch notes.md pkg/other.py new_script.py")
    assert lab.stale() == []
    lab.shell(edit)
    assert lab.stale() == ["X001"]


@pytest.mark.parametrize("edit", ["echo '# x' >> helper.py", "echo 2 > data/a.txt", "echo '# x' >> proof.py"])
def test_what_comes_before_the_package_is_seen_too(lab: Project, edit: str) -> None:
    lab.proof(MEASURE, before=f"import helper; {READ}")
    lab.record()
    lab.shell(edit)
    assert lab.stale() == ["X001"]


@pytest.mark.parametrize(("target", "new_test_counts"), [("tests/test_it.py", False), ("tests", True)])
def test_pytest_depends_on_the_folders_that_it_searches(lab: Project, target: str, new_test_counts: bool) -> None:
    lab.proof("run.measure(score=1)", f"python3 -m pytest {target}")
    lab.write("tests/test_it.py", "def test_it(): import proof")
    lab.record()
    lab.write("tests/test_other.py")
    assert bool(lab.stale()) == new_test_counts
    lab.write("tests/conftest.py")
    assert lab.stale() == ["X001"]


def test_what_a_run_made_is_no_input(lab: Project) -> None:
    body = """
        import os, pathlib, shutil, tempfile
        shutil.rmtree("out", ignore_errors=True)
        os.mkdir("out")
        pathlib.Path("out/draft").write_text(str(os.getpid()))
        os.replace("out/draft", "model.bin")
        open("model.bin").read(), os.listdir("out")
        print("done", file=open("log.txt", "a"))
        with tempfile.NamedTemporaryFile(dir=".") as file:
            open(file.name).read()
    """
    lab.proof(body + "    run.measure(score=1)")
    lab.record()
    lab.record("--seed 8")
    lab.shell("rm -r out model.bin log.txt")
    assert lab.stale() == []


@pytest.mark.parametrize(
    "change", [f"{READ}; open('data/a.txt', 'w').write('2')", "os.rename('data/a.txt', 'work'); open('work')"]
)
def test_a_run_that_changes_its_input_is_an_error(lab: Project, change: str) -> None:
    lab.proof(change + MEASURE, before="import os")
    assert "inputs changed while the command ran" in lab.record(exits=3)["error"]


@pytest.mark.parametrize("prefix", ["", "cache"])
def test_old_bytecode_does_not_run_in_place_of_an_edit(project: Project, prefix: str) -> None:
    project.environment["PYTHONPYCACHEPREFIX"] = prefix and str(project.root / prefix)
    project.proof("import settings; run.measure(score=settings.SCORE)")
    for score, exits in ((0.9, 0), (0.1, 1)):
        project.write("settings.py", f"SCORE = {score}")
        os.utime(project.root / "settings.py", (1e9, 1e9))
        assert project.record(exits=exits)["measurements"] == {"score": score}


def test_a_miss_of_a_killed_run_is_stale_only_when_its_inputs_change(lab: Project) -> None:
    lab.proof("import helper, os; run.measure(score=0); os.kill(os.getpid(), 9)")
    lab.shell("proof-runner run X001 || true")
    assert lab.json("status")[0]["standing"] == "not_met"
    lab.append("helper.py", "# x")
    assert lab.stale() == ["X001"]


def install_by_hand(project: Project, name: str, version: str, module: str, files: dict[str, str]) -> None:
    site = f"../environment/lib/python3.{sys.version_info.minor}/site-packages"
    project.shell(f"rm -rf {site}/{name}-*")
    project.write(f"{site}/{module}", "SCORE = 1\n")
    for file, text in {"METADATA": f"Name: {name}\nVersion: {version}\n", "RECORD": f"{module},,\n", **files}.items():
        project.write(f"{site}/{name}-{version}.dist-info/{file}", text)


def test_only_the_locked_versions_of_what_was_imported_count(fresh: Project) -> None:
    install_by_hand(fresh, "Py_Thing", "1.0", "space/thing.py", {})
    install_by_hand(fresh, "other", "1.0", "space/other.py", {})
    fresh.proof("from space import thing; run.measure(score=thing.SCORE)")
    fresh.append("registry.toml", 'lock = "requirements.txt"\n')
    fresh.write("requirements.txt", "py-thing==1.0\nother==1.0\n")
    assert fresh.record()["environment"]["versions"]["py-thing"] == "1.0"
    fresh.write("requirements.txt", "py-thing==1.0\nother==2.0\n")
    assert fresh.stale() == []
    fresh.write("requirements.txt", "py-thing==2.0\nother==2.0\n")
    assert fresh.stale() == ["X001"]
    assert "py-thing" in fresh.record(exits=3)["error"]


def test_an_installed_copy_of_the_project_stands_for_its_source(fresh: Project) -> None:
    origin = f'{{"dir_info": {{}}, "url": "{fresh.root.as_uri()}"}}'
    install_by_hand(fresh, "mine", "1.0", "mine/__init__.py", {"direct_url.json": origin})
    fresh.write("src/mine/__init__.py", "SCORE = 1\n")
    fresh.proof("run.measure(score=mine.SCORE)", before="import mine")
    fresh.record()
    fresh.write("src/mine/__init__.py", "SCORE = 0\n")
    assert fresh.stale() == ["X001"]
    assert "the installed mine differs from the project in mine/__init__.py" in fresh.record(exits=3)["error"]


LOOKUPS = """
import os, tempfile
os.environ.get("MODEL"), os.getenv("HF_TOKEN"), dict(os.environ), os.environ.copy(), tempfile.gettempdir()
try:
    import fastpath
except ImportError:
    pass
"""


@pytest.mark.parametrize("flags", ["", "-S"])
def test_a_variable_and_a_failed_import_count_even_where_the_package_starts_late(fresh: Project, flags: str) -> None:
    site = fresh.root.parent / f"environment/lib/python3.{sys.version_info.minor}/site-packages"
    fresh.environment |= {"PYTHONPATH": str(site), "COPIED": "1", "MODEL": "good"}
    fresh.proof("run.measure(score=1)", f"python3 {flags} proof.py", before=LOOKUPS)
    fresh.record()
    fresh.environment |= {"COPIED": "2", "HF_TOKEN": "another", "TEMP": "/"}
    fresh.write("new_script.py")
    install_by_hand(fresh, "unrelated", "1.0", "unrelated.py", {})
    assert fresh.stale() == []
    assert fresh.json("status", MODEL="bad")[0]["changed"] == ["env: MODEL"]
    install_by_hand(fresh, "fastpath", "1.0", "fastpath.py", {})
    assert fresh.json("status")[0]["changed"] == ["installed: fastpath"]


def test_the_environment_that_is_active_counts(fresh: Project) -> None:
    install_by_hand(fresh, "toy", "1.0", "toy.py", {})
    fresh.proof("import toy; run.measure(score=toy.SCORE)")
    fresh.record()
    fresh.shell("cp -a ../environment ../older")
    install_by_hand(fresh, "toy", "2.0", "toy.py", {})
    assert fresh.stale() == ["X001"]
    fresh.use_environment(fresh.root.parent / "older")
    fresh.shell("proof-runner gate --strict")


def test_code_from_another_worktree_is_an_error(project: Project) -> None:
    project.write("src/pkg/__init__.py", "SCORE = 1")
    project.proof("import pkg; run.measure(score=pkg.SCORE)")
    project.environment["PYTHONPATH"] = str(project.root / "src")
    project.shell("git init -q .; git add -A; git -c user.name=a -c user.email=a@example.invalid commit -qm a")
    project.record()
    project.shell("git worktree add -q ../other")
    assert "from another checkout" in project.json("--root ../other run X001", exits=3)[0]["error"]


UNWATCHED = ["import", "import from elsewhere", "open", "optional file", "glob", "sqlite", "spawned worker"]


@pytest.mark.parametrize("way", UNWATCHED)
def test_unwatched_the_package_reports_what_git_does_not_track(lab: Project, way: str) -> None:
    body, edit = SEEN[way]
    lab.proof(body + MEASURE, before="import os, sys")
    lab.append("registry.toml", "observe = false\n")
    lab.shell("git init -q .; git add proof.py")
    lab.record()
    lab.shell("echo '# x' >> unused.py; touch notes.md new_script.py")
    assert lab.stale() == []
    lab.shell(edit)
    assert lab.stale() == ["X001"]


def test_a_script_of_the_bare_protocol_is_watched_too(lab: Project) -> None:
    lab.proof("", "python3 -S proof.py")
    lab.write("proof.py", f"import helper, os; {READ}; open(os.environ['PROOF_OUTPUT'], 'w').write('{{\"score\": 1}}')")
    assert {"data/a.txt", "helper.py", "proof.py"} <= set(lab.record()["fingerprint"]["observed"])
    lab.write("new_script.py")
    assert lab.stale() == []
