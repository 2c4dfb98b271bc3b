"""Times programs on Hopper with an argument that is read through a tensor map, and with ordinary loads."""

import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import matfuse
import torch
from gpu_timing import copy_rate, microseconds

SIDE = 8192
STENCIL = "x(1:end-2, 2:end-1) + x(3:end, 2:end-1) + x(2:end-1, 1:end-2) + x(2:end-1, 3:end) - 4 * x(2:end-1, 2:end-1)"
# The expression, the argument's shape, its box and any steps after that.
CASES = {
    "Transpose": ("x'", (SIDE, SIDE), "(32,32)", ""),
    "Five-point stencil": (STENCIL, (SIDE, SIDE), "(16,128)", ""),
    "Convolution, 3x3": ("conv2(x, single([1 2 1; 2 -9 2; 1 2 1]), 'valid')", (SIDE, SIDE), "(16,128)", ""),
    "Convolution, 3x3x16 by im2col": ("sum(single(1:144)' .* x, 1)", (2048, 2048, 16), "(8,4,16)", "im2col(3,3)"),
    "The matrix of im2col, 3x3x16": ("x + 1", (512, 512, 16), "(8,4,16)", "im2col(3,3)"),
}


def timed(expression: str, view: str, x: Any) -> tuple[Any, float]:
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder) / "f.m"
        source.write_text(f"function y = f(x)\ny = {expression};\nend\n")
        call = partial(matfuse.function(source), matfuse.View(view, x))
        return torch.from_dlpack(call()), microseconds([call] * 3)


def main() -> None:
    print(f"{torch.cuda.get_device_name()}; a copy moves {copy_rate() / 1e3:.0f} GB/s.\n")
    print("| Program | Box | Ordinary loads, µs | Tensor map, µs |\n| --- | --- | --: | --: |")
    for name, (expression, shape, box, steps) in CASES.items():
        x = torch.rand(shape, device="cuda")
        array = f"single({','.join(':' * len(shape))})"
        expected, ordinary = timed(expression, f"{array} {steps} tensormap({','.join('1' * len(shape))})", x)
        actual, mapped = timed(expression, f"{array} {steps} tensormap{box}", x)
        torch.testing.assert_close(actual, expected, rtol=1e-5, atol=1e-5)
        print(f"| {name} | {box} | {ordinary:.0f} | {mapped:.0f} |")


if __name__ == "__main__":
    main()
