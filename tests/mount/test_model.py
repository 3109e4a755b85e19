"""Seeded random use of a whole game against model.py, through a mount and without one.

RELICFS_MODEL_SEEDS=FIRST-LAST runs those seeds in place of the few that are quick."""

import contextlib
import copy
import json
import os
import random
import re
import shutil
import subprocess
from pathlib import Path

import model
import pytest
from driver import BUILD, files_under, relicfs
from editing import read_wt, write_wt
from model import TABLE
from versions import archives, as_csv, extracted, log, new_mod, read_dbf, state_of, write_dbf

STEPS = 250
PACKAGES = ["a.bin", "sub/b.bin"]
NAMES = [f"{letter}.dat" for letter in "abcdef"]
COLUMNS = [("UNIT_ID", 4), ("NAME", 12), ("COST", 12)]
ROWS = ["u1", "u2", "u3"]
CELLS = [(row, column) for row in ROWS for column in (1, 2)]
CSV = f"{TABLE}/text/{TABLE}.csv"
FIRST, LAST = map(int, os.environ.get("RELICFS_MODEL_SEEDS", "0-0").split("-"))


class Refused(Exception):
    pass


class Direct:
    """The code behind a mount, driven by tests/direct."""

    def __init__(self, game):
        self.process = subprocess.Popen([BUILD / "tests/relicfs-direct", game], text=True,
                                        stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.handles = set()

    def ask(self, request, path="", text=None, number=None):
        print("   ", request, path, text, number)
        print(json.dumps([request, path, text, number]), file=self.process.stdin, flush=True)
        answer = json.loads(self.process.stdout.readline())
        if isinstance(answer, dict) and "error" in answer:
            raise Refused(answer["error"])
        return answer

    def open(self, path):
        handle = min(set(range(16)) - self.handles)
        self.handles.add(handle)
        self.ask("open", path, number=handle)
        return handle

    def close(self, handle, text):
        self.handles.remove(handle)
        self.ask("close", text=text, number=handle)

    def rename(self, path, name):
        self.ask("rename", path, f"raw/{name}")

    def undo(self, number):
        self.ask("undo", number=number)

    def stop(self, kills):
        self.process.kill() if kills else self.ask("unmount")
        self.process.communicate()
        assert kills or self.process.returncode == 0


class Mounted:
    def __init__(self, tree):
        self.tree = tree
        self.handles = set()

    def ask(self, request, path=""):
        if request == "read":
            return {name: content.decode() for name, content in files_under(self.tree / path).items()}
        if request == "log":
            return log(self.tree.point)
        return (self.tree / path).unlink() if request == "remove" else self.command(request, self.tree / path)

    def command(self, *words):
        result = relicfs(*words, status=None)
        assert result.returncode in (0, 1), result.stderr
        if result.returncode:
            raise Refused(result.stderr)

    def open(self, path):
        handle = os.open(self.tree / path, os.O_RDWR | os.O_CREAT)
        self.handles.add(handle)
        return handle

    def close(self, handle, text):
        self.handles.remove(handle)
        if text:
            os.ftruncate(handle, 0)
            os.pwrite(handle, text.encode(), 0)
        os.close(handle)

    def rename(self, path, name):
        (self.tree / path).rename((self.tree / path).with_name(name))

    def undo(self, number):
        self.command("undo", *["--to", number] * (number is not None), self.tree.point)

    def stop(self, kills):
        self.tree.kill() if kills else self.tree.unmount()
        for handle in self.handles:
            with pytest.raises(OSError):
                os.close(handle)


def rows_of(cells):
    return [[row, cells[row, 1], cells[row, 2]] for row in ROWS if (row, 1) in cells]


def without_ids(entries):
    return sorted((re.sub(r"~\d", "", name), content) for name, content in entries)


class User:
    def __init__(self, seed, game, start):
        self.chance, self.game, self.start = random.Random(seed), game, start
        self.written = 0
        (game / "sub").mkdir(parents=True)
        self.state = {name: self.new_package(name) for name in PACKAGES}
        self.state[TABLE] = model.new_archive({cell: self.content() for cell in CELLS})
        write_dbf(game / TABLE, COLUMNS, rows_of(self.state[TABLE].pieces))
        self.versions = {0: (copy.deepcopy(self.state), archives(game))}
        self.count = 1
        self.undoable = []  # the version before each that a plain undo would take back
        self.session, self.held, self.folders, self.set_aside = None, [], [], set()
        self.packed, self.packed_in_vain, self.accepted = set(), set(), set()
        self.show(self.state)

    def content(self):
        self.written += 1
        return f"v{self.written}x" + "." * self.chance.randrange(4)

    def new_package(self, name):
        stored = ["kept", *self.chance.sample(NAMES, 3), "dup.dat", "dup.dat", "dup.dat"]
        entries = [(stem, self.content()) for stem in stored]
        write_wt(self.game / name, [(stem, content.encode()) for stem, content in entries])
        names = [*stored[:5], "dup~5.dat", "dup~6.dat"]
        return model.new_archive({key: (key, content) for key, (_, content) in zip(names, entries)})

    def show(self, names):
        """Starts afresh from what is committed. Files that are open follow their entries."""
        self.files = getattr(self, "files", {})
        for name in names:
            self.files[name] = dict(self.state[name].pieces) if name == TABLE else model.shown(self.state[name])

    def pick(self, files):
        names = sorted(set(files) - {"kept"})
        return self.chance.choice(names) if names else None

    # Checks.

    def check_shown(self, name):
        if name == TABLE:
            expected = {f"{TABLE}.csv": as_csv(COLUMNS, rows_of(self.files[TABLE])).decode()}
            found = self.session.ask("read", f"{TABLE}/text")
            assert {path: text.replace("\r", "").lstrip("\ufeff") for path, text in found.items()} == expected
        else:
            found = {path: text for path, text in self.session.ask("read", f"{name}/raw").items() if path[-1] != "~"}
            assert found == {path: file.content for path, file in self.files[name].items()}

    def check_disk(self):
        assert read_dbf(self.game / TABLE) == rows_of(self.state[TABLE].pieces)
        for name in PACKAGES:
            assert without_ids(read_wt(self.game / name)) == without_ids(
                (shown, content.encode()) for shown, content in self.state[name].pieces.values())

    def note_version(self, takes_back=False):
        """Saves may have been repacked on the way, as versions that the model does not know."""
        self.check_disk()
        count = len(self.session.ask("log") if self.session else log(self.game))
        state, files = self.versions[self.count - 1]
        assert count > self.count or archives(self.game) == files
        if count == self.count:
            for name, archive in self.state.items():
                assert sorted(archive.pieces.values()) == sorted(state[name].pieces.values())
            self.state = copy.deepcopy(state)
            return
        self.undoable = self.undoable if takes_back else self.undoable + list(range(self.count - 1, count - 1))
        self.versions[count - 1] = (copy.deepcopy(self.state), archives(self.game))
        self.count = count

    # In a mount.

    def enter(self):
        self.session = self.session or self.start()
        return self.session

    def save(self):
        name = self.chance.choice(PACKAGES)
        path = self.chance.choice([self.pick(self.files[name]) or NAMES[0], *self.chance.sample(NAMES, 1)])
        session, files, content = self.enter(), self.files[name], self.content()
        way = self.chance.choice(["in place", "in place", "anew", "by rename"])
        if way == "anew" and path in files:
            session.ask("remove", f"{name}/raw/{path}")
        session.close(session.open(f"{name}/raw/{'tmp' if way == 'by rename' else path}"), content)
        if way == "by rename":
            session.rename(f"{name}/raw/tmp", path)
        if way != "in place" or path not in files:
            files[path] = model.File(content)
        files[path].content = content
        self.accepted.add(content)
        self.check_shown(name)

    def save_cell(self):
        content = self.files[TABLE][self.chance.choice(CELLS)] = self.content()
        self.accepted.add(content)
        self.enter().close(self.session.open(CSV), as_csv(COLUMNS, rows_of(self.files[TABLE])).decode())
        self.check_shown(TABLE)

    def save_scratch(self):
        content = self.content()
        self.enter().close(self.session.open(f"{self.chance.choice(PACKAGES)}/raw/{content}~"), content)
        self.set_aside.add(content)

    def remove(self):
        name = self.chance.choice(PACKAGES)
        if path := self.pick(self.files[name]):
            self.enter().ask("remove", f"{name}/raw/{path}")
            del self.files[name][path]
            self.check_shown(name)

    def rename(self):
        name = self.chance.choice(PACKAGES)
        files, path, new_path = self.files[name], self.pick(self.files[name]), self.chance.choice(NAMES)
        if path and path != new_path:
            self.enter().rename(f"{name}/raw/{path}", new_path)
            file = files[new_path] = files.pop(path)
            file.origin = path if self.state[name].key_named(path) else file.origin
            self.check_shown(name)

    def hold(self):
        name = self.chance.choice(PACKAGES)
        if (path := self.pick(self.files[name])) and len(self.held) < 4:
            self.held.append((self.enter().open(f"{name}/raw/{path}"), name, self.files[name][path]))

    def write_held(self):
        if self.held:
            handle, name, file = self.held.pop(self.chance.randrange(len(self.held)))
            file.content = self.content()
            self.session.close(handle, file.content)
            self.accepted.update([file.content] if file in self.files[name].values() else [])
            self.check_shown(name)

    def close_held(self):
        while self.held:
            self.session.close(self.held.pop()[0], None)

    def note_commit(self):
        for name in PACKAGES:
            model.commit(self.state[name], self.files[name])
        self.state[TABLE].pieces = dict(self.files[TABLE])
        self.note_version()

    def commit(self):
        self.enter().ask("commit")
        self.note_commit()

    def leave(self):
        """After a kill, the next mount finds what was accepted."""
        if self.session or any(self.is_pending(name) for name in self.state):
            self.close_held()
            self.enter().stop(kills=False)
            self.session = None
            self.note_commit()

    def is_pending(self, name):
        pieces = self.state[name].pieces
        return self.files[name] != pieces if name == TABLE else (
            {path: file.content for path, file in self.files[name].items()} != dict(pieces.values()))

    def kill(self):
        self.enter().stop(kills=True)
        self.session, self.held = self.start(), []
        for name in self.state:
            self.check_shown(name)

    # Going back.

    def go_back(self, act, state, takes_back=False):
        """A file stays open if its entry is there before and after."""
        following = [(handle, name, path) for handle, name, held in self.held for path, file in self.files[name].items()
                     if file is held and state[name].key_named(path) == self.state[name].key_named(path)]
        self.held = [held for held in self.held if held[0] not in [handle for handle, _, _ in following]]
        self.close_held()
        self.drop_folders(self.packed_in_vain)
        act()
        self.state = copy.deepcopy(state)
        self.show(state)
        self.held = [(handle, name, self.files[name][path]) for handle, name, path in following]
        self.note_version(takes_back)
        for name in state if self.session else []:
            self.check_shown(name)

    def undo_to(self, number, takes_back=False):
        words = [] if takes_back else ["--to", number]
        self.go_back(lambda: self.session.undo(None if takes_back else number) if self.session
                     else relicfs("undo", *words, self.game), self.versions[number][0], takes_back)
        assert archives(self.game) == self.versions[number][1]

    def undo(self):
        self.chance.choice([self.commit, self.commit, self.leave])()
        if self.undoable and self.undoable[-1] in self.versions and self.chance.random() < 0.7:
            self.undo_to(self.undoable.pop(), takes_back=True)
        else:
            self.undo_to(self.chance.choice(sorted(self.versions)))

    def revert(self):
        self.commit()
        state, name = copy.deepcopy(self.state), self.chance.choice(PACKAGES)
        archive = state[name]
        path = self.pick([*self.files[name], *set(archive.original) - set(archive.pieces)])
        if not path or self.chance.random() < 0.15:
            state[name] = model.new_archive(archive.original)
            return self.go_back(lambda: self.session.ask("revert", name), state)
        try:
            model.revert(archive, path, [folder for folder, _, bases in self.folders if not bases])
        except model.Conflict:
            with pytest.raises(Refused):
                self.session.ask("revert", f"{name}/raw/{path}")
            return self.note_version()
        self.drop_folders(self.packed if archive.pieces == archive.original else ())
        self.go_back(lambda: self.session.ask("revert", f"{name}/raw/{path}"), state)

    def change_by_another_program(self):
        """Sometimes over saves that a killed daemon has left in its journal."""
        self.leave()
        name = self.chance.choice(PACKAGES)
        if len(log(self.game / name)) == 1:
            return  # nothing is kept yet of an archive that was never edited
        if self.chance.random() < 0.5:
            content = self.content()
            self.enter().close(self.session.open(f"{name}/raw/{self.chance.choice(NAMES)}"), content)
            self.session.stop(kills=True)
            self.session = None
            if archives(self.game) == self.versions[self.count - 1][1]:
                self.set_aside.add(content)
        self.drop_folders(self.packed)
        times = (self.game / name).stat()
        self.state[name] = self.new_package(name)
        os.utime(self.game / name, ns=(times.st_atime_ns, times.st_mtime_ns))
        self.show([name])
        self.note_version()

    # With folders.

    def extract(self):
        self.leave()
        bases = {name: {path: (key, content) for key, (path, content) in self.state[name].pieces.items()}
                 for name in PACKAGES}
        files = {name: {path: content for path, (_, content) in bases[name].items()} for name in PACKAGES}
        files[TABLE], bases[TABLE] = dict(self.state[TABLE].pieces), dict(self.state[TABLE].pieces)
        self.add_folder(extracted(self.game), files, bases)

    def start_mod(self):
        self.add_folder(new_mod({}), {name: {} for name in self.state}, None)

    def add_folder(self, *folder):
        self.folders.append(folder)
        if len(self.folders) > 4:
            shutil.rmtree(self.folders.pop(0)[0])

    def drop_folders(self, folders):
        """The model does not follow deliveries that span versions; test_bases.py has those."""
        self.folders = [folder for folder in self.folders if folder[0] not in folders]

    def edit_folder(self, folder, contents, is_tree):
        name = self.chance.choice(list(self.state))
        files = contents[name]
        if name == TABLE:
            files.update({} if files else self.state[TABLE].original)
            files[self.chance.choice(CELLS)] = self.content()
            (folder / CSV).parent.mkdir(parents=True, exist_ok=True)
            return (folder / CSV).write_bytes(as_csv(COLUMNS, rows_of(files)))
        raw = folder / name / "raw"
        raw.mkdir(parents=True, exist_ok=True)
        action, path = self.chance.choice(["write", "add", "remove", "rename"]), self.pick(files)
        if not is_tree or not path or action in ("write", "add"):
            if not path or action != "write":
                path = f"{self.content()}new" if is_tree else self.chance.choice(NAMES)
            files[path] = self.content()
            (raw / path).write_text(files[path])
        elif action == "remove":
            (raw / path).unlink()
            del files[path]
        else:
            new_path = f"{self.content()}moved"
            (raw / path).rename(raw / new_path)
            files[new_path] = files.pop(path)

    def pack(self):
        if not self.folders:
            return
        self.leave()
        folder, files, bases = self.chance.choice(self.folders)
        for _ in range(self.chance.randrange(1, 3)):
            self.edit_folder(folder, files, bases is not None)
        for name in PACKAGES:
            print("   ", name, self.state[name], "\n    packs", files[name], "from", bases and bases[name])
        for is_forced in (False, True):
            state = copy.deepcopy(self.state)
            for name, archive in state.items():
                archive.has_versions = (state_of(self.game / name) / "history").exists()
            try:
                model.pack_cells(state[TABLE], folder, files[TABLE], bases[TABLE] if bases else state[TABLE].original,
                                 bases is not None, is_forced or not bases)
                for name in PACKAGES:
                    (model.pack_tree(state[name], folder, files[name], bases[name], is_forced) if bases
                     else model.pack_mod(state[name], folder, files[name]))
            except model.Conflict:
                assert "conflict" in relicfs("pack", folder, self.game, status=1).stderr
                self.note_version()
                continue
            except model.Refusal:
                relicfs("pack", *["--force"] * is_forced, folder, self.game, status=1)
                self.folders.remove((folder, files, bases))
                return self.note_version()
            relicfs("pack", *["--force"] * is_forced, folder, self.game)
            self.packed.add(folder)
            for name, archive in state.items():
                if archive.pieces == self.state[name].pieces and archive.delivered != self.state[name].delivered:
                    self.packed_in_vain.add(folder)
            self.state = state
            self.show(state)
            self.note_version()
            for name, archive in state.items():
                self.state[name].delivered = self.versions[self.count - 1][0][name].delivered = archive.delivered
            return

    def play(self):
        weights = {self.save: 22, self.save_cell: 6, self.save_scratch: 1, self.remove: 7, self.rename: 12,
                   self.hold: 8, self.write_held: 8, self.commit: 6, self.leave: 1, self.kill: 3, self.undo: 5,
                   self.revert: 4, self.change_by_another_program: 1, self.extract: 2, self.start_mod: 1,
                   self.pack: 9}
        for step in self.chance.choices(list(weights), list(weights.values()), k=STEPS):
            print(step.__name__)
            step()
        self.leave()
        assert self.set_aside <= {file.read_text() for file in self.game.rglob("aside-*/raw/*")}
        self.check_had_back()

    def check_had_back(self):
        """Each accepted content is in a version, or in a file that was kept."""
        kept = [file.read_text() for pattern in ("replaced/*", "aside-*/*/*") for file in self.game.rglob(pattern)]
        found = {content for text in kept for content in re.findall(r"v\d+x\.*", text)}
        for number in range(self.count):
            relicfs("undo", "--to", number, self.game)
            assert number not in self.versions or archives(self.game) == self.versions[number][1], number
            found.update(content.decode() for name in PACKAGES for _, content in read_wt(self.game / name))
            found.update(cell for row in read_dbf(self.game / TABLE) for cell in row)
        assert self.accepted <= found


@pytest.mark.parametrize("seed", range(FIRST, LAST + 1))
def test_without_a_mount(seed):
    user = User(seed, Path("game").resolve(), lambda: Direct("game"))
    try:
        user.play()
    finally:
        if user.session:
            user.session.process.kill()
            user.session.process.communicate()


@pytest.mark.parametrize("seed", range(FIRST, LAST + 1))
def test_through_a_mount(seed, mount):
    user = User(f"mount {seed}", Path("game").resolve(), lambda: Mounted(mount("game", "-w")))
    try:
        user.play()
    finally:
        for handle in user.session.handles if user.session else []:
            with contextlib.suppress(OSError):
                os.close(handle)
