"""Times matfuse beside its peers, after checking every result, and prints the ratios as Markdown."""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Collection, Iterator, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import limit
import suites
from draw import SIZES
from peers import BASELINES, PEERS
from record import Run, Timing
from report import report
from variants import VARIANTS

HERE = Path(__file__).absolute().parent
DEVICE_PEERS = {"cpu": list(PEERS), "cuda": ["torch", "inductor", "jax", "jax-unrolled", "taichi"]}
# Besides matfuse, these measure the memory's rates when they take part.
PROBING_PEERS = ("numba", "torch")
# Lets the peers reuse freed memory. Otherwise page faults are most of what gets timed.
ALLOCATOR = ":".join(
    f"glibc.malloc.{setting}" for setting in ("mmap_max=0", f"trim_threshold={16 << 30}", "hugetlb=1", "arena_max=1")
)

# For together.py. The driver's own cache would hide a part of matfuse's first call.
ONE_PROCESS = {
    "CUDA_CACHE_DISABLE": "1",
    "XLA_PYTHON_CLIENT_PREALLOCATE": "false",
    "JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS": "0",
    "TORCHINDUCTOR_COMPILE_THREADS": "1",
}
MEMORY_FOLDER = Path("/dev/shm")
MOST_INPUT_BYTES = 32 << 30


def environment(system: str, folder: Path) -> dict[str, str]:
    """With caches that start empty, so that every first call compiles, and with OpenBLAS left to detect the CPU."""
    variables = {k: v for k, v in os.environ.items() if k not in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")}
    if find_spec("matfuse") is None:
        variables["PYTHONPATH"] = os.pathsep.join([str(HERE.parent / "build" / "python"), *sys.path])
    caches = dict.fromkeys(("MATFUSE_CACHE_DIR", "TORCHINDUCTOR_CACHE_DIR", "TRITON_CACHE_DIR"), str(folder / system))
    own = VARIANTS[system].environment if system in VARIANTS else {}
    return {**variables, **caches, **own, "GLIBC_TUNABLES": ALLOCATOR}


def invocation(task: str, system: str, folder: Path) -> tuple[list[str], dict[str, str]]:
    """The start of a command, and its environment."""
    if task != "together":
        return [str(HERE / "measure.py"), task, system], environment(system, folder)
    variables = {**environment("caches", folder), **ONE_PROCESS, "JAX_COMPILATION_CACHE_DIR": str(folder / "jax")}
    return [str(HERE / "together.py"), system], variables


def outcomes(task: str, system: str, run: Run, folder: Path, names: Sequence[str]) -> Iterator[dict[str, Any]]:
    """One for each name, from a process of its own, so that no task's threads or memory get in another's way."""
    start, variables = invocation(task, system, folder)
    while names:
        command = [sys.executable, *start, run.device, run.size, str(folder), *names]
        with subprocess.Popen(command, env=variables, stdout=subprocess.PIPE, text=True) as process:
            for line in process.stdout or ():
                names = names[1:]
                yield json.loads(line)
        if names:  # A crash costs only the program that it happened in.
            names = names[1:]
            yield {"error": f"the process ended with status {process.returncode}"}


def record_failure(run: Run, name: str, culprit: str, message: str) -> None:
    run.failures.setdefault(name, {})[culprit] = message
    print(f"{culprit} failed on {name}: {message}", file=sys.stderr)


def record_timing(run: Run, name: str, system: str, fields: dict[str, Any] | None) -> None:
    if fields:
        run.timings.setdefault(name, {})[system] = timing = Timing(**fields)
        print(f"{system:17}{name:13}{timing.median_ms:10.4g} ms", file=sys.stderr)


def perform(task: str, system: str, run: Run, folder: Path, names: Sequence[str]) -> Iterator[tuple[str, Any]]:
    """The programs for which a task succeeds, with its values. The others become the run's failures."""
    culprit = {"reference": "the reference", "together": "the run"}.get(task, system)
    for name, outcome in zip(names, outcomes(task, system, run, folder, names), strict=True):
        if "error" in outcome:
            record_failure(run, name, culprit, outcome["error"])
        else:
            yield name, outcome["value"]


def systems_of(run: Run) -> list[str]:
    return [*run.variants, *([] if run.peers_reused else run.peers)]


def measure_apart(run: Run, folder: Path, save: Callable[[], None]) -> None:
    checkable = [name for name, _ in perform("reference", BASELINES[run.device], run, folder, run.programs)]
    for system in systems_of(run):
        probes = limit.PROBES if system in (run.variants[0], *PROBING_PEERS) else ()
        for name, fields in perform("time", system, run, folder, [*checkable, *probes]):
            record_timing(run, name, system, fields)
            save()
    compiled = [name for name in run.programs if run.timing(name, "matfuse")]
    run.cached_first_ms = dict(perform("first", "matfuse", run, folder, compiled))


def measure_together(run: Run, folder: Path, save: Callable[[], None]) -> None:
    for name, row in perform("together", ",".join(systems_of(run)), run, folder, [*run.programs, *limit.PROBES]):
        for system, outcome in row.items():
            if "error" in outcome:
                record_failure(run, name, system, outcome["error"])
            record_timing(run, name, system, outcome.get("value"))
        save()


def measure(run: Run, save: Callable[[], None]) -> None:
    on_gpu = run.device == "cuda"
    has_room = on_gpu and MEMORY_FOLDER.is_dir() and shutil.disk_usage(MEMORY_FOLDER).free > MOST_INPUT_BYTES
    # Compiled code is kept elsewhere, since that folder may not allow it to run.
    with (
        tempfile.TemporaryDirectory() as folder,
        tempfile.TemporaryDirectory(dir=MEMORY_FOLDER if has_room else folder) as data,
    ):
        (Path(folder) / "data").symlink_to(data)
        (measure_together if on_gpu else measure_apart)(run, Path(folder), save)


def reuse_peers(run: Run, file: Path) -> None:
    earlier = Run.read(file)
    if (earlier.device, earlier.size) != (run.device, run.size):
        raise ValueError(f"{file} is for device {earlier.device} and size {earlier.size}")
    if missing := [name for name in run.programs if not earlier.best_peer(name)]:
        raise ValueError(f"{file} has no peer's time for {', '.join(missing)}")
    run.peers, run.peers_reused = earlier.peers, True
    for name in (*run.programs, *limit.PROBES):
        run.timings[name] = {peer: timing for peer in run.peers if (timing := earlier.timing(name, peer))}
        if failures := {peer: why for peer, why in earlier.failures.get(name, {}).items() if peer in run.peers}:
            run.failures[name] = failures


def drop_stale_peers(run: Run) -> None:
    """A program's inputs may have been changed since its peers were timed."""
    for name in run.programs:
        row = run.timings.get(name, {})
        current = {row[variant].inputs for variant in run.variants if variant in row}
        for peer in run.peers:
            if current and peer in row and row[peer].inputs not in current:
                run.failures.setdefault(name, {})[peer] = f"it was timed on other inputs: {row.pop(peer).inputs}"


def chosen(kind: str, given: list[str], known: Collection[str]) -> list[str]:
    if unknown := [name for name in given if name not in known]:
        raise ValueError(f"unknown {kind} '{unknown[0]}': choose from {', '.join(known)}")
    return list(dict.fromkeys(given))


def planned(options: argparse.Namespace) -> Run:
    programs = chosen("program", options.programs, suites.NAMES) or list(suites.SUITES[options.suite])
    variants = chosen("variant", options.variants.split(","), VARIANTS)
    peers = DEVICE_PEERS[options.device]
    if options.peers is None:  # Taichi is the peer of the material point method, and of nothing else.
        peers = [peer for peer in peers if any((peer == "taichi") == (name == "mpm") for name in programs)]
    else:
        peers = chosen("peer", options.peers.split(",") if options.peers else [], peers)
    if options.json and not options.json.parent.is_dir():
        raise ValueError(f"there is no folder {options.json.parent}")
    run = Run(options.device, options.size or {"cpu": "cpu", "cuda": "gpu"}[options.device], programs, variants, peers)
    if options.peers_from:
        reuse_peers(run, options.peers_from)
    return run


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=DEVICE_PEERS, default="cpu")
    parser.add_argument("--size", choices=SIZES, help="default: the size meant for the device")
    parser.add_argument("--suite", choices=suites.SUITES, default="core")
    parser.add_argument("--variants", default="matfuse", help=f"some of {','.join(VARIANTS)}; default: matfuse")
    source = parser.add_mutually_exclusive_group()
    source.add_argument("--peers", help="names separated by commas, or '' for none; default: all for the device")
    source.add_argument("--peers-from", type=Path, metavar="FILE", help="take the peers' times from a --json file")
    parser.add_argument("--json", type=Path, metavar="FILE", help="write all the times there too, as they come")
    parser.add_argument("programs", nargs="*", help="of any suite; default: all of --suite")
    options = parser.parse_args()
    try:
        run = planned(options)
    except ValueError as error:
        parser.error(str(error))

    def save() -> None:
        if options.json:
            run.write(options.json)

    measure(run, save)
    drop_stale_peers(run)
    print(report(run))
    save()
    if run.failures:
        sys.exit(f"something failed on {', '.join(run.failures)}")


if __name__ == "__main__":
    main()
