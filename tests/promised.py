"""What programs may rely on, a line for each thing. Run it to print the lines of whichever GaitRig is imported."""

import argparse
import dataclasses
import importlib
import inspect

# As in docs/python.md, under gaitrig.core: the names, and the members of them and of their results.
_NAMES = {
    "formats.bvh": "read_bvh write_bvh Take.motion Take.layout Take.notes Take.warnings",
    "formats.gltf": "open_model write_clips Clip Model.rest Model.motion Model.character Model.forward Model.warnings "
    "Model.playing",
    "pipeline": "analyse fix retarget Analysis.contacts Analysis.notes Analysis.body Result.motion Result.analysis "
    "Result.report Report.lines Report.as_dict",
    "study": "study_motion study_trial Study.as_dict Study.lines Study.phase_at",
    "correct.settings": "Settings",
    "correct.kovar.live": "KovarOptions LiveCleanup LiveCleanup.push LiveCleanup.flush LiveCleanup.delay_s "
    "LiveCleanup.delay_frames footplants Footplants.on_floor Footplants.take",
    "character": "Placement Prop Character.props",
    "gait.contacts": "Contact",
    "errors": "GaitRigError",
}
_UNPROMISED = ("original", "tasks", "source_parts", "physique", "rotation_keys", "translation_keys", "corrects")


def names():
    for module, listed in _NAMES.items():
        for name in listed.split():
            first, _, member = name.partition(".")
            found = getattr(importlib.import_module(f"gaitrig.core.{module}"), first)
            yield f"python {module}.{name}"
            if member and _is_attribute(found, member):
                continue
            found = getattr(found, member) if member else found
            for place, one in enumerate(inspect.signature(found).parameters.values() if callable(found) else ()):
                where = "by name" if one.kind == one.KEYWORD_ONLY else f"at {place}"
                default = "required" if one.default is one.empty else f"= {_shown(one.default)}"
                if one.name not in _UNPROMISED or default == "required":
                    yield f"python {module}.{name}({one.name}) {where} {default}"


def _is_attribute(cls, name):
    if dataclasses.is_dataclass(cls) and name in cls.__dataclass_fields__:
        return True
    return name in cls.__init__.__code__.co_names and not hasattr(cls, name)


def _shown(value):
    if dataclasses.is_dataclass(value):  # its fields have lines of their own, and may grow
        return type(value).__name__
    return repr(round(value, 5) if isinstance(value, float) else value)


def commands():
    from gaitrig.cli import _parser

    (chooser,) = (one for one in _parser()._actions if isinstance(one, argparse._SubParsersAction))
    for command, parser in chooser.choices.items():
        for one in parser._actions:
            kind, default = getattr(one.type, "__name__", "str").strip("_"), f"= {_shown(one.default)}"
            for flag in [] if one.dest == "help" else one.option_strings or ["IN"]:
                count = 1 if one.nargs is None else one.nargs
                yield f"command {command} {flag} takes {count} {kind} {'required' if one.required else default}"
                yield from (f"command {command} {flag} may be {choice}" for choice in one.choices or ())


def operators():
    import bpy

    for name in dir(bpy.ops.gaitrig):
        yield f"operator {name}"
        for one in getattr(bpy.ops.gaitrig, name).get_rna_type().properties:
            if one.identifier in ("rna_type", "filter_glob", "filter_folder", "check_existing"):  # the browser's
                continue
            head = f"operator {name}({one.identifier})"
            yield f"{head} {one.type} = {_default(one)}"
            if items := getattr(one, "enum_items", None):
                yield from (f"{head} may be {item.identifier}" for item in items)


def _default(one):
    if getattr(one, "is_array", False):
        return [round(value, 5) for value in one.default_array]
    return sorted(one.default_flag) if one.is_enum_flag else _shown(getattr(one, "default", None))


def text(lines):
    """Choices share a line."""
    rows = {}
    for line in lines:
        head, _, choice = line.partition(" may be ")
        rows.setdefault(f"{head} may be" if choice else line, []).append(choice)
    return "".join(" ".join([head, *choices]).strip() + "\n" for head, choices in rows.items())


def lines_of(text):
    for line in text.splitlines():
        head, _, choices = line.partition(" may be ")
        yield from [f"{head} may be {choice}" for choice in choices.split()] or [line]


if __name__ == "__main__":
    import os

    import gaitrig

    gaitrig.register()
    print(text([*names(), *commands(), *operators()]), end="", flush=True)
    os._exit(0)  # Blender can hang on the way out
