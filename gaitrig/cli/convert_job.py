"""FBX or .blend to glTF, and glTF to FBX, in the process that `compare_blender` starts for it."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

from ..core.errors import GaitRigError
from .compare_blender import tell


def serve(args: dict[str, Any]) -> None:
    from ..scene.files.converting import to_fbx, to_gltf  # only Blender can

    source, draft = Path(args["source"]), Path(args["draft"])
    try:
        warnings = to_fbx(source, draft, args["rate_hz"]) if args["rate_hz"] else to_gltf(source, draft)
        tell({"warnings": warnings})
    except GaitRigError as error:
        tell({"error": {"cause": error.cause, "remedy": error.remedy}})
    except RuntimeError as error:  # as operators fail
        said = str(error).strip().splitlines()[-1].removeprefix("Error: ").rstrip(".")
        tell({"error": {"cause": f"Blender failed on it ({said})", "remedy": "Check that it opens in Blender"}})
    os._exit(0)  # Blender can hang on the way out
