"""Prepares this machine for the benchmark, and describes it."""

import os
import platform
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from .process import Failure, run

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build/release"
BUILT = BUILD / "relicfs"
_OWN_FOLDER = tempfile.TemporaryDirectory(prefix="relicfs-bench-")
RELICFS = Path(_OWN_FOLDER.name) / "relicfs"
"""A link to the program whose turn it is."""
FIXTURES = BUILD / "tests/relicfs-fixtures"
BASELINE = BUILD / "scripts/benchmark/relicfs-baseline"


def prepare() -> None:
    """Installs and builds. Keeps the terminal, for sudo, but leaves the output to the tables."""
    steps = 'source "$1"; need_packages build bench; build_release; build release "$2"'
    arguments: list[str | Path] = ["bench", ROOT / "scripts/common.sh", BASELINE.name]
    if subprocess.run(["bash", "-ec", steps, *arguments], stdout=sys.stderr).returncode != 0:
        raise Failure("cannot install or build what the benchmark needs")
    give_turn_to(BUILT)


def give_turn_to(program: Path) -> None:
    RELICFS.unlink(missing_ok=True)
    RELICFS.symlink_to(program)


def _processor() -> str:
    for line in Path("/proc/cpuinfo").read_text().splitlines():
        if line.startswith("model name"):
            return line.partition(":")[2].strip()
    return platform.machine()


def _peer_versions() -> str:
    if not shutil.which("dpkg-query"):
        return ""
    peers = ["squashfuse", "fuse-zip", "archivemount", "libpng-dev"]
    query = ["dpkg-query", "-W", "-f", ", ${Package} ${source:Upstream-Version}", *peers]
    return subprocess.run(query, capture_output=True, text=True, check=False).stdout


def describe(work: Path) -> str:
    memory_gib = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    filesystem = run("findmnt", "-n", "-o", "FSTYPE", "-T", work).split()[-1]
    return (
        f"{_processor()}, {len(os.sched_getaffinity(0))} cores, {memory_gib:.0f} GiB of memory, "
        f"{filesystem}, Linux {platform.release().partition('-')[0]}; "
        f"{run(RELICFS, '--version').strip()}{_peer_versions()}."
    )
