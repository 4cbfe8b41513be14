"""Skinned animals in Blender, and what their evaluated skin does on the ground. Lengths are for a leg of 0.85 m."""

import csv
from dataclasses import dataclass

import numpy as np
from corpus import SHARED
from stage import bpy

ANIMALS = SHARED / "animals"
LEG_M = 0.85
_TOUCHING_M = 0.012


def load(name):
    """One of the glTF characters, with its NLA tracks muted as the importer leaves them."""
    old = set(bpy.data.objects)
    bpy.ops.import_scene.gltf(filepath=str(ANIMALS / "quaternius" / f"{name}.glb"))
    return next(one for one in bpy.data.objects if one not in old and one.type == "ARMATURE")


def chains(name):
    """The bones of each leg, from the index and not from the product."""
    rows = (ANIMALS / "index.csv").read_text(encoding="utf-8").splitlines()
    row = next(one for one in csv.DictReader(rows) if one["file"] == f"quaternius/{name}.glb")
    return [leg.split(">") for leg in row["legs"].split("|")]


@dataclass
class Pelt:
    points_m: np.ndarray  # (frames, vertices, 3)
    paws: list  # the vertices of each: those near the leg's tip at rest
    scale: float  # to a leg of 0.85 m
    first: int

    @classmethod
    def of(cls, owner, legs):
        scene, meshes = bpy.context.scene, [one for one in bpy.data.objects if one.find_armature() == owner]

        def points():
            found, graph = [], bpy.context.evaluated_depsgraph_get()
            for mesh in (one.evaluated_get(graph) for one in meshes):
                own, matrix = np.empty((len(mesh.data.vertices), 3), np.float32), np.array(mesh.matrix_world)
                mesh.data.vertices.foreach_get("co", own.ravel())
                found.append(own @ matrix[:3, :3].T + matrix[:3, 3])
            return np.concatenate(found)

        owner.data.pose_position = "REST"
        rest_m = points()
        owner.data.pose_position = "POSE"
        heads = [np.array([owner.matrix_world @ owner.data.bones[name].head_local for name in leg]) for leg in legs]
        scale = LEG_M / np.mean([np.linalg.norm(np.diff(one, axis=0), axis=1).sum() for one in heads])
        away = np.array([np.linalg.norm(rest_m - one[-1], axis=1) for one in heads]) * scale
        paws = [np.flatnonzero((own < 0.15) & (own == away.min(0))) for own in away]
        first, last = map(round, owner.animation_data.action.frame_range)
        frames = []
        for frame in range(first, last + 1):
            scene.frame_set(frame)
            frames.append(points())
        return cls(np.array(frames), paws, scale, first)

    def heights_mm(self, ground=None):
        """(frames, paws): of the lowest point."""
        x, y, z = np.moveaxis(self.points_m, -1, 0)
        above = z - (ground(x, y) if ground else 0)
        return 1000 * self.scale * np.stack([above[:, paw].min(1) for paw in self.paws], 1)

    def slides_mm(self, stances, belt_m=0.0):
        """For each (paw, first frame, last frame), the level path of the stillest point that touches.

        `belt_m` is how far the floor goes in a frame, under a clip in place.
        """
        found = []
        for paw, first, last in stances:
            own = self.points_m[first - self.first : last - self.first + 1, self.paws[paw]] * self.scale
            heights = own[1:, :, 2] + own[:-1, :, 2]
            touches = heights <= heights.min(1, keepdims=True) + 2 * _TOUCHING_M
            steps = np.linalg.norm(np.diff(own[..., :2], axis=0) - np.multiply(belt_m, self.scale), axis=2)
            found.append(1000 * np.where(touches, steps, np.inf).min(1).sum())
        return np.array(found)
