"""`python -m scripts.neo4j_server`: a real Neo4j on loopback, resolved with Maven.

It serves the tests, the benchmark and a first try. Its data is gone when it stops.
"""

import secrets
import shutil
import signal
import socket
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import FileLock
from neo4j import GraphDatabase
from neo4j.exceptions import DriverError, Neo4jError

from prism_host.launcher.processes import Service
from prism_host.local.home import Home, cache_folder
from prism_host.protocol.errors import PrismError, UnavailableError

VERSION = "5.26.30"
# Less compiling and checking of classes, at the price of slower queries in a long run.
QUICK_START = (
    *("-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"),
    *("-XX:+UnlockDiagnosticVMOptions", "-XX:-BytecodeVerificationRemote"),
)

_POM = f"""
<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>prism</groupId> <artifactId>neo4j-server</artifactId> <version>1</version>
  <dependencies>
    <dependency>
      <groupId>org.neo4j</groupId> <artifactId>neo4j</artifactId> <version>{VERSION}</version>
    </dependency>
  </dependencies>
</project>
"""
_COPY_JARS = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies"
_SETTINGS = """
server.bolt.listen_address=127.0.0.1:{port}
server.http.enabled=false
server.memory.pagecache.size={megabytes}m
dbms.usage_report.enabled=false
dbms.security.auth_enabled=true
db.tx_log.preallocate=false
db.tx_log.rotation.retention_policy=keep_none
"""
_FIRST_PASSWORD = "neo4j"


class Neo4jServer(Service):
    name = "neo4j"
    # Its data is thrown away, so there is nothing to shut down for.
    stop_signal = signal.SIGKILL

    def __init__(self, folder: Path, megabytes: int, java_options: Sequence[str]) -> None:
        super().__init__(Home(folder))
        self.megabytes, self.java_options = megabytes, java_options
        self.password = secrets.token_urlsafe()
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]

    @property
    def url(self) -> str:
        return f"bolt://neo4j:{self.password}@127.0.0.1:{self.port}"

    def start(self) -> None:
        folder = self.home.path
        (folder / "neo4j.conf").write_text(_SETTINGS.format_map(vars(self)))
        java = ["java", f"-Xmx{self.megabytes}m", *self.java_options, "-cp", f"{jars()}/*"]
        places = [f"--home-dir={folder}", f"--config-dir={folder}"]
        self.spawn([*java, "org.neo4j.server.CommunityEntryPoint", *places])

    def is_ready(self) -> bool:
        """True once it has taken its new password."""
        with suppress(OSError, DriverError, Neo4jError):
            socket.create_connection(("127.0.0.1", self.port)).close()
            address = f"bolt://127.0.0.1:{self.port}"
            with GraphDatabase.driver(address, auth=("neo4j", _FIRST_PASSWORD)) as driver:
                driver.execute_query(
                    "ALTER CURRENT USER SET PASSWORD FROM $old TO $new",
                    {"old": _FIRST_PASSWORD, "new": self.password},
                    database_="system",
                )
            return True
        return False


def missing_programs() -> list[str]:
    needed = ["java"] if _jars_folder().exists() else ["java", "mvn"]
    return [program for program in needed if not shutil.which(program)]


def jars() -> Path:
    """The folder of Neo4j's jars, which is downloaded on first use."""
    if missing := missing_programs():
        raise UnavailableError(
            "java_missing", f"There is no {' or '.join(missing)}.", "Install Java 17 and Maven."
        )
    folder = _jars_folder()
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{folder}.lock"):
        if not folder.exists():
            _download(folder)
    return folder


@contextmanager
def running(
    megabytes: int = 384, java_options: Sequence[str] = QUICK_START
) -> Iterator[Neo4jServer]:
    """An empty Neo4j, with a heap and a page cache of this size each."""
    with TemporaryDirectory(prefix="prism-neo4j-") as folder:
        server = Neo4jServer(Path(folder), megabytes, java_options)
        try:
            server.start()
            server.wait_until_ready()
            yield server
        finally:
            server.stop()


def _jars_folder() -> Path:
    return cache_folder() / f"neo4j-{VERSION}"


def _download(folder: Path) -> None:
    print(f"Downloading Neo4j {VERSION} with Maven (about 130 MB, once).", file=sys.stderr)
    with TemporaryDirectory(dir=folder.parent) as work:
        Path(work, "pom.xml").write_text(_POM)
        options = ["-Dmaven.repo.local=repository", "-DoutputDirectory=jars"]
        command = ["mvn", "--batch-mode", "--quiet", *options, _COPY_JARS]
        maven = subprocess.run(command, cwd=work, capture_output=True, text=True, check=False)
        if maven.returncode:
            raise UnavailableError(
                "download_failed",
                f"Maven could not resolve Neo4j:\n{maven.stdout[:2000]}\n",
                "Check the connection, or name a mirror in Maven's settings.xml.",
            )
        Path(work, "jars").rename(folder)


def main() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with suppress(KeyboardInterrupt), running() as server:
            print(f"export PRISM_NEO4J_URL={server.url}", flush=True)
            print("Ctrl-C stops Neo4j and discards its data.", file=sys.stderr)
            signal.pause()
    except PrismError as error:
        raise SystemExit(str(error)) from None


if __name__ == "__main__":
    main()
