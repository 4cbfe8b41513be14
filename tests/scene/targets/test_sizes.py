import characters
import numpy as np
import pytest
import stage
import takes
from control_rigs import opened, played, retargeted, with_ik
from stage import bpy, scene  # noqa: F401

from gaitrig.scene.armature.characters import of_target
from gaitrig.scene.meshes import mesh_of, vertices

HIPS, HEAD, FOOT, THIGH = (f"mixamorig:{name}" for name in ("Hips", "Head", "LeftFoot", "LeftUpLeg"))


@pytest.mark.parametrize("keyed", [False, True])
@pytest.mark.parametrize("scales", [{HIPS: 0.01}, {HEAD: 1.6, FOOT: 1.3, THIGH: 1.05}, {"mixamorig:LeftHand": 0.0}])
def test_scale_in_the_pose_survives_two_takes_and_is_reckoned_with(scales, keyed):
    owner = characters.build(roll=2).owner
    for name, scale in scales.items():
        owner.pose.bones[name].scale = (scale,) * 3
        if keyed:
            owner.pose.bones[name].keyframe_insert("scale", frame=1)
    for _ in range(2):
        target = opened(owner)
        motion = retargeted(target, takes.walk(seconds=1))
    with np.errstate(all="ignore"):
        gaps = played(owner, target, motion).gaps_mm(motion)
    assert max(gap for name, gap in gaps.items() if "LeftHand" not in name) < 0.1 * scales.get(HIPS, 1)
    for name, scale in scales.items():
        assert owner.pose.bones[name].scale[:] == pytest.approx((scale,) * 3)


@pytest.mark.parametrize("style", ["direct", "hung", "layered"])
def test_an_ik_rig_whose_root_is_scaled(style):
    owner, picked = with_ik(style)
    owner.pose.bones["Master"].scale = (0.5,) * 3
    target = opened(owner, picked)
    motion = retargeted(target, takes.walk(seconds=1))
    assert owner.pose.bones["Master"].scale[:] == (0.5,) * 3
    gaps = played(owner, target, motion).gaps_mm(motion)
    assert max(gap for name, gap in gaps.items() if name.startswith("mixamorig:")) < 0.3


def test_the_skin_and_the_shoes_are_those_that_are_seen():
    figure = characters.build()
    owner = figure.owner
    owner.pose.bones[HIPS].scale, owner.pose.bones[FOOT].scale = (0.5,) * 3, (1.2, 1.5, 1.2)
    target = opened(owner)
    character = of_target(bpy.context, target, "")
    with mesh_of(figure.skin.evaluated_get(bpy.context.evaluated_depsgraph_get())) as mesh:
        seen = vertices(mesh, figure.skin.matrix_world)
    assert np.abs(character.skin.points_m - seen).max() < 1e-5
    shoe = character.shoes[0].points_m + target.rest.head_m(FOOT)
    assert np.linalg.norm(shoe[:, None] - seen, axis=2).min(1).max() < 1e-4


def test_the_squash_of_the_last_action_is_not_the_characters_size():
    owner = characters.build().owner
    for frame, scale in ((1, 1.4), (5, 1.0), (9, 1.4)):
        owner.pose.bones[HIPS].scale = (scale,) * 3
        owner.pose.bones[HIPS].keyframe_insert("scale", frame=frame)
    retargeted(opened(owner), takes.walk(seconds=1))
    stage.world(owner, [1])
    assert owner.pose.bones[HIPS].scale[:] == (1, 1, 1)
