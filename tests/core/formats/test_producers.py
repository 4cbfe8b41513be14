"""Each producer's layout gives the walk that was put in it, upright and on the floor."""

import io
import pickle
import random
import warnings
from contextlib import suppress

import fuzzing
import numpy as np
import producer_files as made
import pytest
import takes
from producer_files import FRAMES, LAYOUTS, limb_error_deg, npy, npz, written

from gaitrig.core.anim.kinematics import world_positions_m
from gaitrig.core.body.mapping import map_body
from gaitrig.core.errors import FormatError, GaitRigError, NoMotionError
from gaitrig.core.formats.bvh import read_bvh, write_bvh
from gaitrig.core.formats.producers.labels import labelled_stances
from gaitrig.core.formats.table import read_take, read_takes
from gaitrig.core.gait.contacts import contact_mask
from gaitrig.core.maths.rotations import norm, to_rotvec, unit
from gaitrig.core.pipeline import analyse
from gaitrig.core.recover.repair import repaired

PINNED = {"4d-humans", "videopose3d"}
FROM_VIDEO = ("gvhmr", "wham", "motion-x", "easymocap", "tram", "4d", "videopose3d", "freemocap")


@pytest.fixture
def read(tmp_path):
    return lambda content, name="a.npy", **options: read_take(written(tmp_path, {name: content}), **options)


def joint(take, name):
    return take.motion.skeleton.names.index(name)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_layout_gives_the_walk_standing_on_zero(tmp_path, layout):
    take = read_take(written(tmp_path, LAYOUTS[layout]()), fps=30)
    write_bvh(tmp_path / "out.bvh", take.motion, take.layout)
    again = read_bvh(tmp_path / "out.bvh")
    motion, parts = again.motion, map_body(again.motion)
    assert (motion.frames, again.layout.up, again.layout.unit_m) == (FRAMES, "Y", 0.01)
    assert limb_error_deg(motion) < 7.5
    places = world_positions_m(motion)
    hips, ankles = (places[:, [getattr(leg, name) for leg in parts.legs]].mean(1) for name in ("hip", "ankle"))
    true = unit((made.walk()[2][:, [1, 2]] - made.walk()[2][:, [7, 8]]).mean((0, 1)))
    lean_deg = np.degrees(np.arccos([unit((hips - ankles).mean(0))[2], true[1]]))
    assert np.ptp(lean_deg) < (8 if layout in PINNED else 2)  # with no travel, only the posture shows up
    assert abs(np.median(places[..., 2].min(1))) < 0.04
    assert take.pinned_root == (layout in PINNED) and take.from_video == layout.startswith(FROM_VIDEO)
    travel_m = norm(made.walk()[1][-1] - made.walk()[1][0]) * (layout not in PINNED)
    assert norm(places[-1, 0] - places[0, 0]) == pytest.approx(travel_m, abs=0.05)


@pytest.mark.parametrize("layout", ["smpl-h", "gvhmr", "wham", "mdm", "freemocap's table", "acclaim"])
def test_the_content_counts_and_not_the_name(tmp_path, layout):
    path = written(tmp_path, LAYOUTS[layout]())
    assert read_take(path.rename(path.with_suffix(".bvh"))).motion.frames == FRAMES


def test_the_rate_is_the_file_s_or_given_and_else_said_to_be_assumed(read, tmp_path):
    def rate(take):
        return round(1 / take.motion.frame_time_s, 6), any("assumed" in note for note in take.notes)

    stated, bare = made.amass(mocap_framerate=120.00005), npy(made.walk()[2])
    assert [rate(read(stated)), rate(read(stated, fps=25))] == [(120, False), (25, False)]
    assert [rate(read(bare)), rate(read(bare, fps=25))] == [(20, True), (25, False)]
    write_bvh(tmp_path / "a.bvh", takes.walk(seconds=1).motion)
    assert rate(read_take(tmp_path / "a.bvh", fps=50)) == (50, False)
    with pytest.raises(FormatError, match="cannot have 0 frames a second"):
        read(bare, fps=0)


def test_samples_and_people_are_takes_of_their_own(tmp_path):
    samples, people = (written(tmp_path, LAYOUTS[name]()) for name in ("mdm", "wham"))
    assert [take.motion.frames for take in read_takes(samples)] == [FRAMES, 40, 30]
    assert read_take(people, actor="2").motion.frames == read_take(people, actor="person 4").motion.frames == 40
    assert "holds 2 takes" in read_take(people).warnings[0]
    with pytest.raises(FormatError, match="from 1 to 3"):
        read_take(samples, actor="4")


@pytest.mark.parametrize(("joints", "first"), [(52, 22), (55, 25)])
def test_a_body_model_s_fingers_come_along(read, joints, first):
    poses = made.smpl(made.Z_UP, joints)[0].reshape(FRAMES, -1, 3)
    poses[:, first + 15 + 7, 2] = 0.9  # the right little finger's second joint
    take = read(made.amass(poses=poses))
    bends = norm(to_rotvec(take.motion.rotations[0]))
    fingers = {name: bend for name, bend in zip(take.motion.skeleton.names, bends) if "Hand" in name and bend}
    assert fingers == {"RightHandPinky2": pytest.approx(0.9)}


def test_tracked_fingers_go_to_the_nearer_wrist(read):
    def hand(wrist, sign, curl):
        each = [(0.04 - 0.02 * finger, at) for finger in range(5) for at in range(4)]
        return [wrist, *((wrist, (sign * (0.08 + 0.025 * at), -curl * at**2, ahead)) for ahead, at in each)]

    hands = made.points([*hand(21, -1, 0.01), *hand(20, 1, 0)], made.Z_UP) * 1000
    take = read(npy(np.concatenate([made.mediapipe(), hands], 1)))
    left, right = (norm(to_rotvec(take.motion.rotations[5, joint(take, f"{s}HandRing2")])) for s in ("Left", "Right"))
    assert left < 0.01 and right > 0.4


def test_gaps_are_bridged_and_listed(read):
    places = made.mediapipe()
    places[10:13, 25], places[30:33], places[0, 15], places[45, 14] = np.nan, np.nan, np.nan, 0
    for content in (npy(places), made.landmark_csv(places)):
        take = read(content)
        assert take.motion.frames == FRAMES and limb_error_deg(take.motion) < 8
        assert "Joints are missing, and were bridged, in frames 0, 10 to 12, 30 to 32, 45." in take.notes
    poses = made.smpl(made.Z_UP, 52)[0]
    poses[30:33] = np.nan
    assert limb_error_deg(read(made.amass(poses=poses)).motion) < 8


def test_a_table_as_a_spreadsheet_saves_it_gives_the_same(read):
    plain = made.landmark_csv()
    saved = plain.decode().replace(",", ";").replace(".", ",").replace("left_", "Body Left ").replace("\n", "\r\n")
    for encoding in ("utf-8-sig", "utf-16"):
        assert np.array_equal(read(saved.encode(encoding), "b.csv").motion.rotations, read(plain).motion.rotations)
    with pytest.raises(FormatError, match="line 62: the row has"):
        read(plain[:-200])


def test_landmarks_in_shares_of_an_image_get_its_shape_back(read):
    places = made.rotate(made.from_axis_angle(made.X, np.pi / 2), made.mediapipe())[..., [2, 1, 0]] * [-1, 1, 1] / 4000
    places -= places[:, 23:25].mean(1, keepdims=True)
    take = read(npy(places / [16 / 9, 1, 16 / 9] + [0.5, 0.5, 0]))
    assert "1.78 times as wide" in " ".join(take.notes) and limb_error_deg(take.motion) < 2


def test_mirrored_axes_do_not_bend_the_knees_backwards(read):
    take = read(npy(made.walk()[2] * [1, 1, -1]))
    knees = to_rotvec(take.motion.rotations[:, [joint(take, "LeftLeg"), joint(take, "RightLeg")]])
    assert knees[..., 0].min() > 0 and "left and right are exchanged" in " ".join(take.notes)


def test_labels_are_evidence_and_not_truth():
    walk = takes.walk(seconds=4)
    step_s, count = walk.motion.frame_time_s, walk.motion.frames
    assert not labelled_stances(walk.motion, np.ones((count, 2), bool), False)  # a swinging foot is not believed down
    assert not labelled_stances(walk.motion, np.zeros((count, 2), bool), False)
    stand = takes.stand(seconds=3).motion
    rotations, leg = stand.rotations.copy(), map_body(stand).legs[0]
    shuffle = made.from_axis_angle(made.X, 0.2 * np.sin(np.arange(stand.frames) * step_s * 2))
    rotations[:, leg.hip] = made.multiply(shuffle, rotations[:, leg.hip])
    sliding = type(stand)(stand.skeleton, rotations, stand.translations_m, step_s)
    edits = labelled_stances(sliding, np.ones((stand.frames, 2), bool), False)
    without, aided = (
        contact_mask(analyse(sliding, edits=own).contacts, stand.frames, step_s, ("plant",)) for own in ((), edits)
    )
    assert without[:, 0].mean() < 0.5 and aided[:, 0].mean() > 0.9


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (lambda: npy(np.zeros(263)), r"an array of shape \(263,\), which is no motion"),
        (lambda: npz(weights=np.zeros((3, 3))), "it holds 'weights', which is no motion"),
        (lambda: b"time,force\n1,2\n", "no columns such as left_hip_x"),
    ],
)
def test_other_data_is_said_to_be_no_motion(read, content, said):
    with pytest.raises(NoMotionError, match=said):
        read(content(), "a.csv")


def test_bad_takes_are_refused_with_their_cause(read, tmp_path):
    noise = np.random.RandomState(0).normal(size=(60, 263))
    for content, said in (
        (npy(noise), "still normalised"),
        (made.amass(trans=np.zeros((5, 3))), "different numbers of frames"),
        (npy(np.full((9, 22, 3), np.nan)), "left hip is never seen"),
        (npy(np.zeros((0, 22, 3))), "no frames"),
        (made.acclaim()["07_01.amc"], "skeleton is not beside it"),
    ):
        with pytest.raises(FormatError, match=said):
            read(content)
    files = made.acclaim()
    with pytest.raises(FormatError, match=r"07_01.amc, line 4: 'root' has 7 numbers"):
        read_take(written(tmp_path, files | {"07_01.amc": files["07_01.amc"].replace(b"root", b"root 1", 1)}))
    assert read_take(tmp_path / "07.asf", as_rig=True).motion.frames == 1


def damaged(rng, name, content):
    if name.endswith((".json", ".csv", ".amc", ".asf")):
        return fuzzing.words(rng, content.decode(), rng.choice([None, 40])).encode("utf-8", "replace")
    return fuzzing.arrays(rng, content)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_damaged_file_gives_a_finite_take_or_one_message(tmp_path, layout):
    files = LAYOUTS[layout]()
    path = written(tmp_path, files)
    for rng in (random.Random(f"{layout} {seed}") for seed in fuzzing.seeds(12)):
        name = rng.choice(list(files)[:2])
        written(tmp_path, {name: damaged(rng, name, files[name])})
        with suppress(GaitRigError), warnings.catch_warnings():
            warnings.simplefilter("error")
            for take in read_takes(path):
                assert np.isfinite(world_positions_m(take.motion)).all()
        written(tmp_path, {name: files[name]})


def smpl_walk(**changed):
    file = np.load(io.BytesIO(made.amass()))
    return {key: file[key] for key in ("poses", "trans")} | changed


@pytest.mark.parametrize(
    "content",
    [
        lambda: npy(np.stack([made.walk()[2]] * 2, 1)),
        lambda: npz(**{key: np.stack([smpl_walk()[key]] * 2, 1) for key in ("poses", "trans")}),
        lambda: pickle.dumps([smpl_walk(), smpl_walk()], 2),
        lambda: pickle.dumps({"walk": smpl_walk(), "again": smpl_walk(), "by": "me"}, 0),
    ],
)
def test_people_within_frames_and_takes_in_a_list_or_by_name(tmp_path, content):
    found = read_takes(written(tmp_path, {"a.pkl": content()}))
    assert [take.motion.frames for take in found] == [FRAMES, FRAMES]


def test_a_translation_in_centimetres_asks_for_its_unit(read):
    content = npz(**smpl_walk(trans=100 * smpl_walk()["trans"]))
    with pytest.raises(FormatError, match="hardly in metres"):
        read(content)
    given, true = (take.motion.translation_m(0) for take in (read(content, unit_m=0.01), read(npz(**smpl_walk()))))
    assert np.allclose(given, true, atol=1e-4)


@pytest.mark.parametrize(("left", "what"), [([1, 4, 7, 10], "legs"), ([13, 16, 18, 20], "arms")])
def test_points_with_their_sides_exchanged_are_swapped_back(read, left, what):
    points, right = made.walk()[2].copy(), [at + 1 for at in left]
    points[10:16, left + right] = points[10:16, right + left]
    take = read(npy(points))
    assert np.allclose(world_positions_m(take.motion), world_positions_m(read(npy(made.walk()[2])).motion))
    assert f"The {what} were swapped in frames 10 to 15, and are swapped back." in take.notes


def test_frozen_points_can_be_found_and_repaired(read):
    points = made.walk()[2].copy()
    points[10:16] = points[9]
    motion = read(npy(points), fps=30).motion
    corrected = repaired(motion, map_body(motion))[1]
    assert [(one.kind, one.first_frame, one.last_frame) for one in corrected] == [("frozen", 10, 15)]
