"""A figure's keys as angles, and back. The angles are in the figure's own space, wherever its object stands."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from bpy.types import Scene

from ...core.anim.motion import Motion
from ...core.checks.report import Report
from ...core.errors import GaitRigError
from ...core.figure.figure import Angles, Figure
from ...core.maths.rotations import UP, Array, from_axis_angle, from_matrix, multiply, norm, rotate
from ..animation.baking import Change, Track
from ..animation.channels import Channels, check_numbers
from ..animation.timing import Span, unit_m
from ..armature import placement
from .bones import TRAVELLING
from .sliders import path

_HEADING = "root_heading"
_UNSEEN = 1e-6
_MOST_TILT = 1e-3


@dataclass(frozen=True, eq=False)
class Keyed:
    """What some channels play on a figure. Holds Blender's data, so it must not outlive an undo."""

    owner: Any
    figure: Figure
    channels: Channels
    own: Angles  # as keyed
    stand: Array  # (4, 4), from the figure's space on the first frame to the world, both in metres
    travel: tuple[Array, Array] | None  # how far the object itself has turned and moved since, in that space

    @classmethod
    def of(cls, owner: Any, figure: Figure, channels: Channels, scene: Scene) -> Keyed:
        own = angles_of(owner, figure, channels, figure.angles)
        stands = in_metres(owner, figure, placement.matrices(owner, channels, scene)[0], scene)
        moves = np.linalg.inv(stands[0]) @ stands
        if np.abs(moves - np.eye(4)).max() < _UNSEEN:
            return cls(owner, figure, channels, own, stands[0], None)
        headings_rad = np.unwrap(np.arctan2(moves[:, 1, 0], moves[:, 0, 0]))
        level = rotate(from_axis_angle(UP, headings_rad)[:, None], np.eye(3)).swapaxes(1, 2)
        if np.abs(moves[:, :3, :3] - level).max() > _MOST_TILT:
            remedy = "Key the pelvis's angles instead, and keep the object's tilt and scale steady"
            raise GaitRigError("the object tilts or changes its scale during the action", remedy, source=owner.name)
        return cls(owner, figure, channels, own, stands[0], (headings_rad, moves[:, :3, 3]))

    @property
    def span(self) -> Span:
        return self.channels.span

    @property
    def angles(self) -> Angles:
        """With the object's own travel on the root."""
        if not self.travel:
            return self.own
        headings_rad, shifts_m = self.travel
        head_m = self.figure.links[0].head_m
        root_m: Array = rotate(from_axis_angle(UP, headings_rad), self.own.root_m + head_m) + shifts_m - head_m
        return _with_root(self.own, root_m, headings_rad)

    def in_world(self) -> Motion:
        if np.linalg.det(self.stand) < 0 or np.ptp(scales := norm(self.stand[:3, :3].T)) > 0.005 * scales.max():
            remedy = "Give it one scale above zero for all axes"
            raise GaitRigError("the object's scale is uneven or mirrored", remedy, source=self.owner.name)
        return placed(self.figure.motion(self.angles), self.stand)

    def changes(self, angles: Angles) -> list[Change]:
        """Of the channels that must differ for `angles` to play."""
        if self.travel:
            headings_rad, shifts_m = self.travel
            head_m = self.figure.links[0].head_m
            root_m = rotate(from_axis_angle(UP, -headings_rad), angles.root_m + head_m - shifts_m) - head_m
            angles = _with_root(angles, root_m, -headings_rad)
        found = []
        for (part, name, group, before), (*_, after) in zip(
            _channels(self.owner, self.figure, self.own), _channels(self.owner, self.figure, angles)
        ):
            if (differs := np.abs(after - before) > _UNSEEN).any():
                old = np.broadcast_to(self.channels.values(part, name), before.shape)
                found.append(Change(part, name, old, np.where(differs, after, old), group))
        return found


def angles_of(owner: Any, figure: Figure, channels: Channels, names: tuple[str, ...]) -> Angles:
    """These angles and the travel, on each frame of the channels' span."""
    count, size_m = channels.span.count, _unit_m(owner, figure)

    def values(part: Any, name: str) -> Array:
        own = channels.values(part, name)
        check_numbers(owner, own)
        return np.array(np.broadcast_to(own, (count, own.shape[1])))

    root_m, pelvis_m = (values(owner.pose.bones[name], "location") * size_m for name in TRAVELLING)
    angles = {name: values(owner, path(name))[:, 0] for name in names if name in owner}
    return Angles(angles, root_m, pelvis_m, channels.span.frame_time_s)


def tracks(owner: Any, figure: Figure, angles: Angles) -> list[Track]:
    """Of every angle and the travel, so that an action of them leaves nothing to the one before."""
    channels = _channels(owner, figure, angles)
    return [Track(part.path_from_id(name), group, values) for part, name, group, values in channels]


def in_metres(owner: Any, figure: Figure, matrices: Array, scene: Scene) -> Array:
    """The object's world matrices, as taking metres of the figure to metres of the world."""
    if not np.isfinite(matrices).all() or np.abs(np.linalg.det(matrices)).min() < 1e-12:
        raise GaitRigError("the object is flattened by its scale", "Give it a scale above zero", source=owner.name)
    inner = np.diag([*[1 / _unit_m(owner, figure)] * 3, 1])
    inner[:3, 3] = -figure.links[0].head_m * inner[0, 0]
    root = np.array(owner.data.bones["root"].matrix_local, float)  # it holds a transform that has been applied
    return np.asarray(np.diag([*[unit_m(scene)] * 3, 1]) @ matrices @ root @ inner)


def scale_of(stand: Array) -> float:
    return float(np.cbrt(abs(np.linalg.det(stand))))


def placed(motion: Motion, matrix: Array) -> Motion:
    """The motion as a (4, 4) matrix of even scale rotates, scales and moves it."""
    scale, skeleton, rotations = scale_of(matrix), motion.skeleton, motion.rotations.copy()
    paths_m = {joint: path_m * scale for joint, path_m in motion.translations_m.items()}
    for root in np.flatnonzero(np.less(skeleton.parents, 0)).tolist():
        rotations[:, root] = multiply(from_matrix(matrix[:3, :3] / scale), rotations[:, root])
        paths_m[root] = motion.translation_m(root) @ matrix[:3, :3].T + matrix[:3, 3]
    return Motion(replace(skeleton, offsets_m=skeleton.offsets_m * scale), rotations, paths_m, motion.frame_time_s)


def _channels(owner: Any, figure: Figure, angles: Angles) -> Iterator[tuple[Any, str, str, Array]]:
    """Each property's owner, name, group and values."""
    for name, path_m in zip(TRAVELLING, (angles.root_m, angles.pelvis_m)):
        yield owner.pose.bones[name], "location", name, path_m / _unit_m(owner, figure)
    for joint in figure.joints.values():
        for name in joint.angles:
            if name in owner:
                yield owner, path(name), joint.name, angles.of((name,))


def _with_root(angles: Angles, root_m: Array, headings_rad: Array) -> Angles:
    heading = angles.of((_HEADING,))[:, 0] + headings_rad
    return replace(angles, root_m=root_m, values_rad={**angles.values_rad, _HEADING: heading})


def _unit_m(owner: Any, figure: Figure) -> float:
    """The length of the armature's unit in the figure, which holds even after its scale is applied."""
    names = (*TRAVELLING, "tibia.L", "foot.L")
    if missing := [name for name in names if name not in owner.pose.bones]:
        raise GaitRigError(f'the figure has lost its bone "{missing[0]}"', "Give it that name back", source=owner.name)
    knee, ankle = (owner.data.bones[name].head_local for name in names[2:])
    return float(norm(figure.skeleton.offsets_m[figure.index["foot.L"]]) / (knee - ankle).length)


def report_in_world(report: Report, stand: Array, span: Span) -> dict[str, Any]:
    """In the world's millimetres and the action's frames."""
    metrics, scale = report.shifted(span.first).as_dict(), scale_of(stand)
    for key in ("joint_mm", "path_mm", "height_mm", "added_acceleration_m_s2", "travel_mm", "lowest_mm"):
        metrics["changes"][key] = np.multiply(metrics["changes"][key], scale).tolist()
    for own in (metrics.get("body") or {}).values():
        own |= {key: own[key] and own[key] * scale for key in ("floor_mm", "overlap_mm")}
    return metrics | {when: {key: one * scale for key, one in metrics[when].items()} for when in ("before", "after")}
