"""The Celery app. A web process loads it at its first job, which may never come."""

from celery import Celery
from django.conf import settings
from kombu.exceptions import OperationalError as BrokerError

from prism_core.broker_address import broker_address
from prism_host.launcher.demand import ask_for_worker

app = Celery("prism")
app.config_from_object("django.conf:settings", namespace="CELERY")
_address, _tls = broker_address(settings.REDIS_URL)
app.conf.update(broker_url=_address, broker_use_ssl=_tls)
# Otherwise only the thread that made the app would find it.
app.set_default()


def send(task: str, arguments: list[str]) -> bool:
    """False if Redis is out of reach."""
    try:
        app.send_task(task, arguments, retry=False, ignore_result=True)
    except BrokerError:
        return False
    ask_for_worker(settings.PRISM_HOME)
    return True
