"""The tree of nodes and their transforms, in the file's own axes."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from ...maths.rotations import IDENTITY, Array, from_matrix, norm, to_matrix, unit
from .document import Document, damaged, over_limit

MAX_NODES, MAX_DEPTH = 100_000, 256
SCENE = -1
PATHS = {"translation": "VEC3", "rotation": "VEC4", "scale": "VEC3"}
_LARGEST = 1e12

Transform = dict[str, Array]  # by PATHS, each (..., width); rotations are wxyz


def matrix_of(transform: Transform) -> Array:
    linear = to_matrix(transform["rotation"]) * transform["scale"][..., None, :]
    matrices = np.zeros((*np.broadcast_shapes(linear.shape[:-2], transform["translation"].shape[:-1]), 4, 4))
    matrices[..., :3, :3], matrices[..., :3, 3], matrices[..., 3, 3] = linear, transform["translation"], 1
    return matrices


def decomposed(matrix: Array) -> Transform:
    scale = norm(matrix[:3, :3].T) * (-1 if np.linalg.det(matrix[:3, :3]) < 0 else 1)
    rotation = from_matrix(matrix[:3, :3] / scale) if scale.all() else IDENTITY
    return {"translation": matrix[:3, 3], "rotation": rotation, "scale": scale}


def from_xyzw(values: Array) -> Array:
    return np.where(values.any(-1, keepdims=True), unit(values[..., [3, 0, 1, 2]]), IDENTITY)


@dataclass(frozen=True, eq=False)
class Nodes:
    parents: dict[int, int]  # parents first, each before its brothers' children
    children: dict[int, list[int]]  # of SCENE too
    transforms: dict[int, Transform]
    shown: frozenset[int]  # those of the scene that a viewer opens

    @classmethod
    def of(cls, document: Document) -> Nodes:
        if len(entries := document.all("nodes")) > MAX_NODES:
            raise over_limit("nodes", MAX_NODES)
        children = {
            node: [document.number("nodes", one) for one in entry.get("children", ())]
            for node, entry in enumerate(entries)
        }
        below = [child for own in children.values() for child in own]
        if len(set(below)) < len(below):
            raise damaged("a node has two parents")
        children[SCENE] = sorted(set(range(len(entries))) - set(below))
        scene = document.one("scenes", document.json.get("scene", 0)) if document.all("scenes") else {}
        shown = {document.number("nodes", one) for one in scene.get("nodes") or children[SCENE]}
        parents, waiting = {}, [(node, SCENE, 1) for node in children[SCENE][::-1]]
        while waiting:
            node, parent, depth = waiting.pop()
            if depth > MAX_DEPTH:
                raise over_limit("nodes one below another", MAX_DEPTH)
            parents[node] = parent
            shown.update([node] if parent in shown else [])
            waiting += [(child, node, depth + 1) for child in children[node][::-1]]
        if len(parents) < len(entries):
            raise damaged("a node hangs from itself")
        return cls(parents, children, {node: _transform(entries[node]) for node in parents}, frozenset(shown))

    def lineage(self, node: int) -> list[int]:
        """From the node up, without SCENE."""
        chain = []
        while node != SCENE:
            chain.append(node)
            node = self.parents[node]
        return chain

    def worlds(self, transforms: dict[int, Transform]) -> dict[int, Array]:
        """The matrices of these nodes, among which are all their ancestors."""
        found = {SCENE: np.eye(4)}
        for node, parent in self.parents.items():
            if node in transforms:
                found[node] = found[parent] @ matrix_of(transforms[node])
        return found


def _transform(entry: dict[str, Any]) -> Transform:
    def numbers(name: str, usual: list[float]) -> Array:
        values = np.array(entry.get(name, usual), float)
        if values.shape != (len(usual),) or not (np.abs(values) < _LARGEST).all():
            raise damaged(f"a node's {name} is not {len(usual)} numbers")
        return values

    if "matrix" in entry:
        return decomposed(numbers("matrix", [0] * 16).reshape(4, 4).T)
    rotation = from_xyzw(numbers("rotation", [0, 0, 0, 1]))
    return {"translation": numbers("translation", [0] * 3), "rotation": rotation, "scale": numbers("scale", [1] * 3)}
