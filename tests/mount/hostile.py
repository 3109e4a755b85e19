"""Files that claim far more than they hold, built byte by byte from the formats' layouts."""

import struct
import zlib
from dataclasses import dataclass

SIDE = 4096  # of the largest square picture


@dataclass
class Padded:
    """A file that goes on with zeros, which take no room on disk."""

    start: bytes
    size: int


def write(path, content):
    with open(path, "wb") as file:
        file.write(content.start if isinstance(content, Padded) else content)
        if isinstance(content, Padded):
            file.truncate(content.size)
    return path


def u32(*numbers):
    return struct.pack(f"<{len(numbers)}I", *numbers)


def u16(*numbers):
    return struct.pack(f"<{len(numbers)}H", *numbers)


def offsets(start, parts):
    """Where each part starts, and where the last one ends."""
    places = [start]
    for part in parts:
        places.append(places[-1] + len(part))
    return places


def png(width, height, rows=None):
    """Black, at one bit a pixel; with `rows`, cut short after that many."""

    def chunk(name, body):
        return struct.pack(">I", len(body)) + name + body + struct.pack(">I", zlib.crc32(name + body))

    pixels = bytes(((width + 7) // 8 + 1) * (rows or height))
    return (b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", struct.pack(">IIB4x", width, height, 1))
            + chunk(b"IDAT", zlib.compress(pixels, 9)) + chunk(b"IEND", b""))


def lbx(entries):
    start = max(0x800, 12 + 4 * len(entries))
    head = u16(len(entries), 0xFEAD, 0, 0) + u32(*offsets(start, entries))
    return head.ljust(start, b"\0") + b"".join(entries)


def lbx_frame(dots=0):
    """In the row codec: single pixels along the top row."""
    return u16(1, 0) + u16(1, 0, 7) * dots + u16(0, 1000, 0, 1000) * 17


def lbx_picture(width, height, frames):
    head = u16(width, height, 0, len(frames), 0, 0)
    return head + u32(*offsets(len(head) + 4 * (len(frames) + 1), frames)) + b"".join(frames)


def lbx_silence(blocks):
    voc = b"Creative Voice File\x1a" + u16(26, 0x010A, 0x1129) + b"\3\3\0\0\xff\xff\x9c" * blocks
    return b"\xaf\xde\2\0".ljust(16, b"\0") + voc + b"\0"


def mqdb_records(payloads, last_size=None, free_rows=0):
    """Records 1 and up, behind their table of contents; the last may go on with zeros."""
    sizes = [8 + 16 * (len(payloads) + 1 + free_rows)] + [len(payload) for payload in payloads]
    sizes[-1] = last_size or sizes[-1]
    places = offsets(28, [range(28 + size) for size in sizes])
    rows = b"".join(u32(id, size, size, places[id]) for id, size in enumerate(sizes))
    contents = u32(len(sizes)) + rows + u32(free_rows) + bytes(16 * free_rows)
    records = b"".join(b"MQRC" + u32(0, id, sizes[id], sizes[id], 1, 0) + payload
                       for id, payload in enumerate([contents, *payloads]))
    return Padded(b"MQDB" + u32(0, 9, 0, 0, 0, 56) + records, places[-1])


FIRST_FILE_ID = 3


def mqdb(files, **settings):
    names = b"".join(name.encode().ljust(256, b"\0") + u32(FIRST_FILE_ID + place)
                     for place, name in enumerate(files))
    return mqdb_records([b"MFF\0" + u32(1), u32(len(files)) + names, *files.values()], **settings)


def mqdb_image(name, width, height, pieces=0):
    return name.encode() + b"\0" + u32(pieces, width, height) + u32(0, 0, 0, 0, width, height) * pieces


def mqdb_block(images):
    return bytes(1035) + u32(len(images)) + b"".join(images)


def mqdb_row(name, length, sheet=0):
    """For the block at the start of its record; with sheet None, an animation."""
    sheet_id = 0xFFFFFFFF if sheet is None else FIRST_FILE_ID + sheet
    return u32(sheet_id) + name.encode() + b"\0" + u32(0, length)


def mqdb_indexed(block, rows, sheets=None, animation=b""):
    files = {f"{place}.PNG": sheet for place, sheet in enumerate(sheets or [png(1, 1)])}
    return mqdb(files | {"-INDEX.OPT": u32(len(rows)) + b"".join(rows), "-IMAGES.OPT": block,
                         "-ANIMS.OPT": animation})


def mqdb_stills(count, width, height, sheets=None, pieces=0):
    block = mqdb_block([mqdb_image(str(number), width, height, pieces) for number in range(count)])
    rows = [mqdb_row(str(number), len(block), number % len(sheets) if sheets else 0)
            for number in range(count)]
    return mqdb_indexed(block, rows, sheets)


def mqdb_animations(count, frames, sizes):
    """That many animations of the same frames: a letter each, which `sizes` maps to a canvas."""
    block = mqdb_block([mqdb_image(name, *size) for name, size in sizes.items()])
    animation = u32(len(frames)) + b"".join(name.encode() + b"\0" for name in frames)
    rows = [mqdb_row(name, len(block)) for name in sizes]
    rows += [mqdb_row(str(number), len(animation), None) for number in range(count)]
    return mqdb_indexed(block, rows, animation=animation)


def dbi(count, width, height):
    picture = bytes(12) + u16(width, height) + u32(12) + bytes(8)
    return mqdb_records([b"DBI\0" + u32(1), bytes(1024), b""] + [picture] * count)


def pcx(width, height, rows=None):
    """Black, at one bit a pixel; with `rows`, cut short after that many."""
    row_bytes = (width + 7) // 8
    head = (b"\x0a\5\1\1" + u16(0, 0, width - 1, height - 1)).ljust(65, b"\0") + b"\1" + u16(row_bytes)
    return head.ljust(128, b"\0") + b"\xff\0" * (row_bytes * (rows or height) // 63 + 1)


def amp(picture):
    return b"AMP_FILE V1.0\0" + u32(1, 1, len(picture), len(picture)) + picture * 2


def ani(frames):
    return (b"ANI_FILE V1.0\0" + u32(1, 1, len(frames))
            + b"".join(u32(len(frame)) + frame for frame in frames))


def wt_header(count):
    return b"WT_Package_File".ljust(24, b"\0") + struct.pack("<Q", count)


def wt(content, count=1):
    """A package whose entries all have the same bytes."""
    place = struct.pack("<IQ", len(content), 32 + 164 * count)
    return wt_header(count) + b"".join(str(number).encode().ljust(152, b"\0") + place
                                       for number in range(count)) + content


def ealib(members, method=0, size=None):
    """With `size`, the last member goes on with zeros to there."""
    places = offsets(7 + 18 * (len(members) + 1), members.values())
    places[-1] = size or places[-1]
    records = b"".join(name.encode().ljust(13, b"\0") + bytes([method]) + u32(place)
                       for name, place in zip([*members, ""], places))
    return Padded(b"EALIB" + u16(len(members)) + records + b"".join(members.values()), places[-1])


def anm(packs, frames, side=1):
    """Packs that share one list of one frame, on a canvas of side x side."""
    frame_at = 8 * packs + 2 * frames
    return (u16(8 * packs, frames, 0, 0) * packs + u16(frame_at) * frames
            + bytes([0, side - 1, side, 1, 0, 0, 0]))


def dialogs(count, width, height):
    return b"".join(b"DIALOG\tD%d,0,0,%d,%d,,,0,0,0,0,1,1,0\nBEGIN\nEND\n" % (number, width, height)
                    for number in range(count))
