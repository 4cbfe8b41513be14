import measures
import numpy as np
import pytest
import takes

from gaitrig.core.anim.kinematics import world_positions_m
from gaitrig.core.gait.contacts import PIVOTS
from gaitrig.core.maths.rotations import dot, norm, to_rotvec
from gaitrig.core.maths.signals import runs

RESTING = [takes.dangling, takes.kneeling, takes.lying, takes.hanging]
CASES = [
    *((takes.walk, {"speed": speed}) for speed in (0.4, 1.1, 1.8)),
    *((takes.run, {"speed": speed, "forefoot": forefoot}) for speed in (2, 5) for forefoot in (False, True)),
    *((take, {"turn_deg_s": rate}) for take, rate in ((takes.walk, 60), (takes.walk, -30), (takes.run, 40))),
    *((takes.jumps, options) for options in ({}, {"ahead": 0.8}, {"box": 0.4})),
    *((takes.stairs, {"down": down}) for down in (False, True)),
    *((takes.slope, {"degrees": degrees}) for degrees in (12, -12)),
    *((take, {"run": run}) for take in (takes.treadmill, takes.cycle) for run in (False, True)),
    *((take, {}) for take in (takes.backwards, takes.start_and_stop, takes.chair)),
    *((take, {}) for take in (takes.stand, takes.one_leg, takes.tiptoe, takes.twist)),
    *((take, {"after_walking": True, "seconds": 1}) for take in (*RESTING, takes.chair)),
]
every_take = pytest.mark.parametrize(("take", "options"), CASES, ids=lambda one: getattr(one, "__name__", str(one)))


@every_take
@pytest.mark.parametrize(("fps", "size", "toes"), [(20, 1.2, True), (60, 1.0, False), (240, 0.6, True)])
def test_feet_rest_exactly_when_the_truth_says_so(take, options, fps, size, toes):
    made = take(fps=fps, size=size, toes=toes, **options)
    assert measures.slides_mm(made.motion, made).max() < 0.1
    assert measures.sink_mm(made.motion, made) < 0.01
    assert measures.hover_mm(made.motion, made) < 0.01
    heights_mm = measures.heights_mm(made.motion, made)
    for side in (0, 1):
        for start, stop in runs(~made.planted[:, side] & made.sure):
            if take not in RESTING and start > 0 and stop < made.motion.frames:
                assert heights_mm[start:stop, side].min() > 0
                assert heights_mm[start:stop, side].max() > 12 * size


@every_take
def test_knees_bend_forwards_and_never_pop(take, options):
    made = take(fps=120, **options)
    knees = [made.motion.skeleton.names.index(name) for name in ("LeftLeg", "RightLeg")]
    turns_deg = np.degrees(to_rotvec(made.motion.rotations[:, knees]))
    assert np.abs(turns_deg[..., 1:]).max() < 1e-4
    assert 4 < turns_deg[..., 0].min() < turns_deg[..., 0].max() < 125
    assert np.abs(np.diff(turns_deg[..., 0], 2, axis=0)).max() < 6


@pytest.mark.parametrize("take", [takes.walk, takes.backwards, takes.run, takes.tiptoe, takes.twist, takes.jumps])
def test_the_true_pivot_is_what_touches(take):
    made = take(fps=60)
    heights_m = measures.soles_m(made.motion, made)[..., 2]
    touching = {"heel": (1, 0, 0), "flat": (1, 1, 1), "toe": (0, 1, 1), "toe_end": (0, 0, 1)}
    expected = np.array([touching[name] for name in PIVOTS], bool)[made.pivots[made.planted]]
    assert np.array_equal(heights_m[made.planted] < 1e-9, expected)


def test_a_walk_rolls_through_the_four_pivots_and_contacts_say_the_same():
    made = takes.walk(fps=60)
    stance = made.stances[0][1]
    assert tuple(name for name, _ in stance.phases) == PIVOTS
    contact = [one for one in made.contacts if one.effector == "left_foot"][1]
    assert contact.frames(1 / 60, made.motion.frames) == slice(stance.start, stance.stop)
    assert made.planted.any(1).all()


@pytest.mark.parametrize("size", [0.6, 1.0])
@pytest.mark.parametrize(("take", "options"), [(takes.run, {}), (takes.jumps, {}), (takes.jumps, {"box": 0.3})])
def test_flight_is_a_free_fall(take, options, size):
    made = take(fps=120, size=size, **options)
    flights = [made.motion.translation_m(0)[start:stop, 2] for start, stop in runs(~made.planted.any(1))]
    assert np.concatenate([np.diff(path, 2) for path in flights]).size > 50
    assert all(np.allclose(np.diff(path, 2) * 120**2, -9.81, atol=0.1) for path in flights)


@pytest.mark.parametrize("fps", [24, 30, 100])
@pytest.mark.parametrize("run", [False, True])
@pytest.mark.parametrize("in_place", [False, True])
def test_a_cycle_is_closed(fps, run, in_place):
    made = takes.cycle(fps=fps, run=run, in_place=in_place, start=0.2)
    assert np.allclose(np.abs(dot(made.motion.rotations[0], made.motion.rotations[-1])), 1, rtol=0, atol=1e-12)
    travel_m = np.diff(made.motion.translation_m(0)[[0, -1]], axis=0)[0]
    assert np.abs(travel_m[[0, 2]]).max() < 1e-9
    assert abs(travel_m[1]) < 1e-9 if in_place else travel_m[1] < -1


def test_stairs_rise_a_step_at_a_time():
    left, right = ([one.ground_m for one in stances] for stances in takes.stairs(rise=0.15).stances)
    assert np.allclose(np.diff(sorted(left + right)), 0.15)


@pytest.mark.parametrize("down", [False, True])
def test_feet_clear_the_edges_of_the_stairs(down):
    made = takes.stairs(fps=120, down=down, rise=0.17, tread=0.29)
    soles_m = measures.soles_m(made.motion, made)
    heel_m, _, tip_m = soles_m[made.pivots == PIVOTS.index("flat")][0]
    treads = np.round(((heel_m[1] + tip_m[1]) / 2 - soles_m[..., 1]) / 0.29)
    assert (soles_m[..., 2] - heel_m[2] - treads * (-0.17 if down else 0.17)).min() > -1e-6


def test_the_raised_foot_is_dead_still():
    made = takes.one_leg(height=0.1)
    held_m = measures.soles_m(made.motion, made)[50:130, 1]
    assert np.ptp(held_m, axis=0).max() < 1e-6
    assert np.allclose(held_m[..., 2], 0.1)
    assert made.planted[50:130].tolist() == [[True, False]] * 80


@pytest.mark.parametrize("take", RESTING)
def test_resting_poses_have_no_contacts_and_stay_above_the_floor(take):
    made = take(seconds=2)
    assert made.motion.frames == 61
    assert made.sure.all() and made.contacts == ()
    assert world_positions_m(made.motion)[..., 2].min() > -1e-6


def test_the_frame_rate_only_samples_the_motion():
    slow, fast = (world_positions_m(takes.walk(fps=fps).motion) for fps in (30, 240))
    assert norm(slow - fast[::8]).max() < 0.001
