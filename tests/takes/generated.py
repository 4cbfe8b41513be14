"""A take with its truth, and the options that all takes share."""

from dataclasses import dataclass, replace

import numpy as np

from gaitrig.core.anim.motion import Motion
from gaitrig.core.body.parts import FEET
from gaitrig.core.gait.contacts import PIVOTS, Contact, Phase
from gaitrig.core.maths.signals import runs
from gaitrig.core.synthetic.humanoid import FOOT, Foot

AIR = -1
HEEL, FLAT, TOE, TOE_END = range(4)  # indices into PIVOTS
TOELESS = Foot(*np.array([[0, 0.2, 0], [0, 0.15, 0.08], [0, 0, 0], [0, 0, 0]]))


@dataclass(frozen=True)
class Stance:
    start: int
    stop: int  # exclusive
    ground_m: float  # the ground's height under the ball
    phases: tuple  # of (pivot's name, its first frame)


@dataclass(frozen=True, eq=False)
class Generated:
    motion: Motion
    pivots: np.ndarray  # (frames, 2): AIR, or an index into PIVOTS
    ground_m: np.ndarray  # (frames, 2): the height of each foothold; in a swing, of the lower of its two
    sure: np.ndarray  # (frames,): false while the figure gets into a resting pose, where either answer will do
    treadmill_m_s: tuple = (0.0, 0.0)  # how a planted foot moves
    grade: float = 0.0  # on a slope, the ground's height is -grade * y
    size: float = 1.0

    @property
    def planted(self):
        """(frames, 2) booleans, left and right."""
        return self.pivots != AIR

    @property
    def stances(self):
        """The left foot's list of `Stance` and the right foot's."""
        return tuple([self._stance(side, *span) for span in runs(self.planted[:, side])] for side in (0, 1))

    @property
    def contacts(self):
        """The true stances as the product's contacts, in order of time."""
        dt = self.motion.frame_time_s
        found = [
            Contact(foot, one.start * dt, (one.stop - 1) * dt, tuple(Phase(name, at * dt) for name, at in one.phases))
            for foot, stances in zip(FEET, self.stances)
            for one in stances
        ]
        return tuple(sorted(found, key=lambda contact: (contact.start_s, contact.effector)))

    def take(self, frames):
        """The frames of a slice, with their truth."""
        cut = {name: getattr(self, name)[frames] for name in ("pivots", "ground_m", "sure")}
        return replace(self, motion=self.motion.take(frames), **cut)

    def _stance(self, side, start, stop):
        pivots = self.pivots[start:stop, side]
        firsts = np.flatnonzero(np.diff(pivots, prepend=AIR)).tolist()
        phases = tuple((PIVOTS[pivots[first]], start + first) for first in firsts)
        return Stance(start, stop, float(self.ground_m[start, side]), phases)


def with_truth(motion, plans, foot):
    """A motion that follows the left and right `Footsteps`, with the truth that they give."""
    times_s = np.arange(motion.frames) * motion.frame_time_s
    pivots, ground_m = [], []
    for plan in plans:
        # The very instants of landing and of lift-off both belong to the stance.
        place, landed = plan.stance_at(times_s + 1e-9)
        in_air = ~landed & ~plan.stance_at(times_s - 1e-9)[1]
        pitch, on_end = plan.pitch(times_s), (plan.toe_pitch(times_s) > 1e-9) & foot.has_toes
        pivots.append(np.select([in_air, pitch < -1e-9, on_end, pitch > 1e-9], [AIR, HEEL, TOE_END, TOE], FLAT))
        ground_m.append(np.minimum(plan.places_m[place, 2], plan.places_m[place + in_air, 2]))
    sure = np.ones(motion.frames, bool)
    return Generated(motion, np.stack(pivots, 1), np.stack(ground_m, 1), sure, grade=np.tan(plans[0].slope))


def sized(make):
    """Turn `make(times_s, foot, **options)` into a take with the options that all takes share."""

    def take(seconds=6.0, fps=30, size=1.0, toes=True, **options):
        times_s = np.arange(max(round(seconds * fps), 1) + 1) / fps / size**0.5
        made = make(times_s, FOOT if toes else TOELESS, **options)
        skeleton = replace(made.motion.skeleton, offsets_m=made.motion.skeleton.offsets_m * size)
        motion = Motion(skeleton, made.motion.rotations, {0: made.motion.translation_m(0) * size}, 1 / fps)
        treadmill_m_s = tuple(speed * size**0.5 for speed in made.treadmill_m_s)
        return replace(made, motion=motion, ground_m=made.ground_m * size, treadmill_m_s=treadmill_m_s, size=size)

    take.__name__, take.__doc__ = make.__name__, make.__doc__
    return take
