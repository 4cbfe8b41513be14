"""Fix Feet and Detect Contacts where constraints stand between the keys and the legs."""

import characters
import numpy as np
import pytest
import stage
import takes
from control_rigs import Played, limit, load, opened, save_rigify, tie, with_ik
from stage import bpy, scene  # noqa: F401

from gaitrig.core.character import Character
from gaitrig.core.correct.settings import Settings
from gaitrig.core.pipeline import retarget
from gaitrig.scene.targets import write_action

ops = bpy.ops.gaitrig


def sliding(owner):
    """Give it a walk whose body drifts off its steps. Returns what measures the slide."""
    made, target = takes.walk(seconds=2), opened(owner)
    character = Character(parts=target.parts, root=target.root)
    motion = retarget(made.motion, target.motion, Settings(), character=character).motion
    drift_m = np.outer(np.sin(np.arange(motion.frames) / 5), (0.02, 0.02, 0))
    motion.translations_m[target.parts.pelvis][:] += drift_m
    write_action(target, motion, "Keyed", 1)
    bpy.context.view_layer.objects.active = owner

    def slide_mm():
        return Played(owner, target, range(1, motion.frames + 1)).slide_mm(made)

    assert slide_mm() > 20
    return slide_mm


@pytest.mark.parametrize(("style", "output"), [("direct", "ACTION"), ("hung", "LAYER"), ("layered", "ACTION")])
def test_an_ik_rigs_own_action_is_fixed_on_its_controls(style, output):
    owner, _ = with_ik(style, roll=2)
    slide_mm, before = sliding(owner), stage.keys(owner)
    for _ in range(2):
        ops.fix_feet(output=output)
        assert slide_mm() < 4
        ops.detect_contacts()
    if output == "ACTION":
        changed = {path.split('"')[1] for (path, _), keys in stage.keys(owner).items() if keys != before.get((path, _))}
        assert "LeftFootControl" in changed and not {"mixamorig:LeftLeg", "mixamorig:Head"} & changed


def test_so_is_a_rigify_rigs(tmp_path):
    slide_mm = sliding(load(save_rigify(tmp_path / "rig.blend")))
    ops.fix_feet()
    assert slide_mm() < 4


@pytest.mark.parametrize(
    "constrain",
    [
        lambda owner: limit(owner, "mixamorig:LeftLeg", x=(-3, 3)),
        lambda owner: limit(owner, "mixamorig:LeftLeg", y=(0, 0), z=(0, 0)),
        lambda owner: limit(owner, "mixamorig:LeftFoot", x=(-0.2, 0.2)),
        lambda owner: tie(owner, "mixamorig:LeftLeg", "IK", chain_count=2),
        lambda owner: tie(owner, "mixamorig:Hips", "LIMIT_LOCATION", use_min_z=True, min_z=-1),
        lambda owner: tie(owner, "mixamorig:LeftUpLeg", "LIMIT_SCALE", use_max_y=True, max_y=2, owner_space="LOCAL"),
    ],
    ids=["idle", "hinge", "stiff ankle", "targetless IK", "in the world", "of scale"],
)
def test_limits_and_posing_aids_block_nothing(constrain):
    owner = characters.build().owner
    slide_mm = sliding(owner)
    constrain(owner)
    ops.fix_feet()
    assert slide_mm() < 4
    ops.detect_contacts()
