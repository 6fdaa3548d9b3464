"""Putting a backup in the place of the live data, in one transaction, under a running server."""

from pathlib import Path

from django.apps import apps
from django.db import OperationalError, connection, transaction
from django.db.models import AutoField
from psycopg.errors import QueryCanceled

from backup import automatic, ownership, schema, stored_secrets
from backup.archive import LEFT_OUT, unpacked
from backup.erasures import Erasures
from backup.first_format import upgrade_records
from backup.schema import Scratch
from memory.index import embedding, rebuilding, upkeep
from memory.models import Record
from prism_core import invariants, jobs
from prism_core.database import execute
from prism_core.models import Job, Token
from prism_core.schemas import Moment, Result
from prism_core.services.audit import audit
from prism_host.local.polling import poll
from prism_host.protocol.errors import ConflictError
from projects.models import Project
from trigraph.services import extraction, terms

_PATIENCE_SECONDS = 60
# These derive rows from whatever they find, so they may run on into the restored data.
_HARMLESS_JOBS = (
    embedding.embed_passages.name,
    rebuilding.renew_vectors.name,
    rebuilding.measure.name,
    upkeep.analyse.name,
    rebuilding.change_model.name,
    terms.EXTRACTION_JOB,
)


class Restored(Result):
    made_at: Moment
    rows: dict[str, int]
    # How many of the backup's records had been forgotten since, and so stayed out.
    forgotten: int = 0
    # Whether an earlier version made it, and then how many places hold a secret in clear.
    is_older: bool = False
    clear_secrets: int = 0
    # Where the server has kept the data that was replaced.
    replaced_data: str | None
    faults: list[invariants.Finding]


def restore(run: jobs.Run, file: Path, *, force: bool) -> Restored:
    # A worker may have died after the data was replaced, and people have written to it since.
    earlier = run.job.result
    restored = Restored.model_validate(earlier) if earlier else _replace(run, file, force=force)
    run.report(2, 3, "Checking the data")
    restored.clear_secrets = stored_secrets.count_clear() if restored.is_older else 0
    restored.faults = invariants.faults()
    return restored


def refuse_to_replace(*, force: bool) -> None:
    if not force and automatic.holds_data():
        raise ConflictError(
            "holds_data",
            "This Prism holds data, which a restore would replace.",
            "Add --force to replace it, or merge an export with `prism index rebuild --from DIR`.",
        )


def _replace(run: jobs.Run, file: Path, *, force: bool) -> Restored:
    refuse_to_replace(force=force)
    run.report(0, 3, "Checking the file")
    with unpacked(file) as (manifest, scratch):
        scratch.migrate()
        run.report(1, 3, "Restoring")
        # Not verified, since damage to the live data may be the reason for the restore.
        kept = (
            automatic.back_up(automatic.BEFORE_RESTORE, verify=False)
            if automatic.holds_data()
            else None
        )
        restored = Restored(
            made_at=manifest.made_at,
            rows={table: contents.rows for table, contents in manifest.tables.items()},
            is_older=schema.lacks_steps(manifest.migrations),
            replaced_data=str(kept) if kept else None,
            faults=[],
        )
        if not poll(
            lambda: _replace_if_quiet(run, scratch, restored, force=force),
            every=0.3,
            for_seconds=_PATIENCE_SECONDS,
        ):
            raise ConflictError(
                "server_busy",
                "Other work kept the database busy for a minute, so nothing was restored.",
                "Let the running jobs end (the review UI lists them), and try again.",
            )
    return restored


@transaction.atomic
def _replace_if_quiet(run: jobs.Run, scratch: Scratch, restored: Restored, *, force: bool) -> bool:
    other_jobs = Job.objects.exclude(id=run.job.id)
    under_way = other_jobs.filter(status=Job.Status.RUNNING).exclude(kind__in=_HARMLESS_JOBS)
    if under_way.exists() or not _lock_every_table() or under_way.exists():
        return False
    refuse_to_replace(force=force)
    tokens = list(Token.objects.all())
    erasures = Erasures.so_far()
    before = [*Project.objects.only("id"), *Record.objects.only("id")]
    other_jobs.delete()
    tables = [table for table in scratch.tables() if table != Job._meta.db_table]
    # This gives each table a new file, which tells every process that its index is stale.
    execute(f"TRUNCATE {schema.quoted(tables)}")
    for table in tables:
        if table not in LEFT_OUT:
            _copy(scratch, table)
    _advance_sequences()
    _keep(tokens)
    restored.forgotten = erasures.repeat(run.caller)
    execute(f"ANALYZE {schema.quoted(tables)}")
    upgrade_records(run.caller)
    _resume_background_work()
    after = {*Project.objects.only("id"), *Record.objects.only("id")}
    audit(run.caller, ownership.RESTORING, [row for row in before if row not in after])
    Job.objects.filter(id=run.job.id).update(result=restored.as_json())
    return True


def _lock_every_table() -> bool:
    """Gives way before PostgreSQL would look for a deadlock, so that no writer is the victim."""
    tables = schema.quoted(schema.table_names())
    try:
        with transaction.atomic():
            execute("SET LOCAL statement_timeout = '700ms'")
            execute(f"LOCK {tables}")
            execute("SET LOCAL statement_timeout = 0")
    except OperationalError as error:
        if not isinstance(error.__cause__, QueryCanceled):
            raise
        return False
    return True


def _copy(scratch: Scratch, table: str) -> None:
    target = f"{schema.quoted([table])} ({schema.quoted(schema.columns_of(table))})"
    with (
        connection.wrap_database_errors,
        scratch.connection.cursor() as reader,
        connection.cursor() as writer,
        reader.copy(f"COPY {target} TO STDOUT (FORMAT BINARY)") as source,
        writer.copy(f"COPY {target} FROM STDIN (FORMAT BINARY)") as sink,
    ):
        for block in source:
            sink.write(block)


def _advance_sequences() -> None:
    """Only ever forwards, since a rollback does not take this back."""
    for model in apps.get_models():
        if model._meta.app_label in schema.APPS and isinstance(model._meta.pk, AutoField):
            table = model._meta.db_table
            sequence = f"pg_get_serial_sequence('{table}', 'id')"
            execute(
                f"SELECT setval({sequence}, greatest(max(id), nextval({sequence}))) FROM {table}"
            )


def _keep(tokens: list[Token]) -> None:
    """Nobody who is let in now is locked out, and nobody who was locked out is let in again."""
    Token.objects.bulk_create(tokens, ignore_conflicts=True)
    for token in tokens:
        if token.revoked_at:
            Token.objects.filter(digest=token.digest).update(revoked_at=token.revoked_at)


def _resume_background_work() -> None:
    for namespace in embedding.pending().values_list("namespace", flat=True).distinct():
        embedding.request(namespace)
    for project in filter(extraction.count_pending, Project.objects.all()):
        terms.request_extraction(project)
