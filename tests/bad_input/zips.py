"""Zip files, honest and not, and the three ways in which Prism opens one."""

import struct
from io import BytesIO
from zipfile import ZIP_DEFLATED, ZipFile

from backup import archive as backups
from prism_host.local.snapshots.folders import take_zip_snapshot
from prism_host.protocol import exports
from tests.backup.support import FIRST_FORMAT

BACKUP = (FIRST_FORMAT / "demo.prism-backup").read_bytes()
_DIRECTORY_ENTRY = b"PK\x01\x02"
_SIZE_IN_ENTRY = 24


def zip_of(files, compression=ZIP_DEFLATED):
    packed = BytesIO()
    with ZipFile(packed, "w", compression) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()


def files_of(content):
    with ZipFile(BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def declaring(content, size):
    """The zip, with its last file said to unpack to `size` bytes."""
    altered = bytearray(content)
    struct.pack_into("<I", altered, content.rindex(_DIRECTORY_ENTRY) + _SIZE_IN_ENTRY, size)
    return bytes(altered)


def open_upload(content, method="dfw"):
    return take_zip_snapshot(BytesIO(content), "upload", method, ["harbor"])


def open_export(content):
    return exports.unpack(BytesIO(content))


def open_backup(content):
    with backups.unpacked(BytesIO(content)) as (manifest, _):
        return manifest
