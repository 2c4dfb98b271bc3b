"""Reductions with so few results that a GPU spreads each over several threads, or needs only one kernel."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal


@pytest.mark.parametrize(("rows", "columns"), [(2, 23), (3, 24), (37, 129), (4097, 25)])
def test_along_rows(compiled, rows, columns):
    x = np.asfortranarray(np.random.default_rng(0).integers(0, 9, (rows, columns)).astype(float))
    x[1, :-1] = np.nan
    mean, least, position = compiled("[m, v, k] = f(x)", "m = mean(x, 2); [v, k] = min(x, [], 2);")(x)
    assert_allclose(np.asarray(mean)[:, 0], x.mean(1), rtol=1e-13)
    assert_array_equal(np.asarray(least)[:, 0], np.nanmin(x, 1))
    assert_array_equal(np.asarray(position)[:, 0], np.nanargmin(x, 1) + 1)


@pytest.mark.parametrize("shape", [(30, 70), (20_001, 3)])
def test_along_columns_in_one_chunk_and_in_several(compiled, shape):
    x = np.asfortranarray(np.random.default_rng(0).integers(0, 999, shape).astype(float))
    mean, most, position = compiled("[m, v, k] = f(x)", "m = mean(x, 1); [v, k] = max(x, [], 1);")(x)
    assert_allclose(np.asarray(mean)[0], x.mean(0), rtol=1e-13)
    assert_array_equal(np.asarray(most)[0], x.max(0))
    assert_array_equal(np.asarray(position)[0], x.argmax(0) + 1)


@pytest.mark.parametrize(("length", "centres"), [(5, 23), (5, 49), (23, 24), (24, 30)])
def test_a_short_sum_in_a_longer_search(compiled, length, centres):
    x, c = (np.random.default_rng(n).integers(0, 3, (n, length)).astype(float).T for n in (19, centres))
    nearest = compiled("[d, k] = f(x, c)", "[d, k] = min(sum((c - permute(x, [1 3 2])) .^ 2, 1), [], 2);")
    distances = ((c[:, :, None] - x[:, None]) ** 2).sum(0)
    least, position = (np.asarray(result).ravel() for result in nearest(x, c))
    assert_array_equal(least, distances.min(0))
    assert_array_equal(position, distances.argmin(0) + 1)


@pytest.mark.parametrize("length", [2, 63, 8191, 20_001])
def test_totals_of_one_chunk_and_of_several(compiled, length):
    x = np.random.default_rng(length).integers(0, 50, length).astype(float)
    totals = compiled("y = f(x, n)", "[v, k] = max(x); y = [mean(x) * exp(n), v, k];")
    assert_allclose(np.asarray(totals(x, 0)), [x.mean(), x.max(), x.argmax() + 1], rtol=1e-13)


@pytest.mark.parametrize("order", "FC")
@pytest.mark.parametrize("shape", [(6, 30_001), (300, 70), (5000, 50), (50, 5000)])
def test_a_reduction_that_uses_another(compiled, shape, order):
    x = np.asarray(np.random.default_rng(0).integers(0, 99, shape), float, order)
    spread = compiled("y = f(x)", "y = sum(abs(x - sum(x == max(x, [], 2), 2)), 2);")
    assert_array_equal(np.asarray(spread(x))[:, 0], abs(x - (x == x.max(1)[:, None]).sum(1)[:, None]).sum(1))
    total = compiled("y = f(x)", "y = sum(sum(x - max(x, [], 1), 1));")
    assert total(x) == (x - x.max(0)).sum()


@pytest.mark.parametrize("order", "FC")
@pytest.mark.parametrize("shape", [(7, 3001), (3001, 7), (2, 5), (5, 1)])
def test_the_few_least_of_each_column(compiled, shape, order):
    x = np.asarray(np.random.default_rng(0).choice([-np.inf, -1, 0, 2, np.inf, np.nan], shape), order=order)
    for name, keys in [("mink", x), ("maxk", -x)]:
        values, positions = compiled("[y, k] = f(x)", f"[y, k] = {name}(x, 4, 1);")(x)
        expected = np.argsort(keys, 0, kind="stable")[:4]
        assert_array_equal(np.asarray(positions).reshape(expected.shape), expected + 1)
        assert_array_equal(np.asarray(values).reshape(expected.shape), np.take_along_axis(x, expected, 0))
