"""FBX or .blend to glTF, and glTF to FBX. Each replaces the open file, so it is for a Blender of its own."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

import bpy

from ...core.errors import GaitRigError


def to_gltf(source: Path, draft: Path) -> list[str]:
    """Returns any warnings."""
    data: Any = bpy.data
    if source.suffix.lower() == ".blend":
        bpy.ops.wm.open_mainfile(filepath=str(source), load_ui=False, use_scripts=False)
    else:
        bpy.ops.wm.read_homefile(use_empty=True)
        bpy.ops.import_scene.fbx(filepath=str(source), use_image_search=False)

    def is_outside(path: str, library: Any = None) -> bool:
        return not Path(os.path.realpath(bpy.path.abspath(path, library=library))).is_relative_to(source.parent)

    for library in (one for one in data.libraries if not one.packed_file and is_outside(one.filepath)):
        cause = f"it links to {library.filepath!r}, which is outside its own folder"
        raise GaitRigError(cause, "Use File > External Data > Pack Linked Libraries")
    # The copy may be published, and must not take along whatever file a stranger's model points at.
    strays = [
        one for one in data.images if one.filepath and not one.packed_file and is_outside(one.filepath, one.library)
    ]
    warnings = [f"The image {one.filepath!r} is left out, since it is outside the model's folder." for one in strays]
    data.batch_remove(strays)
    if not (armatures := [one for one in data.objects if one.type == "ARMATURE"]):
        raise GaitRigError("it has no armature", "Choose the file of a rigged character")
    bpy.ops.export_scene.gltf(
        filepath=str(draft),
        use_active_scene=True,
        use_renderable=True,
        export_apply=True,
        export_def_bones=any(bone.constraints for one in armatures if one.pose for bone in one.pose.bones),
    )
    return warnings


def to_fbx(source: Path, draft: Path, rate_hz: float) -> list[str]:
    bpy.ops.wm.read_homefile(use_empty=True)
    context: Any = bpy.context
    render = context.scene.render
    render.fps = max(1, round(rate_hz))
    bpy.ops.import_scene.gltf(filepath=str(source), disable_bone_shape=True)
    # The importer stashes each animation on a track. Only as strips do they keep their plain names.
    for data in filter(None, (one.animation_data for one in context.scene.objects)):
        data.action = None
        for track in data.nla_tracks:
            track.mute = False
            for strip in track.strips:
                strip.name = track.name
    bpy.ops.export_scene.fbx(
        filepath=str(draft),
        add_leaf_bones=False,
        bake_anim_use_all_actions=False,
        bake_anim_simplify_factor=0.0,
        path_mode="COPY",
        embed_textures=True,
    )
    return []
