"""Views whose layouts are composed of steps, against NumPy's index arithmetic."""

import matfuse
import numpy as np
import pytest


def permute(rng, a):
    order = rng.permutation(a.ndim)
    return f"permute({','.join(str(axis + 1) for axis in order)})", a.transpose(order)


def cut(rng, a):
    ranges = []
    for axis, n in enumerate(a.shape):
        step = int(rng.choice([1, 1, 2, 3, -1, -2]))
        first, last = sorted(rng.integers(1, n + 1, 2), reverse=step < 0)
        ranges.append(f"{first}:{step}:end-{n - last}" if rng.random() < 0.5 else f"end-{n - first}:{step}:{last}")
        a = np.take(a, np.arange(first, last + np.sign(step), step) - 1, axis)
    return f"slice({','.join(ranges)})", a


def pad(rng, a):
    widths = rng.integers(0, 4, (a.ndim, 2))
    return f"pad({''.join(f'[{before} {after}], ' for before, after in widths)}-7)", np.pad(
        a, widths, constant_values=-7
    )


def tile(_, a):
    if a.ndim % 2:
        return "", a
    rank = a.ndim // 2
    shape = [a.shape[axis] * a.shape[rank + axis] for axis in range(rank)]
    return "tiled", a.transpose([axis + half for axis in range(rank) for half in (rank, 0)]).reshape(shape)


def im2col(rng, a):
    window = [int(rng.integers(1, min(n, 3) + 1)) for n in a.shape[:2]]
    places = np.lib.stride_tricks.sliding_window_view(a, (*window, *a.shape[2:]))
    columns = places.reshape(np.prod(places.shape[: a.ndim]), -1, order="F").T
    return f"im2col({','.join(map(str, window))})", columns


def rows(rng, a):
    if a.ndim != 1:
        return "", a
    width = rng.choice([w for w in range(1, len(a) + 1) if len(a) % w == 0])
    return f"rows({width})", a.reshape(-1, width)


@pytest.mark.parametrize("seed", range(60))
def test_random_layout(seed, compiled):
    rng = np.random.default_rng(seed)
    shape = rng.integers(2, [40, 30, 8, 6][seed % 4], seed % 4 + 1)
    memory = np.float32(rng.permutation(2 * shape.prod()))
    array = [
        memory[::2].reshape(shape),
        memory[: shape.prod()].reshape(shape, order="F"),
        memory[: shape.prod()].reshape(shape)[::-1],
        np.broadcast_to(memory[: shape[-1]], shape),
    ][rng.integers(4)]
    text, expected = f"single({','.join(':' * array.ndim)})", array
    for step in rng.choice([permute, cut, pad, tile, im2col, rows], 4):
        more, expected = step(rng, expected)
        text += " " + more
    view = matfuse.View(text, array)
    assert view.shape == expected.shape, text
    assert matfuse.View(view.type, array).type == view.type
    doubled, total = compiled("[y, s] = f(x)", "y = 2 * x; s = sum(double(x(:)));")(view)
    np.testing.assert_array_equal(np.asarray(doubled).reshape(view.shape), 2 * expected, text)
    assert float(total) == expected.sum(dtype=float)


def test_tensor_map_has_the_values_of_its_array(tmp_path, device):
    (tmp_path / "f.m").write_text("function y = f(x)\ny = x' + 1;\nend")
    function = matfuse.function(tmp_path / "f.m", device=device, args="single(:,:) tensormap(32,32)")
    x = np.float32(np.random.default_rng(0).random((67, 45)))
    np.testing.assert_array_equal(function(x), x.T + 1)


def test_declared_order_spares_a_variant_and_excludes_no_array(shell, tmp_path):
    shell.write(f="function y = f(x)\ny = x + 1;\nend")
    shell("build", "f.m", "--args", "double(:,:) row_major", "--target", "cpu:baseline", "-o", "f.mfm")
    assert "in 2 variants" in shell("inspect", "f.mfm")
    kernel = matfuse.load(tmp_path / "f.mfm").kernels["f"]
    for order in "CF":
        x = np.arange(12.0).reshape(3, 4, order=order)
        np.testing.assert_array_equal(kernel(x), x + 1)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("single(:,:) permute(1,1)", "each axis once"),
        ("single(:,:) permute(1,2,3)", "given 3 axes of a view that has 2"),
        ("single(:,:) slice(1:9,:)", "slice from 1 to 9 leaves an axis of 4 elements"),
        ("single(:,:) slice(0:2,:)", "a position from 1"),
        ("single(:,:) unpack(uint4)", "unpack reads integers"),
        ("uint8(:,:) unpack(uint4, 2, bits(4, 0, 5:4))", "leaves its period"),
        ("uint8(:,:) unpack(uint4, 2, bits(4, 6))", "within one integer"),
        ("single(:,:) shuffled", "expected a step of layout"),
        ("q9_9(:,:)", "expected an element type"),
        ("double(:,:)", r"must be double\(:,:\), not single\(4,6\)"),
        ("quantized(single(:,:), single)", "made of 2 arrays, not 1"),
        ("quantized(" * 99, "nest at most"),
    ],
)
def test_wrong_view_is_refused(text, message):
    with pytest.raises(matfuse.Error, match=message):
        matfuse.View(text, np.zeros((4, 6), np.float32))


@pytest.mark.parametrize("order", "FC")
@pytest.mark.parametrize("rows", [2, 3, 8])
def test_a_store_to_every_other_row(compiled, rows, order):
    x = np.asarray(np.arange(rows * 35.0).reshape(rows, 5, 7), order=order)
    expected = x.copy()
    expected[::2] = x[::2] * x[1::2]
    f = compiled("x = f(x)", "x(1:2:end, :, :) = x(1:2:end, :, :) .* x(2:2:end, :, :);")
    np.testing.assert_array_equal(np.asarray(f(x)), expected)
