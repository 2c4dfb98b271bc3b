"""Dense algebra at the two ends of its range: matrices in registers, and those that LAPACK works on in blocks."""

import re
import subprocess

import matfuse
import numpy as np
import pytest
import scipy.linalg

RANDOM = np.random.default_rng(0)


@pytest.fixture
def program(tmp_path):
    def write(results, body):
        file = tmp_path / "f.m"
        file.write_text(f"function [{results}] = f(a)\n{body}\nend\n")
        return file

    return write


def assert_close(actual, expected, scale, tolerance=64):
    limit = tolerance * np.finfo(actual.dtype).eps * scale
    np.testing.assert_allclose(actual.reshape(np.shape(expected)), expected, rtol=0, atol=limit)


def awkward(n, dtype):
    """Random matrices, and those with repeated, vanishing, huge or tiny values."""
    whole = RANDOM.integers(-1, 2, (300, n, n))
    graded = RANDOM.standard_normal((300, n, n)) * 10.0 ** RANDOM.integers(-12, 1, (300, n, n))
    plain = RANDOM.standard_normal((300, n, n))
    huge = np.finfo(dtype).max ** 0.8
    return np.concatenate([plain, whole, graded, np.eye(n) + 1e-7 * plain, plain[:9] * huge, plain[:9] / huge]).astype(
        dtype
    )


def in_registers(program, command, results, body, n, dtype="float64"):
    file = program(results, body)
    declared = f"{'complex ' * (dtype == 'complex128')}{'single' if dtype == 'float32' else 'double'}({n},{n})"
    explain = [command, "explain", file, "--args", declared, "--show", "plan"]
    plan = subprocess.run(explain, check=True, stdout=subprocess.PIPE, text=True).stdout
    assert not re.search(r"\b(solve|divide|invert|lu|cholesky|svd|eigenvalues|print)\b", plan)
    return matfuse.function(file, args=declared)


@pytest.mark.parametrize("dtype", ["float64", "complex128"])
@pytest.mark.parametrize("n", [2, 3, 4])
def test_small_systems_stay_in_registers(program, command, n, dtype):
    body = "y = inv(a); d = det(a); x = a \\ a(1, :).'; r = chol(a' * a);"
    f = in_registers(program, command, "y, d, x, r", body, n, dtype)
    for parts in RANDOM.standard_normal((100, 2, n, n)):
        a = parts[0] + 1j * parts[1] if dtype == "complex128" else parts[0]
        a[0, 0] = 0
        expected = np.linalg.inv(a), np.linalg.det(a), np.linalg.solve(a, a[0]), scipy.linalg.cholesky(a.conj().T @ a)
        for actual, wanted in zip(f(a), expected, strict=True):
            assert_close(np.asarray(actual), wanted, np.linalg.cond(a) * np.abs(wanted).max())


@pytest.mark.parametrize("dtype", ["float64", "float32"])
@pytest.mark.parametrize("n", [2, 3, 4])
def test_small_values_stay_in_registers(program, command, n, dtype):
    f = in_registers(program, command, "s, e, m", "s = svd(a); e = eig(a + a'); m = norm(a);", n, dtype)
    for a in awkward(n, dtype):
        values = scipy.linalg.svdvals(a.astype(float))
        for actual, wanted in zip(f(a), (values, np.linalg.eigvalsh((a + a.T).astype(float)), values[0]), strict=True):
            assert_close(np.asarray(actual, dtype), wanted, values[0])


@pytest.mark.parametrize("dtype", ["float64", "float32"])
@pytest.mark.parametrize("n", [2, 3])
def test_small_vectors_stay_in_registers(program, command, n, dtype):
    f = in_registers(program, command, "u, s, v, w, d", "[u, s, v] = svd(a); [w, d] = eig(a + a');", n, dtype)
    for a in awkward(n, dtype):
        u, s, v, w, d = f(a)
        assert_close(u @ s @ v.T, a, s[0, 0])
        assert_close(w @ d @ w.T, a + a.T, s[0, 0])
        for vectors in (u, v, w):
            assert_close(vectors.T @ vectors, np.eye(n), 1)


def test_two_by_two_vectors_have_lapacks_signs(program, command):
    f = in_registers(program, command, "u, s, v, w, d", "[u, s, v] = svd(a); [w, d] = eig(a + a');", 2)
    for a in [*RANDOM.standard_normal((300, 2, 2)), *RANDOM.integers(-4, 5, (600, 2, 2)).astype(float)]:
        u, s, v, w, _ = f(a)
        np.testing.assert_allclose(w, scipy.linalg.eigh(a + a.T, lower=False, driver="ev")[1], atol=1e-9)
        # Round-off decides for equal or zero values, for orthogonal columns, and for a tie between the pivots.
        first, second = np.abs(np.diag(np.linalg.qr(a)[1]))
        if min(s[1, 1], s[0, 0] - s[1, 1], abs(first - second), abs(a[:, 0] @ a[:, 1]) + (a[1, 0] == 0)) > 1e-6:
            left, _, right = scipy.linalg.svd(a, lapack_driver="gesvd")
            np.testing.assert_allclose([u, v.T], [left, right], atol=1e-9, err_msg=str(a))


@pytest.mark.parametrize("is_complex", [False, True])
def test_large_factors_give_back_the_matrix(program, is_complex):
    body = """
        h = a' * a; s = a(1:size(a, 2), :); n = eye(size(s));
        [v, d] = eig(h); [u, z, w] = svd(a, 'econ'); [x, e] = eig(s); [q, r, p] = qr(a);
        is_hermitian = isreal(d) && ishermitian(h);
        residuals = [v * d * v' - h; u * z * w' - a; s * x - x * e; q * r - a * p; a \\ a - n; s \\ s - n; h \\ h - n;
                     inv(s) * s - n; sqrtm(s) ^ 2 - s; expm(logm(s)) - s];"""
    parts = RANDOM.standard_normal((2, 260, 110))
    f = matfuse.function(program("is_hermitian, residuals", body))
    is_hermitian, residuals = f(parts[0] + 1j * parts[1] if is_complex else parts[0])
    assert is_hermitian
    assert np.abs(residuals).max() < 1e-10


@pytest.mark.parametrize(
    ("body", "a", "warning"),
    [
        ("y = a \\ a;", np.ones((5, 5)), "singular to working precision"),
        ("y = inv(a);", np.ones((5, 5)), "singular to working precision"),
        ("y = a / a;", scipy.linalg.hilbert(13), "close to singular"),
        ("y = a \\ a;", np.diag([1e-20] + [1] * 40), "RCOND = 1.0+e-20"),
        ("y = a \\ a;", np.ones((5, 3)), "Rank deficient, rank = 1"),
        ("y = a \\ a;", scipy.linalg.hilbert(9), "^$"),
    ],
)
def test_warns_where_the_solution_is_not_unique(program, capfd, body, a, warning):
    matfuse.function(program("y", body))(a)
    assert re.search(warning, capfd.readouterr().err)


@pytest.mark.parametrize("order", "FC")
@pytest.mark.parametrize(
    ("of_a", "of_b"), [((70,), (70,)), ((3,), ()), ((), (9,)), ((0,), (0,)), ((2, 1), (1, 3)), ((), (2, 3))]
)
def test_products_of_many_pages(compiled, of_a, of_b, order):
    a = np.asarray(RANDOM.integers(-9, 9, (33, 20, *of_a)), np.float32, order)
    b = np.asarray(RANDOM.integers(-9, 9, (33, 17, *of_b)), np.float64, order)
    f = compiled(
        "[y, z] = f(a, b)", "y = pagemtimes(a, 'transpose', b, 'none'); z = pagemtimes(b, 'none', y, 'transpose');"
    )
    y, z = map(np.asarray, f(a, b))
    assert y.dtype == z.dtype == np.float32
    np.testing.assert_array_equal(y, np.einsum("ki...,kj...->ij...", a, b))
    np.testing.assert_array_equal(z, np.einsum("ik...,jk...->ij...", b, y))
