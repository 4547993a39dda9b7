"""Query files, result conversion, the write lock and connection errors."""

import signal
import socket
from urllib.parse import parse_qs, urlsplit

import pytest

import graphkit as gk
from graphkit.errors import DatabaseError
from graphkit.store.connection import connect, read_statements
from graphkit.utils.directories import get_resource_directory
from tests.support.loading import get_edge_names

CYPHER_DIRECTORY = get_resource_directory("cypher")
STATEMENTS = [
    statement
    for path in sorted(CYPHER_DIRECTORY.rglob("*.cypher"))
    for statement in read_statements(path.relative_to(CYPHER_DIRECTORY).with_suffix("").as_posix())
]


@pytest.fixture
def cypher_25_default(monkeypatch):
    monkeypatch.delenv("NEO4J_URI", raising=False)  # Never reconfigure an external server.
    connect().run_cypher("ALTER DATABASE neo4j SET DEFAULT LANGUAGE CYPHER 25", {})
    yield
    connect().run_cypher("ALTER DATABASE neo4j SET DEFAULT LANGUAGE CYPHER 5", {})


def test_no_query_uses_element_ids():
    # Neo4j guarantees an element id only within one transaction.
    assert [statement for statement in STATEMENTS if "elementId" in statement] == []


def test_every_query_states_its_cypher_version(worked_example_dataset):
    url = gk.browser(worked_example_dataset.name, "A", open=False)
    (browser_query,) = parse_qs(urlsplit(url).query)["arg"]

    assert {query.splitlines()[0] for query in [*STATEMENTS, browser_query]} == {"CYPHER 5"}


def test_commands_work_when_the_default_is_cypher_25(
    cypher_25_default, dataset_name, make_load_arguments
):
    dataset = gk.load(dataset_name, **make_load_arguments())

    assert dataset.query("LET version = 25 RETURN version").version[0] == 25
    assert get_edge_names(dataset.interactome()) == {"P1-P2", "P2-P3"}
    assert len(dataset.predict("P1", method="fs-average", save=True)) > 0
    gk.drop(dataset_name)


def test_query_returns_properties_of_nodes_relationships_and_paths(worked_example_dataset):
    row = worked_example_dataset.query(
        "MATCH path = (node:Protein {dataset: $dataset, id: 'C'})-[edge:INTERACTS]-({id: 'A'}) "
        "RETURN node, edge, path, {edges: [edge]} AS nested, date('2020-01-02') AS date"
    ).iloc[0]

    assert (row.node["id"], row.edge["reliability"]) == ("C", pytest.approx(0.8))
    assert [row.path[0], row.path[1], row.path[2]["id"]] == [row.node, row.edge, "A"]
    assert row.nested == {"edges": [row.edge]}
    assert row.date.day == 2


def test_writer_that_lost_the_lock_cannot_commit(dataset_name, make_load_arguments):
    dataset = gk.load(dataset_name, **make_load_arguments())

    with pytest.raises(DatabaseError), connect().lock_for_writing() as stale_session:
        # Release the lock as the server does when a client disconnects.
        dataset.query(
            "SHOW TRANSACTIONS YIELD transactionId AS id, activeLockCount AS lock_count "
            "WHERE lock_count > 0 TERMINATE TRANSACTIONS id YIELD message RETURN message"
        )
        other_dataset = gk.load(f"{dataset_name}2", **make_load_arguments())
        gk.drop(other_dataset.name)
        with pytest.raises(DatabaseError, match="lost the write lock"):
            stale_session.run_and_commit("rename_dataset", old_name=dataset_name, new_name="~gone")

    assert get_edge_names(dataset.interactome()) == {"P1-P2", "P2-P3"}


@pytest.mark.neo4j
@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs a timer that sends a signal")
def test_ctrl_c_during_a_query_raises_keyboard_interrupt():
    slow_query = "UNWIND range(1, 3000000) AS i WITH i ORDER BY -i RETURN collect(i)[..50000]"
    database = connect()
    previous_handler = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            signal.setitimer(signal.ITIMER_REAL, 0.1)
            database.run_cypher(slow_query, {})
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous_handler)

    assert database.run_cypher("RETURN 7 AS value", {}).value[0] == 7


@pytest.mark.parametrize(
    ("uri", "expected_message"),
    [("bolt://127.0.0.1:{port}", "No Neo4j responds"), ("nonsense", "must have the form")],
)
def test_unusable_uri_is_reported(run_cli, uri, expected_message):
    # The port is bound but not listening, so no other program can be using it.
    with socket.socket() as reserved_socket:
        reserved_socket.bind(("127.0.0.1", 0))
        _, port = reserved_socket.getsockname()

        process = run_cli("datasets", ok=False, NEO4J_URI=uri.format(port=port))

    assert expected_message in process.stderr
