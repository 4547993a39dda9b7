"""PSI-MI's interaction types."""

from tests.support.format_examples import make_mitab_row
from tests.support.parsing import get_drop_counts, read_file

PHYSICAL_TYPES = ["0915", "0407", "0914", "0217", "2263"]
NON_PHYSICAL_TYPES = ["1110", "2286", "0403", "2364", "2240"]
GENETIC_TYPES = ["2366", "2378", "2373", "2402", "0208", "1271", "2395"]


def test_only_physical_interactions_are_kept_by_default(write_file):
    types = PHYSICAL_TYPES + NON_PHYSICAL_TYPES + GENETIC_TYPES
    path = write_file("mitab", "".join(make_mitab_row(interaction_type=mi) for mi in types))

    table, statistics = read_file(path, "network")
    table_with_genetic, _ = read_file(path, "network", genetic=True)

    assert len(table.rows) == len(PHYSICAL_TYPES)
    drop_counts = sorted(get_drop_counts(statistics).values())
    assert drop_counts == [len(NON_PHYSICAL_TYPES), len(GENETIC_TYPES)]
    assert len(table_with_genetic.rows) == len(PHYSICAL_TYPES) + len(GENETIC_TYPES)
