import json
import random
import re
import shlex
from pathlib import Path

import numpy as np
import pytest
import takes
from corpus import ROOT
from marked_figure import marked
from marker_files import write_c3d
from takes import hands

from gaitrig.cli import main
from gaitrig.core.anim.kinematics import world_positions_m
from gaitrig.core.formats.bvh import Layout, read_bvh, write_bvh

LIST, OUT = Path("list.json"), Path("out.bvh")
HEAD = {"format": "gaitrig-contacts", "version": 1}
FIX = "fix in.bvh -o out.bvh"


def walk():
    return takes.drifting(takes.walk(seconds=3.2).motion)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_bvh("in.bvh", walk())


def run(line):
    return main(shlex.split(line))


def saved(command=FIX):
    assert run(f"{command} --save-contacts saved.json") == 0
    return json.loads(Path("saved.json").read_text())["contacts"]


def listing(rows, **head):
    LIST.write_text(json.dumps(HEAD | head | {"contacts": rows}))
    return f"--contacts {LIST}"


def spans(rows):
    return sorted((row["effector"], row["first"], row["last"], row.get("mode", "plant")) for row in rows)


def borne(rows):
    """Analysis gives a detected stance from its strike to its off, a frame or two more than it is held."""
    edges = [[pytest.approx(frame, abs=2) for frame in span[1:3]] for span in spans(rows)]
    return [(span[0], *own, span[3]) for span, own in zip(spans(rows), edges)]


def analysed(flags, name="in.bvh"):
    assert run(f"analyze {name} --json told.json {flags}") == 0
    told = json.loads(Path("told.json").read_text())
    step_s = told["frame_time_s"]
    return sorted(
        (f"{one['side']}_{one['limb']}", round(one["start_s"] / step_s), round(one["end_s"] / step_s), one["mode"])
        for one in told["contacts"]
    )


def path_m(joint, name=OUT):
    motion = read_bvh(name).motion
    return world_positions_m(motion)[:, motion.skeleton.names.index(joint)]


def ball_slide_mm(row, name=OUT):
    """Over the middle of the contact."""
    third = (row["last"] - row["first"]) // 3
    ball_m = path_m(f"{row['effector'].split('_')[0].title()}ToeBase", name)
    return 1000 * np.ptp(ball_m[row["first"] + third : row["last"] - third + 1, :2], axis=0).max()


def a_trial():
    trial = marked()
    trial.positions_m[:10] = np.nan
    write_c3d(Path("in.c3d"), trial.labels, 1000 * trial.positions_m[:120], rate_hz=60)
    return "fix in.c3d -o out.bvh"


def an_edited_packed_take():
    rows = [{"effector": "left_foot", "first": 36, "last": 48, "pivot": "toe", "place": [9.123456789, 0, 140]}]
    assert run(f"pack in.bvh -o in.gait {listing(rows)}") == 0
    return "fix in.gait -o out.bvh"


def of(motion, flags=""):
    write_bvh("in.bvh", motion)
    return f"{FIX} {flags}"


JOBS = {
    "walk": lambda: FIX,
    "calibration pose": lambda: of(takes.t_posed(walk())),
    "cycle": lambda: of(takes.cycle().motion),
    "hands": lambda: of(hands.crawl().motion),
    "onto a rig": lambda: f"{FIX} --onto in.bvh --offset 100 0 0 --heading 90",
    "onto the figure": lambda: f"{FIX} --onto anatomical",
    "markers": a_trial,
    "packed": an_edited_packed_take,
}


@pytest.mark.parametrize("job", JOBS)
def test_an_unedited_list_changes_nothing_and_an_edited_one_is_what_is_used(job):
    command = JOBS[job]()
    rows, plain = saved(command), OUT.read_bytes()
    assert run(f"{command} --contacts saved.json") == 0 and OUT.read_bytes() == plain

    rng = random.Random(job)
    gone, shortened, sliding = rng.sample(rows, 3)
    rows.remove(gone)
    shortened["last"] = (shortened["first"] + shortened["last"] + 1) // 2
    sliding |= {"mode": "slide", "place": None}
    again = saved(f"{command} {listing(rows, complete=True)}")
    assert spans(again) == spans(rows) and OUT.read_bytes() != plain


@pytest.mark.parametrize("seed", range(6))
def test_any_complete_list_is_what_the_take_gets(seed):
    rng, rows = random.Random(seed), []
    motion = takes.cycle().motion if seed % 2 else walk()
    write_bvh("in.bvh", motion)
    for effector in ("left_foot", "right_foot", "left_hand"):
        ends = sorted(rng.sample(range(1, motion.frames - 1), 2 * rng.randrange(4)))
        rows += [
            {"effector": effector, "first": first, "last": last, "mode": rng.choice(["plant", "slide"])}
            for first, last in zip(ends[::2], ends[1::2])
        ]
    assert analysed(listing(rows, complete=True)) == spans(rows)


def test_any_one_line_can_be_deleted_from_a_cycle_with_a_text_editor():
    rows = saved(of(takes.cycle().motion))
    lines = Path("saved.json").read_text().splitlines()
    assert len(lines) == len(rows) + 2 > 4
    for index in range(len(rows)):
        LIST.write_text("\n".join(lines[: index + 1] + lines[index + 2 :]))
        assert analysed(f"--contacts {LIST}") == borne(rows[:index] + rows[index + 1 :])


def test_a_contact_that_is_deleted_slides_and_one_that_is_added_is_planted():
    rows = saved()
    row = rows.pop(3)
    assert run(f"{FIX} --keep-path {listing([], complete=True)}") == 0
    free_mm = ball_slide_mm(row)
    assert run(f"{FIX} {listing([row | {'first': row['first'] + 1}], complete=True)}") == 0
    assert ball_slide_mm(row) < 2 and free_mm > 10


def test_a_few_lines_overrule_their_own_frames_alone():
    rows = saved()
    retimed, slide = rows[2] | {"first": rows[2]["first"] + 5, "last": rows[2]["last"] - 6}, rows[3] | {"mode": "slide"}
    lines = [retimed, rows[2] | {"mode": "suppressed"}, slide, rows[4] | {"mode": "suppressed"}]
    assert analysed(listing(lines)) == borne([*rows[:2], retimed, slide, *rows[5:]])


@pytest.mark.parametrize(("layout", "axes"), [(Layout(0.01, "Y"), (100, 0, -100)), (Layout(0.001, "Z"), (1e3, 1e3, 0))])
def test_a_place_is_in_the_files_units_and_axes(layout, axes):
    write_bvh("in.bvh", walk(), layout)
    row = next(row for row in saved()[2:] if row["effector"] == "left_foot")
    middle = (row["first"] + row["last"]) // 2
    x_m, y_m = wanted_m = path_m("LeftToeBase")[middle, :2] + [0.04, -0.03]
    row["place"] = np.multiply([x_m, y_m, y_m], axes).tolist()
    (again,) = (one for one in saved(f"{FIX} {listing([row])}") if "place" in one)
    assert np.abs(path_m("LeftToeBase")[middle, :2] - wanted_m).max() < 0.005
    assert again["place"] == pytest.approx(row["place"]) and again["origin"] == "user"


def test_a_retimed_hand_still_rests_on_what_it_did():
    rows = saved(of(hands.crouch().motion))

    def pivots(flags):
        analysed(flags)
        told = json.loads(Path("told.json").read_text())["contacts"]
        return sorted((one["side"], one["pivots"][0]["pivot"]) for one in told if one["limb"] == "hand")

    next(row for row in rows if row["effector"].endswith("hand"))["last"] -= 3
    assert pivots(listing(rows, complete=True)) == pivots("") != []


def test_a_packed_take_keeps_the_list_and_a_later_list_overrules_that():
    rows = saved()
    edited = [*rows[:2], rows[3] | {"mode": "slide"}, *rows[4:]]
    assert run(f"pack in.bvh -o in.gait --tolerance 0.05 {listing(edited, complete=True)}") == 0
    assert analysed("", "in.gait") == borne(edited)
    assert analysed(listing(rows, complete=True), "in.gait") == borne(rows)


@pytest.mark.parametrize("command", ["loop", "warp"])
def test_edits_follow_the_list(command, capsys):
    assert run(f"{command} in.bvh -o out.bvh") == 0
    assert run(f"{command} in.bvh -o other.bvh {listing([], complete=True)}") == 2
    assert "in.bvh: no foot" in capsys.readouterr().err


def test_the_manuals_lists_are_read():
    write_bvh("in.bvh", takes.walk(seconds=6).motion)
    examples = re.findall(r'(?s)```json\n({"format": "gaitrig-contacts".*?)```', (ROOT / "docs/formats.md").read_text())
    assert len(examples) == 2
    for text in examples:
        LIST.write_text(text)
        rows = [row for row in json.loads(text)["contacts"] if row.get("mode") != "suppressed"]
        assert set(spans(rows)) <= set(analysed(f"--contacts {LIST}"))


ROW = {"effector": "left_foot", "first": 10, "last": 20}
NAMED = "list.json, contact 1 (left_foot, frames 10 to 20): "


@pytest.mark.parametrize(
    ("rows", "head", "message"),
    [
        ([], {"format": "gaitrig-bone-map"}, "list.json: the file is not a list of contacts"),
        ([], {"version": 3}, "has version 3, and this GaitRig reads 2. Update"),
        ([], {"frames": 50}, "for a take of 50 frames at 30 a second, not 97 at 30"),
        ([], {"frames_per_s": 60}, "for a take of 97 frames at 60 a second, not 97 at 30"),
        ([], {"compete": True}, 'the key "compete" is unknown'),
        ([], {"complete": "no"}, '"complete" is neither'),
        ([ROW, 7], {}, "contact 2: it is not an object"),
        ([ROW | {"pivto": "toe"}], {}, NAMED + 'the key "pivto" is unknown'),
        ([ROW | {"mode": "glide"}], {}, NAMED + 'its "mode" is "glide". Choose one of plant, slide, suppressed'),
        ([ROW | {"pivot": "wrist"}], {}, NAMED + 'its "pivot" is "wrist". Choose one of heel'),
        ([ROW | {"place": [1, 2]}], {}, NAMED + 'its "place" is not three numbers'),
        ([ROW | {"place": [1, 2, 3], "mode": "slide"}], {}, NAMED + "a slide cannot be held"),
        ([{"effector": "left_foot", "first": 1}], {}, 'contact 1: it lacks "last"'),
        ([ROW | {"effector": "knee"}], {}, 'its "effector" is "knee". Choose one of left_foot'),
        ([ROW | {"support": "hips"}], {}, NAMED + 'its "support" is "hips". Choose one of ground, unseen, object'),
        ([ROW | {"effector": "left_hand", "support": "left_hand"}], {}, 'its "support" is "left_hand"'),
        ([ROW | {"support": "object"}], {}, NAMED + 'it has no name for its "object"'),
        ([ROW | {"object": 7}], {}, NAMED + 'it has no name for its "object"'),
        ([ROW | {"object": "Step", "support": "ground"}], {}, NAMED + 'it names an "object", but'),
        ([ROW | {"object": "Step", "place": [1, 2, 3]}], {}, NAMED + "its support sets its place"),
        ([ROW | {"object": "Step"}], {}, "frames 10 to 20: the left foot is pinned to the object 'Step'"),
        ([ROW | {"effector": "seat", "pivot": "toe"}], {}, "(seat, frames 10 to 20): only a foot or a hand has"),
        ([ROW | {"first": 1.5}], {}, "is not a frame"),
        ([ROW | {"first": 21}], {}, "ends before it starts"),
        ([ROW | {"last": 97}], {}, "outside the take. Give frames from 0 to 96"),
        ([ROW | {"first": 0, "last": 2}], {}, "calibration pose, which is left as it is up to frame 2"),
        ([ROW | {"first": 20, "last": 30}, ROW], {}, "1 (left_foot, frames 20 to 30): it overlaps contact 2 (left"),
        ([ROW, ROW | {"mode": "suppressed"}], {"complete": True}, "it overlaps contact 1"),
    ],
)
def test_a_bad_list_gets_one_message_and_nothing_is_written(rows, head, message, capsys):
    assert run(f"{FIX} --skip-frames 3 {listing(rows, **head)} --save-contacts saved.json") == 2
    assert message in capsys.readouterr().err and not OUT.exists() and not Path("saved.json").exists()


def test_a_hand_that_the_skeleton_lacks_is_refused(capsys):
    motion = walk()
    arms = [name for name in motion.skeleton.names if re.search("Arm|Hand|Shoulder", name)]
    assert run(of(hands.without(motion, tuple(arms)), listing([ROW | {"effector": "left_hand"}]))) == 2
    assert "the skeleton has no such hand" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("fix . -o done --contacts list.json", "--contacts is for one file"),
        ("fix . -o done --save-contacts new.json", "--save-contacts is for one file"),
        (f"{FIX} --contacts list.json --save-contacts list.json", "would replace the input"),
        ("analyze in.bvh --contacts list.json --json list.json", "would replace the input"),
        ("pack in.bvh -o in.gait --contacts list.json --json list.json", "would replace the input"),
        ("loop in.bvh -o out.bvh --contacts list.json --json list.json", "would replace the input"),
        ("compare in.bvh in.bvh -o out.png --contacts list.json", "--contacts is for one file"),
        (f"{FIX} --contacts none.json", "none.json: the file cannot be read"),
        (f"{FIX} --keep-path --root in-place", "--keep-path holds the path that --root in-place would change"),
    ],
)
def test_flags_that_do_not_go_together(line, message, capsys):
    listing([ROW])
    before = LIST.read_bytes()
    assert run(line) == 2 and message in capsys.readouterr().err and LIST.read_bytes() == before


def test_a_place_in_a_travelling_cycle_goes_along_with_each_lap():
    row = max(saved(of(takes.cycle().motion)), key=lambda row: row["last"] - row["first"])
    ball, middle = f"{row['effector'].split('_')[0].title()}ToeBase", (row["first"] + row["last"]) // 2
    x_m, y_m, _ = wanted_m = path_m(ball)[middle] + [0.03, 0, 0]
    assert run(f"{FIX} {listing([row | {'place': [100 * x_m, 0, -100 * y_m]}])}") == 0
    assert np.abs(path_m(ball)[middle] - wanted_m).max() < 0.005


def test_spans_in_doubt_are_listed_and_stay_in_doubt_until_they_are_edited():
    standing = takes.stand(seconds=5).motion
    share = np.clip((np.arange(standing.frames) - 45) / 60, 0, 1)
    write_bvh("in.bvh", takes.moved(standing, np.stack([0.7 * share, 0 * share, 0.035 * np.sin(np.pi * share)], 1)))

    def doubts(flags):
        assert run(f"{FIX} --json told.json {flags}") == 0
        return [
            one for one in json.loads(Path("told.json").read_text())["report"]["problems"] if "left as" in one["text"]
        ]

    rows = saved()
    named = sorted((one["first_frame"], one["last_frame"]) for one in doubts("--contacts saved.json"))
    assert named and named == sorted((row["first"], row["last"]) for row in rows if row["mode"] == "suppressed")
    decided = [row | {"mode": "slide"} if row["mode"] == "suppressed" else row for row in rows]
    assert not doubts(listing(decided, complete=True))
