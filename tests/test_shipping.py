"""From an installed copy to a program: packages, headers, the C++ interfaces and AArch64."""

import json
import re
import shutil
import sys
from pathlib import Path

import matfuse
import numpy as np
import pytest
from numpy.testing import assert_allclose
from shell import Shell

ROOT = Path(__file__).parent.parent
STRICT = ["-pedantic", "-Wall", "-Wextra", "-Werror", "-O1"]


@pytest.fixture(scope="module")
def prefix(command, tmp_path_factory):
    shell = Shell(command, tmp_path_factory.mktemp("installed"))
    shell.execute("cmake", "--install", command.parent.parent, "--prefix", "prefix")
    yield shell.folder / "prefix"
    shutil.rmtree(shell.folder)


def compile_program(shell, prefix, compiler, source, *more):
    shell.environment["PKG_CONFIG_PATH"] = str(prefix / "lib/pkgconfig")
    flags = shell.execute("pkg-config", "--cflags", "--libs", "matfuse").stdout.split()
    shell.execute(
        *compiler.split(), *STRICT, "-I.", ROOT / source, *more, *flags, f"-Wl,-rpath,{prefix}/lib", "-o", "a"
    )
    return shell.folder / "a"


def build_hosted(shell, *options):
    shell.write(
        positives="function [kept, total] = positives(x)\nkept = x(x > 0);\ntotal = sum(exp(-abs(x)));",
        grow="if by < 0, error('cannot shrink'); end\nfprintf('%d;', by);\nu = u + by;",
    )
    words = ["positives.m", "--args", "double(:,1)", "grow.m", "--args", "u=double(:,1), by=double"]
    shell("build", *words, *options, "-o", "hosted.mfm")


def test_a_host_sets_threads_memory_and_printing_with_the_static_library(shell, prefix):
    build_hosted(shell)
    archive = prefix / "lib/libmatfuse_runtime.a"
    program = compile_program(shell, prefix, "cc -std=c99", "tests/c/hosting.c", archive, "-lstdc++", "-lm")
    assert shell.execute(program, "hosted.mfm").stdout == "ok\n"


def test_static_library_is_small_and_exports_only_the_c_api(shell, prefix, command):
    archive = prefix / "lib/libmatfuse_runtime.a"
    listed = shell.execute("nm", "--defined-only", "--extern-only", "--just-symbols", archive).stdout.split()
    assert "mf_launch" in listed
    assert {name for name in listed if not name.startswith("mf_")} <= {"DW.ref.__gxx_personality_v0"}
    cache = (command.parent.parent / "CMakeCache.txt").read_text()
    if "CMAKE_BUILD_TYPE:STRING=Release" not in cache or "clang" not in re.search(r"CXX_COMPILER:.*", cache)[0]:
        pytest.skip("only Clang's release build is shipped")
    assert archive.stat().st_size < 1_000_000
    assert (prefix / "lib/libmatfuse_runtime.so").stat().st_size < 1_000_000


@pytest.mark.parametrize("compiler", ["cc -std=c99", "c++ -x c++ -std=c++11"])
def test_header_has_a_typed_function_for_each_entry_point(shell, prefix, compiler):
    shell.write(
        shape="function [s, n] = shape(x, options)\n% Ends */ a comment??/\n"
        "s.y = x * options.gain + options.int + numel(options.mode);\ns.total = sum(x(:));\nn = int32(numel(x));",
        advance="state.u = state.u * dt;\nstate.t = state.t + dt;",
        **{'odd "name*\\': "function f()"},
    )
    shell(
        *["build", "shape.m", "--args", "single(:,:), struct(gain=double, mode='a\"b', int=double)"],
        *["advance.m", "--args", "state=struct(u=double(:,1), t=double), dt=double", 'odd "name*\\.m'],
        *["--target", "cpu:baseline", "--header", "model.h"],
    )
    printed = shell.execute(compile_program(shell, prefix, compiler, "tests/c/typed.c")).stdout
    assert printed == "23 21 6 1 0.5\nin_x is null\n"


def test_cmake_builds_the_material_point_example_and_follows_its_sources(shell, prefix):
    shutil.copytree(ROOT / "examples", shell.folder / "my examples")
    shell.execute("cmake", "my examples/c/material_point", "-B", "out", f"-DCMAKE_PREFIX_PATH={prefix}")

    def heights():
        shell.execute("cmake", "--build", "out")
        return [float(h) for h in re.findall(r"height (\S+)", shell.execute("out/material_point").stdout)]

    t = 0.01 * np.arange(1, 11)
    assert_allclose(heights(), 0.4 - t - 4.9 * t**2, atol=0.005)
    source = shell.folder / "my examples/mpm.m"
    source.write_text(source.read_text().replace("gravity = 9.8", "gravity = 0"))
    assert_allclose(heights(), 0.4 - t, atol=0.005)


def test_builder_example_runs_and_its_json_builds(shell, prefix):
    program = compile_program(shell, prefix, "c++ -std=c++20", "examples/cpp/newton.cpp", "-lmatfuse_compiler")
    assert shell.execute(program).stdout == "2\n1.41421\n9\n"
    (shell.folder / "saved.json").write_text(shell.execute(program, "json").stdout)
    shell("build", "saved.json", "-o", "newton.mfm")
    assert_allclose(matfuse.load(shell.folder / "newton.mfm").kernels["newton"]([9, 16]), [3, 4])


def test_builder_and_wrappers(shell, prefix):
    program = compile_program(shell, prefix, "c++ -std=c++20", "tests/c/builder.cpp", "-lmatfuse_compiler")
    assert shell.execute(program).stdout.splitlines() == [
        "Add=6 Sub=2 Mul=8 Div=2 Pow=24 Neg=-4 UPlus=4 ElemMul=8 ElemDiv=2 ElemPow=16 ElemLeftDiv=0.5 "
        "LessEqual=0 Less=0 Greater=1 GreaterEqual=1 Equal=0 NotEqual=1 Transpose=3 ",
        "0.1 0- nan inf- 4.94066e-324 -9223372036854775807 (0.1,-2) '",
        "31.5 3.5 11.5",
        "Runtime(null) 0 2 2",
        "runtime is null",
        "'x); evil(' is not a name",
        "a node belongs to another graph",
        "graph: 'sum' is both a variable and a function",
    ]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format": "other"}, "not a matfuse graph"),
        ({"version": 2}, "needs a newer matfuse"),
        ({"body": 3}, "not a matfuse graph"),
        ({"body": [{"op": "Add", "in": ["u"], "out": ["u"]}]}, "Add takes 2"),
        ({"body": [{"op": "call", "function": "f(); g", "in": []}]}, "is not a name"),
        ({"inputs": [{"name": "u", "type": "double, v=double"}]}, "is not one type"),
    ],
)
def test_wrong_json_is_refused(shell, change, message):
    graph = json.loads(matfuse.Sequence().dispatch("abs", "u", "u").to_json("step", u="double"))
    (shell.folder / "step.json").write_text(json.dumps(graph | change))
    assert message in shell.fails("build", "step.json", "-o", "step.mfm")


def test_builds_are_reproducible_and_damage_to_any_byte_is_refused(shell):
    build_hosted(shell, "--target", "cpu:baseline,cpu:aarch64,cuda")
    module = shell.folder / "hosted.mfm"
    first = module.read_bytes()
    build_hosted(shell, "--target", "cuda,cpu:aarch64,cpu:baseline")
    assert module.read_bytes() == first
    assert "for CUDA 11.2 or later" in shell("inspect", module)
    shell.write(small="function y = small(x)\ny = x + 1;")
    shell("build", "small.m", "--args", "double", "--target", "cpu:baseline", "-o", module)
    whole = module.read_bytes()
    for at in range(len(whole)):
        module.write_bytes(whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :])
        with pytest.raises(matfuse.Error):
            matfuse.load(module)


def test_embedded_arguments(shell, device):
    shell.write(layer="function y = layer(W, x, b)\ny = W * x + b;")
    weights, x = np.random.default_rng(0).random((50, 64), np.float32), np.ones(64, np.float32)
    np.save(shell.folder / "w.npy", weights)
    np.save(shell.folder / "b.npy", weights[:, 0])
    words = ["build", "layer.m", "--args", "single(:,1)", "--target", device, "-o", "layer.mfm"]
    assert "has no argument 'V'" in shell.fails(*words, "--embed", "V=w.npy", status=2)
    shell(*words, "--embed", "b=b.npy", "--embed", "W=w.npy")
    (shell.folder / "w.npy").unlink()
    assert "W: single(50,64)" in shell("inspect", "layer.mfm")
    layer = matfuse.load(shell.folder / "layer.mfm", device=device).kernels["layer"]
    assert_allclose(np.asarray(layer(x))[:, 0], weights @ x + weights[:, 0], rtol=1e-5)


def test_dask_example(shell):
    shell.environment["PYTHONPATH"] = str(Path(matfuse.__file__).parent.parent)
    printed = shell.execute(sys.executable, ROOT / "examples/dask/cluster.py").stdout
    error, price, spread = map(float, re.search(r"within (\S+)\nprice (\S+) \+- (\S+)", printed).groups())
    assert error < 1e-12
    assert 0 < spread < 0.02
    assert price == pytest.approx(7.128, abs=0.03)


def test_aarch64(shell):
    shell.execute(
        *["cmake", ROOT, "-B", "arm", "-G", "Ninja", "--toolchain", ROOT / "cmake/aarch64.cmake"],
        *["-DMATFUSE_COMPILER=OFF", "-DCMAKE_CXX_COMPILER_LAUNCHER=ccache"],
    )
    shell.execute("cmake", "--build", "arm")

    def run(source, *words, status=0):
        linking = ["-Larm/lib", "-lmatfuse_runtime", "-Wl,-rpath,arm/lib"]
        shell.execute("aarch64-linux-gnu-gcc", f"-I{ROOT}/include", ROOT / source, *linking, "-o", "a")
        done = shell.execute("qemu-aarch64", "-L", "/usr/aarch64-linux-gnu", "a", *words, status=status)
        return done.stdout + done.stderr

    build_hosted(shell, "--target", "cpu,cpu:aarch64")
    assert run("tests/c/hosting.c", "hosted.mfm") == "ok\n"
    shell.write(scale="function [y, s] = scale(x, w)\ny = x .* w + 1;\ns = sum(y, 1);")
    shell("build", "scale.m", "--args", "double(:,:), double(:,:)", "--target", "cpu:aarch64", "-o", "scale.mfm")
    assert run("tests/c/layouts.c", "scale.mfm", "cpu") == "640 cases\n"
    assert "no code for cpu:" in shell.fails("run", "scale.mfm", "1", "2")

    shell.write(
        tour="rng(3); x = rand(300, 41) - 0.5; y = single(x); k = uint8(255 * abs(x));\n"
        "for t = 1:9, x(2:end-1, :) = (x(1:end-2, :) + x(3:end, :)) / 2; end\n"
        "z = fft(x); s = sort(y(:)); c = conv2(y, ones(3), 'same');\n"
        "fprintf('%.5g\\n', sum(exp(x(:))), max(tanh(y(:))), sum(k(:) * 2), norm(z(:)), s(100), sum(abs(c(:))),"
        " sum(sum(sin(x)' .^ 2)), nnz(cumsum(x) > 0), max(accumarray(double(k(:)) + 1, 1)), mean(erf(randn(1e4, 1))));"
    )
    shell("build", "tour.m", "--target", "cpu:aarch64", "--header", "tour.h")
    (shell.folder / "main.c").write_text(
        '#include "tour.h"\nint main(void) { mf_runtime r; tour_module m;\n'
        "return mf_runtime_create(MF_CPU, &r) || tour_module_load(r, &m) || tour_tour(&m); }\n"
    )
    on_arm = run(shell.folder / "main.c").split()
    assert_allclose(np.array(on_arm, float), np.array(shell("run", "tour.m").split(), float), rtol=1e-4)


def test_installed_taichi_library_finds_the_runtime_beside_it(shell, prefix):
    code = f"import ctypes; print(ctypes.CDLL('{prefix}/lib/libtaichi_c_api.so').ti_get_version())"
    assert shell.execute(sys.executable, "-c", code).stdout == "1007004\n"
