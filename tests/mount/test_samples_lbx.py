"""Master of Magic's real files, and look-alikes of Master of Orion II, against their tables."""

import hashlib
import re
import struct
from collections import Counter
from functools import cache

import pytest
from archives import lbx_entries
from driver import (Mounter, pixels, relicfs, require_fuse, run, sample, sample_table,
                    sanitizers_watched)
from inspection import (check_pngs, check_preview, check_wavs, count_notes, frame_files,
                        read_index, views_under)
from PIL import Image

KINDS = "image tiles palette font table voc xmidi wav driver empty raw".split()


@pytest.fixture(scope="module")
def games(tmp_path_factory):
    """Both games, copied out of one mount by `cp -r`, so that each view is made only once."""
    require_fuse()
    source = sample("lbx")
    folder = tmp_path_factory.mktemp("games")
    mounter = Mounter(folder)
    with sanitizers_watched(tmp_path_factory.mktemp("sanitizers")):
        try:
            mounted = mounter(source)
            assert run("cp", "-r", mounted.point, folder / "copy").stderr == ""
            assert mounted.status()["damaged"] == []
        finally:
            mounter.clear()
    return folder / "copy"


@cache
def pictures_by_entry(folder):
    return {picture["entry"]: (picture, frame_files(folder, picture))
            for picture in read_index(folder)["pictures"] if picture["kind"] == "picture"}


def frame_of(games, row):
    picture, files = pictures_by_entry(games / row["archive"])[int(row["entry"])]
    return picture, files[int(row["frame"])]


def archive_rows():
    return [row for row in sample_table("lbx/EXPECTED.tsv") if row["type"] != "smacker"]


def test_counts_of_entries_kinds_frames_and_pixels(games):
    for row in archive_rows():
        folder = games / row["archive"]
        entries = read_index(folder)["entries"]
        pictures = pictures_by_entry(folder).values()
        found = Counter(entry["kind"] for entry in entries)
        found["entries"] = len(entries)
        found["frames"] = sum(len(files) for _, files in pictures)
        found["pixels"] = sum(len(files) * picture["width"] * picture["height"]
                              for picture, files in pictures)
        expected = Counter({key: int(row[key]) for key in KINDS + ["entries", "frames", "pixels"]})
        assert found == expected, row["archive"]
        assert not any(entry["name"] for entry in entries[int(row["labels"]):]), row["archive"]


def test_raw_entries_are_byte_exact(games):
    for row in archive_rows():
        shown = [file.read_bytes() for file in sorted((games / row["archive"] / "raw").iterdir())]
        assert shown == lbx_entries(sample("lbx/" + row["archive"]).read_bytes()), row["archive"]


def test_a_smacker_video_passes_through(games):
    video = "moo2/synthetic/INTRO.LBX"
    assert (games / video).read_bytes() == sample("lbx/" + video).read_bytes()


def drawn_indices(image):
    """The palette indices, with 0 for undrawn pixels."""
    alphas = image.info.get("transparency", b"")
    undrawn = {alphas} if isinstance(alphas, int) else {i for i, a in enumerate(alphas) if a == 0}
    return image.tobytes().translate(bytes(0 if i in undrawn else i for i in range(256)))


def test_every_row_of_the_image_table(games):
    wrong = []
    for row in sample_table("lbx/IMAGES.tsv"):
        picture, file = frame_of(games, row)
        with Image.open(file) as image:
            size, rgba = pixels(image)
            found = [*size, hashlib.sha256(rgba).hexdigest(),
                     hashlib.sha256(drawn_indices(image)).hexdigest(),
                     picture["palette"].removesuffix("+self")]
        if found != [int(row["width"]), int(row["height"]), row["rgba_sha256"], row["index_sha256"],
                     row["palette source"].removesuffix("+self")]:
            wrong.append(str(file.relative_to(games)))
    assert wrong == []


def six_bit_colours(file):
    """What exporters agree on: opaque pixels, in the game's own depth of colour."""
    size, rgba = pixels(file)
    return size, [(red >> 2, green >> 2, blue >> 2) if alpha == 255 else (0, 0, 0)
                  for red, green, blue, alpha in struct.iter_unpack("4B", rgba)]


def test_pictures_equal_those_of_another_exporter(games):
    for row in sample_table("lbx/mom/reference-png/INDEX.tsv"):
        reference = sample("lbx/mom/reference-png/" + row["file"])
        assert six_bit_colours(frame_of(games, row)[1]) == six_bit_colours(reference), row["file"]


def test_every_png_passes_pngcheck(games):
    assert check_pngs(games) > sum(int(row["frames"]) for row in archive_rows())


def test_previews_play_their_frames(games):
    """The longest animation of each archive, and its first picture."""
    for row in archive_rows():
        folder = games / row["archive"]
        pictures = [picture for picture, _ in pictures_by_entry(folder).values()]
        for picture in pictures[:1] + sorted(pictures, key=lambda each: each["frames"])[-1:]:
            check_preview(folder, picture)


def test_every_sound_has_a_wav_of_its_length(games):
    lengths = check_wavs(views_under(games, "audio", "*.wav"))
    assert len(lengths) == sum(int(row["voc"]) + int(row["wav"]) for row in archive_rows())
    assert min(lengths) > 0


def test_wavs_hold_what_ffmpeg_finds_in_the_vocs(games, tmp_path):
    folder = games / "mom/CMBTSND.LBX"
    sounds = [entry for entry in read_index(folder)["entries"] if entry["kind"] == "voc"]
    inputs, outputs = [], []
    for number, entry in enumerate(sounds):
        raw, wav = entry["files"]
        (tmp_path / f"{number}.voc").write_bytes((folder / raw).read_bytes()[16:])
        inputs += ["-i", f"{number}.voc", "-i", folder / wav]
    for stream in range(2 * len(sounds)):
        outputs += ["-map", stream, "-f", "u8", f"{stream}.pcm"]
    run("ffmpeg", "-v", "error", *inputs, *outputs)
    decoded = [(tmp_path / f"{stream}.pcm").read_bytes() for stream in range(2 * len(sounds))]
    assert decoded[0::2] == decoded[1::2] and all(decoded)


def test_every_tune_is_standard_midi(games):
    notes = [count_notes(file) for file in views_under(games, "audio", "*.mid")]
    assert len(notes) == sum(int(row["xmidi"]) for row in archive_rows())
    assert sorted(notes)[len(notes) // 2] > 50


def test_grep_finds_spell_descriptions_and_help(mount):
    game = mount(sample("lbx/mom"))
    found = run("sh", "-c", "grep -ri barracks */text", cwd=game.point).stdout
    assert re.search(r"^HELP\.LBX/text/.*:\S+\t.*[Bb]arracks", found, re.MULTILINE)
    spells = run("grep", "-rh", "", game / "DESC.LBX/text").stdout.splitlines()
    stored = lbx_entries(sample("lbx/mom/DESC.LBX").read_bytes())[0]
    count, size = struct.unpack_from("<HH", stored)
    second = stored[4 + size:stored.index(0, 4 + size)].decode()
    assert (len(spells), spells[1]) == (count, f"1\t{second}") and "mud" in second
    assert game.status()["cache"]["pictures_decoded"] == 0


def test_check_passes_on_the_whole_game():
    assert " 0 damaged" in relicfs("check", sample("lbx/mom")).stdout
