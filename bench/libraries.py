"""Times products, Fourier transforms and factorisations on a GPU, beside PyTorch's calls to the same libraries."""

import argparse
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import matfuse
import torch
from torch import Tensor, fft, linalg


class Case(NamedTuple):
    name: str
    body: str
    peer: Callable[[Tensor, Tensor], object]
    a: tuple[int, int]
    b: tuple[int, int]
    dtype: torch.dtype


def cases() -> Iterator[Case]:
    for dtype in [torch.float32, torch.float64, torch.complex64, torch.complex128]:
        for m, k, n in [(1024, 1024, 1024), (4096, 4096, 4096), (8192, 1000, 3001)]:
            yield Case("product", "y = a * b;", torch.matmul, (m, k), (k, n), dtype)
        yield Case("product", "y = a' * b;", lambda a, b: a.mH @ b, (4096, 2048), (4096, 3000), dtype)
        yield Case("product", "y = a' * a;", lambda a, _: a.mH @ a, (16384, 2048), (2, 2), dtype)
    for dtype in [torch.float32, torch.float64, torch.complex64]:
        rows, plane = (4096, 4096), (2048, 2048)
        yield Case("fft", "y = fft(a, [], 2);", lambda a, _: fft.fft(a), rows, (2, 2), dtype)
        yield Case("fft", "y = abs(fft(a, [], 1));", lambda a, _: fft.fft(a, dim=0).abs(), rows, (2, 2), dtype)
        yield Case("fft", "y = real(ifft2(fft2(a) .* b));", filtered, plane, plane, dtype)
    for n in [256, 512, 2048]:
        for name, body, peer in FACTORS:
            yield Case(name, body, peer, (n, n), (n, 4), torch.float64)


def filtered(a: Tensor, b: Tensor) -> Tensor:
    return fft.ifft2(fft.fft2(a) * b).real.contiguous()


FACTORS: list[tuple[str, str, Callable[[Tensor, Tensor], object]]] = [
    ("solve", "y = a \\ b;", linalg.solve),
    ("inv", "y = inv(a);", lambda a, _: linalg.inv(a)),
    ("chol", "y = chol(a * a');", lambda a, _: linalg.cholesky(a @ a.T, upper=True)),
    ("qr", "[y, ~] = qr(a);", lambda a, _: linalg.qr(a)),
    ("eig", "[y, ~] = eig(a + a');", lambda a, _: linalg.eigh(a + a.T)),
    ("svd", "y = svd(a);", lambda a, _: linalg.svdvals(a)),
]


def milliseconds(call: Callable[[], object], seconds: float) -> float:
    """The best of three batches of calls, each waited for at its end."""

    def batch(count: int) -> float:
        torch.cuda.synchronize()
        start = time.perf_counter()
        for _ in range(count):
            call()
        torch.cuda.synchronize()
        return (time.perf_counter() - start) / count

    call()
    once = batch(1)
    return 1e3 * (once if once > seconds else min(batch(1 + int(seconds / 3 / once)) for _ in range(3)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="product, fft, solve, inv, chol, qr, eig or svd")
    parser.add_argument("--seconds", type=float, default=0.2, help="for each measurement")
    options = parser.parse_args()
    print(f"{torch.cuda.get_device_name()}: ms for matfuse, ms for PyTorch, their ratio")
    with tempfile.TemporaryDirectory() as folder:
        for i, case in enumerate(case for case in cases() if not options.names or case.name in options.names):
            file = Path(folder) / f"f{i}.m"
            file.write_text(f"function y = f(a, b)\n{case.body}\n")
            a, b = (torch.randn(shape, dtype=case.dtype, device="cuda") for shape in (case.a, case.b))
            ours, theirs = (
                milliseconds(partial(f, a, b), options.seconds) for f in (matfuse.function(file), case.peer)
            )
            kind = str(case.dtype).removeprefix("torch.")
            print(
                f"{case.body:31} {kind:10} {case.a!s:13} {case.b!s:13} {ours:8.3f} {theirs:8.3f} {ours / theirs:5.2f}"
            )


if __name__ == "__main__":
    main()
