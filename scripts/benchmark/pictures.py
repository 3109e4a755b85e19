"""Pictures, against the baseline: libpng writing frames that are already decoded."""

import os
from collections.abc import Iterator
from pathlib import Path

from .context import Bench, Source, read_all, time_command
from .machine import BASELINE, RELICFS
from .process import require, run, shell
from .report import Comparison, Row, bytes_within, faster, show_timing
from .timing import Timing, Trial


def _png_sizes(tree: Path) -> dict[Path, int]:
    return {path.relative_to(tree): path.stat().st_size for path in tree.rglob("*.png")}


def _against_baseline(
    bench: Bench, source: Source, least: float, others: dict[str, tuple[Trial, float]]
) -> Iterator[Row]:
    """Races `extract` and other (trial, least ratio) jobs. Leaves the pictures in scratch/ours."""
    ours, theirs = bench.work.scratch / "ours", bench.work.scratch / "theirs"

    def extract() -> float:
        bench.work.vacant(ours.name)
        return time_command(RELICFS, "extract", "--only", "images", source.path, ours)

    def baseline() -> float:
        bench.work.vacant(theirs.name)
        os.sync()
        return float(run(BASELINE, ours, theirs))

    def row(job: str, timing: Timing, target: float) -> Comparison:
        against = f"baseline {show_timing(base)}"
        title = f"{job}, {source.label}, {len(our_sizes):,} frames"
        return Comparison(title, timing, against, faster(timing, base, target))

    extracting, base, *timings = bench.race(extract, baseline, *(t for t, _ in others.values()))
    our_sizes, their_sizes = _png_sizes(ours), _png_sizes(theirs)
    require(bool(our_sizes), f"{source.path} has no pictures")
    require(our_sizes.keys() == their_sizes.keys(), "the baseline wrote other files")
    yield row("`extract --only images`", extracting, least)
    for (job, (_, target)), timing in zip(others.items(), timings, strict=True):
        yield row(job, timing, target)
    sizes = sum(our_sizes.values()), sum(their_sizes.values())
    yield bytes_within(f"size of those views, {source.label}", sizes[0], "baseline", sizes[1], 1.25)


def game_images(bench: Bench) -> Iterator[Row]:
    """extract and read every picture of Master of Magic"""
    game = bench.game()
    reading = bench.on_fresh_mount(game.path, read_all("*/images"))
    job = "`find */images -type f -print0 | xargs -0 cat`"
    rows = list(_against_baseline(bench, game, 5, {job: (reading, 2)}))
    proof = "find */images -type f -print0 | sort -z | xargs -0 cat | cksum"
    with bench.mount(game.path) as mount:
        same = shell(proof, mount.point) == shell(proof, bench.work.scratch / "ours")
    require(same, "the mount and extract give different pictures")
    yield from rows


def disciples_images(bench: Bench) -> Iterator[Row]:
    """extract 800x600 frames of Disciples II"""
    yield from _against_baseline(bench, bench.disciples(), 10, {})
