"""Takes that no body could perform, as animators key them."""

from dataclasses import replace

import numpy as np

from gaitrig.core.body.parts import FEET
from gaitrig.core.correct.tasks import Task
from gaitrig.core.maths.least_squares import Term
from gaitrig.core.maths.rotations import from_axis_angle, multiply
from gaitrig.core.maths.signals import ease, runs
from gaitrig.core.pipeline import fix
from gaitrig.core.synthetic.humanoid import AHEAD

from .jumps import jumps

_PITCH = np.array([1.0, 0.0, 0.0])  # forwards, for a figure that faces -Y


def bent(motion, **angles_rad):
    """Each named joint, or pair of them, is pitched forwards."""
    rotations = motion.rotations.copy()
    for name, angle_rad in angles_rad.items():
        for joint in (
            at for at, own in enumerate(motion.skeleton.names) if own in (name, f"Left{name}", f"Right{name}")
        ):
            rotations[:, joint] = multiply(from_axis_angle(_PITCH, angle_rad), rotations[:, joint])
    return replace(motion, rotations=rotations)


def floaty_jump(fps=30, slower=1.7, **options):
    """A real jump, played too slowly."""
    made = jumps(seconds=2.4, fps=round(fps * slower), **options)
    return replace(made, motion=replace(made.motion, frame_time_s=1 / fps))


def flip(fps=30, over_deg=40.0, flight_s=0.8):
    """A tucked back flip. It eases into its turn after take-off, overshoots, and turns back before it lands."""
    made = jumps(seconds=2.45, fps=fps, flight_s=flight_s)
    (start, stop), *_ = runs(~made.planted.any(1))
    share = np.clip((np.arange(made.motion.frames) - start + 1) / (stop - start + 1), 0, 1)
    tuck = np.sin(np.pi * share) ** 2
    motion = bent(made.motion, UpLeg=-1.7 * tuck, Leg=1.9 * tuck)
    over = np.sin(np.pi * share**3) ** 2
    turn = from_axis_angle(_PITCH, -2 * np.pi * (0.5 * share + 0.5 * ease(share)) - np.radians(over_deg) * over)
    motion.rotations[:, 0] = multiply(turn, motion.rotations[:, 0])
    return replace(made, motion=motion)


class _Lean(Task):
    def __init__(self, ahead_m):
        self.ahead_m = ahead_m

    def terms(self, state):
        yield Term({"pelvis": AHEAD}, 1e3, self.ahead_m)
        yield from (Term({foot: 1.0}, 1e3) for foot in FEET)


def leaning(made, degrees):
    """The body leans forwards over feet that stay as they were, as into a gale."""
    angle_rad = np.radians(degrees)
    motion = fix(made.motion, edits=made.contacts, tasks=[_Lean(0.85 * np.sin(angle_rad))]).motion
    return replace(made, motion=bent(motion, Spine=np.full(motion.frames, angle_rad)))
