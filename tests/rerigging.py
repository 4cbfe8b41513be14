"""The same skinned figure, rigged in the other ways that people rig. Each change keeps the skin at rest as it is."""

from contextlib import contextmanager

import numpy as np
from stage import bpy

ROOT = "Base"


@contextmanager
def editing(owner):
    bpy.context.view_layer.objects.active = owner
    bpy.ops.object.mode_set(mode="EDIT")
    bones = owner.data.edit_bones
    if ROOT not in bones:
        tops, root = [bone for bone in bones if not bone.parent], added(bones, ROOT, (0, 0, 0), (0, 0.2, 0), None)
        for bone in tops:
            bone.parent = root
    yield bones
    bpy.ops.object.mode_set(mode="OBJECT")


def added(bones, name, head, tail, parent):
    bone = bones.new(name)
    bone.head, bone.tail, bone.parent = head, tail, parent
    return bone


def reparent(figure, random):
    body, name = figure.rig.body, figure.bone
    ends = [[leg.ankle for leg in body.legs], [arm.wrist for arm in body.arms]]
    others = [[body.spine[0]], [leg.hip for leg in body.legs], [arm.collar for arm in body.arms], [body.neck[0]]]
    with editing(figure.owner) as bones:
        for joints in ends:
            way = random.choice(["kept", "root", "control", "pelvis"])
            for bone in (bones[name(joint)] for joint in joints if way != "kept"):
                bone.parent = bones[figure.hips if way == "pelvis" else ROOT]
                if way == "control":
                    tail = np.add(bone.head, (0, 0.1, 0))
                    bone.parent = added(bones, f"Goal {len(bones)}", bone.head, tail, bone.parent)
        for joints in (joints for joints in others if random.random() < 0.5):
            for joint in joints:
                bones[name(joint)].parent = bones[ROOT]
        added(bones, "HEAD", (0, -1, 1.7), (0, -1.2, 1.7), bones[ROOT])


def split(figure, random):
    """Long bones become two in a row, each with the skin that lies along it."""
    body, name, skin = figure.rig.body, figure.bone, figure.skin
    limbs = [[(leg.hip, leg.knee, leg.ankle) for leg in body.legs], [(a.shoulder, a.elbow, a.wrist) for a in body.arms]]
    chosen = [limb[at : at + 2] for pair in limbs for at in (0, 1) if random.random() < 0.6 for limb in pair]
    with editing(figure.owner) as bones:
        for upper, lower in ((bones[name(one)], bones[name(other)]) for one, other in chosen):
            middle = (upper.head + lower.head) / 2
            upper.tail = middle
            lower.parent = half = added(bones, f"{upper.name}.001", middle, lower.head, upper)
            old, new = skin.vertex_groups[upper.name], skin.vertex_groups.new(name=half.name)
            own = [one for one in skin.data.vertices if any(entry.group == old.index for entry in one.groups)]
            for vertex in own:
                share = float(np.clip(0.5 + (vertex.co - middle).dot(half.vector) / half.length**2, 0, 1))
                old.add([vertex.index], 1 - share, "REPLACE")
                new.add([vertex.index], share, "REPLACE")


def duplicate(figure, random):
    """The skin goes to copies of its bones."""
    owner, way = figure.owner, random.choice(["on their bones", "on the root", "on each other", "constrained"])
    names = [group.name for group in figure.skin.vertex_groups]
    with editing(owner) as bones:
        copies = {name: added(bones, f"{name} skin", bones[name].head, bones[name].tail, None) for name in names}
        for name, copy in copies.items():
            above = next((copies[one.name] for one in bones[name].parent_recursive if one.name in copies), bones[ROOT])
            copy.parent = {"on their bones": bones[name], "on the root": bones[ROOT]}.get(way, above)
            copy.roll = bones[name].roll
    for name in names:
        figure.skin.vertex_groups[name].name = f"{name} skin"
        if way == "constrained":
            constraint = owner.pose.bones[f"{name} skin"].constraints.new("COPY_TRANSFORMS")
            constraint.target, constraint.subtarget = owner, name


def rescale(figure, random):
    """Other units, and the tails that an importer makes up."""
    owner, scale = figure.owner, float(random.choice([0.01, 0.3, 100]))
    with editing(owner) as bones:
        for bone in bones:
            length = bone.length * random.uniform(0.3, 3)
            bone.head, bone.tail = bone.head / scale, (bone.head + bone.vector.normalized() * length) / scale
    figure.skin.data.transform(np.diag([1 / scale] * 3 + [1]).tolist())
    owner.scale = [scale] * 3


def rename(figure, random):
    bones = list(figure.owner.data.bones)
    for bone, number in zip(bones, random.permutation(len(bones))):
        bone.name = f"Bone.{number:03}"


CHANGES = split, reparent, duplicate, rescale, rename
