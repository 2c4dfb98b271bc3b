"""Products, transforms and factorisations on a GPU: NVIDIA's libraries do the work, and the answers are the host's."""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import matfuse
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

RANDOM = np.random.default_rng(0)
TYPES = pytest.mark.parametrize("dtype", [np.float32, np.float64, np.complex64, np.complex128])
ORDERS = pytest.mark.parametrize("order", ["F", "C"])
N = 259  # Just enough for a factorisation to go to the device.


@pytest.fixture
def program(tmp_path):
    if "cuda" not in matfuse.devices():
        pytest.skip("no cuda device")

    def make(header, body, device="cuda"):
        file = tmp_path / f"f{len(list(tmp_path.iterdir()))}.m"
        file.write_text(f"function {header}\n{body}\nend\n")
        return matfuse.function(file, device=device)

    return make


def sample(shape, dtype=np.float64, order="F"):
    x = RANDOM.standard_normal(shape)
    if np.issubdtype(dtype, np.complexfloating):
        x = x + 1j * RANDOM.standard_normal(shape)
    return np.array(x, dtype, order=order)


def on_device(f, *arguments, besides=0):
    """The results of a call that moves no more than its arguments, and so many bytes, between the sides."""
    before = matfuse._cuda_bytes_transferred()
    results = f(*arguments)
    assert matfuse._cuda_bytes_transferred() - before <= sum(np.asarray(x).nbytes for x in arguments) + besides
    return [np.asarray(y) for y in results] if isinstance(results, tuple) else np.asarray(results)


def assert_close(actual, expected, ulps=100):
    limit = ulps * np.finfo(actual.dtype).eps * np.abs(expected).max(initial=0)
    assert_allclose(actual.reshape(expected.shape), expected, rtol=0, atol=limit)


@TYPES
@ORDERS
def test_products(program, dtype, order):
    f = program("[p, q, r, g, h] = f(a, b)", "p = a * b; q = b.' * a'; r = a' * p; g = a' * a; h = (2 * a) * (a + a)';")
    for m, k, n in [(67, 45, 33), (40, 70, 40), (300, 130, 2)]:
        a, b = sample((m, k), dtype, order), sample((k, n), dtype, order)
        p, q, r, g, h = on_device(f, a, b, besides=64)
        a, b = a.astype(complex), b.astype(complex)
        star = a.conj().T
        for actual, expected in [(p, a @ b), (q, b.T @ star), (r, star @ a @ b), (g, star @ a), (h, 4 * a @ star)]:
            assert_close(actual, expected, 20)
        assert_array_equal(g, g.conj().T)
        assert_array_equal(h, h.conj().T)


@ORDERS
def test_complex_operands_in_any_form(program, order):
    forms = ["{}", "{}.'", "{}'", "conj({})"]
    products = [f"{left.format('a')} * {right.format('b')}" for left in forms for right in forms]
    body = f"for k = 1:2, y = k * cat(3, {', '.join(products)}); end; z = a' * b;"
    f, reference = (program("[y, z] = f(a, b)", body, device) for device in ["cuda", "cpu"])
    for n, other in [(5, order), (33, order), (33, "CF".replace(order, ""))]:
        a, b = sample((n, n), complex, order), sample((n, n), complex, other)
        for actual, expected in zip(f(a, b), reference(a, b), strict=True):
            assert_close(np.asarray(actual), expected)


def test_complex_state_in_row_major_order(program):
    f = program("y = f(a)", "persistent s; if isempty(s), s = a; end; s = s + s * a' * a / 99; y = s;")
    a = expected = sample((40, 33), complex, "C")
    for _ in range(3):
        expected = expected + expected @ a.conj().T @ a / 99
        assert_close(np.asarray(f(a)), expected)


def test_products_of_empty_thin_and_nearly_adjoint_matrices(program):
    f = program("c = f(a, b, m, k, n)", "c = (a(1:m, 1:k) + 0) * (b(1:k, 1:n) + 0);")
    a = sample((50, 50))
    b = a.T.copy(order="F")
    b[-1, -1] += 1
    for m, k, n in [(0, 9, 9), (9, 0, 9), (9, 9, 0), (1, 50, 1), (1, 50, 50), (50, 1, 50), (50, 50, 1), (50, 50, 50)]:
        assert_close(np.asarray(f(a, b, m, k, n)), a[:m, :k] @ b[:k, :n])


TRANSFORMS = [
    ("fft(x, [], 1)", (0,), [(1100, 2), (31, 40), (2, 600)]),
    ("fft(x, [], 2)", (1,), [(36, 35), (35, 36)]),
    ("fft(x, [], 2)", (1,), [(7, 20, 9)]),
    ("fft2(x)", (0, 1), [(12, 10, 9), (9, 11, 12)]),
    ("fftn(x)", (0, 1, 2), [(8, 14, 10), (9, 10, 13)]),
]


def opposite(y, axes):
    return np.roll(np.flip(y, axes), 1, axes)


@ORDERS
@pytest.mark.parametrize(("call", "axes", "shapes"), TRANSFORMS)
def test_transforms(program, call, axes, shapes, order):
    dtype = np.float32 if len(axes) % 2 else np.float64
    body = f"t = @(x) {call}; u = @(x) i{call}; a = t(r); b = t(z); c = u(z); d = real(u(2 * z)); e = u(a);"
    f = program("[a, b, c, d, e] = f(r, z)", body)
    for shape in shapes:
        r, z = sample(shape, dtype, order), sample(shape, np.result_type(dtype, 1j), order)
        for z in [z, z.real.astype(z.dtype, order=order)]:  # noqa: B020
            a, b, c, d, e = on_device(f, r, z, besides=64)
            assert_close(a, np.fft.fftn(r, axes=axes))
            assert_close(b, np.fft.fftn(z, axes=axes))
            assert_close(c, np.fft.ifftn(z, axes=axes))
            assert_close(d, 2 * np.fft.ifftn(z, axes=axes).real)
            assert_close(e, r)
            assert not e.imag.any()
            assert_array_equal(a, opposite(a, axes).conj())
        assert_array_equal(b, opposite(b, axes).conj())


@ORDERS
def test_one_element_spoils_the_symmetry_of_a_spectrum(program, order):
    f = program("y = f(z)", "y = ifft2(z);")
    for shape in [(34, 32), (33, 35)]:
        for at in [(0, 0), (shape[0] // 2, shape[1] // 2), (shape[0] // 2, 9), (9, shape[1] // 2), (-1, -1)]:
            z = np.ones(shape, complex, order)
            z[at] += 1j
            assert_close(np.asarray(f(z)), np.fft.ifft2(z))


def test_symmetric_inverse_and_lengths_of_0_and_1(program):
    body = "x = z(1:n, :); a = ifft(x, [], 1, 'symmetric'); b = fft(real(x), [], 1); c = ifft2(x, 'symmetric');"
    f, reference = (program("[a, b, c] = f(z, n)", body, device) for device in ["cuda", "cpu"])
    z = sample((40, 31), complex)
    for n in [0, 1, 2, 39, 40]:
        for actual, expected in zip(f(z, n), reference(z, n), strict=True):
            assert_close(np.asarray(actual), expected)


def square(kind, dtype):
    a = sample((N, N), dtype) + 3 * np.sqrt(N) * np.eye(N, dtype=dtype)
    shaped = {
        "general": a[::-1],
        "upper": np.triu(a),
        "lower": np.tril(a),
        "definite": a + a.conj().T,
        "indefinite": (a + a.conj().T) - 6 * np.sqrt(N) * np.diag(np.arange(N) % 2 * 2),
        "real": a.real,
    }
    return np.array(shaped[kind], dtype, order="F")


# The sums of columns, the pivots, and the vectors that estimate a condition number.
SMALL = 400 * N * 2


@TYPES
def test_square_systems(program, dtype):
    f, reference = (
        program("[x, y, c] = f(a, b)", "x = a \\ b; y = inv(a); c = rcond(a);", device) for device in ["cuda", "cpu"]
    )
    for i, kind in enumerate(["general", "upper", "lower", "definite", "indefinite", "real"]):
        a, b = square(kind, dtype), sample((N, 2 + i), dtype)
        (x, y, c), expected = on_device(f, a, b, besides=SMALL * a.itemsize // 4), reference(a, b)
        assert_close(x, expected[0], 1e3)
        assert_close(y, expected[1], 1e3)
        assert c == pytest.approx(expected[2], rel=1e-3)
        assert kind != "definite" or np.array_equal(y, y.conj().T)
        assert kind != "upper" or not np.tril(y, -1).any()


@TYPES
@pytest.mark.parametrize("shape", [(N + 9, N), (N, N + 9)])
def test_factors(program, dtype, shape):
    body = "[l, u, p] = lu(a, 'vector'); [q, r] = qr(a); [e, t] = qr(a, 'econ'); [v, s, w] = svd(a); z = svd(a);"
    a = sample(shape, dtype)
    f = program("[l, u, p, q, r, e, t, v, s, w, z] = f(a)", body)
    lower, upper, p, q, r, e, t, v, s, w, z = on_device(f, a, besides=SMALL)
    assert_close(lower @ upper, a[p.ravel().astype(int) - 1], 1e3)
    for product in [q @ r, e @ t, v @ s @ w.conj().T]:
        assert_close(product, a, 1e3)
    for unitary in [q, e, v, w]:
        assert_close(unitary.conj().T @ unitary, np.eye(unitary.shape[1]), 1e3)
    assert_close(np.abs(t), np.abs(np.linalg.qr(a, "r")), 1e4)
    assert_close(z, np.linalg.svd(a, compute_uv=False), 1e3)


@TYPES
def test_hermitian_matrices(program, dtype):
    body = "r = chol(triu(b)); [v, d] = eig(a, 'vector'); e = eig(a, b); k = det(b / b(1)); t = isreal(d);"
    f, reference = (program("[v, r, d, e, k, t] = f(a, b)", body, device) for device in ["cuda", "cpu"])
    a, b = square("indefinite", dtype), square("definite", dtype)
    (v, *results, is_real), expected = on_device(f, a, b, besides=SMALL), reference(a, b)
    for actual, wanted in zip(results, expected[1:-1], strict=True):
        assert_close(actual, wanted, 1e3)
    assert is_real
    assert_close(a @ v, v * results[1].ravel(), 1e3)


def irregular(kind):
    a = square("general", np.float64)
    match kind:
        case "nan" | "inf":
            a[7, 9] = float(kind)
        case "singular":
            a[:, 5] = 0
        case "badly scaled":
            a[:, 5] *= 1e-20
        case "tall":
            a = np.vstack([a, a + 1])
        case "deficient":
            a = np.vstack([a, a + 1])
            a[:, 5] = 3 * a[:, 6]
        case "wide":
            a = np.hstack([a, a + 1])
    return np.asfortranarray(a)


def test_awkward_systems_get_the_answers_and_warnings_of_the_host(program, capfd):
    f, reference = (program("x = f(a, b)", "x = (a + 0) \\ b;", device) for device in ["cuda", "cpu"])
    for kind in ["nan", "inf", "singular", "badly scaled", "tall", "deficient", "wide"]:
        a = irregular(kind)
        b = sample((len(a), 1))
        actual, warning = np.asarray(f(a, b)), capfd.readouterr().err
        assert_allclose(actual, reference(a, b), rtol=1e-7, atol=1e-10, err_msg=kind)
        assert warning == capfd.readouterr().err
        assert warning or kind not in ["singular", "badly scaled", "deficient"]


def test_cholesky_fails_as_on_the_host(program):
    a = square("definite", np.float64)
    a[100, 100] = -1
    assert np.asarray(program("p = f(a)", "[~, p] = chol(a);")(a)) == 101
    with pytest.raises(matfuse.Error, match=r":2:.*positive definite"):
        program("r = f(a)", "r = chol(a);")(a)


LOOP = "for k = 1:n, x = real(ifft(fft(tanh(a * x)) / 2)) + x; end"


def loop(a, x, n):
    for _ in range(n):
        x = np.tanh(a @ x) / 2 + x
    return x


@pytest.mark.parametrize("size", [6, 104])
def test_loop_moves_no_data(program, size):
    a, x = sample((size, size)) / size, sample((size, size))
    assert_close(on_device(program("x = f(a, x, n)", LOOP), a, x, 3, besides=64), loop(a, x, 3))


def test_threads_share_the_handles_and_plans(program):
    f = program("x = f(a, x, n)", LOOP)
    cases = [sample((2, size, size)) / size for size in [102, 103, 104, 102]]
    with ThreadPoolExecutor(4) as pool:
        for (a, x), y in zip(cases, pool.map(lambda case: np.asarray(f(*case, 2)), cases), strict=True):
            assert_close(y, loop(a, x, 2))


def test_host_does_the_work_without_the_libraries(program, tmp_path):
    program("x = f(a, x)", "y = ifft2(fft2(a * x) + 1i); x = a \\ real(ifft(fft(y, [], 2) + fft(x, [], 2), [], 2));")
    script = f"""
import matfuse, numpy as np
a, x = np.random.default_rng(0).standard_normal((2, {N}, {N}))
for a, x in [(a, x), (a.T, x.T)]:
    y, expected = (matfuse.function("f0.m", device=device)(a, x) for device in ["cuda", "cpu"])
    np.testing.assert_allclose(np.asarray(y), expected, atol=1e-8)
assert "libcublas" not in open("/proc/self/maps").read()"""
    settings = {"MATFUSE_CUDA_LIBRARIES": str(tmp_path), "PYTHONPATH": str(Path(matfuse.__file__).parent.parent)}
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, env=os.environ | settings, check=True)


@pytest.mark.parametrize(
    "body",
    [
        "a = fft(x(1) + (1:n)'); y = abs(a(1:9));",
        "y = x; for k = 1:30, m = max(1000, n * (k == 20)); y = flip(y(mod(0:m - 1, 1000) + 1)) + k; end",
        "a = x(1) + zeros(ceil(sqrt(n) / 3), 5); y = sum(a * a', 2);",
    ],
)
def test_running_out_of_device_memory_is_an_error_that_leaves_the_runtime_usable(program, body):
    f, x = program("y = f(x, n)", body), np.arange(1.0, 1001)
    expected = program("y = f(x, n)", body, "cpu")(x, 1000)
    for _ in range(2):
        with pytest.raises(matfuse.Error, match=r"f0.m:2:\d+: error: out of memory"):
            f(x, 5e11)
        assert_close(np.asarray(f(x, 1000)), expected)


def explain(shell, body, types, *options):
    shell.write(f=f"function x = f(a, x, n)\n{body}")
    return shell("explain", "f.m", "--args", types, "--target", "cuda", *options)


def test_a_filter_takes_real_transforms_and_one_kernel_between_them(shell):
    types = "single(:,:), single(:,:), double"
    report = json.loads(explain(shell, "x = real(ifft(fft(x, [], 1) .* a, [], 1));", types, "--json"))
    assert [call["routine"] for call in report["library_calls"]] == ["transform", "transform"]
    assert len(report["kernels"]) == 2


@pytest.mark.parametrize("kind", ["single", "complex single"])
@pytest.mark.parametrize("product", ["a * x", "a' * x", "a.' * x'", "a' * a"])
def test_a_product_copies_nothing(shell, kind, product):
    report = json.loads(explain(shell, f"x = {product};", f"{kind}(:,:), {kind}(:,:), double", "--json"))
    assert [call["routine"] for call in report["library_calls"]] == ["multiply"]
    assert report["kernels"] == []


@pytest.mark.parametrize(("size", "sides"), [("20", {"cpu"}), ("2000", {"cuda"}), (":", {"cpu", "cuda"})])
def test_sizes_decide_where_a_loop_of_products_runs(shell, size, sides):
    types = f"double({size},{size}), double({size},{size}), double"
    report = json.loads(explain(shell, "for k = 1:n, x = x + tanh(a * x); end", types, "--json"))
    assert {kernel["device"] for kernel in report["kernels"] if kernel["launched_in_loop"]} == sides


@pytest.mark.parametrize(("body", "libraries"), [("a * a", ["cublas"]), ("a \\ (a * a)", ["openblas"]), ("fft(a)", [])])
def test_a_module_that_only_multiplies_does_not_list_the_hosts_library(shell, body, libraries):
    shell.write(f=f"function y = f(a)\ny = {body};")
    shell("build", "f.m", "--args", "double(99,99)", "--target", "cpu:baseline,cuda", "-o", "f.mfm")
    listed = json.loads(shell("inspect", "f.mfm", "--json"))["kernels"][0]["libraries"]
    assert set(listed) == set(libraries) | ({"openblas"} if libraries else set())
    assert np.asarray(matfuse.load(shell.folder / "f.mfm").kernels["f"](np.eye(99))).shape == (99, 99)
