"""What `cmake --install` delivers: man pages, the desktop's files, and use from mount(8)."""

import os
import shutil
import time
from pathlib import Path

import pytest
from driver import BUILD, FIXTURES, PROJECT, pixels, relicfs, require_fuse, run, unavailable

TYPES = {
    "application/x-simtex-lbx": ("TITLE.LBX", ["TITLE.LBX", "title.lbx"]),
    "application/x-disciples-mqdb": ("Spells.ff", ["A.ff", "A.wdb", "A.wdt", "A.DBI"]),
    "application/x-windthunder-package": ("WTImage.bin", ["WTImage.bin"]),
    "application/x-ealib": ("EMPTY.LIB", ["A.LIB"]),
}


@pytest.fixture
def prefix(tmp_path, monkeypatch):
    """A private installation, home and desktop, with the demo game in game/."""
    prefix = tmp_path / "prefix"
    run("cmake", "--install", BUILD, "--prefix", prefix)
    run("update-mime-database", prefix / "share/mime")
    run("update-desktop-database", prefix / "share/applications")
    run(FIXTURES, "demo*", "game")
    monkeypatch.setenv("PATH", f"{prefix}/bin:{os.environ['PATH']}")
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("XDG_DATA_HOME", str(prefix / "share"))
    for name in ("XDG_CONFIG_HOME", "DBUS_SESSION_BUS_ADDRESS", "DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(name, raising=False)
    yield prefix
    for point in tmp_path.glob("home/relicfs-mounts/*/*.mnt"):
        relicfs("unmount", point)


@pytest.fixture
def desktop(prefix):
    """Stand-ins for the file manager and for notifications, which note their last argument."""
    require_fuse()
    for name in ("xdg-open", "notify-send"):
        program = prefix / "bin" / name
        program.write_text(f'#!/bin/bash\necho "${{@: -1}}" >>"{Path.cwd()}/{name}.log"\n')
        program.chmod(0o755)
        Path(f"{name}.log").touch()


def logged(name):
    return Path(f"{name}.log").read_text().splitlines()


def test_every_page_of_the_manual_is_installed_and_renders(prefix):
    for source in (PROJECT / "man").glob("*.md"):
        is_main = source.name == "relicfs.1.md"
        page = prefix / "share/man" / ("man1/relicfs.1" if is_main else
                                       f"man7/relicfs-{source.stem}.7")
        text = run("groff", "-k", "-t", "-man", "-Tascii", "-P-cbou", page).stdout
        assert f"NAME {page.stem} - " in " ".join(text.split())
        assert ".md)" not in text and ".md>" not in text


def test_archives_are_known_by_content(prefix):
    def type_of(path):
        answer = run("gio", "info", "-a", "standard::content-type", path).stdout
        return answer.split("standard::content-type: ")[1].strip()

    run("desktop-file-validate", prefix / "share/applications/relicfs.desktop")
    Path("game/EMPTY.LIB").write_bytes(b"EALIB" + bytes(20))
    for mime_type, (source, names) in TYPES.items():
        assert "relicfs.desktop" in run("gio", "mime", mime_type).stdout
        for name in [*names, "nameless"]:
            assert type_of(shutil.copyfile(f"game/{source}", name)) == mime_type, name
    Path("INTRO.LBX").write_bytes(b"SMK2" + bytes(100))
    assert type_of("INTRO.LBX") not in TYPES


def test_a_file_manager_opens_an_archive(desktop):
    archive = shutil.copyfile("game/Spells.ff", "it's 100% mine.ff")
    run("sh", "-c", 'gio open "$0" >/dev/null 2>&1', archive)
    deadline = time.monotonic() + 60
    while not logged("xdg-open") and time.monotonic() < deadline:
        time.sleep(0.02)
    [point] = logged("xdg-open")
    assert pixels(f"{point}/images/CRYSTAL.png")[0] == (96, 96)
    assert "read-only" in relicfs("status", point).stdout


def test_the_opener_reuses_a_mount_but_not_for_a_namesake(desktop):
    namesake = shutil.copyfile("game/WTImage.bin", "Spells.ff")
    for archive in ("game/Spells.ff", namesake, "game/Spells.ff"):
        run("relicfs-open", archive)
    first, other, again = logged("xdg-open")
    assert first == again
    assert Path(first, "raw/AURA.PNG").exists() and Path(other, "raw/night.amp").exists()


def test_the_opener_says_why_it_cannot(desktop):
    Path("INTRO.LBX").write_bytes(b"SMK2" + bytes(100))
    run("relicfs-open", "INTRO.LBX", status=1)
    assert "Smacker" in logged("notify-send")[0]
    assert not logged("xdg-open") and not Path("home/relicfs-mounts").exists()


@pytest.mark.parametrize("options, writable", [
    ("ro,noauto,nofail,x-gvfs-show,cache=8M", False), ("ro,user", False), ("defaults", True)])
def test_an_fstab_line(prefix, options, writable):
    """mount(8) gives its helpers the system's PATH, so the line names the program in full."""
    require_fuse()
    if os.geteuid() != 0:
        unavailable("only root may give mount(8) another fstab")
    point = Path("point").resolve()
    point.mkdir()
    Path("fstab").write_text(f"{prefix}/bin/relicfs#{Path.cwd()}/game {point} fuse {options} 0 0\n")
    run("mount", "--fstab", "fstab", point)
    try:
        assert pixels(point / "TITLE.LBX/images/000_TITLE.png")[0] == (320, 200)
        assert ("(writable)" in relicfs("status", point).stdout) == writable
    finally:
        relicfs("unmount", point)
