"""The command: its arguments, its files and its five verbs."""

import json
import re

import numpy as np
import pytest
import scipy.io

SAME = "function y = same(x)\ny = x;"
BOTH = "function [s, d] = both(a, b)\n% Sum and difference.\ns = a + b;\nd = a - b;"
DTYPES = ["f8", "f4", "c16", "c8", "?", "i1", "u1", "i2", "u2", "i4", "u4", "u8"]


@pytest.fixture(autouse=True)
def programs(shell):
    shell.write(same=SAME, both=BOTH)


def sample(dtype, shape=(3, 5, 2)):
    values = np.arange(np.prod(shape)).reshape(shape) % 7
    return (values + 2j * values if np.dtype(dtype).kind == "c" else values).astype(dtype)


def result(shell, *words):
    shell("run", *words, "-o", "out.npy")
    return np.load(shell.folder / "out.npy")


def assert_same(actual, expected):
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    np.testing.assert_array_equal(actual, expected)


@pytest.mark.parametrize(
    ("expression", "printed"),
    [
        ("-3", "y (double 1x1) = -3\n"),
        ("-.5", "y (double 1x1) = -0.5\n"),
        ("-ones(1,2)", "y (double 1x2) =\n    -1  -1\n"),
        ("[1,2;30,4.5]", "y (double 2x2) =\n     1    2\n    30  4.5\n"),
        ("1/3", "y (double 1x1) = 0.3333333333333333\n"),
        ("[1/0, 0/0, 12345678]", "y (double 1x3) =\n    Inf  NaN  12345678\n"),
        ("single(1-2i)", "y (complex single 1x1) = 1-2i\n"),
        ("int8(-200)", "y (int8 1x1) = -128\n"),
        ("2 > 1", "y (logical 1x1) = 1\n"),
        ("'a.mat'", "y (char 1x5) = 'a.mat'\n"),
        ("zeros(0,3)", "y (double 0x3) = []\n"),
        ("ones(1,1,2)", "y (double 1x1x2) =\n  (:,:,1)\n    1\n  (:,:,2)\n    1\n"),
        ("1:100", "y (double 1x100) =\n    1  2  3  ...  98  99  100\n  min 1, max 100, mean 50.5\n"),
    ],
)
def test_expression_is_evaluated_and_printed(shell, expression, printed):
    assert shell("run", "same.m", expression) == printed


def test_large_array_is_summarised(shell):
    printed = shell("run", "same.m", "ones(300,200,50)")
    assert printed.startswith("y (double 300x200x50) =")
    assert len(printed.splitlines()) < 25


def test_nargout(shell, device):
    both = ["run", "both.m", "5", "--device", device, "-2"]
    assert shell(*both) == "s (double 1x1) = 3\nd (double 1x1) = 7\n"
    assert shell(*both, "--nargout", "1") == "s (double 1x1) = 3\n"


def test_script_runs(shell):
    shell.write(report="x = 1:3;\nfprintf('%d\\n', x(2));", faulty="x = 1:3;\ny = x(4);")
    assert shell("run", "report.m") == "2\n"
    assert shell.fails("run", "faulty.m").startswith("faulty.m:2:")


def test_function_as_argument(shell):
    shell.write(apply="function y = apply(f, x)\ny = f(x);", twice="function y = twice(x)\ny = 2 * x;")
    assert_same(result(shell, "apply.m", "@twice", "[1 2]"), np.array([[2.0, 4.0]]))
    assert result(shell, "apply.m", "--args", "@twice, double", "4") == 8


def test_path(shell):
    (shell.folder / "lib").mkdir()
    (shell.folder / "lib/helper.m").write_text("function y = helper(x)\ny = x + 1;")
    shell.write(user="function y = user(x)\ny = helper(x);")
    assert result(shell, "user.m", "--path", "lib", "helper(1)") == 3


def test_random_expressions_differ_and_follow_the_seed(shell):
    shell.write(draws="function y = draws(a, b)\ny = [a, b, rand(1, 4)];")
    call = ["draws.m", "rand(1,4)", "rand(1,4)"]
    first = result(shell, *call)
    assert len(np.unique(first)) == 12
    assert_same(result(shell, *call, "--seed", "0"), first)
    assert not np.isin(result(shell, *call, "--seed", "1"), first).any()


@pytest.mark.parametrize("dtype", DTYPES)
def test_npy_round_trip(shell, dtype):
    for order, byte_order in ["C<", "F>"]:
        np.save(shell.folder / "x.npy", sample(dtype).astype(np.dtype(dtype).newbyteorder(byte_order), order=order))
        assert_same(result(shell, "same.m", "x.npy"), sample(dtype))


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
@pytest.mark.parametrize("shape", [(), (4,), (0,), (1, 4), (4, 1), (0, 3)])
def test_npy_versions_and_shapes(shell, version, shape):
    with (shell.folder / "x.npy").open("wb") as file:
        np.lib.format.write_array(file, np.full(shape, 2.5), version)
    assert_same(result(shell, "same.m", "x.npy"), np.full(shape, 2.5))


def test_npy_vector_is_a_column_unless_declared_a_row(shell):
    np.save(shell.folder / "x.npy", np.ones(3))
    shell.write(row="function y = row(x)\narguments\nx (1,:) double\nend\ny = x;")
    shell("build", "row.m", "-o", "row.mfm")
    assert shell("run", "same.m", "x.npy").startswith("y (double 3x1)")
    for callee in (["same.m", "--args", "double(1,:)"], ["row.m"], ["row.mfm:row"]):
        assert shell("run", *callee, "x.npy").startswith("y (double 1x3)")


def test_npy_int64_is_double_unless_declared(shell):
    np.save(shell.folder / "small.npy", np.array([1, -2]))
    np.save(shell.folder / "large.npy", np.array([1, 2**53 + 1]))
    assert_same(result(shell, "same.m", "small.npy"), np.array([1.0, -2.0]))
    assert_same(result(shell, "same.m", "--args", "int8(:,1)", "small.npy"), np.array([1, -2], "i1"))
    assert_same(result(shell, "same.m", "--args", "int64(:,1)", "large.npy"), np.array([1, 2**53 + 1]))
    assert "large.npy: 9007199254740993 does not convert exactly" in shell.fails("run", "same.m", "large.npy")
    assert "-2 does not convert exactly" in shell.fails("run", "same.m", "--args", "uint8(:,1)", "small.npy")


def test_plain_number_takes_the_declared_class(shell):
    assert shell("run", "same.m", "--args", "int32", "7") == "y (int32 1x1) = 7\n"
    assert "7.5 does not convert exactly" in shell.fails("run", "same.m", "--args", "int32", "7.5")


@pytest.mark.parametrize("dtype", [*DTYPES, "i8"])
def test_mat_round_trip(shell, dtype):
    scipy.io.savemat(shell.folder / "x.mat", {"x": sample(dtype)}, do_compression=True)
    shell("run", "same.m", "x.mat", "-o", "out.mat")
    assert_same(scipy.io.loadmat(shell.folder / "out.mat", mat_dtype=dtype == "?")["y"], sample(dtype))


def test_mat_text_and_empty(shell):
    scipy.io.savemat(
        shell.folder / "x.mat", {"text": "fir", "accents": "né€", "rows": ["ab", "cd"], "none": np.zeros((0, 3))}
    )
    for name, printed in [
        ("text", "y (char 1x3) = 'fir'\n"),
        ("accents", "y (char 1x6) = 'né€'\n"),
        ("rows", "y (char 2x2) =\n    'ab'\n    'cd'\n"),
        ("none", "y (double 0x3) = []\n"),
    ]:
        shell("run", "same.m", f"x.mat:{name}", "-o", "out.mat")
        assert shell("run", "same.m", "out.mat") == printed


def test_text_reaches_other_readers(shell):
    shell("run", "same.m", "'né€'", "-o", "out.mat")
    assert scipy.io.loadmat(shell.folder / "out.mat")["y"] == ["né€"]


def test_extensions_in_capitals(shell):
    (shell.folder / "same.m").rename(shell.folder / "same.M")
    shell("run", "same.M", "3", "-o", "X.NPY")
    shell("run", "same.M", "X.NPY", "-o", "X.MAT")
    assert shell("run", "same.M", "X.MAT:y") == "y (double 1x1) = 3\n"


def test_mat_holds_every_result_by_name(shell):
    a, b = sample("f8", (3, 4)), sample("f8", (1, 4))
    np.save(shell.folder / "a.npy", a)
    scipy.io.savemat(shell.folder / "in.mat", {"other": 1.0, "b": b})
    shell("run", "both.m", "a.npy", "in.mat:b", "-o", "out.mat")
    saved = scipy.io.loadmat(shell.folder / "out.mat")
    assert_same(saved["s"], a + b)
    assert_same(saved["d"], a - b)


def test_module_runs_without_its_sources(shell, device):
    shell(
        "build",
        "same.m",
        "--args",
        "int8(:,1)",
        "both.m",
        "--args",
        "single(:,:), single",
        "--target",
        device,
        "-o",
        "m.mfm",
    )
    for source in shell.folder.glob("*.m"):
        source.unlink()
    x = sample("f4", (5, 3))
    np.save(shell.folder / "x.npy", x)
    assert_same(result(shell, "m.mfm:both", "x.npy", "2", "--nargout", "1", "--device", device), x + 2)
    assert result(shell, "m.mfm:same", "int8(4)", "--device", device) == 4


def test_inspect(shell):
    shell.write(solve="function x = solve(A, b)\narguments\nA (:,:) double\nb (:,1) double\nend\nx = A \\ b;")
    targets = "cpu:baseline,cuda:sm_90,cpu:avx2"
    shell("build", "solve.m", "both.m", "--args", "single(:,1), double", "--target", targets, "-o", "m.mfm")
    solve, both = json.loads(shell("inspect", "m.mfm", "--json"))["kernels"]
    assert (solve["name"], solve["libraries"]) == ("solve", ["openblas"])
    assert (both["name"], both["libraries"]) == ("both", [])
    assert both["parameters"] == [{"name": "a", "type": "single(:,1)"}, {"name": "b", "type": "double"}]
    assert both["results"] == [{"name": "s", "type": "single(:,1)"}, {"name": "d", "type": "single(:,1)"}]
    assert both["targets"] == ["cpu:avx2", "cpu:baseline", "cuda:sm_90"]
    text = shell("inspect", "m.mfm")
    for line in ["kernel both", "Sum and difference.", "a: single(:,1)", "cuda:sm_90", "openblas"]:
        assert line in text


def test_explain(shell):
    shell.write(f="function y = f(x)\ny = x .* x + 1;")
    explain = ["explain", "f.m", "--args", "single(:,:)"]
    shell.environment["MATFUSE_ISA"] = "baseline"
    report = json.loads(shell(*explain, "--json"))
    assert (report["target"], len(report["kernels"])) == ("cpu:baseline", 1)
    assert "f.m:2" in shell(*explain)
    assert len({shell(*explain, "--show", stage) for stage in ["graph", "plan", "loops"]}) == 3
    assert "fmul" in shell(*explain, "--show", "llvm")
    assert re.search(r"vmulps.*zmm", shell(*explain, "--show", "asm", "--target", "cpu:avx512"))
    assert ".entry" in shell(*explain, "--show", "ptx")
    assert ".target sm_90" in shell(*explain, "--show", "ptx", "--target", "cuda:sm_90")


def test_bench(shell, device):
    bench = ["bench", "both.m", "single(rand(100))", "2", "--device", device, "--runs", "7"]
    report = json.loads(shell(*bench, "--json"))
    assert (report["runs"], report["bytes"]) == (7, 3 * 100 * 100 * 4 + 8)
    assert report["gb_per_second"] == pytest.approx(report["bytes"] / report["median_seconds"] / 1e9)
    assert re.fullmatch(r"compile .*s\nfirst run .*s\nrun .*median of 7.*\nbandwidth .*GB/s.*\n", shell(*bench))


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("", "run, build, inspect, explain, bench"),
        ("walk same.m", "unknown command 'walk'"),
        ("run", "file is required"),
        ("run same.m 1 --fast", "--fast"),
        ("run same.m 1 -o out.csv", ".mat or .npy"),
        ("run both.m 1 2 -o out.npy", "--nargout 1"),
        ("run same.m 1 --nargout 0 -o out.mat", "no result"),
        ("run same.m 1 --device tpu", "unknown device 'tpu'"),
        ("run same.m 1 --seed -1", "--seed takes a whole number"),
        ("run same.m 1 --path absent", "absent"),
        ("bench same.m 1 --runs 0", "--runs takes a whole number"),
        ("build same.m --args double", "--output or --header is required"),
        ("build same.m --args double -o same.m", ".mfm"),
        ("build --args double same.m -o m.mfm", "--args must follow"),
        ("build same.m --args double --args single -o m.mfm", "twice"),
        ("build same.m --args float -o m.mfm", "a class such as double"),
        ("build same.m --args double same.m --args single -o m.mfm", "both be exported as 'same'"),
        ("build same.m --args double --target vulkan,vulkan:32 -o m.mfm", "one vulkan target"),
        ("build same.m --args double --target gpu -o m.mfm", "unknown target 'gpu'"),
        ("explain same.m --args double --show spirv --target cuda", "vulkan target"),
        ("explain same.m --args double --show ptx --target cpu", "cuda target"),
        ("explain same.m --args double --show asm --json", "excludes"),
    ],
)
def test_wrong_command_line(shell, line, message):
    assert message in shell.fails(*line.split(), status=2)


def test_help_and_version(shell):
    assert "inspect" in shell("--help")
    assert "--seed" in shell("run", "--help")
    assert re.fullmatch(r"matfuse \d+\.\d+\.\d+\n", shell("--version"))


def test_command_starts_without_optional_libraries(shell):
    assert not re.search("matio|hdf5|blas|cuda|LLVM", shell.execute("ldd", shell.command).stdout)
