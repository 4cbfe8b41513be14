"""A boxy humanoid as a glTF file, made without GaitRig's writer, in each of the ways that the format allows."""

import base64
import json
import struct
from itertools import product
from pathlib import Path

import numpy as np
import takes

from gaitrig.core.anim.kinematics import world_positions_m
from gaitrig.core.body.rehanging import rest_positions_m
from gaitrig.core.formats.take import from_z_up
from gaitrig.core.maths.rotations import IDENTITY, from_rotvec, inverse, multiply, rotate, to_matrix

WALK = takes.drifting(takes.walk(seconds=2).motion)
SKELETON = WALK.skeleton
BONES = [joint for joint, is_end in enumerate(SKELETON.is_end) if not is_end]
NAMES = [SKELETON.names[joint] for joint in BONES]
PNG = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="
)
_TYPES = {"i1": 5120, "u1": 5121, "i2": 5122, "u2": 5123, "u4": 5125, "f4": 5126}
_FACES = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]
_BOX = np.array([one for a, b, c, d in _FACES for one in ((a, b, c), (a, c, d))])


class File:
    def __init__(self):
        self.json, self.binary = {"asset": {"version": "2.0"}}, bytearray()

    def add(self, kind, **entry):
        self.json.setdefault(kind, []).append(entry)
        return len(self.json[kind]) - 1

    def view(self, content, **more):
        self.binary += bytes(-len(self.binary) % 4)
        self.binary += content
        return self.add(
            "bufferViews", buffer=0, byteOffset=len(self.binary) - len(content), byteLength=len(content), **more
        )

    def accessor(self, values, code="f4", *, strided=False, sparse=False, **more):
        values = np.asarray(values).reshape(len(values), -1)
        values = (np.round(values * np.iinfo(code).max) if more.get("normalized") else values).astype(code)
        entry = {"componentType": _TYPES[code], "count": len(values)}
        entry["type"] = {1: "SCALAR", 3: "VEC3", 4: "VEC4", 16: "MAT4"}[values.shape[1]]
        if code == "f4" and values.shape[1] < 4:
            entry |= {"min": values.min(0).tolist(), "max": values.max(0).tolist()}
        if sparse:
            rows = np.arange(0, len(values), 3)
            indices = {"bufferView": self.view(rows.astype("u2").tobytes()), "componentType": _TYPES["u2"]}
            entry["sparse"] = {
                "count": len(rows),
                "indices": indices,
                "values": {"bufferView": self.view(values[rows].tobytes())},
            }
            values[rows] = 0
        if strided:
            both = np.hstack([np.ones_like(values), values])
            entry |= {
                "bufferView": self.view(both.tobytes(), byteStride=both[0].nbytes),
                "byteOffset": values[0].nbytes,
            }
        else:
            entry["bufferView"] = self.view(values.tobytes())
        return self.add("accessors", **entry, **more)

    def bytes(self, tree=None):
        text = json.dumps(self.whole() if tree is None else tree).encode()
        text, binary = text + b" " * (-len(text) % 4), self.binary + bytes(-len(self.binary) % 4)
        head = struct.pack("<4sIII4s", b"glTF", 2, 28 + len(text) + len(binary), len(text), b"JSON")
        return head + text + struct.pack("<I4s", len(binary), b"BIN\0") + binary

    def whole(self, **buffer):
        return {"buffers": [{"byteLength": len(self.binary), **buffer}]} | self.json

    def save(self, path, uri=None):
        """A .gltf file has its buffer inside, or else a `uri` at which the caller puts `binary`."""
        uri = uri or "data:application/octet-stream;base64," + base64.b64encode(self.binary).decode()
        Path(path).write_bytes(
            json.dumps(self.whole(uri=uri)).encode() if Path(path).suffix == ".gltf" else self.bytes()
        )
        return str(path)


def _matrix(rotation, place, scale=1.0):
    return np.block([[to_matrix(rotation) * scale, np.reshape(place, (3, 1))], [np.eye(4)[3:]]])


def _xyzw(rotations):
    return rotations[..., [1, 2, 3, 0]]


def _boxes():
    """For each bone, eight corners in the file's world. The soles are on the floor."""
    at, boxes = rest_positions_m(SKELETON), []
    for joint in BONES:
        ends = at[[joint, *SKELETON.children[joint]]]
        low, high = ends.min(0) - 0.04, ends.max(0) + 0.04
        low[2] = max(low[2], 0)
        boxes.append(from_z_up(np.array(list(product(*zip(low, high)))), "Y"))
    return np.array(boxes)


def hero(*ways, animations=("walk",)):
    """Node 0 is the armature's, and the bones follow in order. All `ways` show the same character."""
    file, rng, has = File(), np.random.default_rng(1), set(ways).__contains__
    scale, turn = (0.01, from_rotvec(np.array([np.pi / 2, 0, 0]))) if has("scaled") else (1.0, IDENTITY)
    top = file.add("nodes", name="Rig", scale=[scale] * 3, rotation=_xyzw(turn).tolist())
    nodes, axes = {-1: top}, {-1: turn}
    at = dict(enumerate(from_z_up(rest_positions_m(SKELETON), "Y"))) | {-1: np.zeros(3)}
    parents = {joint: SKELETON.parents[joint] for joint in BONES}

    def local(joint, rotations):
        return multiply(inverse(axes[parents[joint]]), multiply(from_z_up(rotations, "Y"), axes[joint]))

    for joint, parent in parents.items():
        axes[joint] = from_rotvec(rng.normal(size=3)) if has("rolled") else IDENTITY
        place = rotate(inverse(axes[parent]), at[joint] - at[parent]) / scale
        rotation = local(joint, WALK.rotations[9, joint] if has("posed") and parent >= 0 else IDENTITY)
        entry = {"translation": place.tolist(), "rotation": _xyzw(rotation).tolist()}
        entry = {"matrix": _matrix(rotation, place).T.ravel().tolist()} if has("matrices") else entry
        nodes[joint] = file.add("nodes", name=SKELETON.names[joint], **entry)
        file.json["nodes"][nodes[parent]].setdefault("children", []).append(nodes[joint])
    inverses, boxes = np.linalg.inv([_matrix(axes[joint], at[joint], scale) for joint in BONES]), _boxes()
    material = file.add("materials", name="Paint", pbrMetallicRoughness={"roughnessFactor": 0.3})

    def add_mesh(parent, points, attributes, **more):
        attributes["POSITION"] = file.accessor(points.reshape(-1, 3), strided=has("strided"), sparse=has("sparse"))
        corners = file.accessor((_BOX + 8 * np.arange(len(points))[:, None, None]).ravel(), "u2")
        mesh = file.add("meshes", primitives=[{"attributes": attributes, "indices": corners, "material": material}])
        file.json["nodes"][parent].setdefault("children", []).append(file.add("nodes", mesh=mesh, **more))

    bones = np.arange(len(BONES))
    for bone in bones if has("rigid") else ():
        add_mesh(nodes[BONES[bone]], boxes[[bone]] @ inverses[bone, :3, :3].T + inverses[bone, :3, 3], {})
    for own in [] if has("rigid") else np.array_split(bones, 2) if has("skins") else [bones]:
        order = rng.permutation(bones) if has("skins") else bones
        matrices = file.accessor(inverses[order].swapaxes(1, 2))
        skin = file.add("skins", joints=[nodes[BONES[one]] for one in order], inverseBindMatrices=matrices)
        weights = np.tile([0, 1, 0, 0], (8 * len(own), 1))
        stored = {"code": "u1", "normalized": True} if has("normalised") else {}
        joints = file.accessor(weights * np.argsort(order)[own].repeat(8)[:, None], "u1")
        add_mesh(top, boxes[own], {"JOINTS_0": joints, "WEIGHTS_0": file.accessor(weights, **stored)}, skin=skin)
    for name in animations:
        curves = {(joint, "rotation"): _xyzw(local(joint, WALK.rotations[:, joint])) for joint in BONES}
        curves[0, "translation"] = rotate(inverse(turn), from_z_up(WALK.translation_m(0), "Y")) / scale
        times, channels, samplers = file.accessor(np.arange(WALK.frames) * WALK.frame_time_s), [], []
        kind = "STEP" if has("step") else "CUBICSPLINE" if has("cubic") else "LINEAR"
        for (joint, path), values in curves.items():
            values = (
                np.stack([0 * values, values, 0 * values], 1).reshape(3 * len(values), -1) if has("cubic") else values
            )
            stored = {"code": "i2", "normalized": True} if has("normalised") and path == "rotation" else {}
            channels.append({"sampler": len(samplers), "target": {"node": nodes[joint], "path": path}})
            samplers.append({"input": times, "output": file.accessor(values, **stored), "interpolation": kind})
        file.add("animations", name=name, channels=channels, samplers=samplers)
    file.add("scenes", nodes=[top])
    return file


def parts_of(path):
    """A .glb file's JSON, and the bytes of each of its buffer views."""
    content = Path(path).read_bytes()
    (size,) = struct.unpack_from("<I", content, 12)
    tree, binary = json.loads(content[20 : 20 + size]), content[28 + size :]
    return tree, [binary[one["byteOffset"] :][: one["byteLength"]] for one in tree["bufferViews"]]


def gap_mm(one, other, names=NAMES):
    """Between the joints of these names in two motions."""
    these, those = (world_positions_m(own)[:, [*map(own.skeleton.names.index, names)]] for own in (one, other))
    return 1000 * np.linalg.norm(these - those, axis=-1).max()
