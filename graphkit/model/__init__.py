"""The central data types: in-memory arrays, with no input or output.

Proteins and terms are identified by their row indices in `Proteins.table` and `Ontology.terms`.
Every other array refers to them by those indices.
"""

from graphkit.model.annotations import Annotations
from graphkit.model.cache import Cache, CacheKey, PersistentKey
from graphkit.model.labels import Labels
from graphkit.model.network import Network
from graphkit.model.ontology import ASPECTS, Ontology
from graphkit.model.predictions import Predictions
from graphkit.model.proteins import Proteins
from graphkit.model.proteome import Proteome
from graphkit.model.queries import Queries
from graphkit.model.sequences import Embeddings, Hits, Sequences

__all__ = [
    "ASPECTS",
    "Annotations",
    "Cache",
    "CacheKey",
    "Embeddings",
    "Hits",
    "Labels",
    "Network",
    "Ontology",
    "PersistentKey",
    "Predictions",
    "Proteins",
    "Proteome",
    "Queries",
    "Sequences",
]
