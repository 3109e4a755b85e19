"""Archives with one byte changed, or cut short, never crash or hang `check`, and a cut one fails.

RELICFS_DAMAGE_COPIES raises the number of damaged copies of each archive, for a longer sweep.
"""

import os
import random
import shutil
from pathlib import Path

import pytest
from driver import relicfs, sample

COPIES = int(os.environ.get("RELICFS_DAMAGE_COPIES", "4"))
HEADER_BYTES = 1024

SAMPLES = ["lbx/mom/ITEMS.LBX", "lbx/mom/FONTS.LBX", "lbx/mom/NAMES.LBX", "lbx/mom/CMBTSND.LBX",
           "lbx/moo2/synthetic/CMBTSHP.LBX", "mqdb/Icons.ff", "mqdb/Patches.ff", "mqdb/Capital.wdb",
           "ealib/LHX0.LIB", "mqdb/loose/Grace.dbf", "mqdb/loose/small.mft", "wt/Font_10.wfn"]
FIXTURES = ["small-lbx-mom/PICTURES.LBX", "small-lbx-moo2/PICTURES.LBX", "small-mqdb/Indexed.ff",
            "small-mqdb/Faces.dbi", "small-wt/WTImage.bin", "small-ealib/IMM1.LIB"]


@pytest.fixture(params=FIXTURES + SAMPLES)
def archive(request, fixture_set):
    if request.param in SAMPLES:
        return sample(request.param)
    name, file = request.param.split("/")
    return fixture_set(name) / file


def places(archive, numbers):
    """Anywhere, but more often near either end, where the tables are."""
    size = archive.stat().st_size
    near = min(size, HEADER_BYTES)
    ranges = [range(size), range(near), range(size), range(size - near, size)]
    return [numbers.choice(ranges[copy % len(ranges)]) for copy in range(COPIES)]


def test_a_changed_byte_is_survived(archive):
    numbers = random.Random(archive.name)
    for place in places(archive, numbers):
        content = bytearray(archive.read_bytes())
        content[place] ^= numbers.choice([1, 0x80, 0xFF, numbers.randrange(1, 256)])
        folder = Path(f"byte-{place}-is-{content[place]}")
        folder.mkdir()
        (folder / archive.name).write_bytes(content)
        assert relicfs("check", "-v", folder / archive.name, status=None).returncode in (0, 1), folder
        shutil.rmtree(folder)


def test_a_cut_archive_fails_the_check(archive):
    content = archive.read_bytes()
    # A dBASE table is whole without its last byte, the end mark.
    whole_size = len(content) - (archive.suffix == ".dbf" and content.endswith(b"\x1a"))
    for size in {whole_size - 1, *places(archive, random.Random(archive.name))} - {whole_size}:
        cut = Path(f"cut-at-{size}{archive.suffix}")
        cut.write_bytes(content[:size])
        assert cut.name in relicfs("check", cut, status=1).stderr
        cut.unlink()
