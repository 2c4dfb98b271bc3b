"""Growing an array takes linear time: a copy for each step would keep these running for hours."""

import json

import matfuse
import numpy as np
import octave
import pytest

PROGRAMS = [
    "y = []; for k = 1:n, y(end + 1) = k; end",
    "y = []; for k = 1:n, y = [y k]; end",
    "y = []; for k = 1:n, y = [y; k]; end",
    "y = []; for k = 1:n, y = [y; k 2 3]; end",
    "y = []; for k = 1:n, y = [y, [k; 2; 3]]; end",
    "y = []; for k = 1:n, y(end + 1, :) = [k 2 3]; end",
    "y = []; for k = 1:n, y(:, end + 1) = A(:, 1); end",
    "y = []; for k = 1:n, if mod(k, 3) == 0, y = [y; A(1, :)]; end, end",
    "y = []; for k = 1:n, if mod(k, 3) == 0, y = [y, A(:, 1), A(:, 2)]; end, end",
    "y = []; for k = 1:n, if mod(k, 3) == 0, y(end + 1) = k; end, end",
    "y = []; for k = 1:n, if mod(k, 3) == 0, y = [y, single(k)]; end, end",
    "y = ''; for k = 1:n, y = [y, 'ab']; end",
    "y = []; for k = 1:n, y = [y, k * 1i]; end",
    "y = zeros(0, 2); k = 0; while k < n, k = k + 1; y = [y; k k]; end",
    "y = []; for k = 1:n / 10, for j = 1:10, y = [y; k j]; end, end",
    "for k = 1:n / 10, for j = 1:10, y(k, j) = k; end, end",
    "for k = 1:n / 10, for j = 1:10, y(j, k) = k; end, end",
    "s.h = []; for k = 1:n, s.h(end + 1) = k; s.n = k; end, y = s.h;",
    "y = []; for k = 1:n, y = cat(3, y, A); end",
    "y = []; for k = 1:n, y(:, :, k) = A; end",
    "y = []; for k = 1:n, y = push(y, k); end",
    "y = 1; for k = 1:n, y = [y; y(end) + 1]; end",
]
A = np.arange(6.0).reshape(2, 3)


def write(file, code):
    file.write_text(f"function y = {file.stem}(n, A)\n{code}\nend\nfunction y = push(y, v)\ny(end + 1) = v;\nend\n")
    return file


@pytest.fixture(scope="module")
def references(tmp_path_factory):
    folder = tmp_path_factory.mktemp("growth")
    calls = [octave.Call(write(folder / f"grow{k}.m", code), [30, A]) for k, code in enumerate(PROGRAMS)]
    return dict(zip(PROGRAMS, octave.run(calls), strict=True))


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("code", PROGRAMS)
def test_growth(code, order, references, device, tmp_path):
    function = matfuse.function(write(tmp_path / "f.m", code + "; y = y + 0;"), device=device)
    (expected,) = references[code]
    octave.assert_agrees(function(30, A.copy(order)), expected + 0.0 if expected.dtype == np.uint8 else expected)
    assert np.asarray(function(3_000_000, A.copy(order))).size >= (expected.size - 1) * 100_000


@pytest.mark.parametrize("code", PROGRAMS)
def test_a_gpu_launches_nothing_for_each_step(code, shell):
    write(shell.folder / "f.m", code)
    report = json.loads(shell("explain", "f.m", "--args", "double, double(:,:)", "--target", "cuda", "--json"))
    assert not [kernel for kernel in report["kernels"] if kernel["launched_in_loop"] and kernel["device"] == "cuda"]


@pytest.mark.parametrize("order", "FC")
@pytest.mark.parametrize("shape", [(1, 1500, 2), (1, 30, 1, 5), (1, 1, 40), (20, 1, 1, 3)])
def test_linear_store_keeps_the_shape_of_any_array(compiled, shape, order):
    function = compiled("x = f(x, k)", "x(k) = -1;")
    x = np.arange(np.prod(shape), dtype=float).reshape(shape, order="F")
    k = np.array([2.0, 17, x.size])
    np.testing.assert_array_equal(
        np.asarray(function(x.copy(order), k)), np.where(np.isin(x + 1, k), -1, x), strict=True
    )
    with pytest.raises(matfuse.Error, match="no one way to grow"):
        function(x.copy(order), k + 1)
