"""Does one task for one system, and prints a JSON line for each program. run.py starts it.

usage: python measure.py {reference,time,first} SYSTEM DEVICE SIZE FOLDER PROGRAM...

`reference` leaves the right results in FOLDER, `time` checks against them and times, and `first` times one call.
"""

import json
import math
import os
import pickle
import statistics
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import redirect_stdout
from dataclasses import asdict, dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

import limit
import numpy as np
import suites
from check import check
from draw import Inputs
from peers import PEERS, System
from record import Timing
from variants import VARIANTS, matfuse_system

BUDGET_MS = 1000
FEWEST_CALLS = 3
MOST_CALLS = 2000
MOST_PROBE_CALLS = 15


@dataclass(frozen=True)
class Setting:
    system: str
    device: str
    size: str
    folder: Path


@cache
def started(system: str, device: str, size: str) -> System:
    return matfuse_system(VARIANTS[system], device, size) if system in VARIANTS else PEERS[system](device)


def timed(call: Callable[[], Any]) -> tuple[Any, float]:
    start = time.perf_counter()
    results = call()
    return results, (time.perf_counter() - start) * 1e3


def times_ms(
    call: Callable[[], Any], most_calls: int, budget_ms: float = BUDGET_MS, most_ms: float = math.inf
) -> list[float]:
    times: list[float] = []
    total = 0.0
    while len(times) < FEWEST_CALLS or (total < budget_ms and len(times) < most_calls):
        times.append(timed(call)[1])
        total += times[-1]
        if total > most_ms:
            break
    return times


def waiting(system: System, program: Callable[..., Any], inputs: Inputs) -> Callable[[], Any]:
    """A call on the inputs that waits for its results."""
    arguments, wait = system.placed(inputs), system.wait

    def call() -> Any:
        results = program(*arguments)
        wait(results)
        return results

    return call


def prepared(system: System, name: str, size: str) -> tuple[Inputs, Callable[[], Any]] | None:
    """The inputs, and a call on them, if the system has this program."""
    if (program := system.program(name)) is None:
        return None
    inputs = suites.inputs(name, size)
    return inputs, waiting(system, program, inputs)


def described(value: Any) -> str:
    return f"{value.dtype}{list(value.shape)}" if isinstance(value, np.ndarray) else repr(value)


def summary(inputs: Inputs, result_bytes: int, first_ms: float, times: list[float]) -> dict[str, Any]:
    timing = Timing(
        inputs=", ".join(map(described, inputs)),
        argument_bytes=sum(value.nbytes for value in inputs if isinstance(value, np.ndarray)),
        result_bytes=result_bytes,
        first_ms=first_ms,
        median_ms=statistics.median(times),
        fastest_ms=min(times),
    )
    return asdict(timing)


def save_reference(setting: Setting, name: str) -> None:
    """From the given system's version of the program, or else from the one that was written as loops."""
    for candidate in (setting.system, "numba", "taichi"):
        system = started(candidate, setting.device, setting.size)
        if ready := prepared(system, name, setting.size):
            results = system.fetched(ready[1]())
            with (setting.folder / f"{name}.pickle").open("wb") as file:
                pickle.dump(results, file, pickle.HIGHEST_PROTOCOL)
                os.fsync(file)  # Now, and not while something is being timed.
            return


def time_calls(setting: Setting, name: str) -> dict[str, Any] | None:
    system = started(setting.system, setting.device, setting.size)
    if not (ready := prepared(system, name, setting.size)):
        return None
    inputs, call = ready
    results, first_ms = timed(call)
    results = system.fetched(results)
    if name not in limit.PROBES:
        with (setting.folder / f"{name}.pickle").open("rb") as file:
            check(name, inputs, results, pickle.load(file), is_peer=setting.system in PEERS)
    result_bytes = sum(result.nbytes for result in results)
    del results
    return summary(
        inputs, result_bytes, first_ms, times_ms(call, MOST_PROBE_CALLS if name in limit.PROBES else MOST_CALLS)
    )


def time_first_call(setting: Setting, name: str) -> float | None:
    ready = prepared(started(setting.system, setting.device, setting.size), name, setting.size)
    return timed(ready[1])[1] if ready else None


TASKS: dict[str, Callable[[Setting, str], Any]] = {
    "reference": save_reference,
    "time": time_calls,
    "first": time_first_call,
}


def print_outcomes(task: Callable[[str], Any], names: Sequence[str]) -> None:
    np.seterr(over="ignore", invalid="ignore")  # Escaped points go on to Inf and NaN.
    for name in names:
        try:
            with redirect_stdout(sys.stderr):  # Taichi prints a banner.
                outcome = {"value": task(name)}
        except Exception as error:  # One program's failure should not cost the others' times.
            outcome = {"error": str(error) or type(error).__name__}
        print(json.dumps(outcome), flush=True)


def main(task: str, system: str, device: str, size: str, folder: str, *names: str) -> None:
    print_outcomes(partial(TASKS[task], Setting(system, device, size, Path(folder))), names)


if __name__ == "__main__":
    main(*sys.argv[1:])
