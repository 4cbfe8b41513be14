"""Whatever goes wrong, every command leaves its folder as it was, and says one thing."""

import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from itertools import permutations, product
from pathlib import Path

import gltf_files
import pytest
from corpus import ROOT

from gaitrig.cli import _parser, main

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's limits, signals and /dev/full")

SAMPLES = ROOT / "tests" / "samples"
INPUTS = {"in.bvh": "walk.bvh", "in2.bvh": "walk.bvh", "in.gait": "demo_v1.gait", "in.csv": "path.csv"}
INPUTS |= {"in.json": "footprints_v1.json"}
EDITED = "-o out.bvh --json out.json"
COMMANDS = [
    f"fix in.bvh --onto in2.bvh --map in.map {EDITED} --save-map out.map",
    "fix in.bvh --contacts in.contacts -o out.bvh --save-contacts out.json",
    "fix in.bvh --onto anatomical --no-fit-axes --level global -o out.bvh --angles out.csv --plot out.html",
    "analyze in.bvh --contacts in.contacts --map in.map --json out.json --csv out.csv --html out.html --forces out.map",
    "compare in.bvh --contacts in.contacts -o out.png",
    f"blend in.bvh in2.bvh {EDITED}",
    f"loop in.bvh --contacts in.contacts {EDITED}",
    f"mirror in.bvh --contacts in.contacts {EDITED}",
    f"trim in.bvh --frames 2 20 --contacts in.contacts {EDITED}",
    "clips in.bvh --onto in.glb --map in.map -o out.glb --json out.json",
    f"join in.bvh in2.bvh {EDITED}",
    f"warp in.bvh --contacts in.contacts --footprints in.json {EDITED} --write-footprints out.map",
    f"follow in.bvh --path in.csv {EDITED}",
    "pack in.bvh --contacts in.contacts --map in.map --tolerance 20 -o out.gait --json out.json",
    f"unpack in.gait {EDITED}",
    "demo -o .",
    "compare in.bvh in2.bvh --map in.map --blind -o out.png",
]
OUTPUTS = ["out.bvh", "out.json", "out.map", "out.csv", "out.html", "out.gait", "out.png", "out.glb", "demo_before.bvh"]
LIMITED = """
import importlib, json, os, pkgutil, resource, sys
from gaitrig.cli import main
if sys.argv[1] == "full":
    resource.setrlimit(resource.RLIMIT_FSIZE, (200, 200))
else:
    from gaitrig.core.formats.text import decoded
    decoded(b"a"), decoded(bytes([233]))  # which imports codecs, while Python's own files can still be read
    for name in ("gaitrig.cli", "gaitrig.core"):
        for module in pkgutil.walk_packages(importlib.import_module(name).__path__, f"{name}."):
            importlib.import_module(module.name)
    if os.getuid() == 0:
        os.setuid(65534)
print(json.dumps([main(words.split()) for words in sys.argv[2:]]))
"""


@pytest.fixture(autouse=True)
def folder(monkeypatch):
    """Not `tmp_path`, which no other user can enter."""
    with tempfile.TemporaryDirectory() as name:
        monkeypatch.chdir(name)
        monkeypatch.setenv("PYTHONPATH", str(ROOT))
        for own, sample in INPUTS.items():
            shutil.copy(SAMPLES / sample, own)
        gltf_files.hero().save("in.glb")
        Path("in.map").write_text('{"format": "gaitrig-bone-map", "version": 1}')
        Path("in.contacts").write_text('{"format": "gaitrig-contacts", "version": 1, "contacts": []}')
        for output in OUTPUTS:
            Path(output).write_text("old")
        yield Path(name)
        os.chdir(ROOT)


def contents():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


def named(command, start):
    return [word for word in command.split() if word.startswith(start)]


def refused(capsys, command, old, new):
    before = contents()
    assert main([new if word == old else word for word in command.split()]) == 2
    out, err = capsys.readouterr()
    assert not out and err.count("\n") == 1 and contents() == before
    return err


def test_every_command_and_every_flag_that_names_a_file_is_tried():
    tried = {(command.split()[0], word) for command in COMMANDS for word in command.split()}
    for name, parser in _parser()._subparsers._group_actions[0].choices.items():
        files = [one for one in parser._actions if str(one.metavar).startswith(("FILE", "OUT", "DIR", "RIG"))]
        assert files and {(name, one.option_strings[0]) for one in files if one.option_strings} <= tried


@pytest.mark.parametrize("command", [one for one in COMMANDS if named(one, "out")])
def test_no_output_replaces_an_input_or_another_output_under_any_name(command, capsys, folder):
    inputs, outputs = named(command, "in"), named(command, "out")
    for kept, output in [*product(inputs, outputs), *permutations(outputs, 2)]:
        for link in (Path.symlink_to, Path.hardlink_to):
            link(alias := Path(f"alias{Path(output).suffix}"), kept)
            message = refused(capsys, command, output, str(alias))
            assert ("replace the input" if kept in inputs else "two outputs") in message
            alias.unlink()
        refused(capsys, command, output, f"../{folder.name}/{kept}")


@pytest.mark.parametrize(
    "command",
    [
        "blend --json in.bvh in2.bvh -o out.bvh",
        "analyze --csv in.bvh in2.bvh",
        "analyze --html in.gait in2.bvh",
        "fix in.bvh -o out.bvh --save-map in2.bvh",
        "fix in.bvh -o in.gait",
        "loop in.bvh -o hero.FBX",
        "pack in.bvh -o hero.FBX",
    ],
)
def test_no_capture_is_replaced_by_another_format(command, capsys):
    Path("hero.FBX").write_bytes(b"Kaydara FBX Binary")
    assert "another format would replace" in refused(capsys, command, "", "")


@pytest.mark.parametrize("command", [one for one in COMMANDS if named(one, "out") and "compare" not in one])
def test_no_suffix_is_given_another_format(command, capsys):
    for output in named(command, "out"):
        own = {".map": ".csv" if "--forces" in command else ".json"}.get(Path(output).suffix, Path(output).suffix)
        written = {own, ".FBX"} if own == ".glb" else {own}  # a character goes into either
        for suffix in {".bvh", ".gait", ".json", ".csv", ".html", ".FBX", ".glb", ".png", ".xlsx"} - written:
            assert f"End it with {own}" in refused(capsys, command, output, f"new{suffix}")


def test_a_name_that_promises_no_format_will_do():
    assert main(["unpack", "in.gait", "-o", "take.v2", "--json", "told.txt"]) == 0
    assert Path("take.v2").read_text().startswith("HIERARCHY") and json.loads(Path("told.txt").read_text())


def test_the_demo_replaces_only_its_own(capsys):
    assert "may be your work" in refused(capsys, "demo -o .", "", "")
    assert [main(["demo", "-o", "new"]) for _ in range(2)] == [0, 0]


@pytest.mark.parametrize("output", named(COMMANDS[1], "out"))
def test_a_dash_is_no_file_name(output, capsys):
    assert "where the command prints" in refused(capsys, COMMANDS[1], output, "-")


@pytest.mark.parametrize("name", ["/dev/stdout", "log"])
def test_a_log_that_the_command_prints_to_is_not_replaced(name):
    Path("log").write_text("old\n")
    for flags, status in [(f"-o {name}", 2), (f"-o out.bvh --json {name}", 0)]:
        with Path("log").open("a") as log, started(f"unpack in.gait {flags}", stdout=log) as run:
            assert run.wait() == status
    old, added = Path("log").read_text().split("\n", 1)
    assert (old, json.loads(added)["output"]) == ("old", "out.bvh")


@pytest.mark.parametrize("command", [one for one in COMMANDS if named(one, "in") and "compare" not in one])
def test_an_input_that_cannot_be_looked_at(command, capsys):
    first = named(command, "in")[0]
    assert "cannot be read (File name too long)" in refused(capsys, command, first, "n" * 300)
    assert "no file is named" in refused(capsys, command, first, "")


@pytest.mark.parametrize(("name", "words"), [("", "no file is named"), ("new/", "this is a folder")])
def test_what_names_no_file_is_refused(name, words, capsys):
    assert words in refused(capsys, COMMANDS[0], "out.json", name)


def test_files_that_no_flag_names_are_guarded_too(capsys):
    Path("out-key.json").symlink_to("in.map")
    assert "replace the input" in refused(capsys, COMMANDS[-1], "", "")
    Path("demo_after.bvh").symlink_to("demo_before.bvh")
    assert "two outputs" in refused(capsys, "demo -o .", "", "")


@pytest.mark.parametrize(
    ("link", "to"), [("a.bvh", "b.bvh"), (".gaitrig-done.jsonl", "../takes/a.bvh"), ("a.bvh", "../in2.bvh")]
)
def test_a_link_in_an_output_folder_costs_no_file(link, to, capsys):
    for name in ("takes", "done"):
        Path(name).mkdir()
    for name in "ab":
        shutil.copy("in.bvh", f"takes/{name}.bvh")
    Path("done", link).symlink_to(to)
    refused(capsys, "fix takes -o done --onto in2.bvh", "", "")


def limited(how, commands):
    before = contents()
    done = subprocess.run([sys.executable, "-B", "-c", LIMITED, how, *commands], capture_output=True, text=True)
    assert done.stdout.strip() == json.dumps([2] * len(commands)), done.stderr
    assert contents() == before and len(done.stderr.splitlines()) == len(commands)
    return done.stderr.splitlines()


def test_a_full_disk():
    quick = [one for one in COMMANDS if not one.startswith(("blend", "join", "follow"))]  # they write as loop does
    assert all("File too large" in line for line in limited("full", quick))


def test_a_read_only_folder(folder):
    Path("takes").mkdir()
    shutil.copy("in.bvh", "takes")
    folder.chmod(0o555)
    *single, whole = limited("read-only", [*COMMANDS, "fix takes -o ."])
    assert all("read-only" in line for line in single) and "Permission denied" in whole


@pytest.mark.parametrize("command", [COMMANDS[0], COMMANDS[-3]])
def test_a_failure_after_the_files_are_written_takes_them_all_back(command, capsys, monkeypatch):
    with Path("/dev/full").open("w") as full, monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", full)
        assert "standard output cannot be written (No space" in refused(capsys, command, "", "")


def started(command, **options):
    def heed_signals():  # a background job inherits "ignore"
        for number in (signal.SIGINT, signal.SIGHUP):
            signal.signal(number, signal.SIG_DFL)

    words = [sys.executable, "-m", "gaitrig", *command.split()]
    return subprocess.Popen(words, stderr=subprocess.PIPE, text=True, preexec_fn=heed_signals, **options)


def wait_for(is_there, run):
    while not is_there():
        assert run.poll() is None
        time.sleep(0.01)


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_a_signal_while_the_files_are_written(name):
    before, (reader, writer) = contents(), os.pipe()
    os.set_blocking(writer, False)
    with suppress(BlockingIOError):  # a full pipe holds the command up before its end
        while True:
            os.write(writer, bytes(4096))
    os.set_blocking(writer, True)
    with started(COMMANDS[-3], stdout=writer) as run, os.fdopen(reader, "rb") as pipe:
        os.close(writer)
        wait_for(lambda: len(list(Path().glob(".gaitrig-*"))) == 2, run)
        run.send_signal(getattr(signal, name))
        message = run.stderr.readline()
        pipe.read()
        assert (message + run.stderr.read(), run.wait()) == ("gaitrig: interrupted.\n", 130)
    assert contents() == before


@pytest.mark.parametrize("is_swallowed", [True, False])
def test_a_signal_that_a_library_hides_still_stops_the_command(is_swallowed, capsys, monkeypatch):
    def say(*_):
        try:
            signal.raise_signal(signal.SIGTERM)
        except KeyboardInterrupt:
            if not is_swallowed:
                raise ImportError from None

    before = contents()
    monkeypatch.setattr("gaitrig.cli.output.say", say)
    assert main(COMMANDS[-3].split()) == 130
    assert capsys.readouterr().err == "gaitrig: interrupted.\n" and contents() == before


def test_help_that_cannot_be_printed(capsys, monkeypatch):
    with Path("/dev/full").open("w") as full, monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", full)
        assert "standard output cannot be written (No space" in refused(capsys, "fix --help", "", "")


def test_a_signal_ends_the_blender_of_a_comparison(tmp_path):
    pytest.importorskip("bpy", reason="Blender's bpy module is not installed")
    before = contents()
    with started(COMMANDS[-1], env=os.environ | {"TMPDIR": str(tmp_path)}) as run:
        children = Path(f"/proc/{run.pid}/task/{run.pid}/children")
        wait_for(lambda: len(list(tmp_path.glob("*/*"))) > 1, run)  # Blender has made its own temporary folder
        (child,) = children.read_text().split()
        run.terminate()
        assert (run.stderr.read(), run.wait()) == ("gaitrig: interrupted.\n", 130)
    assert contents() == before and not list(tmp_path.iterdir()) and not Path("/proc", child).exists()


def test_a_reader_that_has_gone_is_no_failure():
    reader, writer = os.pipe()
    os.close(reader)
    with started("unpack in.gait -o out.bvh --json", stdout=writer) as run:
        os.close(writer)
        assert (run.stderr.read(), run.wait()) == ("", 0)
    assert Path("out.bvh").read_text().startswith("HIERARCHY") and not list(Path().glob(".*"))
