"""Making the stage's objects, materials and keys, and the geometry nodes for its marks, shadows and close-ups."""

from __future__ import annotations

import colorsys
from collections.abc import Sequence
from typing import Any

import bpy
import numpy as np

from ...core.figure.mesh.surface import Surface
from ...core.maths.rotations import Array, continuous
from ...core.report.comparison.cameras import Box
from .. import compat
from ..animation import keys
from ..meshes import new_mesh

Colour = tuple[float, float, float]  # linear
FIRST_FRAME = 1
# Green and violet as in the thesis. Red is kept for slides.
COLOURS = {
    "green": (0.03, 0.5, 0.16),
    "violet": (0.3, 0.1, 0.75),
    "yellow": (0.85, 0.5, 0.02),
    "blue": (0.02, 0.33, 0.8),
    "pink": (0.8, 0.25, 0.55),
    "grey": (0.2, 0.2, 0.2),
}
_BORN, UV = "born", "UVMap"
_SUN, _SUN_RADIUS, _SUN_SAMPLES = (0.62, -0.08), 0.1, 9  # how far a shadow falls for each metre of height
_SHADOW_LIFT_M = 0.005
_FAR_M = 1000.0


def colour_of(index: int) -> Colour:
    if index < len(COLOURS):
        return list(COLOURS.values())[index]
    return colorsys.hsv_to_rgb(0.12 + 0.7 * (0.618 * index + 0.8) % 0.7, 0.9, (0.6, 0.25)[index % 2])


def mixed(colour: Colour, other: float, share: float) -> Colour:
    red, green, blue = (part + share * (other - part) for part in colour)
    return red, green, blue


def material(name: str, colour: Colour, alpha: float = 1.0, roughness: float = 1.0) -> Any:
    made: Any = bpy.data.materials.new(compat.fitted(name))
    made.diffuse_color, made.roughness = (*colour, alpha), roughness
    inputs = compat.shader_of(made).inputs
    inputs["Base Color"].default_value, inputs["Alpha"].default_value = (*colour, 1), alpha
    return made


def ink(name: str, colour: Colour) -> Any:
    """For flat shapes, whose colour the sheen of Workbench's lights would wash out."""
    made = material(name, colour)
    made.metallic = 1.0
    return made


def collection(name: str, parent: Any = None) -> Any:
    made = bpy.data.collections.new(compat.fitted(name))
    if parent:
        parent.children.link(made)
    return made


def add(name: str, data: Any, within: Any, parent: Any = None) -> Any:
    made = bpy.data.objects.new(compat.fitted(name), data)
    made.parent = parent
    within.objects.link(made)
    return made


def mesh(name: str, surface: Surface | None, materials: Sequence[Any] = (), shades: Array | None = None) -> Any:
    """`shades` picks each face's material."""
    if surface is None:
        return bpy.data.meshes.new(name)
    made = new_mesh(compat.fitted(name), surface, np.zeros(len(surface.faces)) if shades is None else shades)
    for one in materials:
        made.materials.append(one)
    return made


def animate(owner: Any, places_m: Array, rotations: Array) -> None:
    owner.rotation_mode, owner.location, owner.rotation_quaternion = "QUATERNION", places_m[0], rotations[0]
    key(owner, [("location", places_m), ("rotation_quaternion", continuous(rotations))])


def key(owner: Any, channels: Sequence[tuple[str, Array]]) -> None:
    """A new action with (frames, width) values for each path."""
    action, slot = compat.new_action(owner.name, owner)
    for path, values in channels:
        for index, column in enumerate(values.T):
            kept = column if np.ptp(column) > 1e-7 else column[:1]
            keys.fill(compat.new_curve(action, slot, path, index, "Motion"), FIRST_FRAME + np.arange(len(kept)), kept)
    compat.assign(owner, action, slot)


class _Tree:
    """A new modifier of the owner. Calling it adds a node; inputs are sockets or values, by name or by place."""

    def __init__(self, owner: Any, name: str) -> None:
        groups: Any = bpy.data.node_groups
        self.tree = groups.new(name, "GeometryNodeTree")
        for way in ("INPUT", "OUTPUT"):
            self.tree.interface.new_socket("Geometry", in_out=way, socket_type="NodeSocketGeometry")
        self.own, self.position = self("NodeGroupInput")[0], self("GeometryNodeInputPosition")[0]
        owner.modifiers.new(name, "NODES").node_group = self.tree

    def __call__(self, kind: str, *given: Any, named: dict[str, Any] | None = None, **settings: Any) -> Any:
        node = self.tree.nodes.new(kind)
        node.location = 180 * len(self.tree.nodes), 0
        for name, value in settings.items():
            setattr(node, name, value)
        for key, value in [*enumerate(given), *(named or {}).items()]:
            if isinstance(value, bpy.types.NodeSocket):
                self.tree.links.new(value, node.inputs[key])
            else:
                node.inputs[key].default_value = value
        return node.outputs

    def math(self, operation: str, *given: Any) -> Any:
        return self("ShaderNodeMath", *given, operation=operation)[0]

    def vector(self, operation: str, *given: Any) -> Any:
        return self("ShaderNodeVectorMath", *given, operation=operation)[int(operation in ("DOT_PRODUCT", "DISTANCE"))]

    def height(self, point: Any) -> Any:
        return self.vector("DOT_PRODUCT", point, (0, 0, 1))

    def join(self, pieces: Sequence[Any]) -> Any:
        whole = self("GeometryNodeJoinGeometry")[0]
        for piece in pieces:
            self.tree.links.new(piece, whole.node.inputs[0])
        return whole

    def gather(self, collections: Sequence[Any]) -> Any:
        """As one mesh, in the world."""
        found = [self("GeometryNodeCollectionInfo", one)[0] for one in collections]
        return self("GeometryNodeRealizeInstances", self.join(found))[0]

    def moved(self, geometry: Any, to: Any) -> Any:
        return self("GeometryNodeSetPosition", geometry, named={"Position": to})[0]

    def seen(self, collections: Sequence[Any], view: Any) -> Any:
        by = self("GeometryNodeObjectInfo", view)
        placing = {"Translation": by["Location"], "Rotation": by["Rotation"]}
        return self("GeometryNodeTransform", self.gather(collections), named=placing)[0]


def appear(owner: Any, first_frames: Array, frames: float = 1e9) -> None:
    """Each face shows from its first frame, for this many."""
    owner.data.attributes.new(_BORN, "FLOAT", "FACE").data.foreach_set("value", first_frames.astype(np.float32))
    tree = _Tree(owner, "Appear")
    born = tree("GeometryNodeInputNamedAttribute", _BORN, data_type="FLOAT")[0]
    age = tree.math("SUBTRACT", tree("GeometryNodeInputSceneTime")["Frame"], born)
    hidden = tree.math("ADD", tree.math("LESS_THAN", age, -0.01), tree.math("GREATER_THAN", age, frames))
    tree("NodeGroupOutput", tree("GeometryNodeDeleteGeometry", tree.own, hidden, domain="FACE")[0])


def shadow(owner: Any, casters: Any, ground: Sequence[Any]) -> None:
    """Faint copies of the casters, each flattened from a part of a broad sun: sharp at a sole, soft further off."""
    tree = _Tree(owner, "Shadow")
    shapes, floor, layers = tree.gather([casters]), tree.gather(ground), []

    def under(point: Any, reach_m: float) -> Any:
        ray = {"Source Position": tree.vector("ADD", point, (0, 0, reach_m)), "Ray Length": _FAR_M}
        return tree("GeometryNodeRaycast", floor, named=ray)["Hit Position"]

    above = tree.math("MAXIMUM", tree.height(tree.vector("SUBTRACT", tree.position, under(tree.position, 0.5))), 0)
    for index in range(_SUN_SAMPLES):
        off = _SUN_RADIUS * np.sqrt((index + 0.5) / _SUN_SAMPLES) * np.exp(2.4j * index)  # a sunflower's spiral
        fallen = tree.vector("MULTIPLY_ADD", above, (_SUN[0] + off.real, _SUN[1] + off.imag, 0), tree.position)
        layers.append(tree.moved(shapes, tree.vector("ADD", under(fallen, 0.5), (0, 0, _SHADOW_LIFT_M))))
    flat = tree.join(layers)
    # Faces that stretch from one step to another would hang in the air.
    upright = tree.math("LESS_THAN", tree.height(tree("GeometryNodeInputNormal")[0]), 0.85)
    tree("NodeGroupOutput", tree("GeometryNodeDeleteGeometry", flat, upright, domain="FACE")[0])


def magnify(owner: Any, shown: Sequence[Any], view: Any, box: Box) -> None:
    """The collections, carried by the `view` object into a camera's space, and cut to the box."""
    tree = _Tree(owner, "Close-up")
    depth = tree.math("MAXIMUM", tree.vector("DOT_PRODUCT", tree.position, (0, 0, -1)), 1)
    low, high = (tree.vector("MULTIPLY", depth, corner) for corner in box.corners()[::2])
    inside = tree.vector("MINIMUM", tree.vector("MAXIMUM", tree.position, low), high)
    outside = tree.math("GREATER_THAN", tree.vector("DISTANCE", inside, tree.position), 1e-4)
    wholly = tree("GeometryNodeFieldOnDomain", outside, domain="POINT", data_type="BOOLEAN")[0]
    kept = tree("GeometryNodeDeleteGeometry", tree.seen(shown, view), wholly, domain="FACE")[0]
    tree("NodeGroupOutput", tree.moved(kept, inside))


def magnify_floor(owner: Any, floor: Any, view: Any) -> None:
    """The owner's corners, pushed away from the camera until they lie on the floor, with the floor's texture."""
    tree = _Tree(owner, "Close-up Floor")
    uv = tree("GeometryNodeInputNamedAttribute", UV, data_type="FLOAT_VECTOR")[0]
    eye = tree("ShaderNodeCombineXYZ")[0]
    ray = {"Attribute": uv, "Source Position": eye, "Ray Direction": tree.position, "Ray Length": _FAR_M}
    hit = tree("GeometryNodeRaycast", tree.seen([floor], view), named=ray, data_type="FLOAT_VECTOR")
    stored = {"Name": UV, "Value": hit["Attribute"]}
    mapped = tree("GeometryNodeStoreNamedAttribute", tree.own, named=stored, data_type="FLOAT2", domain="CORNER")[0]
    tree("NodeGroupOutput", tree.moved(mapped, hit["Hit Position"]))
