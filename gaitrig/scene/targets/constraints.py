"""What a rig's constraints tie its bones to."""

from __future__ import annotations

from typing import Any

from ..animation.bone_names import in_paths

_MOVES = ("location", "rotation")
TRACKING = ("DAMPED_TRACK", "TRACK_TO", "LOCKED_TRACK")
_COPIES = ("COPY_TRANSFORMS", "COPY_ROTATION", "COPY_LOCATION")


def acting(posed: Any) -> list[Any]:
    return [one for one in posed.constraints if not one.mute and one.is_valid and one.influence > 0]


def aimed_at(constraint: Any, prefix: str = "") -> str | None:
    """The bone that is its target, or with the prefix "pole_", its pole."""
    owner, name = getattr(constraint, f"{prefix}target", None), getattr(constraint, f"{prefix}subtarget", "")
    return name if owner == constraint.id_data and name in owner.pose.bones else None


def copied(constraint: Any) -> str | None:
    """The bone whose rotation, location or both it takes over unchanged."""
    if constraint.type not in _COPIES or getattr(constraint, "mix_mode", "REPLACE") != "REPLACE":
        return None
    whole = all(getattr(constraint, f"use_{x}", True) and not getattr(constraint, f"invert_{x}", False) for x in "xyz")
    return aimed_at(constraint) if whole else None


def parent_by(constraint: Any) -> str | None:
    """The bone that it makes a parent."""
    if constraint.type == "ARMATURE":
        return next((aimed_at(one) for one in constraint.targets if one.weight > 0.5), None)
    return aimed_at(constraint) if constraint.type == "CHILD_OF" and constraint.influence > 0.5 else None


def chain(posed: Any, constraint: Any) -> list[str]:
    """The bones that a constraint on this bone rotates, from the tip."""
    if constraint.type not in ("IK", "SPLINE_IK"):
        return [posed.name]
    bones = [posed, *posed.parent_recursive][0 if getattr(constraint, "use_tail", True) else 1 :]
    return [bone.name for bone in bones[: constraint.chain_count or None]]


def reaching(owner: Any, *names: str) -> set[str]:
    """The bones and all that can move them, through parents and constraints."""
    found, waiting = set(), list(names)
    while waiting:
        if (name := waiting.pop()) not in found:
            found.add(name)
            posed = owner.pose.bones[name]
            ties = [tie for one in posed.constraints for tie in (one, *getattr(one, "targets", ()))]
            waiting += filter(None, [aimed_at(tie, prefix) for tie in ties for prefix in ("", "pole_")])
            waiting += [posed.parent.name] if posed.parent else []
    return found


def has_target(constraint: Any) -> bool:
    """A targetless IK constraint acts only while the user drags a bone, and others that need one never do."""
    return any(getattr(tie, "target", None) for tie in getattr(constraint, "targets", [constraint]))


def aims(posed: Any, constraint: Any) -> bool:
    """Whether it only points its bone at its target."""
    is_short_ik = constraint.type == "IK" and chain(posed, constraint) == [posed.name]
    return is_short_ik or constraint.type in (*TRACKING, "STRETCH_TO")


def carriers(posed: Any) -> list[str]:
    """The bone, the one that takes it along as a parent does, and so on."""
    found: list[str] = []
    while posed and posed.name not in found:
        found.append(posed.name)
        ties = [one for one in acting(posed) if one.influence > 0.5]
        placing = (one for one in ties if one.type != "COPY_ROTATION" and one.owner_space in ("WORLD", "POSE"))
        leader = next(filter(None, [*map(copied, placing), *map(parent_by, ties)]), None)
        posed = posed.id_data.pose.bones[leader] if leader else posed.parent
    return found


def is_tied_within(constraint: Any) -> bool:
    """Whether all its targets are bones of its own armature."""
    ties = getattr(constraint, "targets", [constraint])
    return all(map(aimed_at, ties)) and getattr(constraint, "pole_target", None) in (None, constraint.id_data)


def constrained(owner: Any) -> frozenset[str]:
    """The bones that a constraint or a driver moves, and those that a constraint goes by."""
    drivers = owner.animation_data.drivers if owner.animation_data else ()
    moving = [one.data_path for one in drivers if not one.mute and one.data_path.rpartition(".")[2].startswith(_MOVES)]
    found: set[str | None] = {*in_paths(moving)}
    for posed in owner.pose.bones:
        for one in acting(posed):
            if ties := [tie for tie in getattr(one, "targets", [one]) if getattr(tie, "target", None)]:
                found.update(chain(posed, one), (aimed_at(tie, prefix) for tie in ties for prefix in ("", "pole_")))
    return frozenset(filter(None, found))
