"""Products with views on a GPU's tensor cores. The plans are checked without a GPU."""

import itertools
import json
import shutil
import subprocess
import sys
from pathlib import Path

import matfuse
import ml_dtypes
import numpy as np
import pytest
from blocks import TYPES, assert_product, random_view

sys.path.append(str(Path(__file__).parent.parent / "bench"))
from weights import sample

OTHERS = ["gptq", "awq", "nvfp4", "nf4", "ocp_mxfp4", "mxfp8", "mxfp8_e5m2", "half", "bfloat16"]
BFLOAT16 = ml_dtypes.bfloat16


@pytest.fixture
def compiled(compiled, device):
    if device == "cpu":
        pytest.skip("test_quantized.py has the CPU's products")
    return compiled


def weights(name, rows, columns):
    if name in TYPES:
        return random_view(name, rows, columns)
    view = sample(name, rows, columns)
    return view, np.asarray(view)


def factors(shape, dtype=np.float32):
    return np.random.default_rng(3).normal(size=shape).astype(dtype)


def ptx_of(shell, body, arguments, target="cuda:sm_90"):
    shell.write(f=f"function y = f(W, x)\n{body}\nend")
    return shell("explain", "f.m", "--args", arguments, "--target", target, "--show", "ptx")


@pytest.mark.parametrize("name", TYPES + OTHERS)
def test_every_format_times_a_vector_and_a_batch(name, compiled):
    view, values = weights(name, 40, 2304)
    product = compiled("y = f(W, x)", "y = W * x;")
    for x in [factors(2304, BFLOAT16), factors((9, 2304), BFLOAT16).T]:
        assert_product(product(view, x), values, x)


@pytest.mark.parametrize("columns", [0, 1, 2, 8, 17])
@pytest.mark.parametrize("dtype", [np.float32, np.float16])
def test_factors_are_not_rounded(dtype, columns, compiled):
    view, values = weights("Q4_1", 17, 544)
    x = factors((544, columns), dtype)
    assert_product(compiled("y = f(W, x)", "y = W * x;")(view, x), values, x)


@pytest.mark.parametrize("rows", [2, 33])
@pytest.mark.parametrize("length", [511, 512, 513, 542, 1048])
def test_lengths_that_leave_terms_over_or_misalign_the_rows(rows, length, compiled):
    w = factors((rows, length), np.float16)
    product = compiled("y = f(W, x)", "y = W * x;")
    for x in [factors(length), factors((length, 3), BFLOAT16)]:
        assert_product(product(w, x), w, x)


@pytest.mark.parametrize("place", [np.asfortranarray, lambda a: a[::-1], lambda a: np.repeat(a, 2, 1)[:, ::2]])
def test_blocks_with_any_strides(place, compiled):
    view, _ = weights("Q4_0", 19, 1024)
    view, x = matfuse.View(view.type, place(view.arrays[0])), factors(2048)[::2]
    assert_product(compiled("y = f(W, x)", "y = W * x;")(view, x), np.asarray(view), x)


@pytest.mark.parametrize("rows", [2600, 5200])
def test_many_rows_take_taller_tiles(rows, compiled):
    view = matfuse.quantize(factors((rows, 64)), "q4_0")
    x = factors((64, 49), BFLOAT16)
    assert_product(compiled("y = f(W, x)", "y = W * x;")(view, x), np.asarray(view), x)


@pytest.mark.usefixtures("cpu_or_cuda")
def test_view_stays_on_the_gpu(compiled):
    product, x = compiled("y = f(W, x)", "y = W * x;"), factors(512)
    for view in [
        sample("nvfp4", 200, 512),
        sample("gptq", 200, 512),
        matfuse.View("half(:,:)", factors((200, 512), np.float16)),
    ]:
        placed, expected = view.to_gpu(), np.asarray(view)
        before = matfuse._cuda_bytes_transferred()
        y = product(placed, x)
        assert matfuse._cuda_bytes_transferred() - before < 2 * x.nbytes
        assert_product(y, expected, x)


@pytest.mark.parametrize(
    ("code", "left", "right"),
    [
        ("W * x(end:-1:1, :)", lambda w: w, lambda x: x[::-1]),
        ("W * [x(301:end, :); x(1:300, :)]", lambda w: w, lambda x: np.roll(x, -300, 0)),
        ("W * [x; x(end+1:end, :)]", lambda w: w, lambda x: x),
        ("W(end:-1:1, :) * x", lambda w: w[::-1], lambda x: x),
        ("W(3:3:end, 33:end) * x(33:end, :)", lambda w: w[2::3, 32:], lambda x: x[32:]),
        ("[W; W] * x", lambda w: np.vstack([w, w]), lambda x: x),
        ("W * (x .* (1:size(x, 1))')", lambda w: w, lambda x: x * np.arange(1, 577, dtype=np.float32)[:, None]),
    ],
)
@pytest.mark.parametrize("columns", [1, 3])
def test_parts_of_either_side(code, left, right, columns, compiled):
    (view, values), x = weights("Q4_0", 21, 576), factors((576, columns))
    assert_product(compiled("y = f(W, x)", f"y = {code};")(view, x), left(values), right(x))


@pytest.mark.parametrize("code", ["int4", "int2", "int8", "e4m3"])
def test_schemes_of_ones_own(code, compiled):
    rng = np.random.default_rng(0)
    count = {"int4": 2, "int2": 4}.get(code, 1)
    data = rng.integers(0, 120, (22, 640 // count)).astype(np.int8 if code == "int8" else np.uint8)
    scales, zeros = np.float32(rng.uniform(1, 2, (2, 11, 10)))
    text = f"quantized({code}(:,:), single(:,:), block(2,64), zeros(single(:,:)), divides)"
    view, x = matfuse.View(text, data, scales, 100 * zeros), factors(640)
    assert_product(compiled("y = f(W, x)", "y = W * x;")(view, x), np.asarray(view), x)


def test_rows_cut_from_a_vector(compiled):
    view = sample("nf4", 21, 576)
    flat = view.type.replace("nf4(:,:)", "nf4(:) rows(576)")
    flat_view, x = matfuse.View(flat, *(array.ravel() for array in view.arrays)), factors(576)
    assert_product(compiled("y = f(W, x)", "y = W * x;")(flat_view, x), np.asarray(view), x)


@pytest.mark.parametrize("columns", [1, 3])
@pytest.mark.parametrize("name", ["Q4_0", "half"])
def test_special_factors_stay_in_their_column(name, columns, compiled):
    view, values = weights(name, 18, 512)
    product = compiled("y = f(W, x)", "y = W * x;")
    for special in [np.inf, np.nan]:
        x = factors((512, columns))
        x[77, 0] = special
        actual = np.asarray(product(view, x)).reshape(18, columns)
        with np.errstate(invalid="ignore"):
            np.testing.assert_array_equal(actual[:, 0], values[:, 77] * special)
        assert_product(actual[:, 1:], values, x[:, 1:])


def test_tiny_factors_keep_their_digits(compiled):
    view = matfuse.quantize(factors((18, 512)) * 1e4, "q4_0")
    x = np.float32(np.abs(factors(512)) * 1e-38 + 2e-38)
    assert_product(compiled("y = f(W, x)", "y = W * x;")(view, x), np.asarray(view), x)


def test_weights_outside_a_slice_do_not_count(compiled):
    w, x = factors((20, 640), np.float16), factors(560)
    w[:, 560:] = w[18:] = np.nan
    assert_product(compiled("y = f(W, x)", "y = W(1:18, 1:560) * x;")(w, x), w[:18, :560], x)


@pytest.mark.parametrize("columns", [1, 5])
def test_two_products_with_bias_and_activation(columns, compiled):
    (gate, a), (up, b) = weights("Q4_0", 35, 512), weights("Q6_K", 35, 512)
    x, bias = factors((512, columns)) / 1000, factors((35, 1))
    actual = compiled("y = f(G, U, x, bias)", "y = max(G * x + bias, 0) .* (U * (2 * x));")(gate, up, x, bias)
    expected = np.maximum(np.float64(a) @ x + bias, 0) * (np.float64(b) @ (2 * x))
    np.testing.assert_allclose(actual, expected, atol=1e-5 * np.abs(expected).max())


@pytest.mark.usefixtures("cpu_or_cuda")
def test_results_on_the_gpu_as_factors(compiled):
    view = matfuse.quantize(factors((512, 512)) / 23, "q8_0")
    product, placed = compiled("y = f(W, x)", "y = W * x;"), view.to_gpu()
    steps = [factors(512)]
    while len(steps) < 5:
        steps.append(product(placed, steps[-1]))
    for before, after in itertools.pairwise(steps):
        assert_product(after, np.asarray(view), np.asarray(before))


def test_weights_on_the_right(compiled):
    view, values = weights("gptq", 24, 512)
    product = compiled("y = f(x, W)", "y = x * W;")
    for x in [factors((1, 512), np.float16), factors((3, 512), np.float16)]:
        assert_product(product(x, view.T), x, values.T)
    dense = np.float16(values.T)
    assert_product(product(x, dense), x, dense)


@pytest.mark.parametrize("name", [name.lower() for name in TYPES + OTHERS])
def test_every_format_reaches_the_tensor_cores(name, shell):
    shell.write(f="function y = f(W, x)\ny = W * x;\nend")
    view = f"{name}(:,:)" + (" permute(2,1)" if name in ("gptq", "awq") else "")
    report = json.loads(shell("explain", "f.m", "--args", f"{view}, single(:,1)", "--target", "cuda:sm_80", "--json"))
    assert [kernel["boxes"] for kernel in report["kernels"]].count("tensor cores") == 1


@pytest.mark.parametrize("x", ["bfloat16(:,1)", "single(:,16)"])
def test_bias_and_activation_follow_in_the_same_kernel(x, shell, tmp_path):
    ptx = ptx_of(shell, "y = tanh(W * x + (1:4096)');", f"q4_k(4096,4096), {x}")
    assert ptx.count(".entry") == 1
    assert "mma.sync" in ptx
    assert "cp.async" in ptx
    assert "atom.add" not in ptx
    if shutil.which("ptxas"):
        (tmp_path / "f.ptx").write_text(ptx)
        subprocess.run(["ptxas", "-arch=sm_90", "f.ptx", "-o", "f.cubin"], cwd=tmp_path, check=True)


@pytest.mark.usefixtures("cpu_or_cuda")
def test_older_gpus_get_a_variant_without_them(shell, tmp_path, device):
    assert "mma" not in ptx_of(shell, "y = W * x;", "q8_0(:,:), single(:,1)", "cuda:sm_75")
    shell("build", "f.m", "--args", "q8_0(:,:), single(:,1)", "--target", "cpu:baseline,cuda", "-o", "f.mfm")
    [kernel] = json.loads(shell("inspect", "f.mfm", "--json"))["kernels"]
    assert kernel["targets"] == ["cpu:baseline", "cuda:sm_90", "cuda:sm_80", "cuda:sm_75"]
    (view, values), x = weights("Q8_0", 20, 640), factors(640)
    assert_product(matfuse.load(tmp_path / "f.mfm", device=device).kernels["f"](view, x), values, x)
