"""The lifecycle of the local server.

The tests share one extra server, and are ordered so that it restarts as seldom as possible.
"""

import json
import os
import re
import socket
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import neo4j
import psutil
import pytest

from graphkit.errors import DatabaseError
from graphkit.store.catalog import Catalog
from graphkit.store.server import local_server
from graphkit.store.server.local_server import LocalServer


@pytest.fixture(scope="module")
def server(tmp_path_factory, run_cli):
    """A separate server that tests may kill, started by two concurrent `graphkit demo` commands."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GRAPHKIT_HOME", str(tmp_path_factory.mktemp("second")))
        patch.delenv("NEO4J_URI", raising=False)
        try:
            with ThreadPoolExecutor() as pool:
                list(pool.map(run_cli, ["demo", "demo"]))
            yield LocalServer()
        finally:
            LocalServer().stop()


def find_server_processes(server):
    return [
        process
        for process in psutil.process_iter(["cmdline"])
        if f"--home-dir={server.directory}" in (process.info["cmdline"] or [])
    ]


def test_concurrent_first_commands_start_one_server(server):
    pids = [process.pid for process in find_server_processes(server)]

    assert pids == [server.get_running_state().pid]


def test_server_listens_only_on_loopback_and_sends_no_telemetry(server):
    (process,) = find_server_processes(server)
    listening_addresses = [
        connection.laddr.ip.removeprefix("::ffff:")
        for connection in process.net_connections()
        if connection.status == psutil.CONN_LISTEN
    ]
    credentials = "neo4j", server.read_password()
    with neo4j.GraphDatabase.driver(server.get_running_state().uri, auth=credentials) as driver:
        enabled_settings = driver.execute_query(
            "SHOW SETTINGS WHERE name =~ '.*(fleet|telemetry|usage_report).*' AND value = 'true'"
        ).records

    assert listening_addresses == ["127.0.0.1"] * 2
    assert process.net_connections("udp") == []
    assert enabled_settings == []


def test_password_is_private(server, run_cli):
    (process,) = find_server_processes(server)
    logs = [path.read_text(errors="replace") for path in server.directory.rglob("*.log")]
    status_output = run_cli("db", "status").stdout

    assert server.read_password() not in "".join([*logs, *process.cmdline(), status_output])
    if os.name == "posix":
        assert server.directory.stat().st_mode & 0o777 == 0o700
        assert server.password_file.stat().st_mode & 0o777 == 0o600


def test_server_works_as_an_external_server(server, run_cli):
    unused_home = server.directory / "unused"
    environment = {"NEO4J_URI": server.get_running_state().uri, "GRAPHKIT_HOME": str(unused_home)}
    password = server.read_password()

    def get_error_output(**variables):
        return run_cli("datasets", ok=False, **environment, **variables).stderr

    assert "demo" in run_cli("datasets", **environment, NEO4J_PASSWORD=password).stdout
    wrong_password_output = get_error_output(NEO4J_PASSWORD="wrong-password")
    assert "NEO4J_PASSWORD" in wrong_password_output
    assert "wrong-password" not in wrong_password_output
    assert "rejected user" in get_error_output(NEO4J_PASSWORD="neo4j")  # Neo4j's default.
    assert "NEO4J_DATABASE" in get_error_output(NEO4J_PASSWORD=password, NEO4J_DATABASE="none")
    assert not unused_home.exists()


def test_killed_server_is_reported_and_restarted(server, run_cli):
    catalog = Catalog()
    (process,) = find_server_processes(server)

    process.kill()

    with pytest.raises(DatabaseError, match=r"stopped responding.*run the command again"):
        for _ in range(1000):  # The kill is asynchronous.
            catalog.list_names()
    assert "demo" in run_cli("datasets").stdout


@pytest.mark.slow
@pytest.mark.skipif(not hasattr(psutil.Process, "rlimit"), reason="limits another process's files")
def test_next_command_recovers_from_a_failed_disk_write(server, run_cli, make_load_arguments):
    options = [f"--{role}={path}" for role, path in make_load_arguments().items()]
    # A file size limit of one byte simulates a full disk.
    psutil.Process(server.start().pid).rlimit(psutil.RLIMIT_FSIZE, (1, 1))

    error_output = run_cli("load", "full", *options, ok=False).stderr

    assert "could not write to" in error_output
    assert "File too large" in error_output
    assert "UNK1" in run_cli("predict", "demo", "UNK1").stdout
    run_cli("load", "full", *options)


@pytest.mark.slow
def test_lost_password_is_reset_and_idle_server_stops(server, run_cli):
    server.password_file.unlink()
    assert "db stop" in run_cli("datasets", ok=False).stderr

    run_cli("db", "stop")
    assert find_server_processes(server) == []
    assert "stopped" in run_cli("db", "status").stdout
    assert "demo" in run_cli("datasets", GRAPHKIT_IDLE_MINUTES="0.03").stdout

    _, alive_processes = psutil.wait_procs(find_server_processes(server), timeout=60)
    assert alive_processes == []
    assert "stopped" in run_cli("db", "status").stdout


def test_start_reports_a_requested_port_that_is_in_use(server, run_cli):
    server.stop()
    with socket.create_server(("127.0.0.1", 0)) as occupying_socket:
        _, port = occupying_socket.getsockname()

        process = run_cli("db", "start", ok=False, GRAPHKIT_BOLT_PORT=str(port))

    assert f"Port {port}" in process.stderr


def test_stop_does_not_signal_a_reused_process_id(server, run_cli):
    server.stop()
    (server.directory / "state.json").write_text(json.dumps({"pid": os.getpid(), "ready": True}))

    assert "was not running" in run_cli("db", "stop").stderr


@pytest.mark.slow
def test_unawaited_server_is_running_and_stops_cleanly_without_sigterm(
    server, run_cli, monkeypatch
):
    """A first load that fails on an invalid file leaves its launch unawaited."""
    server.stop()
    # Simulate Windows, where `terminate` kills.
    monkeypatch.setattr(psutil.Process, "terminate", psutil.Process.kill)
    monkeypatch.setattr(local_server, "HAS_SIGTERM", False)

    server.launch()

    assert "running" in run_cli("db", "status").stdout
    assert server.stop()
    assert find_server_processes(server) == []
    assert "Stopped." in server.log_file.read_text(encoding="utf-8")


def test_compose_file_states_the_password_restriction():
    text = (Path(__file__).parents[3] / "docker/compose.yaml").read_text(encoding="utf-8")

    assert "without a slash" in re.search("NEO4J_AUTH:.*", text)[0]
