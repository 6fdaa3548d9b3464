"""What a token may do."""

from enum import StrEnum


class Role(StrEnum):
    """In rising order: each may do all that the one before may."""

    READER = "reader"
    AGENT = "agent"
    OPERATOR = "operator"

    @property
    def rank(self) -> int:
        return list(Role).index(self)
