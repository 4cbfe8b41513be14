"""What users do to actions and armatures by hand."""

import numpy as np
from stage import bpy, compat


def choose(name):
    """Make the local object active and alone selected, in its own scene."""
    owner = bpy.data.objects[name, None]
    compat.window_of(bpy.context).scene = owner.users_scene[0]
    bpy.context.view_layer.update()
    for one in bpy.context.view_layer.objects:
        one.select_set(one == owner)
    bpy.context.view_layer.objects.active = owner
    return owner


def reopen(folder):
    bpy.ops.wm.save_as_mainfile(filepath=str(folder / "work.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(folder / "work.blend"))


def exists(session_uid):
    return next((one for one in bpy.data.actions if one.session_uid == session_uid), None)


class Pose:
    """Equal to another within 0.1 mm."""

    def __init__(self, heads):
        self.heads = np.array(heads)

    def __eq__(self, other):
        return np.abs(self.heads - other.heads).max() < 1e-4

    def __repr__(self):
        return f"Pose({self.heads.sum():.4f})"


def shown(owner, frames=(12, 40), bones=None):
    """Where Blender has the bones, whatever they are called."""
    scene, heads = owner.users_scene[0], []
    for frame in frames:
        scene.frame_set(frame)
        played = owner.evaluated_get(scene.view_layers[0].depsgraph)
        heads.append([played.matrix_world @ bone.head for bone in played.pose.bones[:bones]])
    return Pose(heads)


def rename_bones(owner, prefix="rig:"):
    for bone in owner.data.bones:
        bone.name = prefix + bone.name


def _curve(action):
    return compat.curves(action, compat.slots(action)[0][0])[1]


def _key(action):
    return _curve(action).keyframe_points[-1]


def _other_user(action):
    bpy.context.scene.collection.objects.link(other := bpy.data.objects.new("User", None))
    return other.animation_data_create()


def _other_slot(action):
    if hasattr(action, "slots"):
        action.slots.new("OBJECT", "Shot")
    else:
        action.fcurves.new("delta_location")


TOUCHES = {
    "key": lambda action: setattr(_key(action).co, "y", _key(action).co.y + 1e-3),
    "new key": lambda action: _curve(action).keyframe_points.insert(20.5, _curve(action).evaluate(20.5)),
    "handle": lambda action: setattr(_key(action).handle_right, "y", 5),
    "handle type": lambda action: setattr(_key(action), "handle_right_type", "VECTOR"),
    "interpolation": lambda action: setattr(_key(action), "interpolation", "CONSTANT"),
    "easing": lambda action: setattr(_key(action), "easing", "EASE_IN"),
    "key type": lambda action: setattr(_key(action), "type", "EXTREME"),
    "extrapolation": lambda action: setattr(_curve(action), "extrapolation", "LINEAR"),
    "modifier": lambda action: _curve(action).modifiers.new("LIMITS"),
    "muted curve": lambda action: setattr(_curve(action), "mute", True),
    "locked curve": lambda action: setattr(_curve(action), "lock", True),
    "muted group": lambda action: setattr(_curve(action).group, "mute", True),
    "renamed group": lambda action: setattr(_curve(action).group, "name", "Mine"),
    "group's colour": lambda action: setattr(_curve(action).group, "color_set", "THEME03"),
    "marker": lambda action: action.pose_markers.new("Hit"),
    "asset": lambda action: action.asset_mark(),
    "property": lambda action: action.__setitem__("clip", {"id": [7, 8]}),
    "warp setting": lambda action: setattr(action.gaitrig_warp, "speed", 1.2),
    "cyclic": lambda action: setattr(action, "use_cyclic", True),
    "frame range": lambda action: setattr(action, "use_frame_range", True),
    "fake user": lambda action: setattr(action, "use_fake_user", not action.use_fake_user),
    "name": lambda action: setattr(action, "name", "Final"),
    "slot": _other_slot,
    "object": lambda action: setattr(_other_user(action), "action", action),
    "strip": lambda action: _other_user(action).nla_tracks.new().strips.new("Strip", 1, action),
}


def _duplicate(owner, linked):
    choose(owner.name)
    bpy.ops.object.duplicate(linked=linked)
    return bpy.context.object


def _scripted(owner, folder):
    twin = owner.copy()
    twin.data = owner.data.copy()
    owner.users_scene[0].collection.objects.link(twin)
    return twin


def _with_scene(owner, folder):
    choose(owner.name)
    bpy.ops.scene.new(type="FULL_COPY")
    return compat.window_of(bpy.context).scene.view_layers[0].objects.active


def _appended(owner, folder):
    bpy.data.libraries.write(path := str(folder / f"{len(bpy.data.objects)}.blend"), {owner})
    with bpy.data.libraries.load(path) as (_, appended):
        appended.objects = [owner.name]
    owner.users_scene[0].collection.objects.link(appended.objects[0])
    return appended.objects[0]


COPIES = {
    "duplicate": lambda owner, _: _duplicate(owner, False),
    "linked duplicate": lambda owner, _: _duplicate(owner, True),
    "script": _scripted,
    "scene": _with_scene,
    "append": _appended,
}
