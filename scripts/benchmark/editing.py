"""What edits and `pack` cost, on small and large inputs. Each run gets a fresh copy."""

import os
import re
import shutil
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from .context import Bench, Source, time_command
from .machine import RELICFS
from .process import require, run, shell
from .report import Cost, Row, time_within
from .retouch import retouched, with_dot
from .timing import Timing
from .workspace import files_under

Edit = Callable[[Path], float]
"""Changes the archive or game that it is given, and returns the seconds that took."""


def _time_edit(bench: Bench, source: Source, edit: Edit, changed: list[Path]) -> Timing:
    """Also proves that each of the changed files reads differently afterwards."""
    timing = bench.time(lambda: edit(bench.copy_to_edit(source.path, edit)))
    with bench.mount(source.path) as mount:
        before = [(mount.point / name).read_bytes() for name in changed]
    with bench.mount(bench.work.scratch / "copy" / source.path.name) as mount:
        for name, content in zip(changed, before, strict=True):
            require((mount.point / name).read_bytes() != content, f"{name} did not change")
    return timing


def _through_mount(bench: Bench, script: str, argument: Path) -> Edit:
    whole = f'{script}; "$2" commit .'
    return lambda copy: bench.on_fresh_mount(copy, whole, argument, RELICFS, writable=True)()


def _by_pack(mod: Path) -> Edit:
    return lambda copy: time_command(RELICFS, "pack", mod, copy)


def retouch_some(bench: Bench, source: Source, mod: Path, count: int) -> list[Path]:
    """Writes up to count changed pictures from all over the source, and returns their names."""
    changed: list[Path] = []
    with bench.mount(source.path) as mount:
        listing = shell(f"find {source.view('images')} -name '*.png'", mount.point).splitlines()
        # Font sheets and swatches follow other rules than pictures do.
        names = sorted(Path(line) for line in listing if not line.upper().startswith("FONTS."))
        for name in names[:: max(1, len(names) // count // 2)]:
            content = retouched((mount.point / name).read_bytes())
            if content and len(changed) < count:
                (mod / name).parent.mkdir(parents=True, exist_ok=True)
                (mod / name).write_bytes(content)
                changed.append(name)
    require(bool(changed), f"{source.path} has no picture to retouch")
    return changed


def png_import(bench: Bench) -> Iterator[Row]:
    """import PNGs through the mount and with pack"""
    game, disciples, largest = bench.game(), bench.disciples(), bench.fixture("large-batunits")
    for source, count in (game, 1), (game, 500), (disciples, 1), (disciples, 50), (largest, 100):
        mod = bench.work.vacant("mod")
        changed = retouch_some(bench, source, mod, count)
        for job, edit in [
            ("copy PNGs in and commit", _through_mount(bench, 'cp -r "$1"/* .', mod)),
            ("`pack` a folder of PNGs", _by_pack(mod)),
        ]:
            yield Cost(job, source.label, len(changed), _time_edit(bench, source, edit, changed))


def text_edit(bench: Bench) -> Iterator[Row]:
    """change a line of a game's text with sed -i"""
    game = bench.game()
    with bench.mount(game.path) as mount:
        found = shell("grep -rlZ --include='*.txt' ' the ' */text | xargs -0 ls -S", mount.point).splitlines()
    for size, name in ("smallest", Path(found[-1])), ("largest", Path(found[0])):
        edit = _through_mount(bench, "sed -i '0,/ the /s// THE /' \"$1\"", name)
        job = f"`sed -i` a line of the {size} text and commit"
        yield Cost(job, game.label, 1, _time_edit(bench, game, edit, [name]))


def table_edit(bench: Bench) -> Iterator[Row]:
    """change a spell's cost in its CSV with sed -i"""
    game, name = bench.game(), Path("SPELLDAT.LBX/text/000.csv")
    if not (game.path / name.parts[0]).exists():
        game = bench.fixture("small-tables")
    edit = _through_mount(bench, r"""sed -i -E 's/^(1,[^,]*,[^,]*),[0-9]+/\1,999/' "$1" """, name)
    job = "`sed -i` a cell of the spell table and commit"
    yield Cost(job, game.label, 1, _time_edit(bench, game, edit, [name]))


def _reddened(palette: bytes) -> bytes:
    return re.sub(rb".*Index 8\n", b"255 0 0\n", palette)


def _slowed(tune: bytes) -> bytes:
    """The first tempo event is the view's own."""
    return tune.replace(b"\xff\x51\x03\x07", b"\xff\x51\x03\x08", 1)


def view_edits(bench: Bench) -> Iterator[Row]:
    """save a palette, a mouse cursor, a tune and a whole animation through the mount"""
    small, game = bench.fixture("small-lbx-mom"), bench.game()
    changes: list[tuple[str, Source, str, Callable[[bytes], bytes]]] = [
        ("a palette", small, "*/text/002*.gpl", _reddened),
        ("a palette", game, "*/text/002*.gpl", _reddened),
        ("a cursor", game, "*/images/002*/cursor00.png", with_dot),
        ("a tune", bench.fixture("small-sound"), "*/audio/*.mid", _slowed),
        ("an animated PNG", small, "*/previews/001_WHOLE.png", with_dot),
    ]
    if bench.game_folder:
        changes.append(("a tune", game, "[Mm]*/audio/100*.mid", _slowed))
    for what, source, pattern, change in changes:
        mod = bench.work.vacant("mod")
        with bench.mount(source.path) as mount:
            file = next(mount.point.glob(pattern))
            name = file.relative_to(mount.point)
            (mod / name).parent.mkdir(parents=True)
            (mod / name).write_bytes(change(file.read_bytes()))
        timing = _time_edit(bench, source, _through_mount(bench, 'cp -r "$1"/* .', mod), [name])
        yield Cost(f"copy {what} in and commit", source.label, 1, timing)


def pack_tree(bench: Bench) -> Iterator[Row]:
    """pack a whole extracted tree with one changed picture"""
    for source in bench.fixture("demo"), bench.game():
        mod, tree = bench.work.vacant("mod"), bench.work.scratch / "tree"
        changed = retouch_some(bench, source, mod, 1)

        def edit(copy: Path) -> float:
            # Each pack leaves its mark in the manifest.
            run(RELICFS, "extract", copy, bench.work.vacant(tree.name))
            shutil.copytree(mod, tree, dirs_exist_ok=True)
            return _by_pack(tree)(copy)

        timing = _time_edit(bench, source, edit, changed)
        yield Cost("`pack` a whole tree, one change", source.label, len(files_under(tree)), timing)


def pack_new(bench: Bench) -> Iterator[Row]:
    """pack --new wt of 20 to 20,000 files"""
    entries = files_under(bench.extract(bench.fixture("many-wt").path, "raw") / "raw")
    mod, package = bench.work.scratch / "mod", bench.work.scratch / "new.bin"

    def trial() -> float:
        package.unlink(missing_ok=True)
        return time_command(RELICFS, "pack", "--new", "wt", mod, package)

    for count in 20, 2000, len(entries):
        (bench.work.vacant(mod.name) / "raw").mkdir(parents=True)
        for entry in entries[:count]:
            shutil.copy(entry, mod / "raw")
        timing = bench.time(trial)
        with bench.mount(package) as mount:
            run("diff", "-rq", mod / "raw", mount.point / "raw")
        yield Cost("`pack --new wt`", "files of 0.5 to 16 KiB", count, timing)


def play(bench: Bench) -> Iterator[Row]:
    """start a command under play with a mod of 100 files, against packing that mod"""
    game = bench.game()
    mod = bench.work.vacant("mod")
    changed = retouch_some(bench, game, mod, 100)
    archive = changed[0].parts[0]

    def start(modes: str) -> float:
        install = bench.work.copy(game.path)
        shell(f"find . -type f -exec chmod {modes} {{}} +", install)
        script = 'date +%s.%N; ! cmp -s "$1" "$2/$1"'
        flags = "--mod", mod, "--saves", bench.work.vacant("saves")
        os.sync()
        before = time.time()
        started = run(RELICFS, "play", *flags, install, "--", "sh", "-c", script, "sh", archive, install)
        return float(started) - before

    packs, *starts = bench.race(
        lambda: _by_pack(mod)(bench.work.copy(game.path)), lambda: start("u+w"), lambda: start("a-w")
    )
    jobs = f"start `play` with a mod of {len(changed)} files, {game.label}", "the same, read-only"
    for job, timing in zip(jobs, starts, strict=True):
        yield time_within(job, timing, "`pack`", packs, 2)
