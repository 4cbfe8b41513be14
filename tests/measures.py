"""Measures of generated takes, before or after any change, that use nothing of the product's soles or contacts.

`subject` is a `Motion` with the take's joints in the take's order, or `Bones`. `made` is the take's `Generated`.
"""

from dataclasses import dataclass

import numpy as np
from takes.generated import TOELESS

from gaitrig.core.anim.kinematics import pose
from gaitrig.core.maths.rotations import angle_between, inverse, multiply, norm, rotate
from gaitrig.core.synthetic.humanoid import FOOT


@dataclass(frozen=True, eq=False)
class Bones:
    """World values by the take's joint names. Rotations (wxyz) are from the zero pose; ends are not needed."""

    positions_m: dict  # name -> (frames, 3)
    rotations: dict  # name -> (frames, 4)

    @classmethod
    def from_axes(cls, positions_m, rotations, rest_rotations):
        """From bones with axes of their own, as in Blender, given each one's world rotation in the upright T-pose."""
        turns = {
            name: multiply(np.array(own), inverse(np.array(rest_rotations[name]))) for name, own in rotations.items()
        }
        return cls({name: np.array(path) for name, path in positions_m.items()}, turns)


def bones(subject, made):
    """The subject as `Bones`."""
    if isinstance(subject, Bones):
        return subject
    world, names = pose(subject), list(enumerate(made.motion.skeleton.names))
    return Bones(*({name: values[joint] for joint, name in names} for values in (world.positions_m, world.rotations)))


def soles_m(subject, made):
    """(frames, 2, 3, 3): the sole under the heel, the ball and the toe end, left and right."""
    world, toes = bones(subject, made), "LeftToeBase" in made.motion.skeleton.names
    foot = FOOT if toes else TOELESS
    front = ("ToeBase", foot.ball_m) if toes else ("Foot", foot.ankle_m)
    points = [("Foot", foot.ankle_m, foot.heel_m), (*front, np.zeros(3)), (*front, foot.tip_m)]
    paths = [
        world.positions_m[side + name] + rotate(world.rotations[side + name], (point_m - joint_m) * made.size)
        for side in ("Left", "Right")
        for name, joint_m, point_m in points
    ]
    return np.stack(paths, 1).reshape(-1, 2, 3, 3)


def slides_mm(subject, made, trim_s=0.0):
    """For each true stance (the left foot's first), less `trim_s` at both ends: how far its stillest point travels."""
    dt = made.motion.frame_time_s
    steps_m = np.diff(soles_m(subject, made), axis=0) - np.array([*made.treadmill_m_s, 0]) * dt
    shares = np.linspace(0, 1, 21)[:, None]
    along_m = [steps_m[:, :, [1]] * (1 - shares) + steps_m[:, :, [end]] * shares for end in (0, 2)]
    stillest_m, trim = norm(np.concatenate(along_m, 2)).min(-1), round(trim_s / dt)
    spans = [(side, one.start + trim, one.stop - 1 - trim) for side in (0, 1) for one in made.stances[side]]
    return np.array([1000 * stillest_m[start:stop, side].sum() for side, start, stop in spans if stop > start])


def heights_mm(subject, made, floor_m=0.0):
    """(frames, 2): each foot's lowest point above the true ground raised by `floor_m`.

    On stairs, a swinging foot is measured from the lower of the treads that it leaves and reaches.
    """
    soles = soles_m(subject, made)
    ground_m = -made.grade * soles[..., 1] if made.grade else made.ground_m[..., None]
    return 1000 * ((soles[..., 2] - ground_m).min(-1) - floor_m)


def sink_mm(subject, made, floor_m=0.0):
    """The deepest that any sole goes below the ground."""
    return max(0.0, -heights_mm(subject, made, floor_m).min())


def hover_mm(subject, made, floor_m=0.0):
    """The highest that a foot is above the ground in a true stance."""
    return heights_mm(subject, made, floor_m)[made.planted].max(initial=0.0)


def knees_deg(subject, made):
    """(frames, 2): flexion, zero for a straight leg."""
    at = bones(subject, made).positions_m
    legs = [[at[side + name] for name in ("UpLeg", "Leg", "Foot")] for side in ("Left", "Right")]
    return np.degrees(np.stack([angle_between(knee - hip, ankle - knee) for hip, knee, ankle in legs], 1))


def jolts(after, before, made):
    """Peak acceleration of "knee", "foot" and "hips", after over before: above 1, a pop was added."""
    dt = made.motion.frame_time_s
    lag = max(1, round(1 / 30 / dt))  # what an eye can see, whatever the rate

    def peaks(subject):
        world = bones(subject, made)
        ankles_m = np.stack([world.positions_m[side + "Foot"] for side in ("Left", "Right")], 1)
        # The small constants (rad/s2, m/s2) keep the ratio of two motionless takes near 1.
        signals = (
            (np.radians(knees_deg(world, made))[..., None], 2.0),
            (ankles_m, 0.5),
            (world.positions_m["Hips"], 0.5),
        )
        bends = [(path[2 * lag :] - 2 * path[lag:-lag] + path[: -2 * lag], least) for path, least in signals]
        return np.array([norm(bend).max() / (lag * dt) ** 2 + least for bend, least in bends])

    return dict(zip(("knee", "foot", "hips"), (peaks(after) / peaks(before)).tolist()))
