"""A small BVH file of a biped, written without the product's writer."""

import numpy as np

ROOT_CHANNELS = "Xposition Yposition Zposition Zrotation Xrotation Yrotation"


def _limb(side, sign, parts, end):
    branch = ("End Site", end, [])
    for name, (x, y, z) in reversed(parts):
        branch = (side + name, (sign * x, y, z), [branch])
    return branch


def _tree():
    leg = [("UpLeg", (9, -4, 0)), ("Leg", (0, -42, 0)), ("Foot", (0, -41, 0)), ("ToeBase", (0, -7, 13))]
    arm = [("Arm", (18, 20, 0)), ("ForeArm", (28, 0, 0)), ("Hand", (25, 0, 0))]
    sides = [("Left", 1), ("Right", -1)]
    legs = [_limb(side, sign, leg, (0, 0, 6)) for side, sign in sides]
    arms = [_limb(side, sign, arm, (sign * 15, 0, 0)) for side, sign in sides]
    head = _limb("", 1, [("Neck", (0, 25, 0)), ("Head", (0, 10, 0))], (0, 18, 0))
    return "Hips", (0, 0, 0), [*legs, ("Spine", (0, 10, 0), [("Chest", (0, 15, 0), [head, *arms])])]


def _block(name, offset, children, pad=""):
    head = name if name == "End Site" else f"{'JOINT' if pad else 'ROOT'} {name}"
    lines = [pad + head, pad + "{", f"{pad}  OFFSET " + " ".join(f"{x:.1f}" for x in offset)]
    if name != "End Site":
        lines.append(pad + ("  CHANNELS 3 Zrotation Xrotation Yrotation" if pad else f"  CHANNELS 6 {ROOT_CHANNELS}"))
    for child in children:
        lines += _block(*child, pad + "  ")
    return [*lines, pad + "}"]


HIERARCHY = "\n".join(["HIERARCHY", *_block(*_tree())])
JOINTS = [line.split()[1] for line in HIERARCHY.splitlines() if line.split()[0] in ("ROOT", "JOINT")]
FIRST_ROW_LINE = len(HIERARCHY.splitlines()) + 4


def column(joint, axis):
    return 3 + 3 * JOINTS.index(joint) + "ZXY".index(axis)


def values(frames=12):
    """Upright with the arms down, swaying and moving forward; in centimetres, with Y up."""
    rng = np.random.default_rng(0)
    width = 3 + 3 * len(JOINTS)
    rows = 6 * np.sin(np.arange(frames)[:, None] / 5 + rng.uniform(0, 6, width))
    rows[:, :3] = np.arange(frames)[:, None] * [0, 0, 2] + [0, 94, 0]
    rows[:, column("LeftArm", "Z")] -= 75
    rows[:, column("RightArm", "Z")] += 75
    return rows.round(4)


def text(rows=None, hierarchy=HIERARCHY, frame_time="0.0333333"):
    rows = values() if rows is None else rows
    lines = [" ".join(f"{value:.4f}" for value in row) for row in rows]
    return "\n".join([hierarchy, "MOTION", f"Frames: {len(rows)}", f"Frame Time: {frame_time}", *lines, ""])


def saved(folder, content=None, name="take.bvh"):
    content = text() if content is None else content
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder / name


def stored_values(path):
    return np.loadtxt(path.read_text("utf-8").split("Frame Time")[1].splitlines()[1:], ndmin=2)
