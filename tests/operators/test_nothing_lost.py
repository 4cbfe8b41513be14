"""No job has changed anything where Esc can stop it, and no export costs a file."""

import sys
from pathlib import Path

import pytest
from every_job import JOBS, SAMPLES, classes, open_sample, prepare
from samples.stored import stored
from stage import bpy, imported, scene  # noqa: F401

from gaitrig.operators import job
from gaitrig.scene.files.exporting import offered_path

ops = bpy.ops.gaitrig
EXPORTS = {"export_bvh": "bvh", "export_packed": "gait", "export_gait": "csv", "save_plots": "html"}
EXPORTS |= {"save_bone_map": "json", "export_game_clips": "glb"}


def contents():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


def state():
    """Cheap enough for every pause."""
    now, objects = bpy.context.scene, bpy.data.objects
    blocks = {one.session_uid: one.name for one in bpy.data.user_map()}
    playing = [one.animation_data and one.animation_data.action for one in objects]
    timing = now.frame_current, now.frame_start, now.frame_end, now.render.fps
    chosen = bpy.context.object, bpy.context.mode, [one.select_get() for one in objects]
    return blocks, playing, timing, chosen, sorted(Path().iterdir())


def test_every_job_and_every_export_is_tried():
    jobs = {name for name, cls in classes().items() if issubclass(cls, job.Job) and cls.steps is not job.Job.steps}
    assert jobs == {*JOBS, "reduce_keys"}  # it removes its drafts when stopped, as its own tests check
    writers = {name for name in classes() if "check_existing" in getattr(ops, name).get_rna_type().properties}
    assert writers == set(EXPORTS)


@pytest.mark.parametrize("name", JOBS)
def test_a_job_has_changed_nothing_at_any_pause(name, tmp_path, monkeypatch):
    def up_to_the_end(steps):
        for count in range(10**6):
            try:
                next(steps)
            except StopIteration as done:
                assert count, "it cannot be stopped"
                return done.value
            assert state() == before, f"at pause {count}"
            if count & (count + 1) == 0:
                assert stored() == data, f"at pause {count}"
        raise AssertionError("it does not end")

    sample, active, options = JOBS[name]
    monkeypatch.chdir(tmp_path)
    open_sample(sample, active)
    prepare(name)
    before, data = state(), stored()
    monkeypatch.setattr(job, "finish", up_to_the_end)
    assert getattr(ops, name)(**options) == {"FINISHED"}


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's limits")
@pytest.mark.parametrize("name", EXPORTS)
def test_an_export_that_cannot_be_written_costs_nothing(name, tmp_path, monkeypatch):
    import resource

    def refusal(path):
        with pytest.raises(RuntimeError) as raised:
            getattr(ops, name)(filepath=path, **{"tolerance_mm": 20.0} if name == "export_packed" else {})
        assert len(str(raised.value).strip().splitlines()) == 1 and contents() == before
        return str(raised.value)

    monkeypatch.chdir(tmp_path)
    samples = {"save_plots": ("figure", "figure"), "export_game_clips": ("game_clips", "walk")}
    open_sample(*samples.get(name, ("takes", "fixed")))
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "open.blend"))
    (old := Path(f"old.{EXPORTS[name]}")).write_text("old")
    (link := old.with_stem("link")).symlink_to("open.blend")
    before = contents()
    assert "no file is named" in refusal("")
    assert "is in use" in refusal(str(link)) and "is in use" in refusal("//open.blend")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (10, limits[1]))
    try:
        assert "File too large" in refusal(str(old))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@pytest.mark.skipif(bpy.app.version < (4, 5), reason="every path may be relative")
def test_every_path_may_be_relative_to_the_blend_file():
    fields = [(name, one) for name in dir(ops) for one in getattr(ops, name).get_rna_type().properties]
    paths = [(name, one) for name, one in fields if one.subtype in ("FILE_PATH", "DIR_PATH")]
    assert len(paths) > 8 and not [name for name, one in paths if not one.is_path_supports_blend_relative]


def test_the_name_that_is_offered_is_new_and_not_the_capture_s(tmp_path):
    (capture := tmp_path / "marche é 歩.bvh").write_bytes((SAMPLES / "walk.bvh").read_bytes())
    owner = imported(capture)
    for name in ("marche_é_歩_export.bvh", "marche_é_歩_export_2.bvh"):
        assert offered_path(owner, ".bvh", beside=str(capture)) == str(tmp_path / name)
        (tmp_path / name).touch()
    ops.fix_feet()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    assert offered_path(owner, "_gait.csv") == str(tmp_path / "marche_é_歩_fixed_gait.csv")
