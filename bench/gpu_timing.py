"""Times calls that take the GPU less long than they take to launch."""

import statistics
from collections.abc import Callable, Sequence
from functools import partial

import torch

REPEATS = 7
DELAY_CYCLES = 80_000  # For each call: about as long as Python may take to queue it.


def microseconds(calls: Sequence[Callable[[], object]]) -> float:
    """The mean over the calls, which are queued while the GPU is kept busy and so run back to back."""
    start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    times = []
    for _ in range(1 + REPEATS):
        torch.cuda._sleep(DELAY_CYCLES * len(calls))
        start.record()
        for call in calls:
            call()
        end.record()
        end.synchronize()
        times.append(start.elapsed_time(end) * 1e3 / len(calls))
    return float(statistics.median(times[1:]))


def in_a_graph(calls: Sequence[Callable[[], object]]) -> float:
    """The same for calls that have been captured in one CUDA graph, which leaves shorter gaps between them."""
    graph, stream = torch.cuda.CUDAGraph(), torch.cuda.Stream()
    torch.cuda.synchronize()
    with torch.cuda.stream(stream):
        calls[0]()
        with torch.cuda.graph(graph, stream=stream):
            for call in calls:
                call()
    return microseconds([graph.replay]) / len(calls)


def copy_rate() -> float:
    """Bytes read and written in a microsecond."""
    source = torch.rand(1 << 28, device="cuda")
    return float(2 * source.nbytes / microseconds([partial(torch.empty_like(source).copy_, source)] * 2))
