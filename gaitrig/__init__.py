"""GaitRig: clean, planted animation from motion capture."""

# Nothing is imported up here: the command line cannot catch Ctrl-C until this module has loaded.
_undo: list = []


def register() -> None:
    """Add GaitRig to Blender, whole or not at all."""
    from contextlib import ExitStack

    import bpy

    from . import operators, panels, scene

    with ExitStack() as undo:
        for layer in (scene, operators, panels):
            layer.register(undo)
        command = bpy.utils.register_cli_command("gaitrig", _run_command)  # type: ignore[func-returns-value]
        undo.callback(bpy.utils.unregister_cli_command, command)
        _undo.append(undo.pop_all().close)


def unregister() -> None:
    while _undo:
        _undo.pop()()


def _run_command(argv: list[str]) -> int:
    from .cli import main

    try:
        return main(argv)
    except SystemExit as stop:  # as argparse does after --help; Blender wants the status returned
        return stop.code if isinstance(stop.code, int) else int(stop.code is not None)
