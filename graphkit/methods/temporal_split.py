"""Temporal splits: a dataset's state in an earlier year, estimated from its PubMed ids.

PubMed ids increase with time, so the id that an annotation or interaction cites dates it. The
ensemble is calibrated by predicting, from the earlier state, the annotations that were added later.
Here a *reference* is such a citation.
"""

import numpy as np
import pandas as pd

from graphkit.evidence.graph.reliability import ReliabilityEstimator, reweight_networks
from graphkit.model import Annotations, Network, Proteome
from graphkit.utils.arrays import Floats

# Approximate, and extrapolated for the last year. Earlier ids were not assigned in date order.
_FIRST_PUBMED_ID_BY_YEAR = {
    1995: 7_500_000,
    2000: 10_600_000,
    2005: 15_630_000,
    2008: 18_160_000,
    2012: 22_210_000,
    2016: 26_720_000,
    2020: 31_900_000,
    2024: 38_160_000,
    2040: 64_000_000,
}
# Matches "PMID:12345" and "12345", but not "GO_REF:0000002" or "DOI:10.1000/1".
_PUBMED_ID_PATTERN = r"^(?:PMID:)?([0-9]{1,9})$"
# Below 1, so that a few outlying ids do not determine the latest year.
_LATEST_YEAR_QUANTILE = 0.995


def estimate_publication_years(references: pd.Series) -> Floats:
    """Return each reference's fractional year by interpolation, or NaN if it is no PubMed id."""
    codes, unique_references = pd.factorize(references)
    pubmed_ids = unique_references.str.extract(_PUBMED_ID_PATTERN, expand=False).astype(float)
    first_ids, years = list(_FIRST_PUBMED_ID_BY_YEAR.values()), list(_FIRST_PUBMED_ID_BY_YEAR)
    return np.interp(pubmed_ids, first_ids, years)[codes]


def estimate_latest_year(annotations: Annotations) -> float:
    """Return the year of the newest training annotations, or NaN if none cites a PubMed id."""
    is_label = annotations.match_evidence(annotations.training_codes)
    years = estimate_publication_years(annotations.rows.reference)[is_label]
    years = years[~np.isnan(years)]
    return float(np.quantile(years, _LATEST_YEAR_QUANTILE)) if len(years) else np.nan


def truncate_at_year(proteome: Proteome, year: float) -> Proteome:
    """Remove the annotations and interactions published after `year`, and reweight the networks.

    Reweighting estimates each edge's reliability again, from the remaining annotations. Undated
    rows are kept. A network that is entirely later or entirely earlier than `year` is unchanged.
    """

    def truncate_observations(network: Network) -> ReliabilityEstimator | None:
        """Return an estimator of the edge reports up to `year`, or None to keep `network`."""
        observations: pd.DataFrame = network.observations
        is_later = estimate_publication_years(observations.publication) > year
        if is_later.all() or not is_later.any():
            return None
        return ReliabilityEstimator(observations[~is_later].reset_index(drop=True))

    is_later = estimate_publication_years(proteome.annotations.rows.reference) > year
    annotations = proteome.annotations.filter_rows(~is_later)
    return reweight_networks(proteome, annotations, truncate_observations)
