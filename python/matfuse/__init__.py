"""Compiles numeric MATLAB code into fused kernels for CPUs and GPUs."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from matfuse import _core
from matfuse._containers import Cell, StructArray
from matfuse._core import DeviceArray, Error, Function, Handle, Kernel, View, devices
from matfuse._graphs import Graph, Sequence
from matfuse._weights import Weights, open_weights, quantize

__all__ = [
    "Cell",
    "DeviceArray",
    "Error",
    "Function",
    "Graph",
    "Handle",
    "Kernel",
    "Module",
    "Sequence",
    "StructArray",
    "View",
    "Weights",
    "deferred_checks",
    "devices",
    "function",
    "graph",
    "load",
    "open_weights",
    "quantize",
]

_PathLike = str | os.PathLike[str]
_cuda_bytes_transferred = _core.cuda_bytes_transferred


@dataclass(frozen=True)
class Module:
    """A loaded module. Its entry points share their global and persistent variables and one random stream."""

    kernels: Mapping[str, Kernel]
    graphs: Mapping[str, Graph]
    _instance: _core.ModuleInstance = field(repr=False)

    def __reduce__(self) -> tuple[object, ...]:
        return _module_of, (self._instance,)

    def reset(self) -> None:
        """Makes its variables [] again, and restarts its random numbers."""
        self._instance.reset()

    def clone(self, *, seed: int | None = None) -> "Module":
        """A module that goes on from a copy of its variables and, unless `seed` picks another, of its stream."""
        return _module_of(self._instance.clone(seed=seed))


def function(
    file: _PathLike,
    *,
    path: _PathLike | Iterable[_PathLike] = (),
    device: str | None = None,
    args: str | None = None,
    seed: int = 0,
) -> Function:
    """The function in a .m file, compiled at the first call for each kind of argument.

    Args:
        file: The .m file. Its folder is searched for the functions that it calls.
        path: More folders to search.
        device: "cpu", "cuda" or "vulkan". By default a call runs where its arguments live. With "auto" it runs
            where it should be faster, and its results come back to where the arguments live.
        args: The arguments' types, as in "single(:,:), struct(fs=double)".
        seed: Picks a stream of random numbers.
    """
    return _core.function(Path(file), _folders(path), device, args, seed)


def graph(
    source: _PathLike | Sequence,
    *,
    path: _PathLike | Iterable[_PathLike] = (),
    device: str | None = None,
    args: str | None = None,
    seed: int = 0,
) -> Graph:
    """The script in a .m file, or a sequence of calls, as a compute graph. `args` has names, as in "u=single(:,:)"."""
    if isinstance(source, Sequence):
        return Graph(_core.function(Path("graph"), _folders(path), device, args, seed, source.to_json("sequence")))
    script = function(source, path=path, device=device, args=args, seed=seed)
    if not script._is_script:
        raise Error(f"{os.fspath(source)} is a function, not a script: use matfuse.function")
    return Graph(script)


def load(path: _PathLike, *, device: str | None = None, seed: int = 0) -> Module:
    """A module that `matfuse build` wrote. `device` and `seed` are as for `function`."""
    return _module_of(_core.ModuleInstance(Path(path), device, seed))


@contextmanager
def deferred_checks() -> Iterator[None]:
    """Within it, this thread's calls do not wait to see whether a check failed on the GPU.

    Its end waits, and raises Error if one did. Results since that call are then unspecified.
    """
    _core.begin_deferring()
    try:
        yield
    finally:
        _core.end_deferring()


def _module_of(instance: _core.ModuleInstance) -> Module:
    graphs = {name: Graph(code) for name, code in instance.entries(graphs=True).items()}
    return Module(instance.entries(graphs=False), graphs, instance)


def _folders(path: _PathLike | Iterable[_PathLike]) -> list[Path]:
    return [Path(folder) for folder in ([path] if isinstance(path, str | os.PathLike) else path)]
