"""Golden traces of five PyTorch models. `ci/same-bits` shows that other processors give these too."""

from __future__ import annotations

import platform
from importlib import metadata
from importlib.util import find_spec

import pytest
from processors import MODELS, traces
from project import Project

pytestmark = [
    pytest.mark.skipif(not (find_spec("torch") and find_spec("transformers")), reason="a library is not installed"),
    pytest.mark.skipif((platform.system(), platform.machine()) != ("Linux", "x86_64"), reason="not x86-64 Linux"),
]

# Each model's digest after its last step. PyPI's build of PyTorch 2.13.0 has MKL, and conda-forge's
# `cpu_generic` has none. If these move while PyTorch stays, the version of the arithmetic must rise.
GOLDEN = {
    "conda-forge": ["44659dc9bb9fbaee", "82d10f022360f28c", "96eee56a14489458", "4beeaaae8a973c27", "cf6284c5bea79155"],
    "PyPI": ["a2b7cbaa271ebbbc", "4c45ed3e97ebaa81", "03181ce1d658be98", "f4d6c8c9ecf72c39", "0389cd476fa03bc0"],
}


def test_five_models_train_to_known_weights(project: Project) -> None:
    torch = metadata.distribution("torch")
    assert torch.version == "2.13.0", "another PyTorch needs new digests, which ci/same-bits prints"
    source = "conda-forge" if "conda" in (torch.read_text("INSTALLER") or "") else "PyPI"
    found = traces(project, same_bits=True)
    assert {model: found[model][-1] for model in MODELS} == dict(zip(MODELS, GOLDEN[source], strict=True))
