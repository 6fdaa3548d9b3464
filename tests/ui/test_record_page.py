import pytest

from memory.admin.diff import compare
from memory.models import Record
from prism_core.markdown import render_markdown


def page_of(record):
    return f"memory/record/{record['id']}/change/"


def test_a_revision_shows_the_words_that_changed(visitor, call, pid):
    first = call("prism_record", action="create", pid=pid, text="A hold lasts **10** minutes.")
    second = call(
        "prism_record", action="revise", id=first["id"], text="A hold lasts **15** minutes."
    )

    page = visitor.get(page_of(second)).text

    assert "<strong>15</strong>" in page
    assert "<del>A hold lasts **<mark>10</mark>** minutes.</del>" in page
    assert "This is revision 1 of 2" in visitor.get(page_of(first)).text


def test_a_diff_of_a_long_text_shows_only_what_is_near_the_change():
    lines = [f"line {n}" for n in range(50_000)]
    changed = [*lines[:20_000], "new", *lines[20_000:]]

    blocks = compare("\n".join(lines), "\n".join(changed))

    assert [(block.kind, block.pieces[0][0]) for block in blocks] == [
        ("same", "line 19998\nline 19999"),
        ("added", "new"),
        ("same", "line 20000\nline 20001"),
    ]


def test_a_retired_record_leaves_the_list_and_a_forgotten_one_the_store(visitor, call, pid):
    note = call("prism_remember", pid=pid, text="Short-lived")

    visitor.post(page_of(note), action="retire")
    assert "Short-lived" not in visitor.get("memory/record/").text
    assert "Short-lived" in visitor.get("memory/record/", show="retired").text

    visitor.post(page_of(note), action="forget")
    assert not Record.objects.exists()
    assert "not here any more" in visitor.get(page_of(note)).text


@pytest.mark.parametrize(
    ("text", "html"),
    [
        ("<script>x()</script>", "&lt;script&gt;x()&lt;/script&gt;"),
        ("[a](javascript:x())", "[a](javascript:x())"),
        ("[a](/admin/logout/)", '<a rel="noopener noreferrer nofollow">a</a>'),
        (
            "![map](https://a.example/m.png)",
            '<a href="https://a.example/m.png" rel="noopener noreferrer nofollow">Image: map</a>',
        ),
    ],
)
def test_markdown_runs_nothing_and_fetches_nothing(text, html):
    assert render_markdown(text) == f"<p>{html}</p>\n"


def test_a_bad_time_on_the_recall_page_is_explained(visitor):
    assert (
        "neither a time nor a known git tag" in visitor.get("recall/", query="a", as_of="May").text
    )


def test_a_record_is_superseded_and_brought_back_on_its_page(visitor, call, pid):
    old, new = (call("prism_decide", pid=pid, title=each, decision=each) for each in "AB")

    visitor.post(page_of(old), action="supersede", by="ADR-2")
    assert call("prism_record", action="get", id=old["id"])["superseded_by"] == new["id"]

    call("prism_record", action="revise", id=new["id"], status="proposed")
    assert "would supersede this. It is proposed." in visitor.get(page_of(old)).text

    visitor.post(page_of(old), action="unsupersede", target=new["id"])
    call("prism_record", action="revise", id=new["id"], status="accepted")
    assert call("prism_record", action="get", id=old["id"])["status"] == "accepted"
