"""The built zip against the rules of Blender's extensions platform.

They are in its terms of service, the handbook's add-on guidelines and the moderators' guidelines.
"""

import ast
import re
import subprocess
import sys
import tomllib
import zipfile

import pytest
from corpus import ROOT
from test_imports import BLENDER

COMES_WITH_BLENDER = {*sys.stdlib_module_names, *BLENDER, "numpy", "charset_normalizer"}
FORBIDDEN_MODULES = {
    "no threads": "threading _thread queue concurrent multiprocessing asyncio",
    "no code from data": "pickle marshal shelve runpy code codeop zipimport",
    "no network, which the manifest does not ask for": "socket ssl http urllib.request ftplib smtplib webbrowser",
    "installs nothing": "ensurepip venv site",
    "leaves other add-ons alone": "addon_utils",
}
FORBIDDEN_CODE = {
    "no code from data": r"(exec|eval|compile|__import__)\(|.*\.exec_module\(|.*allow_pickle=True",
    "no shell": r"os\.(system|popen)\(|.*shell=True",
    "leaves module loading alone": r"sys\.(path|modules|meta_path)(\.(?!get\()\w+\(|(\[.*\])? \S?= )|del sys\.",
    "leaves other add-ons alone": r"bpy\.ops\.(preferences|extensions)\.|bpy\.ops\.script\.reload",
    "asks for no clipboard": r"[\w.]*\.clipboard\b",
    "links nowhere": r".*wm\.url_open",
    "has a manifest instead": r"bl_info =",
}
# A moderator reads each use of these. They start only the running Blender or its Python, and read only their own files.
READ_BY_MODERATORS = {
    "subprocess": {"cli/compare_blender.py", "cli/pool.py", "scene/stage/output.py"},
    "__file__": {"cli/compare_blender.py", "cli/pool.py", "cli/start_job.py", "scene/stage/output.py"},
    "ctypes": {"scene/compat.py", "scene/stage/output.py"},
}


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    subprocess.run([sys.executable, ROOT / "scripts/build-extension", folder], check=True)
    (path,) = folder.iterdir()
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name).decode() for name in archive.namelist()}


def breaches(source):
    lines = source.encode().splitlines()
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import) or (isinstance(node, ast.ImportFrom) and not node.level):
            start = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            for name in (f"{start}{alias.name}." for alias in node.names):
                if name.split(".")[0] not in COMES_WITH_BLENDER:
                    yield f"self-contained, with relative imports: {name}"
                for rule, modules in FORBIDDEN_MODULES.items():
                    yield from (f"{rule}: {name}" for one in modules.split() if name.startswith(f"{one}."))
        elif isinstance(node, ast.Call | ast.Assign | ast.AugAssign | ast.Delete):
            code = b" ".join(lines[node.lineno - 1 : node.end_lineno])[node.col_offset :].decode()
            yield from (f"{rule}: {code}" for rule, pattern in FORBIDDEN_CODE.items() if re.match(pattern, code))
        elif isinstance(node, ast.Constant) and node.value in ("--python-expr", "-c", "pip"):
            yield f"no code from data, and installs nothing: {node.value}"


def test_the_code_breaks_no_rule(files):
    found = [f"{name}: {one}" for name, text in files.items() if name.endswith(".py") for one in breaches(text)]
    assert len(files) > 400 and found == []


@pytest.mark.parametrize(
    "source",
    [
        *("from threading import Thread", "import concurrent.futures", "from urllib import request", "import scipy"),
        *("exec(text)", "x = eval(text)", "np.load(file, allow_pickle=True)", "run([blender, '--python-expr', text])"),
        *("sys.path.insert(0, here)", "sys.modules['a'] = b", "sys.path += [here]", "from gaitrig import core"),
        *("os.system(line)", "bpy.ops.preferences.addon_enable(module='a')", "wm.clipboard = text", "bl_info = {}"),
    ],
)
def test_each_kind_of_breach_is_seen(source):
    assert list(breaches(source))


@pytest.mark.parametrize("word", READ_BY_MODERATORS)
def test_what_moderators_read_has_not_spread(files, word):
    assert {name.removeprefix("gaitrig/") for name, text in files.items() if word in text} <= READ_BY_MODERATORS[word]


def test_it_holds_only_source_the_manifest_and_the_licence(files):
    others = {name for name in files if not (name.startswith("gaitrig/") and name.endswith(".py"))}
    assert others == {"__init__.py", "blender_manifest.toml", "LICENSE"}
    assert "GNU GENERAL PUBLIC LICENSE" in files["LICENSE"] and "Version 3" in files["LICENSE"]


def test_the_manifest(files):
    manifest = tomllib.loads(files["blender_manifest.toml"])
    assert manifest["license"] == ["SPDX:GPL-3.0-or-later"] and "blender" not in manifest["name"].lower()
    assert list(manifest["permissions"]) == ["files"] and all(manifest.values()) and "wheels" not in manifest
    for text in (manifest["tagline"], manifest["permissions"]["files"]):
        assert len(text) <= 64 and text[-1].isalnum()


def test_windows_and_macos_can_unpack_it(files):
    assert len({name.lower() for name in files}) == len(files)
    assert not any(re.search(r"(^|/)(con|prn|aux|nul|com\d|lpt\d)[./]", name.lower()) for name in files)
    assert max(map(len, files)) < 100  # Blender's own folder takes up to 120 of Windows' 260, and byte code 25
