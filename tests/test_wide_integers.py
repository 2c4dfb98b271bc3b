"""64-bit integers beside doubles, where a double cannot hold the operand or the result."""

import math
import operator
from fractions import Fraction

import matfuse
import numpy as np
import pytest

ARITHMETIC = {"+": operator.add, "-": operator.sub, ".*": operator.mul, "./": operator.truediv}
COMPARISONS = {"<": operator.lt, "<=": operator.le, "==": operator.eq, "~=": operator.ne, ">": operator.gt}
DOUBLES = [0, 0.1, 0.3, 0.5, 1, 1.5, 3, 1e-3, 1e9, 1 - 2**-53, 2**52 - 0.5, 2**53, 2**63, 2**64, 2**65, 1e300, 1e-310]


def operands(kind):
    limits, random = np.iinfo(kind), np.random.default_rng(0)
    edges = [limits.min, limits.min + 1, limits.max, limits.max - 1, 0, 1, 5, 15, 2**53 + 1, 2**62 - 1, 2**63 - 1]
    drawn = random.integers(limits.min, limits.max, 40, kind) >> random.integers(0, 40, 40, kind)
    doubles = np.concatenate([np.float64(DOUBLES), random.random(30) * 2.0 ** random.integers(-12, 66, 30)])
    return np.concatenate([np.array(edges, kind), drawn])[:, None], np.concatenate([doubles, -doubles])[None, :]


def rounded(apply, x, y, kind):
    """The result with 100 significant bits, rounded and saturated."""
    limits = np.iinfo(kind)
    if apply is operator.truediv and y == 0:
        return 0 if x == 0 else limits.max if (x > 0) == (math.copysign(1, y) > 0) else limits.min
    exact = apply(Fraction(x), Fraction(y))
    unit = Fraction(2) ** (math.floor(abs(exact)).bit_length() - 100)
    size = math.floor(round(abs(exact) / unit) * unit + Fraction(1, 2))
    return min(max(size if exact > 0 else -size, limits.min), limits.max)


def both_ways(tmp_path, device, kind, symbol):
    (tmp_path / "f.m").write_text(f"function [a, b] = f(n, d)\na = n {symbol} d; b = d {symbol} n;")
    return matfuse.function(tmp_path / "f.m", device=device, args=f"{kind}(:,1), double(1,:)")


@pytest.mark.parametrize("kind", ["int64", "uint64"])
@pytest.mark.parametrize("symbol", ARITHMETIC)
def test_arithmetic_is_rounded_once(tmp_path, device, kind, symbol):
    n, d = operands(kind)
    a, b = both_ways(tmp_path, device, kind, symbol)(n, d)
    each = np.frompyfunc(lambda x, y: rounded(ARITHMETIC[symbol], x, y, kind), 2, 1)
    np.testing.assert_array_equal(np.asarray(a), each(n.astype(object), d.astype(object)).astype(kind))
    np.testing.assert_array_equal(np.asarray(b), each(d.astype(object), n.astype(object)).astype(kind))


@pytest.mark.parametrize("symbol", ARITHMETIC)
def test_arithmetic_with_what_is_not_finite(tmp_path, device, symbol):
    n, d = np.array([[-3], [0], [2**62 + 1]]), np.array([[np.inf, -np.inf, np.nan]])
    results = both_ways(tmp_path, device, "int64", symbol)(n, d)
    with np.errstate(all="ignore"):
        for result, limit in zip(results, [ARITHMETIC[symbol](n, d), ARITHMETIC[symbol](d, n)], strict=True):
            np.testing.assert_array_equal(np.asarray(result), np.select([limit > 0, limit < 0], [2**63 - 1, -(2**63)]))


@pytest.mark.parametrize("kind", ["int64", "uint64"])
@pytest.mark.parametrize("symbol", COMPARISONS)
def test_comparisons_are_exact(tmp_path, device, kind, symbol):
    n, d = operands(kind)
    a, b = both_ways(tmp_path, device, kind, symbol)(n, d)
    np.testing.assert_array_equal(np.asarray(a), COMPARISONS[symbol](n.astype(object), d.astype(object)))
    np.testing.assert_array_equal(np.asarray(b), COMPARISONS[symbol](d.astype(object), n.astype(object)))


@pytest.mark.parametrize("kind", ["int64", "uint64"])
def test_ranges(tmp_path, device, kind):
    (tmp_path / "f.m").write_text("function [y, n] = f(a, s, z)\ny = a:s:z; n = 0 * a; for k = y, n = k; end")
    f = matfuse.function(tmp_path / "f.m", device=device, args=f"{kind}, double, {kind}")
    low, high, far = np.iinfo(kind).min, np.iinfo(kind).max, 2**60
    cases = [(far + 1, 2, far + 8), (far + 7, -3, far), (high - 2, 1, high), (low, 2**62, high), (high, -(2**63), low)]
    for first, step, last in [*cases, (far + 1, 1, far), (far, -1, far + 1), (far, 5, far)]:
        expected = list(range(first, last + (1 if step > 0 else -1), step))
        y, n = map(np.asarray, f(first, step, last))
        assert (y.dtype, y.tolist(), n) == (kind, [expected], expected[-1] if expected else 0)
    assert f(far, 0, far + 1)[0].shape == (1, 0)
    for arguments, message in [((far, 0.5, far + 1), "whole numbers"), ((low, 1, high), "too large")]:
        with pytest.raises(matfuse.Error, match=message):
            f(*arguments)


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("int64(9007199254740993):int64(9007199254740995)", [[2**53 + 1, 2**53 + 2, 2**53 + 3]]),
        ("int64(x):64.5", [[62, 63, 64]]),
        ("uint64(x - 60):-1:-3", [[2, 1, 0]]),
        ("nchoosek(int64(x), 31)", math.comb(62, 31)),
        ("nchoosek(uint64(x + 5), 33)", math.comb(67, 33)),
        ("nchoosek(uint64(x + 50), 56)", 2**64 - 1),
    ],
)
def test_whole_numbers_past_flintmax(evaluate, code, expected):
    assert evaluate(code, 62.0).tolist() == expected
