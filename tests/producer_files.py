"""One generated walk as each video and text-to-motion tool would write it, with neither torch nor joblib."""

import io
import json
import pickle
import zipfile
import zlib
from functools import cache
from pathlib import Path

import numpy as np
import takes

from gaitrig.core.anim.kinematics import few_poses, world_positions_m
from gaitrig.core.body.mapping import map_body
from gaitrig.core.formats.take import from_z_up
from gaitrig.core.joints.human import AVERAGE_M, assembled
from gaitrig.core.maths.euler import to_euler
from gaitrig.core.maths.rotations import (
    IDENTITY,
    from_axis_angle,
    inverse,
    multiply,
    norm,
    rotate,
    to_matrix,
    to_rotvec,
    unit,
)

FRAMES = 61
SMPL = [
    *("Hips", "LeftUpLeg", "RightUpLeg", "Spine", "LeftLeg", "RightLeg", "Spine1", "LeftFoot", "RightFoot", "Spine2"),
    *("LeftToeBase", "RightToeBase", "Neck", "LeftShoulder", "RightShoulder", "Head", "LeftArm", "RightArm"),
    *("LeftForeArm", "RightForeArm", "LeftHand", "RightHand"),
]
LIMBS = [(1, 4), (2, 5), (4, 7), (5, 8), (16, 18), (17, 19), (18, 20), (19, 21)]
X, Y, Z = np.eye(3)
Z_UP, CAMERA = from_axis_angle(X, np.pi / 2), from_axis_angle(X, np.pi - 0.2)


@cache
def walk():
    """Local rotations (frames, 22, 4), the root's path, and the joints' places and rotations, all with Y up."""
    motion = takes.walk(seconds=2).motion.take(slice(FRAMES))
    parts, local = map_body(motion), {name: np.tile(IDENTITY, (FRAMES, 1)) for name in SMPL}
    own = from_z_up(motion.rotations, "Y")
    local["Hips"] = multiply(from_axis_angle(Y, 0.4), own[:, parts.pelvis])
    for side, leg, sign in zip(("Left", "Right"), parts.legs, (1, -1)):
        local |= {side + name: own[:, at] for name, at in zip(("UpLeg", "Leg", "Foot"), (leg.hip, leg.knee, leg.ankle))}
        swing = from_axis_angle(X, 0.4 * sign * np.sin(np.arange(FRAMES) / 5))
        local[f"{side}Arm"] = multiply(swing, from_axis_angle(Z, -1.2 * sign))
        local[f"{side}ForeArm"] = from_axis_angle(Y, np.full(FRAMES, -sign * (0.7 + 0.2 * sign)))
    path = rotate(from_axis_angle(Y, 0.4), from_z_up(motion.translation_m(parts.pelvis), "Y")) * 0.94 + 0.05 * Y
    made = assembled({name: AVERAGE_M[name] for name in SMPL}, local, path, 1 / 30)
    order = [made.skeleton.names.index(name) for name in SMPL]
    places, world = (one[order].swapaxes(0, 1) for one in few_poses(made))
    return np.stack([local[name] for name in SMPL], 1), path, places, world


def limb_error_deg(motion):
    """The worst angle between a limb of a take that was read and of the walk, after the best turn of the whole."""
    parts, places = map_body(motion), world_positions_m(motion)
    chains = [(leg.hip, leg.knee, leg.ankle) for leg in parts.legs]
    chains += [(arm.shoulder, arm.elbow, arm.wrist) for arm in parts.arms]
    pairs = [chains[2 * limb + side][at : at + 2] for limb in (0, 1) for at in (0, 1) for side in (0, 1)]
    got, true = (unit(np.diff(own[:, which], axis=2)[:, :, 0]) for own, which in ((places, pairs), (walk()[2], LIMBS)))
    u, _, v = np.linalg.svd(np.einsum("fli,flj->ij", got, true))
    turn = u @ np.diag([1, 1, np.linalg.det(u @ v)]) @ v
    return np.degrees(norm(got - true @ turn.T).max())


def smpl(turn=IDENTITY, joints=22):
    """Axis-angle poses (frames, 3 * joints), and the translation."""
    local, path, *_ = walk()
    poses = np.zeros((FRAMES, joints, 3))
    poses[:, :22] = to_rotvec(local)
    poses[:, 0] = to_rotvec(multiply(turn, local[:, 0]))
    return poses.reshape(FRAMES, -1), rotate(turn, path)


def matrices(turn):
    local = np.concatenate([walk()[0], np.tile(IDENTITY, (FRAMES, 2, 1))], 1)
    local[:, 0] = multiply(turn, local[:, 0])
    return to_matrix(local)


def points(order, turn=IDENTITY):
    """`order` has numbers of SMPL's joints, or a joint and an offset in its frame."""
    _, _, places, world = walk()
    pairs = [one if isinstance(one, tuple) else (one, 0 * X) for one in order]
    return rotate(turn, np.stack([places[:, at] + rotate(world[:, at], np.array(by, float)) for at, by in pairs], 1))


def mediapipe():
    face = [(15, (0, 0.03, 0.1))] * 7 + [(15, (0.07, 0.05, 0)), (15, (-0.07, 0.05, 0)), 15, 15]
    hands = [(20 + side, (0.09 - 0.18 * side, 0, ahead)) for ahead in (-0.03, 0.03, 0.05) for side in (0, 1)]
    feet = [(7 + side, by) for by in ((0, -0.06, -0.05), (0.03, -0.06, 0.18)) for side in (0, 1)]
    return points([*face, 16, 17, 18, 19, 20, 21, *hands, 1, 2, 4, 5, 7, 8, *feet], Z_UP) * 1000


def vectors():
    """HumanML3D's 263 numbers, facing as the pelvis does."""
    _, path, places, world = walk()
    ahead = rotate(world[:, 0], Z)
    yaw = np.arctan2(ahead[:, 0], ahead[:, 2])
    back, rows = from_axis_angle(Y, -yaw), np.zeros((FRAMES, 263))
    rows[:-1, 0], rows[:-1, 1:3], rows[:, 3] = (
        -np.diff(yaw) / 2,
        rotate(back[1:], np.diff(path, axis=0))[:, ::2],
        path[:, 1],
    )
    rows[:, 4:67] = rotate(back[:, None], places[:, 1:] - (path * [1, 0, 1])[:, None]).reshape(FRAMES, -1)
    rows[:, 67:193] = np.tile([1, 0, 0, 0, 1, 0], 21)
    return rows


def _plain(value):
    """The opcodes of a value, with no memo."""
    out = io.BytesIO()
    pickler = pickle.Pickler(out, 2)
    pickler.fast = True
    pickler.dump(value)
    return out.getvalue()[2:-1]


def _pickled(value, of_array):
    if isinstance(value, dict):
        items = b"".join(_plain(key) + _pickled(own, of_array) for key, own in value.items())
        return b"ccollections\nOrderedDict\n)R(" + items + b"u"
    if isinstance(value, list):
        return b"](" + b"".join(_pickled(own, of_array) for own in value) + b"e"
    return of_array(value) if isinstance(value, np.ndarray) else _plain(value)


def _tensor(storage, array, offset=0):
    strides = tuple(step // array.itemsize for step in array.strides)
    layout = b"".join(map(_plain, (offset, array.shape, strides, False)))
    return b"ctorch._utils\n_rebuild_tensor_v2\n(" + storage + layout + b"ccollections\nOrderedDict\n)RtR"


def _storage(key, array, count):
    kind = {"f2": b"Half", "f4": b"Float", "f8": b"Double", "i8": b"Long"}[array.dtype.str[1:]]
    return (
        b"("
        + _plain("storage")
        + b"ctorch\n"
        + kind
        + b"Storage\n"
        + b"".join(map(_plain, (key, "cpu", count)))
        + b"tQ"
    )


def torch_zip(value):
    """Each tensor lies in Fortran order, three numbers into its storage."""
    members = {}

    def tensor(array):
        key, array = str(len(members)), np.asfortranarray(array)
        members[f"data/{key}"] = bytes(3 * array.itemsize) + array.tobytes("F")
        return _tensor(_storage(key, array, array.size + 3), array, 3)

    members = {"data.pkl": b"\x80\2" + _pickled(value, tensor) + b".", **members}
    return zipped({f"results/{name}": content for name, content in members.items()})


def loose_tensor(array):
    """As a plain pickle holds one."""
    array = np.ascontiguousarray(array)
    parts = [*map(_plain, (0x1950A86A20F9469CFC6C, 1001, {})), _storage("7", array, array.size), _plain(["7"])]
    old = b"".join(b"\x80\2" + part + b"." for part in parts) + array.size.to_bytes(8, "little") + array.tobytes()
    return _tensor(b"ctorch.storage\n_load_from_bytes\n" + _plain((old,)) + b"R", array)


def joblib(value):
    def wrapped(array):
        state = {"shape": array.shape, "order": "C", "dtype": array.dtype, "numpy_array_alignment_bytes": 16}
        return b"cjoblib.numpy_pickle\nNumpyArrayWrapper\n)\x81" + _plain(state) + b"b\2\xff\xff" + array.tobytes()

    return b"\x80\4" + _pickled(value, wrapped) + b"."


def zipped(members, compression=zipfile.ZIP_STORED):
    with zipfile.ZipFile(out := io.BytesIO(), "w", compression) as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, compression)
    return out.getvalue()


def npy(value):
    np.save(out := io.BytesIO(), value)
    return out.getvalue()


def npz(**members):
    return zipped({f"{name}.npy": npy(value) for name, value in members.items()})


def object_npy(pickled):
    np.lib.format.write_array_header_1_0(out := io.BytesIO(), {"descr": "|O", "fortran_order": False, "shape": ()})
    return out.getvalue() + pickled


def amass(joints=52, **more):
    poses, trans = smpl(Z_UP, joints)
    own = {"poses": np.asfortranarray(poses), "trans": trans, "mocap_framerate": 30.00005, "gender": b"male"}
    return npz(**own | {"stray": {"code": print}} | more)


def gvhmr(kind="f4", labels=None):
    def group(turn):
        poses, trans = smpl(turn)
        own = {"body_pose": poses[:, 3:], "global_orient": poses[:, :3], "transl": trans + 0.4 * Y}
        return {key: values.astype(kind) for key, values in own.items()}

    logits = np.zeros((1, FRAMES, 6), "f4") if labels is None else labels
    outputs = {"static_conf_logits": logits}
    return torch_zip(
        {"smpl_params_global": group(IDENTITY), "smpl_params_incam": group(CAMERA), "net_outputs": outputs}
    )


def wham():
    (pose, trans), (seen, moved) = smpl(joints=24), smpl(CAMERA, 24)
    person = {
        "pose": seen,
        "trans": moved,
        "pose_world": pose,
        "trans_world": trans - Y,
        "frame_ids": np.arange(FRAMES),
    }
    return joblib({np.int64(0): person, np.int64(4): {key: own[:40] for key, own in person.items()}})


def motion_x():
    poses, trans = smpl(from_axis_angle(X, -np.pi / 2), 53)
    return npy(np.hstack([poses, np.zeros((FRAMES, 150)), trans, np.zeros((FRAMES, 10))]).astype("f4"))


def mdm():
    motion = np.stack([np.pad(walk()[2], [(0, 9), (0, 0), (0, 0)]).transpose(1, 2, 0)] * 3).astype("f4")
    return npy({"motion": motion, "text": ["a walk"] * 3, "lengths": np.array([FRAMES, 40, 30]), "num_samples": 3})


def kimodo(order, **more):
    world = walk()[3][:, [one[0] if isinstance(one, tuple) else one for one in order]]
    return npz(posed_joints=points(order).astype("f4"), global_rot_mats=to_matrix(world).astype("f4"), **more)


def soma(fingers):
    def hand(wrist, sign):
        tips = [(wrist, (0.12 * sign, 0, 0.05)), (wrist, (0.19 * sign, 0, 0))]
        each = [(0.04 - 0.02 * finger, at) for finger in range(5) for at in range(finger == 0, 5)]
        return [(wrist, (sign * (0.03 + 0.035 * at), 0, ahead)) for ahead, at in each] if fingers else tips

    head = [(15, 0.16 * Y)] * fingers + [(15, 0.03 * Z), (15, (0.03, 0.05, 0.07)), (15, (-0.03, 0.05, 0.07))]
    arms = [13, 16, 18, 20, *hand(20, 1), 14, 17, 19, 21, *hand(21, -1)]
    legs = [1, 4, 7, 10, *[(10, 0.05 * Z)] * fingers, 2, 5, 8, 11, *[(11, 0.05 * Z)] * fingers]
    return [0, 3, 6, 9, 12, (12, 0.05 * Y), 15, *head, *arms, *legs]


def robot():
    def leg(hip):
        return [(0, AVERAGE_M[SMPL[hip]] * share) for share in (0.7, 0.85)] + [hip, hip + 3, hip + 6, hip + 6, hip + 9]

    def arm(side, sign):
        out = [(18 + side, 0.1 * sign * X), 20 + side, (20 + side, 0.04 * sign * X), (20 + side, 0.14 * sign * X)]
        return [13 + side, (13 + side, 0.05 * sign * X), 16 + side, 18 + side, *out]

    return [0, *leg(1), *leg(2), 3, 6, 9, *arm(0, 1), *arm(1, -1)]


def landmark_csv(values=None):
    parts = [
        "ear",
        "-",
        "shoulder",
        "elbow",
        "wrist",
        "pinky",
        "index",
        "thumb",
        "hip",
        "knee",
        "ankle",
        "heel",
        "foot_index",
    ]
    names = ["nose", *"abcdef", *(f"{side}_{part}" for part in parts for side in ("left", "right"))]
    rows = (mediapipe() if values is None else values).reshape(FRAMES, -1).round(2)
    lines = [[f"{name}_{axis}" for name in names for axis in "xyz"], *([str(x) for x in row] for row in rows.tolist())]
    return "".join(",".join(line).replace("nan", "") + "\n" for line in lines).encode()


def acclaim():
    """Each bone has a tilted axis. A joint of SMPL's starts a bone that ends at its next one."""
    local, path, *_ = walk()
    bones, hierarchy, columns = [], [], {}
    axes = multiply(from_axis_angle(Z, np.radians(20)), from_axis_angle(X, np.radians(-90)))
    chains = [
        ("root", [0, 1, 4, 7, 10], "lhipjoint lfemur ltibia lfoot"),
        ("root", [0, 3, 6, 9], "base lowerback thorax"),
    ]
    chains += [("root", [0, 2, 5, 8, 11], "rhipjoint rfemur rtibia rfoot"), ("thorax", [9, 12, 15], "chest neck")]
    chains += [
        ("thorax", [9, 13 + s, 16 + s, 18 + s, 20 + s], f"{c}rib {c}clavicle {c}humerus {c}radius")
        for s, c in enumerate("lr")
    ]
    for parent, joints, names in chains:
        for at, name in enumerate(names.split()):
            reach = AVERAGE_M[SMPL[joints[at + 1]]] * 0.45 / 0.0254
            lines = ["begin", f"name {name}", "direction {} {} {}".format(*unit(reach)), f"length {norm(reach)}"]
            is_free = at > 0
            bones += [*lines, "axis -90 0 20 XYZ", *["dof rx ry rz", "limits (-inf inf)", "(-9 9)"] * is_free, "end"]
            if is_free:
                columns[name] = multiply(inverse(axes), multiply(local[:, joints[at]], axes))
            hierarchy.append(f"{parent} {name}")
            parent = name
    angles = {
        name: np.degrees(to_euler(own, (2, 1, 0)))[:, ::-1] for name, own in {"root": local[:, 0], **columns}.items()
    }
    angles["root"] = np.hstack([path * 0.45 / 0.0254, angles["root"]])
    head = ["# a comment", ":units", "length 0.45", "angle deg", ":root", "order TX TY TZ RX RY RZ", "axis XYZ"]
    asf = [*head, ":bonedata", *bones, ":hierarchy", "begin", *hierarchy, "end"]
    amc = [":FULLY-SPECIFIED", ":DEGREES"]
    for frame in range(FRAMES):
        amc += [str(frame + 1), *(" ".join([name, *map(str, own[frame].round(4))]) for name, own in angles.items())]
    return {"07_01.amc": "\r\n".join(amc).encode(), "07.asf": "\n".join(asf).encode(), "08.asf": b":bonedata"}


def easymocap(as_points):
    poses, trans = smpl(Z_UP, 24)
    moves = trans - rotate(multiply(Z_UP, walk()[0][:, 0]), np.array([0, -0.22, 0.03]))
    feet = [(7 + side, by) for side in (0, 1) for by in ((0, -0.06, 0.18), (0, -0.06, 0.16), (0, -0.06, -0.05))]
    ears = [(15, (-0.07, 0.05, 0)), (15, (0.07, 0.05, 0))]
    places = points([(15, 0.1 * Z), 12, 17, 19, 21, 16, 18, 20, 0, 2, 5, 8, 1, 4, 7, 15, 15, *ears, *feet], Z_UP)
    files = {}
    for at in range(FRAMES):
        own = {
            "Rh": [poses[at, :3].tolist()],
            "Th": [moves[at].tolist()],
            "poses": [[0, 0, 0, *poses[at, 3:].tolist()]],
        }
        own = {"keypoints3d": np.insert(places[at], 3, 0.9, axis=1).tolist()} if as_points else own
        files[f"{at:06}.json"] = json.dumps([] if at == 20 else [{"id": 3, **own}]).encode()
    return files


def tram():
    turns = multiply(from_axis_angle(Y, np.linspace(0, 0.5, FRAMES)), CAMERA)  # the camera pans
    seen = matrices(multiply(inverse(turns), CAMERA))
    moves = rotate(inverse(turns), rotate(CAMERA, walk()[1])) - [0, -0.22, 0.03]
    track = {"pred_rotmat": seen.astype("f4"), "pred_trans": moves[:, None].astype("f4"), "frame": np.arange(FRAMES)}
    camera = {"pred_cam_R": to_matrix(turns), "pred_cam_T": np.zeros((FRAMES, 3))}
    return {"hps/track.npy": object_npy(b"\x80\3" + _pickled(track, loose_tensor) + b"."), "camera.npy": npy(camera)}


def four_d_humans():
    shown = [{"tid": [1], "smpl": [{"global_orient": own[:1], "body_pose": own[1:]}]} for own in matrices(CAMERA)]
    return zlib.compress(joblib({f"img/{at:06}.jpg": own for at, own in enumerate(shown)}))


H36M = [0, 2, 5, 8, 1, 4, 7, 6, 12, (15, 0.08 * Z), (15, 0.12 * Y), 16, 18, 20, 17, 19, 21]
KIT = [0, 3, 6, 12, 15, 16, 18, 20, 17, 19, 21, 1, 4, 7, 10, (10, 0.05 * Z), 2, 5, 8, 11, (11, 0.05 * Z)]


def _pinned(places):
    return places - places[:, :1]


def _split_amass():
    poses, trans = smpl()
    return npz(root_orient=poses[:, :3], pose_body=poses[:, 3:], trans=trans, mocap_frame_rate=30)


# The files of each layout, with the one to open first.
LAYOUTS = {
    "smpl-h": lambda: {"a.npz": amass()},
    "smpl-x": lambda: {"a.npz": amass(55)},
    "asap": lambda: {"a.npz": amass(24, mocap_framerate=30)},
    "kimodo's amass": lambda: {"a.npz": _split_amass()},
    "hy-motion": lambda: {
        "a.npz": npz(poses=smpl(joints=52)[0].reshape(-1, 52, 3), trans=smpl()[1], Rh=smpl()[0][:, :3])
    },
    "gvhmr": lambda: {"a.pt": gvhmr()},
    "gvhmr in halves": lambda: {"a.pt": gvhmr("f2")},
    "wham": lambda: {"a.pkl": wham()},
    "motion-x": lambda: {"a.npy": motion_x()},
    "phuma": lambda: {"a.npy": npy(np.hstack(smpl()[::-1]).astype(">f8"))},
    "easymocap": lambda: easymocap(False),
    "easymocap's points": lambda: easymocap(True),
    "tram": tram,
    "4d-humans": lambda: {"a.pkl": four_d_humans()},
    "humanml3d": lambda: {"a.npy": npy(walk()[2][None].astype("f2"))},
    "263": lambda: {"a.npy": npy(vectors()[None])},
    "mdm": lambda: {"a.npy": mdm()},
    "kit": lambda: {"a.npy": npy(points(KIT) * 1000)},
    "videopose3d": lambda: {"a.npy": npy(_pinned(points(H36M, CAMERA)))},
    "freemocap": lambda: {"a.npy": npy(np.pad(mediapipe(), [(0, 0), (0, 510), (0, 0)], constant_values=np.nan))},
    "freemocap's table": lambda: {"a.csv": landmark_csv()},
    "kimodo 22": lambda: {"a.npz": kimodo(range(22))},
    "kimodo 30": lambda: {"a.npz": kimodo(soma(False))},
    "kimodo 77": lambda: {"a.npz": kimodo(soma(True))},
    "kimodo 34": lambda: {"a.npz": kimodo(robot())},
    "acclaim": acclaim,
}


def written(folder, files):
    """The path of the first."""
    for name, content in files.items():
        Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
        Path(folder, name).write_bytes(content)
    return Path(folder, next(iter(files)))
