"""The meshes that follow an armature, as the core's skin."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from ...body.skin import Skin
from ...maths.rotations import Array
from ..take import to_z_up
from .armature import FARTHEST_M, UP, Armature
from .document import CompressedError, Document, damaged

_MOST_INFLUENCES = 4
_TRIANGLES, _STRIP, _FAN = 4, 5, 6


def skin_of(document: Document, armature: Armature) -> Skin | None:
    """In the zero pose, from the armature's origin. Raises CompressedError."""
    pieces = list(_pieces(document, armature))
    if not (counts := [len(piece[0]) for piece in pieces]) or not sum(counts):
        return None
    points, triangles, influences, weights, nodes = zip(*pieces)
    points_m = to_z_up(np.concatenate(points), UP) - armature.origin_m
    if not (np.abs(points_m) < FARTHEST_M).all():
        raise damaged("a vertex is too far away")
    return Skin(
        points_m,
        np.concatenate([own + first for own, first in zip(triangles, np.cumsum([0, *counts]))]),
        np.repeat(np.unique(nodes, return_inverse=True)[1], counts),
        tuple(armature.skeleton.names[joint] for joint in armature.joints.values()),
        to_z_up(np.array([armature.worlds[node][:3, 3] for node in armature.joints]), UP) - armature.origin_m,
        np.concatenate(influences),
        np.concatenate(weights),
    )


def _pieces(document: Document, armature: Armature) -> Iterator[tuple[Array, Array, Array, Array, int]]:
    """For each primitive: points, triangles, influences, weights and its node."""
    nodes, numbers = armature.nodes, {node: number for number, node in enumerate(armature.joints)}
    is_shown = not nodes.shown.isdisjoint(numbers)
    entries = document.all("nodes")
    # In the order in which Blender makes them, since the core thins the skin out as it comes.
    for node in sorted(nodes.parents, key=lambda one: "skin" in entries[one] and nodes.parents[one] != armature.top):
        entry = entries[node]
        if "mesh" not in entry or (is_shown and node not in nodes.shown):
            continue
        bind = armature.binds.get(document.number("skins", entry["skin"])) if "skin" in entry else None
        carrier = next((numbers[one] for one in nodes.lineage(node) if one in numbers), None)
        if bind is None and (carrier is None or "skin" in entry):
            continue
        mesh = document.one("meshes", entry["mesh"])
        if bind:
            document.spend(16 * len(bind[0]))
            matrices = np.array([armature.worlds[one] for one in bind[0]]) @ bind[1]
            bones = np.array([numbers[one] for one in bind[0]])
        for primitive in mesh["primitives"]:
            document.spend(1000)  # however small it is
            if "POSITION" not in (attributes := primitive["attributes"]):
                continue
            if "KHR_draco_mesh_compression" in primitive.get("extensions", ()) and not _is_stored(document, attributes):
                raise CompressedError("Draco")
            points = _points(document, primitive, entry.get("weights", mesh.get("weights", ())))
            used, triangles = _triangles(document, primitive, len(points))
            if bind and "JOINTS_0" in attributes:
                influences, weights = _weights(document, attributes, len(points), used, len(bones))
                placed = np.zeros((len(used), 3))
                for joints, shares in zip(influences.T, weights.T):
                    placed += shares[:, None] * _moved(matrices[joints], points[used])
                influences, weights = bones[influences[:, :_MOST_INFLUENCES]], weights[:, :_MOST_INFLUENCES]
                yield placed, triangles, influences * (weights > 0), weights / weights.sum(1, keepdims=True), node
            elif carrier is not None:
                weights = np.tile(np.eye(_MOST_INFLUENCES)[0], (len(used), 1))
                yield (
                    _moved(armature.worlds[node], points[used]),
                    triangles,
                    np.full(weights.shape, carrier),
                    weights,
                    node,
                )


def _is_stored(document: Document, attributes: dict[str, Any]) -> bool:
    return "bufferView" in document.one("accessors", attributes["POSITION"])


def _moved(matrices: Array, points: Array) -> Array:
    return np.einsum("...ij,...j->...i", matrices[..., :3, :3], points) + matrices[..., :3, 3]


def _points(document: Document, primitive: dict[str, Any], shares: list[float]) -> Array:
    """With its shape keys as they are set."""
    points = document.array(primitive["attributes"]["POSITION"], "VEC3")
    document.spend(points.size)
    for target, share in zip(primitive.get("targets", ()), shares):
        if share and "POSITION" in target:
            document.spend(points.size)
            points = points + float(share) * document.array(target["POSITION"], "VEC3")
    return points


def _triangles(document: Document, primitive: dict[str, Any], count: int) -> tuple[Array, Array]:
    """The vertices that it uses, since primitives may share an accessor, and its triangles among those."""
    corners = document.array(primitive["indices"], "SCALAR")[:, 0] if "indices" in primitive else np.arange(count)
    document.spend(corners.size)
    if corners.dtype.kind != "i" or corners.min(initial=0) < 0 or corners.max(initial=-1) >= count:
        raise damaged("a triangle has a vertex that its mesh lacks")
    is_used = np.bincount(corners, minlength=count) > 0
    used, corners = np.flatnonzero(is_used), (np.cumsum(is_used) - 1)[corners]
    if (mode := primitive.get("mode", _TRIANGLES)) == _TRIANGLES:
        return used, corners[: len(corners) // 3 * 3].reshape(-1, 3)
    at = np.arange(len(corners) - 2 if mode in (_STRIP, _FAN) else 0)
    rows = (at, at + 1 + at % 2, at + 2 - at % 2) if mode == _STRIP else (at + 1, at + 2, 0 * at)
    return used, corners[np.column_stack(rows)]


def _weights(
    document: Document, attributes: dict[str, Any], count: int, used: Array, bones: int
) -> tuple[Array, Array]:
    """The strongest first. A vertex with no weight follows its first joint."""
    sets = [at for at in range(8) if f"JOINTS_{at}" in attributes]
    stored = [[document.array(attributes[f"{kind}_{at}"], "VEC4") for at in sets] for kind in ("JOINTS", "WEIGHTS")]
    if any(len(one) != count for own in stored for one in own):
        raise damaged("a mesh has not as many weights as vertices")
    document.spend(8 * len(sets) * len(used))
    joints, weights = (np.hstack([one[used] for one in own]) for own in stored)
    weights = np.maximum(weights, 0.0)
    weights[~weights.any(1), 0] = 1
    joints = np.where(weights > 0, joints, 0).astype(int)
    if joints.min(initial=0) < 0 or joints.max(initial=0) >= bones:
        raise damaged("a vertex follows a joint that its skin lacks")
    order = np.argsort(-weights, 1, kind="stable")
    return np.take_along_axis(joints, order, 1), np.take_along_axis(weights, order, 1) / weights.sum(1, keepdims=True)
