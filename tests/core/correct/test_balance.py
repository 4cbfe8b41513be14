from dataclasses import replace
from functools import cache

import corpus
import measures
import numpy as np
import pytest
import rigs
import takes

from gaitrig.core.anim.kinematics import pose, world_positions_m
from gaitrig.core.body.body import move_pelvis
from gaitrig.core.body.mapping import map_body
from gaitrig.core.character import Character, Placement
from gaitrig.core.correct.settings import Settings
from gaitrig.core.dynamics.masses import Physique, centre_of_mass_m, segment_masses
from gaitrig.core.formats.bvh import read_bvh
from gaitrig.core.gait.mesh_surface import MeshSurface
from gaitrig.core.maths.rotations import UP, from_axis_angle, inverse, multiply, norm, rotate, to_rotvec
from gaitrig.core.maths.signals import runs
from gaitrig.core.pipeline import analyse, fix, retarget

ON = Settings(balance=True)
TOP_HEAVY = rigs.build("mixamo", "T", rigs.Proportions(legs=0.7, trunk=1.4, arms=1.3, feet=0.9, head=1.6)).motion


def stooping(motion, degrees=15.0):
    rotations, waist = motion.rotations.copy(), map_body(motion).spine[0]
    rotations[:, waist] = multiply(from_axis_angle(np.eye(3)[0], np.radians(degrees)), rotations[:, waist])
    return replace(motion, rotations=rotations)


STOOP, JUMP = stooping(takes.walk(seconds=3).motion), takes.jumps(seconds=3, ahead=0.5)


@cache
def top_heavy(source):
    """Without Balance and with it."""
    return retarget(source, TOP_HEAVY), retarget(source, TOP_HEAVY, ON)


@cache
def own_place(source):
    return from_feet(source, analyse(source).body)


def centre_m(motion, body):
    return centre_of_mass_m(motion, segment_masses(motion, body, Physique()))


def from_feet(motion, body):
    """In leg lengths, from midway between the ankles."""
    ankles_m = world_positions_m(motion)[:, [leg.ankle for leg in body.parts.legs]].mean(1)
    return (centre_m(motion, body) - ankles_m) * [1, 1, 0] / body.leg_m


def departure(source, result, heading_rad=0.0):
    wanted = rotate(from_axis_angle(UP, heading_rad), own_place(source))
    return np.sqrt(np.mean(norm(from_feet(result.motion, result.analysis.body) - wanted) ** 2))


def falls(result, made):
    """For each true flight: the gravity of its best parabola, and the farthest that it strays from that (mm)."""
    centre, step_s = centre_m(result.motion, result.analysis.body), result.motion.frame_time_s
    found = []
    for start, stop in runs(~made.planted.any(1)):
        powers = np.vander(np.arange(stop - start) * step_s, 3)
        up, level = np.linalg.lstsq(powers, centre[start:stop, 2], rcond=None)[0], centre[start:stop, :2]
        line = powers[:, 1:] @ np.linalg.lstsq(powers[:, 1:], level, rcond=None)[0]
        found.append((-2 * up[0], 1000 * norm(centre[start:stop] - np.column_stack([line, powers @ up])).max()))
    return np.array(found).T


@pytest.mark.parametrize("source", [STOOP, takes.run(seconds=2, fps=60).motion, JUMP.motion])
def test_it_more_than_halves_a_top_heavy_targets_departure(source):
    plain, balanced = top_heavy(source)
    assert departure(source, balanced) < 0.4 * departure(source, plain)
    assert balanced.report.after.slide_mm < 0.5 and balanced.report.jolts["knee"] < 1.15
    figures = balanced.report.as_dict()["balance"]
    assert figures["after"]["over_feet_mm"] < 0.4 * figures["before"]["over_feet_mm"]
    assert plain.report.as_dict()["balance"] is None


@corpus.each(corpus.index(quality="clean", ground="level", motion="walk")[::6])
def test_it_halves_it_for_real_walks(row):
    source = read_bvh(corpus.MOCAP / row["file"]).motion
    source = source.take(slice(int(row["skip_frames"]), round(4 / source.frame_time_s)))
    plain, balanced = top_heavy(source)
    assert departure(source, balanced) < 0.5 * departure(source, plain)


@pytest.mark.parametrize("make", [takes.stairs, takes.treadmill])
def test_it_does_so_on_other_grounds_at_no_cost_to_the_legs(make):
    plain, balanced = top_heavy(source := stooping(make(seconds=2.5).motion))
    assert departure(source, balanced) < 0.4 * departure(source, plain)
    assert balanced.report.after.slide_mm < 0.5 and balanced.report.jolts["knee"] < 1.02 * plain.report.jolts["knee"]


RAMP = MeshSurface(np.array([(-20.0, -20, 6), (20, -20, 6), (0, 20, -6)]), np.array([[0, 1, 2]]))


@pytest.mark.parametrize(("options", "surface"), [({}, RAMP), ({"level": "kovar"}, None), ({"root": "in_place"}, None)])
def test_a_jump_is_balanced_with_other_options(options, surface):
    balanced = retarget(JUMP.motion, TOP_HEAVY, replace(ON, **options), character=Character(surface=surface))
    assert departure(JUMP.motion, balanced) < 0.4 * departure(JUMP.motion, top_heavy(JUMP.motion)[0])
    assert falls(balanced, JUMP)[0] == pytest.approx(9.0, abs=0.2) and balanced.report.after.slide_mm < 0.5


def test_it_follows_a_new_heading():
    balanced = retarget(STOOP, TOP_HEAVY, ON, placement=Placement(heading_rad=2.0, offset_m=(3.0, 1.0, 0.0)))
    assert departure(STOOP, balanced, 2.0) == pytest.approx(departure(STOOP, top_heavy(STOOP)[1]), abs=1e-3)


def test_head_and_arms_keep_their_directions_and_the_lean_is_small():
    plain, balanced = top_heavy(STOOP)
    parts, was, now = plain.analysis.body.parts, pose(plain.motion).rotations, pose(balanced.motion).rotations

    def turn_deg(joint):
        return np.degrees(norm(to_rotvec(multiply(now[joint], inverse(was[joint]))))).max()

    assert max(turn_deg(joint) for joint in (parts.head, parts.arms[0].wrist, parts.arms[1].wrist)) < 0.5
    assert 3 < turn_deg(parts.spine[-1]) < 12.5


def test_wide_hips_shift_the_weight_over_one_foot_but_add_no_waddle():
    wide = rigs.build("mixamo", "T", rigs.Proportions(width=1.4)).motion

    def sideways_m(made, settings):
        result = retarget(made.motion, wide, settings)
        return centre_m(result.motion, result.analysis.body)[:, 0], result

    walk = takes.walk(seconds=4)
    assert np.std(sideways_m(walk, ON)[0]) < np.std(sideways_m(walk, Settings())[0]) + 0.001
    made = takes.one_leg(seconds=4)
    frame = int(np.median(np.flatnonzero(made.planted.sum(1) == 1)))
    (plain, result), (balanced, _) = sideways_m(made, Settings()), sideways_m(made, ON)
    foot = world_positions_m(result.motion)[frame, result.analysis.body.parts.legs[made.planted[frame].argmax()].ankle]
    assert abs(balanced[frame] - foot[0]) < abs(plain[frame] - foot[0]) - 0.02


@pytest.mark.parametrize("fps", [30, 120])
def test_a_small_character_falls_as_on_earth(fps):
    made, child = takes.jumps(seconds=3, fps=fps, ahead=0.5), rigs.build("mixamo", "T", rigs.CHILD).motion
    assert falls(retarget(made.motion, child), made)[0].max() < 7
    gravity, stray_mm = falls(retarget(made.motion, child, ON), made)
    assert gravity == pytest.approx(9.3, abs=0.7) and stray_mm.max() < 2


def test_a_bent_flight_is_fixed_with_the_feet_planted():
    made = takes.jumps(seconds=3, fps=60, ahead=0.5)
    bump_m = np.zeros((made.motion.frames, 3))
    for start, stop in runs(~made.planted.any(1)):
        share = np.linspace(0, 1, stop - start)
        bump_m[start:stop] = np.sin(np.pi * share)[:, None] ** 2 * np.outer(np.cos(np.pi * share), [0.05, 0, 0.08])
    spoiled = move_pelvis(made.motion, map_body(made.motion), bump_m)
    assert falls(fix(spoiled), made)[1].min() > 20
    corrected = fix(spoiled, ON)
    assert falls(corrected, made)[1].max() < 3
    assert measures.slides_mm(corrected.motion, made, 0.03).max() < 2 and measures.sink_mm(corrected.motion, made) < 3


@pytest.mark.parametrize("make", [takes.hanging, takes.dangling, takes.lying, takes.chair])
def test_a_body_that_rests_off_its_feet_does_not_fall(make):
    motion = make(seconds=5, after_walking=True).motion
    balanced_m, plain_m = (fix(motion, settings).motion.translation_m(0)[:, 2] for settings in (ON, Settings()))
    assert np.abs(balanced_m - plain_m).max() < 0.003


def test_what_is_switched_off_stays_to_the_last_bit():
    made = takes.drifting(takes.run(seconds=3).motion)
    ranged, leg = fix(made, replace(ON, range_s=(1.0, 2.0))).motion, map_body(made).legs[0]
    assert np.array_equal(ranged.rotations[:30], made.rotations[:30])
    one = fix(made, replace(ON, left=False)).motion
    assert np.array_equal(one.rotations[:, leg.joints], made.rotations[:, leg.joints])


def test_a_loop_stays_closed():
    result = retarget(stooping(takes.cycle(fps=60, run=True).motion), TOP_HEAVY, ON).motion
    assert np.abs(np.abs((result.rotations[0] * result.rotations[-1]).sum(-1)) - 1).max() < 1e-6


@pytest.mark.parametrize("frames", [1, 2])
def test_a_pose_is_balanced_too(frames):
    source = stooping(takes.stand(seconds=1).motion).take(slice(frames))
    assert departure(source, retarget(source, TOP_HEAVY, ON)) < 0.5 * departure(source, retarget(source, TOP_HEAVY))
