"""How often each kind of client chooses each task."""

from tests.faults.tasks import changes, graph, imports, records

# Editors have no tools for the rest.
EDITOR = {
    records.note: 25,
    records.todo: 10,
    records.decision: 10,
    records.capture: 10,
    records.recall: 25,
    graph.transition: 10,
    graph.fact: 5,
}
PROGRAM = EDITOR | {
    records.batch: 1,
    records.project: 1,
    records.read: 1,
    graph.rework: 1,
    **dict.fromkeys(changes.TASKS, 1),
    imports.files: 2,
    imports.move_in: 1,
    imports.talk: 5,
    imports.history: 0.5,
    imports.stop_talk: 0.5,
}
OPERATOR = PROGRAM | {
    records.forget: 12,
    imports.forget_talk: 3,
    records.mask: 0.2,
    changes.draft: 1,
}
