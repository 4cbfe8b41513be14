"""Where a retargeted take ends up, whatever the source's units and whatever moved the character before."""

import characters
import numpy as np
import pytest
import takes
from stage import bpy, gap_mm, heads, on_stage, scene  # noqa: F401

from gaitrig.core.formats.bvh import write_bvh
from gaitrig.scene import compat

ops = bpy.ops.gaitrig
WALK = takes.walk(seconds=2)


@pytest.fixture
def hero(tmp_path):
    on_stage(tmp_path, WALK.motion)
    return characters.build().owner


@pytest.mark.parametrize("keep_footprints", [False, True])
def test_a_source_in_centimetres_keeps_the_character_near_its_object(tmp_path, keep_footprints):
    write_bvh(tmp_path / "take.bvh", WALK.motion.take(slice(30, None)))
    bpy.ops.import_anim.bvh(filepath=str(tmp_path / "take.bvh"))
    source = bpy.context.object
    in_metres = heads(source)["Hips"] / 100 + (5, 0, 0)
    source.location.x = 5
    figure = characters.build()
    ops.retarget(keep_footprints=keep_footprints)
    assert np.abs(heads(figure.owner)[figure.hips] - in_metres).max() < 0.25


def test_a_strip_that_moves_the_object_does_not_carry_off_the_next_take(hero):
    ops.retarget()
    wanted = heads(hero)
    ops.fix_feet(root="BONE")
    data = hero.animation_data
    compat.add_strip(data.nla_tracks.new(), data.action, compat.slot_of(data))
    data.action = None
    bpy.context.scene.frame_set(50)
    ops.retarget()
    assert gap_mm(heads(hero), wanted) < 1
    assert hero.location[:] == (0, 0, 0)


def test_a_fix_that_moves_the_object_leaves_it_where_it_stood(hero):
    ops.retarget()
    ops.fix_feet(root="BONE")
    bpy.context.scene.frame_set(50)
    assert hero.location.length > 1
    ops.retarget()
    assert hero.location[:] == (0, 0, 0)


def test_the_character_is_not_its_own_ground(hero):
    with pytest.raises(RuntimeError, match="own skin"):
        ops.retarget(ground_mesh="Hero Skin")
    assert not hero.animation_data
