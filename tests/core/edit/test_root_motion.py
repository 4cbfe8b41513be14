from dataclasses import replace
from functools import cache

import corpus
import numpy as np
import pytest
import rigs
import takes

from gaitrig.core.anim.kinematics import pose, world_positions_m
from gaitrig.core.correct.settings import Settings
from gaitrig.core.edit.blending.blend import blend
from gaitrig.core.edit.clip import Source, prepare_steps
from gaitrig.core.edit.following.follow import circle_from, follow
from gaitrig.core.edit.join import join
from gaitrig.core.edit.loop import loop
from gaitrig.core.edit.pelvis import heading_rad, moved, pelvis_of
from gaitrig.core.edit.warping.stride import Pace
from gaitrig.core.edit.warping.warp import Warp, warp
from gaitrig.core.formats.bvh import read_bvh
from gaitrig.core.maths.progress import finish
from gaitrig.core.maths.rotations import norm, rotate, wrapped
from gaitrig.core.pipeline import analyse, retarget

RIG = rigs.build("unreal5")
EDITS = {
    "loop": lambda clip: loop(clip, 2),
    "join": lambda clip: join([clip, clip]),
    "blend": lambda clip: blend([clip, clip], [1, 1]),
    "blend of one": lambda clip: blend([clip], [1]),
    "warp": lambda clip: warp(clip, Warp(Pace(speed=1.2))),
    "follow": lambda clip: follow([clip], circle_from(clip, 1.5)),
}


@cache
def on_rig(root, turn_rad=0.0):
    walk = takes.walk(seconds=4).motion
    walk = moved(walk, analyse(walk).body.parts, turn_rad, np.zeros(3), np.zeros(3))
    rest = replace(RIG.motion, translations_m={1: RIG.motion.translation_m(1)})
    return retarget(walk, rest, Settings(root=root)).motion


def prepared(motion):
    return finish(prepare_steps([Source("take", motion)]))[0]


def root_of(motion):
    """Its places, and its headings: it faces -Y at rest."""
    world = pose(motion, [0])
    left = rotate(world.rotations[0], np.array([1.0, 0, 0]))
    return world.positions_m[0], np.arctan2(left[:, 1], left[:, 0])


@pytest.mark.parametrize("turn_rad", [0.0, 2.0])
def test_the_root_of_a_straight_walk_goes_straight_and_faces_as_the_body_does(turn_rad):
    motion = on_rig("bone", turn_rad)
    (places_m, headings), hips_m = root_of(motion), pelvis_of(motion, RIG.body)[0]
    left = np.array([np.cos(turn_rad), np.sin(turn_rad), 0])
    assert np.ptp(places_m @ left) < 0.004 and np.ptp(hips_m @ left) > 0.02
    assert np.abs(headings - turn_rad).max() < np.radians(1) and np.ptp(heading_rad(motion, RIG.body)) > np.radians(5)


@pytest.mark.parametrize("edit", EDITS)
def test_root_motion_survives(edit, few_seams_tried):
    motion = EDITS[edit](prepared(on_rig("bone"))).result.motion
    places_m, headings = root_of(motion)
    assert norm(np.ptp(places_m, axis=0)) > 2 and np.abs(places_m[:, 2]).max() < 0.005
    assert norm((pelvis_of(motion, RIG.body)[0] - places_m)[:, :2]).max() < 0.12
    assert np.abs(wrapped(heading_rad(motion, RIG.body) - headings)).max() < np.radians(15)


def test_a_root_that_was_still_stays_still(few_seams_tried):
    assert not np.ptp(root_of(loop(prepared(on_rig("hips")), 2).result.motion)[0], axis=0).any()


def test_laps_on_a_root_bone_are_alike(few_seams_tried):
    at_m = world_positions_m(loop(prepared(on_rig("bone")), 3).result.motion)
    laps_m = np.diff(at_m[:: (len(at_m) - 1) // 3], axis=0)
    assert np.abs(laps_m - laps_m[0, 0]).max() < 1e-4


@corpus.needs_corpus
@pytest.mark.parametrize("build", [rigs.CHILD, rigs.BRUTE])
def test_a_run_of_one_stride_loops_on_short_legs(build):
    run = read_bvh(corpus.MOCAP / "games105" / "run_forward.bvh").motion
    made = loop(prepared(retarget(run, rigs.build("unreal5", proportions=build).motion).motion))
    assert made.strides == 1 and made.period_s == pytest.approx(0.73, abs=0.05)
