"""Mounting a game's whole folder."""

import os
import resource

import pytest
from archives import lbx_archive
from driver import files_under, relicfs, run


@pytest.fixture
def game(tmp_path):
    (tmp_path / "game/data").mkdir(parents=True)
    (tmp_path / "game/data/A.LBX").write_bytes(lbx_archive([b"first"]))
    return tmp_path / "game"


def limit_open_files():
    resource.setrlimit(resource.RLIMIT_NOFILE, (1024, 1024))


def test_5000_archives_with_1024_open_files(mount, game, tmp_path):
    for number in range(5000):
        (game / f"{number}.lbx").write_bytes(lbx_archive([b"%d" % number]))
    mounted = mount(game, preexec_fn=limit_open_files)
    assert len(os.listdir(mounted.point)) == 5001
    for number in range(5000):
        assert (mounted / f"{number}.lbx/raw/000.bin").read_bytes() == b"%d" % number
    assert mounted.index("0.lbx")["entries"][0]["size"] == 1
    assert "5001 archives" in relicfs("check", game, preexec_fn=limit_open_files).stdout


def test_siblings_are_found_in_any_letter_case(mount, fixture_set):
    source = fixture_set("small-lbx-mom")
    expected = files_under(mount(source) / "PICTURES.LBX/images")
    (source / "FONTS.LBX").rename(source / "Fonts.lbx")
    (source / "PICTURES.LBX").rename(source / "pictures.lbx")
    mounted = mount(source)
    assert mounted.stderr == "" and files_under(mounted / "pictures.lbx/images") == expected


def test_names_that_differ_only_in_case_stay_apart(mount, game):
    (game / "data/a.lbx").write_bytes(lbx_archive([b"other"]))
    mounted = mount(game)
    assert (mounted / "data/A.LBX/raw/000.bin").read_bytes() == b"first"
    assert (mounted / "data/a.lbx/raw/000.bin").read_bytes() == b"other"
    assert not (mounted / "data/A.lbx").exists()


def test_the_mount_point_and_our_own_state_are_left_out(mount, game):
    (game / "data/.relicfs").mkdir()
    (game / "into").symlink_to("data/view/data/A.LBX/index.json")
    first = mount(game, point=game / "data/view")
    expected = ["data/A.LBX/index.json", "data/A.LBX/raw/000.bin"]
    assert sorted(files_under(first.point)) == expected
    assert os.listdir(first / "data") == ["A.LBX"]
    assert os.listdir(mount(game) / "data") == ["A.LBX"]


def test_mounting_the_current_folder(mount, game):
    mounted = mount.adopt(game / "game.mnt", relicfs(".", cwd=game))
    assert os.listdir(mounted.point) == ["data"]


def test_links_to_files_are_followed_and_links_to_folders_are_not(mount, game, tmp_path):
    (game / "loop").symlink_to(".")
    (game / "outside").symlink_to(tmp_path)
    (game / "dangling").symlink_to("nowhere")
    (game / "itself").symlink_to("itself")
    (game / "B.LBX").symlink_to("data/A.LBX")
    os.mkfifo(game / "pipe")
    mounted = mount(game)
    assert sorted(os.listdir(mounted.point)) == ["B.LBX", "data"]
    assert (mounted / "B.LBX/raw/000.bin").read_bytes() == b"first"


@pytest.mark.parametrize("flags", [[], ["-w"]])
def test_other_files_pass_through_read_only(flags, mount, game):
    others = {"README": b"Have fun.\n", "INTRO.LBX": b"SMK2" + bytes(300_000), "empty.ff": b"",
              os.fsdecode(b"caf\xe9.txt"): b"an old name"}
    for name, content in others.items():
        (game / name).write_bytes(content)
    (game / "saves").mkdir()
    mounted = mount(game, *flags)
    shown = {file.name: file.read_bytes() for file in mounted.point.iterdir() if file.is_file()}
    assert shown == others
    assert os.listdir(mounted / "saves") == []
    with pytest.raises(OSError):
        (mounted / "README").write_bytes(b"changed")
    assert (game / "README").read_bytes() == others["README"]
    assert "1 archive," in relicfs("check", game).stdout


def test_one_damaged_archive_spoils_nothing_else(mount, game, tmp_path):
    (game / "CUT.LBX").write_bytes(lbx_archive([b"first"])[:-1])
    mounted = mount(game)
    run("ls", "-l", mounted.point)
    assert (mounted / "data/A.LBX/raw/000.bin").read_bytes() == b"first"
    assert "Input/output error" in run("ls", mounted / "CUT.LBX", status=2).stderr
    assert [line.split(":")[0] for line in mounted.status()["damaged"]] == ["CUT.LBX"]
    assert "CUT.LBX" in relicfs("check", game, status=1).stderr
    assert "CUT.LBX" in relicfs("extract", game, "out", status=1).stderr
    assert (tmp_path / "out/data/A.LBX/raw/000.bin").read_bytes() == b"first"


def test_check_says_when_there_is_nothing_to_check(tmp_path):
    (tmp_path / "nothing").mkdir()
    assert "no archive" in relicfs("check", "nothing", status=1).stderr
