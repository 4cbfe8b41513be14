"""A user's steps in random order. Every edit stays in the file, and every armature plays its own motion."""

import os
import random
from dataclasses import dataclass, replace

import pytest
import takes
from handiwork import COPIES, TOUCHES, Pose, choose, rename_bones, reopen, shown
from stage import bpy, compat, imported, scene  # noqa: F401

from gaitrig.core.formats.bvh import write_bvh
from gaitrig.scene.armature.subject import Subject

ops = bpy.ops.gaitrig
SEEDS = int(os.environ.get("GAITRIG_SESSIONS", "4"))
STEPS = 40
# Those that leave the motion as it is, and that the next fix of a touched original can bear.
QUIET = ("handle", "key type", "easing", "locked curve", "marker", "asset", "property", "name", "slot")


@dataclass
class Motions:
    before: Pose
    after: Pose | None = None
    shows_after: bool = False


def described(action):
    """What the touches change, read without the product's fingerprint."""
    curve = compat.curves(action, compat.slots(action)[0][0])[1]
    key, slots = curve.keyframe_points[-1], len(compat.slots(action))
    marks = len(action.pose_markers), bool(action.asset_data), "clip" in action, slots
    return (*marks, curve.lock, key.type, key.easing, key.handle_right[:], key.co[:])


class Session:
    def __init__(self, seed, folder):
        self.random, self.folder = random.Random(seed), folder
        self.motions, self.edits, self.count = {}, {}, 0
        for day, seconds in enumerate((2.1, 2.6)):
            (folder / f"day{day}").mkdir()
            walk = takes.walk(seconds=seconds, fps=20).motion
            write_bvh(folder / f"day{day}" / "take.bvh", takes.drifting(walk).take(slice(5 * day, None)))

    def anyone(self):
        return choose(self.random.choice(sorted(self.motions)))

    def import_take(self):
        owner = imported(self.folder / f"day{self.random.randrange(2)}" / "take.bvh")
        self.motions[owner.name] = Motions(shown(owner))

    def fix(self):
        owner, layer = self.anyone(), self.random.random() < 0.3
        ops.fix_feet(strength=self.random.uniform(0.2, 1), output="LAYER" if layer else "ACTION")
        self.motions[owner.name] = replace(self.motions[owner.name], after=shown(owner), shows_after=True)

    def flip(self):
        if (own := self.motions[self.anyone().name]).after:
            ops.compare()
            own.shows_after = not own.shows_after

    def edit(self):
        action = Subject.of(self.anyone()).playing
        if len(compat.curves(action, compat.slots(action)[0][0])) < 2:  # a correction of what needed none
            return
        touch = self.random.choice(QUIET)
        self.edits.pop(action.name, None)
        if touch == "name":
            action.name = f"Final {self.count}"
        elif not (touch == "slot" and bpy.app.version < (4, 4)) and (not action.asset_data or touch != "asset"):
            TOUCHES[touch](action)
        else:
            TOUCHES["marker"](action)
        self.edits[action.name] = described(action)

    def rename_armature(self):
        owner = self.anyone()
        self.motions[f"Actor {self.count}"] = self.motions.pop(owner.name)
        owner.name = f"Actor {self.count}"

    def rename_bones(self):
        rename_bones(self.anyone(), f"r{self.count}:")
        ops.add_clip()  # any button; until then Blender has left those who share its action without motion
        ops.remove_clip()

    def duplicate(self):
        owner = self.anyone()
        how = self.random.choice([name for name in COPIES if name != "scene"])
        self.motions[COPIES[how](owner, self.folder).name] = replace(self.motions[owner.name])

    def retarget(self):
        if len(self.motions) < 2:
            return
        source, target = self.random.sample(sorted(self.motions), 2)
        for _ in range(self.random.randint(1, 2)):
            ops.retarget(source=source, target=target)
        self.motions[target] = Motions(shown(choose(target)))

    def save(self):
        bpy.ops.wm.save_as_mainfile(filepath=str(self.folder / "work.blend"))

    def reopen(self):
        reopen(self.folder)

    def step(self):
        self.count += 1
        steps = [self.import_take, self.rename_armature, self.rename_bones, self.duplicate, self.save, self.reopen]
        steps += [self.fix] * 4 + [self.edit, self.flip, self.retarget] * 2
        (step := self.random.choice(steps) if self.motions else self.import_take)()
        return step.__name__

    def check(self):
        for name, edit in self.edits.items():
            assert name in bpy.data.actions and described(bpy.data.actions[name]) == edit, name
        for name, own in self.motions.items():
            assert shown(bpy.data.objects[name]) == (own.after if own.shows_after else own.before), name


@pytest.mark.parametrize("seed", range(SEEDS))
def test_nothing_is_lost_or_mixed_up(seed, scene, tmp_path):  # noqa: F811
    scene.render.fps, session = 20, Session(seed, tmp_path)
    for _ in range(STEPS):
        print(session.count, session.step())
        session.check()
    session.reopen()
    for _ in range(2):
        for name, own in session.motions.items():
            choose(name)
            assert ops.compare.poll() == bool(own.after)
            if own.after:
                ops.compare()
                own.shows_after = not own.shows_after
        session.check()
