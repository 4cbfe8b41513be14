"""Fix Feet on a rig whose constraints pose the legs: each control moves as far as the fix moves its joint.

So the animator's foot roll, switches and other keys stay as they are.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ...core.anim.kinematics import Pose, pose
from ...core.anim.motion import Motion
from ...core.errors import GaitRigError
from ...core.maths.progress import Steps
from ...core.maths.rotations import IDENTITY, Array, inverse, multiply, norm, rotate, to_rotvec
from ..animation.baking import Change, changes_of
from ..animation.channels import Channels, from_quaternions, rotation_name, to_quaternions
from ..armature import overrides
from ..armature.joints import OBJECT
from ..armature.limits import limit_of
from ..armature.placement import is_rigged
from ..armature.reading import read
from ..armature.solo import own_steps, stepped_bones, target_of
from ..armature.subject import Subject
from ..targets import Target
from ..targets.constraints import acting, aims, carriers, chain, copied, has_target, parent_by, reaching
from ..targets.ik import is_understood

_FOLLOWING_M = 0.05
_UNSEEN = 1e-6


@dataclass(frozen=True, eq=False)
class Controlled:
    """An action on such a rig. Holds Blender's data, so it must not outlive an undo."""

    target: Target
    subject: Subject
    channels: Channels
    legs: set[str]  # the bones that can move them

    @classmethod
    def of(cls, scene: Any, subject: Subject, channels: Channels) -> Controlled | None:
        """None unless keys on the rig's own bones can allow for all that moves its legs."""
        owner = subject.owner
        try:
            target = target_of(owner, scene) if is_rigged(owner) else None
        except GaitRigError:
            return None
        if not target or not target.parts or not target.follows:
            return None
        names = target.motion.skeleton.names
        ends = (names[joint] for leg in target.parts.legs for joint in leg.joints)
        legs = reaching(owner, *(name for name in ends if name in target.rest.joints))
        ties = [(posed, one) for posed in owner.pose.bones if posed.name in legs for one in acting(posed)]
        if target.kind == "fk" and not all(is_understood(*tie) or not has_target(tie[1]) for tie in ties):
            return None
        if problem := next(
            (one for name, one in overrides.in_strips(owner, channels, subject.own_tracks) if name in legs), None
        ):
            raise problem.within(owner.name)
        return cls(target, subject, channels, legs)

    def motion_steps(self, scene: Any) -> Steps[Motion]:
        """As the constraints leave it."""
        solo = yield from own_steps(scene, self.target, self.subject.original, self.subject.slot, given=self.channels)
        return solo.motion

    def changes_steps(self, scene: Any, before: Motion, after: Motion) -> Steps[list[Change]]:
        target, owner, was, now = self.target, self.subject.owner, pose(before), pose(after)
        bones = owner.pose.bones
        follows = {**target.follows, **target.markers}
        parents = (bones[name].parent.name for name in follows if bones[name].parent)
        names: list[Any] = list({*follows, *parents, *target.goals.values()})
        found = yield from stepped_bones(scene, owner, self.subject.original, self.subject.slot, self.channels, names)
        axes, heads_m = (dict(zip(names, values)) for values in found)
        for name, joint in target.markers.items():  # one that this action leaves behind is left alone
            if np.ptp(norm(heads_m[name] - was.positions_m[joint])) > _FOLLOWING_M:
                del follows[name]
        moves = {name: _Move.of(was, now, joint) for name, joint in follows.items()}
        self._take_up_slack(moves, was, heads_m)
        whole = _Move.of(was, now, OBJECT)
        changes, fixed = list(self._object_changes(scene, whole, now)), self._overridden()
        for name, move in moves.items():
            posed = bones[name]
            above = next((bones[one] for one in map(parent_by, acting(posed)) if one), posed.parent)
            carried = next((moves[one] for one in carriers(above) if one in moves), whole)
            old = self._values(posed, rotation_name(posed))
            own = to_quaternions(old, posed.rotation_mode)
            own = limit.clamped(own) if (limit := limit_of(posed, IDENTITY)) else own
            turn = multiply(inverse((carried if posed.bone.use_inherit_rotation else whole).rotations), move.rotations)
            turned = norm(to_rotvec(turn)) > _UNSEEN
            if turned.any() and (name, "rotation") not in fixed:
                new = multiply(own, multiply(inverse(axes[name]), multiply(turn, axes[name])))
                new = from_quaternions(new, posed.rotation_mode, old)
                changes.append(Change(posed, rotation_name(posed), old, np.where(turned[:, None], new, old)))
            shifts_m = carried.undo(move.apply(heads_m[name])) - heads_m[name]
            shifts_m *= norm(shifts_m)[:, None] > _UNSEEN
            if shifts_m.any() and not posed.bone.use_connect and (name, "location") not in fixed:
                base, holder = multiply(axes[name], inverse(own)), name
                if posed.parent and not posed.bone.use_inherit_rotation:
                    base, holder = axes[posed.parent.name], posed.parent.name
                shifts_m = rotate(multiply(target.rest.axes(holder), inverse(base)), shifts_m)
                old = self._values(posed, "location")
                changes.append(Change(posed, "location", old, old + target.rest.locations(name, shifts_m)))
        return changes

    def _values(self, posed: Any, name: str) -> Array:
        own = self.channels.values(posed, name)
        return np.broadcast_to(own, (self.channels.span.count, own.shape[1]))

    def _take_up_slack(self, moves: dict[str, _Move], was: Pose, heads_m: dict[str, Array]) -> None:
        """A goal that was out of reach comes to the ankle, or a leg that can now reach it would go too far."""
        target, rest = self.target, self.target.rest
        for foot, leg in zip(target.parts.feet, target.parts.legs) if target.parts else ():
            if not (goal := target.goals.get(leg.ankle)):
                continue
            rest_m = rest.head_m(goal) - rest.head_m(target.motion.skeleton.names[leg.ankle])
            slack_m: Array = was.positions_m[leg.ankle] + rotate(was.rotations[leg.ankle], rest_m) - heads_m[goal]
            for name, move in moves.items():
                if target.controls.get(foot) in carriers(rest.owner.pose.bones[name]):
                    is_moved = norm(move.to_m - move.from_m)[:, None] > _UNSEEN
                    moves[name] = replace(move, from_m=move.from_m - slack_m * is_moved)

    def _object_changes(self, scene: Any, move: _Move, now: Pose) -> Iterator[Change]:
        if max(np.abs(move.to_m - move.from_m).max(), np.abs(move.rotations[:, 1:]).max()) > _UNSEEN:
            reading = read(self.subject.owner, self.channels, scene)
            old, rotations = reading.unscaled, reading.unscaled.rotations.copy()
            rotations[:, OBJECT] = multiply(move.rotations, rotations[:, OBJECT])
            paths_m = {**old.translations_m, OBJECT: now.positions_m[OBJECT]}
            moved = replace(old, rotations=rotations, translations_m=paths_m)
            yield from changes_of(self.subject.owner, self.channels, reading, moved)

    def _overridden(self) -> set[tuple[str, str]]:
        """Each bone's rotation or location that a constraint sets on every frame, and that needs no keys."""
        owner, found = self.subject.owner, set()
        changing = {path for path, _ in self.channels.curves} | {one.data_path for one in owner.animation_data.drivers}
        for posed in owner.pose.bones:
            for one in acting(posed):
                if one.influence < 1 or one.path_from_id("influence") in changing or not has_target(one):
                    continue
                if one.type == "IK" and not aims(posed, one):
                    found |= {(name, kind) for name in chain(posed, one)[:2] for kind in ("rotation", "location")}
                elif copied(one):
                    kinds = {"COPY_ROTATION": ["rotation"], "COPY_LOCATION": ["location"]}
                    found |= {(posed.name, kind) for kind in kinds.get(one.type, ("rotation", "location"))}
        return found


def passes_a_limit(changes: list[Change]) -> bool:
    """Whether these would take a bone past a limit that the action kept within."""
    for change in (one for one in changes if one.name.startswith("rotation") and hasattr(one.owner, "bone")):
        limit = limit_of(change.owner, IDENTITY)
        if limit and limit.acts(to_quaternions(change.new, change.owner.rotation_mode)).any():
            return True
    return False


@dataclass(frozen=True, eq=False)
class _Move:
    """What the fix does to a joint, in the world."""

    rotations: Array
    from_m: Array
    to_m: Array

    @classmethod
    def of(cls, was: Pose, now: Pose, joint: int) -> _Move:
        rotations = multiply(now.rotations[joint], inverse(was.rotations[joint]))
        return cls(rotations, was.positions_m[joint], now.positions_m[joint])

    def apply(self, points_m: Array) -> Array:
        return self.to_m + rotate(self.rotations, points_m - self.from_m)

    def undo(self, points_m: Array) -> Array:
        return self.from_m + rotate(inverse(self.rotations), points_m - self.to_m)
