"""A take's loads as figures: of the whole, and of each stride. What is unknown is None."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from ..body.parts import SIDES
from ..gait.strides import Stride
from ..maths.rotations import norm
from ..maths.signals import rms, runs
from .loads import Loads
from .masses import Physique

# Each key's joint and the sign of its moment.
_PEAKS = {
    "peak_hip_extension_n_m_kg": ("hip", 1),
    "peak_hip_flexion_n_m_kg": ("hip", -1),
    "peak_knee_extension_n_m_kg": ("knee", 1),
    "peak_knee_flexion_n_m_kg": ("knee", -1),
    "peak_ankle_plantarflexion_n_m_kg": ("ankle", 1),
    "peak_ankle_dorsiflexion_n_m_kg": ("ankle", -1),
}
STRIDE_KEYS = ("peak_vertical_n", "peak_vertical_bw", *_PEAKS, "off_balance_share")


def of_stride(
    loads: Loads | None, stride: Stride, frame_time_s: float, loop_s: tuple[float, float] | None
) -> dict[str, float | None]:
    """Of the stride's own leg. A stride that is not known throughout has no figures."""
    frames = np.arange(round(stride.start_s / frame_time_s), round(stride.end_s / frame_time_s) + 1)
    if loop_s:
        first, period = (round(one_s / frame_time_s) for one_s in loop_s)
        frames = first + (frames - first) % period
    if loads is None or np.isnan(loads.centre_m[frames := frames.clip(0, len(loads.centre_m) - 1)]).any():
        return dict.fromkeys(STRIDE_KEYS)
    peak_n, side = loads.reactions_n[frames, stride.side, 2].max(), SIDES[stride.side]
    moments = ((sign * loads.moments_n_m_kg[f"{side}_{joint}"][frames]).max() for joint, sign in _PEAKS.values())
    values = (peak_n, peak_n / loads.weight_n, *(max(0.0, one) for one in moments), loads.off_balance[frames].mean())
    return dict(zip(STRIDE_KEYS, map(float, values)))


def of_take(loads: Loads, physique: Physique, frame_time_s: float) -> dict[str, Any] | None:
    known = np.isfinite(loads.centre_m[:, 0])
    if not known.any():
        return None
    spans = runs(loads.off_balance)
    return {
        "mass_kg": loads.mass_kg,
        "mass_given": physique.mass_kg is not None,
        "sex": physique.sex,
        "known_share": float(known.mean()),
        "unsupported_share": float(np.isnan(loads.margin_m[known]).mean()),
        "off_balance_share": float(loads.off_balance[known].mean()),
        "off_balance": [{"start_s": start * frame_time_s, "end_s": (stop - 1) * frame_time_s} for start, stop in spans],
        "peak_vertical_bw": dict(zip(SIDES, (loads.reactions_n[known, :, 2].max(0) / loads.weight_n).tolist())),
        "peak_torques_n_m": {name: float(norm(torque[known]).max()) for name, torque in loads.torques_n_m.items()},
        "residual_force_bw": rms(loads.residual_n[known]) / loads.weight_n,
        "residual_moment_n_m_kg": rms(loads.residual_n_m[known]) / loads.mass_kg,
    }


def sentences(figures: Mapping[str, Any]) -> list[str]:
    """From `of_take`."""
    left, right = figures["peak_vertical_bw"].values()
    guess = "" if figures["mass_given"] else ", a guess from its size"
    where = "".join(f", first at {span['start_s']:.2f} s" for span in figures["off_balance"][:1])
    said = [
        f"Body mass: {figures['mass_kg']:.1f} kg{guess}.",
        f"Peak vertical reaction: {left:.2f} body weights on the left foot, {right:.2f} on the right.",
        f"Off balance in {math.ceil(100 * figures['off_balance_share'])}% of the frames{where}."
        if where
        else "No frame is off balance."
        if figures["unsupported_share"] < 1
        else "Nothing supports the body, so its balance is unknown.",
        f"Not explained by the feet and hands (RMS): {figures['residual_force_bw']:.2f} body weights"
        f" and {figures['residual_moment_n_m_kg']:.2f} N m/kg.",
    ]
    if figures["known_share"] < 1:
        said.append(f"Forces are known in {math.floor(100 * figures['known_share'])}% of the frames.")
    return said
