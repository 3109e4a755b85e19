"""What the tests of editing share."""

import io
import os
import random
import struct
import time

from driver import pixels
from PIL import Image


def write_wt(path, entries):
    """A WT package of (name, bytes) pairs."""
    offset = 32 + 164 * len(entries)
    with open(path, "wb") as file:
        file.write(struct.pack("<24sQ", b"WT_Package_File", len(entries)))
        for name, data in entries:
            file.write(struct.pack("<24s128sIQ", name.encode(), b"art\\" + name.encode(), len(data), offset))
            offset += len(data)
        file.writelines(data for _, data in entries)
    return path


def read_wt(path):
    data = path.read_bytes()
    rows = [struct.unpack_from("<24s128sIQ", data, 32 + 164 * i)
            for i in range(struct.unpack_from("<Q", data, 24)[0])]
    assert all(offset + size <= len(data) for _, _, size, offset in rows)
    return [(name.rstrip(b"\0").decode("cp950"), data[offset:offset + size]) for name, _, size, offset in rows]


def read_lbx(path):
    data = path.read_bytes()
    count = struct.unpack_from("<H", data)[0]
    offsets = struct.unpack_from(f"<{count + 1}I", data, 8)
    assert offsets[-1] == len(data)
    return [data[start:end] for start, end in zip(offsets, offsets[1:])]


def as_png(picture, **settings):
    """PNG bytes of a Pillow image, or of what driver.pixels() gives."""
    out = io.BytesIO()
    (Image.frombytes("RGBA", *picture) if isinstance(picture, tuple) else picture).save(out, "PNG", **settings)
    return out.getvalue()


def repainted(file, seed=0, count=12):
    """The picture with some opaque pixels given other opaque colours that it already has, so that
    every format can store it exactly. None if it has too few."""
    size, data = pixels(file)
    chance = random.Random(seed)
    opaque = [at for at in range(0, len(data), 4) if data[at + 3] == 255]
    changed = bytearray(data)
    for _ in range(count * 20 if opaque else 0):
        to, source = chance.choice(opaque), chance.choice(opaque)
        count -= changed[to:to + 4] != data[source:source + 4]
        changed[to:to + 4] = data[source:source + 4]
        if count == 0:
            break
    return (size, bytes(changed)) if changed != data else None


def save(path, data):
    """Writes a file and lets a failed close raise."""
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC)
    try:
        assert os.write(descriptor, data) == len(data)
    finally:
        os.close(descriptor)


def wait_until(condition, seconds=20):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)


def rows(mount, key):
    """One of the lists of `relicfs status`, by path."""
    return {row["path"]: row for row in mount.status()[key]}
