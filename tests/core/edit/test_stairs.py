"""Loops and joins on stairs and slopes, judged by the generator's own soles."""

import edits
import measures
import numpy as np
import pytest
import takes

from gaitrig.core.anim.kinematics import world_positions_m
from gaitrig.core.character import Character
from gaitrig.core.edit.blending.blend import blend
from gaitrig.core.edit.clip import Source, prepare_steps
from gaitrig.core.edit.following.follow import circle_from, follow
from gaitrig.core.edit.join import join
from gaitrig.core.edit.loop import loop
from gaitrig.core.edit.warping.warp import Warp, warp
from gaitrig.core.errors import GaitRigError
from gaitrig.core.game.clips import game_clip_steps
from gaitrig.core.maths.progress import finish
from gaitrig.core.pipeline import fix

pytestmark = pytest.mark.usefixtures("few_seams_tried")
UP, WALK = takes.stairs(seconds=4), takes.walk(seconds=3)


def prepared(*motions):
    return finish(prepare_steps([Source(f"clip {number}", motion) for number, motion in enumerate(motions)]))


def footholds_m(result):
    """The lowest point of the sole in the middle of each whole contact."""
    motion, soles = result.motion, measures.soles_m(result.motion, UP)
    found = []
    for one in result.analysis.contacts:
        at = one.frames(motion.frame_time_s, motion.frames)
        if one.kind == "foot" and at.start > 0 and at.stop < motion.frames:
            points = soles[(at.start + at.stop) // 2, int(one.effector == "right_foot")]
            found.append(points[points[:, 2].argmin()])
    assert np.percentile(edits.slides_mm(result), 90) < 5
    return np.array(found)


@pytest.mark.parametrize("way", [1, -1])
def test_a_loop_of_stairs_goes_on_from_tread_to_tread(way):
    stairs = takes.stairs(seconds=4, down=way < 0).motion
    (clip,), treads_m = prepared(stairs), footholds_m(fix(stairs))[:, 2]
    made = loop(clip, 5)
    heights_m = footholds_m(made.result)[:, 2]
    assert len(heights_m) > 7 and np.diff(heights_m) == pytest.approx(0.17 * way, abs=0.006)
    assert np.abs(treads_m - heights_m[0]).min() < 0.003
    assert made.rise_m_s * made.period_s == pytest.approx(0.34 * way * made.strides, abs=0.005)
    at = world_positions_m(loop(clip, 2, in_place=True).result.motion)
    assert np.abs(at[-1] - at[0]).max() < 1e-9


def test_a_game_clip_of_stairs_climbs_on_its_root():
    made = finish(game_clip_steps(Source("walk", UP.motion), UP.motion.take(slice(0)), Character()))
    assert made.loops and made.root.places_m[-1, 2] == pytest.approx(0.34 * made.strides, abs=0.01)


def test_a_loop_of_a_slope_keeps_its_grade():
    places_m = footholds_m(loop(*prepared(takes.slope(seconds=4).motion), 5).result)
    assert np.abs(places_m[:, 2] + places_m[:, 1] * np.tan(np.radians(8))).max() < 0.015


def test_a_walk_goes_up_stairs_and_on_along_the_landing():
    made = join(prepared(WALK.motion, UP.motion, WALK.motion))
    heights_m = footholds_m(made.result)[:, 2]
    rises_m = np.diff(heights_m)
    assert abs(heights_m[0]) < 0.003 and np.abs(rises_m[[0, -1]]).max() < 0.003
    assert np.minimum(np.abs(rises_m), np.abs(rises_m - 0.17)).max() < 0.003 and rises_m.sum() > 0.5


def test_edits_that_move_footprints_name_the_clip_that_is_not_level():
    level, stairs = prepared(WALK.motion, UP.motion)
    for edit in (
        lambda: blend([level, stairs], [1, 1]),
        lambda: warp(stairs, Warp()),
        lambda: follow([level, stairs], circle_from(level, 2.0)),
    ):
        with pytest.raises(GaitRigError, match="clip 1: it goes over steps"):
            edit()
