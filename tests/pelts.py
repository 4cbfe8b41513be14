"""Skinned animals in Blender, and what their evaluated skin does on the ground. Lengths are for a leg of 0.85 m."""

import csv
from dataclasses import dataclass
from itertools import pairwise, product

import numpy as np
from characters import mesh_object
from corpus import SHARED
from stage import bpy
from takes.animals import animal

from gaitrig.core.body.rehanging import rest_positions_m

ANIMALS = SHARED / "animals"
LEG_M = 0.85
_TOUCHING_M = 0.012


def build(kind="horse", paws="plain", name="Beast", size=1.0):
    """A generated animal with a box on each bone, and the bones of its legs.

    Its `paws` are "plain", "loose" as a game's IK bones are, or moved by "ik" controls.
    """
    made = animal(kind, "stand", seconds=0.1, size=size)
    skeleton, at_m = made.motion.skeleton, rest_positions_m(made.motion.skeleton)
    at_m = at_m - (0, 0, at_m[made.legs[-1][-1], 2])
    owner = bpy.data.objects.new(name, bpy.data.armatures.new(name))
    bpy.context.scene.collection.objects.link(owner)
    bpy.context.view_layer.objects.active = owner
    bpy.ops.object.mode_set(mode="EDIT")
    bones, ankles = owner.data.edit_bones, [leg[-2] for leg in made.legs]
    joints = [joint for joint, is_end in enumerate(skeleton.is_end) if not is_end]
    points, faces, rings = [], [], {}
    for joint in joints:
        bone, parent = bones.new(f"b{joint}"), skeleton.parents[joint]
        bone.head, bone.tail = at_m[joint], at_m[skeleton.children[joint][0]]
        bone.parent = None if parent < 0 or (paws == "loose" and joint in ankles) else bones[f"b{parent}"]
        is_leg = any(joint in leg for leg in made.legs)
        corners = np.array([*product((-1, 1), repeat=3)]) * size * (0.025 if is_leg else 0.07)
        own = np.vstack([np.add(bone.head.lerp(bone.tail, share), corners) for share in (0.2, 0.8)])
        if joint in ankles:
            own[::2, 2] = 0  # its sole
        rings[joint], first = range(len(points), len(points) + 16), len(points)
        points += own.tolist()
        faces += [(first + a, first + b, first + 8 + b, first + 8 + a) for a, b in pairwise((0, 1, 3, 7, 6, 4, 0))]
        if parent >= 0:
            faces += [(first + a, first + b, rings[parent][8 + b], rings[parent][8 + a]) for a, b in ((0, 1), (6, 7))]
    for joint in ankles if paws == "ik" else ():
        control = bones.new(f"control{joint}")
        control.head, control.tail, control.use_deform = bones[f"b{joint}"].head, bones[f"b{joint}"].tail, False
    bpy.ops.object.mode_set(mode="OBJECT")
    for leg in made.legs if paws == "ik" else ():
        solver = owner.pose.bones[f"b{leg[-3]}"].constraints.new("IK")
        solver.chain_count = len(leg) - 2
        for one in (solver, owner.pose.bones[f"b{leg[-2]}"].constraints.new("COPY_ROTATION")):
            one.target, one.subtarget = owner, f"control{leg[-2]}"
    skin = mesh_object(f"{name} skin", points, faces)
    for joint, ring in rings.items():
        skin.vertex_groups.new(name=f"b{joint}").add(list(ring), 1.0, "REPLACE")
    skin.parent, skin.modifiers.new("Armature", "ARMATURE").object = owner, owner
    return owner, [[f"b{joint}" for joint in leg[:-1]] for leg in made.legs]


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

    def slides_mm(self, stances, treadmill_m=0.0):
        """For each (paw, first frame, last frame), the level path of the stillest point that touches.

        `treadmill_m` is how far the floor goes in a frame, under a clip in place.
        """
        found = []
        for paw, first, last in stances:
            own = self.points_m[first - self.first : last - self.first + 1, self.paws[paw]] * self.scale
            heights = own[1:, :, 2] + own[:-1, :, 2]
            touches = heights <= heights.min(1, keepdims=True) + 2 * _TOUCHING_M
            steps = np.linalg.norm(np.diff(own[..., :2], axis=0) - np.multiply(treadmill_m, self.scale), axis=2)
            found.append(1000 * np.where(touches, steps, np.inf).min(1).sum())
        return np.array(found)
