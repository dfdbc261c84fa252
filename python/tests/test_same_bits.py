"""`same_bits` with the real library, NumPy and PyTorch. Which bits come out is held by the library's own tests."""

import platform
import sys
from importlib.util import find_spec

import pytest
from project import REGISTRY, Project

pytestmark = pytest.mark.skipif((sys.platform, platform.machine()) != ("linux", "x86_64"), reason="it is refused here")

MEASURE = "\nimport os; open(os.environ['PROOF_OUTPUT'], 'w').write('{\"score\": 1}')\n"


def script(project: Project, text: str, command: str = '["python3", "proof.py"]') -> None:
    """It never imports the package."""
    project.write("registry.toml", REGISTRY.format(command=command) + "same_bits = true\n")
    project.write("proof.py", text)
    project.append("proof.py", MEASURE)


def test_it_reaches_a_child_behind_a_shell_and_lets_a_library_do_without_an_engine(project: Project) -> None:
    project.write("jax.py", "raise SystemExit('it was run')")
    project.write("child.py", "import numpy\ntry: import jax\nexcept ImportError: pass")
    child = "import subprocess, sys; subprocess.run([sys.executable, '-Werror', 'child.py'], check=True)"
    script(project, child, '["sh", "-c", "python3 proof.py"]')
    environment = project.record(OPENBLAS_CORETYPE="SkylakeX", NPY_ENABLE_CPU_FEATURES="X86_V4")["environment"]
    assert environment["same_bits"] == 1 and "numpy build" in environment["versions"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("import jax", "does not cover jax"),
        ("import os; os.environ['OPENBLAS_CORETYPE'] = 'Prescott'; import numpy", "changed OPENBLAS_CORETYPE"),
        ("import os; os.system('LD_PRELOAD= python3 -c pass')", "the library of arithmetic was not loaded"),
        ("import subprocess, sys; subprocess.run([sys.executable, '-c', ''], env={})", "without the run's variables"),
        ("import os, sys; os.system(f'env -i {sys.executable} -c \"import numpy\"')", "numpy was imported by a Python"),
    ],
)
def test_a_script_that_leaves_the_promise_cannot_pass(project: Project, text: str, cause: str) -> None:
    project.write("jax.py")
    script(project, text)
    assert cause in project.record(exits=3)["error"]


def test_a_python_without_the_wheel_is_refused(project: Project) -> None:
    project.shell(f"{sys.executable} -m venv --without-pip ../bare")
    script(project, "", '["../bare/bin/python", "proof.py"]')
    assert "lacks this release of the proof-runner wheel" in project.shell("proof-runner run X001", exits=3).stderr


@pytest.mark.skipif(find_spec("torch") is None, reason="PyTorch is not installed")
def test_pytorch_is_stopped_at_each_way_out_and_catching_that_makes_no_pass(project: Project) -> None:
    ways_out = """
        import torch
        assert not torch.backends.mkldnn.enabled and torch.get_num_threads() == 3
        with torch.backends.mkldnn.flags(enabled=False):
            torch.set_num_threads(1)
        for way in (
            lambda: setattr(torch.backends.mkldnn, "enabled", True),
            lambda: torch.backends.nnpack.set_flags(True),
            lambda: torch.set_num_threads(2),
            lambda: torch.ones(1).to_mkldnn(),
        ):
            try:
                way()
            except RuntimeError as error:
                assert "same_bits" in str(error)
            else:
                raise AssertionError("it was let through")
    """
    script(project, ways_out)
    record = project.record("--threads 3", exits=3)
    assert "switched oneDNN on" in record["error"] and record["measurements"] == {"score": 1}
    assert "same_bits" not in record["environment"]
