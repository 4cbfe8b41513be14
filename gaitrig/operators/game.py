"""Make Game Clips, and their export."""

# Blender declares properties as annotations.
# mypy: disable-error-code="valid-type"

from contextlib import ExitStack
from pathlib import Path
from typing import Any

import bpy
from bpy.props import BoolProperty, CollectionProperty, EnumProperty, StringProperty
from bpy.types import Operator, OperatorFileListElement

from ..core.errors import GaitRigError
from ..core.maths.progress import Steps
from ..scene.armature.solo import listed_actions, named_actions, playing_action
from ..scene.armature.subject import armature_of
from ..scene.compat import RELATIVE_PATH
from ..scene.files.captures import capture_suffixes, captures_in
from ..scene.files.exporting import output_path
from ..scene.game.engines import SUFFIXES, export_clips
from ..scene.game.making import make_clips
from ..scene.outcome import Outcome
from ..scene.registry import ONCE, UNSEEN, add_classes, add_menu_entry
from .edit import GaitRigActionName
from .job import BrowsingJob, Reporting, WritesFile, allowed
from .reduce import Baking

ENGINES = [
    ("GODOT", "Godot", "A .glb file, which also suits the web. Speeds and contacts are its animations' extras"),
    ("UNITY", "Unity", "An .fbx file, with speeds and contacts in a .clips.json file beside it"),
    ("UNREAL", "Unreal", "An .fbx file, with speeds and contacts in a .clips.json file beside it"),
]


def _lack(context: Any, needs_clips: bool) -> str | None:
    owner = armature_of(context)
    if owner is None or owner.mode == "EDIT":
        return "Leave Edit Mode" if owner else "Select the character"
    if owner.library:
        return "The armature is linked from another file. Make it local"
    return "Make game clips first" if needs_clips and not owner.gaitrig_game.clips else None


class GAITRIG_OT_make_game_clips(Baking, BrowsingJob, Operator):
    """Put takes onto the character as a game's clips: planted, from the origin, facing forward, and looped if cycles"""

    bl_idname = "gaitrig.make_game_clips"
    bl_label = "Make Game Clips"
    bl_options = {"UNDO"}

    actions: CollectionProperty(
        type=GaitRigActionName,
        name="Actions",
        description="The takes. With none and no files, those of the Edit panel's list, or else the one that plays",
        options=UNSEEN,
    )
    from_files: BoolProperty(name="From Files", description="Ask for files", options=UNSEEN)
    directory: StringProperty(
        description="The folder that holds the files", subtype="DIR_PATH", options=UNSEEN | RELATIVE_PATH
    )
    files: CollectionProperty(
        description="Takes in that folder. If none, all", type=OperatorFileListElement, options=UNSEEN
    )
    filter_glob: StringProperty(default=";".join(f"*{suffix}" for suffix in capture_suffixes()), options={"HIDDEN"})
    in_place: BoolProperty(
        name="In Place", description="Take the travel out, instead of putting it on the root bone", options=ONCE
    )

    @classmethod
    def poll(cls, context: Any) -> bool:
        return allowed(cls, _lack(context, False))

    def has_path(self) -> bool:
        return bool(self.directory) or not self.from_files

    def steps(self, context: Any) -> Steps[Outcome]:
        owner, folder = armature_of(context), Path(bpy.path.abspath(self.directory))
        actions = named_actions([one.name for one in self.actions])
        paths = [folder / one.name for one in self.files if one.name]
        passed_over: list[str] = []
        if self.directory and not paths:
            paths, passed_over = captures_in(folder)
        if not (actions or paths):
            actions = listed_actions(context.scene) or [*filter(None, [playing_action(owner)])]
        if not (actions or paths):
            raise GaitRigError("no take is chosen", "Choose files, or list actions in the Edit panel")
        made = yield from make_clips(context, owner, actions, paths, self.in_place)
        return Outcome(made.message, (*passed_over, *made.warnings))


class _OnGameClips:
    @classmethod
    def poll(cls, context: Any) -> bool:
        return allowed(cls, _lack(context, True))


class GAITRIG_OT_remove_game_clip(_OnGameClips, Operator):
    """Leave the clip out of the export. Its action is kept"""

    bl_idname = "gaitrig.remove_game_clip"
    bl_label = "Remove Game Clip"
    bl_options = {"UNDO"}

    def execute(self, context: Any) -> Any:
        listed = armature_of(context).gaitrig_game
        listed.clips.remove(listed.active_clip)
        listed.active_clip = max(0, min(listed.active_clip, len(listed.clips) - 1))
        return {"FINISHED"}


class GAITRIG_OT_export_game_clips(_OnGameClips, Reporting, WritesFile, Operator):  # type: ignore[misc]
    """Write the character with its game clips and no other action, with their speeds and contacts"""

    bl_idname = "gaitrig.export_game_clips"
    bl_label = "Export Game Clips"

    filter_glob: StringProperty(default="*.glb;*.fbx", options={"HIDDEN"})
    engine: EnumProperty(name="Engine", description="What the file is for", items=ENGINES, options=ONCE)

    @property
    def filename_ext(self) -> str:
        return SUFFIXES[self.engine]

    def invoke(self: Any, context: Any, event: Any) -> Any:
        if not self.properties.is_property_set("filepath"):
            name = f"{bpy.path.clean_name(armature_of(context).name)}_clips{self.filename_ext}"
            self.filepath = str(Path(self.filepath or bpy.data.filepath).parent / name)
        return WritesFile.invoke(self, context, event)

    def run(self: Any, context: Any) -> Outcome:
        return export_clips(context, armature_of(context), output_path(self.filepath, self.filename_ext), self.engine)


def register(undo: ExitStack) -> None:
    add_classes(undo, GAITRIG_OT_make_game_clips, GAITRIG_OT_remove_game_clip, GAITRIG_OT_export_game_clips)
    add_menu_entry(undo, bpy.types.TOPBAR_MT_file_export, GAITRIG_OT_export_game_clips, "Game Clips (.glb/.fbx)")
