"""The latency of the web app's pages, and the manual's screenshot."""

import shutil
import time
from contextlib import contextmanager
from http import HTTPStatus
from itertools import pairwise
from urllib.parse import urlencode

import httpx
import numpy as np
from playwright.sync_api import sync_playwright

import graphkit as gk
from benchmarks.measurement import DOCS_DIRECTORY, publish_table
from benchmarks.real_data import DATASETS, load_dataset

REQUEST_COUNT = 31  # Per page type. The first request reads the dataset and is not counted.


def run_benchmarks():
    measure_latency()
    capture_screenshot()


def measure_latency():
    human = load_dataset("human")
    human.predict("TP53")
    mapped_proteins = human.proteins.query("mapping == 'joined'")
    proteins = mapped_proteins.sample(REQUEST_COUNT, random_state=np.random.default_rng(0))
    protein_ids = [*proteins.id[:-1], "TP53"]
    term_ids = human.known(proteins.id).term.unique()[:REQUEST_COUNT]
    paths_by_label = {
        "A search": [f"search?q={name[:4]}" for name in proteins.name],
        "A protein's page": [f"protein?id={protein_id}" for protein_id in protein_ids],
        "The same, by FS-Weighted Averaging": [
            f"protein?id={protein_id}&method=fs-average" for protein_id in protein_ids
        ],
        "The same, by GFL": [f"protein?id={protein_id}&method=gfl" for protein_id in protein_ids],
        "A term's page": [f"term?id={term_id}" for term_id in term_ids],
        "A protein's network": [
            f"network?json=view&protein={protein_id}" for protein_id in protein_ids
        ],
        "The same, by zorch": [
            f"network?json=view&by=zorch&protein={protein_id}" for protein_id in protein_ids
        ],
        "A term's network": [f"network?json=view&term={term_id}" for term_id in term_ids],
        "Paths between two proteins": [
            f"paths?a={first}&b={second}" for first, second in pairwise(protein_ids)
        ],
        "A list of 50 genes": [
            "list?" + urlencode({"text": "\n".join(human.neighbors(protein_id).protein[:50])})
            for protein_id in protein_ids
        ],
    }
    rows = []
    with open_app(human) as client:
        for label, paths in paths_by_label.items():
            latencies = [time_request(client, path) for path in paths][1:]
            median, maximum = np.median(latencies), max(latencies)
            rows.append(
                {"Page": label, "Median": f"{median:.0f} ms", "Slowest": f"{maximum:.0f} ms"}
            )
    publish_table("speed.md", "app", rows)


@contextmanager
def open_app(dataset):
    """Serve `dataset`, and yield an authorized client whose base URL is that of its pages."""
    app = gk.serve(dataset, open=False)
    with httpx.Client(base_url=app.address.partition("?")[0], timeout=60) as client:
        client.get(app.address)  # Exchanges the token for a cookie.
        yield client
    app.stop()


def time_request(client, path):
    """Return the milliseconds until the page is complete, polling while its job runs."""
    start = time.perf_counter()
    while (response := client.get(path)).status_code == HTTPStatus.ACCEPTED:
        pass
    response.raise_for_status()
    return 1000 * (time.perf_counter() - start)


def capture_screenshot():
    """Save the page of the tutorial's protein."""
    dataset = gk.load("iref", **DATASETS["yeast-tutorial"])
    dataset.predict("TMA16")
    app = gk.serve(dataset, open=False)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1280, "height": 1090})
        page.goto(app.address.replace("?", "protein?id=TMA16&"))
        page.locator("protein-network [data-part=legend] li").first.wait_for(timeout=120_000)
        page.screenshot(path=DOCS_DIRECTORY / "images/explanation.png")
    app.stop()
