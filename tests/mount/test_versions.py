"""Versions, log and undo; changes by other programs; merges and conflicts."""

import os
import random
import shutil
from pathlib import Path

import pytest
from driver import files_under, pixels, relicfs, run
from editing import as_png, read_wt, repainted, rows, save, wait_until, write_wt
from texts import stored_strings, write_strings
from versions import (DUPLICATES, ENTRIES, FOREIGN, ICON, STILL, TABLE, TEXT, UNIT_COLUMNS, UNITS, WALK, archives,
                      as_csv, extracted, flat, lines_with, log, makers, new_mod, read_dbf, set_cell, set_string,
                      state_of, strings, write_dbf, write_wt_game)

UPDATE = [("a.dat", b"updated"), *ENTRIES[1:], ("d.dat", b"new in the update")]


@pytest.fixture
def package(tmp_path):
    (tmp_path / "game").mkdir()
    return write_wt(tmp_path / "game/data.bin", ENTRIES)


@pytest.fixture
def packages(tmp_path):
    """A game of a.bin, b.bin and sub/c.bin."""
    return write_wt_game(tmp_path / "game")


@pytest.fixture
def game(package, fixture_set):
    """A game with strings, a table, pictures and a package."""
    shutil.copy(fixture_set("demo") / "MESSAGE.LBX", package.parent)
    shutil.copy(fixture_set("small-mqdb") / "Indexed.ff", package.parent)
    shutil.copytree(fixture_set("small-lbx-mom"), package.parent, dirs_exist_ok=True)
    write_dbf(package.with_name("Units.dbf"), UNIT_COLUMNS, UNITS)
    return package.parent


def pack(files, target):
    return relicfs("pack", new_mod(files), target)


def edit(package, *contents):
    """Makes a version for each content of a.dat, and returns the archive's bytes before and after each."""
    versions = [package.read_bytes()]
    for content in contents:
        pack({"raw/a.dat": content}, package)
        versions.append(package.read_bytes())
    return versions


# log and undo


def test_an_unedited_archive_has_only_its_original_and_nothing_to_undo(package):
    assert makers(package) == ["original"]
    assert relicfs("undo", package, status=1).stderr
    assert read_wt(package) == ENTRIES and os.listdir(package.parent) == ["data.bin"]


def test_log_says_who_changed_what(package, mount):
    pack({"raw/a.dat": b"packed", "raw/d.dat": b"added"}, package)
    tree = mount(package, "-w")
    (tree / "raw/b.dat").unlink()
    tree.unmount()
    relicfs("undo", package)
    relicfs("revert", package)
    versions = log(package)
    assert [(row["version"], row["by"]) for row in versions] == [
        (4, "revert"), (3, "undo"), (2, "mount"), (1, "pack"), (0, "original")]
    assert [sorted(row["paths"]) for row in versions[:4]] == [
        ["raw/a.dat", "raw/d.dat"], ["raw/b.dat"], ["raw/b.dat"], ["raw/a.dat", "raw/d.dat"]]
    assert all(row.keys() == {"version", "time", "by", "paths"} and row["time"] for row in versions)
    printed = relicfs("log", package).stdout
    assert printed.index("revert") < printed.index("mount") < printed.index("original") and "raw/b.dat" in printed


def test_log_names_the_views_that_were_edited(game):
    pack({TEXT: b"0\tHello\n", ICON: as_png(flat(10))}, game)
    assert {TEXT, ICON} <= set(log(game)[0]["paths"])
    assert "images/ICON.png" in log(game / "Indexed.ff")[0]["paths"]


def test_what_changes_nothing_is_no_version(package, mount):
    edit(package, b"edited", b"edited")
    tree = mount(package, "-w")
    save(tree / "raw/b.dat", b"two")
    tree.commit()
    tree.unmount()
    relicfs("pack", extracted(package), package)
    assert makers(package) == ["original", "pack"]


def test_undo_steps_back_and_can_redo(package):
    versions = edit(package, b"first", b"second", b"third")
    for expected in versions[2::-1]:
        relicfs("undo", package)
        assert package.read_bytes() == expected
    assert relicfs("undo", package, status=1).stderr
    assert makers(package) == ["original", *["pack"] * 3, *["undo"] * 3]
    relicfs("undo", "--to", 3, package)
    assert package.read_bytes() == versions[3]
    relicfs("undo", package)
    assert package.read_bytes() == versions[0]


def test_undo_passes_over_what_was_taken_back_already(package):
    original, first, _ = edit(package, b"first", b"second")
    relicfs("undo", package)
    edit(package, b"another way")
    for expected in first, original:
        relicfs("undo", package)
        assert package.read_bytes() == expected


@pytest.mark.parametrize("number, statuses", [("2", [1]), ("latest", [2]), ("-1", [1, 2])])
def test_undo_to_a_version_that_is_not_there(number, statuses, package):
    _, edited = edit(package, b"edited")
    result = relicfs("undo", "--to", number, package, status=None)
    assert result.returncode in statuses and result.stderr
    assert package.read_bytes() == edited and makers(package) == ["original", "pack"]


def test_undo_to_a_version_that_is_not_there_commits_nothing(mount, package):
    _, edited = edit(package, b"edited")
    mounted = mount(package, "-w")
    (mounted / "raw/b.dat").unlink()
    assert "no such version" in relicfs("undo", "--to", 2, mounted.point, status=1).stderr
    assert package.read_bytes() == edited and makers(package) == ["original", "pack"]
    assert not (mounted / "raw/b.dat").exists()


@pytest.mark.parametrize("has_other_edits", [False, True])
@pytest.mark.parametrize("name", ["a.dat", "A.DAT"])
def test_a_rename_is_not_reverted_onto_a_name_that_waits_for_the_commit(name, has_other_edits, mount, package):
    tree = mount(package, "-w")
    (tree / "raw/a.dat").rename(tree / "raw/z.dat")
    if has_other_edits:
        save(tree / "raw/b.dat", b"edited")
    tree.commit()
    save(tree / "raw" / name, b"new")
    assert f"another file is now named {name}" in relicfs("revert", tree / "raw/z.dat", status=1).stderr
    tree.commit()
    assert dict(read_wt(package)).items() >= {("z.dat", b"one"), (name, b"new")}


def test_a_rename_is_not_reverted_onto_a_file_that_is_being_written(mount, package):
    tree = mount(package, "-w")
    (tree / "raw/a.dat").rename(tree / "raw/z.dat")
    tree.commit()
    with open(tree / "raw/a.dat", "wb") as file:
        assert "another file is now named a.dat" in relicfs("revert", tree / "raw/z.dat", status=1).stderr
        file.write(b"new")
    tree.commit()
    assert dict(read_wt(package)).items() >= {("z.dat", b"one"), ("a.dat", b"new")}


@pytest.mark.parametrize("edited", ["a.dat", "b.dat"])
def test_a_file_is_reverted_by_a_name_that_waits_for_the_commit(edited, mount, package):
    tree = mount(package, "-w")
    save(tree / "raw" / edited, b"edited")
    tree.commit()
    (tree / "raw/a.dat").rename(tree / "raw/z.dat")
    assert "removed" not in relicfs("revert", tree / "raw/z.dat").stdout
    tree.commit()
    entries = dict(read_wt(package))
    assert entries["a.dat"] == b"one" and "z.dat" not in entries
    assert (entries["b.dat"] == b"edited") == (edited == "b.dat")


def test_a_revert_names_what_became_of_the_file(package):
    pack({"raw/b.dat": b"edited", "raw/c.dat": b"edited", "raw/new.dat": b"new"}, package)
    assert "raw/new.dat is removed" in relicfs("revert", package / "raw/new.dat").stdout
    assert "raw/b.dat is as in the original" in relicfs("revert", package / "raw/b.dat").stdout


def test_versions_are_numbered_within_the_path(packages):
    states = [archives(packages)]
    for name in "a.bin", "sub/c.bin", "b.bin", "sub/c.bin":
        pack({"raw/a.dat": b"edit %d" % len(states)}, packages / name)
        states.append(archives(packages))
    assert [row["paths"] for row in log(packages)[:4]] == [
        [f"{name}/raw/a.dat"] for name in ("sub/c.bin", "b.bin", "sub/c.bin", "a.bin")]
    assert [(row["version"], row["paths"]) for row in log(packages / "sub")[:2]] == [
        (2, ["c.bin/raw/a.dat"]), (1, ["c.bin/raw/a.dat"])]
    assert makers(packages / "b.bin") == ["original", "pack"]
    for expected in states[3::-1]:
        relicfs("undo", packages)
        assert archives(packages) == expected
    relicfs("undo", "--to", 3, packages)
    assert archives(packages) == states[3]
    relicfs("undo", "--to", 2, packages / "sub/c.bin")
    assert archives(packages) == states[4]


@pytest.mark.parametrize("by", ["pack", "mount"])
def test_one_change_to_several_archives_is_one_version(by, packages, mount):
    original = archives(packages)
    files = {f"{name}/raw/new.dat": name.encode() for name in original}
    if by == "pack":
        pack(files, packages)
    else:
        tree = mount(packages, "-w")
        for path, content in files.items():
            save(tree / path, content)
        tree.unmount()
    edited = archives(packages)
    assert sorted(log(packages)[0]["paths"]) == sorted(files)
    relicfs("undo", packages)
    assert archives(packages) == original
    relicfs("undo", "--to", 1, packages)
    assert archives(packages) == edited
    relicfs("revert", packages)
    assert makers(packages) == ["original", by, "undo", "undo", "revert"]


def test_undo_of_one_archive_leaves_the_others(packages):
    original = archives(packages)
    pack({f"{name}/raw/a.dat": b"edited" for name in original}, packages)
    edited = archives(packages)
    relicfs("undo", packages / "b.bin")
    assert archives(packages) == {**edited, "b.bin": original["b.bin"]}
    relicfs("undo", packages)
    assert archives(packages) == original


def test_log_and_undo_through_a_mount(packages, mount):
    original = archives(packages)
    pack({"a.bin/raw/a.dat": b"packed"}, packages)
    tree = mount(packages, "-w")
    save(tree / "sub/c.bin/raw/b.dat", b"saved")
    (tree / "sub/c.bin/raw/c.dat").unlink()
    tree.commit()
    edited = archives(packages)
    assert makers(tree.point) == ["original", "pack", "mount"]
    assert sorted(log(tree / "sub/c.bin")[0]["paths"]) == ["raw/b.dat", "raw/c.dat"]
    assert files_under(tree / "sub/c.bin/raw") == {"a.dat": b"one", "b.dat": b"saved"}
    relicfs("undo", tree.point)
    assert files_under(tree / "sub/c.bin/raw") == dict(ENTRIES)
    relicfs("undo", tree / "a.bin")
    assert (tree / "a.bin/raw/a.dat").read_bytes() == b"one" and archives(packages) == original
    relicfs("undo", "--to", 2, tree.point)
    assert (tree / "sub/c.bin/raw/b.dat").read_bytes() == b"saved"
    versions = log(tree.point)
    tree.unmount()
    assert archives(packages) == edited and log(packages) == versions


def test_undo_takes_back_a_save_that_was_not_yet_repacked(package, mount):
    _, packed = edit(package, b"packed")
    tree = mount(package, "-w")
    save(tree / "raw/b.dat", b"saved")
    relicfs("undo", tree.point)
    assert package.read_bytes() == packed and (tree / "raw/b.dat").read_bytes() == b"two"
    relicfs("undo", "--to", 2, tree.point)
    assert (tree / "raw/b.dat").read_bytes() == b"saved"


def test_a_repack_after_a_pause_is_a_version(package, mount):
    tree = mount(package, "-w")
    save(tree / "raw/a.dat", b"saved")
    wait_until(lambda: read_wt(package) != ENTRIES)
    tree.unmount()
    assert makers(package) == ["original", "mount"]


def test_a_read_only_mount_has_a_log(package, mount):
    edit(package, b"edited")
    assert log(mount(package).point) == log(package)


def test_undo_is_refused_beside_a_writable_mount(package, mount):
    _, edited = edit(package, b"edited")
    mount(package, "-w")
    assert "another relicfs" in relicfs("undo", package, status=1).stderr
    assert package.read_bytes() == edited


def test_a_copy_of_a_game_has_its_versions(packages):
    original = archives(packages)
    pack({f"{name}/raw/a.dat": b"edited" for name in original}, packages)
    edited = archives(packages)
    run("cp", "-r", packages, "copy")
    assert makers("copy") == ["original", "pack"]
    relicfs("undo", "copy")
    assert archives("copy") == original and archives(packages) == edited


@pytest.mark.parametrize("ending", ["commit", "unmount"])
def test_a_commit_says_what_it_removed(ending, game, mount):
    tree = mount(game, "-w")
    for path in "data.bin/raw/b.dat", ICON:
        (tree / path).unlink()
    assert {"removed data.bin/raw/b.dat", f"removed {ICON}"} <= set(relicfs(ending, tree.point).stdout.splitlines())


def test_a_scratch_file_that_a_version_holds_is_not_kept_again(package, mount):
    tree = mount(package, "-w")
    run("sed", "-i.bak", "s/two/edited/", tree / "raw/b.dat")
    result = tree.unmount()
    assert dict(read_wt(package)) == {**dict(ENTRIES), "b.dat": b"edited"}
    assert "b.dat.bak" not in result.stdout + result.stderr


def repaint(path, seed):
    return lambda tree: save(tree / path, as_png(repainted(tree / path, seed)))


def put(path, content):
    return lambda tree: save(tree / path, content)


def remove(path):
    return lambda tree: (tree / path).unlink()


def rename(path, name):
    return lambda tree: (tree / path).rename((tree / path).with_name(name))


def change_last_byte(path):
    return lambda tree: save(tree / path, (tree / path).read_bytes()[:-1] + b"\x77")


def first_string(text):
    def change(tree):
        [file] = (tree / "text").iterdir()
        save(file, file.read_text().split("\t")[0].encode() + b"\t" + text + b"\n")

    return change


def repaint_first(seed):
    return lambda tree: repaint(min((tree / "images").rglob("*.png")).relative_to(tree), seed)(tree)


def remove_first(view):
    return lambda tree: min((tree / view).iterdir()).unlink()


EDITS = {
    "small-lbx-mom/PICTURES.LBX": [repaint("images/000_STILL.png", 1), repaint("images/002_DELTAS/002.png", 2)],
    "small-text/DESC.LBX": [first_string(b"Calls a gale."), first_string(b"Calls a breeze.")],
    "small-text/1000000.sc0": [first_string(b"A much longer line than before"), first_string(b"Short")],
    "small-text/Tunits.dbf": [put("text/Tunits.dbf.csv", b"ID,TEXT,COST,RATE,FLIES,SEEN\nu1,Inn,1,,,\nu%d,,2,,,\n" % n)
                              for n in (2, 9)],
    "small-mqdb/Indexed.ff": [put("images/WALK/001.png", as_png(flat(10))), remove("images/DARK.png"),
                              rename("images/AURA", "HALO"), put("images/NEW.png", as_png(flat(20)))],
    "small-mqdb/Sounds.wdb": [change_last_byte("audio/STEP.wav"), remove("audio/CLANG.wav")],
    "small-mqdb/Faces.dbi": [repaint_first(1), repaint_first(2)],
    "small-ealib/DATA.LIB": [put("raw/PACKED.MSG", b"again and " * 50), remove("raw/PLAIN.TXT"),
                             put("raw/NEW.TXT", b"added")],
    "small-wt/WTImage.bin": [repaint("images/soft.amp.png", 1), rename("raw/soft.amp", "other.amp")],
    "small-wt/WTUntidy.bin": [put("raw/new.dat", b"added"), remove_first("raw")],
    "small-wt/Title.pcx": [repaint_first(1), repaint_first(2)],
    "small-wt/Cursor.000": [repaint_first(1), repaint_first(2)],
}


@pytest.mark.parametrize("name", EDITS)
def test_every_version_comes_back_byte_for_byte(name, fixture_set, mount):
    archive = fixture_set(Path(name).parent.name) / Path(name).name
    versions = [archive.read_bytes()]
    tree = mount(archive, "-w")
    for change in EDITS[name]:
        change(tree.point)
        tree.commit()
        assert archive.read_bytes() not in versions
        versions.append(archive.read_bytes())
    tree.unmount()
    for expected in versions[-2::-1]:
        relicfs("undo", archive)
        assert archive.read_bytes() == expected
    for number in range(len(versions) - 1, 0, -1):
        relicfs("undo", "--to", number, archive)
        assert archive.read_bytes() == versions[number]


def test_a_version_of_one_string_keeps_little_of_its_table(tmp_path, mount):
    texts = [f"String number {number}" for number in range(3000)]
    archive = write_strings(tmp_path / "BIG.LBX", texts)
    tree, versions = mount(archive, "-w"), [archive.read_bytes()]
    for number, text in (0, "A longer first string"), (2999, "Last"), (1500, "Middle"), (1500, "Middle again"):
        texts[number] = text
        set_string(next((tree / "text").glob("*.txt")), number, text)
        tree.commit()
        assert stored_strings(archive) == [text.encode() for text in texts]
        versions.append(archive.read_bytes())
    tree.unmount()
    assert (state_of(archive) / "history").stat().st_size < len(versions[0]) / 20
    for number, content in enumerate(versions):
        relicfs("undo", "--to", number, archive)
        assert archive.read_bytes() == content


def test_a_version_costs_about_the_bytes_that_changed(tmp_path, mount):
    size, chance = 50_000, random.Random(1)
    entries = [(f"{number}.dat", chance.randbytes(size)) for number in range(600)]
    package = write_wt(tmp_path / "data.bin", entries)
    tree = mount(package, "-w")
    for turn in range(30):
        # Another length moves all that follows.
        save(tree / f"raw/{turn * 19}.dat", chance.randbytes(size + turn + 1))
        tree.commit()
        if turn == 14:
            halfway = package.read_bytes()
    tree.unmount()

    def cost():
        return sum(path.stat().st_size for path in (tmp_path / ".relicfs").rglob("*") if path.is_file())

    # One original; and for each version the entry, perhaps its old bytes too, and some notes.
    allowed = len(halfway) + 30 * (2 * size + 10_000)
    assert cost() < allowed
    relicfs("undo", "--to", 15, package)
    assert package.read_bytes() == halfway
    assert cost() < allowed + 15 * (2 * size + 10_000)


# Other programs


@pytest.mark.parametrize("number", [0, 1])
def test_the_bytes_of_a_known_version_are_that_version(number, package):
    versions = edit(package, b"first", b"second")
    package.write_bytes(versions[number])
    pack({"raw/b.dat": b"later"}, package)
    assert read_wt(package)[:2] == [("a.dat", [b"one", b"first"][number]), ("b.dat", b"later")]
    relicfs("undo", package)
    assert package.read_bytes() == versions[number]
    relicfs("undo", "--to", 2, package)
    assert package.read_bytes() == versions[2]
    relicfs("revert", package)
    assert package.read_bytes() == versions[0]


@pytest.mark.parametrize("way", ["in place", "by rename", "keeping size and time"])
def test_an_update_is_a_version_and_the_original_from_then_on(way, package):
    versions = edit(package, b"first", b"second")
    if way == "keeping size and time":
        before = package.stat()
        package.write_bytes(versions[2].replace(b"three", b"PATCH"))
        os.utime(package, ns=(before.st_atime_ns, before.st_mtime_ns))
    else:
        os.rename(write_wt(package if way == "in place" else package.with_suffix(".new"), UPDATE), package)
    versions.append(package.read_bytes())
    theirs = dict(read_wt(package))
    assert FOREIGN in pack({"raw/b.dat": b"mine"}, package).stderr
    assert dict(read_wt(package)) == {**theirs, "b.dat": b"mine"}
    versions.append(package.read_bytes())
    assert FOREIGN not in relicfs("revert", package).stderr
    assert package.read_bytes() == versions[3]
    assert makers(package) == ["original", "pack", "pack", FOREIGN, "pack", "revert"]
    for number, expected in enumerate(versions):
        relicfs("undo", "--to", number, package)
        assert package.read_bytes() == expected
    assert (state_of(package) / "original").read_bytes() == versions[0]


def test_an_update_can_be_undone_and_had_back(package):
    _, edited = edit(package, b"edited")
    write_wt(package, UPDATE)
    relicfs("undo", package)
    assert package.read_bytes() == edited
    relicfs("undo", "--to", 2, package)
    assert read_wt(package) == UPDATE


def test_one_file_reverts_to_what_the_update_brought(package, mount):
    edit(package, b"edited")
    write_wt(package, UPDATE)
    tree = mount(package, "-w")
    assert FOREIGN in tree.stderr
    for name in "a.dat", "b.dat":
        save(tree / "raw" / name, b"mine")
    relicfs("revert", tree / "raw/a.dat")
    tree.unmount()
    assert dict(read_wt(package)) == {**dict(UPDATE), "b.dat": b"mine"}
    assert mount(package, "-w").stderr == ""


@pytest.mark.parametrize("mounted", [False, True])
@pytest.mark.parametrize("script", ['touch -d yesterday "$0"', 'cp "$0" copy && mv copy "$0"'], ids=["touch", "copy"])
def test_equal_bytes_are_no_change(script, mounted, package, mount):
    original, _ = edit(package, b"edited")
    tree = mount(package, "-w") if mounted else None
    run("sh", "-c", script, package)
    tree = tree or mount(package, "-w")
    save(tree / "raw/b.dat", b"saved")
    assert tree.stderr + tree.unmount().stderr == ""
    assert read_wt(package) == [("a.dat", b"edited"), ("b.dat", b"saved"), ENTRIES[2]]
    assert makers(package) == ["original", "pack", "mount"]
    relicfs("revert", package)
    assert package.read_bytes() == original


def update_under_a_mount(package, mount):
    """Leaves a saved b.dat that an update has overtaken, and returns the next mount."""
    tree = mount(package, "-w")
    with open(tree / "raw/c.dat", "ab"):  # Holds off the timer.
        save(tree / "raw/b.dat", b"my edit")
        write_wt(package, UPDATE)
    with pytest.raises(OSError):
        save(tree / "raw/b.dat", b"a later edit")
    assert FOREIGN in tree.commit(status=1).stderr
    tree.unmount(status=1)
    assert read_wt(package) == UPDATE
    return mount(package, "-w")


def test_saves_that_an_update_overtook_are_set_aside_as_a_mod(package, mount):
    _, edited = edit(package, b"edited")
    tree = update_under_a_mount(package, mount)
    tree.unmount()
    assert read_wt(package) == UPDATE and makers(package) == ["original", "pack", FOREIGN]
    [mod] = state_of(package).glob("aside-*")
    assert FOREIGN in tree.stderr and str(mod.relative_to(package.parent)) in tree.stderr
    relicfs("pack", mod, package.parent if (mod / package.name).is_dir() else package)
    assert dict(read_wt(package)) == {**dict(UPDATE), "b.dat": b"my edit"}
    relicfs("undo", "--to", 1, package)
    assert package.read_bytes() == edited


DAMAGE = {"cut": lambda data: data[:40], "emptied": lambda data: b"", "zeroed": lambda data: bytes(len(data))}


@pytest.mark.parametrize("target", ["archive", "folder"])
@pytest.mark.parametrize("command, number", [("undo", 2), ("revert", 0)])
@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_archive_can_be_put_right(damage, command, number, target, package):
    versions = edit(package, b"first", b"second")
    package.write_bytes(DAMAGE[damage](versions[2]))
    relicfs(command, package if target == "archive" else package.parent)
    assert package.read_bytes() == versions[number]
    relicfs("undo", "--to", 1, package)
    assert package.read_bytes() == versions[1]


# The names of duplicates


@pytest.mark.parametrize("by", ["pack", "mount"])
@pytest.mark.parametrize("gone", ["first", "dup", "dup~2"])
def test_duplicates_keep_their_names(gone, by, tmp_path, mount):
    package = write_wt(tmp_path / "twins.bin", DUPLICATES)
    shown = {"first": b"1", "dup": b"one", "dup~2": b"two", "dup~3": b"three", "z": b"last"}
    left = {name: content for name, content in shown.items() if name != gone}
    if by == "pack":
        tree = extracted(package)
        (tree / "raw" / gone).unlink()
        relicfs("pack", tree, package)
    else:
        tree = mount(package, "-w")
        (tree / "raw" / gone).unlink()
        tree.commit()
        assert files_under(tree / "raw") == left
        tree.unmount()
    assert files_under(extracted(package) / "raw") == left
    for flags in [], ["-w"]:
        later = mount(package, *flags)
        assert files_under(later / "raw") == left
        later.unmount()
    pack({"raw/dup~3": b"edited"}, package)
    assert files_under(extracted(package) / "raw") == {**left, "dup~3": b"edited"}
    relicfs("undo", "--to", 0, package)
    assert files_under(extracted(package) / "raw") == shown


def test_a_tree_goes_on_working_after_a_removal_among_duplicates(tmp_path):
    package = write_wt(tmp_path / "twins.bin", DUPLICATES)
    tree, other = extracted(package), extracted(package)
    (tree / "raw/first").unlink()
    relicfs("pack", tree, package)
    save(tree / "raw/dup~2", b"from the tree")
    save(other / "raw/dup~3", b"from the other")
    for folder in tree, other:
        relicfs("pack", folder, package)
    assert [content for _, content in read_wt(package)] == [b"one", b"from the tree", b"from the other", b"last"]


# Merges and conflicts


def change_everything(tree, turn):
    set_string(tree / TEXT, 0, f"Version {turn}")
    set_cell(tree / TABLE, UNITS[0][0], "COST", f"90{turn}")
    save(tree / ICON, as_png(flat(turn)))
    save(tree / "data.bin/raw/a.dat", b"version %d" % turn)


def assert_everything_is(game, turn):
    tree = extracted(game)
    assert (strings(tree / TEXT)[0], read_dbf(game / "Units.dbf")[0][2]) == (f"Version {turn}", f"90{turn}")
    assert (pixels(tree / ICON), read_wt(game / "data.bin")[0][1]) == (flat(turn), b"version %d" % turn)


@pytest.mark.parametrize("rival", ["mount", "tree"])
def test_all_conflicts_are_listed_and_force_lets_the_tree_win(rival, game, mount):
    tree = extracted(game)
    other = mount(game, "-w") if rival == "mount" else extracted(game)
    change_everything(other, 1)
    set_string(other / TEXT, 1, "No conflict here")
    other.unmount() if rival == "mount" else relicfs("pack", other, game)
    change_everything(tree, 2)
    save(tree / "data.bin/raw/b.dat", b"nor here")
    before, untouched = archives(game), files_under(tree)
    conflicts = [TEXT, TABLE, ICON, "data.bin/raw/a.dat"]

    message = relicfs("pack", tree, game, status=1).stderr
    assert [len(lines_with(path, message)) for path in conflicts] == [1] * 4
    assert "--force" in message and "b.dat" not in message
    assert archives(game) == before and files_under(tree) == untouched

    message = relicfs("pack", "--force", tree, game).stderr
    assert all(path in message for path in conflicts)
    assert_everything_is(game, 2)
    assert strings(extracted(game) / TEXT)[1] == "No conflict here"
    assert dict(read_wt(game / "data.bin"))["b.dat"] == b"nor here"
    assert relicfs("pack", tree, game).stderr == ""
    relicfs("undo", game)
    assert archives(game) == before


def test_the_same_change_on_both_sides_is_no_conflict(game):
    trees = [extracted(game), extracted(game)]
    for tree in trees:
        change_everything(tree, 1)
        (tree / "data.bin/raw/c.dat").unlink()
        save(tree / "data.bin/raw/new.dat", b"added")
        assert "conflict" not in relicfs("pack", tree, game).stderr
    assert_everything_is(game, 1)
    assert makers(game) == ["original", "pack"]


def test_two_translators_take_turns_on_one_file(game):
    trees = [extracted(game), extracted(game)]
    expected = strings(trees[0] / TEXT)
    for turn, number in enumerate([0, 1, 0, 3, 2, 1]):
        expected[number] = f"Turn {turn}"
        set_string(trees[turn % 2] / TEXT, number, expected[number])
        relicfs("pack", trees[turn % 2], game)
    assert strings(extracted(game) / TEXT) == expected


def test_cells_rows_and_frames_of_two_trees_are_merged(game):
    one, other = extracted(game), extracted(game)
    save(one / TABLE, as_csv(UNIT_COLUMNS, [["g000uu0001", "Page", "50"], UNITS[1]]))
    added = ["g000uu0004", "Titan", "9"]
    save(other / TABLE, as_csv(UNIT_COLUMNS, [["g000uu0001", "Squire", "55"], *UNITS[1:], added]))
    save(one / WALK / "000.png", as_png(flat(10)))
    save(other / WALK / "001.png", as_png(flat(20)))
    last = pixels(one / WALK / "002.png")
    for tree in one, other:
        relicfs("pack", tree, game)
    assert read_dbf(game / "Units.dbf") == [["g000uu0001", "Page", "55"], UNITS[1], added]
    assert [pixels(frame) for frame in sorted((extracted(game) / WALK).iterdir())] == [flat(10), flat(20), last]


@pytest.mark.parametrize("path, first, second", [
    ("data.bin/raw/a.dat", remove("data.bin/raw/a.dat"), put("data.bin/raw/a.dat", b"edited")),
    ("data.bin/raw/new.dat", put("data.bin/raw/new.dat", b"this"), put("data.bin/raw/new.dat", b"that")),
    (TABLE, put(TABLE, as_csv(UNIT_COLUMNS, [*UNITS[:2], ["g000uu0003", "Priest", "60"]])),
     put(TABLE, as_csv(UNIT_COLUMNS, UNITS[:2]))),
], ids=["removed and edited", "added twice", "row edited and removed"])
def test_other_kinds_of_conflict(path, first, second, game):
    one, other = extracted(game), extracted(game)
    first(one)
    second(other)
    relicfs("pack", one, game)
    before = archives(game)
    assert lines_with(path, relicfs("pack", other, game, status=1).stderr)
    assert archives(game) == before
    relicfs("pack", "--force", other, game)
    assert (extracted(game) / path).read_text() == (other / path).read_text()


@pytest.mark.parametrize("raw_first", [True, False])
def test_a_raw_entry_overlaps_its_picture(raw_first, game):
    raw = "PICTURES.LBX/raw/000_STILL.bin"
    by_view, by_raw = extracted(game), extracted(game)
    relicfs("pack", "--output", "model", new_mod({STILL: as_png(repainted(by_view / STILL, 1))}), game)
    shutil.copyfile(extracted("model") / raw, by_raw / raw)
    repaint(STILL, 2)(by_view)
    first, second, path = (by_raw, by_view, STILL) if raw_first else (by_view, by_raw, raw)
    relicfs("pack", first, game)
    before = archives(game)
    assert lines_with(path, relicfs("pack", second, game, status=1).stderr)
    assert archives(game) == before


def test_two_mods_share_a_table_and_the_later_wins(game):
    cheap = new_mod({TABLE: as_csv(UNIT_COLUMNS, [["g000uu0001", "Squire", "1"], ["g000uu0002", "Archer", "1"]])})
    named = new_mod({TABLE: as_csv(UNIT_COLUMNS, [["G000UU0001", "Page", "50"], ["g000uu0002", "Archer", "99"],
                                                  ["g000uu0004", "Titan", "9"]])})
    assert relicfs("pack", cheap, game).stderr == ""
    assert TABLE in relicfs("pack", named, game).stderr
    assert [[key.lower(), *cells] for key, *cells in read_dbf(game / "Units.dbf")] == [
        ["g000uu0001", "Page", "1"], ["g000uu0002", "Archer", "99"], UNITS[2], ["g000uu0004", "Titan", "9"]]
    assert makers(game) == ["original", "pack", "pack"]


def test_a_mod_overrides_with_a_warning_but_only_once(game, mount):
    def edit_in_a_mount(turn):
        tree = mount(game, "-w")
        change_everything(tree, turn)
        set_string(tree / TEXT, 1, "Not the mod's business")
        tree.unmount()

    model = extracted(game)
    change_everything(model, 2)
    paths = [TEXT, TABLE, ICON, "data.bin/raw/a.dat"]
    mod = new_mod({path: (model / path).read_bytes() for path in paths})
    edit_in_a_mount(1)
    message = relicfs("pack", mod, game).stderr
    assert all(path in message for path in paths)
    assert_everything_is(game, 2)
    assert strings(extracted(game) / TEXT)[1] == "Not the mod's business"

    edit_in_a_mount(3)
    set_string(mod / TEXT, 2, "New in the mod")
    relicfs("pack", mod, game)
    assert_everything_is(game, 3)
    assert strings(extracted(game) / TEXT)[2] == "New in the mod"


def test_a_mod_can_take_back_what_it_delivered(package):
    mod = new_mod({"raw/a.dat": b"edited"})
    relicfs("pack", mod, package)
    save(mod / "raw/a.dat", b"one")
    assert relicfs("pack", mod, package).stderr == ""
    assert read_wt(package) == ENTRIES


def test_a_table_without_ids_is_merged_by_whole_rows(package):
    columns, names = [("NAME", 10), ("RACE", 4)], [[f"Name {number}", "elf"] for number in range(6)]
    table = write_dbf(package.with_name("Names.dbf"), columns, names)
    path = "text/Names.dbf.csv"
    pack({path: as_csv(columns, [*names, ["Added", "orc"]])}, table)
    pack({path: as_csv(columns, names[1:])}, table)
    assert read_dbf(table) == [*names[1:], ["Added", "orc"]]

    before, mod = table.read_bytes(), new_mod({path: as_csv(columns, [names[3]])})
    assert "--force" in relicfs("pack", mod, table, status=1).stderr
    assert table.read_bytes() == before
    relicfs("pack", "--force", mod, table)
    assert read_dbf(table) == [names[3], ["Added", "orc"]]


@pytest.mark.parametrize("kind", ["tree", "mod"])
@pytest.mark.parametrize("way", ["undo", "revert", "another copy"])
def test_a_folder_can_be_packed_again_where_its_changes_are_not(way, kind, game):
    copy = shutil.copytree(game, game.with_name("copy"))
    folder = extracted(game)
    change_everything(folder, 1)
    if kind == "tree":
        (folder / "data.bin/raw/c.dat").unlink()
    else:
        folder = new_mod({path: (folder / path).read_bytes() for path in (TEXT, TABLE, ICON, "data.bin/raw/a.dat")})
    relicfs("pack", folder, game)
    packed = archives(game)
    if way == "another copy":
        game = copy
    else:
        relicfs(way, game)
        assert archives(game) == archives(copy)
    relicfs("pack", folder, game)
    assert archives(game) == packed


# What may be deleted


@pytest.mark.parametrize("mounted", [False, True])
def test_what_was_refused_or_set_aside_can_be_deleted(mounted, package, mount):
    versions = edit(package, b"edited")
    tree = update_under_a_mount(package, mount)
    versions.append(package.read_bytes())
    save(tree / "raw/a-name-of-more-than-24-bytes.dat", b"refused")
    save(tree / "raw/b.dat", b"afresh")
    tree.commit(status=1)
    versions.append(package.read_bytes())
    assert rows(tree, "refused")
    if not mounted:
        tree.unmount()
    [aside, *others] = state_of(package).glob("aside-*")
    for folder in aside, *others, state_of(package) / "refused":
        shutil.rmtree(folder)
    target = tree.point if mounted else package
    relicfs("revert", target)
    assert read_wt(package) == UPDATE
    for number, expected in enumerate(versions):
        relicfs("undo", "--to", number, target)
        assert package.read_bytes() == expected


def test_deleting_all_state_costs_only_undo_and_revert(packages):
    tree = extracted(packages)
    for name in archives(packages):
        save(tree / name / "raw/a.dat", b"edited")
    relicfs("pack", tree, packages)
    edited = archives(packages)
    for state in list(packages.rglob(".relicfs")):
        shutil.rmtree(state)
    assert makers(packages) == ["original"]
    relicfs("undo", packages, status=1)
    assert "no edits" in relicfs("revert", packages).stdout
    assert archives(packages) == edited

    save(tree / "a.bin/raw/b.dat", b"afterwards")
    assert relicfs("pack", tree, packages).stderr == ""
    assert read_wt(packages / "a.bin") == [("a.dat", b"edited"), ("b.dat", b"afterwards"), ENTRIES[2]]
    relicfs("revert", packages)
    assert archives(packages) == edited


@pytest.mark.parametrize("folder, lost", [(".", ["a.bin", "b.bin"]), ("sub", ["sub/c.bin"])])
def test_deleting_one_folders_state_leaves_the_versions_of_the_other(folder, lost, packages):
    original = archives(packages)
    pack({f"{name}/raw/a.dat": b"edited" for name in original}, packages)
    edited = archives(packages)
    shutil.rmtree(packages / folder / ".relicfs")
    assert makers(packages) == ["original", "pack"]
    relicfs("undo", packages)
    assert archives(packages) == {**original, **{name: edited[name] for name in lost}}
