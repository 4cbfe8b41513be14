import math
from dataclasses import replace

import corpus
import numpy as np
import pytest
import steady
import takes

from gaitrig.core.formats.bvh import read_bvh
from gaitrig.core.gait.events import Event
from gaitrig.core.gait.strides import find_strides, summarise
from gaitrig.core.gait.timing import RUNNING, WALKING
from gaitrig.core.maths.rotations import UP
from gaitrig.core.study import study_motion

STRIDE_S = 1.1  # of the generated walk


def classes(strides):
    return {(one.kind, one.direction, one.grade, one.landing) for one in strides}


def timed(stride_s, stance, right=0.5, seconds=6):
    """Events of a left foot that lands at time 0, and of a right one that lands at the share `right` of its stride."""
    every = [
        Event(side, kind, (lap + start + share) * stride_s, 1.0)
        for lap in range(-1, int(seconds / stride_s) + 1)
        for side, start in enumerate((0.0, right))
        for kind, share in (("strike", 0.0), ("off", stance))
    ]
    return [event for event in every if 0 <= event.time_s <= seconds]


def strides_with(study, events, seen=None, **changes):
    tracks = replace(study.tracks, **changes)
    return find_strides(tracks, study.ground, study.contacts, events, study.angles_rad, seen)


@pytest.fixture(scope="module")
def walk():
    return study_motion(takes.walk(fps=120).motion)


@pytest.fixture(scope="module")
def run():
    return study_motion(takes.run(fps=120).motion)


@pytest.mark.parametrize(
    ("make", "options", "wanted"),
    [
        (takes.walk, {"speed": 0.4, "seconds": 8}, ("walk", "forward", "level", "heel")),
        (takes.walk, {"speed": 1.8, "toes": False}, ("walk", "forward", "level", "heel")),
        (takes.walk, {"turn_deg_s": -60}, ("walk", "forward", "level", "heel")),
        (takes.treadmill, {}, ("walk", "forward", "level", "heel")),
        (takes.backwards, {}, ("walk", "backward", "level", "toe")),
        (takes.slope, {}, ("walk", "forward", "up", "heel")),
        (takes.slope, {"degrees": -8}, ("walk", "forward", "down", "heel")),
        (takes.stairs, {}, ("walk", "forward", "up", "toe")),
        (takes.stairs, {"down": True}, ("walk", "forward", "down", "toe")),
        (takes.run, {"speed": 2, "turn_deg_s": 40}, ("run", "forward", "level", "heel")),
        (takes.run, {"speed": 5, "forefoot": True}, ("run", "forward", "level", "toe")),
        (takes.treadmill, {"run": True}, ("run", "forward", "level", "heel")),
    ],
)
def test_each_gait_gets_its_class(make, options, wanted):
    strides = study_motion(make(fps=60, **options).motion).strides
    assert len(strides) >= 5 and classes(strides) == {wanted}


@pytest.mark.parametrize("make", [takes.stand, takes.tiptoe, takes.twist, takes.one_leg, takes.chair, takes.lying])
def test_a_figure_that_goes_nowhere_has_no_strides(make):
    study = study_motion(takes.jittery(make().motion, degrees=0.2))
    assert study.strides == () and study.lines() == ["No strides."]
    assert set(study.summary.both.values()) == {None}


def test_the_strides_beside_a_stand_are_transitional_and_none_crosses_it():
    motion = takes.start_and_stop(seconds=8).motion
    twice = motion.take(np.tile(np.arange(motion.frames), 2))
    path_m = twice.translations_m[0]
    path_m[motion.frames :] += path_m[motion.frames - 1] - path_m[0]
    strides = study_motion(twice).strides
    halves = [one for one in strides if one.end_s < 8], [one for one in strides if one.start_s > 8]
    assert sum(map(len, halves)) == len(strides)
    for half in halves:
        kinds = [one.kind for one in half]
        assert kinds[0] == kinds[-1] == "transitional" and set(kinds[2:-2]) == {"walk"}


def test_feet_that_land_together_are_other(run):
    strides = strides_with(run, timed(0.72, 0.33, right=0.03))
    assert {(one.kind, one.direction) for one in strides} == {("other", None)}
    assert [phase.name for phase in strides[0].phases] == ["stance", "swing"]
    assert {one.kind for one in study_motion(takes.jumps(seconds=8, ahead=0.6).motion).strides} <= {"other"}


def test_stepping_on_the_spot_is_other(walk):
    back_m = walk.tracks.pelvis_m * (-1, -1, 0)
    strides = strides_with(replace(walk, tracks=walk.tracks.shifted(back_m)), walk.events)
    assert {one.kind for one in strides} == {"other"}


@pytest.mark.parametrize("stance", [0.46, 0.5, 0.54])
def test_with_hardly_any_flight_the_pelvis_tells_a_jog_from_a_walk(walk, run, stance):
    assert {one.kind for one in strides_with(run, timed(0.72, stance))} == {"run"}
    assert {one.kind for one in strides_with(walk, timed(STRIDE_S, stance))} == {"walk"}


def test_a_pelvis_that_vaults_is_a_walker_s_though_the_stances_are_cut_short(walk):
    events = [replace(one, time_s=one.time_s + {"strike": 0.11, "off": -0.11}.get(one.kind, 0)) for one in walk.events]
    strides = strides_with(walk, events)
    assert min(one.measures["flight_share"] for one in strides) > 0.12 and {one.kind for one in strides} == {"walk"}


def test_with_a_pelvis_that_does_not_bob_a_little_flight_makes_a_run(run):
    level = replace(run, tracks=replace(run.tracks, pelvis_m=run.tracks.pelvis_m * (1, 1, 0) + (0, 0, 0.9)))
    assert {one.kind for one in strides_with(level, timed(0.72, 0.46))} == {"run"}
    assert {one.kind for one in strides_with(level, timed(0.72, 0.5))} == {"walk"}


def test_no_stride_crosses_a_gap_in_the_markers(walk):
    seen = np.ones((walk.tracks.frames, 2), bool)
    seen[300:310, 1] = False
    kept = [one for one in walk.strides if one.end_s < 2.5 or one.start_s > 2.6]
    assert 0 < len(kept) < len(walk.strides)
    assert [one.start_s for one in strides_with(walk, walk.events, seen)] == [one.start_s for one in kept]


def test_times_and_shares_follow_the_events_exactly(walk, run):
    limp = summarise(strides_with(walk, timed(STRIDE_S, 0.62, right=0.45)))
    shares = [limp.both[f"{name}_share"] for name in ("stance", "double_support", "flight")]
    assert shares == pytest.approx([0.62, 0.24, 0])
    assert (limp.left["step_time_s"], limp.right["step_time_s"]) == pytest.approx((0.55 * STRIDE_S, 0.45 * STRIDE_S))
    assert limp.asymmetry["step_time_s"] == pytest.approx(0.2)
    both = summarise(strides_with(run, timed(0.72, 0.33))).both
    assert (both["flight_share"], both["double_support_share"]) == pytest.approx((0.34, 0))


@pytest.mark.parametrize("seed", range(6))
def test_lengths_are_true_at_any_size_pace_and_rate(seed):
    random = np.random.default_rng(seed)
    size, running, on_treadmill = random.uniform(0.5, 1.6), seed % 2 == 1, seed % 3 == 0
    speed = random.uniform(2.2, 4.5) if running else random.uniform(0.7, 1.6)
    options = {"speed": speed, "size": size, "fps": random.choice([60, 100, 120])}
    made = (
        takes.treadmill(run=running, **options) if on_treadmill else (takes.run if running else takes.walk)(**options)
    )
    stride_s = (takes.gaits.running if running else takes.gaits.walking)(speed).stride_s * size**0.5
    stride_m, summary = speed * size**0.5 * stride_s, study_motion(made.motion).summary
    true = {"stride_length_m": stride_m, "step_length_m": stride_m / 2, "cadence_steps_min": 120 / stride_s}
    assert {key: summary.both[key] for key in true} == pytest.approx(true, rel=0.02)
    assert summary.both["speed_m_s"] == pytest.approx(stride_m / stride_s, rel=0.02)
    assert abs(summary.asymmetry["step_length_m"]) < 0.02


@pytest.mark.parametrize(
    ("make", "options"), [(takes.walk, {}), (takes.walk, {"turn_deg_s": 50}), (takes.backwards, {})]
)
def test_step_width_is_that_of_the_heels_however_the_walk_goes(make, options):
    study = study_motion(make(fps=60, **options).motion)
    foot_m = np.linalg.norm(study.tracks.soles_m[0, 0, 1] - study.tracks.soles_m[0, 0, 0])
    true_m = 0.14 - 2 * foot_m * math.sin(math.radians(6))  # the balls are 0.14 m apart, and the feet turn out
    widths_m = [one.measures["step_width_m"] for one in study.strides]
    assert widths_m == pytest.approx([true_m] * len(widths_m), abs=0.006)


def test_clearance_is_above_the_footholds_wherever_the_floor_is(walk):
    soles_m, (stride, *_) = walk.tracks.soles_m, walk.strides
    first, last = (round(120 * (stride.off_s + share * (stride.end_s - stride.off_s))) for share in (0.3, 0.7))
    true_m = soles_m[first : last + 1, stride.side, :, 2].min()
    climbed_m = 0.05 - 0.02 * soles_m[..., 1:2]
    for strides in (walk.strides, strides_with(walk, walk.events, soles_m=soles_m + climbed_m * UP)):
        assert true_m > 0.01 and strides[0].measures["foot_clearance_m"] == pytest.approx(true_m, abs=0.003)


def test_the_determinants_are_ranges_within_a_stride(walk):
    times_s = np.arange(walk.tracks.frames) / 120
    wave = np.sin(2 * np.pi * times_s / STRIDE_S)
    angles = {"pelvis_obliquity": 3 * wave, "pelvis_rotation": 5 * wave, "root_heading": 20 * times_s}
    angles |= {
        "left_knee_flexion": 15 * np.sin(np.pi * times_s / STRIDE_S * 2) ** 2,
        "left_ankle_dorsiflexion": 8 * wave,
    }
    pelvis_m = walk.tracks.pelvis_m * (0, 1, 0) + np.outer(wave, (0.03, 0, 0)) + np.outer(0.9 + 0.02 * wave**2, UP)
    study = replace(walk, angles_rad={name: np.radians(degrees) for name, degrees in angles.items()})
    summary = summarise(strides_with(study, timed(STRIDE_S, 0.75), pelvis_m=pelvis_m))
    true = {"pelvis_obliquity_deg": 6, "pelvis_rotation_deg": 10, "stance_knee_flexion_deg": 15}
    true |= {"stance_ankle_range_deg": 16, "pelvis_sway_m": 0.06, "pelvis_bob_m": 0.02}
    assert {key: summary.left[key] for key in true} == pytest.approx(true, rel=0.02)
    assert summary.right["stance_knee_flexion_deg"] is None
    # The generated foot lands 18 degrees toes up a little before the stride starts, and leaves 55 degrees heel up.
    assert 65 < summarise(strides_with(walk, timed(STRIDE_S, 0.6))).both["foot_roll_deg"] < 74


@pytest.mark.parametrize("knees", [True, False])
def test_a_walk_has_seven_phases_where_the_textbooks_put_them(walk, knees):
    for stride in strides_with(walk, timed(STRIDE_S, 0.6), knees_m=walk.tracks.knees_m if knees else None):
        assert tuple(phase.name for phase in stride.phases) == WALKING
        assert [phase.end_s for phase in stride.phases[:-1]] == [phase.start_s for phase in stride.phases[1:]]
        ends = [(phase.end_s - stride.start_s) / STRIDE_S for phase in stride.phases]
        assert ends == pytest.approx([0.1, 0.315, 0.5, 0.6, 0.75, 0.88, 1], abs=0.05)


def test_a_run_has_phases_of_its_own(run):
    for stride in strides_with(run, timed(0.72, 0.33)):
        assert tuple(phase.name for phase in stride.phases) == RUNNING
        ends = [(phase.end_s - stride.start_s) / 0.72 for phase in stride.phases]
        assert ends == pytest.approx([0.165, 0.33, 0.5, 0.83, 1], abs=0.01)
    grounded = strides_with(run, timed(0.72, 0.52))[1]
    assert [phase.name for phase in grounded.phases] == ["absorption", "propulsion", "mid_swing"]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(0, 20, 2))
def test_any_events_give_whole_strides(walk, seed):
    random = np.random.default_rng(seed)
    kept = [one for one in walk.events if random.random() > seed / 25]
    events = [replace(one, time_s=float(np.clip(one.time_s + random.normal(0, seed / 100), 0, 6))) for one in kept]
    for stride in strides_with(walk, events):
        edges_s = [stride.start_s, *(phase.end_s for phase in stride.phases)]
        assert stride.start_s < stride.off_s < stride.end_s == edges_s[-1]
        assert [phase.start_s for phase in stride.phases] == edges_s[:-1] == sorted(edges_s[:-1])
        assert all(value is None or math.isfinite(value) for value in stride.measures.values())


@corpus.needs_corpus
def test_steady_strides_of_real_captures_get_the_class_of_their_take():
    scores = steady.scores()
    right, counted = np.sum(list(scores.values()), axis=0)
    assert counted > 150 and right >= 0.95 * counted, scores


@corpus.each(
    corpus.index(motion="idle") + [row for row in corpus.index(motion="other") if "while standing" in row["oddities"]]
)
def test_real_standing_has_no_strides(row):
    assert study_motion(read_bvh(corpus.MOCAP / row["file"]).motion).strides == ()


@corpus.each([row for row in corpus.index() if row["oddities"].startswith("one cycle")])
def test_a_real_cycle_has_a_stride_of_each_foot(row):
    strides = study_motion(read_bvh(corpus.MOCAP / row["file"]).motion).strides
    assert sorted((one.side, one.kind) for one in strides) == [(0, row["motion"]), (1, row["motion"])]
