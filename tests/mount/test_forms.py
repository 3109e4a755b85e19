"""A picture's file and its folder of frames as two forms of one, in saves, commits and reverts."""

import os
import re
import shutil
import subprocess

import pytest
from animations import as_apng, dots, extracted, played, preview_of, save_frames, shifted
from driver import RELICFS, frames_of, relicfs
from editing import as_png, save
from versions import new_mod

FRAMES = {"STILL": dots(1, (6, 4)), "ANIMATED": dots(5, (6, 4))}


def kept_in(folder, archive):
    return [kept.read_bytes() for kept in archive.parent.glob(f".relicfs/*/{folder}/*")]


@pytest.fixture
def indexed(fixture_set):
    return fixture_set("small-mqdb") / "Indexed.ff"


@pytest.fixture
def shell(indexed, mount, tmp_path):
    """Runs a script in images/ of a new writable mount, with files $STILL and $ANIMATED, and gives the mount."""
    def run(script):
        archive = mount(indexed, "-w")
        save(tmp_path / "STILL", as_png(FRAMES["STILL"][0]))
        save(tmp_path / "ANIMATED", as_apng(FRAMES["ANIMATED"]))
        names = {name: str(tmp_path / name) for name in FRAMES} | {"RELICFS": str(RELICFS)}
        subprocess.run(["sh", "-ec", script], cwd=archive / "images", env=os.environ | names, check=True)
        return archive
    return run


@pytest.fixture
def twins(indexed):
    """It has a still and an animation named WALK."""
    indexed.write_bytes(indexed.read_bytes().replace(b"ICON\0", b"WALK\0"))
    return indexed


@pytest.mark.parametrize("name", ["NEW", "new"])
def test_an_animated_png_beside_new_frames_of_its_name_is_refused_and_kept(name, indexed, mount):
    tree, frames, animated = mount(indexed, "-w"), dots(3), as_apng(shifted(dots(2)))
    folder = tree / "images/NEW"
    folder.mkdir()
    for number, frame in enumerate(frames):
        save(folder / f"{number:03}.png", as_png(frame))
    save(tree / f"images/{name}.png", animated)
    assert "the same picture" in relicfs("commit", tree.point, status=1).stderr
    assert len(frames_of(folder)) == 3
    assert kept_in("refused", indexed) == [animated]


@pytest.mark.parametrize("name", ["NEW", "WALK", "ICON"])
def test_a_mod_with_an_animated_png_beside_frames_of_its_name_is_refused(name, indexed):
    before = indexed.read_bytes()
    mod = new_mod({f"images/{name}/001.png": as_png(dots(1)[0]), f"images/{name}.png": as_apng(shifted(dots(2)))})
    assert "the same picture" in relicfs("pack", mod, indexed, status=1).stderr
    assert indexed.read_bytes() == before


def test_an_animated_png_beside_a_removed_frame_of_its_name_is_refused(indexed, mount):
    before, tree, animated = indexed.read_bytes(), extracted(indexed), as_apng(dots(5))
    rest = frames_of(tree / "images/WALK")[1:]
    (tree / "images/WALK/000.png").unlink()
    (tree / "images/WALK.png").write_bytes(animated)
    assert "the same picture" in relicfs("pack", tree, indexed, status=1).stderr
    assert indexed.read_bytes() == before

    archive = mount(indexed, "-w")
    (archive / "images/WALK/000.png").unlink()
    save(archive / "images/WALK.png", animated)
    assert "the same picture" in relicfs("commit", archive.point, status=1).stderr
    assert frames_of(archive / "images/WALK") == rest
    assert kept_in("refused", indexed) == [animated]


def test_a_frame_that_was_only_saved_anew_is_no_obstacle_to_an_animated_png(indexed):
    tree = extracted(indexed)
    frame = tree / "images/WALK/001.png"
    frame.write_bytes(as_png(frames_of(frame.parent)[1]))
    (tree / "images/WALK.png").write_bytes(as_apng(dots(5)))
    relicfs("pack", tree, indexed)
    assert frames_of(extracted(indexed) / "images/WALK") == dots(5)


def test_a_refused_folder_is_no_obstacle_to_a_picture_of_its_name(indexed, mount):
    archive = mount(indexed, "-w")
    (archive / "images/NEW").mkdir()
    save(archive / "images/NEW/notes.txt", b"notes")
    save(archive / "images/NEW.png", as_png(dots(1)[0]))
    assert "only .png files" in relicfs("commit", archive.point, status=1).stderr
    assert played(archive / "images/NEW.png") == dots(1)


def test_a_still_and_an_animation_that_the_game_names_alike_are_packed_together(twins):
    tree = extracted(twins)
    frames = frames_of(tree / "images/WALK")
    save_frames(tree / "images/WALK", frames[1:] + frames[:1])
    save(tree / "images/WALK.png", as_png(dots(1)[0]))
    relicfs("pack", tree, twins)
    assert frames_of(extracted(twins) / "images/WALK") == frames[1:] + frames[:1]
    assert played(tree / "images/WALK.png") == dots(1)


def test_a_still_and_an_animation_that_the_game_names_alike_do_not_replace_each_other(twins, mount):
    archive = mount(twins, "-w")
    save(archive / "images/WALK/001.png", as_png(frames_of(archive / "images/WALK")[0]))
    save(archive / "images/WALK.png", as_png(dots(1)[0]))
    archive.commit()
    assert kept_in("replaced", twins) == []


def test_a_changed_preview_beside_an_animated_png_of_its_name_is_refused(indexed):
    tree = extracted(indexed)
    save(tree / "previews/WALK.png", as_apng(dots(3)))
    save(tree / "images/WALK.png", as_apng(dots(5)))
    said = relicfs("pack", tree, indexed, status=1).stderr
    assert "previews/WALK.png" in said and "images/WALK.png" in said


def test_a_renamed_animation_takes_an_animated_png_in_the_same_commit(indexed, mount):
    archive = mount(indexed, "-w")
    (archive / "images/WALK").rename(archive / "images/RUN")
    save(archive / "images/RUN.png", as_apng(dots(5)))
    archive.commit()
    assert frames_of(archive / "images/RUN") == dots(5)


@pytest.mark.parametrize("script, left", [
    ("rm -r AURA; mv WALK AURA", ["AURA"]),
    ("rm AURA/*; mv -T WALK AURA", ["AURA"]),
    ("mv AURA OLD; mv WALK AURA", ["AURA", "OLD"]),
])
def test_an_animation_is_moved_onto_the_name_of_another(script, left, indexed, shell):
    frames = frames_of(extracted(indexed) / "images/WALK")
    shell(script).commit()
    images = extracted(indexed) / "images"
    assert sorted(folder.name for folder in images.iterdir() if folder.is_dir()) == left
    assert frames_of(images / "AURA") == frames


@pytest.mark.parametrize("script, wanted", [
    ("rm -r WALK; mv AURA WALK", [b"300", b"255"]),
    ("mv WALK T; mv AURA WALK; mv T AURA", [b"300", b"255"]),
    ("rm -r WALK; mv AURA WALK; setfattr -n user.relicfs.blend -v 400 WALK", [b"400", b"400"]),
    ("setfattr -n user.relicfs.blend -v glow WALK; rm -r AURA; mv WALK AURA; $RELICFS commit ..; mv AURA WALK",
     [b"300"] * 3),
    ("setfattr -n user.relicfs.blend -v glow WALK; $RELICFS revert WALK/001.png", [b"300", b"255", b"300"]),
    ("setfattr -n user.relicfs.blend -v glow WALK; $RELICFS revert WALK/000.png; cp $STILL DARK.png; "
     "$RELICFS revert WALK", [b"255"] * 3),
])
def test_frames_that_are_moved_or_reverted_have_their_own_blend_modes(script, wanted, shell):
    archive = shell("cp $STILL ICON.png; " + script)
    archive.commit()
    assert [os.getxattr(file, "user.relicfs.blend") for file in sorted((archive / "images/WALK").iterdir())] == wanted


@pytest.mark.parametrize("move", ["rm -r AURA; mv WALK AURA", "mv AURA T; mv WALK AURA; mv T WALK"])
@pytest.mark.parametrize("edit, wanted", [
    ("cp $STILL AURA/000.png", [3, 1, 2]),
    ("rm AURA/000.png; cp $STILL AURA/000.png", [3, 1, 2]),
    ("cp $STILL AURA/.new; mv AURA/.new AURA/001.png", [0, 3, 2]),
    ("mv AURA/002.png AURA/000.png", [2, 1]),
])
def test_frames_are_edited_after_their_animation_was_moved_onto_another(move, edit, wanted, indexed, shell):
    frames = frames_of(extracted(indexed) / "images/WALK") + FRAMES["STILL"]
    archive = shell(f"{move}; {edit}")
    assert frames_of(archive / "images/AURA") == [frames[number] for number in wanted]
    archive.commit()
    assert frames_of(extracted(indexed) / "images/AURA") == [frames[number] for number in wanted]


@pytest.mark.parametrize("waiting, saved", [
    ("images/WALK.png", "images/WALK/001.png"),
    ("images/walk.png", "previews/WALK.png"),
    ("images/ICON/000.png", "images/ICON.png"),
])
def test_a_save_is_refused_while_the_other_form_of_its_picture_waits(waiting, saved, indexed, mount):
    archive = mount(indexed, "-w")
    frames = frames_of(archive / "images/WALK")
    contents = {path: as_png(frames[0]) if path.count("/") == 2 else as_apng(dots(5)) for path in (waiting, saved)}
    (archive / waiting).parent.mkdir(exist_ok=True)
    save(archive / waiting, contents[waiting])
    with pytest.raises(OSError):
        save(archive / saved, contents[saved])
    assert "the same picture" in str(archive.status()["refused"])
    assert kept_in("refused", indexed) == [contents[saved]]
    assert frames_of(archive / "images/WALK") == frames


@pytest.mark.parametrize("first, second", [
    ("images/WALK/001.png", "images/WALK.png"),
    ("previews/WALK.png", "images/WALK.png"),
    ("images/ICON.png", "images/ICON/001.png"),
])
def test_a_save_that_the_other_form_of_its_picture_replaces_is_kept(first, second, indexed, mount):
    archive = mount(indexed, "-w")
    frames = frames_of(archive / "images/WALK")
    content = as_png(frames[0]) if first.count("/") == 2 else as_apng(shifted(dots(3)))
    with open(archive / "images/DARK.png", "r+b"):  # holds back the repack
        save(archive / first, content)
        save(archive / second, as_png(dots(7)[6]) if second.count("/") == 2 else as_apng(dots(5)))
        archive.commit()
    assert kept_in("replaced", indexed) == [content]


@pytest.mark.parametrize("old, new, other_form", [
    ("WALK", "RUN", "WALK.png"),
    ("ICON.png", "SIGN.png", "ICON/000.png"),
])
def test_a_rename_is_not_reverted_while_the_other_form_of_its_old_name_waits(old, new, other_form, indexed, mount):
    archive = mount(indexed, "-w")
    images = archive / "images"
    (images / old).rename(images / new)
    archive.commit()
    (images / other_form).parent.mkdir(exist_ok=True)
    save(images / other_form, as_png(dots(1)[0]) if "/" in other_form else as_apng(dots(5)))
    assert "another file is now named" in relicfs("revert", images / new, status=1).stderr
    archive.commit()
    assert (images / new).exists() and (images / other_form.split("/")[0].removesuffix(".png")).is_dir()


@pytest.mark.parametrize("script, file, wanted", [
    ("cp $STILL ICON; mv ICON ICON.png", "ICON.png", "STILL"),
    ("cp $ANIMATED ICON; mv ICON ICON.png", "../previews/ICON.png", "ANIMATED"),
    ("cp $ANIMATED WALK.png; mv WALK.png ../previews/WALK.png", "../previews/WALK.png", "ANIMATED"),
    ("cp $STILL WALK.png; mv WALK.png WALK/001.png", "WALK/001.png", "STILL"),
    ("mkdir ICON; mv ICON.png ICON/000.png; cp $STILL ICON/000.png; mv ICON/000.png ICON.png", "ICON.png", "STILL"),
    ("mkdir ICON; cp $STILL ICON.png", "ICON.png", "STILL"),
    (": >WALK.png; cp $STILL WALK/001.png; rm WALK.png", "WALK/001.png", "STILL"),
    ("mv DARK.png WALK.png; cp $STILL WALK/001.png; mv WALK.png DARK.png", "WALK/001.png", "STILL"),
])
def test_a_save_is_taken_beside_a_name_that_will_not_replace_it(script, file, wanted, indexed, shell):
    archive = shell(script)
    archive.commit()
    assert played(archive / "images" / file) == FRAMES[wanted]


@pytest.mark.parametrize("waiting", ["rm -r WALK", "rm WALK/001.png", "mv WALK RUN", "cp $STILL WALK/003.png"])
def test_a_preview_is_refused_while_a_change_to_its_frames_waits(waiting, indexed, shell):
    archive = shell(waiting)
    with pytest.raises(OSError):
        save(archive / "previews/WALK.png", as_apng(dots(5)))
    assert kept_in("refused", indexed) == [as_apng(dots(5))]


def test_an_animated_png_over_a_renamed_still_is_kept_when_another_replaces_it(indexed, shell):
    archive = shell("mv ICON.png NEW.png; $RELICFS commit ..")
    with open(archive / "images/DARK.png", "r+b"):  # holds back the repack
        for count in 5, 3:
            save(archive / "images/NEW.png", as_apng(dots(count)))
        archive.commit()
    assert kept_in("replaced", indexed) == [as_apng(dots(5))]


@pytest.mark.parametrize("script", [
    "cp $STILL WALK/001.png; $RELICFS commit ..; mv WALK walk; $RELICFS revert WALK",
    "mv WALK RUN; $RELICFS revert WALK",
    "mv ICON.png NEW.png; $RELICFS revert ICON.png",
    "mv WALK RUN; $RELICFS commit ..; cp $STILL RUN/003.png; $RELICFS revert WALK",
    "cp $STILL ICON.png; $RELICFS commit ..; mkdir ICON; $RELICFS revert ICON.png",
    "cp $ANIMATED ICON.png; rm -r ICON; $RELICFS revert ICON.png",
    "cp $ANIMATED ICON.png; $RELICFS commit ..; cp $STILL ICON/005.png; $RELICFS revert ICON.png",
    "mv ICON.png NEW.png; $RELICFS commit ..; cp $ANIMATED NEW.png; $RELICFS revert NEW",
    "mv ICON.png NEW.png; $RELICFS commit ..; cp $ANIMATED NEW.png; $RELICFS revert ICON.png",
    "mv WALK RUN; mv RUN/001.png NEW.png; $RELICFS revert RUN",
    "mv WALK RUN; mv RUN/001.png NEW.png; $RELICFS revert WALK",
    "cp $ANIMATED WALK.png; $RELICFS commit ..; $RELICFS revert WALK.png",
    "cp $ANIMATED NEW.png; $RELICFS commit ..; $RELICFS revert NEW.png",
    "mv WALK RUN; $RELICFS commit ..; $RELICFS revert ../previews/WALK.png",
    "mkdir NEW; mv WALK/* NEW; rmdir WALK; $RELICFS revert NEW",
    "mkdir .x; mv ICON.png WALK .x; $RELICFS revert .x",
    "mv ICON.png .x; $RELICFS revert .x",
    "mv WALK .x; $RELICFS revert .x; mv AURA .x; mv .x AURA",
    "rm -r WALK; $RELICFS commit ..; $RELICFS revert WALK/001.png",
    "rm -r AURA; $RELICFS commit ..; $RELICFS revert AURA",
    "rm AURA/001.png; $RELICFS commit ..; $RELICFS revert AURA/001.png",
    "setfattr -n user.relicfs.blend -v opaque AURA; $RELICFS revert AURA",
    "setfattr -n user.relicfs.blend -v glow AURA; $RELICFS revert AURA",
    "mv ICON.png NEW.png; $RELICFS commit ..; mv NEW.png ICON.png; $RELICFS revert NEW.png",
])
def test_a_revert_by_either_name_leaves_nothing_of_the_picture_for_the_commit(script, indexed, shell):
    def others(tree):
        files = (tree / "images").rglob("*.png")
        return {file.relative_to(tree): played(file) for file in files if file.name != "DARK.png"}

    before = others(extracted(indexed))
    archive = shell("cp $STILL DARK.png; " + script)
    archive.commit()
    assert others(extracted(indexed)) == before
    assert re.findall("images/[^:]*", relicfs("diff", archive.point).stdout) == ["images/DARK.png"]


@pytest.mark.parametrize("path", ["images/WALK", "images/WALK/001.png", "previews/WALK.png"])
def test_an_animation_is_not_reverted_while_an_animated_png_waits_to_replace_it(path, indexed, mount):
    archive = mount(indexed, "-w")
    frames = frames_of(archive / "images/WALK")
    save(archive / "images/WALK/001.png", as_png(frames[0]))
    save(archive / "images/WALK.png", as_apng(dots(5)))
    assert "revert that first" in relicfs("revert", archive / path, status=1).stderr
    assert "images/WALK.png only waited" in relicfs("revert", archive / "images/WALK.png").stdout
    relicfs("revert", archive / path)
    archive.commit()
    assert frames_of(archive / "images/WALK") == frames


@pytest.mark.parametrize("script, path", [
    ("mv WALK RUN", "RUN/001.png"),
    ("rm -r WALK", "WALK/001.png"),
    ("mv WALK RUN; mv RUN/001.png NEW.png", "NEW.png"),
    ("mv WALK RUN; mkdir NEW; mv RUN/001.png NEW", "NEW"),
])
def test_a_frame_is_not_reverted_while_its_folder_is_moved_or_removed(script, path, shell):
    images = shell(script) / "images"
    before = sorted(images.rglob("*"))
    assert re.search("revert th(e|at) folder", relicfs("revert", images / path, status=1).stderr)
    assert sorted(images.rglob("*")) == before


def test_a_frame_of_what_was_a_still_is_not_reverted_alone(shell):
    archive = shell("mv ICON.png NEW.png; $RELICFS commit ..; cp $ANIMATED NEW.png; cp $STILL DARK.png")
    archive.commit()
    assert "revert its folder" in relicfs("revert", archive / "images/NEW/001.png", status=1).stderr
    assert frames_of(archive / "images/NEW") == FRAMES["ANIMATED"]


@pytest.mark.parametrize("committed, waiting, path", [
    ("cp $ANIMATED NEW.png", "rm NEW/001.png", "NEW/001.png"),
    ("cp $ANIMATED NEW.png", "mv NEW/001.png MOVED.png", "MOVED.png"),
    ("rm WALK/000.png", "mv WALK/001.png MOVED.png", "WALK/001.png"),
])
def test_what_waits_is_taken_back_for_a_frame_that_cannot_be_reverted_alone(committed, waiting, path, indexed, shell):
    archive = shell(f"cp $STILL DARK.png; {committed}; $RELICFS commit ..; {waiting}")
    before = indexed.read_bytes()
    result = relicfs("revert", archive / "images" / path, status=1)
    assert "is taken back" in result.stdout and "revert its folder" in result.stderr
    archive.commit()
    assert indexed.read_bytes() == before


@pytest.mark.parametrize("script, taker", [
    ("mv ICON.png NEW.png; $RELICFS commit ..; cp $ANIMATED NEW.png", "cp $STILL ICON.png"),
    ("mv ICON.png NEW.png; $RELICFS commit ..; cp $ANIMATED NEW.png", "cp $ANIMATED ICON.png"),
    ("cp $ANIMATED ICON.png; mv ICON NEW", "mv DARK.png ICON.png"),
    ("cp $ANIMATED ICON.png; mv ICON NEW", "cp $ANIMATED ICON.png"),
])
def test_a_revert_does_not_overwrite_the_picture_that_has_the_old_name_by_now(script, taker, indexed, shell):
    archive = shell(f"cp $STILL WALK/001.png; {script}; $RELICFS commit ..; {taker}; $RELICFS commit ..")
    before = indexed.read_bytes()
    assert "another file is now named ICON" in relicfs("revert", archive / "images/NEW", status=1).stderr
    archive.commit()
    assert indexed.read_bytes() == before


def test_a_view_is_reverted_after_one_picture_took_the_name_of_another(indexed, shell):
    before = {name: played(extracted(indexed) / "images" / name) for name in ("ICON.png", "DARK.png")}
    archive = shell("echo new >../raw/N.TXT; rm ICON.png; $RELICFS commit ..; mv DARK.png ICON.png; $RELICFS commit ..")
    relicfs("revert", archive / "images")
    assert {name: played(archive / "images" / name) for name in before} == before
    assert (archive / "raw/N.TXT").read_bytes() == b"new\n"


@pytest.mark.parametrize("elsewhere", [":", "cp $STILL DARK.png"])
def test_a_refused_revert_leaves_a_waiting_move(elsewhere, shell):
    images = shell(f"{elsewhere}; mv ICON.png A.png; $RELICFS commit ..; mv A.png B.png; cp $STILL ICON.png") / "images"
    assert "another file is now named ICON.png" in relicfs("revert", images / "B.png", status=1).stderr
    assert (images / "B.png").exists() and not (images / "A.png").exists()


@pytest.mark.parametrize("elsewhere", [":", "cp $STILL DARK.png"])
def test_a_file_that_is_taken_back_is_no_obstacle_to_its_own_name(elsewhere, indexed, shell):
    before = played(extracted(indexed) / "images/ICON.png")
    archive = shell(f"{elsewhere}; rm ICON.png; $RELICFS commit ..; cp $STILL ICON.png; $RELICFS revert ICON.png")
    archive.commit()
    assert played(archive / "images/ICON.png") == before
    assert [played(file) for file in indexed.parent.glob(".relicfs/*/aside-*/images/ICON.png")] == [FRAMES["STILL"]]


@pytest.mark.parametrize("script, kept", [
    ("mkdir NEW; mv WALK/00[01].png NEW; cp $STILL NEW/000.png; cp $STILL NEW/001.png", ["000.png", "001.png"]),
    ("mv WALK NEW; cp $STILL NEW/000.png; cp $STILL NEW/009.png", ["000.png", "009.png"]),
    ("mv WALK NEW; cp $STILL NEW/000.png; cp $STILL NEW/.scratch", [".scratch", "000.png"]),
])
def test_a_revert_keeps_what_was_saved_after_a_move_in_one_folder(script, kept, indexed, shell):
    frames = frames_of(extracted(indexed) / "images/WALK")
    archive = shell(script)
    relicfs("revert", archive / "images/WALK")
    archive.commit()
    assert frames_of(archive / "images/WALK") == frames and not (archive / "images/NEW").exists()
    [aside] = indexed.parent.glob(".relicfs/*/aside-*")
    assert sorted(file.name for file in (aside / "images/NEW").iterdir()) == kept
    assert [played(aside / "images/NEW" / name) for name in kept] == [FRAMES["STILL"]] * 2


def test_a_revert_keeps_what_was_saved_in_a_scratch_folder(indexed, shell):
    archive = shell("mv WALK WALK.bak; cp $STILL WALK.bak/001.png; $RELICFS revert WALK.bak; mkdir WALK.bak")
    assert list((archive / "images/WALK.bak").iterdir()) == []
    assert [played(file) for file in indexed.parent.glob(".relicfs/*/aside-*/images/WALK.bak/*")] == [FRAMES["STILL"]]


@pytest.mark.parametrize("path, left", [
    ("WALK", {"WALK": "WALK", "AURA": "AURA", "RUN": "WALK"}),
    ("RUN", {"WALK": "AURA"}),
])
def test_a_folder_whose_old_name_is_taken_is_a_new_one_with_all_its_frames(path, left, indexed, shell):
    before = extracted(indexed) / "images"
    archive = shell(f"mv WALK RUN; mv AURA WALK; $RELICFS revert {path}")
    for step in (lambda: None, archive.commit):
        step()
        folders = [archive / "images" / name for name in ("WALK", "AURA", "RUN")]
        counts = {folder.name: len(frames_of(folder)) for folder in folders if folder.exists()}
        assert counts == {name: len(frames_of(before / old)) for name, old in left.items()}


def test_a_preview_is_refused_while_frames_of_a_fixed_number_wait(fixture_set, mount):
    pictures, folder = fixture_set("small-lbx-mom") / "PICTURES.LBX", "images/003_MIXED"
    archive = mount(pictures, "-w")
    animated = as_apng(shifted(frames_of(archive / folder)))
    shutil.copytree(archive / folder, archive / "images/T")
    shutil.rmtree(archive / folder)
    (archive / "images/T").rename(archive / folder)
    with pytest.raises(OSError):
        save(archive / preview_of(folder), animated)
    assert "the same picture" in str(archive.status()["refused"])
    assert kept_in("refused", pictures) == [animated]


def test_the_preview_of_an_animation_that_is_named_like_a_still_stands_for_its_frames(twins, shell):
    archive = shell("cp $STILL DARK.png; cp $ANIMATED ../previews/WALK~*.png; $RELICFS revert ../previews/WALK~*.png")
    assert len(frames_of(archive / "images/WALK")) == 3
    [preview] = (archive / "previews").glob("WALK~*.png")
    shutil.rmtree(archive / "images/WALK")
    with pytest.raises(OSError):
        save(preview, as_apng(dots(5)))
    assert kept_in("refused", twins) == [as_apng(dots(5))]
