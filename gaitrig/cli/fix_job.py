"""What the flags of `gaitrig fix` ask for, done to one file."""

from __future__ import annotations

import argparse
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from ..core import pipeline
from ..core.anim.motion import Motion
from ..core.body.actors import check_alone, find_actors
from ..core.body.anatomy import find_anatomy
from ..core.body.parts import BodyMap
from ..core.body.roles import to_roles
from ..core.character import Character, Placement
from ..core.correct.kovar.options import KovarOptions
from ..core.correct.settings import Settings
from ..core.errors import GaitRigError
from ..core.formats.bone_map import BoneMap, read_bone_map
from ..core.formats.table import write_take
from ..core.formats.take import Layout, Take, check_rate, checked_up, to_z_up
from ..core.formats.text import checked_encoding
from ..core.gait.contacts import Contact
from ..core.maths.progress import finish
from ..core.onto_figure import character_of, fix_figure_steps
from ..core.ordinary import Ordinary
from ..core.stored_contacts import check_no_objects, listed_edits
from .characters import read_any
from .fix_figure import Fitter, OnFigure
from .flags import from_flags
from .inputs import naming, ordinary, read_input, unit_length_m
from .output import as_sentences, warn

if TYPE_CHECKING:
    from ..core.formats.gltf import Model

_JSON_VERSION = 1
_RESHAPE = ("joints", "valgus", "offset", "heading")  # with these, a fitted figure is retargeted like any take


@dataclass(frozen=True, eq=False)
class Rig:
    path: str
    take: Take
    own: Ordinary


@dataclass(frozen=True, eq=False)
class Done:
    take: Take  # on an ordinary skeleton
    parts: BodyMap | None  # the take's, unless it has several actors and no map
    result: pipeline.Result
    document: dict[str, Any]  # what --json writes, but for the paths
    on_figure: OnFigure | None
    as_fitted: bool  # the figure is the one that was fitted to markers
    source_contacts: tuple[Contact, ...]  # only if they are to be saved


class Job:
    """Making one checks all that does not depend on the take, so that a folder fails once and not for each file."""

    def __init__(self, args: argparse.Namespace) -> None:
        self._args = args
        feet, kovar = {"left": args.feet != "right", "right": args.feet != "left"}, from_flags(KovarOptions, args)
        self._settings = from_flags(Settings, args, **feet, skip_frames=args.skip_frames, kovar=kovar)
        unit_length_m(args.unit)
        check_rate(args.fps)
        if args.up is not None:
            checked_up(args.up)
        if args.encoding is not None:
            checked_encoding(args.encoding)
        self._map = BoneMap() if args.map is None else read_bone_map(args.map, args.encoding)
        if not all(abs(number) < 1e9 for number in (*(args.offset or ()), args.heading or 0.0)):
            raise GaitRigError("the offset or the heading is out of range", "Give numbers below a thousand million")
        self.rig = None if args.onto is None else self._read_rig(args.onto)
        self._fitter = Fitter(args) if args.figure else None

    def run(
        self,
        source: str,
        output: str | None,
        *,
        draft: str | None = None,
        may_fit: bool = False,
        number: int = 0,
        model: Model | None = None,
    ) -> Done:
        """A `draft` is written in place of `output`; with neither, nothing is. The rest is as for `read_input`."""
        args, rig = self._args, self.rig
        as_it_is = not rig and not self._fitter
        take = read_input(
            args, source, takes_several=as_it_is, may_fit=may_fit, number=number, model=model, lean=as_it_is
        )
        take = self._as_mapped(take, "source")
        lab = take.fit
        settings = replace(self._settings, skip_frames=0 if lab else take.skip_setting(args.skip_frames))
        settings = settings.for_capture(take.from_video and not args.no_denoise, take.pinned_root)
        layout = rig.take.layout if rig else Layout(up=take.layout.up) if self._fitter or lab else take.layout
        as_fitted = bool(lab and not rig and not any(getattr(args, name) for name in _RESHAPE) and args.height is None)
        if as_fitted and args.clearance is not None:
            raise GaitRigError("--clearance is for retargeting, and a trial keeps its own figure", "Add --onto RIG.bvh")
        on_figure = None
        with naming(source, rig.path if rig else source):
            range_s = _range_s(args.frames, take.motion) if args.frames else None
            settings = replace(settings, range_s=range_s)
            own, parts = None, lab.figure.body.parts if lab else None
            if not lab and (self._map.source or take.character or not find_actors(take.motion)):
                own = ordinary(args, take, None if take.character else self._map.source)
                take, parts = replace(take, motion=own.motion), own.character.parts
            character = own.character if own else Character(parts=parts)
            if lab and as_fitted:
                character, take = character_of(lab.figure), replace(take, contacts=lab.edits)
            edits, source_contacts = listed_edits(args.contacts, take, settings, character), tuple[Contact, ...]()
            check_no_objects(edits, take.motion.frame_time_s)
            if args.save_contacts is not None:
                source_contacts = pipeline.analyse(take.motion, settings, edits, character=character).contacts
            if lab and as_fitted:
                on_figure = OnFigure(finish(fix_figure_steps(lab.figure, lab.angles, settings, edits)))
                result = on_figure.fitted.result
                motion = result.motion
            elif self._fitter:
                on_figure = self._fitter.fit(take.motion, settings, self._placement(layout), parts, edits)
                result = on_figure.fitted.result
                motion = result.motion
            elif rig is None:
                result = pipeline.fix(take.motion, settings, edits, character=character)
                motion = own.changed(result.motion) if own else result.motion
            else:
                steps = pipeline.retarget_steps(
                    take.motion,
                    rig.own.motion,
                    settings,
                    edits,
                    character=rig.own.character,
                    placement=self._placement(layout),
                    performer=character,
                )
                result = finish(steps)
                motion = rig.own.rehanging.undone(result.motion)
        raw = None if rig or on_figure else take.raw
        if output is not None:
            write_take(draft or output, Take(motion, layout, raw=raw), output)
        markers = {"first_frame": lab.first_frame, "rms_mm": 1000 * lab.rms_m} if lab else None
        document = self._document(take, result, on_figure) | {"markers": markers}
        return Done(take, parts, result, document, on_figure, as_fitted, source_contacts)

    def bone_map(self, done: Done) -> BoneMap:
        """The map that was used."""
        skeleton, parts, onto = done.take.motion.skeleton, done.parts, self.rig and self.rig.own
        if not parts:
            found = find_anatomy(done.take.motion.take(slice(done.take.skip_frames, None)))
            skeleton, parts = found.rehanging.skeleton, found.parts
        target = to_roles(onto.motion.skeleton, onto.character.parts) if onto and onto.character.parts else {}
        return BoneMap(to_roles(skeleton, parts), target)

    def warn_of_rig(self) -> None:
        if self.rig:
            warn(self.rig.path, self.rig.take.warnings)

    def _read_rig(self, path: str) -> Rig:
        args = self._args
        with naming(path):
            given = {"unit_m": unit_length_m(args.onto_unit), "up": args.onto_up, "encoding": args.onto_encoding}
            take = self._as_mapped(read_any(path, as_rig=True, skip_frames=0, **given), "target")
            if not take.character:
                check_alone(take.motion, "Save one as a rig, with 'gaitrig fix --actor NAME'")
            return Rig(path, take, ordinary(args, take, None if take.character else self._map.target, "target"))

    def _as_mapped(self, take: Take, side: str) -> Take:
        """A character's soles depend on which joints are its feet. One that is no biped says so here."""
        if not take.character or (take.character.parts and not getattr(self._map, side)):
            return take
        from ..core.formats.gltf.takes import with_roles

        try:
            return with_roles(take, getattr(self._map, side))
        except GaitRigError as error:
            error.place = f'with "{side}" of {self._args.map}' if getattr(self._map, side) else error.place
            raise

    def _placement(self, layout: Layout) -> Placement:
        offset_m = to_z_up(np.array(self._args.offset or Placement.offset_m), layout.up) * layout.unit_m
        return from_flags(Placement, self._args, offset_m=tuple(offset_m.tolist()))

    def _document(self, take: Take, result: pipeline.Result, on_figure: OnFigure | None) -> dict[str, Any]:
        rig = self.rig
        lead = [name for name, own in result.actors.items() if own.analysis is result.analysis]
        several = [
            f"Each of its {len(result.actors)} actors is fixed; contacts and maps are of {name!r}" for name in lead
        ]
        return {
            "version": _JSON_VERSION,
            "frames": take.motion.frames,
            "frame_time_s": take.motion.frame_time_s,
            **_reading(take, *(several or result.analysis.notes)),
            "skip_frames": take.skip_frames,
            "onto": {"path": rig.path, **_reading(rig.take)} if rig else None,
            "report": result.report.as_dict(),
            "actors": [
                {"name": name, "notes": as_sentences(own.analysis.notes), "report": own.report.as_dict()}
                for name, own in result.actors.items()
            ],
            "figure": on_figure.as_dict() if on_figure else None,
        }


def _reading(take: Take, *more_notes: str) -> dict[str, Any]:
    notes = as_sentences((*take.notes, *more_notes))
    return {"unit_m": take.layout.unit_m, "up": take.layout.up, "notes": notes, "warnings": list(take.warnings)}


def _range_s(frames: list[int], motion: Motion) -> tuple[float, float]:
    first, last = frames
    if not 0 <= first < last < motion.frames:
        remedy = f"Give two frames from 0 to {motion.frames - 1}, the earlier first"
        raise GaitRigError(f"frames {first} to {last} are not a stretch of the take", remedy)
    return first * motion.frame_time_s, last * motion.frame_time_s
