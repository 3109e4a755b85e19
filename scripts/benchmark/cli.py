"""The command line, and the list of jobs."""

import argparse
import signal
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from . import (
    disciples,
    editing,
    importing,
    machine,
    peers,
    pictures,
    reading,
    repacking,
    sharing,
    sizes,
    workspace,
)
from .context import Bench
from .process import Failure
from .report import Row, against_other_build, tables
from .timing import ALLOWANCE_SECONDS, DEFAULT_RUNS

Job = Callable[[Bench], Iterator[Row]]

SECTIONS: dict[str, list[Job]] = {
    "Against the peers": [
        peers.list_raw,
        peers.read_small,
        peers.read_large,
        pictures.game_images,
        pictures.disciples_images,
    ],
    "Reading a writable mount": [reading.pictures_writable, reading.list_writable],
    "Real sizes": [
        sizes.batunits,
        sizes.moo2,
        sizes.wt,
        sizes.growth,
        sizes.frame_order,
        sizes.stall,
    ],
    "Repacking": [
        repacking.repack,
        repacking.copy_in,
        repacking.versions,
        repacking.long_history,
    ],
    "Importing": [
        importing.pack_game,
        importing.copy_game,
        importing.pack_frames,
        importing.pack_all_frames,
    ],
    "Mods": [sharing.diff],
    "Everything else": [
        reading.frames,
        reading.previews,
        reading.list_views,
        reading.index,
        reading.text,
        reading.sound,
        reading.palettes,
        reading.other_games,
        reading.check,
        reading.ls_and_cat,
        reading.read_writable,
        editing.png_import,
        editing.text_edit,
        editing.view_edits,
        editing.table_edit,
        editing.pack_tree,
        editing.pack_new,
        editing.play,
        disciples.dbf_column,
        disciples.pack_new_mqdb,
        disciples.dialogs,
    ],
}
JOBS = {job.__name__.replace("_", "-"): job for jobs in SECTIONS.values() for job in jobs}
NAMES = {job: name for name, job in JOBS.items()}
LATER_JOBS = "copy-in, png-import, text-edit, view-edits, table-edit and pack-tree"
RUNS_BY_DEFAULT = f"{DEFAULT_RUNS} runs, or as many as start within {ALLOWANCE_SECONDS} s"


def _parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="scripts/bench",
        description="Builds relicfs, times it beside its peers, and prints Markdown tables.",
        epilog="It needs about 12 GB of disk. The exit status is 1 if a job failed to run or gave "
        "wrong output; a missed target only shows in the tables.",
    )
    add = parser.add_argument
    add("game", nargs="?", type=Path, metavar="GAME_FOLDER", help="Master of Magic; never changed")
    add("--disciples", type=Path, metavar="FILE", help="a .ff with 800x600 frames; never changed")
    add("--against", type=Path, metavar="PROGRAM", help="compare times with another build of relicfs")
    add("--later", action="store_true", help=f"in {LATER_JOBS}, time a later version")
    add("--only", metavar="JOB,...", help="run just these jobs")
    add("--runs", type=int, metavar="N", help=f"repeat N times (default: {RUNS_BY_DEFAULT})")
    add("--list", action="store_true", help="list the jobs")
    add(
        "--work",
        type=Path,
        default=machine.ROOT / "build",
        metavar="DIR",
        help="keep generated inputs in DIR/relicfs-bench (default: build)",
    )
    arguments = parser.parse_args()
    arguments.only = list(JOBS) if arguments.only is None else arguments.only.split(",")
    for name in arguments.only:
        if name not in JOBS:
            parser.error(f"no job is called '{name}'; --list shows them")
    if arguments.runs is not None and arguments.runs < 1:
        parser.error("--runs must be at least 1")
    if arguments.game and not arguments.game.is_dir():
        parser.error(f"{arguments.game} is not a folder")
    if arguments.disciples and not arguments.disciples.is_file():
        parser.error(f"{arguments.disciples} is not a file")
    if arguments.against and not arguments.against.is_file():
        parser.error(f"{arguments.against} is not a file")
    return arguments


def _run_job(bench: Bench, job: Job, rows: list[Row]) -> bool:
    print(f"{NAMES[job]}: ", end="", file=sys.stderr, flush=True)
    bench.work.clear_scratch()
    start = time.monotonic()
    try:
        rows.extend(job(bench))
    except (Failure, OSError) as failure:
        print(f"FAILED: {failure}", file=sys.stderr)
        return False
    print(f"done in {time.monotonic() - start:.0f} s", file=sys.stderr)
    return True


def _run_sections(bench: Bench, chosen: list[str]) -> bool:
    runs = RUNS_BY_DEFAULT if bench.runs is None else f"{bench.runs} run{'s' * (bench.runs > 1)}"
    print(
        f"{machine.describe(bench.work.inputs)}\n\nTimes are medians of {runs}; † marks a single "
        "run. Contestants take turns, with a warm page cache. Each run has a fresh mount, and "
        "mounting is on the clock.",
        flush=True,
    )
    if bench.other_build:
        print(f"\nThe other build is {bench.other_build}. Its results are not checked.", flush=True)
    if bench.is_later:
        print(f"\nIn {LATER_JOBS}, each edit was first made and reverted once.", flush=True)
    failed: list[str] = []
    for title, jobs in SECTIONS.items():
        rows: list[Row] = []
        try:
            for job in jobs:
                if NAMES[job] in chosen and not _run_job(bench, job, rows):
                    failed.append(NAMES[job])
        finally:
            if bench.other_build:
                rows = against_other_build(rows)
            if rows:
                print(f"\n## {title}\n\n{tables(rows)}", flush=True)
    if failed:
        print(f"\n**Failed: {', '.join(failed)}.**")
    return not failed


def main() -> int:
    arguments = _parse_arguments()
    if arguments.list:
        for name, job in JOBS.items():
            print(f"{name:18}{job.__doc__}")
        return 0
    for number in signal.SIGTERM, signal.SIGHUP:
        signal.signal(number, signal.default_int_handler)
    named = arguments.game, arguments.disciples, arguments.against
    game, disciples_file, other_build = (path and path.resolve() for path in named)
    try:
        machine.prepare()
        with workspace.opened(arguments.work.resolve() / "relicfs-bench") as work:
            bench = Bench(work, arguments.runs, game, disciples_file, other_build, arguments.later)
            succeeded = _run_sections(bench, arguments.only)
    except (Failure, OSError) as failure:
        print(f"scripts/bench: {failure}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("interrupted", file=sys.stderr)
        return 128 + signal.SIGINT
    return 0 if succeeded else 1
