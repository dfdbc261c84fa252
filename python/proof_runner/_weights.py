"""A digest of a model's weights, from whatever holds them, without importing any library."""

from __future__ import annotations

import hashlib
import sys
from collections.abc import Iterator, Mapping
from typing import Any

from ._numbers import NESTING

DIGITS = 16
# Of the 16 bytes of an x87 long double. The rest hold whatever was there before.
X87_BYTES = 10


def digest(model: object) -> str:
    """Covers each weight's name, type, shape and bits, and not its device or its layout in memory."""
    hasher = hashlib.sha256()
    for name, weight in leaves(model):
        kind, bits = _describe(name, weight)
        hasher.update(f"{name!r} {kind}\n".encode())
        hasher.update(bits)
    return hasher.hexdigest()[:DIGITS]


def leaves(value: Any, name: str = "model", depth: int = 0) -> Iterator[tuple[str, Any]]:
    if depth > NESTING:
        raise ValueError(f"`{name:.40}…` nests deeper than the limit of {NESTING} levels")
    # Not a module's `state_dict`, for which the ranks of a sharded model would have to meet.
    if hasattr(value, "named_parameters") and hasattr(value, "named_buffers"):
        value = dict((*value.named_parameters(), *value.named_buffers()))
    elif hasattr(value, "state_dict"):
        value = value.state_dict()
    elif callable(value) and depth == 0:
        yield from leaves(value(), name, 1)
        return
    if isinstance(value, Mapping):
        for key in sorted(value, key=str):
            yield from leaves(value[key], f"{name}.{key}", depth + 1)
    elif isinstance(value, (list, tuple)):
        for index, item in enumerate(value):
            yield from leaves(item, f"{name}.{index}", depth + 1)
    else:
        yield name, value


def is_tensor(value: object) -> bool:
    return isinstance(value, getattr(sys.modules.get("torch"), "Tensor", ()))


def _describe(name: str, weight: Any) -> tuple[str, Any]:
    if is_tensor(weight):
        return _describe_tensor(weight)
    if hasattr(weight, "__array__"):
        return _describe_array(name, weight)
    # The state of a quantised module holds its dtype.
    if weight is None or isinstance(weight, (int, float, complex, str, bytes)) or type(weight).__module__ == "torch":
        return repr(weight), b""
    raise TypeError(
        f"cannot trace `{name}`, which is a {type(weight).__name__}; give a PyTorch module, tensors or arrays, "
        "lists or dicts of those, or a function that returns them, as in run.trace(lambda: [model.coef_])"
    )


def _describe_tensor(tensor: Any) -> tuple[str, Any]:
    import ctypes

    torch = sys.modules["torch"]
    if torch.nn.parameter.is_lazy(tensor) or tensor.is_meta:
        return "unset", b""
    kind = f"{tensor.dtype} {tuple(tensor.shape)}"
    tensor = (tensor.to_local() if hasattr(tensor, "to_local") else tensor).detach()
    tensor = (tensor.dequantize() if tensor.is_quantized else tensor.to_dense()).cpu().resolve_conj().resolve_neg()
    tensor = (torch.view_as_real(tensor) if tensor.is_complex() else tensor).reshape(-1)
    # A view as bytes wants a stride of 1, which `contiguous` does not give a single element.
    tensor = tensor if tensor.stride() == (1,) else tensor.clone(memory_format=torch.contiguous_format)
    # Four bits have no room for a NaN.
    if tensor.is_floating_point() and "float4" not in kind and (is_nan := tensor.isnan()).any():
        tensor = tensor.view(torch.uint8).view(len(tensor), -1).masked_fill(is_nan[:, None], 0xFF)
    size = tensor.numel() * tensor.element_size()
    bits: Any = (ctypes.c_char * size).from_address(tensor.data_ptr())
    # The memory must outlive this call.
    bits.owner = tensor
    return kind, bits


def _describe_array(name: str, weight: Any) -> tuple[str, Any]:
    numpy = sys.modules["numpy"]
    array = numpy.asarray(weight)
    if array.dtype.hasobject:
        raise TypeError(f"cannot trace `{name}`, which is an array of objects; give a list of its items")
    kind = f"{array.dtype.name} {array.shape}"
    array = numpy.ascontiguousarray(array, array.dtype.newbyteorder("<")).reshape(-1)
    if array.dtype.kind == "c":
        array = array.view(array.real.dtype)
    bits = array.view(numpy.uint8).reshape(len(array), array.itemsize)
    if array.dtype.kind == "f" and array.itemsize > 8 and numpy.finfo(array.dtype).nmant == 63:
        bits = bits[:, :X87_BYTES]
    # `isnan` knows only NumPy's own types.
    is_nan = numpy.not_equal(array, array)
    if is_nan.any():
        bits = numpy.where(is_nan[:, None], numpy.uint8(0xFF), bits)
    return kind, numpy.ascontiguousarray(bits).reshape(-1)
