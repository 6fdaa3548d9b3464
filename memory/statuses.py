"""Which statuses are in force. The closed set, and its synonyms, are part of the protocol."""

from prism_host.protocol.statuses import Status, status_named, statuses_of, synonyms_of

__all__ = ["Status", "status_named", "statuses_of", "synonyms_of"]

# It holds, and nothing more needs saying.
PLAIN = (Status.ACCEPTED, Status.ACTIVE, Status.OPEN)
# It holds, and is not finished: the briefing lists it.
IN_FORCE = (*PLAIN, Status.IN_PROGRESS, Status.BLOCKED)
# It holds, or was carried out.
EFFECTIVE = (*IN_FORCE, Status.DONE)
# It replaces what it supersedes. Finishing or replacing a plan does not bring back the one before.
COUNTING = (*EFFECTIVE, Status.SUPERSEDED)
# It does not hold yet.
UNDECIDED = (Status.PROPOSED, Status.DRAFT)


def status_if_unknown(kind: str) -> Status:
    """For words that name no status. Nothing is in force unless it says so, but no todo is lost."""
    return Status.OPEN if kind == "todo" else Status.PROPOSED
