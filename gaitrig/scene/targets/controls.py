"""Which of a plain IK rig's bones an animator moves: found from its constraints, unless the user has picked them."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ...core.body.parts import BodyMap, Leg
from ...core.errors import GaitRigError
from ...core.maths.rotations import norm
from .constraints import aimed_at, aims, carriers, chain, copied, reaching
from .skeletons import BoneTree
from .target import control_roles

_AT_BALL = 0.25  # of the way from the ball to the ankle


@dataclass(frozen=True)
class Picks:
    named: dict[str, str]  # by role
    feet: dict[str, int]  # each foot and toe control -> its joint
    goals: dict[int, str]  # as in `Target`

    @classmethod
    def of(cls, tree: BoneTree, parts: BodyMap, picked: Mapping[str, str]) -> Picks:
        joints = {"torso": parts.pelvis}
        for side, leg in _sided(parts):
            toe = leg.ball if leg.ball is not None and tree.bones[leg.ball] else leg.ankle
            joints |= {f"{side}_foot": leg.ankle, f"{side}_toe": toe, f"{side}_pole": leg.knee}
        for role, name in picked.items():
            if role not in joints:
                raise GaitRigError(f'"{role}" is no kind of control', f"Use {', '.join(control_roles(parts.feet))}")
            if name not in reaching(tree.rest.owner, moved := str(tree.bones[joints[role]])):
                raise GaitRigError(f'the {_label(role)}, "{name}", does not move bone "{moved}"', "Pick another")
        found = _found(tree, parts)
        named = {role: name for role, name in found.items() if name not in picked.values()} | dict(picked)
        feet = {name: joints[role] for role, name in named.items() if role.endswith(("foot", "toe"))}
        for side, leg in _sided(parts):
            if (control := named.get(f"{side}_foot")) and (pivot := _ball_pivot(tree, leg, control)):
                feet |= {control: joints[f"{side}_toe"], pivot: leg.ankle}
        return cls(named, feet, {leg.ankle: str(aimed_at(ik)) for leg in parts.legs if (ik := _leg_ik(tree, leg))})

    @property
    def torso(self) -> str | None:
        return self.named.get("torso")

    @property
    def poles(self) -> list[str]:
        return [name for role, name in self.named.items() if role.endswith("pole")]

    def joint_carrying(self, posed: Any) -> int | None:
        """The joint of the foot or toe control that carries the bone."""
        return next((self.feet[name] for name in carriers(posed) if name in self.feet), None)


def check_picks(owner: Any, picked: Mapping[str, str]) -> None:
    for role, name in picked.items():
        if name not in owner.pose.bones:
            raise GaitRigError(f'the {_label(role)}, "{name}", is not one of its bones', "Pick it again")
        if list(picked.values()).count(name) > 1:
            raise GaitRigError(f'bone "{name}" is picked for more than one control', "Pick another for one of them")


def handle(posed: Any, others: Iterable[str]) -> str:
    """The bone by which an animator would move this one: its topmost carrier that takes none of the `others` along."""
    bones = posed.id_data.pose.bones
    shared = {above for name in others for above in carriers(bones[name])}
    own = [bones[name] for name in carriers(posed) if name not in shared] or [posed]
    free = [one for one in own if not one.bone.use_connect and not all(one.lock_location)] or own
    return str(([one for one in free if one.custom_shape] or free)[-1].name)


def _sided(parts: BodyMap) -> list[tuple[str, Leg]]:
    return [(foot.removesuffix("_foot"), leg) for foot, leg in zip(parts.feet, parts.legs)]


def _label(role: str) -> str:
    return f"{role.replace('_', ' ')} control"


def _found(tree: BoneTree, parts: BodyMap) -> dict[str, str]:
    bones, pelvis, found = tree.rest.owner.pose.bones, str(tree.bones[parts.pelvis]), {}
    solved = {side: ik for side, leg in _sided(parts) if (ik := _leg_ik(tree, leg))}
    goals = {side: str(aimed_at(ik)) for side, ik in solved.items()}
    for side, leg in _sided(parts):
        if side not in solved:
            continue
        others = [pelvis, *(name for own, name in goals.items() if own != side)]
        found[f"{side}_foot"] = foot = handle(bones[goals[side]], others)
        if pole := aimed_at(solved[side], "pole_"):
            found[f"{side}_pole"] = handle(bones[pole], [*others, goals[side], str(tree.bones[leg.knee])])
        toe = leg.ball is not None and tree.bones[leg.ball]
        for name in _leaders(bones, [toe])[1:] if toe else ():
            if foot in carriers(bones[name]) and name not in carriers(bones[goals[side]]):
                found[f"{side}_toe"] = name
    if solved:
        root = [str(tree.bones[tree.root])] if tree.root is not None else []
        if (torso := handle(bones[pelvis], [*goals.values(), *root])) != pelvis and _is_aloft(tree, parts, torso):
            found["torso"] = torso
    return found


def _is_aloft(tree: BoneTree, parts: BodyMap, name: str) -> bool:
    """Nearer to the pelvis than to the feet, unlike a second root."""
    pelvis_m, ankle_m = (tree.rest.head_m(str(tree.bones[joint])) for joint in (parts.pelvis, parts.legs[0].ankle))
    return bool(norm(tree.rest.head_m(name) - pelvis_m) < norm(tree.rest.head_m(name) - ankle_m))


def _leaders(bones: Any, names: Sequence[str]) -> list[str]:
    """These bones, those whose rotation they copy, and so on."""
    found = list(names)
    for name in found:
        ties = (one for one in bones[name].constraints if one.type != "COPY_LOCATION" and not one.mute)
        found += [leader for leader in map(copied, ties) if leader and leader not in found]
    return found


def _leg_ik(tree: BoneTree, leg: Leg) -> Any:
    """The constraint that bends its knee, whichever way an IK/FK switch stands."""
    bones, skeleton = tree.rest.owner.pose.bones, tree.skeleton
    knees: Collection[str] = _leaders(bones, [str(tree.bones[leg.knee])])
    lower = [name for joint in skeleton.lineage(leg.ankle) if joint >= leg.knee and (name := tree.bones[joint])]
    for posed in (bones[name] for name in _leaders(bones, lower)):
        for one in (one for one in posed.constraints if one.type == "IK" and not one.mute and aimed_at(one)):
            if set(chain(posed, one)) & set(knees):
                return one
    return None


def _ball_pivot(tree: BoneTree, leg: Leg, control: str) -> str | None:
    """In a reverse foot, the toes stay with the control, and this bone lifts the heel about the ball."""
    rest, bones = tree.rest, tree.rest.owner.pose.bones
    if leg.ball is None or not (toe := tree.bones[leg.ball]) or not (ik := _leg_ik(tree, leg)):
        return None
    above = carriers(bones[aimed_at(ik)])
    tied = {*_leaders(bones, [toe]), *(aimed_at(one) for one in bones[toe].constraints if aims(bones[toe], one))}
    top = next((at for at, name in enumerate(above) if name in tied), 0)
    if control not in above[top:]:
        return None
    ball_m = rest.head_m(toe)
    near_m = _AT_BALL * norm(rest.head_m(str(tree.bones[leg.ankle])) - ball_m)
    free = (name for name in above[:top] if not bones[name].constraints)
    return next((name for name in free if norm(rest.head_m(name) - ball_m) < near_m), None)
