"""Scripts and sequences as compute graphs."""

import json

import matfuse
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.io import loadmat


@pytest.fixture(params=["at the call", "built"])
def graph_of(request, shell, device):
    def make(script, types):
        shell.write(step=script)
        if request.param == "at the call":
            return matfuse.graph(shell.folder / "step.m", device=device)
        shell("build", "step.m", "--args", types, "--target", device, "-o", "step.mfm")
        return matfuse.load(shell.folder / "step.mfm", device=device).graphs["step"]

    return make


@pytest.mark.parametrize("lay", [np.ascontiguousarray, np.asfortranarray, lambda a: a.copy()[::-1]])
def test_variables_are_updated_in_place(graph_of, lay):
    step = graph_of(
        "for k = 1:n\n  old = u;\n  u(2:end, :) = old(1:end-1, :) + v(2:end, :);\n  if k > 1, v = -v; end\nend\n"
        "t = t + n;\nw = u + 1;",
        "u=double(:,:), v=double(:,:), w=double(:,:), t=double, n=double",
    )
    u, v, w = (lay(a) for a in np.random.default_rng(0).random((3, 70, 33)))
    t, (eu, ev) = np.zeros(()), (u.copy(), v.copy())
    for _ in range(3):
        step(n=4, t=t, u=u, v=v, w=w)
        for k in range(4):
            eu[1:] = eu[:-1] + ev[1:]
            ev = -ev if k > 0 else ev
        assert_array_equal([u, v, w], [eu, ev, eu + 1])
    assert t == 12


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("[a, b] = deal(b, a);", lambda a, b: (b, a)),
        ("a = b; b = b + 1;", lambda a, b: (b, b + 1)),
        ("a = a + b; b = a;", lambda a, b: (a + b, a + b)),
        ("t = a; a = 2 * b; b = t';", lambda a, b: (2 * b, a.T)),
        ("a = a'; b(1, :) = a(2, :);", lambda a, b: (a.T, np.vstack([a[:, 1], b[1:]]))),
        ("t = a; a(:, 1) = 0; b = t + a;", lambda a, b: (c := np.hstack([0 * a[:, :1], a[:, 1:]]), a + c)),
        ("a(:, end + 1) = 1; a = a(:, 2:end);", lambda a, b: (np.hstack([a[:, 1:], np.ones((len(a), 1))]), b)),
        ("a = sort(a); b = cumsum(b + a);", lambda a, b: (np.sort(a, 0), np.cumsum(b + np.sort(a, 0), 0))),
    ],
)
def test_values_that_move_between_variables(graph_of, script, expected):
    step = graph_of(script, "a=double(:,:), b=double(:,:)")
    for order in "FC":
        a, b = (np.array(x, order=order) for x in np.random.default_rng(1).random((2, 40, 40)))
        for _ in range(3):
            wanted = np.array(expected(a, b))
            step(a=a, b=b)
            assert_allclose([a, b], wanted, rtol=1e-12)


def test_mistakes_change_nothing(graph_of):
    step = graph_of("a = a + 1;\nb = b + c;", "a=double(:,1), b=double(:,1), c=double(:,1)")
    a, b, frozen = np.zeros(100), np.zeros(100), np.zeros(100)
    frozen.flags.writeable = False
    for variables, message in [
        ({"b": b, "c": np.ones(7)}, "step.m:2"),
        ({"b": b[:1], "c": np.ones(7)}, "'b' of step is .* cannot become"),
        ({"b": a, "c": 1}, "overlaps"),
        ({"b": b, "c": b}, "overlaps"),
        ({"b": frozen, "c": 1}, "updates 'b', so it must be a writable array"),
        ({"b": 3.0, "c": 1}, "updates 'b'"),
        ({"b": np.zeros(100, np.int64), "c": 1}, "updates 'b'"),
        ({"b": b}, "'c'"),
        ({"b": b, "c": 1, "@x": 1}, "cannot be the name"),
    ] * 2:
        with pytest.raises(matfuse.Error, match=message):
            step(a=a, **variables)
        assert not a.any()
        assert not b.any()


def test_structs_and_classes(graph_of):
    step = graph_of("s.u = s.u * s.gain;\nz = real(z);", "s=struct(u=single(:,1), gain=double), z=complex double(:,1)")
    u, z = np.ones(50, np.float32), np.full(50, 1 + 2j)
    step(s={"u": u, "gain": 3}, z=z)
    assert_array_equal([u, z], [[3] * 50, [1] * 50])


@pytest.mark.parametrize(
    ("script", "types", "message"),
    [
        ("u = single(u);", "u=double", "'u' is double, so it cannot become single"),
        ("clear u", "u=double", "cannot become undefined"),
        ("u.b = 1;", "u=struct(a=double)", "other fields"),
        ("u = 1;", "double", "need names"),
        ("u = 1;", "u=double, u=single", "declared twice"),
        ("function step(u)", "v=double", "argument 1 of step is not called 'v'"),
    ],
)
def test_what_cannot_be_a_graph(shell, script, types, message):
    shell.write(step=script)
    assert message in shell.fails("build", "step.m", "--args", types, "-o", "step.mfm")


def test_a_real_variable_cannot_become_complex(graph_of):
    step = graph_of("u = u * (1 + 1i * k);", "u=double(:,1), k=double")
    step(u=np.ones(30), k=0)
    with pytest.raises(matfuse.Error, match="cannot become complex"):
        step(u=np.ones(30), k=1)


def test_sequences_are_reused_and_fused(shell, device):
    shell.write(
        kick="function v = kick(v, x, dt)\nv = v - dt * x;", drift="function x = drift(x, v, dt)\nx = x + dt * v;"
    )
    substep = matfuse.Sequence().dispatch("kick", ["v", "x", "dt"], "v").dispatch("drift", ["x", "v", "dt"], "x")
    frame = matfuse.Sequence().append(substep, 9).append(substep)
    x, v, ex, ev = np.ones(100), np.zeros(100), 1.0, 0.0
    matfuse.graph(frame, path=shell.folder, device=device)(x=x, v=v, dt=0.1)
    for _ in range(10):
        ev -= 0.1 * ex
        ex += 0.1 * ev
    assert_allclose([x, v], [[ex] * 100, [ev] * 100])
    (shell.folder / "substep.json").write_text(
        substep.to_json("substep", x="double(50000,1)", v="double(50000,1)", dt="double")
    )
    assert len(json.loads(shell("explain", "substep.json", "--json"))["kernels"]) == 1


@pytest.mark.parametrize("steps", [10, 500])
@pytest.mark.usefixtures("cpu_or_cuda")
def test_kernels_that_come_again_replay_as_a_cuda_graph(shell, device, steps):
    shell.write(
        step="u = u + bias;\nfor k = 1:steps\n  u = (u + circshift(u, 999)) / 2;\nend",
        copy="function y = copy(x)\ny = x + 0;",
    )
    step, copy = (
        matfuse.graph(shell.folder / "step.m", device=device),
        matfuse.function(shell.folder / "copy.m", device=device),
    )
    before = matfuse._core.cuda_graphs_launched() if device == "cuda" else None
    for size in [100_000, 100_000, 70_001]:
        expected = np.random.default_rng(size).random(size)
        u = copy(expected)
        for bias in range(5):
            step(u=u, bias=bias, steps=steps)
            expected = expected + bias
            for _ in range(steps):
                expected = (expected + np.roll(expected, 999)) / 2
        assert_array_equal(np.asarray(u), expected)
    assert before is None or matfuse._core.cuda_graphs_launched() - before >= 6


def test_command(shell):
    shell.write(step="u = u * dt;\ns.n = s.n + 1;")
    words = ["dt=2", "s=struct('n', 1, 'm', 5)", "u=[1; 2]"]
    shell("build", "step.m", "--args", "u=double(:,1), dt=double, s=struct(m=double, n=double)", "-o", "m.mfm")
    assert "graph step" in shell("inspect", "m.mfm")
    for callee in ["step.m", "m.mfm:step"]:
        assert "s.n (double 1x1) = 2" in shell("run", callee, *words)
        shell("run", callee, *words, "-o", "out.mat")
        saved = loadmat(shell.folder / "out.mat", simplify_cells=True)
        assert (saved["u"].tolist(), saved["s"], "dt" in saved) == ([2, 4], {"m": 5, "n": 2}, False)
    assert "needs the variable 'u'" in shell.fails("run", "m.mfm", *words[:2])
    assert "needs a name" in shell.fails("run", "m.mfm", "3", status=2)
