"""What this process really ran on, and whether it is the one that reports."""

from __future__ import annotations

import json
import os
import sys

ACCELERATORS = ("cpu", "gpu", "cuda", "mps")
# With one of these loaded, an idle PyTorch does not show that the work was on the CPU.
OTHER_GPU_LIBRARIES = ("jax", "tensorflow", "cupy", "mlx", "onnxruntime", "xgboost", "lightgbm", "catboost", "numba")
# These give PyTorch devices of their own, whose use it does not report.
TORCH_EXTENSIONS = ("torch_xla", "torch_npu", "torch_directml", "habana_frameworks")
# The first that is set decides. Lightning's own launcher sets only the pair.
RANK_VARIABLES = (
    ("RANK",),
    ("LOCAL_RANK", "NODE_RANK"),
    ("OMPI_COMM_WORLD_RANK",),
    ("PMI_RANK",),
    ("SLURM_PROCID",),
    ("JSM_NAMESPACE_RANK",),
)


def detect() -> tuple[str, str | None] | None:
    """The accelerator and the device's name, or `None` if that cannot be told. It starts no device."""
    torch = sys.modules.get("torch")
    if torch is not None:
        for cards in filter(None, (torch.cuda, getattr(torch, "xpu", None))):
            for index in range(cards.device_count() if cards.is_initialized() else 0):
                # An older PyTorch keeps no count of the memory on Intel's cards.
                if not hasattr(cards, "memory_reserved"):
                    return None
                if cards.max_memory_allocated(index) or cards.memory_reserved(index):
                    return "gpu", cards.get_device_name(index)
        if sys.platform == "darwin" and torch.backends.mps.is_available():
            # Metal keeps no peak, so tensors that have been freed leave no trace.
            if torch.mps.current_allocated_memory():
                return "mps", None
            if os.environ.get("PROOF_ACCELERATOR") == "mps":
                return None
    return None if any(name in sys.modules for name in OTHER_GPU_LIBRARIES + TORCH_EXTENSIONS) else ("cpu", None)


def is_rank_zero() -> bool:
    """Asked at each write, since a process group may be joined after the run has started."""
    distributed = sys.modules.get("torch.distributed")
    if distributed is not None and distributed.is_available() and distributed.is_initialized():
        global _joined_as
        _joined_as = distributed.get_rank()
    if _joined_as is not None:
        return _joined_as == 0
    # A rank that the runner itself had, as one task of `srun`, says nothing of this process.
    inherited = json.loads(os.environ.get("PROOF_INHERITED_RANKS") or "{}")
    for names in RANK_VARIABLES:
        # A launcher sets both. On its own, `RANK` is a setting of the script's, such as a LoRA's.
        if names == ("RANK",) and not os.environ.get("WORLD_SIZE"):
            continue
        ranks = [os.environ[name] for name in names if os.environ.get(name) not in (None, "", inherited.get(name))]
        if ranks:
            return all(rank in ("0", "-1") for rank in ranks)
    return True


# Remembered, since a script may leave its process group before it measures.
_joined_as: int | None = None
