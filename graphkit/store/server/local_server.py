"""The process of the local Neo4j server, which starts on first use and outlives the command.

`store.connection` uses this server unless NEO4J_URI names an external one. Its files are in
`GRAPHKIT_HOME/neo4j`. A second process, the idle watcher, stops it once it has been unused for
GRAPHKIT_IDLE_MINUTES.

A server is "launched" once its process exists, and "ready" once it accepts connections, some
seconds later. `launch` returns at the first point, and `start` at the second.
"""

import json
import os
import secrets
import shutil
import subprocess
import sys
import time
from contextlib import AbstractContextManager, suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import psutil
lazy from filelock import FileLock

from graphkit.errors import DatabaseError, GraphkitError
from graphkit.store.server.configuration import (
    LOOPBACK_ADDRESS,
    build_java_options,
    find_free_ports,
    format_auth_entry,
    format_neo4j_config,
)
from graphkit.utils import directories, filesystem, progress
lazy from graphkit.store.server import install

DEFAULT_USER = "neo4j"
START_TIMEOUT_SECONDS = 180
STOP_TIMEOUT_SECONDS = 60
DEFAULT_IDLE_MINUTES = 60
# On Windows `terminate` kills the process without a clean shutdown. There Launcher.java runs Neo4j,
# and stops it when a sentinel file is deleted.
HAS_SIGTERM = os.name == "posix"

_POLL_INTERVAL_SECONDS = 0.05
_MAX_IDLE_POLL_INTERVAL_SECONDS = 15
_MIN_FREE_DISK_BYTES = 10 * 2**20
_MAX_LOG_LINE_LENGTH = 300
_PASSWORD_BYTES = 16
_READY_LOG_MESSAGE = "Started."  # Neo4j logs this once it accepts connections.
# Fewer glibc malloc arenas reduce the resident memory of a process with many threads.
_SERVER_ENVIRONMENT = {"MALLOC_ARENA_MAX": "2"}
# The packages of `java.base` that Neo4j accesses by reflection.
_OPENED_JAVA_PACKAGES = "java.nio", "java.io", "sun.nio.ch", "java.util.concurrent"


@dataclass(frozen=True)
class ServerState:
    """The most recently launched server, as stored in `state.json`.

    The next launch reuses its ports if they are still free.

    Attributes:
        pid: Process id, or 0 if no server was ever launched.
        bolt_port: Port for drivers.
        http_port: Port for Neo4j Browser.
        ready: Whether it has finished starting, and has not been asked to stop.
    """

    pid: int = 0
    bolt_port: int = 0
    http_port: int = 0
    ready: bool = False

    @property
    def uri(self) -> str:
        return f"bolt://{LOOPBACK_ADDRESS}:{self.bolt_port}"


class LocalServer:
    """Controls the server of the current GRAPHKIT_HOME.

    All state is in files under `directory`, so any number of processes can control the same
    server. The modification time of the state file is the time of its last use.
    """

    def __init__(self) -> None:
        self.directory = directories.get_home_directory() / "neo4j"
        self.password_file = self.directory / "password"
        self.log_file = self.directory / "console.log"
        self._state_file = self.directory / "state.json"
        self._sentinel_file = self.directory / "running"

    def get_running_state(self) -> ServerState | None:
        """Return the state of the server if it is running and ready, or else None."""
        state = self._read_state()
        return state if state.ready and self._find_process(state) else None

    def wait_if_starting(self) -> ServerState | None:
        """Like `get_running_state`, but wait for a server that is launched and not yet ready."""
        if not self.get_running_state() and self._find_process(self._read_state()):
            with self._create_lock():
                state = self._read_state()
                if self._find_process(state):
                    return self._wait_until_ready(state)
        return self.get_running_state()

    def read_password(self) -> str:
        try:
            return self.password_file.read_text(encoding="utf-8").strip()
        except OSError as error:
            raise DatabaseError(
                f"Cannot read {self.password_file}: {error.strerror}. Run `graphkit db stop`; the "
                "next start sets a new password."
            ) from error

    def start(self) -> ServerState:
        """Launch the server unless its process exists, and block until it is ready.

        Of several concurrent callers, one launches it and the others wait.
        """
        with suppress(OSError):
            os.utime(self._state_file)  # Resets the idle timeout.
        if state := self.get_running_state():
            return state
        with self._create_lock():
            if state := self.get_running_state():
                return state
            launched_state = self._ensure_process()
            return self._wait_until_ready(launched_state)

    def launch(self) -> None:
        """Launch the server unless its process exists, and return before it is ready."""
        with self._create_lock():
            self._ensure_process()

    def stop(self, min_idle_seconds: float = 0) -> bool:
        """Stop the server, and return whether it was stopped by this call.

        Args:
            min_idle_seconds: Leave it running if it was used more recently than this.
        """
        if not self.directory.exists():
            return False
        with self._create_lock():
            state = self._read_state()
            process = self._find_process(state)
            if process is None:
                return False
            if min_idle_seconds and self._get_idle_seconds() < min_idle_seconds:
                return False
            self._mark_not_ready(state)
            self._terminate_process(process, STOP_TIMEOUT_SECONDS)
            return True

    def kill_halted_process(self, pid: int) -> None:
        """Kill server `pid`, which has halted after a failed disk write, unless it was replaced.

        It cannot close its files, so there is no clean shutdown to wait for.
        """
        if not self.directory.exists():
            return
        with self._create_lock():
            state = self._read_state()
            process = self._find_process(state)
            if process is None or state.pid != pid:
                return
            self._mark_not_ready(state)
            self._terminate_process(process, timeout_seconds=0)

    def stop_when_idle(self, pid: int, idle_seconds: float) -> None:
        """Block while server `pid` runs, and stop it after `idle_seconds` without any use.

        A call of `start` and an open network connection both count as use.
        """
        while (state := self._read_state()).pid == pid and (process := self._find_process(state)):
            connections = process.net_connections()
            if any(connection.status == psutil.CONN_ESTABLISHED for connection in connections):
                os.utime(self._state_file)
            # This does nothing until the idle timeout has passed.
            self.stop(min_idle_seconds=idle_seconds)
            time.sleep(min(idle_seconds / 4, _MAX_IDLE_POLL_INTERVAL_SECONDS))

    @property
    def _marker_argument(self) -> str:
        """The command-line argument that identifies the server process of this directory."""
        return f"-Dgraphkit.home={self.directory.as_uri()}"

    def _create_lock(self) -> AbstractContextManager[object]:
        """Return the inter-process lock for starting and stopping the server."""
        self.directory.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.directory.chmod(0o700)
        return FileLock(self.directory / "starting.lock")

    def _read_state(self) -> ServerState:
        """Return the stored state, or the default one if the file is missing or corrupt."""
        try:
            return ServerState(**json.loads(self._state_file.read_text(encoding="utf-8")))
        except OSError, ValueError, TypeError:
            return ServerState()

    def _write_state(self, state: ServerState) -> None:
        filesystem.write_text(self._state_file, [json.dumps(asdict(state))])

    def _mark_not_ready(self, state: ServerState) -> None:
        with suppress(GraphkitError):  # A full disk must not prevent the shutdown.
            self._write_state(replace(state, ready=False))

    def _read_log(self) -> str:
        return self.log_file.read_text(encoding="utf-8", errors="replace")

    def _get_idle_seconds(self) -> float:
        return time.time() - self._state_file.stat().st_mtime

    def _find_process(self, state: ServerState) -> psutil.Process | None:
        """Return the server process of `state`, or None if it has ended.

        The command line is checked too, because another program may have reused the process id.
        """
        with suppress(psutil.Error, ValueError):
            process = psutil.Process(state.pid)
            if self._marker_argument in process.cmdline():
                return process
        return None

    def _ensure_process(self) -> ServerState:
        """Launch the server and its idle watcher unless the process exists. Requires the lock."""
        last_state = self._read_state()
        idle_minutes = _get_idle_timeout_minutes()
        if self._find_process(last_state):
            return last_state

        bolt_port, http_port = find_free_ports(last_state.bolt_port, last_state.http_port)
        command = self._build_command()
        config_file = self.directory / "conf/neo4j.conf"
        config_file.parent.mkdir(exist_ok=True)
        config_file.write_text(format_neo4j_config(bolt_port, http_port), encoding="utf-8")
        if not self.password_file.exists():
            self._reset_password()
        if not HAS_SIGTERM:
            self._sentinel_file.touch()

        with self.log_file.open("wb") as log:
            pid = spawn_detached(command, self.directory, log.fileno(), _SERVER_ENVIRONMENT)
        state = ServerState(pid, bolt_port, http_port)
        self._write_state(state)
        if idle_minutes:
            self._spawn_idle_watcher(pid, idle_seconds=idle_minutes * 60)
        return state

    def _build_command(self) -> list[str]:
        """Return the server's command line, downloading Java and Neo4j first if necessary."""
        if HAS_SIGTERM:
            entry_point = ["org.neo4j.server.Neo4jCommunity"]
        else:
            launcher = Path(__file__).with_name("Launcher.java")
            entry_point = [f"-Dgraphkit.sentinel={self._sentinel_file.name}", str(launcher)]
        return [
            install.ensure_java(needs_compiler=not HAS_SIGTERM),
            "-cp",
            str(install.ensure_jars() / "*"),
            *(f"--add-opens=java.base/{package}=ALL-UNNAMED" for package in _OPENED_JAVA_PACKAGES),
            self._marker_argument,
            *build_java_options(),
            *entry_point,
            "--console-mode",
            f"--home-dir={self.directory}",
            f"--config-dir={self.directory / 'conf'}",
        ]

    def _spawn_idle_watcher(self, pid: int, idle_seconds: float) -> None:
        module = "graphkit.store.server.idle_watcher"
        import_root = Path(__file__).parents[3]  # `-m` finds the package in the working directory.
        spawn_detached(
            [sys.executable, "-m", module, str(pid), str(idle_seconds)],
            working_directory=import_root,
            output_descriptor=subprocess.DEVNULL,
            extra_environment={"GRAPHKIT_HOME": str(self.directory.parent)},
        )

    def _reset_password(self) -> None:
        """Generate a password, and make it the initial one for the next launch."""
        password = secrets.token_hex(_PASSWORD_BYTES)
        # Neo4j reads auth.ini only if it has no users yet. They are in the `system` database, which
        # contains nothing else that graphkit needs.
        data_directory = self.directory / "data"
        for subdirectory in "databases", "transactions":
            shutil.rmtree(data_directory / subdirectory / "system", ignore_errors=True)
        auth_entry = format_auth_entry(DEFAULT_USER, password)
        filesystem.write_text(data_directory / "dbms/auth.ini", [auth_entry])
        with filesystem.write_atomically(self.password_file) as temporary_path:
            temporary_path.touch(mode=0o600)
            temporary_path.write_text(password, encoding="utf-8")

    def _wait_until_ready(self, state: ServerState) -> ServerState:
        """Block until the launched server is ready, and record that. Requires the lock."""
        with progress.show_progress("Starting Neo4j"):
            self._wait_for_ready_message(state)
        ready_state = replace(state, ready=True)
        self._write_state(ready_state)
        return ready_state

    def _wait_for_ready_message(self, state: ServerState) -> None:
        """Poll the log until it contains `_READY_LOG_MESSAGE`.

        Raises:
            DatabaseError: The process ended, or timed out and was terminated.
        """
        deadline = time.monotonic() + START_TIMEOUT_SECONDS
        while (process := self._find_process(state)) and time.monotonic() < deadline:
            if _READY_LOG_MESSAGE in self._read_log():
                return
            time.sleep(_POLL_INTERVAL_SECONDS)
        if process:  # It is still running, so the deadline has passed.
            self._terminate_process(process, STOP_TIMEOUT_SECONDS)
        raise DatabaseError(f"Neo4j did not start: {self._diagnose_start_failure()}")

    def _diagnose_start_failure(self) -> str:
        """Return the likely cause of a failed start, or else the log's last message."""
        log_text = self._read_log()
        if shutil.disk_usage(self.directory).free < _MIN_FREE_DISK_BYTES:
            return (
                f"the disk of {self.directory} is full. Free some space; stored datasets are safe."
            )
        if "already in use" in log_text:
            return "another program bound its port first. Run the command again."
        # The frames of a Java stack trace start with a tab.
        messages = [line for line in log_text.splitlines() if line.strip() and line[0] != "\t"]
        reason = messages[-1][:_MAX_LOG_LINE_LENGTH] if messages else "it logged no reason"
        return f"{reason}\nSee {self.log_file}."

    def _terminate_process(self, process: psutil.Process, timeout_seconds: float) -> None:
        """Request a clean shutdown and wait for it, killing `process` after the timeout."""
        with suppress(psutil.NoSuchProcess):
            if HAS_SIGTERM:
                process.terminate()
            else:
                self._sentinel_file.unlink(missing_ok=True)
            deadline = time.monotonic() + timeout_seconds
            # A process counts as a zombie once its main thread ends, even while others still run.
            while process.status() != psutil.STATUS_ZOMBIE or process.num_threads() > 1:
                if time.monotonic() > deadline:
                    process.kill()
                time.sleep(_POLL_INTERVAL_SECONDS)


def spawn_detached(
    command: list[str],
    working_directory: Path,
    output_descriptor: int,
    extra_environment: dict[str, str] | None = None,
) -> int:
    """Start a process that survives this one, its terminal and Ctrl-C, and return its id."""
    creation_flags = 0
    if sys.platform == "win32":
        creation_flags = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
    child = subprocess.Popen(
        command,
        cwd=working_directory,
        env=os.environ | (extra_environment or {}),
        stdin=subprocess.DEVNULL,
        stdout=output_descriptor,
        stderr=output_descriptor,
        start_new_session=True,
        creationflags=creation_flags,
    )
    child.returncode = 0  # Suppresses the ResourceWarning that the child is still running.
    return child.pid


def _get_idle_timeout_minutes() -> float:
    """Return GRAPHKIT_IDLE_MINUTES or its default. 0 means that the server is never stopped."""
    value = os.environ.get("GRAPHKIT_IDLE_MINUTES") or DEFAULT_IDLE_MINUTES
    try:
        return max(float(value), 0)
    except ValueError as error:
        raise DatabaseError(
            f"GRAPHKIT_IDLE_MINUTES must be a number (0 disables the timeout), got '{value}'."
        ) from error
