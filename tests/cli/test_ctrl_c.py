"""Ctrl-C at any moment: one line, status 130, and whole files only."""

import json
import os
import random
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from corpus import ROOT

from gaitrig.cli import main
from gaitrig.cli.signals import stopping_gently, uninterrupted
from gaitrig.core.formats.bvh import write_bvh
from gaitrig.core.synthetic.demo import demo_motion

STOPPED = "gaitrig: interrupted.\n"
ON_IMPORT = """
import signal, sys
signal.signal(signal.SIGINT, signal.default_int_handler)
from gaitrig.__main__ import run
name = sys.argv.pop(1)
sys.addaudithook(lambda event, args: event == "import" and args[0] == name and signal.raise_signal(signal.SIGINT))
status = run()
signal.raise_signal(signal.SIGINT)
sys.exit(status)
"""


@pytest.fixture(autouse=True)
def takes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    Path("in").mkdir()
    for name in "ab":
        write_bvh(f"in/{name}.bvh", demo_motion().take(slice(30)))
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job inherits "ignore"
    yield
    signal.signal(signal.SIGINT, earlier)


def test_nothing_else_loads_before_ctrl_c_is_caught():
    code = "import sys; old = set(sys.modules); import gaitrig.__main__; print(*sorted(set(sys.modules) - old))"
    assert subprocess.check_output([sys.executable, "-S", "-c", code], text=True) == "gaitrig gaitrig.__main__\n"


@pytest.mark.parametrize("module", ["gaitrig.cli", "argparse", "gaitrig.cli.signals", "numpy", "none, so at the end"])
def test_while_a_module_loads(module):
    words = [sys.executable, "-c", ON_IMPORT, module, "demo", "-o", "out"]
    done = subprocess.run(words, capture_output=True, text=True)
    is_stopped = " " not in module
    assert (done.returncode, done.stderr) == ((130, STOPPED) if is_stopped else (0, ""))
    assert Path("out").exists() != is_stopped


def test_in_a_finaliser(monkeypatch, capsys):
    class Dying:
        def __del__(self):
            signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr(sys, "unraisablehook", sys.__unraisablehook__)
    monkeypatch.setattr("gaitrig.cli.demo.run", lambda _: Dying() and 0)
    assert main(["demo"]) == 130 and capsys.readouterr().err == STOPPED


def test_a_second_one_lets_the_clean_up_finish_and_a_first_one_waits_for_short_steps():
    done = []
    with pytest.raises(KeyboardInterrupt), stopping_gently():
        try:
            with uninterrupted():
                signal.raise_signal(signal.SIGINT)
                done.append("step")
            Path("next step").touch()
        finally:
            signal.raise_signal(signal.SIGINT)
            done.append("clean-up")
    assert done == ["step", "clean-up"] and not Path("next step").exists()


def traced(words, stop_at):
    """The status, and how many calls the code that sees to files has made. Ctrl-C comes with call `stop_at`."""
    count = 0

    def on_call(frame, *_):
        nonlocal count
        if any(one.f_code.co_filename.endswith(("folder.py", "files.py", "pool.py")) for one in (frame, frame.f_back)):
            count += 1
            if count == stop_at:
                signal.raise_signal(signal.SIGINT)

    sys.settrace(on_call)
    try:
        return main(words), count
    finally:
        sys.settrace(None)


def test_at_any_call_of_a_folder_s_run(monkeypatch, capsys):
    monkeypatch.setattr(sys, "executable", os.devnull)  # so that the work is done here
    words = ["fix", "in", "--level", "global", "-o"]
    _, calls = traced([*words, "whole"], 0)
    whole = {path.name: path.read_bytes() for path in Path("whole").iterdir()}
    for call in random.Random(0).sample(range(1, calls), 25):
        capsys.readouterr()
        status, _ = traced([*words, f"out{call}"], call)
        assert (status, capsys.readouterr().err) in ((130, STOPPED), (0, "")), call
        left = {path.name: path for path in Path(f"out{call}").glob("*")}
        assert left.keys() <= whole.keys(), call
        recorded = left[".gaitrig-done.jsonl"].read_text().splitlines()[1:] if left else []
        assert {json.loads(one)["name"] for one in recorded} == left.keys() - {".gaitrig-done.jsonl"}, call
        assert all(path.read_bytes() == whole[name] for name, path in left.items() if name.endswith(".bvh")), call
