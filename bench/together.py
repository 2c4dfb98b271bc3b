"""Times all systems on a GPU in one process, and prints a JSON line for each program. run.py starts it.

usage: python together.py SYSTEMS DEVICE SIZE FOLDER PROGRAM...

First, other processes make the inputs and fill the peers' compile caches side by side. Once they have all ended,
each program's inputs go to the device once, and the systems take turns: a first call, a check, and the timing.
"""

import multiprocessing
import os
import pickle
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any

import limit
import numpy as np
import suites
from check import check
from draw import Inputs
from measure import Setting, print_outcomes, save_reference, started, summary, timed, times_ms, waiting
from peers import BASELINES, PEERS

BUDGET_MS = 80
MOST_MS = 500  # A call as slow as this varies little, and is made once.
MOST_CALLS = 1000
COMPILING_PEERS = ("inductor", "jax", "jax-unrolled")
BASELINE = BASELINES["cuda"]


def start(settings: Sequence[Setting]) -> None:
    import torch

    if any(setting.system == "inductor" for setting in settings):
        import torch._inductor.config

        # Block shapes are chosen by timing, which must not be done beside other processes.
        torch._inductor.config.autotune_local_cache = False
    for setting in settings:
        started(setting.system, setting.device, setting.size)


def save_inputs(folder: Path, name: str, inputs: Inputs) -> None:
    for i, value in enumerate(inputs):
        if isinstance(value, np.ndarray):
            np.save(folder / "data" / f"{name}.{i}.npy", value)
    scalars = [None if isinstance(value, np.ndarray) else value for value in inputs]
    (folder / f"{name}.inputs").write_bytes(pickle.dumps(scalars))


def saved_inputs(folder: Path, name: str) -> Inputs:
    scalars = pickle.loads((folder / f"{name}.inputs").read_bytes())
    return tuple(np.load(folder / "data" / f"{name}.{i}.npy", "c") if s is None else s for i, s in enumerate(scalars))


def uploaded(inputs: Inputs, device: str) -> Inputs:
    import torch

    return tuple(torch.from_numpy(value).to(device) if isinstance(value, np.ndarray) else value for value in inputs)


def calling(setting: Setting, name: str, inputs: Inputs) -> Callable[[], Any] | None:
    system = started(setting.system, setting.device, setting.size)
    return waiting(system, program, inputs) if (program := system.program(name)) else None


def begin_helper() -> None:
    os.environ["XLA_PYTHON_CLIENT_ALLOCATOR"] = "platform"  # Otherwise it keeps all that it has ever used.


def prepare(settings: Sequence[Setting], name: str) -> None:
    baseline = replace(settings[0], system=BASELINE)
    inputs = suites.inputs(name, baseline.size)
    save_inputs(baseline.folder, name, inputs)
    if name in limit.PROBES:
        return
    import torch

    if started(BASELINE, baseline.device, baseline.size).program(name) is None:
        save_reference(baseline, name)
    compiling = [setting for setting in settings if setting.system in COMPILING_PEERS]
    start(compiling)
    inputs = uploaded(inputs, baseline.device)
    for setting in compiling:
        try:
            if call := calling(setting, name, inputs):
                call()
        except Exception as error:  # It will compile again when its turn comes, and any failure is reported then.
            print(f"{setting.system} could not prepare {name}: {str(error)[:200]}", file=sys.stderr)
        call = None
        torch.cuda.empty_cache()
    del inputs
    torch.cuda.empty_cache()


def load_libraries(settings: Sequence[Setting]) -> None:
    """So that no first call pays for the device's context, or for what a compiler sets up once."""
    import torch

    start(settings)
    x = torch.ones(8, device=settings[0].device)
    if any(setting.system == "inductor" for setting in settings):
        torch.compile(lambda x: x + 1)(x)
    if any(setting.system not in PEERS for setting in settings):
        import matfuse

        matfuse.devices()


def prepare_all(settings: Sequence[Setting], names: Sequence[str]) -> dict[str, Future[None]]:
    folder = settings[0].folder
    pending = [name for name in names if not (folder / f"{name}.inputs").exists()]
    helpers = max(min(len(pending), len(os.sched_getaffinity(0)) - 1), 1)
    with ProcessPoolExecutor(helpers, multiprocessing.get_context("spawn"), begin_helper) as pool:
        jobs = {name: pool.submit(prepare, settings, name) for name in pending}
        load_libraries(settings)
    return jobs


def tensors(results: Sequence[Any], device: str) -> list[Any]:
    import torch

    return [torch.as_tensor(result, device=device) for result in results]


def reference(setting: Setting, name: str, inputs: Inputs) -> list[Any]:
    system = started(BASELINE, setting.device, setting.size)
    if call := calling(replace(setting, system=BASELINE), name, inputs):
        return tensors(system.fetched(call()), setting.device)
    return tensors(pickle.loads((setting.folder / f"{name}.pickle").read_bytes()), setting.device)


def time_one(setting: Setting, name: str, inputs: Inputs, on_device: Inputs, expected: Any) -> dict[str, Any] | None:
    system = started(setting.system, setting.device, setting.size)
    own = tuple(value.clone() if hasattr(value, "clone") else value for value in on_device)
    if not (call := calling(setting, name, own)):
        return None
    results, first_ms = timed(call)
    results = tensors(system.fetched(results), setting.device)
    if name not in limit.PROBES:
        check(name, inputs, results, expected, is_peer=setting.system in PEERS)
    result_bytes = sum(result.nbytes for result in results)
    del results
    return summary(inputs, result_bytes, first_ms, times_ms(call, MOST_CALLS, BUDGET_MS, MOST_MS))


def time_all(settings: Sequence[Setting], name: str) -> dict[str, Any]:
    """An outcome for each system, as measure.py prints them."""
    import torch

    device = settings[0].device
    inputs = saved_inputs(settings[0].folder, name)
    on_device = uploaded(inputs, device)
    expected = None if name in limit.PROBES else reference(settings[0], name, on_device)
    outcomes: dict[str, Any] = {}
    for setting in settings:
        if name in limit.PROBES and setting.system not in (settings[0].system, BASELINE):
            continue
        torch.cuda.empty_cache()
        try:
            outcomes[setting.system] = {"value": time_one(setting, name, inputs, on_device, expected)}
        except Exception as error:
            outcomes[setting.system] = {"error": str(error) or type(error).__name__}
            leave_if_broken(device, f"{setting.system} on {name}: {error}")
    return outcomes


def leave_if_broken(device: str, reason: str) -> None:
    """A fault in a kernel spoils the context, so the other programs need a new process."""
    import torch

    try:
        torch.ones(1, device=device).item()
    except RuntimeError:
        print(reason, file=sys.stderr, flush=True)
        os._exit(1)


def main(systems: str, device: str, size: str, folder: str, *names: str) -> None:
    settings = [Setting(system, device, size, Path(folder)) for system in systems.split(",")]
    # Whatever the libraries print must not get among the outcomes.
    output = os.fdopen(os.dup(sys.stdout.fileno()), "w")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    for name, job in prepare_all(settings, names).items():
        if error := job.exception():
            print(f"{name} could not be prepared: {error!r}", file=sys.stderr)
    sys.stdout = output
    print_outcomes(lambda name: time_all(settings, name), names)
    os._exit(0)  # The libraries take seconds to shut down.


if __name__ == "__main__":
    main(*sys.argv[1:])
