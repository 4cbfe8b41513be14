"""The nodes that are a character's bones, as a skeleton, and their transforms as a motion and back.

Bones, rest pose and tails are those that Blender's importer makes, so that both give the same result.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile

import numpy as np

from ...anim.kinematics import pose
from ...anim.motion import Motion, Skeleton
from ...errors import NoMotionError
from ...maths.rotations import IDENTITY, Array, continuous, from_matrix, inverse, multiply, norm, rotate, to_matrix
from ..take import from_z_up, to_z_up
from .document import Document, damaged, over_limit
from .nodes import SCENE, Nodes, Transform, decomposed, matrix_of

MAX_JOINTS = 4096
UP = "Y"
OBJECT = 0
_SHORTEST_BONE = 0.004  # in the armature's units
_UNSEEN_M = 1e-5
FARTHEST_M = 1e7


@dataclass(frozen=True, eq=False)
class Armature:
    nodes: Nodes
    top: int  # the node that the topmost bones hang from, or SCENE
    skeleton: Skeleton  # OBJECT, then a joint for each bone and an end for each leaf
    joints: dict[int, int]  # by node, parents first
    zero: dict[int, Transform]  # every node's in the zero pose
    worlds: dict[int, Array]  # and its matrix
    binds: dict[int, tuple[list[int], Array]]  # for each of its skins: the nodes, and their inverse bind matrices
    others: int  # how many more armatures the file has

    @classmethod
    def of(cls, document: Document, named: Collection[int] = ()) -> Armature:
        """The one with most bones, or with the `named` nodes. A file with no skin has its nodes for bones."""
        nodes = Nodes.of(document)
        binds = {number: _bind(document, skin) for number, skin in enumerate(document.all("skins"))}
        groups = [(binds[number][0], skin.get("skeleton")) for number, skin in enumerate(document.all("skins"))]
        groups = [(own, None if base is None else document.number("nodes", base)) for own, base in groups]
        if not groups and not named and len(nodes.shown) < 2:
            raise NoMotionError("it has no skeleton", "Export the character with its armature")
        tops = _tops(
            nodes, [*groups, *([(list(named), None)] if named else [])] or [(_unskinned_joints(document, nodes), None)]
        )
        sizes: dict[int, list[int]] = {}
        for node, own in tops.items():
            sizes.setdefault(own, []).append(node)
        top = max(
            sizes, key=lambda one: [sum(node in among for node in sizes[one]) for among in (named, nodes.shown, tops)]
        )
        if len(bones := sizes[top]) > MAX_JOINTS:
            raise over_limit("joints", MAX_JOINTS)
        binds = {number: bind for number, bind in binds.items() if all(tops[node] == top for node in bind[0])}
        zero = nodes.transforms | _bind_pose(document, nodes, binds)
        worlds = nodes.worlds(zero)
        if not all((np.abs(worlds[node]) < FARTHEST_M).all() for node in bones):
            raise damaged("a joint is too far away or too large")
        skeleton, joints = _skeleton(document, nodes, top, bones, zero, worlds)
        return cls(nodes, top, skeleton, joints, zero, worlds, binds, len(sizes) - 1)

    @cached_property
    def origin_m(self) -> Array:
        return to_z_up(self.worlds[self.top][:3, 3], UP)

    @cached_property
    def posed(self) -> list[int]:
        """The bones and all above them, parents first."""
        return [*self.nodes.lineage(self.top)[::-1], *self.joints]

    def motion_of(self, transforms: dict[int, Transform], frames: int, frame_time_s: float) -> Motion:
        """`transforms` are those of `posed`. Scale shows in the places of the joints below it."""
        skeleton, worlds, axes = self.skeleton, self.nodes.worlds(transforms), self._axes(transforms)
        rotations, paths_m = np.tile(IDENTITY, (frames, len(skeleton.names), 1)), {}
        turns, places_m = {-1: IDENTITY}, {-1: np.zeros(3)}
        for node, joint in {self.top: OBJECT, **self.joints}.items():
            turns[joint] = to_z_up(from_matrix(axes[node] @ self._zero_axes[node].T), UP)
            places_m[joint] = to_z_up(worlds[node][..., :3, 3], UP)
            if not (np.abs(places_m[joint]) < FARTHEST_M).all():
                raise damaged("a joint is too far away")
            back = inverse(turns[parent := skeleton.parents[joint]])
            rotations[:, joint] = multiply(back, turns[joint])
            path_m = np.broadcast_to(rotate(back, places_m[joint] - places_m[parent]), (frames, 3))
            if joint == OBJECT or np.abs(path_m - skeleton.offsets_m[joint]).max() > _UNSEEN_M:
                paths_m[joint] = path_m.copy()
        return Motion(skeleton, continuous(rotations), paths_m, frame_time_s)

    def transforms_of(
        self, motion: Motion, given: dict[int, Transform], *, rooted: bool = False
    ) -> dict[int, Transform]:
        """The bones' that show `motion`, with the scales and the nodes above them as `given`.

        If `rooted`, they hang from one more node that moves as OBJECT does. Its transform is under `top`.
        """
        world, above = pose(motion), {node: given[node] for node in self.nodes.lineage(self.top)}
        worlds, axes, found = self.nodes.worlds(above), self._axes(above), {}
        for node, joint in (({self.top: OBJECT} if rooted else {}) | self.joints).items():
            is_root = joint == OBJECT
            parent = node if is_root else self.nodes.parents[node]
            own = to_matrix(from_z_up(world.rotations[joint], UP)) @ self._zero_axes[node]
            local = axes[parent].swapaxes(-1, -2) @ own * (1 if is_root else self._signs(node))
            step = from_z_up(world.positions_m[joint], UP) - worlds[parent][..., :3, 3]
            found[node] = {
                "translation": _solved(worlds[parent][..., :3, :3], step, 0 if is_root else given[node]["translation"]),
                "rotation": continuous(from_matrix(local)),
                "scale": np.ones(3) if is_root else given[node]["scale"],
            }
            worlds[node], axes[node] = worlds[parent] @ matrix_of(found[node]), own
        return found

    def _signs(self, node: int) -> Array:
        return np.where(self.zero[node]["scale"] < 0, -1.0, 1.0)

    def _axes(self, transforms: dict[int, Transform]) -> dict[int, Array]:
        """Each node's in the world, of length 1. A negative scale mirrors them."""
        axes = {SCENE: np.eye(3)}
        for node in (one for one in self.posed if one in transforms):
            axes[node] = axes[self.nodes.parents[node]] @ to_matrix(transforms[node]["rotation"]) * self._signs(node)
        return axes

    @cached_property
    def _zero_axes(self) -> dict[int, Array]:
        return self._axes(self.zero)


def unique(names: Iterable[str]) -> list[str]:
    """Repeats are numbered as in Blender."""
    found: dict[str, None] = {}
    counts: dict[str, int] = {}
    for name in names:
        own = name
        while own in found:
            counts[name] = counts.get(name, 0) + 1
            own = f"{name}.{counts[name]:03}"
        found[own] = None
    return list(found)


def _solved(linear: Array, step: Array, otherwise: Array | float) -> Array:
    """Under a parent that a scale of zero hides, any place will do."""
    is_flat = np.abs(np.linalg.det(linear))[..., None] < 1e-30
    back = np.linalg.inv(np.where(is_flat[..., None], np.eye(3), linear))
    return np.where(is_flat, otherwise, (back @ step[..., None])[..., 0])


def _bind(document: Document, skin: dict) -> tuple[list[int], Array]:
    if not (joints := [document.number("nodes", one) for one in skin["joints"]]):
        raise damaged("a skin has no joints")
    document.spend(16 * len(joints))
    if "inverseBindMatrices" not in skin:
        return joints, np.tile(np.eye(4), (len(joints), 1, 1))
    if len(matrices := document.array(skin["inverseBindMatrices"], "MAT4")) < len(joints):
        raise damaged("a skin has fewer bind matrices than joints")
    return joints, matrices[: len(joints)].reshape(-1, 4, 4).swapaxes(1, 2).astype(float)


def _unskinned_joints(document: Document, nodes: Nodes) -> list[int]:
    """All nodes but those that only hold their parent's mesh."""
    entries = document.all("nodes")

    def is_flesh(node: int) -> bool:
        parent = nodes.parents[node]
        return (
            "mesh" in entries[node] and not nodes.children[node] and parent != SCENE and "mesh" not in entries[parent]
        )

    animated = {one["target"].get("node") for animation in document.all("animations") for one in animation["channels"]}
    return [node for node in sorted(nodes.shown) if node in animated or not is_flesh(node)]


def _tops(nodes: Nodes, groups: list[tuple[list[int], int | None]]) -> dict[int, int]:
    """For each bone, parents first, its armature's node. All between that and a skin's joint is a bone."""
    bones: set[int] = set()
    for joints, base in groups:
        lineages = [nodes.lineage(node) for node in (*joints, *([] if base is None else [base]))]
        shared = set(lineages[0]).intersection(*lineages)
        above = list(takewhile((shared - set(joints)).__contains__, lineages[0][::-1]))
        bones.update({node for lineage in lineages[: len(joints)] for node in lineage} - {*above})
    tops: dict[int, int] = {}
    for node, parent in nodes.parents.items():
        if node in bones:
            tops[node] = tops.get(parent, parent)
    return tops


def _bind_pose(document: Document, nodes: Nodes, binds: dict[int, tuple[list[int], Array]]) -> dict[int, Transform]:
    """The nodes may stand in any pose. The one that the skin was bound in shows between a joint and its parent."""
    inverses, bases = dict[int, Array](), {SCENE}
    for number, (joints, matrices) in binds.items():
        if "inverseBindMatrices" in (skin := document.all("skins")[number]):
            inverses |= dict(zip(joints, matrices))
            if (base := skin.get("skeleton")) is not None:
                bases.add(nodes.parents[base] if base in joints else base)
    found = {}
    for node, own in inverses.items():
        if ((parent := nodes.parents[node]) in inverses or parent in bases) and abs(np.linalg.det(own)) > 1e-30:
            bound, scale = (
                decomposed(inverses.get(parent, np.eye(4)) @ np.linalg.inv(own)),
                nodes.transforms[node]["scale"],
            )
            # With another scale, the matrices of a topmost joint are in another space than its parent's.
            is_alike = parent in inverses or np.allclose(bound["scale"], scale, rtol=0.01, atol=0)
            if is_alike and (bound["scale"] > 0).all() and (scale >= 0).all():
                found[node] = bound | {"scale": scale}
    return found


def _skeleton(
    document: Document, nodes: Nodes, top: int, bones: list[int], zero: dict[int, Transform], worlds: dict[int, Array]
) -> tuple[Skeleton, dict[int, int]]:
    rows: list[tuple[str, int, Array, bool]] = [("Armature", -1, np.zeros(3), False)]
    joints, lengths, among = {top: OBJECT}, dict[int, float](), set(bones)
    for node in bones:
        parent, name = nodes.parents[node], str(document.all("nodes")[node].get("name") or f"Node_{node}")
        joints[node] = len(rows)
        rows.append((name, joints[parent], worlds[node][:3, 3] - worlds[parent][:3, 3], False))
        below = [float(norm(zero[child]["translation"])) for child in nodes.children[node] if child in among]
        own = float(norm(zero[node]["translation"]))
        usual = lengths.get(parent, own if own > _SHORTEST_BONE else 1.0)
        lengths[node] = min((one for one in below if one > _SHORTEST_BONE), default=usual)
        if not below:
            rows.append((f"{name}/end", joints[node], worlds[node][:3, 1] * lengths[node], True))
    names, parents, offsets, is_end = zip(*rows)
    *others, first = unique([*names[1:], names[0]])
    del joints[top]
    return Skeleton((first, *others), parents, to_z_up(np.array(offsets), UP), is_end), joints
