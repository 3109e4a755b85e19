"""`extract` into folders that already hold something."""

import os
import random
import signal
from pathlib import Path

import hostile
import pytest
from archives import wt_package
from driver import RELICFS, files_under, relicfs, run

MEMBERS = {"a.dat": b"first", "b.dat": b"second", "c.dat": b"third"}


def write_package(members):
    Path("a.bin").write_bytes(wt_package([(name.encode(), data) for name, data in members.items()]))


@pytest.fixture
def out(tmp_path):
    write_package(MEMBERS)
    (tmp_path / "out").mkdir()
    return tmp_path / "out"


def test_only_chooses_views(fixture_set):
    source = fixture_set("small-lbx-mom") / "PICTURES.LBX"
    relicfs("extract", "--only", "previews,index", source, "a/b")
    assert {name for name in os.listdir("a/b") if name[0] != "."} == {"index.json", "previews"}


@pytest.mark.parametrize("seed", range(12))
def test_every_frame_and_preview_is_made_once(seed):
    """However the threads share out animations of lengths around the sizes of their tasks."""
    chance = random.Random(seed)
    counts = [chance.choice([2, 8, 9, 10, 64, 65, 66, 130]) for _ in range(chance.choice([1, 2, 3, 30]))]
    Path("a.bin").write_bytes(wt_package([(b"%d.ani" % number, hostile.ani([hostile.pcx(8, 1)] * count))
                                          for number, count in enumerate(counts)]))
    frames = {f"images/{number}.ani/{frame:03}.png" for number, count in enumerate(counts) for frame in range(count)}
    previews = {f"previews/{number}.ani.png" for number in range(len(counts))}
    for views, expected in ("images", frames), ("previews", previews), ("images,previews", frames | previews):
        relicfs("extract", "--only", views, "a.bin", views)
        assert files_under(Path(views)).keys() - {".relicfs-manifest"} == expected
    assert f" {len(frames) + len(previews) + len(counts) + 1} files good" in relicfs("check", "a.bin").stdout


def test_a_second_run_touches_nothing(out):
    relicfs("extract", "a.bin", out)
    before = (out / "raw/a.dat").stat()
    relicfs("extract", "a.bin", out)
    assert (out / "raw/a.dat").stat().st_ctime_ns == before.st_ctime_ns


@pytest.mark.parametrize("changed", [b"mine", b"fir", b""])
def test_a_changed_file_is_kept_and_the_others_are_refreshed(changed, out):
    relicfs("extract", "a.bin", out)
    (out / "raw/a.dat").write_bytes(changed)
    (out / "raw/c.dat").unlink()
    write_package(MEMBERS | {"b.dat": b"newer"})
    for _ in range(2):
        assert "raw/a.dat: left as it is" in relicfs("extract", "a.bin", out, status=1).stderr
        assert files_under(out / "raw") == {"a.dat": changed, "b.dat": b"newer", "c.dat": b"third"}


def test_a_file_that_was_there_before_is_kept(out):
    (out / "index.json").write_text("mine")
    assert "index.json" in relicfs("extract", "a.bin", out, status=1).stderr
    assert (out / "index.json").read_text() == "mine" and files_under(out / "raw") == MEMBERS


@pytest.mark.parametrize("target", ["folder", "folder/file", "folder/absent"])
def test_no_planted_link_is_followed(target, out, tmp_path):
    (tmp_path / "folder").mkdir()
    (tmp_path / "folder/file").write_bytes(b"precious")
    relicfs("extract", "a.bin", out)
    for number, planted in enumerate(["raw/b.dat", *os.listdir(out)]):
        link = tmp_path / f"out{number}" / planted
        link.parent.mkdir(parents=True)
        link.symlink_to(tmp_path / target)
        result = relicfs("extract", "a.bin", f"out{number}", status=None)
        assert files_under(tmp_path / "folder") == {"file": b"precious"}
        assert (result.returncode, link.is_symlink()) in ((1, True), (0, False)), planted


def test_a_hard_link_elsewhere_keeps_its_bytes(out):
    relicfs("extract", "a.bin", out)
    os.link(out / "raw/a.dat", "backup")
    write_package(MEMBERS | {"a.dat": b"newer"})
    relicfs("extract", "a.bin", out)
    assert (Path("backup").read_bytes(), (out / "raw/a.dat").read_bytes()) == (b"first", b"newer")


def test_extracting_into_the_game_does_not_extract_its_own_output(out):
    Path("a.bin").rename(out / "a.bin")
    assert "the game itself" in relicfs("extract", out, out, status=1).stderr
    for _ in range(2):
        relicfs("extract", out, out / "files")
    assert [name for name in os.listdir(out / "files") if name[0] != "."] == ["a.bin"]


def kill_extract_while_writing(file):
    calls = "write,pwrite64,copy_file_range,sendfile"
    run("strace", "-f", "-o", "trace", "-P", file, "-e", f"inject={calls}:signal=KILL", RELICFS,
        "extract", "a.bin", "out", status=-signal.SIGKILL)


def test_it_resumes_after_being_killed(out):
    kill_extract_while_writing(out / "raw/b.dat")
    assert files_under(out / "raw")["b.dat"] != MEMBERS["b.dat"]
    (out / "raw/a.dat").write_bytes(b"mine")
    assert "raw/a.dat" in relicfs("extract", "a.bin", out, status=1).stderr
    assert files_under(out / "raw") == MEMBERS | {"a.dat": b"mine"}


def test_a_failed_write_is_reported_and_made_good_later(out):
    members = MEMBERS | {"b.dat": b"#" * 300_000}
    write_package(members)
    result = run("prlimit", "--fsize=100000", RELICFS, "extract", "a.bin", out, status=1)
    assert "raw/b.dat" in result.stderr and "File too large" in result.stderr
    relicfs("extract", "a.bin", out)
    assert files_under(out / "raw") == members
