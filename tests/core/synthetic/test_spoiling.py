"""Spoilers do what they say, and the measures see it."""

import measures
import numpy as np
import pytest
import takes

from gaitrig.core.anim.kinematics import world_positions_m
from gaitrig.core.maths.rotations import UP, from_rotvec, multiply

WALK = takes.walk()


@pytest.mark.parametrize("spoil", [takes.drifting, takes.shaky, takes.jittery, takes.wandering_floor])
def test_spoiled_feet_slide_and_sink(spoil):
    assert np.median(measures.slides_mm(spoil(WALK.motion), WALK)) > 15
    assert measures.sink_mm(spoil(WALK.motion), WALK) > 4


def test_slide_is_the_distance_dragged_against_the_treadmill():
    made = takes.treadmill()
    dragged = takes.moved(made.motion, np.outer(np.arange(made.motion.frames), (0.001, 0, 0)))
    steps = [one.stop - one.start - 1 for stances in made.stances for one in stances]
    assert measures.slides_mm(dragged, made) == pytest.approx([count for count in steps if count], rel=0.01)


def test_sink_and_hover_are_heights():
    assert measures.sink_mm(takes.moved(WALK.motion, -0.02 * UP), WALK) == pytest.approx(20)
    assert measures.hover_mm(takes.moved(WALK.motion, 0.03 * UP), WALK, floor_m=0.02) == pytest.approx(10)


def test_spikes_are_jolts():
    assert measures.jolts(WALK.motion, WALK.motion, WALK) == {"knee": 1, "foot": 1, "hips": 1}
    assert min(measures.jolts(takes.spiky(WALK.motion, per_second=8), WALK.motion, WALK).values()) > 2


def test_a_tilted_floor_rises_ahead():
    soles_m = measures.soles_m(takes.tilted(WALK.motion, 2.0), WALK)[WALK.pivots == 1]
    assert np.allclose(soles_m[..., 2], -soles_m[..., 1] * np.tan(np.radians(2)))


def test_a_t_pose_and_anonymous_names_leave_the_motion_alone():
    motion = takes.anonymous(takes.t_posed(WALK.motion))
    positions_m = world_positions_m(motion)
    assert motion.skeleton.names[:2] == ("joint0", "joint1")
    assert np.array_equal(positions_m[1:], world_positions_m(WALK.motion))
    assert positions_m[0, :, 2].min() == pytest.approx(0)
    assert np.ptp(positions_m[0, :, 0]) > 1.7


def test_bones_with_axes_of_their_own_measure_the_same():
    world, random = measures.bones(WALK.motion, WALK), np.random.default_rng(0)
    rests = {name: from_rotvec(random.normal(size=3)) for name in world.rotations}
    turned = {name: multiply(world.rotations[name], rest) for name, rest in rests.items()}
    assert measures.slides_mm(measures.Bones.from_axes(world.positions_m, turned, rests), WALK).max() < 0.1
