"""Archives that are broken, changed under the mount, or far from their palettes."""

import errno
import os
import shutil

import pytest
from archives import lbx_archive, lbx_entries, lbx_offsets, wt_package
from driver import files_under, pixels, relicfs


@pytest.fixture
def pictures(fixture_set):
    return fixture_set("small-lbx-mom") / "PICTURES.LBX"


def assert_unreadable(path):
    with pytest.raises(OSError) as failure:
        path.read_bytes()
    assert failure.value.errno == errno.EIO


def is_grey(file):
    rgba = pixels(file)[1]
    return rgba[0::4] == rgba[1::4] == rgba[2::4]


@pytest.mark.parametrize("size", [10, 1 << 20], ids=["copied", "spliced"])
@pytest.mark.parametrize("change", ["overwritten", "cut"])
def test_an_archive_changed_in_place_gives_eio(change, size, mount, tmp_path):
    source = tmp_path / "a.bin"
    source.write_bytes(wt_package([(b"a.dat", b"a" * size), (b"b.dat", b"b" * size)]))
    archive = mount(source)
    assert (archive / "raw/b.dat").stat().st_size == size
    with open(source, "r+b") as file:
        file.seek(-5, os.SEEK_END)
        if change == "cut":
            file.truncate()
        else:
            file.write(b"fresh")
    assert_unreadable(archive / "raw/b.dat")
    assert "changed by another program" in " ".join(archive.status()["damaged"])


def test_a_picture_of_a_changed_archive_gives_eio(mount, pictures):
    archive = mount(pictures)
    assert "000_STILL.png" in os.listdir(archive / "images")
    pictures.write_bytes(pictures.read_bytes()[::-1])
    assert_unreadable(archive / "images/000_STILL.png")


def test_an_archive_replaced_by_rename_stays_wholly_old(mount, tmp_path):
    (tmp_path / "A.LBX").write_bytes(lbx_archive([b"old"]))
    (tmp_path / "B.LBX").write_bytes(lbx_archive([b"new"]))
    archive = mount("A.LBX")
    os.replace("B.LBX", "A.LBX")
    assert (archive / "raw/000.bin").read_bytes() == b"old"


def test_a_broken_entry_spares_its_neighbours(mount, pictures, tmp_path):
    healthy = mount(pictures)
    expected = files_under(healthy / "images")
    healthy.unmount()
    content = bytearray(pictures.read_bytes())
    end_of_first = lbx_offsets(content)[1]
    content[end_of_first - 60:end_of_first] = b"\x7f" * 60
    pictures.write_bytes(content)

    archive = mount(pictures)
    assert (archive / "raw/000_STILL.bin").read_bytes() == lbx_entries(content)[0]
    assert_unreadable(archive / "images/000_STILL.png")
    assert_unreadable(archive / "previews/000_STILL.png")
    del expected["000_STILL.png"]
    assert {path: (archive / "images" / path).read_bytes() for path in expected} == expected
    assert "PICTURES.LBX: images/000_STILL.png: " in relicfs("status", archive.point).stdout
    assert "000_STILL" in relicfs("check", pictures, status=1).stderr
    assert "000_STILL" in relicfs("extract", pictures, "out", status=1).stderr
    assert files_under(tmp_path / "out/images") == expected


@pytest.mark.parametrize("name", ["small-lbx-moo2", "small-mqdb", "small-wt", "small-ealib"])
def test_check_fails_on_every_cut_archive(name, fixture_set):
    for file in fixture_set(name).iterdir():
        os.truncate(file, file.stat().st_size // 2)
        assert file.name in relicfs("check", file, status=1).stderr


def test_a_missing_palette_is_named_and_shown_as_grey(mount, pictures):
    assert not is_grey(mount(pictures) / "images/000_STILL.png")
    (pictures.parent / "FONTS.LBX").unlink()
    archive = mount(pictures)
    assert "FONTS.LBX" in archive.stderr
    assert "FONTS.LBX" in " ".join(archive.status()["warnings"])
    assert is_grey(archive / "images/000_STILL.png")


def red_palette(game):
    return bytes([63, 0, 0] * 256) + lbx_entries((game / "FONTS.LBX").read_bytes())[2][768:]


def test_palette_takes_a_name_or_a_path(mount, pictures, tmp_path):
    (pictures.parent / "RED.LBX").write_bytes(lbx_archive([red_palette(pictures.parent)]))
    usual = mount(pictures)
    other = mount(pictures, "-o", "palette=red.lbx#0")
    assert other.index()["pictures"][0]["palette"].upper() == "RED.LBX#0"
    still = "images/000_STILL.png"
    assert set(pixels(other / still)[1][1::4]) == {0} != set(pixels(usual / still)[1][1::4])
    shutil.move(pictures.parent / "RED.LBX", tmp_path / "colours")
    by_path = mount(pictures, "-o", "palette=./colours#0")
    assert by_path.stderr == "" and pixels(by_path / still) == pixels(other / still)


@pytest.mark.parametrize("palette", ["ABSENT.LBX#2", "FONTS.LBX#999"])
def test_a_palette_that_cannot_be_had_stops_the_mount(palette, pictures):
    message = relicfs("-o", f"palette={palette}", pictures, status=1).stderr
    assert palette.split("#")[0] in message
    assert not os.path.exists("PICTURES.LBX.mnt")


def test_game_chooses_the_palette_table(mount, pictures):
    palettes = {game: mount(pictures, "-o", f"game={game}").index()["pictures"][0]["palette"]
                for game in ("mom", "moo2")}
    assert palettes == {"mom": "FONTS.LBX#2", "moo2": "FONTS.LBX#1"}
