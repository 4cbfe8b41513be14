"""A gait along a route: footsteps first, then the pelvis between them, then trunk and arms."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ..anim.motion import Motion
from ..maths.rotations import UP, Array, norm, rotate
from ..maths.signals import Curve, running_min, smooth
from .humanoid import AHEAD, FOOT, LEFT, SIDES, Foot, Footsteps, arms, assemble, headroom_m, turn

# Times -> the ground under the pelvis (frames, 3) and the heading (frames,).
Route = Callable[[Array], tuple[Array, Array]]
Keys = tuple[tuple[float, float], ...]


@dataclass(frozen=True)
class Gait:
    """An ordinary walk by default. Phases are shares of a stride from the foot's landing; keys are (phase, degrees).

    Rolls, lifts and swings are those of a stride of `stride_m`, and shrink with a shorter one.
    """

    stride_s: float = 1.1
    stride_m: float = 1.2
    lift_off: float = 0.6
    over_ball: float = 0.315
    pitch: Keys = ((0.24, 0), (0.42, 9), (0.52, 25), (0.6, 55), (0.645, 67), (0.91, -1), (0.975, -18), (1.075, 0))
    toe_pitch: Keys = ((0.55, 0), (0.6, 16), (0.71, 41), (0.8, 12), (0.88, 0))
    lift_m: tuple[float, float] = (0.095, -0.075)
    haste: tuple[float, float] = (0.02, -0.08)
    landing_m_s: float = 0.2
    bob_m: float = 0.011
    highest: float = 0.31
    least_knee_deg: float = 6.0
    lean_deg: float = 3.0
    elbow_deg: float = 22.0

    def bob(self, phase: Array) -> Array:
        return self.bob_m * np.cos(4 * np.pi * (phase - self.highest))


def straight(speed_m_s: float) -> Route:
    return lambda times_s: (AHEAD * speed_m_s * times_s[:, None], np.zeros_like(times_s))


def footsteps(gait: Gait, route: Route, duration_s: float) -> list[Footsteps]:
    """Left and right. The left foot lands at time 0. A foot with nowhere to go stays planted."""
    plans = []
    for _, sign in SIDES:
        strides = np.arange(-4, duration_s / gait.stride_s + 4) + (sign < 0) / 2
        under_m, headings = route((strides + gait.over_ball) * gait.stride_s)
        places_m = under_m + rotate(turn(headings), sign * 0.07 * LEFT)
        lengths_m = norm(np.diff(under_m, axis=0))
        moves = lengths_m > 0.02
        kept = np.append(True, moves)
        starts, effort = strides[:-1][moves, None], np.minimum(lengths_m[moves, None] / gait.stride_m, 1.1) ** 0.5
        pitch, toe_pitch = (
            Curve(((starts + keys[:, 0]) * gait.stride_s).ravel(), np.radians(effort * keys[:, 1]).ravel())
            for keys in (np.array(gait.pitch), np.array(gait.toe_pitch))
        )
        swings_s = (starts + np.array([gait.lift_off, 1])) * gait.stride_s
        heading = Curve(swings_s.ravel(), np.repeat(headings[kept], 2)[1:-1] + sign * np.radians(6))
        # A foot that rolls less clears the floor by lifting more.
        lifts_m = effort * gait.lift_m + 0.04 * np.abs(1 - effort)
        plan = Footsteps(swings_s, places_m[kept], lifts_m, heading, pitch, toe_pitch)
        plans.append(replace(plan, landing_m_s=gait.landing_m_s, haste=gait.haste))
    return plans


def walk(
    gait: Gait, route: Route, plans: list[Footsteps], frames: int, frame_time_s: float, foot: Foot = FOOT
) -> Motion:
    """The body carried over the footsteps, as high as its legs allow."""
    step = round(gait.stride_s / 2 / frame_time_s) + 1
    margin = 3 * step  # so that the ends are like the middle
    times_s = np.arange(-margin, frames + margin) * frame_time_s
    phase = times_s / gait.stride_s
    under_m, heading = route(times_s)
    travel_m = norm(route(times_s + gait.stride_s / 2)[0] - route(times_s - gait.stride_s / 2)[0])
    effort = np.minimum(travel_m / gait.stride_m, 1.2)

    def wave(peak: float, size: float, per_stride: int = 1) -> Array:
        return effort * size * np.cos(2 * np.pi * per_stride * (phase - peak))

    twist, tilt = np.radians(wave(0.02, -5)), np.radians(wave(0.16, 3) + wave(0.15, 1, 3))
    pelvis = turn(heading + twist, np.radians(effort * gait.lean_deg + wave(0.4, 0.7, 2)), tilt)
    sway_m = LEFT * wave(0.3, 0.02)[:, None] + AHEAD * wave(gait.highest - 0.125, 0.01, 2)[:, None]
    root_m = under_m + rotate(turn(heading), sway_m) + UP * (effort**2 * gait.bob(phase))[:, None]
    feet = [plan.path(foot, times_s) for plan in plans]
    room_m = headroom_m(root_m, pelvis, feet, np.radians(gait.least_knee_deg))
    root_m += UP * smooth(running_min(room_m, step), step / 3)[:, None]

    upper = {
        "Spine": turn(-0.8 * twist, roll=-0.8 * tilt),
        "Chest": turn(-0.9 * twist, roll=-0.4 * tilt),
        "Neck": turn(0.6 * twist, np.radians(3 - effort * gait.lean_deg - wave(0.4, 0.7, 2)), 0.2 * tilt),
    }
    for side, sign in SIDES:
        swing, bend = wave(0.5, 17 * sign) - 3 * effort, gait.elbow_deg + wave(0.55, 11 * sign)
        upper[side + "Arm"], upper[side + "ForeArm"] = arms(np.radians(swing), np.radians(bend), sign)
    return assemble(foot, root_m, pelvis, feet, upper, frame_time_s).take(slice(margin, -margin))
