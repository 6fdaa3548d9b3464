"""Shards as files in the home, which a process maps instead of reading the database row by row.

A file is its arrays, then a header in JSON, then the header's length and checksum. It is replaced
whole and never changed. Each column is followed by a hole, which takes no disk: the mapping is
private, so a process writes its new rows there and copies nothing.
"""

import mmap
import os
import struct
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, Literal

import numpy as np
from django.conf import settings
from filelock import FileLock
from pydantic import BaseModel

from memory.index.arrays import Array
from memory.index.shard import COLUMNS, Shard, Totals
from memory.index.state import State
from prism_host.local.files import replacing
from prism_host.protocol.hashing import digest

_SUFFIX = ".shard"
_LOCK = "lock"
_FOOTER = struct.Struct("<II")
_ALIGNMENT = 64
_CHUNK = 2**18


class Stored(BaseModel):
    """Where one array lies."""

    dtype: str
    shape: list[int]
    room: int
    offset: int
    size: int
    checksum: int


class Header(BaseModel):
    # Raise it with any change to what a shard holds. A file of another version is made again.
    version: Literal[1] = 1
    namespace: str
    model: str
    state: State
    totals: Totals
    arrays: dict[str, Stored]


# By path, the file whose checksums this process last found right.
_sound: dict[Path, tuple[int, ...]] = {}


def folder() -> Path:
    path: Path = settings.PRISM_HOME.path / "index"
    return path


def path_of(namespace: str, state: State) -> Path:
    return folder() / f"{digest(namespace, state.storage)[:32]}{_SUFFIX}"


def all_paths() -> list[Path]:
    """With whatever a killed writer left."""
    return [path for path in folder().glob("*") if path.name != _LOCK]


@contextmanager
def locked() -> Iterator[None]:
    """Hold this to write or delete a file. Readers need no lock."""
    folder().mkdir(mode=0o700, exist_ok=True)
    with FileLock(folder() / _LOCK, mode=0o600):
        yield


def write(shard: Shard, state: State) -> None:
    path, stored = path_of(shard.namespace, state), {}
    with replacing(path, private=True) as file:
        for name, array in shard.as_arrays().items():
            room = len(array) + (len(array) // 4 if name in COLUMNS else 0)
            data = np.ascontiguousarray(array).reshape(-1).view(np.uint8).data
            offset = file.seek(-file.tell() % _ALIGNMENT, os.SEEK_CUR)
            stored[name] = Stored(
                dtype=array.dtype.str,
                shape=list(array.shape),
                room=room,
                offset=offset,
                size=file.write(data),
                checksum=zlib.crc32(data),
            )
            file.seek(offset + room * array[:1].nbytes)
        header = Header(
            namespace=shard.namespace,
            model=shard.model,
            state=state,
            totals=shard.totals,
            arrays=stored,
        )
        text = header.model_dump_json().encode()
        file.write(text + _FOOTER.pack(len(text), zlib.crc32(text)))
        file.flush()
        _sound[path] = _identity(file)


def header_of(path: Path) -> Header | None:
    """None if the file is missing, damaged or of another version."""
    with suppress(OSError, ValueError), path.open("rb") as file:
        return _header(file)
    return None


def read(path: Path) -> tuple[Shard, State] | None:
    with suppress(OSError, ValueError), path.open("rb") as file:
        header = _header(file)
        if _sound.get(path) != _identity(file):
            for stored in header.arrays.values():
                _verify(file, stored)
            _sound[path] = _identity(file)
        mapped = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)
        named = {name: _array(mapped, stored) for name, stored in header.arrays.items()}
        lengths = {name: stored.shape[0] for name, stored in header.arrays.items()}
        shard = Shard.from_arrays(header.namespace, header.model, header.totals, named, lengths)
        return shard, header.state
    return None


def _header(file: BinaryIO) -> Header:
    file.seek(-_FOOTER.size, os.SEEK_END)
    length, checksum = _FOOTER.unpack(file.read())
    file.seek(-_FOOTER.size - length, os.SEEK_END)
    if zlib.crc32(text := file.read(length)) != checksum:
        raise ValueError("The header is damaged.")
    return Header.model_validate_json(text)


def _verify(file: BinaryIO, stored: Stored) -> None:
    """By reading, since pages that were touched through a mapping would count as memory in use."""
    checksum = 0
    file.seek(stored.offset)
    for start in range(0, stored.size, _CHUNK):
        checksum = zlib.crc32(file.read(min(_CHUNK, stored.size - start)), checksum)
    if checksum != stored.checksum:
        raise ValueError("An array is damaged.")


def _array(mapped: mmap.mmap, stored: Stored) -> Array:
    return np.ndarray((stored.room, *stored.shape[1:]), stored.dtype, mapped, stored.offset)


def _identity(file: BinaryIO) -> tuple[int, ...]:
    status = os.fstat(file.fileno())
    return status.st_ino, status.st_mtime_ns, status.st_size
