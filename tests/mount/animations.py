"""What the tests of animations share."""

import itertools
import shutil
import struct
import zlib

from driver import pixels, relicfs
from editing import as_png, save
from PIL import Image, ImageChops, ImageSequence


def played(file):
    """An animated PNG's frames, as driver.pixels() gives them."""
    with Image.open(file) as animation:
        return [pixels(frame) for frame in ImageSequence.Iterator(animation)]


def chunk(kind, content):
    return struct.pack(">I", len(content)) + kind + content + struct.pack(">I", zlib.crc32(kind + content))


def as_apng(frames, duration=100):
    """An animated PNG in which equal frames are merged, as many editors do."""
    merged = [(data, len(list(run))) for (_, data), run in itertools.groupby(frames)]
    width, height = frames[0][0]
    numbers = itertools.count()
    out = b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", struct.pack(">IIBBxxx", width, height, 8, 6))
    out += chunk(b"acTL", struct.pack(">II", len(merged), 0))
    for position, (data, count) in enumerate(merged):
        out += chunk(b"fcTL", struct.pack(">III8xHHxx", next(numbers), width, height, count * duration, 1000))
        rows = zlib.compress(b"".join(b"\0" + data[at:at + 4 * width] for at in range(0, len(data), 4 * width)))
        out += chunk(b"fdAT", struct.pack(">I", next(numbers)) + rows) if position else chunk(b"IDAT", rows)
    return out + chunk(b"IEND", b"")


def shifted(frames):
    return [pixels(ImageChops.offset(Image.frombytes("RGBA", *frame), 3, 0)) for frame in frames]


def dots(count, size=(7, 5)):
    """Frames of a red dot that moves along the top row."""
    width, height = size
    return [(size, bytes(4 * at) + b"\xff\0\0\xff" + bytes(4 * (width * height - at - 1))) for at in range(count)]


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
