"""Prints the worst error of each elementary function over every single in its domain.

The reference is the same function in double, which tests/test_math.py compares with MPFR.
Set MATFUSE_ISA for an older instruction set.
"""

import argparse
import math
import tempfile
from collections.abc import Iterator
from pathlib import Path

import matfuse
import numpy as np

EVERYWHERE = (-math.inf, math.inf)
POSITIVE = (0.0, math.inf)
# Beyond this, a single's sine is the double's, rounded, so there is nothing to compare.
ANGLES = (-(2.0**36), 2.0**36)
DOMAINS = {
    **dict.fromkeys(["exp", "expm1", "atan", "sinh", "cosh", "tanh", "asinh", "erf", "erfc"], EVERYWHERE),
    **dict.fromkeys(["log", "log2", "log10"], POSITIVE),
    **dict.fromkeys(["sin", "cos", "tan"], ANGLES),
    **dict.fromkeys(["asin", "acos", "atanh"], (-1.0, 1.0)),
    "log1p": (-1.0, math.inf),
    "acosh": (1.0, math.inf),
}
BLOCKS = {"cpu": 1 << 22, "cuda": 1 << 28}
SOURCE = """function worst = measure(count, first)
x = typecast(uint32(first + (0:count - 1)'), 'single');
actual = double({name}(x));
exact = {name}(double(x));
errors = abs(actual - exact) ./ max(eps(exact) * 2 ^ 29, 2 ^ -149);
errors(isnan(errors)) = Inf;
errors(isinf(actual) & actual == double(single(exact))) = 0;
worst = max(errors);
end
"""


def bit_ranges(low: float, high: float) -> Iterator[range]:
    def bits(number: float) -> int:
        return int(np.float32(number).view(np.uint32))

    yield range(bits(max(low, 0.0)), bits(high) + 1)
    if low <= 0:
        yield range(bits(-0.0), bits(-abs(low)) + 1)


def worst_error(name: str, folder: Path, device: str) -> float:
    file = folder / f"measure_{name}.m"
    file.write_text(SOURCE.format(name=name))
    measure = matfuse.function(file, device=device)
    block = BLOCKS[device]
    return max(
        float(np.asarray(measure(min(block, bits.stop - first), first)).item())
        for bits in bit_ranges(*DOMAINS[name])
        for first in bits[::block]
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=BLOCKS, default="cpu")
    parser.add_argument("functions", nargs="*", default=DOMAINS)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for name in options.functions:
            print(f"{name:6} {worst_error(name, Path(folder), options.device):.3f} ULP", flush=True)


if __name__ == "__main__":
    main()
