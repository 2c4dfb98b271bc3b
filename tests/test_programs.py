"""The benchmark's programs against Octave, at sizes that are no multiple of a vector, on every device."""

import math
import os
import subprocess
import sys
from pathlib import Path

import matfuse
import numpy as np
import octave
import pytest

PROGRAMS = Path(__file__).parent.parent / "bench" / "programs"
rng = np.random.default_rng(1)


def f32(*shape):
    return rng.random(shape, dtype=np.float32)


def options(n):
    return rng.uniform(50, 150, n), rng.uniform(50, 150, n), rng.uniform(0.1, 3, n)


def grid(rows, columns):
    return np.linspace(-2, 0.6, rows), np.linspace(-1.2, 1.2, columns)[None, :]


# Outputs, tolerance (0 is bit for bit), and arguments. Each size takes another of the program's schedules.
CASES = {
    "chain": (1, 1e-6, [(f32(n) * 12,) for n in (1, 37, 200_003)]),
    "standardize": (2, 1e-4, [(f32(*shape),) for shape in ((7, 5, 3), (131, 257, 3), (37, 11, 301))]),
    "blackscholes": (2, 1e-14, [options(n) for n in (3, 50_021)]),
    "softmax": (1, 1e-5, [(f32(*shape) * 20,) for shape in ((5, 33), (101, 307), (9001, 3), (1, 7))]),
    "heat": (1, 0, [(f32(3, 3), 2), (f32(67, 45), 5), (f32(67, 45), 0), (f32(811, 701), 23)]),
    "nbody": (3, 1e-5, [tuple(f32(4, n)) for n in (7, 1031)]),
    "nearest": (2, 1e-6, [(f32(d, n), f32(d, k)) for d, n, k in ((7, 1003, 47), (53, 101, 9), (3, 2, 5003))]),
    "mandelbrot": (1, 0, [(*grid(3, 5), 7), (*grid(131, 77), 41)]),
    "blend": (1, 0, [(f32(m, n), f32(n, m)) for m, n in ((3, 5), (131, 259))]),
    "nlms": (1, 1e-5, [(f32(k, c, t) - 0.5, f32(c, t)) for k, c, t in ((31, 301, 17), (3, 5, 7), (9001, 3, 3))]),
}
RUNS = [(name, k) for name, (_, _, sizes) in CASES.items() for k in range(len(sizes))]


@pytest.fixture(scope="module")
def expected():
    calls = [octave.Call(PROGRAMS / f"{name}.m", CASES[name][2][k], CASES[name][0]) for name, k in RUNS]
    return dict(zip(RUNS, octave.run(calls), strict=True))


def check(function, name, k, order, expected):
    outputs, tolerance, sizes = CASES[name]
    results = function(*(np.asarray(a, order=order) if isinstance(a, np.ndarray) else a for a in sizes[k]))
    for actual, wanted in zip(results if outputs > 1 else [results], expected[name, k], strict=True):
        octave.assert_agrees(actual, wanted, tolerance)


@pytest.mark.parametrize("order", "FC")
@pytest.mark.parametrize(("name", "k"), RUNS)
def test_agrees_with_octave(name, k, order, device, expected):
    check(matfuse.function(PROGRAMS / f"{name}.m", device=device), name, k, order, expected)


def test_montecarlo_gives_the_closed_form_price(device):
    paths, steps = 400_003, 63
    width = 0.2 * math.sqrt(steps / 252)
    d1 = (0.05 + 0.5 * 0.2**2) * steps / 252 / width

    def cdf(d):
        return 0.5 * math.erfc(-d / math.sqrt(2))

    price = 100 * cdf(d1) - 100 * math.exp(-0.05 * steps / 252) * cdf(d1 - width)
    four_standard_errors = 4 * 6.7 / math.sqrt(paths)
    result = matfuse.function(PROGRAMS / "montecarlo.m", device=device)(paths, steps)
    assert float(np.asarray(result)) == pytest.approx(price, abs=four_standard_errors)


def run_elsewhere(code, **environment):
    """Runs Python in a new process, since the instruction set and the thread count are fixed at start-up."""
    paths = os.pathsep.join([str(Path(__file__).parent), *sys.path])
    environment = os.environ | environment | {"PYTHONPATH": paths}
    return subprocess.run([sys.executable, *code], env=environment, check=True, stdout=subprocess.PIPE).stdout


@pytest.mark.parametrize("isa", ["avx2", "baseline"])
def test_narrower_instruction_sets_agree_too(isa):
    selection = "cpu and (agrees_with_octave or closed_form)"
    assert b" passed" in run_elsewhere(["-m", "pytest", "-q", __file__, "-k", selection], MATFUSE_ISA=isa)


def test_results_do_not_depend_on_the_number_of_threads():
    code = (
        "import sys, matfuse, numpy as np, test_programs as t\n"
        "for name in ('standardize', 'nbody', 'nlms'):\n"
        "    for arguments in t.CASES[name][2]:\n"
        "        results = matfuse.function(t.PROGRAMS / f'{name}.m')(*arguments)\n"
        "        sys.stdout.buffer.writelines(np.asarray(r).tobytes() for r in results)\n"
    )
    one, five = (run_elsewhere(["-c", code], MATFUSE_THREADS=count) for count in ("1", "5"))
    assert one
    assert one == five


@pytest.mark.usefixtures("cpu_or_cuda")
def test_data_stays_on_the_gpu_between_kernels(device):
    if device == "cpu":
        pytest.skip("only a GPU has memory of its own")
    u = f32(301, 203)
    before = matfuse._cuda_bytes_transferred()
    matfuse.function(PROGRAMS / "heat.m", device=device)(u, 50)
    assert matfuse._cuda_bytes_transferred() - before == u.nbytes
