"""Rigify's IK shortens a limb by up to 4% as it bends it. Scaling the chain's first control makes up for that."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...core.maths.rotations import Array, angle_between, norm, unit
from ..armature.stand_in import stand_in
from .rest import Rest
from .rigify_bones import Limb, is_control

_REACHES = (1.02, 1.01, 1.0, 0.99, 0.97, 0.94, 0.9, 0.85, 0.78, 0.65, 0.3)  # as shares of the limb's length


@dataclass(frozen=True, eq=False)
class Squash:
    bends_rad: Array  # rising
    scales: Array

    def scale(self, joints_m: Sequence[Array]) -> Array:
        """(frames, 3), that keeps the limb's length when its three joints are here."""
        return np.tile(np.interp(_bend_rad(*joints_m), self.bends_rad, self.scales)[:, None], 3)


def measure(rest: Rest, limbs: Sequence[Limb]) -> list[Squash]:
    """The solver has no formula, but what it does depends on the bend alone, so a few poses tell it all."""
    heads_m = np.array([[rest.head_m(name) for name in limb.bones] for limb in limbs])
    spans_m, lengths_m = heads_m[:, 2] - heads_m[:, 0], norm(np.diff(heads_m, axis=1)).sum(1)
    found = []
    with stand_in(rest.owner) as (double, stage):
        _put_at_rest(double, limbs)
        layer = stage.view_layers[0]
        for reach in _REACHES:
            for limb, span_m, length_m in zip(limbs, spans_m, lengths_m):
                double.pose.bones[limb.end].location = rest.locations(
                    limb.end, unit(span_m) * length_m * reach - span_m
                )
            layer.update()
            bones = double.evaluated_get(layer.depsgraph).pose.bones
            chains = ([bones[name] for name in limb.solved] for limb in limbs)
            found.append([[upper.head[:], lower.head[:], lower.tail[:]] for upper, lower in chains])
    joints_m = rest.place_m(found).transpose(1, 2, 0, 3)  # (limbs, 3, reaches, 3)
    return [
        Squash(np.maximum.accumulate(_bend_rad(*own)), length_m / norm(np.diff(own, axis=0)).sum(0))
        for own, length_m in zip(joints_m, lengths_m)
    ]


def _bend_rad(root_m: Array, middle_m: Array, end_m: Array) -> Array:
    return angle_between(middle_m - root_m, end_m - middle_m)


def _put_at_rest(double: Any, limbs: Sequence[Limb]) -> None:
    double.animation_data.action = None
    for posed in double.pose.bones:
        if is_control(posed.name):
            posed.matrix_basis.identity()
    for limb in limbs:
        double.pose.bones[limb.switches]["IK_Stretch"] = 1.0
