"""Names from archives stay names: they reach no other folder and drive no terminal."""

import os
import re
from pathlib import Path

import pytest
from archives import lbx_archive, wt_package
from driver import files_under, relicfs, run

TITLE_ESCAPE = b"\x1b]0;hi\x07\x1b[2J"
NAMES = [b"", b".", b"..", b"../../up", b"/root", b"a/b", b"a\\b", b".hidden", b"-rf", TITLE_ESCAPE,
         b"two\nlines\r", b"\x9b31m", b"\xff\xfe", "\u202egnp.exe".encode(), b"%2F", b"/", b'"q"',
         b"twin.dat", b"twin.dat", b"TWIN.DAT", b"twin~18.dat", b"\x01" * 24, b"index.json"]
CONTROLS = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ufffd\ud800-\udfff]")


def assert_harmless(text):
    assert not CONTROLS.search(text), ascii(text)


def contents():
    return [b"#%d" % number for number in range(len(NAMES))]


def mqdb_with_long_names(fixture_set):
    """Escaped, each of these names is far longer than a file's may be, and they end alike."""
    content = (fixture_set("small-mqdb") / "Indexed.ff").read_bytes()
    return re.sub(rb"[A-Z]+\.PNG\0{200}",
                  lambda name: (b"\x1b/" * 200)[:len(name[0]) - 1] + b"\0", content)


@pytest.fixture(params=["wt", "lbx", "mqdb"])
def hostile(request, fixture_set, tmp_path):
    source = tmp_path / "hostile"
    if request.param == "wt":
        source.write_bytes(wt_package(list(zip(NAMES, contents()))))
    elif request.param == "lbx":
        source.write_bytes(lbx_archive(contents(), [(name, name) for name in NAMES]))
    else:
        source.write_bytes(mqdb_with_long_names(fixture_set))
        assert b"\x1b/" * 100 in source.read_bytes()
    return source


def test_every_entry_appears_under_a_harmless_name(hostile, mount):
    archive = mount(hostile)
    names = os.listdir(archive / "raw")
    entries = archive.index()["entries"]
    assert len({name.lower() for name in names}) == len(entries) > 2
    for name in names:
        assert_harmless(name)
        assert "\n" not in name and not name.startswith(".") and len(name.encode()) <= 255
    for entry in entries:
        assert_harmless(entry["name"] + entry.get("source_path", "") + entry.get("description", ""))
        stored = hostile.read_bytes()[entry["offset"]:][:entry["size"]]
        assert (archive / entry["files"][0]).read_bytes() == stored
    assert_harmless((archive / "index.json").read_text("utf-8"))


def test_extract_keeps_them_inside_its_folder(hostile, mount, tmp_path):
    result = relicfs("extract", "--only", "raw", hostile, "deep/down/out")
    assert_harmless(result.stdout + result.stderr)
    assert [path for path in files_under(tmp_path / "deep")
            if not path.startswith(("down/out/raw/", "down/out/.relicfs"))] == []
    assert files_under(tmp_path / "deep/down/out/raw") == files_under(mount(hostile) / "raw")


def test_check_explains_them_harmlessly(hostile):
    result = relicfs("check", "-v", hostile)
    assert re.search(r"(\\x|%)1B", result.stdout)
    assert_harmless(result.stdout + result.stderr)


def test_the_first_holder_keeps_a_name(mount):
    Path("a.bin").write_bytes(wt_package([(b"a.dat", b"#0"), (b"A.DAT", b"#1"), (b"a.dat", b"#2")]))
    shown = files_under(mount("a.bin") / "raw")
    assert shown == {"a.dat": b"#0", "A~1.DAT": b"#1", "a~2.dat": b"#2"}


def test_complaints_about_them_are_harmless(mount, tmp_path):
    (tmp_path / "game").mkdir()
    title = os.fsdecode(TITLE_ESCAPE + b"\xff")
    (tmp_path / "game" / title).write_bytes(wt_package([(TITLE_ESCAPE, b"AMP_FILE" + bytes(40))]))
    (tmp_path / "game" / f"cut{title}").write_bytes(wt_package([(TITLE_ESCAPE, b"data")])[:-1])
    game = mount("game")
    run("ls", "-lR", game.point, status=1)
    assert len(game.status()["damaged"]) >= 2
    assert_harmless(game.stderr + "".join(game.status()["damaged"]) + game.index(title)["archive"])
    for words, status in ((["status", game.point], 0), (["check", "-v", "game"], 1),
                          (["extract", "game", "out"], 1), ([f"game/cut{title}"], 1)):
        result = relicfs(*words, status=status)
        assert "hi" in result.stdout + result.stderr
        assert_harmless(result.stdout + result.stderr)
