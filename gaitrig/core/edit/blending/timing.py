"""When each foot of a blend lands and leaves, and which frame of each gait plays meanwhile."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...maths.rotations import Array, norm
from .gait import Gait

_SPARE_STEPS = 4  # before the first frame and after the last, so that every frame lies between events
_ON_THE_SPOT_M = 0.05


@dataclass(frozen=True, eq=False)
class Timing:
    """Step 0 is the left foot's, and strikes on frame 0."""

    steps: Array
    stances: Array  # (steps, 2): the blend's frames of strike and off
    shares: Array  # (steps, gaits)
    frames: int

    @classmethod
    def of(cls, gaits: Sequence[Gait], shares: Array, step_s: float) -> Timing:
        """`shares` has a row for each frame of `step_s`, which adds up to 1."""
        frames, scale = len(shares), gaits[0].clip.motion.frame_time_s / step_s
        most = int(2 * frames / scale / min(gait.step_frames for gait in gaits))
        steps = np.arange(-_SPARE_STEPS, most + 3 * _SPARE_STEPS)
        own = scale * np.stack([gait.stances(steps) for gait in gaits], 1)  # (steps, gaits, 2)
        gaps = np.diff(own[..., 0], axis=0)
        strikes = [-float(gaps[step:_SPARE_STEPS].sum(0) @ shares[0]) for step in range(_SPARE_STEPS)] + [0.0]
        for gap in gaps[_SPARE_STEPS:]:
            if strikes[-_SPARE_STEPS] > frames:
                break
            strikes.append(strikes[-1] + gap @ shares[min(int(strikes[-1] + gap.mean() / 2), frames - 1)])
        at, own = np.array(strikes), own[: len(strikes)]
        strides, at = at[2:] - at[:-2], at[:-2]
        duties = (own[:-2, :, 1] - own[:-2, :, 0]) / (own[2:, :, 0] - own[:-2, :, 0])
        # A foot is down while the body passes over it, so the shares of stance count by the ground that each covers.
        lengths_m = np.array([norm(gait.step_m) + _ON_THE_SPOT_M * gait.clip.body.size for gait in gaits])
        during = shares[np.clip((at + strides / 4).astype(int), 0, frames - 1)]
        duty = (during * duties) @ lengths_m / (during @ lengths_m)
        return cls(steps[: len(at)], np.column_stack([at, at + duty * strides]), during, frames)

    def of_leg(self, gait: Gait, side: int) -> Array:
        """The gait's frame for each of the blend's. Each leg has its own, as a run's events come in another order."""
        own = self.steps % 2 == side
        return _through(self.stances[own].ravel(), gait.stances(self.steps[own]).ravel(), self.frames)

    def of_trunk(self, gait: Gait) -> Array:
        """Likewise, by the middles of the stances, where a walker is highest and a runner lowest."""
        # Over three steps, or the rounding of events to frames would shake the arms.
        ours, theirs = (
            np.convolve(own.mean(1), [0.25, 0.5, 0.25], "valid") for own in (self.stances, gait.stances(self.steps))
        )
        return _through(ours, theirs, self.frames)


def _through(ours: Array, theirs: Array, frames: int) -> Array:
    """A curve through these pairs that never goes back and has no corners, at each frame."""
    spans, rises = np.maximum(np.diff(ours), 1e-3), np.maximum(np.diff(theirs), 1e-3)
    means = rises / spans
    slopes = 2 / (1 / np.append(means, means[-1]) + 1 / np.append(means[0], means))
    at = np.arange(frames)
    knot = np.clip(np.searchsorted(ours, at, "right") - 1, 0, len(spans) - 1)
    share = (at - ours[knot]) / spans[knot]
    bend = (slopes[knot] - means[knot]) * (1 - share) - (slopes[knot + 1] - means[knot]) * share
    return theirs[knot] + share * (rises[knot] + spans[knot] * (1 - share) * bend)
