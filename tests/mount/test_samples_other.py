"""The real MQDB, EALIB and WindThunder files against their tables."""

import csv
import hashlib
import operator
import struct
from collections import Counter

from driver import copy_samples, pixels, run, sample, sample_table
from inspection import check_pngs, check_preview, frame_files
from PIL import Image


def sha256(content):
    return hashlib.sha256(content).hexdigest()


def assert_picture(file, row, hash_column):
    size, rgba = pixels(file)
    assert (size, sha256(rgba)) == ((int(row["width"]), int(row["height"])), row[hash_column]), file


def rows_of(table, archive):
    return [row for row in sample_table(table) if row["archive"] == archive]


def test_mqdb_entries(mount):
    game = mount(sample("mqdb"))
    for counts in sample_table("mqdb/EXPECTED.tsv"):
        archive = counts["archive"]
        entries = {entry["id"]: entry for entry in game.index(archive)["entries"]}
        rows = rows_of("mqdb/ENTRIES.tsv", archive)
        assert len(list(game.point.glob(f"{archive}/raw/*"))) == len(entries) == len(rows)
        assert len(entries) == int(counts["named_entries"])
        assert len({entry["name"] for entry in entries.values()}) == int(counts["distinct_names"])
        for row in rows:
            entry = entries[int(row["id"])]
            content = (game / archive / entry["files"][0]).read_bytes()
            assert (entry["name"], len(content)) == (row["name"], int(row["size"]))
            assert sha256(content) == row["sha256"], row


def test_mqdb_images_and_animations(mount):
    game = mount(sample("mqdb"))
    for counts in sample_table("mqdb/EXPECTED.tsv"):
        folder = game / counts["archive"]
        files, animations = {}, {}
        for picture in game.index(counts["archive"])["pictures"]:
            name = picture["path"].removeprefix("images/").removesuffix(".png")
            names = picture.get("frame_names", [name])
            files.update(zip(names, frame_files(folder, picture), strict=True))
            if "frame_names" in picture:
                animations[name] = (len(names), " ".join(names))
        assert animations == {row["name"]: (int(row["frames"]), row["frame_names"])
                              for row in rows_of("mqdb/ANIMS.tsv", counts["archive"])}
        assert len(animations) == int(counts["animations"])
        assert sum(count for count, _ in animations.values()) == int(counts["animation_frames"])
        assert len(files) == int(counts["images"])
        for row in rows_of("mqdb/IMAGES.tsv", counts["archive"]):
            assert_picture(files[row["name"].removesuffix(".PNG")], row, "sha256_view")
    assert check_pngs(game.point) > len(sample_table("mqdb/IMAGES.tsv"))
    assert game.status()["damaged"] == []


def test_an_mqdb_preview_plays_in_ffmpeg(mount, tmp_path):
    archive = mount(sample("mqdb/CustomLobby-v4.ff"))
    picture = min((each for each in archive.index()["pictures"] if each["frames"] > 1),
                  key=lambda each: each["frames"] * each["width"] * each["height"])
    check_preview(archive.point, picture)
    preview = archive / (picture["path"].replace("images/", "previews/") + ".png")
    run("ffmpeg", "-v", "error", "-xerror", "-i", preview, "-fps_mode", "passthrough", "%03d.png")
    played = [pixels(file) for file in sorted(tmp_path.glob("*.png"))]
    assert played == [pixels(file) for file in frame_files(archive.point, picture)]


def test_ealib_members(mount):
    game = mount(sample("ealib"))
    for counts in sample_table("ealib/EXPECTED.tsv"):
        archive = counts["archive"]
        stored = sample("ealib/" + archive).read_bytes()
        entries = game.index(archive)["entries"]
        found = Counter(f"method{entry['method']}" for entry in entries)
        for entry, row in zip(entries, rows_of("ealib/ENTRIES.tsv", archive), strict=True):
            content = (game / archive / "raw" / row["name"]).read_bytes()
            assert (entry["name"], entry["method"]) == (row["name"], int(row["method"]))
            assert sha256(stored[entry["offset"]:][:entry["size"]]) == row["stored_sha256"]
            assert sha256(content) == row["unpacked_sha256"], row
            found.update(members=1, stored_bytes=entry["size"], unpacked_bytes=len(content))
        assert found == Counter({key: int(counts[key]) for key in counts if key != "archive"})


def test_ealib_pictures(mount):
    game = mount(sample("ealib"))
    for row in sample_table("ealib/IMAGES.tsv"):
        with Image.open(game / row["archive"] / "images" / f"{row['name']}.png") as image:
            assert sha256(image.tobytes()) == row["index_sha256"], row
            assert_picture(image, row, "rgba_sha256")
    assert check_pngs(game.point) == 2 * len(sample_table("ealib/IMAGES.tsv"))


def test_windthunder_fonts(mount):
    game = mount(sample("wt"))
    for row in sample_table("wt/IMAGES.tsv"):
        sheet, = game.point.glob(f"{row['file']}/images/**/*{row['image']}.png")
        assert_picture(sheet, row, "sha256_rgba")
    assert check_pngs(game.point) >= len(sample_table("wt/IMAGES.tsv"))


def test_windthunder_scripts_are_the_stored_big5_as_utf8(mount):
    game = mount(sample("wt"))
    strings = []
    for script in sample("wt").glob("*.sc0"):
        stored = script.read_bytes()
        assert (game / script.name / "raw" / script.name).read_bytes() == stored
        for view in game.point.glob(f"{script.name}/text/*.txt"):
            texts = [line.split("\t")[1] for line in view.read_text("utf-8").splitlines()]
            assert all(text.encode("cp950") in stored for text in texts if "\\" not in text)
            strings += texts
    assert any(not text.isascii() for text in strings)


def test_a_dbf_table_is_csv(mount):
    stored = sample("mqdb/loose/Grace.dbf").read_bytes()
    table, = mount(sample("mqdb/loose/Grace.dbf")).point.glob("text/*.csv")
    header, *rows = csv.reader(table.read_text("utf-8-sig").splitlines())
    assert len(rows) == struct.unpack_from("<I", stored, 4)[0]
    assert stored[32:43].rstrip(b"\0").decode() in header
    assert {len(row) for row in rows} == {len(header)}


def test_a_dialog_takes_its_pictures_from_the_archive_beside_it(mount, tmp_path):
    dialog = copy_samples(tmp_path / "pair", "mqdb/loose/CustomLobby.dlg", "mqdb/CustomLobby-v4.ff")
    pair = mount(dialog.parent)
    alone = mount(copy_samples(tmp_path / "alone", "mqdb/loose/CustomLobby.dlg"))
    lines = run("grep", "^DIALOG", pair / "CustomLobby.dlg/raw/CustomLobby.dlg").stdout.splitlines()
    assert len(lines) == len(list(alone.point.glob("previews/*.png")))
    backgrounds_seen = 0
    for line in lines:
        name, _, _, width, height, background = line.split("\t")[1].split(",")[:6]
        size, shown = pixels(pair / f"CustomLobby.dlg/previews/{name}.png")
        assert size == (int(width), int(height))
        behind = pair / f"CustomLobby-v4.ff/images/{background}.png"
        if behind.exists():
            with Image.open(behind) as image:
                expected = pixels(image.crop((0, 0, *size)))[1]
            same = sum(map(operator.eq, memoryview(shown).cast("I"), memoryview(expected).cast("I")))
            assert 0.1 < same / (size[0] * size[1]) < 1, name
            assert shown != pixels(alone / f"previews/{name}.png")[1]
            backgrounds_seen += 1
    assert backgrounds_seen > 0
