"""Child processes that never outlive the code that started them."""

import os
import select
import signal
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO

Command = Sequence[str | Path]


class Failure(Exception):
    """A command failed or gave a wrong result, so its time means nothing."""


class TooSlow(Failure):
    """A time cap ran out."""


class Child:
    def __init__(self, command: Command, folder: Path | None, output: IO[bytes], log: IO[bytes]):
        self._name = " ".join(map(str, command))
        self._output = output
        self._log = log
        self._process = subprocess.Popen(
            command,
            cwd=folder,
            env={**os.environ, "LC_ALL": "C"},
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=log,
            start_new_session=True,
        )
        self.pid = self._process.pid
        # Popen's own timeout polls, which would round times up by as much as 50 ms.
        self.exit_descriptor = os.pidfd_open(self.pid)

    def exits_within(self, seconds: float | None) -> bool:
        return bool(select.select([self.exit_descriptor], [], [], seconds)[0])

    def finish(self, cap_seconds: float | None = None) -> str:
        """Waits for success and returns the standard output."""
        if not self.exits_within(cap_seconds):
            raise TooSlow(f"{self._name}: timed out")
        if self._process.wait() != 0:
            self._log.seek(0)
            complaint = self._log.read(2000).decode(errors="replace").strip()
            raise Failure(f"{self._name}: exit status {self._process.returncode}: {complaint}")
        self._output.seek(0)
        return os.fsdecode(self._output.read())

    def end(self) -> None:
        if self._process.returncode is None:
            os.killpg(self.pid, signal.SIGKILL)
            self._process.wait()
        os.close(self.exit_descriptor)


@contextmanager
def started(command: Command, folder: Path | None = None) -> Iterator[Child]:
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as log:
        child = Child(command, folder, output, log)
        try:
            yield child
        finally:
            child.end()


def run(*command: str | Path, folder: Path | None = None, cap_seconds: float | None = None) -> str:
    with started(command, folder) as child:
        return child.finish(cap_seconds)


def shell(script: str, folder: Path, *arguments: Path, cap_seconds: float | None = None) -> str:
    """Runs a pipeline in folder; the arguments are its $1, $2 and so on."""
    command: Command = ["bash", "-e", "-o", "pipefail", "-c", script, "bash", *arguments]
    return run(*command, folder=folder, cap_seconds=cap_seconds)


def require(condition: bool, complaint: str) -> None:
    if not condition:
        raise Failure(complaint)
