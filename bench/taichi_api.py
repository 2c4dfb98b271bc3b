"""One C program on our libtaichi_c_api and on Taichi's, on the CPU: loading a module, and launching from it."""

import os
import subprocess
import tempfile
from pathlib import Path

import matfuse
import numpy as np
import taichi as ti

ROOT = Path(__file__).parent.parent
BUILD = Path(matfuse.__file__).parents[2]
THEIRS = Path(ti.__file__).parent / "_lib" / "c_api"
MEASURES = ["first load and launch", "later load and launch", "kernel launch", "graph launch"]


def save_theirs(folder: Path) -> None:
    os.environ["TI_SKIP_VERSION_CHECK"] = "ON"
    ti.init(ti.cpu, offline_cache=False)

    @ti.kernel  # type: ignore[untyped-decorator]
    def add(x: ti.types.ndarray(ti.f32, 1), by: ti.f32):  # type: ignore[no-untyped-def, valid-type]
        ti.loop_config(serialize=True)  # Or else it would wake its threads for 16 elements.
        for i in range(x.shape[0]):
            x[i] += by

    kinds = ti.graph.ArgKind
    step = ti.graph.GraphBuilder()
    step.dispatch(add, ti.graph.Arg(kinds.NDARRAY, "x", ti.f32, ndim=1), ti.graph.Arg(kinds.SCALAR, "by", ti.f32))
    module = ti.aot.Module()
    module.add_kernel(add)
    module.add_graph("step", step.compile())
    module.save(str(folder))


def save_ours(folder: Path) -> None:
    (folder / "add.m").write_text("function x = add(x, by)\nx = x + by;")
    (folder / "step.m").write_text("x = add(x, by);")
    words = ["add.m", "--args", "single(:,1), single", "step.m", "--args", "x=single(:,1), by=single"]
    subprocess.run([BUILD / "bin" / "matfuse", "build", *words, "-o", "module.mfm"], cwd=folder, check=True)


def measure(program: Path, module: Path, libraries: Path) -> list[float]:
    environment = os.environ | {"LD_LIBRARY_PATH": str(libraries), "TI_LIB_DIR": str(THEIRS / "runtime")}
    runs = [subprocess.check_output([program, module], env=environment).splitlines()[-1].split() for _ in range(5)]
    return [float(time) for time in np.median(np.array(runs, float), axis=0)]


def main() -> None:
    with tempfile.TemporaryDirectory() as ours, tempfile.TemporaryDirectory() as theirs:
        save_ours(Path(ours))
        save_theirs(Path(theirs))
        program = Path(ours) / "launch"
        linking = [f"-L{BUILD}/lib", "-ltaichi_c_api", "-o", str(program)]
        subprocess.run(["cc", "-O2", f"-I{ROOT}/include", ROOT / "bench/taichi_launch.c", *linking], check=True)
        times = measure(program, Path(ours), BUILD / "lib"), measure(program, Path(theirs), THEIRS / "lib")
    for name, our_time, their_time in zip(MEASURES, *times, strict=True):
        print(f"{name}: matfuse {our_time:.4g} us, Taichi {their_time:.4g} us, ratio {our_time / their_time:.2g}")


if __name__ == "__main__":
    main()
