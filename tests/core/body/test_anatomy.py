from dataclasses import replace

import numpy as np
import pytest
import rigs
import takes
from skins import on_top, skin_on, skinned

from gaitrig.core.anim.kinematics import world_positions_m
from gaitrig.core.anim.motion import Motion
from gaitrig.core.body.anatomy import find_anatomy
from gaitrig.core.body.map_doubts import doubts
from gaitrig.core.body.mapping import map_body
from gaitrig.core.body.parts import carriers
from gaitrig.core.body.rehanging import Rehanging, rest_positions_m
from gaitrig.core.body.roles import to_roles
from gaitrig.core.errors import BodyError
from gaitrig.core.maths.rotations import from_rotvec, multiply

FAMILIES = "mixamo unreal4 unreal5 rigify rigify-deform vroid biped genesis poser character-creator".split()  # noqa: SIM905


def roles(found):
    return to_roles(found.rehanging.skeleton, found.parts)


def main(named):
    return {role: name for role, name in named.items() if not role[-1].isdigit() and not role.endswith(("ball", "tip"))}


@pytest.mark.parametrize("family", FAMILIES)
def test_an_ordinary_rig_keeps_its_map_and_its_parents(family):
    rig = rigs.build(family)
    bare, found = find_anatomy(rig.motion), find_anatomy(rig.motion, skinned(rig))
    assert bare.rehanging.applied(motion := rig.motion) is motion
    assert roles(found) == roles(bare) == to_roles(rig.skeleton, rig.body)
    moved = [found.rehanging.skeleton.names[joint] for joint in found.rehanging.moved]
    assert moved == [name for name in rig.skeleton.names if name.endswith("ForeTwist")]  # 3ds Max's lie on the forearm


@pytest.mark.parametrize("named", [True, False])
@pytest.mark.parametrize("family", FAMILIES)
def test_feet_and_hands_on_the_root_are_found(family, named):
    rig = rigs.build(family, "A")
    ends = [leg.ankle for leg in rig.body.legs] + [arm.wrist for arm in rig.body.arms]
    skeleton = on_top(rig.skeleton, ends).skeleton
    names = {name: name if named else f"joint{number}" for number, name in enumerate(skeleton.names)}
    found = find_anatomy(Motion.at_rest(replace(skeleton, names=(*names.values(),))), skinned(rig).renamed(names))
    truth = {role: names[name] for role, name in main(to_roles(rig.skeleton, rig.body)).items()}
    assert main(roles(found)) | {"pelvis": ""} == truth | {"pelvis": ""}
    assert found.parts.legs[0].knee in found.rehanging.skeleton.lineage(found.parts.legs[0].ankle)


def test_a_nameless_head_with_much_skin_above_it_may_be_the_neck():
    rig = rigs.build("mixamo")
    skeleton = replace(rig.skeleton, names=tuple(f"joint{joint}" for joint in range(len(rig.skeleton.names))))
    motion, skin = Motion.at_rest(skeleton), replace(skinned(rig), bones=skeleton.names)
    assert doubts(motion, rig.body, skin) == {}
    assert "may be the neck" in doubts(motion, replace(rig.body, neck=(), head=rig.body.neck[-1]), skin)["head"]


@pytest.mark.parametrize("seed", range(5))
def test_any_parents_keep_the_poses_and_untouched_frames_come_back_to_the_bit(seed):
    random, walk = np.random.default_rng(seed), takes.walk(seconds=0.5).motion
    parents = [-1, *(int(random.integers(joint)) for joint in range(1, len(walk.skeleton.names)))]
    is_end = walk.skeleton.is_end
    parents = [
        old if is_end[joint] or is_end[new] else new
        for joint, (new, old) in enumerate(zip(parents, walk.skeleton.parents))
    ]
    parents[0] = -1
    rehanging = Rehanging.of(walk.skeleton, parents, {})
    there, order = rehanging.applied(walk), list(rehanging.sources)
    np.testing.assert_allclose(world_positions_m(there), world_positions_m(walk)[:, order], atol=1e-9)
    rotations = there.rotations.copy()
    rotations[5:, 1] = multiply(rotations[5:, 1], from_rotvec(random.normal(size=3)))
    back = rehanging.undone(changed := replace(there, rotations=rotations), walk)
    np.testing.assert_allclose(world_positions_m(back)[:, order], world_positions_m(changed), atol=1e-9)
    assert np.array_equal(back.rotations[:5], walk.rotations[:5])


def test_a_forearm_without_a_hand_ends_where_its_skin_does():
    rig = rigs.build("poser")
    skeleton, arms, offsets_m = rig.skeleton, rig.body.arms, rig.skeleton.offsets_m.copy()
    wrists = [arm.wrist for arm in arms]
    offsets_m[wrists] = 0, 0, 1.5  # as an importer might make up
    is_end = tuple(end or joint in wrists for joint, end in enumerate(skeleton.is_end))
    skeleton = replace(skeleton, offsets_m=offsets_m, is_end=is_end)
    cut = Rehanging.of(skeleton, skeleton.parents, {}, [skeleton.children[wrist][0] for wrist in wrists]).skeleton
    tips = {cut.names.index(skeleton.names[arm.elbow]): rig.heads_m[arm.wrist] for arm in arms}
    found = find_anatomy(Motion.at_rest(cut), skin_on(cut, 0, tips))
    wrist_m = rest_positions_m(found.rehanging.skeleton)[found.parts.arms[0].wrist]
    assert np.linalg.norm(wrist_m - rig.heads_m[wrists[0]]) < 0.03


@pytest.mark.parametrize("hock_m", [(0, 0.22, 0.3), (0, 0.12, 0.36)])
def test_a_digitigrade_leg_runs_from_its_hip_to_its_foot(hock_m):
    rig = rigs.build("rigify-deform")
    at, skeleton = rig.heads_m.copy(), rig.skeleton
    for leg in rig.body.legs:
        at[leg.knee] += 0, -0.15, 0.12
        at[skeleton.parents[leg.knee]] = (at[leg.hip] + at[leg.knee]) / 2
        at[skeleton.parents[leg.ankle]] = np.add(hock_m, at[leg.ankle] * (1, 0, 0))
    names = tuple(f"joint{joint}" for joint in range(len(at)))
    skeleton = replace(skeleton, names=names, offsets_m=at - np.vstack([at, [0, 0, 0]])[list(skeleton.parents)])
    found = find_anatomy(Motion.at_rest(skeleton), skin_on(skeleton, 0))
    assert [leg.joints[:3] for leg in found.parts.legs] == [leg.joints[:3] for leg in rig.body.legs]


def test_a_ball_that_rolls_away_is_no_part_of_the_body():
    walk = takes.walk(seconds=2).motion
    old, count, parts = walk.skeleton, len(walk.skeleton.names), map_body(walk)
    offsets_m = np.vstack([old.offsets_m, [0.3, 0, 0.1], [0, 0, 0.1]])
    skeleton = replace(old, names=(*old.names, "Thing", "Thing/end"), parents=(*old.parents, -1, count))
    skeleton = replace(skeleton, offsets_m=offsets_m, is_end=(*old.is_end, False, True))
    motion = replace(walk, skeleton=skeleton, rotations=walk.rotations[:, [*range(count), -1, -1]])
    skin = skin_on(skeleton, parts.pelvis)
    skin.influences[-1] = count
    assert find_anatomy(motion, skin).rehanging.skeleton.parents[count] == -1
    assert find_anatomy(motion.take(slice(1)), skin).rehanging.skeleton.parents[count] >= 0


def test_a_map_whose_feet_point_backwards_is_in_doubt():
    rig = rigs.build("mixamo")
    assert doubts(rig.motion, rig.body, skinned(rig)) == {}
    mirrored = replace(rig.skeleton, offsets_m=rig.skeleton.offsets_m * (-1, 1, 1))
    assert "backwards" in doubts(Motion.at_rest(mirrored), rig.body, skin_on(mirrored, 0))["left_hip"]


@pytest.mark.parametrize("seed", range(60))
def test_any_parents_and_any_map_give_a_sound_body_or_a_refusal(seed):
    random = np.random.default_rng(seed)
    rig = rigs.build(FAMILIES[seed % len(FAMILIES)])
    old, share = rig.skeleton, random.choice([0.02, 0.2, 1])
    bones = np.flatnonzero(~np.array(old.is_end))
    parents = list(old.parents)
    for joint in bones[1:][random.random(len(bones) - 1) < share]:
        parents[joint] = int(random.choice(bones[bones < joint]))
    skeleton = Rehanging.of(old, parents, {}).skeleton
    named = main(to_roles(old, rig.body)) if seed % 3 == 0 else {}
    named = dict(zip(named, (old.names[joint] for joint in random.permutation(bones))))
    try:
        found = find_anatomy(Motion.at_rest(skeleton), skinned(rig) if random.random() < 0.7 else None, named)
    except BodyError:
        assert not named
        return
    assert main(roles(found)).items() >= named.items()
    for joint, carrier in carriers(found.parts).items():
        assert carrier < 0 or carrier in found.rehanging.skeleton.lineage(joint)
