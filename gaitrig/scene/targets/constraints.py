"""What a rig's constraints tie its bones to."""

from __future__ import annotations

from typing import Any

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


def reaching(owner: Any, name: str) -> set[str]:
    """The bone and all that can move it, through parents and constraints."""
    found, waiting = set(), [name]
    while waiting:
        if (name := waiting.pop()) not in found:
            found.add(name)
            posed = owner.pose.bones[name]
            ties = [tie for one in posed.constraints for tie in (one, *getattr(one, "targets", ()))]
            waiting += filter(None, [aimed_at(tie, prefix) for tie in ties for prefix in ("", "pole_")])
            waiting += [posed.parent.name] if posed.parent else []
    return found
