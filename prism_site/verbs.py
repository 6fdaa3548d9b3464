from prism_core.caller import Caller, Role
from prism_core.registry import verb
from prism_core.schemas import Result
from prism_host.protocol.arguments import Arguments
from prism_site import demo


class DemoOut(Result):
    pid: str
    name: str
    created: bool
    # A question whose answer was another on that day.
    question: str
    as_of: str


@verb(Role.OPERATOR, toolset=None)
def prism_demo(caller: Caller, args: Arguments) -> DemoOut:
    """Load a small invented project, with things to review. Safe to repeat."""
    project, created = demo.load_demo(caller)
    past = project.created_at - demo.TO_THE_PAST
    return DemoOut(
        pid=project.pid,
        name=project.name,
        created=created,
        question=demo.QUESTION,
        as_of=past.date().isoformat(),
    )
