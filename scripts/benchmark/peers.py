"""Raw entries, against other mounters that hold the same files uncompressed."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from .context import Bench, read_all
from .machine import RELICFS
from .mounts import mounted
from .process import Command, require, shell
from .report import Comparison, Row, faster, show_timing
from .timing import PEER_CAP_SECONDS, Stopwatch
from .workspace import warm

# squashfuse_ll lets the kernel cache everything without being asked.
CACHE_EVERYTHING = "kernel_cache,entry_timeout=3600,attr_timeout=3600"


@dataclass(frozen=True)
class Peer:
    name: str
    options: str
    archive: str
    packing: str


PEERS = [
    Peer(
        "squashfuse_ll",
        "ro",
        "raw.squashfs",
        'mksquashfs raw "$1" -keep-as-directory -noI -noD -noF -noX -no-fragments -no-xattrs',
    ),
    Peer("fuse-zip", f"ro,{CACHE_EVERYTHING}", "raw.zip", 'zip -q -0 -r "$1" raw'),
    Peer("archivemount", f"readonly,{CACHE_EVERYTHING}", "raw.tar", 'tar cf "$1" raw'),
]


@dataclass(frozen=True)
class Task:
    script: str
    proof: str
    """Prints the same on every mounter that serves the same files."""


LIST = Task("ls -lR raw/ >/dev/null", "ls -lR raw/ | awk '/^-/ { print $5, $NF }' | cksum")
READ = Task(read_all("raw"), "find raw -type f -print0 | sort -z | xargs -0 cat | cksum")


def _peer_daemons(bench: Bench, source: Path) -> list[Command]:
    def pack(folder: Path) -> None:
        tree = bench.extract(source, "raw")
        for peer in PEERS:
            shell(peer.packing, tree, folder / peer.archive)

    folder = warm(bench.work.kept(f"{source.stem}-for-peers", pack))
    return [[peer.name, "-f", "-o", peer.options, folder / peer.archive] for peer in PEERS]


def _compare(bench: Bench, job: str, fixture: str, task: Task, least: float) -> Comparison:
    source = bench.fixture(fixture).path
    our_daemon: Command = [RELICFS, "mount", "-f", source]
    daemons = [our_daemon, *_peer_daemons(bench, source)]

    def trial(daemon: Command) -> float:
        cap_seconds = None if daemon is our_daemon else PEER_CAP_SECONDS
        watch = Stopwatch()
        with mounted(daemon, bench.work.mount_point, cap_seconds) as mount:
            shell(task.script, mount.point, cap_seconds=cap_seconds)
            return watch.seconds()

    timings = bench.race(*(partial(trial, daemon) for daemon in daemons))
    proofs = {}
    for daemon, timing in zip(daemons, timings, strict=True):
        if not timing.capped:
            with mounted(daemon, bench.work.mount_point) as mount:
                proofs[str(daemon[0])] = shell(task.proof, mount.point)
    require(len(set(proofs.values())) == 1, f"the mounters serve different files: {proofs}")

    ours, *theirs = timings
    ranked = sorted(zip(PEERS, theirs, strict=True), key=lambda pair: pair[1].seconds)
    against = ", ".join(f"{peer.name} {show_timing(timing)}" for peer, timing in ranked)
    return Comparison(job, ours, against, faster(ours, ranked[0][1], least))


def list_raw(bench: Bench) -> Iterator[Row]:
    """ls -lR of 20,000 raw entries"""
    yield _compare(bench, "`ls -lR raw/`, 20,000 entries", "many-wt", LIST, 2)


def read_small(bench: Bench) -> Iterator[Row]:
    """read 20,000 small raw entries"""
    yield _compare(bench, "read 20,000 raw entries of 0.5 to 16 KiB", "many-wt", READ, 2.5)


def read_large(bench: Bench) -> Iterator[Row]:
    """read 64 raw entries of 8 MiB"""
    yield _compare(bench, "read 64 raw entries of 8 MiB", "bulky-wt", READ, 1.5)
