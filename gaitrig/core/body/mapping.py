"""Which joint is which, from names and from structure."""

from __future__ import annotations

from dataclasses import replace
from functools import lru_cache

import numpy as np

from ..anim.motion import Motion, Skeleton
from ..errors import NoBipedError
from ..maths.rotations import Array, dot, norm, unit
from .animals import Stance, find_stance, limb_pairs, map_animal
from .find_limbs import SIZE_WEIGHT, Limbs, Pairs, build_arm, build_leg, find_limbs, outside, pair_up, whole_leg
from .parts import Arm, BodyMap, Leg, carriers
from .sides import arms_by_legs, by_bones, is_plain, leftness
from .survey import Sample, Survey
from .trunk import with_trunk

_LEGS_TRIED = 12
_MOST_LEG_COST = 0.6  # counting what the arms add to their credit
_MOST_SKINNED_LEG_COST = 1.5  # characters are built less like people than performers are
_MOST_ARM_COST, _MOST_SKINNED_ARM_COST = 4.5, 8.0
_MOST_LONE_ARM_COST = -3.0  # only names can vouch for an arm that has no mirror image
_AS_LONG, _LEAST_HOCK = 0.5, 0.2  # shares of a leg
_LEAST_SHANK = 0.45  # a bird's third bone against its second. A person's foot is shorter
_UPRIGHT = np.radians(40)  # between the trunk and the line of the legs


def loose(skeleton: Skeleton, parts: BodyMap) -> dict[int, int]:
    """The same, of only those joints that do not hang from their carrier."""
    return {joint: by for joint, by in carriers(parts).items() if by >= 0 and by not in skeleton.lineage(joint)}


def without_loose_paths(motion: Motion, parts: BodyMap) -> Motion:
    """Such a joint travels because the body bends, so its usual place is not its place in the zero pose."""
    skeleton = motion.skeleton
    bent = {one for joint in loose(skeleton, parts) for one in skeleton.lineage(joint) if skeleton.offsets_m[one].any()}
    bent -= {*skeleton.lineage(parts.pelvis)}
    return replace(motion, translations_m={at: path for at, path in motion.translations_m.items() if at not in bent})


def map_body(motion: Motion, bulks: Array | None = None) -> BodyMap:
    """Find the legs, and whatever else of a person or an animal the skeleton has.

    Units, the up axis and the zero pose do not matter, and one frame is enough. `bulks` is the volume of the skin
    on each joint. The parents are taken as they are: `find_anatomy` repairs them first.
    Raises NoBipedError if it has no legs.
    """
    if not motion.skeleton.names:
        raise _no_legs(None)
    return _mapped(Sample(motion if motion.frames else Motion.at_rest(motion.skeleton), bulks))


@lru_cache(maxsize=4)  # the stages of one job each ask about the same take
def _mapped(sample: Sample) -> BodyMap:
    survey = Survey(sample.motion, sample.bulks)
    leg_limbs, arm_limbs = find_limbs(survey)
    chosen = _choose(survey, pair_up(survey, leg_limbs), pair_up(survey, arm_limbs))
    if stance := _animal_stance(survey, chosen):
        return map_animal(survey, stance)
    if not chosen or (chosen[1] is not None and _is_quadruped(survey, chosen[0], chosen[1])):
        raise _no_legs(survey)

    leg_joints, arm_joints = chosen
    left, right = (build_leg(survey, *whole_leg(survey, *joints)) for joints in leg_joints.tolist())
    # An inertial suit may turn the pelvis against the rest of the body, so a zero pose that stands knows sides best.
    rest = survey.at_rest()
    stands = arm_joints is not None and _is_upright(rest, leg_joints, arm_joints)
    named, plain = _named_side(survey, leg_joints), by_bones(survey, left, right, stands=stands)
    poses = rest if stands else survey
    if arm_joints is not None and not stands:  # then only the arms can show that the pelvis is turned
        cosine = arms_by_legs(survey, (left, right), arm_joints[:, 0])
        plain *= cosine * named * _named_side(survey, arm_joints) >= 0
    if (plain or named or leftness(survey, left, right) + stands * leftness(rest, left, right)) < 0:
        left, right = right, left
    arms, chest = _arms(survey, arm_joints, arm_limbs, poses, (left, right), plain * (named or plain))
    return with_trunk(survey, BodyMap(int(survey.fork(left.hip, right.hip)), (left, right), arms=arms), chest)


def _choose(survey: Survey, legs: Pairs, arms: Pairs) -> tuple[Array, Array | None] | None:
    """The pair of legs and the pair of arms, each (2, 3), that together make the likeliest body."""
    hips, ankles = legs.joints[:, :, 0].T, legs.joints[:, :, 2].T
    drop = norm(survey.middle(*hips) - survey.positions[legs.forks]).mean(-1) / legs.lengths
    spread = norm(survey.span(*ankles)).min(-1) / legs.lengths
    costs = legs.costs + 2.5 * np.minimum(outside(legs.widths, 0.1, 0.4), 1.5) + 2 * outside(spread, 0, 1.1)
    costs += np.minimum(1.5 * outside(drop, 0, 0.25), 1.5) * _is_telling(survey, legs.forks)
    sizes = SIZE_WEIGHT * np.log(legs.lengths)

    bodies, no_arms = [], _MOST_ARM_COST if survey.flesh is None else _MOST_SKINNED_ARM_COST
    for at in np.argsort(costs - sizes, kind="stable")[:_LEGS_TRIED]:
        arm_costs = np.append(_arm_costs(survey, legs, at, arms), no_arms)
        arm = int(arm_costs.argmin())
        cost = costs[at] + arm_costs[arm] - no_arms
        if cost < (_MOST_LEG_COST if survey.flesh is None else _MOST_SKINNED_LEG_COST):
            bodies.append((cost - sizes[at], at, arm))
    if not bodies:
        return None
    _, at, arm = min(bodies)
    return legs.joints[at], arms.joints[arm] if arm < len(arms.costs) else None


def _arm_costs(survey: Survey, legs: Pairs, at: int, arms: Pairs) -> Array:
    """The cost of each pair as the arms that go with one pair of legs."""
    hips, shoulders, seat = legs.joints[at, :, 0], arms.joints[:, :, 0], legs.forks[at]
    trunks = norm(survey.middle(*shoulders.T) - survey.middle(*hips)).mean(-1)
    costs = arms.costs + 1.5 * np.minimum(outside(arms.widths, 0.4, 0.85), 1.5 if survey.flesh is None else 3)
    costs += 2.5 * outside(arms.lengths / legs.lengths[at], 0.52, 0.75)
    costs += 2 * outside(trunks / legs.lengths[at], 0.4, 0.8)
    from_fork = survey.distance(arms.forks, shoulders[:, 0]) / arms.lengths
    costs += 1.5 * outside(from_fork, 0, 0.8) * _is_telling(survey, arms.forks)
    # Skeletons grow from the pelvis to the chest, not the other way.
    costs += 2.5 * survey.carries[seat, arms.forks] * (1 + (arms.forks != seat)) * _is_telling(survey, arms.forks)
    costs += _skin_costs(survey, legs.joints[at], arms)
    tangled = (survey.carries[shoulders[..., None], hips] | survey.carries[hips, shoulders[..., None]]).any((1, 2))
    apart = ~survey.carries[arms.forks, survey.skeleton.lineage(seat)[-1]]
    return np.where(tangled | apart | (trunks < 0.2 * legs.lengths[at]), np.inf, costs)


def _skin_costs(survey: Survey, legs: Array, arms: Pairs) -> Array | float:
    """A character's shoulders lie to either side of it, unlike two fingers. Its forearms outweigh locks of hair."""
    if survey.bulks is None:
        return 0.0
    rest, shoulders, carried = survey.at_rest(), arms.joints[:, :, 0].T, survey.bulks @ survey.carries
    aside = dot(rest.positions[shoulders] - rest.middle(*legs[:, 0]), unit(rest.span(*legs[:, 0])))[..., 0]
    lopsided = np.abs(aside.sum(0)) / np.maximum(np.abs(aside).sum(0), 1e-12)
    shares = carried[arms.joints[:, :, 1]].sum(1) / max(carried[legs[:, 1]].sum(), 1e-24)
    return 6 * np.maximum(lopsided - 0.5, 0) + np.minimum(1.5 * outside(shares, 0.15, np.inf), 1.5)


def _is_telling(survey: Survey, forks: Array) -> Array:
    """That limbs hang from a bare root says nothing of where they join the body."""
    return np.ones(len(forks)) if survey.flesh is None else survey.carries[forks][:, survey.flesh].any(1)


def _animal_stance(survey: Survey, person: tuple[Array, Array | None] | None) -> Stance | None:
    """None for a person, also one who crawls. `person` has the likeliest legs and arms of one."""
    legs, arms = person or (None, None)
    modelled = survey if survey.flesh is None else survey.at_rest()  # a fox that leaps is still a fox
    is_upright = legs is not None and arms is not None and _is_upright(modelled, legs, arms)
    length = 0.0 if legs is None else survey.distance(legs[0, :2], legs[0, 1:]).sum()
    # Most people need no further look: nothing else of theirs is long enough to stand on.
    branches = np.bincount(survey.parents[survey.reaches > _AS_LONG * length] + 1)[1:]
    if is_upright and branches[branches > 1].sum() < 6:
        return None
    if not (pairs := limb_pairs(survey)) or not (stance := find_stance(survey, pairs)):
        return None
    if len(stance.pairs) == 1:
        is_person = is_upright or (legs is not None and arms is not None and _stands_at_rest(survey, legs, arms))
        return stance if not is_person and _is_bird(survey, stance) else None
    if legs is None or arms is None:
        return stance
    poses = survey.at_rest() if stance.at_rest else survey
    trunk = unit(poses.middle(*arms[:, 0]) - poses.middle(*legs[:, 0]))
    if is_upright and _stands_at_rest(survey, legs, arms) and np.median(trunk @ stance.up) < np.cos(_UPRIGHT):
        return None  # long hair and heels are all that a person on their back would stand on
    # A skirt hangs from the hips, and a centaur's other legs far from them.
    further = [pair for pair in stance.pairs if not survey.carries[[*legs[:, 2], *arms[:, 2]], pair[0][0]].any()]
    apart = [norm(survey.middle(one[0], other[0]) - survey.middle(*legs[:, 0])).mean() for one, other in further]
    if further or is_upright:
        return stance if max(apart, default=0) > _AS_LONG * length or (further and not is_upright) else None
    stands, has_tail = _is_upright(survey.at_rest(), legs, arms), len(map_animal(survey, stance).tail) > 1
    is_modelled_so = stance.at_rest and survey.flesh is not None
    signs = _is_built_unlike_a_person(survey, legs, arms) + has_tail + is_modelled_so
    return stance if signs > stands else None


def _stands_at_rest(survey: Survey, legs: Array, arms: Array) -> bool:
    """With its arms apart, as they are not in a heap of bones along one axis."""
    rest = survey.at_rest()
    return _is_upright(rest, legs, arms) and bool(rest.distance(*arms[:, 2]) > rest.distance(*arms[0, :2]))


def _is_bird(survey: Survey, stance: Stance) -> bool:
    """It stands on its toes, on two legs of three long bones, and its trunk lies level across them."""
    chain, poses = stance.pairs[0][0], survey.at_rest() if stance.at_rest else survey
    if len(chain) < 4 or survey.distance(*chain[2:4]) < _LEAST_SHANK * survey.distance(*chain[1:3]):
        return False
    parts, heights = map_animal(survey, stance), poses.positions[chain] @ stance.up
    hock = np.median((heights[2] - heights[-1]) / np.maximum(heights[0] - heights[-1], 1e-12))
    hips, chest = poses.middle(*(leg.hip for leg in parts.legs)), (*parts.spine, *parts.neck[:1])[-1:]
    if not chest:
        return False
    trunk, legs = (
        unit(poses.positions[chest[0]] - hips),
        unit(hips - poses.middle(*(one[-1] for one in stance.pairs[0]))),
    )
    rise = np.maximum(trunk @ stance.up, dot(trunk, legs))
    return bool(hock > _LEAST_HOCK and np.percentile(rise, 90) < np.cos(_UPRIGHT))


def _is_quadruped(survey: Survey, legs: Array, arms: Array) -> bool:
    """Built unlike a person and upright neither in the motion nor in the zero pose. Either alone proves nothing."""
    return _is_built_unlike_a_person(survey, legs, arms) and not (
        _is_upright(survey, legs, arms) or _is_upright(survey.at_rest(), legs, arms)
    )


def _is_built_unlike_a_person(survey: Survey, legs: Array, arms: Array) -> bool:
    leg, arm = (survey.distance(joints[:, :2], joints[:, 1:]).sum() / 2 for joints in (legs, arms))
    trunk = norm(survey.middle(*arms[:, 0]) - survey.middle(*legs[:, 0])).mean()
    return bool(arm >= 0.85 * leg or trunk >= 0.9 * leg)


def _is_upright(survey: Survey, legs: Array, arms: Array) -> bool:
    """Whether both legs are in line with the trunk in a fair share of the poses."""
    trunk = survey.middle(*arms[:, 0]) - survey.middle(*legs[:, 0])
    alignment = dot(unit(trunk), unit(survey.span(legs[:, 2], legs[:, 0]))).min(0)
    return bool(np.mean(alignment > np.cos(_UPRIGHT)) > 0.25)


def _named_side(survey: Survey, pair: Array) -> int:
    """Positive if the names put the first limb on the left."""
    first, second = (sum(survey.labels[joint].side for joint in limb) for limb in pair)
    return first - second


def _arms(
    survey: Survey, pair: Array | None, limbs: Limbs, poses: Survey, legs: tuple[Leg, Leg], trust: int
) -> tuple[tuple[Arm | None, Arm | None], int | None]:
    """The left and right arm, and the joint from which they hang. `poses` show which leg each is beside.

    `trust` is positive if the legs' shape has borne their names out, negative if it has overruled them, or else 0.
    """
    if pair is not None:
        chest = int(survey.fork(*pair[:, 0]))
        one, other = (build_arm(survey, chest, *joints) for joints in pair.tolist())
        cosine, named = arms_by_legs(poses, legs, pair[:, 0]), _named_side(survey, pair) * (trust or 1)
        side = cosine if not named or (trust and is_plain(cosine)) else named
        return ((one, other) if side > 0 else (other, one)), chest
    if limbs.costs.min(initial=0) < _MOST_LONE_ARM_COST:
        joints = limbs.joints[limbs.costs.argmin()].tolist()
        side = survey.labels[joints[0]].side * (trust or 1)
        above = [joint for joint in survey.skeleton.lineage(joints[0]) if not survey.labels[joint].side]
        if side and above:
            arm = build_arm(survey, above[0], *joints)
            return ((arm, None) if side > 0 else (None, arm)), above[0]
    return (None, None), None


def _no_legs(survey: Survey | None) -> NoBipedError:
    count = 0 if survey is None else int(np.sum(~survey.is_end))
    return NoBipedError(
        f"the skeleton has no two legs: among its {count} joint{'s' * (count != 1)} there are no two matching chains "
        "of hip, knee and ankle that hang from one pelvis, or that an animal could stand on",
        "Use a skeleton with both legs; if it has them, parent each foot to its shin and name the bones "
        "thigh.L, shin.L, foot.L and thigh.R, shin.R, foot.R",
    )
