import pytest
from corpus import ROOT
from rigs import build

from gaitrig.core.body.roles import from_roles
from gaitrig.core.errors import FormatError
from gaitrig.core.formats.bone_map import BoneMap, read_bone_map, write_bone_map

SAMPLE = ROOT / "tests/samples/bone_map_v1.json"
HEAD = b'{"format": "gaitrig-bone-map", "version": 1'


def test_version_1_still_opens():
    bone_map = read_bone_map(SAMPLE)
    for roles, rig in ((bone_map.source, build("armless")), (bone_map.target, build("mixamo"))):
        assert from_roles(rig.skeleton, roles) == rig.body


def test_any_name_comes_back_and_stays_legible(tmp_path):
    bone_map = BoneMap({}, {"pelvis": "下半身", "head": ' a "b"\\\n\udcff', "neck_1": ""})
    write_bone_map(tmp_path / "map.json", bone_map)
    assert read_bone_map(tmp_path / "map.json") == bone_map
    assert "下半身" in (tmp_path / "map.json").read_text("utf-8")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_map_that_notepad_saved(tmp_path, encoding):
    (tmp_path / "map.json").write_text(SAMPLE.read_text("utf-8"), encoding, newline="\r\n")
    assert read_bone_map(tmp_path / "map.json") == read_bone_map(SAMPLE)


def test_a_side_that_is_missing_or_names_nothing_is_empty(tmp_path):
    (tmp_path / "map.json").write_bytes(HEAD + b', "target": {"pelvis": "", "head": null}}')
    assert read_bone_map(tmp_path / "map.json") == BoneMap({}, {})


BAD = {
    "cannot be read": None,
    "is empty": b"\n",
    "line 2: the file is not valid JSON": HEAD + b",\n}",
    "not a bone map: it lacks": b"[]",
    "the file is not a bone map.": b"[" * 100_000,
    "too large": b" " * 2**21,
    "no valid version": b'{"format": "gaitrig-bone-map"}',
    "version 12, and this GaitRig reads 1. Update": HEAD + b"2}",
    'unknown key, "targt"': HEAD + b', "targt": {}}',
    '"head" is given twice': HEAD + b', "source": {"head": "a", "head": "b"}}',
    '"source" does not hold roles': HEAD + b', "source": []}',
    "target: head is not a joint's name": HEAD + b', "target": {"head": 3}}',
}


@pytest.mark.parametrize("words", BAD)
def test_a_bad_file_is_named_with_its_fault(tmp_path, words):
    if BAD[words] is not None:
        (tmp_path / "map.json").write_bytes(BAD[words])
    with pytest.raises(FormatError) as caught:
        read_bone_map(tmp_path / "map.json")
    assert words in str(caught.value) and caught.value.source == str(tmp_path / "map.json")
