"""The method on line: a frame in, a frame out."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ...anim.motion import Motion
from ...body.body import Body
from ...errors import GaitRigError
from ...maths.rotations import Array
from .cleanup import clean
from .footplants import Footplants, footplants
from .options import KovarOptions, Windows

__all__ = ["Footplants", "KovarOptions", "LiveCleanup", "footplants"]

_DEFAULTS = KovarOptions()


class LiveCleanup:
    """Gives the frames that the `kovar` level does, `delay_s` late. It keeps about twice that many.

    `sample` is any motion of the skeleton at the rate to come, and `body` is from an analysis of that skeleton.
    """

    def __init__(self, sample: Motion, body: Body, options: KovarOptions = _DEFAULTS) -> None:
        self.delay_frames = Windows.of(options, sample.frame_time_s).reach
        self.delay_s = self.delay_frames * sample.frame_time_s
        self._body, self._options, self._nothing = body, options, sample.take(np.arange(0))
        self._forget()

    def _forget(self) -> None:
        self._motion, self._plants = self._nothing, Footplants.on_floor(np.zeros((0, 2, 2)))
        self._given = 0  # of the frames kept
        self._begun_m: Array | None = None

    def push(self, frame: Motion, plants: Footplants) -> Motion:
        """Take a frame, or several, and return as many. For the first `delay_frames`, the result has no frames."""
        self._check(frame, plants)
        kept = self._motion
        joints = kept.translations_m.keys() | frame.translations_m.keys()
        paths = {joint: np.concatenate([kept.translation_m(joint), frame.translation_m(joint)]) for joint in joints}
        self._motion = replace(kept, rotations=np.concatenate([kept.rotations, frame.rotations]), translations_m=paths)
        self._plants = self._plants.then(plants)
        return self._give(self._motion.frames - self.delay_frames)

    def flush(self) -> Motion:
        """End the take and return its last frames. The next frame pushed begins another."""
        rest = self._give(self._motion.frames)
        self._forget()
        return rest

    def _give(self, stop: int) -> Motion:
        if stop <= self._given:
            return self._nothing
        cleaned, places = clean(self._motion, self._body, self._plants, self._options, begun_m=self._begun_m)
        ready, first = cleaned.take(np.arange(self._given, stop)), max(0, stop - self.delay_frames - 1)
        self._motion, self._plants = self._motion.take(slice(first, None)), self._plants.take(slice(first, None))
        self._given, self._begun_m = stop - first, places[first]
        return ready

    def _check(self, frame: Motion, plants: Footplants) -> None:
        if frame.skeleton.parents != self._nothing.skeleton.parents:
            raise GaitRigError("the frame is of another skeleton", "Make a LiveCleanup for each skeleton")
        if frame.rotations.shape[1:] != self._nothing.rotations.shape[1:]:
            raise GaitRigError("the frame has no axis of frames", "Cut it out with motion.take(slice(n, n + 1))")
        if abs(frame.frame_time_s / self._nothing.frame_time_s - 1) > 2e-4:
            raise GaitRigError("the frame is of another rate than the sample", "Resample one of them")
        if frame.frames != plants.frames:
            cause = f"there are contact flags for {plants.frames} frames, and poses for {frame.frames}"
            raise GaitRigError(cause, "Give one set of flags for each frame")
        if not all(np.isfinite(part).all() for part in (frame.rotations, *frame.translations_m.values())):
            raise GaitRigError("the frame holds values that are not numbers", "Push the last good frame again instead")
