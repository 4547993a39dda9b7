"""Fault injection: kill the client or the server during a write, and check what is stored.

    python -m tests.faults ROUND_COUNT

Half of the rounds interrupt a load, a drop or a save. The others interrupt the first of two
concurrent loads of the same new ontology. The script runs a server in a temporary directory.
"""

import logging
import os
import random
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from itertools import cycle, islice
from pathlib import Path

import psutil

import graphkit as gk
from graphkit.store.connection import connect
from graphkit.store.server.local_server import LocalServer
from tests.support.loading import assert_proteomes_equal, load_in_memory
from tests.support.synthetic_data import make_is_a_line, make_obo_stanza, write_random_dataset

DATASET_NAME = "faulty"
CLIENT_TIMEOUT_SECONDS = 120
SIGNAL_NAME_BY_FAULT = {"kill client": "SIGKILL", "Ctrl-C": "SIGINT"}

# The client prints a line once its imports are done, so that the fault hits the actual work.
CLIENT_SCRIPT = "import graphkit.cli; graphkit.datasets(); print(flush=True); graphkit.cli.main()"
PREDICTION_COUNT_QUERY = "MATCH (:Protein {dataset: $dataset})-[r:PREDICTED]->() RETURN count(r)"
HIDDEN_NODE_COUNT_QUERY = "MATCH (n:GraphKit) WHERE n.dataset STARTS WITH '~' RETURN count(n)"
ACTIVE_TRANSACTIONS_QUERY = (
    "SHOW TRANSACTIONS YIELD transactionId, currentQuery, currentQueryStatus "
    "WHERE currentQuery CONTAINS $fragment AND currentQueryStatus IN ['running', 'waiting'] "
    "RETURN transactionId"
)
# Fragments of acquire_write_lock.cypher, write_terms.cypher and write_term_links.cypher.
LOCK_FRAGMENT = "SET lock.taken"
TERMS_FRAGMENT = ":GraphKit:Term {"
LINKS_FRAGMENT = "[:IS_A]->(p"


def interrupt_single_writers(directory, round_count, seed=0):
    """Interrupt a load, a drop or a save in each round, at a random time.

    Returns:
        The number of rounds for each fault and outcome, "old" or "new".
    """
    rng = random.Random(seed)
    old_files, new_files = (_write_dataset_version(directory, version) for version in range(2))
    old_proteome, new_proteome = load_in_memory(**old_files), load_in_memory(**new_files)
    command_by_operation = {
        "load": ["load", DATASET_NAME, "--replace", *_format_options(new_files)],
        "drop": ["drop", DATASET_NAME],
        "save": ["predict", DATASET_NAME, "--save", "--method", "fs-average"],
    }
    operations = list(islice(cycle(command_by_operation), round_count))
    faults = cycle(["kill client", "kill server", "Ctrl-C", "kill client"])

    # Run each operation once without a fault, for its duration and its complete result.
    seconds_by_operation, complete_prediction_count = {}, None
    for operation in dict.fromkeys(operations):
        _reset_dataset(old_files, with_predictions=operation == "load")
        client = _start_client(*command_by_operation[operation])
        start_time = time.monotonic()
        client.communicate()
        seconds_by_operation[operation] = time.monotonic() - start_time
        if operation == "save":
            complete_prediction_count = _count_predictions()

    outcomes = Counter()
    for operation, fault in zip(operations, faults, strict=False):
        old_prediction_count = _reset_dataset(old_files, with_predictions=operation == "load")
        client = _start_client(*command_by_operation[operation])
        time.sleep(rng.uniform(0.1, 1) * seconds_by_operation[operation])
        _inject_fault(fault, client)
        _wait_for_client(client)

        if DATASET_NAME not in _list_dataset_names():
            assert operation == "drop"
            assert _query_count("MATCH (n {dataset: $dataset}) RETURN count(n)") == 0
            outcomes[fault, "new"] += 1
            continue
        proteome, prediction_count = gk.open(DATASET_NAME).interactome(), _count_predictions()
        is_replaced = (
            operation == "load" and proteome.ontology.checksum == new_proteome.ontology.checksum
        )
        assert_proteomes_equal(proteome, new_proteome if is_replaced else old_proteome)
        is_saved = operation == "save" and prediction_count == complete_prediction_count
        assert is_saved or prediction_count == old_prediction_count
        outcomes[fault, "new" if is_replaced or is_saved else "old"] += 1

    # The next writer must delete whatever the last round left.
    if DATASET_NAME not in _list_dataset_names():
        gk.load(DATASET_NAME, **old_files)
    gk.drop(DATASET_NAME)
    assert _query_count(HIDDEN_NODE_COUNT_QUERY) == 0
    return outcomes


def interrupt_concurrent_loads(directory, round_count, seed=0):
    """Interrupt a load while it writes terms and a second load waits for the lock.

    Returns:
        The number of rounds for each fault and outcome, "old" or "new".
    """
    rng = random.Random(seed)
    files = write_random_dataset(directory, 2, 300)
    # Add so many terms that the transaction of one batch outlives its client.
    with files["ontology"].open("a", encoding="utf-8") as ontology_file:
        ontology_file.writelines(
            make_obo_stanza(term, make_is_a_line(1000)) for term in range(10_000, 50_000)
        )
    expected_proteome = load_in_memory(**files)

    outcomes = Counter()
    for fault in islice(cycle(["kill client", "kill client", "Ctrl-C"]), round_count):
        # Hold the lock until both clients are waiting for it.
        with connect().lock_for_writing():
            name_by_client = {
                _start_client("load", name, *_format_options(files)): name
                for name in ("first", "second")
            }
            while _count_active_transactions(LOCK_FRAGMENT) < 2:
                time.sleep(0.05)
        clients = list(name_by_client)
        fragment = rng.choice([TERMS_FRAGMENT, TERMS_FRAGMENT, LINKS_FRAGMENT])
        while clients[0].poll() is None and not _count_active_transactions(fragment):
            time.sleep(0.005)
        time.sleep(rng.uniform(0, 0.6))

        # The waiting client has only one connection, for the lock.
        writing_client, waiting_client = sorted(clients, key=_count_connections, reverse=True)
        _inject_fault(fault, writing_client)
        _wait_for_client(writing_client)
        stderr = _wait_for_client(waiting_client)
        assert waiting_client.returncode == 0, stderr

        stored_names = _list_dataset_names() & set(name_by_client.values())
        assert name_by_client[waiting_client] in stored_names
        for name in stored_names:
            assert_proteomes_equal(gk.open(name).interactome(), expected_proteome)
            gk.drop(name)
        outcomes[f"{fault} beside another writer", "new" if len(stored_names) == 2 else "old"] += 1
    return outcomes


def _write_dataset_version(directory, version):
    (version_directory := directory / str(version)).mkdir()
    return write_random_dataset(version_directory, version, 1500)


def _reset_dataset(files, with_predictions):
    """Drop and reload the dataset, and return its number of saved predictions."""
    if DATASET_NAME in _list_dataset_names():
        gk.drop(DATASET_NAME)
    dataset = gk.load(DATASET_NAME, **files)
    assert _query_count(HIDDEN_NODE_COUNT_QUERY) == 0
    if not with_predictions:
        return 0
    return len(dataset.predict(method="frequency", aspect="function", top=1, save=True))


def _format_options(files):
    return [f"--{role}={path}" for role, path in files.items()]


def _start_client(*arguments):
    """Start a graphkit command, and return its process once it is about to do its work."""
    client = subprocess.Popen(
        [sys.executable, "-c", CLIENT_SCRIPT, *arguments],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )
    client.stdout.readline()
    return client


def _wait_for_client(client):
    """Wait until `client` exits without a traceback, and return its standard error."""
    _, stderr = client.communicate(timeout=CLIENT_TIMEOUT_SECONDS)
    assert "Traceback" not in stderr, stderr
    return stderr


def _inject_fault(fault, client):
    if fault == "kill server":
        server_process = psutil.Process(LocalServer().get_running_state().pid)
        server_process.kill()
        server_process.wait()
    else:
        client.send_signal(signal.Signals[SIGNAL_NAME_BY_FAULT[fault]])


def _list_dataset_names():
    return set(gk.datasets().name)


def _query_count(cypher):
    return connect().run_cypher(cypher, {"dataset": DATASET_NAME}).iloc[0, 0]


def _count_predictions():
    return _query_count(PREDICTION_COUNT_QUERY)


def _count_active_transactions(fragment):
    return len(connect().run_cypher(ACTIVE_TRANSACTIONS_QUERY, {"fragment": fragment}))


def _count_connections(client):
    return len(psutil.Process(client.pid).net_connections())


def main():
    logging.getLogger("graphkit").setLevel(logging.ERROR)
    round_count = int(sys.argv[1]) // 2
    with tempfile.TemporaryDirectory() as directory:
        os.environ["GRAPHKIT_HOME"] = directory
        os.environ.pop("NEO4J_URI", None)
        try:
            outcomes = interrupt_concurrent_loads(Path(directory), round_count)
            outcomes += interrupt_single_writers(Path(directory), round_count)
            print(dict(outcomes))
        finally:
            gk.db.stop()


if __name__ == "__main__":
    main()
