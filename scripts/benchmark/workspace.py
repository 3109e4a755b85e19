"""The work folder: inputs that are kept between runs, scratch space and the mount point."""

import fcntl
import hashlib
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from .machine import FIXTURES, ROOT
from .mounts import detach
from .process import Failure, run


def files_under(path: Path) -> list[Path]:
    return sorted(each for each in path.rglob("*") if each.is_file()) if path.is_dir() else [path]


def remove(folder: Path) -> None:
    if folder.exists():
        shutil.rmtree(folder)


def warm(source: Path) -> Path:
    """Brings a file or a folder into the page cache."""
    run("find", "-H", source, "-type", "f", "-exec", "cksum", "{}", "+")
    return source


@dataclass(frozen=True)
class Workspace:
    inputs: Path
    scratch: Path
    mount_point: Path

    def kept(self, name: str, make: Callable[[Path], object]) -> Path:
        """A folder that make() fills once. An interrupted attempt is never taken for whole."""
        folder = self.inputs / name
        if not folder.exists():
            partial = self.vacant(f"making-{name}")
            partial.mkdir()
            make(partial)
            partial.rename(folder)
        return folder

    def fixture(self, name: str) -> Path:
        return self.kept(name, lambda folder: run(FIXTURES, name, folder))

    def vacant(self, name: str) -> Path:
        """A scratch path at which nothing exists."""
        remove(self.scratch / name)
        return self.scratch / name

    def copy(self, source: Path) -> Path:
        """A writable copy of an archive or a game, in place of the previous one."""
        folder = self.vacant("copy")
        folder.mkdir()
        run("cp", "-rH", "--no-preserve=mode", source, folder)
        return folder / source.name

    def clear_scratch(self) -> None:
        remove(self.scratch)
        self.scratch.mkdir()


def _drop_stale_inputs(inputs: Path) -> None:
    sources = b"".join(path.read_bytes() for path in files_under(ROOT / "tests/fixtures"))
    stamp = inputs / f"made-by-{hashlib.sha256(sources).hexdigest()[:16]}"
    if not stamp.exists():
        remove(inputs)
        inputs.mkdir()
        stamp.touch()


@contextmanager
def opened(folder: Path) -> Iterator[Workspace]:
    folder.mkdir(parents=True, exist_ok=True)
    workspace = Workspace(folder / "inputs", folder / "scratch", folder / "mount")
    with (folder / "lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise Failure(f"another benchmark is using {folder}") from None
        detach(workspace.mount_point)
        workspace.mount_point.mkdir(exist_ok=True)
        _drop_stale_inputs(workspace.inputs)
        try:
            yield workspace
        finally:
            remove(workspace.scratch)
