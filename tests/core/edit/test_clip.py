from dataclasses import replace

import measures
import numpy as np
import pytest
import takes

from gaitrig.core.anim.kinematics import world_positions_m
from gaitrig.core.anim.motion import sampled
from gaitrig.core.body.mapping import map_body
from gaitrig.core.edit.clip import Source, planted_steps, prepare_steps
from gaitrig.core.edit.pelvis import heading_rad, moved, pelvis_of
from gaitrig.core.errors import GaitRigError
from gaitrig.core.maths.progress import finish
from gaitrig.core.maths.rotations import UP, norm

WALK = takes.walk(seconds=3)
PARTS = map_body(WALK.motion)


def prepared(*motions):
    return finish(prepare_steps([Source(f"clip {number}", motion) for number, motion in enumerate(motions)]))


def test_clips_of_any_size_rate_and_floor_come_planted_on_the_first_ones_skeleton():
    run, small = takes.run(seconds=3, fps=120), takes.walk(seconds=3, fps=30, size=0.7, toes=False)
    raised = moved(run.motion, PARTS, 0.0, np.zeros(3), 0.4 * UP)
    clips = prepared(takes.drifting(WALK.motion), raised, small.motion)
    for clip, made in zip(clips, (WALK, takes.run(seconds=3), small)):
        assert clip.motion.skeleton is clips[0].motion.skeleton
        assert (clip.motion.frames, clip.motion.frame_time_s) == (made.motion.frames, WALK.motion.frame_time_s)
        assert (clip.touching == made.planted).mean() > 0.85
        assert abs(np.median(measures.heights_mm(clip.motion, replace(WALK, ground_m=np.zeros(2)))[clip.touching])) < 5
    assert np.median(measures.slides_mm(clips[0].motion, WALK, 0.033)) < 2


def test_a_prop_that_moves_is_no_other_skeleton():
    own = WALK.motion.skeleton
    tip = own.children[PARTS.head][0]
    thrown = own.offsets_m[tip] + np.outer(np.linspace(0, 1, WALK.motion.frames), UP)
    still, moving = prepared(
        WALK.motion, replace(WALK.motion, translations_m=WALK.motion.translations_m | {tip: thrown})
    )
    assert np.array_equal(moving.motion.translation_m(tip), thrown)
    assert moving.motion.rotations == pytest.approx(still.motion.rotations, abs=1e-6)


def test_a_take_in_place_gets_its_travel_and_a_calibration_pose_is_dropped():
    made = takes.treadmill(seconds=3)
    treadmill, posed = prepared(made.motion, takes.t_posed(WALK.motion))
    place = pelvis_of(treadmill.motion, PARTS)[0]
    assert treadmill.in_place and not posed.in_place
    assert norm(place[-1] - place[0]) == pytest.approx(np.hypot(*made.treadmill_m_s) * made.motion.duration_s, rel=0.05)
    assert norm(np.diff(world_positions_m(posed.motion), axis=0)).max() < 0.2


@pytest.mark.parametrize(
    ("motion", "cause"),
    [(takes.hanging().motion, "no foot"), (WALK.motion.take(slice(3)), "under")],
)
def test_a_clip_that_cannot_be_edited_is_named(motion, cause):
    with pytest.raises(GaitRigError, match=f"clip 1: .*{cause}"):
        prepared(WALK.motion, motion)


def test_an_edit_is_planted_by_the_contacts_that_it_carries():
    (clip,) = prepared(WALK.motion)
    bent = moved(clip.motion, PARTS, np.linspace(0, 0.3, WALK.motion.frames), np.zeros(3), np.zeros(3))
    assert heading_rad(bent, PARTS)[-1] - heading_rad(clip.motion, PARTS)[-1] == pytest.approx(0.3)
    assert np.median(measures.slides_mm(bent, WALK, 0.033)) > 20
    assert np.median(measures.slides_mm(finish(planted_steps(clip, bent, clip.contacts)).motion, WALK, 0.033)) < 2


def test_sampling_follows_the_curve_between_frames():
    fine = takes.walk(seconds=3, fps=120).motion
    between = sampled(WALK.motion, np.arange(4, fine.frames - 8) / 4)
    assert np.percentile(norm(world_positions_m(between) - world_positions_m(fine)[4:-8]), 99) < 0.002
