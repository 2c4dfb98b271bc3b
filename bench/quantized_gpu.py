"""Times weights times 1 and 16 bfloat16 vectors on the GPU, beside PyTorch's int4 kernel and cuBLAS in bfloat16."""

import statistics
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import matfuse
import numpy as np
import torch
from gpu_timing import copy_rate, in_a_graph
from numpy.typing import NDArray
from weights import TRANSPOSED, sample

SIZES = [(4096, 4096), (14336, 4096), (28672, 8192)]
SAMPLE_ROWS = 256
ROTATED_BYTES = 300 << 20  # Several times the L2 cache.
FEWEST_CALLS = 12
Calls = list[Callable[[], object]]


def rotated(arrays: list[Any], call: Callable[..., Callable[[], object]], most: int = 1000) -> Calls:
    """Calls on so many copies of the arrays that none finds its own in the cache."""
    count = min(ROTATED_BYTES // sum(array.nbytes for array in arrays) + 2, most)
    calls = [call(*(array.clone() for array in arrays)) for _ in range(count)]
    return calls * min(-(-FEWEST_CALLS // count), most)


def vectors(length: int, count: int) -> Any:
    return torch.randn(count, length, device="cuda", dtype=torch.bfloat16)


def bfloat16_calls(rows: int, columns: int, x: Any) -> Calls:
    return rotated([vectors(columns, rows)], lambda w: partial(torch.nn.functional.linear, x, w))


def int4_calls(rows: int, columns: int, x: Any) -> Calls:
    group = 128
    codes = torch.randint(0, 256, (rows, columns // 2), device="cuda", dtype=torch.uint8)
    scales_and_zeros = torch.rand(columns // group, rows, 2, device="cuda", dtype=torch.bfloat16)
    arrays = [torch._convert_weight_to_int4pack(codes, 8), scales_and_zeros]
    return rotated(arrays, lambda w, scales: partial(torch._weight_int4pack_mm, x, w, group, scales))


@cache
def sample_of(name: str, columns: int) -> tuple[matfuse.View, list[NDArray[Any]]]:
    view = sample(name, SAMPLE_ROWS, columns)
    return view, [np.array(array) for array in view.arrays]


def our_calls(
    product: matfuse.Function, name: str, rows: int, columns: int, x: Any, most: int = 1000, *, check: bool = True
) -> tuple[Calls, int]:
    """Also gives the bytes of the weights."""
    view, parts = sample_of(name, columns)
    times, axis = rows // SAMPLE_ROWS, 1 if name in TRANSPOSED else 0
    arrays = [torch.from_numpy(part) for part in parts]
    arrays = [torch.cat([a.cuda()] * times, dim=axis) if a.ndim == 2 else a for a in arrays]
    calls = rotated(arrays, lambda *own: partial(product, matfuse.View(view.type, *own), x.T), most)
    if check:
        expected = np.asarray(view, float) @ x.double().cpu().numpy().T
        actual = np.asarray(calls[0]())[-SAMPLE_ROWS:].reshape(expected.shape)
        np.testing.assert_allclose(actual, expected, atol=1e-5 * np.abs(expected).max())
    return calls, sum(array.nbytes for array in arrays)


def report(product: matfuse.Function, formats: list[str]) -> None:
    rate = copy_rate()
    print(f"{torch.cuda.get_device_name()}; a copy moves {rate / 1e3:.0f} GB/s. Times are in µs, in CUDA graphs.\n")
    print("| Weights | Vectors | cuBLAS | PyTorch int4 |", *(f"{name} (share of copy) |" for name in formats))
    print("| --- |" + " --: |" * (3 + len(formats)))
    gains: dict[str, list[float]] = {name: [] for name in formats}
    for count in (1, 16):
        for rows, columns in SIZES:
            x = vectors(columns, count)
            dense, int4 = (in_a_graph(peer(rows, columns, x)) for peer in (bfloat16_calls, int4_calls))
            cells = []
            for name in formats:
                calls, size = our_calls(product, name, rows, columns, x, check=rows == columns)
                time = in_a_graph(calls)
                gains[name].append(int4 / time)
                cells.append(f"{time:.1f} ({size / time / rate:.0%}) |")
            print(f"| {rows}x{columns} | {count} | {dense:.1f} | {int4:.1f} |", *cells)
    print(
        "| Speed over int4, geometric mean | | | |", *(f"{statistics.geometric_mean(g):.2f}x |" for g in gains.values())
    )
