"""Look-alikes of the largest real files: first picture, memory, growth, order and stalls."""

import random
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from .context import Bench, Source, Usage, cache_counter, read_all, time_command
from .machine import RELICFS
from .process import require, shell, started
from .report import Row, bytes_within, memory_within, show_timing, time_within
from .timing import Stopwatch, Timing

ABOUT_TENFOLD = 12
LONG_ANIMATION = "LONG_001.LBX"
HEAD_START_SECONDS = 0.01


def _full_extract(bench: Bench, source: Source) -> Usage:
    """Measured once, however many jobs ask."""
    usage = Usage()
    record = bench.work.scratch / "peak"

    def trial() -> float:
        tree = bench.work.vacant("tree")
        seconds = time_command("time", "-f%M", "-o", record, RELICFS, "extract", source.path, tree)
        usage.peak_bytes = max(usage.peak_bytes, int(record.read_text()) * 1024)
        return seconds

    if source not in bench.full_extracts:
        usage.timing = bench.time(trial)
        bench.full_extracts[source] = usage
    return bench.full_extracts[source]


def _names(bench: Bench, source: Path, pattern: str) -> list[Path]:
    with bench.mount(source) as mount:
        return sorted(map(Path, shell(f"find {pattern} -type f", mount.point).splitlines()))


def _peak_of_reading(bench: Bench, source: Source, path: Path, writable: bool) -> tuple[int, int]:
    """The daemon's peak and its cache's budget, in bytes."""
    with bench.mount(path, writable) as mount:
        shell(read_all(source.view("images")), mount.point)
        return mount.peak_bytes(), cache_counter(mount, "budget_bytes")


def _real_size(bench: Bench, fixture: str) -> Iterator[Row]:
    source = bench.fixture(fixture)
    whole = _full_extract(bench, source)
    pictures = _names(bench, source.path, source.view("images"))
    middle = pictures[len(pictures) // 2]
    first = bench.time(bench.on_fresh_mount(source.path, 'cat "$1" >/dev/null', middle))
    job = f"mount and open one picture, {source.label}"
    yield time_within(job, first, "full extract", whole.timing, 0.01)

    peak_bytes, budget_bytes = _peak_of_reading(bench, source, source.path, writable=False)
    yield memory_within(f"full extract, {source.label}", whole.peak_bytes, budget_bytes)
    job = f"read all {len(pictures):,} pictures"
    yield memory_within(job, peak_bytes, budget_bytes)
    copy = bench.work.copy(source.path)
    yield memory_within(f"{job} on a `-w` mount", *_peak_of_reading(bench, source, copy, True))


def batunits(bench: Bench) -> Iterator[Row]:
    """one picture against a full extract, and memory: BatUnits.ff"""
    return _real_size(bench, "large-batunits")


def moo2(bench: Bench) -> Iterator[Row]:
    """the same for Master of Orion 2"""
    return _real_size(bench, "large-moo2")


def wt(bench: Bench) -> Iterator[Row]:
    """the same for a 750 MB WT package"""
    return _real_size(bench, "large-wt")


def _tenfold(job: str, tenth: Usage, whole: Usage) -> Iterator[Row]:
    job = f"{job}, BatUnits.ff look-alike"
    yield time_within(job, whole.timing, "a tenth of it", tenth.timing, ABOUT_TENFOLD)
    yield bytes_within(
        f"{job}, peak memory", whole.peak_bytes, "a tenth of it", tenth.peak_bytes, ABOUT_TENFOLD
    )


def growth(bench: Bench) -> Iterator[Row]:
    """time and memory at ten times the entries"""
    small, large = bench.fixture("medium-batunits"), bench.fixture("large-batunits")
    tenth, whole = Usage(), Usage()

    def list_names(source: Source, usage: Usage) -> float:
        watch = Stopwatch()
        with bench.mount(source.path) as mount:
            shell("find . >/dev/null", mount.point)
            seconds = watch.seconds()
            usage.peak_bytes = max(usage.peak_bytes, mount.peak_bytes())
            return seconds

    tenth.timing, whole.timing = bench.race(
        partial(list_names, small, tenth), partial(list_names, large, whole)
    )
    yield from _tenfold("mount and `find`", tenth, whole)
    tenth.timing, whole.timing = bench.race(
        *(partial(time_command, RELICFS, "check", source.path) for source in (small, large))
    )
    job = "`check`, BatUnits.ff look-alike"
    yield time_within(job, whole.timing, "a tenth of it", tenth.timing, ABOUT_TENFOLD)
    yield from _tenfold("full extract", _full_extract(bench, small), _full_extract(bench, large))


def frame_order(bench: Bench) -> Iterator[Row]:
    """a long delta animation, backwards and shuffled"""
    archive = bench.fixture("large-moo2").path / LONG_ANIMATION
    frames = _names(bench, archive, "images")
    orders = frames, frames[::-1], random.Random(0).sample(frames, len(frames))
    forwards, backwards, shuffled = bench.race(
        *(bench.on_fresh_mount(archive, 'cat "$@" >/dev/null', *order) for order in orders)
    )
    job = f"read {len(frames)} delta frames of 640x480"
    yield time_within(f"{job} backwards", backwards, "in order", forwards, 2)
    yield time_within(f"{job} shuffled", shuffled, "in order", forwards, 2)


def stall(bench: Bench) -> Iterator[Row]:
    """raw reads while a slow view is being made"""
    game = bench.fixture("large-moo2").path
    (preview,) = _names(bench, game, f"{LONG_ANIMATION}/previews")
    entries = _names(bench, game, f"{LONG_ANIMATION}/raw SHIPS000.LBX/raw")
    view = Timing()

    def read_entries(point: Path) -> float:
        start = time.perf_counter()
        for entry in entries:
            with (point / entry).open("rb") as file:
                require(bool(file.read(4096)), f"{entry} is empty")
        return time.perf_counter() - start

    def alone() -> float:
        with bench.mount(game) as mount:
            return read_entries(mount.point)

    def beside_view() -> float:
        with bench.mount(game) as mount:
            watch = Stopwatch()
            with started(["stat", mount.point / preview]) as viewer:
                time.sleep(HEAD_START_SECONDS)
                seconds = read_entries(mount.point)
                viewer.finish()
                view.samples.append(watch.seconds())
                return seconds

    undisturbed, disturbed = bench.race(alone, beside_view)
    job = f"start reading {len(entries)} raw entries while a long preview is being made"
    # Reads that waited for the view would take nearly as long as it does.
    yield time_within(job, disturbed, f"alone {show_timing(undisturbed)}; the preview", view, 0.5)
