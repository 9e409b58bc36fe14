"""Demonstrations of measuring time and memory."""

import copy
import cProfile
import time
import timeit
import tracemalloc
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

from handbook.practice.workloads import nearest_by_array, nearest_by_loop, rank, standardize, train
from restudy import Check, Result, Table
from restudy.errors import StudyError
from restudy.reporting.numbers import counted, fixed


def find_bottleneck(rng: np.random.Generator, *, points: int = 400) -> Result:
    """Profile a search for isolated points, and time its slowest step against a vectorised one that agrees."""
    raw = rng.normal(size=(points, 2))
    with cProfile.Profile(time.process_time) as profiler:
        scaled = standardize(raw)
        distances = nearest_by_loop(scaled)
        rank(distances)
    seconds = {entry.code: entry.totaltime for entry in profiler.getstats()}
    inputs = {standardize: raw, nearest_by_loop: scaled, rank: distances}
    steps = pd.DataFrame(
        [(step.__name__, 1000 * seconds[step.__code__], _peak_kb(step, given)) for step, given in inputs.items()],
        columns=["step", "milliseconds", "peak_kB"],
    )
    steps.insert(2, "share", steps.milliseconds / steps.milliseconds.sum())
    slowest = steps.loc[steps.milliseconds.idxmax()]

    if not np.allclose(distances, nearest_by_array(scaled), rtol=1e-12, atol=0):
        raise StudyError("The two versions disagree, so there is no point in timing them.")
    race = pd.DataFrame(
        [
            (step.__name__, _best_ms(step, scaled), _peak_kb(step, scaled))
            for step in (nearest_by_loop, nearest_by_array)
        ],
        columns=["version", "milliseconds", "peak_kB"],
    )
    loop, array = race.itertuples()
    return Result(
        values={"bottleneck": slowest.step, "share": slowest.share}
        | {"speedup": loop.milliseconds / array.milliseconds, "memory_ratio": array.peak_kB / loop.peak_kB},
        tables={
            "steps": Table(
                steps, f"CPU time by cProfile and memory by tracemalloc, for {points} points.", row_level=False
            ),
            "race": Table(
                race, "The least CPU time of five runs, by timeit.", "The two agree to 12 digits.", row_level=False
            ),
        },
        timed=True,
    )


def _best_ms(step: Callable[[np.ndarray], np.ndarray], given: np.ndarray) -> float:
    return 1000 * min(timeit.repeat(partial(step, given), timer=time.process_time, number=1, repeat=5))


def _peak_kb(step: Callable[[np.ndarray], np.ndarray], given: np.ndarray) -> int:
    """Measured in a run of its own, because tracing slows the code down."""
    tracemalloc.start()
    try:
        step(given)
        return round(tracemalloc.get_traced_memory()[1] / 1000)
    finally:
        tracemalloc.stop()


def parallel_search(rng: np.random.Generator, *, rates: list[float], steps: int = 50_000, workers: int = 2) -> Result:
    """Try learning rates one after another, then in new worker processes, then in the same workers again."""
    from joblib import Parallel, cpu_count, delayed

    x = rng.normal(size=(2000, 5))
    y = x.sum(axis=1) + rng.normal(size=len(x))
    streams = rng.spawn(len(rates))
    errors, seconds = {}, {}
    with Parallel(n_jobs=1) as serial, Parallel(n_jobs=workers) as pool:
        for name, runner in {"serial": serial, "new_workers": pool, "running_workers": pool}.items():
            jobs = zip(rates, copy.deepcopy(streams), strict=True)
            started = time.perf_counter()
            errors[name] = runner(delayed(train)(x, y, rate, steps, stream) for rate, stream in jobs)
            seconds[name] = time.perf_counter() - started
    frame = pd.DataFrame(errors, pd.Index(rates, name="learning_rate"))
    display = pd.DataFrame(
        [[f"RMSE at rate {rate:f}".rstrip("0"), *(fixed(error, 6) for error in row)] for rate, row in frame.iterrows()]
        + [["Seconds in all", *(fixed(taken, 2) for taken in seconds.values())]],
        columns=["Result", "Serial", f"{workers} new workers", f"{workers} running workers"],
    )
    same = errors["serial"] == errors["new_workers"] == errors["running_workers"]
    finding = (
        f"The parallel results {'equal the serial ones in every digit' if same else 'differ from the serial ones'}."
    )
    caption = f"One search run three ways, on a machine with {counted(cpu_count(), 'core')}."
    return Result(
        values={f"{name}_seconds": taken for name, taken in seconds.items()}
        | {"best_rate": frame.serial.idxmin(), "speedup": seconds["serial"] / seconds["running_workers"]},
        tables={"search": Table(frame, caption, display=display, row_level=False)},
        checks=[Check("same_as_serial", same, finding, "Give each job a stream of its own.", about="search")],
        timed=True,
    )
