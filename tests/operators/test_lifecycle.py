"""Enabling, disabling, reloading, undo and opening a file leave nothing behind. Nothing here is found from a list."""

import gc
import importlib
import sys
from contextlib import suppress
from types import FunctionType, SimpleNamespace

import pytest
from corpus import ROOT
from stage import bpy, imported, keys, scene  # noqa: F401

import gaitrig
from gaitrig.operators import job
from gaitrig.scene.armature.subject import Subject
from gaitrig.scene.dynamics import weighing
from gaitrig.scene.overlay import drawing, traces

ops = bpy.ops.gaitrig
WALK = ROOT / "tests/samples/walk.bvh"


def is_ours(thing):
    return str(getattr(thing, "__module__", "")).partition(".")[0] == "gaitrig"


def subclasses(cls):
    return {one for child in cls.__subclasses__() for one in (child, *subclasses(child))}


def timers():
    functions = [one for one in gc.get_objects() if type(one) is FunctionType and is_ours(one)]
    return [one.__qualname__ for one in functions if bpy.app.timers.is_registered(one)]


def hooks():
    """By kind, all that Blender holds of GaitRig's."""
    lists = [one for one in bpy.app.handlers if isinstance(one, list)]
    types = [getattr(bpy.types, name) for name in dir(bpy.types)]
    entries = [one for cls in types for one in getattr(getattr(cls, "draw", None), "_draw_funcs", ())]
    properties = [(cls.__name__, key) for cls in subclasses(bpy.types.ID) for key in cls.bl_rna.properties.keys()]  # noqa: SIM118
    # Blender cannot list its draw callbacks, but it holds each in a tuple of the arguments that added it.
    held = [one for one in gc.get_objects() if type(one) is tuple and len(one) == 5 and type(one[1]) is FunctionType]
    held = [one for one in held if isinstance(one[3], str) and one[3] == "WINDOW"]
    classes = [one for one in subclasses(bpy.types.bpy_struct) if is_ours(one)]
    return {
        "handlers": sorted(one.__qualname__ for some in lists for one in some if is_ours(one)),
        "menu entries": sorted(one.__qualname__ for one in entries if is_ours(one)),
        "properties": sorted(one for one in properties if "gaitrig" in one[1]),
        "draw callbacks": sorted(one[1].__qualname__ for one in held if is_ours(one[1])),
        "classes": sorted(one.__name__ for one in classes if getattr(one, "is_registered", False)),
    }


def caches():
    """The variables of modules that hold something. Constants are in capitals."""
    modules = [one for name, one in sys.modules.items() if name.startswith("gaitrig.")]
    return [
        f"{module.__name__}.{name}"
        for module in modules
        for name, value in vars(module).items()
        if isinstance(value, dict | list | set) and value and name.islower() and not name.startswith("__")
    ]


@pytest.fixture
def start(monkeypatch):
    """Starts a job as its button does, which Blender will not do with no screen. Gives the running operator."""

    def start(name, **options):
        running = []
        with monkeypatch.context() as patch:
            patch.setattr(job.Job, "execute", lambda self, context: running.append(self) or self._start(context))
            assert getattr(ops, name)(**options) == {"RUNNING_MODAL"}
        assert job.progress and not ops.demo.poll()
        return running[0]

    return start


def send(operator, kind):
    return operator.modal(bpy.context, SimpleNamespace(type=kind))


@pytest.fixture
def busy(scene, monkeypatch, start):  # noqa: F811
    """Caches are full, timers wait, and the blend's preview and a job are running."""
    monkeypatch.setattr(traces, "is_drawn", True)
    monkeypatch.setattr(job, "_SLICE_S", 0)
    scene.render.fps = 20
    owner = imported(WALK)
    ops.analyze_gait()
    ops.analyze_weight()
    assert drawing.current_shapes(bpy.context)
    ops.add_clip(action="walk")
    bpy.ops.ed.undo_push()
    ops.start_blend()
    bpy.ops.ed.undo_push()
    traces.get(Subject.of(owner))
    weighing.state(Subject.of(owner), scene)
    other = imported(WALK)
    bpy.ops.ed.undo_push()
    operator = start("fix_feet")
    assert send(operator, "TIMER") == {"RUNNING_MODAL"} and bpy.context.object == other
    assert timers() and len(caches()) >= 6
    return operator


def disable():
    gaitrig.unregister()
    assert not any(hooks().values())
    assert bpy.data.objects["walk"].animation_data.action.name == "walk" and len(bpy.data.actions) == 2
    assert not timers() and not caches()
    gaitrig.register()


def reload():
    """As after an update, when Blender imports every module afresh."""
    gaitrig.unregister()
    old = {name: sys.modules.pop(name) for name in list(sys.modules) if name.partition(".")[0] == "gaitrig"}
    try:
        fresh = importlib.import_module("gaitrig")
        fresh.register()
        try:
            assert ops.detect_contacts() == {"FINISHED"}
        finally:
            fresh.unregister()
        assert not any(hooks().values()) and not timers() and not caches()
    finally:
        for name in [name for name in sys.modules if name.partition(".")[0] == "gaitrig"]:
            del sys.modules[name]
        sys.modules.update(old)
        gaitrig.register()


def open_another():
    bpy.ops.wm.open_mainfile(filepath=str(WALK.with_name("takes_v1.blend")), load_ui=False)
    assert not timers() and not caches()


def undo_and_redo():
    for step in (bpy.ops.ed.undo, bpy.ops.ed.undo, bpy.ops.ed.redo, bpy.ops.ed.redo):
        assert step() == {"FINISHED"}
        assert not job.progress and not timers()
    assert bpy.data.objects["walk"].animation_data.action.name == "walk"  # the preview ended with its start undone


@pytest.mark.parametrize("event", [disable, reload, open_another, undo_and_redo])
def test_nothing_is_left_behind_and_nothing_is_raised(busy, event, capfd):
    before = hooks()
    assert all(before.values())
    event()
    assert hooks() == before and ops.demo.poll()
    assert "Traceback" not in "".join(capfd.readouterr())  # Blender only prints what a handler raises


def test_enabling_that_fails_adds_nothing(monkeypatch):
    gaitrig.unregister()
    monkeypatch.setattr("gaitrig.panels.register", lambda undo: 1 / 0)
    with suppress(ZeroDivisionError):
        gaitrig.register()
    assert not any(hooks().values())


def test_esc_and_an_undo_each_end_a_job(start, monkeypatch):
    monkeypatch.setattr(job, "_SLICE_S", 0)
    before = keys(imported(WALK))
    operator = start("fix_feet")
    assert [send(operator, kind) for kind in ("TIMER", "X", "ESC")] == [{"RUNNING_MODAL"}] * 2 + [{"CANCELLED"}]
    for _ in range(2):
        bpy.ops.ed.undo_push()
    operator = start("fix_feet")
    bpy.ops.ed.undo()
    assert "CANCELLED" in send(operator, "TIMER") and ops.fix_feet.poll()
    assert keys(bpy.context.object) == before and len(bpy.data.actions) == 1
