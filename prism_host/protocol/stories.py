"""Asking for a path's story, and what a checkout adds of the path's past."""

from datetime import datetime

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field, ValidationError

from prism_host.protocol.anchors import CheckoutPath
from prism_host.protocol.arguments import Arguments, Name
from prism_host.protocol.errors import InvalidError
from prism_host.protocol.snapshots import is_within

MOST_NAMES = 200


class PathName(BaseModel):
    """A path that a file or folder has had. It has limits only if another file has had it too."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    path: CheckoutPath
    since: AwareDatetime | None = None
    until: AwareDatetime | None = None

    def covers(self, path: str, moment: datetime | None) -> bool:
        is_early = moment and self.since and moment < self.since
        is_late = moment and self.until and moment > self.until
        return is_within(path, self.path) and not is_early and not is_late


class WhyArguments(Arguments):
    path: str = Field(min_length=1, max_length=1000)
    pid: Name | None = None
    limit: int = Field(10, ge=1, le=200)


def checked_name(path: str) -> PathName:
    try:
        return PathName(path=path.removeprefix("./").rstrip("/"))
    except ValidationError:
        raise InvalidError(
            "invalid_path",
            f"{path or '.'} is not a file or folder inside the project.",
            "Name one, as in src/app.py. To search the whole project, use recall.",
        ) from None
