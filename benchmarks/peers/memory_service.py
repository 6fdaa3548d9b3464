"""mcp-memory-service, over MCP, on its sqlite-vec store and its ONNX runtime."""

import hashlib
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from benchmarks.peers import models
from benchmarks.peers.environments import WORKERS, Environment, made_once, run, variables
from benchmarks.peers.plan import Project
from benchmarks.peers.sessions import (
    RANKING_PARTS,
    Peer,
    Row,
    Session,
    content,
    mcp_client,
    text_of,
)
from benchmarks.sets import SetRecord
from benchmarks.systems import TOP

_VERSION = "12.4.0"
_PACKAGE = f"mcp-memory-service[sqlite]=={_VERSION}"
_RERANKER = "ms-marco-MiniLM-L-6-v2"
# Only its export to ONNX needs torch, which must not weigh on the server that is measured.
_EXPORTER = Environment(
    "reranker-export", pip=(_PACKAGE, "transformers>=5.5,<6", "onnx"), conda=("pytorch-cpu",)
)


class MemoryService(Peer):
    name = "mcp-memory-service"
    version = _VERSION
    environment = Environment(name, pip=(_PACKAGE, "tokenizers<1"))

    def fill(self, home: Path, records: Sequence[SetRecord]) -> None:
        script = [self.programs / "python", WORKERS / "load_memory_service.py"]
        run(script, self._variables(home), json.dumps([content(record) for record in records]))

    @contextmanager
    def open(self, project: Project, options: Mapping[str, Any]) -> Iterator[Session]:
        home = self.new_home(project)
        ids = {_hash(record): record.id for record in reversed(project.records)}
        env = self._variables(home)
        if options.get("rerank"):
            env |= {
                "MCP_RERANK_ENABLED": "true",
                "MCP_RERANK_MODEL": _RERANKER,
                "MCP_RERANK_CANDIDATES": "30",
                "MCP_QUALITY_ONNX_MODEL_DIR": str(reranker_folder()),
            }

        def search(query: str) -> tuple[list[str], float]:
            arguments = {"query": query, "limit": TOP, **options}
            result, milliseconds = client.call("memory_search", arguments)
            if (answer := text_of(result)).startswith("Error"):
                raise SystemExit(f"{self.name}: {answer}")
            hashes = re.findall(r"^   Hash: (\w{64})$", answer, re.MULTILINE)
            return [ids[found] for found in hashes], milliseconds

        def write(record: SetRecord) -> float:
            ids[_hash(record)] = record.id
            # Without a conversation it looks for a similar record first, and drops the new one.
            note = {"content": content(record), "conversation_id": "benchmark"}
            return client.call("memory_store", note)[1]

        with mcp_client([self.programs / "memory", "server"], env) as client:
            yield Session(search, write, client.process, client.began)
        if "rerank degraded" in (log := (home / "stderr.log").read_text()):
            raise SystemExit(f"{self.name} searched without its reranker:\n{log[-2000:]}")

    def _variables(self, home: Path) -> dict[str, str]:
        model = home / ".cache/mcp_memory/onnx_models/all-MiniLM-L6-v2/onnx"
        model.parent.mkdir(parents=True, exist_ok=True)
        model.unlink(missing_ok=True)
        model.symlink_to(models.embedding_model())
        return variables(home) | {
            "MCP_MEMORY_STORAGE_BACKEND": "sqlite_vec",
            "MCP_MEMORY_SQLITE_PATH": str(home / "memories.db"),
            "MCP_MEMORY_USE_ONNX": "1",
            "MCP_MEMORY_ONNX_ALLOW_DOWNLOAD": "0",
            "MCP_MEMORY_ALLOW_HASH_EMBEDDINGS": "0",
            "EMBEDDING_FOLDER": str(models.embedding_model()),
            "MCP_MDNS_ENABLED": "false",
        }


def reranker_folder() -> Path:
    """Its cross-encoder, exported by the peer's own code."""

    def export(folder: Path) -> None:
        python = _EXPORTER.installed() / "bin/python"
        code = (
            "from mcp_memory_service.quality.onnx_ranker import ONNXRankerModel as Ranker\n"
            "from mcp_memory_service.quality.config import SUPPORTED_MODELS as models\n"
            # The hub has renamed the model since.
            f"models['{_RERANKER}']['hf_name'] = 'cross-encoder/ms-marco-MiniLM-L6-v2'\n"
            f"Ranker('{_RERANKER}')"
        )
        env = variables(folder, online=True) | {"MCP_QUALITY_ONNX_MODEL_DIR": str(folder)}
        run([python, "-I", "-c", code], env)

    return made_once("reranker", _PACKAGE, export)


def _hash(record: SetRecord) -> str:
    return hashlib.sha256(content(record).strip().lower().encode()).hexdigest()


def rows(scratch: Path) -> list[Row]:
    peer = MemoryService(scratch)
    reranked = {"mode": "hybrid", "rerank": True}
    return [
        Row(peer.name, peer),
        Row(f"{peer.name}, hybrid", peer, {"mode": "hybrid"}, RANKING_PARTS),
        Row(f"{peer.name}, reranked", peer, reranked, RANKING_PARTS, reranks=True, small_only=True),
    ]
