"""The second layer: smooth offsets to the pelvis and feet, solved over many frames at once, then leg IK."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..body.body import Body, pose_limbs, sole_points_m, track
from ..gait.footholds import Floor
from ..gait.tracks import BALL
from ..kinematics import Pose
from ..motion import Motion
from ..rotations import Array, from_rotvec, multiply, rotate
from ..signals import running_max, smooth
from ..steps import Steps
from .costs import SIZES, Limb, changing_terms, misfit_m, steady_terms
from .foot_turns import level_turns, toe_turns
from .least_squares import Problem, Term, Values
from .plants import Plants, pivot_steps_m
from .reach import knee_hinge, move_pelvis, reach
from .two_bone import Bend

_WINDOW_S = 16.0
_LOOK_AHEAD_S = 2.5
_MOST_PASSES = 8
_GOOD_ENOUGH_M = 1e-4
_SWING_CLEARANCE_M = 0.008
_FIXED = 1e12
_TURNS = ("turn0", "turn1", "toes0", "toes1")


@dataclass(frozen=True, eq=False)
class Footing:
    """The ground and the contacts of a take, frame by frame."""

    floor: Floor
    captured_m: Array  # (frames, 2): the floor's height as the capture has it
    belt_m: Array  # (frames, 3): how far the ground has moved
    held: Plants

    def take(self, frames: slice) -> Footing:
        floor = Floor(self.floor.heights_m[frames], self.floor.normals[frames])
        return Footing(floor, self.captured_m[frames], self.belt_m[frames], self.held.take(frames))


def smooth_steps(motion: Motion, body: Body, footing: Footing, sides: list[int], freedom: Array) -> Steps[Motion]:
    """Correct the legs of `sides`. `freedom` (frames,) is 1, falling to 0 on frames that must stay as they are."""
    kept, ahead = (max(4, round(span_s / motion.frame_time_s)) for span_s in (_WINDOW_S, _LOOK_AHEAD_S))
    rotations, pelvis_m = motion.rotations.copy(), np.zeros((motion.frames, 3))
    # Each window starts from the last two frames of the one before, so no seam shows and memory stays flat.
    begun: Values = {name: np.zeros((0, SIZES.get(name, 3))) for name in (*SIZES, *_TURNS)}
    start = 0
    while start < motion.frames:
        window = slice(max(0, start - 2), start + kept + ahead)
        stop = motion.frames if window.stop >= motion.frames else start + kept
        part = motion.take(window)
        world = pose_limbs(part, body.parts)
        offsets = _solve(part, body, world, footing.take(window), freedom[window], begun)
        new = slice(start - window.start, stop - window.start)
        for side in sides:
            for joint, turns in reach(part, body, world, side, offsets).items():
                rotations[start:stop, joint] = turns[new]
        pelvis_m[start:stop] = offsets["pelvis"][new]
        begun, start = {name: values[new][-2:] for name, values in offsets.items()}, stop
        yield stop / motion.frames
    return move_pelvis(replace(motion, rotations=rotations), body.parts, pelvis_m)


def _solve(motion: Motion, body: Body, world: Pose, footing: Footing, freedom: Array, begun: Values) -> Values:
    tracks = track(motion, body, world)
    step_s, size, held, floor = motion.frame_time_s, tracks.size, footing.held, footing.floor
    turns: Values = {}
    soles = np.empty_like(tracks.soles_m)
    for side, (leg, sole) in enumerate(zip(body.parts.legs, body.soles)):
        heights, ankle = floor.heights_m[:, side], world.positions_m[leg.ankle]
        turn = (
            level_turns(
                tracks.soles_m[:, side],
                tracks.ups[:, side],
                floor.normals[:, side],
                heights,
                held.grip[:, side],
                step_s,
                begun[f"turn{side}"],
            )
            * freedom[:, None]
        )
        foot, toes = (
            multiply(from_rotvec(turn), world.rotations[joint]) for joint in (leg.ankle, sole.toes or leg.ankle)
        )
        soles[:, side] = sole_points_m(sole, ankle, foot, toes)
        ball_clearance = tracks.soles_m[:, side, BALL, 2] - footing.captured_m[:, side]
        bend = toe_turns(soles[:, side], rotate(foot, sole.up), heights, ball_clearance, step_s) * freedom[:, None]
        soles[:, side] = sole_points_m(sole, ankle, foot, multiply(from_rotvec(bend), toes))
        turns |= {f"turn{side}": turn, f"toes{side}": bend}

    clearance = soles[..., 2] - floor.heights_m
    slips = pivot_steps_m(soles - footing.belt_m[:, None, None], clearance, held.chosen, size)
    limbs = []
    for side, leg in enumerate(body.parts.legs):
        hip, knee, ankle = (world.positions_m[joint] for joint in (leg.hip, leg.knee, leg.ankle))
        lowest, chosen = clearance[:, side].min(1), held.chosen[:, side]
        pivot = np.einsum("fp,fpi->fi", np.where(chosen.any(1, keepdims=True), chosen, [0, 1, 0]), soles[:, side])
        airborne = 1 - smooth(running_max(held.touching[:, side] * 1.0, round(0.06 / step_s)), 0.03 / step_s)
        had = soles[:, side, :, 2].min(1) - footing.captured_m[:, side]
        keeps = np.clip(had, 0.003 * size, _SWING_CLEARANCE_M * size) * airborne
        limbs.append(
            Limb(
                reach_m=ankle - hip,
                bend=Bend.of(hip, knee, ankle, knee_hinge(motion, body, world, side)),
                grip=held.grip[:, side] * freedom**4,
                sticks=held.sticks[:, side],
                slips_m=slips[:, side],
                clearance_m=lowest,
                pivot_clearance_m=lowest,
                least_clearance_m=keeps + (1 - freedom) * np.minimum(lowest - keeps, 0),
                to_target_m=held.targets_m[:, side] - pivot,
            )
        )
    return _least_cost(limbs, freedom, begun, size, step_s) | turns


def _least_cost(limbs: list[Limb], freedom: Array, begun: Values, size: float, step_s: float) -> Values:
    frames = len(freedom)
    now = {name: np.zeros((frames, count)) for name, count in SIZES.items()}
    fixed = []
    for name, values in now.items():
        values[: len(begun[name])] = begun[name]
        fixed.append(
            Term({name: 1.0}, _FIXED * ((np.arange(frames) < len(begun[name])) | (freedom == 0)), values.copy())
        )
    problem = Problem(frames, SIZES, steady_terms(limbs, size, step_s) + fixed)
    for number in range(_MOST_PASSES):
        now = problem.solve(changing_terms(limbs, now, size))
        if number and misfit_m(limbs, now) < _GOOD_ENOUGH_M * size:
            break
    return now
