"""The table of Battle.wdt through a mount."""

from editing import save

SOUND_BYTES = 33


def test_a_cell_is_edited_and_nothing_else_changes(mount, fixture_set):
    archive = fixture_set("small-mqdb") / "Battle.wdt"
    before = archive.read_bytes()
    tree = mount(archive, "-w")
    table = tree / "text/SNDINFO.DAT.csv"
    text = table.read_bytes()
    assert b"\nG012UU001A,SWING,3,9," in text
    save(table, text.replace(b"SWING", b"SLASH"))
    assert table.read_bytes() == text.replace(b"SWING", b"SLASH")
    tree.unmount()
    field = before.index(b"SWING")
    assert archive.read_bytes() == before[:field] + b"SLASH".ljust(SOUND_BYTES, b"\0") + before[field + SOUND_BYTES:]
