"""Telling the user how an operator ended."""

from __future__ import annotations

from typing import Any

from ..core.errors import GaitRigError
from ..scene.outcome import Outcome
from ..scene.redraw import redraw
from ..scene.stored.renames import follow_renames


class Reporting:
    """A subclass gives `run`, and raises `GaitRigError` to refuse."""

    report: Any

    def run(self, context: Any) -> Outcome | None:
        raise NotImplementedError

    def execute(self, context: Any) -> Any:
        follow_renames()
        try:
            return self._finished(self.run(context) or Outcome(""))
        except GaitRigError as error:
            return self._failed(error)

    def _finished(self, outcome: Outcome) -> set[str]:
        if outcome.message:
            self.report({"INFO"}, outcome.message)
        for warning in outcome.warnings:
            self.report({"WARNING"}, warning)
        redraw()
        return {"FINISHED"}

    def _failed(self, error: GaitRigError) -> set[str]:
        self.report({"ERROR"}, str(error))
        return {"CANCELLED"}
