"""Small programs that are easy to compile wrongly, most of them shrunk from random ones."""

import re

import matfuse
import numpy as np
import pytest
import scipy.signal


def test_private_copies_of_sums_fit_the_shared_memory(compiled):
    bins = np.arange(600.0) % 33 + 1
    total = compiled("y = f(k, n)", "y = accumarray(k, k / 2, [n, 1]);")
    np.testing.assert_array_equal(np.asarray(total(bins, 33)), np.bincount(bins.astype(int), bins / 2)[1:])


def test_any_along_a_given_dimension_keeps_the_other_extents(evaluate):
    assert evaluate("any(x, 1)", np.zeros((0, 0))).shape == (1, 0)  # Octave gives a scalar.


def test_a_while_loop_may_name_an_integer(compiled):
    halve = compiled("b = f(b)", "k = 0; while k < 4 && b < 99, k = k + 1; m = b > 1; h = b / 2; b(m) = h(m); end")
    assert np.asarray(halve(12.0)) == 0.75


@pytest.mark.parametrize(
    ("literal", "value"),
    [
        ("int64(9007199254740993)", np.int64(2**53 + 1)),
        ("int64(-9223372036854775807)", np.int64(1 - 2**63)),
        ("int64(9223372036854775809)", np.int64(2**63 - 1)),
        ("uint64(14695981039346656037)", np.uint64(14695981039346656037)),
        ("uint64(18446744073709551616)", np.uint64(2**64 - 1)),
        ("uint64(-9007199254740993)", np.uint64(0)),
        ("int64(2.5e10)", np.int64(25 * 10**9)),
        ("0xCBF29CE484222325", np.uint64(0xCBF29CE484222325)),
        ("0x8000000000000001s64", np.int64(1 - 2**63)),
        ("0x80s8", np.int8(-128)),
    ],
)
def test_long_integer_literals_are_exact(tmp_path, literal, value):
    (tmp_path / "f.m").write_text(f"function y = f()\ny = {literal};\nend\n")
    np.testing.assert_array_equal(matfuse.function(tmp_path / "f.m")(), value, strict=True)


@pytest.mark.parametrize(
    "body",
    [
        "v = flipud(c); for t = 1:n, v = imag(c) / 2; end; x = v; y = c;",
        "v = flipud(c); for t = 1:n, v = v .* v + c; end; x = v; y = c;",
        "x = flipud(c); y = x; for t = 1:n, x = x .* x + c; end; for t = 1:n + 1, y = y .* 0 + c; end",
        "s = c(:, 2); x = c; for t = 1:n, s = s / 2 + c(:, 1); x(:, t) = s; end; y = [c(:, 1) + s - s, c(:, 2:end)];",
    ],
)
def test_what_a_loop_reads_is_right_after_it_has_not_run(compiled, body):
    c = np.arange(600.0).reshape(20, 30) * (1 + 2j)
    np.testing.assert_array_equal(np.asarray(compiled("[x, y] = f(c, n)", body)(c, 0)[1]), c)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_stencil_reads_an_array_that_is_larger_than_its_result(compiled, dtype):
    """Its result may fit a GPU's tile, or a part of one, where that array does not."""
    sources = {
        "once": "w = round(x); y = conv2(w, [1 2 3; 4 5 6; 7 8 9], 'same');",
        "steps": "y = x(2:end, 2:end); for t = 1:3, y(2:end, :) = y(1:end - 1, :) + x(3:end, 2:end); end",
    }
    for name, body in sources.items():
        function = compiled("y = f(x)", body)
        for shape in [(3, 4), (2, 7), (9, 8), (5, 9), (3, 16), (127, 31), (128, 32), (129, 33), (64, 64)]:
            x = np.asfortranarray(np.random.default_rng(0).integers(-9, 9, shape), dtype)
            y = (
                scipy.signal.convolve2d(x, np.arange(1, 10).reshape(3, 3), "same")
                if name == "once"
                else x[1:, 1:].copy()
            )
            for _ in range(3 * (name == "steps")):
                y[1:] = y[:-1] + x[2:, 1:]
            np.testing.assert_array_equal(np.asarray(function(x)).reshape(y.shape), y)


def test_work_that_a_loop_carries_may_be_the_same_for_all_elements(compiled):
    body = "y = uint8(x); v = ones(size(x)); for t = 1:n, y = uint8(v); v = v - fix(v); y = y ./ uint8(v); end"
    np.testing.assert_array_equal(np.asarray(compiled("y = f(x, n)", body)(np.ones((5, 4)), 1)), np.full((5, 4), 255))


def test_a_loop_that_may_settle_fits_a_large_block(shell):
    """A GPU cannot launch 512 threads of more than 128 registers."""
    shell.write(f="function x = f(x, n)\nfor t = 1:n, x(1, :) = x(end, :) / 2; end\nend")
    ptx = shell("explain", "f.m", "--args", "double(:,:), double", "--show", "ptx")
    assert max(map(int, re.findall(r"maxnreg (\d+)", ptx))) <= 128


def test_a_program_without_kernels_has_no_ptx(shell):
    shell.write(f="function y = f(x)\ny = x + 1;\nend")
    assert shell("explain", "f.m", "--args", "double", "--show", "ptx").strip() == ""


def test_a_loop_may_carry_an_array_whose_extent_gets_another_name(compiled):
    shift = compiled(
        "b = f(a, b, c)",
        "[m, n] = size(a); v = single(c); for i = 2:m, v(i, :) = v(i, :) / 2; end\n"
        "c(1 + mod(ones(m - 2, n - 2), end)) = 1; k = 0;\n"
        "while k < 4, k = k + 1; w = v ./ ones(m, n); b = mod([b(:, 1:end - 1), c(:, 2)], 7); end",
    )
    a, b, c = (np.arange(8200 * 8).astype(np.int8).reshape(8200, 8)[::2, k::2] for k in (0, 1, 0))
    np.testing.assert_array_equal(np.asarray(shift(a, b, c)), np.column_stack([b[:, :-1], c[:, 1]]) % 7)


@pytest.mark.parametrize("dtype", [np.int8, np.int16, np.int32, np.int64])
@pytest.mark.parametrize("minus", ["-b", "0 - b", "b * -1", "-double(b)", "0 - double(b)", "-1 * double(b)"])
def test_a_negation_inside_two_extremes(compiled, dtype, minus):
    a, b, c = np.asfortranarray(np.random.default_rng(0).integers(-99, 99, (3, 70, 9), dtype))
    others = "a = double(a); c = double(c);" * ("double" in minus)
    extremes = compiled(
        "[x, y, z, w] = f(a, b, c)",
        f"{others} n = {minus}; x = max(max(a, n), c); y = min(c, min(n, a));"
        "z = max(abs(b), [], 1); w = min(n, [], 2);",
    )
    expected = np.max([a, -b, c], 0), np.min([a, -b, c], 0), abs(b).max(0)[None], (-b).min(1)[:, None]
    for actual, wanted in zip(extremes(a, b, c), expected, strict=True):
        np.testing.assert_array_equal(np.asarray(actual), wanted)


def test_the_driver_is_shown_no_negation_of_integers(shell):
    shell.write(f="function y = f(x)\ny = max(abs(x));")
    ptx = shell("explain", "f.m", "--args", "int32(:,1)", "--target", "cuda", "--show", "ptx")
    assert "max.s32" in ptx
    assert "neg.s" not in ptx
