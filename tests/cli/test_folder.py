import csv
import json
import os
import shlex
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from bvh_sample import HIERARCHY
from corpus import ROOT
from takes import lying

from gaitrig.cli import main, pool
from gaitrig.cli.folder import workspace
from gaitrig.cli.ledger import digest
from gaitrig.core import pipeline
from gaitrig.core.formats.bvh import write_bvh
from gaitrig.core.synthetic.demo import demo_motion

TAKES = ["a.bvh", "sub/deep/B.BVH", "sub/歩き.bvh"]
LEDGER, TABLE = ".gaitrig-done.jsonl", "gaitrig-report.csv"
FIX = "fix in -o out"
PYTHON = sys.executable
WALK = demo_motion()
posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals, locks and links")


@pytest.fixture(autouse=True)
def takes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in/sub/deep").mkdir(parents=True)
    for number, name in enumerate(TAKES):
        write_bvh(Path("in", name), WALK.take(slice(60 - 5 * number)))


@pytest.fixture
def no_workers(monkeypatch):
    monkeypatch.setattr(sys, "executable", str(Path("absent").resolve()))


def run(line):
    return main(shlex.split(line))


def tree(folder):
    paths = (path for path in Path(folder).rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def rows():
    with Path("out", TABLE).open(encoding="utf-8-sig", newline="") as file:
        return {row["file"]: row for row in csv.DictReader(file)}


def statuses():
    return [row["status"] for row in rows().values()]


def fixed_by(line):
    """The outputs that a run writes again."""
    before = {name: Path("out", name).stat().st_ino for name in TAKES if Path("out", name).exists()}
    assert run(line) == 0
    return [name for name in TAKES if Path("out", name).stat().st_ino != before.get(name)]


def test_workers_give_each_file_as_it_is_alone_and_carry_on_past_a_bad_one(capsys, monkeypatch):
    Path("in/rig.bvh").write_text(HIERARCHY)
    for name in ("bad.bvh", "notes.txt", "._a.bvh"):
        Path("in", name).write_text("nonsense")
    flags = "--onto in/rig.bvh --heading 30"
    with monkeypatch.context() as patch:
        patch.delattr(pool, "attempt")
        assert run(f"{FIX} {flags} --jobs 2") == 1
    out, err = capsys.readouterr()
    assert "[4/4]" in out and "3 done, 1 failed" in out and err.count("\n") == 1 and "bad.bvh, line 1" in err
    assert set(tree("out")) == {*TAKES, LEDGER, TABLE}
    assert statuses() == ["done", "failed", "done", "done"] and rows()["bad.bvh"]["message"] in err
    for number, name in enumerate(TAKES):
        assert run(f"fix in/{name} -o alone.bvh {flags}") == 0
        assert Path("alone.bvh").read_bytes() == tree("out")[name]
        row = rows()[name]
        assert int(row["frames"]) == 60 - 5 * number and float(row["after_slide_mm"]) < float(row["before_slide_mm"])


def test_a_second_run_does_only_what_has_changed(no_workers):
    assert fixed_by(FIX) == TAKES
    table = rows()
    Path("in/a.bvh").touch()
    assert fixed_by("fix ./in/ -o out --jobs 3") == [] and rows() == table
    Path("out", TAKES[0]).unlink()
    shutil.copy("in/a.bvh", Path("in", TAKES[1]))
    with Path("out", LEDGER).open("a") as ledger:
        ledger.write('[]\n7\n{"name": "a.b')
    assert fixed_by(FIX) == TAKES[:2]
    Path("out", TAKES[2]).unlink()
    assert fixed_by(FIX) == TAKES[2:]
    assert fixed_by(f"{FIX} --level global") == TAKES


def test_a_capture_in_the_output_folder_is_kept(no_workers, capsys):
    Path("out").mkdir()
    shutil.copy("in/a.bvh", "out")
    for _ in range(2):
        assert run(FIX) == 1 and statuses() == ["failed", "done", "done"]
        assert "a.bvh: there is no record" in capsys.readouterr().err and tree("out")["a.bvh"] == tree("in")["a.bvh"]


def test_an_edited_result_is_kept_whatever_else_changes(no_workers, capsys):
    run(FIX)
    Path("out/a.bvh").write_text("mine")
    for flags, status, word in [("", 0, "edited"), ("--level global", 1, "failed"), ("", 0, "edited")]:
        assert run(f"{FIX} {flags}") == status and statuses() == [word, "done", "done"]
        assert "a.bvh: it was changed" in capsys.readouterr().err and tree("out")["a.bvh"] == b"mine"


def test_the_result_of_another_folder_s_take_is_kept(no_workers, capsys):
    run(FIX)
    Path("day2").mkdir()
    shutil.copy(Path("in", TAKES[1]), "day2/a.bvh")
    first = tree("out")["a.bvh"]
    assert run("fix day2 -o out") == 1 and tree("out")["a.bvh"] == first
    assert f"another take, in {Path('in').resolve()}" in capsys.readouterr().err
    Path("out/a.bvh").unlink()
    assert run("fix day2 -o out") == 0


def test_takes_that_were_moved_keep_their_results(no_workers):
    run(FIX)
    Path("in").rename("moved")
    assert fixed_by("fix moved -o out") == []
    shutil.copy(Path("moved", TAKES[1]), "moved/a.bvh")
    assert fixed_by("fix moved -o out") == ["a.bvh"]


def test_the_first_release_s_table_may_hold_a_failure(no_workers):
    Path("in/zero.bvh").touch()
    run(FIX)
    failed = b'"zero.bvh","failed"' + b',""' * 17 + f',"{rows()["zero.bvh"]["message"]}"'.encode() + b',""' * 4
    shutil.copy(ROOT / "tests/samples/folder_record_v1.jsonl", Path("out", LEDGER))
    Path("out", TABLE).write_bytes((ROOT / "tests/samples/folder_table_v1.csv").read_bytes() + failed + b"\r\n")
    assert run(FIX) == 1 and "gaitrig-report-2.csv" not in tree("out")


def test_takes_in_archives_or_as_other_text_are_named(no_workers):
    text = Path("in/a.bvh").read_text()
    others = {"wide.txt": text.encode("utf-16"), "noted.txt": f"# mine\n{text.lower()}".encode(), "a.bvh.gz": b"x"}
    for name, content in others.items():
        Path("in", name).write_bytes(content)
    assert run(f"{FIX} --level global") == 0
    assert {name for name, row in rows().items() if row["status"] == "skipped"} == set(others)


def test_a_result_that_is_edited_during_the_run_is_kept(no_workers, monkeypatch):
    run(FIX)
    monkeypatch.setattr("gaitrig.cli.folder.say", lambda *_: Path("out", TAKES[2]).write_text("mine"))
    assert run(f"{FIX} --level global") == 1 and tree("out")[TAKES[2]] == b"mine"


def test_results_whose_record_is_lost_are_known_by_their_content(no_workers):
    run(FIX)
    Path("out", LEDGER).unlink()
    assert run(FIX) == 0 and fixed_by(f"{FIX} --level global") == TAKES


def test_an_edited_table_is_kept(no_workers, capsys):
    run(FIX)
    table = tree("out")[TABLE]
    Path("out", TABLE).write_bytes(table + b"my notes")
    for _ in range(2):
        assert run(FIX) == 0 and "gaitrig-report-2.csv" in capsys.readouterr().out
    left = {name: content for name, content in tree("out").items() if name.endswith(".csv")}
    assert left == {TABLE: table + b"my notes", "gaitrig-report-2.csv": table}


@pytest.mark.parametrize("added", [b"", b"my notes"])
def test_the_first_release_s_table_is_replaced_only_if_untouched(no_workers, added):
    Path("out").mkdir()
    shutil.copy(ROOT / "tests/samples/folder_record_v1.jsonl", Path("out", LEDGER))
    Path("out", TABLE).write_bytes(old := (ROOT / "tests/samples/folder_table_v1.csv").read_bytes() + added)
    assert run(f"{FIX} --level global") == 0
    assert (tree("out")[TABLE] == old) == ("gaitrig-report-2.csv" in tree("out")) == bool(added)


@posix
def test_every_motion_file_is_accounted_for(no_workers, capsys):
    others = ["trial.C3D", "sub/trial.trc", "hero.fbx", "hero.glb", "01.amc", "a.gait", ".hidden.bvh", "take.bvh.txt"]
    for name in others:
        shutil.copy("in/a.bvh", Path("in", name))
    Path("in/link").symlink_to("sub")
    Path("in/notes.txt").write_text("no motion")
    assert run(f"{FIX} --level global") == 0
    out, err = capsys.readouterr()
    assert {name for name, row in rows().items() if row["status"] != "done"} == {*others, "link"}
    assert all(f"{name}: left out" in err for name in others) and "3 done, 0 failed, 9 skipped" in out
    Path("scenes").mkdir()
    shutil.move("in/hero.fbx", "scenes")
    assert run("fix scenes -o out") == 2 and "hero.fbx: left out" in capsys.readouterr().err


def test_a_capture_among_an_earlier_run_s_results_is_fixed(no_workers):
    run("fix in -o in/first --level global")
    shutil.copy("in/a.bvh", "in/first/new.bvh")
    assert run(f"{FIX} --level global") == 0
    assert set(tree("out")) == {*TAKES, "first/new.bvh", LEDGER, TABLE} and rows()["first"]["status"] == "skipped"


def test_a_changed_rig_is_a_changed_option(no_workers):
    for thigh in ("-42.0", "-45.0"):
        Path("rig.bvh").write_text(HIERARCHY.replace("-42.0", thigh))
        assert fixed_by(f"{FIX} --onto rig.bvh --level global") == TAKES


def test_version_1_of_the_record_is_read_and_a_newer_one_is_kept(no_workers, capsys):
    Path("in/out").mkdir()
    made = digest(Path(shutil.copy("in/a.bvh", "in/out")))
    entry = json.dumps({"name": "a.bvh", "options": "1", "input": "2", "output": made, "figures": {}}) + "\n"
    Path("in/out", LEDGER).write_text('{"version": 3}\n' + entry)
    assert run("fix in -o in/out") == 2 and "newer" in capsys.readouterr().err
    Path("in/out", LEDGER).write_text('{"version": 1}\n' + entry)
    assert run("fix in -o in/out") == 0


def test_names_cannot_become_formulas(no_workers):
    names = ["=1+1.bvh", "+a,b.bvh", " -c.bvh", "@d.bvh"]
    for name in names:
        Path("in", name).touch()
    assert run(FIX) == 1
    assert set(rows()) == {*TAKES, *(f"'{name}" for name in names)}


def test_outputs_inside_the_input_are_never_taken_for_inputs(no_workers):
    for output in ("in/first", "in/first", "in/sub/second"):
        assert run(f"fix in -o {output} --level global") == 0
        assert set(tree(output)) == {*TAKES, LEDGER, TABLE}


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("fix in -o in/sub/..", "is the input folder"),
        ("fix in -o in/sub", "holds captures"),
        ("fix in/sub -o in", "would replace an input"),
        ("fix in/sub/deep -o in/a.bvh", "this is a file"),
        ("fix in/sub/deep -o in/sub --onto in/sub/B.BVH", "would replace an input"),
        ("fix in -o ''", "no name"),
        ("fix empty -o out", "no BVH files"),
        (f"{FIX} --json", "--json is for one file"),
        (f"{FIX} --jobs 0", "--jobs"),
        (f"{FIX} --up W", "no axis"),
        (f"{FIX} --onto absent.bvh", "absent.bvh"),
    ],
)
def test_a_run_that_cannot_work_gets_one_message_and_changes_nothing(capsys, line, cause):
    for folder in ("empty", "in/sub/sub"):
        Path(folder).mkdir()
    for copy in ("in/sub/B.BVH", "in/sub/sub/B.BVH"):
        shutil.copy("in/a.bvh", copy)
    before = tree(".")
    assert run(line) == 2
    out, err = capsys.readouterr()
    assert cause in err and err.count("\n") == 1 and not out
    assert tree(".") == before and not Path("out").exists()


def test_an_output_that_cannot_be_written_fails_alone(no_workers):
    Path("out/a.bvh").mkdir(parents=True)
    Path("out/sub").mkdir()
    Path("out/sub/deep").touch()
    assert run(FIX) == 1 and statuses() == ["failed", "failed", "done"]


def test_a_fault_of_our_own_fails_one_file(no_workers, monkeypatch):
    fix = pipeline.fix
    monkeypatch.setattr(pipeline, "fix", lambda take, *a, **k: fix(take, *a, **k) if take.frames < 60 else 1 / 0)
    assert run(FIX) == 1 and statuses() == ["failed", "done", "done"]


def test_workers_that_die_at_the_start_leave_the_work_to_the_command(monkeypatch):
    monkeypatch.setenv("PYTHONHOME", "absent")
    assert run(FIX) == 0 and statuses() == ["done"] * 3


@posix
def test_a_worker_that_dies_while_writing_costs_one_file_and_leaves_no_part(monkeypatch):
    Path("site").mkdir()
    Path("site/sitecustomize.py").write_text(
        "import os\nprint('noise')\n"
        "def die(_):\n    if not os.path.exists('died'):\n        os.mkdir('died'); os.kill(os.getpid(), 9)\n"
        "os.fsync = die\n"
    )
    monkeypatch.syspath_prepend(Path("site").resolve())
    assert run(f"{FIX} --jobs 1") == 1
    assert statuses() == ["failed", "done", "done"] and "signal 9" in rows()["a.bvh"]["message"]
    assert set(tree("out")) == {*TAKES[1:], LEDGER, TABLE}
    assert fixed_by(FIX) == ["a.bvh"]


@posix
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGKILL"])
def test_a_stopped_run_leaves_whole_files_and_resumes(no_workers, name):
    for number in range(6):
        shutil.copy("in/a.bvh", f"in/copy{number}.bvh")
    with subprocess.Popen(
        [PYTHON, "-m", "gaitrig", *FIX.split(), "--jobs", "1"],
        env=os.environ | {"PYTHONPATH": str(ROOT)},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job inherits "ignore"
    ) as process:
        next(line for line in process.stdout if line.startswith("[1/9]"))
        os.killpg(process.pid, getattr(signal, name))
        err = process.communicate()[1]
    left = {path: content for path, content in tree("out").items() if path.endswith(".bvh")}
    if name != "SIGKILL":
        assert (process.returncode, err) == (130, "gaitrig: interrupted.\n")
        assert set(tree("out")) == {*left, LEDGER, TABLE} and "waiting" in statuses()
    assert fixed_by(FIX) == TAKES[1:]
    assert left.items() <= tree("out").items() and len(tree("out")) == 9 + 2 and not list(Path("out").glob(".*draft*"))


@posix
def test_two_runs_do_not_share_an_output_folder(capsys):
    with workspace(Path("out")) as drafts:
        assert run(FIX) == 2 and "another run" in capsys.readouterr().err and drafts.is_dir()


def test_a_take_with_no_contacts_has_a_problem_and_no_slide(no_workers, capsys):
    write_bvh("in/a.bvh", lying().motion)
    assert run(FIX) == 0
    assert "a.bvh: no slide measured. Check frames 0-180: no foot rests" in capsys.readouterr().out
    lies, walks = rows()["a.bvh"], rows()["sub/deep/B.BVH"]
    assert (lies["after_slide_mm"], lies["after_penetration_mm"], lies["contacts"]) == ("", "", "0")
    assert "no foot rests" in lies["problem"]
    assert float(walks["before_travel_mm"]) > float(walks["after_travel_mm"]) and float(walks["joint_mm"]) > 0
