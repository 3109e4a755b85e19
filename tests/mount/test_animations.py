"""All frames of an animation at once: as a folder, and as an animated PNG."""

import pytest
from animations import as_apng, dots, extracted, played, preview_of, save_frames, shifted
from driver import frames_of, relicfs
from editing import as_png, read_lbx, rows, save

MIXED = "images/003_MIXED"  # a figure on nothing, mostly in deltas
DELTAS = "images/002_DELTAS"


@pytest.fixture
def pictures(fixture_set):
    return fixture_set("small-lbx-mom") / "PICTURES.LBX"


@pytest.fixture
def indexed(fixture_set):
    return fixture_set("small-mqdb") / "Indexed.ff"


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
