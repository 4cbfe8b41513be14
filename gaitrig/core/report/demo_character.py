"""The mannequin on the demo's skeleton, as one skinned mesh and as a glTF file."""

from __future__ import annotations

import json
import struct
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from ..anim.kinematics import world_positions_m
from ..anim.motion import Motion, Skeleton
from ..figure.mesh.segments import COLOURS, ROUGHNESS
from ..figure.mesh.surface import Surface, joined
from ..formats.take import from_z_up
from ..maths.rotations import UP, Array, continuous, cross, unit
from ..pipeline import analyse
from ..synthetic.demo import clean_walk
from .comparison.bodies import Standing
from .comparison.mannequin import mannequin

_COMPONENTS = {"|u1": 5121, "<u4": 5125, "<f4": 5126}
_TYPES = {1: "SCALAR", 3: "VEC3", 4: "VEC4", 16: "MAT4"}


@dataclass(frozen=True, eq=False)
class DemoCharacter:
    skeleton: Skeleton
    surface: Surface  # each point from its own joint, in the zero pose
    joints: Array  # (points,)
    is_joint: Array  # (faces,): those that are dark


@cache
def demo_character() -> DemoCharacter:
    walk = clean_walk()
    parts = mannequin(Standing.of(walk, analyse(walk).body))
    return DemoCharacter(
        walk.skeleton,
        joined([one.surface for one in parts.values()]),
        np.repeat(list(parts), [len(one.surface.points) for one in parts.values()]),
        np.concatenate([one.is_joint for one in parts.values()]),
    )


def demo_glb(animations: Mapping[str, Motion]) -> list[bytes]:
    """The character, standing on the floor, with motions of its skeleton."""
    own, binary = demo_character(), bytearray()
    tree: dict[str, Any] = {"asset": {"version": "2.0", "generator": "GaitRig"}, "accessors": [], "bufferViews": []}

    def stored(values: Array, kind: str = "<f4") -> int:
        rows = np.ascontiguousarray(values, kind).reshape(len(values), -1)
        tree["bufferViews"].append({"buffer": 0, "byteOffset": len(binary), "byteLength": rows.nbytes})
        binary.extend(rows.tobytes())
        form = {"componentType": _COMPONENTS[rows.dtype.str], "type": _TYPES[rows.shape[1]], "count": len(rows)}
        bounds = {"min": rows.min(0).tolist(), "max": rows.max(0).tolist()}
        tree["accessors"].append({"bufferView": (number := len(tree["accessors"])), **form, **bounds})
        return number

    skeleton, count = own.skeleton, len(own.skeleton.names)
    heads_m = world_positions_m(Motion.at_rest(skeleton, 1.0))[0]
    points_m = own.surface.points + heads_m[own.joints]
    heads_m, points_m = (from_z_up(one - points_m[:, 2].min() * UP, "Y") for one in (heads_m, points_m))
    nodes: list[dict[str, Any]] = [
        {"name": name, "translation": (heads_m[joint] - heads_m[parent] * (parent >= 0)).tolist()}
        | ({"children": children} if children else {})
        for joint, (name, parent, children) in enumerate(zip(skeleton.names, skeleton.parents, skeleton.children))
    ]
    tree["nodes"] = [*nodes, {"name": "Demo Walk", "children": [0]}, {"name": "Mannequin", "mesh": 0, "skin": 0}]
    tree["scene"], tree["scenes"] = 0, [{"nodes": [count, count + 1]}]
    unbinding = np.tile(np.eye(4), (count, 1, 1))
    unbinding[:, 3, :3] = -heads_m  # glTF lists a matrix by columns
    tree["skins"] = [{"joints": list(range(count)), "inverseBindMatrices": stored(unbinding)}]

    first = np.tile(np.eye(4)[0], (len(points_m), 1))
    attributes = {"POSITION": stored(points_m), "NORMAL": stored(_normals(points_m, own.surface.faces))}
    attributes |= {"JOINTS_0": stored(first * own.joints[:, None], "u1"), "WEIGHTS_0": stored(first)}
    shades = [stored(_triangles(own.surface.faces[own.is_joint == dark]).ravel(), "<u4") for dark in (False, True)]
    pieces = [{"attributes": attributes, "indices": one, "material": shade} for shade, one in enumerate(shades)]
    tree["meshes"], matt = [{"primitives": pieces}], {"metallicFactor": 0, "roughnessFactor": ROUGHNESS}
    tree["materials"] = [
        {"name": name, "pbrMetallicRoughness": {"baseColorFactor": colour, **matt}} for name, colour in COLOURS.items()
    ]

    tree["animations"] = []
    for name, motion in animations.items():
        times = stored(np.arange(motion.frames) * motion.frame_time_s)
        paths = {(joint, "translation"): from_z_up(path_m, "Y") for joint, path_m in motion.translations_m.items()}
        for joint in (joint for joint in range(count) if not skeleton.is_end[joint]):
            paths[joint, "rotation"] = np.roll(from_z_up(continuous(motion.rotations[:, joint]), "Y"), -1, 1)
        samplers = [{"input": times, "output": stored(values)} for values in paths.values()]
        channels = [{"sampler": at, "target": {"node": node, "path": path}} for at, (node, path) in enumerate(paths)]
        tree["animations"].append({"name": name, "samplers": samplers, "channels": channels})

    text = json.dumps(tree | {"buffers": [{"byteLength": len(binary)}]}, separators=(",", ":")).encode()
    text += b" " * (-len(text) % 4)
    head = struct.pack("<4sIII4s", b"glTF", 2, 28 + len(text) + len(binary), len(text), b"JSON")
    return [head, text, struct.pack("<I4s", len(binary), b"BIN"), bytes(binary)]


def _triangles(faces: Array) -> Array:
    both = np.concatenate([faces[:, :3], faces[:, [0, 2, 3]]])
    return both[(both != np.roll(both, 1, 1)).all(1)]


def _normals(points_m: Array, faces: Array) -> Array:
    corners, sums = points_m[faces], np.zeros_like(points_m)
    np.add.at(sums, faces, cross(corners[:, 2] - corners[:, 0], corners[:, 3] - corners[:, 1])[:, None])
    return unit(1e6 * sums)
