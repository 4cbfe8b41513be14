"""Parameters of SMPL, SMPL-H and SMPL-X, as each producer stores them, on an average skeleton."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ...errors import FormatError
from ...joints.gaps import bridged, bridged_rotations, is_known
from ...joints.human import AVERAGE_M, SIDES, Z, assembled
from ...maths.rotations import Array, from_axis_angle, from_matrix, from_rotvec, multiply, norm, rotate
from ..containers.limits import damaged
from ..containers.opening import content_of
from .labels import foot_labels
from .sample import (
    Built,
    Sample,
    batch,
    check_takes,
    floats,
    gap_notes,
    member,
    numeric,
    on_frames,
    stated_rate,
)

BODY = (
    *("Hips", "LeftUpLeg", "RightUpLeg", "Spine", "LeftLeg", "RightLeg", "Spine1", "LeftFoot", "RightFoot", "Spine2"),
    *("LeftToeBase", "RightToeBase", "Neck", "LeftShoulder", "RightShoulder", "Head", "LeftArm", "RightArm"),
    *("LeftForeArm", "RightForeArm", "LeftHand", "RightHand"),
)
HANDS = tuple(
    f"{side}Hand{finger}{at}"
    for side in SIDES
    for finger in ("Index", "Middle", "Pinky", "Ring", "Thumb")
    for at in "123"
)
FACE = ("Jaw", "LeftEye", "RightEye")
# By the number of joints. Those that SMPL has in its hands move no finger.
ORDERS = {22: BODY, 24: BODY, 52: BODY + HANDS, 55: BODY + FACE + HANDS}
PELVIS_M = np.array([0.0, -0.22, 0.03])  # roughly where SMPL has it, from its origin
_X_ARMS_LOWER_RAD = np.radians(5)
_MOST_IN_VIEW = 100
_FASTEST_M_S = 20.0
_ROOT_KEYS, _BODY_KEYS = ("root_orient", "global_orient"), ("pose_body", "body_pose")
_PATH_KEYS = ("trans", "transl", "smpl_trans", "root_trans")
_EXTRAS = (
    *((("pose_hand",), HANDS), (("left_hand_pose",), HANDS[:15]), (("right_hand_pose",), HANDS[15:])),
    *((("pose_jaw", "jaw_pose"), FACE[:1]), (("pose_eye",), FACE[1:])),
)
_GVHMR = (("smpl_params_global", "Y"), ("smpl_params_incam", "-Y"))
Parts = Sequence[tuple[Sequence[str], Array]]  # joints, and their axis-angle vectors or matrices with frames first


def quaternions(values: Array, matrices: bool = False) -> Array:
    """(frames, joints, 4)."""
    values = floats(values)
    if matrices:
        return from_matrix(values.reshape(len(values), -1, 3, 3))
    return from_rotvec(values.reshape(len(values), -1, 3))


def posed(
    local: Mapping[str, Array],
    path: Array | None,
    is_x: bool,
    labels: Array | None,
    step_s: float,
    unit_m: float | None,
) -> Built:
    """`local` are quaternions. With no `path`, the root is pinned."""
    root = local["Hips"]
    path_m = np.zeros((len(root), 3)) if path is None else floats(path) * (unit_m or 1.0)
    if path_m.shape != (len(root), 3) or any(len(own) != len(root) for own in local.values()):
        raise FormatError("its poses and its translation have different numbers of frames", "Export it again")
    if not (is_known(root).any() and is_known(path_m).any()):
        raise FormatError("the body is not seen in any frame", "Export it again")
    speeds_m_s = norm(np.diff(bridged(path_m), axis=0)) / step_s
    if unit_m is None and len(speeds_m_s) > 2 and (usual_m_s := np.median(speeds_m_s)) > _FASTEST_M_S:
        cause = f"its root would travel at {usual_m_s:.0f} m/s, so its translation is hardly in metres"
        raise FormatError(cause, "Give its unit, as in --unit cm")
    lost = ~np.all([is_known(path_m), *(is_known(local[name]) for name in BODY)], axis=0)
    rotations = {name: bridged_rotations(own) for name, own in local.items()}
    for group in (HANDS, FACE):
        if not any(rotations[name][:, 1:].any() for name in group if name in rotations):
            rotations = {name: own for name, own in rotations.items() if name not in group}
    offsets_m = {name: AVERAGE_M[name] for name in rotations}
    for side, sign in zip(SIDES, (-1, 1)):
        lowered = from_axis_angle(Z, is_x * sign * _X_ARMS_LOWER_RAD)
        offsets_m[f"{side}ForeArm"] = rotate(lowered, offsets_m[f"{side}ForeArm"])
    return Built(assembled(offsets_m, rotations, bridged(path_m), step_s), gap_notes(lost), labels)


def _builder(
    parts: Parts, path: Array | None, is_x: bool, labels: Array | None = None
) -> Callable[[float, float | None], Built]:
    def build(step_s: float, unit_m: float | None) -> Built:
        local: dict[str, Array] = {}
        for names, values in parts:
            local |= dict(zip(names, quaternions(values, _are_matrices(values)).swapaxes(0, 1)))
        return posed(local, path, is_x, labels, step_s, unit_m)

    return build


def _are_matrices(values: Array) -> bool:
    return values.ndim > 2 and values.shape[-2:] == (3, 3)


def _joints(values: Array, frames: int) -> float:
    """How many there are in each of so many frames."""
    return values.size / max(frames, 1) / (9 if _are_matrices(values) else 3)


def _by_frame(values: Array, lead: tuple[int, ...]) -> list[Array]:
    """One for each sample. `lead` is the shape of the samples and frames."""
    tail = (-1, 3, 3) if _are_matrices(values) and values.ndim > len(lead) + 1 else (-1,)
    return batch(values.reshape(*lead, *tail), 1 + len(tail))


def _lead(poses: Array, counts: Sequence[int]) -> tuple[int, ...] | None:
    """The shape of the samples and frames, if the last axes hold one of these counts of joints."""
    for count in counts:
        for tail in ((count, 3, 3), (count, 3), (3 * count,)):
            if poses.shape[-len(tail) :] == tail and poses.size:
                return poses.shape[: -len(tail)] or (1,)
    return None


def parameters(content: Mapping[Any, Any], labels: Array | None = None) -> list[Sample]:
    """Under AMASS's keys, or those of the models' own library."""
    root, body = member(content, *_ROOT_KEYS), member(content, *_BODY_KEYS)
    poses = member(content, "poses", "pose", "smpl_poses", "fullpose")
    columns: list[tuple[Sequence[str], Array]]
    if poses is not None and (lead := _lead(poses, list(ORDERS))):
        count = round(_joints(poses, int(np.prod(lead))))
        columns, is_x = [(ORDERS[count], poses)], count == 55
    elif root is not None and body is not None and (lead := _lead(body, (21, 23))):
        frames = int(np.prod(lead))
        if root.size not in (3 * frames, 9 * frames):
            raise damaged("its root and its body have different numbers of frames")
        root = root.reshape(*lead, *((1, 3, 3) if root.size == 9 * frames else (3,)))
        columns, is_x = [(BODY[:1], root), (BODY[1:], body)], _joints(body, frames) == 21
        for keys, names in _EXTRAS:  # hands that are stored as principal components need the licensed model
            if (values := member(content, *keys)) is not None and _joints(values, frames) == len(names):
                columns.append((names, values))
    else:
        return []
    path = member(content, *_PATH_KEYS)
    if path is not None and path.size != 3 * np.prod(lead):
        raise FormatError("its poses and its translation have different numbers of frames", "Export it again")
    each = zip(*(_by_frame(values, lead) for _, values in columns))
    paths = [None] * int(np.prod(lead[:-1])) if path is None else batch(path.reshape(*lead, 3), 2)
    groups = [names for names, _ in columns]
    model = "SMPL-X" if is_x else "SMPL-H" if len(groups[0]) == 52 else "SMPL"
    rate_hz = stated_rate(content)
    builders = (_builder(list(zip(groups, own)), own_path, is_x, labels) for own, own_path in zip(each, paths))
    up = "Y" if "Rh" in content else "Z"  # HY-Motion's, or AMASS's
    return [Sample(f"{model} parameters", build, stated_hz=rate_hz, up=up) for build in builders]


def rows(values: Array) -> list[Sample]:
    """Bare arrays: Motion-X's and PHUMA's."""
    if values.shape[-1] == 322:
        parts = ((BODY + HANDS + FACE[:1], own[:, :159], own[:, 309:312]) for own in batch(values, 2))
        return [Sample("Motion-X", _builder([(names, own)], path, True), from_video=True) for names, own, path in parts]
    if values.shape[-1] == 69:
        return [Sample("PHUMA", _builder([(BODY, own[:, 3:])], own[:, :3], True)) for own in batch(values, 2)]
    return []


def gvhmr(content: Mapping[Any, Any]) -> list[Sample]:
    outputs = content.get("net_outputs") if any(key in content for key, _ in _GVHMR) else None
    logits = member(outputs, "static_conf_logits") if isinstance(outputs, Mapping) else None
    labels = None if logits is None or logits.shape[-1:] != (6,) else foot_labels(logits.reshape(-1, 6)[:, :4], 0.0)
    for key, up in _GVHMR:
        if isinstance(own := content.get(key), Mapping) and (found := parameters(own, labels)):
            return [replace(one, layout="GVHMR", up=up, knows_up=up == "Y", from_video=True) for one in found]
    return []


def wham(content: Mapping[Any, Any]) -> list[Sample]:
    found = []
    for name, person in content.items() if isinstance(content, dict) else ():
        if isinstance(person, dict) and "frame_ids" in person:
            suffix, up = ("_world", "Y") if "pose_world" in person else ("", "-Y")
            own = parameters({key: person.get(key + suffix) for key in ("pose", "trans")})
            who = f"person {name}"[:40]
            found += [
                replace(one, layout="WHAM", up=up, knows_up=bool(suffix), from_video=True, name=who) for one in own
            ]
            check_takes(len(found))
    return found


def tram(content: Mapping[Any, Any], path: Path) -> list[Sample]:
    matrices, moves = member(content, "pred_rotmat"), member(content, "pred_trans")
    if matrices is None or moves is None or matrices.shape[1:] != (24, 3, 3) or moves.size != 3 * len(matrices):
        return []
    numbers = member(content, "frame")
    return [Sample("TRAM", partial(_tram, matrices, moves, numbers, path), up="-Y", from_video=True)]


def _tram(
    matrices: Array, moves: Array, numbers: Array | None, path: Path, step_s: float, unit_m: float | None
) -> Built:
    """It keeps the camera's path in `camera.npy`, in the folder above its tracks."""
    rotations, path_m = quaternions(matrices, True), floats(moves.reshape(-1, 3)) + PELVIS_M
    numbers = np.arange(len(path_m)) if numbers is None else numbers.ravel()
    on_frames(path_m, numbers)
    note = "There is no camera.npy for it, so the camera is taken to stand still."
    file = next((one for up in path.resolve().parents[:2] if (one := up / "camera.npy").is_file()), None)
    if file and isinstance(camera := content_of(file), Mapping):
        turns, places = member(camera, "pred_cam_R"), member(camera, "pred_cam_T")
        if turns is None or places is None or turns.shape[1:] != (3, 3) or places.shape != turns.shape[:2]:
            raise FormatError("the camera.npy beside it holds no camera's path", "Copy TRAM's own there, or remove it")
        if not 0 <= numbers[0] <= numbers[-1] < len(turns):
            raise FormatError("the camera.npy beside it is of a shorter video", "Copy its own there, or remove it")
        turn = quaternions(turns[numbers.astype(int)], True)[:, 0]
        rotations[:, 0] = multiply(turn, rotations[:, 0])
        path_m, note = rotate(turn, path_m) + floats(places[numbers.astype(int)]), "The camera's path is camera.npy's."
    local = dict(zip(BODY, on_frames(rotations, numbers).swapaxes(0, 1)))
    built = posed(local, on_frames(path_m, numbers), False, None, step_s, unit_m)
    return replace(built, notes=(note, *built.notes))


def four_d_humans(content: Mapping[Any, Any]) -> list[Sample]:
    """Its camera's depth is not metric, so the root is left pinned, to be recovered from the feet."""
    people: dict[int, dict[int, list[Array]]] = {}
    for number, shown in enumerate(content.values() if isinstance(content, dict) else ()):
        if not (isinstance(shown, dict) and all(isinstance(shown.get(key), list) for key in ("tid", "smpl"))):
            return []
        for person, own in zip(shown["tid"][:_MOST_IN_VIEW], shown["smpl"]):
            parts = [numeric(own.get(key)) for key in ("global_orient", "body_pose")] if isinstance(own, dict) else []
            known = [part for part, size in zip(parts, (9, 207)) if part is not None and part.size == size]
            if len(known) == 2 and isinstance(person, int | np.integer):
                people.setdefault(int(person), {})[number] = known
        check_takes(len(people))
    builders = {f"person {name}"[:40]: partial(_tracked, own) for name, own in people.items()}
    return [Sample("4D-Humans", build, up="-Y", from_video=True, name=name) for name, build in builders.items()]


def _tracked(shown: Mapping[int, Sequence[Array]], step_s: float, unit_m: float | None) -> Built:
    matrices = np.array([np.concatenate([part.ravel() for part in parts]) for parts in shown.values()])
    rotations = on_frames(quaternions(matrices, True), list(shown))
    return posed(dict(zip(BODY, rotations.swapaxes(0, 1))), None, False, None, step_s, unit_m)
