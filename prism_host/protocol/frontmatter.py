"""Finding the frontmatter of a Markdown file. What it says is for the caller to read."""

import re
from typing import NamedTuple

_FENCED = re.compile(
    r"(\ufeff?\s*---[^\S\n]*\n)(.*?)^((?:---|\.\.\.)[^\S\n]*(?:\n|\Z))", re.DOTALL | re.MULTILINE
)


class Parts(NamedTuple):
    """Joined, they are the text again. Without frontmatter, all but `body` are empty."""

    opening: str
    frontmatter: str
    closing: str
    body: str


def split_frontmatter(text: str) -> Parts:
    if found := _FENCED.match(text):
        return Parts(found[1], found[2], found[3], text[found.end() :])
    return Parts("", "", "", text)
