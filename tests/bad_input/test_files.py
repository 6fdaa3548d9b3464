"""Bad values and bombs in files: uploads, exports, backups and kit settings."""

import json
import re
from base64 import b64encode
from uuid import uuid4
from zipfile import ZIP_BZIP2, ZIP_DEFLATED, ZIP_LZMA

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from hypothesis import strategies as st

from backup import archive as backups
from backup import transfers
from prism_core.services.sign_in import user_for
from prism_host.local.kit import KIT_CONFIG_FILE
from prism_host.local.kit.config import read_config
from prism_host.local.kit.scaffold import KIT
from prism_host.protocol.errors import PrismError
from prism_host.protocol.limits import MEGABYTE
from tests.backup.support import FIRST_FORMAT, another_prism, files_in
from tests.bad_input.calls import assert_no_faults, is_clear
from tests.bad_input.caps import capped
from tests.bad_input.values import ALIAS_BOMB, BAD_VALUES
from tests.bad_input.zips import (
    BACKUP,
    declaring,
    files_of,
    open_backup,
    open_export,
    open_upload,
    zip_of,
)
from tests.fixtures import OPERATOR

EXPORT = files_in(FIRST_FORMAT / "export")
_FIELD = re.compile(rb"^ *(?:- )?(\w+): (.+)$", re.MULTILINE)


def as_parcel(content):
    transfers.path_of(parcel := str(uuid4())).write_bytes(content)
    return parcel


def fault_of(work, *arguments, **options):
    """What is wrong with how `work` ends, unless it is with a result or a clear refusal."""
    try:
        work(*arguments, **options)
    except PrismError as error:
        return None if is_clear(error.as_json()["error"]) else str(error)[:200]
    except Exception as error:
        return repr(error)[:200]
    return None


def test_an_import_takes_or_skips_each_bad_file(call, pid, thorough):
    texts = {bad.name: bad.json for bad in BAD_VALUES} | {"aliases": f"a\n{ALIAS_BOMB}"}
    forms = {
        "adr/0001-a.md": "---\ntitle: {0}\ntags: {0}\ndate: {0}\nsupersedes: {0}\n---\n# A\n",
        "adr/0002-b.md": "# ADR-{0}\n\nDate: {0}\nStatus: superseded by ADR-{0} [a](%00{0})\n",
        "_TODO.md": "- [ ] Sail #source/{0} @completed({0})\n",
        "_decisions_log.md": "## ADR-{0} {0}\n\nStatus: {0}\n",
    }
    files = [
        {"path": f"{number}/{path}", "content": b64encode(form.format(text).encode()).decode()}
        for number, text in enumerate(texts.values())
        for path, form in forms.items()
        if len(text) < (8000 if thorough else 30) or path.endswith("a.md")
    ]
    snapshot = {"method": "folder", "path": "", "trees": [{"root": "docs", "files": files}]}

    with capped(seconds=120):
        call("prism_import_snapshot", pid=pid, snapshot=snapshot)
        applied = call("prism_import_snapshot", pid=pid, snapshot=snapshot, dry_run=False)

    assert applied["applied"]
    reasons = " ".join(each["reason"] for each in applied["skipped"])
    assert "20 YAML aliases" in reasons
    assert "32 levels" in reasons


@pytest.mark.parametrize("opened", [open_upload, open_export, open_backup])
@pytest.mark.parametrize("compression", [ZIP_DEFLATED, ZIP_BZIP2])
def test_a_zip_that_lies_about_its_size_is_not_unpacked(db, bombs, opened, compression):
    with capped(seconds=10, megabytes=32):
        assert fault_of(opened, bombs[compression]) is None


@pytest.fixture(scope="module")
def bombs():
    """Each holds 64 MB, and says 100 bytes."""
    files = {f"{backups.MANIFEST}": bytes(64 * MEGABYTE)}
    named = {kind: zip_of(files, kind) for kind in (ZIP_DEFLATED, ZIP_BZIP2)}
    return {kind: declaring(content, 100) for kind, content in named.items()}


def test_an_uploaded_bomb_is_refused_on_its_page(client, project):
    client.force_login(user_for(OPERATOR))
    bomb = SimpleUploadedFile("a.zip", declaring(zip_of({"a.md": "a"}), 4000 * MEGABYTE))
    fields = {"project": project.pid, "method": "folder", "archive": bomb}

    page = client.post("/admin/migration/plan/upload/", fields)

    assert "(200 MB)" in page.content.decode()


@pytest.mark.parametrize(
    "names",
    [
        ["a/" * 1500 + "a.md"],
        ["a/" * 900 + "a.md"],
        ["a" * 300 + ".md"],
        ["a" * 300 + "/a.md"],
        ["a", "a/b.md"],
        ["a/b.md", "a"],
        [".", "C:"],
    ],
    ids=lambda names: str(names)[:20],
)
def test_an_upload_may_name_its_files_anything(names):
    assert fault_of(open_upload, zip_of(dict.fromkeys(names, "Words"))) is None


def test_a_damaged_zip_is_read_or_refused(db, fuzz):
    files = {backups.MANIFEST: "{}" * 20, "docs/é.md": "Words " * 20}
    wholes = [zip_of(files, kind) for kind in (ZIP_DEFLATED, ZIP_BZIP2, ZIP_LZMA)]

    def check(drawn):
        whole, changes = drawn
        damaged = bytearray(whole)
        for position, byte in changes:
            damaged[position % len(damaged)] = byte
        for opened in (open_upload, open_export, open_backup):
            assert fault_of(opened, bytes(damaged)) is None

    change = st.tuples(st.integers(0, 400), st.integers(0, 255))
    fuzz(check, st.tuples(st.sampled_from(wholes), st.lists(change, min_size=1, max_size=4)), 30)


def test_a_rebuild_takes_or_names_each_bad_field(call, chosen):
    def rebuild(path, span, bad):
        edited = EXPORT[path][: span[0]] + bad.json.encode() + EXPORT[path][span[1] :]
        with another_prism():
            call.by(OPERATOR)("prism_rebuild", parcel=as_parcel(zip_of(EXPORT | {path: edited})))

    fields = {
        (path.split("/")[-2].partition("-")[0] == "entities", found[0].split(b":")[0]): (
            path,
            found,
        )
        for path, content in EXPORT.items()
        if "/" in path
        for found in _FIELD.finditer(content)
    }
    cases = [(*field, bad) for field in fields.values() for bad in BAD_VALUES]
    assert_no_faults(
        (f"{bad.name} in {found[1]} of {path}", fault_of(rebuild, path, found.span(2), bad))
        for path, found, bad in chosen(cases, key=lambda case: case[2].types)
    )


def test_a_rebuild_refuses_aliases(call):
    files = {"inbox/ledger.yaml": f"prism_format: 1\n{ALIAS_BOMB}"}

    with capped(seconds=10, megabytes=256):
        rebuilt = call.by(OPERATOR)("prism_rebuild", parcel=as_parcel(zip_of(files)))

    assert rebuilt["malformed"] == [
        "inbox/ledger.yaml, line 3: an export has no YAML tags or aliases"
    ]


def test_a_backup_with_a_bad_manifest_is_refused(db, chosen):
    files = files_of(BACKUP)
    manifest = json.loads(files[backups.MANIFEST])

    def restore(name, bad):
        edited = json.dumps(manifest | {name: "<bad>"}).replace('"<bad>"', bad.json)
        open_backup(zip_of({backups.MANIFEST: edited}))

    cases = chosen([(name, bad) for name in manifest for bad in BAD_VALUES], lambda case: case[0])
    assert_no_faults((f"{bad.name} in {n}", fault_of(restore, n, bad)) for n, bad in cases)


def test_a_backup_with_a_bad_row_is_refused(db):
    files = files_of(BACKUP) | {"tables/inbox_inboxitem.tsv": b"a\0\xed\xa0\x80\t1e999\n"}

    with pytest.raises(PrismError, match=r"rows do not fit their tables \(inbox_inboxitem, line 1"):
        open_backup(zip_of(files))


def test_kit_settings_are_read_or_refused(tmp_path, chosen):
    config = json.loads((KIT / "config.json").read_bytes()) | {"project": {"name": "harbor"}}

    def marked(value):
        yield "<bad>"
        if isinstance(value, dict):
            yield from (value | {key: each} for key in value for each in marked(value[key]))
        elif isinstance(value, list) and value:
            yield from ([each, *value[1:]] for each in marked(value[0]))

    def read(text, bad):
        (tmp_path / KIT_CONFIG_FILE).write_text(text.replace('"<bad>"', bad.json))
        read_config(tmp_path).settings.model_dump_json()

    cases = [(json.dumps(each), bad) for each in marked(config) for bad in BAD_VALUES]
    some = [*chosen(cases, key=lambda case: case[0]), *chosen(cases, key=lambda case: case[1])]
    assert_no_faults(
        (f"{bad.name} after {text.partition('<bad>')[0][-30:]}", fault_of(read, text, bad))
        for text, bad in some
    )
