"""The built zip, in a clean Blender profile, against the command line."""

import os
import subprocess
import sys
import zipfile
from pathlib import Path

import corpus
import numpy as np
import pytest
from stage import bpy, by_name, gap_mm, sliding_file

from gaitrig.cli import main
from gaitrig.core.formats.bvh import read_bvh

CAPTURES = ("cmu/02_01.bvh", "motionmachine/animation.bvh")  # a calibration pose; a floor that is not at zero
IN_BLENDER = """
import os, runpy, sys
import bpy, numpy as np

archive, example, capture, folder = sys.argv[1:]
bpy.ops.extensions.package_install_files(filepath=archive, repo="user_default", enable_on_install=True)
assert "bl_ext.user_default.gaitrig" in bpy.context.preferences.addons and "gaitrig" not in sys.modules
sys.argv = ["blender", "--", capture, folder + "/fixed.blend"]
runpy.run_path(example)
rig, scene, heads = bpy.context.object, bpy.context.scene, []
for frame in range(scene.frame_start, scene.frame_end + 1):
    scene.frame_set(frame)
    heads.append([rig.matrix_world @ bone.head for bone in rig.pose.bones])
np.savez(folder + "/played.npz", names=rig.pose.bones.keys(), heads=heads, lift=rig.location)
bpy.ops.preferences.addon_disable(module="bl_ext.user_default.gaitrig")
assert not dir(bpy.ops.gaitrig)
os._exit(0)  # Blender as a module can hang on the way out
"""


def builder(*words):
    script = next(Path(bpy.utils.resource_path("LOCAL")).rglob("blender_ext.py"))
    subprocess.run([sys.executable, script, *words], check=True, timeout=120)


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    subprocess.run([sys.executable, corpus.ROOT / "scripts/build-extension", folder], check=True)
    return next(folder.iterdir())


def test_the_zip_is_valid_and_is_what_blender_s_own_builder_makes(archive, tmp_path):
    builder("validate", archive)
    builder("build", "--source-dir", corpus.ROOT, "--output-filepath", tmp_path / "own.zip")
    with zipfile.ZipFile(archive) as ours, zipfile.ZipFile(tmp_path / "own.zip") as theirs:
        files = [{one.filename: one.CRC for one in opened.infolist() if not one.is_dir()} for opened in (ours, theirs)]
    assert files[0] == files[1] and "gaitrig/core/compress/coder.py" in files[0]


@pytest.mark.parametrize("name", ["generated", *(pytest.param(name, marks=corpus.needs_corpus) for name in CAPTURES)])
def test_the_installed_extension_matches_the_command_line(archive, tmp_path, name):
    capture = sliding_file(tmp_path, fps=60)[0] if name == "generated" else corpus.MOCAP / name
    (tmp_path / "profile").mkdir()
    subprocess.run(
        [sys.executable, "-c", IN_BLENDER, archive, corpus.ROOT / "examples" / "fix_capture.py", capture, tmp_path],
        env={**os.environ, "BLENDER_USER_RESOURCES": str(tmp_path / "profile")},
        cwd=tmp_path,
        check=True,
        timeout=300,
    )
    assert main(["fix", str(capture), "-o", str(tmp_path / "fixed.bvh")]) == 0
    take, played = read_bvh(capture), np.load(tmp_path / "played.npz")
    kept = slice(take.skip_frames, None)
    fixed = read_bvh(tmp_path / "fixed.bvh", unit_m=take.layout.unit_m, up=take.layout.up).motion.take(kept)
    # Blender stands the figure on the floor; a file keeps its own floor.
    heads = dict(zip(played["names"], (played["heads"] - played["lift"]).swapaxes(0, 1)))
    assert gap_mm(heads, by_name(fixed)) < 0.5
    assert gap_mm(heads, by_name(take.motion.take(kept))) > 5
