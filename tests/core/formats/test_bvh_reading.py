import random
import re
import tracemalloc

import numpy as np
import pytest
from bvh_sample import FIRST_ROW_LINE, HIERARCHY, JOINTS, saved, text, values

from gaitrig.core.anim.kinematics import world_positions_m
from gaitrig.core.errors import FormatError
from gaitrig.core.formats import bvh_text
from gaitrig.core.formats.bvh import read_bvh, write_bvh

CLEAN = text()


def positions(folder, content, **given):
    return world_positions_m(read_bvh(saved(folder, content), **given).motion)


def with_row(row, change):
    lines = CLEAN.split("\n")
    lines[FIRST_ROW_LINE - 1 + row] = change(lines[FIRST_ROW_LINE - 1 + row])
    return "\n".join(lines)


def test_a_pose_worked_out_on_paper(tmp_path):
    hierarchy = """HIERARCHY
    ROOT a { OFFSET 7 7 7 CHANNELS 5 Zrotation Xposition Yposition Zposition Xrotation
      JOINT b { OFFSET 0 10 0 CHANNELS 1 Xposition
        End Site { OFFSET 0 0 20 } } }"""
    found = positions(tmp_path, text([[90, 1, 2, 3, 90, 5]], hierarchy), unit_m=0.01, up="Y")
    assert found[0] * 100 == pytest.approx(np.array([[1, -3, 2], [1, -13, 7], [21, -13, 7]]))


SPELLINGS = {
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "utf-16-be": CLEAN.encode("utf-16-be"),
    "tabs": CLEAN.replace(" ", "\t"),
    "blank lines": "\n" + CLEAN.replace("\n", " \n\n"),
    "lower case": CLEAN.lower(),
    "upper case": CLEAN.upper(),
    "braces on the line": re.sub(r"\s*\{", "{", CLEAN),
    "joints on the line of CHANNELS": re.sub(r"\s+(End Site|JOINT)", r" \1", CLEAN),
    "one line": re.sub(r"(?s)ROOT.*\}", lambda found: " ".join(found[0].split()), CLEAN),
    "named ends": CLEAN.replace("End Site", "End Site tip"),
    "exponents": re.sub(r"-?\d+\.\d+", lambda found: f"{float(found[0]):.8E}", CLEAN),
    "decimal commas": CLEAN.replace(".", ","),
    "commas between numbers": re.sub(r"(\.\d+) ", r"\1, ", CLEAN),
    "no final newline": CLEAN.rstrip(),
    "ctrl-z": CLEAN + "\x1a",
    "comments after statements": re.sub(r"(?m)([{}]|OFFSET.*|CHANNELS.*)$", r"\1 // note", CLEAN),
    "angles after offsets": re.sub(r"OFFSET.*", r"\g<0> 10 20 30", CLEAN),
    "other keywords": CLEAN.replace("OFFSET", "OFFSET:").replace("CHANNELS", "CHANNEL"),
    "frames time": CLEAN.replace("Frame Time:", "Frames Time:"),
    "another word for the time": CLEAN.replace("Frame Time:", "Interval ="),
    "seconds": CLEAN.replace("0.0333333", "0.0333333 sec"),
    "last brace missing": text(hierarchy=HIERARCHY[:-1]),
    "last brace twice": text(hierarchy=HIERARCHY + "\n}"),
    "braces in names": CLEAN.replace("Head", "Head{1}"),
    "comment": "# made by a tool\n" + CLEAN,
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_other_spellings_give_the_same_take(tmp_path, spelling):
    take = read_bvh(saved(tmp_path, SPELLINGS[spelling], "prise d'été 1.BVH"))
    assert np.array_equal(world_positions_m(take.motion), positions(tmp_path, CLEAN))
    assert (take.motion.frame_time_s, take.warnings) == (0.0333333, ())


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        ("Tête à côté", "latin-1"),
        ("頭ボーン", "cp932"),
        ("頭", "utf-16"),
        ("rig:My Head", "utf-8"),
        ("Motion", "utf-8"),
    ],
)
def test_names_are_decoded_and_go_back_as_they_came(tmp_path, name, encoding):
    take = read_bvh(saved(tmp_path, CLEAN.replace("Head", name).encode(encoding)))
    assert name in take.motion.skeleton.names
    write_bvh(tmp_path / "out.bvh", take.motion, take.layout)
    assert f"JOINT {name}\n".encode(encoding.replace("16", "8")) in (tmp_path / "out.bvh").read_bytes()


def test_repeated_names_are_told_apart_and_go_back_out_as_they_were(tmp_path):
    take = read_bvh(saved(tmp_path, CLEAN.replace("Chest", "Spine").replace("Head", "Spine.001")))
    names = take.motion.skeleton.names
    assert [name for name in names if "Spine" in name] == ["Spine", "Spine.002", "Spine.001", "Spine.001_end"]
    write_bvh(tmp_path / "out.bvh", take.motion, take.layout)
    assert (tmp_path / "out.bvh").read_text().count("JOINT Spine\n") == 2


def test_childless_joints(tmp_path):
    take = read_bvh(saved(tmp_path, re.sub(r"End Site[^}]*}", "", CLEAN)))
    assert list(take.motion.skeleton.names) == JOINTS


@pytest.mark.parametrize("frames", [1, 2])
def test_very_short_takes(tmp_path, frames):
    assert np.array_equal(positions(tmp_path, text(values()[:frames])), positions(tmp_path, CLEAN)[:frames])


@pytest.mark.parametrize("claimed", [0, 5, 1_000_000_000])
def test_a_wrong_count_warns_and_allocates_nothing(tmp_path, claimed):
    path = saved(tmp_path, CLEAN.replace("Frames: 12", f"Frames: {claimed}"))
    tracemalloc.start()
    take = read_bvh(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert take.motion.frames == 12 and f"says {claimed} frames" in take.warnings[0]
    assert peak < 50e6


@pytest.mark.parametrize("ending", [CLEAN[:-40], CLEAN[:-40] + "\n\n", CLEAN.rsplit(" ", 1)[0] + " -"])
def test_a_cut_off_last_row_is_left_out(tmp_path, ending):
    take = read_bvh(saved(tmp_path, ending))
    assert take.motion.frames == 11 and f"line {FIRST_ROW_LINE + 11}" in take.warnings[0]


def test_a_cut_number_is_noticed_where_the_root_has_more_decimals(tmp_path):
    longer = re.sub(r"(?m)^(-?\d+\.\d+) ", r"\g<1>00 ", CLEAN).rstrip()
    assert longer != CLEAN.rstrip() and read_bvh(saved(tmp_path, longer)).warnings == ()
    take = read_bvh(saved(tmp_path, longer[:-2]))
    assert take.motion.frames == 11 and "cut off" in take.warnings[0]


@pytest.mark.parametrize(
    ("line", "warning"),
    [
        ("CHANNELS 4 Zrotation Xrotation Yrotation", "gives the count '4' but names 3"),
        ("CHANNELS 3 Zrotation Xrotation Yrotation\nORDER ZXY", "'order', on line 10"),
    ],
)
def test_what_blender_passes_over_is_passed_over_with_a_warning(tmp_path, line, warning):
    take = read_bvh(saved(tmp_path, CLEAN.replace("CHANNELS 3 Zrotation Xrotation Yrotation", line, 1)))
    assert np.array_equal(world_positions_m(take.motion), positions(tmp_path, CLEAN))
    assert warning in take.warnings[0]


@pytest.mark.parametrize("spare", ["number", "time", "zero at the end", "unknown channel"])
def test_spare_columns(tmp_path, spare):
    at = {"number": 0, "time": 0, "zero at the end": 60, "unknown channel": 6}[spare]
    rows = np.insert(values(), at, np.arange(12) * {"time": 1 / 30, "zero at the end": 0}.get(spare, 1), 1)
    hierarchy = HIERARCHY.replace("6 X", "7 X").replace("Yrotation", "Yrotation Weight", 1) if at == 6 else HIERARCHY
    take = read_bvh(saved(tmp_path, text(rows, hierarchy)))
    assert np.array_equal(world_positions_m(take.motion), positions(tmp_path, CLEAN)) and len(take.warnings) == 1


FAULTS = {
    "short row": (with_row(3, lambda row: row.rsplit(" ", 1)[0]), FIRST_ROW_LINE + 3, "59 numbers"),
    "long row": (with_row(11, lambda row: row + " 1"), FIRST_ROW_LINE + 11, "61 numbers"),
    "nan": (with_row(5, lambda row: "NaN" + row[6:]), FIRST_ROW_LINE + 5, "'NaN'"),
    "word": (with_row(0, lambda row: "-1.#IND" + row[6:]), FIRST_ROW_LINE, "not a number"),
    "zero frame time": (text(frame_time="0"), FIRST_ROW_LINE - 1, "frame time is '0'"),
    "no frame time": (re.sub("Frame Time.*\n", "", CLEAN), FIRST_ROW_LINE - 1, "Frame Time"),
    "no rows": (text([]), FIRST_ROW_LINE, "no frames"),
    "empty": ("", 1, "empty"),
    "fbx": (b"Kaydara FBX Binary  \0\x1a\0", 1, "not a BVH file"),
    "cut in the header": ("HIERARCHY\nROOT a\n{", 3, "ends before"),
    "unknown channel": (CLEAN.replace("Xposition", "Wposition"), 5, "'Wposition'"),
    "channel count": (CLEAN.replace(" Yrotation", "", 1), FIRST_ROW_LINE, "60 numbers"),
    "brace missing": (
        text(hierarchy=HIERARCHY.replace("}", "", 2).replace("End Site", "JOINT a", 1)),
        FIRST_ROW_LINE - 3,
        "'}' is missing",
    ),
    "brace too many": (text(hierarchy=HIERARCHY.replace("}", "}}", 1)), FIRST_ROW_LINE - 4, "too many"),
    "too deep": (text(hierarchy="HIERARCHY\n" + "JOINT a {\n" * 2000), 1002, "limit"),
    "too many joints": (text(hierarchy="HIERARCHY\nROOT a {\n" + "JOINT a { }\n" * 20_000), 10_002, "limit"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_faults_name_the_file_the_line_and_the_cause(tmp_path, fault):
    content, line, cause = FAULTS[fault]
    with pytest.raises(FormatError, match=rf"take\.bvh, line {line}: .*{re.escape(cause)}"):
        read_bvh(saved(tmp_path, content))


def test_lines_are_counted_across_blocks(tmp_path, monkeypatch):
    whole = positions(tmp_path, CLEAN)
    monkeypatch.setattr(bvh_text, "_BLOCK_CHARS", 700)
    assert np.array_equal(positions(tmp_path, CLEAN), whole)
    with pytest.raises(FormatError, match=f"line {FIRST_ROW_LINE + 9}:"):
        positions(tmp_path, with_row(9, lambda row: "1 2"))


@pytest.mark.parametrize("limit", ["MAX_BYTES", "MAX_JOINT_FRAMES"])
def test_size_limits(tmp_path, monkeypatch, limit):
    monkeypatch.setattr(bvh_text, limit, 100)
    with pytest.raises(FormatError, match="beyond the limit"):
        read_bvh(saved(tmp_path))


def test_paths_that_are_no_files(tmp_path):
    for path, cause in [(tmp_path, "a folder"), (tmp_path / "absent.bvh", "cannot be read")]:
        with pytest.raises(FormatError, match=cause):
            read_bvh(path)


@pytest.mark.parametrize("given", [{"unit_m": 0}, {"unit_m": np.nan}, {"up": "W"}, {"skip_frames": 12}])
def test_impossible_overrides(tmp_path, given):
    with pytest.raises(FormatError):
        read_bvh(saved(tmp_path), **given)


def mutated(rng):
    words = re.split(rb"(\s+)", text(values(4)).encode())
    odd = b"{ } JOINT ROOT End MOTION Frames: OFFSET CHANNELS 0 -1 1e11 1e999 nan , Xscale Xrotation Yposition".split()
    odd += [b"", b"\n", b"\0", b"\xff\xfe", b"\x83{", b"\nFrame Time: 1\n"]
    for _ in range(rng.choice([1, 1, 2, 5])):
        at = rng.randrange(len(words))
        words[at : at + rng.choice([1, 1, 1, 2, 30])] = [rng.choice([*odd, rng.randbytes(3), *rng.sample(words, 9)])]
    data = b"".join(words)
    return data[: rng.randrange(len(data))] if rng.random() < 0.1 else data


def test_a_damaged_file_is_refused_or_survives_a_round_trip(tmp_path):
    rng, read = random.Random(1), 0
    for _ in range(400):
        try:
            take = read_bvh(saved(tmp_path, mutated(rng)))
        except FormatError as error:
            assert error.place.startswith("line ") and str(error).isprintable()
            continue
        write_bvh(tmp_path / "out.bvh", take.motion, original=take)
        again = read_bvh(tmp_path / "out.bvh", unit_m=take.layout.unit_m, up=take.layout.up)
        before = world_positions_m(take.motion)
        assert world_positions_m(again.motion) == pytest.approx(before, abs=1e-5 * max(1, np.abs(before).max()))
        read += 1
    assert 20 < read < 380
