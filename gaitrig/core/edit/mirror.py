"""A take with left and right exchanged, and its contacts too."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..anim.kinematics import pose, world_positions_m
from ..anim.motion import Motion
from ..body.body import Body
from ..body.followers import attached, fixed_followers, placed
from ..body.parts import carriers
from ..body.paws import across_m
from ..body.reference import LEFT
from ..body.symmetry import Symmetry, reflection
from ..checks.quality import assess
from ..correct.posture.goals import Unedited
from ..correct.settings import Settings
from ..gait.analysis import Analysis
from ..gait.contacts import Contact
from ..gait.ground import Ground
from ..maths.progress import Steps, finish
from ..maths.rotations import UP, Array, cross, from_matrix, inverse, multiply, norm, reject, rotate, unit
from ..pipeline import Result, fix_steps
from ..retarget.rotations import Reference
from .analysed import Analysed
from .holding import without_scene
from .pelvis import with_pelvis

_FACES = np.cos(np.radians(60))  # a fighter stands this far round and still faces forward
_ON_AXIS_M = 0.25
_EXACT_M = 5e-4
_STILL = 1e-6


def mirror(take: Analysed) -> Result:
    """It starts where the take does."""
    return finish(mirror_steps(take))


def mirror_steps(take: Analysed) -> Steps[Result]:
    was, body = take.motion, take.found.body
    reference = pose(Reference.of(was, body, take.character.skin).reference).rotations
    symmetry = Symmetry.of(was, body.parts, np.concatenate([reference[at] for at in range(len(reference) - 1)]))
    normal, point_m = _plane(was, body, symmetry.left)
    flip, shift_m = reflection(normal), 2 * normal * (normal @ point_m)
    followers = fixed_followers(was, body.parts)
    image = _mirrored(was, body, symmetry, flip, shift_m)
    motion = attached(image, followers)
    contacts = tuple(_exchanged(one, flip, shift_m) for one in take.found.contacts)
    found = Analysis(body, _ground(take.found.ground, flip), contacts, made=True)
    yield 0.3

    joints = [joint for joint in carriers(body.parts) if joint in symmetry.partners and joint not in body.parts.tail]
    images_m = world_positions_m(was)[:, [symmetry.partners[joint] for joint in joints]] @ flip + shift_m
    if norm(world_positions_m(motion)[:, joints] - images_m).max() < _EXACT_M * body.size:
        # A pair that follows the limbs may do so loosely, and then each as the other did.
        pairs = [one.joint for one in followers if symmetry.partners.get(one.joint, one.joint) != one.joint]
        world = pose(image, pairs)
        motion = placed(motion, *({at: own[at] for at in pairs} for own in (world.rotations, world.positions_m)))
        if not (take.character.shoes or take.character.body):  # soles that were learnt from the take go with it
            found = replace(found, body=_with_soles_exchanged(body, symmetry))
        return Result(motion, found, assess(motion, motion, found.body, found.ground, contacts))
    # One side is longer than the other, so what touched must be brought back.
    held = without_scene([replace(one, target_m=None) for one in contacts], Unedited(motion), body)
    character = replace(take.character, followers=followers, body=body)
    known = replace(found, contacts=tuple(held))
    result = yield from fix_steps(motion, Settings(skip_frames=0), held, known, character=character)
    return replace(result, analysis=replace(result.analysis, contacts=contacts, lapped=None))


def _other_side(name: str) -> str:
    """Of a site or a support."""
    side, _, kind = name.partition("_")
    return {"left": f"right_{kind}", "right": f"left_{kind}"}.get(side, name)


def _plane(motion: Motion, body: Body, left: Array) -> tuple[Array, Array]:
    """Its normal and a point: the character's own middle, unless the take starts away from that or across it."""
    parts, first = body.parts, motion.take(slice(1))
    at_m = pose(first, [leg.hip for leg in parts.legs]).positions_m
    normal = unit(reject(left, UP)) if abs(left[2]) < _FACES else LEFT
    across = unit(reject(across_m(at_m, parts)[0], UP))
    normal = normal if abs(across @ normal) > _FACES else cross(UP, normal)
    above, start_m = motion.skeleton.lineage(parts.pelvis)[1:], at_m[parts.pelvis][0]
    paths_m = pose(motion, above).positions_m
    origins_m = [paths_m[joint][0] for joint in (*above[::-1], -1) if np.ptp(paths_m[joint], axis=0).max() < _STILL]
    origins_m += [at_m[joint][0] for joint in above]
    return normal, next((one for one in origins_m if abs((start_m - one) @ normal) < _ON_AXIS_M * body.size), start_m)


def _mirrored(motion: Motion, body: Body, symmetry: Symmetry, flip: Array, shift_m: Array) -> Motion:
    """A joint with no partner keeps its own motion, and so does one above the hips that stands still."""
    skeleton, pelvis, was = motion.skeleton, body.parts.pelvis, pose(motion)
    above, rotations, paths_m = skeleton.lineage(pelvis), motion.rotations.copy(), dict(motion.translations_m)
    turns, places_m = {-1: was.rotations[-1]}, {-1: was.positions_m[-1]}

    def moves(joint: int) -> bool:
        return bool(np.ptp(was.positions_m[joint], axis=0).max() > _STILL or _turns(was.rotations[joint]))

    idle = {joint for joint in range(len(skeleton.names)) if not moves(joint)}
    posed = {joint for joint in idle if norm(motion.rotations[0, joint, 1:]) > _STILL}
    posed |= {joint for joint in paths_m if norm(paths_m[joint][0] - skeleton.offsets_m[joint]) > _STILL}
    for joint, parent in enumerate(skeleton.parents):
        back, partner = inverse(turns[parent]), symmetry.partners.get(joint)
        is_loose = parent in above[1:] or parent < 0  # the body's turns do not reach it
        stays = is_loose and joint != pelvis and {joint, partner} <= (idle if partner == joint else idle - posed)
        if partner is not None and not stays:
            only_travels = joint in above[1:] and norm(was.rotations[joint][:, 1:]).max() < _STILL
            if not skeleton.is_end[joint] and not only_travels:
                # A reflection is a half turn and a change of sign, and the two signs cancel.
                image = multiply(from_matrix(-flip), was.rotations[partner])
                rotations[:, joint] = multiply(back, multiply(image, from_matrix(-symmetry.frames[joint])))
            if joint in paths_m or partner in paths_m:
                if is_loose or parent in idle:
                    image_m = was.positions_m[partner] @ flip + shift_m
                    paths_m[joint] = rotate(back, image_m - places_m[parent])
                else:
                    away_m = motion.translation_m(partner) - symmetry.rest_m[partner]
                    paths_m[joint] = symmetry.rest_m[joint] + away_m @ symmetry.frames[parent]
        turns[joint] = multiply(turns[parent], rotations[:, joint])
        places_m[joint] = places_m[parent] + rotate(turns[parent], paths_m.get(joint, skeleton.offsets_m[joint]))
    made = replace(motion, rotations=rotations, translations_m=paths_m)
    return with_pelvis(made, body.parts, was.positions_m[pelvis] @ flip + shift_m, turns[pelvis])


def _turns(rotations: Array) -> bool:
    return bool(norm(multiply(rotations, inverse(rotations[0]))[:, 1:]).max() > _STILL)


def _with_soles_exchanged(body: Body, symmetry: Symmetry) -> Body:
    soles = []
    for side, (leg, own) in enumerate(zip(body.parts.legs, body.soles)):
        other = body.soles[side ^ 1]
        foot, toes = symmetry.frames[leg.ankle], symmetry.frames[own.toes or leg.ankle]
        points = {name: getattr(other, name) @ foot for name in ("up", "heel_m", "ball_m")}
        soles.append(replace(other, toes=own.toes, tip_m=other.tip_m @ toes, **points))
    return body.with_soles(soles)


def _exchanged(contact: Contact, flip: Array, shift_m: Array) -> Contact:
    target_m = contact.target_m and tuple((flip @ contact.target_m + shift_m).tolist())
    return replace(
        contact, effector=_other_side(contact.effector), support=_other_side(contact.support), target_m=target_m
    )


def _ground(ground: Ground, flip: Array) -> Ground:
    treads, drops_m = (
        None if values is None else values[:, np.arange(values.shape[1]) ^ 1]
        for values in (ground.treads, ground.drops_m)
    )
    if treads is not None:
        treads = np.concatenate([treads[..., :1], treads[..., 1:] @ flip], -1)
    return Ground(ground.height_m, treads, ground.treadmill_m_s @ flip[:2, :2], drops_m=drops_m)
