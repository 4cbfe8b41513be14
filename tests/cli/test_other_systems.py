"""What is done otherwise on Windows and macOS, as far as it can be tried anywhere."""

import errno
import os
import stat
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from gaitrig import cli
from gaitrig.cli import compare_blender, output
from gaitrig.cli.folder import workspace
from gaitrig.cli.listing import check_inputs_survive
from gaitrig.core.errors import GaitRigError
from gaitrig.core.formats import files


@pytest.fixture
def system(monkeypatch, tmp_path):
    """Only GaitRig's own modules take this for another system."""
    monkeypatch.chdir(tmp_path)

    def become(platform, **others):
        for module in (cli, compare_blender, files, output):
            monkeypatch.setattr(module, "sys", SimpleNamespace(**vars(sys) | {"platform": platform} | others))

    return become


@pytest.mark.parametrize("name", ["aux.bvh", "NUL", "com1 .take.bvh", "take 12:30.bvh", "what?.bvh", 'a"b.bvh'])
def test_a_name_that_windows_does_not_allow_is_refused(system, name):
    system("win32")
    with pytest.raises(GaitRigError, match="Windows does not allow this name"):
        files.write_atomically(name, [b"x"])
    files.write_atomically("auxiliary.con.bvh", [b"x"])
    assert [path.name for path in Path().iterdir()] == ["auxiliary.con.bvh"]


@pytest.mark.parametrize(("platform", "other"), [("win32", "CAF\xc9.bvh"), ("darwin", "Cafe\u0301.bvh")])
def test_two_spellings_of_a_new_file_are_one_output(system, platform, other):
    system(platform)
    with pytest.raises(GaitRigError, match="two outputs have this name"):
        output.check_outputs([], ["caf\xe9.bvh", other], files.BVH, files.BVH)
    with pytest.raises(GaitRigError, match="two outputs would be this one file"):
        check_inputs_survive([], [Path("caf\xe9.bvh"), Path(other)])


@pytest.mark.parametrize(("refusals", "content"), [(2, "new"), (99, "old")])
def test_a_file_that_another_program_holds_open_is_waited_for(system, monkeypatch, refusals, content):
    system("win32")
    Path("a.bvh").write_text("old")
    tries, replace = [], Path.replace

    def held(draft, target):
        tries.append(draft)
        if len(tries) <= refusals:
            raise PermissionError(errno.EACCES, "Access is denied")
        return replace(draft, target)

    monkeypatch.setattr(Path, "replace", held)
    monkeypatch.setattr(files, "_PAUSES_S", (0, 0, 0))
    if content == "new":
        files.write_atomically("a.bvh", [b"new"])
    else:
        with pytest.raises(GaitRigError, match="Close it in any program that has it open"):
            files.write_atomically("a.bvh", [b"new"])
    assert [path.read_text() for path in Path().iterdir()] == [content]


def test_long_paths_get_windows_prefix():
    tail = "\\take" * 50
    assert files._unlimited(rf"C:{tail}") == rf"\\?\C:{tail}"
    assert files._unlimited(rf"\\nas\mocap{tail}") == rf"\\?\UNC\nas\mocap{tail}"
    assert all(files._unlimited(name) == name for name in (r"C:\take", rf"\\?\C:{tail}"))


def test_wildcards_are_expanded_on_windows(system):
    for name in ("b[1].bvh", "a.bvh", "c.txt"):
        Path(name).touch()
    system("win32")
    words = ["*.bvh", "b[1].*", "[ac].txt", "why?"]
    assert cli._words(words) == ["a.bvh", "b[1].bvh", "b[1].bvh", "[ac].txt", "why?"]
    system("linux")
    assert cli._words(words) == words


def test_a_pipe_that_windows_has_closed_is_no_failure(system, monkeypatch):
    def closed(*_):
        raise OSError(errno.EINVAL, "Invalid argument")

    monkeypatch.setattr(output, "_print", closed)
    system("win32")
    output.say("text")
    system("linux")
    with pytest.raises(GaitRigError, match="standard output"):
        output.say("text")


def test_the_newest_installed_blender_is_found_on_windows(system, monkeypatch, tmp_path):
    for version in ("4.10", "4.5"):
        (folder := tmp_path / "Blender Foundation" / f"Blender {version}").mkdir(parents=True)
        (folder / "blender.exe").touch()
    monkeypatch.setenv("PROGRAMFILES", str(tmp_path))
    system("win32")
    assert Path(compare_blender._installed()).parent.name == "Blender 4.10"


@pytest.mark.skipif(os.name != "posix", reason="reads POSIX's rights")
def test_drafts_lie_in_a_folder_with_the_usual_rights(tmp_path):
    """Python makes a folder of mode 700 its owner's alone on Windows, and a file that is moved out of it stays so."""
    with workspace(tmp_path / "out") as drafts:
        assert stat.S_IMODE(drafts.stat().st_mode) == stat.S_IMODE(drafts.parent.stat().st_mode)
