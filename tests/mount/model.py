"""What a game should hold after any changes, in plain Python. It knows the manual's rules and no format.

A package is its entries by key, and a table its cells by row and column. Every content that is written is a new one,
so a content tells which file it was written to."""

import copy
from dataclasses import dataclass, field

TABLE = "Units.dbf"


@dataclass
class Archive:
    pieces: dict  # key -> (name, content) in a package, and (row, column) -> text in the table
    original: dict
    delivered: dict = field(default_factory=dict)  # by folder: its bases, as far as packs have moved them
    has_versions: bool = False

    def key_named(self, name):
        return next((key for key, (shown, _) in self.pieces.items() if shown == name), None)

    def find(self, key, name):
        return key if key in self.pieces else self.key_named(name)

    def find_to_move(self, key, name, content):
        found = self.find(key, name)
        return found if found and (found == key or found.startswith(name) or self.pieces[found][1] == content) else None

    def add(self, name, content):
        key = name
        while key in self.pieces:
            key += "'"
        self.pieces[key] = (name, content)
        return key


def new_archive(pieces):
    return Archive(dict(pieces), dict(pieces))


@dataclass(eq=False)
class File:
    """As a mount shows it. `origin` is the committed name that it was moved from."""
    content: str
    origin: str = None


def shown(archive):
    return {name: File(content) for name, content in archive.pieces.values()}


def commit(archive, files):
    """A name that is there again is the same entry; otherwise a moved file takes its entry along."""
    keys = {name: key for key, (name, _) in archive.pieces.items()}
    kept, new = {}, []
    for name, file in sorted(files.items()):
        old_name = name if name in keys else file.origin if file.origin not in files else None
        if old_name in keys and keys[old_name] not in kept:
            kept[keys[old_name]] = (name, file.content)
        else:
            new.append((name, file.content))
        file.origin = None
    archive.pieces = kept
    for name, content in new:
        archive.add(name, content)


class Conflict(Exception):
    pass


class Refusal(Exception):
    """What no force settles."""


def claim(claims, key):
    if key in claims:
        raise Refusal
    claims.update([key] if key else [])


def takes(base, now, incoming, wins):
    """The one rule."""
    if incoming in (base, now):
        return False
    if now != base and not wins:
        raise Conflict
    return True


def pack_cells(archive, folder, cells, bases, is_tree, wins):
    bases = archive.delivered.get(folder, bases)
    taken = {cell: text for cell, text in cells.items() if takes(bases[cell], archive.pieces[cell], text, wins)}
    archive.pieces.update(taken)
    if taken or (is_tree and archive.has_versions and cells):
        archive.delivered[folder] = dict(cells)


def pack_tree(archive, folder, files, extracted, wins):
    """`extracted` and the other bases are (key, content) by the name in the tree."""
    bases = dict(archive.delivered.get(folder, extracted))
    before = copy.deepcopy(archive)
    claims = set()
    missing = {content: name for name, (_, content) in bases.items() if name not in files}
    renamed = {name: missing.pop(content) for name, content in files.items()
               if name not in bases and content in missing}
    for name in missing.values():
        key, content = bases.pop(name)
        key = before.find_to_move(key, name, content)
        claim(claims, key)
        if key and takes((name, content), before.pieces[key], None, wins):
            archive.pieces.pop(key, None)
    added = []
    for name, content in sorted(files.items()):
        old_name = renamed.get(name, name)
        key, base = bases.pop(old_name, (None, None))
        if name not in renamed and content == base:
            bases[name] = (key, base)
            continue
        found = before.find_to_move(key, old_name, base) or before.key_named(name)
        claim(claims, found)
        now_name, now = before.pieces.get(found, (None, None))
        moves = takes(old_name, now_name, name, wins)
        puts = takes(base, now, content, wins)
        bases[name] = (found or key, content)
        if found and (moves or puts):
            archive.pieces[found] = (name if moves else now_name, content if puts else now)
        elif moves or puts:
            added.append(name)
    for name in added:
        if name == "dup.dat" and any(shown.startswith("dup~") for shown, _ in archive.pieces.values()):
            raise Refusal
        bases[name] = (archive.add(name, files[name]), files[name])
    if archive.pieces != before.pieces or archive.has_versions:
        archive.delivered[folder] = bases


def pack_mod(archive, folder, files):
    """The later mod wins, but none is delivered twice unless its file is the original again."""
    bases = dict(archive.delivered.get(folder, {}))
    before = copy.deepcopy(archive)
    claims = set()
    for name, content in sorted(files.items()):
        key, delivered = bases.get(name, (name, None))
        found = before.find(key, name)
        now = before.pieces[found][1] if found else None
        _, original = archive.original.get(name if name in archive.original else found, (None, None))
        if not delivered or now == original:
            delivered, found = None, before.find(name if name in archive.original else None, name)
        if content == delivered:
            continue
        claim(claims, found)
        if found:
            archive.pieces[found] = (before.pieces[found][0], content)
        bases[name] = (found or archive.add(name, content), content)
    if archive.pieces != before.pieces:
        archive.delivered[folder] = bases


def revert(archive, name, mods):
    """Of a file that is there or was in the original. Its old name must be free. Mods may deliver it again."""
    key = archive.key_named(name) or name
    if archive.pieces.get(key) != archive.original.get(key):
        for mod in set(mods) & set(archive.delivered):
            archive.delivered[mod] = {path: base for path, base in archive.delivered[mod].items() if base[0] != key}
    if key not in archive.original:
        del archive.pieces[key]
    elif archive.key_named(archive.original[key][0]) in (None, key):
        archive.pieces[key] = archive.original[key]
    else:
        raise Conflict
