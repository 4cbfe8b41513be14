"""A blind test from the panel: a scene that is set to render the film, with the key and the questionnaire beside it."""

from __future__ import annotations

import secrets
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import bpy

from ...core.errors import GaitRigError
from ...core.formats.files import check_writable, together
from ...core.report.comparison.blind_test import blinded, files_beside, write_test
from ...core.report.comparison.versions import Version
from ..stage import Look, build_scene
from .versions import colours, entry_of
from .visiting import remove


def film_path(chosen: str) -> Path:
    """A new name, for another shuffle's key would not fit an earlier film."""
    if not bpy.path.basename(chosen):
        raise GaitRigError("a blind test needs a name for its film", "Give Film one, in Comparison Options")
    if chosen.startswith("//") and not bpy.data.filepath:
        raise GaitRigError("the film is to go beside this file, which is not saved", "Save it, or give a whole path")
    film = Path(bpy.path.ensure_ext(bpy.path.abspath(chosen), ".mp4")).absolute()
    if "#" in film.name:
        raise GaitRigError("Blender would put frame numbers for the #", "Give Film another name", source=str(film))
    for path in (film, *files_beside(film)):
        check_writable(path)
        if path.exists():
            raise GaitRigError("the test would replace this file", "Give Film another name", source=str(path))
    return film


def build_test(versions: Sequence[Version], owners: Sequence[Any], look: Look, film: Path) -> Any:
    """`owners` are the armatures whose skins the versions wear, or None."""
    named = colours(len(versions))
    hidden, key = blinded(versions, list(named), secrets.randbelow(2**31))
    entries = [entry_of(one, owners[told["index"]]) for one, told in zip(hidden, key["entries"])]
    scene: Any = build_scene(entries, replace(look, labels=False, marks=False), "Comparison")
    scene.render.filepath = str(film)
    try:
        with together():
            write_test(film, None, key, [], named)
    except GaitRigError:
        remove(scene)
        raise
    return scene
