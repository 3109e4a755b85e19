"""Takes turns between contestants and keeps their medians."""

import os
import statistics
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from .machine import BUILT, give_turn_to
from .process import Failure, TooSlow

DEFAULT_RUNS = 5
ALLOWANCE_SECONDS = 4
PEER_CAP_SECONDS = 8

Trial = Callable[[], float]
"""Prepares, does the job once, and returns the seconds that count."""


class Stopwatch:
    """Starts once the disk is idle, so that nobody pays for an earlier writer."""

    def __init__(self) -> None:
        os.sync()
        self._start = time.perf_counter()

    def seconds(self) -> float:
        return time.perf_counter() - self._start


@dataclass
class Timing:
    samples: list[float] = field(default_factory=list)
    capped: bool = False
    of_other_build: list[float] = field(default_factory=list)
    other_build_failed: bool = False

    @property
    def seconds(self) -> float:
        """The median; for a capped contestant, a lower bound."""
        return PEER_CAP_SECONDS if self.capped else statistics.median(self.samples)


def _time_other_build(trial: Trial, program: Path, timing: Timing) -> None:
    give_turn_to(program)
    try:
        timing.of_other_build.append(trial())
    except TooSlow:
        timing.other_build_failed = True
    except Failure as failure:
        print(f"the other build failed: {failure}", file=sys.stderr)
        timing.other_build_failed = True
    finally:
        give_turn_to(BUILT)


def race(trials: list[Trial], runs: int | None, other_build: Path | None) -> list[Timing]:
    """Without a number of runs, a contestant drops out once it has used its allowance."""
    timings = [Timing() for _ in trials]
    for _ in range(runs or DEFAULT_RUNS):
        for trial, timing in zip(trials, timings, strict=True):
            if timing.capped or (runs is None and sum(timing.samples) > ALLOWANCE_SECONDS):
                continue
            # It goes first, since jobs check what the last turn has left.
            if other_build and not timing.other_build_failed:
                _time_other_build(trial, other_build, timing)
            try:
                timing.samples.append(trial())
            except TooSlow:
                timing.capped = not timing.samples
                timing.samples.append(PEER_CAP_SECONDS)
    return timings
