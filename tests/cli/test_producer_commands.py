"""The files of video and text-to-motion tools, in commands and folders."""

import json
from pathlib import Path

import numpy as np
import producer_files as made
import pytest

from gaitrig.cli import main
from gaitrig.core.formats.bvh import read_bvh


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_each_sample_is_written(capsys):
    Path("a.npy").write_bytes(made.mdm())
    assert main(["fix", "a.npy", "-o", "out.bvh", "--json", "out.json"]) == 0
    assert [read_bvh(f"out{part}.bvh").motion.frames for part in ("", ".take2", ".take3")] == [61, 40, 30]
    assert "20 frames a second is assumed" in capsys.readouterr().out
    assert [one["output"] for one in json.loads(Path("out.json").read_text())["more_takes"]][-1] == "out.take3.bvh"
    assert main(["fix", "a.npy", "-o", "one.bvh", "--actor", "2", "--fps", "25"]) == 0
    assert read_bvh("one.bvh").motion.frame_time_s == 0.04 and not Path("one.take2.bvh").exists()
    assert main(["fix", "a.npy", "-o", "two.bvh", "--frames", "1", "9"]) == 2 and "--actor" in capsys.readouterr().err


@pytest.mark.parametrize("command", ["analyze a.pt", "pack a.pt -o b.gait", "join a.pt a.pt -o b.bvh"])
def test_other_commands_read_them(command):
    Path("a.pt").write_bytes(made.gvhmr())
    assert main([*command.split(), "--fps", "30", "--json", "out.json"]) == 0


def test_a_folder_passes_over_other_data_and_resumes(capsys):
    other = {"Mean.npy": made.npy(np.zeros(263)), "log.csv": b"a,b\n1,2\n", "args.json": b"{}", "k.npz": made.npz(k=1)}
    takes = {"a.npy": made.mdm(), "a.npz": made.amass(), **made.acclaim()}
    made.written("in", takes | other | {f"smpl/{name}": own for name, own in made.easymocap(False).items()})
    run = ["fix", "in", "-o", "out", "--jobs", "1", "--level", "global", "--fps", "30"]
    assert main(run) == 0
    out, err = capsys.readouterr()
    results = {"07_01.bvh", "a.npy.bvh", "a.npy.take2.bvh", "a.npy.take3.bvh", "a.npz.bvh", "smpl/000000.bvh"}
    assert {one.relative_to("out").as_posix() for one in Path("out").rglob("*.bvh")} == results
    assert "6 done, 0 failed." in out and not err
    Path("in/07.asf").write_bytes(takes["07.asf"].replace(b"0.45", b"0.44"))
    Path("in/cut.npz").write_bytes(takes["a.npz"][:999])
    assert main(run) == 0
    out, err = capsys.readouterr()
    assert "1 to fix, 5 done already" in out and "cut.npz: left out, since the file is damaged" in err
