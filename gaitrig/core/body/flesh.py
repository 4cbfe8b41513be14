"""Volumes from a character's skin, less its capes and props."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from weakref import WeakKeyDictionary

import numpy as np

from ..anim.motion import Motion, Skeleton
from ..maths.rotations import Array, cross, norm, unit
from .body import Body
from .parts import HANDS, BodyMap
from .proportions import Clouds, assembled, from_proportions, heads_of, limb_bones
from .skin import Skin
from .volumes import Cloud, Patch, Volumes, directions

_HEIGHT_M = 1.75
_LEAST_POINTS = 8  # of a segment that has skin
_SPACING_M, _HAND_SPACING_M = 0.02, 0.006
_MOST_POINTS = 8000
_HAND_SHARE = 0.7  # of a forearm's skin, from which on it is the hand where that has no bone
_HAND_POINTS = 36
_CLAPPING_POINTS = 700
_SLAB_M = 0.09  # the least height of a slice of the trunk
_STICKS_OUT = 0.6  # of a segment's own radius: a piece that sticks out further is worn or carried
_THIN = 0.12  # a piece that fills less of its box is a sheet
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
    heads_m, segments = heads_of(skeleton), _segments(skeleton, parts)
    whole, triangles, meshes = _on_skeleton(skin, skeleton, heads_m)
    names = np.array([name for name, _ in segments])
    kept = ~_is_loose(whole, triangles, meshes, names, body, skeleton, heads_m) & (names[whole.joints[:, 0]] != "")
    size = max(size, float(np.ptp(whole.points_m[kept], axis=0).max()) / _HEIGHT_M) if kept.any() else size
    vertices, triangles = whole, triangles[kept[triangles].all(1)]
    whole = _surface(vertices, triangles, _SPACING_M * size, _MOST_POINTS)
    owners, carriers = names[whole.joints[:, 0]], np.array([joint for _, joint in segments])[whole.joints[:, 0]]

    solids: Clouds = {}
    for name, (start, end) in limb_bones(parts).items():
        own = whole.take(owners == name)
        solids[name] = [(start, one) for one in _sliced(own, heads_m[end] - heads_m[start], 3)]
    for name, leg in zip(parts.feet, parts.legs):
        solids[name] = [(leg.ankle, one) for one in _halved(whole.take(owners == name), 1)]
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
    for name in ("pelvis", "trunk", "head"):
        chosen = np.unique(carriers[owners == name]).tolist()
        solids[name] = [(joint, whole.take((owners == name) & (carriers == joint))) for joint in chosen]
    solids = {
        name: full for name, own in solids.items() if (full := [one for one in own if len(one[1]) >= _LEAST_POINTS])
    }
    if not {"pelvis", "trunk"} & solids.keys() or not any(name.endswith(("thigh", "shin")) for name in solids):
        return None

    patches: Clouds = {}
    for name, pieces in solids.items():
        least = {"least": _HAND_POINTS} if name in HANDS else {}
        halves = [(joint, half) for joint, one in pieces for half in _halved(one, name in ("pelvis", "trunk", "head"))]
        patches[name] = [(joint, one.outline(size, **least)) for joint, one in halves]
    up_m = heads_m[(parts.pelvis, *parts.spine, *parts.neck)[-1]] - heads_m[parts.legs[0].ankle]
    for name in {"pelvis", "trunk", "head"} & solids.keys():  # a waist is hollow, and one hull would fill it
        solids[name] = [(joint, slab) for joint, one in solids[name] for slab in _slabs(one, _nearest_axis(up_m), size)]
    surfaces = {}
    for name in HANDS:
        if own_hand := solids.get(name):  # fingers must not pass through each other, which an outline does not show
            on_hand = (names[vertices.joints[triangles, 0]] == name).sum(1) > 1
            dense = _surface(vertices, triangles[on_hand], _HAND_SPACING_M * size, _CLAPPING_POINTS)
            clouds = [(own_hand[0][0], dense)] if len(dense) else own_hand
            surfaces[name] = [Patch.of(one, joint, heads_m) for joint, one in clouds]
    return replace(assembled(patches, solids, heads_m, size, is_skin=True), surfaces=surfaces)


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
    cloud: Cloud, triangles: Array, meshes: Array, names: Array, body: Body, skeleton: Skeleton, heads_m: Array
) -> Array:
    """(vertices,): what is held in a hand, and what hangs from the trunk and sticks far out of it."""
    parts, owners, loose = body.parts, cloud.joints[:, 0], np.zeros(len(cloud), bool)
    segment, pieces = names[owners], _pieces(len(cloud), triangles)
    for name, arm in zip(HANDS, parts.arms):
        if arm:
            on_hand = np.isin(segment, (name, name.replace("hand", "forearm")))
            loose |= _held(cloud, pieces, meshes, on_hand, heads_m[[arm.shoulder, arm.elbow, arm.wrist]])

    on_trunk = np.isin(segment, ("pelvis", "trunk"))
    frame = [parts.pelvis, *parts.spine, *parts.neck, *(arm.collar for arm in parts.arms if arm and arm.collar)]
    on_frame = on_trunk & np.isin(owners, [above for joint in frame for above in skeleton.lineage(joint)])
    hips_m = heads_m[[leg.hip for leg in parts.legs]].mean(0)
    tops = [arm.shoulder for arm in parts.arms if arm] or frame[-1:]
    axis_m = hips_m + np.outer(np.linspace(0, 1, 6), heads_m[tops].mean(0) - hips_m)
    # The trunk proper goes round the spine. A cape, a quiver or a scarf's end lies to one side of it.
    ways, core = directions(40), np.zeros(len(cloud), bool)
    for own in _groups(pieces, on_frame):
        if ((axis_m @ ways.T - (cloud.points_m[own] @ ways.T).max(0)).max(1) < 0).any() and not _is_draped(
            cloud.points_m[own], axis_m
        ):
            core[own] = True
    if core.any():
        reaches_m = (cloud.points_m[core] @ ways.T).max(0)
        radius_m = np.ptp(cloud.points_m[core] @ ways.T, axis=0).min() / 2
        out = (cloud.points_m @ ways.T - reaches_m).max(1) > _STICKS_OUT * radius_m
        for own in _groups(pieces * len(names) + owners * ~on_frame, on_trunk & ~core):
            loose[own] |= out[own].any() or _is_draped(cloud.points_m[own], axis_m)
    return loose


def _is_draped(points_m: Array, axis_m: Array) -> bool:
    """Whether it hangs along most of the trunk's height on one side only, however it is fastened at the neck."""
    along, length_m = unit(axis_m[-1] - axis_m[0]), float(norm(axis_m[-1] - axis_m[0]))
    heights_m = (points_m - axis_m[0]) @ along
    low = heights_m < 0.6 * length_m
    if np.ptp(heights_m) < 0.8 * length_m or not low.any():
        return False
    radial_m = points_m[low] - axis_m[0] - np.outer(heights_m[low], along)
    return bool(((radial_m @ unit(radial_m.mean(0))) > _THIN * norm(radial_m)).all())


def _held(cloud: Cloud, pieces: Array, meshes: Array, on_hand: Array, arm_m: Array) -> Array:
    """(vertices,): rigid things on a hand that are too big to be part of it, and others on the same bone."""
    held, owners = np.zeros(len(cloud), bool), cloud.joints[:, 0]
    length_m = float(norm(np.diff(arm_m, axis=0)).sum())
    for labels in (meshes, pieces):
        for own in _groups(labels, on_hand & ~held):
            if (labels == labels[own[0]]).sum() > len(own) or np.ptp(owners[own]) or cloud.weights[own, 0].min() < 0.99:
                continue
            spread_m = np.ptp(cloud.points_m[own] @ directions(40).T, axis=0).max()
            held[own] = spread_m > length_m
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


def _halved(cloud: Cloud, times: int) -> list[Cloud]:
    """Across its longest side, if `times` is not 0."""
    if not len(cloud) or not times:
        return [cloud] if len(cloud) else []
    longest = (np.ptp(cloud.points_m, axis=0) * [1.002, 1.001, 1]).argmax()  # of equal sides, the first
    halves = _sliced(cloud, np.eye(3)[longest], 2)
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
