"""The algorithm of examples/mpm.m for Taichi, in single precision and with each particle's vectors kept whole."""

from collections.abc import Callable
from functools import cache
from typing import Any

import taichi as ti
from draw import Array

STIFFNESS = 400
GRAVITY = 9.8
WALL = 3

# Taichi reads the annotations, and fails on a kernel that has `-> None`.
Host: Any = ti.types.ndarray()
Pair: Any = ti.math.vec2
Weights: Any = ti.types.matrix(3, 2, ti.f32)


@ti.func
def spline(offset: Pair) -> Weights:
    """Row k has the weights of the k-th of three nodes, along each axis."""
    return ti.Matrix.rows([0.5 * (1.5 - offset) ** 2, 0.75 - (offset - 1) ** 2, 0.5 * (offset - 0.5) ** 2])


@ti.data_oriented
class Fluid:
    def __init__(self, count: int, n: int) -> None:
        self.n, self.dx, self.dt = n, 1 / n, 2e-4 * 128 / n
        self.volume = (self.dx / 2) ** 2
        self.x, self.v = ti.Vector.field(2, ti.f32, count), ti.Vector.field(2, ti.f32, count)
        self.C, self.J = ti.Matrix.field(2, 2, ti.f32, count), ti.field(ti.f32, count)
        self.flow, self.mass = ti.Vector.field(2, ti.f32, (n, n)), ti.field(ti.f32, (n, n))

    @ti.kernel
    def load(self, x: Host, v: Host, C: Host, J: Host):  # type: ignore[no-untyped-def]
        for p in self.x:
            self.x[p], self.v[p], self.J[p] = Pair(x[0, p], x[1, p]), Pair(v[0, p], v[1, p]), J[p]
            self.C[p] = ti.Matrix([[C[0, p], C[2, p]], [C[1, p], C[3, p]]])

    @ti.kernel
    def store(self, x: Host, v: Host, C: Host, J: Host):  # type: ignore[no-untyped-def]
        for p in self.x:
            J[p] = self.J[p]
            for k in ti.static(range(2)):
                x[k, p], v[k, p] = self.x[p][k], self.v[p][k]
                C[k, p], C[k + 2, p] = self.C[p][k, 0], self.C[p][k, 1]

    @ti.func
    def scatter(self, p: int) -> None:
        corner = ti.cast(self.x[p] * self.n - 0.5, ti.i32)
        offset = self.x[p] * self.n - corner
        w = spline(offset)
        pressure = -4 * self.dt * STIFFNESS * self.volume / self.dx**2 * (self.J[p] - 1)
        affine = pressure * ti.Matrix.identity(ti.f32, 2) + self.volume * self.C[p]
        momentum = self.volume * self.v[p]
        for i, j in ti.static(ti.ndrange(3, 3)):
            node, weight = corner + ti.Vector([i, j]), w[i, 0] * w[j, 1]
            self.flow[node] += weight * (momentum + affine @ ((Pair(i, j) - offset) * self.dx))
            self.mass[node] += weight * self.volume

    @ti.func
    def accelerate(self, i: int, j: int) -> None:
        node = ti.Vector([i, j])
        u = self.flow[node] / ti.max(self.mass[node], 1e-20) - Pair(0, self.dt * GRAVITY)
        blocked = ((node < WALL) & (u < 0)) | ((node > self.n - WALL) & (u > 0))
        self.flow[node] = ti.select(blocked, 0.0, u)

    @ti.func
    def gather(self, p: int) -> None:
        corner = ti.cast(self.x[p] * self.n - 0.5, ti.i32)
        offset = self.x[p] * self.n - corner
        w = spline(offset)
        velocity, gradient = Pair(0, 0), ti.Matrix.zero(ti.f32, 2, 2)
        for i, j in ti.static(ti.ndrange(3, 3)):
            part = w[i, 0] * w[j, 1] * self.flow[corner + ti.Vector([i, j])]
            velocity += part
            gradient += part.outer_product((Pair(i, j) - offset) * (4 / self.dx))
        # Not `+=`, which would be atomic.
        self.x[p] = self.x[p] + self.dt * velocity
        self.J[p] = self.J[p] * (1 + self.dt * gradient.trace())
        self.v[p], self.C[p] = velocity, gradient

    @ti.kernel
    def step(self):  # type: ignore[no-untyped-def]
        for i, j in self.mass:
            self.flow[i, j], self.mass[i, j] = Pair(0, 0), 0
        for p in self.x:
            self.scatter(p)
        for i, j in self.mass:
            self.accelerate(i, j)
        for p in self.x:
            self.gather(p)


@cache
def fluid_of(count: int, n: int) -> Fluid:
    """Kernels are compiled for their fields, so these are kept from call to call."""
    return Fluid(count, n)


def mpm(
    empty_like: Callable[[Array], Array], x: Array, v: Array, C: Array, J: Array, steps: int, n: int
) -> tuple[Array, ...]:
    fluid = fluid_of(len(J), n)
    fluid.load(x, v, C, J)
    for _ in range(steps):
        fluid.step()
    results = tuple(empty_like(a) for a in (x, v, C, J))
    fluid.store(*results)
    return results
