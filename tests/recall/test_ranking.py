import json
import subprocess
import sys

import numpy as np
import pytest

from memory.index import embedder
from recall import context
from recall.features import Features
from tests.memory.recalling import FILLER


def test_a_hit_shows_the_parts_that_add_up_to_its_score(memory):
    memory.store_all(FILLER)
    old = memory.store("The build broke on a missing header.", occurred_at="2024-03-04")
    memory.store("The header is back.", supersedes=[old])
    hits = {hit["id"]: hit for hit in memory.hits("what broke the build in March 2024")}
    for hit in hits.values():
        assert sum(hit["score_parts"].values()) == pytest.approx(hit["score"], abs=0.005)
    parts = hits[old]["score_parts"]
    assert set(parts) == {"meaning", "keywords", "coverage", "context", "date", "rules"}
    assert parts["rules"] == pytest.approx(-hits[old]["score"] / 4, abs=0.005)


def test_a_word_that_most_records_have_counts_less_in_the_meaning_of_a_query(memory):
    memory.store("A snapshot is copied to tape every night.", tags=["tape"])

    def meaning():
        return memory.hits("Kubernetes backups", tags=["tape"])[0]["score_parts"]["meaning"]

    alone = meaning()
    memory.store_all([f"Kubernetes runs service {number}." for number in range(30)])
    assert meaning() > alone + 0.02


def test_the_words_of_a_text_add_up_to_its_vector():
    model, text = embedder.load(), "Café's getPool size?"
    reading = model.read(text)
    assert list(filter(str.isalnum, reading.words)) == ["cafe", "s", "getpool", "size"]
    assert np.allclose(embedder.unit(reading.word_vectors.sum(axis=0)), reading.vector, atol=1e-6)
    assert np.array_equal(reading.vector, model.embed(text))


@pytest.mark.parametrize(
    "tokens",
    [
        ["", "get", "##pool", "size", "?", ""],
        ["", "\u2581get", "pool", "\u2581size", "?", ""],
        ["", "get", "pool", "\u0120size", "?", ""],
    ],
    ids=["WordPiece", "SentencePiece", "BPE"],
)
def test_each_kind_of_tokenizer_gives_whole_words(tokens):
    assert embedder._words(tokens) == ([0, 1, 3, 4, 5], ["", "getpool", "size", "?", ""])


def test_the_fitting_script_finds_the_feature_that_tells_the_answer(tmp_path):
    """Each question has two records with the same words, and only the date tells them apart."""
    records, queries = [], []
    for group in "ab":
        for text in FILLER:
            records += [
                {"group": group, "id": text + month, "text": text, "occurred_at": f"{month}-04"}
                for month in ("2024-03", "2024-07")
            ]
            query = f"{text} In March 2024"
            queries.append({"group": group, "query": query, "relevant": [f"{text}2024-03"]})
    for name, lines in {"records": records, "queries": queries}.items():
        (tmp_path / f"dated.{name}.jsonl").write_text("\n".join(map(json.dumps, lines)))
    command = [sys.executable, "-m", "benchmarks.fit_ranking", str(tmp_path)]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert "| All features | 1.000 / 1.000 |" in printed
    assert "| Without `date` | 1.000 / 0.500 |" in printed
    assert all(f"{name}=" in printed for name in Features._fields)
    # Nothing here has a context, so no other reach is clearly better.
    assert f"recall.context.REACH = {context.REACH} " in printed
