"""A run of the benchmark as Markdown. `python report.py FILE` prints a saved one, even if it was cut short."""

import sys
from pathlib import Path

import limit
from peers import BASELINES
from record import Run
from variants import VARIANTS

PASSING_SPEEDUP = 2
PASSING_SHARE = 0.8


def figure(value: float | None, unit: str = "") -> str:
    if value is None:
        return "-"
    return (f"{value:.0f}" if value >= 100 else f"{value:.3g}") + unit


def table(header: list[str], rows: list[list[str]]) -> str:
    rule = ["---"] + ["--:"] * (len(header) - 1)
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (header, rule, *rows))


def times(run: Run, program: str, systems: list[str], which: str) -> list[str]:
    return [figure(getattr(run.timing(program, system), which, None)) for system in systems]


def medians(run: Run) -> list[str]:
    systems = [*run.variants, *run.peers]
    rows = [[name, *times(run, name, systems, "median_ms"), run.best_peer(name) or "-"] for name in run.programs]
    return ["Median time in ms:", table(["Program", *systems, "Best peer"], rows)]


def verdict(speedup: float | None, share: float | None) -> str:
    if (speedup or 0) >= PASSING_SPEEDUP or (share or 0) >= PASSING_SHARE:
        return "yes"
    return "-" if speedup is None else "no"


def standing(run: Run, program: str, variant: str, memory: limit.Limit | None) -> list[str]:
    timing, speedup = run.timing(program, variant), run.speedup(program, variant)
    share = memory.share(timing) if memory and timing else None
    return [figure(speedup, "x"), "-" if share is None else f"{share:.0%}", verdict(speedup, share)]


def ratios(run: Run) -> list[str]:
    memory, baseline, first = limit.measured(run.timings), BASELINES[run.device], run.variants[0]
    header = ["Program", f"{first} vs {baseline}"]
    rows = [[name, figure(run.speedup(name, first, baseline), "x")] for name in run.programs]
    means = ["geometric mean", figure(run.mean_speedup(first, baseline), "x")]
    for variant in run.variants:
        header += [f"{variant} vs best peer", "Share of the memory limit", "Passes"]
        for name, row in zip(run.programs, rows, strict=True):
            row += standing(run, name, variant, memory)
        passes = sum(row[-1] == "yes" for row in rows)
        means += [figure(run.mean_speedup(variant), "x"), "", f"{passes} of {len(rows)}"]
    rule = f"A program passes at {PASSING_SPEEDUP}x its best peer or {PASSING_SHARE:.0%} of the memory limit."
    paragraphs = [f"How many times as fast matfuse is. {rule}", table(header, [*rows, means])]
    return paragraphs + ([explained(memory)] if memory else [])


def explained(memory: limit.Limit) -> str:
    read, copy = (f"{figure(rate.bytes_per_ms / 1e6)} GB/s ({rate.system})" for rate in (memory.read, memory.copy))
    return (
        f"The memory limit is the least time in which the arguments could be read and the results written once. "
        f"Reading ran at {read} and copying at {copy}, counting both ways. Arrays that fit in a cache can go faster."
    )


def first_calls(run: Run) -> list[str]:
    header = ["Program", *run.variants, *run.peers]
    rows = [[name, *times(run, name, header[1:], "first_ms")] for name in run.programs]
    if run.cached_first_ms:
        column = header.index("matfuse") + 1
        header.insert(column, "matfuse, from the disk cache")
        for name, row in zip(run.programs, rows, strict=True):
            row.insert(column, figure(run.cached_first_ms.get(name)))
    exception = " unless built ahead of time" if any(VARIANTS[variant].built for variant in run.variants) else ""
    exception += ", though the peers' caches were filled beforehand" if run.device == "cuda" else ""
    return [f"First call in ms, compiling included{exception}:", table(header, rows)]


def failures(run: Run) -> list[str]:
    lines = [
        f"- {system} on {name}: {message.splitlines()[0]}"
        for name, row in run.failures.items()
        for system, message in row.items()
    ]
    return ["Failures, which the figures leave out:", "\n".join(lines)] if lines else []


def report(run: Run) -> str:
    title = f"Device {run.device}, size {run.size}."
    if run.peers_reused:
        title += " The peers were timed earlier, so the ratios are not from one run."
    return "\n\n".join([title, *medians(run), *ratios(run), *first_calls(run), *failures(run)])


if __name__ == "__main__":
    print(report(Run.read(Path(sys.argv[1]))))
