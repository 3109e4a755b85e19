"""Folders of pictures that are moved, with a plain folder as the model."""

import random
import shutil
import subprocess
from pathlib import Path

import pytest
from animations import dots, extracted
from driver import frames_of, relicfs
from editing import as_png
from PIL import Image, ImageChops

COUNTS = {"A": 3, "B": 2, "C": 4}
STEPS = 3 * ["rm -rf {other}; mv {one} {other}"] + [
    "rm -rf {other}; cp -r {one} {other}",
    "mv {one} T; [ ! -e {other} ] || mv {other} {one}; mv T {other}",
    "rm -r {one}; mkdir {one}; cp {new} {one}/{place}",
    "cp {new} {one}/{place}",
    "cp {new} {one}/.new; mv {one}/.new {one}/{place}",
    "mv {one}/{frame} {one}/{frame}~; cp {new} {one}/{frame}; rm {one}/{frame}~",
    "[ {frame} = {place} ] || mv {one}/{frame} {one}/{place}",
    "mkdir -p {other}; mv {one}/{frame} {other}/{place}; rmdir --ignore-fail-on-non-empty {one}",
]


def animations_in(images):
    return {folder.name: frames_of(folder) for folder in images.iterdir()}


@pytest.mark.parametrize("seed", range(8))
def test_a_mount_shows_and_packs_what_a_plain_folder_would_hold(seed, tmp_path, mount):
    chance, model, archive = random.Random(seed), tmp_path / "model/images", tmp_path / "game/Moves.ff"
    pictures, new = iter(dots(24, (24, 2))), tmp_path / "new.png"
    for name, count in COUNTS.items():
        (model / name).mkdir(parents=True)
        for number in range(count):
            (model / name / f"{number:03}.png").write_bytes(as_png(next(pictures)))
    archive.parent.mkdir()
    relicfs("pack", "--new", "ff", model.parent, archive)
    for _ in range(2):
        tree, steps = mount(archive, "-w"), []
        for _ in range(6):
            one = chance.choice(sorted(model.iterdir()))
            new.write_bytes(as_png(next(pictures)))
            steps.append(chance.choice(STEPS).format(
                one=one.name, other=chance.choice([name for name in "ABCD" if name != one.name]), new=new,
                frame=chance.choice(sorted(one.iterdir())).name, place=f"{chance.randrange(4):03}.png"))
            for images in model, tree / "images":
                subprocess.run(["sh", "-ec", steps[-1]], cwd=images, check=True)
            assert animations_in(tree / "images") == animations_in(model), steps
        tree.unmount()
        packed = extracted(archive) / "images"
        assert animations_in(packed) == animations_in(model), steps
        # The commit has numbered the frames anew.
        shutil.rmtree(model)
        shutil.copytree(packed, model)


@pytest.mark.parametrize("script", [
    'cp -r "$1" T; cp "$3" "T/$2"; rm -r "$1"; mv T "$1"',
    'mv "$1" T; cp "$3" "T/$2"; mv T "$1"',
])
@pytest.mark.parametrize("archive, folder, file", [
    ("small-ealib/IMM1.LIB", "WIZARD.ANM", "003/001.png"),
    ("small-ealib/IMM1.LIB", "WIZARD.ANM/003", "001.png"),
    ("small-lbx-mom/FONTS.LBX", "000_FONTS", "font1.png"),
])
def test_an_edited_copy_of_a_folder_gives_what_a_save_in_place_does(archive, folder, file, script, fixture_set, mount):
    game, name = archive.split("/")
    archive, edited = fixture_set(game) / name, Path("edited.png").resolve()
    before = archive.read_bytes()
    with Image.open(extracted(archive) / "images" / folder / file) as picture:
        ImageChops.offset(picture, 1, 1).save(edited)
    tree, results = mount(archive, "-w"), []
    for way in 'cp "$3" "$1/$2"', script:
        subprocess.run(["sh", "-ec", way, "sh", folder, file, edited], cwd=tree / "images", check=True)
        tree.commit()
        results.append(archive.read_bytes())
        relicfs("revert", tree.point)
    assert results[1] == results[0] != before
