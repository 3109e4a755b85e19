"""Mounts that are always taken down again. Every daemon, ours or a peer's, is started alike."""

import os
import re
import select
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from .process import Child, Command, Failure, TooSlow, started

MOUNT_TABLE = Path("/proc/self/mounts")
EXIT_WAIT_SECONDS = 10


@dataclass(frozen=True)
class Mount:
    point: Path
    daemon: Child

    def peak_bytes(self) -> int:
        status = Path(f"/proc/{self.daemon.pid}/status").read_text()
        return int(status.partition("VmHWM:")[2].split()[0]) * 1024


def is_mounted(point: Path) -> bool:
    """Asks the kernel's table, because stat would wait for the daemon."""
    escaped = re.sub(rb"[ \t\n\\]", lambda match: b"\\%03o" % match[0][0], os.fsencode(point))
    return b" " + escaped + b" " in MOUNT_TABLE.read_bytes()


def detach(point: Path) -> None:
    if is_mounted(point):
        subprocess.run(["fusermount3", "-u", "-z", point], check=False, start_new_session=True)


def _await_mount(daemon: Child, point: Path, cap_seconds: float | None) -> None:
    with MOUNT_TABLE.open("rb") as table:
        while not is_mounted(point):
            exited, _, changed = select.select([daemon.exit_descriptor], [], [table], cap_seconds)
            if exited:
                daemon.finish()
                raise Failure(f"the daemon left without mounting {point}")
            if not changed:
                raise TooSlow(f"mounting {point} timed out")


@contextmanager
def mounted(command: Command, point: Path, cap_seconds: float | None = None) -> Iterator[Mount]:
    """Runs a daemon that stays in the foreground, with the mount point as its last argument."""
    try:
        with started([*command, point]) as daemon:
            _await_mount(daemon, point, cap_seconds)
            yield Mount(point, daemon)
            detach(point)
            daemon.exits_within(EXIT_WAIT_SECONDS)
    finally:
        detach(point)
