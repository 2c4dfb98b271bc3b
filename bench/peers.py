"""The systems that matfuse is timed against, each with its best way to do what the libraries spell differently."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from types import SimpleNamespace
from typing import Any

import numpy as np
import suites
from draw import Array, Inputs, Programs

Kernel = Sequence[Sequence[float]]


def same(f: Any, **_: Any) -> Any:
    return f


@dataclass(frozen=True)
class System:
    program: Callable[[str], Callable[..., Any] | None]  # By name; None where the system has no such program.
    place: Callable[[Array], Array] = same  # Of NumPy's, or for a GPU also of PyTorch's.
    wait: Callable[[Any], Any] = same
    fetch: Callable[[Array], Array] = np.asarray  # Undoes `place`. On a GPU it gives a tensor that is still there.

    def placed(self, inputs: Inputs) -> list[Any]:
        arguments = [self.place(value) if getattr(value, "ndim", 0) else value for value in inputs]
        self.wait(arguments)
        return arguments

    def fetched(self, results: Any) -> list[Array]:
        return [self.fetch(result) for result in (results if isinstance(results, tuple) else (results,))]


def as_tensor(a: Array) -> Array:
    import torch

    return torch.from_dlpack(a)


def python_loop(steps: int, body: Callable[..., Any], state: Any) -> Any:
    for _ in range(steps):
        state = body(None, state)
    return state


def python_scan(series: tuple[Any, ...], body: Callable[..., Any], state: Any) -> Any:
    for sample in zip(*series, strict=True):
        state = body(sample, state)
    return state


def python_repeat(goes_on: Callable[..., Any], body: Callable[..., Any], state: Any) -> Any:
    while goes_on(state):
        state = body(state)
    return state


def interior(u: Array) -> tuple[slice, ...]:
    return (slice(1, -1),) * int(u.ndim)


def set_interior(u: Array, inner: Array) -> Array:
    u[interior(u)] = inner
    return u


def pad(xp: Any, x: Array, rows: int, columns: int) -> Array:
    return xp.pad(x, [(0, 0)] * (x.ndim - 2) + [(rows, rows), (columns, columns)])


def conv2_by_slices(padded: Callable[..., Array], x: Array, kernel: Kernel, shape: str) -> Array:
    """Slices fuse with their neighbours, whereas the convolutions of PyTorch and JAX are made for many channels."""
    p, q = len(kernel) - 1, len(kernel[0]) - 1
    if shape == "same":
        x = padded(x, p // 2, q // 2)
    m, n = x.shape[-2:]
    first, *rest = (
        w * x[..., p - i : m - i, q - j : n - j] for i, row in enumerate(kernel) for j, w in enumerate(row) if w
    )
    return sum(rest, first)


EAGER = dict(
    whole=same,
    step=same,
    looping=same,
    loop=python_loop,
    scan=python_scan,
    repeat=python_repeat,
    with_interior=set_interior,
)


def numpy_peer(_: str) -> System:
    from scipy import ndimage, signal, special

    def conv2(x: Array, kernel: Kernel, shape: str) -> Array:
        p, q = (0, 0) if shape == "same" else (len(kernel) // 2, len(kernel[0]) // 2)
        m, n = x.shape[-2:]
        return ndimage.convolve(x, np.array(kernel), mode="constant", axes=(-2, -1))[..., p : m - p, q : n - q]

    rng = np.random.default_rng(0)
    ops = SimpleNamespace(
        **EAGER,
        zeros=np.zeros,
        arange=np.arange,
        copy=np.copy,
        cast=np.astype,
        pad=partial(pad, np),
        take=np.take,
        erfc=special.erfc,
        softmax=lambda x: special.softmax(x, 1),
        randn=lambda _, like: rng.standard_normal(like.shape, np.float32),
        conv2=conv2,
        cummax=np.maximum.accumulate,
        lowpass=lambda x, a: signal.lfilter(np.array([a], x.dtype), np.array([1, a - 1], x.dtype), x, 0),
        bincount=lambda x, n, weights=None: np.bincount(x, weights, n),
        interp=np.interp,
        bilinear=lambda image, *at: ndimage.map_coordinates(image, at, order=1),
    )
    return System(suites.array_programs(np, ops).get)


def numba_peer(_: str) -> System:
    import loops
    from applications import fields_loops, images_loops, points_loops, series_loops

    modules = (loops, fields_loops, images_loops, points_loops, series_loops)
    programs: Programs = {name: program for module in modules for name, program in module.PROGRAMS.items()}
    return System(programs.get)


def taichi_peer(device: str) -> System:
    import material_point_taichi
    import taichi as ti

    os.environ["TI_SKIP_VERSION_CHECK"] = "ON"  # Otherwise it contacts its makers.
    ti.init(arch=getattr(ti, device), offline_cache=False, enable_fallback=False)
    if device == "cpu":
        return System({"mpm": partial(material_point_taichi.mpm, np.empty_like)}.get, wait=lambda _: ti.sync())
    import torch

    programs = {"mpm": partial(material_point_taichi.mpm, torch.empty_like)}
    return System(programs.get, partial(torch.as_tensor, device=device), lambda _: torch.cuda.synchronize(), same)


def torch_peer(device: str, compiled: bool = False) -> System:
    import torch
    from torch.nn import functional

    def padded(x: Array, rows: int, columns: int) -> Array:
        return functional.pad(x, (columns, columns, rows, rows))

    def interp(x: Array, knots: Array, values: Array) -> Array:
        x = x.clamp(knots[0], knots[-1])
        k = torch.searchsorted(knots[1:-1], x)
        return values[k] + (values.diff() / knots.diff())[k] * (x - knots[k])

    def bilinear(image: Array, rows: Array, columns: Array) -> Array:
        m, n = image.shape
        grid = torch.stack([columns * (2 / (n - 1)) - 1, rows * (2 / (m - 1)) - 1], -1)
        return functional.grid_sample(image[None, None], grid[None], align_corners=True)[0, 0]

    ops = SimpleNamespace(
        **EAGER,
        zeros=lambda shape, dtype: torch.zeros(shape, dtype=dtype, device=device),
        arange=lambda n: torch.arange(n, device=device),
        copy=torch.clone,
        cast=lambda x, dtype: x.to(dtype),
        pad=padded,
        take=lambda table, index: table[index.int()],
        erfc=torch.erfc,
        softmax=lambda x: torch.softmax(x, 1),
        randn=lambda _, like: torch.randn_like(like),
        conv2=partial(conv2_by_slices, padded),
        cummax=lambda x, axis: torch.cummax(x, axis).values,
        lowpass=None,  # PyTorch has no recursive filter.
        bincount=lambda x, n, weights=None: torch.bincount(x, weights, n),
        interp=interp,
        bilinear=bilinear,
    )
    if compiled:
        ops.whole = ops.step = lambda f, **_: torch.compile(f)
        ops.with_interior = lambda u, inner: set_interior(u.clone(), inner)
        ops.copy = lambda x: x.contiguous()
    return System(
        suites.array_programs(torch, ops).get,
        place=partial(torch.as_tensor, device=device),
        wait=(lambda _: torch.cuda.synchronize()) if device == "cuda" else same,
        fetch=same if device == "cuda" else np.asarray,
    )


def jax_peer(device: str, unroll: int = 1) -> System:
    import jax

    jax.config.update("jax_enable_x64", True)
    jnp, key = jax.numpy, jax.random.key(0)

    def jit(f: Callable[..., Any], static: tuple[int, ...] = ()) -> Any:
        return jax.jit(f, static_argnums=static)

    def lowpass(x: Array, a: float) -> Array:
        return jax.lax.scan(lambda y, row: (a * row + (1 - a) * y,) * 2, jnp.zeros_like(x[0]), x, unroll=unroll)[1]

    ops = SimpleNamespace(
        whole=jit,
        step=same,
        looping=jit,
        loop=lambda steps, body, state: jax.lax.fori_loop(0, steps, body, state, unroll=unroll),
        scan=lambda xs, body, state: jax.lax.scan(lambda s, x: (body(x, s), None), state, xs, unroll=unroll)[0],
        repeat=jax.lax.while_loop,
        with_interior=lambda u, inner: u.at[interior(u)].set(inner),
        zeros=jnp.zeros,
        arange=jnp.arange,
        copy=same,
        cast=jnp.astype,
        pad=partial(pad, jnp),
        take=lambda table, index: table[index],
        erfc=jax.scipy.special.erfc,
        softmax=lambda x: jax.nn.softmax(x, 1),
        randn=lambda t, like: jax.random.normal(jax.random.fold_in(key, t), like.shape, like.dtype),
        conv2=partial(conv2_by_slices, partial(pad, jnp)),
        cummax=jax.lax.cummax,
        lowpass=lowpass,
        bincount=lambda x, n, weights=None: jnp.bincount(x, weights, length=n),
        interp=jnp.interp,
        bilinear=lambda image, *at: jax.scipy.ndimage.map_coordinates(image, at, order=1),
    )

    def place(a: Array) -> Array:
        return jax.device_put(a if isinstance(a, np.ndarray) else jnp.copy(jnp.from_dlpack(a)), jax.devices(device)[0])

    return System(
        suites.array_programs(jnp, ops).get, place, jax.block_until_ready, as_tensor if device == "cuda" else np.asarray
    )


PEERS: dict[str, Callable[[str], System]] = {
    "numpy": numpy_peer,
    "numba": numba_peer,
    "torch": torch_peer,
    "inductor": partial(torch_peer, compiled=True),
    "jax": jax_peer,
    "jax-unrolled": partial(jax_peer, unroll=10),
    "taichi": taichi_peer,
}
# What each device's results are checked against. NumPy would need many minutes at the GPU's sizes.
BASELINES = {"cpu": "numpy", "cuda": "torch"}
