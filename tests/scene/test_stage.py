from dataclasses import replace
from functools import cache

import characters
import numpy as np
import pytest
import takes
from stage import bpy, imported, scene, sliding_file  # noqa: F401

from gaitrig.core.errors import GaitRigError
from gaitrig.core.maths.rotations import norm
from gaitrig.core.pipeline import analyse, retarget
from gaitrig.core.report.comparison.lineup import line_up
from gaitrig.scene.armature.reading import read
from gaitrig.scene.armature.subject import Subject
from gaitrig.scene.stage import Entry, Look, build_scene, ground, render, save

SIZE, FRAME = (384, 216), 62
PLAIN = Look(body="skeleton", close_up=False)
WIDE, COLUMN, TOP = slice(0, 222), slice(228, 378), 19  # in pixels


@cache
def entries():
    clean = takes.walk(seconds=2.5).motion
    pairs = ("Sliding", takes.drifting(clean)), ("Clean", clean)
    return [Entry(label, motion, analyse(motion)) for label, motion in pairs]


def pixels(path):
    image = bpy.data.images.load(str(path))
    return np.array(image.pixels[:]).reshape(image.size[1], image.size[0], 4)[::-1, :, :3]


def photograph(folder, stage, frame=FRAME):
    render(stage, folder / "view.png", frame=frame, size=SIZE)
    return pixels(folder / "view.png")


def hues(picture, least=0.15):
    """Where it is green, violet and red."""
    r, g, b = np.moveaxis(picture, -1, 0)
    return g - np.maximum(r, b) > least, (b - g > least) & (r > g), r - np.maximum(g, b) > 0.3


def grey(picture):
    return np.where(np.ptp(picture, axis=-1) < 0.06, picture.mean(-1), np.nan)


def shown(stage, name, frame):
    """The object's vertices in the world."""
    with bpy.context.temp_override(scene=stage, view_layer=stage.view_layers[0]):
        return characters.played(next(one for one in stage.objects if one.name.startswith(name)), [frame])[0]


def census():
    kinds = [one.identifier for one in bpy.data.bl_rna.properties if one.type == "COLLECTION"]
    return {kind: len(getattr(bpy.data, kind)) for kind in kinds}


def test_side_by_side_shows_who_slides(tmp_path):
    picture = photograph(tmp_path, build_scene(entries(), Look()))
    assert picture.shape == (216, 384, 3)
    green, violet, red = hues(picture)
    (green_y, green_x), (violet_y, violet_x) = (np.nonzero(one[TOP:, WIDE]) for one in (green, violet))
    assert np.median(violet_x) - np.median(green_x) > 40
    assert min(np.ptp(green_y), np.ptp(violet_y)) > 100
    # The trails lie behind the green figure alone.
    assert red[:, WIDE].sum() > 15
    assert np.nonzero(red[:, WIDE])[1].max() < np.median(green_x) + 20
    # Each has a close-up of its own, in which its legs are larger than in the wide view.
    upper, lower = (slice(10, 100), COLUMN), (slice(116, 206), COLUMN)
    assert min(green[upper].sum(), violet[lower].sum()) > 600
    assert violet[upper].sum() == green[lower].sum() == red[lower].sum() == 0
    # Tags, with white letters on them.
    for tag in (green, violet):
        y, x = np.nonzero(tag[:TOP, WIDE])
        assert len(x) > 150
        assert (picture[y.min() + 2 : y.max() - 1, x.min() + 5 : x.max() - 4].min(-1) > 0.8).sum() > 15
    tiles = grey(picture[-8, WIDE])
    assert (np.abs(np.diff(tiles > np.nanmean(tiles))) > 0).sum() >= 6
    assert np.nanpercentile(tiles, 85) - np.nanpercentile(tiles, 15) > 0.025
    # Shadows, with a penumbra.
    darker = np.nanmedian(tiles) - grey(picture[100:, WIDE])
    assert (darker > 0.15).sum() > 100
    assert ((darker > 0.06) & (darker < 0.15)).sum() > 200


def test_overlapping_figures_show_through_each_other(tmp_path):
    twins = [entries()[1], entries()[1]]
    bare = Look("overlap", labels=False, close_up=False, marks=False)
    same = photograph(tmp_path, build_scene(twins, bare))
    blend = (same[..., 2] - same[..., 0] > 0.08) & (same[..., 1] - same[..., 0] > 0.03)
    assert blend.sum() > 1000
    assert sum(one.sum() for one in hues(same, 0.25)) < 30
    assert np.ptp(same[:8], axis=-1).max() < 0.1  # no labels
    assert abs(np.median(np.nonzero(blend)[1]) - SIZE[0] / 2) < 25

    green, violet, _ = hues(photograph(tmp_path, build_scene(entries(), Look("overlap"))), 0.1)
    for part in ((slice(TOP, None), WIDE), (slice(110, 205), COLUMN)):
        assert min(green[part].sum(), violet[part].sum()) > 100


def test_a_video_of_skeletons_plays_and_its_marks_appear(tmp_path):
    stage = build_scene(entries(), Look(body="skeleton"))
    render(stage, tmp_path / "film.mp4", size=(256, 144), frames=(40, 41))
    assert [path.name for path in tmp_path.iterdir()] == ["film.mp4"]
    assert b"avc1" in (tmp_path / "film.mp4").read_bytes()
    clip = bpy.data.movieclips.load(str(tmp_path / "film.mp4"))
    assert (clip.frame_duration, tuple(clip.size), clip.fps) == (2, (256, 144), 30)
    green, violet, _ = hues(pixels(tmp_path / "film.mp4")[14:, :148], 0.1)
    assert 60 < green.sum() < 600
    assert 60 < violet.sum() < 600
    assert (stage.frame_start, stage.frame_end, stage.frame_current, stage.render.resolution_x) == (1, 76, 1, 1280)
    assert [one.name for one in stage.objects if one.name.startswith("Slides")] == ["Slides Take 1"]
    for name in ("Slides", "Footprints Take 2"):
        assert len(shown(stage, name, 2)) < len(shown(stage, name, 35)) < len(shown(stage, name, 70))


def test_steps_lie_under_the_feet():
    made = takes.stairs(seconds=4)
    stage = build_scene([Entry("Up", made.motion, analyse(made.motion))], PLAIN)
    tops_m = shown(stage, "Steps", stage.frame_end)[:, 2]
    lowest_m, *levels_m = np.unique(made.ground_m[made.planted])
    for level_m in levels_m:
        assert np.abs(tops_m - (level_m - lowest_m)).min() < 0.015
    assert tops_m.max() == pytest.approx(levels_m[-1] - lowest_m, abs=0.015)


def test_a_single_pose_with_no_contacts_can_be_shown():
    whole = entries()[1]
    still = Entry("", whole.motion.take(slice(1)), replace(whole.analysis, contacts=()))
    stage = build_scene([still] * 2, Look(body="skeleton"))
    assert stage.frame_end == 1
    assert np.isfinite(stage.camera.location).all()
    assert not [one for one in stage.objects if one.name.startswith("Footprints")]


def test_a_character_is_copied_and_takes_the_pose():
    hero = characters.build(roll=1, as_fbx=True)
    bpy.context.view_layer.update()
    bpy.context.view_layer.objects.active = hero.owner
    hero.owner.pose.bones[0].keyframe_insert("location", frame=1)
    subject, user = Subject.of(hero.owner), bpy.context.scene
    rest = read(hero.owner, subject.channels(subject.playing, user), user).motion
    result, rest_m = retarget(entries()[1].motion, rest), characters.played(hero.skin, [1])
    entry = Entry("Hero", result.motion, result.analysis, character=hero.owner)
    stage = build_scene([entry], Look("overlap", close_up=False))
    world = line_up([(entry.motion, entry.analysis)])[0].played(1 / 30, 76)
    for frame in (10, 50):
        skin_m = shown(stage, hero.skin.name, frame)
        for sole, leg in zip(hero.soles, result.analysis.body.parts.legs):
            apart_m = norm(skin_m[np.ravel(sole)] - world.positions_m[leg.ankle][frame - 1])
            assert apart_m.max() < 0.26
        assert abs(skin_m[:, 2].min()) < 0.04
        assert np.ptp(skin_m[:, 2]) == pytest.approx(np.ptp(rest_m[..., 2]), rel=0.08)
    assert np.array_equal(characters.played(hero.skin, [1]), rest_m)
    assert not {hero.owner, hero.skin} & set(stage.objects)


def test_the_users_scene_is_untouched_and_stays_out_of_the_file(tmp_path):
    owner, user = imported(sliding_file(tmp_path, seconds=1)[0]), bpy.context.scene
    user.frame_set(17)
    bpy.ops.object.mode_set(mode="POSE")

    def state():
        view, settings = bpy.context, (user.frame_current, user.frame_end, user.render.engine, user.render.filepath)
        return view.scene, view.mode, view.object, view.selected_objects, list(user.objects), settings

    before, name = state(), owner.name
    stage = build_scene([replace(entries()[0], label="<é> " * 60), entries()[1]], PLAIN)
    render(stage, tmp_path / "view.png", size=(32, 18))
    save(stage, tmp_path / "stage.blend")
    assert state() == before

    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "stage.blend"))
    assert [one.name for one in bpy.data.scenes] == ["Compare"]
    assert name not in bpy.data.objects
    views = [area.spaces.active for screen in bpy.data.screens for area in screen.areas if area.type == "VIEW_3D"]
    assert {view.region_3d.view_perspective for view in views} == {"CAMERA"}
    long, short = sorted(one.body for one in bpy.data.curves)
    assert (long[:3], "…" in long, short) == ("<é>", True, "Clean")
    assert bpy.data.images["Tiles"].packed_file
    assert len(shown(bpy.context.scene, "Slides", FRAME))


def test_a_failure_leaves_nothing_behind(monkeypatch):
    def fail(*_):
        raise MemoryError

    before = census()
    monkeypatch.setattr(ground, "tiled", fail)
    with pytest.raises(MemoryError):
        build_scene(entries()[:1], PLAIN)
    assert census() == before


def test_what_cannot_be_rendered_is_refused(tmp_path):
    stage = bpy.context.scene
    for name, options, words in (
        ("a.gif", {}, "neither a picture"),
        ("a.png", {"frame": 900}, "no frame 900"),
        ("a.mp4", {"size": (33, 18)}, "even sides"),
        ("none/a.png", {}, "does not exist"),
    ):
        with pytest.raises(GaitRigError, match=words):
            render(stage, tmp_path / name, **options)
    assert not list(tmp_path.iterdir())
