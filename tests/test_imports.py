"""Imports point one way, are relative, and ask for nothing that Blender or a bare install lacks."""

import ast
import sys
from importlib.util import resolve_name

import pytest
from corpus import ROOT

MAY_USE = {
    "core": set(),
    "scene": {"core"},
    "operators": {"scene", "core"},
    "panels": {"operators", "scene", "core"},
    "cli": {"core"},
}
CORE = (
    *("errors", "option_fields", "maths", "anim", "body", "character", "gait", "figure", "dynamics", "recover"),
    *("correct", "retarget", "checks", "markers", "joints", "compress", "formats", "ordinary", "pipeline", "study"),
    "onto_figure",
    *("stored_contacts", "edit", "game", "synthetic", "report"),
)
BLENDER = {"bpy", "bpy_extras", "bmesh", "mathutils", "gpu", "gpu_extras", "blf", "addon_utils"}
WITHOUT_BLENDER = {"core", "cli"}
# Each runs in a Blender of its own.
ALSO_USES = {"gaitrig/cli/compare_job.py": {"scene"}, "gaitrig/cli/convert_job.py": {"scene"}}
SOURCES = sorted(path.relative_to(ROOT) for path in (ROOT / "gaitrig").rglob("*.py"))


def faults(source, package, also=()):
    layer = [*package.split("."), None][1]
    libraries = {
        "numpy",
        "charset_normalizer",
        *sys.stdlib_module_names,
        *(() if layer in WITHOUT_BLENDER else BLENDER),
    }
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.ImportFrom) and node.level:
            module = resolve_name("." * node.level + (node.module or ""), package)
            for alias in node.names:
                target = f"{module}.{alias.name}".split(".")[1]
                if layer and target not in {layer, *MAY_USE[layer], *also}:
                    yield f"line {node.lineno}: {layer} imports {target}"
        elif isinstance(node, ast.Import | ast.ImportFrom):
            for name in [node.module] if isinstance(node, ast.ImportFrom) else [alias.name for alias in node.names]:
                if name.split(".")[0] not in libraries:
                    yield f"line {node.lineno}: imports {name}"


@pytest.mark.parametrize("path", SOURCES, ids=str)
def test_imports_keep_the_rules(path):
    also = ALSO_USES.get(path.as_posix(), ())
    assert list(faults((ROOT / path).read_text("utf-8"), ".".join(path.parent.parts), also)) == []


def core_parts_used(path):
    for node in ast.walk(ast.parse((ROOT / path).read_text("utf-8"))):
        if isinstance(node, ast.ImportFrom) and node.level:
            module = resolve_name("." * node.level + (node.module or ""), ".".join(path.parent.parts))
            yield from (f"{module}.{alias.name}".split(".")[2] for alias in node.names)


def test_each_part_of_the_core_imports_only_those_before_it():
    sources = [path for path in SOURCES if path.parts[1] == "core" and path.parts[2] != "__init__.py"]
    assert {path.parts[2].removesuffix(".py") for path in sources} == set(CORE)
    backwards = [
        f"{path} imports {used}"
        for path in sources
        for used in core_parts_used(path)
        if CORE.index(used) > CORE.index(path.parts[2].removesuffix(".py"))
    ]
    assert backwards == []


def test_one_module_knows_blenders_version():
    knowing = [path.name for path in SOURCES if "app.version" in (ROOT / path).read_text("utf-8")]
    assert knowing == ["compat.py"]


@pytest.mark.parametrize(
    ("source", "package"),
    [
        ("import bpy", "gaitrig.core"),
        ("def f():\n from scipy.linalg import solve", "gaitrig.core.correct"),
        ("from gaitrig.core import motion", "gaitrig.scene"),
        ("from ...scene.actions import bake", "gaitrig.core.gait"),
        ("from .. import panels", "gaitrig.operators"),
    ],
)
def test_each_kind_of_fault_is_seen(source, package):
    assert len(list(faults(source, package))) == 1
