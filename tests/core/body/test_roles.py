import random
from dataclasses import replace

import pytest
from rigs import FAMILIES, build

from gaitrig.core.body.mapping import map_body
from gaitrig.core.body.roles import all_roles, from_roles, to_roles
from gaitrig.core.errors import BodyError

RIG = build("dragonkin")
ROLES = to_roles(RIG.skeleton, RIG.body)


@pytest.mark.parametrize("from_blender", [False, True])
@pytest.mark.parametrize("family", FAMILIES)
def test_a_found_map_comes_back_in_any_order_and_without_its_ends(family, from_blender):
    rig = build(family, from_blender=from_blender)
    parts = map_body(rig.motion)
    roles = to_roles(rig.skeleton, parts)
    listed = list((dict.fromkeys(all_roles(roles), "") | roles).items())
    random.Random(0).shuffle(listed)
    assert from_roles(rig.skeleton, dict(listed)) == parts
    bones = {role: name for role, name in roles.items() if not rig.skeleton.is_end[rig.skeleton.names.index(name)]}
    assert from_roles(rig.skeleton, bones) == parts


def test_roles_read_from_the_pelvis_outwards():
    assert list(ROLES)[:6] == ["pelvis", "spine_1", "spine_2", "neck_1", "head", "left_collar"]
    assert (ROLES["left_knee"], ROLES["right_elbow"]) == ("Shin_L", "Forearm_R")


def test_the_list_has_room_for_one_more_vertebra():
    assert all_roles({})[:4] == ["pelvis", "spine_1", "neck_1", "head"]
    offered = all_roles(ROLES | {"spine_3": ""})
    assert offered[1:7] == ["spine_1", "spine_2", "spine_3", "neck_1", "neck_2", "head"]
    assert "right_little_3" in offered and len(set(offered)) == len(offered)


def test_vertebrae_go_by_number_and_may_leave_gaps():
    roles = ROLES | {"spine_1": "", "spine_2": "Spine", "spine_10": "Chest"}
    assert from_roles(RIG.skeleton, roles) == RIG.body


def test_emptied_roles_are_absent():
    emptied = dict.fromkeys(("head", "left_collar", "left_shoulder", "left_elbow", "left_wrist"), "")
    assert from_roles(RIG.skeleton, ROLES | emptied) == replace(RIG.body, head=None, arms=(None, RIG.body.arms[1]))


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"left_kne": "Tail1"}, "unknown role, 'left_kne'.*nearest is 'left_knee'"),
        ({"spine_0": "Tail1"}, "unknown role"),
        ({"left_knee": "Shin.L"}, "'Shin.L' as left_knee.*nearest is 'Shin_L'"),
        ({"pelvis": ""}, "has no pelvis"),
        ({"right_ankle": ""}, "has no right_ankle"),
        ({"left_elbow": ""}, "has no left_elbow"),
        ({"right_knee": "Shin_L"}, "'Shin_L' as both left_knee and right_knee"),
        ({"left_knee": "Shin_R", "right_knee": "Shin_L"}, "left_knee .* does not hang from left_hip"),
        ({"left_elbow": "Hand_L", "left_wrist": "Forearm_L"}, "left_wrist .* does not hang from left_elbow"),
        ({"pelvis": "Tail1"}, "does not hang from pelvis"),
    ],
)
def test_a_wrong_map_is_refused_by_role_and_name(change, words):
    with pytest.raises(BodyError, match=words):
        from_roles(RIG.skeleton, ROLES | change)
