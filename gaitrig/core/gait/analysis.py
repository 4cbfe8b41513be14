"""From a motion to its body, ground and contacts."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..anim.kinematics import Pose, kept_pose
from ..anim.motion import Motion
from ..body.body import Body, fit_body, joints_of_limbs, pose_to_detect, track
from ..body.glitches import steady_feet
from ..body.heels import with_true_heels
from ..body.parts import BodyMap
from ..body.shoes import Shoe
from ..body.sole import BALL_HEIGHT_M, stillest
from ..body.tracks import BALL, Tracks
from ..body.volumes import Posed
from ..maths.progress import Steps
from ..maths.rotations import UP, Array
from . import thresholds as th
from .contacts import Contact, feet_down, is_plain, merge, of_feet, of_others
from .cycle import Cycle
from .detect import detect, swept
from .doubts import doubted
from .footfalls import skating, unplanted
from .ground import Foothold, Ground, GroundKind, drops_m, find_treadmill, floor_under, footholds, wander_m
from .hands import detect_hands
from .paws import detect_paws, survey_paws
from .refine import trimmed, with_phases, with_slides
from .rests import ground_rests, unseen_rests
from .self_contacts import self_contacts
from .stillness import Stillness, stillness
from .terrain import by_frame, level_terrain, sole_offsets_m, survey, treads


@dataclass(frozen=True, eq=False)
class Analysis:
    body: Body
    ground: Ground
    contacts: tuple[Contact, ...]
    skip_frames: int = 0
    lapped: tuple[Cycle, Analysis] | None = None  # of a take that loops: what was found with its further laps
    made: bool = False  # the motion is retargeted, edited or about to be, so it has no marks to keep
    undone: tuple[str, ...] = ()  # in words: what was done to the whole take before this was found

    def lowered(self, by_m: float) -> Analysis:
        """For the take moved down. The user's contacts must have no targets, and the ground no surface."""
        treads = None if self.ground.treads is None else self.ground.treads - [by_m, 0, 0, 0]
        ground = replace(self.ground, height_m=self.ground.height_m - by_m, treads=treads)
        return replace(self, ground=ground, lapped=self.lapped and (self.lapped[0], self.lapped[1].lowered(by_m)))

    def from_frame(self, frame: int, frame_time_s: float) -> Analysis:
        """For the take with its first frames cut off."""
        contacts = tuple(one.shifted(-frame * frame_time_s) for one in self.contacts) if frame else self.contacts
        return Analysis(self.body, self.ground.take(slice(frame, None)), contacts, made=self.made)

    @property
    def notes(self) -> tuple[str, ...]:
        """What was found, in words."""
        return (*self.undone, *ground_notes(self.ground, self.contacts))


def ground_notes(ground: Ground, contacts: Sequence[Contact]) -> tuple[str, ...]:
    others = sum(one.mode != "suppressed" and not is_plain(one) for one in contacts)
    contacts = [one for one in contacts if is_plain(one)]
    count = sum(contact.mode != "suppressed" for contact in contacts)
    slides = sum(contact.mode == "slide" for contact in contacts)
    floor = "steps or a slope" if ground.uneven else "a level floor"
    notes = [f"{count} contact{'s' * (count > 1)} on {floor}" if count else "No foot rests on the ground"]
    if slides:
        notes.append("One of them is a slide" if slides == 1 else f"{slides} of them are slides")
    if others:
        notes.append(f"{others} other contact{'s' * (others > 1)} of the body")
    if ground.in_place:
        notes.append(f"Runs in place at {np.linalg.norm(ground.treadmill_m_s, axis=-1).mean():.2f} m/s")
    return tuple(notes)


def examine(
    motion: Motion,
    parts: BodyMap,
    edits: Sequence[Contact],
    kind: GroundKind,
    shoes: Sequence[Shoe] | None = None,
    hands: bool = False,
    known: Body | None = None,
    noisy: bool = False,
) -> Steps[Analysis]:
    """Analyse every frame of `motion`: the feet, which also show the ground, and with `hands` the other sites."""
    motion = steady_feet(motion, parts)
    world = kept_pose(motion, joints_of_limbs(parts))
    found, floor_m = yield from _examine_feet(motion, parts, world, of_feet(edits), kind, shoes, known, noisy)
    others = _detect_others(motion, world, found, floor_m) if hands and parts.other_sites else []
    every = found.contacts + merge(others, of_others(edits), motion.frame_time_s)
    return replace(found, contacts=tuple(sorted(every, key=lambda contact: contact.start_s)))


def _detect_others(motion: Motion, world: Pose | None, found: Analysis, floor_m: Array) -> list[Contact]:
    """The surest kinds first, since each explains some stillness that the next would mistake."""
    shared = Posed(motion, world) if world else None  # what one kind has posed of a long take is let go again
    others = list(detect_hands(motion, found.body, found.ground, floor_m))
    others += ground_rests(shared or Posed(motion), found.body, found.ground, floor_m, [*found.contacts, *others])
    others += self_contacts(shared or Posed(motion), found.body, others)
    return others + unseen_rests(shared or Posed(motion), found.body, [*found.contacts, *others])


def _examine_feet(
    motion: Motion,
    parts: BodyMap,
    posed: Pose | None,
    edits: Sequence[Contact],
    kind: GroundKind,
    shoes: Sequence[Shoe] | None,
    known: Body | None,
    noisy: bool,
) -> Steps[tuple[Analysis, Array]]:
    """Also (frames,): the height at which the capture has its floor."""
    step_s, world = motion.frame_time_s, pose_to_detect(motion, parts, posed)
    body = known or fit_body(motion, parts, world, shoes=shoes)
    tracks = track(motion, body, world)
    del world
    yield 0.3
    still = stillness(tracks)
    stage_m = _stage_m(motion, parts, tracks) if known or shoes else None
    contacts, treadmill = _contacts_and_treadmill(tracks, still, edits, stage_m, kind)
    touching = feet_down(contacts, tracks)
    yield 0.7

    holds = footholds(tracks, touching)
    travels = np.ptp(tracks.pelvis_m, axis=0).max() > th.TRAVEL_M * tracks.size
    surveyed = bool(holds) and (kind == "uneven" or (kind == "auto" and travels and not treadmill.any()))
    terrain = (
        (survey_paws if tracks.paws else survey)(holds, tracks, kind == "uneven") if surveyed else level_terrain(holds)
    )
    if touching.any(0).all() and not known:
        # The contacts show better than the first guess when the feet lie flat, and on what.
        speed = np.concatenate([still.flat_speed_m_s, still.flat_speed_m_s[-1:]])
        rests = (touching + 1e-6) * (1.0 if tracks.paws else np.stack([stillest(own) for own in speed.T], 1))
        only_runs = all(one.end_s - one.start_s < th.RUNNING_STANCE_S for one in contacts)
        only_runs |= motion.duration_s < th.SHORT_TAKE_S
        normals = by_frame(holds, terrain.normals, motion.frames, UP, len(tracks.sites))
        world = pose_to_detect(motion, parts, posed)
        del tracks, speed
        body = fit_body(motion, parts, world, rests, normals, only_runs, shoes)
        if not (shoes or parts.is_animal) and still.noise_m_s < th.CLEAN_M_S:
            body = with_true_heels(body, world, touching, still.drift_m_s * body.size * step_s)
        tracks = track(motion, body, world)
        del world
    if known or shoes:
        height_m = _floor_under_shoes(tracks, touching, terrain.uneven, stage_m)
    else:
        height_m, lifts_m = _floor_height(footholds(tracks, touching), terrain.terraces, tracks)
        body = body.with_soles(replace(sole, lifts_m=sole.lifts_m + lift) for sole, lift in zip(body.soles, lifts_m))
        tracks = replace(tracks, soles_m=tracks.soles_m - np.multiply.outer(lifts_m, UP)[:, None])
    uneven_treads = treads(footholds(tracks, touching), terrain, tracks, height_m) if terrain.uneven else None
    low_m = height_m if uneven_treads is None or known or shoes else uneven_treads[..., 0].min()
    if low_m < height_m - th.STEP_M * tracks.size:
        # Small rises, such as a stool's rungs, make one terrace, whose usual height is not the floor's.
        height_m = float(low_m)
        uneven_treads = treads(footholds(tracks, touching), terrain, tracks, height_m)
    ground = Ground(height_m, uneven_treads, treadmill)

    contacts = trimmed(contacts, tracks, treadmill, still.drift_m_s)
    if tracks.paws:
        contacts = merge(contacts, unplanted(tracks, ground, contacts), step_s)
        contacts = merge(contacts, skating(tracks, ground, contacts), step_s)
    touching = feet_down(contacts, tracks)
    floor = floor_under(tracks, ground, touching)
    wander = wander_m(tracks, floor, touching)
    contacts = with_slides(contacts, tracks, ground, tracks.soles_m[..., 2] - floor.heights_m - wander[..., None])
    ground = replace(ground, drops_m=drops_m(tracks, ground, floor, wander, feet_down(contacts, tracks), noisy))
    floor_m = (floor.heights_m[..., BALL] + wander).min(1)
    return Analysis(body, ground, with_phases(contacts, tracks, floor, wander)), floor_m


def _contacts_and_treadmill(
    tracks: Tracks, still: Stillness, edits: Sequence[Contact], stage_m: float | None, kind: GroundKind
) -> tuple[tuple[Contact, ...], Array]:
    def planted(contacts: Sequence[Contact]) -> Array:
        return feet_down(contacts, tracks, ("plant",))

    found = detect_paws(tracks, still, kind == "uneven") if tracks.paws else detect(tracks, still)
    treadmill = find_treadmill(tracks, still, planted(found))
    believed = doubted(found, tracks, still, treadmill, stage_m)
    if run := swept(tracks, planted(believed), stage_m):
        return merge(run[0], edits, tracks.frame_time_s), run[1]
    contacts = merge(believed, edits, tracks.frame_time_s)
    return contacts, treadmill if contacts == found else find_treadmill(tracks, still, planted(contacts))


def _stage_m(motion: Motion, parts: BodyMap, tracks: Tracks) -> float | None:
    """A character is animated on the world's zero or else on its own origin's level, if its soles come near either."""
    origin_m = motion.translation_m(motion.skeleton.lineage(parts.pelvis)[-1])[:, 2]
    lowest_m = tracks.soles_m[..., 2].min((1, 2))
    levels = [0.0, *([] if np.ptp(origin_m) else [float(origin_m[0])])]
    return next((one for one in levels if _is_on_stage(lowest_m, one, tracks.size).mean() > th.ON_STAGE_SHARE), None)


def _is_on_stage(heights_m: Array | np.floating, stage_m: float, size: float) -> Array:
    above = np.asarray(heights_m - stage_m) / size
    return (above > -th.DEEPEST_SHOE_M) & (above < th.HIGHEST_BALL_M)


def _floor_under_shoes(tracks: Tracks, touching: Array, uneven: bool, stage_m: float | None) -> float:
    """Bones tell the lowest floor's height only roughly; a shoe tells it exactly."""
    rests_m = tracks.soles_m[..., 2].min(2)[touching].tolist() or [stage_m or 0.0]
    height_m = np.percentile(rests_m, 5 if uneven else 50)
    return stage_m if stage_m is not None and _is_on_stage(height_m, stage_m, tracks.size) else float(height_m)


def _floor_height(holds: list[Foothold], terraces: Array, tracks: Tracks) -> tuple[float, list[float]]:
    """The lowest floor's height, and how far above it each ball joint rests."""
    size = tracks.size
    if not holds:
        lowest = min(0.0, float(np.percentile(tracks.soles_m[..., 2], 1)) - BALL_HEIGHT_M * size)
        return lowest, [BALL_HEIGHT_M * size] * len(tracks.sites)
    places = np.array([hold.place_m[2] for hold in holds])
    bottom = min(set(terraces.tolist()), key=lambda number: float(np.median(places[terraces == number])))
    offsets_m = sole_offsets_m(holds, tracks)
    low = [hold for hold, number in zip(holds, terraces) if number == bottom]
    rest = float(np.median(np.concatenate([hold.heights_m - offsets_m[hold.side] for hold in low])))
    if tracks.paws and not terraces.any():  # a paw never lies flat, so all its frames count
        rest = float(np.median(np.concatenate([tracks.soles_m[hold.frames, hold.side, BALL, 2] for hold in holds])))
    if tracks.paws and abs(rest) < th.HIGHEST_BALL_M * size:  # a claw's tip may be under the floor
        return 0.0, [rest] * len(tracks.sites)
    height = 0.0 if 0 <= rest + th.LOWEST_BALL_M <= th.HIGHEST_BALL_M * size else rest - BALL_HEIGHT_M * size
    return height, (rest - height + offsets_m).tolist()
