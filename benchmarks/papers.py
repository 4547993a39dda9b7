"""Every study on the real data, beside the papers' own figures."""

import pandas as pd

import graphkit as gk
from benchmarks.measurement import DOCS_DIRECTORY, format_interval, publish_table
from benchmarks.real_data import ORGANISMS, load_dataset
from graphkit.reports.figures.style import save_figure

CHUA_DATASETS = ["yeast-2006", *ORGANISMS[1:]]
LLEWELLYN_DATASET = "yeast-2007"
# Chua 2007, Table 1: interactions, annotated proteins, and annotated partners per protein.
PUBLISHED_STATISTICS = {
    "yeast-2006": (50434, 4005, 21.67),
    "fly": (24991, 2763, 4.28),
    "worm": (4349, 382, 0.74),
    "arabidopsis": (909, 382, 1.84),
    "rat": (590, 590, 0.98),
    "mouse": (1892, 1892, 1.36),
    "human": (5784, 5784, 1.68),
}
# Chua 2007, Table 2: Pearson's r for process, function and component.
PUBLISHED_CORRELATIONS = {
    "yeast-2006": "0.846 0.782 0.858",
    "fly": "0.744 0.817 0.921",
    "worm": "0.673 none none",
    "arabidopsis": "0.938 0.872 0.728",
    "rat": "0.904 0.423 0.854",
    "mouse": "0.911 0.574 0.890",
    "human": "0.899 0.813 0.923",
}


def run_benchmarks():
    measure_chua_statistics()
    measure_chua_predictions()
    measure_llewellyn_accuracy()
    measure_llewellyn_predictions()


def run_study(name, *dataset_names):
    """Run a study, and save its figure in the manual."""
    result = gk.study(name, list(map(load_dataset, dataset_names)))
    save_figure(result.figure, DOCS_DIRECTORY / f"images/{name}.png", dpi=80)
    return result


def publish_paper_table(name, rows):
    table = pd.DataFrame(rows).rename(columns=lambda column: str(column).replace("_", " "))
    publish_table("papers.md", name, table)


def format_scores(scores):
    return " / ".join(f"{score:.2f}" for score in scores)


def measure_chua_statistics():
    rows = []
    for row in run_study("statistics", *CHUA_DATASETS).table.itertuples():
        interactions, proteins, partners = PUBLISHED_STATISTICS[row.dataset]
        rows.append(
            {
                "dataset": row.dataset,
                "interactions": f"{row.interactions:,} ({interactions:,})",
                "annotated proteins": f"{row.annotated_proteins:,} ({proteins:,})",
                "annotated partners": f"{row.annotated_partners:.1f} ({partners:.1f})",
                "share at level 1": f"{row.level_1_only + row.both_levels:.0%}",
                "only at level 1": f"{row.level_1_only:.1%}",
                "only at level 2": f"{row.level_2_only:.0%}",
            }
        )
    publish_paper_table("statistics", rows)

    coverage = run_study("coverage", "yeast-sequences").table.query("evalue == 1e-3")
    publish_paper_table("coverage", coverage.drop(columns=["dataset", "evalue"]))

    rows = []
    for name, group in run_study("correlation", *CHUA_DATASETS).table.groupby(
        "dataset", sort=False
    ):
        pairs = zip(group.itertuples(), PUBLISHED_CORRELATIONS[name].split(), strict=True)
        cells = {row.aspect: f"{row.pearson:.3f} ({published})" for row, published in pairs}
        rows.append({"dataset": name, **cells})
    publish_paper_table("correlation", rows)


def measure_chua_predictions():
    run_study("precision-recall", *CHUA_DATASETS)
    groups = run_study("roc", *CHUA_DATASETS).table.groupby(["dataset", "aspect"], sort=False)
    comparison = groups.agg(
        informative_terms=("informative_terms", "first"),
        best_F=("best_f", format_scores),
        mean_ROC=("mean_roc", format_scores),
    )
    publish_paper_table("baselines", comparison.reset_index())

    more_edges = run_study("more-edges", "yeast-2006", "yeast-2006-string").table
    publish_paper_table("more-edges", more_edges[["dataset", "method", "best_f", "mean_roc"]])
    noise = run_study("noise", "yeast-2006").table.query("percent in (0, 50)")
    publish_paper_table("noise", noise[["change", "percent", "method", "best_f", "mean_roc"]])

    indirect = run_study("indirect", "yeast-2006", "fly", "mouse", "human")
    process_terms = indirect.details["terms"].query("aspect == 'process'")
    improved_terms = process_terms.groupby("dataset", sort=False).gain.agg(
        terms="size", better_by_averaging=lambda gain: f"{(gain > 1).mean():.0%}"
    )
    publish_paper_table("better-terms", improved_terms.reset_index())
    publish_paper_table("indirect", indirect.table[["aspect", "term_name", "datasets", "gain"]])

    novel = run_study("novel", "yeast-2006").table.query("passed").groupby("aspect", sort=False)
    counts = novel.agg(proteins=("protein", "nunique"), predictions=("term", "size"))
    publish_paper_table("novel", counts.reset_index())
    for protein, term in ("YJR147W", "pseudohyphal growth"), ("YBR264C", "GTPase activity"):
        figure = gk.open("yeast-2006").draw(protein, term).figure
        save_figure(figure, DOCS_DIRECTORY / f"images/{protein}.png", dpi=80)


def measure_llewellyn_accuracy():
    tuning = run_study("zorch-tuning", LLEWELLYN_DATASET).table
    publish_paper_table("zorch-tuning", tuning.drop(columns=["dataset", "aspect"]))

    accuracy = run_study("gfl-accuracy", LLEWELLYN_DATASET).table
    accuracy["coverage"] = accuracy.coverage.map("{:.0%}".format)
    by_coverage = accuracy.pivot_table("accuracy", "entrant", "coverage", sort=False)
    publish_paper_table("gfl-accuracy", by_coverage.reset_index())
    gains = {
        row.coverage: format_interval(row.gain, row.gain_low, row.gain_high, "+")
        for row in accuracy[accuracy.entrant == "GFL, uniform prior"].itertuples()
    }
    publish_paper_table("gfl-gain", [gains])

    calibration = run_study("gfl-calibration", LLEWELLYN_DATASET).table
    calibration["gap"] = (calibration.expected - calibration.observed).abs()
    means = calibration.groupby("list")[["expected", "observed", "gap"]].mean()
    publish_paper_table("gfl-calibration", means.reset_index())

    links = run_study("gfl-links", LLEWELLYN_DATASET).table
    by_stringency = links.pivot_table("accuracy", "targets", "stringency", sort=False)
    publish_paper_table("gfl-links", by_stringency.reset_index())
    run_study("gfl-classes", LLEWELLYN_DATASET)

    evidence = run_study("gfl-evidence", LLEWELLYN_DATASET)
    publish_paper_table("gfl-evidence", evidence.table[["evidence", "confidence", "trials"]])
    gain = evidence.details["gain"].drop(columns=["dataset", "aspect"]).round({"low": 0, "high": 0})
    count_dtypes = dict.fromkeys(["more_right", "low", "high"], int)
    publish_paper_table("gfl-evidence-gain", gain.astype(count_dtypes))


def measure_llewellyn_predictions():
    unknown = run_study("gfl-unknown", LLEWELLYN_DATASET)
    examples = unknown.table.query("protein in ('YDR387C', 'YAL027W')")
    columns = ["protein", "term_name", "posterior", "expected_accuracy"]
    publish_paper_table("gfl-examples", examples[columns])
    counts = unknown.details["counts"].query("expected_accuracy == 0.5")
    publish_paper_table("gfl-unknown", counts[["list", "proteins"]])
    figure = gk.open(LLEWELLYN_DATASET).draw("SWE1", by="zorch").figure
    save_figure(figure, DOCS_DIRECTORY / "images/SWE1.png", dpi=100)
