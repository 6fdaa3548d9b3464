"""Short ways to store and to ask, for the tests of recall."""

from memory import pairing
from memory.index import embedding
from tests.fixtures import run_jobs

ON_REDIS = "The job queue runs on Redis."
ON_RABBITMQ = "We moved the job queue from Redis to RabbitMQ."
ON_POSTGRESQL = "RabbitMQ is gone: the job queue now lives in PostgreSQL."

FILLER = [
    "The database pool is sized by the number of workers.",
    "We set the maximum size of the pool after a load test.",
    "The app reads its source from a db module.",
    "An error is logged when the upload is too large.",
    "Lunch is at noon on Fridays.",
    "The staging server restarts every night.",
]


class Memory:
    def __init__(self, call, pid):
        self.call = call
        self.pid = pid

    def store(self, text, **fields):
        return self.call("prism_remember", pid=self.pid, text=text, **fields)["id"]

    def store_all(self, texts, **fields):
        notes = [{"text": text, **fields} for text in texts]
        return self.call("prism_remember_many", pid=self.pid, records=notes)["ids"]

    def catch_up(self):
        """Do the worker's recurring checks, and the jobs that they ask for."""
        for check in (embedding.catch_up_once_repaired, pairing.request_pairing):
            check()
            run_jobs()

    def revise(self, record_id, text):
        return self.call("prism_record", action="revise", id=record_id, text=text)["id"]

    def ask(self, query, **options):
        return self.call("semantic_recall", pid=self.pid, query=query, **options)

    def hits(self, query, **options):
        return self.ask(query, **options)["results"]

    def ids(self, query, **options):
        return [hit["id"] for hit in self.hits(query, **options)]

    def marks(self, query, **options):
        return [(hit["id"], hit["temporal"]) for hit in self.hits(query, **options)]
