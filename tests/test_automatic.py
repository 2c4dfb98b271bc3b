"""`device="auto"`: which device it picks, and where the results come back."""

import json
import pickle
from pathlib import Path

import matfuse
import numpy as np
import pytest
from matfuse._core import cuda_bytes_transferred
from numpy.testing import assert_array_equal

HEAT = Path(__file__).parent.parent / "bench" / "programs" / "heat.m"
# The passes are many, but the loop is left at once: the GPU is picked, and has little to do.
LOOKS_LONG = "function y = f(x, n)\ny = x;\nfor k = 1:n\ny = y + 1;\nif k == 2, break; end\nend\nend"
SERIAL = "function s = f(x)\ns = 0;\nfor k = 1:numel(x)\ns = sin(s + x(k));\nend\nend"


@pytest.fixture
def estimates(shell):
    shell.environment["MATFUSE_THREADS"] = "4"
    return lambda *words: json.loads(shell("explain", *words, "--device", "auto", "--json"))


@pytest.fixture
def function(tmp_path):
    def make(text, device="auto"):
        (tmp_path / "f.m").write_text(text + "\n")
        return matfuse.function(tmp_path / "f.m", device=device)

    return make


def test_estimates_follow_sizes_and_scalar_arguments(estimates):
    few, many = (estimates(HEAT, "ones(500, 'single')", steps) for steps in (2, 2_000_000))
    assert few["device"] == "cpu"
    assert few["cuda"]["moved_bytes"] == many["cuda"]["moved_bytes"] == 2 * 500 * 500 * 4
    assert few["cpu"]["moved_bytes"] == 0
    assert many["cpu"]["seconds"] > 1e5 * few["cpu"]["seconds"]
    assert many["cuda"]["seconds"] < many["cpu"]["seconds"]
    assert (many["device"], many["reason"] == "there is no GPU") in [("cuda", False), ("cpu", True)]
    assert many["device"] == ("cuda" if "cuda" in matfuse.devices() else "cpu")


def test_a_serial_loop_stays_on_the_cpu(shell, estimates):
    shell.write(f=SERIAL)
    report = estimates("f.m", "ones(1e6, 1)")
    assert report["cpu"]["work_seconds"] == pytest.approx(report["cuda"]["work_seconds"], rel=0.5)
    assert report["device"] == "cpu"


def test_the_command_runs_and_says_why(shell):
    shell.write(f="function y = f(x, dim)\ny = sum(x, dim);\nend")
    assert shell("run", "f.m", "[1 2; 3 4]", "2", "--device", "auto") == shell("run", "f.m", "[1 2; 3 4]", "2")
    reason = shell("explain", "f.m", "[1 2; 3 4]", "2", "--device", "auto")
    assert reason.startswith("f runs on cpu, since it should be faster there\n  cpu   about ")
    assert "to start" in reason
    assert "only with --device auto" in shell.fails("explain", "f.m", "1", status=2)
    assert "does not go with" in shell.fails("explain", "f.m", "1", "--device", "auto", "--show", "plan", status=2)


def test_only_the_side_that_runs_is_compiled(function, tmp_path, monkeypatch):
    monkeypatch.setenv("MATFUSE_CACHE_DIR", str(tmp_path / "cache"))
    f = function(LOOKS_LONG)
    assert_array_equal(f(np.zeros(5000), 1e9), np.full(5000, 2.0), strict=True)
    assert len([path for path in (tmp_path / "cache").rglob("*") if path.is_file()]) == 1


def test_the_choice_is_kept_by_a_pickle_and_errors_are_as_ever(function):
    f = pickle.loads(pickle.dumps(function("function y = f(x, k)\ny = x(k);\nend")))
    assert f(np.arange(5.0), 2) == 1
    assert f.explain(np.arange(5.0), 2).startswith("f runs on cpu")
    with pytest.raises(matfuse.Error, match="index 6 is out of range"):
        f(np.arange(5.0), 6)


def test_results_come_back_to_where_the_arguments_live(function, gpu):
    f, x = function(LOOKS_LONG), np.zeros(100_000)
    for passes, moved in [(0, 0), (1e9, 2 * x.nbytes), (0, 0)]:
        before = cuda_bytes_transferred()
        assert_array_equal(f(x, passes), x + min(passes, 2), strict=True)
        assert cuda_bytes_transferred() - before == moved
    on_gpu = function(LOOKS_LONG, "cuda")(x, 1)
    before = cuda_bytes_transferred()
    assert isinstance(function(LOOKS_LONG)(on_gpu, 1), matfuse.DeviceArray)
    assert cuda_bytes_transferred() == before
    total = function(SERIAL)(on_gpu)
    assert isinstance(total, matfuse.DeviceArray)
    assert float(total) == function(SERIAL, "cpu")(x + 1)
