"""What the games can load and show: blocks of memory, boxes of text, and sounds."""

import io
import os
import random
import shutil
import struct
import wave
from contextlib import suppress
from pathlib import Path

import pytest
from driver import copy_samples, relicfs, sample
from editing import as_png, read_lbx, rows, save
from PIL import Image
from texts import write_strings
from versions import archives, lines_with, new_mod

LIMITS_OFF = ("-o", "limits=off")
LETTER_SPACINGS_AT = 0x17A
VOC_RATE_AT = 16 + 26 + 4


@pytest.fixture
def game(fixture_set):
    return fixture_set("limits-blocks")


def accepted(files, game, *flags):
    return relicfs("pack", *flags, new_mod(files), game).stderr


def refused(files, game, *flags):
    before = archives(game)
    message = relicfs("pack", *flags, new_mod(files), game, status=1).stderr
    assert archives(game) == before
    return message


def noise(size, seed, holes=False):
    """In indices that every palette of the fixtures has."""
    chance = random.Random(seed)
    picture = Image.frombytes("P", size, bytes(0 if holes and chance.random() < 0.08 else chance.randrange(17, 200)
                                               for _ in range(size[0] * size[1])))
    picture.putpalette(bytes(3) + chance.randbytes(765))
    return as_png(picture, transparency=0)


def wav(samples, rate=44100, channels=1, bits=16, tag=1, extra=b""):
    frame = channels * bits // 8
    body = (struct.pack("<4s4sI2H2I2H", b"WAVE", b"fmt ", 16, tag, channels, rate, rate * frame, frame, bits) + extra
            + b"data" + struct.pack("<I", len(samples)) + samples)
    return b"RIFF" + struct.pack("<I", len(body)) + body


def hiss(seconds, rate=44100):
    return wav(random.Random(1).randbytes(2 * round(rate * seconds)), rate)


def padded(game, archive, index, size):
    return {f"{archive}/raw/{index:03}.bin": read_lbx(game / archive)[index].ljust(size, b"\0")}


def test_the_fixtures_and_the_shipped_game_are_within_every_limit(game):
    assert relicfs("check", game).stderr == ""
    assert "over the limit" not in relicfs("check", sample("lbx/mom")).stderr


def test_noise_in_a_figure_is_refused_and_in_one_facing_is_not(game):
    def facings(entries):
        return {f"FIGURES3.LBX/images/{entry:03}/{frame:03}.png": noise((28, 30), 4 * entry + frame)
                for entry in entries for frame in range(4)}

    message = refused(facings(range(8, 16)), game)
    assert "a figure's facings (8-15)" in message and "over the limit of 25392" in message
    assert "grew" not in accepted(facings([7, 8]), game)
    accepted(facings(range(8, 16)), game, *LIMITS_OFF)
    assert "a figure's facings (8-15)" in relicfs("check", game, status=1).stderr


def test_noise_in_the_ground_of_a_battle_is_refused(game):
    files = {f"CMBGRASS.LBX/images/{entry:03}.png": noise((32, 28), entry) for entry in range(58)}
    assert "over the limit of 49088" in refused(files, game)


def test_a_frame_that_is_played_from_disk_fits_or_is_refused(fixture_set):
    game = fixture_set("limits-mom")
    accepted({"INTRO.LBX/images/010/005.png": noise((320, 200), 1)}, game)
    offsets = struct.unpack_from("<8I", read_lbx(game / "INTRO.LBX")[10], 18)
    assert 60000 < max(end - start for start, end in zip(offsets, offsets[1:])) <= 65520
    assert "entry 10, frame 0" in refused({"INTRO.LBX/images/010/000.png": noise((320, 200), 2, holes=True)}, game)


@pytest.mark.parametrize("name", ["LOAD.LBX", "MAINSCRN.LBX", "MAIN.LBX"])
def test_a_frame_that_is_drawn_from_memory_fits_a_segment_too(fixture_set, name):
    game = fixture_set("limits-mom")
    (game / "INTRO.LBX").replace(game / name)
    files = {f"{name}/images/010/000.png": noise((320, 200), 2, holes=True)}
    assert "over the limit of 65520" in refused(files, game, "-o", "palette=FONTS.LBX#2")


@pytest.mark.parametrize("archive, index, most", [
    ("SOUNDFX.LBX", 36, 56287), ("MUSIC.LBX", 100, 5583), ("SOUNDFX.LBX", 17, 55631)])
def test_a_raw_entry_may_fill_its_block_and_no_more(game, archive, index, most):
    assert "16 bytes over the limit" in refused(padded(game, archive, index, most + 1), game)
    assert accepted(padded(game, archive, index, most), game) == ""


def test_a_tune_and_a_sound_share_their_block_in_either_order(game):
    sound, tune = padded(game, "SOUNDFX.LBX", 17, 40000), padded(game, "MUSIC.LBX", 102, 20000)
    assert "a battle's sound" in refused(sound | tune, game)
    accepted(sound, game)
    assert "a battle's sound" in refused(tune, game)
    relicfs("revert", game)
    accepted(tune, game)
    assert "a battle's sound" in refused(sound, game)


def test_one_pack_may_take_a_blocks_room_from_one_archive_for_another(game):
    shrunk = padded(game, "SOUNDFX.LBX", 17, 1000)
    accepted(padded(game, "SOUNDFX.LBX", 17, 40000), game)
    accepted(shrunk | padded(game, "MUSIC.LBX", 102, 20000), game)
    relicfs("check", game)


def test_a_sound_takes_the_room_that_the_packs_pictures_leave(game):
    """SOUNDFX comes before SPECFX by name. Both entries are loaded for Call the Void."""
    accepted({"SPECFX.LBX/images/012.png": as_png(((100, 100), bytes(40000)))}, game)
    picture = {"SPECFX.LBX/images/012.png": noise((100, 100), 1)}
    assert "Call the Void" in refused(picture | {"SOUNDFX.LBX/audio/102.wav": hiss(13.5, 8000)}, game)
    assert "has room for" in accepted(picture | {"SOUNDFX.LBX/audio/102.wav": hiss(6, 11111)}, game)
    assert relicfs("check", game).stderr == ""


def test_a_picture_lends_room_to_a_sound_and_gets_it_back(game):
    before = archives(game)
    room = 60784 - (len(read_lbx(game / "SPECFX.LBX")[12]) // 16 + 1) * 16
    assert "of SPECFX.LBX are re-encoded" in accepted(padded(game, "SOUNDFX.LBX", 102, room), game)
    assert relicfs("check", game).stderr == ""
    relicfs("revert", game / "SOUNDFX.LBX")
    assert archives(game) == before


@pytest.mark.parametrize("command", ["revert", "undo"])
def test_an_archive_cannot_go_back_while_another_needs_its_room(game, command):
    small = padded(game, "MUSIC.LBX", 102, 0)
    accepted(padded(game, "MUSIC.LBX", 102, 20000), game)
    shutil.rmtree(game / ".relicfs")
    accepted(small, game)
    accepted(padded(game, "SOUNDFX.LBX", 17, 40000), game)
    before = archives(game)
    assert "SOUNDFX.LBX entry 17" in relicfs(command, game / "MUSIC.LBX", status=1).stderr
    assert archives(game) == before
    relicfs(command, *LIMITS_OFF, game / "MUSIC.LBX")
    [line] = lines_with("over the limit", relicfs("check", game, status=1).stderr)
    assert "SOUNDFX.LBX: the entries for a battle's sound" in line


@pytest.mark.parametrize("also_edited", [[], [103]])
def test_a_revert_that_would_pass_a_limit_leaves_a_waiting_move_or_says_that_it_took_it_back(game, mount, also_edited):
    small = padded(game, "MUSIC.LBX", 102, 0)
    [path] = small
    accepted(padded(game, "MUSIC.LBX", 102, 20000), game)
    shutil.rmtree(game / ".relicfs")
    for files in [small, *(padded(game, "MUSIC.LBX", index, 5000) for index in also_edited)]:
        accepted(files, game)
    accepted(padded(game, "SOUNDFX.LBX", 17, 40000), game)
    before, tree = archives(game), mount(game, "-w")
    (tree / path).rename(tree / "MUSIC.LBX/raw/.moved")
    result = relicfs("revert", tree / "MUSIC.LBX/raw/.moved", status=1)
    assert "SOUNDFX.LBX entry 17" in result.stderr and archives(game) == before
    assert ("is taken back" in result.stdout) == (not also_edited)
    assert (tree / ("MUSIC.LBX/raw/.moved" if also_edited else path)).read_bytes() == small[path]


@pytest.mark.parametrize("command", ["commit", "revert"])
def test_a_save_that_no_longer_fits_is_set_aside_and_blocks_nothing(game, mount, command):
    [(path, large)] = padded(game, "SOUNDFX.LBX", 17, 60000).items()
    [(other, fitting)] = padded(game, "SOUNDFX.LBX", 40, 9000).items()
    old = read_lbx(game / "SOUNDFX.LBX")[17]
    tree = mount(game, "-w", *LIMITS_OFF)
    # An archive is not repacked while one of its entries is open for writing.
    held = os.open(tree / "SOUNDFX.LBX/raw/000.bin", os.O_WRONLY)
    save(tree / path, large)
    save(tree / other, fitting)
    save(tree / "DESC.LBX/text/000.txt", b"0\tHello\n")
    tree.kill()
    with suppress(OSError):
        os.close(held)
    tree = mount(game, "-w")
    relicfs(command, tree / other if command == "revert" else tree.point, status=None)
    refusal = rows(tree, "refused")[path]
    assert "over the limit" in refusal["reason"] and Path(refusal["kept"]).read_bytes() == large
    tree.unmount()
    sounds = read_lbx(game / "SOUNDFX.LBX")
    assert sounds[17] == old and (sounds[40] == fitting) == (command == "commit")
    assert b"Hello" in (game / "DESC.LBX").read_bytes() and relicfs("check", game).stderr == ""


@pytest.mark.parametrize("path", ["FONTS.LBX/raw/000_FONTS.bin", "FONTS.LBX/raw/002*", "SPECFX.LBX/raw/000.bin",
                                  "SOUNDFX.LBX/raw/000.bin", "MUSIC.LBX/raw/000.bin"])
def test_an_entry_that_the_game_decodes_cannot_be_emptied(game, path):
    relicfs("extract", "--only", "raw", game, "tree")
    files = {str(next(Path("tree").glob(path)).relative_to("tree")): b""}
    assert "the file is empty" in refused(files, game)
    accepted(files, game, *LIMITS_OFF)


@pytest.mark.parametrize("name, index", [("FONTS.LBX", 1), ("TERRAIN.LBX", 1), ("TERRAIN.LBX", 2)])
def test_an_entry_with_no_header_cannot_be_cut_short(tmp_path, name, index):
    game = copy_samples(tmp_path / "game", f"lbx/mom/{name}").parent
    path, whole = relicfs("ls", game, f"{name}/raw").stdout.splitlines()[index], read_lbx(game / name)[index]
    for size in 0, len(whole) - 1:
        assert f"the game reads {len(whole)} bytes" in refused({path: whole[:size]}, game)
    accepted({path: whole[:-1] + b"\7"}, game)
    accepted({path: b""}, game, *LIMITS_OFF)


def test_an_entry_of_no_known_kind_can_be_emptied(fixture_set):
    game = fixture_set("limits-mom")
    accepted({"MAIN.LBX/raw/002_FILLER.bin": b""}, game)
    assert read_lbx(game / "MAIN.LBX")[2] == b""


@pytest.mark.parametrize("name, index, is_warned", [
    ("VORTEX", 0, False), ("VORTEX", 1, True), ("SPELLSCR", 6, True), ("SPECFX", 45, False)])
def test_growth_is_warned_of_where_the_entry_has_no_limit(game, name, index, is_warned):
    shutil.copyfile(game / "SOUNDFX.LBX", game / f"{name}.LBX")
    assert ("may not fit" in accepted(padded(game, f"{name}.LBX", index, 9000), game)) == is_warned


@pytest.mark.parametrize("seconds, rate, period", [(1, 44100, 45), (0.1, 48000, 45), (1, 11111, 90)])
def test_a_sound_that_fits_gets_the_best_rate(game, seconds, rate, period):
    assert "grew" not in accepted({"SOUNDFX.LBX/audio/002.wav": hiss(seconds, rate)}, game)
    assert read_lbx(game / "SOUNDFX.LBX")[2][VOC_RATE_AT] == 256 - period


@pytest.mark.parametrize("seconds, rate", [(3, 44100), (5.5555, 11111), (13, 8000)])
def test_a_long_sound_gets_the_highest_rate_that_fits(game, seconds, rate):
    assert "has room for 56287 bytes" in accepted({"SOUNDFX.LBX/audio/036.wav": hiss(seconds, rate)}, game)
    entry = read_lbx(game / "SOUNDFX.LBX")[36]
    period = 256 - entry[VOC_RATE_AT]
    assert len(entry) <= 56287 < len(entry) * period / (period - 1)
    assert (len(entry) - 49) * period / 1e6 == pytest.approx(seconds, rel=0.001)


def test_a_sound_that_fits_at_no_rate_is_refused_and_keeps_its_rate_without_limits(game):
    files = {"SOUNDFX.LBX/audio/036.wav": hiss(15, 8000)}
    assert "14.0 seconds fit" in refused(files, game)
    accepted({"SOUNDFX.LBX/audio/036.wav": hiss(14.0, 8000)}, game)
    accepted(files, game, *LIMITS_OFF)
    assert len(read_lbx(game / "SOUNDFX.LBX")[36]) == 49 + 15 * 8000


@pytest.mark.parametrize("archive", ["SOUNDFX.LBX", "MUSIC.LBX"])
def test_a_raw_sound_that_is_cut_anywhere_is_refused(game, mount, archive):
    tree = mount(game, "-w")
    file = tree / archive / "raw/001.bin"
    whole = file.read_bytes()
    for size in {*range(1, 80), len(whole) // 2, len(whole) - 1} & set(range(len(whole))):
        with pytest.raises(OSError):
            save(file, whole[:size])
    assert "limits=off" in rows(tree, "refused")[f"{archive}/raw/001.bin"]["reason"]
    assert file.read_bytes() == whole


def test_another_kind_of_sound_file_is_refused_as_a_raw_entry(game, mount):
    midi = (mount(game) / "MUSIC.LBX/audio/001.mid").read_bytes()
    for path, content in ("MUSIC.LBX/raw/001.bin", midi), ("SOUNDFX.LBX/raw/001.bin", hiss(0.01)):
        assert "limits=off" in refused({path: content}, game)
        accepted({path: content}, game, *LIMITS_OFF)


def lines(count, letters):
    """So many words that each fill more than half a line."""
    return " ".join(["m" * letters] * count)


@pytest.mark.parametrize("path, key, letters, most, subject", [
    ("HELP.LBX/text/002.txt", "0.text", 14, 14, "string 0 of entry 2"),
    ("HELP.LBX/text/002.txt", "1.text", 14, 13, "string 1 of entry 2"),
    ("HELP.LBX/text/002.txt", "3.text", 14, 13, "string 2 of entry 2, with those on its scroll"),
    ("BUILDESC.LBX/text/000.txt", "1", 12, 6, "string 1 of entry 0"),
    ("DESC.LBX/text/000.txt", "1", 17, 4, "string 1 of entry 0"),
])
def test_a_string_may_fill_its_box_and_no_more(game, path, key, letters, most, subject):
    message = refused({path: f"{key}\t{lines(most + 1, letters)}\n".encode()}, game)
    assert subject in message and f"over the limit of {most}" in message
    assert accepted({path: f"{key}\t{lines(most, letters)}\n".encode()}, game) == ""


def test_a_word_may_be_as_wide_as_its_box_and_line_breaks_count(game):
    path = "BUILDESC.LBX/text/000.txt"
    accepted({path: b"0\tA " + b"m" * 21 + b"\n"}, game)
    assert "a word in string 0" in refused({path: b"0\tA " + b"m" * 22 + b"\n"}, game)
    assert "string 0" in refused({path: b"0\t" + b"A\\n" * 6 + b"A\n"}, game)


def test_the_headline_of_a_battles_result_has_one_line(game):
    table = struct.pack("<2H", 12, 150) + b"".join(b"Some words".ljust(150, b"\0") for _ in range(12))
    shutil.copyfile(game / "DESC.LBX", game / "MESSAGE.LBX")
    accepted({"MESSAGE.LBX/raw/000.bin": table}, game, *LIMITS_OFF)
    path, wide = "MESSAGE.LBX/text/000.txt", lines(6, 8)
    for record in 5, 9:
        assert "pixels over the limit of 316" in refused({path: f"{record}\t{wide}\n".encode()}, game)
    accepted({path: f"4\t{wide}\n5\t{lines(5, 8)}\n10\t{wide}\n".encode()}, game)


def spaced_font(game, pixels):
    fonts = bytearray(read_lbx(game / "FONTS.LBX")[0])
    fonts[LETTER_SPACINGS_AT + 2 * 4] = pixels
    return {"FONTS.LBX/raw/000_FONTS.bin": fonts}


def word(letters):
    return {"BUILDESC.LBX/text/000.txt": b"0\t" + b"m" * letters}


def test_a_font_that_blanks_a_string_is_refused(game):
    accepted(word(21), game)
    assert "in BUILDESC.LBX, the width of a word in string 0" in refused(spaced_font(game, 2), game)
    assert "line 1: the width" in refused(spaced_font(game, 2) | word(20), game)
    accepted(spaced_font(game, 2), game, *LIMITS_OFF)
    assert "a word in string 0" in relicfs("check", game, status=1).stderr


def test_a_font_and_its_text_change_and_go_back_together(game):
    before = archives(game)
    accepted(spaced_font(game, 0) | word(24), game)
    assert "in BUILDESC.LBX" in relicfs("revert", game / "FONTS.LBX", status=1).stderr
    accepted(spaced_font(game, 2) | word(18), game)
    relicfs("revert", game)
    assert archives(game) == before


def test_one_refusal_names_bad_characters_and_every_string_that_overruns_its_box(game, mount):
    archive = write_strings(game / "BUILDESC.LBX", ["text"] * 6, width=200)
    high = lines(7, 12)
    text = f"1\tfine\n2\t{high}\n3\tcafé\n4\t{high} {'m' * 30}\n0\t{high}\n".encode()
    path = f"{archive.name}/text/000.txt"
    tree = mount(game, "-w")
    with pytest.raises(OSError):
        save(tree / path, text)
    status = relicfs("status", tree.point, status=None).stdout
    assert b"fine" not in (tree / path).read_bytes()
    tree.unmount()
    for report in refused({path: text}, game), status:
        assert [report.count(f"line {number}:") for number in range(1, 6)] == [0, 1, 1, 1, 1]
        assert report.count("shorten it") == 1


def test_thousands_of_strings_over_their_box_make_a_short_report(game):
    write_strings(game / "DESC.LBX", ["text"] * 3000, width=110)
    files = {"DESC.LBX/text/000.txt": "".join(f"{number}\t{'m' * 50}\n" for number in range(3000)).encode()}
    message = refused(files, game)
    assert len(message.splitlines()) < 110 and "2900 more, in lines 101-3000" in message
    accepted(files, game, *LIMITS_OFF)
    message = relicfs("check", game, status=1).stderr
    assert len(message.splitlines()) < 110 and "2900 more" in message


@pytest.mark.parametrize("has_fonts", [True, False])
def test_a_text_that_fills_its_record_is_refused(game, has_fonts):
    if not has_fonts:
        (game / "FONTS.LBX").unlink()
    for path, key, length in ("HELP.LBX/text/002.txt", "0.text", 999), ("BUILDESC.LBX/text/000.txt", "0", 199):
        assert "lines over the limit" in refused({path: f"{key}\t{('long words ' * 99)[:length]}\n".encode()}, game)


@pytest.mark.parametrize("archive, most, name", [("LISTDAT.LBX", 49, "mom"), ("NAMES.LBX", 14, "moo1")])
def test_a_string_that_is_copied_to_less_room_than_its_record(game, archive, most, name):
    path = f"{archive}/text/000.txt"
    assert f"1 byte over the limit of {most}" in refused({path: b"0\t" + b"m" * (most + 1)}, game, "-o", f"game={name}")
    accepted({path: b"0\t" + b"m" * most}, game, "-o", f"game={name}")


def test_master_of_orion_counts_its_records(fixture_set):
    game = fixture_set("small-text")
    files = {"DIPLOMAT.LBX/raw/001.bin": struct.pack("<2H400x", 2, 200)}
    assert "exactly 1 records" in refused(files, game)
    accepted(files, game, *LIMITS_OFF)


def test_a_wav_entry_has_its_data_chunk_at_byte_36(fixture_set):
    game = fixture_set("small-sound")
    listed = wav(bytes(range(200)), 22050, bits=8, extra=b"LIST\4\0\0\0INFO")
    accepted({"SOUNDS.LBX/audio/003.wav": listed}, game)
    entry = read_lbx(game / "SOUNDS.LBX")[3]
    assert entry[36:40] == b"data" and entry[44:] == bytes(range(200))
    assert "byte 36" in refused({"SOUNDS.LBX/raw/003.wav": listed}, game)
    assert "cut short" in refused({"SOUNDS.LBX/raw/003.wav": entry[:100]}, game)


@pytest.mark.parametrize("saved, channels", [
    (wav(struct.pack("<4f", 0.5, -0.5, 0.25, 0), channels=2, bits=32, tag=3), 2),
    (wav(b"\0\0\x40\0\0\xc0\0\0\x20\0\0\0", bits=24), 1),
    (wav(b"".join(struct.pack("<h", level) * 6 for level in (16384, -16384, 8192, 0)), channels=6), 1),
], ids=["float", "24 bits", "six channels"])
def test_a_bank_converts_what_the_game_cannot_play(fixture_set, mount, saved, channels):
    tree = mount(fixture_set("small-mqdb") / "Sounds.wdb", "-w")
    for name in "STEP.wav", "NEW.wav":
        save(tree / "audio" / name, saved)
    tree.commit()
    for name in "STEP.wav", "NEW.wav":
        with wave.open(io.BytesIO((tree / "audio" / name).read_bytes())) as sound:
            assert sound.getparams()[:3] == (channels, 2, 44100)
            assert struct.unpack("<4h", sound.readframes(4)) == (16384, -16384, 8192, 0)


def test_a_bank_keeps_what_the_game_plays_and_refuses_what_is_cut(fixture_set, mount):
    game = fixture_set("small-mqdb")
    files = {"Sounds.wdb/audio/STEP.wav": wav(bytes(99), tag=0x55, extra=b"fact\4\0\0\0\0\0\0\0"),
             "Sounds.wdb/audio/CLANG.wav": wav(bytes(40), channels=2, extra=b"LIST\4\0\0\0INFO")}
    accepted(files, game)
    for view in "audio", "raw":
        assert "cut short" in refused({f"Sounds.wdb/{view}/STEP.wav": hiss(1)[:4096]}, game)
    tree = mount(game)
    assert {path: (tree / path).read_bytes() for path in files} == files


def test_an_empty_bank_has_an_audio_folder_to_copy_into(fixture_set, mount):
    bank = fixture_set("small-mqdb") / "Sounds.wdb"
    relicfs("extract", "--only", "raw", bank, "tree")
    for file in Path("tree/raw").iterdir():
        file.unlink()
    relicfs("pack", "tree", bank)
    tree = mount(bank, "-w")
    assert "audio" in [file.name for file in tree.point.iterdir()] and not any((tree / "audio").iterdir())
    save(tree / "audio/NEW.wav", hiss(0.01))
    tree.unmount()
    assert (mount(bank) / "audio/NEW.wav").read_bytes() == hiss(0.01)
