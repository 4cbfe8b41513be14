"""Walks and runs."""

from dataclasses import dataclass, replace

import numpy as np

from gaitrig.core.maths.rotations import UP
from gaitrig.core.synthetic.demo import moved
from gaitrig.core.synthetic.humanoid import AHEAD
from gaitrig.core.synthetic.walk import Gait, footsteps, straight
from gaitrig.core.synthetic.walk import walk as carry

from .generated import sized, with_truth

GRAVITY_M_S2 = 9.81
WALK_M_S, RUN_M_S = Gait.stride_m / Gait.stride_s, 3.0
RAMP_S = 1.0


@dataclass(frozen=True)
class Run(Gait):
    stride_s: float = 0.72
    lift_off: float = 0.33
    over_ball: float = 0.16
    pitch: tuple = ((0.15, 0), (0.25, 20), (0.33, 58), (0.5, 95), (0.8, 20), (0.96, -12), (1.06, 0))
    toe_pitch: tuple = ((0.28, 0), (0.33, 20), (0.52, 85), (0.75, 25), (0.85, 0))
    lift_m: tuple = (0.3, -0.14)
    haste: tuple = (0.0, -0.03)
    highest: float = 0.41
    least_knee_deg: float = 12.0
    lean_deg: float = 8.0
    elbow_deg: float = 85.0

    def bob(self, phase):
        """Half a sine in stance, free fall in flight."""
        stance_s, flight_s = self.lift_off * self.stride_s, (0.5 - self.lift_off) * self.stride_s
        since_s, launch_m_s = phase % 0.5 * self.stride_s, GRAVITY_M_S2 * flight_s / 2
        aloft_s = since_s - stance_s
        sunk_m = launch_m_s * stance_s / np.pi * np.sin(np.pi * since_s / stance_s)
        return np.where(aloft_s < 0, -sunk_m, launch_m_s * aloft_s - GRAVITY_M_S2 * aloft_s**2 / 2)


_FOREFOOT = {
    "pitch": ((0.14, 4), (0.25, 22), (0.33, 58), (0.5, 95), (0.8, 28), (0.97, 15), (1.11, 4)),
    "over_ball": 0.158,
}
_UPSTAIRS = Gait(
    stride_s=1.4,
    over_ball=0.36,
    pitch=((0.36, 0), (0.5, 14), (0.6, 38), (0.67, 44), (0.88, 6), (0.97, 6), (1.08, 0)),
    toe_pitch=((0.57, 0), (0.7, 25), (0.88, 0)),
    lift_m=(0.25, 0.08),
    haste=(-0.35, 0.0),
    bob_m=0.02,
    highest=0.42,
    least_knee_deg=10.0,
    lean_deg=8.0,
)
_DOWNSTAIRS = replace(
    _UPSTAIRS,
    stride_s=1.2,
    over_ball=0.38,
    pitch=((0.3, 0), (0.5, 22), (0.6, 38), (0.66, 42), (0.85, 20), (0.97, 22), (1.12, 0)),
    lift_m=(0.1, 0.12),
    haste=(0.1, 0.05),
    highest=0.27,
    lean_deg=2.0,
)


def walking(speed):
    """The ordinary walk, in which a faster pace takes both longer and quicker strides."""
    return Gait(stride_s=Gait.stride_s * (WALK_M_S / speed) ** (0.45 if speed < WALK_M_S else 0.7))


def running(speed, forefoot=False):
    """A run in which a faster pace takes quicker strides, so that the foot can reach."""
    stride_s = Run.stride_s * (RUN_M_S / speed) ** (0.2 if speed < RUN_M_S else 0.65)
    gait = Run(stride_s=stride_s, stride_m=speed * stride_s, landing_m_s=min(0.25 * speed, 0.6 if forefoot else 0.8))
    return replace(gait, **_FOREFOOT) if forefoot else gait


def stopping(speed, start_s, stop_s):
    """A straight route that is at rest before `start_s` and after `stop_s`."""

    def ramped_s(since_s):
        share = np.clip(since_s / RAMP_S, 0, 1)
        return RAMP_S * (share**3 - share**4 / 2) + np.maximum(since_s - RAMP_S, 0)

    assert stop_s - start_s >= 2 * RAMP_S, "too short a take to start and stop in"
    return lambda times_s: straight(speed)(ramped_s(times_s - start_s) - ramped_s(times_s - stop_s + RAMP_S))


def _turning(speed, rate):
    def route(times_s):
        heading = rate * times_s
        return speed / rate * np.stack([1 - np.cos(heading), -np.sin(heading), 0 * heading], 1), heading

    return route if rate else straight(speed)


def _climbing(velocity_m_s):
    return lambda times_s: (velocity_m_s * times_s[:, None], np.zeros_like(times_s))


def planned(gait, route, duration_s, foot):
    """The footsteps. A foot with no toes to push off from needs more lift to clear the floor."""
    extra_m = (0.0 if foot.has_toes else 0.05, 0.0)
    return [replace(plan, lifts_m=plan.lifts_m + extra_m) for plan in footsteps(gait, route, duration_s)]


def _along(gait, route, times_s, foot, slope=0.0):
    plans = [replace(plan, slope=slope) for plan in planned(gait, route, times_s[-1], foot)]
    return with_truth(carry(gait, route, plans, len(times_s), times_s[1], foot), plans, foot)


def _in_place(made, speed, times_s):
    return replace(made, motion=moved(made.motion, -AHEAD * speed * times_s[:, None]), treadmill_m_s=(0.0, speed))


def _pace(speed, run, forefoot):
    speed = speed or (RUN_M_S if run else WALK_M_S)
    return speed, running(speed, forefoot) if run else walking(speed)


@sized
def walk(times_s, foot, speed=WALK_M_S, turn_deg_s=0.0):
    """A steady walk at 0.4 to 1.8 m/s, straight or turning left by up to 60 degrees a second (right if negative)."""
    return _along(walking(speed), _turning(speed, np.radians(turn_deg_s)), times_s, foot)


@sized
def backwards(times_s, foot, speed=0.8):
    """A walk towards +Y, landing on the toes and leaving from the heel."""
    return _along(walking(speed), straight(speed), times_s, foot).take(slice(None, None, -1))


@sized
def start_and_stop(times_s, foot, speed=WALK_M_S):
    """Stands for about a second, walks, and stands for about a second; needs 5 s or more."""
    return _along(walking(speed), stopping(speed, 1.3, times_s[-1] - 1.4), times_s, foot)


@sized
def run(times_s, foot, speed=RUN_M_S, forefoot=False, turn_deg_s=0.0):
    """A run at 2 to 5 m/s with ballistic flight; on the forefoot, the heel never comes down."""
    return _along(running(speed, forefoot), _turning(speed, np.radians(turn_deg_s)), times_s, foot)


@sized
def treadmill(times_s, foot, speed=None, run=False, forefoot=False):
    """A walk or a run in place, on a treadmill that moves towards +Y."""
    speed, gait = _pace(speed, run, forefoot)
    return _in_place(_along(gait, straight(speed), times_s, foot), speed, times_s)


@sized
def cycle(times_s, foot, speed=None, run=False, forefoot=False, in_place=False, start=0.0):
    """One stride (whatever `seconds` is) from the share `start` of it; the last frame repeats the first pose."""
    speed, gait = _pace(speed, run, forefoot)
    frames = round(gait.stride_s / times_s[1])
    stride_s, first = frames * times_s[1], round(start * frames)
    gait = replace(gait, stride_s=stride_s, stride_m=gait.stride_m * stride_s / gait.stride_s)
    times_s = np.arange(first + frames + 1) * times_s[1]
    made = _along(gait, straight(speed), times_s, foot)
    return (_in_place(made, speed, times_s) if in_place else made).take(slice(first, None))


@sized
def stairs(times_s, foot, down=False, rise=0.17, tread=0.29):
    """One step a tread, up or down, passing height zero at the start."""
    stride_m = 2 * (AHEAD * tread + UP * (-rise if down else rise))
    gait = replace(_DOWNSTAIRS if down else _UPSTAIRS, stride_m=float(np.linalg.norm(stride_m)))
    return _along(gait, _climbing(stride_m / gait.stride_s), times_s, foot)


@sized
def slope(times_s, foot, degrees=8.0, speed=0.95):
    """A walk up (or down, if negative) a plane through the origin, of up to 12 degrees."""
    angle = np.radians(degrees)
    route = _climbing(speed * (AHEAD * np.cos(angle) + UP * np.sin(angle)))
    return _along(walking(speed), route, times_s, foot, slope=angle)
