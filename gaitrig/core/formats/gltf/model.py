"""A character's file, as the core sees it."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...anim.motion import Motion
from ...body.anatomy import Anatomy, find_anatomy
from ...body.shoes import shoes_of
from ...body.skin import Skin
from ...character import Character
from ...errors import BodyError
from ...maths.rotations import Array
from ...retarget.target import floor_root
from ..files import StrPath
from ..reading import reading
from ..take import to_z_up
from .animations import Played, animation_names, chosen_animation, play
from .armature import OBJECT, UP, Armature
from .document import CompressedError, Document, parsing
from .humanoid import humanoid_nodes
from .meshes import skin_of


@dataclass(frozen=True, eq=False)
class Model:
    document: Document
    armature: Armature
    skin: Skin | None
    animations: dict[int, str]  # the names of those that move it, by their numbers in the file
    humanoid: Mapping[str, str]  # a VRM file's own bone map
    roles: Mapping[str, str]  # the user's
    warnings: tuple[str, ...]
    played: Played | None = None  # the animation that it was opened for

    def playing(self, which: str) -> Model:
        """With one of its animations, by name or by number from 1, which is then evidence of its anatomy too."""
        with parsing(self.document.path):
            number = chosen_animation(self.animations, which)
            return replace(self, played=play(self.document, self.armature, number, self.animations[number]))

    @cached_property
    def anatomy(self) -> Anatomy:
        """Raises BodyError if it has no legs."""
        motion = self.played.motion if self.played else Motion.at_rest(self.armature.skeleton)
        deforming = {motion.skeleton.names[joint] for joint in self.armature.joints.values()}
        with reading(self.document.path):
            if self.humanoid and not self.roles:
                with suppress(BodyError):  # then the map is faulty, and the bones may still tell
                    return find_anatomy(motion, self.skin, self.humanoid, deforming=deforming)
            return find_anatomy(motion, self.skin, self.roles, deforming=deforming)

    @cached_property
    def rest(self) -> Motion:
        """One frame of the zero pose, in which the pelvis and all above it can travel."""
        still = Motion.at_rest(self.anatomy.rehanging.skeleton)
        paths_m = {joint: still.translation_m(joint) for joint in self._movers}
        return replace(still, translations_m=paths_m | {OBJECT: self.armature.origin_m[None]})

    @cached_property
    def motion(self) -> Motion:
        """What it plays, on the skeleton of `rest`."""
        return self.anatomy.rehanging.applied(self.played.motion) if self.played else self.rest

    @cached_property
    def character(self) -> Character:
        parts, skin = self.anatomy.parts, self.skin
        root = floor_root(self.rest.skeleton, parts, self._movers)
        return Character(parts=parts, shoes=shoes_of(skin, self.motion, parts) if skin else None, skin=skin, root=root)

    @cached_property
    def forward(self) -> Array:
        """The level axis nearest to the way that its hips face in a viewer: -Y for most, which is the file's +Z."""
        nodes, sources = self.armature.nodes, self.anatomy.rehanging.sources
        by_joint, worlds = {joint: node for node, joint in self.armature.joints.items()}, nodes.worlds(nodes.transforms)
        left, right = (to_z_up(worlds[by_joint[sources[leg.hip]]][:3, 3], UP) for leg in self.anatomy.parts.legs[:2])
        x, y = (left - right)[:2]
        return np.array([np.sign(y), 0.0, 0.0] if abs(y) > abs(x) else [0.0, -1.0 if x >= 0 else 1.0, 0.0])

    def as_stored(self, motion: Motion) -> Motion:
        """A motion on the skeleton of `rest`, with the parents that the file's joints have."""
        if motion.skeleton is self.armature.skeleton:
            return motion
        if motion.skeleton.names != self.rest.skeleton.names:
            raise ValueError("the motion is not on the model's skeleton")
        return self.anatomy.rehanging.undone(motion)

    @property
    def _movers(self) -> list[int]:
        return self.anatomy.rehanging.skeleton.lineage(self.anatomy.parts.pelvis)[::-1]


def open_model(path: StrPath, roles: Mapping[str, str] | None = None) -> Model:
    """A .glb, .gltf or .vrm file. `roles` is a bone map; without one its parts are found."""
    with parsing(path):
        document = Document.open(path)
        humanoid, warnings = humanoid_nodes(document), []
        armature = Armature.of(document, set(humanoid.values()))
        try:
            skin = skin_of(document, armature)
        except CompressedError as error:
            skin = None
            warnings.append(f"Soles and volumes come from its bones and not its skin: {error.cause}. {error.remedy}.")
        if armature.others:
            warnings.append(f"The file has {armature.others + 1} skeletons, and the one with most joints is used.")
        names = {role: armature.skeleton.names[armature.joints[node]] for role, node in humanoid.items()}
        return Model(document, armature, skin, animation_names(document, armature), names, roles or {}, tuple(warnings))
