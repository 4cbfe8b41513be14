"""Files as people have them survive import, Fix Feet and export, as the clean file does."""

import re

import as_found
import numpy as np
import pytest
from as_found import NAMES, clean, places_m, rows_kept, written
from stage import bpy, frames, imported, scene  # noqa: F401

_expected = []


def exported(path):
    imported(path)
    assert bpy.ops.gaitrig.fix_feet() == {"FINISHED"}
    out = path.with_name("résultat 1.bvh")
    assert bpy.ops.gaitrig.export_bvh(filepath=str(out)) == {"FINISHED"}
    return out


@pytest.fixture
def expected_m(tmp_path):
    if not _expected:
        path, _ = written(tmp_path)
        _expected.append(places_m(exported(path)))
        assert np.abs(_expected[0] - places_m(path)).max() > 0.005
    return _expected[0]


@pytest.mark.parametrize("naming", NAMES)
def test_names_and_spellings(tmp_path, expected_m, naming):
    path, names = written(tmp_path, naming, as_found.mixed(naming))
    out = exported(path)
    encoding = "utf-8" if "utf" in NAMES[naming][0] else NAMES[naming][0]
    assert as_found.names(out.read_bytes().decode(encoding)) == names
    assert np.abs(places_m(out) - expected_m).max() < 1e-4
    if naming == "half-width shift-jis":  # these bytes are as good GBK
        assert bpy.ops.gaitrig.import_bvh(filepath=str(path), encoding=encoding) == {"FINISHED"}
    bones = bpy.context.object.data.bones.keys()
    assert len(bones) == len(names) and {name for name in names if len(name.encode()) < 64} <= set(bones)


def test_childless_joints(tmp_path, expected_m):
    out = exported(written(tmp_path, text=as_found.childless(clean()))[0])
    assert np.abs(places_m(out) - expected_m).max() < 1e-4


def test_a_wrong_count_and_a_cut_off_row(tmp_path, expected_m, capfd):
    text = re.sub(r"Frames: \d+", "Frames: 1000000000", clean()) + "1.5 2"
    assert np.abs(places_m(exported(written(tmp_path, text=text)[0])) - expected_m).max() < 1e-6
    said = "".join(capfd.readouterr())
    assert "cut off" in said and "says 1000000000 frames" in said


@pytest.mark.parametrize("count", [1, 2])
def test_one_or_two_frames(tmp_path, count):
    path, _ = written(tmp_path, text=rows_kept(clean(), count))
    assert places_m(exported(path)) == pytest.approx(places_m(path), abs=0.03)
    assert len(frames(bpy.context.object)) == count


def test_a_fault_gets_its_message_and_adds_nothing(tmp_path):
    for fault in as_found.FAULTS:
        path, message = as_found.faulty(tmp_path, fault)
        with pytest.raises(RuntimeError, match=message):
            imported(path)
    assert not bpy.data.objects and not bpy.data.actions
