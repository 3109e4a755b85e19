"""Judging what relicfs shows by other people's decoders."""

import json
import struct
import wave

import mido
from driver import pixels, run
from PIL import Image, ImageSequence


def read_index(folder):
    return json.loads((folder / "index.json").read_bytes())


def frame_files(folder, picture):
    """The files of one object of the index's "pictures"."""
    path = folder / picture["path"]
    return sorted(path.iterdir()) if path.is_dir() else [path]


def views_under(folder, view, pattern):
    return sorted(folder.glob(f"**/{view}/**/{pattern}"))


def check_pngs(folder):
    files = views_under(folder, "images", "*.png") + views_under(folder, "previews", "*.png")
    run("xargs", "-0", "-r", "pngcheck", "-q", input="\0".join(map(str, files)))
    return len(files)


def check_preview(folder, picture):
    """Plays the preview with Pillow. Each frame must equal its file under images/."""
    preview = folder / "previews" / picture["path"].removeprefix("images/").removesuffix(".png")
    stills = frame_files(folder, picture)
    with Image.open(f"{preview}.png") as animation:
        assert animation.n_frames == len(stills), preview
        for frame, still in zip(ImageSequence.Iterator(animation), stills):
            assert pixels(frame) == pixels(still), still
            assert len(stills) == 1 or frame.info["duration"] > 0


def check_wavs(files):
    """sox must find the length that the header claims. Returns the lengths in samples."""
    lengths = [int(line) for line in run("sox", "--info", "-s", *files).stdout.split()]
    for file, length in zip(files, lengths, strict=True):
        with wave.open(str(file)) as sound:
            assert len(sound.readframes(length)) == (
                length * sound.getsampwidth() * sound.getnchannels()), file
        assert struct.unpack_from("<I", file.read_bytes(), 4)[0] + 8 == file.stat().st_size, file
    return lengths


def count_notes(file):
    """Parses a MIDI file, in which every note that starts must end."""
    count = 0
    for track in mido.MidiFile(file).tracks:
        sounding = set()
        for message in track:
            if message.type == "note_on" and message.velocity > 0:
                sounding.add((message.channel, message.note))
                count += 1
            elif message.type in ("note_on", "note_off"):
                sounding.discard((message.channel, message.note))
        assert not sounding and track[-1].type == "end_of_track", file
    return count
