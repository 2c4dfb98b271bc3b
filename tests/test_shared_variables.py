"""Global and persistent variables, in functions that are compiled as they are called and in built modules."""

import json
import timeit
from concurrent.futures import ThreadPoolExecutor

import matfuse
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

COUNTER = "function y = f()\npersistent n\nif isempty(n), n = 0; end\nn = n + 1;\ny = n;"
HISTORY = "function y = f(x)\npersistent h\nh(end + 1) = x;\ny = h;"
SETTER = "function put(x)\nglobal G\nG = x;"
GETTER = "function y = fetch(k)\nglobal G\ny = G(k);"


@pytest.fixture(params=["function", "module"])
def make(request, shell, device):
    """Gives f, and what resets and clones it."""

    def make(text, args="", **others):
        shell.write(f=text, **others)
        if request.param == "function":
            f = matfuse.function(shell.folder / "f.m", device=device)
            return f, f
        target = "cpu:baseline" if device == "cpu" else device
        assert (
            shell.execute(shell.command, "build", "f.m", "--args", args, "--target", target, "-o", "f.mfm").stderr == ""
        )
        module = matfuse.load(shell.folder / "f.mfm", device=device)
        return module.kernels["f"], module

    return make


def calls(f, *values):
    return [np.asarray(f(value)).ravel().tolist() for value in values]


def test_an_instance_can_be_reset_and_cloned(make):
    f, instance = make(COUNTER)
    assert [float(f()) for _ in range(3)] == [1, 2, 3]
    twin = instance.clone()
    g = twin if callable(twin) else twin.kernels["f"]
    assert [float(h()) for h in (f, f, g)] == [4, 5, 4]
    instance.reset()
    assert (float(f()), float(g())) == (1, 5)


def test_the_random_stream_is_part_of_an_instance(shell):
    shell.write(f="function y = f()\ny = rand;")
    f = matfuse.function(shell.folder / "f.m", seed=3)
    first, twin, other = f(), f.clone(), f.clone(seed=4)
    assert f() == twin() != other()
    f.reset()
    assert f() == first


def test_growth(make):
    f, _ = make(HISTORY, "double")
    assert calls(f, *range(20))[::19] == [[0], list(range(20))]


def test_class_and_size_may_change(make):
    f, _ = make(
        "function y = f(k)\npersistent v\ny = v;\n"
        "if k == 1, v = int8([1 2 3]); elseif k == 2, v = single(1i); elseif k == 3, v = ones(3, 4, 5); end",
        "double",
    )
    seen = [np.asarray(f(k)) for k in (1, 0, 2, 3, 1, 0)]
    assert [(y.dtype.name, y.size) for y in seen] == [
        ("float64", 0),
        ("int8", 3),
        ("int8", 3),
        ("complex64", 1),
        ("float64", 60),
        ("int8", 3),
    ]


def test_structs_cells_and_handles(make):
    f, _ = make(
        "function y = f(x)\npersistent s\nif isempty(s)\n"
        "  s = struct('table', (1:100) * x, 'calls', 0, 'g', @(t) t + x);\n  s.notes = {'a', []};\nend\n"
        "s.calls = s.calls + 1;\ns.notes{2}(end + 1) = x;\ny = [s.table(3), s.calls, s.g(1), s.notes{2}];",
        "double",
    )
    assert calls(f, 2, 5, 7) == [[6, 1, 3, 2], [6, 2, 3, 2, 5], [6, 3, 3, 2, 5, 7]]


def test_a_variable_that_inference_needs(make):
    f, _ = make("function y = f(x)\npersistent s k\nif isempty(s), s.a = 4; k = 'a'; end\ny = s.(k) * x;", "double")
    assert calls(f, 1, 2, 3) == [[4], [8], [12]]


def test_a_kalman_filter(make):
    f, _ = make(
        "function y = f(z)\npersistent x P\nif isempty(P), x = [0; 0]; P = eye(2); end\n"
        "A = [1 1; 0 1]; x = A * x; P = A * P * A' + 0.1 * eye(2);\n"
        "K = P(:, 1) / (P(1, 1) + 1); x = x + K * (z - x(1)); P = P - K * P(1, :);\ny = x;",
        "double",
    )
    a, x, p = np.array([[1.0, 1], [0, 1]]), np.zeros(2), np.eye(2)
    for z in range(6):
        x, p = a @ x, a @ p @ a.T + 0.1 * np.eye(2)
        gain = p[:, 0] / (p[0, 0] + 1)
        x, p = x + gain * (z - x[0]), p - np.outer(gain, p[0])
        assert_allclose(np.asarray(f(z)).ravel(), x)


def test_layouts_may_change_between_calls(make):
    f, _ = make("function y = f(x)\npersistent t\nif isempty(t), t = 0 * x; end\nt = t + x;\ny = t;", "double(:,:)")
    x = np.arange(600.0).reshape(20, 30)
    for count, given in enumerate([x, np.asfortranarray(x), x, np.repeat(x, 2, axis=1)[:, ::2]], 1):
        assert_array_equal(np.asarray(f(given)), count * x)


@pytest.mark.parametrize("check", ["y = b(j) + n;", "y = sum(b(j + zeros(1, 50))) / 50 + n;"])
def test_a_failed_call_changes_nothing(make, check):
    f, _ = make(
        f"function y = f(j)\npersistent b n\nif isempty(b), b = zeros(1, 5000); n = 0; end\n"
        f"n = n + 1;\nb(1) = b(1) + 10;\n{check}",
        "double",
    )
    for expected in (11, 22, 33):
        with pytest.raises(matfuse.Error, match="5001"):
            f(5001)
        with pytest.raises(matfuse.Error, match="memory given"):
            f(1, out=np.zeros(3))
        assert float(f(1)) == expected


@pytest.mark.parametrize(
    ("start", "stores", "places"),
    [
        ((1, 5000), "b(k) = k; b(1) = k;", lambda k: [(0, k - 1), (0, 0)]),
        ((2000, 1), "b(40 * k) = k;", lambda k: [(40 * k - 1, 0)]),
        ((50, 60), "b(:, k) = k;", lambda k: [(slice(None), k - 1)]),
        ((60, 50), "b(k, 2) = k;", lambda k: [(k - 1, 1)]),
    ],
)
def test_stores_into_a_large_array(make, start, stores, places):
    f, instance = make(
        f"function [y, z] = f(k, j)\npersistent b old\nif isempty(b), b = zeros{start}; old = b; end\n"
        f"z = old;\nif k == 7, old = b; end\n{stores}\ny = b;\nassert(j > 0);",
        "double, double",
    )
    b = old = np.zeros(start)
    for k in (3, 9, 7, 12, 55, 4, 61, 62, 7, 30, 64, 5, 6):
        if k % 3 == 0:
            with pytest.raises(matfuse.Error):
                f(k + 1, 0)
        if k == 4:
            instance.clone()
        y, z = f(k, 1)
        assert_array_equal(np.asarray(z), old)
        old = b if k == 7 else old
        b = np.pad(b, [(0, after - before) for after, before in zip(y.shape, b.shape, strict=True)])
        for place in places(k):
            b[place] = k
        assert_array_equal(np.asarray(y), b)


@pytest.mark.parametrize("store", ["b(k) = k;", "b(end + 1) = k;"])
def test_a_store_does_not_copy_the_array(shell, store):
    shell.write(f=f"function y = f(k)\npersistent b\nif isempty(b), b = zeros(1, 4e6); end\n{store}\ny = b(k + 1);")
    memory = np.ones(4_000_000)
    one_copy = min(timeit.repeat(memory.copy, number=1, repeat=3))
    assert json.loads(shell("bench", "f.m", "5", "--runs", "51", "--json"))["median_seconds"] < one_copy / 20


def test_threads_take_turns(make):
    f, _ = make(COUNTER)
    with ThreadPoolExecutor(4) as pool:
        assert sorted(pool.map(lambda _: float(f()), range(400))) == list(range(1, 401))


def test_each_function_has_its_own_persistents(make):
    f, _ = make(
        "function y = f(n)\nfor k = 1:n, tally(); end\ny = [tally(), other(), local()];\n"
        "function y = local()\npersistent n = 100\nn += 1;\ny = n;",
        "double",
        tally=COUNTER,
        other=COUNTER,
    )
    assert calls(f, 3, 0, 2) == [[4, 1, 101], [5, 2, 102], [8, 3, 103]]


def test_specialisations_share_the_variables(shell, device):
    shell.write(f="function y = f(x)\npersistent t\nif isempty(t), t = 0; end\nt = t + double(sum(x(:)));\ny = t;")
    f = matfuse.function(shell.folder / "f.m", device=device)
    assert calls(f, 1, np.ones(30, "f4"), np.ones((2, 2), "i1"), 1) == [[1], [31], [35], [36]]


@pytest.mark.parametrize(
    ("body", "printed"),
    [
        ("global a\na = 1;\nbump();\na", "a = 2"),
        ("global a\na = 1;\ng = @() a;\nbump();\nfprintf('%d %d', g(), a);", "1 2"),
        ("a = 7;\nbump();\nfprintf('%d', a);", "7"),
        ("names;\na = 4;\nbump();\nfprintf('%d', a);", "5"),
        ("global a\na = 4;\ndoubling;\nbump();\nfprintf('%d', a);", "9"),
        ("global a\na = 0;\nwhile a < 5 * n, bump(); end\nfprintf('%d', a);", "15"),
        ("if n > 5, return; end\nglobal a\na = n;\nbump();\nfprintf('%d', a);", "4"),
        ("global a\nfprintf('%d %d', exist('a', 'var'), isempty(a));", "1 1"),
        ("global a = 3 b = 4\nglobal a = 5\nfprintf('%d %d', a, b);", "3 4"),
        ("global a\na = 3;\nclear a\nglobal a\nfprintf('%d', a);", "3"),
        ("global a\na = 3;\nclear global\nglobal a\nfprintf('%d', isempty(a));", "1"),
        ("global a\na = 0;\ndescend(n);\nfprintf('%d', a);", "6"),
    ],
)
def test_globals_within_a_call(shell, body, printed):
    shell.write(
        f=f"function f(n)\n{body}",
        bump="function bump()\nglobal a\na = a + 1;",
        descend="function descend(n)\nglobal a\na = a + n;\nif n > 0, descend(n - 1); end",
        names="global a",
        doubling="a = 2 * a;",
    )
    assert " ".join(shell("run", "f.m", "3").split()) == printed


def test_kernels_share_globals(shell, device):
    shell.write(put=SETTER, fetch=GETTER, f=COUNTER)
    target = "cpu:baseline" if device == "cpu" else device
    shell(
        "build",
        "put.m",
        "--args",
        "single(:,1)",
        "fetch.m",
        "--args",
        "double",
        "f.m",
        "--target",
        target,
        "-o",
        "m.mfm",
    )
    kernels = json.loads(shell("inspect", "m.mfm", "--json"))["kernels"]
    assert [kernel["variables"] for kernel in kernels] == [["global G"], ["global G"], ["persistent n"]]
    first, second = (matfuse.load(shell.folder / "m.mfm", device=device).kernels for _ in range(2))
    x = np.arange(100, dtype="f4")
    first["put"](x)
    x[:] = 0
    assert (float(first["f"]()), float(first["fetch"](8)), float(first["f"]())) == (1, 7, 2)
    with pytest.raises(matfuse.Error, match=r"fetch\.m:3"):
        second["fetch"](8)


def test_a_kernel_may_need_another_to_go_first(shell):
    shell.write(start="function start(x)\nglobal S\nS.gain = x;", use="function y = use()\nglobal S\ny = S.gain;")
    built = shell.execute(shell.command, "build", "use.m", "start.m", "--args", "double", "-o", "m.mfm")
    assert "use will fail with" in built.stderr
    kernels = matfuse.load(shell.folder / "m.mfm").kernels
    with pytest.raises(matfuse.Error, match=r"use\.m:3.*gain"):
        kernels["use"]()
    kernels["start"](4)
    assert kernels["use"]() == 4


def test_a_cell_that_grows_cannot_be_built(shell):
    shell.write(f="function y = f(x)\npersistent c\nif isempty(c), c = {}; end\nc{end + 1} = x;\ny = numel(c);")
    assert "'c' takes the most" in shell.fails("build", "f.m", "--args", "double", "-o", "f.mfm")
    assert calls(matfuse.function(shell.folder / "f.m"), 1, 1, 1) == [[1], [2], [3]]


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("persistent x", "f.m:2:12: error: making the argument 'x' persistent"),
        ("a = x;\nglobal a", "f.m:3:8: error: making the local variable 'a' global"),
        ("global a\npersistent a", "making the global variable 'a' persistent"),
        ("if x > 5, return; end\nnames;\na = x;", "'a' is declared by a script that runs only on some paths"),
    ],
)
def test_declarations_that_are_refused(shell, body, message):
    shell.write(f=f"function f(x)\n{body}", names="global a")
    assert message in shell.fails("run", "f.m", "1")


def test_globals_reach_nested_functions_and_survive_a_caught_error(shell):
    shell.write(
        f="function y = f(n)\nglobal a\na = 1;\ninner();\ntry, g(n); catch, end\ny = a;\n"
        "function inner()\na = a + n;\nend\nend",
        g="function g(n)\nglobal a\na = 10 * a;\nif n > 1, error('no'); end\na = 0;",
    )
    assert shell("run", "f.m", "3") == "y (double 1x1) = 40\n"


def test_a_table_stays_on_the_gpu(shell, device):
    if device != "cuda":
        pytest.skip("it counts transfers")
    shell.write(f="function y = f(x)\npersistent t\nif isempty(t), t = zeros(size(x)); end\nt = t + x;\ny = 2 * t;")
    x = matfuse.function(shell.folder / "f.m", device="cuda")(np.ones(100_000))
    f = matfuse.function(shell.folder / "f.m")
    before = matfuse._cuda_bytes_transferred()
    results = [f(x) for _ in range(4)]
    assert matfuse._cuda_bytes_transferred() - before < 10_000
    assert_array_equal(np.asarray(results[-1]), np.full(100_000, 16.0))
