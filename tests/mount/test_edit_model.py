"""Seeded random edits through a mount, with commits, remounts and crashes, against a model."""

import os
import random

import pytest
from driver import files_under, pixels
from editing import as_png, read_wt, repainted, save, write_wt


class Session:
    def __init__(self, mount, source, chance):
        self.mount, self.source, self.chance = mount, source, chance
        self.tree = mount(source, "-w", "-o", "cache=64K")

    def interrupt_sometimes(self):
        event = self.chance.choice([self.tree.commit, self.tree.unmount, self.tree.kill] + [None] * 14)
        if event:
            event()
        if event and event != self.tree.commit:
            self.tree = self.mount(self.source, "-w", "-o", "cache=64K")

    def write(self, path, content):
        file = self.tree / path
        way = self.chance.randrange(4)
        if way == 0 and file.exists():
            file.unlink()
        if way == 1 and file.exists():
            file.rename(f"{file}~")
        if way == 2:
            save(file.with_name("tmp123"), content)
            file.with_name("tmp123").rename(file)
        else:
            save(file, content)
        file.with_name(f"{file.name}~").unlink(missing_ok=True)


@pytest.mark.parametrize("seed", range(4))
def test_entries(seed, tmp_path, mount):
    chance = random.Random(seed)
    names = [f"{i}.dat" for i in range(9)]
    model = {name: chance.randbytes(chance.randrange(1, 3000)) for name in names[:6]}
    fixed = [("first", b"never touched"), ("last", b"nor this")]
    package = write_wt(tmp_path / "data.bin", [fixed[0], *model.items(), fixed[1]])
    session = Session(mount, package, chance)
    for _ in range(120):
        name, other = chance.sample(names, 2)
        action = chance.choice(["write", "write", "append", "remove", "rename"]) if name in model else "write"
        raw = session.tree / "raw"
        content = chance.randbytes(chance.randrange(1, 3000))
        if action == "write":
            session.write(f"raw/{name}", content)
            model[name] = content
        elif action == "append":
            with open(raw / name, "ab") as file:
                file.write(content)
            model[name] += content
        elif action == "remove":
            (raw / name).unlink()
            del model[name]
        else:
            os.rename(raw / name, raw / other)
            model[other] = model.pop(name)
        session.interrupt_sometimes()
        assert files_under(session.tree / "raw") == {**model, **dict(fixed)}
    session.tree.unmount()
    assert sorted(read_wt(package)) == sorted([*model.items(), *fixed])
    assert read_wt(package)[0] == fixed[0]


@pytest.mark.parametrize("seed, name", enumerate(["demo", "small-lbx-moo2", "small-mqdb", "demo-mqdb", "small-wt", "small-ealib"]))
def test_pictures(seed, name, fixture_set, mount):
    chance = random.Random(seed)
    session = Session(mount, fixture_set(name), chance)

    def pictures():
        return {str(path.relative_to(session.tree.point)): pixels(path)
                for path in session.tree.point.glob("*/images/**/*.png") if "MAZE" not in path.name}

    model = pictures()
    editable = [path for path in sorted(model) if os.access(session.tree / path, os.W_OK) and "font" not in path]
    edits = 0
    for path in chance.choices(editable, k=40):
        picture = repainted(session.tree / path, chance.random())
        if picture:
            session.write(path, as_png(picture))
            model[path] = picture
            edits += 1
            session.interrupt_sometimes()
    assert edits >= 10 and pictures() == model
    session.tree.unmount()
    session.tree = mount(session.source)
    assert pictures() == model
