from dataclasses import replace

import numpy as np
import pytest
import rigs
import takes
from skins import skin_on, skinned

from gaitrig.core.anim.motion import Motion
from gaitrig.core.body.anatomy import find_anatomy
from gaitrig.core.body.followers import followers_at_rest
from gaitrig.core.body.map_doubts import doubts
from gaitrig.core.body.mapping import map_body
from gaitrig.core.body.roles import to_roles
from gaitrig.core.maths.rotations import UP, from_axis_angle, inverse, multiply

X = np.eye(3)[0]


def misnamed(motion, tops):
    """With the names of all that hangs from each pair of joints exchanged."""
    skeleton, names = motion.skeleton, list(motion.skeleton.names)
    for pair in tops:
        left, right = ([at for at in range(len(names)) if top in skeleton.lineage(at)] for top in pair)
        for one, other in zip(left, right, strict=True):
            names[one], names[other] = names[other], names[one]
    return replace(motion, skeleton=replace(skeleton, names=tuple(names)))


def tops(body, which):
    pairs = {"legs": [leg.hip for leg in body.legs], "arms": [arm.collar or arm.shoulder for arm in body.arms]}
    return [pairs[one] for one in which.split()]


@pytest.mark.parametrize("which", ["legs arms", "legs", "arms"])
def test_shoes_overrule_names_and_a_map_overrules_both(which):
    rig = rigs.build("mixamo")
    motion = misnamed(rig.motion, tops(rig.body, which))
    skin = replace(skinned(rig), bones=motion.skeleton.names)
    found = find_anatomy(motion, skin).parts
    assert (found.legs, found.arms) == (rig.body.legs, rig.body.arms)
    said = doubts(motion, found, skin)
    assert len(said) == 2 * len(which.split()) and all("overruled" in text for text in said.values())
    by_name = to_roles(rig.skeleton, rig.body)
    assert to_roles(motion.skeleton, find_anatomy(motion, skin, by_name).parts) == by_name


@pytest.mark.parametrize("which", ["legs arms", "legs", "arms"])
def test_toes_and_knees_together_overrule_names(which):
    walk = takes.walk(seconds=1).motion
    body = map_body(walk)
    assert map_body(motion := misnamed(walk, tops(body, which))) == body
    assert all("overruled" in text for text in doubts(motion, body).values())


def with_bird_knees(rig):
    motion = rig.motion
    for leg in rig.body.legs:
        for joint, degrees in ((leg.hip, 25), (leg.knee, -50), (leg.ankle, 25)):
            motion.rotations[0, joint] = from_axis_angle(X, np.radians(degrees))
    return motion


def test_knees_that_bend_the_other_way_do_not():
    rig = rigs.build("mixamo")
    assert map_body(with_bird_knees(rig)).legs == rig.body.legs


def test_nor_do_they_with_a_made_up_tail_for_toes():
    rig = rigs.build("poser")
    balls, old = [leg.ball for leg in rig.body.legs], rig.skeleton
    offsets_m, is_end = old.offsets_m.copy(), [end or at in balls for at, end in enumerate(old.is_end)]
    offsets_m[balls] *= 1, -1, 1
    motion = replace(with_bird_knees(rig), skeleton=replace(old, offsets_m=offsets_m, is_end=tuple(is_end)))
    assert [leg.hip for leg in map_body(motion).legs] == [leg.hip for leg in rig.body.legs]


def test_nor_does_the_heel_of_a_pointed_foot():
    rig = rigs.build("mixamo")
    skin = skin_on(rig.skeleton, rig.body.pelvis)
    for leg in rig.body.legs:
        own = np.isin(skin.owners, leg.joints[2:])
        skin.points_m[own] = rig.heads_m[leg.ankle] + np.linspace((0, 0.06, -0.03), (0, -0.02, -0.22), own.sum())
    assert find_anatomy(Motion.at_rest(rig.skeleton), skin).parts.legs[0].hip == rig.body.legs[0].hip


def test_nor_does_a_pelvis_that_an_inertial_suit_has_turned_round():
    walk = takes.walk(seconds=1).motion
    body, turn, rotations = map_body(walk), from_axis_angle(UP, np.pi), walk.rotations.copy()
    rotations[:, body.pelvis] = multiply(rotations[:, body.pelvis], turn)
    for joint in (*(leg.hip for leg in body.legs), body.spine[0]):
        rotations[:, joint] = multiply(inverse(turn), rotations[:, joint])
    assert map_body(turned := replace(walk, rotations=rotations)) == body
    assert doubts(turned, body) == {}


def test_an_engines_marker_stays_with_its_namesake():
    rig = rigs.build("unreal4")
    skeleton = misnamed(rig.motion, tops(rig.body, "legs arms")).skeleton
    found = followers_at_rest(skeleton, rig.body, None, (), ())
    leaders = {skeleton.names[one.joint]: skeleton.names[one.leader] for one in found}
    assert (leaders["ik_foot_l"], leaders["ik_hand_r"]) == ("foot_l", "hand_r")
