"""Random moves of animations and their frames, with a plain folder as the model."""

import random
import shutil
import subprocess

import pytest
from animations import dots, extracted
from driver import frames_of, relicfs
from editing import as_png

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
