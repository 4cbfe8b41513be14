"""Characters' files: glTF and VRM as they are, and FBX and .blend as the glTF that Blender makes of them."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..core.errors import GaitRigError
from ..core.formats.files import one_by_one, scratch_folder, write_atomically
from ..core.formats.reading import reading
from ..core.formats.table import GLTF, by_content, format_of, read_take
from ..core.formats.take import ReadOptions, Take

if TYPE_CHECKING:  # a BVH file need not wait for these
    from ..core.formats.gltf import Clip, Model

FBX, BLEND = ".fbx", ".blend"
WRITTEN = (*GLTF.suffixes, FBX)


def needs_blender(path: str) -> bool:
    return Path(path).suffix.lower() in (FBX, BLEND) and by_content(path) is None


def is_character(path: str) -> bool:
    return needs_blender(path) or format_of(path) is GLTF


def open_character(path: str, roles: Mapping[str, str] | None = None) -> Model:
    from ..core.formats.gltf import open_model

    if not needs_blender(path):
        return open_model(path, roles)
    with reading(path), Path(path).open("rb"):  # Blender would say less of why it cannot
        pass
    with _draft_folder(path) as folder:
        said = _convert(Path(os.path.realpath(path)), draft := folder / "character.glb", "reading")
        model = open_model(draft, roles)
    model.document.path = Path(path)
    for animation in model.document.all("animations"):  # Blender repeats an action that both plays and is stashed
        animation["channels"] = list({str(one["target"]): one for one in animation["channels"]}.values())
    return replace(model, warnings=(*said, *model.warnings))


def read_any(path: str, *, model: Model | None = None, may_fit: bool = False, **options: Any) -> Take:
    """As `read_take`, for FBX and .blend too. `model` is the file, if it is open already."""
    if not model and not needs_blender(path):
        return read_take(path, may_fit=may_fit, **options)
    from ..core.formats.gltf.takes import take_of

    own = model or open_character(path)

    def read(_: object, given: ReadOptions) -> Take:
        return take_of(own, given)

    return read_take(path, kind=replace(GLTF, read=read), **options)


def write_character(path: str, model: Model, clips: Sequence[Clip], **options: Any) -> tuple[str, ...]:
    """As `write_clips`, for FBX too."""
    from ..core.formats.gltf import write_clips

    if Path(path).suffix.lower() != FBX:
        return write_clips(path, model, clips, **options)
    with _draft_folder(path) as folder:
        source, draft = folder / "character.glb", folder / "character.fbx"
        with one_by_one():  # Blender would follow a link to any file, and put that file into the FBX
            warnings = write_clips(source, model, clips, keep_links=False, **options)
        said = _convert(source, draft, "writing", 1 / min(clip.motion.frame_time_s for clip in clips))
        content = draft.read_bytes()
    write_atomically(path, [content])
    return (*warnings, *said)


def check_written(path: str, character: str) -> None:
    """Before any long work: that a copy of this character can be what the name promises."""
    if (suffix := Path(path).suffix.lower()) == ".vrm" and Path(character).suffix.lower() != ".vrm":
        raise GaitRigError("only a VRM character is written as VRM", "End it with .glb", source=path)
    if suffix == BLEND:
        remedy = "End it with .glb or .fbx, or use the add-on in Blender, which keeps a rig's controls"
        raise GaitRigError("the command line writes no character as .blend", remedy, source=path)


def _convert(source: Path, draft: Path, doing: str, rate_hz: float = 0.0) -> list[str]:
    from .compare_blender import in_blender

    args = {"source": str(source), "draft": str(draft), "rate_hz": rate_hz}
    suffix = (source if doing == "reading" else draft).suffix.lower()
    return in_blender(args, draft.parent, "convert_job", f"{doing} a {suffix} file")["warnings"]


@contextmanager
def _draft_folder(path: str) -> Iterator[Path]:
    """Errors name the user's file, and not a draft."""
    from .compare_blender import no_room

    try:
        with scratch_folder() as folder:
            yield folder
    except OSError as error:
        raise no_room(error.strerror) from None
    except GaitRigError as error:
        error.source = path if "character.glb" in error.source else error.source or path
        raise
