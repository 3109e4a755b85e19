"""Fixtures for the tests that run the real program, mostly through real mounts.

RELICFS_BUILD names the build folder and RELICFS_SAMPLES the real game files. A test that lacks
those files or FUSE is skipped, and fails instead if RELICFS_REQUIRE_ALL is set. So is a test of
memory without RELICFS_PLAIN_BUILD, a build folder made with no sanitizers.
"""

import shutil
import signal
import subprocess

import pytest
from driver import FIXTURES, Mounter, require_fuse, sanitizers_watched


@pytest.fixture(autouse=True, scope="session")
def signals_reach_children():
    """nohup and a shell's background jobs ignore signals. Children inherit that, but not a handler."""
    for number in signal.SIGHUP, signal.SIGINT:
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, lambda *_: None)


@pytest.fixture(autouse=True)
def workspace(tmp_path, tmp_path_factory, monkeypatch):
    """Runs each test in its own folder, and fails it if a sanitizer spoke, even in a daemon."""
    monkeypatch.chdir(tmp_path)
    with sanitizers_watched(tmp_path_factory.mktemp("sanitizers")):
        yield


@pytest.fixture
def mount(workspace, tmp_path):
    """mount(SOURCE, *FLAGS) gives a Mount; whatever is left mounted is cleared afterwards."""
    require_fuse()
    mounter = Mounter(tmp_path)
    yield mounter
    mounter.clear()


@pytest.fixture(scope="session")
def written_sets(tmp_path_factory):
    return tmp_path_factory.mktemp("sets")


@pytest.fixture
def fixture_set(tmp_path, written_sets):
    """fixture_set(NAME) writes a set from tests/fixtures to a new folder and returns that."""

    def write(name):
        if not (written_sets / name).exists():
            subprocess.run([FIXTURES, name, written_sets / name], check=True)
        return shutil.copytree(written_sets / name, tmp_path / name, copy_function=shutil.copy, dirs_exist_ok=True)

    return write
