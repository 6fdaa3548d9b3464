"""The query's vector, in which each word counts by how rare it is among the records searched."""

import math
from concurrent.futures import Future
from typing import NamedTuple

import numpy as np

from memory.index import embedder, terms
from memory.index.arrays import Floats
from memory.index.corpus import Corpus
from prism_host.protocol.errors import UnavailableError

# A few records say little of what is common, so they count as if this many more lacked every word.
_UNRELATED_PASSAGES = 100


class Vectors(NamedTuple):
    # For the ranking. Among notes on Redis, "is Redis backed up?" is mostly about backups.
    weighted: Floats
    # As records are embedded. Its cosines mean the same in every project, as relevance needs.
    plain: Floats

    @classmethod
    def of(cls, reading: embedder.Reading, corpus: Corpus) -> "Vectors":
        found = [terms.analyse(word)[:1] for word in reading.words]
        places = [place for place, each in enumerate(found) if each]
        if not places:
            return cls(reading.vector, reading.vector)
        holders = corpus.count_holders([found[place][0] for place in places])
        passages = corpus.worded_passage_count + _UNRELATED_PASSAGES
        weights = np.array([math.log(passages / (count + 0.5)) for count in holders], np.float32)
        return cls(embedder.unit(weights @ reading.word_vectors[places]), reading.vector)


class QueryVector:
    """Embedded on another thread, while the graph, the index and the keywords are looked up."""

    def __init__(self, query: str) -> None:
        self._reading: Future[embedder.Reading]
        try:
            model = embedder.load()
        except UnavailableError as error:
            # Without a model, no stored vector is of use.
            self.model, self._reading = "", Future()
            self._reading.set_exception(error)
        else:
            self.model, self._reading = model.signature, embedder.threads.submit(model.read, query)

    def wait(self, corpus: Corpus) -> Vectors:
        """Raises `UnavailableError` if the model does not work."""
        return Vectors.of(self._reading.result(), corpus)
