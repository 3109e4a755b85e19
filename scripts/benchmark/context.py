"""What every job is given: named inputs, and ways to time relicfs on them."""

import json
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path

from .machine import RELICFS
from .mounts import Mount, mounted
from .process import run, shell
from .timing import Stopwatch, Timing, Trial, race
from .workspace import Workspace, warm

ARCHIVE_AND_LABEL = {
    "many-wt": ("many.bin", "WT, 20,000 entries"),
    "bulky-wt": ("bulky.bin", "WT, 64 entries"),
    "large-wt": ("WTImage.bin", "WT, 750 MB"),
    "large-mom": ("", "Master of Magic look-alike"),
    "large-moo2": ("", "Master of Orion 2 look-alike"),
    "large-batunits": ("BatUnits.ff", "BatUnits.ff look-alike"),
    "medium-batunits": ("BatUnits.ff", "a tenth of the BatUnits.ff look-alike"),
    "large-immortal": ("", "The Immortal look-alike"),
}
"""The archive in a fixture set (none: its whole folder), and what the tables call it."""


@dataclass(frozen=True)
class Source:
    path: Path
    label: str

    def view(self, name: str) -> str:
        """A shell pattern for that view in every archive."""
        return f"*/{name}" if self.path.is_dir() else name


def read_all(pattern: str) -> str:
    return f"find {pattern} -type f -print0 | xargs -0 cat >/dev/null"


def cache_counter(mount: Mount, name: str) -> int:
    return int(json.loads(run(RELICFS, "status", "--json", mount.point))["cache"][name])


@dataclass
class Usage:
    timing: Timing = field(default_factory=Timing)
    peak_bytes: int = 0


@dataclass(frozen=True)
class Bench:
    work: Workspace
    runs: int | None
    game_folder: Path | None
    disciples_file: Path | None
    other_build: Path | None
    is_later: bool
    full_extracts: dict[Source, Usage] = field(default_factory=dict)

    def fixture(self, name: str) -> Source:
        archive, label = ARCHIVE_AND_LABEL.get(name, ("", f"`{name}` fixtures"))
        return Source(warm(self.work.fixture(name) / archive), label)

    def game(self) -> Source:
        if self.game_folder:
            return Source(warm(self.game_folder), f"game folder `{self.game_folder.name}`")
        return self.fixture("large-mom")

    def disciples(self) -> Source:
        if self.disciples_file:
            return Source(warm(self.disciples_file), f"`{self.disciples_file.name}`")
        return self.fixture("medium-batunits")

    def race(self, *trials: Trial) -> list[Timing]:
        return race(list(trials), self.runs, self.other_build)

    def time(self, trial: Trial) -> Timing:
        return self.race(trial)[0]

    def mount(self, source: Path, writable: bool = False) -> AbstractContextManager[Mount]:
        mode = "rw" if writable else "ro"
        return mounted([RELICFS, "mount", "-f", "-o", mode, source], self.work.mount_point)

    def on_fresh_mount(
        self, source: Path, script: str, *arguments: Path, writable: bool = False
    ) -> Trial:
        def trial() -> float:
            watch = Stopwatch()
            with self.mount(source, writable=writable) as mount:
                shell(script, mount.point, *arguments)
                return watch.seconds()

        return trial

    def copy_to_edit(self, source: Path, edit: Callable[[Path], object]) -> Path:
        """For a later version, the edit is made and reverted once, off the clock."""
        copy = self.work.copy(source)
        if self.is_later:
            edit(copy)
            run(RELICFS, "revert", copy)
        return copy

    def extract(self, source: Path, views: str) -> Path:
        """Off the clock; in place of the previous one."""
        tree = self.work.vacant("tree")
        run(RELICFS, "extract", "--only", views, source, tree)
        return tree


def time_command(*command: str | Path) -> float:
    watch = Stopwatch()
    run(*command)
    return watch.seconds()
