"""The reference pose (thesis 5.1.2): upright and facing -Y, pelvis level, knees extended, feet flat, arms in a T.

Two skeletons in this pose agree bone for bone, whatever their own rest poses, so rotations from it can be shared.
"""

from __future__ import annotations

from dataclasses import replace
from itertools import pairwise

import numpy as np

from ..anim.kinematics import pose, world_positions_m
from ..anim.motion import Motion, Skeleton
from ..maths.rotations import (
    IDENTITY,
    UP,
    Array,
    angle_between,
    between,
    cross,
    dot,
    frame,
    from_axis_angle,
    inverse,
    multiply,
    norm,
    reject,
    rotate,
    to_rotvec,
    unit,
)
from .body import Body
from .parts import Arm, BodyMap
from .tracks import BALL, TIP

LEFT, AHEAD = np.array([1.0, 0.0, 0.0]), np.array([0.0, -1.0, 0.0])
_NEAR_ZERO_RAD = np.radians(40)
_MOST_SAMPLES = 600
_MOST_LEAN_RAD, _MOST_TILT_RAD = np.radians(15), np.radians(3)  # of an upright back: forwards, and to the side
_STRAIGHT_RAD = np.radians(8)  # between the back and the line from ankles to neck
_MOST_CROUCH_RAD = np.radians(40)  # of that line
_LOPSIDED_RAD = np.radians(12)
_BENT_RAD = np.radians(30)  # an elbow that is modelled so shows its hinge
_POSED_RAD = np.radians(0.5)
_SHORTEST_VERTEBRA = 0.12  # of the trunk; a shorter one may point anywhere


class Posing:
    def __init__(self, one_frame: Motion) -> None:
        world, joints = pose(one_frame), range(len(one_frame.skeleton.names))
        self._start, self.skeleton = one_frame, one_frame.skeleton
        self.positions_m = np.concatenate([world.positions_m[joint] for joint in joints])
        self.rotations = np.concatenate([world.rotations[joint] for joint in joints])

    def bone_m(self, start: int, end: int) -> Array:
        return self.positions_m[end] - self.positions_m[start]

    def in_world(self, joint: int, vector: Array) -> Array:
        return rotate(self.rotations[joint], vector)

    def turn(self, joint: int, turn: Array) -> None:
        """Turn a joint and all that hangs from it."""
        moved = [joint]
        for one in moved:
            moved.extend(self.skeleton.children[one])
        self.rotations[moved] = multiply(turn, self.rotations[moved])
        self.positions_m[moved] = self.positions_m[joint] + rotate(
            turn, self.positions_m[moved] - self.positions_m[joint]
        )

    def aim(self, joint: int, end: int, direction: Array) -> None:
        self.turn(joint, between(self.bone_m(joint, end), direction))

    def align(self, joint: int, now: tuple[Array, Array], wanted: tuple[Array, Array]) -> None:
        """Take the first direction exactly on to its wanted one, and the second as near as can be."""
        self.turn(joint, multiply(frame(*wanted), inverse(frame(*now))))

    def motion(self) -> Motion:
        parents = np.vstack([self.rotations, IDENTITY])[list(self.skeleton.parents)]
        return replace(self._start, rotations=multiply(inverse(parents), self.rotations)[None])


def standing_pose(motion: Motion, parts: BodyMap) -> tuple[Motion, bool]:
    """One upright frame, and whether it was made so: as the zero pose, or by the user. If not, the take shows how."""
    motion = motion.thinned(_MOST_SAMPLES)
    paths = {joint: np.median(path, axis=0)[None] for joint, path in motion.translations_m.items()}
    zero = replace(Motion.at_rest(motion.skeleton, motion.frame_time_s), translations_m=paths)
    posing, own = Posing(zero), posed_joints(motion.skeleton, parts)
    is_captured = _is_lopsided(posing.positions_m, parts) and _comes_near_zero(motion, parts)
    stands = _stands(posing.positions_m, parts) and not is_captured
    moves = np.ptp(motion.rotations, axis=0).max() > 1e-4
    if own:
        posing = Posing(replace(zero, rotations=_users_rotations(motion.skeleton, parts)[None]))
        stands = True
    elif not stands:
        posing = Posing(replace(zero, rotations=_usual_rotations(motion, parts, is_captured)[None]))
    trunk, left = _trunk_m(posing.positions_m, parts), posing.bone_m(parts.legs[1].hip, parts.legs[0].hip)
    is_as_made = stands or not moves
    posing.align(parts.pelvis, (_up(posing.positions_m, parts) if is_as_made else trunk, left), (UP, LEFT))
    leans = angle_between(_trunk_m(posing.positions_m, parts), UP) > _MOST_LEAN_RAD
    if (leans or is_captured) and not own & {parts.pelvis, *parts.spine}:
        _straighten_back(posing, parts, is_captured, own)
    if is_captured and not own and len(parts.legs) == 2:
        _match_feet(posing, parts)
        _raise_head(posing, parts)
    return posing.motion(), stands


def posed_joints(skeleton: Skeleton, parts: BodyMap) -> set[int]:
    """Those that the user's reference pose rotates on their parents."""
    if not parts.reference:
        return set()
    return set(np.flatnonzero(norm(to_rotvec(_users_rotations(skeleton, parts))) > _POSED_RAD).tolist())


def _users_rotations(skeleton: Skeleton, parts: BodyMap) -> Array:
    world, given = np.tile(IDENTITY, (len(skeleton.names) + 1, 1)), parts.reference or {}
    for joint, (name, parent) in enumerate(zip(skeleton.names, skeleton.parents)):
        world[joint] = given.get(name, world[parent])
    return multiply(inverse(world[list(skeleton.parents)]), world[:-1])


def _usual_rotations(motion: Motion, parts: BodyMap, is_captured: bool) -> Array:
    """The mean of the take's most upright frames."""
    lean_rad = angle_between(_trunk_m(world_positions_m(motion).swapaxes(0, 1), parts), UP)
    weights = np.exp(-((lean_rad / 0.15) ** 2).clip(0, 30))
    best = motion.rotations[lean_rad.argmin()]
    usual = unit(np.einsum("f,fj,fjq->jq", weights, np.sign(dot(motion.rotations, best)), motion.rotations))
    above = motion.skeleton.lineage(parts.pelvis)
    usual[above] = best[above]
    # Many such skeletons still have a straight back at zero, which is truer than any performer's usual one.
    unturned = np.abs(usual[:, 0]) > np.cos(_NEAR_ZERO_RAD / 2)
    if not is_captured and len(parts.spine) > 1 and unturned[list(parts.spine[1:])].all():
        usual[[joint for joint in (*parts.spine, *parts.neck, parts.head) if joint and unturned[joint]]] = IDENTITY
    return usual


def _up(at_m: Array, parts: BodyMap) -> Array:
    """Of a pose that someone made. It bends forwards as its maker meant it to, unless the whole figure is tilted."""
    trunk, hips = _trunk_m(at_m, parts), at_m[[leg.hip for leg in parts.legs]].mean(0)
    plumb = unit(trunk + hips - at_m[[leg.ankle for leg in parts.legs]].mean(0))
    if angle_between(trunk, plumb) < _STRAIGHT_RAD and np.abs(unit(trunk)).max() < np.cos(_MOST_LEAN_RAD):
        return trunk
    up = next((np.round(one) for one in (unit(trunk), plumb) if np.abs(one).max() > np.cos(_MOST_LEAN_RAD)), None)
    if up is None:
        return UP if plumb[2] > np.cos(_MOST_CROUCH_RAD) else trunk
    left = unit(at_m[parts.legs[0].hip] - at_m[parts.legs[1].hip])
    is_tilted = min(abs(up @ left), abs(reject(plumb, up) @ left)) > np.sin(_MOST_TILT_RAD)
    return reject(up, left) if is_tilted else up


def _straighten_back(posing: Posing, parts: BodyMap, is_captured: bool, own: set[int]) -> None:
    """The legs stay as they are. So does the head, which looks ahead, unless it is seen to lean with the back."""
    was, at = posing.rotations.copy(), posing.positions_m
    chain = [parts.pelvis, *parts.spine, *parts.neck[:1]]
    shortest_m = _SHORTEST_VERTEBRA * norm(_trunk_m(at, parts))
    for joint, above in pairwise(chain):
        bone_m = posing.bone_m(joint, above)
        if norm(bone_m) > shortest_m and _MOST_LEAN_RAD < angle_between(bone_m, UP) < np.pi / 2:
            posing.aim(joint, above, UP)
    posing.turn(parts.pelvis, between(_trunk_m(at, parts), UP))
    if is_captured and parts.spine and parts.arms[0] and parts.arms[1]:
        across = posing.bone_m(parts.arms[1].shoulder, parts.arms[0].shoulder)
        for joint in parts.spine:
            posing.turn(joint, from_axis_angle(UP, -np.arctan2(across[1], across[0]) / len(parts.spine)))
    for leg in parts.legs:
        posing.turn(leg.hip, multiply(was[leg.hip], inverse(posing.rotations[leg.hip])))
    if (head := parts.head) is None or own & {*parts.neck, head}:
        return
    back = multiply(was[head], inverse(posing.rotations[head]))
    crowns = [unit(posing.bone_m(head, child)) for child in posing.skeleton.children[head]]
    if not any(crown[2] > max(np.cos(_MOST_LEAN_RAD), rotate(back, crown)[2]) for crown in crowns):
        posing.turn((*parts.neck, head)[0], back)


def _match_feet(posing: Posing, parts: BodyMap) -> None:
    """In the middle of a step the lower foot is the flatter one, and shows how the other would stand."""
    low, high = sorted(parts.legs, key=lambda leg: posing.positions_m[leg.ankle, 2])
    if low.ball is not None and low.tip is not None and (toes_m := posing.bone_m(low.ball, low.tip))[2] > 0:
        posing.turn(low.ankle, between(toes_m, reject(toes_m, UP)))  # it stands on its heel
    for flat, lifted in zip(pairwise(low.joints[2:]), pairwise(high.joints[2:])):
        rise, now = unit(posing.bone_m(*flat))[2], posing.bone_m(*lifted)
        level = unit(reject(now, UP))
        posing.aim(*lifted, (level if level @ AHEAD > 0 else AHEAD) * np.sqrt(max(0, 1 - rise**2)) + rise * UP)


def _raise_head(posing: Posing, parts: BodyMap) -> None:
    """Neck and crown lean neither sideways, nor further than modelled ones do."""
    if parts.head is None:
        return
    bones = [(neck, parts.head) for neck in parts.neck[:1]]
    crowns = posing.skeleton.children[parts.head]
    for joint, above in bones + [(parts.head, crown) for crown in crowns if len(crowns) == 1]:
        bone_m = posing.bone_m(joint, above)
        if bone_m.any() and angle_between(bone_m, UP) < _MOST_CROUCH_RAD:
            head = posing.rotations[parts.head].copy()
            posing.aim(joint, above, UP + AHEAD * np.clip(bone_m @ AHEAD / bone_m[2], 0, np.tan(_MOST_LEAN_RAD)))
            if joint != parts.head:
                posing.turn(parts.head, multiply(head, inverse(posing.rotations[parts.head])))


def _is_lopsided(at_m: Array, parts: BodyMap) -> bool:
    """Whether the left limbs fail to mirror the right ones, as they do in any pose that was modelled."""
    left = unit(at_m[parts.legs[0].hip] - at_m[parts.legs[1].hip])
    pairs = [[leg.joints[:3] for leg in parts.legs[:2]]]
    pairs += [[[arm.shoulder, arm.elbow, arm.wrist] for arm in parts.arms if arm]] if all(parts.arms) else []
    one, other = np.diff(at_m[np.array(pairs)], axis=2).swapaxes(0, 1)
    return bool(angle_between(one, other - 2 * left * dot(other, left)[..., None]).max() > _LOPSIDED_RAD)


def _comes_near_zero(motion: Motion, parts: BodyMap) -> bool:
    """Whether the zero pose is one that a body could take, and not a heap of bones that each lie along an axis."""
    joints = [joint for leg in parts.legs for joint in leg.joints[:3]]
    return bool(norm(to_rotvec(motion.rotations[:, joints])).max(1).min() < _NEAR_ZERO_RAD)


def reference_pose(standing: Motion, is_zero: bool, motion: Motion, body: Body) -> Motion:
    """`standing` with its limbs set straight. `motion` shows how the elbows bend, where the zero pose does not."""
    posing, parents = Posing(standing), standing.skeleton.parents
    for leg, sole, hinge in zip(body.parts.legs, body.soles, body.knee_hinges):
        posing.align(
            leg.hip, (posing.bone_m(leg.hip, leg.knee), posing.in_world(parents[leg.knee], hinge)), (-UP, LEFT)
        )
        posing.aim(leg.knee, leg.ankle, -UP)
        posing.align(
            leg.ankle, (posing.in_world(leg.ankle, sole.up), posing.in_world(leg.ankle, sole.ahead)), (UP, AHEAD)
        )
        if sole.toes is not None:
            toes = posing.in_world(sole.toes, sole.tip_m) + (sole.lifts_m[BALL] - sole.lifts_m[TIP]) * UP
            posing.turn(sole.toes, between(toes, reject(toes, UP)))
    for outward, arm in zip((LEFT, -LEFT), body.parts.arms):
        if arm:
            _hold_out(posing, arm, outward, None if is_zero else _elbow_hinge(motion, arm))
    return posing.motion()


def _hold_out(posing: Posing, arm: Arm, outward: Array, hinge: Array | None) -> None:
    if arm.collar is not None and angle_between(posing.bone_m(arm.collar, arm.shoulder), outward) > np.radians(60):
        posing.aim(arm.collar, arm.shoulder, outward)
    posing.aim(arm.shoulder, arm.elbow, outward)
    upper = posing.skeleton.parents[arm.elbow]
    if hinge is not None:
        hinge = posing.in_world(upper, hinge)
    elif angle_between(forearm := posing.bone_m(arm.elbow, arm.wrist), outward) > _BENT_RAD:
        hinge = cross(outward, forearm)
    if hinge is not None:  # in a T-pose the elbow bends forwards
        posing.align(arm.shoulder, (outward, hinge), (outward, cross(outward, AHEAD)))
    posing.aim(arm.elbow, arm.wrist, outward)


def _elbow_hinge(motion: Motion, arm: Arm) -> Array | None:
    """In the frame of the elbow's parent, if the elbow is seen to bend."""
    world = pose(motion.thinned(_MOST_SAMPLES), [arm.shoulder, arm.elbow, arm.wrist])
    shoulder, elbow, wrist = (world.positions_m[joint] for joint in (arm.shoulder, arm.elbow, arm.wrist))
    upper = world.rotations[motion.skeleton.parents[arm.elbow]]
    hinge = rotate(inverse(upper), cross(unit(elbow - shoulder), unit(wrist - elbow))).mean(0)
    return hinge if norm(hinge) > 0.05 else None


def _stands(at_m: Array, parts: BodyMap) -> bool:
    up, left = _trunk_m(at_m, parts), at_m[parts.legs[0].hip] - at_m[parts.legs[1].hip]
    legs = [at_m[leg.hip] - at_m[leg.ankle] for leg in parts.legs]
    checks = [(legs[0] + legs[1], up, 25), (legs[0], up, 40), (legs[1], up, 40)]
    checks += [(at_m[leg.ball] - at_m[leg.ankle], cross(left, up), 75) for leg in parts.legs if leg.ball is not None]
    if parts.arms[0] and parts.arms[1]:
        checks.append((at_m[parts.arms[0].shoulder] - at_m[parts.arms[1].shoulder], left, 20))
    return all(angle_between(one, other) < np.radians(most) for one, other, most in checks)


def _trunk_m(at_m: Array, parts: BodyMap) -> Array:
    """From between the hips to the neck; up the legs, where there is no trunk. `at_m` is indexed by joint."""
    hips = at_m[[leg.hip for leg in parts.legs]].mean(0)
    tops = [*parts.neck[:1]] or [arm.shoulder for arm in parts.arms if arm] or [*parts.spine[-1:]]
    return at_m[tops].mean(0) - hips if tops else hips - at_m[[leg.ankle for leg in parts.legs]].mean(0)
