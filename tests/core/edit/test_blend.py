from dataclasses import replace
from functools import cache

import numpy as np
import pytest
import takes
from corpus import MOCAP, needs_corpus
from edits import peaks, slides_mm

from gaitrig.core.anim.kinematics import world_positions_m
from gaitrig.core.edit.blending.blend import blend
from gaitrig.core.edit.blending.gait_cycle import GaitCycle
from gaitrig.core.edit.blending.mix import mixed, sketched
from gaitrig.core.edit.clip import Source, prepare_steps
from gaitrig.core.edit.pelvis import heading_rad, pelvis_of
from gaitrig.core.errors import GaitRigError
from gaitrig.core.formats.bvh import read_bvh
from gaitrig.core.gait.contacts import contact_mask
from gaitrig.core.maths.progress import finish
from gaitrig.core.maths.rotations import norm

TAKES = {
    "walk": lambda: takes.walk(seconds=4, speed=1.2),
    "run": lambda: takes.run(seconds=3, speed=3.0),
    "turn": lambda: takes.walk(seconds=4, speed=1.2, turn_deg_s=30),
    "back": lambda: takes.backwards(seconds=4, speed=0.8),
    "stops": lambda: takes.start_and_stop(seconds=8, speed=1.2),
    "treadmill": lambda: takes.treadmill(seconds=3, speed=3.0, run=True),
    "cycle": lambda: takes.cycle(seconds=1.1, speed=1.2, in_place=True),
    "brief": lambda: takes.walk(seconds=1.7, speed=1.2),
    "step": lambda: takes.walk(seconds=0.7, speed=1.2),
    "stand": lambda: takes.stand(seconds=2),
}


@cache
def prepared():
    sources = [Source(name, make().motion) for name, make in TAKES.items()]
    return dict(zip(TAKES, finish(prepare_steps(sources))))


def clips(*names):
    return [prepared()[name] for name in names]


def measured(made):
    """Speed and cadence, from the result alone."""
    motion, found = made.result.motion, made.result.analysis
    place_m = pelvis_of(motion, found.body.parts)[0]
    strikes_s = [one.start_s for one in found.contacts if one.effector == "left_foot" and one.start_s > 0]
    return norm(place_m[-1] - place_m[0]) / motion.duration_s, 120 / np.diff(strikes_s).mean()


def assert_clean(made, sources):
    slides, parts = slides_mm(made.result), sources[0].parts
    assert len(slides) > 3 and np.median(slides) < 2 and np.percentile(slides, 90) < 5
    assert (peaks(made.result.motion, parts) <= np.max([peaks(one.motion, parts) for one in sources], 0)).all()


def test_speed_and_cadence_grow_with_the_weight_of_a_run():
    pair = clips("walk", "run")
    made = [blend(pair, [100 - weight, weight], 6) for weight in (0, 30, 70, 100)]
    figures = np.array([measured(one) for one in made])
    assert (np.diff(figures, axis=0) > 0).all()
    own_m_s = [np.ptp(pelvis_of(one.motion, one.parts)[0][:, 1]) / one.motion.duration_s for one in pair]
    assert figures[[0, -1], 0] == pytest.approx(own_m_s, rel=0.01)
    assert figures == pytest.approx(np.array([(one.speed_m_s, one.cadence_steps_min) for one in made]), rel=0.03)
    for one in made[1:-1]:
        assert_clean(one, pair)


def test_one_weight_alone_returns_its_clip_wherever_it_is_listed():
    three = clips("walk", "stops", "stand")
    for clip, weights in zip(three, 7 * np.eye(3)):
        assert np.array_equal(world_positions_m(blend(three, weights).result.motion), world_positions_m(clip.motion))


def test_order_scale_and_unweighted_clips_change_nothing():
    names, weights = np.array(["walk", "run", "turn", "stand"]), np.array([100, 54, 30, 0])
    first = world_positions_m(blend(clips(*names[:3]), weights[:3]).result.motion)
    for seed in (0, 2):
        order = np.random.default_rng(seed).permutation(4)
        other = blend(clips(*names[order]), weights[order] * 10.0 ** (150 * seed))
        assert world_positions_m(other.result.motion) == pytest.approx(first, abs=1e-5)


def test_turning_is_blended_and_a_straight_walk_stays_straight():
    pair = clips("walk", "turn")
    for weights, degrees_s in (([1, 0], 0), ([1, 1], 15), ([1, 3], 22.5)):
        made = blend(pair, weights, 12)
        turned = np.degrees(heading_rad(made.result.motion, pair[0].parts))
        assert np.polyfit(np.arange(len(turned)) / 30, turned, 1)[0] == pytest.approx(degrees_s, abs=0.5)
        assert np.degrees(made.turning_rad_s) == pytest.approx(degrees_s, abs=0.5)


@pytest.mark.parametrize(
    ("name", "speed_m_s"), [("back", 0.8), ("stops", 1.2), ("treadmill", 3), ("cycle", 1.2), ("brief", 1.2)]
)
def test_awkward_clips_keep_their_pace_and_blend(name, speed_m_s):
    assert measured(blend(clips(name), [1], 5))[0] == pytest.approx(speed_m_s, rel=0.07)
    pair = clips("walk" if name == "treadmill" else "run", name)
    assert_clean(blend(pair, [1, 2]), pair)


@pytest.mark.parametrize("name", ["walk", "run", "turn", "brief"])
def test_going_round_adds_no_jolt(name):
    (clip,) = clips(name)
    motion = mixed([GaitCycle.of(clip)], np.ones((300, 1)), np.zeros(3), 1 / 30)[0]
    assert (peaks(motion, clip.parts) < 1.02 * peaks(clip.motion, clip.parts)).all()


@pytest.mark.parametrize("name", ["step", "stand"])
def test_a_clip_with_no_stride_is_named(name):
    with pytest.raises(GaitRigError, match=f"{name}: it has no whole stride"):
        blend(clips("walk", name), [1, 1])


@pytest.mark.parametrize(("change_frames", "most_jolt"), [(1, 1.25), (90, 1.1)])
def test_keyed_weights_turn_a_walk_into_a_run(change_frames, most_jolt):
    pair, running = clips("walk", "run"), np.clip((np.arange(240) - 75) / change_frames, 0, 1)
    made = blend(pair, np.column_stack([1 - running, running]))
    motion = made.result.motion
    down = contact_mask(made.result.analysis.contacts, motion.frames, motion.frame_time_s)
    place_m = pelvis_of(motion, pair[0].parts)[0]
    assert motion.frames == 240 and down[:50].any(1).all() and not down[-50:].all(1).any()
    assert norm(place_m[[45, -1]] - place_m[[0, -46]]) / 1.5 == pytest.approx([1.2, 3.0], rel=0.05)
    assert np.median(slides_mm(made.result)) < 2
    assert (peaks(motion, pair[0].parts)[1:] < most_jolt * peaks(pair[1].motion, pair[0].parts)[1:]).all()


def test_strides_keep_their_variety():
    (walk,) = clips("walk")
    wrist, rotations = walk.parts.arms[0].wrist, walk.motion.rotations.copy()
    nod = 0.4 * np.exp(-(((np.arange(walk.motion.frames) - 60) / 8) ** 2))  # in one stride only
    rotations[:, wrist] = np.column_stack([np.cos(nod), np.sin(nod), 0 * nod, 0 * nod])
    made = blend([replace(walk, motion=replace(walk.motion, rotations=rotations)), walk], [1, 1], 12)
    bent = np.abs(made.result.motion.rotations[:, wrist, 1]) > 0.15
    assert 3 <= (np.diff(bent * 1) > 0).sum() <= 6  # of eleven strides


def test_the_sketch_hardly_skates():
    pair = clips("walk", "run")
    made = blend(pair, [1, 1], 5).result
    motion, contacts = mixed([GaitCycle.of(clip) for clip in pair], np.full((151, 2), 0.5), np.zeros(3), 1 / 30)
    raw, held = (
        np.median(slides_mm(replace(made, motion=one))) for one in (motion, sketched(pair[0], motion, contacts))
    )
    assert held < 10 < raw


@pytest.mark.parametrize(
    ("weights", "duration_s", "words"),
    [
        ([0, 0], None, "all the weights are zero"),
        ([1, -2], None, "weight 2 is -2"),
        ([np.nan, 1], None, "weight 1 is nan"),
        ([1, np.inf], None, "weight 2 is inf"),
        ([1], None, "1 weight cannot serve 2 clips"),
        ([1, 1], 0, "cannot last 0 s"),
        ([1, 1], np.nan, "cannot last nan s"),
        (np.ones((30, 2)), 2, "already set the length"),
    ],
)
def test_bad_numbers(weights, duration_s, words):
    with pytest.raises(GaitRigError, match=words):
        blend(clips("walk", "run"), weights, duration_s)


@needs_corpus
def test_the_three_cases_of_basori():
    names = "neutral_01", "strutting_01", "old_13"
    three = finish(prepare_steps([Source(name, read_bvh(MOCAP / f"xia/{name}_000.bvh").motion) for name in names]))
    made = [blend(three, weights) for weights in ((100, 54, 100), (10, 80, 50), (50, 10, 100))]
    for one in made:
        assert_clean(one, three)
    assert (np.diff([measured(one)[1] for one in made]) > 0).all()
    nearly, jog = blend(three, (5, 0, 95)), blend(three, (0, 0, 100))
    assert jog.speed_m_s - 0.03 < measured(nearly)[0] < jog.speed_m_s
