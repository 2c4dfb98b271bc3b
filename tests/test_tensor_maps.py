"""An argument that is a tensor map gives the values of its array, whether or not bulk copies can read it."""

import json
import shutil
import subprocess

import matfuse
import numpy as np
import pytest

STENCIL = "x(1:end-2, 2:end-1) + x(3:end, 2:end-1) - x(2:end-1, 1:end-2) - x(2:end-1, 3:end)"
PROGRAMS = {
    "x'": lambda x: x.T,
    STENCIL: lambda x: x[:-2, 1:-1] + x[2:, 1:-1] - x[1:-1, :-2] - x[1:-1, 2:],
    "conv2(x, cast([1 2; 3 4], 'like', x), 'valid')": lambda x: (
        x[1:, 1:] + 2 * x[1:, :-1] + 3 * x[:-1, 1:] + 4 * x[:-1, :-1]
    ),
    "x(end:-1:1, 2:2:end) + x(1, 1)": lambda x: x[::-1, 1::2] + x[0, 0],
    "[x(2:end, :); 2 * x(1, :)]": lambda x: np.vstack([x[1:], 2 * x[:1]]),
}


def whole_numbers(shape, dtype=np.float32, order="F"):
    return np.random.default_rng(0).integers(0, 20, shape).astype(dtype, order=order)


def boxes_of(shell, expression, view, target="cuda:sm_90"):
    shell.write(f=f"function y = f(x)\ny = {expression};\nend")
    report = json.loads(shell("explain", "f.m", "--args", view, "--target", target, "--json"))
    return {kernel["boxes"] for kernel in report["kernels"]}


@pytest.mark.parametrize("order", "FC")
@pytest.mark.parametrize("expression", PROGRAMS)
def test_aligned_and_misaligned_arrays(expression, order, compiled):
    function = compiled("y = f(x)", f"y = {expression};")
    for shape in [(32, 32), (68, 100), (4, 4), (67, 45)]:
        x = whole_numbers(shape, order=order)
        np.testing.assert_array_equal(
            function(matfuse.View("single(:,:) tensormap(32,32)", x)), PROGRAMS[expression](x)
        )


@pytest.mark.parametrize(
    ("name", "box"),
    [
        ("double", "16,8"),
        ("double", "4,40"),
        ("int16", "32,3"),
        ("uint8", "128,2"),
        ("single", "7,5"),
        ("single", "256,256"),
    ],
)
def test_classes_and_boxes(name, box, compiled):
    x = whole_numbers((144, 50), {"single": np.float32}.get(name, name))
    y, z = compiled("[y, z] = f(x)", "y = x'; z = x(2:end, :) + x(1:end-1, :);")(
        matfuse.View(f"{name}(:,:) tensormap({box})", x)
    )
    np.testing.assert_array_equal(y, x.T)
    np.testing.assert_array_equal(z, x[1:] + x[:-1])


def test_two_maps_of_three_axes(compiled):
    a, b = whole_numbers((20, 9, 12)), whole_numbers((12, 9, 20)) ** 2
    views = [matfuse.View("single(:,:,:) tensormap(8,2,8)", array) for array in (a, b)]
    np.testing.assert_array_equal(compiled("y = f(a, b)", "y = a - permute(b, [3 2 1]);")(*views), a - b.T)


def test_a_block_takes_many_tiles_in_turn(compiled):
    x = whole_numbers((128, 900))
    np.testing.assert_array_equal(
        compiled("y = f(x)", "y = x + 1;")(matfuse.View("single(:,:) tensormap(8,1)", x)), x + 1
    )


def test_window_whose_size_is_known_at_run_time(compiled):
    function = compiled("y = f(x, k)", "y = conv2(x, k, 'valid');")
    x = whole_numbers((300, 24))
    for shape in [(5, 6), (270, 2)]:
        k = whole_numbers(shape)
        windows = np.lib.stride_tricks.sliding_window_view(x, shape)
        actual = function(matfuse.View("single(:,:) tensormap(32,8)", x), k)
        np.testing.assert_array_equal(actual, np.einsum("ijab,ab->ij", windows, k[::-1, ::-1]))


@pytest.mark.parametrize("channels", [3, 4, 12, 32, 36])
def test_im2col(channels, compiled):
    x = whole_numbers((13, 10, channels), order="C")
    view = matfuse.View("single(:,:,:) im2col(3,2) tensormap(8,4,16)", x)
    columns = np.lib.stride_tricks.sliding_window_view(x, (3, 2), (0, 1)).transpose(3, 4, 2, 0, 1)
    columns = columns.reshape(6 * channels, -1, order="F")
    weights = np.arange(6 * channels, dtype=np.float32)
    np.testing.assert_array_equal(compiled("y = f(x)", "y = x + 1;")(view), columns + 1)
    filtered = compiled("y = f(x, w)", "y = sum(w .* x, 1);")(view, weights)
    np.testing.assert_array_equal(np.asarray(filtered).ravel(), weights @ columns)


@pytest.mark.parametrize("expression", PROGRAMS)
def test_only_hopper_copies_boxes(expression, shell):
    assert "tensor maps" in boxes_of(shell, expression, "single(:,:) tensormap(32,32)")
    assert boxes_of(shell, expression, "single(:,:) tensormap(32,32)", "cuda:sm_80") == {"none"}


@pytest.mark.parametrize(
    ("view", "instruction"),
    [
        ("single(:,:) tensormap(32,32)", "cp.async.bulk.tensor.2d.shared::cluster.global.tile"),
        (
            "single(:,:,:) row_major im2col(3,3) tensormap(8,4,16)",
            "cp.async.bulk.tensor.4d.shared::cluster.global.im2col",
        ),
    ],
)
def test_instructions(view, instruction, shell, tmp_path):
    shell.write(f="function y = f(x)\ny = x' + 1;\nend")
    ptx = shell("explain", "f.m", "--args", view, "--target", "cuda:sm_90", "--show", "ptx")
    assert instruction in ptx
    assert "mbarrier.try_wait" in ptx
    if shutil.which("ptxas"):
        (tmp_path / "f.ptx").write_text(ptx)
        subprocess.run(["ptxas", "-arch=sm_90", "f.ptx", "-o", "f.cubin"], cwd=tmp_path, check=True)


@pytest.mark.usefixtures("cpu_or_cuda")
def test_module_has_a_variant_for_hopper(shell, tmp_path, device):
    shell.write(f="function y = f(x)\ny = x' + 1;\nend")
    shell("build", "f.m", "--args", "single(:,:) tensormap(32,32)", "--target", "cpu:baseline,cuda", "-o", "f.mfm")
    [kernel] = json.loads(shell("inspect", "f.mfm", "--json"))["kernels"]
    assert kernel["targets"] == ["cpu:baseline", "cuda:sm_90", "cuda:sm_75"]
    function = matfuse.load(tmp_path / "f.mfm", device=device).kernels["f"]
    for x in [whole_numbers((64, 40)), whole_numbers((64, 40), order="C"), whole_numbers((64, 40))[::2]]:
        np.testing.assert_array_equal(function(x), x.T + 1)


@pytest.mark.parametrize(
    ("expression", "view", "is_chosen"),
    [
        (STENCIL, "single(:,:)", True),
        (STENCIL, "single(:,:) tensormap(1,1)", False),
        (STENCIL, "single(100,100)", False),
        ("sum(x, 1)", "single(:,:,:) row_major im2col(3,3)", True),
        ("x'", "single(:,:)", False),
        ("x + 1", "single(:,:)", False),
    ],
)
def test_planner_chooses_them_where_they_are_faster(expression, view, is_chosen, shell):
    assert ("tensor maps" in boxes_of(shell, expression, view)) == is_chosen


def test_large_stencil_without_a_view(compiled):
    x = whole_numbers((1028, 1026), order="C")
    np.testing.assert_array_equal(compiled("y = f(x)", f"y = {STENCIL};")(x), PROGRAMS[STENCIL](x))
