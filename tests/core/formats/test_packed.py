"""What goes into a .gait file comes out of it, measured in the BVH file that it unpacks to."""

import hashlib
import importlib
import lzma
from dataclasses import replace

import corpus
import numpy as np
import pytest
from contraption import LAYOUT, SAMPLE, contraption
from takes import hands

from gaitrig.core.anim.kinematics import pose, world_positions_m
from gaitrig.core.anim.motion import Motion, Skeleton
from gaitrig.core.body.mapping import map_body
from gaitrig.core.errors import FormatError
from gaitrig.core.formats import packed
from gaitrig.core.formats.bvh import Layout, read_bvh, write_bvh
from gaitrig.core.formats.packed import read_packed, write_packed
from gaitrig.core.gait.contacts import Contact, Phase
from gaitrig.core.maths.rotations import IDENTITY, from_rotvec, inverse, multiply, norm, to_rotvec
from gaitrig.core.pipeline import analyse, fix
from gaitrig.core.synthetic.demo import clean_walk, demo_motion


def round_trip(folder, motion, layout, contacts=(), tolerance_m=0.002):
    figures = write_packed(folder / "a.gait", motion, layout, contacts, tolerance_m)
    take = read_packed(folder / "a.gait")
    write_bvh(folder / "a.bvh", take.motion, take.layout)
    back = read_bvh(folder / "a.bvh", unit_m=layout.unit_m, up=layout.up)
    own = motion.skeleton  # an End Site has no name in a BVH file
    names = [own.names[up] + "_end" if end else name for name, up, end in zip(own.names, own.parents, own.is_end)]
    order = [back.motion.skeleton.names.index(name) for name in names]
    error_m = norm(world_positions_m(back.motion)[:, order] - world_positions_m(motion)).max()
    before, after = pose(motion).rotations, pose(back.motion).rotations
    turn_rad = max(norm(to_rotvec(multiply(inverse(before[j]), after[at]))).max() for j, at in enumerate(order))
    assert error_m <= tolerance_m
    assert turn_rad <= min(10 * tolerance_m, 0.2)
    assert figures.error_m == pytest.approx(error_m, abs=2e-6)
    assert figures.size_bytes == (folder / "a.gait").stat().st_size
    return figures, take, back


@pytest.mark.parametrize(
    ("frames", "noise", "tolerance_m"),
    [(70, 0, 0.002), (20, 0.05, 0.002), (12, 0.01, 1e-5), (20, 0, 1.0), (1, 0, 0.002), (2, 0, 0.002), (17, 3, 0.01)],
)
def test_every_joint_keeps_the_tolerance_and_its_channels(tmp_path, frames, noise, tolerance_m):
    motion = contraption(frames, noise, frames)
    _, take, back = round_trip(tmp_path, motion, LAYOUT, (), tolerance_m)
    assert take.layout == back.layout == LAYOUT
    assert (take.motion.frame_time_s, take.tolerance_m) == (motion.frame_time_s, tolerance_m)


@pytest.mark.parametrize(("axes", "up"), [("ZX", "Y"), ("YX", "Z"), ("ZY", "-X")])
def test_a_joint_of_two_channels_gains_none_at_right_angles(tmp_path, axes, up):
    """Other pairs of axes give such rotations too, but only until they are rounded."""
    rows = "".join(f"{angle} 90 90 {angle} 180 180 {angle} {2 * angle}\n" for angle in (10, 45, 70))
    joint = f"{{ OFFSET 0 9 3 CHANNELS 2 {axes[0]}rotation {axes[1]}rotation "
    hierarchy = (
        f"ROOT a {joint} JOINT b {joint} JOINT c {joint} JOINT d {joint} End Site {{ OFFSET 4 9 0 }} }} }} }} }}"
    )
    (tmp_path / "in.bvh").write_text(f"HIERARCHY\n{hierarchy}\nMOTION\nFrames: 3\nFrame Time: 0.04\n{rows}")
    take = read_bvh(tmp_path / "in.bvh", unit_m=0.01, up=up)
    assert round_trip(tmp_path, take.motion, take.layout)[2].layout == take.layout


def test_joints_need_not_be_in_a_files_order(tmp_path):
    motion, order = contraption(4), [0, 5, 1, 6, 2, 3, 7, 4]
    old = motion.skeleton
    parents = tuple(order.index(old.parents[joint]) if joint else -1 for joint in order)
    names, is_end = (tuple(values[joint] for joint in order) for values in (old.names, old.is_end))
    paths_m = {order.index(joint): path for joint, path in motion.translations_m.items()}
    mixed = Motion(Skeleton(names, parents, old.offsets_m[order], is_end), motion.rotations[:, order], paths_m, 0.04)
    assert round_trip(tmp_path, mixed, Layout(1.0, "-X"))[1].motion.skeleton.names == names


def test_a_take_in_which_nothing_moves(tmp_path):
    assert round_trip(tmp_path, Motion.at_rest(contraption(1).skeleton), LAYOUT)[0].error_m < 1e-6


def test_contacts_keep_every_field(tmp_path):
    phases = (Phase("heel", 1 / 120), Phase("toe_end", 3.75 / 120))
    contacts = (
        Contact("left_foot", 1 / 120, 7 / 120, phases, 0.123456789),
        Contact("right_hand", -0.5, 3.0, (), 1.0, "slide", "user", "fingers", (0.1, -2.0, 1e-9)),
        Contact("right_foot", 0.0, 0.01, mode="suppressed"),
    )
    assert round_trip(tmp_path, contraption(4), LAYOUT, contacts)[1].contacts == contacts


def test_a_calibration_pose_is_cheap(tmp_path):
    walk = clean_walk().take(slice(20))
    posed = walk.take(np.r_[0, :20])
    posed.rotations[0] = IDENTITY
    alone = write_packed(tmp_path / "alone.gait", walk)
    assert write_packed(tmp_path / "posed.gait", posed).size_bytes < alone.size_bytes + 150
    assert read_packed(tmp_path / "posed.gait").skip_frames == 1


def test_planted_feet_stay_still(tmp_path):
    walk = clean_walk().take(slice(40))
    found = analyse(walk)
    source_m = world_positions_m(walk)

    def creep_m(contacts):
        errors_m = world_positions_m(round_trip(tmp_path, walk, Layout(), contacts)[1].motion) - source_m
        balls = {"left_foot": found.body.parts.legs[0].ball, "right_foot": found.body.parts.legs[1].ball}
        stances = [errors_m[one.frames(walk.frame_time_s, 40), balls[one.effector]] for one in found.contacts]
        return max(norm(np.diff(stance, axis=0)).sum() for stance in stances)

    assert creep_m(found.contacts) < 0.0015 < 0.005 < creep_m(())


def test_planted_hands_stay_still(tmp_path):
    motion = hands.push_ups().motion.take(slice(30))
    wrist = map_body(motion).arms[0].wrist
    source_m = world_positions_m(motion)[:, wrist]

    def creep_m(contacts):
        errors_m = world_positions_m(round_trip(tmp_path, motion, Layout(), contacts)[1].motion)[:, wrist] - source_m
        return norm(np.diff(errors_m, axis=0)).sum()

    held, free = creep_m([Contact("left_hand", 0.0, 1.0)]), creep_m(())
    assert held < 0.0025 < 0.005 < free, (held, free)


@pytest.mark.parametrize("tolerance_m", [0, -1, 1e-6, 1.5, float("nan"), float("inf")])
def test_a_tolerance_out_of_range_is_refused(tmp_path, tolerance_m):
    with pytest.raises(FormatError, match=r"a\.gait: the tolerance cannot be .* from 0\.01 mm to 1000 mm"):
        write_packed(tmp_path / "a.gait", contraption(2), tolerance_m=tolerance_m)


def test_what_could_not_be_read_back_is_not_written(tmp_path):
    motion = contraption(2)
    for bad, contacts, words in [
        (replace(motion, rotations=motion.rotations * np.nan), (), "not numbers"),
        (motion.take(slice(0)), (), "empty"),
        (replace(motion, frame_time_s=0.0), (), "frame time"),
        (replace(motion, translations_m={0: np.full((2, 3), 1e10)}), (), "too far"),
        (motion, [Contact("left_foot", 0.0, 1e300)], "contact's time"),
    ]:
        with pytest.raises(FormatError, match=words):
            write_packed(tmp_path / "a.gait", bad, LAYOUT, contacts)
    assert not list(tmp_path.iterdir())


def test_a_miss_is_caught_before_writing(tmp_path, monkeypatch):
    monkeypatch.setattr(packed, "_SHARES", (5.0,))
    with pytest.raises(FormatError, match="cannot be kept within 2 mm"):
        write_packed(tmp_path / "a.gait", contraption(6))
    assert not list(tmp_path.iterdir())


def test_the_sample_of_version_1_opens_to_the_same_bits():
    take = read_packed(SAMPLE)
    assert norm(world_positions_m(take.motion) - world_positions_m(demo_motion())).max() <= take.tolerance_m == 0.002
    assert (take.layout, len(take.contacts), take.contacts[0].origin) == (Layout(), 12, "detected")
    # These joints are no hinges, whose sines may differ in their last bit between machines.
    values = np.append(take.motion.rotations[:, [0, 3, 11, 12, 13, 21, 22, 23]], take.motion.translation_m(0))
    assert hashlib.sha256(values.astype("<f8").tobytes()).hexdigest()[:16] == "705e1a57a4451167"


@corpus.needs_corpus
def test_a_capture_is_a_tenth_of_xz_and_its_fixed_feet_stay_planted(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(corpus.SHARED / "referee")
    measure, reader = (importlib.import_module(name) for name in ("measure", "take"))
    source = corpus.MOCAP / "cmu" / "02_01.bvh"
    take = read_bvh(source)
    fixed = fix(take.motion)
    raw = write_packed(tmp_path / "raw.gait", take.motion, take.layout, fixed.analysis.contacts)
    assert raw.size_bytes < 0.1 * len(lzma.compress(source.read_bytes()))
    round_trip(tmp_path, fixed.motion, take.layout, fixed.analysis.contacts)
    rig = measure.Rig(("LeftFoot", "RightFoot"), ("LeftToeBase", "RightToeBase"), 1)
    clean, back = (measure.body(reader.read(path).cut(1, 344), rig) for path in (source, tmp_path / "a.bvh"))
    assert measure.judge(clean, clean, back)["slide_mm"] < 2


def test_a_chain_of_hinges_past_the_limit_is_refused_and_nothing_is_written(tmp_path):
    def chain(count):
        skeleton = Skeleton(
            tuple(map(str, range(count))), tuple(range(-1, count - 1)), np.full((count, 3), 0.01), (False,) * count
        )
        return Motion(
            skeleton, from_rotvec(np.linspace(0.01, 0.02, 3)[:, None, None] * np.tile([1.0, 0, 0], (count, 1))), {}, 0.1
        )

    def hinges(count):
        return Layout(up="Z", channels={str(joint): ("Xrotation",) for joint in range(count)})

    with pytest.raises(FormatError, match=r"joint '200'.*over 200 joints in a row"):
        write_packed(tmp_path / "chain.gait", chain(990), hinges(990), skip_frames=0)
    assert not list(tmp_path.iterdir())
    assert write_packed(tmp_path / "chain.gait", chain(30), hinges(30), skip_frames=0).frames == 3
