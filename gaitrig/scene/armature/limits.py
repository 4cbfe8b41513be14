"""A rig's rotation limits as the core's, and whether a limit is idle while an action plays."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from ...core.checks.quality import assess
from ...core.correct.joint_limits import Limit, Limits, within_limits
from ...core.maths.rotations import IDENTITY, Array
from ...core.pipeline import Result
from ..animation.channels import Channels

LIMITS = ("LIMIT_ROTATION", "LIMIT_LOCATION", "LIMIT_SCALE", "LIMIT_DISTANCE", "FLOOR", "MAINTAIN_VOLUME")
_UNSEEN = 1e-5


def limit_of(posed: Any, axes: Array, *, in_ik_chain: bool = False) -> Limit | None:
    """Of a bone with these `axes`. An IK solver heeds the bone's locks and IK limits, and not its constraints."""
    if in_ik_chain:
        return _limit(axes, "YXZ", [_ik_range(posed, x) for x in "xyz"])  # the twist comes first
    own = [one for one in posed.constraints if one.type == "LIMIT_ROTATION" and one.owner_space == "LOCAL"]
    if not (own := [one for one in own if not one.mute and one.influence > 0]):
        return None
    ranges = np.array([_ranges(one) for one in own])
    low = ranges[..., 0].max(0)
    return _limit(axes, _order(posed, own[0]), np.stack([low, np.maximum(low, ranges[..., 1].min(0))], 1))


def limited(result: Result, limits: Limits) -> Result:
    """Within the limits, and measured again if they act."""
    found, step_s = result.analysis, result.motion.frame_time_s
    motion = within_limits(result.motion, found.body.parts, limits)
    if motion is result.motion:
        return result
    live, own = slice(found.skip_frames, None), found.from_frame(found.skip_frames, step_s)
    seen = assess(result.motion.take(live), motion.take(live), own.body, own.ground, own.contacts).shifted(live.start)
    problems = tuple(dict.fromkeys((*result.report.problems, *seen.problems)))
    return replace(result, motion=motion, report=replace(result.report, after=seen.after, problems=problems))


def is_idle(posed: Any, constraint: Any, channels: Channels, rotations: Array | None = None) -> bool:
    """Whether the curves alone show that this is a limit, and that the bone never passes it.

    `rotations` are the bone's own, where drivers give them.
    """
    if constraint.type == "LIMIT_ROTATION":
        limit = _limit(IDENTITY, _order(posed, constraint), _ranges(constraint))
        if not limit or constraint.owner_space != "LOCAL":
            return not limit
        return not limit.acts(channels.rotations(posed) if rotations is None else rotations).any()
    if constraint.type not in ("LIMIT_LOCATION", "LIMIT_SCALE"):
        return False
    low, high = (
        np.array([getattr(constraint, f"{end}_{x}") if getattr(constraint, f"use_{end}_{x}") else far for x in "xyz"])
        for end, far in (("min", -np.inf), ("max", np.inf))
    )
    if np.isinf([low, high]).all():
        return True
    values = channels.values(posed, constraint.type.removeprefix("LIMIT_").lower())
    return constraint.owner_space == "LOCAL" and bool(((low - _UNSEEN <= values) & (values <= high + _UNSEEN)).all())


def _ranges(constraint: Any) -> list[tuple[float, float]]:
    return [
        (getattr(constraint, f"min_{x}"), max(getattr(constraint, f"{end}_{x}") for end in ("min", "max")))
        if getattr(constraint, f"use_limit_{x}")
        else (-np.inf, np.inf)
        for x in "xyz"
    ]


def _ik_range(posed: Any, x: str) -> tuple[float, float]:
    if getattr(posed, f"lock_ik_{x}"):
        return 0.0, 0.0
    if getattr(posed, f"use_ik_limit_{x}"):
        return getattr(posed, f"ik_min_{x}"), getattr(posed, f"ik_max_{x}")
    return -np.inf, np.inf


def _order(posed: Any, constraint: Any) -> str:
    order = posed.rotation_mode if constraint.euler_order == "AUTO" else constraint.euler_order
    return "XYZ" if order in ("QUATERNION", "AXIS_ANGLE") else str(order)


def _limit(axes: Array, mode: str, ranges_rad: Any) -> Limit | None:
    order = tuple("XYZ".index(x) for x in reversed(mode))
    low, high = np.array(ranges_rad, float)[list(order)].T
    return Limit(axes, order, low, high) if np.isfinite(low).any() else None
