"""Readers and writers of the simplest containers, sharing no code with relicfs."""

import struct
from itertools import accumulate


def lbx_offsets(content):
    count, = struct.unpack_from("<H", content)
    return struct.unpack_from(f"<{count + 1}I", content, 8)


def lbx_entries(content):
    offsets = lbx_offsets(content)
    return [content[start:end] for start, end in zip(offsets, offsets[1:])]


def lbx_archive(entries, labels=()):
    """`labels` are pairs of a name and a description."""
    names = b"".join(struct.pack("9s23s", *label) for label in labels)
    offsets = accumulate(map(len, entries), initial=0x200 + len(names))
    header = struct.pack(f"<HHI{len(entries) + 1}I", len(entries), 0xFEAD, 0, *offsets)
    return header.ljust(0x200, b"\0") + names + b"".join(entries)


def wt_package(members):
    """`members` are pairs of a name and its bytes. The name is also the source path."""
    offsets = accumulate((len(data) for _, data in members), initial=32 + 164 * len(members))
    records = [struct.pack("<24s128sIQ", name, name, len(data), offset)
               for (name, data), offset in zip(members, offsets)]
    header = struct.pack("<24sQ", b"WT_Package_File", len(members))
    return b"".join([header, *records, *(data for _, data in members)])
