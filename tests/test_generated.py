"""Random programs give Octave's bits on the CPU, and the CPU's on every other device.

MATFUSE_SEEDS=START:STOP chooses the programs. A failure is shrunk, and reported as a function to paste into a test.
"""

import itertools
import os

import matfuse
import numpy as np
import octave
import pytest
from generator import HELPERS, Generator

START, STOP = map(int, os.environ.get("MATFUSE_SEEDS", "0:100").split(":"))
BATCH = 10
FILE_NUMBERS = itertools.count()
SMALL = [2, 3, 4, 5, 7, 16, 17, 33]
LARGE = [(257, 35, 3), (64, 128, 4), (5, 1500, 2), (4100, 3, 2), (130, 4, 33)]
UNUSUAL = [0.0, 1.0, 2.5, -0.5, 1e30, np.inf, -np.inf, np.nan]


def random_array(rng, kind, shape):
    if kind == "logical":
        return rng.random(shape) < 0.5
    if "int" in kind:
        limits = np.iinfo(kind)
        most = rng.choice([9, 120, limits.max])
        return rng.integers(max(limits.min, -int(most)), min(int(most), limits.max), shape, kind, endpoint=True)
    values = np.where(rng.random(shape) < rng.choice([0, 0, 0.05]), rng.choice(UNUSUAL, shape), rng.normal(size=shape))
    return values.astype(kind)


def in_layout(layout, array):
    if layout != "strided":
        return np.array(array, order=layout)
    return np.repeat(array[::-1], 2, axis=1)[::-1, ::2]


def calls_for(seed, parameters):
    """Arguments of small sizes, of sizes that include 0 or 1, and of large ones."""
    rng = np.random.default_rng(seed)
    layouts = [rng.choice(["F", "F", "C", "strided"])] * 3 if rng.random() < 0.7 else rng.choice(["F", "C"], 3)
    for sizes in [rng.choice(SMALL, 3), rng.choice([0, 1, 1, 2, 6], 3), LARGE[rng.integers(len(LARGE))]]:
        named = dict(zip("mnp1", [*sizes, 1], strict=True))
        shapes = [[named[extent.size] for extent in parameter.shape] for parameter in parameters]
        arrays = [octave.as_matlab(random_array(rng, p.kind, s)) for p, s in zip(parameters, shapes, strict=True)]
        yield [*map(in_layout, layouts, arrays), float(named["p"]), float(rng.choice([0, 1, 2, 7]))]


def saved(folder, program):
    file = folder / f"f{next(FILE_NUMBERS)}.m"  # Octave knows a function by its name alone.
    file.write_text(str(program))
    return file


def run(file, arguments, device):
    try:
        results = matfuse.function(file, device=device)(*arguments)
    except (matfuse.Error, RuntimeError) as error:  # The second is an internal error.
        return octave.Failure(str(error))
    return tuple(octave.as_matlab(np.asarray(result)) for result in results)


def faults(cases, device):
    """For each file and its arguments, how the results are wrong. Calls that the reference refuses prove nothing."""
    if device == "cpu":
        references = octave.run([octave.Call(file, arguments, 3) for file, arguments in cases])
    else:
        references = (run(*case, "cpu") for case in cases)
    for case, expected in zip(cases, references, strict=True):
        yield None if isinstance(expected, octave.Failure) else difference(run(*case, device), expected)


def difference(actual, expected):
    if isinstance(actual, octave.Failure):
        return actual.message
    for name, ours, theirs in zip("xyz", actual, expected, strict=True):
        if (ours.dtype, ours.shape) != (theirs.dtype, theirs.shape):
            return f"{name} is {ours.dtype} {ours.shape}, not {theirs.dtype} {theirs.shape}"
        if (wrong := np.argwhere((ours != theirs) & ((ours == ours) | (theirs == theirs)))).size:
            at = tuple(wrong[0].tolist())
            return f"{name} has {len(wrong)} wrong, and {ours[at]} for {theirs[at]} at {at}"
    return ""


def shrunk(folder, program, arguments, device, fault):
    tried = 0
    while candidates := list(program.simpler())[tried : tried + 2 * BATCH]:
        outcomes = faults([(saved(folder, candidate), arguments) for candidate in candidates], device)
        for candidate, outcome in zip(candidates, outcomes, strict=True):
            if outcome and "unknown name" not in outcome:  # Octave overlooks one in code that does not run.
                program, fault = candidate, outcome
                break
            tried += 1
    kinds = ", ".join(f"{a.dtype}{a.shape} by {a.strides}" if np.ndim(a) else str(a) for a in arguments)
    return f"{fault}\nfor {kinds}\n{program}".removesuffix(HELPERS)


@pytest.mark.parametrize("first", range(START, STOP, BATCH))
def test_programs_agree(tmp_path, device, first):
    calls = []
    for seed in range(first, first + BATCH):
        generator = Generator(seed)
        program = generator.program()
        file = saved(tmp_path, program)
        calls += [(seed, program, file, arguments) for arguments in calls_for(seed, generator.arguments)]
    outcomes = list(faults([call[2:] for call in calls], device))
    reports = {}
    for (seed, program, _, arguments), fault in zip(calls, outcomes, strict=True):
        if fault and seed not in reports:
            reports[seed] = f"seed {seed}: {shrunk(tmp_path, program, arguments, device, fault)}"
    if reports:
        pytest.fail("\n".join(reports.values()), pytrace=False)
    assert outcomes.count("") >= len(calls) / 3, "the reference refuses most calls"
