import io
import stat
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from migration.models import Plan
from tests.fixtures import OPERATOR, run_jobs
from tests.migration.support import SAMPLES, day

UPLOAD = "/admin/migration/plan/upload/"


def zipped(files):
    content = io.BytesIO()
    with ZipFile(content, "w", ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return content.getvalue()


@pytest.fixture
def upload(admin_client, project):
    def send(content, method="folder"):
        archive = SimpleUploadedFile("upload.zip", content)
        form = {"project": project.pid, "method": method, "archive": archive}
        return admin_client.post(UPLOAD, form, follow=True)

    return send


def test_a_zipped_vault_is_previewed_unticked_applied_and_undone(upload, admin_client, imports):
    paths = [path for path in SAMPLES.rglob("*") if path.is_file()]
    # As PowerShell zips it.
    files = {"DFW\\" + "\\".join(p.relative_to(SAMPLES).parts): p.read_bytes() for p in paths}
    page = upload(zipped(files), "dfw")
    assert "8 todos" in page.text

    address, items = page.request["PATH_INFO"], Plan.objects.get().items
    ticks = {
        "shown": [i.id for i in items.all()],
        "ticked": [i.id for i in items.exclude(kind="todo")],
    }
    admin_client.post(address, ticks | {"action": "apply"})
    run_jobs()
    assert (len(imports.records()), imports.records(kind="todo")) == (14, [])
    assert day(imports.get("SPEC-1")) == (None, None)
    assert upload(zipped(files), "dfw").context["summary"].changes == {"unchanged": 14}

    admin_client.post(address, {"action": "undo"})
    run_jobs()
    assert imports.records() == []


def test_entries_that_lead_outside_are_skipped_and_text_stays_text(upload):
    link = ZipInfo("link.md")
    link.external_attr = stat.S_IFLNK << 16
    page = upload(
        zipped({"a.md": "# <script>x</script>", "../up.md": "U", "/top.md": "T", link: "a.md"})
    )

    plan = Plan.objects.get()
    assert [item.source_file for item in plan.items.all()] == ["a.md"]
    assert sorted(each["path"] for each in plan.skipped) == ["link.md", "top.md", "up.md"]
    assert "<script>x" not in page.text


def test_a_zip_bomb_and_a_file_that_is_no_zip_are_refused(upload):
    assert "200 MB" in upload(zipped({"a.md": bytes(201 * 2**20)})).text
    assert "not a readable zip" in upload(b"Just text").text
    assert not Plan.objects.exists()


def test_a_stranger_cannot_upload(client, db):
    assert "/admin/login/" in client.get(UPLOAD).url


def test_a_preview_is_ticked_whole_and_offers_no_import_once_it_is_outdated(upload, admin_client):
    files = zipped({"a.md": "First.", "b.md": "Other.", "c.md": "Third."})
    address, twin = (upload(files).request["PATH_INFO"] for _ in range(2))
    items = Plan.objects.last().items
    for action, ticked in (("tick_none", 0), ("tick_all", 3)):
        admin_client.post(address, {"action": action})
        assert items.filter(is_ticked=True).count() == ticked

    admin_client.post(address, {"action": "apply", "shown": [items.first().id]})
    run_jobs()

    assert "2 notes" in admin_client.get(address).text
    outdated, empty = admin_client.get(twin).text, upload(zipped({"logo.png": "x"})).text
    assert ("Preview it again" in outdated, "nothing to import" in empty) == (True, True)
    assert 'value="apply"' not in outdated + empty


def test_a_destroyed_projects_imports_are_gone(upload, admin_client, call, pid):
    address = upload(zipped({"a.md": "First."})).request["PATH_INFO"]

    call.by(OPERATOR)("prism_destroy", pid=pid)

    assert "not here any more" in admin_client.get(address, follow=True).text
