from datetime import timedelta

from prism_core.jobs import every
from recall import unasked


@every(timedelta(hours=6))
def delete_old_hook_outputs() -> None:
    unasked.delete_old_outputs()
