"""An equaliser for motion, after Bruderlin and Williams (1995)."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...errors import GaitRigError
from ...maths.rotations import (
    UP,
    Array,
    continuous,
    from_axis_angle,
    from_rotvec,
    inverse,
    multiply,
    norm,
    to_rotvec,
    unit,
)
from ...maths.signals import ease, frames_in, local_mean, running_max, smooth
from ..clip import Clip
from ..pelvis import heading_rad, pelvis_of, with_pelvis
from .feet import Feet, airborne, flexions_rad, on_feet, straightest_rad

MOST_GAIN = 3.0
_POSTURE_S = 0.8  # what is slower is the posture, which no band changes
_ROUTE_S = 0.35
_PADDING_S = 4.0
_STEEPNESS = 8


@dataclass(frozen=True)
class Band:
    low_hz: float
    high_hz: float  # may be infinite
    gain: float

    def __post_init__(self) -> None:
        if not 0 <= self.low_hz < self.high_hz:
            cause = f"there is no band from {self.low_hz:g} to {self.high_hz:g} Hz"
            raise GaitRigError(cause, "Give 0 or more, and then a higher frequency")
        if not 0 <= self.gain <= MOST_GAIN:
            raise GaitRigError(f"a band's gain is {self.gain:g}", f"Give a number from 0 to {MOST_GAIN:g}")


def with_bands(clip: Clip, bands: Sequence[Band]) -> Clip:
    """The feet keep their footprints, and take part in mid-swing."""
    motion, body, step_s = clip.motion, clip.body, clip.motion.frame_time_s
    rotations, above = motion.rotations.copy(), motion.skeleton.lineage(clip.parts.pelvis)
    for joint in range(rotations.shape[1]):
        if joint not in above and np.ptp(rotations[:, joint], axis=0).any():
            rotations[:, joint] = _equalised(rotations[:, joint], bands, step_s)

    place, rotation = pelvis_of(motion, clip.parts)
    course = from_axis_angle(UP, smooth(heading_rad(motion, clip.parts), _ROUTE_S / step_s))
    rotation = multiply(course, _equalised(multiply(inverse(course), rotation), bands, step_s))
    place = place + _added(place - smooth(place, _ROUTE_S / step_s), bands, step_s)
    changed = with_pelvis(replace(motion, rotations=rotations), clip.parts, place, rotation)

    share, spare_m = airborne(clip.touching, step_s, 0.3), clip.floor_m + 0.02 * body.size
    feet = Feet.of(motion, body).towards(Feet.of(changed, body), share, body, spare_m)
    straightest = straightest_rad(flexions_rad(motion, body), 0.5)
    return replace(clip, motion=on_feet(changed, body, feet, clip.touching, straightest))


def _equalised(rotations: Array, bands: Sequence[Band], step_s: float) -> Array:
    """Filters the rotation away from the joint's posture, which has no axes to lock."""
    rotations = continuous(rotations)
    posture = unit(local_mean(rotations, np.ones(len(rotations)), _POSTURE_S / step_s))
    away = to_rotvec(multiply(inverse(posture), rotations))
    # A joint that goes right round, as in a somersault, has no posture, and is left alone meanwhile.
    calm = 1 - smooth(running_max(ease((norm(away) - 2.0) / 0.6), frames_in(0.6, step_s)), 0.15 / step_s)
    return multiply(posture, from_rotvec(away + calm[:, None] * _added(away * calm[:, None], bands, step_s)))


def _added(signal: Array, bands: Sequence[Band], step_s: float) -> Array:
    """What the gains add to (frames, 3). Bands that meet sum to one, and nothing lags."""
    pad = frames_in(_PADDING_S, step_s)
    padded = np.pad(signal, [(pad, pad), (0, 0)], "reflect", reflect_type="odd")
    at = np.arange(len(padded))
    padded *= ease(np.minimum(at, at[::-1]) / (pad / 2))[:, None]
    hertz = np.fft.rfftfreq(len(padded), step_s)

    def below(edge_hz: float) -> Array:
        return 1 / (1 + (hertz / edge_hz) ** _STEEPNESS) if edge_hz > 1e-6 else np.zeros_like(hertz)

    gains = np.sum([(band.gain - 1) * (below(band.high_hz) - below(band.low_hz)) for band in bands], 0)
    gains = np.clip(gains, -1, MOST_GAIN - 1)  # where bands overlap
    return np.fft.irfft(np.fft.rfft(padded, axis=0) * gains[:, None], len(padded), axis=0)[pad:-pad]
