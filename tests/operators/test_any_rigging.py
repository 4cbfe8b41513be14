"""However a figure is rigged, its skin moves alike."""

import characters
import numpy as np
import pytest
import rerigging
import rigs
import takes
from characters import played
from stage import bpy, frames, heads, on_stage, scene  # noqa: F401

ops = bpy.ops.gaitrig
WALK = takes.drifting(takes.walk(seconds=1.2).motion)
SAME_M = 0.005


def walked(source, figure):
    bpy.context.view_layer.update()
    ops.retarget(source=source.name, target=figure.owner.name)
    return played(figure.skin, frames(figure.owner)[::4])


def without_twist(figure, points_m):
    """Each ring of a long bone's skin as its middle. Split bones share their twist, which only turns the rings."""
    body, points_m = figure.rig.body, points_m.copy()
    long = [(leg.hip, leg.knee) for leg in body.legs] + [(arm.shoulder, arm.elbow) for arm in body.arms]
    for group in (figure.skin.vertex_groups[figure.bone(joint)].index for limb in long for joint in limb):
        rings = np.reshape([one.index for one in figure.skin.data.vertices if one.groups[0].group == group], (3, -1))
        points_m[:, rings] = points_m[:, rings].mean(2, keepdims=True)
    return points_m


def pair(random):
    family, pose = random.choice(["mixamo", "unreal4", "rigify"]), random.choice(["T", "A"])
    proportions = (rigs.ADULT, rigs.CHILD, rigs.LANKY, rigs.BRUTE)[random.integers(4)]
    return [characters.build(family, proportions, pose, name=name) for name in ("Plain", "Odd")]


@pytest.mark.parametrize("seed", range(24))
def test_the_skin_moves_alike_however_it_is_rigged(tmp_path, seed):
    random, source = np.random.default_rng(seed), on_stage(tmp_path, WALK)
    plain, odd = pair(random)
    changes = [one for at, one in enumerate(rerigging.CHANGES) if at == seed % 5 or random.random() < 0.5]
    for change in changes:
        change(odd, random)
    apart_m = walked(source, odd) - walked(source, plain)
    apart_m = without_twist(plain, apart_m) if rerigging.split in changes else apart_m
    assert np.linalg.norm(apart_m, axis=-1).max() < SAME_M


@pytest.mark.parametrize("seed", range(4))
def test_its_own_clip_is_fixed_alike_however_it_is_parented(tmp_path, seed):
    """The clip is put on the hips' path to make it slide. The odd rig then serves as a source too."""
    random, source = np.random.default_rng(seed), on_stage(tmp_path, WALK)
    plain, odd = pair(random)
    rerigging.reparent(odd, random)
    skins_m = []
    for figure in (plain, odd):
        ops.retarget(source=source.name, target=figure.owner.name)
        for frame in frames(figure.owner):
            figure.owner.location.x = 0.04 * np.sin(frame / 5)
            figure.owner.keyframe_insert("location", frame=frame)
        before_m = played(figure.skin, frames(figure.owner))
        ops.fix_feet()
        skins_m.append(played(figure.skin, frames(figure.owner)))
        assert np.abs(skins_m[-1] - before_m).max() > 2 * SAME_M
    assert np.linalg.norm(skins_m[0] - skins_m[1], axis=-1).max() < SAME_M
    third = characters.build(name="Third")
    assert np.linalg.norm(walked(odd.owner, third) - walked(plain.owner, third), axis=-1).max() < SAME_M


def test_the_bone_map_is_taken_at_its_word(tmp_path):
    source, figure = on_stage(tmp_path, WALK), characters.build()
    ankle = figure.bone(figure.rig.body.legs[0].ankle)
    with rerigging.editing(figure.owner) as bones:
        rerigging.added(bones, "Peg", bones[ankle].head, bones[ankle].tail, bones[rerigging.ROOT])
    ops.find_bones(source=source.name, target=figure.owner.name)
    for role, bone in (("left_ankle", "Peg"), ("left_ball", ""), ("left_tip", "")):
        figure.owner.gaitrig.roles[role].bone = bone
    walked(source, figure)
    at = heads(figure.owner)
    assert np.ptp(at["Peg"][:, 1]) > 0.5
    assert np.abs(at["Peg"] - at[ankle]).max() < 1e-4


@pytest.mark.parametrize("has_hands", [True, False])
def test_leaf_bones_at_made_up_tails_change_nothing(tmp_path, has_hands):
    """As a glTF character has them once it has been through FBX."""
    source, skins_m = on_stage(tmp_path, WALK), []
    for figure in (characters.build(name=name) for name in ("Plain", "Odd")):
        with rerigging.editing(figure.owner) as bones:
            for _, elbow, wrist in figure.arms:
                for bone in [*bones[wrist].children_recursive, *[bones[wrist]] * (not has_hands)]:
                    bones.remove(bone)
                last = bones[wrist if has_hands else elbow]
                last.tail = last.head + last.vector.orthogonal().normalized() * 0.25
            for bone in [bone for bone in bones if not bone.children and figure.owner.name == "Odd"]:
                rerigging.added(bones, f"{bone.name}_end", bone.tail, bone.tail + bone.vector, bone)
        for _, elbow, wrist in () if has_hands else figure.arms:
            groups = figure.skin.vertex_groups
            hand = [one.index for one in figure.skin.data.vertices if one.groups[0].group == groups[wrist].index]
            groups[elbow].add(hand, 1, "REPLACE")
            groups.remove(groups[wrist])
        skins_m.append(walked(source, figure))
    assert np.linalg.norm(skins_m[0] - skins_m[1], axis=-1).max() < SAME_M
