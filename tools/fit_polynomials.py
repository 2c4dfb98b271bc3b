"""Writes src/loop/math/coefficients.hpp: the polynomials and constants of the elementary functions.

Run it with no arguments. It needs mpmath, and clang-format-19 to lay the header out.
"""

import subprocess
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from mpmath import mp, mpf

HEADER = Path(__file__).resolve().parent.parent / "src/loop/math/coefficients.hpp"
SINGLE, DOUBLE = 24, 53
TABLE_SIZE = {SINGLE: 32, DOUBLE: 16}
LOG_HIGH_BITS = {SINGLE: 15, DOUBLE: 42}
POINTS = 120
ITERATIONS = 16
# A quotient's relative rounding errors are largest where its parts are just above powers of two, so it starts midway.
DENOMINATOR_START = mpf(1.5)
mp.dps = 90

Function = Callable[[mpf], mpf]


@dataclass(frozen=True)
class Shape:
    """What one precision asks of a fit. A denominator's constant term is fixed, and not counted."""

    bits: int
    low: float
    high: float
    terms: int
    denominator_terms: int = 0


@dataclass(frozen=True)
class Fit:
    """Approximates `target`, so that its error times `weight` is the error in the routine's result."""

    name: str
    formula: str
    target: Function
    weight: Function
    single: Shape
    double: Shape


def both(low: float, high: float, single_terms: int, double_terms: int) -> tuple[Shape, Shape]:
    return Shape(SINGLE, low, high, single_terms), Shape(DOUBLE, low, high, double_terms)


def odd_fit(name: str, function: Function, limit: float, single_terms: int, double_terms: int) -> Fit:
    return Fit(
        f"k{name.title()}",
        f"{name}(x) = x + x^3 P(x^2)",
        lambda z: (function(mp.sqrt(z)) / mp.sqrt(z) - 1) / z,
        lambda z: z * mp.sqrt(z) / function(mp.sqrt(z)),
        *both(0, limit**2, single_terms, double_terms),
    )


def half_reciprocal_erfcx(x: mpf) -> mpf:
    return mp.exp(-x * x) / mp.erfc(x) / 2


def log2_ratio(f: mpf) -> mpf:
    return mp.log(1 + f, 2) / f


def exp2_ratio(r: mpf) -> mpf:
    return (2**r - 1) / r


def exp_curve(r: mpf) -> mpf:
    return (mp.expm1(r) - r) / r**2


def log_curve(f: mpf) -> mpf:
    return (mp.log1p(f) - f) / f**2


def log_steps(bits: int) -> list[tuple[float, float]]:
    """The mantissas that each entry of the logarithm's table serves."""
    steps = TABLE_SIZE[bits] - 1
    return [(max(1, 1 + (j - 0.5) / steps), min(2, 1 + (j + 0.5) / steps)) for j in range(steps + 1)]


def short_inverse(low: float, high: float) -> float:
    """Takes the mantissas from `low` to `high` nearest to 1, of the factors for which product - 1 never rounds."""
    if low == 1 or high == 2:
        return 1 if low == 1 else 0.5

    def reach(factor: float) -> float:
        return max(abs(low * factor - 1), abs(high * factor - 1))

    factors = [(n / (1 << bits), 2 / (1 << bits)) for bits in range(1, 9) for n in range(1 << bits)]
    exact = [factor for factor, limit in factors if reach(factor) < limit]
    return min(exact, key=reach)


def log_rests(bits: int) -> tuple[float, float]:
    rests = [end * short_inverse(*step) - 1 for step in log_steps(bits) for end in step]
    return min(rests), max(rests)


MANTISSA = (0.5**0.5 - 1, 2**0.5 - 1)
FITS = [
    Fit(
        "kExp",
        "exp(r) = 1 + r + r^2 P(r)",
        exp_curve,
        lambda r: r**2 / mp.exp(r),
        *both(-0.3467, 0.3467, 5, 10),
    ),
    Fit(
        "kLog",
        "log(1 + f) = f + f^2 P(f)",
        log_curve,
        lambda f: f**2 / mp.log1p(f),
        *both(*MANTISSA, 8, 20),
    ),
    Fit(
        "kPowLog2",
        "log2(1 + f) = f P(f), for single powers: with a small exponent, then with any",
        log2_ratio,
        lambda f: 1 / log2_ratio(f),
        Shape(SINGLE, *MANTISSA, 9),
        Shape(DOUBLE, *MANTISSA, 12),
    ),
    Fit(
        "kPowExp2",
        "2^r = 1 + r P(r), likewise",
        exp2_ratio,
        lambda r: r / 2**r,
        *both(-0.5001, 0.5001, 6, 6),
    ),
    Fit(
        "kPowAtanh",
        "2 atanh(s) = 2 s + 2/3 s^3 + s^5 P(s^2)",
        lambda z: 2 * (mp.atanh(mp.sqrt(z)) / mp.sqrt(z) - 1 - z / 3) / z**2,
        lambda z: z**2,
        *both(0, 0.1716**2, 0, 7),
    ),
    Fit(
        "kTabledExp",
        "exp(r) = 1 + r + r^2 P(r), for what a table leaves",
        exp_curve,
        lambda r: r**2,
        Shape(SINGLE, -0.011, 0.011, 2),
        Shape(DOUBLE, -0.0217, 0.0217, 5),
    ),
    Fit(
        "kTabledLog",
        "log(1 + r) = r + r^2 P(r), likewise",
        log_curve,
        lambda r: r,
        *both(*log_rests(DOUBLE), 0, 9),
    ),
    Fit(
        "kPowTabledLog",
        "log(1 + r) = r - r^2 / 2 + r^3 P(r), likewise",
        lambda r: (log_curve(r) + 0.5) / r,
        lambda r: r**2,
        Shape(SINGLE, *log_rests(SINGLE), 3),
        Shape(DOUBLE, *log_rests(DOUBLE), 10),
    ),
    odd_fit("sin", mp.sin, 0.8, 3, 6),
    replace(odd_fit("sin", mp.sin, 1.604, 4, 0), name="kWideSin"),  # With this limit, cos(0) is 1.
    Fit(
        "kCos",
        "cos(x) = 1 + x^2 P(x^2)",
        lambda z: (mp.cos(mp.sqrt(z)) - 1) / z,
        lambda z: z / mp.cos(mp.sqrt(z)),
        *both(0, 0.8**2, 4, 7),
    ),
    odd_fit("tan", mp.tan, 0.8, 7, 15),
    odd_fit("asin", mp.asin, 0.5, 5, 12),
    odd_fit("atan", mp.atan, 1, 9, 20),
    odd_fit("tanh", mp.tanh, 0.625, 5, 11),
    Fit(
        "kErf",
        "erf(x) = x + x P(x^2)",
        lambda z: mp.erf(mp.sqrt(z)) / mp.sqrt(z) - 1,
        lambda z: mp.sqrt(z) / mp.erf(mp.sqrt(z)),
        *both(0, 1, 7, 12),
    ),
    Fit(
        "kErfc",
        "erfc(x) = exp(-x^2) / 2 / (x + P(x) / Q(x))",
        lambda x: half_reciprocal_erfcx(x) - x,
        lambda x: 1 / half_reciprocal_erfcx(x),
        Shape(SINGLE, 0, 10.2, 6, 4),
        Shape(DOUBLE, 0, 27.5, 12, 10),
    ),
]


def rounded(value: mpf, bits: int) -> mpf:
    with mp.workprec(bits):
        return +value


def sample_points(shape: Shape) -> list[mpf]:
    """Chebyshev nodes. For a quotient, whose interval is long, they crowd towards its start."""
    nodes = [(1 - mp.cospi(mpf(2 * i + 1) / (2 * POINTS))) / 2 for i in range(POINTS)]
    if shape.denominator_terms:
        nodes = [t / (1 + shape.high / 4 * (1 - t)) for t in nodes]
    return [shape.low + (shape.high - shape.low) * t for t in nodes]


def solve_rest(gram: mp.matrix, right: list[mpf], fixed: list[mpf]) -> list[mpf]:
    """Solves the normal equations for the unknowns after those that are `fixed`."""
    first = len(fixed)
    rest = [right[i] - mp.fdot((gram[i, j], fixed[j]) for j in range(first)) for i in range(first, len(right))]
    return list(mp.lu_solve(gram[first:, first:], rest))


def minimax(fit: Fit, shape: Shape) -> tuple[list[mpf], list[mpf], mpf]:
    """Gives numerator, denominator and worst error, by Lawson's reweighted least squares on P - target * Q."""
    xs = sample_points(shape)
    targets = [fit.target(x) for x in xs]
    weights = [abs(fit.weight(x)) for x in xs]
    start = DENOMINATOR_START if shape.denominator_terms else mpf(1)
    # The unknowns, as (power, is in the denominator), with those that matter most first.
    unknowns = sorted(
        [(n, False) for n in range(shape.terms)] + [(n + 1, True) for n in range(shape.denominator_terms)]
    )
    columns = [[x**n * (-y if below else 1) for x, y in zip(xs, targets, strict=True)] for n, below in unknowns]

    def assess(solution: list[mpf]) -> tuple[list[mpf], list[mpf], list[mpf]]:
        p = [c for c, (_, below) in zip(solution, unknowns, strict=True) if not below]
        q = [start] + [c for c, (_, below) in zip(solution, unknowns, strict=True) if below]
        values = [evaluate(p, x) / evaluate(q, x) for x in xs]
        return p, q, [abs(v - y) * w for v, y, w in zip(values, targets, weights, strict=True)]

    emphasis, q = [mpf(1)] * POINTS, [start]
    for iteration in range(ITERATIONS):
        scales = [e * (w / evaluate(q, x)) ** 2 for e, w, x in zip(emphasis, weights, xs, strict=True)]
        scaled = [[c * s for c, s in zip(column, scales, strict=True)] for column in columns]
        gram = mp.matrix([[mp.fdot(row, column) for column in columns] for row in scaled])
        right = [start * mp.fdot(row, targets) for row in scaled]
        _, q, errors = assess(solve_rest(gram, right, []))
        if iteration >= 3:  # The denominator has settled.
            worst = max(errors)
            emphasis = [e * (error / worst + 0.01) for e, error in zip(emphasis, errors, strict=True)]

    # Each coefficient is rounded in turn, and the later ones make up for it.
    fixed: list[mpf] = []
    for _ in unknowns:
        fixed.append(rounded(solve_rest(gram, right, fixed)[0], shape.bits))
    p, q, errors = assess(fixed)
    return p, q, max(errors)


def evaluate(coefficients: Sequence[mpf], x: mpf) -> mpf:
    total = mpf(0)
    for coefficient in reversed(coefficients):
        total = total * x + coefficient
    return total


def declaration(name: str, single: Sequence[mpf], double: Sequence[mpf]) -> str:
    def listed(numbers: Sequence[mpf]) -> str:
        return "{" + ", ".join(repr(float(number)) for number in numbers) + "}"

    return f"inline const Numbers {name}{{{listed(single)}, {listed(double)}}};\n"


def fit_text(fit: Fit) -> str:
    single, double = (minimax(fit, shape) if shape.terms else ([], [], 0) for shape in (fit.single, fit.double))
    errors = " and ".join(f"2^{float(mp.log(error, 2)):.1f}" for _, _, error in (single, double) if error)
    text = f"/// {fit.formula}. Relative error {errors}.\n" + declaration(fit.name, single[0], double[0])
    return text + (declaration(fit.name + "Denominator", single[1], double[1]) if len(double[1]) > 1 else "")


def parts(value: mpf, widths: Sequence[int]) -> list[mpf]:
    result: list[mpf] = []
    for bits in widths:
        result.append(rounded(value - sum(result), bits))
    return result


def short_then_rest(value: mpf, bits: int) -> list[mpf]:
    """Both parts are positive, so that an infinite factor does not give NaN."""
    short = mp.fadd(value, 0, prec=LOG_HIGH_BITS[bits], rounding="d")
    return [short, rounded(value - short, bits)]


def constants_text() -> str:
    text = "/// Each of these is the sum of its parts.\n"
    for name, value, count in [
        ("kPi", +mp.pi, 3),
        ("kTwoThirds", mpf(2) / 3, 2),
        ("kLog2OfE", 1 / mp.ln2, 2),
        ("kLog10OfE", 1 / mp.ln10, 2),
    ]:
        text += declaration(name, parts(value, [SINGLE] * count), parts(value, [DOUBLE] * count))
    text += "\n/// So are these, and the first part times any exponent is exact.\n"
    for name, value in [("kLogOf2", +mp.ln2), ("kLog10Of2", mp.log10(2))]:
        text += declaration(name, short_then_rest(value, SINGLE), short_then_rest(value, DOUBLE))
    count = 38
    with mp.workprec(32 * count + 64):
        bits = int(mp.floor(mp.ldexp(1 / (2 * mp.pi), 32 * count)))
    words = [0, 0] + [bits >> (32 * i) & 0xFFFFFFFF for i in reversed(range(count))]
    text += "\n/// The bits of 1 / (2 pi), from 64 places before the point.\n"
    listed = ", ".join(f"0x{word:08X}" for word in words)
    return text + f"inline constexpr std::array<std::uint32_t, {len(words)}> kTurnsPerRadian{{{listed}}};\n"


def tables(bits: int) -> dict[str, list[mpf]]:
    roots = [mpf(2) ** (mpf(j) / TABLE_SIZE[bits]) for j in range(TABLE_SIZE[bits])]
    inverses = [mpf(short_inverse(*step)) for step in log_steps(bits)]
    logs = [-mp.log(inverse) for inverse in inverses]
    # On the grid of log(2)'s high part, so that sums with its multiples are exact.
    highs = [mp.ldexp(mp.floor(mp.ldexp(log, LOG_HIGH_BITS[bits])), -LOG_HIGH_BITS[bits]) for log in logs]
    return {
        "kRootsOfTwo": [rounded(root, bits) for root in roots],
        "kRootsOfTwoErrors": [rounded(root / rounded(root, bits) - 1, bits) for root in roots],
        "kInversesOfCentres": inverses,
        "kLogsOfCentres": highs,
        "kLogsOfCentresRest": [rounded(log - high, bits) for log, high in zip(logs, highs, strict=True)],
    }


def tables_text() -> str:
    single, double = tables(SINGLE), tables(DOUBLE)
    text = "/// 2^(j / size) with its relative error; and for centres c from 1 to 2, 1 / c and log(c) in two parts.\n"
    return text + "".join(declaration(name, single[name], double[name]) for name in single)


def main() -> None:
    sections = [
        "// Written by tools/fit_polynomials.py: change that, not this. Coefficients start at the constant term.\n"
        "#pragma once\n",
        "#include <array>\n#include <cstdint>\n",
        '#include "loop/math/floats.hpp"\n',
        "namespace matfuse::loop::math {\n",
        *map(fit_text, FITS),
        tables_text(),
        constants_text(),
        "}  // namespace matfuse::loop::math\n",
    ]
    HEADER.write_text("\n".join(sections))
    subprocess.run(["clang-format-19", "-i", HEADER], check=True)


if __name__ == "__main__":
    main()
