from typing import Literal

from prism_core import jobs
from prism_core.caller import Caller, Role
from prism_core.models import Job
from prism_core.registry import verb
from prism_host.protocol.arguments import Arguments
from trigraph import tasks
from trigraph.neo4j import operations
from trigraph.neo4j.operations import Rebuilt, Verified


class Neo4jArguments(Arguments):
    action: Literal["rebuild", "verify"]
    take_over: bool = False


@verb(Role.OPERATOR, toolset=None)
def prism_neo4j(caller: Caller, args: Neo4jArguments) -> Rebuilt | Verified | Job:
    """Rebuild the tri-graph's copy in Neo4j, or verify it against PostgreSQL.

    With `take_over`, a rebuild erases the copy of another database.
    """
    operations.require_usable(caller)
    if args.action == "verify":
        return jobs.enqueue(caller, tasks.verify_neo4j)
    return jobs.enqueue(caller, tasks.rebuild_neo4j, take_over=args.take_over)
