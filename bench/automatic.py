"""Times `device="auto"` beside both fixed choices across sizes, for arguments on the host and on the GPU."""

import argparse
import statistics
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import matfuse
import numpy as np
import suites
from draw import Inputs
from report import figure, table

BUDGET_SECONDS = 0.012
# A choice that is this many times slower than the other is not timed at larger sizes.
HOPELESS = 12


def noise(*shape: int) -> np.ndarray:
    return np.random.default_rng(0).random(shape, np.float32).T


# For each program, its sizes, and its inputs at a size.
CASES: dict[str, tuple[list[int], Callable[[int], Inputs]]] = {
    "chain": ([4**k for k in range(4, 13)], lambda n: (noise(n),)),
    "softmax": ([4**k for k in range(1, 8)], lambda n: (noise(n, 1000),)),
    "heat": ([2**k for k in range(4, 12)], lambda n: (noise(n, n), 40)),
    "nbody": ([2**k for k in range(5, 14)], lambda n: tuple(noise(4, n).T)),
    "mandelbrot": ([2**k for k in range(3, 11)], lambda n: (np.linspace(-2, 0.6, n), np.linspace(-1, 1, n)[None], 200)),
    "montecarlo": ([4**k for k in range(2, 10)], lambda n: (n, 64)),
}


def median_us(call: Callable[[], Any]) -> float:
    times: list[float] = []
    call()
    while len(times) < 3 or sum(times) < BUDGET_SECONDS:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return statistics.median(times) * 1e6


def rows_on_host(name: str) -> list[list[str]]:
    """Every choice is given NumPy arrays, and must give them back."""

    def call(function: matfuse.Function, inputs: Inputs) -> Any:
        results = function(*inputs)
        return [np.asarray(result) for result in (results if isinstance(results, tuple) else (results,))]

    return rows(name, "host", lambda inputs: inputs, call)


def rows_on_gpu(name: str) -> list[list[str]]:
    import torch

    def place(inputs: Inputs) -> Inputs:
        return tuple(torch.from_numpy(value).cuda() if isinstance(value, np.ndarray) else value for value in inputs)

    def call(function: matfuse.Function, inputs: Inputs) -> Any:
        results = function(*inputs)
        parts = results if isinstance(results, tuple) else (results,)
        results = [torch.from_numpy(part).cuda() if isinstance(part, np.ndarray) else part for part in parts]
        torch.cuda.synchronize()
        return results

    has_arrays = any(isinstance(value, np.ndarray) for value in CASES[name][1](2))
    return rows(name, "GPU", place, call) if has_arrays else []


def rows(name: str, home: str, place: Callable[[Inputs], Inputs], call: Callable[..., Any]) -> list[list[str]]:
    sizes, make = CASES[name]
    functions = {device: matfuse.function(suites.SOURCES[name], device=device) for device in ("cpu", "cuda", "auto")}
    lines = []
    for size in sizes:
        inputs = place(make(size))
        times = {device: median_us(partial(call, function, inputs)) for device, function in functions.items()}
        picked = functions["auto"].explain(*inputs).split(",")[0].split()[-1]
        best = min(time for device, time in times.items() if device != "auto")
        figures = [figure(times.get(device)) for device in ("cpu", "cuda", "auto")]
        lines.append([name, home, str(size), *figures, picked, f"{times.get(picked, times['auto']) / best:.2f}"])
        if times.get("cpu", 0) > HOPELESS * best:
            del functions["cpu"]
    return lines


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--host-only", action="store_true", help="leave out the arguments on the GPU, and PyTorch")
    parser.add_argument("programs", nargs="*", help=f"some of {', '.join(CASES)}; default: all")
    options = parser.parse_args()
    if unknown := [name for name in options.programs if name not in CASES]:
        parser.error(f"unknown program '{unknown[0]}'")
    if "cuda" not in matfuse.devices():
        parser.error("there is no GPU")
    kinds = [rows_on_host] if options.host_only else [rows_on_host, rows_on_gpu]
    lines = [line for kind in kinds for name in options.programs or CASES for line in kind(name)]
    print("Median time in us:\n")
    print(table(["Program", "Data", "Size", "cpu", "cuda", "auto", "Picked", "Picked / best"], lines))
    ratios = [float(line[-1]) for line in lines]
    print(f"\n{sum(ratio <= 1.2 for ratio in ratios)} of {len(ratios)} are within 20%; the worst is {max(ratios)}.")


if __name__ == "__main__":
    main()
