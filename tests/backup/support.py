from contextlib import contextmanager
from pathlib import Path

from django.db import transaction

from backup import transfers
from prism_host.local.backups import BackupClient
from tests.fixtures import OPERATOR

FIRST_FORMAT = Path(__file__).parent / "first_format"


class InProcess:
    """Calls verbs as the operator. `call` runs their jobs, and answers with the result."""

    def __init__(self, call):
        self._call = call.by(OPERATOR)

    def call(self, verb, arguments):
        return self._call(
            verb, **{name: each for name, each in arguments.items() if name != "wait"}
        )


def backup_client_for(call):
    return BackupClient(InProcess(call), transfers, lambda server, answer: answer)


@contextmanager
def another_prism():
    """What is written within is gone afterwards."""
    with transaction.atomic():
        yield
        transaction.set_rollback(True)


def files_in(folder):
    found = sorted(path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in found}


def file_of(folder, record):
    (path,) = folder.rglob(f"*-{record['id'][-10:]}.md")
    return path


def edit(path, old, new):
    content = path.read_bytes()
    assert old.encode() in content
    head, _, tail = content.rpartition(old.encode())
    path.write_bytes(head + new.encode() + tail)
