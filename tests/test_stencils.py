"""Chains and loops of stencils, which run as wavefronts on the CPU, and the short integers that they may compute in."""

import json

import matfuse
import numpy as np
import octave
import pytest

AROUND = "around = @(a) circshift(a, 1, 1) + circshift(a, -1, 1) + circshift(a, 1, 2) + circshift(a, -2, 2);"
MIDDLE = "i = 2:size(A, 1) - 1; j = 2:size(A, 2) - 1;"
LOOPS = [
    f"{AROUND} y = A; for t = 1:n, y = around(y) / 4 + B / t; end",
    f"{AROUND} y = A; for t = 1:n, r = y ./ (1 + B); y = around(r) / 5; B = around(B + r) / 9 + y; end; y = y + B;",
    f"{MIDDLE} y = A; for t = 1:n, y(i, j) = (y(i - 1, j) + y(i, j + 1)) .* B(i, j); "
    "y(1, :) = y(2, :); y(:, 1) = y(:, 2); y(:, end) = y(:, end - 1); y(end, :) = t; end",
    f"{MIDDLE} y = A; for t = 1:n, y(:, 1) = 1; y(3, 3) = y(3, 3) + sin(t); "
    "y(i, j) = (y(i, j - 1) + y(i, j + 1)) / 2; end",
    f"{MIDDLE} y = A; h = diff(B, 1, 2); for t = 1:n, h = h + diff(y, 1, 2) / 3; "
    "y(:, j) = y(:, j) + diff(h, 1, 2) / 3; end",
    f"{MIDDLE} y = A; for t = 1:n, next = 0 * y; "
    "next(i, j) = y(i + 1, j - 1) + y(i, j + 1) - B(i, j); B = y; y = next; end",
    "y = A; for t = 1:n, y = conv2(y, [1 2 1; 0 3 1; 2 1 1] / 12, 'same'); end",
    "y = A; for t = 1:n, y = (y([1, 1:end - 1], :) + y(:, [2:end, end]) + y([2:end, 1], [end, 1:end - 1])) / 3; end",
    "y = A; for t = 1:n, y = ([y(:, 1), y(:, 1:end - 1)] + [y(2:end, :); y(end, :)]) / 2; end",
    "y = A; s = 0; for t = 1:n, s = s + 0.1; y = circshift(y, [1 1]) * cos(s); end; y = y + s;",
    "y = A; for t = 1:n, v = y; for j = 2:size(y, 2) - 1, for i = 2:size(y, 1) - 1, "
    "v(i, j) = (y(i - 1, j) + y(i, j + 1)) * B(i, j); end, end, y = v; end",
    "y = A; v = B; [r, c] = size(y); for t = 1:n, for i = 2:r - 1, for j = 2:c - 1, "
    "v(i, j) = v(i, j) - y(i, j - 1) / 9; end, end, for i = 1:r, v(i, 1) = v(i, 2); end, "
    "for j = 1:c, for i = 1:r, y(i, j) = y(i, j) + v(i, j); end, end, end",
    "[r, c] = size(A); y = A; for t = 1:n, y = (y(mod(1:r, r) + 1, :) + y(:, mod((1:c) - 2, c) + 1)) / 2; end",
    "y = A > 0.5; for t = 1:n, s = y + circshift(y, 1, 1); s = s + circshift(s, 1, 2); y = s == 1 | s == 2; end",
    "y = cat(3, A, B, A .* B, A, -B, A, B, B, A, B); for t = 1:n, y(2:end, 2:end - 1, 2:end - 1) = "
    "(y(1:end - 1, 3:end, 2:end - 1) + y(2:end, 1:end - 2, 1:end - 2) + y(2:end, 2:end - 1, 3:end)) / 3; end",
]
# Only a GPU fuses these.
LOOPS_OVER_VECTORS = [
    "y = A(:); v = B(:); for t = 1:n, w = 2 * y - v; w(2:end - 1) = w(2:end - 1) + diff(y, 2) / 3; w(1) = sin(t); "
    "w(end) = w(end - 1); v = y; y = w; end",
    "y = A(:)'; c = B(:)'; for t = 1:n, y = y - c .* (y - circshift(y, 1)) / 2 + circshift(y, -2) / 99; end",
]
CHAINS = [
    "g = conv2(exp(A), [1 -2 1; 3 0 1], 'same'); y = conv2(g .^ 2, ones(3), 'valid');",
    "g = exp(A); y = g + circshift(g, [1 -1]) + circshift(g, [0 2]) + circshift(g, [-3 0]);",
    "g = exp(A) + B; h = diff(g, 2, 2) ./ 3; "
    "y = [g(:, 2:end - 1) + diff(g(:, 2:end), 1, 2); h .* h + circshift(h, 1, 2)];",
    "y = A; g = exp(y); y(1:2, 2:end) = g(2:3, 1:end - 1) + g(1:2, 2:end) + g(3:4, 2:end);",
    "g = exp(A); g(:, 1) = 0; g(2, :) = 7; y = diff(g, 1, 2) + diff(circshift(g, 1, 1), 1, 2);",
    "I = uint8(255 * A); y = uint8(hypot(conv2(double(I), [1 0 -1; 2 0 -2], 'same'), 3));",
    "I = uint8(255 * A); g = [1 4 6 4 1] / 16; y = uint8(conv2(g, g, single(I), 'same'));",
    "I = int16(6e4 * (A - 0.5)); y = int16(double(I) / 4 - double(circshift(I, 1, 2)) * 3 + 0.5);",
    "I = int8(9 * (A - 0.5)); y = 1 ./ (-double(I) .* (B > 0.5) * 3) + 1 ./ (abs(double(I)) - 2 * double(I));",
    "I = uint8(255 * A); y = max(double(I) - 100, 3 * double(I) / 8) .* double(I) + double(I / 2 + 100);",
]
SHAPES = [(4, 5), (67, 9), (131, 203), (1100, 37)]


def arguments(shape):
    random = np.random.default_rng(3)
    return random.random(shape), random.random(shape), 0 if shape == (67, 9) else 29


@pytest.fixture(scope="module")
def references(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stencils")
    files = {program: folder / f"program{k}.m" for k, program in enumerate(LOOPS + LOOPS_OVER_VECTORS + CHAINS)}
    for program, file in files.items():
        file.write_text(f"function y = {file.stem}(A, B, n)\n{program}\nend\n")
    # Octave takes too long over the elements of the large shapes.
    shapes = {program: SHAPES[:2] + [(37, 41)] if "for i" in program else SHAPES for program in files}
    calls = [octave.Call(file, arguments(shape)) for program, file in files.items() for shape in shapes[program]]
    results = iter(octave.run(calls))
    return {program: (file, {shape: next(results)[0] for shape in shapes[program]}) for program, file in files.items()}


@pytest.mark.parametrize("order", "FC")
@pytest.mark.parametrize("program", LOOPS + LOOPS_OVER_VECTORS + CHAINS)
def test_agrees_with_octave(program, order, device, references):
    file, results = references[program]
    function = matfuse.function(file, device=device)
    for shape, expected in results.items():
        *arrays, n = arguments(shape)
        octave.assert_agrees(function(*(array.copy(order) for array in arrays), n), expected, 1e-11)


@pytest.mark.parametrize("program", LOOPS + CHAINS[:2])
def test_is_a_wavefront(program, shell):
    shell.write(f=f"function y = f(A, B, n)\n{program}")
    report = json.loads(shell("explain", "f.m", "--args", "double(:,:), double(:,:), double", "--json"))
    assert any(kernel["contains_loop"] and kernel["lanes"] == "within an item" for kernel in report["kernels"])


def test_sums_of_logicals_are_bytes(shell):
    shell.write(
        f="function y = f(A)\ns = A + circshift(A, 1, 1) + circshift(A, -1, 1);\ny = s + circshift(s, 1, 2) > 3;"
    )
    assert "f64[" not in shell("explain", "f.m", "--args", "logical(:,:)", "--show", "plan")


def test_a_stage_that_stays_only_for_its_checks(compiled):
    function = compiled(
        "y = f(A, B, n)",
        "y = A; for t = 1:n, y(1:end - 1, 2:end) = t; unused = A(1 + mod(4 * ones(size(A) - 1), end) + B(1)); "
        "y(2:end - 1, 3:end) = y(1:end - 2, 2:end - 1) / 2; end",
    )
    expected = np.ones((60, 70), order="F")
    expected[:-1, 1:], expected[1:-1, 2:] = 3, 1.5
    np.testing.assert_array_equal(np.asarray(function(np.ones((60, 70), order="F"), np.zeros(2), 3)), expected)
