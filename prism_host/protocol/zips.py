"""Reading a zip that may be damaged, or may lie about its size."""

import zlib
from typing import IO
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

# All that `zipfile` raises for a file that is cut short, altered or encrypted.
DAMAGE = (BadZipFile, EOFError, OSError, OverflowError, RuntimeError, ValueError, zlib.error)


def open_member(archive: ZipFile, member: ZipInfo) -> IO[bytes]:
    """Reading it a given amount at a time stops at the size that it declares."""
    # Python unpacks the other methods without bound: 4 KB of bzip2 can hold gigabytes.
    if member.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
        raise BadZipFile("a method other than deflate")
    return archive.open(member)
