"""Errors that read the same at every door: a stable code, what happened, and what to do next."""

import re
from typing import Any, ClassVar

# A message may quote a path or a name of any length, and an agent pays for each character.
_LONG_WORD = re.compile(r"(?<!\S)(\S{200})\S{100,}(\S{100})")


class PrismError(Exception):
    """A failure that the caller can act on. Raise a subclass, which sets the HTTP status."""

    status: ClassVar[int] = 500

    def __init__(self, code: str, message: str, hint: str, **details: Any) -> None:
        self.code = code
        self.message = _LONG_WORD.sub(r"\1…\2", message)
        self.hint = hint
        self.details = details
        super().__init__(self.message)

    def __str__(self) -> str:
        return f"{self.message} {self.hint}"

    def as_json(self) -> dict[str, Any]:
        described = {"code": self.code, "message": self.message, "hint": self.hint}
        return {"error": described | self.details}

    @staticmethod
    def from_json(body: dict[str, Any], status: int) -> "PrismError":
        """Rebuild an error that crossed a process boundary."""
        by_status = {kind.status: kind for kind in PrismError.__subclasses__()}
        return by_status.get(status, PrismError)(**body["error"])


class InvalidError(PrismError):
    status = 400


class UnauthenticatedError(PrismError):
    status = 401


class ForbiddenError(PrismError):
    status = 403


class NotFoundError(PrismError):
    status = 404


class ConflictError(PrismError):
    status = 409


class TooLargeError(PrismError):
    status = 413


class RateLimitedError(PrismError):
    status = 429


class UnavailableError(PrismError):
    status = 503


def internal_error() -> PrismError:
    """Stands in for an unexpected exception, whose own text may hold anything."""
    return PrismError(
        "internal_error",
        "Prism hit an unexpected error.",
        "Try again. If it persists, the server's log has the details.",
    )
