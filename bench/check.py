"""Checks each system's results, so that no wrong answer gets timed."""

import math
from collections.abc import Sequence
from statistics import NormalDist

from draw import Array, Inputs

# Relative to an element plus a typical element, since sums may be reordered and may cancel.
TOLERANCES = {"float32": 1e-4, "float64": 1e-11}
# Rounding builds up over the steps, and the gradient is a small difference of velocities.
OWN_TOLERANCES = {"mpm": 1e-2}
# Integers that were rounded from inexact values, so that a tie may go either way.
ROUNDED = {"warp"}
# By program and result. Where two distances differ only by rounding, either centre is a right answer.
SHARES_OF_TIES = {("nearest", 1): 1e-5}
# A peer need only solve the same problem. It may sum naively, or contract into FMAs and so change a few escape counts.
PEER_SLACK = 10
PEER_SHARE = 1e-3


class WrongResultError(Exception):
    pass


def class_of(array: Array) -> str:
    return str(array.dtype).removeprefix("torch.")


def check(
    name: str, inputs: Inputs, results: Sequence[Array], expected: Sequence[Array], is_peer: bool = False
) -> None:
    """The arrays are all NumPy's, or all PyTorch's."""
    if name == "montecarlo":
        check_price(results[0].item(), *inputs)
        return
    for i, (result, reference) in enumerate(zip(results, expected, strict=True)):
        got, wanted = result.squeeze(), reference.squeeze()
        if got.shape != wanted.shape:
            raise WrongResultError(f"result {i + 1} has shape {tuple(got.shape)}, not {tuple(wanted.shape)}")
        # Only counts and indices may be of another class, since MATLAB keeps them in doubles.
        if got.dtype != wanted.dtype and not {class_of(got), class_of(wanted)} <= {"int32", "int64", "float64"}:
            raise WrongResultError(f"result {i + 1} is {class_of(got)}, not {class_of(wanted)}")
        count = math.prod(got.shape)
        wrong = count - int(is_right(name, got, wanted, PEER_SLACK if is_peer else 1).sum())
        if wrong > count * (PEER_SHARE if is_peer else SHARES_OF_TIES.get((name, i), 0)):
            raise WrongResultError(f"result {i + 1} differs from the reference in {wrong} of {count} elements")


def is_right(name: str, got: Array, wanted: Array, slack: float) -> Array:
    if class_of(wanted).startswith(("float", "complex")):
        size = abs(wanted)
        tolerance = slack * OWN_TOLERANCES.get(name, TOLERANCES[class_of(size)])
        return abs(got - wanted) <= tolerance * (size + size.mean())
    return abs(1.0 * got - 1.0 * wanted) <= 1 if name in ROUNDED else got == wanted


def check_price(price: float, paths: int, steps: int) -> None:
    """Against Black and Scholes, within five standard errors."""
    spot, rate, years = 100, 0.05, steps / 252
    width = 0.2 * math.sqrt(years)
    d1 = rate * years / width + width / 2
    exact = spot * (NormalDist().cdf(d1) - math.exp(-rate * years) * NormalDist().cdf(d1 - width))
    deviation = spot * math.sqrt(math.expm1(width**2))  # The stock's, which bounds the option's.
    if not abs(price - exact) <= 5 * deviation / math.sqrt(paths):
        raise WrongResultError(f"the price is {price}, but the closed form gives {exact}")
