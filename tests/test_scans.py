"""Recurrences give the bits of a plain loop at any size and in either memory order."""

import matfuse
import numpy as np
import pytest

SHAPES = [(0, 3), (3, 0), (2, 2), (7, 5), (16, 16), (33, 257), (257, 33), (513, 9), (3, 1100)]
ORDERS = pytest.mark.parametrize("order", "FC")


def values(shape, dtype="d", order="F"):
    return np.asarray(np.random.default_rng(5).normal(0, 9, shape).astype(dtype), order=order)


def assert_same_bits(actual, expected):
    actual = np.asarray(actual)
    np.testing.assert_array_equal(actual, expected, strict=True)
    np.testing.assert_array_equal(np.signbit(actual[~np.isnan(actual)]), np.signbit(expected[~np.isnan(expected)]))


@ORDERS
@pytest.mark.parametrize("dtype", "df")
@pytest.mark.parametrize("dim", [1, 2])
def test_sums_are_made_in_order(dim, dtype, order, compiled):
    function = compiled("[y, z] = f(x)", f"y = cumsum(x, {dim}); z = cumsum(x, {dim}, 'reverse');")
    for shape in SHAPES:
        x = values(shape, dtype, order)
        x[:1, :1] = -0.0
        forward, backward = function(x)
        assert_same_bits(forward, np.cumsum(x, dim - 1))
        assert_same_bits(backward, np.flip(np.cumsum(np.flip(x, dim - 1), dim - 1), dim - 1))


@ORDERS
@pytest.mark.parametrize("dim", [1, 2, 3])
def test_any_axis_of_three(dim, order, compiled):
    x = values((19, 21, 37), order=order)
    assert_same_bits(compiled("y = f(x)", f"y = 2 * cumsum(x + 1, {dim});")(x), 2 * np.cumsum(x + 1, dim - 1))


@pytest.mark.parametrize(("dtype", "shape"), [("d", (1301, 1703)), ("h", (4099, 2101))])
def test_result_too_large_for_the_cache(dtype, shape, compiled):
    x = values(shape, dtype)
    np.testing.assert_array_equal(compiled("y = f(x)", "y = cummax(x, 1);")(x), np.maximum.accumulate(x, 0))


@ORDERS
def test_extremes_pass_over_nan(order, compiled):
    function = compiled("[y, k] = f(x)", "w = cummin(x, 1); [y, k] = max(x - w, [], 1);")
    x = values((45, 37), order=order).round()
    x[x % 3 == 0], x[:, 5], x[7, 9] = np.nan, np.nan, np.inf
    rise = x - np.fmin.accumulate(x, 0)
    highest, position = map(np.asarray, function(x))
    np.testing.assert_array_equal(highest[0], np.fmax.reduce(rise, 0))
    np.testing.assert_array_equal(position[0], np.argmax(np.nan_to_num(rise, nan=-1), 0) + 1)


def test_sum_of_singles_after_a_scan_does_not_drift(compiled):
    x = np.full((300_000, 5), 0.1, "f", order="F")
    np.testing.assert_allclose(compiled("y = f(x)", "y = sum(cummax(x, 1), 1);")(x), 30_000, rtol=1e-6)


def test_operand_that_is_used_again_is_not_overwritten(compiled):
    function = compiled("[y, z] = f(x)", "w = sort(x, 2); y = cumsum(w, 1); z = cumsum(sort(w, 1), 1) + w(end, :);")
    x = values((70, 41))
    w = np.sort(x, 1)
    y, z = function(x)
    assert_same_bits(y, np.cumsum(w, 0))
    assert_same_bits(z, np.cumsum(np.sort(w, 0), 0) + w[-1])


@ORDERS
def test_check_fails_only_where_the_loop_would_make_it(order, compiled):
    body = "y = x; for j = 2:size(x, 2), y(:, j) = sqrt(x(:, j)) + y(:, j - 1); end"
    function = compiled("y = f(x)", body)
    x = np.full((21, 19), 4.0, order=order)
    x[:, 0] = -2
    np.testing.assert_array_equal(function(x), np.tile(np.arange(-2.0, 36, 2), (21, 1)))
    x[20, 18] = -1
    with pytest.raises(matfuse.Error, match=r"f\.m:2:.*sqrt\(-1\)"):
        function(x)


@pytest.mark.parametrize("row", ["1", "i"])
@pytest.mark.parametrize("shape", [(9, 3, 2), (600, 70, 40)])
def test_scan_in_a_loop_reads_what_earlier_passes_stored(compiled, shape, row):
    function = compiled(
        "b = f(b)", f"for i = 1:size(b, 1), b(i, :, end:-1:1) = cumsum(round(b({row}, :, :)), 2) / 2; end"
    )
    b = np.asfortranarray(np.random.default_rng(0).integers(9, size=shape), float)
    expected = b.copy()
    for i in range(len(b)):
        expected[i, :, ::-1] = np.cumsum(np.floor(expected[i if row == "i" else 0] + 0.5), 0) / 2
    np.testing.assert_array_equal(np.asarray(function(b)), expected)
