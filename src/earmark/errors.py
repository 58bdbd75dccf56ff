"""The errors earmark raises on purpose. Each message is one line fit to show a user."""

import os


class EarmarkError(Exception):
    """The root of every deliberate error."""


class ParameterError(EarmarkError, ValueError):
    """An argument or array cannot be used."""


class InputError(EarmarkError):
    """A file cannot be used. `reason` is a lower-case clause, such as "the file is empty"."""

    def __init__(self, path: str | os.PathLike[str], reason: str) -> None:
        super().__init__(str(path), reason)
        self.path = str(path)
        self.reason = reason

    def __str__(self) -> str:
        return f"{self.path}: {self.reason}"


class SilenceError(InputError):
    """A file decodes, but holds no sound."""
