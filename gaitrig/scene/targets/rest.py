"""An armature's rest pose where the object stands."""

from __future__ import annotations

import json
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from bpy.types import Scene

from ...core.errors import GaitRigError
from ...core.motion import Motion
from ...core.rotations import Array, inverse, multiply, rotate, to_matrix
from ..channels import Channels, Held, rotation_name
from ..reading import Reading, read
from ..rig import OBJECT
from ..timing import Span, frame_time_s

RESTING = {
    "location": (0.0, 0.0, 0.0),
    "rotation_quaternion": (1.0, 0.0, 0.0, 0.0),
    "rotation_axis_angle": (0.0, 0.0, 1.0, 0.0),
    "rotation_euler": (0.0, 0.0, 0.0),
    "scale": (1.0, 1.0, 1.0),
}
_STAND, _STAND_VERSION = "gaitrig_stand", 1
_MOST_STRETCH = 0.005


@dataclass(frozen=True, eq=False)
class Rest:
    """Directions and offsets are in the zero pose, which has the world's axes."""

    owner: Any
    reading: Reading
    stand: Held  # the object's own location and rotation

    @classmethod
    def of(cls, owner: Any, scene: Scene) -> Rest:
        stand = _stand(owner)
        held = {bone.path_from_id(name): values for bone in owner.pose.bones for name, values in RESTING.items()}
        span = Span(scene.frame_current, 1, frame_time_s(scene))
        reading = read(owner, Channels({}, span, {**held, **stand}), scene)
        if (stretch := reading.stretches[OBJECT]) > _MOST_STRETCH:
            cause = f"the object's scale is uneven, by {stretch:.1%}"
            raise GaitRigError(cause, "Use Object > Apply > Scale, or give it one scale for all axes")
        return cls(owner, reading, stand)

    @property
    def motion(self) -> Motion:
        return self.reading.motion

    @cached_property
    def joints(self) -> dict[str, int]:
        """By bone name."""
        return {name: joint for joint, name in enumerate(self.reading.rig.bones) if name}

    def axes(self, name: str | None) -> Array:
        """Of a bone, or of the object."""
        return self.reading.rests[self.joints[name] if name else OBJECT]

    def place_m(self, point: Any) -> Array:
        """A point of the armature's space, from the object's origin."""
        return rotate(self.reading.rests[OBJECT], np.array(point, float)) * self.reading.size_m

    def head_m(self, name: str) -> Array:
        return self.place_m(self.owner.data.bones[name].head_local)

    def own_turns(self, name: str | None, turns: Array) -> Array:
        """Turns about the zero pose's axes, as turns about the bone's."""
        axes = self.axes(name)
        return multiply(multiply(inverse(axes), turns), axes)

    def locations(self, name: str, shifts_m: Array) -> Array:
        """The values of the bone's location that move it so far in its parent's frame."""
        bone = self.owner.data.bones[name]
        along = bone if bone.use_local_location else bone.parent
        return shifts_m @ to_matrix(self.axes(along and along.name)) / self.reading.size_m


def remember_stand(action: Any, stand: Held) -> None:
    """Note where the object stood before this action moved it, so that the next take starts there too."""
    action[_STAND] = json.dumps({"version": _STAND_VERSION, "channels": stand})


def _stand(owner: Any) -> Held:
    stand = {name: getattr(owner, name)[:] for name in ("location", rotation_name(owner))}
    action = owner.animation_data and owner.animation_data.action
    stored = json.loads(action.get(_STAND, "{}")) if action else {}
    return stand | (stored["channels"] if stored.get("version") == _STAND_VERSION else {})
