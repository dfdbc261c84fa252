"""What the five models leave out. Each family of operations returns its results."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
import torch
from torch import nn
from torch.nn import functional

REAL = (torch.float32, torch.float64)
UNARY = [
    "acos",
    "asin",
    "atan",
    "atanh",
    "cos",
    "cosh",
    "digamma",
    "erf",
    "erfc",
    "erfinv",
    "exp",
    "exp2",
    "expm1",
    "i0",
    "lgamma",
    "log",
    "log10",
    "log1p",
    "log2",
    "logit",
    "reciprocal",
    "rsqrt",
    "sigmoid",
    "sin",
    "sinc",
    "sinh",
    "sqrt",
    "tan",
    "tanh",
]


def with_gradients(function: Any, *inputs: Any) -> list[Any]:
    output = function(*(each.requires_grad_() for each in inputs))
    return [output, *torch.autograd.grad(output, inputs, torch.randn_like(output))]


def elementwise() -> list[Any]:
    results = []
    for x in (torch.rand(1003, dtype=kind) for kind in REAL):
        results += [getattr(torch, name)(x) for name in UNARY]
        results += [x**1.7, x.atan2(x.flip(0)), x.hypot(x.flip(0)), x.logaddexp(x.flip(0)), x.lerp(x.flip(0), 0.3)]
        for name in ("elu", "gelu", "logsigmoid", "mish", "silu", "softplus"):
            results += with_gradients(getattr(functional, name), x * 8 - 4)
    return results


def reductions() -> list[Any]:
    x = torch.randn(130, 301)
    whole = [x.sum(), x.std(), x.norm(), x.sum(0), x.mean(1), x.var(0), x.cumsum(1), x.logsumexp(1), x.softmax(0)]
    return [*whole, torch.cdist(x[:30], x[30:60]), x.sort().indices]


def random_draws() -> list[Any]:
    rates = torch.rand(301) * 20
    draws = ("normal_", "exponential_", "cauchy_", "log_normal_", "uniform_", "bernoulli_")
    results = [getattr(torch.empty(size, dtype=kind), name)() for name in draws for size in (7, 301) for kind in REAL]
    results += [torch.poisson(rates), torch.multinomial(rates, 9), torch.distributions.Gamma(rates, 1).sample()]
    return [*results, nn.init.trunc_normal_(torch.empty(301)), nn.init.orthogonal_(torch.empty(40, 33))]


def products() -> list[Any]:
    results = []
    for kind in REAL:
        a, b, x = torch.randn(3, 33, 300, dtype=kind), torch.randn(3, 300, 21, dtype=kind), torch.randn(300, dtype=kind)
        results += [a @ b, a[0] @ b[0], a[0] @ x, x @ b[0], x @ x, a[0].addmm(b[0, :33], b[1].T, beta=0.3, alpha=0.7)]
    return results


def attention() -> list[Any]:
    inputs = (torch.randn(2, 2, 37, 24) for _ in range(3))
    return with_gradients(lambda *each: functional.scaled_dot_product_attention(*each, is_causal=True), *inputs)


def layers() -> list[Any]:
    images = [
        nn.Conv2d(6, 6, 3, groups=6),
        nn.Conv2d(6, 5, 3, dilation=2),
        nn.ConvTranspose2d(6, 5, 3, stride=2),
        nn.Conv3d(4, 5, 3),
        nn.GroupNorm(2, 6),
        nn.InstanceNorm2d(6),
        nn.RMSNorm(9),
        nn.AdaptiveAvgPool2d(4),
        nn.Upsample(scale_factor=1.5, mode="bicubic"),
    ]
    results = [with_gradients(layer, torch.randn(4, 6, 9, 9)) for layer in images]
    results += [with_gradients(lambda x: nn.GRU(9, 21)(x)[0], torch.randn(5, 3, 9))]
    return [*results, nn.EmbeddingBag(50, 37)(torch.randint(50, (4, 9)))]


def sixteen_bits() -> list[Any]:
    results = []
    for kind in (torch.bfloat16, torch.float16):
        a, b, heads = (torch.randn(shape).to(kind) for shape in [(2, 33, 70), (2, 70, 40), (1, 2, 70, 32)])
        results += [a @ b, a[0] @ b[0], a[0] @ a[1].T, a[0] @ a[1, 0], a.exp(), a.sum(1)]
        results += with_gradients(lambda x: functional.scaled_dot_product_attention(x, x, x), heads)
        results += with_gradients(nn.Conv1d(33, 8, 3).to(kind), a)
    return results


def complex_numbers() -> list[Any]:
    inputs = (torch.randn(2, 33, 33, dtype=kind) for kind in (torch.complex64, torch.complex128))
    return [[z @ z, z[0] @ z[1], z[0] @ z[1, 0], z[0, 0].vdot(z[1, 0]), z.exp(), z.abs(), z.angle()] for z in inputs]


def linear_algebra() -> list[Any]:
    results = []
    for a in (torch.randn(70, 70, dtype=kind) for kind in REAL):
        linalg, positive = torch.linalg, a @ a.T + torch.eye(70)
        results += [linalg.qr(a), linalg.svd(a), linalg.eigh(positive), linalg.cholesky(positive), linalg.inv(a)]
        results += [linalg.solve_triangular(positive, a, upper=True), linalg.lstsq(a[:, :9], a, driver="gelsd")[0]]
    return results


def fourier() -> list[Any]:
    return [torch.fft.rfft(torch.randn(3, size, dtype=kind)) for size in (97, 400, 1024) for kind in REAL]


def sparse() -> list[Any]:
    a, b = torch.randn(60, 60).relu(), torch.randn(60, 33)
    return [a.to_sparse() @ b, a.to_sparse_csr() @ b, a.to_sparse_csr() @ b[:, 0]]


def numpy() -> list[Any]:
    random, results = np.random.default_rng(0), []
    functions = (np.exp, np.log, np.tanh, np.sin, np.arctan, np.log1p, np.expm1, np.cbrt, np.sum, np.std, np.fft.rfft)
    for kind in (np.float32, np.float64):
        a: Any = random.random((70, 300)).astype(kind)
        results += [a @ a.T, a[:33] @ a[33:].T, a @ a[0], a[0] @ a[1], a**1.7, np.einsum("ij,ij->i", a, a)]
        results += [np.linalg.lstsq(a.T, a[0] ** 2)[0], np.linalg.svd(a[:, :40])[0], np.argsort(a.round(1))]
        results += [function(a) for function in functions]
    return [*results, random.normal(size=5000), random.gamma(0.7, size=301), [math.erf(x) for x in random.random(99)]]


FAMILIES = [
    elementwise,
    reductions,
    random_draws,
    products,
    attention,
    layers,
    sixteen_bits,
    complex_numbers,
    linear_algebra,
    fourier,
    sparse,
    numpy,
]
