"""All frames of an animation at once: as a folder, and as an animated PNG."""

import os
import re
import shutil
import subprocess

import pytest
from animations import as_apng, dots, shifted, played
from driver import RELICFS, frames_of, relicfs
from editing import as_png, read_lbx, rows, save
from versions import new_mod

MIXED = "images/003_MIXED"  # a figure on nothing, mostly in deltas
DELTAS = "images/002_DELTAS"
FRAMES = {"STILL": dots(1, (6, 4)), "ANIMATED": dots(5, (6, 4))}


def preview_of(path):
    return path.replace("images/", "previews/") + ".png"


def save_frames(folder, frames):
    for path, frame in zip(sorted(folder.iterdir()), frames):
        save(path, as_png(frame))


def extracted(archive, name="tree"):
    tree = archive.parent.parent / name
    shutil.rmtree(tree, ignore_errors=True)
    relicfs("extract", archive, tree)
    return tree


def kept_in(folder, archive):
    return [kept.read_bytes() for kept in archive.parent.glob(f".relicfs/*/{folder}/*")]


@pytest.fixture
def pictures(fixture_set):
    return fixture_set("small-lbx-mom") / "PICTURES.LBX"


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


def test_shifted_deltas_are_packed_as_a_set(pictures):
    size = len(read_lbx(pictures)[3])
    tree = extracted(pictures)
    wanted = shifted(frames_of(tree / MIXED))
    save_frames(tree / MIXED, wanted)
    relicfs("pack", tree, pictures)
    assert frames_of(extracted(pictures, "after") / MIXED) == wanted
    assert len(read_lbx(pictures)[3]) <= size


def test_shifted_deltas_wait_for_the_commit(mount, pictures):
    archive = mount(pictures, "-w")
    wanted = shifted(frames_of(archive / MIXED))
    save_frames(archive / MIXED, wanted)
    assert any("held" in row.values() for row in rows(archive, "pending").values())
    archive.unmount()
    assert frames_of(extracted(pictures) / MIXED) == wanted


def test_a_set_that_erases_is_refused_unless_the_game_draws_it_afresh(pictures):
    tree = extracted(pictures)
    wanted = frames_of(tree / DELTAS)
    wanted[2] = (wanted[2][0], bytes(4) + wanted[2][1][4:])
    save_frames(tree / DELTAS, wanted)
    before = pictures.read_bytes()
    assert "cannot erase" in relicfs("pack", tree, pictures, status=1).stderr
    assert pictures.read_bytes() == before

    city = pictures.rename(pictures.with_name("CITYSCAP.LBX"))
    tree = extracted(city)
    save_frames(tree / DELTAS, wanted)
    assert "stored whole" in relicfs("pack", tree, city).stderr
    assert frames_of(extracted(city, "after") / DELTAS) == wanted
    assert read_lbx(city)[2][16] == 1


def test_an_animated_png_becomes_an_animation_in_an_ff(mount, indexed):
    archive = mount(indexed, "-w")
    still = next(path for path in sorted((archive / "images").glob("*.png")))
    save(still, as_apng(dots(3)))
    save(archive / "images/NEW.png", as_apng(dots(4)))
    archive.unmount()
    tree = extracted(indexed)
    assert frames_of(tree / "images" / still.stem) == dots(3)
    assert frames_of(tree / "images/NEW") == dots(4)
    assert not (tree / "images" / still.name).exists()


@pytest.mark.parametrize("fixtures, name, path", [
    ("small-lbx-mom", "PICTURES.LBX", "images/000_STILL.png"),
    ("small-lbx-mom", "PICTURES.LBX", DELTAS + "/001.png"),
    ("small-mqdb", "Indexed.ff", "images/WALK/000.png"),
    ("small-mqdb", "Plain.ff", "images/NEW.png"),
    ("small-mqdb", "Faces.dbi", "images/NEW.png"),
    ("small-wt", "WTImage.bin", "images/new.pcx.png"),
])
def test_an_animated_png_is_never_cut_to_one_frame(fixtures, name, path, fixture_set, tmp_path):
    archive = fixture_set(fixtures) / name
    before = archive.read_bytes()
    (tmp_path / "mod" / path).parent.mkdir(parents=True)
    (tmp_path / "mod" / path).write_bytes(as_apng(dots(3, (24, 16))))
    assert "animated PNG of 3 frames" in relicfs("pack", "mod", archive, status=1).stderr
    assert archive.read_bytes() == before


ANIMATIONS = [
    ("small-lbx-mom", "PICTURES.LBX", MIXED),
    ("small-lbx-moo2", "PICTURES.LBX", "images/003"),
    ("small-mqdb", "Indexed.ff", "images/WALK"),
    ("small-wt", "WTImage.bin", "images/walk.APS"),
    ("small-ealib", "IMM1.LIB", "images/WIZARD.ANM/002"),
]


@pytest.mark.parametrize("fixtures, name, path", ANIMATIONS)
def test_a_preview_takes_all_frames(fixtures, name, path, mount, fixture_set):
    source = fixture_set(fixtures) / name
    before = source.read_bytes()
    archive = mount(source, "-w")
    preview = archive / preview_of(path)
    frames = played(preview)
    save(preview, preview.read_bytes())
    save(preview, as_apng(frames))
    archive.commit()
    assert source.read_bytes() == before

    with pytest.raises(OSError):
        save(preview, as_png(frames[-1]))
    assert "single picture" in str(archive.status()["refused"])
    save(preview, as_apng(frames[::-1] if "ealib" in fixtures else shifted(frames)))
    archive.unmount()
    assert frames_of(extracted(source) / path) == (frames[::-1] if "ealib" in fixtures else shifted(frames))


def test_merged_frames_are_repeated_by_their_delays(mount, pictures):
    archive = mount(pictures, "-w")
    a, b, c, *_ = frames_of(archive / DELTAS)
    for duration, wanted in (100, [a, a, b, c, c]), (33, [a, a, c, c, c]), (40, [a, b, b, b, c]):
        save(archive / preview_of(DELTAS), as_apng(wanted, duration))
        assert frames_of(archive / DELTAS) == wanted
    for frames in [a, b, c], [a, b, c] * 2:
        with pytest.raises(OSError):
            save(archive / preview_of(DELTAS), as_apng(frames))
        assert f"has {len(frames)} frames, but the game needs 5" in str(archive.status()["refused"])
    assert frames_of(archive / DELTAS) == wanted
    for content in as_apng([c] * 5), as_apng([c] * 5, 33), as_png(c):
        save(archive / preview_of(DELTAS), content)
        assert frames_of(archive / DELTAS) == [c] * 5


def test_a_preview_in_an_ff_takes_any_length_and_size(mount, indexed):
    archive = mount(indexed, "-w")
    for frames in dots(3), dots(5, (9, 2)):
        save(archive / "previews/WALK.png", as_apng(frames))
        assert frames_of(archive / "images/WALK") == frames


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


def test_a_frame_is_not_reverted_out_of_a_folder_whose_move_waits(indexed, mount):
    archive = mount(indexed, "-w")
    frames = frames_of(archive / "images/WALK")
    (archive / "images/WALK").rename(archive / "images/RUN")
    assert "revert the folder" in relicfs("revert", archive / "images/RUN/001.png", status=1).stderr
    archive.commit()
    assert frames_of(archive / "images/RUN") == frames and not (archive / "images/WALK").exists()
