"""Import a capture, plant its feet, and save the result as a .blend or a .bvh file.

With the GaitRig extension enabled:

    blender --background --python-exit-code 1 --python examples/fix_capture.py -- walk.bvh walk.blend
"""

import json
import sys
from pathlib import Path

import bpy

source, target = (Path(name).resolve() for name in sys.argv[sys.argv.index("--") + 1 :])

bpy.ops.gaitrig.import_bvh(filepath=str(source), use_file_rate=True)
armature = bpy.context.object

bpy.ops.gaitrig.detect_contacts()
for contact in armature.animation_data.action.gaitrig[0].contacts:
    print(contact.effector, contact.frame_start, contact.frame_end)

bpy.ops.gaitrig.fix_feet()
report = json.loads(armature.animation_data.action.gaitrig[0].report)
print(f"slide: {report['before']['slide_mm']:.1f} mm before, {report['after']['slide_mm']:.1f} mm after")

if target.suffix.lower() == ".bvh":
    bpy.ops.gaitrig.export_bvh(filepath=str(target))
else:
    bpy.ops.wm.save_as_mainfile(filepath=str(target))
