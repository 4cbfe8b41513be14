"""The manual's links lead somewhere, its examples run, and it leaves out no flag and no operator."""

import re
import shlex
from pathlib import Path

import bpy
import characters
import gltf_files
import pelts
import pytest
import takes
from corpus import ROOT
from marked_figure import marked
from marker_files import write_c3d
from producer_files import LAYOUTS
from stage import curves, imported, scene  # noqa: F401
from takes.animals import animal

from gaitrig.cli import _parser, main
from gaitrig.core.formats.bvh import read_bvh, write_bvh

PAGES = {path: path.read_text("utf-8") for path in [*ROOT.glob("*.md"), *sorted((ROOT / "docs").glob("*.md"))]}
LINK = re.compile(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)")


def prose(text):
    return re.sub(r"(?s)```.*?```", "", text)


def anchors(text):
    titles = re.findall(r"(?m)^#+ (.*)", prose(text))
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def python_examples(page):
    return re.findall(r"(?s)```python\n(.*?)```", PAGES[ROOT / "docs" / page])


@pytest.fixture
def walk(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_bvh("walk.bvh", takes.drifting(takes.walk(seconds=3).motion))
    return Path("walk.bvh")


def test_every_link_leads_somewhere_and_every_page_and_picture_is_reached():
    reached = set()
    for path, text in PAGES.items():
        for file, anchor in LINK.findall(prose(text)):
            target = (path.parent / file).resolve() if file else path
            assert target.exists() and (not anchor or anchor in anchors(PAGES[target])), f"{path.name}: {file}#{anchor}"
            reached |= {target} if path.name == "README.md" or target.suffix != ".md" else set()
    assert {path for path in (ROOT / "docs").rglob("*") if path.is_file()} <= reached


def test_every_flag_and_operator_is_listed():
    commands = next(action for action in _parser()._actions if action.choices).choices
    flags = {action.option_strings[-1] for own in commands.values() for action in own._actions if action.option_strings}
    named = set(re.findall(r"--[a-z-]+", " ".join(PAGES.values())))
    assert {flag for flag in flags if not {flag, flag.replace("--no-", "--")} & named} <= {"--help", "--output"}
    public = {name for name in dir(bpy.ops.gaitrig) if "INTERNAL" not in getattr(bpy.ops.gaitrig, name).bl_options}
    assert public <= set(re.findall(r"`(\w+)`", PAGES[ROOT / "docs" / "scripting.md"]))


def test_the_commands_on_the_other_pages_run(walk):
    """Those of the command line's own page have their test. Comparisons are only parsed: a video takes minutes."""
    write_bvh("jog.bvh", takes.run(seconds=3).motion)
    for name in ("hero.bvh", "brute.bvh"):
        Path(name).write_bytes(walk.read_bytes())
    Path("hmr4d_results.pt").write_bytes(*LAYOUTS["gvhmr"]().values())
    gltf_files.hero().save("hero.glb")
    write_bvh("dog.bvh", animal(seconds=2.2, fps=30).motion)
    pelts.build("dog")
    bpy.ops.export_scene.gltf(filepath="fox.glb")
    trial = marked()
    write_c3d(Path("trial.c3d"), trial.labels, 1000 * trial.positions_m, rate_hz=1 / trial.frame_time_s)
    text = "\n".join(text for path, text in PAGES.items() if path.name != "command-line.md")
    examples = [shlex.split(line, comments=True) for line in re.findall(r"(?m)^gaitrig (.*)", text)]
    assert len(examples) > 10
    for words in examples:
        assert _parser().parse_args(words).run if words[0] == "compare" else main(words) == 0, words


def test_the_cores_example_runs(walk, capsys):
    (example,) = python_examples("python.md")
    exec(example, {})
    assert "slide" in capsys.readouterr().out and read_bvh("walk_fixed.bvh").motion.frames == 91


def test_the_scripting_examples_run(walk):
    editing, mapping, posing = python_examples("scripting.md")
    owner = imported(walk)
    bpy.ops.gaitrig.fix_feet()
    exec(editing, {"bpy": bpy})
    assert owner.animation_data.action.gaitrig[0].original.gaitrig[0].contacts[2].mode == "SLIDE"

    hero = characters.build().owner
    hero.data.bones["mixamorig:Head"].name = "skull"
    exec(mapping, {"bpy": bpy})
    assert ('pose.bones["skull"].rotation_quaternion', 0) in curves(hero)

    exec(posing, names := {"bpy": bpy})
    assert curves(names["figure"])['["left_knee_flexion"]', 0].evaluate(10) == pytest.approx(1.047, abs=1e-3)


def test_the_task_in_the_contributors_guide_works(walk):
    (example,) = re.findall(r"(?s)```python\n(.*?)```", PAGES[ROOT / "CONTRIBUTING.md"])
    exec(example, names := {})
    heights_m = names["result"].motion.translation_m(0)[:, 2]
    assert abs(heights_m - 0.75).max() < 0.01
