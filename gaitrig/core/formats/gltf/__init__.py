"""glTF 2.0 and VRM characters, read and written with no Blender. All is in metres with Z up.

    model = open_model("hero.glb")
    result = pipeline.retarget(take.motion, model.rest, character=model.character)
    write_clips("out.glb", model, [Clip("walk", result.motion, extras={"speed": 1.3})])

`model.rest` is one frame of the bind pose on an ordinary skeleton, whatever the file's parenting, and `model.forward`
is the level axis that the character faces. Joint 0 is not a joint of the file but the armature's own node. Where a
clip moves it, that goes into the topmost joints, or with `add_root=True` onto a new joint above them: so if
`model.character.root` is None, put root motion on joint 0 and ask for one.

To reduce keys, take `model.as_stored(motion)`, which has the file's own parents, choose frames for its joints, and give
both to `Clip`. Keys are interpolated linearly.
"""

from .animations import Played
from .model import Model, open_model
from .writing import Clip, write_clips

__all__ = ["Clip", "Model", "Played", "open_model", "write_clips"]
