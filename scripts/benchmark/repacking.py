"""Writing back to large WT packages."""

import ctypes
import os
import random
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import BinaryIO

from .context import Bench, Source, cache_counter, time_command
from .machine import RELICFS
from .process import require, run, shell
from .report import (
    Comparison,
    Cost,
    Row,
    Verdict,
    bytes_within,
    memory_within,
    time_within,
)
from .timing import Stopwatch, Timing

NEW_ENTRY_BYTES = 250_000
COPIED_FILES = 1000
COPIED_FILE_BYTES = 8192
FEW_REPACKS = 5
VERSION_COUNT = 100
LONG_HISTORY = 1000
IN_MOVED_TO = 0x80
AS_PICTURE = b"\x89PNG\r\n\x1a\n"
"""A picture's entry may be replaced only by a picture, and a PNG is shown as it is stored."""


def _write_noise(path: Path, size_bytes: int, start: bytes = b"#") -> None:
    """Incompressible, and by default no picture's signature."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(start + random.Random(path.name).randbytes(size_bytes - len(start)))


def _raw_names(bench: Bench, archive: Path) -> list[str]:
    with bench.mount(archive) as mount:
        return sorted(os.listdir(mount.point / "raw"))


def _require_packed(bench: Bench, mod: Path, archive: Path) -> None:
    with bench.mount(archive) as mount:
        for path in mod.iterdir():
            packed = (mount.point / "raw" / path.name).read_bytes()
            require(packed == path.read_bytes(), f"{path.name} did not reach {archive}")


def repack(bench: Bench) -> Iterator[Row]:
    """repack 750 MB against cp and sync; memory; the size of an xdelta3 patch"""
    source = bench.fixture("large-wt")
    names = _raw_names(bench, source.path)
    mod = bench.work.vacant("mod")
    _write_noise(mod / names[len(names) // 2], NEW_ENTRY_BYTES, AS_PICTURE)
    peaks: list[tuple[int, int]] = []
    earlier = bench.work.vacant("earlier")
    _write_noise(earlier / "raw" / names[0], NEW_ENTRY_BYTES, AS_PICTURE)

    def edit(is_first: bool) -> float:
        archive = bench.work.copy(source.path)
        if not is_first:
            run(RELICFS, "pack", earlier, archive)
        watch = Stopwatch()
        with bench.mount(archive, writable=True) as mount:
            shell('cp "$1"/* raw/; "$2" commit .', mount.point, mod, RELICFS)
            seconds = watch.seconds()
            peaks.append((mount.peak_bytes(), cache_counter(mount, "peak_bytes")))
            return seconds

    def copy() -> float:
        # Prepared as for us: on a virtual machine, memory that was just freed is quicker to fill.
        archive = bench.work.copy(source.path)
        # A reflink would copy nothing.
        script = 'cp --reflink=never "$1" "$1.copy" && sync "$1.copy"'
        return time_command("sh", "-c", script, "sh", archive)

    theirs, first, later = bench.race(copy, partial(edit, True), partial(edit, False))
    edit(True)  # whichever had the last turn
    edited = bench.work.scratch / "copy" / source.path.name
    _require_packed(bench, mod, edited)
    job = f"mount, replace one entry and commit, {source.label}"
    yield time_within(job, later, "`cp` and `sync`", theirs, 1.3)
    job = "the same as the first version, which also copies the original"
    yield time_within(job, first, "`cp` and `sync`", theirs, 2 * 1.3)
    yield memory_within("that repack", *max(peaks))

    patch = bench.work.scratch / "patch.xdelta"
    # With its default window of 64 MiB, xdelta3 adds a megabyte for any insertion in this file.
    run("xdelta3", "-e", "-B", str(source.path.stat().st_size), "-s", source.path, edited, patch)
    job = "patch of that edit by `xdelta3 -B SIZE`"
    yield bytes_within(job, patch.stat().st_size, "the entry", NEW_ENTRY_BYTES, 1.25)


def versions(bench: Bench) -> Iterator[Row]:
    """100 one-entry versions of 750 MB: their bytes, a later repack, log and undo"""
    source = bench.fixture("large-wt")
    names = random.Random(0).sample(_raw_names(bench, source.path), VERSION_COUNT)
    archive = bench.work.copy(source.path)
    packs = Timing()
    for name in names:
        mod = bench.work.vacant("mod")
        _write_noise(mod / "raw" / name, NEW_ENTRY_BYTES, AS_PICTURE)
        packs.samples.append(time_command(RELICFS, "pack", mod, archive))
    kept = (archive.parent / ".relicfs" / archive.name / "history").stat().st_size
    job = f"history of {VERSION_COUNT} one-entry versions, {source.label}"
    yield bytes_within(job, kept, "their entries", VERSION_COUNT * NEW_ENTRY_BYTES, 1.25)
    yield Cost("`pack` one entry as a later version", source.label, 1, packs)
    for command in "log", "undo":
        timing = bench.time(partial(time_command, RELICFS, command, archive))
        yield Cost(f"`{command}` after {VERSION_COUNT} versions", source.label, 1, timing)
    run(RELICFS, "undo", "--to", "0", archive)
    run("cmp", source.path, archive)


def long_history(bench: Bench) -> Iterator[Row]:
    """log and a mount after 1,000 versions, against after one"""
    # Each version writes the whole archive, and a small one hides none of the history's cost.
    source = Source(bench.fixture("demo-wt").path / "WTImage.bin", "WT, 1 MB")
    name = "added.dat"
    archive = bench.work.copy(source.path)
    young = bench.work.vacant("young") / archive.name
    mod = bench.work.vacant("mod")
    for number in range(LONG_HISTORY):
        _write_noise(mod / "raw" / name, 100 + number)
        run(RELICFS, "pack", mod, archive)
        if number == 0:
            shutil.copytree(archive.parent, young.parent)
    script = 'cat "raw/$1" >/dev/null'
    for writable in False, True:
        trial = partial(bench.on_fresh_mount, writable=writable)
        one, many = bench.race(*(trial(path, script, Path(name)) for path in (young, archive)))
        job = f"mount{' `-w`' * writable} and open a file, {LONG_HISTORY:,} versions, {source.label}"
        yield time_within(job, many, "one version", one, 1.3)
    timing = bench.time(partial(time_command, RELICFS, "log", archive))
    yield Cost(f"`log` of {LONG_HISTORY:,} versions", source.label, LONG_HISTORY, timing)


@contextmanager
def _renames_into(folder: Path) -> Iterator[BinaryIO]:
    """A stream of inotify events, each with the new name between NUL bytes."""
    libc = ctypes.CDLL(None)
    with open(libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC), "rb") as events:
        watch = libc.inotify_add_watch(events.fileno(), os.fsencode(folder), IN_MOVED_TO)
        require(watch >= 0, f"cannot watch {folder}")
        yield events


def _copy_in(bench: Bench, job: str, source: Path, names: list[str]) -> Comparison:
    mod = bench.work.vacant("mod")
    for name in names:
        _write_noise(mod / name, COPIED_FILE_BYTES)
    repack_counts: list[int] = []

    def edit(archive: Path) -> float:
        watch = Stopwatch()
        with _renames_into(archive.parent) as events, bench.mount(archive, writable=True) as mount:
            shell('cp "$1"/* raw/; "$2" commit .', mount.point, mod, RELICFS)
            seconds = watch.seconds()
            repack_counts.append((events.read() or b"").count(b"\0%s\0" % archive.name.encode()))
        _require_packed(bench, mod, archive)
        require(repack_counts[-1] > 0, "no repack was seen")
        return seconds

    timing = bench.time(lambda: edit(bench.copy_to_edit(source, edit)))
    count = max(repack_counts)
    verdict = Verdict(f"repacks: {count}", f"at most {FEW_REPACKS}", count <= FEW_REPACKS)
    return Comparison(job, timing, "", verdict)


def copy_in(bench: Bench) -> Iterator[Row]:
    """copy 1,000 files in, and count the repacks"""
    source = bench.fixture("many-wt")
    old_names = random.Random(0).sample(_raw_names(bench, source.path), COPIED_FILES)
    new_names = [f"new{number:04}.dat" for number in range(COPIED_FILES)]
    for verb, names in ("overwrite", old_names), ("add", new_names):
        job = f"{verb} {COPIED_FILES:,} entries and commit, {source.label}"
        yield _copy_in(bench, job, source.path, names)
