"""Structs, cells and handles as arguments and results; what is compiled in; and how many outputs a call has."""

import json

import matfuse
import numpy as np
import pytest
import scipy.io
from numpy.testing import assert_array_equal

SAME = "function y = f(x)\ny = x;"
RECORD = (
    "function [s, c] = f(x)\ns.twice = 2 * x;\ns.in.name = 'fir';\ns.in.none = {};\n"
    "c = {int8(3), struct('a', {1, 'b'})};"
)
EITHER = (
    "function y = f(k)\nif k == 1, y = 'text'; elseif k == 2, y.a = k; elseif k == 3, y = {k}; else, y = int8(k:7); end"
)


@pytest.fixture
def function(shell):
    def function(text, **options):
        shell.write(f=text)
        return matfuse.function(shell.folder / "f.m", **options)

    return function


@pytest.fixture
def kernel(shell):
    def kernel(text, args, device="cpu"):
        shell.write(f=text)
        shell("build", "f.m", "--args", args, "--target", "cpu:baseline" if device == "cpu" else device, "-o", "f.mfm")
        return matfuse.load(shell.folder / "f.mfm", device=device).kernels["f"]

    return kernel


def plain(value):
    if isinstance(value, dict):
        return {name: plain(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return value if isinstance(value, str) else np.asarray(value).tolist()


def test_results_may_be_structs_and_cells(function, kernel, device):
    for f in (function(RECORD, device=device), kernel(RECORD, "double(:,1)", device)):
        s, c = f(np.arange(40.0))
        assert plain(s) == {"twice": list(range(0, 80, 2)), "in": {"name": "fir", "none": []}}
        assert plain(c) == [3, [{"a": 1}, {"a": "b"}]]
        assert (type(c), c[0].dtype, type(c[1]), c[1].shape) == (matfuse.Cell, np.int8, matfuse.StructArray, (1, 2))
        assert list(f(np.arange(3.0), nargout=1)) == ["twice", "in"]


def test_a_result_may_depend_on_data(function, kernel, device):
    for f in (function(EITHER, device=device), kernel(EITHER, "double", device)):
        assert [plain(f(k)) for k in (1, 2, 3, 4)] == ["text", {"a": 2}, [3], [[4, 5, 6, 7]]]


def test_a_module_names_the_arrays(shell, kernel):
    kernel(RECORD, "single")
    (described,) = json.loads(shell("inspect", "f.mfm", "--json"))["kernels"]
    assert [(result["name"], result["type"]) for result in described["results"]] == [
        ("s.twice", "single"),
        ("s.in.name", "char(1,3)"),
        ("c{1}", "int8"),
        ("c{2}(1).a", "double"),
        ("c{2}(2).a", "char"),
    ]


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ({"a": 1}, "struct 1 1"),
        ({}, "struct 1 1"),
        ([1, 2], "double 2 1"),
        ([1, "a"], "cell 1 2"),
        (("a", "b", "c"), "cell 1 3"),
        ([[1], [2, 3]], "cell 1 2"),
        ([{"a": 1}, {"a": 2}], "cell 1 2"),
        (matfuse.Cell([1, 2]), "cell 1 2"),
        (matfuse.Cell(range(6), (3, 2)), "cell 3 2"),
        (matfuse.StructArray([{"a": 1, "b": 2}, {"b": "x", "a": 2}], (2, 1)), "struct 2 1"),
    ],
)
def test_python_values_go_both_ways(function, value, expected):
    y, kind = function("function [y, kind] = f(x)\ny = x;\nkind = sprintf('%s %d %d', class(x), size(x));")(value)
    assert kind == expected
    assert plain(y) == plain(value) or expected == "cell 1 2"
    assert getattr(value, "shape", None) in (None, getattr(y, "shape", None))


def test_each_structure_has_its_own_code(function):
    f = function("function y = f(a, s, b)\ny = a + b;\nif isfield(s, 'gain'), y = y * s.gain; end")
    assert [f(1, s, 2) for s in ({"gain": 2}, {"bias": 2}, 2, {"gain": 3, "mode": "x"}, {"gain": 4})] == [
        6,
        3,
        3,
        9,
        12,
    ]


def test_handles(shell, function):
    shell.write(twice="function y = twice(x)\ny = 2 * x;", adder="function g = adder(v)\ng = @(x) x + v(2);")
    f = function("function y = f(g, x)\nif isstruct(g), g = g.g; end\ny = g(x);")
    twice, adder = (matfuse.function(shell.folder / f"{name}.m") for name in ("twice", "adder"))
    handles = [matfuse.Handle(text) for text in ("@abs", "@twice", "@(x) twice(x) - 1", "@(x) x / 2")]
    assert [f(g, -3) for g in [*handles, twice, adder([1, 10]), {"g": adder([1, 20])}]] == [3, -6, -7, -1.5, -6, 7, 17]
    for text in ("sin", "@(x"):
        with pytest.raises(matfuse.Error):
            matfuse.Handle(text)
    with pytest.raises(matfuse.Error, match="cannot call Python"):
        f(abs, 1)


def test_declared_cells_and_anonymous_functions(shell, kernel):
    f = kernel("function y = f(c, g)\ny = g(c{1}) + c{2}.a;", "{single, struct(a=double)}, @(x) max(x, 5)")
    assert_array_equal(f([1, {"a": 2}]), np.float32(7), strict=True)
    with pytest.raises(matfuse.Error, match="2 items, not 1"):
        f([1])
    assert shell("run", "f.mfm", "{1, struct('a', 2)}") == shell("run", "f.mfm", "1", "2") == "y (single 1x1) = 7\n"
    assert "has no array c{2}.a" in shell.fails("run", "f.mfm", "{1, struct('b', 2)}")
    assert "c{3} is given, but not declared" in shell.fails("run", "f.mfm", "{1, struct('a', 2), 3}")


def test_unfit_containers_are_refused(function):
    endless = []
    endless.append(endless)
    for value, message in [
        ({1: 2}, "1 cannot be the name of a field"),
        ({"a.b": 2}, "cannot be the name of a field"),
        ({"a": None}, "not NoneType"),
        (matfuse.StructArray([{"a": 1}, {"b": 1}]), "same keys"),
        (endless, "nests more than"),
    ]:
        with pytest.raises(matfuse.Error, match=message):
            function(SAME)(value)


def test_out_serves_the_outputs_that_are_arrays(function):
    f = function("function [s, y] = f(x)\ns.a = x;\ns.b = 1;\ny = 2 * x;")
    y = np.zeros(3)
    assert plain(f([1, 2, 3], out=(None, y))[0]) == {"a": [1, 2, 3], "b": 1}
    assert_array_equal(y, [2, 4, 6])
    with pytest.raises(matfuse.Error, match="not an array"):
        f([1, 2, 3], out=y)


def test_the_command_takes_and_prints_them(shell):
    shell.write(f=SAME, apply="function y = apply(s, g)\ny = g(s.A(2, 1)) + s.h(1);")
    assert shell("run", "f.m", "struct('A', [1 2], 'c', {{'a', @sin}})") == (
        "y (struct 1x1)\ny.A (double 1x2) =\n    1  2\ny.c (cell 1x2)\n"
        "y.c{1} (char 1x1) = 'a'\ny.c{2} (function_handle 1x1) = @sin\n"
    )
    assert shell("run", "apply.m", "struct('A', [1 2; 3 4], 'h', @(t) t + 1)", "@(x) x.^2") == "y (double 1x1) = 11\n"
    assert "use a .mat file" in shell.fails("run", "f.m", "{1}", "-o", "y.npy")
    assert "y{1} is a function handle" in shell.fails("run", "f.m", "{@sin}", "-o", "y.mat")


def test_mat_files_hold_them(shell):
    shell.write(f=SAME)
    value = "struct('a', {[1i 2], int8(3)}, 'c', {{'né', []; true, struct('e', {{}})}, struct()})"
    shell("run", "f.m", value, "-o", "y.mat")
    assert shell("run", "f.m", "y.mat") == shell("run", "f.m", value)
    assert_array_equal(scipy.io.loadmat(shell.folder / "y.mat")["y"][0, 0]["a"], [[1j, 2]])
    scipy.io.savemat(shell.folder / "x.mat", {"x": {"gain": 2.0, "names": np.array(["a", "bc"], dtype=object)}})
    assert "y.names{2} (char 1x2) = 'bc'" in shell("run", "f.m", "x.mat")


@pytest.mark.parametrize(
    ("body", "expected", "advice"),
    [
        ("c = cell(1, size(x, 2));\ny = numel(c);", [3, 4], 'size(x, 2), as in --args "double(:,3), double"'),
        ("c = num2cell(x);\ny = c{end};", [5, 19], "size(x, 1) and size(x, 2)"),
        ("for k = 1:size(x, 1), s.(sprintf('f%d', k)) = k; end\ny = numel(fieldnames(s));", [2, 5], "size(x, 1),"),
        ("c = cell(1, n + 1);\ny = numel(c);", [3, 5], 'the value of n, as in --args "double(:,:), const 2"'),
        ("if n > 3, k = 40; else, k = 20; end\ny = numel(cell(1, k));", [20, 40], "value of n,"),
        ("k = 0;\nwhile k < n, k = k + 1; s.(sprintf('f%d', k)) = x; end\ny = numel(fieldnames(s));", [2, 4], "of n,"),
    ],
)
def test_what_inference_needs_is_compiled_in(shell, function, body, expected, advice):
    f = function(f"function y = f(x, n)\n{body}")
    assert [f(np.arange(6.0).reshape(2, 3), 2), f(np.arange(20.0).reshape(5, 4), 4)] == expected
    assert advice in shell.fails("build", "f.m", "--args", "double(:,:), double", "-o", "f.mfm")


def test_no_more_is_compiled_in_than_is_needed(shell):
    shell.write(
        f="function y = f(x, n)\nc = cell(1, size(x, 2));\n"
        "for k = 1:numel(c), c{k} = n * x(:, k); end\ny = sum(c{end});"
    )
    cache = shell.folder / "cache"
    shell.environment["MATFUSE_CACHE_DIR"] = str(cache)
    np.save(shell.folder / "x.npy", np.ones((5, 3)))
    np.save(shell.folder / "n.npy", 2.0)
    assert shell("run", "f.m", "x.npy", "n.npy") == "y (double 1x1) = 10\n"
    entries = set(cache.iterdir())
    np.save(shell.folder / "x.npy", np.full((7, 3), 2.0))
    np.save(shell.folder / "n.npy", 3.0)
    assert shell("run", "f.m", "x.npy", "n.npy") == "y (double 1x1) = 42\n"
    assert set(cache.iterdir()) == entries


def test_the_first_error_stays_where_nothing_helps(shell):
    shell.write(f="function y = f(x, n)\ny = cell(1, round(100 * rand) + n);")
    for words in (["run", "f.m", "[1 2]", "2"], ["build", "f.m", "--args", "double(:,:), double", "-o", "f.mfm"]):
        message = shell.fails(*words)
        assert message.startswith("f.m:2:5: error:")
        assert "note:" not in message


def test_warnings_come_from_the_cache_too(shell, function):
    text = "function y = f(x)\nfigure;\ny = x;"
    for _ in range(2):
        f = function(text)
        with pytest.warns(UserWarning, match=r"f\.m:2:1: warning: .*figure") as caught:
            assert [f(1), f(1), f(True)] == [1, 1, 1]
        assert len(caught) == 1
        assert shell.execute(shell.command, "run", "f.m", "1").stderr.count("f.m:2:1: warning:") == 1
    assert "f.m:2:1: warning:" in shell.execute(shell.command, "build", "f.m", "--args", "double", "-o", "f.mfm").stderr
    assert shell.execute(shell.command, "run", "f.mfm", "1").stderr == ""


def test_varargout(shell, function):
    f = function("function [n, varargout] = f(x)\nn = nargout;\nfor k = 1:nargout - 1, varargout{k} = k * x; end")
    assert (f(5), f(5, nargout=3)) == (1, (3, 5, 10))
    printed = "n (double 1x1) = 3\nvarargout1 (double 1x1) = 5\nvarargout2 (double 1x1) = 10\n"
    assert shell("run", "f.m", "5", "--nargout", "3") == printed
    shell("build", "f.m", "--args", "double", "--nargout", "3", "-o", "f.mfm")
    assert shell("run", "f.mfm", "5") == printed
    assert "gives 3 results, not 4" in shell.fails("run", "f.mfm", "5", "--nargout", "4")


def test_outputs_that_are_not_set(shell, function):
    f = function("function [a, b] = f(x)\na = x;\nif x > 0, b = x; end")
    assert (f(1), f(-1, nargout=1)) == ((1, 1), -1)
    with pytest.raises(matfuse.Error, match="'b'"):
        f(-1)
    assert "'b'" in shell.fails("run", "f.m", "-1")
