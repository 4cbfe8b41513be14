"""Volumes from a character's skin, less its capes and props."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from weakref import WeakKeyDictionary

import numpy as np

from ..anim.motion import Motion, Skeleton
from ..maths.rotations import Array, cross, norm, reject, unit
from .body import Body
from .parts import HANDS, BodyMap
from .proportions import Clouds, assembled, from_proportions, heads_of, limb_bones
from .skin import Skin
from .volumes import AXIAL, Cloud, Patch, Volumes, directions

_HEIGHT_M = 1.75
_LEAST_POINTS = 8  # of a segment that has skin
_SPACING_M, _HAND_SPACING_M = 0.02, 0.006
_MOST_POINTS = 8000
_HAND_SHARE = 0.7  # of a forearm's skin, from which on it is the hand where that has no bone
_HAND_POINTS = 36
_CLAPPING_POINTS = 700
_SLAB_M = 0.09  # the least height of a slice of the trunk
_STICKS_OUT = 0.6  # of a segment's own radius: a piece that sticks out further is worn or carried
_CHEST = 0.6  # of the way from the hips to the shoulders
_ASIDE = 0.12  # the least cosine between the side that a cape hangs on and any of its points
_LEAST_HAND, _PROP_HANDS = 0.2, 1.6  # in arms, a hand that is more than a stump; and in hands, the shortest prop
# Each skin's latest, since take after take goes onto one character.
_KNOWN: WeakKeyDictionary[Skin, dict[tuple[Skeleton, BodyMap, float], Volumes | None]] = WeakKeyDictionary()


def volumes_of(motion: Motion, body: Body, skin: Skin | None) -> Volumes:
    """From the skin, if it covers the trunk and the legs."""
    if skin is None:
        return from_proportions(motion, body)
    known, key = _KNOWN.setdefault(skin, {}), (motion.skeleton, body.parts, round(body.size, 9))
    if key not in known:
        known.clear()
        known[key] = _from_skin(motion, body, skin)
    return known[key] or from_proportions(motion, body)


def _from_skin(motion: Motion, body: Body, skin: Skin) -> Volumes | None:
    skeleton, parts, size = motion.skeleton, body.parts, body.size
    heads_m, (names, carriers) = heads_of(skeleton), map(np.array, zip(*_segments(skeleton, parts)))
    vertices, triangles, meshes = _on_skeleton(skin, skeleton, heads_m)
    kept = ~_is_loose(vertices, triangles, meshes, names, parts, skeleton, heads_m)
    kept &= names[vertices.joints[:, 0]] != ""
    size = max(size, float(np.ptp(vertices.points_m[kept], axis=0).max()) / _HEIGHT_M) if kept.any() else size
    triangles = triangles[kept[triangles].all(1)]
    solids = _solids(_surface(vertices, triangles, _SPACING_M * size, _MOST_POINTS), names, carriers, parts, heads_m)
    if not {"pelvis", "trunk"} & solids.keys() or not any(name.endswith(("thigh", "shin")) for name in solids):
        return None

    patches: Clouds = {}
    for name, pieces in solids.items():
        least = {"least": _HAND_POINTS} if name in HANDS else {}
        halves = [(joint, half) for joint, one in pieces for half in (_halved(one) if name in AXIAL else [one])]
        patches[name] = [(joint, one.outline(size, **least)) for joint, one in halves]
    up_m = heads_m[(parts.pelvis, *parts.spine, *parts.neck)[-1]] - heads_m[parts.legs[0].ankle]
    for name in solids.keys() & AXIAL:  # a waist is hollow, and one hull would fill it
        solids[name] = [(joint, slab) for joint, one in solids[name] for slab in _slabs(one, _nearest_axis(up_m), size)]
    surfaces = {}
    for name in HANDS:
        if own_hand := solids.get(name):  # fingers must not pass through each other, which an outline does not show
            on_hand = (names[vertices.joints[triangles, 0]] == name).sum(1) > 1
            dense = _surface(vertices, triangles[on_hand], _HAND_SPACING_M * size, _CLAPPING_POINTS)
            clouds = [(own_hand[0][0], dense)] if len(dense) else own_hand
            surfaces[name] = [Patch.of(one, joint, heads_m) for joint, one in clouds]
    return replace(assembled(patches, solids, heads_m, size, is_skin=True), surfaces=surfaces)


def _solids(whole: Cloud, names: Array, carriers: Array, parts: BodyMap, heads_m: Array) -> Clouds:
    """The skin, cut into pieces that move nearly as one. `names` and `carriers` are those of `_segments`."""
    owners, carriers = names[whole.joints[:, 0]], carriers[whole.joints[:, 0]]
    solids: Clouds = {}
    for name, (start, end) in limb_bones(parts).items():
        own = whole.take(owners == name)
        solids[name] = [(start, one) for one in _sliced(own, heads_m[end] - heads_m[start], 3)]
    for name, leg in zip(parts.feet, parts.legs):
        solids[name] = [(leg.ankle, one) for one in _halved(whole.take(owners == name))]
    for name, arm in zip(HANDS, parts.arms):
        if arm:
            along_m, forearm = heads_m[arm.wrist] - heads_m[arm.elbow], name.replace("hand", "forearm")
            joint, own = arm.wrist, whole.take(owners == name)
            if len(own) < _LEAST_POINTS and len(both := whole.take(owners == forearm)):
                lengths_m = (both.points_m - heads_m[arm.elbow]) @ along_m
                is_hand = lengths_m > _HAND_SHARE * lengths_m.max()
                joint, own = arm.elbow, both.take(is_hand)
                solids[forearm] = [(joint, one) for one in _sliced(both.take(~is_hand), along_m, 3)]
            solids[name] = [(joint, one) for one in _sliced(own, along_m, 2)]
    for name in AXIAL:
        chosen = np.unique(carriers[owners == name]).tolist()
        solids[name] = [(joint, whole.take((owners == name) & (carriers == joint))) for joint in chosen]
    return {
        name: full for name, own in solids.items() if (full := [one for one in own if len(one[1]) >= _LEAST_POINTS])
    }


def _segments(skeleton: Skeleton, parts: BodyMap) -> list[tuple[str, int]]:
    """For each joint: its segment, and the joint that carries its patch. No name if it is outside the body."""
    tops = {start: name for name, (start, _) in limb_bones(parts).items()}
    tops |= {leg.ankle: name for name, leg in zip(parts.feet, parts.legs)}
    tops |= {arm.wrist: name for name, arm in zip(HANDS, parts.arms) if arm}
    tops |= {parts.pelvis: "pelvis", **dict.fromkeys((*parts.spine, *parts.neck[:1]), "trunk")}
    tops |= {} if parts.head is None else {parts.head: "head"}
    found: list[tuple[str, int]] = []
    for joint, parent in enumerate(skeleton.parents):
        found.append((tops[joint], joint) if joint in tops else found[parent] if parent >= 0 else ("", joint))
    return found


def _on_skeleton(skin: Skin, skeleton: Skeleton, heads_m: Array) -> tuple[Cloud, Array, Array]:
    """Its vertices with those in one place welded, its triangles, and each vertex's mesh."""
    numbers = {name: joint for joint, name in enumerate(skeleton.names)}
    joints = np.array([numbers.get(name, -1) for name in skin.bones])
    shift_m = np.median((heads_m[joints] - skin.heads_m)[joints >= 0], 0) if (joints >= 0).any() else 0.0
    weights = skin.weights * (joints[skin.influences] >= 0)
    cells = np.round((skin.points_m - skin.points_m.min(0)) / (1e-4 * np.ptp(skin.points_m) + 1e-12)).astype(np.int64)
    keys = ((skin.meshes * 2**14 + cells[:, 0]) * 2**14 + cells[:, 1]) * 2**14 + cells[:, 2]
    _, first, welded = np.unique(keys, return_index=True, return_inverse=True)
    # In the mesh's own order. That of the cells changes with the last bit of a coordinate.
    first, welded = np.sort(first), np.argsort(np.argsort(first))[welded]
    cloud = Cloud(
        skin.points_m + shift_m,
        np.zeros(len(weights)),
        np.maximum(joints[skin.influences], 0),
        weights / np.maximum(weights.sum(1, keepdims=True), 1e-12),
    )
    return cloud.take(first), welded[skin.triangles], skin.meshes[first]


def _pieces(count: int, triangles: Array) -> Array:
    """A number for each vertex, shared by all that are joined to it."""
    labels, (one, other) = np.arange(count), (triangles[:, :2].ravel(), triangles[:, 1:].ravel())
    while (apart := labels[one] != labels[other]).any():
        one, other = one[apart], other[apart]
        ends = labels[one], labels[other]
        labels[np.maximum(*ends)] = np.minimum(*ends)
        while not np.array_equal(jumped := labels[labels], labels):
            labels = jumped
    return labels


def _is_loose(
    cloud: Cloud, triangles: Array, meshes: Array, names: Array, parts: BodyMap, skeleton: Skeleton, heads_m: Array
) -> Array:
    """(vertices,): what is held in a hand, what hangs from the trunk or sticks far out of it, and long hair."""
    owners, loose = cloud.joints[:, 0], np.zeros(len(cloud), bool)
    segment, pieces = names[owners], _pieces(len(cloud), triangles)
    for name, arm in zip(HANDS, parts.arms):
        if arm:
            on_hand, on_forearm = segment == name, segment == name.replace("hand", "forearm")
            arm_m = float(norm(np.diff(heads_m[[arm.shoulder, arm.elbow, arm.wrist]], axis=0)).sum())
            bare = on_hand & np.isin(meshes, meshes[~(on_hand | on_forearm)])
            loose |= _held(cloud, pieces, meshes, on_hand | on_forearm, arm_m)
            loose |= _held(cloud, pieces, meshes, on_hand, _least_prop_m(cloud.points_m[bare & ~loose], arm_m))

    frame = [parts.pelvis, *parts.spine, *parts.neck, *(arm.collar for arm in parts.arms if arm and arm.collar)]
    on_frame = np.isin(owners, [above for joint in frame for above in skeleton.lineage(joint)])
    hips_m = heads_m[[leg.hip for leg in parts.legs]].mean(0)
    tops = [arm.shoulder for arm in parts.arms if arm] or frame[-1:]
    axis_m = hips_m + np.outer(np.linspace(0, 1, 6), heads_m[tops].mean(0) - hips_m)
    loose |= _worn(cloud, pieces, np.isin(segment, ("pelvis", "trunk")), on_frame, axis_m)
    for own in _groups(pieces, segment == "head"):  # one hull round a head and its plait would fill the back
        if _hangs_aside(cloud.points_m[own], axis_m):
            loose[own] = _heights(cloud.points_m[own], axis_m) < 1
    return loose


def _worn(cloud: Cloud, pieces: Array, on_trunk: Array, on_frame: Array, axis_m: Array) -> Array:
    """(vertices,). The trunk proper goes round the spine. A cape, a quiver, a tail or a scarf's end lies to one side.

    `on_frame` is the skin of the spine's own bones, and `axis_m` runs from the hips to the shoulders.
    """
    ways, owners = directions(40), cloud.joints[:, 0]
    core, worn = np.zeros((2, len(cloud)), bool)
    for own in _groups(pieces, on_trunk & on_frame):
        surrounds = ((axis_m @ ways.T - (cloud.points_m[own] @ ways.T).max(0)).max(1) < 0).any()
        core[own] = surrounds and not _is_draped(cloud.points_m[own], axis_m)
    if core.any():
        reaches_m = cloud.points_m[core] @ ways.T
        out = (cloud.points_m @ ways.T - reaches_m.max(0)).max(1) > _STICKS_OUT * np.ptp(reaches_m, axis=0).min() / 2
        for own in _groups(pieces * (owners.max() + 1) + owners * ~on_frame, on_trunk & ~core):
            worn[own] = out[own].any() or _is_draped(cloud.points_m[own], axis_m)
    return worn


def _heights(points_m: Array, axis_m: Array) -> Array:
    """0 at the hips and 1 at the shoulders."""
    along_m = axis_m[-1] - axis_m[0]
    return (points_m - axis_m[0]) @ along_m / (along_m @ along_m + 1e-12)


def _is_draped(points_m: Array, axis_m: Array) -> bool:
    """Whether it hangs along most of the trunk's height on one side only, however it is fastened at the neck."""
    return bool(np.ptp(_heights(points_m, axis_m)) >= 0.8) and _hangs_aside(points_m, axis_m)


def _hangs_aside(points_m: Array, axis_m: Array) -> bool:
    """Whether it reaches below the chest, and there keeps to one side of the spine."""
    low_m = points_m[_heights(points_m, axis_m) < _CHEST]
    radial_m = reject(low_m - axis_m[0], unit(axis_m[-1] - axis_m[0]))
    return bool(len(low_m) and (radial_m @ unit(radial_m.mean(0)) > _ASIDE * norm(radial_m)).all())


def _spread_m(points_m: Array) -> float:
    return float(np.ptp(points_m @ directions(40).T, axis=0).max()) if len(points_m) else 0.0


def _least_prop_m(hand_m: Array, arm_m: float) -> float:
    """`hand_m` is the hand's skin in the body's own mesh. With none, a rigid thing may be the hand itself."""
    spread_m = _spread_m(hand_m)
    return float(np.clip(_PROP_HANDS * spread_m, arm_m / 2, arm_m)) if spread_m > _LEAST_HAND * arm_m else arm_m


def _held(cloud: Cloud, pieces: Array, meshes: Array, on_hand: Array, least_m: float) -> Array:
    """(vertices,): rigid things on a hand that are too big to be part of it, and others on the same bone."""
    held, owners = np.zeros(len(cloud), bool), cloud.joints[:, 0]
    for labels in (meshes, pieces):
        for own in _groups(labels, on_hand & ~held):
            is_whole = (labels == labels[own[0]]).sum() == len(own)
            if is_whole and not np.ptp(owners[own]) and cloud.weights[own, 0].min() >= 0.99:
                held[own] = _spread_m(cloud.points_m[own]) > least_m
    for joint in np.unique(owners[held]).tolist():  # a socket for one prop holds nothing else but props
        own = on_hand & (owners == joint)
        if not (np.isin(meshes, meshes[own]) & ~on_hand).any() and (on_hand & ~own).any():
            held |= own & np.isin(meshes, [one for one in np.unique(meshes[own]) if own[meshes == one].all()])
    return held


def _groups(labels: Array, chosen: Array) -> Iterator[Array]:
    """The chosen vertices of each label."""
    members = np.flatnonzero(chosen)
    members = members[np.argsort(labels[members], kind="stable")]
    return iter(np.split(members, np.flatnonzero(np.diff(labels[members])) + 1) if len(members) else ())


def _surface(cloud: Cloud, triangles: Array, spacing_m: float, most: int) -> Cloud:
    """The triangles' corners, and points spread over them by area, since a coarse mesh has few corners."""
    corners_m = cloud.points_m[triangles]
    areas_m2 = np.cumsum(norm(cross(corners_m[:, 1] - corners_m[:, 0], corners_m[:, 2] - corners_m[:, 0])) / 2)
    numbers = np.arange(min(int(areas_m2[-1] / spacing_m**2), most) if len(triangles) else 0) + 0.5
    faces = triangles[np.searchsorted(areas_m2, numbers / max(len(numbers), 1) * areas_m2[-1:].sum())]
    # An even sequence in the square, folded into the triangle.
    square = np.outer(numbers, (0.7548777, 0.5698403)) % 1
    square = np.where(square.sum(1, keepdims=True) > 1, 1 - square, square)
    corners = np.unique(triangles)
    corners = corners[:: 1 + len(corners) // (2 * most)]
    shares = np.concatenate([np.tile((1.0, 0, 0), (len(corners), 1)), np.c_[square, 1 - square.sum(1)]])
    faces = np.concatenate([corners[:, None].repeat(3, 1), faces])
    order = np.argsort(-shares, axis=1)  # the nearest corner's strongest joint owns the point
    faces, shares = np.take_along_axis(faces, order, 1), np.take_along_axis(shares, order, 1)[..., None]
    joints, weights = (
        one.reshape(len(faces), 3 * one.shape[-1]) for one in (cloud.joints[faces], cloud.weights[faces] * shares)
    )
    return Cloud((cloud.points_m[faces] * shares).sum(1), np.zeros(len(faces)), joints, weights)


def _sliced(cloud: Cloud, along: Array, count: int) -> list[Cloud]:
    """In about equal lengths: a symmetric model has vertices at the very middle."""
    if not len(cloud):
        return []
    lengths = cloud.points_m @ along
    numbers = ((lengths - lengths.min()) / (np.ptp(lengths) * 1.0037 + 1e-12) * count).astype(int)
    return [cloud.take(numbers == number) for number in range(count)]


def _halved(cloud: Cloud) -> list[Cloud]:
    """Across its longest side; of equal sides, the first."""
    if not len(cloud):
        return []
    halves = _sliced(cloud, np.eye(3)[(np.ptp(cloud.points_m, axis=0) * [1.002, 1.001, 1]).argmax()], 2)
    return [half for half in halves if len(half)]


def _slabs(cloud: Cloud, up: Array, size: float) -> list[Cloud]:
    """They overlap a little, so that nothing slips between them."""
    heights_m = cloud.points_m @ up
    count = int(np.clip(np.ptp(heights_m) / max(_SLAB_M * size, 0.3 * np.ptp(cloud.points_m, axis=0).min()) / 2, 1, 3))
    edges_m, overlap_m = np.linspace(heights_m.min(), heights_m.max(), count + 1), _SPACING_M * size
    slabs = (
        cloud.take((heights_m > low - overlap_m) & (heights_m < high + overlap_m)) for low, high in pairwise(edges_m)
    )
    return [slab for slab in slabs if len(slab)]


def _nearest_axis(vector: Array) -> Array:
    return np.eye(3)[np.abs(vector).argmax()]
