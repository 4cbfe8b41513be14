"""The script behind `control_rigs.save_rigify`: `rigify_rigs.py FILE KIND`."""

import os
import sys

import bpy


def alter(metarig):
    """Other names and other options."""
    bpy.ops.object.mode_set(mode="EDIT")
    for bone in metarig.pose.bones:
        options = bone.rigify_parameters
        options.extra_ik_toe, options.make_fk_controls, options.make_custom_pivot = False, False, True
    for bone in metarig.data.edit_bones:
        bone.name = bone.name.replace("thigh", "upleg").replace("foot", "ankle").replace("spine", "back")
    bpy.ops.object.mode_set(mode="OBJECT")


def generate(path, kind):
    bpy.ops.wm.read_factory_settings(use_empty=True)
    bpy.ops.preferences.addon_enable(module="rigify")
    if kind == "altered":
        bpy.ops.object.armature_basic_human_metarig_add()
        alter(bpy.context.object)
    elif kind == "quadruped":
        bpy.ops.object.armature_basic_quadruped_metarig_add()
    elif kind == "horse":
        bpy.ops.object.armature_horse_metarig_add()
    else:
        bpy.ops.object.armature_human_metarig_add()
    bpy.ops.pose.rigify_generate()
    bpy.data.libraries.write(path, {bpy.data.objects["rig"]})


if __name__ == "__main__":
    generate(*sys.argv[1:])
    os._exit(0)  # Blender as a module can hang on the way out
