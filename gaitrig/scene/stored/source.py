"""What an imported armature remembers of its file, so that it can go out as it came in."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from ...core.anim.motion import Skeleton
from ...core.formats.take import Layout

UNFIXABLE = "Its feet cannot be fixed"  # how the note on a skeleton that is no biped starts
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
