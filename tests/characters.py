"""Skinned characters and ground meshes in Blender, and measures of them as Blender evaluates them."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import rigs
from stage import bpy

from gaitrig.core.maths.rotations import angle_between, cross, norm, unit

# Length behind the ankle, beyond the toes, half width, thickness of the sole, and the lift of the heel; in metres.
SHOES = {
    "flat": (0.06, 0.01, 0.045, 0.0, 0.0),
    "big": (0.11, 0.12, 0.07, 0.04, 0.0),
    "heels": (0.04, 0.01, 0.035, 0.01, 0.08),
}
_ROUND = np.linspace(0, 2 * np.pi, 10, endpoint=False)


@dataclass(frozen=True, eq=False)
class Figure:
    owner: object
    skin: object
    rig: rigs.Rig
    soles: tuple  # the left and the right one's vertices

    def bone(self, joint):
        return self.rig.skeleton.names[joint]

    @property
    def arms(self):
        return [[self.bone(joint) for joint in (arm.shoulder, arm.elbow, arm.wrist)] for arm in self.rig.body.arms]

    @property
    def hips(self):
        return self.bone(self.rig.body.pelvis)


class Skin:
    def __init__(self):
        self.points, self.faces, self.weights = [], [], []

    def tube(self, rings, weights):
        """Join rings of points, each with its weights by bone. Returns the vertices, by ring."""
        at = len(self.points) + np.arange(len(rings) * len(rings[0])).reshape(len(rings), -1)
        for ring, own in zip(rings, weights):
            self.points += list(ring)
            self.weights += [own] * len(ring)
        beside = np.roll(at, -1, 1)
        self.faces += np.stack([at[:-1], beside[:-1], beside[1:], at[1:]], -1).reshape(-1, 4).tolist()
        self.faces += [at[0, ::-1].tolist(), at[-1].tolist()]
        return at

    def limb(self, bone, start, end, radii, flat=1.0):
        if norm(end - start) > 1e-3:
            across = unit(cross(end - start, np.array([0.01, 1.0, 0.0])))
            ring = np.outer(np.cos(_ROUND), across) + flat * np.outer(np.sin(_ROUND), unit(cross(end - start, across)))
            centres = np.linspace(start, end, len(radii))
            self.tube([centre + radius * ring for centre, radius in zip(centres, radii)], [{bone: 1}] * len(radii))

    def shoe(self, foot, toes, ankle, ball, tip, kind, size):
        back, beyond, half, _, lift = np.array(SHOES[kind]) * size
        ys = [*np.linspace(ankle[1] + back, ball[1], 7), *np.linspace(ball[1], tip[1] - beyond, 4)[1:]]
        rings, weights = [], []
        for y in ys:
            low = lift * np.clip((y - ball[1]) / (ankle[1] - ball[1]), 0, 1)
            top = np.interp(y, [ball[1], ankle[1]], [ball[2] + 0.025 * size, ankle[2] + 0.01])
            corners = [(-1, low), (0, low), (1, low), (0.8, top), (-0.8, top)]
            rings.append([np.array([ankle[0] + half * x, y, z]) for x, z in corners])
            share = np.sign(round(ball[1] - y, 6)) / 2 + 0.5
            weights.append({foot: 1 - share, toes: share} if toes else {foot: 1})
        sole = self.tube(rings, weights)[:, :3].ravel().tolist()
        if lift:
            square = np.array([(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)]) * 0.008
            spike = [square + np.array([ankle[0], ys[0] - 0.01, z]) for z in (0, lift)]
            sole += self.tube(spike, [{foot: 1}] * 2)[0].tolist()
        return sole

    def bound_to(self, owner, to_own=None):
        mesh = mesh_object(f"{owner.name} Skin", self.points if to_own is None else self.points @ to_own.T, self.faces)
        for vertex, weights in enumerate(self.weights):
            for bone, weight in weights.items():
                (mesh.vertex_groups.get(bone) or mesh.vertex_groups.new(name=bone)).add([vertex], weight, "REPLACE")
        mesh.parent, mesh.modifiers.new("Armature", "ARMATURE").object = owner, owner
        bpy.context.view_layer.update()
        return mesh


def build(
    family="mixamo",
    proportions=rigs.ADULT,
    pose="T",
    shoe="flat",
    *,
    name="Hero",
    roll=None,
    as_fbx=False,
    straight=False,
    shin=None,
):
    """A figure whose shoes stand on z = 0.

    `roll` seeds random bone rolls, `as_fbx` is centimetres with Y up, and `shin` is its share of the leg.
    """
    rig = rigs.build(family, pose, proportions)
    heads, names, body = rig.heads_m, rig.skeleton.names, rig.body
    for leg in body.legs if shin else ():
        heads[leg.knee, 2] = heads[leg.ankle, 2] + shin * (heads[leg.hip, 2] - heads[leg.ankle, 2])
    for leg in body.legs if straight else ():
        heads[[leg.hip, leg.knee], :2] = heads[leg.ankle, :2]
    thickness, lift = np.array(SHOES[shoe][3:]) * proportions.feet
    low = heads[:, 2] < 0.03 * proportions.feet
    heads[:, 2] += (thickness + lift * ~low) * (heads[:, 2] > 1e-6)
    to_own = np.array([(100, 0, 0), (0, 0, 100), (0, -100, 0)]) if as_fbx else np.eye(3)
    owner = _armature(name, rig, to_own, roll)
    if as_fbx:
        owner.scale, owner.rotation_euler.x = [0.01] * 3, np.pi / 2

    skin, girth, soles = Skin(), proportions.width**0.8, []
    for leg in body.legs:
        skin.limb(names[leg.hip], heads[leg.hip], heads[leg.knee], np.array([0.07, 0.075, 0.05]) * girth)
        skin.limb(names[leg.knee], heads[leg.knee], heads[leg.ankle], np.array([0.05, 0.05, 0.028]) * girth)
        toes = None if rig.skeleton.is_end[leg.ball] else names[leg.ball]
        places = heads[[leg.ankle, leg.ball, leg.tip or leg.ball]]
        soles.append(skin.shoe(names[leg.ankle], toes, *places, shoe, proportions.feet))
    trunk = [body.pelvis, *body.spine, *body.neck, body.head]
    for joint, above in pairwise(trunk):
        radius = 0.04 if joint in body.neck else 0.15 * girth
        skin.limb(names[joint], heads[joint], heads[above], [radius, radius], 0.65 if radius > 0.04 else 1)
    seat = heads[body.pelvis] - (0, 0, 0.12 * proportions.trunk)
    skin.limb(names[body.pelvis], seat, heads[body.pelvis], np.array([0.12, 0.16, 0.15]) * girth, 0.65)
    crown = heads[body.head] + (0, 0, 0.22 * proportions.head)
    skin.limb(names[body.head], heads[body.head], crown, np.array([4, 8, 9.5, 9.5, 8, 3]) * 0.01 * proportions.head)
    for arm in body.arms:
        shoulder, elbow, wrist = heads[[arm.shoulder, arm.elbow, arm.wrist]]
        skin.limb(names[arm.collar], heads[arm.collar], shoulder, [0.05 * girth] * 2)
        skin.limb(names[arm.shoulder], shoulder, elbow, np.array([0.048, 0.045, 0.035]) * girth)
        skin.limb(names[arm.elbow], elbow, wrist, np.array([0.035, 0.037, 0.024]) * girth)
        skin.limb(names[arm.wrist], wrist, wrist + 0.6 * (wrist - elbow), np.array([0.012, 0.018, 0.008]) * girth, 2.4)

    return Figure(owner, skin.bound_to(owner, to_own), rig, tuple(soles))


def _armature(name, rig, to_own, roll):
    owner = bpy.data.objects.new(name, bpy.data.armatures.new(name))
    bpy.context.scene.collection.objects.link(owner)
    bpy.context.view_layer.objects.active = owner
    bpy.ops.object.mode_set(mode="EDIT")
    random = np.random.default_rng(roll)
    for bone_name, parent, head, tail in rig.bones():
        bone = owner.data.edit_bones.new(bone_name)
        bone.head, bone.tail = to_own @ head, to_own @ tail
        bone.roll = 0 if roll is None else random.uniform(-np.pi, np.pi)
        bone.parent = owner.data.edit_bones[parent] if parent else None
    bpy.ops.object.mode_set(mode="OBJECT")
    return owner


def mesh_object(name, points, faces):
    mesh = bpy.data.objects.new(name, bpy.data.meshes.new(name))
    mesh.data.from_pydata(np.asarray(points).tolist(), [], faces)
    bpy.context.scene.collection.objects.link(mesh)
    return mesh


def bumps_m(x, y):
    return 0.1 - 0.06 * y + 0.06 * np.sin(2.6 * y + 0.5) + 0.04 * np.sin(3.1 * x + 1.7 * y)


def ground(height_m=bumps_m):
    """A grid along -Y. Its object is moved and scaled, so only its world space shows `height_m(x, y)`."""
    x, y = np.meshgrid(np.linspace(-1.2, 1.2, 41), np.linspace(-7, 1, 134), indexing="ij")
    at = np.arange(x.size).reshape(x.shape)
    faces = np.stack([at[:-1, :-1], at[1:, :-1], at[1:, 1:], at[:-1, 1:]], -1).reshape(-1, 4)
    mesh = mesh_object("Ground", (np.stack([x, y, height_m(x, y)], -1).reshape(-1, 3) - (1, 2, 3)) / 2, faces.tolist())
    mesh.location, mesh.scale = (1, 2, 3), (2, 2, 2)
    return mesh


def played(skin, frames):
    """(frames, vertices, 3): the skin in the world."""
    found = []
    for frame in frames:
        bpy.context.scene.frame_set(frame)
        now = skin.evaluated_get(bpy.context.evaluated_depsgraph_get())
        points, matrix = np.empty((len(now.data.vertices), 3), np.float32), np.array(now.matrix_world)
        now.data.vertices.foreach_get("co", points.ravel())
        found.append(points @ matrix[:3, :3].T + matrix[:3, 3])
    return np.array(found)


def heights_mm(points_m, height_m=None):
    return 1000 * (points_m[..., 2] - (height_m(points_m[..., 0], points_m[..., 1]) if height_m else 0))


def _stances(figure, points_m, made):
    """Each true stance's sole, less the frame at each end in which the foot lands or leaves."""
    spans = [(side, one) for side in (0, 1) for one in made.stances[side] if one.stop - one.start > 4]
    return [points_m[one.start + 1 : one.stop - 1, figure.soles[side]] for side, one in spans]


def slide_mm(figure, points_m, made):
    """The furthest that the stillest vertex of a sole travels along the ground in a true stance."""
    steps = (norm(np.diff(sole, axis=0) * (1, 1, 0)) for sole in _stances(figure, points_m, made))
    return 1000 * max(step.min(1).sum() for step in steps)


def hover_mm(figure, points_m, made, height_m=None):
    """The highest that a sole's lowest vertex is in a true stance."""
    return max(heights_mm(sole, height_m).min(1).max() for sole in _stances(figure, points_m, made))


def arms_deg(figure, heads, source_heads):
    """The largest angle between an upper arm or forearm and the generated source's."""
    angles = []
    for own, side in zip(figure.arms, ("Left", "Right")):
        theirs = [source_heads[side + name] for name in ("Arm", "ForeArm", "Hand")]
        angles.append(angle_between(np.diff([heads[name] for name in own], axis=0), np.diff(theirs, axis=0)))
    return np.degrees(np.max(angles))
