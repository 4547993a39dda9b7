"""Fixtures that several test packages share."""

import os
import re
import shutil
import subprocess
import sys

import pytest

import graphkit as gk
from benchmarks import real_data
from graphkit.store.server.local_server import LocalServer
from graphkit.utils import download
from tests.support import synthetic_data
from tests.support.provider import serve_mock_provider
from tests.support.requirements import skip_unless

CLI_TIMEOUT_SECONDS = 600


@pytest.fixture(scope="session", autouse=True)
def isolate_directories(request, tmp_path_factory):
    """Keep the tests away from the user's data and server. Jars are cached once per checkout."""
    uses_external_server = os.environ.get("GRAPHKIT_TEST_OWN_SERVER")
    with pytest.MonkeyPatch.context() as patch:
        for variable in list(os.environ):
            if variable.startswith("NEO4J_") and not uses_external_server:
                patch.delenv(variable)
        patch.setenv("GRAPHKIT_HOME", str(tmp_path_factory.mktemp("hôme with spaces")))
        patch.setenv("GRAPHKIT_CACHE", str(request.config.cache.mkdir("graphkit")))
        yield
        LocalServer().stop()


@pytest.fixture(autouse=True)
def require_neo4j_marker(request, monkeypatch):
    """Fail a test that uses the server without the marker, so that the unit tests need none."""

    def fail_test(*_):
        pytest.fail("This test uses Neo4j, so it needs @pytest.mark.neo4j.")

    if not request.node.get_closest_marker("neo4j"):
        monkeypatch.setattr(LocalServer, "start", fail_test)
        monkeypatch.setattr(LocalServer, "launch", fail_test)


def pytest_sessionfinish(session):
    """Delete the datasets' caches after all workers have finished."""
    is_worker = hasattr(session.config, "workerinput")
    if not is_worker:
        shutil.rmtree(session.config.cache.mkdir("graphkit") / "datasets", ignore_errors=True)


@pytest.fixture
def dataset_name(request):
    """A dataset name that no other test uses."""
    return f"t{abs(hash(request.node.nodeid)):x}"


@pytest.fixture
def provider_server(monkeypatch):
    """A mock HTTP server for the data providers, with the retry backoff disabled."""
    monkeypatch.setattr(download, "INITIAL_BACKOFF_SECONDS", 0)
    with serve_mock_provider() as server_state:
        yield server_state


@pytest.fixture
def write_file(tmp_path):
    """A function that writes text or bytes to a temporary file and returns its path."""

    def write_file(filename, content):
        path = tmp_path / filename
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write_file


@pytest.fixture
def make_load_arguments(write_file):
    """A function that writes a network, annotations and an ontology as arguments for `load`.

    `network` is file content or any other input that `load` accepts. `annotations` is GAF text or
    the shorthand of `make_gaf`.
    """

    def make_load_arguments(
        network="P1\tP2\nP2\tP3\n", annotations="P1:B P2:A P3:C", ontology=synthetic_data.ONTOLOGY
    ):
        if isinstance(network, str | bytes):
            network = write_file("network.tsv", network)
        gaf_text = annotations if "\t" in annotations else synthetic_data.make_gaf(annotations)
        return {
            "network": network,
            "annotations": write_file("annotations.gaf", gaf_text),
            "ontology": write_file("go.obo", ontology),
        }

    return make_load_arguments


@pytest.fixture(scope="session")
def get_case_arguments():
    """A function that returns arguments for `load` from one directory of `tests/cases`."""
    default_filenames = {"network": "network.tsv", "annotations": "toy.gaf", "ontology": "toy.obo"}

    def get_case_arguments(case_name, **filenames):
        directory = synthetic_data.CASES_DIRECTORY / case_name
        return {
            role: directory / filename for role, filename in (default_filenames | filenames).items()
        }

    return get_case_arguments


@pytest.fixture(scope="session")
def worked_example_dataset(tmp_path_factory):
    """The stored five-protein network that the manual's worked example uses."""
    return gk.load(
        "worked", **synthetic_data.write_worked_example(tmp_path_factory.mktemp("worked"))
    )


@pytest.fixture(scope="session")
def synthetic_dataset(tmp_path_factory):
    """A stored synthetic interactome that is large enough to train the ensemble on."""
    directory = tmp_path_factory.mktemp("synthetic")
    return gk.load("synthetic", **synthetic_data.write_random_dataset(directory, 1, 600))


@pytest.fixture(scope="session")
def full_dataset(tmp_path_factory):
    """A stored synthetic interactome with sequences, associations and dated publications."""
    directory = tmp_path_factory.mktemp("rich")
    return gk.load("rich", **synthetic_data.write_full_dataset(directory, 5, 900))


@pytest.fixture
def dataset_for_method(request, method):
    """A stored synthetic dataset with the inputs that the parameter `method` requires."""
    return request.getfixturevalue("full_dataset" if method == "homologs" else "synthetic_dataset")


@pytest.fixture(scope="session")
def reference_dataset(tmp_path_factory):
    """A stored synthetic reference of three species."""
    directory = tmp_path_factory.mktemp("species")
    return gk.load("species", **synthetic_data.write_reference_dataset(directory))


@pytest.fixture(scope="session")
def html_escape_dataset(tmp_path_factory):
    """A stored dataset with markup in its names, and a hub of 2,000 partners."""
    directory = tmp_path_factory.mktemp("odd")
    return gk.load("odd", **synthetic_data.write_html_escape_dataset(directory))


@pytest.fixture(scope="session")
def real_data_directory():
    skip_unless(real_data.DATA_DIRECTORY.is_dir(), "real data: set GRAPHKIT_TEST_DATA")
    return real_data.DATA_DIRECTORY


@pytest.fixture(scope="session")
def samples_directory(real_data_directory):
    return real_data_directory.parent / "samples"


@pytest.fixture(scope="session")
def run_cli():
    """A function that runs graphkit in a subprocess, and checks its exit status against `ok`."""

    def run_cli(*arguments, ok=True, **environment):
        process = subprocess.run(
            [sys.executable, "-m", "graphkit", *map(str, arguments)],
            capture_output=True,
            encoding="utf-8",
            env=os.environ | environment,
            timeout=CLI_TIMEOUT_SECONDS,
        )
        assert "Traceback" not in process.stderr, process.stderr
        assert (process.returncode == 0) == ok, process.stderr
        return process

    return run_cli


@pytest.fixture
def page():
    """A Chromium page. The test fails if it logs an error or requests an external URL."""
    from playwright.sync_api import sync_playwright

    executable = shutil.which("chromium") or shutil.which("chromium-browser")
    skip_unless(executable, "Chromium")
    external_urls = []

    def record_console_error(message):
        if message.type == "error":
            page.errors.append(message.text)

    def record_dialog(dialog):
        page.errors.append("an injected script ran")
        dialog.dismiss()

    def block_external_request(route):
        external_urls.append(route.request.url)
        route.abort()

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=executable, args=["--disable-quic"])
        page = browser.new_page(viewport={"width": 1300, "height": 900})
        page.errors = []
        page.on("console", record_console_error)
        page.on("pageerror", lambda error: page.errors.append(str(error)))
        page.on("dialog", record_dialog)
        page.route(re.compile(r"^https?://(?!127\.0\.0\.1)"), block_external_request)
        yield page
        browser.close()
    assert page.errors == []
    assert external_urls == []
