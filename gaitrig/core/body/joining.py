"""Gives bones the parents that their places in the body call for: limbs first, then the trunk, then all the rest."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise

import numpy as np

from ..anim.motion import Skeleton, lineage
from ..maths.rotations import Array, dot, norm, unit
from .extents import Extents, along_segment
from .names import Label, label
from .parts import BodyMap, carriers

_ADRIFT = 0.06  # of the figure's size: a bone that is further from its parent's skin may belong elsewhere
_WITHIN, _FARTHEST_TIP = 0.01, 0.09  # likewise
_NEXT = {"thigh": ("shin", "leg"), "shin": ("foot",), "leg": ("foot",), "upperarm": ("forearm",), "forearm": ("hand",)}
_TOUCHING, _LOOSELY_TOUCHING = 0.35, 0.85  # of a bone's length, between its tip and the head of the next
_LONGEST_BONE = 4  # times its skin. A child that is further off only hangs there, as feet may from the pelvis
_MOST_TOES = 2  # bones of a loose paw
_ONWARD = np.cos(np.radians(30))
# Shares of the leg's length.
FARTHEST_PELVIS = 0.5  # from between the hips
_SAME_PLACE = 0.015
_MIDLINE = 0.05


class Tree:
    """A skeleton's parents while they are being repaired. Joints keep their numbers."""

    def __init__(self, skeleton: Skeleton, extents: Extents) -> None:
        self.skeleton, self.extents, self.parents = skeleton, extents, list(skeleton.parents)
        self.flesh: list[int] = np.flatnonzero(extents.flesh).tolist()
        self.continued: set[int] = set()  # leaves that a chain now runs through, so that their ends mean nothing
        self.spurs: set[int] = set()  # bones that start beside a limb's next one, and have less skin

    def lineage(self, joint: int) -> list[int]:
        return lineage(self.parents, joint)

    def anchor(self, joint: int) -> int | None:
        """The nearest flesh above."""
        return next((one for one in self.lineage(joint)[1:] if self.extents.flesh[one]), None)

    def hang(self, joint: int, parent: int, *, continues: bool = False) -> None:
        if joint in self.lineage(parent):  # the two change places
            below = self.lineage(parent)
            self.parents[below[below.index(joint) - 1]] = self.parents[joint]
        self.parents[joint] = parent
        self.continued.update([parent] if continues else [])

    def is_adrift(self, joint: int, size_m: float) -> bool:
        """Whether nothing shows that it belongs where it hangs."""
        anchor, extents = self.anchor(joint), self.extents
        return anchor is None or bool(extents.gap_m(extents.heads_m[joint], anchor) > _ADRIFT * size_m)


def join_chains(tree: Tree) -> None:
    """Hang each bone that is adrift from the one at whose tip it starts, as a foot from its shin."""
    extents, skeleton, size_m = tree.extents, tree.skeleton, tree.extents.size_m
    if not (adrift := [joint for joint in tree.flesh if tree.is_adrift(joint, size_m)]):
        return
    tips = [(joint, extents.tips_m[joint], 0.0) for joint in tree.flesh]
    for joint in tree.flesh:  # tails are made up by importers, and skin may stop short, so children show tips too
        children = skeleton.children[joint] if len(skeleton.children[joint]) < 3 else ()
        most_m = (
            _LONGEST_BONE * norm(extents.tips_m[joint] - extents.heads_m[joint]) if extents.loads[joint] else np.inf
        )
        near = (one for one in children if norm(extents.heads_m[one] - extents.heads_m[joint]) < most_m)
        tips += [(joint, extents.heads_m[one], 0.15 * extents.flesh[one]) for one in near]
    owners, tips_m, costs = map(np.array, zip(*tips))
    lengths_m = norm(tips_m - extents.heads_m[owners])
    gaps_m = norm(extents.heads_m[adrift][:, None] - tips_m)
    shares = gaps_m / np.maximum(lengths_m, 1e-12)
    # The skin of a stubby bone hardly shows its tip. It is enough then to start within that skin, or for names to fit.
    is_last = np.array([not extents.flesh[list(skeleton.children[one])].any() for one in owners])
    within = is_last & (extents.gap_m(extents.heads_m[adrift][:, None], owners) < _WITHIN * size_m)
    labels = [label(name) for name in skeleton.names]
    named = np.array([[_goes_on(labels[owner], labels[joint]) for owner in owners] for joint in adrift])
    is_near = gaps_m < _FARTHEST_TIP * size_m  # a sword's tip is near to much, for its length
    # Where skin bends smoothly, neighbours share vertices. A hand that rests on a thigh shares none with it.
    blended, is_smooth = extents.blends[adrift][:, owners], extents.blends.any(1)
    is_apart = ~blended & ~named & is_smooth[adrift][:, None] & is_smooth[owners]
    fits = is_near & (shares < np.where(within | named, _LOOSELY_TOUCHING, _TOUCHING))
    fits &= ~(is_apart & (fits & blended).any(1, keepdims=True))
    rows, columns = np.nonzero(fits)
    # Of two bones in one place, the one with more skin is the limb's own.
    loads = np.log1p(extents.loads)
    ranks = (
        (shares + gaps_m / size_m - 0.3 * named + 0.2 * ~is_last + 0.5 * is_apart)[rows, columns]
        + costs[columns]
        - 0.01 * (loads[adrift][rows] + loads[owners][columns])
    )
    joined, taken = set(), set()
    for row, column in np.column_stack([rows, columns])[np.argsort(ranks, kind="stable")].tolist():
        joint, owner, anchor = adrift[row], int(owners[column]), tree.anchor(adrift[row])
        if joint in joined or owner in taken or joint in tree.lineage(owner):
            continue
        if anchor is not None and anchor in (owner, tree.anchor(owner)) and len(skeleton.children[anchor]) < 5:
            joined.add(joint)  # it is where it belongs, perhaps beside a twist bone
        elif anchor is None or extents.gap_m(extents.heads_m[joint], anchor) > 2 * gaps_m[row, column]:
            tree.hang(joint, owner, continues=True)
            joined.add(joint)
            taken.add(owner)
            for one in skeleton.children[owner]:
                is_beside = norm(extents.heads_m[one] - extents.heads_m[joint]) < _TOUCHING * lengths_m[column]
                tree.spurs.update([one] if is_beside and 0 < extents.loads[one] < extents.loads[joint] else [])
    _join_by_skin(tree, [joint for joint in adrift if joint not in joined], taken)


def _join_by_skin(tree: Tree, loose: list[int], taken: set[int]) -> None:
    """Skin that is as wide as it is long shows no tip. The next bone starts at its edge, and leads away from it."""
    extents, heads_m = tree.extents, tree.extents.heads_m
    ends = [one for one in tree.flesh if extents.loads[one] and one not in taken]
    ends = [one for one in ends if not extents.flesh[list(tree.skeleton.children[one])].any()]
    links = []
    for joint in (one for one in loose if ends and extents.loads[one] and tree.anchor(one) is None):
        onward = dot(unit(heads_m[joint] - heads_m[ends]), unit(extents.middle_m(joint) - heads_m[joint]))
        touches = extents.gap_m(heads_m[joint], np.array(ends)) < 2 * _WITHIN * extents.size_m
        is_next = touches & (onward > _ONWARD) & (extents.blends[joint, ends] | ~extents.blends[ends].any(1))
        links += [(-onward[at], joint, ends[at]) for at in np.flatnonzero(is_next)]
    for _, joint, owner in sorted(links):
        if tree.anchor(joint) is None and owner not in taken and joint not in tree.lineage(owner):
            tree.hang(joint, owner, continues=True)
            taken.add(owner)


def join_by_surface(tree: Tree) -> None:
    """Hang each small piece of flesh that is on no other from the bone whose skin runs on into its own."""
    loads, edges = tree.extents.loads, tree.extents.adjoining(tree.skeleton.names)
    for top in [joint for joint in tree.flesh if tree.anchor(joint) is None]:
        own = [joint for joint in tree.flesh if top in tree.lineage(joint)]
        shared = edges[own].sum(0)
        shared[own] = 0
        # Legs that meet the body on one bare bone are where they belong.
        is_beside = tree.parents[top] in tree.lineage(owner := int(shared.argmax()))[1:2]
        if shared.any() and len(own) <= _MOST_TOES and loads[own].sum() < loads.sum() / 4 and not is_beside:
            gaps_m = norm(tree.extents.heads_m - tree.extents.heads_m[top])
            below = [joint for joint in tree.flesh if owner in tree.lineage(joint)]  # a last bone may own no vertex
            tree.hang(top, min(below, key=lambda joint: gaps_m[joint]), continues=True)


def _goes_on(upper: Label, lower: Label) -> bool:
    return bool(upper.side) and upper.side == lower.side and lower.part in _NEXT.get(upper.part, ())


class Frame:
    """Up, across and ahead in a body whose limbs are known."""

    def __init__(self, heads_m: Array, parts: BodyMap) -> None:
        (left, right), shoulders = parts.legs[:2], [arm.shoulder for arm in parts.arms if arm]
        self.leg_m = float(norm(np.diff(heads_m[left.joints[:3]], axis=0)).sum())
        hips_m = (heads_m[left.hip] + heads_m[right.hip]) / 2
        trunk_m = 0.6 * (hips_m - (heads_m[left.ankle] + heads_m[right.ankle]) / 2)
        trunk_m = heads_m[shoulders].mean(0) - hips_m if len(shoulders) == 2 else trunk_m
        self.trunk_m, up, across = float(norm(trunk_m)), unit(trunk_m), unit(heads_m[left.hip] - heads_m[right.hip])
        self.from_hips_m, self.heights_m = norm(heads_m - hips_m), (heads_m - hips_m) @ up
        off_m = heads_m - hips_m - np.outer(self.heights_m, up)
        self.across, self.aside_m = across, np.abs(off_m @ across)
        self.is_central = (self.aside_m < _MIDLINE * self.leg_m) & (norm(off_m) < 0.5 * self.trunk_m)


def join_trunk(tree: Tree, parts: BodyMap) -> None:
    """One spine from the pelvis up, with the legs at its foot and the arms at its chest. Only limbs are trusted."""
    extents, frame = tree.extents, Frame(tree.extents.heads_m, parts)
    heights_m, size_m, arms = frame.heights_m, extents.size_m, [arm for arm in parts.arms if arm]
    tops = [leg.hip for leg in parts.legs] + [arm.shoulder for arm in arms]
    central = [joint for joint in tree.flesh if frame.is_central[joint] and not {*tops} & {*tree.lineage(joint)}]
    central = [joint for joint in central if _may_be_trunk(tree, frame, joint)]
    pelvis = _pelvis(tree, parts, frame, central)
    if pelvis is None:
        return
    for leg in parts.legs:
        if pelvis not in tree.lineage(leg.hip):
            tree.hang(leg.hip, pelvis)

    def spine() -> list[int]:
        """As far as it is joined."""
        own = [joint for joint in central if pelvis in tree.lineage(joint) and joint not in loose]
        top = max(own, key=lambda joint: heights_m[joint] - frame.aside_m[joint], default=pelvis)
        return tree.lineage(top)[tree.lineage(top).index(pelvis) :: -1]

    loose = {joint for joint in central if joint not in tree.lineage(pelvis) and pelvis not in tree.lineage(joint)}
    for joint in sorted(loose, key=lambda one: (heights_m[one], -extents.loads[one])):
        chain = spine()
        is_face = sum(heights_m[one] > frame.trunk_m for one in chain) >= 2 and not extents.loads[joint]
        rises = heights_m[joint] > heights_m[chain[-1]] + (_SAME_PLACE * frame.leg_m if len(chain) > 1 else -1e-6)
        if pelvis not in tree.lineage(joint) and rises and not is_face:
            tree.hang(joint, chain[-1], continues=True)
            loose -= {one for one in loose if joint in tree.lineage(one)}
        elif pelvis not in tree.lineage(joint) and (link := _gap_for(tree, frame, joint, chain)):
            tree.hang(joint, link[0])
            tree.hang(link[1], joint, continues=True)
            loose -= {one for one in loose if joint in tree.lineage(one)}

    chain = spine()
    for arm in arms:
        top = _arm_top(tree, frame, arm.shoulder, size_m)
        holder = next((one for one in tree.lineage(top) if one in chain), None)
        is_guess = tree.parents[top] != tree.skeleton.parents[top]  # by a tip, which may differ between the sides
        if holder is None or is_guess or (heights_m[holder] < 0.3 * frame.trunk_m and tree.is_adrift(top, size_m)):
            below_m = min(heights_m[top], heights_m[arm.shoulder]) - 2 * _SAME_PLACE * frame.leg_m
            ribs = [one for one in chain if label(tree.skeleton.names[one]).part not in ("neck", "head")]
            chest = [pelvis, *(one for one in ribs if heights_m[one] < below_m)][-1]
            if chest != holder:
                tree.hang(top, chest)


def _gap_for(tree: Tree, frame: Frame, joint: int, chain: list[int]) -> tuple[int, int] | None:
    """Two vertebrae that were joined past this one."""
    heads_m = tree.extents.heads_m
    for below, above in pairwise(chain) if tree.extents.loads[joint] else ():
        share, off_m = along_segment(heads_m[joint], heads_m[below], heads_m[above])
        if tree.skeleton.parents[above] != below and 0.1 < share < 0.9 and off_m < 2 * _MIDLINE * frame.leg_m:
            return below, above
    return None


def _pelvis(tree: Tree, parts: BodyMap, frame: Frame, central: list[int]) -> int | None:
    extents, right = tree.extents, tree.lineage(parts.legs[1].hip)
    seat = next((joint for joint in tree.lineage(parts.legs[0].hip) if joint in right), -1)
    near = [joint for joint in central if frame.from_hips_m[joint] < FARTHEST_PELVIS * frame.leg_m]
    is_bone = seat >= 0 and (tree.parents[seat] >= 0 or extents.loads[seat] > 0 or not near)  # and not the object
    if is_bone and frame.from_hips_m[seat] < FARTHEST_PELVIS * frame.leg_m:
        # A bare bone at the hips will do if the trunk hangs from it too.
        above = [one for one in tree.lineage(seat) if frame.from_hips_m[one] < FARTHEST_PELVIS * frame.leg_m]
        trunk = [joint for joint in central if frame.heights_m[joint] > 0.3 * frame.trunk_m]
        holders = [one for one in above if trunk and all(one in tree.lineage(joint) for joint in trunk)]
        if holders or extents.flesh[seat] or not near:
            return next((one for one in holders if tree.parents[one] >= 0 or extents.flesh[one]), seat)
    near = [joint for joint in near if not {*tree.lineage(joint)[1:]} & {*near}]
    named = [joint for joint in near if label(tree.skeleton.names[joint]).part in ("pelvis", "hip")]
    # A vertebra may start nearer to the hips than the pelvis does, whose skin rises to them from below.
    hips_m = extents.heads_m[[leg.hip for leg in parts.legs[:2]]]
    under = [joint for joint in near if frame.heights_m[joint] < _SAME_PLACE * frame.leg_m]
    under = [joint for joint in under if extents.gap_m(hips_m, joint).max() < _MIDLINE * frame.leg_m]
    return min(
        named or under or near,
        key=lambda joint: (round(frame.from_hips_m[joint] / (_SAME_PLACE * frame.leg_m)), -_load(tree, joint)),
        default=None,
    )


def _load(tree: Tree, joint: int) -> float:
    """Of bones that start in one place, the trunk's has the most hanging from it."""
    return sum(1 + tree.extents.loads[one] for one in tree.flesh if joint in tree.lineage(one))


def _may_be_trunk(tree: Tree, frame: Frame, joint: int) -> bool:
    named, extents = label(tree.skeleton.names[joint]), tree.extents
    leans_m = abs((extents.middle_m(joint) - extents.heads_m[joint]) @ frame.across) * (extents.loads[joint] > 0)
    return not named.side and named.part not in ("other", "collar", "shoulder") and leans_m < _MIDLINE * frame.leg_m


def _arm_top(tree: Tree, frame: Frame, shoulder: int, size_m: float) -> int:
    """The collar if there is one, which is joined to the arm if need be, or else the shoulder."""
    extents, top = tree.extents, shoulder
    heads_m, reach_m = extents.heads_m, 1.2 * frame.aside_m[shoulder] + _MIDLINE * frame.leg_m

    def may_be_collar(joint: int) -> bool:
        is_near = norm(heads_m[joint] - heads_m[shoulder]) < reach_m
        share, _ = along_segment(extents.middle_m(joint), heads_m[joint], heads_m[shoulder])
        named = label(tree.skeleton.names[joint])
        return named.part in ("collar", "shoulder") or bool(is_near and share > 0.2 and named.part in ("", "arm"))

    if (anchor := tree.anchor(shoulder)) is None or tree.is_adrift(shoulder, size_m):
        side = label(tree.skeleton.names[shoulder]).side
        for joint in tree.flesh if side else ():
            named = label(tree.skeleton.names[joint])
            is_collar = named.part in ("collar", "shoulder") and named.side == side and not named.kind
            if is_collar and joint not in tree.lineage(shoulder) and shoulder not in tree.lineage(joint):
                tree.hang(shoulder, anchor := joint, continues=True)
                break
    while anchor is not None and may_be_collar(anchor) and frame.aside_m[anchor] > 0.005 * frame.leg_m:
        top, anchor = anchor, tree.anchor(anchor)
    return top


def join_as_mapped(tree: Tree, parts: BodyMap) -> None:
    """Make each joint of the map hang from the one before it."""
    links = [link for link in carriers(parts).items() if link[1] >= 0]
    for _ in range(len(links) ** 2):  # a joint that is moved may take others off their carriers
        if not (loose := next((link for link in links if link[1] not in tree.lineage(link[0])), None)):
            return
        tree.hang(*loose, continues=True)


def join_strays(tree: Tree, parts: BodyMap, apart: Collection[int] = ()) -> None:
    """Hang each other bone of flesh from the part of the body that it lies in, unless it does or is to stay `apart`."""
    extents, leg_m = tree.extents, Frame(tree.extents.heads_m, parts).leg_m
    heads_m, mapped = extents.heads_m, carriers(parts)
    body = {above for joint in mapped for above in tree.lineage(joint)}
    joints, ends_m, is_limb = map(np.array, zip(*_segments(tree, parts)))
    lengths_m, near_m = norm(ends_m - heads_m[joints]), _SAME_PLACE * leg_m
    ankles = {leg.ankle for leg in parts.legs if tree.parents[leg.ankle] != tree.skeleton.parents[leg.ankle]}
    # A jaw is the head's and a breast the chest's, though these bones may be nearer.
    slight = [*parts.neck, *(arm.collar for arm in parts.arms if arm and arm.collar is not None)]
    copies: set[int] = set()
    for joint in (one for one in tree.flesh if one not in body and one not in apart):
        is_joined = tree.parents[joint] != tree.skeleton.parents[joint]
        lineage, middle_m = tree.lineage(joint), extents.middle_m(joint)
        is_loose = parts.pelvis not in lineage or (is_joined and tree.parents[joint] in body)
        _, to_head_m = along_segment(heads_m[joint], heads_m[joints], ends_m)
        shares, to_middle_m = along_segment(middle_m, heads_m[joints], ends_m)
        # Twist bones and copies lie along a part, with their skin round it.
        inside = (to_head_m < near_m) & (shares > 0.1) & (shares < 1) & (to_middle_m < 0.25 * lengths_m)
        same = norm(heads_m[joint] - heads_m[joints]) < near_m
        is_copy = is_loose or is_joined or tree.parents[joint] in copies
        fits = (inside | same) if is_copy else inside & is_limb & (extents.loads[joint] > 0)
        costs = to_head_m + to_middle_m
        if fits.any():
            part = int(joints[np.where(fits, costs - leg_m * inside, np.inf).argmin()])
            copies.add(joint)
            if next((one for one in lineage if one in mapped), None) != part:
                tree.hang(joint, part)
        elif is_loose:
            costs += 3 * extents.gap_m(heads_m[joint], joints) * (extents.loads[joints] > 0).all()
            tree.hang(joint, int(joints[np.where(np.isin(joints, slight), np.inf, costs).argmin()]))
        for ankle in ankles:  # a spur that was left on the shin when the foot was taken off it
            is_there = norm(heads_m[joint] - heads_m[ankle]) < 4 * near_m and tree.parents[joint] == tree.parents[ankle]
            if is_there and not fits.any():
                tree.hang(joint, ankle)


def _segments(tree: Tree, parts: BodyMap) -> Iterator[tuple[int, Array, bool]]:
    """Each part's joint, its far end, and whether it is a long bone of a limb."""
    heads_m, is_end = tree.extents.heads_m, tree.skeleton.is_end
    trunk = [parts.pelvis, *parts.spine, *parts.neck, parts.head]
    chains: list[tuple[Sequence[int | None], tuple[int, ...]]] = [(trunk, ())]
    chains += [(leg.joints[:4], (leg.hip, leg.knee)) for leg in parts.legs]
    chains += [([a.collar, a.shoulder, a.elbow, a.wrist], (a.shoulder, a.elbow)) for a in parts.arms if a]
    for chain, long in chains:
        joints = [joint for joint in chain if joint is not None]
        yield from ((joint, heads_m[following], joint in long) for joint, following in pairwise(joints))
        if not is_end[joints[-1]]:
            yield joints[-1], tree.extents.tips_m[joints[-1]], False


def join_bearers(tree: Tree, parts: BodyMap, connected: Collection[int]) -> None:
    """Bare bones that must go where the flesh on them goes are hung from it."""
    old, children = tree.skeleton.parents, tree.skeleton.children
    body = {above for joint in carriers(parts) for above in tree.lineage(joint)}
    for joint in [one for one, parent in enumerate(tree.parents) if parent != old[one]]:
        link = joint
        while link in connected and old[link] not in body and not tree.extents.flesh[old[link]]:
            tree.hang(link := old[link], joint)
    # The bone that holds just the thighs and the hips is the pelvis's handle, wherever its head lies.
    hips = [parts.pelvis, *(leg.hip for leg in parts.legs)]
    if (handle := old[parts.pelvis]) >= 0 and old[handle] >= 0 and all(old[joint] == handle for joint in hips):
        ends = {leg.ankle for leg in parts.legs} | {arm.wrist for arm in parts.arms if arm}
        if {one for one in children[handle] if tree.extents.flesh[one]} <= {*hips, *ends}:
            tree.hang(handle, parts.pelvis)
