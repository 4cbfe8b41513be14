import pytest
from stage import bpy, gap_mm, heads, imported, scene, sliding_file  # noqa: F401

from gaitrig.core.correct.settings import Settings
from gaitrig.scene.figure import originals
from gaitrig.scene.fix import options
from gaitrig.scene.stage import compare_takes

ops = bpy.ops.gaitrig


@pytest.fixture
def path(tmp_path):
    return sliding_file(tmp_path, seconds=2)[0]


def test_the_checkbox_reaches_the_settings_of_a_fix_and_of_a_comparison(path):
    owner, chosen = imported(path), bpy.context.scene.gaitrig
    assert options.take_settings(chosen, False) == Settings()
    chosen.keep_path = True
    assert options.take_settings(chosen, False) == Settings(keep_path=True)
    wanted = type("Chosen", (), {"ground": "AUTO", "hands": True, "ground_mesh": "", "keep_path": True})
    assert compare_takes.playing(bpy.context, owner, wanted).settings.keep_path


@pytest.mark.parametrize("root", ["IN_PLACE", "RECOVER"])
def test_it_is_refused_with_a_travel_that_changes_the_path(path, root):
    imported(path)
    with pytest.raises(RuntimeError, match="Switch Keep Path off, or set Root Motion"):
        ops.fix_feet(keep_path=True, root=root)
    assert len(bpy.data.actions) == 1


def test_a_figure_remembers_it_for_decomposing_again(path):
    source = imported(path)
    ops.add_figure(body="NONE")
    figure = bpy.context.object
    ops.retarget(source=source.name, target=figure.name, keep_path=True)
    assert originals.unpack(figure.animation_data.action.gaitrig[0])[1]["keep_path"] is True
