"""GaitRig: clean, planted animation from motion capture."""

from __future__ import annotations

from contextlib import ExitStack

_registered = ExitStack()


def register() -> None:
    """Add GaitRig to Blender, whole or not at all."""
    import bpy

    from . import operators, panels, scene

    with ExitStack() as undo:
        for layer in (scene, operators, panels):
            layer.register(undo)
        command = bpy.utils.register_cli_command("gaitrig", _run_command)  # type: ignore[func-returns-value]
        undo.callback(bpy.utils.unregister_cli_command, command)
        _registered.push(undo.pop_all())


def unregister() -> None:
    _registered.close()


def _run_command(argv: list[str]) -> int:
    from .cli import main

    try:
        return main(argv)
    except SystemExit as stop:  # as argparse does after --help; Blender wants the status returned
        return stop.code if isinstance(stop.code, int) else int(stop.code is not None)
