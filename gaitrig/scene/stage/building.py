"""From entries to a scene, with its camera and what hangs before that: labels and close-ups."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import bpy
import numpy as np
from bpy.types import Scene

from ...core.anim.kinematics import Pose
from ...core.errors import GaitRigError
from ...core.figure.mesh.surface import Surface
from ...core.maths.rotations import Array, inverse, rotate
from ...core.report.comparison import bodies, cameras
from ...core.report.comparison.bodies import Parts, Standing, sheet, stroke
from ...core.report.comparison.cameras import HALF_HEIGHT, HALF_WIDTH, MARGIN, Box, CameraPath
from ...core.report.comparison.lineup import Placed, clock, facing, line_up, side_by_side
from ...core.report.comparison.mannequin import figure_parts, mannequin
from .. import compat
from ..animation.timing import set_frame_time
from ..meshes import vertices
from . import ground, props
from .doubles import add_character
from .entries import Entry, Look

_LABEL_HEIGHT = 0.017
_SENSOR_MM = 36.0
_NEAREST_M = 0.2
_CLOSE_UP_SCALE = 0.1  # shrunk towards the eye, a close-up looks the same and comes before everything else
_BORDER = 0.0012
_LEAST_TEXT, _MOST_LETTERS = 0.7, 80
SIZE = (1280, 720)
_MADE = (
    *("scenes", "collections", "objects", "meshes", "curves", "cameras", "armatures"),
    *("actions", "materials", "images", "node_groups", "worlds"),
)
_SEE_THROUGH, _SHADOW = 0.55, 0.055
_ROOM_M = 0.2  # round every joint, for its flesh
_INK = (0.1, 0.11, 0.13)


def add_camera(scene: Any, within: Any, path: CameraPath) -> None:
    lens: Any = bpy.data.cameras.new("Camera")
    lens.sensor_width, lens.sensor_height = _SENSOR_MM, _SENSOR_MM * HALF_HEIGHT / HALF_WIDTH
    lens.lens, lens.clip_start, lens.clip_end = _SENSOR_MM / 2 / HALF_WIDTH, _NEAREST_M, 1000
    lens.passepartout_alpha = 1
    scene.camera = props.add("Camera", lens, within)
    props.animate(scene.camera, path.places_m, path.rotations)


def add_close_up(
    camera: Any,
    within: Any,
    box: Box,
    path: CameraPath,
    shown: Sequence[Any],
    floor: Any,
    tiles: Any,
    colour: props.Colour,
) -> None:
    view = props.add("Close-up View", None, within)
    view.empty_display_size = 0.001
    props.animate(view, -rotate(inverse(path.rotations), path.places_m), inverse(path.rotations))
    card = ground.tiled("Close-up Floor", Surface(box.corners(), np.arange(4)[None]), tiles)
    feet, card = (props.add(data.name, data, within, camera) for data in (props.mesh("Close-up", None), card))
    feet.scale = card.scale = (_CLOSE_UP_SCALE,) * 3
    props.magnify(feet, shown, view, box)
    props.magnify_floor(card, floor, view)
    border = sheet(np.stack([box.corners(_BORDER), box.corners(-_BORDER / 3)]), closed=True)
    _hang("Border", props.mesh("Border", border, [props.ink("Border", props.mixed(colour, 0, 0.5))]), camera, within, 0)


def add_label(camera: Any, within: Any, text: str, colour: props.Colour, box: Box) -> None:
    """White on a coloured tag at the top of the box. Long text shrinks, then loses its middle."""
    words: Any = bpy.data.curves.new("Label", "FONT")
    words.materials.append(props.material("Label", (1, 1, 1)))
    label = _hang("Label", words, camera, within, 2)
    text, height = " ".join(text.encode(errors="replace").decode().split()), min(_LABEL_HEIGHT, box.size[1])
    room, size = box.size[0] - height, 0.72 * height
    for kept in range(min(len(text), _MOST_LETTERS), -1, -1):
        words.body = text if kept == len(text) else f"{text[: (kept + 1) // 2]}…{text[len(text) - kept // 2 :]}"
        words.offset = 0.008
        across = vertices(label.to_mesh(), np.eye(4))[:, 0]
        label.to_mesh_clear()
        start, length = (across.min(), np.ptp(across)) if len(across) else (0, 1)
        if length * size * _LEAST_TEXT <= room:
            break
    size = min(size, room / length)
    half, y = length * size / 2, box.top - height / 2
    x = box.middle[0]
    depth_m = label.scale[0]
    label.location, label.scale = (
        depth_m * np.array([x - half - start * size, y - 0.3 * size, -1]),
        (depth_m * size,) * 3,
    )
    tag = stroke(np.array([x - half, y, -1]), np.array([x + half, y, -1]), height / 2)
    _hang("Tag", props.mesh("Tag", tag, [props.ink("Tag", props.mixed(colour, 0, 0.5))]), camera, within, 1)


def label_boxes(box: Box, count: int) -> list[Box]:
    """In rows of up to three along the top."""
    rows = -(-count // 3)
    columns = -(-count // rows)
    width, boxes = (box.size[0] + MARGIN) / columns, []
    for index in range(count):
        left, top = box.left + index % columns * width, box.top - index // columns * (_LABEL_HEIGHT + MARGIN / 2)
        boxes.append(Box(left, left + width - MARGIN, top - _LABEL_HEIGHT, top))
    return boxes


def _hang(name: str, data: Any, camera: Any, within: Any, layer: int) -> Any:
    """For shapes that are drawn at a depth of 1. Higher layers are nearer."""
    made = props.add(name, data, within, camera)
    made.scale = (_NEAREST_M * (1.2 - 0.05 * layer),) * 3
    return made


@dataclass(frozen=True, eq=False)
class _Actor:
    joints_m: Array  # (frames, joints, 3)
    feet_m: Array  # (frames, points, 3)
    facing: Array
    collection: Any


def build_scene(entries: Sequence[Entry], look: Look, name: str = "Compare") -> Scene:
    """A new scene that starts on frame 1. No other is touched, and a failure leaves nothing behind."""
    if not entries:
        raise GaitRigError("there is nothing to compare", "Choose two or more takes")
    if look.layout not in ("side", "overlap") or look.body not in ("skinned", "skeleton"):
        remedy = "Choose side or overlap, and skinned or skeleton"
        raise GaitRigError(f"there is no look {look.layout!r} with {look.body!r}", remedy)
    before = _everything()
    try:
        return _build(entries, look, name)
    except BaseException:
        bpy.data.batch_remove(list(_everything() - before))
        raise


def _everything() -> set[Any]:
    return {one for kind in _MADE for one in getattr(bpy.data, kind)}


def _build(entries: Sequence[Entry], look: Look, name: str) -> Scene:
    apart = look.layout == "side"
    lineup = line_up([(entry.motion, entry.analysis) for entry in entries])
    lineup = side_by_side(lineup) if apart else lineup
    step_s, frames = clock([placed.motion for placed in lineup])
    scene: Any = bpy.data.scenes.new(compat.fitted(name))
    set_frame_time(scene, step_s)
    scene.frame_start, scene.frame_end = props.FIRST_FRAME, props.FIRST_FRAME + frames - 1
    _set_up(scene)

    floor, actors = props.collection("Floor", scene.collection), []
    for index, (entry, placed) in enumerate(zip(entries, lineup)):
        world = placed.played(step_s, frames)
        actors.append(_add_actor(scene, floor, entry, placed, world, look, index, step_s))
    joints_m = np.concatenate([actor.joints_m for actor in actors], 1)
    tiles = ground.add_floor(floor, joints_m.reshape(-1, 3))

    within, groups = props.collection("Camera", scene.collection), [[one] for one in actors] if apart else [actors]
    wide, boxes = cameras.divide(len(groups) * look.close_up)
    tags = label_boxes(wide, len(entries)) if look.labels else []
    room_m = (joints_m[:, :, None] + _ROOM_M * np.vstack([np.eye(3), -np.eye(3)])).reshape(frames, -1, 3)
    clear = replace(wide, top=tags[-1].bottom if tags else wide.top)
    add_camera(scene, within, cameras.follow(room_m, clear, step_s))
    for index, (entry, box) in enumerate(zip(entries, tags)):
        add_label(scene.camera, within, entry.label, props.colour_of(index), box)
    feet_m = [np.concatenate([actor.feet_m for actor in group], 1) for group in groups]
    for index, (group, box) in enumerate(zip(groups, boxes)):
        path = cameras.close_up(feet_m, [one[0].facing for one in groups], box, step_s)[index]
        shown, colour = [actor.collection for actor in group], props.colour_of(index) if apart else _INK
        add_close_up(scene.camera, within, box, path, shown, floor, tiles, colour)
    return scene


def _add_actor(
    scene: Any, floor: Any, entry: Entry, placed: Placed, world: Pose, look: Look, index: int, step_s: float
) -> _Actor:
    body, colour, name = placed.analysis.body, props.colour_of(index), f"Take {index + 1}"
    own = props.collection(name, scene.collection)
    flesh, steps, traces = (props.collection(f"{name} {kind}", own) for kind in ("Body", "Steps", "Traces"))
    alpha = 1.0 if look.layout == "side" else _SEE_THROUGH
    paints = [props.material(name, one, alpha, 0.45) for one in (colour, props.mixed(colour, 0, 0.75 * (alpha == 1)))]
    standing, skeleton = Standing.of(placed.motion, body), placed.motion.skeleton

    def add(parts: Parts, materials: list[Any], within: Any) -> None:
        for joint, part in parts.items():
            data = props.mesh(f"{name} {skeleton.names[joint]}", part.surface, materials, part.is_joint)
            made = props.add(data.name, data, within)
            made.scale = (placed.scale,) * 3
            props.animate(made, world.positions_m[joint], world.rotations[joint])

    if look.body == "skeleton":
        add(bodies.sticks(standing), paints, flesh)
    elif entry.figure:
        add(figure_parts(entry.figure), paints, flesh)
    elif not (entry.character and add_character(flesh, entry.character, placed, world, paints[0])):
        add(mannequin(standing), paints, flesh)
    bpy.data.batch_remove([paint for paint in paints if not paint.users])  # a character has no joints to darken

    falls = ground.Footfalls(placed)
    ground.add_steps(steps, falls, step_s)
    if look.marks:
        ground.add_marks(traces, name, falls, colour, step_s)
    casters = props.collection(f"{name} Casters")  # in no scene, so that only their shadow shows
    shade = props.material("Shadow", (0.0, 0.003, 0.02), _SHADOW)
    add(bodies.casters(standing, 0.45 if look.body == "skeleton" else 1.0), [shade], casters)
    props.shadow(props.add(f"{name} Shadow", props.mesh("Shadow", None), traces), casters, [floor, steps])

    at, rotation = world.positions_m, world.rotations
    ends = [leg.knee for leg in body.parts.legs] + [body.parts.pelvis, *body.parts.tail[-1:]]
    ends += [joint for arm in body.parts.arms if arm for joint in (arm.elbow, arm.wrist)]
    head = standing.column[-1]
    head_m = at[head] + placed.scale * rotate(rotation[head], standing.head_m())
    feet_m = [
        at[leg.ankle] + placed.scale * rotate(rotation[leg.ankle], point_m)
        for leg, sole in zip(body.parts.legs, body.soles)
        for point_m in (sole.heel_m, sole.ball_m + 0.07 * body.size * sole.ahead)
    ]
    joints_m = [head_m, *feet_m, *(at[joint] for joint in ends)]
    return _Actor(np.stack(joints_m, 1), np.stack(feet_m, 1), facing(world, body.parts), own)


def _set_up(scene: Any) -> None:
    """Workbench, which without a GPU is many times quicker than Cycles or EEVEE, set to render a video."""
    settings, shading = scene.render, scene.display.shading
    settings.engine, settings.dither_intensity, settings.filepath = "BLENDER_WORKBENCH", 0, "//compare_"
    settings.resolution_x, settings.resolution_y, settings.resolution_percentage = *SIZE, 100
    scene.view_settings.view_transform, scene.view_settings.exposure = "Standard", 1.35
    shading.light, shading.color_type, shading.show_backface_culling = "STUDIO", "TEXTURE", True
    scene.display.render_aa, scene.sync_mode = "FXAA", "FRAME_DROP"
    scene.world = bpy.data.worlds.new("Backdrop")
    scene.world.color = 0.75, 0.76, 0.78
    set_format(scene, "FFMPEG")


def set_format(scene: Any, kind: str) -> None:
    image = scene.render.image_settings
    compat.set_file_format(image, kind)
    image.color_mode = "RGB"
    if kind == "FFMPEG":  # choosing it can reset these
        video = scene.render.ffmpeg
        video.format, video.codec, video.constant_rate_factor, video.audio_codec = "MPEG4", "H264", "HIGH", "NONE"
