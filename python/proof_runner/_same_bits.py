"""Keeps the promise of `same_bits` in one Python. It starts with the interpreter, whatever the script imports.

The runner has set the variables and preloaded the library. This switches off what no variable does, checks PyTorch
and NumPy as they are imported, and stops a script where it would leave the promise. The runner reads its account.
"""

from __future__ import annotations

import atexit
import ctypes
import functools
import hashlib
import json
import os
import sys
import warnings
from collections.abc import Callable
from typing import Any, NoReturn

from ._imports import before_imported, when_imported

# Each brings arithmetic of its own, which it may choose or compile for the processor at hand.
ENGINES = (
    *("catboost", "ctranslate2", "cupy", "faiss", "intel_extension_for_pytorch", "jax", "lightgbm", "llama_cpp"),
    *("mlx", "mxnet", "numba", "onnxruntime", "openvino", "paddle", "sklearnex", "tensorflow", "torch_xla", "tvm"),
    *("xgboost", "zentorch"),
)
WITHOUT = "or run this proof without `same_bits`"
# Of the matrices in a check. PyTorch multiplies much smaller ones itself.
SIDE = 64

_SETTINGS = json.loads(os.environ["PROOF_SAME_BITS"])
_ACCOUNT = os.environ["PROOF_SAME_BITS_ACCOUNT"]
_THREADS = int(os.environ.get("PROOF_THREADS", "1"))
_PROCESS = ctypes.CDLL(None)


def start() -> None:
    try:
        if not _is_preloaded():
            _refuse("the library of arithmetic was not loaded; leave it at the start of LD_PRELOAD")
        _check_variables()
    except RuntimeError as error:
        # Python would print an exception from a .pth file, and then run the script.
        print(error, file=sys.stderr, flush=True)
        os._exit(1)
    _tell(loaded=_PROCESS.proof_blas_version())
    for engine in ENGINES:
        before_imported(engine, _keep_out)
    before_imported("numpy", _expect_unknown_features)
    when_imported("numpy", _check_numpy)
    when_imported("torch._C", _hold_switches)
    when_imported("torch", _check_torch)
    when_imported("torch._inductor.compile_fx", _forbid_compiling)
    sys.addaudithook(_check_child)


def _is_preloaded() -> bool:
    """The loader only warns when a preload fails. One that comes after the C library's maths does not replace it."""
    if not hasattr(_PROCESS, "proof_blas_version"):
        return False
    used, stock = (ctypes.cast(each.tanhf, ctypes.c_void_p).value for each in (_PROCESS, ctypes.CDLL("libm.so.6")))
    return used != stock


def _tell(**line: object) -> None:
    try:
        with open(_ACCOUNT, "ab", buffering=0) as file:
            file.write(json.dumps(line).encode() + b"\n")
    except FileNotFoundError:
        pass  # This process has outlived its run.


def _refuse(cause: str) -> NoReturn:
    """The runner is told first, since the script may catch the exception."""
    _tell(broken=cause)
    raise RuntimeError(f"`same_bits` cannot hold: {cause}")


def _check_variables() -> None:
    now = dict(os.environ)
    for name, value in _SETTINGS["variables"].items():
        if now.get(name) != value:
            _refuse(f"the command changed {name}, on which the bits depend; leave it to the runner")


def _check_child(event: str, arguments: tuple[Any, ...]) -> None:
    """A Python without the runner's variables never starts this module, and so could not say so itself."""
    if event in ("subprocess.Popen", "os.exec", "os.posix_spawn") and arguments[-1] is not None:
        program, names = arguments[0], set(map(os.fsdecode, arguments[-1]))
        is_python = not isinstance(program, int) and os.path.basename(os.fsdecode(program)).startswith("python")
        if is_python and not names >= {"PROOF_SAME_BITS", "PROOF_INPUTS"}:
            _refuse("the script started a Python without the run's variables; give it env={**os.environ, ...}")


def _keep_out(engine: Any) -> None:
    """A library that can do without the engine catches this, and then the promise holds."""
    raise ImportError(
        f"`same_bits` does not cover {engine.__name__}, which has arithmetic of its own; do without it "
        f"(uninstall it, if a library imports it unasked), {WITHOUT}",
        name=engine.__name__,
    )


def _is_taken(counter: str, work: Callable[[], object]) -> bool:
    calls = getattr(_PROCESS, f"proof_blas_{counter}")
    calls.restype = ctypes.c_uint64
    before = calls()
    work()
    return bool(calls() > before)


def _pass(distribution: str, around: dict[str, bool], build: str) -> None:
    """`around` says of each kind of work whether it goes around us. Builds of one version can differ in bits."""
    _check_variables()
    if any(around.values()):
        kinds = " and ".join(kind for kind, goes in around.items() if goes)
        _refuse(f"this build of {distribution} chooses its own {kinds}; install the one from PyPI, {WITHOUT}")
    _tell(checked=[distribution, hashlib.sha256(build.encode()).hexdigest()[:8]])


def _expect_unknown_features(_numpy: Any) -> None:
    # The runner names the features of every version of NumPy, and pytest can make a warning an error.
    warnings.filterwarnings("ignore", r"(?s).*NPY_DISABLE_CPU_FEATURES", ImportWarning)


def _check_numpy(numpy: Any) -> None:
    def multiplies(dtype: str) -> bool:
        return _is_taken("products", lambda: numpy.ones((SIDE, SIDE), dtype) @ numpy.ones((SIDE, SIDE), dtype))

    core = sys.modules.get("numpy._core._multiarray_umath") or sys.modules["numpy.core._multiarray_umath"]
    targets = [name for name in (*core.__cpu_baseline__, *core.__cpu_dispatch__) if core.__cpu_features__.get(name)]
    around = {
        "matrix products": not (multiplies("float32") and multiplies("float64")),
        "instructions": any(name.startswith(("AVX512", "AVX10", "X86_V4")) for name in targets),
    }
    settings = getattr(numpy.__config__, "CONFIG", {})
    _pass("numpy", around, repr([settings.get(key) for key in ("Compilers", "Build Dependencies")]))


def _check_torch(torch: Any) -> None:
    """It draws no random numbers, so the script goes on as it would have."""

    def multiplies(dtype: Any) -> bool:
        square = torch.ones(SIDE, SIDE, dtype=dtype)
        return _is_taken("products", lambda: square @ square)

    if not hasattr(torch._C, "_set_nnpack_enabled"):
        _refuse(f"torch {torch.__version__} cannot switch NNPACK off; install a later one, {WITHOUT}")
    around = {
        "matrix products": not (multiplies(torch.float32) and multiplies(torch.float64)),
        # A build without MKL has its vector maths within ATen.
        "vector maths": torch.backends.mkl.is_available() and not _is_taken("vector_maths", torch.ones(SIDE).sqrt),
        "instructions": torch.backends.cpu.get_cpu_capability() != "AVX2",
    }
    _check_threads(torch.get_num_threads())
    _pass("torch", around, torch.__config__.show().partition("Build settings")[2])
    # TorchScript's fuser compiles for the processor at hand.
    torch._C._jit_set_texpr_fuser_enabled(False)
    _guard(torch, "set_num_threads", _check_threads)
    _guard(torch.Tensor, "to_mkldnn", _forbid("the script made a tensor for oneDNN"))
    atexit.register(_check_again, torch)


def _check_again(torch: Any) -> None:
    """Native code can go past the guards, as threadpoolctl does."""
    _check_threads(torch.get_num_threads())
    if torch._C._get_mkldnn_enabled() or torch._C._get_nnpack_enabled():
        _forbid("the script switched oneDNN or NNPACK on")()


def _check_threads(threads: int) -> None:
    # A data loader's workers take one each.
    if threads not in (1, _THREADS):
        _refuse(
            f"the script gave PyTorch {threads} threads in a run of {_THREADS}, and its sums depend on their number; "
            "leave that to --threads, which is recorded"
        )


def _hold_switches(native: Any) -> None:
    """It runs before the rest of PyTorch is imported, which keeps references to these functions."""
    for switch, library in (("_set_mkldnn_enabled", "oneDNN"), ("_set_nnpack_enabled", "NNPACK")):
        if hasattr(native, switch):
            getattr(native, switch)(False)
            forbid = _forbid(f"the script switched {library} on")
            _guard(native, switch, lambda is_on, forbid=forbid: is_on and forbid())
    for start_cards in ("_cuda_init", "_xpu_init"):
        if hasattr(native, start_cards):
            setattr(native, start_cards, functools.partial(_forbid_cards, getattr(native, start_cards)))


def _forbid_cards(start_cards: Callable[[], None]) -> None:
    # Where there is no card this raises PyTorch's own error, which a script may catch and stay on the CPU.
    start_cards()
    _forbid("the script moved to a GPU")()


def _forbid_compiling(inductor: Any) -> None:
    _guard(inductor, "compile_fx", _forbid("the script used torch.compile"))


def _forbid(deed: str) -> Callable[..., None]:
    return lambda *_, **__: _refuse(f"{deed}, whose arithmetic depends on the machine; take that out, {WITHOUT}")


def _guard(owner: Any, name: str, check: Callable[..., object]) -> None:
    function = getattr(owner, name)

    @functools.wraps(function)
    def guarded(*arguments: object, **options: object) -> object:
        check(*arguments, **options)
        return function(*arguments, **options)

    setattr(owner, name, guarded)
