"""Failing disks and killed daemons, by strace's fault injection, and what journals make of them."""

import collections
import contextlib
import json
import os
import re
import resource
import shutil
import struct
import subprocess

import pytest
import xxhash
from driver import RELICFS, files_under, relicfs, run
from editing import read_wt, rows, save, write_wt

CALLS = ("openat,close,pread64,pwrite64,copy_file_range,fsync,fdatasync,ftruncate,fchmod,fchown,utimensat,"
         "newfstatat,?mkdir,mkdirat,?link,linkat,?rename,renameat,?unlink,unlinkat")
FAULTS = ["error=ENOSPC", "error=EIO", "signal=KILL"]
OLD = [("a.dat", b"one"), ("big.dat", bytes(range(256)) * 1024), ("c.dat", b"three")]
NEW = [("a.dat", b"edited"), OLD[1], ("d.dat", b"added")]


@contextlib.contextmanager
def traced(tree, log, *settings):
    tracer = subprocess.Popen(["strace", "-f", "-o", log, "-e", f"trace={CALLS}", *settings, "-p", str(tree.pid)],
                              stderr=subprocess.PIPE, text=True)
    try:
        greeting = tracer.stderr.readline()
        assert "attached" in greeting, greeting
        yield
    finally:
        # Asked politely, strace may wait for ever on a daemon that it has just killed.
        tracer.kill() if settings else tracer.terminate()
        tracer.communicate()


def calls_in(log, fault):
    """Each call as its name and the how-manieth of that name it is. One that only reads needs no room, and a kill
    before it leaves the disk as a kill before the next call does."""
    counts = collections.Counter(re.findall(r"^\d+ +(\w+)\(", log.read_text(), re.MULTILINE))
    assert counts["fsync"] + counts["fdatasync"] > 0
    return [(name, nth) for name, count in counts.items() for nth in range(1, count + 1)
            if fault == "error=EIO" or name not in ("close", "pread64", "newfstatat")]


def fresh_package(folder):
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    return write_wt(folder / "data.bin", OLD)


def make_edits(tree):
    save(tree / "raw/a.dat", b"edited")
    save(tree / "raw/d.dat", b"added")
    (tree / "raw/c.dat").unlink()


def stop(tree):
    """Kills the daemon, so that the next mount has only what is on disk."""
    with contextlib.suppress(ProcessLookupError):
        tree.kill()
    run("fusermount3", "-u", "-z", "-q", tree.point, status=None)


@pytest.mark.parametrize("fault", FAULTS)
def test_each_call_of_a_commit_fails_in_turn(fault, tmp_path, mount):
    log = tmp_path / "log"
    tree = mount(fresh_package(tmp_path / "game"), "-w")
    make_edits(tree)
    with traced(tree, log):
        tree.commit()
    tree.unmount()
    failures = 0
    for name, nth in calls_in(log, fault):
        package = fresh_package(tmp_path / "game")
        tree = mount(package, "-w")
        make_edits(tree)
        with traced(tree, log, "-e", f"inject={name}:{fault}:when={nth}"):
            result = tree.commit(status=None)
        assert read_wt(package) in ([NEW] if result.returncode == 0 else [OLD, NEW]), (name, nth)
        assert result.returncode == 0 or (result.returncode == 1 and result.stderr), (name, nth)
        failures += result.returncode
        # Every other time the same daemon gets a second try.
        tree.unmount() if fault != "signal=KILL" and nth % 2 else stop(tree)

        again = mount(package, "-w")
        assert "another program" not in again.stderr, (name, nth)
        assert files_under(again / "raw") == dict(NEW), (name, nth)
        again.unmount()
        assert read_wt(package) == NEW and read_wt(package.parent / ".relicfs/data.bin/original") == OLD, (name, nth)
    assert failures > 20


@pytest.mark.parametrize("fault", ["error=ENOSPC", "signal=KILL"])
@pytest.mark.parametrize("elsewhere", [[], [("e.dat", b"elsewhere")]])
def test_a_failing_revert_leaves_what_waits_under_other_names(fault, elsewhere, tmp_path, mount):
    def edited():
        tree = mount(fresh_package(tmp_path / "game"), "-w")
        for name, content in [("a.dat", b"edited"), *elsewhere]:
            save(tree / "raw" / name, content)
        tree.commit()
        (tree / "raw/a.dat").rename(tree / "raw/b.dat")
        save(tree / "raw/b.dat", b"moved")
        save(tree / "raw/d.dat", b"added")
        (tree / "raw/c.dat").unlink()
        return tree

    log, tree = tmp_path / "log", edited()
    others = dict([OLD[1], ("d.dat", b"added"), *elsewhere])
    with traced(tree, log):
        relicfs("revert", tree / "raw/b.dat")
    tree.unmount()
    seen = []
    for name, nth in calls_in(log, fault):
        if not re.match("f.*sync|rename|unlink", name):
            continue
        tree = edited()
        with traced(tree, log, "-e", f"inject={name}:{fault}:when={nth}"):
            result = relicfs("revert", tree / "raw/b.dat", status=None)
        stop(tree)
        again = mount(tmp_path / "game/data.bin", "-w")
        files = files_under(again / "raw")
        again.unmount()
        assert {name: files.pop(name, None) for name in others} == others, (name, nth)
        kept = [file.read_bytes() for file in tmp_path.glob("game/.relicfs/*/aside-*/raw/b.dat")]
        assert files == {"b.dat": b"moved"} or kept == [b"moved"], (name, nth)
        assert result.returncode != 0 or files == {"a.dat": b"one"}, (name, nth)
        assert "is taken back" not in result.stdout or "b.dat" not in files, (name, nth)
        seen += files.items()
    assert set(seen) == {("b.dat", b"moved"), ("a.dat", b"edited"), ("a.dat", b"one")}


@pytest.mark.parametrize("fault", FAULTS)
def test_each_call_of_a_save_fails_in_turn(fault, tmp_path, mount):
    log = tmp_path / "log"
    tree = mount(fresh_package(tmp_path / "game"), "-w")
    with traced(tree, log):
        save(tree / "raw/a.dat", b"edited")
    tree.unmount()
    for name, nth in calls_in(log, fault):
        package = fresh_package(tmp_path / "game")
        tree = mount(package, "-w")
        possible = [b"edited", b"one"]
        with traced(tree, log, "-e", f"inject={name}:{fault}:when={nth}"), contextlib.suppress(OSError):
            save(tree / "raw/a.dat", b"edited")
            possible.pop()
        stop(tree)
        mount(package, "-w").unmount()
        assert read_wt(package) in [[("a.dat", content), *OLD[1:]] for content in possible], (name, nth)


def test_pack_killed_at_each_call_is_all_or_nothing(tmp_path):
    (tmp_path / "mod/raw").mkdir(parents=True)
    (tmp_path / "mod/raw/a.dat").write_bytes(b"edited")
    (tmp_path / "mod/raw/d.dat").write_bytes(b"added")
    new = [NEW[0], *OLD[1:], NEW[2]]
    log = tmp_path / "log"
    # The leak checker cannot run under strace.
    settings = {**os.environ, "ASAN_OPTIONS": os.environ["ASAN_OPTIONS"] + ":detect_leaks=0"}
    tracing = ["strace", "-f", "-o", log, "-e", "trace=pwrite64,copy_file_range,fsync,fdatasync,?rename,renameat,?link,linkat"]
    run(*tracing, RELICFS, "pack", "mod", fresh_package(tmp_path / "game"), env=settings)
    for name, nth in calls_in(log, "signal=KILL"):
        package = fresh_package(tmp_path / "game")
        run(*tracing, "-e", f"inject={name}:signal=KILL:when={nth}", RELICFS, "pack", "mod", package, env=settings, status=-9)
        assert read_wt(package) in (OLD, new), (name, nth)
        assert "another program" not in relicfs("pack", "mod", package).stderr, (name, nth)
        assert read_wt(package) == new and read_wt(package.parent / ".relicfs/data.bin/original") == OLD, (name, nth)


def test_a_read_only_mount_tells_of_pending_edits_and_writes_nothing(tmp_path, mount):
    package = fresh_package(tmp_path / "game")
    tree = mount(package, "-w")
    make_edits(tree)
    tree.kill()
    before = files_under(package.parent)
    for source in (package, package.parent):
        reader = mount(source)
        assert "edits are pending" in reader.stderr
        reader.unmount()
    assert files_under(package.parent) == before

    tree = mount(package.parent, "-w")
    assert read_wt(package) == [NEW[0], *OLD[1:]]
    assert set(rows(tree, "pending")) == {"data.bin/raw/c.dat", "data.bin/raw/d.dat"}
    tree.unmount()
    assert read_wt(package) == NEW and mount(package).stderr == ""


def journal_record(fields, payload=b""):
    body = payload + json.dumps(fields).encode()
    return struct.pack("<4sIQQ", b"RFJR", len(body) - len(payload), len(payload), xxhash.xxh3_64_intdigest(body)) + body


def write_version_1_state(package, version=1):
    """A state folder made from man/stored-formats.md alone. Every later release must open it."""
    state = package.parent / ".relicfs/data.bin"
    (state / "files").mkdir(parents=True)
    (state / "files/7").write_bytes(b"added")
    write_wt(state / "original", [OLD[0], ("big.dat", b"at first"), OLD[2]])
    os.utime(package, ns=(0, 1_500_000_000_000_000_123))
    journal = journal_record({
        "version": version, "archive": {"size": package.stat().st_size, "seconds": 1_500_000_000, "nanoseconds": 123},
        "history": [["raw/big.dat", "big.dat"]], "pending": [{"path": "raw/c.dat", "kind": "removed"}]})
    data = [["journal", len(journal) + 24, 3], ["archive", 32 + 3 * 164 + 3 + ord("t"), 1], ["journal", len(journal) + 27, 2]]
    journal += journal_record({"changes": [{"id": 0, "name": "a.dat", "flags": 0, "data": data}],
                               "history": [["raw/a.dat", "a.dat"]]}, b"edied")
    journal += journal_record({"pending": [{"path": "raw/d.dat", "kind": "file", "file": "7"}]})
    (state / "journal-3").write_bytes(journal)
    return state / "journal-3"


def test_a_version_1_journal_opens_whole(tmp_path, mount):
    package = fresh_package(tmp_path / "game")
    write_version_1_state(package)
    tree = mount(package, "-w")
    assert tree.stderr == ""
    tree.unmount()
    assert read_wt(package) == NEW
    relicfs("revert", package)
    assert dict(read_wt(package))["big.dat"] == b"at first"


@pytest.mark.parametrize("harm", ["cut", "changed"])
def test_the_edits_before_a_bad_record_apply_and_the_journal_is_kept(harm, tmp_path, mount):
    package = fresh_package(tmp_path / "game")
    journal = write_version_1_state(package)
    harmed = journal.read_bytes()[:-5] + (b"" if harm == "cut" else b"wrong")
    journal.write_bytes(harmed)
    tree = mount(package, "-w")
    [aside] = journal.parent.glob("aside-*")
    assert str(aside) in tree.stderr and harmed in files_under(aside).values()
    tree.unmount()
    assert read_wt(package) == NEW[:2]
    assert b"added" in files_under(aside).values()


def test_a_journal_of_a_later_version_is_left_alone(tmp_path):
    package = fresh_package(tmp_path / "game")
    write_version_1_state(package, version=3)
    before = files_under(package.parent)
    assert "upgrade" in relicfs("revert", package, status=1).stderr
    assert files_under(package.parent) == before


@pytest.mark.parametrize("link", [".relicfs", ".relicfs/data.bin", ".relicfs/data.bin/files"])
def test_a_link_planted_as_the_state_folder_is_refused(link, tmp_path):
    package = fresh_package(tmp_path / "game")
    (tmp_path / "precious").mkdir()
    (tmp_path / "precious/1").write_bytes(b"mine")
    (package.parent / link).parent.mkdir(parents=True, exist_ok=True)
    (package.parent / link).symlink_to(tmp_path / "precious")
    assert "; move it away" in relicfs("revert", package, status=1).stderr
    assert files_under(tmp_path / "precious") == {"1": b"mine"}


def test_an_original_that_came_without_a_journal_is_not_trusted(tmp_path, mount):
    package = fresh_package(tmp_path / "game")
    planted = package.parent / ".relicfs/data.bin/original"
    planted.parent.mkdir(parents=True)
    planted.symlink_to("nowhere")
    assert "is a link" in relicfs("revert", package, status=1).stderr
    planted.unlink()
    write_wt(planted, [("other", b"a stranger's")])
    tree = mount(package, "-w")
    assert "set aside" in tree.stderr
    save(tree / "raw/a.dat", b"edited")
    relicfs("revert", tree.point)
    assert read_wt(package) == OLD


def test_edits_outlive_the_deletion_of_the_state_folder(tmp_path, mount):
    package = fresh_package(tmp_path / "game")
    tree = mount(package, "-w")
    with open(tree / "raw/c.dat", "ab"):  # Holds off the timer.
        save(tree / "raw/a.dat", b"edited")
        shutil.rmtree(package.parent / ".relicfs")
    tree.unmount()
    assert read_wt(package)[0] == ("a.dat", b"edited")


def limit_file_size(tree, size):
    resource.prlimit(tree.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))


def test_a_journal_that_may_not_grow_refuses_nothing(tmp_path, mount):
    package = fresh_package(tmp_path / "game")
    tree = mount(package, "-w")
    save(tree / "raw/new.dat", bytes(5000))
    limit_file_size(tree, 5000)
    assert "refused" not in tree.commit(status=1).stderr
    limit_file_size(tree, resource.RLIM_INFINITY)
    tree.unmount()
    assert read_wt(package) == [*OLD, ("new.dat", bytes(5000))]


def test_edits_that_there_is_no_room_to_repack_can_be_reverted(tmp_path, mount):
    package = fresh_package(tmp_path / "game")
    tree = mount(package, "-w")
    limit_file_size(tree, package.stat().st_size // 2)
    save(tree / "raw/a.dat", b"edited")
    tree.commit(status=1)
    assert "dropped" in relicfs("revert", tree.point).stdout
    assert (tree / "raw/a.dat").read_bytes() == OLD[0][1]
    tree.unmount()
    [kept] = package.parent.glob(".relicfs/data.bin/aside-*/raw/a.dat")
    assert read_wt(package) == OLD and kept.read_bytes() == b"edited"


def test_no_save_is_accepted_while_a_version_is_half_made(tmp_path, mount):
    """The next mount finishes that version, which ends the journal."""
    game = fresh_package(tmp_path / "game").parent
    write_wt(game / "other.bin", OLD)
    tree = mount(game, "-w")
    for name in "data.bin", "other.bin":
        save(tree / name / "raw/a.dat", b"edited")
    tree.commit()
    with traced(tree, tmp_path / "log", "-e", "trace=?rename,renameat", "-e", "inject=?rename,renameat:error=EIO:when=2"):
        assert "the next command finishes" in relicfs("undo", tree.point, status=1).stderr
    with pytest.raises(OSError):
        save(tree / "other.bin/raw/c.dat", b"precious")
    assert b"precious" in files_under(game / ".relicfs/other.bin/refused").values()
    stop(tree)
    relicfs("log", game)
    assert read_wt(game / "other.bin") == OLD
