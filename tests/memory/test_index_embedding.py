import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest.mock import Mock
from uuid import uuid4

import huggingface_hub
import pytest

from memory.index import embedder, embedding, model_files, neighbours, passages, rebuilding, writer
from memory.models import Pair, Passage
from prism_core.models import Job
from prism_host.protocol.errors import UnavailableError
from tests.fixtures import OPERATOR, run_jobs
from tests.memory.recalling import ON_RABBITMQ, ON_REDIS

NOTE = "Passwords are hashed with argon2."
PARAPHRASE = "protecting login credentials"


@pytest.fixture
def real_files():
    """The real model's files, by their names within its folder."""
    names = (embedder.TOKENIZER, embedder.WEIGHTS)
    return {each[0]: model_files.require(embedder.model_name(), each) for each in names}


@pytest.fixture
def hub(real_files, settings, monkeypatch, tmp_path):
    """An empty cache, and a hub that serves the real model and lists what it was asked for."""
    asked = []

    def download(repository, name, *, local_dir, **_):
        asked.append(name)
        copy(real_files[name], local_dir / name)

    monkeypatch.setenv("PRISM_CACHE", str(tmp_path))
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    settings.PRISM_EMBEDDING_MODEL = f"example/{tmp_path.name}"
    return asked


def copy(source, target):
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(source, target)


def test_without_a_model_a_write_is_kept_and_the_index_catches_up_after_a_repair(
    memory, project, real_files, settings, tmp_path
):
    settings.PRISM_EMBEDDING_MODEL = str(tmp_path)
    embedder.warm_up()
    stored = memory.call("prism_remember", pid=memory.pid, text=NOTE)
    assert "degraded" in stored["warnings"][0]
    answer = memory.ask("argon2")
    assert [hit["id"] for hit in answer["results"]] == [stored["id"]]
    assert answer["provenance"]["degraded"]
    assert "tokenizer.json is missing" in answer["warnings"][0]
    embedding.catch_up_once_repaired()
    assert not Job.objects.filter(kind="embed_passages").exists()

    for name, source in real_files.items():
        copy(source, tmp_path / name)
    assert writer.count_pending(project.namespace) == 1
    memory.catch_up()
    assert writer.count_pending(project.namespace) == 0
    assert memory.ids(PARAPHRASE) == [stored["id"]]
    assert memory.ask(PARAPHRASE)["warnings"] == []


def test_a_model_that_comes_back_during_a_recall_calls_for_no_rebuild(memory, monkeypatch):
    memory.store(NOTE)
    broken = UnavailableError("model_unavailable", "It is missing.", "Fetch it.")
    monkeypatch.setattr(embedder, "load", Mock(side_effect=[broken, embedder.load()]))
    answer = memory.ask("argon2")
    assert answer["provenance"]["legs"] == ["keyword"]
    assert ["It is missing" in warning for warning in answer["warnings"]] == [True]


def test_a_job_gives_the_same_vectors_as_a_write(memory, monkeypatch):
    text = "# Café 🙂\n\n" + "Some words of a long text. " * 60
    at_once = memory.store(text, thread="a")
    monkeypatch.setattr(writer, "EMBEDDING_SECONDS", -1)
    monkeypatch.setattr(embedding, "TURN_SECONDS", -1)
    monkeypatch.setattr(embedding, "BATCH", 2)
    later = memory.store(text, thread="b")

    def vectors(record):
        rows = Passage.objects.filter(record=record).order_by("id")
        return [(row.model, row.vector) for row in rows]

    assert vectors(later) == vectors(at_once)
    assert Job.objects.filter(kind="embed_passages", status="succeeded").count() > 1


def change_model(monkeypatch):
    read = embedder.Network.read
    monkeypatch.setattr(embedder.Network, "read", lambda self, text: read(self, text)[:, :128])
    smaller = embedder.Embedder(embedder.model_name())
    monkeypatch.setattr(embedder, "load", lambda: smaller)
    return smaller


@pytest.mark.parametrize("seconds_a_turn", [10, -1])
def test_after_a_change_of_model_recall_goes_on_and_old_records_are_embedded_again(
    memory, monkeypatch, seconds_a_turn
):
    old = memory.store(NOTE, title="Secrets")
    monkeypatch.setattr(rebuilding, "_DISCARDED_AT_ONCE", 1)
    monkeypatch.setattr(embedding, "TURN_SECONDS", seconds_a_turn)
    smaller = change_model(monkeypatch)

    new = memory.store("Tokens are hashed with SHA-256.")
    answer = memory.ask("hashed")
    assert {hit["id"] for hit in answer["results"]} == {old, new}
    assert "still being embedded" in answer["warnings"][0]

    rebuilding.request_change_of_model()
    run_jobs()

    assert set(Passage.objects.values_list("model", flat=True)) == {smaller.signature}
    answer = memory.ask(PARAPHRASE)
    first = answer["results"][0]
    assert (first["id"], first["legs"], answer["warnings"]) == (old, ["vector"], [])


def test_a_note_written_during_a_change_of_model_is_paired_once_that_is_over(
    memory, project, monkeypatch
):
    old = memory.store(ON_REDIS)
    change_model(monkeypatch)
    assert writer.count_pending(project.namespace) == 1

    new = memory.store(ON_RABBITMQ)
    memory.catch_up()
    assert writer.count_pending(project.namespace) == 2

    rebuilding.request_change_of_model()
    run_jobs()
    memory.catch_up()
    assert writer.count_pending(project.namespace) == 0
    assert Pair.objects.filter(earlier=old, later=new).exists()


def test_vectors_are_kept_while_the_model_is_the_same_or_does_not_work(memory, settings, tmp_path):
    memory.store(NOTE)
    rebuilding.request_change_of_model()
    settings.PRISM_EMBEDDING_MODEL = str(tmp_path)
    rebuilding.request_change_of_model()
    assert not Job.objects.filter(kind="change_model").exists()


def test_forgetting_leaves_nothing_in_the_index(memory):
    newest = memory.revise(memory.store(NOTE, title="Secrets"), "Now with scrypt.")
    memory.call.by(OPERATOR)("prism_record", action="forget", id=newest)
    assert not Passage.objects.exists()


def test_a_cached_model_needs_no_network_and_a_damaged_one_is_fetched_again(hub):
    embedder.fetch_model()
    embedder.fetch_model()
    assert len(hub) == 2
    Path(model_files.require(embedder.model_name(), embedder.WEIGHTS)).write_bytes(b"half")
    with pytest.raises(UnavailableError):
        embedder.load()
    embedder.fetch_model()
    assert embedder.load().embed("whole again").shape == (384,)


def test_those_who_need_a_model_at_once_download_it_once(hub):
    with ThreadPoolExecutor() as starters:
        signatures = set(starters.map(lambda _: embedder.fetch_model().signature, range(3)))
    assert (len(signatures), len(hub)) == (1, 2)


def test_a_failed_download_names_its_cause(hub, monkeypatch):
    def refuse(*_, **__):
        raise OSError("No space left on device")

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", refuse)
    with pytest.raises(UnavailableError, match="No space left on device"):
        embedder.fetch_model()


@pytest.mark.parametrize("title", ["", "Passwords"])
def test_a_note_is_embedded_once_though_begun_before_its_write(memory, monkeypatch, title):
    neighbours.direction_of_change(embedder.load())
    embed, seen = embedder.Embedder.embed, []
    monkeypatch.setattr(
        embedder.Embedder, "embed", lambda self, text: seen.append(text) or embed(self, text)
    )
    stored = memory.store(f"{NOTE} {uuid4()}", title=title)
    assert len(seen) == Passage.objects.filter(record=stored).exclude(vector=None).count() > 0


DENSE = {
    "japanese": "港の倉庫には古い地図と航海の記録が保管されている。" * 38,
    "code": "x[i]=f(a[0],b->c)&0xff;" * 42,
    "long headings": f"# {'항구의 창고 ' * 28}\n\n## {'오래된 지도 ' * 28}\n\n" + "기록. " * 400,
}


def unread_passages():
    texts = Passage.objects.filter(end__gt=0).values_list("heading", embedding.BODY)
    shares = (embedder.load().share_of_input(passages.with_heading(*each)) for each in texts)
    return sum(share >= 1 for share in shares)


@pytest.mark.parametrize("text", DENSE.values(), ids=DENSE)
def test_the_end_of_a_dense_text_is_embedded_too(call, pid, text):
    call("prism_remember", pid=pid, text=f"{text} {NOTE}")
    assert unread_passages() == 0
    (hit,) = call("semantic_recall", pid=pid, query=NOTE)["results"]
    assert "argon2" in hit["text"]


def test_what_was_indexed_without_measuring_is_cut_again(call, pid, settings, tmp_path):
    model, settings.PRISM_EMBEDDING_MODEL = settings.PRISM_EMBEDDING_MODEL, str(tmp_path)
    for text in (DENSE["code"], NOTE):
        call("prism_remember", pid=pid, text=text)
    settings.PRISM_EMBEDDING_MODEL = model
    assert unread_passages() == 1

    rebuilding.request_measuring()
    run_jobs()

    assert unread_passages() == 0
    assert set(Passage.objects.values_list("is_measured", "model")) == {
        (True, embedder.load().signature)
    }
