"""Starts a home's processes, restarts any that dies, and stops the stores last."""

import logging
import os
import signal
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import ExitStack
from types import FrameType

from filelock import FileLock, Timeout

from prism_host.launcher.address import DEFAULT_PORT, listen
from prism_host.launcher.application import Preparation, Web, Worker
from prism_host.launcher.control import clear_orphans, require_posix, supervisor_lock
from prism_host.launcher.demand import clear_demand
from prism_host.launcher.environment import lasting_settings
from prism_host.launcher.processes import POLL_SECONDS, ProcessRef, Service
from prism_host.launcher.state import SUPERVISOR, State, running_url
from prism_host.launcher.stores import embedded_stores
from prism_host.local.home import Home
from prism_host.local.polling import poll
from prism_host.protocol.errors import PrismError, UnavailableError

logger = logging.getLogger(__name__)

_WATCH_SECONDS = 0.1
_LONGEST_PAUSE_SECONDS = 30
_STABLE_SECONDS = 10


class Supervisor:
    def __init__(self, home: Home, *, host: str, port: int | None, quiet: bool = False) -> None:
        self.home = home
        self.host = host
        self.port = port
        self.quiet = quiet
        self.state = State()

    def run(self, on_ready: Callable[[str], None]) -> None:
        """Serve until told to stop. If the home has a server already, only report its address."""
        require_posix()
        _stop_on_signals()
        try:
            with ExitStack() as running:
                lock = self._open_home()
                if url := self._claim(lock):
                    on_ready(url)
                    return
                running.callback(lock.release)
                services, url = self._start(running)
                on_ready(url)
                self._watch(services)
        except KeyboardInterrupt:
            return
        except OSError as error:
            raise UnavailableError(
                "start_failed",
                f"Prism cannot use its files: {error}.",
                "Check that PRISM_HOME and PRISM_CACHE are folders that you may write to, "
                "on a disk with room.",
            ) from error

    def _open_home(self) -> FileLock:
        self.home.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.home.logs.mkdir(mode=0o700, exist_ok=True)
        logging.basicConfig(filename=self.home.supervisor_log, format="%(asctime)s %(message)s")
        return supervisor_lock(self.home)

    def _claim(self, lock: FileLock) -> str | None:
        """Become the home's one supervisor, or return the address of the one that got there."""

        def try_to_claim() -> str | None:
            try:
                lock.acquire(blocking=False)
            except Timeout:
                return running_url(self.home)
            return None

        return poll(try_to_claim, until=lambda url: url or lock.is_locked, every=POLL_SECONDS)

    def _start(self, running: ExitStack) -> tuple[list[Service], str]:
        clear_orphans(self.home)
        self.state = State.read(self.home)
        usual_port = self.state.port or DEFAULT_PORT
        listener = running.enter_context(listen(self.host, self.port, usual_port=usual_port))
        self.state.processes = {SUPERVISOR: ProcessRef.of(os.getpid())}
        external = bool(os.environ.get("PRISM_DATABASE_URL"))
        # A home counts as having moved to an outside database only once that one has answered.
        self.state.external_database &= external
        self.state.write(self.home)

        clear_demand(self.home)
        stores, web = embedded_stores(self.home), Web(self.home, listener)
        preparation, worker = Preparation(self.home, quiet=self.quiet), Worker(self.home)
        for service in (*stores, preparation, worker, web):
            running.callback(service.stop)
        self._start_serving(stores, preparation, web)

        url = f"http://{web.address}"
        self.state.port = web.port
        self.state.external_database = external
        self.state.settings = lasting_settings()
        running.callback(self._publish, None)
        self._publish(url)
        return [*stores, worker, web], url

    def _start_serving(self, stores: list[Service], preparation: Preparation, web: Web) -> None:
        """Most starts have nothing to prepare, so the web process loads while the stores start."""
        # The key is stored by a home's first preparation.
        if self.home.secret_key_file.exists():
            web.start(check=True)
            self._note(web)
        for store in stores:
            self._launch(store)
        for store in stores:
            store.wait_until_ready()
        if web.process and web.becomes_ready():
            return
        web.stop()
        for service in (preparation, web):
            self._launch(service)
            service.wait_until_ready()

    def _launch(self, service: Service) -> None:
        service.start()
        self._note(service)

    def _note(self, service: Service) -> None:
        if service.process:
            self.state.processes[service.name] = service.process
            self.state.write(self.home)

    def _publish(self, url: str | None) -> None:
        self.state.url = url
        if self.home.state_file.exists():
            self.state.write(self.home)

    def _watch(self, services: list[Service]) -> None:
        restarted_at: dict[str, float] = defaultdict(float)
        pauses: dict[str, float] = defaultdict(float)
        # Once the home is deleted no command can find this server, so it must not linger.
        while self.home.state_file.exists():
            for service in services:
                lifetime = time.monotonic() - restarted_at[service.name]
                pause = pauses[service.name]
                if service.is_running():
                    pauses[service.name] = pause if lifetime < _STABLE_SECONDS else 0
                elif not service.is_wanted():
                    service.stop()
                elif lifetime >= pause:
                    self._restart(service)
                    restarted_at[service.name] = time.monotonic()
                    pauses[service.name] = min(2 * pause + 1, _LONGEST_PAUSE_SECONDS)
            time.sleep(_WATCH_SECONDS)

    def _restart(self, service: Service) -> None:
        if service.process:
            name, log = service.name, service.log
            logger.warning("The %s process ended; restarting it. See %s.", name, log)
        try:
            service.stop()
            self._launch(service)
        except (PrismError, OSError) as error:
            logger.warning("The %s process did not restart: %s", service.name, error)


def _stop_on_signals() -> None:
    """The first signal unwinds the supervisor. Later ones must not cut the clean-up short."""
    signals = [signal.SIGINT, signal.SIGTERM]
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # Left alone under `nohup`.
        signals.append(signal.SIGHUP)

    def unwind(_number: int, _frame: FrameType | None) -> None:
        for number in signals:
            signal.signal(number, signal.SIG_IGN)
        raise KeyboardInterrupt

    for number in signals:
        signal.signal(number, unwind)
