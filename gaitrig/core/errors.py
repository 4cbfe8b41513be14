"""Errors that are the user's to mend. Their text is shown as it is, with no traceback."""

from __future__ import annotations


class GaitRigError(Exception):
    """Says what is wrong, where, and what to do about it."""

    def __init__(self, cause: str, remedy: str, *, source: str = "", place: str = "") -> None:
        super().__init__(cause, remedy)
        self.cause, self.remedy, self.source, self.place = cause, remedy, source, place

    def __str__(self) -> str:
        where = ", ".join(part for part in (self.source, self.place) if part)
        return f"{where + ': ' if where else ''}{self.cause}. {self.remedy}."

    def within(self, source: str) -> GaitRigError:
        """Name the file or object, unless the error already names one."""
        self.source = self.source or source
        return self


class FormatError(GaitRigError):
    """A file cannot be read or written."""


class BodyError(GaitRigError):
    """A skeleton is not the biped that the job needs."""
