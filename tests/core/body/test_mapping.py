from dataclasses import replace
from itertools import product

import corpus
import numpy as np
import pytest
import rigs

from gaitrig.core.anim.kinematics import world_positions_m
from gaitrig.core.anim.motion import Motion, Skeleton
from gaitrig.core.body.mapping import map_body
from gaitrig.core.errors import BodyError
from gaitrig.core.formats.bvh import read_bvh
from gaitrig.core.maths.rotations import from_axis_angle

X, _, Z = np.eye(3)
SIZES = (rigs.ADULT, rigs.CHILD, rigs.LANKY, rigs.BRUTE)
VARIANTS = [(pose, size, (at + (pose == "A")) % 2) for pose, (at, size) in product("TA", enumerate(SIZES))]
WITH_COPIES = ("mmd", "rigify-generated")  # several chains lie in one place, and only names tell them apart


def map_in_disguise(motion, seed, keep_names=False):
    changed, old = rigs.disguised(motion, seed, keep_names)
    return rigs.renumbered(map_body(changed), old)


def without_fingers(body):
    return replace(body, arms=tuple(arm and replace(arm, fingers=()) for arm in body.arms))


def without(rig, *tops):
    """The rig's motion less some joints and all below them, and each remaining joint's old index."""
    skeleton = rig.skeleton
    old = [joint for joint in range(len(skeleton.names)) if not set(tops) & set(skeleton.lineage(joint))]
    parents = tuple([-1, *old].index(skeleton.parents[joint]) - 1 for joint in old)
    names, is_end = (tuple(values[joint] for joint in old) for values in (skeleton.names, skeleton.is_end))
    return Motion.at_rest(Skeleton(names, parents, skeleton.offsets_m[old], is_end)), old


def bent(rig, **degrees):
    """One frame with the pelvis, hips, knees and shoulders turned about X, and the arms lowered."""
    motion, body = rig.motion, rig.body
    motion.rotations[0, body.pelvis] = from_axis_angle(X, np.radians(degrees["pelvis"]))
    for leg, arm, side in zip(body.legs, body.arms, (1, -1)):
        motion.rotations[0, leg.hip] = from_axis_angle(X, np.radians(degrees["hip"]))
        motion.rotations[0, leg.knee] = from_axis_angle(X, np.radians(degrees["knee"]))
        motion.rotations[0, arm.shoulder] = from_axis_angle(Z, -side * np.pi / 2)
    return motion


@pytest.mark.parametrize("family", rigs.FAMILIES)
def test_a_named_rig_maps_whole(family):
    for seed, variant in enumerate(VARIANTS):
        rig = rigs.build(family, *variant)
        assert map_in_disguise(rig.motion, seed, keep_names=True) == rig.body, variant


@pytest.mark.parametrize("family", [family for family in rigs.FAMILIES if family not in ("biped", *WITH_COPIES)])
def test_structure_alone_maps_a_rig_whole(family):
    for seed, variant in enumerate(VARIANTS):
        rig = rigs.build(family, *variant)
        assert map_in_disguise(rig.motion, seed) == rig.body, variant


def test_a_nameless_max_biped_has_its_pelvis_where_the_thighs_hang():
    rig = rigs.build("biped")
    first, *rest = rig.body.spine
    assert map_in_disguise(rig.motion, 0) == replace(rig.body, pelvis=first, spine=(*rest, *rig.body.neck), neck=())


@pytest.mark.parametrize("family", WITH_COPIES)
def test_nameless_copies_of_a_limb_map_to_the_right_places(family):
    rig = rigs.build(family)
    for seed in range(4):
        body = map_in_disguise(rig.motion, seed)
        for found, true in zip(body.legs, rig.body.legs):
            assert np.allclose(rig.heads_m[found.joints[:3]], rig.heads_m[true.joints[:3]])


def test_names_that_contradict_the_structure_give_way():
    rig = rigs.build("smpl")
    names = list(rig.skeleton.names)
    for leg, side in zip(rig.body.legs, "LR"):
        names[leg.knee], names[leg.ankle], names[leg.ball] = f"{side}_Part", f"{side}_Part2", f"{side}_Ankle"
    assert map_body(Motion.at_rest(replace(rig.skeleton, names=tuple(names)))) == rig.body


def test_named_sides_are_kept_in_a_mirrored_file_only_if_its_knees_are_straight():
    rig = rigs.build("mixamo")
    mirrored = replace(rig.skeleton, offsets_m=rig.skeleton.offsets_m * (-1, 1, 1))
    assert map_body(Motion.at_rest(mirrored)).legs == rig.body.legs[::-1]
    assert map_in_disguise(Motion.at_rest(mirrored), 0).legs == rig.body.legs[::-1]
    for leg in rig.body.legs:
        mirrored.offsets_m[[leg.knee, leg.ankle], 1] = 0
    assert map_body(Motion.at_rest(mirrored)) == rig.body


def test_translations_stand_in_for_offsets():
    rig = rigs.build("genesis")
    skeleton = replace(rig.skeleton, offsets_m=rig.skeleton.offsets_m * 0)
    motion = replace(Motion.at_rest(skeleton), translations_m=dict(enumerate(rig.skeleton.offsets_m[:, None])))
    assert map_in_disguise(motion, 0) == rig.body


def test_motion_tells_a_stub_from_the_hip_in_the_same_place():
    rig = rigs.build("poser")
    offsets = rig.skeleton.offsets_m.copy()
    motion = rig.motion.take(np.zeros(20, int))
    for leg in rig.body.legs:
        offsets[rig.skeleton.parents[leg.hip]] += offsets[leg.hip]
        offsets[leg.hip] = 0
        motion.rotations[:, leg.hip] = from_axis_angle(X, np.linspace(-0.4, 0.4, 20))
    motion = replace(motion, skeleton=replace(rig.skeleton, offsets_m=offsets))
    assert map_in_disguise(motion, 0).legs == rig.body.legs


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize(
    "posture",
    [
        {"pelvis": 90, "hip": -90, "knee": 90},
        {"pelvis": 0, "hip": -90, "knee": 0},
        {"pelvis": -90, "hip": 0, "knee": 0},
    ],
    ids=["crawling", "sitting", "lying"],
)
def test_a_human_maps_in_any_posture(posture, size):
    rig = rigs.build("mixamo", proportions=size)
    motion = bent(rig, **posture)
    assert map_body(motion) == map_in_disguise(motion, 0) == rig.body


def test_a_beast_on_all_fours_stands_on_its_arms_too():
    rig = rigs.build("unreal4", proportions=rigs.Proportions(legs=0.6, trunk=1.2, arms=0.9, width=0.6))
    heads = np.stack([*world_positions_m(bent(rig, pelvis=90, hip=-90, knee=10))[0], np.zeros(3)])
    beast = Motion.at_rest(replace(rig.skeleton, offsets_m=heads[:-1] - heads[list(rig.skeleton.parents)]))
    hips = [*(arm.shoulder for arm in rig.body.arms), *(leg.hip for leg in rig.body.legs)]
    assert [leg.hip for leg in map_body(beast).legs] == hips
    assert len(map_body(rigs.disguised(beast, 0)[0]).legs) == 4


@pytest.mark.parametrize("keep_names", [True, False])
@pytest.mark.parametrize("family", ["mixamo", "poser", "unreal4", "smpl", "rigify"])
@pytest.mark.parametrize("cut", ["one leg", "both legs", "both shins"])
def test_a_skeleton_without_two_legs_is_refused(cut, family, keep_names):
    for pose in "TA":
        rig = rigs.build(family, pose)
        left, right = rig.body.legs
        tops = {"one leg": [left.hip], "both legs": [left.hip, right.hip], "both shins": [left.knee, right.knee]}
        with pytest.raises(BodyError, match="no two legs"):
            map_in_disguise(without(rig, *tops[cut])[0], 0, keep_names)


@pytest.mark.parametrize("family", ["unreal5", "rigify-deform", "vroid", "genesis", "character-creator"])
def test_no_named_bone_stands_in_for_a_missing_foot(family):
    rig = rigs.build(family, from_blender=True)
    with pytest.raises(BodyError, match="parent each foot to its shin"):
        map_body(without(rig, *(leg.ankle for leg in rig.body.legs))[0])


@pytest.mark.parametrize("count", [0, 1, 2, 12])
@pytest.mark.parametrize("length", [0.0, 1.0])
def test_a_chain_is_refused(count, length):
    skeleton = Skeleton(("Foot",) * count, tuple(range(-1, count - 1)), np.full((count, 3), length), (False,) * count)
    with pytest.raises(BodyError, match="no two legs"):
        map_body(Motion.at_rest(skeleton))


def test_one_named_arm_is_kept():
    rig = rigs.build("mixamo")
    motion, old = without(rig, rig.body.arms[0].collar)
    assert rigs.renumbered(map_body(motion), old) == replace(rig.body, arms=(None, rig.body.arms[1]))


def test_a_leaf_bones_arbitrary_tail_is_no_toe_tip():
    rig = rigs.build("smpl")
    offsets = rig.skeleton.offsets_m.copy()
    offsets[[leg.tip for leg in rig.body.legs]] = 0.1 * Z
    body = map_body(Motion.at_rest(replace(rig.skeleton, offsets_m=offsets)))
    assert body.legs == tuple(replace(leg, tip=None) for leg in rig.body.legs)


def test_any_tree_maps_to_a_sound_body_or_is_refused():
    mapped = 0
    for seed in range(120):
        random = np.random.default_rng(seed)
        rig = rigs.build(random.choice(list(rigs.FAMILIES)), from_blender=seed % 2)
        count = len(rig.skeleton.names)
        skeleton = without(rig, *random.integers(1, count, 3))[0].skeleton
        count = len(skeleton.names)
        offsets = skeleton.offsets_m * (random.random((count, 1)) > 0.04) + random.normal(0, 0.01, (count, 3)) * (
            seed % 3
        )
        names = tuple(random.permutation(skeleton.names).tolist()) if seed % 5 == 0 else skeleton.names
        try:
            body = map_body(Motion.at_rest(replace(skeleton, names=names, offsets_m=offsets)))
        except BodyError:
            continue
        mapped += 1
        for leg in body.legs:
            chain = [body.pelvis, *leg.joints]
            assert [joint for joint in skeleton.lineage(chain[-1]) if joint in chain] == chain[::-1], seed
        assert not set(body.legs[0].joints) & set(body.legs[1].joints), seed
    assert mapped > 40


@corpus.each(corpus.index())
def test_a_capture_maps_as_its_index_says_with_names_or_without(row):
    motion = read_bvh(corpus.MOCAP / row["file"]).motion
    motion = motion.take(slice(None, None, 1 + motion.frames // 200))
    skeleton = motion.skeleton
    if row["motion"] == "non-humanoid":
        for keep_names in (True, False):
            assert len(map_body(rigs.disguised(motion, 0, keep_names)[0]).legs) == 4
        return
    body = map_body(motion)
    for leg, side in zip(body.legs, ("left", "right")):
        toe = "" if leg.ball is None or skeleton.is_end[leg.ball] else skeleton.names[leg.ball]
        assert (skeleton.names[leg.ankle], toe) == (row[f"{side}_ankle"], row[f"{side}_toe"])
        if "twist" not in row["oddities"]:
            assert skeleton.lineage(leg.ankle)[1:3] == [leg.knee, leg.hip]
    assert body.spine and all(body.arms)
    assert map_in_disguise(motion, 0, keep_names=True) == body
    for seed in (1, 2):
        assert without_fingers(map_in_disguise(motion, seed)) == without_fingers(body)
    assert map_body(motion.take(slice(-1, None))).legs == body.legs
    assert map_body(Motion.at_rest(skeleton)).legs[0].joints[:3] == body.legs[0].joints[:3]


def test_a_take_that_changes_in_place_is_mapped_anew():
    rig = rigs.build("mixamo")
    motion = replace(rig.motion, skeleton=replace(rig.skeleton, offsets_m=rig.skeleton.offsets_m.copy()))
    assert map_body(motion) is map_body(motion)
    motion.skeleton.offsets_m[:, 0] *= -1
    assert map_body(motion).legs == rig.body.legs[::-1]
