"""Seeds by name, and the global generators."""

from __future__ import annotations

import hashlib
import os
import random
from typing import Any

from ._imports import when_imported


def derive(seed: int, name: str) -> int:
    """Stored records depend on this, and no fingerprint covers it, so it may never change."""
    return int.from_bytes(hashlib.sha256(f"{seed}/{name}".encode()).digest()[:4], "little")


def seed_everything(seed: int) -> None:
    def seed_torch(torch: Any) -> None:
        torch.manual_seed(derive(seed, "global/torch"))
        torch.use_deterministic_algorithms(True)
        torch.backends.cudnn.benchmark = False
        torch.backends.cudnn.deterministic = True

    # Without it, cuBLAS chooses kernels whose sums have no fixed order.
    os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
    random.seed(derive(seed, "global/python"))
    when_imported("numpy.random", lambda generator: generator.seed(derive(seed, "global/numpy")))
    when_imported("torch", seed_torch)
