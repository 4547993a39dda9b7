"""The connection to Neo4j: running queries, the write lock, and translating driver errors.

No other module imports the driver. A `query_name` names a file `cypher/<query_name>.cypher`. Most
of these return a single row whose values are lists, one per column, which is faster to transfer
than many rows. Values are always sent as parameters, never in query text.
"""

import atexit
import os
import re
import secrets
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any

import neo4j
import pandas as pd
from neo4j import exceptions, graph

from graphkit.errors import DatabaseError
from graphkit.store.server.local_server import DEFAULT_USER, LocalServer
from graphkit.utils import directories
from graphkit.utils.progress import log

QueryRunner = Callable[..., dict[str, Any]]
"""A function with the signature of `Database.run_query`."""

# The Cypher version that all supported servers have. The files for Neo4j Browser include it.
_VERSION_PREFIX = "CYPHER 5\n"
_CONNECTION_TIMEOUT_SECONDS = 10
_LOCK_NOTICE_DELAY_SECONDS = 3
_CONFLICT_BACKOFF_SECONDS = 0.2, 1, 3  # The delay before each retry.
# Matches error codes such as `Neo.TransientError.Transaction.DeadlockDetected` and
# `Neo.ClientError.Schema.EquivalentSchemaRuleAlreadyExists`.
_CONFLICT_CODE_PATTERN = "Schema|Deadlock"


class _WriteConflictError(DatabaseError):
    """A deadlock, or a concurrent change of the schema. The transaction can be retried."""


class _ServerHaltedError(DatabaseError):
    """The local server failed to write to its disk, and rejects all queries until it restarts."""

    def __init__(self, reason: str) -> None:
        super().__init__(
            f"Neo4j could not write to {directories.get_home_directory()}: {reason}. Stored "
            "datasets are safe. Free some space there, and run the command again."
        )
        self.reason = reason


def connect() -> Database:
    """Connect to the server at NEO4J_URI, or else to the local one, which is started if needed."""
    if uri := os.environ.get("NEO4J_URI"):
        return _get_cached_database(
            uri,
            user=os.environ.get("NEO4J_USERNAME") or DEFAULT_USER,
            password=os.environ.get("NEO4J_PASSWORD"),
            database_name=os.environ.get("NEO4J_DATABASE") or None,
            local_pid=None,
        )
    try:
        return _connect_to_local_server()
    except _ServerHaltedError as error:
        # The halted server has been stopped, so the second attempt restarts it.
        log.warning("Neo4j had halted: %s.", error.reason)
        return _connect_to_local_server()


def _connect_to_local_server() -> Database:
    server = LocalServer()
    state = server.start()
    return _get_cached_database(
        state.uri, DEFAULT_USER, server.read_password(), database_name="neo4j", local_pid=state.pid
    )


def launch_if_uninitialized() -> bool:
    """Launch the local server without waiting for it, if it has never run.

    Returns:
        Whether it was launched. If so it stores no dataset, and the caller can do other work
        while it starts.
    """
    server = LocalServer()
    if os.environ.get("NEO4J_URI") or (server.directory / "data").exists():
        return False
    server.launch()
    return True


@cache
def read_statements(query_name: str) -> list[str]:
    """Return the statements of `cypher/<query_name>.cypher`, each with one `_VERSION_PREFIX`.

    `:param` lines are omitted, because they are commands of Neo4j Browser and not Cypher.
    """
    path = directories.get_resource_directory("cypher") / f"{query_name}.cypher"
    return [
        _VERSION_PREFIX + statement.replace(_VERSION_PREFIX, "")
        for statement in path.read_text(encoding="utf-8").split(";\n")
        if not statement.startswith(":param")
    ]


class Database:
    """A thread-safe connection pool for one Neo4j database. Use `connect` to get one.

    Args:
        uri: Bolt URI of the server.
        user: User name.
        password: Password, or None for no authentication.
        database_name: Name of the database, or None for the server's default.
        local_pid: Process id of the local server, or None for an external server.
    """

    def __init__(
        self,
        uri: str,
        user: str,
        password: str | None,
        database_name: str | None,
        local_pid: int | None,
    ) -> None:
        if "@" in uri:
            raise DatabaseError(
                "NEO4J_URI must not contain credentials: use NEO4J_USERNAME and NEO4J_PASSWORD."
            )
        self.uri = uri
        self.user = user
        self._password = password
        self._database_name = database_name
        self._local_pid = local_pid
        self._halt_reason = ""
        try:
            self._driver = neo4j.GraphDatabase.driver(
                uri,
                auth=(user, password) if password else None,
                connection_timeout=_CONNECTION_TIMEOUT_SECONDS,
                notifications_min_severity="OFF",
                telemetry_disabled=True,
            )
        except (exceptions.ConfigurationError, ValueError) as error:
            raise DatabaseError(
                f"NEO4J_URI must have the form bolt://host:7687, got '{uri}'."
            ) from error
        atexit.register(self._driver.close)
        if local_pid:
            # This raises if an earlier command left the server halted.
            self.run_cypher("RETURN 1", parameters={})

    def run_query(self, query_name: str, /, **parameters: Any) -> dict[str, Any]:
        """Run a file of `cypher/`, and return its result row, or an empty dict if it has none."""
        with self._open_session() as session:
            return _run_query_file(session, query_name, parameters)

    def run_cypher(self, cypher: str, parameters: dict[str, Any]) -> pd.DataFrame:
        """Run one Cypher statement, and return all of its rows."""
        with self._open_session() as session:
            result = session.run(cypher, parameters)
            rows = [_convert_graph_values(record.values()) for record in result]
            return pd.DataFrame(rows, columns=list(result.keys()))

    def create_py2neo_graph(self) -> Any:
        """Return a py2neo `Graph` for this database. Raises ImportError without that extra."""
        from py2neo import Graph

        return Graph(self.uri, auth=(self.user, self._password or ""), name=self._database_name)

    @contextmanager
    def lock_for_writing(self) -> Iterator[WriteSession]:
        """Wait for the database-wide write lock, and yield a session that holds it.

        The lock is a node that an open transaction has modified. That transaction commits only if
        the block succeeds, together with the queries of `WriteSession.run_in_final_transaction`.
        """
        _retry_on_conflict(lambda: self.run_query("create_schema"))
        waiting_notice = threading.Timer(
            _LOCK_NOTICE_DELAY_SECONDS,
            log.info,
            args=["Waiting for another command that is writing ..."],
        )
        with self._open_transaction() as lock_transaction:
            waiting_notice.start()
            try:
                _run_query_file(lock_transaction, "acquire_write_lock", parameters={})
            finally:
                waiting_notice.cancel()
            session = WriteSession(self, lock_transaction)
            session.run_and_commit("write_fencing_token", token=session.fencing_token)
            # This fails if the lock was lost before the token was committed.
            _run_query_file(lock_transaction, "acquire_write_lock", parameters={})
            yield session
            session.verify_fencing_token(lock_transaction)

    @contextmanager
    def _open_transaction(self) -> Iterator[neo4j.Transaction]:
        with self._open_session() as session, session.begin_transaction() as transaction:
            yield transaction

    @contextmanager
    def _open_session(self) -> Iterator[neo4j.Session]:
        """Yield a driver session, and translate the driver's errors to `DatabaseError`."""
        outer_error = sys.exception()  # The one that the caller is already handling, if any.
        try:
            with self._driver.session(database=self._database_name) as session:
                yield session
        except Exception as error:
            _raise_if_interrupted(error, outer_error)
            if not isinstance(error, exceptions.Neo4jError | exceptions.DriverError):
                raise
            if halt_reason := self._stop_if_halted(error):
                raise _ServerHaltedError(halt_reason) from error
            if re.search(_CONFLICT_CODE_PATTERN, _get_error_code(error)):
                raise _WriteConflictError(self._format_error(error)) from error
            raise DatabaseError(self._format_error(error)) from error

    def _stop_if_halted(self, error: Exception) -> str:
        """Stop the local server if it has halted, so that the next connection restarts it.

        Returns:
            The reason that the server reports for halting, or "" if it has not halted.
        """
        is_server_failure = isinstance(error, exceptions.DatabaseError)
        if self._local_pid and is_server_failure and not self._halt_reason:
            with suppress(exceptions.Neo4jError, exceptions.DriverError):
                status = self._driver.execute_query("SHOW DEFAULT DATABASE", database_="system")
                self._halt_reason = status.records[0]["statusMessage"]
            if self._halt_reason:
                LocalServer().kill_halted_process(self._local_pid)
        return self._halt_reason

    def _format_error(self, error: Exception) -> str:
        """Return the message for a driver error, with advice where the cause is known."""
        code = _get_error_code(error)
        if isinstance(error, exceptions.AuthError) or "AuthenticationRateLimit" in code:
            if self._local_pid:
                return (
                    f"Neo4j rejected the password in {LocalServer().password_file}. If you changed "
                    "the password, write the new one to that file."
                )
            return (
                f"Neo4j at {self.uri} rejected user '{self.user}'. Check NEO4J_USERNAME and "
                "NEO4J_PASSWORD."
            )
        is_unreachable = isinstance(
            error, exceptions.ServiceUnavailable | exceptions.SessionExpired
        )
        if is_unreachable or "DatabaseUnavailable" in code:
            if self._local_pid:
                return (
                    "The local Neo4j stopped responding. Stored datasets are safe: run the command "
                    f"again, which restarts it. If this recurs, see {LocalServer().log_file}."
                )
            return (
                f"No Neo4j responds at {self.uri}. Start it, or unset NEO4J_URI to use "
                "graphkit's local server."
            )
        if "DatabaseNotFound" in code:
            return (
                f"Neo4j at {self.uri} has no database '{self._database_name}'. "
                "Check NEO4J_DATABASE."
            )
        return f"Neo4j reports: {getattr(error, 'message', None) or error}"


# One pool per set of arguments. A restarted local server has a new `local_pid`, so a new pool.
_get_cached_database = cache(Database)


class WriteSession:
    """Runs files of `cypher/` for the holder of the write lock.

    The server releases a dead client's lock while that client's last transaction may still be
    running. So each writer stores a random fencing token once it has the lock, and each of its
    transactions ends by checking that no later writer has replaced the token.
    """

    def __init__(self, database: Database, lock_transaction: neo4j.Transaction) -> None:
        self.database = database
        self.fencing_token = secrets.token_hex(8)
        self._lock_transaction = lock_transaction

    def run_and_commit(self, query_name: str, /, **parameters: Any) -> dict[str, Any]:
        """Run a query in a transaction of its own, and return its result row. Thread-safe."""

        def run_transaction() -> dict[str, Any]:
            with self.database._open_transaction() as transaction:
                row = _run_query_file(transaction, query_name, parameters)
                self.verify_fencing_token(transaction)
                return row

        return _retry_on_conflict(run_transaction)

    def run_in_final_transaction(self, query_name: str, /, **parameters: Any) -> dict[str, Any]:
        """Run a query in the transaction that commits when the lock is released."""
        return _run_query_file(self._lock_transaction, query_name, parameters)

    def verify_fencing_token(self, transaction: neo4j.Transaction) -> None:
        """Raise, which rolls `transaction` back, if another writer has taken the lock."""
        stored_token = _run_query_file(transaction, "read_fencing_token", parameters={})["token"]
        if stored_token != self.fencing_token:
            raise DatabaseError(
                "This command lost the write lock, and stored nothing. Run it again."
            )


def _run_query_file(
    runner: neo4j.Session | neo4j.Transaction, query_name: str, parameters: dict[str, Any]
) -> dict[str, Any]:
    """Run each statement of a file, and return the first row of the last one, if any."""
    rows = []
    for statement in read_statements(query_name):
        rows = list(runner.run(statement, parameters))
    return dict(rows[0]) if rows else {}


def _retry_on_conflict[Result](operation: Callable[[], Result]) -> Result:
    """Call `operation`, retrying with backoff after a write conflict.

    The first two writers of a database may create the same index, and a dead writer's last
    transaction may deadlock with the current writer's.
    """
    for backoff_seconds in _CONFLICT_BACKOFF_SECONDS:
        with suppress(_WriteConflictError):
            return operation()
        time.sleep(backoff_seconds)
    return operation()


def _raise_if_interrupted(error: BaseException | None, outer_error: BaseException | None) -> None:
    """Raise KeyboardInterrupt if one is in the `__context__` chain of `error`.

    After Ctrl-C the driver resumes reading in the middle of a message, and raises unrelated errors.
    The search ends at `outer_error`, so that cleanup after an earlier Ctrl-C is not interrupted.
    """
    while error is not None and error is not outer_error:
        if isinstance(error, KeyboardInterrupt):
            raise KeyboardInterrupt from None
        error = error.__context__


def _get_error_code(error: Exception) -> str:
    return getattr(error, "code", None) or ""


def _convert_graph_values(value: Any) -> Any:
    """Replace each node and relationship in `value` by the dict of its properties.

    A path becomes the list of its nodes and relationships, in order.
    """
    match value:
        case graph.Node() | graph.Relationship():
            return dict(value)
        case graph.Path():
            entities = [dict(value.start_node)]
            for relationship, node in zip(value.relationships, value.nodes[1:], strict=True):
                entities += [dict(relationship), dict(node)]
            return entities
        case list():
            return [_convert_graph_values(item) for item in value]
        case dict():
            return {key: _convert_graph_values(item) for key, item in value.items()}
    return value
