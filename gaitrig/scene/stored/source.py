"""What an imported armature remembers of its file and that file's other actors, so that it can go out as it came."""

from __future__ import annotations

import json
import uuid
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from ...core.anim.motion import Skeleton
from ...core.body.actors import Actor
from ...core.formats.take import Layout

_KEY = "gaitrig_source"
_VERSION = 2  # version 1 lacks the layout's `adds_offsets`


@dataclass(frozen=True, eq=False)
class Source:
    skeleton: Skeleton
    bones: tuple[str | None, ...]  # for each joint; an end has none
    layout: Layout
    frame_time_s: float
    blender_unit_m: float
    notes: tuple[str, ...]


def store(armature: Any, source: Source) -> None:
    fields = asdict(source)
    fields["skeleton"]["offsets_m"] = source.skeleton.offsets_m.tolist()
    armature[_KEY] = json.dumps({"version": _VERSION, **fields})


def load(armature: Any) -> Source | None:
    """None also where the text is damaged or of a later version: the armature then stands for itself."""
    try:
        fields = json.loads(armature[_KEY])
        if fields["version"] not in (1, _VERSION):
            return None
        names, parents, is_end = (tuple(fields["skeleton"][key]) for key in ("names", "parents", "is_end"))
        return Source(
            Skeleton(names, parents, np.array(fields["skeleton"]["offsets_m"], float), is_end),
            tuple(fields["bones"]),
            Layout(**fields["layout"]),
            fields["frame_time_s"],
            fields["blender_unit_m"],
            tuple(fields["notes"]),
        )
    except (KeyError, TypeError, ValueError):
        return None


def notes(armature: Any) -> tuple[str, ...]:
    """What was inferred when the file was imported."""
    source = load(armature)
    return source.notes if source else ()


@dataclass(frozen=True, eq=False)
class Cast:
    token: str  # the same for all actors of one import
    skeleton: Skeleton  # the file's
    joints: Sequence[tuple[int, ...]]  # for each actor, in that skeleton

    @classmethod
    def new(cls, skeleton: Skeleton, actors: Sequence[Actor]) -> Cast:
        return cls(uuid.uuid4().hex, skeleton, [actor.joints for actor in actors])

    def store(self, armature: Any, number: int) -> None:
        own = self.skeleton
        skeleton = [own.names, own.parents, own.offsets_m.tolist(), own.is_end]
        fields = {"token": self.token, "number": number, "skeleton": skeleton, "joints": self.joints}
        armature.gaitrig_origin.cast = json.dumps(fields)


def cast_of(owner: Any, scene: Any) -> tuple[Cast, list[Any]] | None:
    """With each actor's armature, or None for one that is gone. Of copies, the one that is selected counts."""
    if not (own := _load(owner)):
        return None
    cast, owners = own[0], dict[int, Any]()
    armatures = (one for one in scene.objects if one.type == "ARMATURE")
    for one in sorted(armatures, key=lambda one: (one != owner, not one.select_get(), one.name)):
        if (found := _load(one)) and found[0].token == cast.token:
            owners.setdefault(found[1], one)
    return cast, [owners.get(number) for number in range(len(cast.joints))]


def _load(owner: Any) -> tuple[Cast, int] | None:
    try:
        fields = json.loads(owner.data.gaitrig_origin.cast)
        names, parents, offsets_m, is_end = map(tuple, fields["skeleton"])
        skeleton = Skeleton(names, parents, np.array(offsets_m, float), is_end)
        return Cast(fields["token"], skeleton, [*map(tuple, fields["joints"])]), fields["number"]
    except (KeyError, TypeError, ValueError):
        return None
