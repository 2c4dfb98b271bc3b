"""Reads and additions at computed indices, whichever way they reach memory."""

import matfuse
import numpy as np
import pytest

RANDOM = np.random.default_rng(6)


@pytest.mark.parametrize("dtype", ["?", "B", "h", "f", "d", "F"])
def test_table_of_any_length(dtype, compiled):
    function = compiled("y = f(table, k)", "y = table(double(k) + 1);")
    for length in (2, 3, 63, 255, 256, 257, 1001):
        table = RANDOM.integers(0, 2 if dtype == "?" else 200, length).astype(dtype)
        table = table * (1 + 2j) if dtype == "F" else table
        k = np.resize(np.arange(length, dtype="H")[::-1], 1003)
        np.testing.assert_array_equal(function(table, k), table[k])
        with pytest.raises(matfuse.Error, match=f"index {length + 1} is out of range"):
            function(table, np.append(k, length).astype("H"))


@pytest.mark.parametrize(("kind", "length"), [("uint8", 256), ("int16", 300), ("single", 256), ("double", 100)])
def test_table_of_known_length(kind, length, compiled, shell):
    body = f"table = {kind}(cumsum(mod(1:{length}, 2))); y = table(min(double(x), {length - 1}) + 1);"
    x = RANDOM.integers(0, 256, (37, 29), "B")
    np.testing.assert_array_equal(compiled("y = f(x)", body)(x), np.minimum(x.astype(int), length - 1) // 2 + 1)
    assert "checked" not in shell("explain", shell.folder / "f.m", "--args", "uint8(:,:)", "--show", "plan")


def test_index_that_its_class_does_not_keep_in_range(compiled):
    function = compiled("y = f(x)", "table = cumsum(1:255); y = table(double(x) + 1);")
    with pytest.raises(matfuse.Error, match="index 256 is out of range"):
        function(np.arange(256, dtype="B"))


@pytest.mark.parametrize("order", "FC")
def test_indices_that_are_mostly_runs(order, compiled):
    body = "[m, n] = size(x); i = max((1:m) - r, 1); y = x(i, [2:n 1]) - x(i, :) + x([m 1:m - 1], min((1:n) + r, n));"
    function = compiled("y = f(x, r)", body)
    for m, n, r in [(2, 2, 1), (131, 70, 3), (70, 131, 40)]:
        x = np.asarray(RANDOM.random((m, n)), order=order)
        rows = x[np.maximum(np.arange(m) - r, 0)]
        expected = np.roll(rows, -1, 1) - rows + np.roll(x, 1, 0)[:, np.minimum(np.arange(n) + r, n - 1)]
        np.testing.assert_array_equal(function(x, r), expected)


@pytest.mark.parametrize("order", "FC")
@pytest.mark.parametrize("dtype", "Bh")
def test_neighbouring_pixels_up_to_the_last(dtype, order, compiled):
    function = compiled("y = f(v, p, q)", "y = interp2(double(v), q, p);")
    for m, n in [(2, 2), (5, 31)]:
        v = np.asarray(RANDOM.integers(0, 256, (m, n)).astype(dtype), order=order)
        p, q = (np.resize(g, 999) for g in np.mgrid[: 2 * m - 1, : 2 * n - 1])
        corners = [v[(p + i) // 2, (q + j) // 2] / 4 for i in (0, 1) for j in (0, 1)]
        np.testing.assert_array_equal(np.ravel(function(v, p / 2 + 1, q / 2 + 1)), sum(corners))


EDGES = {
    "even": np.linspace(-1, 1, 41),
    "crowded": np.sort(RANDOM.normal(0, 1, 60) ** 5),
    "repeated": np.repeat([-1.0, 0, 0.5], 7),
    "all equal": np.zeros(9),
    "endless": np.r_[-np.inf, np.linspace(-1, 1, 20), np.inf],
    "huge": np.r_[-1.7e308, np.linspace(-1, 1, 20), 1.7e308],
}


def test_many_searches_in_one_table(compiled):
    function = compiled("y = f(edges, x)", "y = lookup(edges, x);")
    for edges in EDGES.values():
        near = [edges, np.nextafter(edges, 9), np.nextafter(edges, -9), [np.inf, -np.inf, np.nan]]
        for count in (20, 9001):
            x = np.concatenate([*near, RANDOM.normal(0, 1, count)])
            np.testing.assert_array_equal(function(edges, x), np.searchsorted(edges, x, "right"))


def test_masked_out_indices_are_not_checked(compiled):
    function = compiled("y = f(k, x, keep)", "y = accumarray(k(keep), x(keep), [50 1]);")
    k, x = RANDOM.integers(-9, 60, 100_003) * 1.0, RANDOM.integers(0, 9, 100_003) * 1.0
    keep = (k >= 1) & (k <= 50)
    expected = np.bincount(k[keep].astype(int) - 1, x[keep], 50)
    np.testing.assert_array_equal(function(k, x, keep), expected)
    np.testing.assert_array_equal(function(k, x, np.append(keep, False)), expected)
    np.testing.assert_array_equal(function(k, x, keep & False), np.zeros(50))
    with pytest.raises(matfuse.Error, match="index 100005 is out of range"):
        function(k, x, np.append(keep, [False, True]))
    with pytest.raises(matfuse.Error, match="index must be a positive whole number"):
        function(k, x, k <= 50)


def test_gather_from_an_array_that_is_known_to_be_empty(compiled):
    function = compiled(
        "b = f(a, b)",
        "[m, n] = size(a); v = b(1, :, min(2:end+1, end)); for i = 1:m, b = max(v(1, :, [2:end, 1]), ones(1, n)); end",
    )
    assert function(np.ones((6, 0)), np.ones((1, 0, 6), order="F")).shape == (1, 0, 6)
