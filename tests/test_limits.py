"""Input past a limit gets an error with its line, with little memory too. Long programs within the limits compile."""

import os
import re
import resource

import matfuse
import numpy as np
import pytest
from test_weights import write_raw


def capped(megabytes):
    return lambda: resource.setrlimit(resource.RLIMIT_AS, (megabytes << 20, megabytes << 20))


CLEANUPS = "unwind_protect, y = 1; unwind_protect_cleanup, " * 40 + "y = 2; " + "end, " * 40
PAST_A_LIMIT = {
    "allocation": ("y = rand(n);", "out of memory"),
    "growth": ("y = 1; y(n, n) = 1;", "out of memory"),
    "product of sizes": ("y = rand(n, n, n, n);", "too large"),
    "rank": ("y = cat(9, n, 2);", "at most 8 dimensions"),
    "recursion": ("if n > 0, y = f(n + 1) + 1; else, y = 0; end", "too deep for the stack"),
    "cleanups in cleanups": (CLEANUPS, "more than 100000 parts"),
    "assignments in assignments": ("y = (" + "a = " * 100_000 + "1);", "nests more than 200 levels"),
    "loops in loops": (
        f"y = []; c = 0; {'for i = 1:n, c = c + 1; ' * 30} y(end + 1) = c; {'end, ' * 30}",
        "too deeply",
    ),
    "a cell that doubles": ("y = {1}; " + "y = {y, y}; " * 60, "at most 500000 parts"),
    "a long list of targets": ("[y{1:1e9}] = size(n);", "at most 4096 elements"),
}


@pytest.mark.parametrize("name", PAST_A_LIMIT)
def test_code_past_a_limit(shell, sanitizer, name):
    body, message = PAST_A_LIMIT[name]
    shell.write(f=f"function y = f(n)\n{body}")
    shell.environment["MATFUSE_THREADS"] = "1"
    printed = shell.fails("run", "f.m", "1e6", preexec_fn=None if sanitizer else capped(2000))
    assert re.match(rf"f\.m:2:\d+: error: .*{message}", printed)


def test_a_compiler_that_runs_out_of_memory_says_so(shell, no_sanitizer):
    shell.write(f="function y = f(x)\ny = {1}; " + "y = {y, y}; " * 60)
    assert re.match(r"f\.m:2:\d+: error: out of memory", shell.fails("run", "f.m", "1", preexec_fn=capped(250)))


@pytest.mark.parametrize(
    ("file", "size", "line"),
    [
        ("big.m", 64_000_001, "run big.m"),
        ("big.json", 64_000_001, "build big.json -o out.mfm"),
        ("big.mfm", 2_000_000_001, "inspect big.mfm"),
        ("big.csv", 2_000_000_001, "run f.m big.csv"),
        ("big.npy", 2_000_000_001, "build f.m --embed x=big.npy -o out.mfm"),
    ],
)
def test_a_file_past_a_limit(shell, file, size, line):
    shell.write(f="function y = f(x)\ny = x;")
    (shell.folder / file).touch()
    os.truncate(shell.folder / file, size)
    message = shell.execute(shell.command, *line.split(), status=1).stderr
    assert message.endswith(f"{file}: {size} bytes are past the limit of {size - 1}\n")


def test_a_tensor_too_large_to_embed(shell):
    shell.write(f="function y = f(x)\ny = x;")
    header = {"w": {"dtype": "U8", "shape": [3 << 30], "data_offsets": [0, 3 << 30]}}
    os.truncate(write_raw(shell.folder / "a.safetensors", header, b""), 4 << 30)
    words = ["build", "f.m", "--embed", "x=a.safetensors:w", "-o", "out.mfm"]
    assert "past the limit" in shell.execute(shell.command, *words, status=1).stderr


@pytest.mark.parametrize("shape", [(1, 70_000), (700, 100)])
def test_a_long_literal(tmp_path, shape):
    table = np.random.default_rng(0).integers(-999, 999, shape) / 8
    table[1:2], table[2:3] = 0, np.arange(shape[1])
    rows = ";\n".join(" ".join(map(str, row)) for row in table)
    (tmp_path / "f.m").write_text(f"function y = f(x)\ny = x * [{rows}];")
    np.testing.assert_array_equal(matfuse.function(tmp_path / "f.m")(2), 2 * table)


def test_deep_loops_carry_what_varies(tmp_path):
    depth = 12
    loops = "".join(f"for i{k} = 1:{'n' if k % 4 == 0 else 'm'}\nc = c + 1;\n" for k in range(depth))
    body = f"y = []; c = 0; s.t = 0;\n{loops}y(end + 1) = i0; s.t = s.t + 0.5;\n" + "end\n" * depth
    (tmp_path / "f.m").write_text(f"function [y, c, s] = f(n, m)\n{body}")
    y, c, s = matfuse.function(tmp_path / "f.m")(2, 1)
    assert (y.tolist(), c, s) == ([[1, 1, 1, 1, 2, 2, 2, 2]], 4 * (2 + 4 + 8), {"t": 4})


def test_branches_among_many_variables(tmp_path):
    count = 3000
    steps = "".join(f"v{k + 1} = v{k} + 1; if v{k} > x, v{k + 1} = v{k // 2}; end\n" for k in range(count))
    ending = f"if x < 0, y = -v1; return; end\nfor k = 1:x, if k > v2, break; end, g = g + k; end\ny = v{count} + g;"
    (tmp_path / "f.m").write_text(f"function y = f(x)\nglobal g\ng = 0; v0 = x / 2;\n{steps}{ending}")
    values = [4]
    for k in range(count):
        values.append(values[k // 2] if values[k] > 8 else values[k] + 1)
    f = matfuse.function(tmp_path / "f.m")
    assert (f(8), f(-2)) == (values[-1] + sum(range(values[2] + 1)), 1)


def test_hundreds_of_loops_one_after_another(tmp_path):
    loops = "".join(f"for i = 1:n, if y > {k}, y = y / 2 + i; end, z(i) = z(i) + y; end\n" for k in range(300))
    (tmp_path / "f.m").write_text(f"function [y, z] = f(n, y)\nz = zeros(1, 20);\n{loops}")
    y, z = 4096, [0] * 20
    for k in range(300):
        for i in range(3):
            y = y / 2 + i + 1 if y > k else y
            z[i] += y
    results = matfuse.function(tmp_path / "f.m")(3, 4096)
    assert (results[0], results[1].tolist()) == (y, [z])
