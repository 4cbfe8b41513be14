"""Put each capture of a folder onto a character, as an action with root motion, and save the result.

With the GaitRig extension enabled, and an armature named Hero in hero.blend:

    blender --background hero.blend --python-exit-code 1 --python examples/retarget_folder.py -- takes Hero out.blend
"""

import json
import sys
from pathlib import Path

import bpy

folder, character, output = sys.argv[sys.argv.index("--") + 1 :]

bpy.ops.gaitrig.retarget_folder(directory=str(Path(folder).resolve()), target=character, root="BONE")
for action in bpy.data.actions:
    for record in action.gaitrig:
        if record.capture:
            print(f"{action.name}: {json.loads(record.report)['after']['slide_mm']:.1f} mm of slide a step")

bpy.ops.wm.save_as_mainfile(filepath=str(Path(output).resolve()))
